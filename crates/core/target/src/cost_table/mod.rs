//! What a target adds to the generic cost model.

mod operand;
mod unit;

use bezoar_ir::{CastOp, Op, Type};

pub use self::operand::Operand;
pub use self::unit::Cost;
use crate::{Action, Idiom};

/// A vector type, or with one lane a scalar type. Unlike a [`Type`], it needs no context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub lane: Type,
    /// The bits of one lane.
    pub width: u32,
    pub count: u32,
}

impl Lanes {
    pub fn bits(self) -> u32 {
        self.width.saturating_mul(self.count)
    }

    pub fn with_count(self, count: u32) -> Self {
        Self { count, ..self }
    }

    /// As many integers of `width` bits.
    pub fn of_integers(self, width: u32) -> Self {
        Self { lane: Type::int(width), width, count: self.count }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

/// One of `llvm.masked.*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Masked {
    Load,
    Store,
    Gather,
    Scatter,
}

/// The address `global + base + offset + scale * index`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AddressMode {
    pub has_global: bool,
    pub has_base: bool,
    pub offset: i64,
    /// 0 without an index.
    pub scale: i64,
}

/// The shape of loop that suits a processor.
#[derive(Clone, Copy, Debug)]
pub struct Preferences {
    /// The general registers that the allocator can give out.
    pub integer_registers: u32,
    /// The same for those that hold floats and vectors.
    pub vector_registers: u32,
    /// The most copies of a vector loop's body that are worth running side by side.
    pub max_interleave: u32,
    pub unrolling: Unrolling,
    /// Whether counters are chosen to suit the address modes. A verifier of loops would lose track of them.
    pub reduces_strength: bool,
}

/// How to unroll a loop that is not unrolled fully.
#[derive(Clone, Copy, Debug)]
pub struct Unrolling {
    /// Whether it pays where the trip count is a constant.
    pub is_partial: bool,
    /// Whether it also pays where the trip count is only known at run time.
    pub is_runtime: bool,
    /// The cost that the unrolled body should not exceed.
    pub budget: Cost,
    pub max_count: u32,
}

impl Preferences {
    /// For a processor that nothing is known of: loops stay as they are.
    pub const PLAIN: Self = Self {
        integer_registers: 8,
        vector_registers: 8,
        max_interleave: 1,
        unrolling: Unrolling { is_partial: false, is_runtime: false, budget: Cost::FREE, max_count: 1 },
        reduces_strength: false,
    };
}

/// The exceptions to the generic model. A method that gives `None` leaves the answer to it.
///
/// A `register` is a legal vector type. Other [`Lanes`] may have any size, but their lanes are legal.
pub trait CostTable {
    fn preferences(&self) -> Preferences {
        Preferences::PLAIN
    }

    fn is_legal_address(&self, mode: AddressMode, _accessed: Lanes) -> bool {
        !mode.has_global && mode.scale == 0 && i16::try_from(mode.offset).is_ok()
    }

    fn is_legal_immediate(&self, _: Op, value: i64) -> bool {
        i16::try_from(value).is_ok()
    }

    /// An operation on a legal scalar, or on one register. The type is that of the values compared or chosen between.
    fn operation(&self, _: Action, _: Lanes, _: &[Operand]) -> Option<Cost> {
        None
    }

    /// A cast of a whole vector.
    fn cast(&self, _: CastOp, _from: Lanes, _to: Lanes) -> Option<Cost> {
        None
    }

    /// Whether a load can also extend what it loads.
    fn has_extending_load(&self, _from: Lanes, _to: Lanes) -> bool {
        false
    }

    /// Giving the lanes of a mask another width.
    fn mask_resize(&self, _from: Lanes, _to: Lanes) -> Option<Cost> {
        None
    }

    /// A shuffle of one or two registers into one.
    fn shuffle(&self, _register: Lanes, _mask: &[Option<u32>]) -> Option<Cost> {
        None
    }

    /// Moving one lane out of a register (`Load`) or into it (`Store`).
    fn lane_move(&self, _: Direction, _register: Lanes, _index: u32) -> Option<Cost> {
        None
    }

    /// The shuffles that an interleaved access takes for each register of one member.
    fn interleaving(&self, _: Direction, _register: Lanes, _factor: u32) -> Option<Cost> {
        None
    }

    /// A masked access of one register. `None` if it takes a branch for each lane.
    fn masked(&self, _: Masked, _register: Lanes) -> Option<Cost> {
        None
    }

    /// An idiom on the `narrow` lanes, which is written in `wide` ones. `None` if nothing does it at once.
    fn idiom(&self, _: Idiom, _narrow: Lanes, _wide: Lanes) -> Option<Cost> {
        None
    }
}
