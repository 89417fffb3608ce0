//! Names for values that a reader can follow from pass to pass, which numbers and suffixes given in print are not.

use bezoar_ir::{Body, Value, ValueKind};
use rustc_hash::FxHashSet;

/// Gives each value a name of its own. Where several have one name, the oldest keeps it.
pub fn settle(body: &mut Body) {
    let (mut locals, mut taken) = (Vec::new(), FxHashSet::default());
    body.for_each_local(|value| locals.push(value));
    let (mut oldest_first, mut number) = (locals.clone(), 0);
    oldest_first.sort_by_key(|&value| age(value));
    let repeated: FxHashSet<Value> = oldest_first
        .into_iter()
        .filter(|&value| body.name(value).is_empty() || !taken.insert(body.name(value).to_vec()))
        .collect();
    if !taken.is_empty() {
        number = body.inst_id_count() + body.block_id_count();
    }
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
