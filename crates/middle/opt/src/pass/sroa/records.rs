//! Tells a debugger which piece holds which part of a variable.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::pieces::Piece;
use crate::utility::debug::FRAGMENT;

/// How many typedefs and qualifiers are looked through for a size.
const MAX_TYPE_DEPTH: usize = 16;

/// The `#dbg_declare` records of each slot.
#[derive(Default)]
pub(super) struct Declarations(FxHashMap<Value, Vec<Record>>);

impl Declarations {
    pub fn new(body: &Body) -> Self {
        let mut found = Self::default();
        let records = body.all_insts().take_while(|_| body.has_records()).flat_map(|inst| body.records(inst));
        for record in records.filter(|&record| body.record(record).kind == RecordKind::Declare) {
            found.0.entry(body.record_operands(record)[0]).or_default().push(record);
        }
        found
    }

    pub fn split(&self, context: &Context, body: &mut Body, alloca: Inst, pieces: &[(Piece, Value)]) {
        let metadata = &context.metadata;
        for &record in self.0.get(&alloca.into()).into_iter().flatten() {
            let data = *body.record(record);
            let is_plain = data.expression.and_then(|expression| metadata.as_expression(expression)) == Some(&[]);
            let Some(bits) = variable_bits(metadata, data.subject).filter(|_| is_plain) else { continue };
            for &(piece, slot) in pieces.iter().filter(|(piece, _)| 8 * (piece.offset + piece.size) <= bits) {
                let fragment = [FRAGMENT, 8 * piece.offset, 8 * piece.size];
                let expression = Some(metadata.expression(if 8 * piece.size == bits { &[] } else { &fragment }));
                let part = body.new_record(RecordData { expression, ..data }, &[slot]);
                body.append_record(alloca, part);
            }
        }
    }
}

fn variable_bits(metadata: &MetadataTable, variable: Metadata) -> Option<u64> {
    let types = std::iter::successors(metadata.as_debug(variable)?.node(Field::Type), |ty| {
        ty.node(Field::BaseType).filter(|_| ty.kind() == DebugKind::DerivedType)
    });
    types.take(MAX_TYPE_DEPTH).map(|ty| ty.number(Field::Size)).find(|&bits| bits > 0)
}
