//! Bodies of functions: blocks, the statements in them, operands and debug records.

use bezoar_ir::{
    AttachmentKind, Block, Body, Constant, Error, Metadata, Op, Position, RecordData, RecordKind, Result, Type, Value,
};
use bezoar_upgrade::{DebugCall, is_debug_intrinsic};

use super::body_state::BodyState;
use super::instructions::Parsed;
use super::outline::BodyText;
use super::parser::Parser;
use super::symbols::Name;

pub(super) struct ReadBody {
    pub body: Body,
    pub personality: Option<Constant>,
    pub block_numbers: Vec<(u32, Block)>,
}

impl<'a> Parser<'a> {
    pub fn body(&mut self, text: &BodyText) -> Result<ReadBody> {
        let (data, state) = (&self.context.globals[text.function], &mut self.function);
        state.body.reset(&self.context.signature(data.ty).parameters);
        state.locals.reset(text.text.len());
        state.block_numbers.clear();
        state.records.clear();
        (state.position, state.argument_list, state.leaves_types_implicit) = (data.position, None, false);
        for (index, &at) in text.parameter_names.iter().enumerate() {
            self.at = at;
            let name = (self.peek() == b'%').then(|| self.name()).transpose()?;
            self.define_parameter(index, name, at)?;
        }
        self.seek(text.text.start + 1);
        self.block()?;
        while !self.eat(b'}') {
            if self.is_at_word("uselistorder") { self.skip_use_list_order()? } else { self.block()? }
        }
        if self.at != text.text.end {
            return Err(self.error(text.text.start, "the braces in this body do not match"));
        }
        self.check_all_defined()?;
        // A copy has no spare room.
        let state = &mut self.function;
        Ok(ReadBody {
            body: state.body.clone(),
            personality: state.personality.take(),
            block_numbers: state.block_numbers.clone(),
        })
    }

    fn block(&mut self) -> Result<()> {
        let (start, label) = (self.at, self.label()?);
        let block = self.define_block(label, start)?;
        loop {
            let (start, mut name) = (self.at, None);
            match self.peek() {
                b'#' => {
                    self.debug_record()?;
                    continue;
                }
                b'%' => {
                    name = Some(self.name()?);
                    self.expect(b'=')?;
                }
                _ => {}
            }
            self.function.operands.clear();
            let parsed = self.instruction()?;
            self.append_instruction(block, name, start, parsed)?;
            if parsed.op.is_terminator() {
                return Ok(());
            }
        }
    }

    /// The error for a statement that starts with no opcode.
    #[cold]
    pub fn expected_instruction(&mut self) -> Error {
        let start = self.at;
        let ends_block = self.peek() == b'}' || matches!(self.label(), Ok(Some(_)));
        self.at = start;
        if !ends_block {
            return self.expected("an instruction");
        }
        self.error(start, "the block before this has no terminator")
            .with_help("end every block with `br`, `ret`, `unreachable` or another terminator")
    }

    /// Reads the metadata that is attached to an instruction, and puts the instruction at the end of `block`.
    #[inline(always)]
    fn append_instruction(&mut self, block: Block, name: Option<Name<'a>>, start: usize, parsed: Parsed) -> Result<()> {
        let Parsed { op, ty, flags } = parsed;
        let (location, position) = (self.instruction_attachments()?, self.position(start));
        if matches!(op, Op::Call(..))
            && ty == Type::VOID
            && let Some(callee) = self.function.operands[0].as_global()
            && let callee = self.context.globals[callee].name()
            && is_debug_intrinsic(callee)
        {
            self.debug_call(callee, location, position);
            return Ok(());
        }
        if let Some((_, at)) = self.function.argument_list {
            return Err(self.error(at, "only a debug record can take a `!DIArgList`"));
        }
        let inst = match name {
            _ if ty != Type::VOID => self.define_result(name, start, op, ty)?,
            None => self.function.body.new_inst(op, ty, &self.function.operands),
            Some(_) => return Err(self.error(start, "this instruction gives no value, so it cannot have a name")),
        };
        let BodyState { body, attachments, records, .. } = &mut self.function;
        (body[inst].flags, body[inst].position) = (flags, position);
        body.append_inst(block, inst);
        if location.is_some() {
            body.set_location(inst, location);
        }
        if !attachments.is_empty() {
            body.set_attachments(inst, attachments);
        }
        if !records.is_empty() {
            records.drain(..).for_each(|record| body.append_record(inst, record));
        }
        Ok(())
    }

    /// Returns the `!dbg` location, and leaves the others in the state.
    #[inline(always)]
    fn instruction_attachments(&mut self) -> Result<Option<Metadata>> {
        let mut location = None;
        self.function.attachments.clear();
        while self.eat(b',') {
            let attachment = self.attachment()?;
            if attachment.kind == AttachmentKind::DBG {
                location = Some(attachment.node);
            } else {
                self.function.attachments.retain(|earlier| earlier.kind != attachment.kind);
                self.function.attachments.push(attachment);
            }
        }
        Ok(location)
    }

    /// Makes a debug record of the call just read, which is of `llvm.dbg.*`.
    fn debug_call(&mut self, callee: &[u8], location: Option<Metadata>, position: Position) {
        let state = &mut self.function;
        let list = state.argument_list.take();
        let list = list.as_ref().map(|(values, _)| &values[..]);
        let call = DebugCall { callee, arguments: &state.operands[1..], list, location, position };
        state.records.extend(call.to_record(self.context, &mut state.body));
    }

    /// `#dbg_...(...)`
    fn debug_record(&mut self) -> Result<()> {
        let position = self.position(self.at);
        self.at += 1;
        let kind = self.expect_keyword("a kind of debug record, such as `dbg_value`", RecordKind::from_keyword)?;
        let node_and_comma = |parser: &mut Self| parser.node().and_then(|node| parser.expect(b',').map(|()| node));
        self.expect(b'(')?;
        self.function.operands.clear();
        let is_list = kind != RecordKind::Label && self.record_operand()?;
        let subject = node_and_comma(self)?;
        let expression = if kind == RecordKind::Label { None } else { Some(node_and_comma(self)?) };
        let mut assignment = None;
        if kind == RecordKind::Assign {
            let (id, start) = (node_and_comma(self)?, self.at);
            if self.record_operand()? {
                return Err(self.error(start, "an address cannot be a `!DIArgList`"));
            }
            assignment = Some((id, node_and_comma(self)?));
        }
        let data = RecordData { kind, is_list, subject, expression, assignment, location: self.node()?, position };
        let state = &mut self.function;
        state.records.push(state.body.new_record(data, &state.operands));
        self.expect(b')')
    }

    /// Reads a value or a list of them, and the comma after it. Returns whether it was a list.
    #[inline]
    fn record_operand(&mut self) -> Result<bool> {
        let is_list = self.eat_text("!DIArgList");
        if is_list {
            self.expect(b'(')?;
            self.list(b')', |parser| parser.operand().map(drop))?;
        } else {
            let value = self.wrapped_value()?;
            self.function.operands.push(value);
        }
        self.expect(b',')?;
        Ok(is_list)
    }

    /// What may follow the type `metadata`: metadata itself, or a value that stands for its wrapping.
    #[inline]
    fn wrapped_value(&mut self) -> Result<Value> {
        if self.peek() == b'!' {
            return Ok(self.metadata()?.into());
        }
        let ty = self.value_type()?;
        self.plain_value(ty)
    }

    /// An argument of type `ty`, which may be `metadata`.
    #[inline]
    pub fn argument(&mut self, ty: Type) -> Result<Value> {
        if ty != Type::METADATA {
            return self.plain_value(ty);
        }
        let start = self.at;
        if !self.eat_text("!DIArgList") {
            return self.wrapped_value();
        }
        let mut values = Vec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.wrapped_value().map(|value| values.push(value)))?;
        self.function.argument_list = Some((values, start));
        Ok(self.context.metadata.tuple(&[]).into())
    }

    #[inline(always)]
    pub fn plain_value(&mut self, ty: Type) -> Result<Value> {
        if self.peek() == b'%' { self.local(ty) } else { self.constant(ty).map(Value::from) }
    }

    /// Reads a value of type `ty` as the next operand.
    pub fn operand_of_type(&mut self, ty: Type) -> Result<()> {
        let value = self.plain_value(ty)?;
        self.function.operands.push(value);
        Ok(())
    }

    /// Reads a type and a value as the next operand.
    pub fn operand(&mut self) -> Result<Type> {
        let ty = self.value_type()?;
        let value = self.plain_value(ty)?;
        self.function.operands.push(value);
        Ok(ty)
    }

    /// Reads so many operands, with commas between them.
    #[inline]
    pub fn operands(&mut self, count: usize) -> Result<()> {
        self.operand()?;
        (1..count).try_for_each(|_| self.expect(b',').and_then(|()| self.operand().map(drop)))
    }

    /// Reads `label %name` as the next operand.
    #[inline]
    pub fn target(&mut self) -> Result<()> {
        self.expect_word("label")?;
        self.operand_of_type(Type::LABEL)
    }
}
