//! Exception handling: landing pads, funclets, and the edges that may enter them.

use super::scope::Scope;
use super::{Verifier, mistake};
use crate::{Block, Body, Inst, Op, Result, Value};

fn first_op(body: &Body, block: Block) -> Option<Op> {
    body.first_non_phi(block).map(|inst| body.op(inst))
}

fn defining_op(body: &Body, value: Value) -> Option<Op> {
    value.as_inst().map(|inst| body.op(inst))
}

/// The block that a terminator's exceptions go to.
fn unwind_target(body: &Body, terminator: Inst) -> Option<Block> {
    let unwinds =
        matches!(body.op(terminator), Op::Invoke(_) | Op::CleanupRet | Op::CatchSwitch { unwinds_to_caller: false });
    if unwinds { body.operands(terminator).last()?.as_block() } else { None }
}

impl Verifier<'_> {
    /// A terminator that takes part in unwinding.
    pub(super) fn unwinding(&mut self, scope: &Scope<'_>, inst: Inst) -> Result<()> {
        let (body, op) = (scope.body, scope.body.op(inst));
        if let Some(target) = unwind_target(body, inst) {
            let fits = match first_op(body, target) {
                Some(Op::LandingPad { .. }) => matches!(op, Op::Invoke(_)),
                first => matches!(first, Some(Op::CleanupPad | Op::CatchSwitch { .. })),
            };
            if !fits {
                let pads = if matches!(op, Op::Invoke(_)) { "`landingpad`, `cleanuppad`" } else { "`cleanuppad`" };
                let name = scope.name(target, "the block");
                let error =
                    mistake(format_args!("{name} is unwound to, so it must start with {pads} or `catchswitch`"));
                return Err(error.with_note(scope.block_position(target), "it starts here"));
            }
        }
        let source = defining_op(body, body.operands(inst)[0]);
        match op {
            Op::Resume => self.personality(scope, op),
            Op::CatchRet => {
                require!(source == Some(Op::CatchPad), "`catchret` returns from a `catchpad`");
                Ok(())
            }
            Op::CleanupRet => {
                require!(source == Some(Op::CleanupPad), "`cleanupret` returns from a `cleanuppad`");
                Ok(())
            }
            Op::CatchSwitch { unwinds_to_caller } => {
                let targets = &body.operands(inst)[1..];
                let handlers = &targets[..targets.len().saturating_sub(usize::from(!unwinds_to_caller))];
                let is_handler =
                    |target: &Value| target.as_block().and_then(|it| first_op(body, it)) == Some(Op::CatchPad);
                require!(!handlers.is_empty(), "a `catchswitch` has at least one handler");
                require!(handlers.iter().all(is_handler), "each handler of a `catchswitch` starts with a `catchpad`");
                self.pad(scope, inst)
            }
            _ => Ok(()),
        }
    }

    fn personality(&self, scope: &Scope<'_>, op: Op) -> Result<()> {
        if scope.function.personality.is_none() {
            let error = mistake(format_args!("`{}` needs its function to have a personality", op.keyword()));
            return Err(error.with_help("add one to the definition, such as `personality ptr @__gxx_personality_v0`"));
        }
        Ok(())
    }

    pub(super) fn pad(&mut self, scope: &Scope<'_>, inst: Inst) -> Result<()> {
        let (body, op, block) = (scope.body, scope.body.op(inst), scope.body.block_of(inst));
        let (name, operands) = (op.keyword(), body.operands(inst));
        self.personality(scope, op)?;
        require!(body.first_non_phi(block) == Some(inst), "only phis may come before a `{name}` in its block");
        require!(block != body.entry(), "the entry block cannot start with a `{name}`");
        let parent = operands.first().and_then(|&parent| defining_op(body, parent));
        match op {
            Op::LandingPad { cleanup } => {
                require!(cleanup || !operands.is_empty(), "a `landingpad` needs `cleanup`, a `catch` or a `filter`");
                require!(operands.iter().all(|clause| clause.as_constant().is_some()), "a clause takes a constant");
            }
            Op::CatchPad => {
                require!(matches!(parent, Some(Op::CatchSwitch { .. })), "a `catchpad` is within a `catchswitch`");
            }
            _ => {
                let is_outermost = operands.first().is_some_and(|&parent| self.context.is_zero(parent));
                let is_nested = matches!(parent, Some(Op::CatchPad | Op::CleanupPad)) && operands[0] != inst.into();
                require!(is_outermost || is_nested, "a `{name}` is within `none`, a `catchpad` or a `cleanuppad`");
            }
        }
        for terminator in scope.flow.predecessors(block).iter().filter_map(|&from| body.terminator(from)) {
            let edges = body.operands(terminator).iter().filter(|&&target| target == block.into()).count();
            let unwinds = unwind_target(body, terminator) == Some(block);
            let (fits, way) = match op {
                Op::CatchPad => (operands[0] == terminator.into() && !unwinds, "as a handler of its `catchswitch`"),
                _ => (unwinds && edges == 1, "by unwinding"),
            };
            if !fits {
                let error = mistake(format_args!("a block with a `{name}` may only be entered {way}"));
                return Err(error.with_note(body[terminator].position, "this enters it otherwise"));
            }
        }
        Ok(())
    }
}
