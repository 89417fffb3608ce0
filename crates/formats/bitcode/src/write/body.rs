//! The block of a function, around the records of its instructions.

use bezoar_ir::*;

use super::constants::ConstantWriter;
use super::numbering::{Numbering, Numbers, metadata_operands};
use super::references::parts;
use super::stream::Stream;
use crate::codes::{self, block, function, metadata, names};

pub struct BodyWriter<'a> {
    pub numbering: &'a Numbering<'a>,
    pub context: &'a Context,
    pub body: &'a Body,
    pub stream: Stream,
    /// Of the record being written.
    pub fields: Vec<u64>,
    /// The number that the next instruction's value gets.
    pub next: u64,
    /// Those that the module has not, each with the type that it is called as if it is inline assembly.
    constants: Numbers<(Constant, Option<Type>)>,
    insts: SideTable<Inst, u64>,
    blocks: SideTable<Block, u64>,
    /// The function's metadata: its wrapped values, and then its lists of them.
    wrapped: Numbers<Value>,
    lists: Numbers<&'a [Value]>,
}

/// The values that describe a record's variable, and the address of a `#dbg_assign`.
fn described(body: &Body, record: Record) -> (&[Value], Option<Value>) {
    let operands = body.record_operands(record);
    match operands.split_last() {
        Some((&address, values)) if body.record(record).assignment.is_some() => (values, Some(address)),
        _ => (operands, None),
    }
}

pub fn write(numbering: &Numbering<'_>, global: Global, body: &Body) -> Stream {
    let (fields, constants, insts, blocks, wrapped, lists) = Default::default();
    let mut writer = BodyWriter {
        numbering,
        context: numbering.context,
        body,
        stream: Stream::new(),
        fields,
        next: 0,
        constants,
        insts,
        blocks,
        wrapped,
        lists,
    };
    writer.number();
    writer.stream.record(function::BLOCK_COUNT, &[body.blocks().count() as u64]);
    writer.inner_block(block::CONSTANTS, |writer, stream| {
        ConstantWriter { numbering, number_of: |constant: Constant| writer.value(constant.into()) }
            .write(stream, writer.constants.items.iter().copied());
    });
    writer.inner_block(block::METADATA, BodyWriter::own_metadata);
    let mut last_location = None;
    for inst in body.all_insts() {
        writer.instruction(inst);
        writer.next += u64::from(body[inst].ty != Type::VOID);
        body.location(inst).inspect(|&location| writer.location(location, last_location.replace(location)));
        body.records(inst).for_each(|record| writer.debug_record(record));
    }
    writer.inner_block(block::VALUE_NAMES, BodyWriter::names);
    writer.inner_block(block::ATTACHMENTS, |writer, stream| {
        let own = (None, &writer.context.globals[global].attachments[..]);
        for (index, attachments) in [own]
            .into_iter()
            .chain((0..).map(Some).zip(body.all_insts().map(|inst| body.attachments(inst))))
            .filter(|it| !it.1.is_empty())
        {
            stream.record(metadata::ATTACHMENT, &numbering.attachment_fields(index, attachments));
        }
    });
    writer.stream
}

impl<'a> BodyWriter<'a> {
    fn inner_block(&mut self, id: u32, fill: impl FnOnce(&Self, &mut Stream)) {
        let mut contents = Stream::new();
        fill(self, &mut contents);
        self.stream.block(id, contents);
    }

    fn number(&mut self) {
        let (context, body) = (self.context, self.body);
        for inst in body.all_insts() {
            let call = body.as_call(context, inst);
            body.operands(inst)
                .iter()
                .filter_map(|operand| operand.as_constant())
                .for_each(|constant| self.add_constant(constant, call.as_ref().map(|call| call.site.ty)));
            let wrapped = call
                .iter()
                .flat_map(|call| metadata_operands(context, call))
                .chain(body.records(inst).flat_map(|record| body.record_operands(record)).copied());
            wrapped
                .filter(|value| value.as_constant().is_none() && value.as_metadata().is_none())
                .for_each(|value| _ = self.wrapped.add(value));
            body.records(inst)
                .filter(|&record| body.record(record).is_list)
                .for_each(|record| _ = self.lists.add(described(body, record).0));
        }
        self.next = self.numbering.values.count() + body.parameters.len() as u64 + self.constants.count();
        (self.next..)
            .zip(body.all_insts().filter(|&inst| body[inst].ty != Type::VOID))
            .for_each(|(number, inst)| self.insts[inst] = number);
        (0..).zip(body.blocks()).for_each(|(number, block)| self.blocks[block] = number);
    }

    fn add_constant(&mut self, constant: Constant, called_as: Option<Type>) {
        let is_assembly = || matches!(self.context.constant_kind(constant), ConstantKind::InlineAssembly(_));
        let key = if called_as.is_some() && is_assembly() { (constant, called_as) } else { (constant, None) };
        if self.numbering.values.get(constant).is_none() && self.constants.get(key).is_none() {
            parts(self.context, constant).into_iter().for_each(|part| self.add_constant(part, None));
            self.constants.add(key);
        }
    }

    pub fn callee(&self, callee: Value, ty: Type) -> u64 {
        let own = callee.as_constant().and_then(|constant| self.constants.get((constant, Some(ty))));
        own.map_or_else(
            || self.value(callee),
            |number| self.numbering.values.count() + self.body.parameters.len() as u64 + number,
        )
    }

    /// Blocks and metadata have numbers of their own.
    pub fn value(&self, value: Value) -> u64 {
        let shared = &self.numbering.values;
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst],
            ValueKind::Parameter(index) => shared.count() + u64::from(index),
            ValueKind::Constant(constant) => shared.get(constant).unwrap_or_else(|| {
                shared.count() + self.body.parameters.len() as u64 + self.constants.of((constant, None))
            }),
            ValueKind::Block(block) => self.blocks[block],
            ValueKind::Metadata(metadata) => self.numbering.metadata(metadata),
        }
    }

    fn first_own_metadata(&self) -> u64 {
        self.numbering.strings.count() + self.numbering.nodes.count()
    }

    pub fn as_metadata(&self, value: Value) -> u64 {
        let shared = value
            .as_metadata()
            .or_else(|| value.as_constant().map(|constant| self.context.metadata.constant(constant)));
        shared.map_or_else(
            || self.first_own_metadata() + self.wrapped.of(value),
            |metadata| self.numbering.metadata(metadata),
        )
    }

    pub fn type_number(&self, value: Value) -> u64 {
        self.numbering.ty(self.body.type_of(self.context, value))
    }

    fn own_metadata(&self, stream: &mut Stream) {
        self.wrapped
            .items
            .iter()
            .for_each(|&value| stream.record(metadata::VALUE, &[self.type_number(value), self.value(value)]));
        self.lists.items.iter().for_each(|list| {
            stream
                .record(metadata::ARGUMENT_LIST, &list.iter().map(|&value| self.as_metadata(value)).collect::<Vec<_>>())
        });
    }

    fn location(&mut self, location: Metadata, previous: Option<Metadata>) {
        let node = match self.context.metadata.as_debug(location) {
            Some(node) if previous != Some(location) => node,
            _ => return self.stream.record(function::SAME_LOCATION, &[]),
        };
        let [scope, inlined_at] =
            [Field::Scope, Field::InlinedAt].map(|field| self.numbering.optional_metadata(node.reference(field)));
        let [line, column, is_implicit, group, rank] =
            [Field::Line, Field::Column, Field::IsImplicitCode, Field::AtomGroup, Field::AtomRank]
                .map(|field| node.number(field));
        self.stream.record(function::LOCATION, &[line, column, scope, inlined_at, is_implicit, group, rank]);
    }

    fn debug_record(&mut self, record: Record) {
        let (data, (values, address)) = (self.body.record(record), described(self.body, record));
        let mut fields: Vec<u64> = [data.location, data.subject]
            .into_iter()
            .chain(data.expression)
            .map(|node| self.numbering.metadata(node))
            .collect();
        let list = data.is_list.then(|| self.first_own_metadata() + self.wrapped.count() + self.lists.of(values));
        fields.extend(list.or_else(|| values.first().map(|&value| self.as_metadata(value))));
        fields.extend(data.assignment.into_iter().flat_map(<[_; 2]>::from).map(|node| self.numbering.metadata(node)));
        fields.extend(address.map(|address| self.as_metadata(address)));
        self.stream.record(codes::DEBUG_RECORDS.code(data.kind) as u32, &fields);
    }

    fn names(&self, stream: &mut Stream) {
        let numbers = self.body.names_may_collide().then(|| LocalNumbers::new(self.body));
        self.body.for_each_local(|value| {
            let name =
                numbers.as_ref().map_or(self.body.name(value).into(), |numbers| numbers.unique_name(self.body, value));
            if !name.is_empty() {
                stream.numbered_text(
                    if value.as_block().is_some() { names::BLOCK } else { names::VALUE },
                    self.value(value),
                    &name,
                );
            }
        });
    }
}
