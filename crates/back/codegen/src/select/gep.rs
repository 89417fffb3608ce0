//! Reduces a `getelementptr` to a constant offset and scaled indices, for the targets' addressing modes.

use bezoar_ir::{Inst, Op, Step, Value};
use smallvec::SmallVec;

use super::Selection;

#[derive(Clone, Default)]
pub struct GepOffset {
    pub bytes: i64,
    /// Indices with their strides.
    pub terms: SmallVec<[(Value, u64); 2]>,
}

impl<P> Selection<'_, P> {
    #[inline]
    pub fn gep_offset(&self, inst: Inst) -> GepOffset {
        let Op::GetElementPtr { source } = self.body.op(inst) else { unreachable!("only a getelementptr has steps") };
        let mut sum = GepOffset::default();
        for step in self.context.steps(source, self.body.operands(inst)[1..].iter().copied()) {
            match step {
                Step::Field { offset } => sum.bytes = sum.bytes.wrapping_add_unsigned(offset),
                Step::Element { stride: 0, .. } => {}
                Step::Element { index, stride } => match self.context.as_i64(index) {
                    Some(index) => sum.bytes = sum.bytes.wrapping_add(index.wrapping_mul(stride as i64)),
                    None => sum.terms.push((index, stride)),
                },
            }
        }
        sum
    }
}
