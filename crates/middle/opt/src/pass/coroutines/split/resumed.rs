//! The control flow of a coroutine that has been suspended: a copy of its body that is entered where it is resumed or
//! destroyed, and that returns where it is suspended again or ends.
//!
//! The copy keeps the ids of the original, and also its blocks that only the ramp runs, which are unreachable. It is
//! not in SSA form until the values that come from those have been reloaded.

use std::rc::Rc;

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::normalise::Shape;
use super::suspends::Suspend;
use crate::analysis::{Analyses, Cfg, Dominators, FunctionRef};
use crate::pass::coroutines::calls;
use crate::pass::coroutines::worklist::closure;
use crate::utility::edges;

pub(super) struct Resumed<'a> {
    pub body: Body,
    pub analyses: Analyses<'a>,
    pub cfg: Rc<Cfg>,
    dominators: Rc<Dominators>,
    /// The blocks that switch on the index of the suspend point, to resume and to destroy. The entry leads to both.
    pub dispatchers: [Block; 2],
    /// The blocks that may run when the frame has been freed, or is in use elsewhere.
    pub late: FxHashSet<Block>,
    /// The blocks from which a suspend point can be reached.
    pub before_suspension: FxHashSet<Block>,
}

impl<'a> Resumed<'a> {
    pub fn new(original: FunctionRef<'a>, shape: &Shape) -> Result<Self> {
        let (context, mut body) = (original.context, original.body.clone());
        shape.suspends.iter().for_each(|suspend| leave_at(context, &mut body, suspend));
        for &free in &shape.frees {
            body.operands_mut(free)[1..3].copy_from_slice(&[context.zero(Type::TOKEN).into(), shape.frame()]);
        }
        leave_at_ends(context, &mut body);
        let dispatchers = add_entry(context, &mut body, shape);
        let analyses = Analyses::new(context, original.global);
        let (cfg, dominators) = (analyses.get::<Cfg>(&body), analyses.get(&body));
        let late = late_blocks(&body, &cfg, shape);
        let before_suspension = closure(shape.suspends.iter().map(|it| way_out(&body, it)), |it| cfg.predecessors(it));
        let resumed = Self { body, analyses, cfg, dominators, dispatchers, late, before_suspension };
        resumed.refuse_unsupported(context, shape)?;
        Ok(resumed)
    }

    /// Whether the instruction may run in a part.
    pub fn runs(&self, inst: Inst) -> bool {
        self.body.parent(inst).is_some_and(|block| self.cfg.is_reachable(block))
    }

    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.cfg.reverse_postorder().iter().flat_map(|&block| self.body.insts(block))
    }

    /// Whether a value that `block` uses is sure to have been computed since the coroutine was last suspended.
    pub fn is_available(&self, value: Value, block: Block) -> bool {
        match value.kind() {
            ValueKind::Parameter(_) => false,
            ValueKind::Inst(inst) => self.body.parent(inst).is_some_and(|own| self.dominators.dominates(own, block)),
            _ => true,
        }
    }

    fn refuse_unsupported(&self, context: &Context, shape: &Shape) -> Result<()> {
        let body = &self.body;
        for inst in self.insts() {
            let what = match (body.op(inst), body.intrinsic(context, inst)) {
                (_, Some(Intrinsic::VaStart)) => "reading variadic arguments",
                (Op::Call(_, TailKind::MustTail), _) => "a `musttail` call",
                _ if inst == shape.coroutine.begin => "llvm.coro.begin",
                _ => continue,
            };
            let error = Error::unsupported(format!("{what} after a suspend point is not supported"));
            return Err(error.or_at(body[inst].position));
        }
        Ok(())
    }
}

/// Returns in place of `first` and all that follows it.
fn return_at(context: &Context, body: &mut Body, first: Inst) {
    let block = body.block_of(first);
    edges::make_unreachable(context, body, first);
    edges::set_terminator(body, edges::terminator(body, block), Op::Ret, &[]);
}

fn leave_at(context: &Context, body: &mut Body, suspend: &Suspend) {
    edges::make_branch(body, body.block_of(suspend.call), suspend.exit);
    body.remove_inst(suspend.call);
    if let Some(call) = suspend.transfer {
        return_at(context, body, body.next_inst(call).expect("a call is no terminator"));
    }
}

/// Cuts off what only the ramp runs.
fn leave_at_ends(context: &Context, body: &mut Body) {
    for end in calls::of(context, body, Intrinsic::CoroEnd) {
        if body.parent(end).is_some() && !calls::is_unwinding_end(context, body, end) {
            return_at(context, body, end);
        }
    }
    for block in body.blocks().collect::<Vec<_>>() {
        let last = edges::terminator(body, block);
        if body.op(last) == Op::Ret {
            body.truncate_operands(last, 0);
        } else if let Some(target) = target_outside_ramp(context, body, last) {
            edges::make_branch(body, block, target);
        }
    }
}

/// Where a branch on `llvm.coro.is_in_ramp`, or on its negation, goes in a part.
fn target_outside_ramp(context: &Context, body: &Body, branch: Inst) -> Option<Block> {
    let (Op::CondBr, &[condition, if_true, if_false]) = (body.op(branch), body.operands(branch)) else { return None };
    let condition = condition.as_inst()?;
    let (test, target) = match (body.op(condition), body.operands(condition)) {
        (Op::Binary(BinaryOp::Xor), &[test, mask]) if mask == Constant::TRUE.into() => (test.as_inst()?, if_true),
        _ => (condition, if_false),
    };
    // An answer from another block may be one that the ramp gave.
    if body.intrinsic(context, test) != Some(Intrinsic::CoroIsInRamp) || body.parent(test) != body.parent(branch) {
        return None;
    }
    target.as_block()
}

/// The dispatchers switch on poison until the frame is laid out, and the entry branches on it until it is specialised.
fn add_entry(context: &Context, body: &mut Body, shape: &Shape) -> [Block; 2] {
    let entry = body.new_block();
    body.insert_block(entry, None);
    let [nowhere, destroy, resume] = [(); 3].map(|()| body.new_block_after(entry));
    Builder::at_end(context, body, entry).cond_br(context.poison(Type::I1).into(), resume, destroy);
    Builder::at_end(context, body, nowhere).unreachable();
    let ty = shape.index_type();
    let mut dispatch = |block: Block, target_of: fn(&Suspend) -> Option<Block>| {
        let mut operands = vec![context.poison(ty).into(), nowhere.into()];
        for (index, suspend) in (0..).zip(&shape.suspends) {
            if let Some(target) = target_of(suspend) {
                operands.extend([Value::from(context.int(ty, index)), target.into()]);
            }
        }
        Builder::at_end(context, body, block).inst(Op::Switch, Type::VOID, &operands);
    };
    dispatch(resume, |suspend| suspend.resume);
    dispatch(destroy, |suspend| suspend.destroy);
    [resume, destroy]
}

/// The block by which a part leaves a suspend point.
fn way_out(body: &Body, suspend: &Suspend) -> Block {
    suspend.transfer.and_then(|call| body.parent(call)).unwrap_or(suspend.exit)
}

/// The blocks between a save and its suspend point, and all that follow a suspend point or the freeing of the frame.
fn late_blocks(body: &Body, cfg: &Cfg, shape: &Shape) -> FxHashSet<Block> {
    let frees = shape.frees.iter().filter_map(|&free| body.parent(free));
    let roots = frees.chain(shape.suspends.iter().map(|suspend| suspend.exit));
    let mut late = closure(roots.filter(|&block| cfg.is_reachable(block)), |block| cfg.successors(block));
    for suspend in &shape.suspends {
        let saving = body.parent(suspend.save);
        let earlier = |block| if Some(block) == saving { &[][..] } else { cfg.predecessors(block) };
        late.extend(closure([way_out(body, suspend)], earlier).into_iter().filter(|&block| Some(block) != saving));
    }
    late
}
