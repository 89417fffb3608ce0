//! Splits the debug records of a slot into fragments, one for each partition.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::partitions::Partition;
use crate::utility::debug;
use crate::utility::debug::FRAGMENT;

/// How many typedefs and qualifiers are looked through for a size.
const MAX_TYPE_DEPTH: usize = 16;

/// The `#dbg_declare` records of each slot.
#[derive(Default)]
pub(super) struct Declarations(FxHashMap<Value, Vec<Record>>);

impl Declarations {
    pub fn new(body: &Body) -> Self {
        let mut found = Self::default();
        let records = debug::all_records(body).into_iter().map(|(_, record)| record);
        for record in records.filter(|&record| body.record(record).kind == RecordKind::Declare) {
            found.0.entry(body.record_operands(record)[0]).or_default().push(record);
        }
        found
    }

    pub fn split(&self, context: &Context, body: &mut Body, alloca: Inst, partitions: &[(Partition, Value)]) {
        let metadata = &context.metadata;
        for &record in self.0.get(&alloca.into()).into_iter().flatten() {
            let data = *body.record(record);
            let is_plain = data.expression.and_then(|expression| metadata.as_expression(expression)) == Some(&[]);
            if !is_plain {
                continue;
            }
            let Some(bits) = variable_bits(metadata, data.subject) else { continue };
            for &(partition, slot) in
                partitions.iter().filter(|(partition, _)| 8 * (partition.offset + partition.size) <= bits)
            {
                let fragment = [FRAGMENT, 8 * partition.offset, 8 * partition.size];
                let expression = Some(metadata.expression(if 8 * partition.size == bits { &[] } else { &fragment }));
                let part = body.new_record(RecordData { expression, ..data }, &[slot]);
                body.append_record(alloca, part);
            }
        }
    }
}

fn variable_bits(metadata: &MetadataTable, variable: Metadata) -> Option<u64> {
    let types = std::iter::successors(metadata.as_debug(variable)?.node(Field::Type), |ty| {
        if ty.kind() == DebugKind::DerivedType { ty.node(Field::BaseType) } else { None }
    });
    types.take(MAX_TYPE_DEPTH).map(|ty| ty.number(Field::Size)).find(|&bits| bits > 0)
}
