//! Debug records. They hang before instructions and are not instructions, so no pass needs to skip them.

use super::{Body, Span};
use crate::{Inst, Metadata, Position, SideTable, Table, Value};

id! {
    pub struct Record;
}

keywords! {
    pub enum RecordKind {
        Value = "dbg_value",
        Declare = "dbg_declare",
        DeclareValue = "dbg_declare_value",
        Assign = "dbg_assign",
        Label = "dbg_label",
    }
}

/// A debug record without its operands.
///
/// The operands are the values that describe the variable, followed for `#dbg_assign` by the address.
/// An operand is metadata where the text has a node such as `!{}` in a value's place.
#[derive(Clone, Copy, Debug)]
pub struct RecordData {
    pub kind: RecordKind,
    /// Whether the values are written as a `!DIArgList`.
    pub is_list: bool,
    /// The variable, or the label.
    pub subject: Metadata,
    /// `None` only for a label.
    pub expression: Option<Metadata>,
    /// The `!DIAssignID` and the address's expression, for `#dbg_assign`.
    pub assignment: Option<(Metadata, Metadata)>,
    pub location: Metadata,
    pub position: Position,
}

#[derive(Clone, Copy, Debug)]
struct RecordNode {
    data: RecordData,
    operands: Span,
    next: Option<Record>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Records {
    nodes: Table<Record, RecordNode>,
    /// The first and last record before each instruction.
    ends: SideTable<Inst, Option<(Record, Record)>>,
}

impl Body {
    /// Whether the body ever had a debug record.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.nodes.is_empty()
    }

    /// Every record that the body ever had, placed or not. That is quicker than a walk over the instructions.
    pub fn record_ids(&self) -> impl Iterator<Item = Record> + use<> {
        self.records.nodes.ids()
    }

    /// The records that come just before an instruction, in order.
    #[inline]
    pub fn records(&self, inst: Inst) -> impl Iterator<Item = Record> + '_ {
        let first = self.records.ends[inst].map(|(first, _)| first);
        std::iter::successors(first, |&record| self.records.nodes[record].next)
    }

    #[inline]
    pub fn record(&self, record: Record) -> &RecordData {
        &self.records.nodes[record].data
    }

    pub fn record_mut(&mut self, record: Record) -> &mut RecordData {
        &mut self.records.nodes[record].data
    }

    #[inline]
    pub fn record_operands(&self, record: Record) -> &[Value] {
        &self.operands[self.records.nodes[record].operands.range()]
    }

    pub fn record_operands_mut(&mut self, record: Record) -> &mut [Value] {
        &mut self.operands[self.records.nodes[record].operands.range()]
    }

    /// Makes a record that comes before no instruction yet.
    #[inline]
    pub fn new_record(&mut self, data: RecordData, operands: &[Value]) -> Record {
        let operands = Span::append(&mut self.operands, operands);
        self.records.nodes.push(RecordNode { data, operands, next: None })
    }

    /// Makes an unplaced record the last one before `inst`.
    #[inline]
    pub fn append_record(&mut self, inst: Inst, record: Record) {
        let earlier = self.records.ends[inst];
        self.records.nodes[record].next = None;
        self.records.ends[inst] = Some(self.records.join(earlier, (record, record)));
    }

    /// Puts the records of `from` in front of those of `to`.
    #[inline]
    pub fn move_records(&mut self, from: Inst, to: Inst) {
        let Some(moved) = self.records.ends[from] else { return };
        self.records.ends[from] = None;
        let later = self.records.ends[to];
        self.records.ends[to] = Some(later.map_or(moved, |later| self.records.join(Some(moved), later)));
    }

    /// Removes the records before `inst` and returns them, unplaced.
    pub fn take_records(&mut self, inst: Inst) -> Vec<Record> {
        let records: Vec<Record> = self.records(inst).collect();
        if !records.is_empty() {
            self.records.ends[inst] = None;
        }
        records
    }

    pub fn clear_records(&mut self) {
        self.records.nodes.clear();
        self.records.ends.clear();
    }
}

impl Records {
    pub fn map_metadata(&mut self, map: impl Fn(Metadata) -> Metadata) {
        for RecordNode { data, .. } in self.nodes.values_mut() {
            data.subject = map(data.subject);
            data.expression = data.expression.map(&map);
            data.assignment = data.assignment.map(|(id, expression)| (map(id), map(expression)));
            data.location = map(data.location);
        }
    }

    fn join(&mut self, earlier: Option<(Record, Record)>, later: (Record, Record)) -> (Record, Record) {
        let Some((first, last)) = earlier else { return later };
        self.nodes[last].next = Some(later.0);
        (first, later.1)
    }
}
