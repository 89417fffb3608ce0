//! Defines and looks up the local names of a function.
//!
//! A name that is used before its definition gets an instruction or block that is not placed yet. The definition
//! then fills that in, so no use has to be revisited.

use bezoar_ir::{Block, Error, Inst, Op, Position, Result, Type, Value, ValueKind};

use super::parser::Parser;
use super::symbols::Name;

impl<'a> Parser<'a> {
    /// `%name`, which must have type `ty`.
    #[inline]
    pub fn local(&mut self, ty: Type) -> Result<Value> {
        let (start, name) = (self.at, self.name()?);
        match *self.function.locals.slot(&name) {
            Some((value, found)) if found == ty => Ok(value),
            Some((_, found)) => Err(self.wrong_type(start, &format!("`%{name}`"), found, ty)),
            None => Ok(self.forward_reference(&name, ty, self.position(start))),
        }
    }

    fn forward_reference(&mut self, name: &Name<'a>, ty: Type, position: Position) -> Value {
        let body = &mut self.function.body;
        let value = if ty == Type::LABEL {
            let block = body.new_block();
            body.set_block_position(block, position);
            block.into()
        } else {
            let inst = body.new_inst(Op::Unreachable, ty, &[]);
            body[inst].position = position;
            inst.into()
        };
        self.function.locals.pending += 1;
        *self.function.locals.slot(name) = Some((value, ty));
        value
    }

    /// The name that a definition has: the stated one, or the next number.
    #[inline(always)]
    fn assign_name(&mut self, name: Option<Name<'a>>, at: usize) -> Result<Name<'a>> {
        let next = self.function.locals.next_number;
        let number = match name {
            Some(Name::Number(number)) if number < next => return Err(self.number_too_low(at, number)),
            Some(Name::Number(number)) => number,
            Some(name) if !name.is_empty() => return Ok(name),
            _ => next,
        };
        self.function.locals.next_number = number.saturating_add(1);
        Ok(Name::Number(number))
    }

    #[cold]
    fn number_too_low(&self, at: usize, number: u32) -> Error {
        let next = self.function.locals.next_number;
        self.error(at, format_args!("`%{number}` is taken or out of order: the next free number is {next}"))
            .with_help("parameters, blocks and results that have no name all take a number, the entry block too")
    }

    /// Checks that an earlier mention of a name was a use, and with the type that it is now defined with.
    #[inline]
    fn resolve_forward_reference(
        &mut self,
        name: &Name<'a>,
        (used, used_type): (Value, Type),
        ty: Type,
        at: usize,
    ) -> Result<()> {
        let (position, is_defined) = self.origin(used);
        if is_defined {
            return Err(self.redefinition(at, format_args!("`%{name}`"), position));
        }
        if used_type != ty {
            let error = self.wrong_type(self.offset(position), &format!("`%{name}`"), ty, used_type);
            return Err(error.with_note(self.position(at), "it is defined here"));
        }
        self.function.locals.pending -= 1;
        Ok(())
    }

    /// Where a value was defined or else first used, and whether it was defined.
    #[inline]
    fn origin(&self, value: Value) -> (Position, bool) {
        let body = &self.function.body;
        match value.kind() {
            ValueKind::Inst(inst) => (body[inst].position, body.parent(inst).is_some()),
            ValueKind::Block(block) => (body.block_position(block), body.contains_block(block)),
            _ => (self.function.position, true),
        }
    }

    #[inline(always)]
    fn give_name(&mut self, value: Value, name: &Name<'a>) {
        if let Name::Text(text) = name {
            self.function.body.set_unique_name(value, text);
        }
    }

    pub fn define_parameter(&mut self, index: usize, name: Option<Name<'a>>, at: usize) -> Result<()> {
        let (name, value) = (self.assign_name(name, at)?, Value::parameter(index as u32));
        let earlier = self.function.locals.slot(&name).replace((value, self.function.body.parameters[index]));
        if earlier.is_some() {
            return Err(self.error(at, format_args!("two parameters are called `%{name}`")));
        }
        self.give_name(value, &name);
        Ok(())
    }

    /// Starts a block at the end of the body.
    pub fn define_block(&mut self, name: Option<Name<'a>>, at: usize) -> Result<Block> {
        let name = self.assign_name(name, at)?;
        let function = &mut self.function;
        let slot = function.locals.slot(&name);
        let block = match *slot {
            None => slot.insert((function.body.new_block().into(), Type::LABEL)).0,
            Some(used) => self.resolve_forward_reference(&name, used, Type::LABEL, at).map(|()| used.0)?,
        };
        self.give_name(block, &name);
        let (block, position) = (block.as_block().expect("only a block is a label"), self.position(at));
        self.function.body.set_block_position(block, position);
        self.function.body.append_block(block);
        if let Name::Number(number) = name {
            self.function.block_numbers.push((number, block));
        }
        Ok(block)
    }

    /// Makes the instruction that has the operands just read, and a result.
    #[inline(always)]
    pub fn define_result(&mut self, name: Option<Name<'a>>, at: usize, op: Op, ty: Type) -> Result<Inst> {
        let name = self.assign_name(name, at)?;
        let function = &mut self.function;
        let slot = function.locals.slot(&name);
        let inst = match *slot {
            None => {
                let inst = function.body.new_inst(op, ty, &function.operands);
                *slot = Some((inst.into(), ty));
                inst
            }
            Some(used) => self.fill_in(&name, used, at, op, ty)?,
        };
        self.give_name(inst.into(), &name);
        Ok(inst)
    }

    fn fill_in(&mut self, name: &Name<'a>, used: (Value, Type), at: usize, op: Op, ty: Type) -> Result<Inst> {
        self.resolve_forward_reference(name, used, ty, at)?;
        let inst = used.0.as_inst().ok_or_else(|| self.error(at, "an instruction cannot give a label"))?;
        self.function.body[inst].op = op;
        self.function.body.set_operands(inst, &self.function.operands);
        Ok(inst)
    }

    pub fn check_all_defined(&mut self) -> Result<()> {
        let locals = &self.function.locals;
        if locals.pending == 0 {
            return Ok(());
        }
        let undefined = locals.values().map(|value| self.origin(value)).filter(|&(_, is_defined)| !is_defined);
        self.at = self.offset(undefined.min().unwrap_or_default().0);
        let (start, name) = (self.at, self.name()?);
        Err(self.error(start, format_args!("`%{name}` is not defined in this function")))
    }
}
