//! The distances between labels that are known while a text is still being read: those with no branch, alignment or
//! other gap of unknown size between them.

use super::Syntax;
use crate::contents::GapKind;
use crate::formula::{Meaning, Origin, Value};
use crate::scope::Stretch;
use crate::{Error, Expression, Label, Target, Unit};

impl<I: Syntax> Unit<'_, I> {
    /// Notes that `target` has just been put here.
    pub(super) fn note_place(&mut self, target: Target) {
        let (code, scope) = (&self.contents.pieces[self.current], self.scope.get_or_insert_default());
        let fresh = Stretch { number: scope.places.len() as u32, gaps: code.gaps.len(), zeros: 0 };
        let stretch = scope.stretches.entry(self.current).or_insert(fresh);
        let zeros = code.gaps[stretch.gaps..].iter().try_fold(stretch.zeros, |sum, gap| match gap.kind {
            GapKind::Zeros(count) => sum.checked_add(count),
            _ => None,
        });
        *stretch = zeros.map_or(fresh, |zeros| Stretch { number: stretch.number, zeros, ..fresh });
        let offset = stretch.zeros.wrapping_add(code.bytes.len() as u64) as i64;
        scope.places.insert(target, Meaning::Value(Value { origin: Origin::Section(stretch.number), offset }));
    }

    /// What `.` stands for.
    pub(super) fn location_counter(&mut self) -> Label {
        let label = self.here();
        self.note_place(label.into());
        label
    }

    /// `value` as a constant if that is known by now, and else as it is.
    pub(super) fn folded(&self, value: Expression) -> Expression {
        let place = |target| self.scope.as_ref()?.places.get(&target).copied();
        let known = self.contents.evaluate(value, &mut |target| place(target).ok_or_else(|| Error::new(String::new())));
        known.ok().and_then(Value::number).map_or(value, Expression::from)
    }
}
