//! Holds an allocation against its function, by following which values each location is certain to hold.

use bezoar_ir::{Id, Table};
use rustc_hash::FxHashSet;

use super::{Allocation, Location};
use crate::machine::{Block, Constraint, Function, Role, Virtual};

/// Larger functions would take too long.
const MAX_INSTRUCTIONS: usize = 2000;

type Contents = FxHashSet<(Location, Virtual)>;

/// Whether every operand meets its constraint, and finds its value on all paths.
pub(super) fn holds(function: &Function, allocation: &Allocation) -> bool {
    let mut entries = Table::<Block, Option<Contents>>::filled(None, function.blocks.len());
    entries[Block::new(0)] = Some(Contents::default());
    let mut pending =
        std::collections::BTreeSet::from_iter((function.instructions.len() <= MAX_INSTRUCTIONS).then(|| Block::new(0)));
    while let Some(block) = pending.pop_first() {
        let mut contents = entries[block].clone().unwrap_or_default();
        if !function.blocks[block].instructions.range().all(|index| step(function, allocation, index, &mut contents)) {
            return false;
        }
        for &next in &function.successors[block] {
            let pairs = || function.arguments(block).iter().zip(function.parameters(next));
            let passed = contents.iter().flat_map(|&(location, value)| {
                pairs().filter(move |pair| *pair.0 == value).map(move |pair| (location, *pair.1))
            });
            let kept = contents.iter().copied().filter(|(_, value)| !function.parameters(next).contains(value));
            let mut arriving: Contents = kept.chain(passed).collect();
            arriving.retain(|fact| entries[next].as_ref().is_none_or(|known| known.contains(fact)));
            if entries[next].as_ref().is_none_or(|known| known.len() != arriving.len()) {
                entries[next] = Some(arriving);
                pending.insert(next);
            }
        }
    }
    true
}

fn step(function: &Function, allocation: &Allocation, index: usize, contents: &mut Contents) -> bool {
    for copy in allocation.moves_from(index as u32).iter().take_while(|copy| copy.before as usize == index) {
        let copied: Vec<_> = contents.iter().filter(|fact| fact.0 == copy.from).map(|fact| (copy.to, fact.1)).collect();
        contents.retain(|fact| fact.0 != copy.to);
        contents.extend(copied);
    }
    let instruction = &function.instructions[index];
    let locations = &allocation.locations[instruction.operands.range()];
    let with_role = |role| {
        function
            .operands(index)
            .iter()
            .zip(locations)
            .filter(move |(operand, _)| operand.role == role)
            .map(|(operand, &location)| (location, operand.register))
    };
    contents.retain(|fact| with_role(Role::EarlyWrite).all(|written| written.0 != fact.0));
    let finds_inputs = with_role(Role::Read).all(|fact| contents.contains(&fact));
    let results = || with_role(Role::Write).chain(with_role(Role::EarlyWrite));
    contents.retain(|fact| !matches!(fact.0, Location::Register(register) if instruction.clobbers.contains(register)));
    contents.retain(|fact| results().all(|written| written.0 != fact.0 && written.1 != fact.1));
    let finds_late_inputs = with_role(Role::LateRead).all(|fact| contents.contains(&fact));
    contents.extend(results());
    finds_inputs
        && finds_late_inputs
        && function.operands(index).iter().zip(locations).all(|(operand, &location)| match operand.constraint {
            Constraint::Anywhere => true,
            Constraint::Register => matches!(location, Location::Register(_)),
            Constraint::Fixed(register) => location == Location::Register(register),
            Constraint::Tied(input) => location == locations[usize::from(input)],
        })
}
