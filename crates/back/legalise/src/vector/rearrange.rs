//! The intrinsics that make or rearrange vectors. At a fixed length they are shuffles and constants.

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(super) fn rearranged(&'e self, intrinsic: Intrinsic, ty: Type, operands: &[Term<'e>]) -> Option<Term<'e>> {
        use Intrinsic::*;
        let context = self.context();
        let (lane, count) = (context.lane_type(ty), context.element_count(ty) as u32);
        let number = |term: Term<'e>| u32::try_from(term.as_u64()?).ok();
        let slice = |first: Term<'e>, second, start: u32| first.shuffle(second, start..start + count);
        Some(match (intrinsic, operands) {
            (Stepvector, []) => self.steps(lane, count),
            (VectorReverse, &[vector]) => vector.shuffle(vector, (0..count).rev()),
            (VectorExtract, &[vector, start]) => {
                slice(vector, vector, number(start).filter(|&start| start < vector.lane_count())?)
            }
            (VectorSpliceLeft, &[first, second, distance]) => slice(first, second, number(distance)?.min(count)),
            (VectorSpliceRight, &[first, second, distance]) => {
                slice(first, second, count.saturating_sub(number(distance)?))
            }
            (VectorInsert, &[vector, part, start]) => {
                let (start, lanes) = (number(start)?, part.lane_count());
                let widened = part.shuffle(part, (0..count).map(|index| index % lanes));
                vector.shuffle(
                    widened,
                    (0..count)
                        .map(|index| if index.wrapping_sub(start) < lanes { count + index - start } else { index }),
                )
            }
            (GetActiveLaneMask, &[base, end]) => {
                let left = end.apply(UsubSat, [base]).fit(base.width().max(32));
                self.steps(left.ty, count).below(self.splat(left, count))
            }
            (ExperimentalCttzElts, &[vector, _]) => {
                let zeros = vector.differs(0).bitcast(Type::int(vector.lane_count()));
                let counted = if context.data_layout().big_endian { Ctlz } else { Cttz };
                zeros.fit(zeros.width()).apply(counted, [self.zero(Type::I1)]).fit(ty.int_width()?)
            }
            (ExperimentalVectorExtractLastActive, &[vector, mask, fallback]) => self
                .lanes(mask)
                .into_iter()
                .zip(self.lanes(vector))
                .fold(fallback, |earlier, (is_on, lane)| is_on.select(lane, earlier)),
            (ExperimentalVectorCompress, &[vector, mask, others]) => {
                let (mut result, mut next) = (others, self.zero(Type::I32));
                for (is_on, lane) in self.lanes(mask).into_iter().zip(self.lanes(vector)) {
                    result = is_on.select(self.emit(Op::InsertElement, ty, &[result, lane, next]), result);
                    next = next + is_on.fit(32);
                }
                result
            }
            (ExperimentalVectorMatch, &[vector, needles, mask]) => {
                let matches = self.lanes(needles).into_iter().map(|needle| vector.equals(self.splat(needle, count)));
                matches.reduce(|found, more| found | more)? & mask
            }
            (VectorPartialReduceAdd, &[sum, more]) if more.lane_count().is_multiple_of(count) => {
                let pieces = (0..more.lane_count()).step_by(count as usize).map(|start| slice(more, more, start));
                sum + pieces.reduce(|total, piece| total + piece)?
            }
            _ if intrinsic.name().starts_with("llvm.vector.interleave") => {
                let sources: Vec<Terms> = operands.iter().map(|&source| self.lanes(source)).collect();
                self.vector_of(
                    ty,
                    &(0..count as usize)
                        .map(|index| sources[index % sources.len()][index / sources.len()])
                        .collect::<Terms>(),
                )
            }
            (_, &[vector]) if intrinsic.name().starts_with("llvm.vector.deinterleave") => {
                let field = |start| vector.shuffle(vector, (start..vector.lane_count()).step_by(count as usize));
                self.whole(ty, &(0..count).map(field).collect::<Terms>())
            }
            _ => return None,
        })
    }
}
