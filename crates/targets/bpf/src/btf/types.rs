//! Translates the types of debug information to those of BTF, which has only the types of C.

use bezoar_ir::{Context, DebugKind, DebugNode, Field, Metadata};
use rustc_hash::FxHashMap;

use super::table::{Kind, Record, Table};
use crate::debug_types;

/// The most members that a record can count.
const MAX_MEMBERS: usize = u16::MAX as usize;

pub struct Types<'a> {
    context: &'a Context,
    pub table: Table,
    numbers: FxHashMap<Metadata, u32>,
    /// Types that have a number but no record yet. They refer to each other too deeply for recursion.
    pending: Vec<(DebugNode<'a>, u32)>,
    index_type: Option<u32>,
}

impl<'a> Types<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, table: Table::new(), numbers: FxHashMap::default(), pending: Vec::new(), index_type: None }
    }

    pub fn number(&mut self, ty: Option<Metadata>) -> u32 {
        let mut node = ty.and_then(|ty| Some((ty, self.context.metadata.as_debug(ty)?)));
        if let Some((_, atomic)) = node.filter(|node| debug_types::tag_of(node.1) == debug_types::ATOMIC) {
            node = atomic.reference(Field::BaseType).zip(atomic.node(Field::BaseType));
        }
        let Some((id, node)) = node else { return 0 };
        *self.numbers.entry(id).or_insert_with(|| {
            let number = self.table.add(Record::default());
            self.pending.push((node, number));
            number
        })
    }

    pub fn complete(&mut self) {
        while let Some((node, number)) = self.pending.pop() {
            self.table.records[number as usize - 1] = self.record(node, number);
        }
    }

    fn record(&mut self, node: DebugNode<'a>, number: u32) -> Record {
        let (size, base) = (node.number(Field::Size).div_ceil(8) as u32, node.reference(Field::BaseType));
        let mut qualified = |kind| Record::new(kind, 0, self.number(base));
        match debug_types::tag_of(node) {
            _ if node.kind() == DebugKind::SubroutineType => self.prototype(node.list(Field::Types), &|_| None),
            debug_types::CONSTANT => qualified(Kind::Constant),
            debug_types::VOLATILE => qualified(Kind::Volatile),
            debug_types::RESTRICT => qualified(Kind::Restrict),
            debug_types::POINTER | debug_types::REFERENCE | debug_types::TEMPORARY => {
                let target = self.number(base);
                let tagged = self
                    .annotations(node, b"btf_type_tag")
                    .fold(target, |ty, tag| self.add_named(Kind::TypeTag, tag, ty));
                Record::new(Kind::Pointer, 0, tagged)
            }
            debug_types::TYPEDEF => {
                self.add_tags(node, number, None);
                Record::new(Kind::Typedef, self.table.identifier(node.string(Field::Name)), self.number(base))
            }
            debug_types::BASE if matches!(size, 1 | 2 | 4 | 8 | 16) => self.scalar(node, size),
            debug_types::ARRAY => self.array(node),
            debug_types::ENUMERATION if matches!(size, 1 | 2 | 4 | 8) => self.enumeration(node, size),
            _ => self.composite(node, number, size),
        }
    }

    fn add_named(&mut self, kind: Kind, name: &[u8], ty: u32) -> u32 {
        let name = self.table.string(name);
        self.table.add(Record::new(kind, name, ty))
    }

    fn annotations(&self, node: DebugNode<'a>, key: &'static [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let metadata = &self.context.metadata;
        let part = move |pair, index| metadata.as_string(metadata.operand(pair, index)?);
        node.list(Field::Annotations)
            .iter()
            .flatten()
            .filter(move |&&pair| part(pair, 0) == Some(key))
            .filter_map(move |&pair| part(pair, 1))
    }

    /// Adds the `btf_decl_tag`s of a declaration, or of its member or parameter.
    pub fn add_tags(&mut self, node: DebugNode<'a>, owner: u32, part: Option<usize>) {
        for tag in self.annotations(node, b"btf_decl_tag") {
            let number = self.add_named(Kind::DeclarationTag, tag, owner);
            self.table.records[number as usize - 1].rest.push(part.map_or(u32::MAX, |index| index as u32));
        }
    }

    fn scalar(&mut self, node: DebugNode<'_>, size: u32) -> Record {
        const SIGNED: u32 = 1;
        const BOOLEAN: u32 = 4;
        let name = self.table.string(node.string(Field::Name));
        let encoding = match debug_types::encoding(node) {
            "float" if size > 1 => return Record::new(Kind::Float, name, size),
            "boolean" => BOOLEAN,
            _ if debug_types::is_signed(node) => SIGNED,
            _ => 0,
        };
        Record { rest: vec![encoding << 24 | (8 * size)], ..Record::new(Kind::Integer, name, size) }
    }

    fn array(&mut self, node: DebugNode<'a>) -> Record {
        let index_type = match self.index_type {
            Some(known) => known,
            None => {
                let name = self.table.string(b"__ARRAY_SIZE_TYPE__");
                *self
                    .index_type
                    .insert(self.table.add(Record { rest: vec![32], ..Record::new(Kind::Integer, name, 4) }))
            }
        };
        let array = |element, length: u64| Record {
            rest: vec![element, index_type, length as u32],
            ..Record::new(Kind::Array, 0, 0)
        };
        let (element, mut lengths) =
            (self.number(node.reference(Field::BaseType)), debug_types::lengths(self.context, node));
        let outermost = lengths.next().unwrap_or(0);
        array(lengths.rev().fold(element, |element, length| self.table.add(array(element, length))), outermost)
    }

    fn elements(&self, node: DebugNode<'a>) -> impl Iterator<Item = DebugNode<'a>> + use<'a> {
        let metadata = &self.context.metadata;
        node.list(Field::Elements).iter().filter_map(move |&element| metadata.as_debug(element?)).take(MAX_MEMBERS)
    }

    fn enumeration(&mut self, node: DebugNode<'a>, size: u32) -> Record {
        let kind = if size == 8 { Kind::WideEnumeration } else { Kind::Enumeration };
        let mut record = Record {
            flag: debug_types::is_signed(node),
            ..Record::new(kind, self.table.identifier(node.string(Field::Name)), size)
        };
        for enumerator in self.elements(node) {
            let value = enumerator
                .reference(Field::Value)
                .and_then(|it| self.context.as_int(self.context.metadata.as_constant(it)?));
            let value = value.map_or(0, |int| {
                if enumerator.number(Field::IsUnsigned) != 0 {
                    int.low_bits()
                } else {
                    int.resize_signed(64).low_bits()
                }
            });
            record.rest.extend([self.table.identifier(enumerator.string(Field::Name)), value as u32]);
            if size == 8 {
                record.rest.push((value >> 32) as u32);
            }
            record.count += 1;
        }
        record
    }

    /// Anything that C has no word for is a struct without members, such as an enum of Rust that carries data.
    fn composite(&mut self, node: DebugNode<'a>, number: u32, size: u32) -> Record {
        let (name, is_union) =
            (self.table.identifier(node.string(Field::Name)), debug_types::tag_of(node) == debug_types::UNION);
        if debug_types::has_flag(node, "DIFlagFwdDecl") && name != 0 {
            return Record { flag: is_union, ..Record::new(Kind::Forward, name, 0) };
        }
        let is_record =
            matches!(debug_types::tag_of(node), debug_types::STRUCT | debug_types::CLASS | debug_types::UNION);
        let is_field = |member: &DebugNode<'_>| {
            is_record
                && debug_types::tag_of(*member) == debug_types::MEMBER
                && !debug_types::has_flag(*member, "DIFlagStaticMember")
        };
        let mut members: Vec<_> = self.elements(node).filter(is_field).collect();
        members.sort_by_key(|member| member.number(Field::Offset));
        let flag = members.iter().any(|&member| debug_types::is_bit_field(member));
        let kind = if is_union { Kind::Union } else { Kind::Struct };
        let mut record = Record { flag, count: members.len(), ..Record::new(kind, name, size) };
        self.add_tags(node, number, None);
        for (index, member) in members.into_iter().enumerate() {
            let bits = if debug_types::is_bit_field(member) { member.number(Field::Size) } else { 0 };
            let (name, ty) =
                (self.table.identifier(member.string(Field::Name)), self.number(member.reference(Field::BaseType)));
            record.rest.extend([name, ty, (bits << 24 | member.number(Field::Offset)) as u32]);
            self.add_tags(member, number, Some(index));
        }
        record
    }

    /// `types` are the result's and then the parameters'.
    pub fn prototype(&mut self, types: &[Option<Metadata>], name: &dyn Fn(usize) -> Option<Vec<u8>>) -> Record {
        let mut record = Record::new(Kind::Prototype, 0, self.number(types.first().copied().flatten()));
        for (index, &ty) in types.iter().skip(1).take(MAX_MEMBERS).enumerate() {
            record
                .rest
                .extend([self.table.identifier(&ty.and_then(|_| name(index)).unwrap_or_default()), self.number(ty)]);
            record.count += 1;
        }
        record
    }
}
