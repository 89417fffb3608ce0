//! The specialised nodes of debug information, printed by their schema.

use bezoar_ir::dwarf::{self, Names};
use bezoar_ir::{Constant, DebugKind, DebugNode, Field, FieldType, FieldValue, Metadata, MetadataKind};

use super::printer::Printer;

const SIGNED_CONSTANT: u64 = dwarf::OPERATIONS.value(b"DW_OP_consts").unwrap();
const CONVERT: u64 = dwarf::OPERATIONS.value(b"DW_OP_LLVM_convert").unwrap();
const RATIONAL: u64 = dwarf::FIXED_POINT_KINDS.value(b"Rational").unwrap();
const VIRTUALITY: u64 = 3;
const ACCESS: u64 = dwarf::FLAGS.value(b"DIFlagPublic").unwrap();
const INHERITANCE: u64 = dwarf::FLAGS.value(b"DIFlagVirtualInheritance").unwrap();
const INDIRECT_VIRTUAL_BASE: u64 = dwarf::FLAGS.value(b"DIFlagIndirectVirtualBase").unwrap();

/// The fields that are printed at their defaults because of what others hold.
#[inline]
fn implied_fields(node: DebugNode<'_>) -> u32 {
    use Field::*;
    let set = |fields: &[Field]| fields.iter().filter_map(|&field| node.kind().index_of(field)).map(|at| 1 << at).sum();
    match node.kind() {
        DebugKind::Subprogram if node.number(SubprogramFlags) & VIRTUALITY != 0 => set(&[VirtualIndex]),
        DebugKind::FixedPointType if node.number(Kind) == RATIONAL => set(&[Numerator, Denominator]),
        DebugKind::DerivedType if node.stated() >= set(&[PtrAuthKey]) => {
            set(&[PtrAuthIsAddressDiscriminated, PtrAuthIsaPointer, PtrAuthAuthenticatesNullValues])
        }
        _ => 0,
    }
}

impl Printer<'_> {
    /// All that follows the `!`.
    pub fn debug_node(&mut self, node: DebugNode<'_>) {
        self.put(node.kind().keyword());
        self.put("(");
        let fields = node.values(node.kind().always_printed_fields() | implied_fields(node));
        self.list(fields, |printer, (schema, value)| {
            printer.field_name(schema.field);
            match (schema.ty, value) {
                (FieldType::Unsigned(_), FieldValue::Number(number)) => printer.number(number),
                (FieldType::Metadata, FieldValue::Metadata(metadata)) => printer.metadata(metadata),
                (ty, FieldValue::Number(number)) => printer.number_field(ty, number),
                (ty, FieldValue::Metadata(metadata)) => printer.metadata_field(node, ty, metadata),
                (FieldType::String | FieldType::OptionalString, FieldValue::Null) => printer.put("\"\""),
                (FieldType::Integer, FieldValue::Null) => printer.put("0"),
                (_, FieldValue::Null) => printer.put("null"),
            }
        });
        self.put(")");
    }

    /// Those of locations are most of all, and are quicker to copy at a known length.
    #[inline]
    fn field_name(&mut self, field: Field) {
        match field {
            Field::Line => self.put("line: "),
            Field::Column => self.put("column: "),
            Field::Scope => self.put("scope: "),
            Field::InlinedAt => self.put("inlinedAt: "),
            _ => {
                self.put(field.keyword());
                self.put(": ");
            }
        }
    }

    fn number_field(&mut self, ty: FieldType, number: u64) {
        match ty {
            FieldType::Signed(_) | FieldType::Bound => self.signed(number as i64),
            FieldType::Boolean => self.put(if number == 0 { "false" } else { "true" }),
            FieldType::Named(names, _) => self.named_number(names, number),
            FieldType::Flags(names) => self.debug_flags(names, number),
            _ => self.number(number),
        }
    }

    fn metadata_field(&mut self, node: DebugNode<'_>, ty: FieldType, metadata: Metadata) {
        match (ty, self.context.metadata.kind(metadata)) {
            (FieldType::String | FieldType::OptionalString, MetadataKind::String(bytes)) => self.string(bytes),
            (FieldType::Operands, MetadataKind::Tuple(operands)) => self.tuple_operands(operands),
            (FieldType::ExpressionBound, MetadataKind::Expression(&[SIGNED_CONSTANT, bound])) => {
                self.signed(bound as i64);
            }
            (FieldType::Integer | FieldType::Bound | FieldType::Size, MetadataKind::Constant(constant)) => {
                self.integer(constant, !matches!(ty, FieldType::Size) && node.number(Field::IsUnsigned) == 0);
            }
            _ => self.metadata(metadata),
        }
    }

    /// A bare number, even of type `i1`.
    pub fn integer(&mut self, constant: Constant, signed: bool) {
        match self.context.as_int(constant) {
            Some(int) => match int.to_i64() {
                Some(number) if signed || number >= 0 => self.signed(number),
                _ => self.display(if signed { int.to_signed() } else { int.to_unsigned() }),
            },
            None => self.typed_constant(constant),
        }
    }

    fn named_number(&mut self, names: &Names, number: u64) {
        match names.name(number) {
            Some(name) => {
                self.put(names.prefix);
                self.put(name);
            }
            None => self.number(number),
        }
    }

    fn debug_flags(&mut self, names: &Names, flags: u64) {
        let mut parts = smallvec::SmallVec::<[u64; 8]>::new();
        if std::ptr::eq(names, &dwarf::FLAGS) {
            parts.extend([flags & ACCESS, flags & INHERITANCE]);
            if flags & INDIRECT_VIRTUAL_BASE == INDIRECT_VIRTUAL_BASE {
                parts.push(INDIRECT_VIRTUAL_BASE);
            }
        }
        let (mut left, mut unnamed) = (flags - parts.iter().sum::<u64>(), 0);
        while left != 0 {
            let bit = 1 << left.trailing_zeros();
            left -= bit;
            if names.name(bit).is_some() { parts.push(bit) } else { unnamed |= bit }
        }
        parts.push(unnamed);
        self.put_if(flags == 0, "0");
        self.separated(" | ", parts.into_iter().filter(|&part| part != 0), |printer, part| {
            printer.named_number(names, part);
        });
    }

    pub fn debug_expression(&mut self, mut elements: &[u64]) {
        self.put("!DIExpression(");
        let operations = std::iter::from_fn(|| {
            let (&operation, rest) = elements.split_first()?;
            let arguments;
            (arguments, elements) = rest.split_at(dwarf::operand_count(operation).min(rest.len()));
            Some((operation, arguments))
        });
        self.list(operations, |printer, (operation, arguments)| {
            printer.named_number(&dwarf::OPERATIONS, operation);
            for (index, &argument) in arguments.iter().enumerate() {
                printer.put(", ");
                match (operation, index) {
                    (CONVERT, 1) => printer.named_number(&dwarf::ENCODINGS, argument),
                    _ => printer.number(argument),
                }
            }
        });
        self.put(")");
    }
}
