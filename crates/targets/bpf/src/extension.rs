//! Known-bits analysis for what lies above a narrow integer in its register, and the sharing of extensions.
//!
//! A comparison looks at 32 or 64 bits, so a narrower value is extended for it. The kernel's verifier learns bounds only
//! for the register that was compared, so every later use has to take the value from that register too.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{
    AttributeKind, Attributes, BinaryOp, Body, Builder, CastOp, Context, Flags, Inst, Intrinsic, Op, Table, Type,
    Value, ValueKind,
};
use bezoar_legalise::Legalised;
use rustc_hash::FxHashMap;

use crate::cpu::Cpu;

/// How many bits it takes to hold a whole register, read as unsigned and as signed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bits {
    pub unsigned: u32,
    pub signed: u32,
}

impl Bits {
    const ALL: Self = Self::new(64, 64);

    const fn new(unsigned: u32, signed: u32) -> Self {
        let signed = if unsigned < signed { unsigned + 1 } else { signed };
        Self { unsigned: if unsigned < 64 { unsigned } else { 64 }, signed: if signed < 64 { signed } else { 64 } }
    }

    fn of(number: i64) -> Self {
        Self::new(64 - number.leading_zeros(), 65 - (number ^ number >> 63).leading_zeros())
    }

    fn or(self, other: Self) -> Self {
        Self::new(self.unsigned.max(other.unsigned), self.signed.max(other.signed))
    }

    /// Whether the register holds a value of `width` bits, extended with its sign or with zeros.
    pub fn is_extended(self, width: u32, is_signed: bool) -> bool {
        width >= if is_signed { self.signed } else { self.unsigned }
    }

    fn extended(self, width: u32, is_signed: bool) -> Self {
        match (self.is_extended(width, is_signed), is_signed) {
            (true, _) => self,
            (_, true) => Self::new(64, width),
            (_, false) => Self::new(width, 64),
        }
    }

    /// `signext` is not believed: other compilers' code may extend to 32 bits only.
    fn promised(attributes: &Attributes, width: u32) -> Self {
        if attributes.has(AttributeKind::ZeroExt) || width == 1 { Self::new(width, 64) } else { Self::ALL }
    }
}

/// Says what the selector's code leaves in each register, so the two have to agree.
pub struct Extensions<'a> {
    context: &'a Context,
    body: &'a Body,
    signature: Legalised,
    cpu: Cpu,
    insts: Table<Inst, Bits>,
}

pub fn width(ty: Type) -> u32 {
    ty.int_width().unwrap_or(64)
}

/// What a register holds for an integer constant: one instruction makes any of 32 bits.
pub fn register_value(context: &Context, constant: Value, cpu: Cpu) -> Option<i64> {
    let int = context.as_int(constant)?;
    if int.width() == 32 && !cpu.alu32 { int.to_i64() } else { Some(int.low_bits() as i64) }
}

impl<'a> Extensions<'a> {
    pub fn new(context: &'a Context, body: &'a Body, signature: Legalised, cpu: Cpu) -> Self {
        let insts = Table::filled(Bits::default(), body.inst_id_count());
        let (mut known, flow) = (Self { context, body, signature, cpu, insts }, Flow::new(body));
        // Facts start at their best. From the third round on one that fails is given up, so a few rounds settle all.
        for round in 0.. {
            let mut is_settled = true;
            for inst in flow.reverse_postorder().iter().flat_map(|&block| body.insts(block)) {
                let bits = known.derive(inst).or(known.insts[inst]);
                if bits != known.insts[inst] {
                    let coarse = Bits::new(bits.unsigned.next_multiple_of(32), bits.signed.next_multiple_of(32));
                    known.insts[inst] = if round < 2 { bits } else { coarse };
                    is_settled = false;
                }
            }
            if is_settled {
                break;
            }
        }
        known
    }

    pub fn of(&self, value: Value) -> Bits {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst],
            ValueKind::Parameter(index) => {
                let attributes = self.context.parameter_attributes(self.signature.attributes, index as usize);
                Bits::promised(attributes, width(self.body.parameters[index as usize]))
            }
            _ if self.context.is_undef_or_poison(value) => Bits::default(),
            _ => register_value(self.context, value, self.cpu).map_or(Bits::ALL, Bits::of),
        }
    }

    /// Whether `inst` computes in half a register. The verifier forbids that for pointers, even truncated ones.
    pub fn is_half(&self, inst: Inst) -> bool {
        let source = |&value: &Value| {
            value
                .as_inst()
                .filter(|&it| matches!(self.body.op(it), Op::Cast(CastOp::Trunc | CastOp::PtrToInt)))
                .map(|it| self.body.operands(it)[0])
        };
        let is_pointer = |&value: &Value| {
            std::iter::successors(Some(value), source)
                .take(4)
                .any(|it| self.body.type_of(self.context, it).is_pointer())
        };
        let is_signed = matches!(self.body.op(inst), Op::Binary(BinaryOp::AShr | BinaryOp::SDiv | BinaryOp::SRem));
        let width = width(self.body[inst].ty);
        self.cpu.alu32
            && (width == 32 || (width < 32 && !is_signed))
            && !self.body.operands(inst).iter().any(is_pointer)
    }

    fn derive(&self, inst: Inst) -> Bits {
        let (body, width) = (self.body, width(self.body[inst].ty));
        let operand = |index: usize| self.of(body.operands(inst)[index]);
        let source_width = || self::width(body.type_of(self.context, body.operands(inst)[0]));
        match body.op(inst) {
            _ if width == 1 => Bits::of(1),
            Op::Load(_) | Op::AtomicRmw { .. } => Bits::new(width, 64),
            Op::Cast(CastOp::Trunc) => operand(0),
            Op::Cast(CastOp::ZExt)
                if body[inst].flags.contains(Flags::NNEG) && operand(0).is_extended(source_width(), true) =>
            {
                operand(0)
            }
            Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)) => operand(0).extended(source_width(), op == CastOp::SExt),
            Op::Select => operand(1).or(operand(2)),
            Op::Phi => body.incoming(inst).fold(Bits::default(), |bits, (value, _)| bits.or(self.of(value))),
            Op::Binary(op) => {
                let bits = self.binary(inst, op, width);
                if self.is_half(inst) { Bits::new(bits.unsigned.min(32), 64) } else { bits }
            }
            Op::Call(..) if body.intrinsic(self.context, inst) == Some(Intrinsic::Bswap) => Bits::new(width, 64),
            Op::Call(..) if let Some(value) = crate::co_re::passed_through(self.context, body, inst) => self.of(value),
            Op::Call(site, _) if is_own_function(self.context, body.operands(inst)[0]) => {
                Bits::promised(self.context.result_attributes(self.context.call_site_data(site).attributes), width)
            }
            Op::Call(..)
                if width == 1
                    && body.intrinsic(self.context, inst).is_none()
                    && bezoar_codegen::inline_asm::assembly(self.context, body.operands(inst)[0]).is_none() =>
            {
                Bits::new(1, 64)
            }
            // Also `freeze`, as the flags that were trusted may have been broken.
            _ => Bits::ALL,
        }
    }

    fn binary(&self, inst: Inst, op: BinaryOp, width: u32) -> Bits {
        use BinaryOp::*;
        let ([left, right], flags) = (self.body.first_operands(inst), self.body[inst].flags);
        let operand = |value| {
            if matches!(op, Add | Sub | Mul) {
                self.context.as_i64(value).map_or(self.of(value), Bits::of)
            } else {
                self.of(value)
            }
        };
        let amount = self.context.as_u64(right).map(|it| it.min(64) as u32);
        let [left, right] = [left, right].map(operand);
        let bits = match (op, amount) {
            (And, _) => Bits::new(left.unsigned.min(right.unsigned), left.or(right).signed),
            (Or, _) if flags.contains(Flags::DISJOINT) && left.or(right).unsigned > width => Bits::ALL,
            (Or | Xor, _) => left.or(right),
            (Add, _) => Bits::new(left.or(right).unsigned + 1, left.or(right).signed + 1),
            (Sub, _) => Bits::new(64, left.or(right).signed + 1),
            (Mul, _) => Bits::new(left.unsigned + right.unsigned, left.signed + right.signed),
            (Shl, Some(amount)) => Bits::new(left.unsigned + amount, left.signed + amount),
            (LShr, _) => {
                Bits::new(left.unsigned.min(width).saturating_sub(amount.filter(|&it| it < width).unwrap_or(0)), 64)
            }
            (UDiv | URem, _) => Bits::new(left.unsigned.min(width), 64),
            (AShr, _) if !self.is_half(inst) => Bits::new(64, width),
            _ => Bits::ALL,
        };
        let stays = |flag, is_signed| {
            flags.contains(flag) && left.is_extended(width, is_signed) && right.is_extended(width, is_signed)
        };
        Bits::new(
            if stays(Flags::NUW, false) { bits.unsigned.min(width) } else { bits.unsigned },
            if stays(Flags::NSW, true) { bits.signed.min(width) } else { bits.signed },
        )
    }

    /// Whether the operands of an `icmp` are best extended with their signs.
    pub fn compares_signed(&self, comparison: Inst) -> bool {
        let (Op::ICmp(predicate), &[left, right]) = (self.body.op(comparison), self.body.operands(comparison)) else {
            return false;
        };
        let width = width(self.body.type_of(self.context, left));
        let cost = |is_signed| {
            let is_ready = |&value: &Value| match self.context.as_i64(value) {
                Some(number) => is_signed || number >= 0 || width < 32,
                None => self.of(value).is_extended(width, is_signed),
            };
            [left, right].iter().filter(|value| !is_ready(value)).count()
        };
        // Extending both signs keeps the unsigned order too.
        predicate.is_signed()
            || (predicate.is_equality() && cost(true) < cost(false))
            || (cost(true) == 0 && cost(false) > 0)
    }
}

/// Extends each value that will be compared where it is defined, and makes all its uses take that.
pub fn share(context: &Context, body: &mut Body, signature: Legalised, cpu: Cpu) {
    let known = Extensions::new(context, body, signature, cpu);
    let (mut wanted, mut is_signed) = (Vec::new(), FxHashMap::default());
    for inst in body.all_insts().filter(|&inst| matches!(body.op(inst), Op::ICmp(_))) {
        for &value in body.operands(inst).iter().filter(|value| value.as_constant().is_none()) {
            let (width, signed) = (width(body.type_of(context, value)), known.compares_signed(inst));
            if (2..cpu.compared_width()).contains(&width) && !known.of(value).is_extended(width, signed) {
                if !is_signed.contains_key(&value) {
                    wanted.push(value);
                }
                *is_signed.entry(value).or_insert(true) &= signed;
            }
        }
    }
    let (mut narrowed, mut extensions) = (FxHashMap::default(), Vec::new());
    for value in wanted {
        let next = match value.as_inst() {
            Some(inst) if body.op(inst) == Op::Phi => body.first_non_phi(body.block_of(inst)),
            Some(inst) => body.next_inst(inst),
            None => body.first_inst(body.entry()),
        };
        let Some(mut builder) = next.map(|next| Builder::before(context, body, next)) else { continue };
        let wide = builder.resize(value, Type::I64, is_signed[&value]);
        narrowed.insert(value, builder.resize(wide, builder.type_of(value), false));
        extensions.extend(wide.as_inst().map(|wide| (wide, value)));
    }
    body.map_operands(|value| narrowed.get(&value).copied().unwrap_or(value));
    extensions.into_iter().for_each(|(wide, value)| body.operands_mut(wide)[0] = value);
}

/// Any other callee may be the kernel's, whose own convention leaves the upper bits of a result open.
pub fn is_own_function(context: &Context, callee: Value) -> bool {
    callee.as_global().is_some_and(|callee| !context.globals[callee].is_declaration())
}
