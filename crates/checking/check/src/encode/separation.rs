//! Makes the uses of a value that may be undef independent of each other, where one operation combines them.
//!
//! The exact encoding gives each use its own choices, and the solver finds the source's. The lockstep encoding has to
//! guess those, so it names them alike on both sides: a choice is named after the input that it picks from. It is
//! duplicated only where one operation would otherwise see it twice. The source is free to pick the same twice, so it
//! duplicates only what the target does.

use std::cell::RefCell;
use std::hash::Hash;

use bezoar_ir::{Intrinsic, Op};
use bezoar_semantics::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Encoder;
use super::groups::{Groups, Use};
use super::undef::{replaced, undef_choices};
use crate::fingerprint::hash_of;
use crate::model::{Mode, Scalar, Scalars, TypedValue, lanes_of, terms_of};
use crate::term::{Choice, ChoiceKind, Kind, Term};

/// A value with more choices than this is copied as a whole, so that terms do not double at each step.
const MAX_COPIED_CHOICES: usize = 48;

/// What one pair of runs in the lockstep encoding finds out for the next.
#[derive(Default)]
pub struct UndefDuplicates {
    /// The choices that the target copies, by origin and by the operation that made it do so.
    operations: RefCell<FxHashMap<u64, FxHashSet<&'static str>>>,
    pub(super) groups: RefCell<Groups>,
}

impl UndefDuplicates {
    pub fn is_empty(&self) -> bool {
        self.operations.borrow().is_empty()
    }
}

impl<'t> Encoder<'t> {
    pub fn is_copied(&self, choices: &[Choice], operation: Option<&'static str>) -> bool {
        let duplicates = self.environment.duplicates.operations.borrow();
        let mut operations = choices.iter().filter_map(|choice| duplicates.get(&choice.origin));
        operations.any(|known| operation.is_none_or(|operation| known.contains(operation)))
    }

    pub fn shifted(&self, terms: &[Term<'t>], shift: u32) -> Vec<Term<'t>> {
        replaced(terms, |it, term| self.domain.named(ChoiceKind::Undef, it.origin, it.occurrence + shift, term.width))
    }

    /// Makes `lanes` pick independently of `others`, with which an operation combines them.
    pub fn separate(&self, operation: &'static str, lanes: &mut Scalars<'t>, others: &[Scalar<'t>]) {
        let (own, theirs) = (terms_of(lanes), terms_of(others));
        if [&own, &theirs].iter().any(|terms| terms.iter().all(|term| !term.has_undef)) {
            return;
        }
        let choices = undef_choices(own.iter().copied());
        let taken: FxHashSet<Use> = undef_choices(theirs).into_iter().map(|it| self.environment.use_of(it)).collect();
        let shared: Vec<Choice> =
            choices.iter().copied().filter(|&it| taken.contains(&self.environment.use_of(it))).collect();
        if shared.is_empty() {
            return;
        }
        if self.environment.mode != Mode::Lockstep {
            *lanes = self.reused_lanes(lanes);
            return;
        }
        if !self.is_source() {
            let mut duplicates = self.environment.duplicates.operations.borrow_mut();
            for choice in &shared {
                duplicates.entry(choice.origin).or_default().insert(operation);
            }
        } else if !self.is_copied(&shared, Some(operation)) {
            return;
        }
        *lanes = lanes_of(&if choices.len() <= MAX_COPIED_CHOICES {
            let groups: FxHashSet<u64> = choices.iter().map(|&choice| self.environment.use_of(choice).0).collect();
            self.shifted(&own, next_occurrence(&taken, |group| groups.contains(&group)))
        } else {
            own.iter().map(|&term| self.opaque_copy(&own, term, &taken)).collect()
        });
    }

    /// A member of the set that `term`, a part of `whole`, stands for.
    fn opaque_copy(&self, whole: impl Hash, term: Term<'t>, taken: &FxHashSet<Use>) -> Term<'t> {
        if !term.has_undef {
            return term;
        }
        // The defined high bits, such as the block of a pointer, are kept as they are.
        let (mut kept, mut rest) = (None, term);
        while let Some([high, low]) = rest.parts(Kind::Concat)
            && !high.has_undef
        {
            kept = Some(kept.map_or(high, |top: Term<'t>| top.concat(&high)));
            rest = low;
        }
        let origin = hash_of((whole, term));
        let plain = self.representative(rest);
        self.environment.extremes.borrow_mut().insert(origin, [plain; 2]);
        let copy = self.domain.named(ChoiceKind::Undef, origin, next_occurrence(taken, |it| it == origin), plain.width);
        kept.map_or(copy, |high| high.concat(&copy))
    }

    /// Makes the operands of one operation pick independently.
    pub fn separate_operands(&self, operation: Result<Op, Intrinsic>, operands: &mut [TypedValue<'t>]) {
        if self.environment.mode != Mode::Lockstep {
            return;
        }
        let name = operation.map_or_else(Intrinsic::name, Op::keyword);
        if let (Ok(Op::Select), [condition, first, second]) = (operation, &mut *operands)
            && condition.1.len() == 1
        {
            // Only one arm counts at a time, as with a phi.
            return self.separate(name, &mut condition.1, &[&first.1[..], &second.1[..]].concat());
        }
        let mut order: Vec<_> = operands.iter_mut().map(|operand| &mut operand.1).collect();
        if matches!(operation, Ok(Op::ICmp(_) | Op::FCmp(_)))
            || matches!(operation, Ok(Op::Binary(op)) if op.is_commutative())
        {
            order.sort_by_key(|lanes| lanes.first().map(|lane| lane.bits.id));
        }
        let mut earlier = Vec::new();
        for lanes in order {
            self.separate(name, lanes, &earlier);
            earlier.extend(lanes.iter().cloned());
        }
    }

    /// So many copies of a lane, each of which picks for itself.
    pub fn splat(&self, operation: &'static str, lane: &Scalar<'t>, count: usize) -> Scalars<'t> {
        let mut lanes = Scalars::from_elem(lane.clone(), count);
        self.separate_repeats(operation, &mut lanes, std::iter::repeat_n(0, count));
        lanes
    }

    /// Where `elements` names an element again, its lane picks anew: "if the shuffle mask selects an undef element from
    /// one of the input vectors, the resulting element is undef" (Language Reference, `shufflevector`).
    pub fn separate_repeats<T: Hash + Eq>(
        &self,
        operation: &'static str,
        lanes: &mut [Scalar<'t>],
        elements: impl Iterator<Item = T>,
    ) {
        if terms_of(lanes).iter().all(|term| !term.has_undef) {
            return;
        }
        // The positions of the first copy of each element, of the second, and so on.
        let mut duplicates: Vec<Vec<usize>> = Vec::new();
        let mut counts: FxHashMap<T, usize> = FxHashMap::default();
        for (position, element) in elements.enumerate() {
            let count = counts.entry(element).or_default();
            duplicates.resize(duplicates.len().max(*count + 1), Vec::new());
            duplicates[*count].push(position);
            *count += 1;
        }
        let mut earlier = Vec::new();
        for positions in duplicates {
            let mut copy: Scalars<'t> = positions.iter().map(|&position| lanes[position].clone()).collect();
            self.separate(operation, &mut copy, &earlier);
            for (&position, lane) in positions.iter().zip(&copy) {
                lanes[position] = lane.clone();
            }
            earlier.extend(copy);
        }
    }
}

/// The first occurrence that is past all those `taken` in some groups.
fn next_occurrence(taken: &FxHashSet<Use>, is_wanted: impl Fn(u64) -> bool) -> u32 {
    taken.iter().filter(|(group, _)| is_wanted(*group)).map(|(_, occurrence)| occurrence + 1).max().unwrap_or(0)
}
