//! Folds branches and switches with targets that cannot be taken, and removes the code around `unreachable`.

use bezoar_ir::*;

use super::{MAX_PREDECESSORS, Simplifier};
use crate::analysis::effects;
use crate::utility::edges;

impl Simplifier<'_> {
    pub(super) fn is_unreachable(&self, block: Block) -> bool {
        edges::is_unreachable(self.body, block)
    }

    /// Ends a block at the first instruction that cannot be passed.
    pub(super) fn cut_short(&mut self, block: Block) -> bool {
        let (context, body) = (self.context, &*self.body);
        let end = body.insts(block).filter(|&inst| matches!(body.op(inst), Op::Call(..))).find_map(|inst| {
            let call = body.as_call(context, inst)?;
            let is_false =
                call.intrinsic(context) == Some(Intrinsic::Assume) && call.arguments[0] == Constant::FALSE.into();
            let never_returns =
                call.has(context, AttributeKind::NoReturn) && !matches!(body.op(inst), Op::Call(_, TailKind::MustTail));
            if is_false {
                Some(inst)
            } else if never_returns {
                body.next_inst(inst)
            } else {
                None
            }
        });
        let Some(end) = end.filter(|&end| body.op(end) != Op::Unreachable) else { return false };
        self.edit(block, |context, body| edges::make_unreachable(context, body, end));
        true
    }

    pub(super) fn drop_before_unreachable(&mut self, last: Inst) -> bool {
        let is_removable = |&inst: &Inst| {
            let is_volatile = matches!(
                self.body.op(inst),
                Op::Store(Access { volatile: true, .. }) | Op::Load(Access { volatile: true, .. })
            );
            !is_volatile
                && !self.body.op(inst).is_pad()
                && self.body[inst].ty != Type::TOKEN
                && effects::always_continues(self.context, self.body, inst)
        };
        let Some(previous) = self.body.previous_inst(last).filter(is_removable) else { return false };
        match self.body[previous].ty {
            Type::VOID => self.body.remove_inst(previous),
            ty => self.replace(previous, self.context.poison(ty).into()),
        }
        true
    }

    pub(super) fn fold_branch(&mut self, block: Block, branch: Inst) -> bool {
        let (condition, [if_true, if_false]) = (self.body.operands(branch)[0], self.targets(branch));
        let target = match condition.as_constant() {
            Some(Constant::TRUE) => if_true,
            Some(Constant::FALSE) => if_false,
            _ if if_true == if_false || self.context.is_undef_or_poison(condition) => if_true,
            _ if self.is_unreachable(if_false) => {
                self.assume(branch, condition, true);
                if_true
            }
            _ if self.is_unreachable(if_true) => {
                self.assume(branch, condition, false);
                if_false
            }
            _ => return false,
        };
        self.edit(block, |_, body| edges::make_branch(body, block, target));
        true
    }

    fn assume(&mut self, branch: Inst, condition: Value, holds: bool) {
        if self.assumes {
            let mut builder = Builder::before(self.context, self.body, branch);
            let truth = if holds { condition } else { builder.not(condition) };
            builder.intrinsic(Intrinsic::Assume, Type::VOID, &[truth]);
            self.count_uses(truth, 1);
        }
    }

    pub(super) fn fold_switch(&mut self, block: Block, switch: Inst) -> bool {
        let [value, default] = self.body.first_operands(switch);
        let mut default = default.as_block().expect("a switch has a default");
        if let Some(target) = edges::constant_target(self.context, self.body, switch) {
            self.edit(block, |_, body| edges::make_branch(body, block, target));
            return true;
        }
        let count = self.body.cases(switch).count();
        let mut cases: Vec<_> =
            self.body.cases(switch).filter(|&(_, target)| target != default && !self.is_unreachable(target)).collect();
        let mut dropped: Vec<_> = self
            .body
            .cases(switch)
            .map(|case| case.1)
            .filter(|&target| target == default || self.is_unreachable(target))
            .collect();
        let is_default_dead = self.is_unreachable(default)
            || self.function().type_of(value).int_width().is_some_and(|width| width < 16 && cases.len() == 1 << width);
        if is_default_dead
            && let Some(&(_, last)) = cases.last()
            && cases.iter().filter(|case| case.1 != last).count() <= 1
        {
            dropped.push(std::mem::replace(&mut default, last));
            dropped.extend(cases.iter().map(|case| case.1).filter(|&target| target == last).skip(1));
            cases.retain(|case| case.1 != last);
        }
        if (cases.len() == count && count > 1) || dropped.len() > MAX_PREDECESSORS {
            return false;
        }
        self.count_uses(value, 1);
        self.edit(block, |context, body| {
            dropped.into_iter().for_each(|target| edges::remove_incoming(body, target, block));
            body.retain_attachments(switch, |it| it.kind != AttachmentKind::PROF);
            match cases[..] {
                [] => edges::set_terminator(body, switch, Op::Br, &[default.into()]),
                [(case, target)] => {
                    let is_case = Builder::before(context, body, switch).icmp(IntPredicate::Eq, value, case);
                    edges::set_terminator(body, switch, Op::CondBr, &[is_case, target.into(), default.into()]);
                }
                _ => {
                    let pairs = cases.iter().flat_map(|&(case, target)| [case, target.into()]);
                    body.set_operands(switch, &[value, default.into()].into_iter().chain(pairs).collect::<Vec<_>>());
                }
            }
        });
        true
    }
}
