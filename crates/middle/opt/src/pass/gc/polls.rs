//! `place-safepoints`: inlines `@gc.safepoint_poll` at the start of each function that uses statepoints, and on each
//! way round a loop that is not sure to pass another safepoint. So a thread soon notices that a collector waits for it.

use bezoar_ir::analysis::{Dominators, Flow};
use bezoar_ir::*;

use super::safepoints::{is_safepoint, uses_statepoints};
use crate::analysis::FunctionRef;
use crate::context::ModulePassContext;
use crate::pass::inline;
use crate::utility::edges;

const POLL: &str = "gc.safepoint_poll";
/// How many blocks above a back edge are searched for a safepoint.
const MAX_CLIMB: usize = 32;

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let Module { context, bodies } = &mut *pass.module;
    let ty = context.function_type(Type::VOID, &[], false);
    let poll = context.globals.find(POLL.as_bytes()).filter(|&it| bodies[it].is_some() && context.globals[it].ty == ty);
    let mut count = 0;
    for global in context.globals.in_order().into_iter().filter(|&global| Some(global) != poll) {
        let Some(body) = &mut bodies[global] else { continue };
        if !uses_statepoints(context, global) {
            continue;
        }
        let Some(poll) = poll else {
            let message = format!("`place-safepoints` needs the module to define `void @{POLL}()`");
            pass.errors.push(Error::new(context.globals[global].position, message));
            return false;
        };
        let inlined = context.attribute_set(&Attributes::of(&[AttributeKind::AlwaysInline]));
        let attributes = context.attribute_list(inlined, AttributeSet::EMPTY, &[]);
        let site =
            CallSiteData { convention: context.function(poll).convention, attributes, ..CallSiteData::plain(ty) };
        for next in places(FunctionRef { context, global, body }) {
            Builder::before(context, body, next).call(site.clone(), poll.into(), &[]);
            count += 1;
        }
    }
    pass.counters.add("polls placed", count);
    if count > 0 {
        inline::always::run(pass);
    }
    count > 0
}

/// The instructions that get a poll before them.
fn places(function: FunctionRef<'_>) -> Vec<Inst> {
    let body = function.body;
    let flow = Flow::new(body);
    let dominators = Dominators::new(&flow);
    // Slots have to stay in the entry block, which a poll may split.
    let is_slot = |&inst: &Inst| matches!(body.op(inst), Op::Alloca { .. });
    let is_call = |inst: Inst| body.op(inst).call_site().is_some() && function.intrinsic(inst).is_none();
    let last_slot = body.insts(body.entry()).take_while(|&inst| !is_call(inst)).filter(is_slot).last();
    let mut places = Vec::from_iter(last_slot.map_or(body.first_inst(body.entry()), |slot| body.next_inst(slot)));

    let (mut is_visited, mut has_safepoint) = <(SideTable<Block, bool>, SideTable<Block, bool>)>::default();
    for &block in flow.reverse_postorder() {
        is_visited[block] = true;
        has_safepoint[block] = body.insts(block).any(|inst| is_safepoint(function, inst));
        let is_covered = |header: Block| {
            let above = std::iter::successors(Some(block), |&block| dominators.immediate(block)).take(MAX_CLIMB);
            above.take_while(|&it| dominators.dominates(header, it)).any(|it| has_safepoint[it])
        };
        if flow.successors(block).iter().any(|&header| is_visited[header] && !is_covered(header)) {
            places.push(edges::terminator(body, block));
        }
    }
    places
}
