//! What gave a vector before it was expanded. A target looks there for idioms, whose steps may have any types.

use bezoar_ir::{Id, Inst, Value};
use bezoar_target::{Bounds, Matcher};

use crate::prelude::*;

impl Expander<'_> {
    /// Notes that `result` replaces `inst`. A value that is older than the id `first_new` may be used where the
    /// operands of `inst` are not available, and so keeps the origin that it has.
    pub(crate) fn note_origin(&self, result: Term<'_>, inst: Inst, first_new: usize) {
        if result.ty.is_composite() && result.value.as_inst().is_some_and(|own| own.index() >= first_new) {
            self.origins.borrow_mut().insert(result.value, inst);
        }
    }

    /// The width of the lanes that were compared to give `mask`. What leads to it need not have been expanded yet.
    pub(crate) fn compared_width(&self, mask: Term<'_>) -> Option<u32> {
        let definition = |value| Term { value, ..mask }.origin();
        Matcher::with_definitions(self.context(), &self.body(), &definition).mask_width(mask.value)
    }

    /// Asks a matcher that sees the vectors as they were before they were expanded.
    pub fn matching<T>(&self, ask: impl FnOnce(Matcher<'_>) -> T) -> T {
        let (context, body, origins) = (self.context(), self.body(), self.origins.borrow());
        let is_whole = |&inst: &Inst| {
            // Within a pattern, a value of an illegal type has no parts.
            let is_in_pattern = |operand: Inst| body.parent(operand).is_some() && !self.is_legal(body[operand].ty);
            !body.operands(inst).iter().filter_map(|it| it.as_inst()).any(is_in_pattern)
        };
        let definition = |value: Value| origins.get(&value).copied().or_else(|| value.as_inst().filter(is_whole));
        self.may_leave_dead_code.set(true);
        ask(Matcher::with_definitions(context, &body, &definition))
    }
}

impl<'e> Term<'e> {
    fn origin(self) -> Option<Inst> {
        self.expander.origins.borrow().get(&self.value).copied().or(self.value.as_inst())
    }

    /// The operation that gave this vector.
    pub fn maker(self) -> Option<Op> {
        Some(self.expander.body().op(self.origin()?))
    }

    /// The `N` operands from which `action` gave this vector.
    pub fn made_by<const N: usize>(self, action: impl Into<Action>) -> Option<[Self; N]> {
        let (expander, inst, body) = (self.expander, self.origin()?, self.expander.body());
        let operation = Operation::of(expander.context(), &body, inst, body.operands(inst));
        if operation.action != action.into() {
            return None;
        }
        let operands = <[Value; N]>::try_from(operation.operands).ok()?.map(|operand| expander.term(operand));
        // Within a pattern, a value of an illegal type has no parts.
        let is_in_pattern = |operand: &Self| {
            !expander.is_legal(operand.ty) && operand.value.as_inst().is_some_and(|inst| body.parent(inst).is_some())
        };
        expander.may_leave_dead_code.set(true);
        (!operands.iter().any(is_in_pattern)).then_some(operands)
    }

    /// If this mask says which lanes of a vector in registers are negative: that vector.
    pub fn tested_signs(self) -> Option<Self> {
        let [tested, zero] = self.made_by(Op::ICmp(IntPredicate::Slt))?;
        (zero.as_u64() == Some(0) && self.expander.legality.register_type(tested.ty).is_some()).then_some(tested)
    }

    /// What the integers in its lanes lie between.
    pub fn bounds(self) -> Bounds {
        self.expander.matching(|matcher| matcher.bounds(self.value))
    }
}
