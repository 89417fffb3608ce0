//! Finds what a load gives, by searching backwards for the accesses that last had its bytes.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::{Numberer, Reach};
use crate::analysis::alias::{Location, Touch};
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

enum Finding {
    Source(Source),
    Clobbered,
    Untouched,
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

impl Numberer<'_> {
    pub(super) fn access(&mut self, inst: Inst, touch: Touch) {
        let block = self.body.block_of(inst);
        let mut search = Search {
            load: inst,
            ty: self.body[inst].ty,
            steps_left: if self.reach >= Reach::ThroughJoins { MAX_STEPS } else { MAX_EARLY_STEPS },
            is_anticipated: true,
        };
        match touch {
            Touch::Load(location) => {
                let is_phi = location.base.as_inst().is_some_and(|base| self.body.op(base) == Op::Phi);
                let is_familiar = !self.seen.insert((location.base, Some(location.offset)))
                    || self.seen.contains(&(location.object, None));
                if let Some(value) = (is_familiar || (is_phi && self.reach >= Reach::ThroughJoins))
                    .then(|| self.find(&mut search, block, location))
                    .flatten()
                {
                    return self.replace(inst, Some(value));
                }
            }
            Touch::Store(location) => {
                let [value, _] = self.body.first_operands(inst);
                search.ty = self.view().type_of(value);
                let is_familiar = !self.seen.insert((location.base, Some(location.offset)));
                if is_familiar && self.is_idle_store(&mut search, value, location) {
                    return self.replace(inst, None);
                } else if location.size > Some(4) {
                    self.seen.insert((location.base, Some(location.offset + 4)));
                }
            }
            Touch::Fill(to) | Touch::Copy { to, .. } => _ = self.seen.insert((to.object, None)),
            _ => {}
        }
        self.touches[block].get_or_insert_default().push((inst, touch));
    }

    /// Whether memory already holds `value`, and under the same type. A store also sets the type that later loads go by,
    /// so one of any type may have come between.
    fn is_idle_store(&mut self, search: &mut Search, value: Value, location: Location) -> bool {
        let (store, block) = (search.load, self.body.block_of(search.load));
        let Finding::Source(Source::Access(earlier, 0)) = self.scan(search, block, &location.of_any_type()) else {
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
        let flow = &self.cfg.flow;
        loop {
            match self.scan(search, block, &location) {
                Finding::Source(source) => return Some(self.realise(source, search)),
                Finding::Clobbered => return None,
                Finding::Untouched => {}
            }
            let &[from] = flow.predecessors(block) else { break };
            search.is_anticipated &= flow.successors(from).len() == 1;
            search.steps_left = search.steps_left.checked_sub(1).filter(|_| !self.defines(block, &location))?;
            block = from;
        }
        (self.reach >= Reach::ThroughJoins && (2..=MAX_PREDECESSORS).contains(&flow.predecessors(block).len()))
            .then(|| self.at_join(search, block, location))?
    }

    fn defines(&self, block: Block, location: &Location) -> bool {
        location.base.as_inst().is_some_and(|base| self.body.parent(base) == Some(block))
    }

    /// Merges what comes along each edge. Along one of them, a new load may supply it.
    fn at_join(&mut self, search: &mut Search, join: Block, location: Location) -> Option<Value> {
        let (cfg, is_anticipated) = (self.cfg, search.is_anticipated);
        let phi = location.base.as_inst().filter(|_| self.defines(join, &location));
        if phi.is_some_and(|base| self.body.op(base) != Op::Phi)
            || !cfg.flow.predecessors(join).iter().all(|&from| cfg.flow.is_reachable(from))
        {
            return None;
        }
        let mut found = SmallVec::<[(Block, Location, Option<Sources>); 4]>::new();
        for &from in cfg.flow.predecessors(join) {
            let base = phi.map(|phi| self.replacements.resolve(edges::incoming_value(self.body, phi, from)));
            let own =
                base.map_or(Some(location), |base| self.aliases.rebased(self.view(), search.load, &location, base))?;
            let sources = self.at_end(search, from, &own);
            let may_insert = || {
                is_anticipated
                    && self.reach == Reach::WithNewLoads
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
        let (last, (op, ty)) = (edges::terminator(self.body, block), (self.body.op(like), self.body[like].ty));
        let mut builder = Builder::before(self.context, self.body, last);
        let pointer =
            if location.offset == 0 { location.base } else { builder.offset(location.base, location.offset.into()) };
        let load = builder.inst(op, ty, &[pointer]);
        let attachments = self.body.attachments(like).to_vec();
        self.body.set_attachments(load, &attachments);
        self.touches[block].iter_mut().for_each(|touches| touches.push((load, Touch::Load(location))));
        load.into()
    }

    fn merged(&mut self, sources: &Sources, block: Block, search: &Search) -> Value {
        let values: SmallVec<[(Block, Value); 4]> =
            sources.iter().map(|&(block, source)| (block, self.realise(source, search))).collect();
        if let [(_, only)] = values[..] {
            return only;
        }
        self.ssa.begin(search.ty, self.context.poison(search.ty).into(), values);
        self.ssa.at_end(self.body, block)
    }

    /// The sources on all paths to the end of `block`, if each has one.
    fn at_end(&mut self, search: &mut Search, block: Block, location: &Location) -> Option<Sources> {
        let (flow, own) = (&self.cfg.flow, self.body.block_of(search.load));
        let (mut blocks, mut sources) = (SmallVec::<[Block; 16]>::from_slice(&[block]), Sources::new());
        for index in 0.. {
            let Some(&block) = blocks.get(index) else { break };
            search.steps_left = search.steps_left.checked_sub(2)?;
            let finding =
                if block == own { self.scan_rest(search, location) } else { self.scan(search, block, location) };
            match finding {
                Finding::Source(source) => sources.push((block, source)),
                Finding::Untouched if !self.defines(block, location) && block != self.body.entry() => {
                    for &from in Some(flow.predecessors(block)).filter(|all| all.len() <= MAX_PREDECESSORS)? {
                        blocks.extend((flow.is_reachable(from) && !blocks.contains(&from)).then_some(from));
                    }
                }
                _ => return None,
            }
        }
        Some(sources).filter(|sources| !sources.is_empty())
    }

    /// Looks through the load's own block from its end, where a cycle leads.
    fn scan_rest(&mut self, search: &mut Search, location: &Location) -> Finding {
        for inst in self.body.insts_backwards(self.body.block_of(search.load)).take(MAX_STEPS as usize) {
            let Some(touch) = self.aliases.touch(self.view(), inst) else { continue };
            match self.judge(search, inst, &touch, location) {
                Finding::Untouched if inst != search.load => {}
                Finding::Untouched => break,
                finding => return finding,
            }
        }
        Finding::Clobbered
    }

    fn scan(&mut self, search: &mut Search, block: Block, location: &Location) -> Finding {
        if self.touches[block].is_none() {
            let touches =
                self.body.insts(block).filter_map(|inst| Some((inst, self.aliases.touch(self.view(), inst)?)));
            self.touches[block] = Some(touches.collect());
        }
        let mut findings =
            self.touches[block].iter().flatten().rev().map(|(inst, touch)| self.judge(search, *inst, touch, location));
        findings.find(|finding| !matches!(finding, Finding::Untouched)).unwrap_or(Finding::Untouched)
    }

    #[inline]
    fn judge(&self, search: &mut Search, inst: Inst, touch: &Touch, location: &Location) -> Finding {
        let (context, view) = (self.context, self.view());
        let Some(steps_left) = search.steps_left.checked_sub(1) else { return Finding::Clobbered };
        (search.steps_left, search.is_anticipated) = (steps_left, search.is_anticipated && touch.continues());
        let operand = |index: usize| view.body.operands(inst)[index];
        let source = match touch {
            Touch::Load(from) => from
                .offset_of(location)
                .filter(|_| view.body[inst].ty == search.ty)
                .map(|offset| Source::Access(inst, offset)),
            Touch::Store(to) => to
                .offset_of(location)
                .filter(|_| self.converts(view.type_of(operand(0)), search.ty))
                .map(|offset| Source::Access(inst, offset)),
            Touch::Fill(to) => to
                .offset_of(location)
                .filter(|_| context.is_zero(operand(2)) && self.converts(search.ty, Type::I8))
                .map(|_| Source::Constant(context.zero(search.ty))),
            Touch::Copy { to, .. } => to.offset_of(location).and_then(|offset| {
                let (contents, start) = constant_contents(view, operand(2))?;
                read_constant(view, contents, start + u64::from(offset), search.ty).map(Source::Constant)
            }),
            Touch::Lifetime { slot, starts: true } if *slot == location.object => {
                Some(Source::Constant(context.undef(search.ty)))
            }
            _ => None,
        };
        source.map_or_else(
            || {
                if self.aliases.may_write(view, inst, touch, location) {
                    Finding::Clobbered
                } else {
                    Finding::Untouched
                }
            },
            Finding::Source,
        )
    }

    /// Whether the one can be made from the other's bits.
    fn converts(&self, from: Type, to: Type) -> bool {
        let is_bits =
            |ty: Type| (ty.is_int() || ty.is_float() || ty == Type::PTR) && self.context.bit_size(ty).is_multiple_of(8);
        from == to
            || (is_bits(from)
                && is_bits(to)
                && (!to.is_pointer() || self.context.bit_size(from) == self.context.bit_size(to)))
    }

    fn realise(&mut self, source: Source, search: &Search) -> Value {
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
