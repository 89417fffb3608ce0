//! Writes constants as bytes and relocations.

use bezoar_asm::{Expression, Isa, Modifier, Reference, Target, Unit};
use bezoar_ir::{
    self as ir, BinaryOp, CastOp, Constant, ConstantKind, Context, Error, Int, Op, Result, Step, Type, Value,
};

use super::ModuleInfo;

/// A constant pointer, as a distance from one that is no `getelementptr`.
#[derive(Clone, Copy)]
pub struct Offset {
    pub base: Constant,
    pub bytes: i64,
}

impl Offset {
    pub fn of(context: &Context, pointer: Constant) -> Self {
        let mut offset = Self { base: pointer, bytes: 0 };
        while let ConstantKind::Expression(expression) = context.constant_kind(offset.base)
            && let Op::GetElementPtr { source } = expression.op
            && let Some(bytes) =
                constant_steps(context, source, expression.operands[1..].iter().map(|&index| index.into()))
        {
            offset = Self { base: expression.operands[0], bytes: offset.bytes.wrapping_add(bytes) };
        }
        offset
    }
}

/// The bytes from `pointer` on, if it points into an array of bytes that never changes.
pub fn constant_bytes(context: &Context, pointer: Value) -> Option<&[u8]> {
    let Offset { base, bytes } = Offset::of(context, pointer.as_constant()?);
    let data = &context.globals[base.as_global()?];
    let variable = data.as_variable()?;
    if !variable.constant || variable.externally_initialised || !data.linkage.is_local() {
        return None;
    }
    let ConstantKind::Bytes(all) = context.constant_kind(variable.initialiser?) else { return None };
    all.get(usize::try_from(bytes).ok()?..)
}

/// What a `getelementptr` adds, if all its indices are constants.
pub(crate) fn constant_steps(context: &Context, source: Type, indices: impl Iterator<Item = Value>) -> Option<i64> {
    context.steps(source, indices).try_fold(0i64, |sum, step| {
        Some(sum.wrapping_add(match step {
            Step::Field { offset } => offset as i64,
            Step::Element { index, stride } => {
                (context.as_int(index)?.resize_signed(64).to_i64()?).wrapping_mul(stride as i64)
            }
        }))
    })
}

impl ModuleInfo<'_> {
    /// Appends a constant, padded to the size that its type takes in an array.
    pub fn write_constant<I: Isa>(&self, constant: Constant, unit: &mut Unit<I>) -> Result<()> {
        let ty = self.context.constant_type(constant);
        let written = self.write_unpadded(constant, ty, unit)?;
        unit.zeros(self.context.alloc_size(ty).saturating_sub(written));
        Ok(())
    }

    /// Returns how many bytes it wrote, which leaves out zeros at the end.
    fn write_unpadded<I: Isa>(&self, constant: Constant, ty: Type, unit: &mut Unit<I>) -> Result<u64> {
        let size = self.context.store_size(ty);
        match self.context.constant_kind(constant) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => return Ok(0),
            ConstantKind::Bytes(bytes) => unit.bytes(bytes),
            ConstantKind::Int(int) => self.write_bits(&int, unit),
            ConstantKind::Float(bits) => self.write_bits(&Int::new(8 * size as u32, bits), unit),
            ConstantKind::Aggregate(_) | ConstantKind::Splat(_) => return self.write_elements(constant, ty, unit),
            _ if ty.is_composite() || !size.is_power_of_two() || size > 8 => return Err(not_relocatable()),
            _ => unit.address(size as u8, self.address(constant)?),
        }
        Ok(size)
    }

    fn write_elements<I: Isa>(&self, constant: Constant, ty: Type, unit: &mut Unit<I>) -> Result<u64> {
        let context = self.context;
        let elements = (0..).map_while(|index| Some((index, context.element(constant, index)?)));
        let lane_bits = context.as_vector(ty).map(|vector| context.bit_size(vector.element));
        if let Some(width) = lane_bits.filter(|width| width % 8 != 0) {
            return self.write_packed(elements.map(|(_, lane)| lane).collect(), width as u32, unit);
        }
        let mut written = 0;
        for (index, element) in elements {
            let offset = lane_bits.map_or_else(|| context.element_offset(ty, index), |width| index * width / 8);
            unit.zeros(offset - written);
            written = offset + self.write_unpadded(element, context.constant_type(element), unit)?;
        }
        Ok(written)
    }

    /// Writes a vector whose lanes are not whole bytes as the one integer that it casts to.
    fn write_packed<I: Isa>(&self, mut lanes: Vec<Constant>, width: u32, unit: &mut Unit<I>) -> Result<u64> {
        if self.context.data_layout().big_endian {
            lanes.reverse();
        }
        let total = lanes.len() as u32 * width;
        let mut bytes = vec![0u8; total.div_ceil(8) as usize];
        for (index, lane) in (0..).zip(lanes).filter(|&(_, lane)| !self.context.is_undef_or_poison(lane)) {
            let lane = self.context.as_int(lane).ok_or_else(not_relocatable)?;
            for bit in (0..width).filter(|&bit| lane.bit(bit)).map(|bit| index * width + bit) {
                bytes[bit as usize / 8] |= 1 << (bit % 8);
            }
        }
        self.write_bits(&Int::from_le_bytes(total, &bytes), unit);
        Ok(bytes.len() as u64)
    }

    fn write_bits<I: Isa>(&self, bits: &Int, unit: &mut Unit<I>) {
        let big_endian = self.context.data_layout().big_endian;
        match bits.width().div_ceil(8) {
            size @ (1 | 2 | 4 | 8) if !big_endian => unit.integer(size as u8, bits.low_bits() as u64),
            _ => {
                let mut bytes = bits.to_le_bytes();
                if big_endian {
                    bytes.reverse();
                }
                unit.bytes(&bytes);
            }
        }
    }

    /// A pointer or integer, in the form that the linker can complete.
    pub fn address(&self, constant: Constant) -> Result<Expression> {
        let Offset { base, bytes } = Offset::of(self.context, constant);
        let base: Expression = match self.context.constant_kind(base) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => 0.into(),
            ConstantKind::Int(int) => int.resize_signed(64).to_i64().unwrap_or(0).into(),
            ConstantKind::Global(global) | ConstantKind::NoCfi(global) => self.symbol(global).into(),
            ConstantKind::DsoLocalEquivalent(global) => match self.nearby_symbol(global) {
                Some(symbol) => symbol.into(),
                None => Reference::new(self.symbol(global), Modifier::Plt).into(),
            },
            ConstantKind::BlockAddress { function, label } => self.block_symbol(function, label).into(),
            ConstantKind::Expression(expression) => self.computed_address(expression)?,
            _ => return Err(not_relocatable()),
        };
        Ok(base.plus(bytes))
    }

    fn computed_address(&self, expression: &ir::Expression) -> Result<Expression> {
        let operand = |index: usize| self.address(expression.operands[index]);
        match expression.op {
            Op::Cast(CastOp::IntToPtr) if let Some(value) = self.context.as_u64(expression.operands[0]) => {
                Ok((value as i64).into())
            }
            Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr) if let Some(number) = operand(0)?.constant() => {
                let unused =
                    64u64.saturating_sub(self.context.bit_size(self.context.constant_type(expression.operands[0])));
                Ok((((number as u64) << unused >> unused) as i64).into())
            }
            // A narrower field keeps the low bits, or makes the linker complain.
            Op::Cast(
                CastOp::Trunc
                | CastOp::PtrToInt
                | CastOp::PtrToAddr
                | CastOp::IntToPtr
                | CastOp::BitCast
                | CastOp::AddrSpaceCast,
            ) => operand(0),
            Op::Binary(BinaryOp::Add) => sum(operand(0)?, operand(1)?),
            Op::Binary(BinaryOp::Sub) => difference(operand(0)?, operand(1)?),
            Op::GetElementPtr { source: Type::I8 } if expression.operands.len() == 2 => sum(operand(0)?, operand(1)?),
            _ => Err(not_relocatable()),
        }
    }
}

fn sum(left: Expression, right: Expression) -> Result<Expression> {
    match (left.constant(), right.constant()) {
        (_, Some(addend)) => Ok(left.plus(addend)),
        (Some(addend), _) => Ok(right.plus(addend)),
        _ => Err(not_relocatable()),
    }
}

fn difference(left: Expression, right: Expression) -> Result<Expression> {
    let rest = left.plus(right.addend.wrapping_neg());
    let base: Target = match (right.reference, right.base) {
        (None, None) => return Ok(rest),
        (Some(Reference { target, modifier: Modifier::None }), None) if left.base.is_none() => target,
        _ => return Err(not_relocatable()),
    };
    Ok(if left.reference == right.reference { rest.addend.into() } else { rest.minus(base) })
}

fn not_relocatable() -> Error {
    Error::unsupported("this constant depends on an address in a way that an object file cannot express")
        .with_help("compute it at run time; a relocation can add a number to an address, or subtract another address")
}
