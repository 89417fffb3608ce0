//! Calls of `llvm.dbg.*`, which are read as debug records.

use bezoar_ir::{Body, Context, Metadata, Position, Record, RecordData, RecordKind, Value, dwarf};
use smallvec::SmallVec;

/// Whether calls of the function called `name` stand for debug records.
#[inline]
pub fn is_debug_intrinsic(name: &[u8]) -> bool {
    name.strip_prefix(b"llvm.dbg.")
        .is_some_and(|rest| matches!(rest, b"value" | b"declare" | b"addr" | b"assign" | b"label"))
}

/// A call of a function for which [`is_debug_intrinsic`] holds.
pub struct DebugCall<'a> {
    pub callee: &'a [u8],
    pub arguments: &'a [Value],
    /// The values of the first argument, if that is a `!DIArgList`.
    pub list: Option<&'a [Value]>,
    pub location: Option<Metadata>,
    pub position: Position,
}

impl DebugCall<'_> {
    /// The record that says the same, not yet placed. `None` for a call that no record can stand for, which only
    /// debug information from before today's format has.
    pub fn to_record(&self, context: &Context, body: &mut Body) -> Option<Record> {
        let (kind, subject, rest) = match (&self.callee[b"llvm.dbg.".len()..], self.arguments) {
            (b"label", &[label]) => (RecordKind::Label, label, &[][..]),
            (b"declare", [_, variable, rest @ ..]) => (RecordKind::Declare, *variable, rest),
            (b"assign", [_, variable, rest @ ..]) => (RecordKind::Assign, *variable, rest),
            (b"value", [_, offset, variable, rest @ ..]) if !rest.is_empty() && context.is_zero(*offset) => {
                (RecordKind::Value, *variable, rest)
            }
            (b"value" | b"addr", [_, variable, rest @ ..]) => (RecordKind::Value, *variable, rest),
            _ => return None,
        };
        let mut operands = SmallVec::<[Value; 4]>::from(self.list.unwrap_or(&self.arguments[..1]));
        let (mut expression, mut assignment) = (None, None);
        match (kind, rest) {
            (RecordKind::Label, _) => operands.clear(),
            (RecordKind::Assign, &[own, id, address, of_address]) => {
                expression = Some(own.as_metadata()?);
                assignment = Some((id.as_metadata()?, of_address.as_metadata()?));
                operands.push(address);
            }
            (RecordKind::Value | RecordKind::Declare, &[own]) => expression = Some(own.as_metadata()?),
            _ => return None,
        }
        if self.callee.ends_with(b"addr") {
            expression = Some(dereferenced(context, expression?)?);
        }
        let data = RecordData {
            kind,
            is_list: self.list.is_some(),
            subject: subject.as_metadata()?,
            expression,
            assignment,
            location: self.location?,
            position: self.position,
        };
        Some(body.new_record(data, &operands))
    }
}

/// The expression that loads from where `expression` points.
fn dereferenced(context: &Context, expression: Metadata) -> Option<Metadata> {
    const DEREFERENCE: u64 = dwarf::OPERATIONS.value(b"DW_OP_deref").unwrap();
    const FRAGMENT: u64 = dwarf::OPERATIONS.value(b"DW_OP_LLVM_fragment").unwrap();
    const STACK_VALUE: u64 = dwarf::OPERATIONS.value(b"DW_OP_stack_value").unwrap();
    let elements = context.metadata.as_expression(expression)?;
    let mut end = 0;
    while let Some(&operation) = elements.get(end).filter(|&&operation| ![FRAGMENT, STACK_VALUE].contains(&operation)) {
        end += 1 + dwarf::operand_count(operation);
    }
    let (computation, suffix) = elements.split_at_checked(end)?;
    Some(context.metadata.expression(&[computation, &[DEREFERENCE], suffix].concat()))
}
