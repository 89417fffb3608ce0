//! Turns the solver's model into a counterexample that people can read.

use bezoar_ir::{FloatKind, Int, Type};
use bezoar_semantics::float::Float;
use bezoar_semantics::{Bits, FloatOp};

use crate::encode::Environment;
use crate::model::{Behaviour, Byte, ObservedValue, Pointer, Scalar};
use crate::refinement::{Goal, Mismatch};
use crate::term::{Model, Term};
use crate::{Counterexample, Step};

struct Reader<'a, 't> {
    environment: &'t Environment<'t>,
    model: &'a mut Model<'t>,
    /// The objects that have been named, other than globals.
    objects: Vec<Int>,
}

/// `None` if evaluation does not bear the model out.
pub fn counterexample<'t>(
    environment: &'t Environment<'t>,
    sides: &[Behaviour<'t>; 2],
    goals: &[Goal<'t>],
    model: &mut Model<'t>,
) -> Option<Counterexample> {
    let goal = goals.iter().find(|goal| model.holds(goal.condition))?;
    if sides[0].undefined.iter().any(|&(condition, _)| model.holds(condition)) {
        return None;
    }
    let mut reader = Reader { environment, model, objects: Vec::new() };
    let arguments = environment.arguments.borrow().iter().map(|(value, undef)| reader.value(value, undef)).collect();
    let traces = sides.each_ref().map(|side| reader.trace(side));
    let detail = goal.mismatch.as_ref().map(|mismatch| {
        let (prefix, [source, target]) = match mismatch {
            Mismatch::Values(values) => (String::new(), values.each_ref().map(|value| reader.readings(value))),
            Mismatch::Bytes(probe, bytes) => {
                (format!("the byte at {} is ", reader.pointer(*probe)), bytes.map(|byte| reader.byte(byte)))
            }
        };
        format!("{prefix}{source} in the source, {target} in the target")
    });
    Some(Counterexample { problem: goal.problem, place: goal.inst, detail, arguments, traces })
}

impl<'t> Reader<'_, 't> {
    fn trace(&mut self, side: &Behaviour<'t>) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        for step in &side.steps {
            if steps.last().is_none_or(|last| !last.is_undefined) && self.model.holds(step.reach) {
                let is_undefined =
                    side.undefined[step.undefined.clone()].iter().any(|&(condition, _)| self.model.holds(condition));
                let value = step
                    .value
                    .as_ref()
                    .filter(|value| !value.lanes.is_empty() && !is_undefined)
                    .map(|value| self.value(value, &[]));
                steps.push(Step { inst: step.inst, value, is_undefined });
            }
        }
        steps
    }

    fn readings(&mut self, value: &ObservedValue<'t>) -> String {
        let [first, second] =
            [value, &ObservedValue { lanes: value.again.clone(), ..value.clone() }].map(|value| self.value(value, &[]));
        if first == second { first } else { format!("{first} or {second}") }
    }

    /// `undef` has, for each lane, the bits that are.
    fn value(&mut self, value: &ObservedValue<'t>, undef: &[Term<'t>]) -> String {
        let lane = |(index, (&ty, lane)): (usize, (&Type, &Scalar<'t>))| {
            let Some(&bits) = undef.get(index) else { return self.scalar(ty, lane) };
            let bits = self.model.value(bits).clone();
            if bits.is_zero() || self.model.holds(lane.poison) {
                self.scalar(ty, lane)
            } else if bits.is_all_ones() {
                "undef".to_owned()
            } else {
                format!("{} with the bits {:#x} undef", self.scalar(ty, lane), bits.low_bits())
            }
        };
        let lanes: Vec<String> = value.types.iter().zip(&value.lanes).enumerate().map(lane).collect();
        if lanes.len() == 1 { lanes.concat() } else { format!("<{}>", lanes.join(", ")) }
    }

    fn scalar(&mut self, ty: Type, lane: &Scalar<'t>) -> String {
        let bits = self.model.value(lane.bits).clone();
        match ty.float_kind() {
            _ if self.model.holds(lane.poison) => "poison".to_owned(),
            Some(kind) if (Float { kind, bits: &bits }).is_nan().bit(0) => format!("NaN ({:#x})", bits.low_bits()),
            Some(FloatKind::Float) => format!("{:?}", f32::from_bits(bits.low_bits() as u32)),
            Some(kind) => format!(
                "{:?}",
                f64::from_bits(Bits::float(FloatOp::Convert(FloatKind::Double), kind, &[&bits]).low_bits() as u64)
            ),
            None if ty.is_pointer() => self.pointer(Pointer::of(lane.bits)),
            None if ty == Type::I1 => bits.bit(0).to_string(),
            None => bits.to_string(),
        }
    }

    fn pointer(&mut self, pointer: Pointer<'t>) -> String {
        let [block, address] = [pointer.block, pointer.address].map(|term| self.model.value(term).clone());
        if block.is_zero() {
            return if address.is_zero() { "null".to_owned() } else { format!("address {:#x}", address.low_bits()) };
        }
        let offset = address.sub(self.model.value(self.environment.start(pointer.block.constant(block.clone()))));
        let name = self.environment.name_of(&block).unwrap_or_else(|| {
            let index = self.objects.iter().position(|other| *other == block).unwrap_or(self.objects.len());
            if index == self.objects.len() {
                self.objects.push(block.clone());
            }
            format!("{} {}", if block.is_negative() { "allocation" } else { "object" }, index + 1)
        });
        if offset.is_zero() {
            name
        } else {
            format!("{name} {} {}", if offset.is_negative() { '-' } else { '+' }, offset.abs().to_unsigned())
        }
    }

    fn byte(&mut self, byte: Byte<'t>) -> String {
        match (
            self.model.holds(byte.poison),
            self.model.holds(byte.is_uninitialised),
            self.model.value(byte.block).is_zero(),
        ) {
            (true, ..) => "poison".to_owned(),
            (_, true, _) => "undef".to_owned(),
            (.., is_plain) => format!(
                "{:#04x}{}",
                self.model.value(byte.bits).low_bits(),
                if is_plain { "" } else { " of a pointer" }
            ),
        }
    }
}
