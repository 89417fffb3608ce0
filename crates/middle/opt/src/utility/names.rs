//! Gives every value a unique name that stays the same from pass to pass, so that a reader can follow it. The numbers
//! and suffixes that the printer makes up do not stay the same.

use bezoar_ir::{Body, Value, ValueKind};
use rustc_hash::FxHashSet;

/// Gives each value a name of its own. Where several have one name, the oldest keeps it.
pub fn settle(body: &mut Body) {
    let mut locals = Vec::new();
    body.for_each_local(|value| locals.push(value));
    let mut oldest_first = locals.clone();
    oldest_first.sort_by_key(|&value| age(value));
    let mut taken = FxHashSet::default();
    let mut repeated = FxHashSet::default();
    for value in oldest_first {
        let name = body.name(value);
        if name.is_empty() || taken.contains(name) {
            repeated.insert(value);
        } else {
            taken.insert(name.to_vec());
        }
    }
    let mut number = if taken.is_empty() { 0 } else { body.inst_id_count() + body.block_id_count() };
    for value in locals.into_iter().filter(|value| repeated.contains(value)) {
        let stem = match body.name(value) {
            [] if value.as_block().is_some() => b"b".to_vec(),
            [] => b"v".to_vec(),
            name => [name, b"."].concat(),
        };
        let name = loop {
            let name = [&stem, number.to_string().as_bytes()].concat();
            number += 1;
            if taken.insert(name.clone()) {
                break name;
            }
        };
        body.set_unique_name(value, &name);
    }
}

fn age(value: Value) -> usize {
    use bezoar_ir::Id;
    match value.kind() {
        ValueKind::Inst(inst) => inst.index() + 1,
        ValueKind::Block(block) => block.index() + 1,
        _ => 0,
    }
}
