//! A loop's loads and stores, and how their addresses change from one iteration to the next.

use bezoar_ir::{Body, Inst, Op, Type, Value};

use super::obstacle::Obstacle;
use crate::analysis::CanonicalLoop;
use crate::analysis::alias::{AliasAnalysis, Location, MemoryOp};
use crate::analysis::evolution::{Affine, Assumptions, Expr, Kind, ScalarEvolution};

/// Each store is held against each other access.
const MAX_ACCESSES: usize = 192;
/// In bytes. With these limits, the accesses of one group in `MAX_WIDTH` iterations span less than 32 bits.
const MAX_CONSTANT_STRIDE: u64 = 1 << 20;
const MAX_GROUP_OFFSET: u64 = 1 << 24;
const MIN_ADDRESS_WIDTH: u32 = 32;

/// What each iteration adds to an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Invariant,
    /// In bytes, and not zero.
    Constant(i64),
    /// An invariant number of bytes that is unknown, or very large.
    Symbolic,
    Unknown,
}

impl Stride {
    pub fn bytes(self) -> Option<i64> {
        match self {
            Self::Invariant => Some(0),
            Self::Constant(bytes) => Some(bytes),
            Self::Symbolic | Self::Unknown => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LoopAccess {
    pub inst: Inst,
    pub is_store: bool,
    pub pointer: Value,
    /// Of what is loaded or stored.
    pub ty: Type,
    /// The bytes that it touches, without padding.
    pub size: u32,
    pub stride: Stride,
    /// The address in the first iteration, unless the stride is unknown.
    pub start: Option<Expr>,
    /// Accesses of one group have the same stride, and addresses that differ by constants. `None` for an unknown
    /// stride.
    pub group: Option<usize>,
    /// The bytes from the group's address. It may be negative.
    pub offset: i64,
    pub(super) location: Location,
}

/// Accesses with the same stride, whose addresses differ by constants.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    /// That of its first member.
    pub address: Affine,
    pub stride: Stride,
}

pub struct LoopAccesses {
    /// In reverse postorder.
    pub all: Vec<LoopAccess>,
    pub(super) groups: Vec<Group>,
}

impl LoopAccesses {
    /// The loop must be an innermost one. The strides hold under `assumptions`, to which more may be added: a
    /// symbolic stride is assumed to be one element, unless the loop seems to walk down a column.
    pub fn of(
        evolution: &ScalarEvolution<'_>,
        aliases: &AliasAnalysis,
        body: &Body,
        loop_: &CanonicalLoop<'_>,
        assumptions: &mut Assumptions,
    ) -> Result<Self, Obstacle> {
        let mut accesses = Self { all: plain_accesses(evolution, aliases, body, loop_)?, groups: Vec::new() };
        let address = |access: &LoopAccess, assumptions: &mut Assumptions| {
            let expr = evolution.of_use(body, access.pointer, body.block_of(access.inst))?;
            if evolution.width(expr) < MIN_ADDRESS_WIDTH {
                return None;
            }
            evolution.affine_assuming(expr, loop_.id, assumptions)
        };
        for access in &accesses.all {
            // What only the symbolic stride needs must not stay assumed.
            if let Some(address) = address(access, &mut assumptions.clone())
                && evolution.as_constant(address.step).is_none()
                && !walks_down_column(evolution, body, loop_, address)
            {
                let unit = evolution.split_coefficient(address.step).0.max(access.size.into());
                evolution.assume_step(address.step, unit, assumptions);
            }
        }
        for index in 0..accesses.all.len() {
            if let Some(address) = address(&accesses.all[index], assumptions) {
                let (group, offset) = accesses.join_group(evolution, address);
                let (stride, start) = (accesses.groups[group].stride, Some(address.start));
                accesses.all[index] = LoopAccess { stride, start, group: Some(group), offset, ..accesses.all[index] };
            }
        }
        Ok(accesses)
    }

    pub(super) fn index_of(&self, inst: Inst) -> Option<usize> {
        self.all.iter().position(|access| access.inst == inst)
    }

    /// Returns the group and the offset in it.
    fn join_group(&mut self, evolution: &ScalarEvolution<'_>, address: Affine) -> (usize, i64) {
        let base = evolution.pointer_base(address.start);
        for (index, Group { address: first, .. }) in self.groups.iter().enumerate() {
            if first.step == address.step
                && evolution.pointer_base(first.start) == base
                && let Some(offset) = evolution.constant_difference(address.start, first.start)
                && offset.unsigned_abs() <= MAX_GROUP_OFFSET
            {
                return (index, offset);
            }
        }
        let stride = match evolution.as_constant(address.step) {
            Some(0) => Stride::Invariant,
            Some(bytes) if bytes.unsigned_abs() <= MAX_CONSTANT_STRIDE => Stride::Constant(bytes),
            _ => Stride::Symbolic,
        };
        self.groups.push(Group { address, stride });
        (self.groups.len() - 1, 0)
    }
}

/// With unknown strides. Anything else that accesses memory is an obstacle.
fn plain_accesses(
    evolution: &ScalarEvolution<'_>,
    aliases: &AliasAnalysis,
    body: &Body,
    loop_: &CanonicalLoop<'_>,
) -> Result<Vec<LoopAccess>, Obstacle> {
    let (function, mut all) = (evolution.function(body), Vec::new());
    for inst in loop_.insts(body) {
        let operands = body.operands(inst);
        let (location, pointer, ty) = match aliases.memory_op(function, inst) {
            None => continue,
            Some(MemoryOp::Load(location)) => (location, operands[0], body[inst].ty),
            Some(MemoryOp::Store(location)) => (location, operands[1], function.type_of(operands[0])),
            Some(MemoryOp::Lifetime { .. }) => return Err(Obstacle::Lifetime),
            Some(_) if function.call(inst).is_some() => return Err(Obstacle::Call),
            Some(_) => return Err(Obstacle::OrderedAccess),
        };
        let size = location.size.filter(|&size| u64::from(size) <= MAX_GROUP_OFFSET).ok_or(Obstacle::UnusualSize)?;
        if all.len() == MAX_ACCESSES {
            return Err(Obstacle::TooManyAccesses);
        }
        let (is_store, stride) = (matches!(body.op(inst), Op::Store(_)), Stride::Unknown);
        all.push(LoopAccess {
            inst,
            is_store,
            pointer,
            ty,
            size,
            stride,
            start: None,
            group: None,
            offset: 0,
            location,
        });
    }
    Ok(all)
}

/// Whether a symbolic stride is most likely the length of a row: an outer loop steps along the row, or the stride also
/// decides how long this loop runs.
fn walks_down_column(evolution: &ScalarEvolution<'_>, body: &Body, loop_: &CanonicalLoop<'_>, address: Affine) -> bool {
    let steps_by_constant = |part| match evolution.kind(part) {
        Kind::Recurrence(outer) => evolution.constant_step(part, outer).is_some(),
        _ => false,
    };
    let is_in_stride =
        |part| matches!(evolution.kind(part), Kind::Unknown(_)) && evolution.any_part(address.step, &|it| it == part);
    steps_by_constant(address.start)
        || evolution.max_backedge_count(body, loop_.id).is_some_and(|count| evolution.any_part(count, &is_in_stride))
}
