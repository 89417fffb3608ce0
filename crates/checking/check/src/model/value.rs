//! A value is a list of lanes, one for each scalar in it. A lane is a term for its bits and a condition for poison.

use bezoar_ir::Type;
use bezoar_semantics::{Lane, Lanes};

use super::domain::Symbolic;
use crate::term::Term;

/// The bits of a pointer are those of a [`Pointer`].
pub type Scalar<'t> = Lane<Symbolic<'t>>;
pub type Scalars<'t> = Lanes<Symbolic<'t>>;

/// A value that someone outside can see.
#[derive(Clone)]
pub struct ObservedValue<'t> {
    /// Of each lane.
    pub types: Vec<Type>,
    pub lanes: Vec<Scalar<'t>>,
    /// The same again, once or more, with any undef picked anew.
    pub again: Vec<Scalar<'t>>,
}

impl ObservedValue<'_> {
    /// How many readings can show all that a value may be, if it is that narrow.
    pub fn readings(lanes: &[Scalar<'_>]) -> Option<u32> {
        Some(lanes.iter().map(|lane| lane.bits.width).sum::<u32>()).filter(|&width| width <= 2).map(|width| 1 << width)
    }
}

/// A value with its type.
pub type TypedValue<'t> = (Type, Scalars<'t>);

pub fn pick_lanes<'t>(condition: Term<'t>, if_set: &Scalars<'t>, if_clear: &Scalars<'t>) -> Scalars<'t> {
    if_set
        .iter()
        .zip(if_clear)
        .map(|(a, b)| Lane { bits: condition.pick(a.bits, b.bits), poison: condition.pick(a.poison, b.poison) })
        .collect()
}

pub fn terms_of<'t>(lanes: &[Scalar<'t>]) -> Vec<Term<'t>> {
    lanes.iter().flat_map(|lane| [lane.bits, lane.poison]).collect()
}

pub fn lanes_of<'t>(terms: &[Term<'t>]) -> Scalars<'t> {
    terms.as_chunks().0.iter().map(|&[bits, poison]| Lane { bits, poison }).collect()
}
