//! Encodes `getelementptr`. The arithmetic is in `bezoar_semantics`; this adds the bounds of the object.

use bezoar_ir::{Flags, Int, Step, Type, Value};
use bezoar_semantics::address::Walk;
use bezoar_semantics::{Bits, Lane};

use super::Encoder;
use crate::analysis::fixed_size;
use crate::model::{Pointer, Scalar, Scalars, TypedValue};
use crate::stop::Result;
use crate::term::Term;

impl<'t> Encoder<'t> {
    pub fn element_pointer(
        &mut self,
        source: Type,
        flags: Flags,
        ty: Type,
        values: &[Value],
        operands: &[TypedValue<'t>],
    ) -> Result<Scalars<'t>> {
        fixed_size(self.context, source)?;
        let steps: Vec<Step> = self.context.steps(source, values[1..].iter().copied()).collect();
        // A scalar among vectors is "effectively broadcast" (Language Reference).
        let count = bezoar_semantics::lane_count(self.context, ty) as usize;
        let broadcast = |(_, lanes): &TypedValue<'t>| match &lanes[..] {
            [scalar] => self.splat("getelementptr", scalar, count),
            _ => lanes.clone(),
        };
        let mut operands: Vec<TypedValue<'t>> =
            operands.iter().map(|operand| (operand.0, broadcast(operand))).collect();
        self.separate_operands(Ok(bezoar_ir::Op::GetElementPtr { source }), &mut operands);
        let lane = |lane: usize| {
            let own = |(_, lanes): &TypedValue<'t>| lanes[lane].clone();
            let step = |(step, index): (&Step, _)| match *step {
                Step::Field { offset } => {
                    (Lane::clean(&self.domain, self.pool.number(self.environment.address_width, 1)), offset)
                }
                Step::Element { stride, .. } => (own(index), stride),
            };
            self.advance(own(&operands[0]), flags, steps.iter().zip(&operands[1..]).map(step).collect())
        };
        Ok((0..count).map(lane).collect())
    }

    fn advance(&self, base: Scalar<'t>, flags: Flags, mut steps: Vec<(Scalar<'t>, u64)>) -> Scalar<'t> {
        let pointer = Pointer::of(base.bits);
        let width = self.environment.address_width;
        steps.retain(|(index, stride)| {
            !(index.poison.is_zero() && (index.bits.is_zero() || (*stride == 0 && index.bits.value().is_some())))
        });
        let forward = |(index, stride): &(Scalar<'t>, u64)| {
            index
                .bits
                .value()?
                .to_i64()
                .filter(|&it| it >= 0 && index.poison.is_zero())?
                .checked_mul(i64::try_from(*stride).ok()?)
        };
        let total = steps
            .iter()
            .try_fold(0i64, |total, step| total.checked_add(forward(step)?))
            .filter(|total| total.unbounded_shr(width - 2) == 0);
        let offset = self.offset(pointer);
        let size = self.size(pointer.block);
        let is_outside = |offset: Term<'t>| size.below(&offset);
        if let Some(total) = total {
            // Going only forward, the way is in bounds if its ends are, and then nothing wraps.
            if flags.contains(Flags::INBOUNDS) && total != 0 {
                let strays = offset.sign() | is_outside(offset + offset.number(total));
                return Lane { bits: pointer.plus(total as u64).bits(), poison: base.poison | strays };
            }
            steps = vec![(Lane::clean(&self.domain, self.pool.constant(Int::from_signed(width, total.into()))), 1)];
        }
        // In bounds, an address wraps exactly when its offset does.
        let origin = if flags.contains(Flags::INBOUNDS) { offset } else { pointer.address };
        let mut walk = Walk::new(&self.domain, flags, Lane { bits: origin, poison: base.poison });
        let mut moves = size.truth(false);
        let mut strays = is_outside(offset);
        for (index, stride) in &steps {
            walk.step(index, *stride);
            (moves, strays) = (moves | !walk.offset.is(0), strays | is_outside(walk.address.bits));
        }
        let poison = walk.address.poison | moves & strays & size.truth(flags.contains(Flags::INBOUNDS));
        Lane { bits: Pointer { address: pointer.address + walk.offset, ..pointer }.bits(), poison }
    }
}
