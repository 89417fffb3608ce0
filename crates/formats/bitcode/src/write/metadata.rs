//! The module's block of metadata.

use bezoar_ir::{Attachment, DebugNode, Field, FieldValue, Int, MetadataKind};

use super::fields;
use super::numbering::Numbering;
use super::references::plain;
use super::stream::Stream;
use crate::codes::metadata::*;
use crate::debug_layout::{DebugLayout, LANGUAGE_IS_NAME, POINTER_AUTHENTICATION, Slot};

const EXPRESSION_VERSION: u64 = 3;

impl Numbering<'_> {
    pub fn write_metadata(&self, stream: &mut Stream) {
        let (context, table, mut record) = (self.context, &self.context.metadata, Vec::new());
        self.write_strings(stream);
        for &metadata in &self.nodes.items {
            let distinct = u64::from(table.is_distinct(metadata));
            record.clear();
            let code = match table.kind(metadata) {
                MetadataKind::Constant(constant) => {
                    record.extend([self.ty(context.constant_type(constant)), self.values.of(constant)]);
                    VALUE
                }
                MetadataKind::Tuple(operands) => {
                    record.extend(operands.iter().map(|&operand| self.optional_metadata(operand)));
                    if distinct == 0 { TUPLE } else { DISTINCT_TUPLE }
                }
                MetadataKind::Expression(elements) => {
                    record.extend([EXPRESSION_VERSION << 1 | distinct].iter().chain(elements));
                    EXPRESSION
                }
                MetadataKind::Debug(node) => self.debug_node(node, distinct, &mut record),
                MetadataKind::String(_) | MetadataKind::Undefined => unreachable!("neither is numbered as a node"),
            };
            stream.record(code, &record);
        }
        for named in &table.named {
            stream.text(NAME, &named.name);
            stream.record(NAMED, &named.operands.iter().map(|&node| self.metadata(node)).collect::<Vec<_>>());
        }
        for &global in self
            .globals
            .iter()
            .filter(|&&global| self.module.bodies[global].is_none() && !context.globals[global].attachments.is_empty())
        {
            stream.record(
                GLOBAL_ATTACHMENT,
                &self.attachment_fields(Some(self.values.of(global.into())), &context.globals[global].attachments),
            );
        }
    }

    pub fn attachment_fields(&self, owner: Option<u64>, attachments: &[Attachment]) -> Vec<u64> {
        owner
            .into_iter()
            .chain(attachments.iter().flat_map(|it| [self.attachments.of(it.kind), self.metadata(it.node)]))
            .collect()
    }

    fn write_strings(&self, stream: &mut Stream) {
        let (strings, mut lengths) =
            (self.strings.items.iter().filter_map(|&string| self.context.metadata.as_string(string)), Stream::new());
        strings.clone().for_each(|string| lengths.variable(string.len() as u64, 6));
        let mut blob = lengths.into_bytes();
        let offset = blob.len() as u64;
        strings.for_each(|string| blob.extend(string));
        if offset > 0 {
            stream.blob(STRINGS, &[self.strings.count(), offset], &blob);
        }
    }

    fn debug_node(&self, node: DebugNode<'_>, distinct: u64, record: &mut Vec<u64>) -> u32 {
        let (context, layout) = (self.context, DebugLayout::of_kind(node.kind()));
        let integer = |field| {
            node.reference(field)
                .and_then(|it| context.as_int(context.metadata.as_constant(it)?))
                .unwrap_or(Int::zero(1))
        };
        let optional = |field| if let FieldValue::Number(number) = node.get(field) { Some(number) } else { None };
        record.push(
            distinct
                | layout.version
                | layout.sizes_are_metadata
                | layout.flag.map_or(0, |field| node.number(field) << 1),
        );
        for &slot in layout.slots {
            match slot {
                Slot::Plain(field) => record.push(match plain(context, node, field) {
                    FieldValue::Null => 0,
                    FieldValue::Number(number) => number,
                    FieldValue::Metadata(metadata) => self.metadata(metadata) + 1,
                }),
                Slot::Index(field) => record.push(self.optional_metadata(node.reference(field)) - 1),
                Slot::Biased(field) => record.push(optional(field).map_or(0, |number| number + 1)),
                Slot::Unless(field, none) => record.push(optional(field).unwrap_or(none)),
                Slot::Unused => record.push(0),
                Slot::PointerAuthentication => record
                    .push(POINTER_AUTHENTICATION.iter().map(|&(field, lowest, _)| node.number(field) << lowest).sum()),
                Slot::Language => record.push(
                    optional(Field::SourceLanguageName)
                        .map_or(node.number(Field::Language), |name| name | LANGUAGE_IS_NAME),
                ),
                Slot::Width => record.push(integer(Field::Value).width().into()),
                Slot::Words(field) => record.extend(fields::words(&integer(field))),
                Slot::CountedWords(field) => {
                    let words = fields::words(&integer(field));
                    record.extend(
                        [(words.len() as u64) << 32 | u64::from(integer(field).width())].into_iter().chain(words),
                    );
                }
                Slot::Operands(field) => {
                    record.extend(node.list(field).iter().map(|&operand| self.optional_metadata(operand)))
                }
            }
        }
        layout.code
    }
}
