//! `llvm.matrix.*`. A matrix is a vector that holds its columns one after the other.

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(super) fn matrix(&'e self, intrinsic: Intrinsic, ty: Type, operands: &[Term<'e>]) -> Option<Term<'e>> {
        use Intrinsic::*;
        let context = self.context();
        let access =
            |volatile: Term<'e>| Access { volatile: volatile.as_u64() == Some(1), ..Access::plain(Align::ONE) };
        Some(match (intrinsic, operands) {
            (MatrixTranspose, &[matrix, rows, columns]) => {
                let [rows, columns] = shape(matrix, rows, columns)?;
                matrix.shuffle(matrix, (0..rows * columns).map(|index| index % columns * rows + index / columns))
            }
            (MatrixMultiply, &[left, right, rows, inner, columns]) => {
                let ([rows, inner], _) = (shape(left, rows, inner)?, shape(right, inner, columns)?);
                product(left, right, rows, inner)
            }
            (MatrixColumnMajorLoad, &[pointer, stride, volatile, rows, columns]) => {
                let ([rows, columns], lane) = (shape(self.zero(ty), rows, columns)?, context.lane_type(ty));
                let load = |index| {
                    let column = column_address(pointer, lane, stride, index);
                    self.lanes(column.load(context.vector_type(lane, rows), access(volatile)))
                };
                self.vector_of(ty, &(0..columns).flat_map(load).collect::<Terms>())
            }
            (MatrixColumnMajorStore, &[matrix, pointer, stride, volatile, rows, columns]) => {
                let [rows, columns] = shape(matrix, rows, columns)?;
                for index in 0..columns {
                    let column = matrix.shuffle(matrix, index * rows..(index + 1) * rows);
                    column_address(pointer, matrix.lane_type(), stride, index).store(column, access(volatile));
                }
                self.nothing()
            }
            _ => return None,
        })
    }
}

/// The numbers of rows and columns, if the matrix has that many elements.
fn shape(matrix: Term<'_>, rows: Term<'_>, columns: Term<'_>) -> Option<[u32; 2]> {
    let (rows, columns) = (rows.as_u64()?, columns.as_u64()?);
    (rows * columns == matrix.lane_count().into()).then_some([rows as u32, columns as u32])
}

fn column_address<'e>(first: Term<'e>, lane: Type, stride: Term<'e>, index: u32) -> Term<'e> {
    let expander = first.expander;
    first.advance(
        stride.fit(expander.legality.registers.word) * (expander.context().alloc_size(lane) * u64::from(index)),
    )
}

/// Each element is summed from its first term to its last, and all elements at once.
fn product<'e>(left: Term<'e>, right: Term<'e>, rows: u32, inner: u32) -> Term<'e> {
    let count = rows * (right.lane_count() / inner);
    let (multiply, add) =
        if left.lane_type().is_int() { (BinaryOp::Mul, BinaryOp::Add) } else { (BinaryOp::FMul, BinaryOp::FAdd) };
    let term = |step: u32| {
        let from_left = left.shuffle(left, (0..count).map(|index| step * rows + index % rows));
        from_left.binary(multiply, right.shuffle(right, (0..count).map(|index| index / rows * inner + step)))
    };
    (1..inner).fold(term(0), |sum, step| sum.binary(add, term(step)))
}
