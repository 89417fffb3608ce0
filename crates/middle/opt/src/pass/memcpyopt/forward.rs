//! Makes a copy, or a call that only reads an argument, take its bytes from where they were copied from.

use bezoar_ir::*;

use crate::Subject;
use crate::analysis::alias::{Aliases, Location, ObjectKind, Touch};
use crate::analysis::{View, extent};
use crate::pass::dse::{self, Touches};
use crate::utility::cfg::Cfg;
use crate::utility::effects::argument_has;

/// How many accesses the search for one copy's source looks back through.
const MAX_STEPS: usize = 64;

/// Where bytes can be had instead.
#[derive(Clone, Copy)]
enum Origin {
    /// This far past the source of an earlier copy.
    Copy(Inst, u32),
    Fill(Inst),
    Nowhere,
}

pub(super) fn run(subject: &mut Subject<'_>) -> usize {
    let (cfg, context) = (subject.cfg(), subject.context);
    let view = View { context, global: subject.global, body: subject.body };
    let aliases = Aliases::new(view, &cfg.flow);
    let search = Search { view, cfg: &cfg, touches: dse::touches(view, &cfg, &aliases), aliases };
    let (mut copies, mut arguments) = (Vec::new(), Vec::new());
    for &block in cfg.flow.reverse_postorder() {
        for (place, &(inst, touch)) in search.touches[block].iter().enumerate() {
            match touch {
                Touch::Copy { to, from } => {
                    copies.extend(search.origin(block, place, &from).map(|(origin, source)| {
                        (inst, origin, source.is_some_and(|it| search.aliases.may_overlap(view, &it, &to)))
                    }))
                }
                Touch::Call { .. } => arguments.extend(search.arguments(block, place)),
                _ => {}
            }
        }
    }
    // From the last to the first, so that each finds the earlier copy as the search did.
    for &(call, index, source) in &arguments {
        subject.body.operands_mut(call)[1 + index] = source;
    }
    copies
        .iter()
        .rev()
        .for_each(|&(copy, origin, may_overlap)| redirect(context, subject.body, copy, origin, may_overlap));
    copies.len() + arguments.len()
}

fn redirect(context: &Context, body: &mut Body, copy: Inst, origin: Origin, may_overlap: bool) {
    let [_, to, _, size, volatile] = body.first_operands(copy);
    let align = |body: &Body, call, index| {
        body.as_call(context, call).and_then(|call| context.parameter_attributes(call.site.attributes, index).align())
    };
    let (intrinsic, source, source_align) = match origin {
        Origin::Nowhere => return body.remove_inst(copy),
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
        align.into_iter().for_each(|align| attributes.set(AttributeKind::Align, AttributeValue::Number(align.bytes())));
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
    view: View<'a>,
    cfg: &'a Cfg,
    aliases: Aliases,
    touches: Touches,
}

impl Search<'_> {
    /// The accesses on the only path to a place, the latest first.
    fn earlier(&self, block: Block, place: usize) -> impl Iterator<Item = &(Inst, Touch)> + Clone {
        let blocks = std::iter::successors(Some(block), |&block| {
            if let &[from] = self.cfg.flow.predecessors(block) { Some(from) } else { None }
        });
        self.touches[block][..place]
            .iter()
            .rev()
            .chain(blocks.skip(1).take(MAX_STEPS).flat_map(|block| self.touches[block].iter().rev()))
            .take(MAX_STEPS)
    }

    /// Also gives the location of the origin, if it has one.
    fn origin(&self, block: Block, place: usize, wanted: &Location) -> Option<(Origin, Option<Location>)> {
        let writes = |(inst, touch): &(Inst, Touch), location: &Location| {
            self.aliases.may_write(self.view, *inst, touch, location)
        };
        let (distance, &(writer, touch)) =
            self.earlier(block, place).enumerate().find(|(_, access)| writes(access, wanted))?;
        match touch {
            Touch::Lifetime { slot, starts: true } if slot == wanted.object => Some((Origin::Nowhere, None)),
            Touch::Fill(to) => to.offset_of(wanted).map(|_| (Origin::Fill(writer), None)),
            Touch::Copy { to, from } => {
                let (offset, from) = (to.offset_of(wanted)?, from.untyped());
                let is_intact = !self.earlier(block, place).take(distance + 1).any(|access| {
                    writes(access, &from)
                        && (access.0 != writer || self.view.intrinsic(writer) != Some(Intrinsic::Memcpy))
                });
                (is_intact && from.base != wanted.base).then_some((Origin::Copy(writer, offset), Some(from)))
            }
            _ => None,
        }
    }

    /// The arguments of a call that are fresh copies which it cannot tell from their originals.
    fn arguments(&self, block: Block, place: usize) -> Vec<(Inst, usize, Value)> {
        let (view, context, (inst, touch)) = (self.view, self.view.context, &self.touches[block][place]);
        let Some(call) = view.call(*inst) else { return Vec::new() };
        let original = |(index, &argument): (usize, &Value)| {
            let has = |kind| argument_has(context, &call, index, kind);
            let (size, align) = extent(view, argument)
                .filter(|_| ObjectKind::Stack == self.aliases.location(view, *inst, argument, None).kind)?;
            let is_uncaptured = [call.site.attributes, call.callee_attributes(context)]
                .iter()
                .any(|&list| context.parameter_attributes(list, index).number(AttributeKind::Captures) == Some(0));
            let is_only_read = has(AttributeKind::ReadOnly) && has(AttributeKind::NoAlias) && is_uncaptured;
            if !has(AttributeKind::ByVal) && !is_only_read {
                return None;
            }
            let (Origin::Copy(copy, 0), Some(from)) =
                self.origin(block, place, &self.aliases.location(view, *inst, argument, Some(size)))?
            else {
                return None;
            };
            let known = context.parameter_attributes(view.call(copy)?.site.attributes, 1).align();
            let source = view.body.operands(copy)[2];
            (known >= Some(align)
                && view.type_of(source) == view.type_of(argument)
                && (has(AttributeKind::ByVal) || !self.aliases.may_write(view, *inst, touch, &from)))
            .then_some((*inst, index, source))
        };
        call.arguments.iter().enumerate().filter_map(original).collect()
    }
}
