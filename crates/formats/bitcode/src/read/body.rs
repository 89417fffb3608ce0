//! The block of a function: its instructions in their blocks, with their names, locations and metadata.

use bezoar_ir::{
    Attachment, AttachmentKind, Block, Body, Error, Global, Id, Inst, Op, Position, RecordData, RecordKind, Result,
    Type, Value,
};
use bezoar_upgrade::DebugCall;
use smallvec::SmallVec;

use super::instructions::Decoded;
use super::reader::{Findings, Reader, mismatch};
use super::record::{self, Record, look_up, unknown};
use super::state::BodyState;
use super::stream::{Entry, Span};
use crate::codes::{self, block, function, names};

pub(super) struct ReadBody {
    pub body: Body,
    /// Those of the function itself.
    pub attachments: Vec<Attachment>,
    pub findings: Findings,
}

impl Reader<'_> {
    pub fn body(&mut self, function: Global, span: &Span) -> Result<ReadBody> {
        self.start_body(function, span);
        self.stream.entries(span, |entry| match entry {
            Entry::Record(record) => self.body_record(record, span),
            Entry::Block(inner) => self.inner_block(&inner),
        })?;
        let (state, end) = (&self.function, self.stream.position(span.bits.end));
        if state.block == 0 || state.block != state.body.block_id_count() {
            return Err(Error::new(end, "a function ends before its last block does"));
        }
        if let Some(&number) = state.forward_references.keys().min() {
            return Err(unknown("value", number).or_at(end));
        }
        self.replace_debug_calls();
        let (attachments, findings) =
            (std::mem::take(&mut self.function.attachments), std::mem::take(&mut self.findings));
        // A copy has no spare room.
        Ok(ReadBody { body: self.function.body.clone(), attachments, findings })
    }

    fn start_body(&mut self, function: Global, span: &Span) {
        let parameters = &self.context.signature(self.context.globals[function].ty).parameters;
        self.values.own.clear();
        self.values.own.extend((0..).map(Value::parameter).zip(parameters.iter().copied()));
        self.metadata.reset(span.bits.len());
        let state = &mut self.function;
        state.body.reset(parameters);
        state.forward_references.clear();
        state.debug_calls.clear();
        state.insts.clear();
        (state.bundles, state.block, state.location) = Default::default();
    }

    #[inline(never)]
    fn inner_block(&mut self, span: &Span) -> Result<()> {
        match span.id {
            block::CONSTANTS => self.constants(span),
            block::METADATA => self.metadata_block(span),
            block::ATTACHMENTS => self.stream.records(span, |record| self.attachments(record)),
            block::VALUE_NAMES => {
                let mut name = Vec::new();
                self.stream.records(span, |record| self.name(record, &mut name))
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn body_record(&mut self, mut record: Record<'_>, span: &Span) -> Result<()> {
        match record.code {
            function::LOCATION | function::SAME_LOCATION => {
                if record.code == function::LOCATION {
                    self.function.location = Some(self.location(record)?);
                }
                let inst = self.last_inst()?;
                self.function.body.set_location(inst, self.function.location);
                Ok(())
            }
            function::BLOCK_COUNT => self.declare_blocks(record.next()?, span),
            function::BUNDLE => self.bundle(record),
            function::BLOCK_ADDRESS_USERS => Ok(()),
            code if code > function::BLOCK_ADDRESS_USERS => self.debug_record(record),
            _ => {
                self.function.operands.clear();
                let decoded = self.instruction(&mut record)?;
                self.append_instruction(decoded, record.position)
            }
        }
    }

    fn declare_blocks(&mut self, count: u64, span: &Span) -> Result<()> {
        let body = &mut self.function.body;
        // Each block takes a terminator, and so at least two bits.
        if count > span.bits.len() as u64 / 2 || body.block_id_count() > 0 {
            return Err(Error::unplaced("a function has the wrong count of blocks"));
        }
        for _ in 0..count {
            let block = body.new_block();
            body.append_block(block);
        }
        Ok(())
    }

    #[inline]
    pub fn block(&self, number: u64) -> Result<Block> {
        let exists = number < self.function.body.block_id_count() as u64;
        if exists { Ok(Block::new(number as usize)) } else { Err(unknown("block", number)) }
    }

    #[inline]
    fn last_inst(&self) -> Result<Inst> {
        self.function.insts.last().copied().ok_or_else(|| Error::unplaced("this must follow an instruction"))
    }

    /// Puts the instruction with the operands just read at the end of the body.
    #[inline(always)]
    fn append_instruction(&mut self, Decoded { op, ty, flags }: Decoded, position: Position) -> Result<()> {
        let (block, state) = (self.block(self.function.block as u64)?, &mut self.function);
        let may_be_referenced = ty != Type::VOID && !state.forward_references.is_empty();
        let placeholder = if may_be_referenced { state.forward_references.remove(&self.values.count()) } else { None };
        let inst = match placeholder {
            None => state.body.new_inst(op, ty, &state.operands),
            Some(inst) if state.body[inst].ty != ty => return Err(mismatch(self.context, ty, state.body[inst].ty)),
            Some(inst) => {
                state.body[inst].op = op;
                state.body.set_operands(inst, &state.operands);
                inst
            }
        };
        (state.body[inst].flags, state.body[inst].position) = (flags, position);
        if state.body.first_inst(block).is_none() {
            state.body.set_block_position(block, position);
        }
        state.body.append_inst(block, inst);
        state.insts.push(inst);
        state.block += usize::from(op.is_terminator());
        if ty != Type::VOID {
            self.values.own.push((inst.into(), ty));
        }
        Ok(())
    }

    /// Pairs of a kind and a node, after the number of an instruction unless they are the function's own.
    fn attachments(&mut self, mut record: Record<'_>) -> Result<()> {
        let number = (record.fields.len() % 2 == 1).then(|| record.or_zero());
        let mut attachments = SmallVec::<[Attachment; 4]>::new();
        while !record.is_empty() {
            attachments.push(self.attachment(&mut record)?);
        }
        let state = &mut self.function;
        let Some(number) = number else {
            state.attachments.extend(attachments);
            return Ok(());
        };
        if attachments.iter().any(|attachment| attachment.kind == AttachmentKind::DBG) {
            return Err(Error::unplaced("a location is attached as other metadata is"));
        }
        state.body.set_attachments(look_up(&state.insts, number, "instruction")?, &attachments);
        Ok(())
    }

    fn name(&mut self, mut record: Record<'_>, name: &mut Vec<u8>) -> Result<()> {
        let value = match (record.code, record.next()?) {
            (names::VALUE, number) => self.values.get(number).ok_or_else(|| unknown("value", number))?.0,
            (names::BLOCK, number) => self.block(number)?.into(),
            (code, _) => return Err(unknown("kind of name", code)),
        };
        name.clear();
        name.extend(record.fields.iter().map(|&character| character as u8));
        // A damaged file may repeat a name.
        self.function.body.set_name(value, super::record::check_name(name)?);
        Ok(())
    }

    /// A debug record follows the instruction that it stands before.
    fn debug_record(&mut self, mut record: Record<'_>) -> Result<()> {
        let is_simple = record.code == function::SIMPLE_DEBUG_VALUE;
        let kind = if is_simple { Some(RecordKind::Value) } else { codes::DEBUG_RECORDS.value(record.code.into()) };
        let kind = kind.ok_or_else(|| record::unknown("instruction", record.code))?;
        let (inst, location, subject) = (self.last_inst()?, self.node(record.next()?)?, self.node(record.next()?)?);
        let position = record.position;
        let mut data =
            RecordData { kind, is_list: false, subject, expression: None, assignment: None, location, position };
        self.function.operands.clear();
        if kind != RecordKind::Label {
            data.expression = Some(self.node(record.next()?)?);
            if is_simple {
                self.operand(&mut record)?;
            } else if let Some(values) = self.argument_list(record.fields.first().copied().unwrap_or(u64::MAX))? {
                (data.is_list, self.function.operands) = (true, values);
                record.next()?;
            } else {
                self.metadata_operand(record.next()?)?;
            }
        }
        if kind == RecordKind::Assign {
            data.assignment = Some((self.node(record.next()?)?, self.node(record.next()?)?));
            self.metadata_operand(record.next()?)?;
        }
        let BodyState { body, operands, .. } = &mut self.function;
        let record = body.new_record(data, operands);
        body.append_record(inst, record);
        Ok(())
    }

    /// A call's location comes after it, so the calls that stand for debug records are replaced last.
    fn replace_debug_calls(&mut self) {
        let BodyState { body, insts, debug_calls, operands, .. } = &mut self.function;
        for (index, list) in debug_calls.iter() {
            let inst = insts[*index];
            body.operands(inst).clone_into(operands);
            let (Op::Call(..), Some(callee)) = (body.op(inst), operands[0].as_global()) else { continue };
            let (callee, arguments) = (self.context.globals[callee].name(), &operands[1..]);
            let (location, position) = (body.location(inst), body[inst].position);
            let call = DebugCall { callee, arguments, list: list.as_deref(), location, position };
            if let Some(record) = call.to_record(self.context, body) {
                body.append_record(inst, record);
            }
            body.remove_inst(inst);
        }
    }
}
