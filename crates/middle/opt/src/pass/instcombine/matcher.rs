//! Includes the matcher that is generated from the rules, and gives it the instructions in the form that it expects.

use bezoar_ir::*;
use bezoar_target::{Bounds, Matcher};

use super::Combiner;
use super::number::Number;
use crate::analysis::is_defined;
use crate::analysis::known_bits::KnownBits;

#[derive(Clone, Copy)]
enum Head {
    Binary(BinaryOp),
    Cast(CastOp),
    Intrinsic(Intrinsic),
    Compare,
    Select,
    FNeg,
    /// An integer, or a null pointer, whose signed value fits 64 bits.
    Number(i64),
    Poison,
    Other,
}

struct Node {
    value: Value,
    /// That of a lane, if there is a `shape`.
    ty: Type,
    /// The type of the pattern's root, if the rule is applied to each lane of vectors.
    shape: Option<Type>,
    head: Head,
    flags: Flags,
    predicate: IntPredicate,
    operands: [Value; 3],
}

impl Node {
    #[inline]
    fn number(&self) -> Option<Number> {
        let Head::Number(bits) = self.head else { return None };
        self.ty.int_width().filter(|&width| width <= 64).map(|width| Number::new(width, bits as u64))
    }

    #[inline]
    fn is(&self, value: i64) -> bool {
        matches!(self.head, Head::Number(own) if own == value || (value == 1 && self.ty == Type::I1 && own == -1))
    }
}

#[allow(unused_variables, clippy::all)]
mod generated {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/matcher.rs"));
}

impl Combiner<'_> {
    pub(super) fn apply_rules(&mut self, inst: Inst) -> Option<Value> {
        let ty = self.body[inst].ty;
        let is_lanewise = ty.is_composite() && self.context.as_vector(ty).is_some() && !self.picks_whole(inst);
        self.match_rules(&self.node(inst.into(), is_lanewise.then_some(ty)))
    }

    /// Whether `inst` is a `select` with one condition for all lanes.
    fn picks_whole(&self, inst: Inst) -> bool {
        self.body.op(inst) == Op::Select && self.function().type_of(self.body.operands(inst)[0]) == Type::I1
    }

    /// The type of a new value whose lanes have the type `lane`.
    #[inline]
    fn shaped(&self, root: &Node, lane: Type) -> Type {
        root.shape.map_or(lane, |shape| self.context.with_lane_type(shape, lane))
    }

    #[inline]
    fn node(&self, value: Value, shape: Option<Type>) -> Node {
        if shape.is_some() { self.lane_node(value, shape) } else { self.whole_node(value) }
    }

    #[cold]
    fn lane_node(&self, value: Value, shape: Option<Type>) -> Node {
        let whole = self.whole_node(value);
        let head = match value.as_inst() {
            Some(inst) if self.picks_whole(inst) => Head::Other,
            _ => self.uniform_lane(value).map_or(whole.head, |lane| self.head_of_constant(lane)),
        };
        Node { ty: self.context.lane_type(whole.ty), shape, head, ..whole }
    }

    /// The constant that a vector has in every lane.
    fn uniform_lane(&self, value: Value) -> Option<Constant> {
        let constant = value.as_constant()?;
        match self.context.constant_kind(constant) {
            ConstantKind::Splat(lane) => Some(lane),
            ConstantKind::Zero => self.context.element(constant, 0),
            _ => None,
        }
    }

    #[inline]
    fn whole_node(&self, value: Value) -> Node {
        let mut node = Node {
            value,
            ty: self.function().type_of(value),
            shape: None,
            head: Head::Other,
            flags: Flags::empty(),
            predicate: IntPredicate::Eq,
            operands: [value; 3],
        };
        let Some(inst) = value.as_inst() else {
            node.head = value.as_constant().map_or(Head::Other, |constant| self.head_of_constant(constant));
            return node;
        };
        let mut operands = self.body.operands(inst);
        node.head = match self.body.op(inst) {
            Op::Binary(op) => Head::Binary(op),
            Op::Cast(op) => Head::Cast(op),
            Op::Select => Head::Select,
            Op::FNeg => Head::FNeg,
            Op::ICmp(predicate) => {
                node.predicate = predicate;
                Head::Compare
            }
            Op::Call(..) if let Some(intrinsic) = self.function().intrinsic(inst) => {
                operands = &operands[1..];
                Head::Intrinsic(intrinsic)
            }
            _ => return node,
        };
        node.flags = self.body[inst].flags;
        node.operands.iter_mut().zip(operands).for_each(|(own, &operand)| *own = operand);
        node
    }

    fn head_of_constant(&self, constant: Constant) -> Head {
        match self.context.as_i64(constant) {
            Some(number) => Head::Number(number),
            None if constant == Constant::NULL => Head::Number(0),
            None if self.context.constant_kind(constant) == ConstantKind::Poison => Head::Poison,
            None => Head::Other,
        }
    }

    fn is_float(&self, value: Value, wanted: f64) -> bool {
        let value = self.uniform_lane(value).map_or(value, Value::from);
        let Some(ConstantKind::Float(bits)) = value.as_constant().map(|constant| self.context.constant_kind(constant))
        else {
            return false;
        };
        let flushes = crate::utility::constants::may_flush(self.function().attributes());
        match self.function().type_of(value) {
            Type::FLOAT => !flushes && bits == (wanted as f32).to_bits().into(),
            Type::DOUBLE => !flushes && bits == wanted.to_bits().into(),
            _ => false,
        }
    }

    fn build_head(&mut self, head: Head, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let op = match head {
            Head::Binary(op) => Op::Binary(op),
            Head::Cast(op) => Op::Cast(op),
            Head::Select => Op::Select,
            Head::FNeg => Op::FNeg,
            Head::Intrinsic(Intrinsic::Abs) => {
                return self.call(Intrinsic::Abs, ty, &[operands[0], Constant::FALSE.into()]);
            }
            Head::Intrinsic(intrinsic) => return self.call(intrinsic, ty, operands),
            _ => unreachable!("a rule builds only instructions"),
        };
        self.build(op, flags, ty, operands)
    }

    fn query(&self, value: Value, answer: impl FnOnce(KnownBits) -> u64) -> Number {
        let known = self.facts.of(self.function(), value).unwrap_or_else(|| self.known_of_lanes(value));
        Number::new(known.width, answer(known))
    }

    #[cold]
    fn known_of_lanes(&self, vector: Value) -> KnownBits {
        let lane = self.context.lane_type(self.function().type_of(vector));
        let width = lane.int_width().expect("a rule asks only about integers that it can compute with");
        let Bounds { least, most } = Matcher::new(self.context, self.body).bounds(vector);
        KnownBits::range(width, least as u64, (most as u64).wrapping_add(1))
    }

    fn query_zeros(&self, value: Value) -> Number {
        self.query(value, |known| known.zeros)
    }

    fn query_ones(&self, value: Value) -> Number {
        self.query(value, |known| known.ones)
    }

    fn query_unsigned_min(&self, value: Value) -> Number {
        self.query(value, |known| known.umin)
    }

    fn query_unsigned_max(&self, value: Value) -> Number {
        self.query(value, |known| known.umax)
    }

    fn query_signed_min(&self, value: Value) -> Number {
        self.query(value, |known| known.smin as u64)
    }

    fn query_signed_max(&self, value: Value) -> Number {
        self.query(value, |known| known.smax as u64)
    }

    fn query_is_defined(&self, value: Value) -> Number {
        is_defined(self.function(), value).into()
    }

    fn query_is_vector(&self, value: Value) -> Number {
        self.function().type_of(value).is_composite().into()
    }

    fn query_is_native(&self, value: Value) -> Number {
        let lane = self.context.lane_type(self.function().type_of(value));
        matches!(lane, Type::I8 | Type::I16 | Type::I32 | Type::I64).into()
    }
}
