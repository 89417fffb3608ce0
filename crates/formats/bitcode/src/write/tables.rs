//! The module's tables of types, attributes and names.

use bezoar_ir::{
    Attachment, AttributeKind, AttributeSet, AttributeValue, FloatKind, Id, Int, Metadata, Type, TypeKind,
};

use super::fields;
use super::numbering::{Numbering, Numbers};
use super::stream::Stream;
use crate::codes::{self, FUNCTION_ATTRIBUTES, MEMORY_VERSION_SHIFT, attribute, block, types::*};

/// The one kind of record in the tables of bundle tags and of scopes.
const ENTRY: u32 = 1;

impl Numbering<'_> {
    pub fn write_tables(&self, stream: &mut Stream) {
        let context = self.context;
        stream.fill_block(block::TYPES, |stream| {
            stream.record(COUNT, &[self.types.count()]);
            self.types.items.iter().for_each(|&ty| self.write_type(stream, ty));
        });
        self.write_attributes(stream);
        stream.fill_block(block::ATTACHMENT_KINDS, |stream| {
            // A reader orders the kinds that it does not know as they come here.
            let mut kinds: Vec<_> =
                self.attachments.items.iter().map(|&kind| Attachment { kind, node: Metadata::new(0) }).collect();
            context.metadata.sort_attachments(&mut kinds);
            kinds.iter().for_each(|it| {
                stream.numbered_text(
                    codes::metadata::KIND,
                    self.attachments.of(it.kind),
                    context.metadata.attachment_name(it.kind),
                )
            });
        });
        stream.fill_block(block::BUNDLE_TAGS, |stream| {
            self.bundle_tags.items.iter().for_each(|&tag| stream.text(ENTRY, context.text(tag)))
        });
        stream.fill_block(block::SYNC_SCOPES, |stream| {
            self.scopes.items.iter().for_each(|&scope| stream.text(ENTRY, context.sync_scope_name(scope)))
        });
    }

    fn write_type(&self, stream: &mut Stream, ty: Type) {
        let listed = |head: &[u64], parts: &[Type]| {
            head.iter().copied().chain(parts.iter().map(|&part| self.ty(part))).collect::<Vec<_>>()
        };
        let (code, fields) = match self.context.type_kind(ty) {
            TypeKind::Void => (VOID, vec![]),
            TypeKind::Label => (LABEL, vec![]),
            TypeKind::Metadata => (METADATA, vec![]),
            TypeKind::Token => (TOKEN, vec![]),
            TypeKind::X86Amx => (X86_AMX, vec![]),
            TypeKind::Int(width) => (INTEGER, vec![width.into()]),
            TypeKind::Float(kind) => (float_code(kind), vec![]),
            TypeKind::Pointer(space) => (POINTER, vec![space.into()]),
            TypeKind::Array { element, length } => (ARRAY, listed(&[length], &[element])),
            TypeKind::Vector(vector) => {
                (VECTOR, vec![vector.lanes.into(), self.ty(vector.element), vector.scalable.into()])
            }
            TypeKind::Function(function) => {
                (FUNCTION, listed(&[function.variadic.into(), self.ty(function.result)], &function.parameters))
            }
            TypeKind::Struct(structure) => {
                structure.name.iter().filter(|name| !name.is_empty()).for_each(|name| stream.text(NAME, name));
                let code = if structure.is_opaque() {
                    OPAQUE_STRUCT
                } else {
                    structure.name.as_ref().map_or(LITERAL_STRUCT, |_| NAMED_STRUCT)
                };
                (code, listed(&[structure.is_packed().into()], structure.fields()))
            }
            TypeKind::Target(target) => {
                stream.text(NAME, &target.name);
                (
                    TARGET,
                    listed(&[target.types.len() as u64], &target.types)
                        .into_iter()
                        .chain(target.integers.iter().map(|&it| it.into()))
                        .collect(),
                )
            }
        };
        stream.record(code, &fields);
    }

    fn write_attributes(&self, stream: &mut Stream) {
        let (mut groups, mut lists) = (Numbers::<(u64, AttributeSet)>::default(), Stream::new());
        for data in self.attribute_lists.items[1..].iter().map(|&list| self.context.attribute_list_data(list)) {
            let targets = [(FUNCTION_ATTRIBUTES, data.function), (0, data.result)]
                .into_iter()
                .chain((1..).zip(data.parameters.iter().copied()));
            let number = |group| (groups.add(group), groups.biased(Some(group))).1;
            lists.record(
                attribute::LIST,
                &targets.filter(|group| group.1 != AttributeSet::EMPTY).map(number).collect::<Vec<_>>(),
            );
        }
        stream.fill_block(block::ATTRIBUTE_GROUPS, |stream| {
            for (number, &(target, set)) in (1..).zip(&groups.items) {
                let attributes = self.context.attributes(set);
                let mut record: Vec<u64> = [number, target]
                    .into_iter()
                    .chain(attributes.iter().flat_map(|(kind, value)| self.attribute(kind, value)))
                    .collect();
                for (key, value) in attributes.strings() {
                    record.push(if value.is_empty() { attribute::KEY } else { attribute::KEY_AND_VALUE }.into());
                    record.extend(
                        [key, value][..if value.is_empty() { 1 } else { 2 }]
                            .iter()
                            .flat_map(|text| text.iter().chain(&[0]))
                            .map(|&byte| u64::from(byte)),
                    );
                }
                stream.record(attribute::GROUP, &record);
            }
        });
        stream.block(block::ATTRIBUTE_LISTS, lists);
    }

    fn attribute(&self, kind: AttributeKind, value: &AttributeValue) -> Vec<u64> {
        let (form, fields) = match *value {
            AttributeValue::None => (attribute::PLAIN, vec![]),
            AttributeValue::Type(ty) => (attribute::TYPE, vec![self.ty(ty)]),
            AttributeValue::Number(number) => {
                (attribute::NUMBER, vec![number | u64::from(kind == AttributeKind::Memory) << MEMORY_VERSION_SHIFT])
            }
            AttributeValue::Range(low, high) => (
                attribute::RANGE,
                fields::range([low, high].map(|end| self.context.as_int(end).unwrap_or(Int::zero(1)))),
            ),
            AttributeValue::Ranges(ref ranges) => (
                attribute::RANGES,
                [ranges.len() as u64, 64]
                    .into_iter()
                    .chain(ranges.iter().flat_map(|&(low, high)| [low, high].map(fields::signed)))
                    .collect(),
            ),
        };
        [vec![form.into(), codes::ATTRIBUTES.code(kind)], fields].concat()
    }
}

fn float_code(kind: FloatKind) -> u32 {
    match kind {
        FloatKind::Half => HALF,
        FloatKind::BFloat => BFLOAT,
        FloatKind::Float => FLOAT,
        FloatKind::Double => DOUBLE,
        FloatKind::X86Fp80 => X86_FP80,
        FloatKind::Fp128 => FP128,
        FloatKind::PpcFp128 => PPC_FP128,
    }
}
