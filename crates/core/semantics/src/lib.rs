//! Internal to bezoar: what each operation and arithmetic intrinsic means, and constant folding.
//!
//! Meaning is written once, on one lane, over any [`Domain`]: [`Concrete`] bits for the folder and the interpreter,
//! solver terms for the checker. [`operation`] and [`intrinsic`] map it over vectors and aggregates. Undef is not a
//! value here: whoever asks picks bits for it first. Memory and provenance are theirs too.

pub mod address;
mod bits;
mod concrete;
mod domain;
pub mod float;
pub mod fold;
pub mod integer;
mod intrinsic;
mod operation;
mod promise;
mod reason;
mod softfloat;

pub use bits::*;
pub use concrete::*;
pub use domain::*;
pub use intrinsic::*;
pub use operation::*;
pub use promise::*;
pub use reason::*;
