//! Integer arithmetic and casts.

use bezoar_ir::Flags;

use super::prelude::*;
use crate::extension::register_value;

impl Selector<'_> {
    pub(super) fn apply(&mut self, opcode: u8, left: Virtual, right: Source) -> Virtual {
        self.update(MachineOp::Plain(right.instruction(opcode, OPERAND, 2)), left, right.register())
    }

    pub(super) fn constant(&mut self, number: i64, is_half: bool) -> Source {
        match i32::try_from(number) {
            Err(_) if !is_half => Source::Register(self.number(number)),
            _ => Source::Immediate(number as i32),
        }
    }

    /// A value as its register would hold it.
    pub(super) fn source(&mut self, value: Value, is_half: bool) -> Source {
        match register_value(self.context, value, self.cpu).or(self.context.is_zero(value).then_some(0)) {
            Some(number) => self.constant(number, is_half),
            None => Source::Register(self.register(value)),
        }
    }

    /// A value for an instruction that looks at all of a register, or at all of its lower half.
    pub(super) fn extended_source(&mut self, value: Value, is_signed: bool, is_half: bool) -> Source {
        match self.context.as_int(value) {
            _ if self.width(value) == 64 || (is_half && self.width(value) == 32) => self.source(value, is_half),
            Some(int) if is_signed => self.constant(int.to_i64().unwrap_or(0), is_half),
            Some(int) => self.constant(int.low_bits() as i64, is_half),
            None => Source::Register(self.extended(value, is_signed)),
        }
    }

    pub(super) fn in_register(&mut self, source: Source, is_half: bool) -> Virtual {
        match source {
            Source::Register(register) => register,
            Source::Immediate(number) => self.number(if is_half { (number as u32).into() } else { number.into() }),
        }
    }

    /// A register that is filled with the value's sign, or with zeros.
    pub(super) fn extended(&mut self, value: Value, is_signed: bool) -> Virtual {
        let (width, register) = (self.width(value), self.register(value));
        let copy = |opcode, offset| {
            MachineOp::Plain(Instruction {
                offset,
                ..Instruction::new(opcode | MOVE | FROM_REGISTER, OPERAND, OPERAND + 1)
            })
        };
        let machine_op = match (width, is_signed) {
            _ if self.extensions.of(value).is_extended(width, is_signed) => return register,
            (1, _) => return self.apply(ALU64 | NEGATE, register, Source::Immediate(0)),
            (..32, false) => return self.apply(ALU64 | AND, register, Source::Immediate((1 << width) - 1)),
            (_, false) if self.cpu.alu32 => copy(ALU32, 0),
            (_, true) if self.cpu.version >= 4 => copy(ALU64, width as i16),
            _ => {
                let spare = Source::Immediate(64 - width as i32);
                let raised = self.apply(ALU64 | SHIFT_LEFT, register, spare);
                return self.apply(ALU64 | if is_signed { SHIFT_SIGNED } else { SHIFT_RIGHT }, raised, spare);
            }
        };
        let result = self.temporary(Class::Integer);
        self.emit(machine_op, [write(result), read(register)]);
        result
    }

    pub(super) fn binary(&mut self, inst: Inst, op: BinaryOp) -> Virtual {
        use BinaryOp::*;
        let ([mut left, mut right], is_half) = (self.body.first_operands(inst), self.extensions.is_half(inst));
        // The operand that is overwritten had better be one that nothing else needs.
        let is_last_use = |value: Value| value.as_inst().is_some_and(|inst| self.has_one_use(inst));
        if op.is_commutative() && (left.as_constant().is_some() || (is_last_use(right) && !is_last_use(left))) {
            (left, right) = (right, left);
        }
        let class = if is_half { ALU32 } else { ALU64 };
        if op == Sub && self.context.is_zero(left) {
            let right = self.register(right);
            return self.apply(class | NEGATE, right, Source::Immediate(0));
        }
        // The verifier lets a pointer be added to, but not combined bit by bit.
        let is_sum = op == Or && self.body[inst].flags.contains(Flags::DISJOINT) && self.width(left) == 64;
        let operation = match op {
            _ if is_sum => ADD,
            Add => ADD,
            Sub => SUBTRACT,
            Mul => MULTIPLY,
            UDiv | SDiv => DIVIDE,
            URem | SRem => REMAINDER,
            Shl => SHIFT_LEFT,
            LShr => SHIFT_RIGHT,
            AShr => SHIFT_SIGNED,
            And => AND,
            Or => OR,
            _ => XOR,
        };
        let [left, right] =
            [(left, true), (right, false)].map(|(value, is_left)| self.binary_operand(op, value, is_left, is_half));
        let left = self.in_register(left, is_half);
        let instruction = Instruction {
            offset: matches!(op, SDiv | SRem).into(),
            ..right.instruction(class | operation, OPERAND, 2)
        };
        self.update(MachineOp::Plain(instruction), left, right.register())
    }

    fn binary_operand(&mut self, op: BinaryOp, value: Value, is_left: bool, is_half: bool) -> Source {
        use BinaryOp::*;
        match (op, self.context.as_i64(value)) {
            (Add | Sub | Mul, Some(number)) => self.constant(number, is_half),
            // The verifier refuses these constants outright, even where they are never reached.
            (Shl | LShr | AShr, Some(number)) if !is_left => {
                Source::Immediate(number as i32 & (self.width(value) as i32 - 1))
            }
            (UDiv | URem | SDiv | SRem, Some(0)) if !is_left => Source::Register(self.number(0)),
            (UDiv | URem | SDiv | SRem, _) => self.extended_source(value, matches!(op, SDiv | SRem), is_half),
            (LShr | AShr, _) if is_left => self.extended_source(value, op == AShr, is_half),
            _ => self.source(value, is_half),
        }
    }

    pub(super) fn cast(&mut self, inst: Inst, op: CastOp) -> Virtual {
        let ([value], ty) = (self.body.first_operands(inst), self.body[inst].ty);
        match op {
            _ if ty == Type::I1 && self.extensions.of(value).unsigned > 1 => {
                let register = self.register(value);
                self.lowest_bit(register)
            }
            CastOp::SExt
                if self.cpu.version >= 4
                    && self.width(value) > 1
                    && let Some((load, _)) = self.foldable_load(value) =>
            {
                self.load(load, MEMORY_SIGNED)
            }
            CastOp::SExt => self.extended(value, true),
            CastOp::ZExt
                if self.body[inst].flags.contains(Flags::NNEG)
                    && self.extensions.of(value).is_extended(self.width(value), true) =>
            {
                self.register(value)
            }
            CastOp::ZExt | CastOp::IntToPtr => self.extended(value, false),
            _ => self.register(value),
        }
    }

    pub(super) fn lowest_bit(&mut self, register: Virtual) -> Virtual {
        self.apply(ALU64 | AND, register, Source::Immediate(1))
    }

    pub(super) fn swap_bytes(&mut self, value: Value) -> Virtual {
        let opcode = match (self.cpu.version, self.context.data_layout().big_endian) {
            (4.., _) => ALU64,
            (_, true) => ALU32,
            (_, false) => ALU32 | FROM_REGISTER,
        };
        let (swap, value) =
            (Instruction::with_immediate(opcode | SWAP, OPERAND, self.width(value).into()), self.register(value));
        self.update(MachineOp::Plain(swap), value, [])
    }
}
