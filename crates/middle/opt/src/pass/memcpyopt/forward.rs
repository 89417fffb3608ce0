//! Copy forwarding: a copy, or a call that only reads an argument, takes its bytes from where they were copied from.

use bezoar_ir::*;

use crate::analysis::alias::{AliasAnalysis, BlockMemoryOps, Location, MemoryOp, ObjectKind};
use crate::analysis::effects::argument_has;
use crate::analysis::{Cfg, FunctionRef, dereferenceable_bytes};
use crate::context::PassContext;

/// How many accesses the search for one copy's source looks back through.
const MAX_STEPS: usize = 64;

/// Where bytes can be had instead.
#[derive(Clone, Copy)]
enum Origin {
    /// This far past the source of an earlier copy.
    Copy(Inst, u32),
    Fill(Inst),
    Uninitialised,
}

pub(super) fn run(pass: &mut PassContext<'_>) -> usize {
    let context = pass.context;
    let cfg = pass.analysis::<Cfg>();
    let aliases = pass.analysis::<AliasAnalysis>();
    let function = pass.function();
    let search = Search { function, cfg: &cfg, aliases: &aliases, memory_ops: aliases.memory_ops(function, &cfg) };
    let (mut copies, mut arguments) = (Vec::new(), Vec::new());
    for &block in cfg.reverse_postorder() {
        for (position, &(inst, memory_op)) in search.memory_ops[block].iter().enumerate() {
            match memory_op {
                MemoryOp::Copy { to, from } => {
                    copies.extend(search.origin(block, position, &from).map(|(origin, source)| {
                        (inst, origin, source.is_some_and(|it| search.aliases.may_overlap(function, &it, &to)))
                    }))
                }
                MemoryOp::Call { .. } => arguments.extend(search.arguments(block, position)),
                _ => {}
            }
        }
    }
    // From the last to the first, so that each finds the earlier copy as the search did.
    for &(call, index, source) in &arguments {
        pass.body.operands_mut(call)[1 + index] = source;
    }
    copies
        .iter()
        .rev()
        .for_each(|&(copy, origin, may_overlap)| redirect(context, pass.body, copy, origin, may_overlap));
    copies.len() + arguments.len()
}

fn redirect(context: &Context, body: &mut Body, copy: Inst, origin: Origin, may_overlap: bool) {
    let [_, to, _, size, volatile] = body.first_operands(copy);
    let align = |body: &Body, call, index| {
        body.as_call(context, call).and_then(|call| context.parameter_attributes(call.site.attributes, index).align())
    };
    let (intrinsic, source, source_align) = match origin {
        Origin::Uninitialised => return body.remove_inst(copy),
        Origin::Fill(fill) => (Intrinsic::Memset, body.operands(fill)[2], None),
        Origin::Copy(earlier, offset) => {
            let (start, known) =
                (body.operands(earlier)[2], align(body, earlier, 1).map(|align| align.at_offset(offset.into())));
            let source =
                if offset == 0 { start } else { Builder::before(context, body, copy).offset(start, offset.into()) };
            (if may_overlap { Intrinsic::Memmove } else { Intrinsic::Memcpy }, source, known)
        }
    };
    let sets = [align(body, copy, 0), source_align].map(|align| {
        let mut attributes = Attributes::default();
        if let Some(align) = align {
            attributes.set(AttributeKind::Align, AttributeValue::Number(align.bytes()));
        }
        context.attribute_set(&attributes)
    });
    let mut builder = Builder::before(context, body, copy);
    let ty = builder.type_of_call(Type::VOID, &[to, source, size, volatile]);
    let site = CallSiteData {
        attributes: context.attribute_list(AttributeSet::EMPTY, AttributeSet::EMPTY, &sets),
        ..CallSiteData::plain(ty)
    };
    builder.call(site, context.declare_intrinsic(intrinsic, ty).into(), &[to, source, size, volatile]);
    body.remove_inst(copy);
}

struct Search<'a> {
    function: FunctionRef<'a>,
    cfg: &'a Cfg,
    aliases: &'a AliasAnalysis,
    memory_ops: BlockMemoryOps,
}

impl Search<'_> {
    /// The accesses on the only path to a position, the latest first.
    fn earlier(&self, block: Block, position: usize) -> impl Iterator<Item = &(Inst, MemoryOp)> + Clone {
        let blocks = std::iter::successors(Some(block), |&block| {
            if let &[from] = self.cfg.predecessors(block) { Some(from) } else { None }
        });
        self.memory_ops[block][..position]
            .iter()
            .rev()
            .chain(blocks.skip(1).take(MAX_STEPS).flat_map(|block| self.memory_ops[block].iter().rev()))
            .take(MAX_STEPS)
    }

    /// Also gives the location of the origin, if it has one.
    fn origin(&self, block: Block, position: usize, wanted: &Location) -> Option<(Origin, Option<Location>)> {
        let writes = |(inst, memory_op): &(Inst, MemoryOp), location: &Location| {
            self.aliases.may_write(self.function, *inst, memory_op, location)
        };
        let (distance, &(writer, memory_op)) =
            self.earlier(block, position).enumerate().find(|(_, access)| writes(access, wanted))?;
        match memory_op {
            MemoryOp::Lifetime { slot, starts: true } if slot == wanted.object => Some((Origin::Uninitialised, None)),
            MemoryOp::Fill(to) if to.offset_of(wanted).is_some() => Some((Origin::Fill(writer), None)),
            MemoryOp::Copy { to, from } => {
                let (offset, from) = (to.offset_of(wanted)?, from.untyped());
                let is_intact = !self.earlier(block, position).take(distance + 1).any(|access| {
                    writes(access, &from)
                        && (access.0 != writer || self.function.intrinsic(writer) != Some(Intrinsic::Memcpy))
                });
                (is_intact && from.base != wanted.base).then_some((Origin::Copy(writer, offset), Some(from)))
            }
            _ => None,
        }
    }

    /// The arguments of a call that are fresh copies which it cannot tell from their originals.
    fn arguments(&self, block: Block, position: usize) -> Vec<(Inst, usize, Value)> {
        let (function, context, (inst, memory_op)) =
            (self.function, self.function.context, &self.memory_ops[block][position]);
        let Some(call) = function.call(*inst) else { return Vec::new() };
        let original = |(index, &argument): (usize, &Value)| {
            let has = |kind| argument_has(context, &call, index, kind);
            let (size, align) = dereferenceable_bytes(function, argument)?;
            if self.aliases.location(function, *inst, argument, None).kind != ObjectKind::Stack {
                return None;
            }
            let is_uncaptured = [call.site.attributes, call.callee_attributes(context)]
                .iter()
                .any(|&list| context.parameter_attributes(list, index).number(AttributeKind::Captures) == Some(0));
            let is_only_read = has(AttributeKind::ReadOnly) && has(AttributeKind::NoAlias) && is_uncaptured;
            if !has(AttributeKind::ByVal) && !is_only_read {
                return None;
            }
            let (Origin::Copy(copy, 0), Some(from)) =
                self.origin(block, position, &self.aliases.location(function, *inst, argument, Some(size)))?
            else {
                return None;
            };
            let known = context.parameter_attributes(function.call(copy)?.site.attributes, 1).align();
            let source = function.body.operands(copy)[2];
            if known < Some(align) || function.type_of(source) != function.type_of(argument) {
                return None; // the source is not as good a pointer
            }
            // A `byval` argument is copied before the callee can write to the source.
            let is_stable = has(AttributeKind::ByVal) || !self.aliases.may_write(function, *inst, memory_op, &from);
            is_stable.then_some((*inst, index, source))
        };
        call.arguments.iter().enumerate().filter_map(original).collect()
    }
}
