//! Redundant load elimination. A bounded backward search finds the earlier accesses that hold a load's bytes. If they
//! are missing along just one edge into a join, a load is inserted on that edge (partial redundancy elimination).

use bezoar_ir::*;
use smallvec::SmallVec;

use super::{Gvn, LoadReach};
use crate::analysis::alias::{Location, MemoryOp};
use crate::analysis::{constant_contents, read_constant};
use crate::utility::convert::extract_bytes;
use crate::utility::edges;

/// How many accesses and blocks the search for one load may look at.
const MAX_STEPS: u32 = 160;
const MAX_EARLY_STEPS: u32 = 48;
const MAX_PREDECESSORS: usize = 12;

/// Where the bytes come from.
#[derive(Clone, Copy)]
enum Source {
    /// They lie this far into what a load gave or a store wrote.
    Access(Inst, u32),
    Constant(Constant),
}

/// How an earlier instruction bears on the bytes.
enum Dependence {
    Source(Source),
    Clobbered,
    Independent,
}

/// For some blocks, what the bytes are at their ends.
type Sources = SmallVec<[(Block, Source); 4]>;

struct Search {
    load: Inst,
    ty: Type,
    steps_left: u32,
    /// Whether all that was passed so far is sure to go on to the load.
    is_anticipated: bool,
}

impl Gvn<'_> {
    pub(super) fn access(&mut self, inst: Inst, memory_op: MemoryOp) {
        let block = self.body.block_of(inst);
        let mut search = Search {
            load: inst,
            ty: self.body[inst].ty,
            steps_left: if self.reach >= LoadReach::ThroughJoins { MAX_STEPS } else { MAX_EARLY_STEPS },
            is_anticipated: true,
        };
        match memory_op {
            MemoryOp::Load(location) => {
                let is_phi = location.base.as_inst().is_some_and(|base| self.body.op(base) == Op::Phi);
                let is_new_address = self.seen.insert((location.base, Some(location.offset)));
                let was_accessed = !is_new_address || self.seen.contains(&(location.object, None));
                let is_worth_a_search = was_accessed || (is_phi && self.reach >= LoadReach::ThroughJoins);
                if is_worth_a_search && let Some(value) = self.find(&mut search, block, location) {
                    return self.replace(inst, Some(value));
                }
            }
            MemoryOp::Store(location) => {
                let [value, _] = self.body.first_operands(inst);
                search.ty = self.function().type_of(value);
                let was_accessed = !self.seen.insert((location.base, Some(location.offset)));
                if was_accessed && self.is_redundant_store(&mut search, value, location) {
                    return self.replace(inst, None);
                }
                if location.size > Some(4) {
                    self.seen.insert((location.base, Some(location.offset + 4)));
                }
            }
            MemoryOp::Fill(to) | MemoryOp::Copy { to, .. } => _ = self.seen.insert((to.object, None)),
            _ => {}
        }
        self.memory_ops[block].get_or_insert_default().push((inst, memory_op));
    }

    /// Whether memory already holds `value`, and under the same type. A store also sets the type that later loads go
    /// by, so one of any type may have come between.
    fn is_redundant_store(&mut self, search: &mut Search, value: Value, location: Location) -> bool {
        let (store, block) = (search.load, self.body.block_of(search.load));
        let Dependence::Source(Source::Access(earlier, 0)) = self.scan(search, block, &location.of_any_type()) else {
            return false;
        };
        let [old, new] = [earlier, store].map(|access| self.body.attachment(access, AttachmentKind::TBAA));
        let suits_any_type = old.is_none() && matches!(self.body.op(earlier), Op::Store(_));
        (old == new || suits_any_type) && self.value_of(earlier) == value
    }

    fn value_of(&mut self, access: Inst) -> Value {
        self.replacements.resolve(if let Op::Store(_) = self.body.op(access) {
            self.body.operands(access)[0]
        } else {
            access.into()
        })
    }

    fn find(&mut self, search: &mut Search, mut block: Block, location: Location) -> Option<Value> {
        let cfg = self.cfg;
        loop {
            match self.scan(search, block, &location) {
                Dependence::Source(source) => return Some(self.materialise(source, search)),
                Dependence::Clobbered => return None,
                Dependence::Independent => {}
            }
            let &[from] = cfg.predecessors(block) else { break };
            search.is_anticipated &= cfg.successors(from).len() == 1;
            if self.defines(block, &location) {
                return None;
            }
            search.steps_left = search.steps_left.checked_sub(1)?;
            block = from;
        }
        if self.reach < LoadReach::ThroughJoins || !(2..=MAX_PREDECESSORS).contains(&cfg.predecessors(block).len()) {
            return None;
        }
        self.at_join(search, block, location)
    }

    fn defines(&self, block: Block, location: &Location) -> bool {
        location.base.as_inst().is_some_and(|base| self.body.parent(base) == Some(block))
    }

    /// Merges what comes along each edge. Along one of them, a new load may supply it.
    fn at_join(&mut self, search: &mut Search, join: Block, location: Location) -> Option<Value> {
        let cfg = self.cfg;
        let is_anticipated = search.is_anticipated;
        let phi = location.base.as_inst().filter(|&base| self.body.parent(base) == Some(join));
        if phi.is_some_and(|base| self.body.op(base) != Op::Phi)
            || !cfg.predecessors(join).iter().all(|&from| cfg.is_reachable(from))
        {
            return None;
        }
        let mut found = SmallVec::<[(Block, Location, Option<Sources>); 4]>::new();
        for &from in cfg.predecessors(join) {
            let base = phi.map(|phi| self.replacements.resolve(edges::incoming_value(self.body, phi, from)));
            let own = base
                .map_or(Some(location), |base| self.aliases.rebased(self.function(), search.load, &location, base))?;
            let sources = self.at_end(search, from, &own);
            let may_insert = || {
                is_anticipated
                    && self.reach == LoadReach::WithLoadPre
                    && self.body.op(edges::terminator(self.body, from)) == Op::Br
                    && found.iter().all(|edge| edge.2.is_some())
            };
            if sources.is_none() && !may_insert() {
                return None;
            }
            found.push((from, own, sources));
        }
        let mut incoming = SmallVec::<[(Value, Block); 4]>::new();
        for (from, own, sources) in found {
            let known = incoming.iter().find(|edge| edge.1 == from).map(|edge| edge.0);
            let value = known.unwrap_or_else(|| match sources {
                Some(sources) => self.merged(&sources, from, search),
                None => self.insert_load(search.load, from, own),
            });
            incoming.push((value, from));
        }
        let first = self.body.first_inst(join).expect("a block has a terminator");
        Some(Builder::before(self.context, self.body, first).phi(search.ty, &incoming).into())
    }

    fn insert_load(&mut self, like: Inst, block: Block, location: Location) -> Value {
        let last = edges::terminator(self.body, block);
        let (op, ty) = (self.body.op(like), self.body[like].ty);
        let mut builder = Builder::before(self.context, self.body, last);
        let pointer =
            if location.offset == 0 { location.base } else { builder.offset(location.base, location.offset.into()) };
        let load = builder.inst(op, ty, &[pointer]);
        let attachments = self.body.attachments(like).to_vec();
        self.body.set_attachments(load, &attachments);
        if let Some(memory_ops) = &mut self.memory_ops[block] {
            memory_ops.push((load, MemoryOp::Load(location)));
        }
        load.into()
    }

    fn merged(&mut self, sources: &Sources, block: Block, search: &Search) -> Value {
        let values: SmallVec<[(Block, Value); 4]> =
            sources.iter().map(|&(block, source)| (block, self.materialise(source, search))).collect();
        if let [(_, only)] = values[..] {
            return only;
        }
        self.ssa.begin(search.ty, self.context.poison(search.ty).into(), values);
        self.ssa.at_end(self.body, block)
    }

    /// The sources on all paths to the end of `block`, if each has one.
    fn at_end(&mut self, search: &mut Search, block: Block, location: &Location) -> Option<Sources> {
        let cfg = self.cfg;
        let own = self.body.block_of(search.load);
        let mut blocks = SmallVec::<[Block; 16]>::from_slice(&[block]);
        let mut sources = Sources::new();
        for index in 0.. {
            let Some(&block) = blocks.get(index) else { break };
            search.steps_left = search.steps_left.checked_sub(2)?;
            let dependence =
                if block == own { self.scan_rest(search, location) } else { self.scan(search, block, location) };
            match dependence {
                Dependence::Source(source) => sources.push((block, source)),
                Dependence::Independent if !self.defines(block, location) && block != self.body.entry() => {
                    if cfg.predecessors(block).len() > MAX_PREDECESSORS {
                        return None;
                    }
                    for &from in cfg.predecessors(block) {
                        if cfg.is_reachable(from) && !blocks.contains(&from) {
                            blocks.push(from);
                        }
                    }
                }
                _ => return None,
            }
        }
        (!sources.is_empty()).then_some(sources)
    }

    /// Looks through the load's own block from its end, where a cycle leads.
    fn scan_rest(&mut self, search: &mut Search, location: &Location) -> Dependence {
        for inst in self.body.insts_backwards(self.body.block_of(search.load)).take(MAX_STEPS as usize) {
            let Some(memory_op) = self.aliases.memory_op(self.function(), inst) else { continue };
            match self.dependence_on(search, inst, &memory_op, location) {
                Dependence::Independent if inst != search.load => {}
                Dependence::Independent => break,
                dependence => return dependence,
            }
        }
        Dependence::Clobbered
    }

    fn scan(&mut self, search: &mut Search, block: Block, location: &Location) -> Dependence {
        if self.memory_ops[block].is_none() {
            let memory_ops =
                self.body.insts(block).filter_map(|inst| Some((inst, self.aliases.memory_op(self.function(), inst)?)));
            self.memory_ops[block] = Some(memory_ops.collect());
        }
        let mut dependences = self.memory_ops[block]
            .iter()
            .flatten()
            .rev()
            .map(|(inst, memory_op)| self.dependence_on(search, *inst, memory_op, location));
        dependences.find(|dependence| !matches!(dependence, Dependence::Independent)).unwrap_or(Dependence::Independent)
    }

    #[inline]
    fn dependence_on(&self, search: &mut Search, inst: Inst, memory_op: &MemoryOp, location: &Location) -> Dependence {
        let (context, function) = (self.context, self.function());
        let Some(steps_left) = search.steps_left.checked_sub(1) else { return Dependence::Clobbered };
        search.steps_left = steps_left;
        search.is_anticipated &= memory_op.continues();
        let operand = |index: usize| function.body.operands(inst)[index];
        let source = match memory_op {
            MemoryOp::Load(from) if function.body[inst].ty == search.ty => {
                from.offset_of(location).map(|offset| Source::Access(inst, offset))
            }
            MemoryOp::Store(to)
                if let Some(offset) = to.offset_of(location)
                    && self.can_coerce(function.type_of(operand(0)), search.ty) =>
            {
                Some(Source::Access(inst, offset))
            }
            MemoryOp::Fill(to)
                if to.offset_of(location).is_some()
                    && context.is_zero(operand(2))
                    && self.can_coerce(search.ty, Type::I8) =>
            {
                Some(Source::Constant(context.zero(search.ty)))
            }
            MemoryOp::Copy { to, .. } => to.offset_of(location).and_then(|offset| {
                let (contents, start) = constant_contents(function, operand(2))?;
                read_constant(function, contents, start + u64::from(offset), search.ty).map(Source::Constant)
            }),
            MemoryOp::Lifetime { slot, starts: true } if *slot == location.object => {
                Some(Source::Constant(context.undef(search.ty)))
            }
            _ => None,
        };
        match source {
            Some(source) => Dependence::Source(source),
            None if self.aliases.may_write(function, inst, memory_op, location) => Dependence::Clobbered,
            None => Dependence::Independent,
        }
    }

    /// Whether the one can be made from the other's bits.
    fn can_coerce(&self, from: Type, to: Type) -> bool {
        let is_bits =
            |ty: Type| (ty.is_int() || ty.is_float() || ty == Type::PTR) && self.context.bit_size(ty).is_multiple_of(8);
        from == to
            || (is_bits(from)
                && is_bits(to)
                && (!to.is_pointer() || self.context.bit_size(from) == self.context.bit_size(to)))
    }

    fn materialise(&mut self, source: Source, search: &Search) -> Value {
        let (access, offset) = match source {
            Source::Constant(constant) => return constant.into(),
            Source::Access(access, offset) => (access, offset),
        };
        let value = self.value_of(access);
        if let Op::Load(_) = self.body.op(access) {
            // What it promised of its value must now hold for the later load's users too.
            let later = self.body.attachments(search.load).to_vec();
            let is_sure = self.body.attachment(access, AttachmentKind::NOUNDEF).is_some();
            let is_promise =
                |kind| matches!(kind, AttachmentKind::RANGE | AttachmentKind::NONNULL | AttachmentKind::ALIGN);
            self.body.retain_attachments(access, |it| is_sure || !is_promise(it.kind) || later.contains(it));
            return value;
        }
        let mut builder = Builder::before(self.context, self.body, access);
        extract_bytes(&mut builder, value, offset.into(), search.ty)
    }
}
