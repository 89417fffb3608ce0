//! The ways in which a pair of functions can be encoded.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Runs the functions side by side, as a product program. It guesses which calls, loops and choices correspond, and
    /// proves loops by induction. A failure may be due to a wrong guess, so it never gives a counterexample.
    Lockstep,
    /// Bounded model checking: unrolls loops, and identifies a call by how many came before it.
    Exact(Inputs),
}

/// What arguments, memory and the results of calls may be, besides plain values and poison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    /// Nothing else.
    Defined,
    /// Undef in all bits.
    Undef,
    /// Undef in any of their bits.
    PartlyUndef,
    /// Any set of values, such as that of `select i1 undef, i8 1, i8 2`, which no mask of undef bits describes.
    AnySet,
}

/// What the Language Reference leaves open about loads. Each has a lax and a strict reading.
#[derive(Clone, Copy)]
pub enum Ambiguity {
    /// Memory that holds no value gives undef, or poison.
    Uninitialised,
    /// A pointer that is loaded as a number gives its address, or poison.
    PointerAsNumber,
    /// A number that is loaded as a pointer is taken as by `inttoptr`, or gives access to nothing.
    NumberAsPointer,
}

impl Ambiguity {
    pub const ALL: [Self; 3] = [Self::Uninitialised, Self::PointerAsNumber, Self::NumberAsPointer];
}
