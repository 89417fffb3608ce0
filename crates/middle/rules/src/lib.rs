//! Internal to bezoar: the language of peephole rules, compiled both to a matcher and to proof obligations.
//!
//! ```text
//! # A comment. A rule may go on over indented lines.
//! sub-of-add:   sub (add x, y), y                            => x
//! udiv-by-pow2: udiv exact? x, C    if is_power_of_two(C)    => lshr exact? x, log2(C)
//! ```
//!
//! - A lower-case name matches any value, and a capital an integer constant of up to 64 bits. Literals are
//!   numbers, `true`, `false`, `poison`, and the signed extremes `MIN` and `MAX`; `0` is also the null pointer.
//! - `[add x, y]` matches only an instruction with no other use, and `sum@(add x, y)` names what it matches.
//!   Commutative operations match in both orders, except that constants are expected on the right.
//! - A flag in a pattern must be there. `nsw?` in a result is set if it was there wherever the pattern says `nsw?`.
//! - The predicates `ANY`, `EQUALITY`, `SIGNED` and `UNSIGNED` are variables; the last two include `eq` and `ne`.
//!   A result may say `swapped(ANY)`, `negated(ANY)` or `unsigned(ANY)`.
//! - Conditions are expressions on constants, with Rust's precedence and a `u` or `s` where sign matters (`<u`, `>>s`).
//!   `D = ...` names one. They are total: shifting too far, or dividing by zero, gives zero.
//! - `zeros(x)` and `ones(x)` are the known bits of `x`. `unsigned_min(x)`, `unsigned_max(x)`, `signed_min(x)` and
//!   `signed_max(x)` are its known bounds. [`OPERATORS`] lists the other functions.
//! - `{a|b} ... {c|d}` stands for one rule with `a` and `c`, and one with `b` and `d`.
//! - Types are inferred, and a rule applies only where its result is well typed.
//! - A rule also applies to vectors, where a constant has to be the same in all lanes. Every operator works lane by
//!   lane, so the proof for one lane covers that.

mod matcher;
mod obligations;
mod operators;
mod parse;
mod rule;
mod types;

pub use matcher::matcher;
pub use obligations::obligations;
pub use operators::{OPERATORS, Operator};
pub use parse::parse;
pub use rule::Rule;
