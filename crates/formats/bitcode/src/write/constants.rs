//! Blocks of constants.

use bezoar_ir::{Constant, ConstantKind, Expression, FloatKind, InlineAssembly, Int, Op, Type};

use super::fields;
use super::numbering::Numbering;
use super::references::{data, is_number, parts};
use super::stream::Stream;
use crate::codes::{self, constant::*};

pub struct ConstantWriter<'a, F> {
    pub numbering: &'a Numbering<'a>,
    pub number_of: F,
}

impl<F: Fn(Constant) -> u64> ConstantWriter<'_, F> {
    /// Inline assembly comes with the type that it is called as.
    pub fn write(&self, stream: &mut Stream, constants: impl Iterator<Item = (Constant, Option<Type>)>) {
        let (context, mut current) = (self.numbering.context, None);
        for (constant, called_as) in constants {
            let ty = context.constant_type(constant);
            if current != Some(ty) {
                current = Some(ty);
                stream.record(SET_TYPE, &[self.numbering.ty(ty)]);
            }
            let (code, fields) = match (context.constant_kind(constant), called_as) {
                (ConstantKind::Bytes(bytes), _) => {
                    stream.text(STRING, bytes);
                    continue;
                }
                (ConstantKind::InlineAssembly(assembly), Some(called_as)) => {
                    (INLINE_ASSEMBLY, self.assembly(assembly, called_as))
                }
                (kind, _) => self.record(constant, ty, kind),
            };
            stream.record(code, &fields);
        }
    }

    fn typed(&self, constant: Constant) -> [u64; 2] {
        [self.numbering.ty(self.numbering.context.constant_type(constant)), (self.number_of)(constant)]
    }

    fn record(&self, constant: Constant, ty: Type, kind: ConstantKind<'_>) -> (u32, Vec<u64>) {
        let context = self.numbering.context;
        let numbers = || parts(context, constant).into_iter().map(&self.number_of).collect();
        match kind {
            ConstantKind::Zero => (ZERO, Vec::new()),
            ConstantKind::Undef => (UNDEF, Vec::new()),
            ConstantKind::Poison => (POISON, Vec::new()),
            ConstantKind::Int(int) => match int.to_i64() {
                Some(value) if int.width() <= 64 => (INTEGER, vec![fields::signed(value)]),
                _ => (WIDE_INTEGER, fields::words(&int)),
            },
            ConstantKind::Float(bits) => match context.lane_type(ty).float_kind() {
                Some(FloatKind::X86Fp80) => (FLOAT, vec![(bits >> 16) as u64, bits as u64 & 0xffff]),
                Some(FloatKind::Fp128 | FloatKind::PpcFp128) => (FLOAT, vec![bits as u64, (bits >> 64) as u64]),
                _ => (FLOAT, vec![bits as u64]),
            },
            ConstantKind::Aggregate(_) if context.as_struct(ty).is_some() => (AGGREGATE, numbers()),
            ConstantKind::Aggregate(elements) => match data(context, elements) {
                Some(data) => (DATA, data),
                None => (AGGREGATE, numbers()),
            },
            ConstantKind::Splat(lane) if is_number(context, lane) => self.record(lane, ty, context.constant_kind(lane)),
            ConstantKind::Splat(_) => (
                if context.as_vector(ty).is_some_and(|vector| vector.scalable) { SHUFFLE } else { AGGREGATE },
                numbers(),
            ),
            ConstantKind::Expression(expression) => self.expression(ty, expression),
            ConstantKind::BlockAddress { function, label } => {
                let block = self.numbering.labels[&(function, label)];
                (BLOCK_ADDRESS, [&self.typed(function.into())[..], &[block]].concat())
            }
            ConstantKind::DsoLocalEquivalent(global) => (DSO_LOCAL_EQUIVALENT, self.typed(global.into()).into()),
            ConstantKind::NoCfi(global) => (NO_CFI, self.typed(global.into()).into()),
            ConstantKind::PointerAuthentication(_) => (SIGNED_POINTER, numbers()),
            ConstantKind::Global(_) | ConstantKind::Bytes(_) | ConstantKind::InlineAssembly(_) => {
                unreachable!("these have records of their own")
            }
        }
    }

    fn assembly(&self, assembly: &InlineAssembly, ty: Type) -> Vec<u64> {
        let flags = [assembly.may_unwind, assembly.intel_dialect, assembly.align_stack, assembly.side_effects];
        let texts = [&assembly.template, &assembly.constraints]
            .map(|text| [text.len() as u64].into_iter().chain(text.iter().map(|&byte| byte.into())));
        [self.numbering.ty(ty), flags.into_iter().fold(0, |bits, flag| bits << 1 | u64::from(flag))]
            .into_iter()
            .chain(texts.into_iter().flatten())
            .collect()
    }

    fn expression(&self, ty: Type, &Expression { op, flags, ref operands, in_range }: &Expression) -> (u32, Vec<u64>) {
        let (context, typed): (_, Vec<[u64; 2]>) =
            (self.numbering.context, operands.iter().map(|&operand| self.typed(operand)).collect());
        match (op, &*typed) {
            (Op::Binary(kind), &[[_, left], [_, right]]) => {
                (BINARY, vec![fields::binary(kind), left, right, fields::flags(op, flags)])
            }
            (Op::Cast(kind), &[[from, value]]) => (CAST, vec![codes::CASTS.code(kind), from, value]),
            (Op::ExtractElement, _) => (EXTRACT_ELEMENT, typed.concat()),
            (Op::InsertElement, &[[_, vector], [_, lane], [index_type, index]]) => {
                (INSERT_ELEMENT, vec![vector, lane, index_type, index])
            }
            (Op::ShuffleVector, &[[from, first], [_, second], [_, mask]]) if from == self.numbering.ty(ty) => {
                (SHUFFLE, vec![first, second, mask])
            }
            (Op::ShuffleVector, &[[from, first], [_, second], [_, mask]]) => {
                (RESIZING_SHUFFLE, vec![from, first, second, mask])
            }
            (Op::GetElementPtr { source }, _) => {
                let range = in_range.map(|ends| {
                    fields::range(
                        <[i64; 2]>::from(ends).map(|end| Int::from_signed(context.index_width(ty), end.into())),
                    )
                });
                let code = if range.is_some() { RANGED_ELEMENT_POINTER } else { ELEMENT_POINTER };
                (
                    code,
                    [
                        vec![self.numbering.ty(source), fields::flags(op, flags)],
                        range.unwrap_or_default(),
                        typed.concat(),
                    ]
                    .concat(),
                )
            }
            _ => unreachable!("the language has no `{}` expression", op.keyword()),
        }
    }
}
