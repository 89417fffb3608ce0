//! Comparisons. Each branch repeats its comparison, so that the kernel's verifier learns bounds from the branch.

use bezoar_ir::IntPredicate;

use super::prelude::*;
use crate::machine_op::at_level;

#[derive(Clone, Copy)]
struct Test {
    predicate: IntPredicate,
    left: Virtual,
    right: Source,
    is_half: bool,
}

impl Test {
    fn negated(self) -> Self {
        Self { predicate: self.predicate.negated(), ..self }
    }

    fn operands(self) -> impl Iterator<Item = Virtual> {
        [self.left].into_iter().chain(self.right.register())
    }

    /// `first` is the index that its first operand has.
    fn jump(self, first: u8) -> Instruction {
        let opcode = CONDITIONS[self.predicate as usize].1 | if self.is_half { JUMP32 } else { JUMP };
        self.right.instruction(opcode, OPERAND + first, first + 1)
    }
}

impl Selector<'_> {
    fn test(&mut self, mut condition: Value) -> Test {
        let mut is_negated = false;
        while let Some((inst, Op::Binary(BinaryOp::Xor))) = self.exclusive(condition)
            && let [inner, mask] = self.body.first_operands(inst)
            && self.context.as_u64(mask) == Some(1)
        {
            (condition, is_negated) = (inner, !is_negated);
        }
        let test = match self.definition(condition) {
            Some((inst, Op::ICmp(predicate))) => self.comparison(inst, predicate),
            _ => Test {
                predicate: IntPredicate::Ne,
                left: self.register(condition),
                right: Source::Immediate(0),
                is_half: false,
            },
        };
        if is_negated { test.negated() } else { test }
    }

    fn comparison(&mut self, inst: Inst, mut predicate: IntPredicate) -> Test {
        let [mut left, mut right] = self.body.first_operands(inst);
        if left.as_constant().is_some() {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        let (is_signed, is_half) =
            (self.extensions.compares_signed(inst), self.cpu.version >= 3 && self.width(left) == 32);
        let [left, right] = [left, right].map(|side| self.extended_source(side, is_signed, is_half));
        Test { predicate, left: self.in_register(left, is_half), right, is_half }
    }

    pub(super) fn branch(&mut self, inst: Inst) {
        let [condition, if_true, if_false] = self.body.first_operands(inst);
        let targets =
            [if_true, if_false].map(|target| self.successor(target.as_block().expect("a branch's target is a block")));
        let test = self.test(condition);
        self.emit(MachineOp::Branch { test: test.jump(0), targets }, test.operands().map(read));
    }

    pub(super) fn comparison_value(&mut self, inst: Inst) -> Virtual {
        let test = self.test(inst.into());
        self.pick(test, [Source::Immediate(1), Source::Immediate(0)])
    }

    pub(super) fn equality(&mut self, left: Virtual, right: Virtual, is_half: bool) -> Virtual {
        let test = Test { predicate: IntPredicate::Eq, left, right: Source::Register(right), is_half };
        self.pick(test, [Source::Immediate(1), Source::Immediate(0)])
    }

    pub(super) fn choose(&mut self, condition: Value, values: [Value; 2]) -> Virtual {
        let test = self.test(condition);
        let [first, second] = values.map(|value| self.source(value, false));
        // The value that is kept in place is best one that is in a register already, and is not needed afterwards.
        let is_last_use = |value: Value| value.as_inst().is_some_and(|inst| self.has_one_use(inst));
        let keeps_second = second.register().is_some()
            && (first.register().is_none() || (is_last_use(values[1]) && !is_last_use(values[0])));
        if keeps_second { self.pick(test.negated(), [second, first]) } else { self.pick(test, [first, second]) }
    }

    /// The first source if the test holds, and else the second.
    fn pick(&mut self, mut test: Test, mut sources: [Source; 2]) -> Virtual {
        if at_level(test.jump(0), self.cpu).is_none() {
            (test, sources) = (test.negated(), [sources[1], sources[0]]);
        }
        let jump = at_level(test.jump(2), self.cpu).expect("each level has a test or its negation");
        let instructions = [
            Instruction { offset: 1, ..jump },
            sources[1].instruction(ALU64 | MOVE, OPERAND, 2 + test.operands().count() as u8),
        ];
        let kept = self.in_register(sources[0], false);
        self.update(MachineOp::MoveUnless(instructions), kept, test.operands().chain(sources[1].register()))
    }
}
