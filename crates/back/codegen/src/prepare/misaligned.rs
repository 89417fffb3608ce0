//! Splits loads and stores that are less aligned than their size, for machines that would refuse them.

use bezoar_ir::{Access, BinaryOp, Body, Builder, CastOp, Context, Inst, Op, Replacements, Type, Value};

pub(super) fn split(context: &Context, body: &mut Body) {
    let word = context.store_size(Type::PTR);
    let misaligned = |inst: Inst| {
        let (Op::Load(access) | Op::Store(access)) = body.op(inst) else { return None };
        let ty =
            if body[inst].ty == Type::VOID { body.type_of(context, body.operands(inst)[0]) } else { body[inst].ty };
        // A float that is wider than a word is its target's business.
        let size = context.store_size(ty);
        (size <= word && access.ordering.is_none() && access.align.bytes() < size).then_some((inst, access, ty))
    };
    let mut replacements = Replacements::default();
    for (inst, access, ty) in body.all_insts().filter_map(misaligned).collect::<Vec<_>>() {
        let operands = body.operands(inst).to_vec();
        let mut splitter = Splitter { builder: Builder::before(context, body, inst), access, ty };
        match operands[..] {
            [value, pointer] => splitter.store(value, pointer),
            _ => replacements.insert(inst, splitter.load(operands[0])),
        }
        body.remove_inst(inst);
    }
    replacements.apply(body);
}

struct Splitter<'a> {
    builder: Builder<'a>,
    access: Access,
    ty: Type,
}

impl Splitter<'_> {
    fn whole(&self) -> Type {
        Type::int(self.builder.context.bit_size(self.ty) as u32)
    }

    fn piece(&self) -> Type {
        Type::int(8 * self.access.align.bytes() as u32)
    }

    /// The offset of each piece, and how far it is shifted.
    fn pieces(&self) -> impl Iterator<Item = (i64, i64)> + use<> {
        let (size, step) = (self.builder.context.store_size(self.ty) as i64, self.access.align.bytes() as i64);
        let is_big_endian = self.builder.context.data_layout().big_endian;
        (0..size)
            .step_by(step as usize)
            .map(move |offset| (offset, 8 * if is_big_endian { size - step - offset } else { offset }))
    }

    fn shifted(&mut self, op: BinaryOp, value: Value, bits: i64) -> Value {
        if bits == 0 { value } else { self.builder.binary_int(op, value, bits) }
    }

    fn load(&mut self, pointer: Value) -> Value {
        let mut sum = None;
        for (offset, shift) in self.pieces() {
            let address = self.builder.offset(pointer, offset);
            let piece = self.builder.load(self.piece(), address, self.access);
            let piece = self.builder.cast(CastOp::ZExt, piece, self.whole());
            let piece = self.shifted(BinaryOp::Shl, piece, shift);
            sum = Some(sum.map_or(piece, |sum| self.builder.or(sum, piece)));
        }
        let op = if self.ty.is_pointer() { CastOp::IntToPtr } else { CastOp::BitCast };
        self.builder.cast(op, sum.expect("there are at least two pieces"), self.ty)
    }

    fn store(&mut self, value: Value, pointer: Value) {
        let op = if self.ty.is_pointer() { CastOp::PtrToInt } else { CastOp::BitCast };
        let bits = self.builder.cast(op, value, self.whole());
        for (offset, shift) in self.pieces() {
            let (address, piece) = (self.builder.offset(pointer, offset), self.shifted(BinaryOp::LShr, bits, shift));
            let piece = self.builder.cast(CastOp::Trunc, piece, self.piece());
            self.builder.store(piece, address, self.access);
        }
    }
}
