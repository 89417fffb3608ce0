//! What the arithmetic in addresses says about where they lie in one object.

use bezoar_ir::{BinaryOp, CastOp, Flags, Inst, Op, Step, Value};
use smallvec::SmallVec;

use super::Location;
use crate::analysis::{FunctionRef, MAX_OFFSET, MAX_POINTER_STEPS};

/// How many operations deep an index is taken apart.
const MAX_INDEX_DEPTH: u32 = 4;

/// A lower bound on how far `pointer` lies past `object`.
pub(super) fn min_offset_from(function: FunctionRef<'_>, mut pointer: Value, object: Value) -> Option<i64> {
    let mut minimum = 0i64;
    for _ in 0..MAX_POINTER_STEPS {
        if pointer == object {
            return (minimum.unsigned_abs() < MAX_OFFSET).then_some(minimum);
        }
        let inst = pointer.as_inst()?;
        if let Some(start) = start_of_rise(function, inst) {
            pointer = start;
            continue;
        }
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        let Op::GetElementPtr { source } = data.op else { return None };
        if !data.flags.contains(Flags::NUSW) || function.is_scalable(source) {
            return None;
        }
        for step in function.context.steps(source, operands[1..].iter().copied()) {
            let least = match step {
                Step::Field { offset } => offset.try_into().ok()?,
                Step::Element { index, stride } => match min_index(function, index) {
                    Some(index) => index.checked_mul(stride.try_into().ok()?)?,
                    None if data.flags.contains(Flags::NUW) => 0,
                    None => return None,
                },
            };
            minimum = minimum.checked_add(least)?;
        }
        pointer = operands[0];
    }
    None
}

fn min_index(function: FunctionRef<'_>, index: Value) -> Option<i64> {
    let Some(inst) = index.as_inst() else { return function.context.as_i64(index) };
    if function.type_of(index).int_width() > Some(function.context.index_width(bezoar_ir::Type::PTR)) {
        return None;
    }
    match function.body.op(inst) {
        Op::Cast(CastOp::ZExt) => Some(0),
        _ => function.context.as_i64(start_of_rise(function, inst)?),
    }
}

/// The first value of a recurrence that only ever has a positive constant added, and does not wrap.
fn start_of_rise(function: FunctionRef<'_>, phi: Inst) -> Option<Value> {
    let body = function.body;
    let (Op::Phi, &[first, _, second, _]) = (body.op(phi), body.operands(phi)) else { return None };
    let rises = |next: Value| {
        let inst = next.as_inst()?;
        let (from, step) = match (body.op(inst), body.operands(inst)) {
            (Op::Binary(BinaryOp::Add), &[from, step]) => (from, function.context.as_i64(step)?),
            _ => function.constant_step(next)?,
        };
        Some(from == phi.into() && step > 0 && body[inst].flags.intersects(Flags::NSW | Flags::NUSW))
    };
    [(first, second), (second, first)].into_iter().find(|&(_, next)| rises(next) == Some(true)).map(|pair| pair.0)
}

/// Whether two locations are a constant distance apart that clears them, or keep to different members of an array's
/// elements.
pub(super) fn are_apart(function: FunctionRef<'_>, first: &Location, second: &Location) -> bool {
    Difference::between(function, first, second).is_some_and(|difference| difference.clears(first.size, second.size))
}

/// `scale` times a value, which is extended first if `extension` says so.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    extension: Option<CastOp>,
    scale: i64,
}

/// One address minus another.
struct Difference<'a> {
    function: FunctionRef<'a>,
    index_width: u32,
    bytes: i64,
    terms: SmallVec<[Term; 4]>,
    /// Whether the sum is only right modulo the size of the address space.
    may_wrap: bool,
}

impl<'a> Difference<'a> {
    fn between(function: FunctionRef<'a>, first: &Location, second: &Location) -> Option<Self> {
        let index_width = function.context.index_width(function.type_of(first.base));
        if !matches!(index_width, 32 | 64) {
            return None;
        }
        let bytes = i64::from(first.offset) - i64::from(second.offset);
        let mut difference = Self { function, index_width, bytes, terms: SmallVec::new(), may_wrap: false };
        (difference.add_pointer(first.base, 1)? == difference.add_pointer(second.base, -1)?).then_some(difference)
    }

    /// Adds or subtracts the offsets in a pointer, and returns what they count from.
    fn add_pointer(&mut self, mut pointer: Value, sign: i64) -> Option<Value> {
        let function = self.function;
        for _ in 0..MAX_POINTER_STEPS {
            let Some(inst) = pointer.as_inst() else { break };
            let (data, operands) = (&function.body[inst], function.body.operands(inst));
            let Op::GetElementPtr { source } = data.op else { break };
            if function.is_scalable(source) {
                return None;
            }
            self.may_wrap |= !data.flags.contains(Flags::INBOUNDS);
            for step in function.context.steps(source, operands[1..].iter().copied()) {
                match step {
                    Step::Field { offset } => self.add_bytes(offset.try_into().ok()?, sign)?,
                    Step::Element { index, stride } => self.add_index(index, sign * i64::try_from(stride).ok()?)?,
                }
            }
            pointer = operands[0];
        }
        let (root, offset) = function.split_offset(pointer);
        self.add_bytes(offset, sign)?;
        Some(root)
    }

    fn add_bytes(&mut self, count: i64, scale: i64) -> Option<()> {
        self.bytes = self.bytes.checked_add(count.checked_mul(scale)?)?;
        Some(())
    }

    fn add_index(&mut self, value: Value, scale: i64) -> Option<()> {
        let width = self.function.type_of(value).int_width().filter(|&width| width <= self.index_width)?;
        self.add(Term { value, extension: (width < self.index_width).then_some(CastOp::SExt), scale }, 0)
    }

    fn add(&mut self, term: Term, depth: u32) -> Option<()> {
        if let Some(number) = self.number(term.value, term.extension) {
            return self.add_bytes(number, term.scale);
        }
        if depth < MAX_INDEX_DEPTH
            && let Some(parts) = self.parts(term)
        {
            return parts.into_iter().try_for_each(|part| self.add(part, depth + 1));
        }
        match self.terms.iter_mut().find(|own| (own.value, own.extension) == (term.value, term.extension)) {
            Some(own) => own.scale = own.scale.checked_add(term.scale)?,
            None => self.terms.push(term),
        }
        Some(())
    }

    fn number(&self, value: Value, extension: Option<CastOp>) -> Option<i64> {
        let context = self.function.context;
        if extension == Some(CastOp::ZExt) { context.as_u64(value)?.try_into().ok() } else { context.as_i64(value) }
    }

    /// Simpler terms that add up to `term`.
    fn parts(&mut self, term: Term) -> Option<SmallVec<[Term; 2]>> {
        let (body, inst) = (self.function.body, term.value.as_inst()?);
        let (flags, is_unsigned) = (body[inst].flags, term.extension == Some(CastOp::ZExt));
        let times = |value, factor: i64| Some(Term { value, scale: term.scale.checked_mul(factor)?, ..term });
        let (op, [left, right]) = match (body.op(inst), body.operands(inst)) {
            (Op::Binary(op), &[left, right]) => (op, [left, right]),
            (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), &[value]) if cast == CastOp::ZExt || !is_unsigned => {
                let extension = Some(if flags.contains(Flags::NNEG) { CastOp::SExt } else { cast });
                return Some([Term { value, extension, ..term }].into_iter().collect());
            }
            _ => return None,
        };
        let is_exact = flags.intersects(Flags::DISJOINT | if is_unsigned { Flags::NUW } else { Flags::NSW });
        if term.extension.is_some() && !is_exact {
            return None;
        }
        let parts = match op {
            BinaryOp::Add => [times(left, 1), times(right, 1)].into_iter().collect(),
            BinaryOp::Or if is_exact => [times(left, 1), times(right, 1)].into_iter().collect(),
            BinaryOp::Sub => [times(left, 1), times(right, -1)].into_iter().collect(),
            BinaryOp::Mul => [times(left, self.number(right, term.extension)?)].into_iter().collect(),
            BinaryOp::Shl => {
                let amount = self.function.context.as_u64(right).filter(|&amount| amount < 31)?;
                [times(left, 1 << amount)].into_iter().collect()
            }
            _ => return None,
        };
        self.may_wrap |= !is_exact;
        parts
    }

    /// Whether `size` bytes at the first address share none with `other_size` bytes at the second.
    fn clears(&self, size: Option<u32>, other_size: Option<u32>) -> bool {
        let fits = |size: Option<u32>, room: u64| size.is_some_and(|size| u64::from(size) <= room);
        let common = self.terms.iter().map(|term| term.scale.unsigned_abs()).fold(0, greatest_common_divisor);
        if common == 0 {
            let room = self.bytes.unsigned_abs();
            return room < MAX_OFFSET && fits(if self.bytes < 0 { size } else { other_size }, room);
        }
        let modulus = if self.may_wrap { greatest_common_divisor(common, MAX_OFFSET) } else { common };
        let ahead = i128::from(self.bytes).rem_euclid(modulus.into()) as u64;
        modulus <= MAX_OFFSET && fits(other_size, ahead) && fits(size, modulus - ahead)
    }
}

fn greatest_common_divisor(first: u64, second: u64) -> u64 {
    if second == 0 { first } else { greatest_common_divisor(second, first % second) }
}
