//! Constant folding of loads from the initialisers of constant globals.

use bezoar_ir::{CastOp, Constant, ConstantKind, Context, Flags, Int, Op, Type, TypeKind, Value};
use bezoar_semantics::fold;

use super::FunctionRef;

/// The widest value that is put together byte by byte.
const MAX_BYTES: u64 = 64;

/// The initialiser that `pointer` points into, and how far, if nothing can ever change it.
pub fn constant_contents(function: FunctionRef<'_>, pointer: Value) -> Option<(Constant, u64)> {
    pointer.as_constant()?;
    let (base, offset) = function.split_offset(pointer);
    let global = base.as_global()?;
    let variable = function.context.globals[global].as_variable()?;
    let is_final = variable.constant && !variable.externally_initialised && !function.context.is_interposable(global);
    if !is_final {
        return None;
    }
    Some((variable.initialiser?, offset.try_into().ok()?))
}

/// What a load of type `ty` from `pointer` always gives.
pub fn load_constant(function: FunctionRef<'_>, ty: Type, pointer: Value) -> Option<Constant> {
    let (contents, offset) = constant_contents(function, pointer)?;
    read_constant(function, contents, offset, ty)
}

/// The value of type `ty` that lies `offset` bytes into a constant.
pub fn read_constant(function: FunctionRef<'_>, mut whole: Constant, mut offset: u64, ty: Type) -> Option<Constant> {
    let context = function.context;
    let size = function.fixed_size(ty)?;
    if offset.checked_add(size)? > function.fixed_size(context.constant_type(whole))? {
        return None;
    }
    while offset != 0 || context.constant_type(whole) != ty {
        match member_at(context, whole, offset) {
            Some((member, within)) if within + size <= context.store_size(context.constant_type(member)) => {
                (whole, offset) = (member, within);
            }
            _ => return reinterpret(context, whole, offset, ty),
        }
    }
    Some(whole)
}

/// The bytes before the first zero at `pointer`.
pub fn constant_string<'a>(function: FunctionRef<'a>, pointer: Value) -> Option<&'a [u8]> {
    let (contents, offset) = constant_contents(function, pointer)?;
    let ConstantKind::Bytes(bytes) = function.context.constant_kind(contents) else { return None };
    Some(std::ffi::CStr::from_bytes_until_nul(bytes.get(offset as usize..)?).ok()?.to_bytes())
}

/// The last member that starts at or before `offset`, and how far into it that is.
fn member_at(context: &Context, whole: Constant, offset: u64) -> Option<(Constant, u64)> {
    let ty = context.constant_type(whole);
    let index = match context.type_kind(ty) {
        TypeKind::Array { element, .. } => offset.checked_div(context.alloc_size(element))?,
        _ => {
            let (mut low, mut high) = (0, context.as_struct(ty)?.fields().len() as u64);
            while high - low > 1 {
                let middle = low.midpoint(high);
                if context.element_offset(ty, middle) <= offset {
                    low = middle;
                } else {
                    high = middle;
                }
            }
            low
        }
    };
    Some((context.element(whole, index)?, offset - context.element_offset(ty, index)))
}

fn reinterpret(context: &Context, whole: Constant, offset: u64, ty: Type) -> Option<Constant> {
    let (lane, size) = (context.lane_type(ty), context.store_size(ty));
    let is_number = (lane.is_int() || lane.is_float()) && context.bit_size(ty) == size.saturating_mul(8);
    if !is_number && ty != Type::PTR || size > MAX_BYTES {
        return None;
    }
    let mut bytes = (offset..offset + size).map(|at| byte_at(context, whole, at)).collect::<Option<Vec<u8>>>()?;
    if context.data_layout().big_endian {
        bytes.reverse();
    }
    let bits = context.big_int(Int::from_le_bytes(8 * size as u32, &bytes));
    match ty {
        _ if ty.is_int() => Some(bits),
        Type::PTR => fold::operation(context, Op::Cast(CastOp::IntToPtr), Flags::empty(), ty, &[bits]),
        _ => fold::operation(context, Op::Cast(CastOp::BitCast), Flags::empty(), ty, &[bits]),
    }
}

/// Undef, poison and padding read as zero.
fn byte_at(context: &Context, mut whole: Constant, mut offset: u64) -> Option<u8> {
    loop {
        let ty = context.constant_type(whole);
        let size = context.store_size(ty);
        let bits = match context.constant_kind(whole) {
            _ if offset >= size => return Some(0),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => return Some(0),
            ConstantKind::Bytes(bytes) => return Some(bytes[offset as usize]),
            ConstantKind::Int(int) if int.width() % 8 == 0 && size <= 16 => int.low_bits(),
            ConstantKind::Float(bits) if size <= 8 => bits,
            _ => {
                (whole, offset) = member_at(context, whole, offset)?;
                continue;
            }
        };
        let significance = if context.data_layout().big_endian { size - 1 - offset } else { offset };
        return Some((bits >> (8 * significance)) as u8);
    }
}
