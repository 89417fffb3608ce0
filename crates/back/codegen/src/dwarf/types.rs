//! The entries of types, and of their members.

use bezoar_ir::{DebugKind, DebugNode, Field, FieldValue, Metadata, MetadataKind};
use gimli::constants::*;

use super::expression::Expression;
use super::tree::{Entry, Tree, Value};
use super::{MAX_SCOPE_DEPTH, Writer, flags};

fn tag_of(node: DebugNode<'_>) -> DwTag {
    DwTag(node.number(Field::Tag) as u16)
}

impl<'a> Writer<'a> {
    pub(super) fn fill_type(&mut self, entry: Entry, node: DebugNode<'a>, depth: usize) {
        use DebugKind::*;
        self.set_type(entry, node.reference(Field::BaseType));
        match (node.kind(), tag_of(node)) {
            (SubroutineType, _) => self.signature(entry, node.list(Field::Types)),
            (Enumerator, _) => {
                self.set_constant(
                    entry,
                    DW_AT_const_value,
                    node.reference(Field::Value),
                    node.number(Field::IsUnsigned) == 0,
                );
            }
            (Subrange | GenericSubrange | SubrangeType, _) => self.subrange(entry, node),
            (BasicType | FixedPointType | StringType, DW_TAG_base_type | DW_TAG_string_type) => {
                self.scalar(entry, node)
            }
            (DerivedType, DW_TAG_member | DW_TAG_variable | DW_TAG_inheritance) => self.member(entry, node),
            (DerivedType, DW_TAG_ptr_to_member_type) => {
                self.set_reference(entry, DW_AT_containing_type, node.reference(Field::ExtraData));
            }
            (CompositeType, DW_TAG_variant_part) => self.variants(entry, node, depth),
            (CompositeType, _) => self.composite(entry, node, depth),
            _ => {}
        }
    }

    /// The result's type, and then the parameters'. A last one that is missing stands for any number more.
    pub(super) fn signature(&mut self, entry: Entry, types: &[Option<Metadata>]) {
        let Some((&result, parameters)) = types.split_first() else { return };
        self.set_type(entry, result);
        for &ty in parameters {
            let parameter = self.tree.add(entry, ty.map_or(DW_TAG_unspecified_parameters, |_| DW_TAG_formal_parameter));
            self.set_type(parameter, ty);
            let flags = ty.and_then(|ty| self.context.metadata.as_debug(ty)).map_or(0, |ty| ty.number(Field::Flags));
            self.set_if(parameter, DW_AT_artificial, flags & flags::ARTIFICIAL != 0);
            if flags & flags::OBJECT_POINTER != 0 {
                self.tree.set(entry, DW_AT_object_pointer, Value::Reference(parameter));
            }
        }
    }

    fn scalar(&mut self, entry: Entry, node: DebugNode<'_>) {
        self.set_nonzero(entry, DW_AT_encoding, node.number(Field::Encoding));
        self.set_number(entry, DW_AT_byte_size, node.number(Field::Size).div_ceil(8));
        self.set_nonzero(entry, DW_AT_bit_size, node.number(Field::DataSize));
        self.set_bound(entry, DW_AT_string_length, node.get(Field::StringLength));
        self.set_bound(entry, DW_AT_string_length, node.get(Field::StringLengthExpression));
        if node.kind() == DebugKind::FixedPointType && node.number(Field::Kind) < 2 {
            let scale = if node.number(Field::Kind) == 0 { DW_AT_binary_scale } else { DW_AT_decimal_scale };
            self.tree.set(entry, scale, Value::Signed(node.number(Field::Factor) as i64));
        }
    }

    pub(super) fn is_signed(&self, ty: Option<DebugNode<'_>>) -> bool {
        let is_transparent = |ty: &DebugNode<'_>| !matches!(tag_of(*ty), DW_TAG_pointer_type | DW_TAG_reference_type);
        let chain = std::iter::successors(ty, |ty| ty.node(Field::BaseType)).take(MAX_SCOPE_DEPTH);
        let encoding = chain.take_while(is_transparent).last().map_or(0, |ty| ty.number(Field::Encoding));
        matches!(DwAte(encoding as u8), DW_ATE_signed | DW_ATE_signed_char)
    }

    /// A number, a variable or an expression.
    #[inline]
    fn set_bound(&mut self, entry: Entry, name: DwAt, bound: FieldValue) {
        match bound {
            FieldValue::Null => {}
            FieldValue::Number(number) => self.tree.set(entry, name, Value::Signed(number as i64)),
            FieldValue::Metadata(id) => self.set_computed_bound(entry, name, id),
        }
    }

    fn set_computed_bound(&mut self, entry: Entry, name: DwAt, id: Metadata) {
        match self.context.metadata.kind(id) {
            MetadataKind::Expression(elements) => {
                if let Some(expression) = self.operations(Expression::default(), elements) {
                    self.set_expression(entry, name, expression);
                }
            }
            MetadataKind::Constant(_) => self.set_constant(entry, name, Some(id), true),
            _ => self.set_reference(entry, name, Some(id)),
        }
    }

    fn subrange(&mut self, entry: Entry, node: DebugNode<'_>) {
        if node.kind() != DebugKind::SubrangeType {
            let index_type = self.index_type();
            self.tree.set(entry, DW_AT_type, Value::Reference(index_type));
        }
        let count = node.get(Field::Count);
        let is_open = count == FieldValue::Number(u64::MAX)
            || self.integer(node.reference(Field::Count)).is_some_and(|it| it.is_all_ones());
        self.set_bound(entry, DW_AT_count, if is_open { FieldValue::Null } else { count });
        self.set_bound(entry, DW_AT_lower_bound, node.get(Field::LowerBound));
        self.set_bound(entry, DW_AT_upper_bound, node.get(Field::UpperBound));
        self.set_bound(entry, DW_AT_byte_stride, node.get(Field::Stride));
    }

    fn index_type(&mut self) -> Entry {
        if let Some(entry) = self.index_type {
            return entry;
        }
        let entry = self.tree.add(Tree::root(), DW_TAG_base_type);
        self.tree.set(entry, DW_AT_name, Value::ShortString(*b"__index\0"));
        self.set_number(entry, DW_AT_encoding, DW_ATE_unsigned.0.into());
        self.set_number(entry, DW_AT_byte_size, 8);
        *self.index_type.insert(entry)
    }

    fn member(&mut self, entry: Entry, node: DebugNode<'_>) {
        let (flags, offset) = (node.number(Field::Flags), node.number(Field::Offset));
        if flags & flags::STATIC_MEMBER != 0 {
            self.set_if(entry, DW_AT_external, true);
            self.set_if(entry, DW_AT_declaration, true);
            let is_signed = self.is_signed(node.node(Field::BaseType));
            self.set_constant(entry, DW_AT_const_value, node.reference(Field::ExtraData), is_signed);
        } else if flags & flags::BIT_FIELD != 0 {
            self.set_number(entry, DW_AT_bit_size, node.number(Field::Size));
            self.set_number(entry, DW_AT_data_bit_offset, offset);
        } else if tag_of(node) == DW_TAG_inheritance && flags & flags::VIRTUAL != 0 {
            // The base's distance is stored this many bytes before the object's virtual table.
            let mut offset_of_base = Expression::default();
            offset_of_base.op(DW_OP_dup);
            offset_of_base.op(DW_OP_deref);
            offset_of_base.unsigned(offset);
            offset_of_base.op(DW_OP_minus);
            offset_of_base.op(DW_OP_deref);
            offset_of_base.op(DW_OP_plus);
            self.set_expression(entry, DW_AT_data_member_location, offset_of_base);
            self.set_number(entry, DW_AT_virtuality, DW_VIRTUALITY_virtual.0.into());
        } else {
            self.set_number(entry, DW_AT_data_member_location, offset / 8);
        }
    }

    fn composite(&mut self, entry: Entry, node: DebugNode<'a>, depth: usize) {
        let flags = node.number(Field::Flags);
        let is_sized = tag_of(node) != DW_TAG_array_type || flags & flags::VECTOR != 0;
        if is_sized && flags & flags::DECLARATION == 0 {
            self.set_number(entry, DW_AT_byte_size, node.number(Field::Size).div_ceil(8));
        }
        for (bit, convention) in
            [(flags::TYPE_PASS_BY_VALUE, DW_CC_pass_by_value), (flags::TYPE_PASS_BY_REFERENCE, DW_CC_pass_by_reference)]
        {
            if flags & bit != 0 {
                self.set_number(entry, DW_AT_calling_convention, convention.0.into());
            }
        }
        self.set_reference(entry, DW_AT_containing_type, node.reference(Field::VtableHolder));
        self.set_bound(entry, DW_AT_data_location, node.get(Field::DataLocation));
        self.set_bound(entry, DW_AT_associated, node.get(Field::Associated));
        self.set_bound(entry, DW_AT_allocated, node.get(Field::Allocated));
        self.set_bound(entry, DW_AT_rank, node.get(Field::Rank));
        for (id, element) in self.nodes(node, Field::Elements) {
            let is_named_elsewhere =
                element.kind() == DebugKind::Subprogram || element.number(Field::Flags) & flags::STATIC_MEMBER != 0;
            _ = if is_named_elsewhere { self.entry(id) } else { self.child(entry, element, depth) };
        }
    }

    /// The alternatives of a tagged union, such as an enum of Rust.
    fn variants(&mut self, entry: Entry, node: DebugNode<'a>, depth: usize) {
        let discriminator = node.node(Field::Discriminator);
        if let Some(member) = discriminator.and_then(|member| self.child(entry, member, depth)) {
            self.tree.set(entry, DW_AT_discr, Value::Reference(member));
        }
        let is_signed = self.is_signed(discriminator);
        for (_, member) in self.nodes(node, Field::Elements) {
            let variant = self.tree.add(entry, DW_TAG_variant);
            self.set_constant(variant, DW_AT_discr_value, member.reference(Field::ExtraData), is_signed);
            self.child(variant, member, depth);
        }
    }
}
