//! Moves computations down to the blocks that need them, so that other paths skip them and registers stay free.

use bezoar_ir::{Block, Inst, Op, SideTable};

use crate::utility::{edges, effects};
use crate::{Changed, Subject};

/// How many steps up the dominator tree are taken to find a place for one instruction.
const MAX_CLIMB: usize = 32;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let (cfg, context) = (subject.cfg(), subject.context);
    let (body, dominators, loops) = (&mut *subject.body, cfg.dominators(), cfg.loops());
    // For each value, the deepest block that dominates the uses seen so far. Outer `None`: no use yet.
    let mut needed = SideTable::<Inst, Option<Option<Block>>>::default();
    let note = |needed: &mut SideTable<Inst, Option<Option<Block>>>, used: Inst, block: Block| {
        let mut above =
            std::iter::successors(needed[used].unwrap_or(Some(block)), |&block| dominators.immediate(block))
                .take(MAX_CLIMB);
        needed[used] = Some(above.find(|&common| dominators.dominates(common, block)));
    };
    for block in body.blocks() {
        let edges =
            body.phis(block).flat_map(|phi| body.incoming(phi)).filter(|&(_, from)| cfg.flow.is_reachable(from));
        edges.for_each(|(value, from)| value.as_inst().into_iter().for_each(|used| note(&mut needed, used, from)));
    }
    let mut count = 0;
    for &block in cfg.flow.reverse_postorder().iter().rev() {
        let mut is_memory_settled = true;
        for inst in body.insts_backwards(block).take_while(|&inst| body.op(inst) != Op::Phi).collect::<Vec<_>>() {
            let is_load = matches!(body.op(inst), Op::Load(access) if access.is_plain()) && is_memory_settled;
            // Taking a struct apart costs nothing, and keeps the whole of it alive if it waits.
            let may_move = is_load
                || (effects::is_arithmetic(body.op(inst)) && !matches!(body.op(inst), Op::Freeze | Op::ExtractValue));
            let is_fit = |&place: &Block| {
                let is_no_deeper = loops.innermost(place).is_none_or(|inner| loops.contains(inner, block));
                is_no_deeper && !edges::is_pad(body, place) && (!is_load || cfg.flow.predecessors(place) == [block])
            };
            let places = std::iter::successors(needed[inst].flatten().filter(|_| may_move), |&place| {
                dominators.immediate(place)
            });
            let place = places.take(MAX_CLIMB).take_while(|&place| place != block).find(is_fit);
            let is_inevitable = place.is_some_and(|place| {
                cfg.flow.predecessors(place).len() > 1 && dominators.immediate(place) == Some(block)
            });
            let first = place.filter(|_| !is_inevitable).and_then(|place| edges::insertion_point(body, place));
            if let Some(first) = first {
                body.remove_inst(inst);
                body.insert_before(first, inst);
                count += 1;
            }
            is_memory_settled &= !effects::may_write(context, body, inst);
            body.operands(inst)
                .iter()
                .filter_map(|operand| operand.as_inst())
                .for_each(|used| note(&mut needed, used, body.block_of(inst)));
        }
    }
    subject.counters.add("instructions sunk", count);
    Changed::instructions_if(count > 0)
}
