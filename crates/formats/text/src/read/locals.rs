//! The names within one function, and the values that they stand for.
//!
//! A name that is used before its definition gets an instruction or block that is not placed yet. The definition
//! then fills that in, so no use has to be revisited.

use std::borrow::Cow;

use bezoar_ir::{Block, Error, Inst, Op, Position, Result, Type, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::parser::Parser;
use super::symbols::Name;

type Slot = Option<(Value, Type)>;

#[derive(Default)]
pub(super) struct Locals<'a> {
    numbered: Vec<Slot>,
    /// Numbers from here on are too sparse for `numbered`.
    dense_limit: usize,
    sparse: FxHashMap<u32, Slot>,
    named: FxHashMap<Cow<'a, [u8]>, Slot>,
    /// The least number that a definition may still have.
    next_number: u32,
    /// How many names are used and not yet defined.
    pending: usize,
}

impl<'a> Locals<'a> {
    /// Makes ready for a body of this many bytes.
    pub fn reset(&mut self, bytes: usize) {
        self.numbered.clear();
        self.sparse = FxHashMap::default();
        self.named.clear();
        self.named.shrink_to(bytes);
        (self.dense_limit, self.next_number, self.pending) = (bytes, 0, 0);
    }

    #[inline(always)]
    fn slot(&mut self, name: &Name<'a>) -> &mut Slot {
        match *name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.rarer_slot(name),
        }
    }

    fn rarer_slot(&mut self, name: &Name<'a>) -> &mut Slot {
        match *name {
            Name::Text(ref text) => self.named.entry(text.clone()).or_default(),
            Name::Number(number) if number as usize >= self.dense_limit => self.sparse.entry(number).or_default(),
            Name::Number(number) => {
                self.numbered.resize(self.dense_limit.min(2 * number as usize + 32), None);
                &mut self.numbered[number as usize]
            }
        }
    }
}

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
    fn claim(&mut self, name: Option<Name<'a>>, at: usize) -> Result<Name<'a>> {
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
    fn fulfil(&mut self, name: &Name<'a>, (used, used_type): (Value, Type), ty: Type, at: usize) -> Result<()> {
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
        let (name, value) = (self.claim(name, at)?, Value::parameter(index as u32));
        if self.function.locals.slot(&name).replace((value, self.function.body.parameters[index])).is_some() {
            return Err(self.error(at, format_args!("two parameters are called `%{name}`")));
        }
        self.give_name(value, &name);
        Ok(())
    }

    /// Starts a block at the end of the body.
    pub fn define_block(&mut self, name: Option<Name<'a>>, at: usize) -> Result<Block> {
        let name = self.claim(name, at)?;
        let function = &mut self.function;
        let slot = function.locals.slot(&name);
        let block = match *slot {
            None => slot.insert((function.body.new_block().into(), Type::LABEL)).0,
            Some(used) => self.fulfil(&name, used, Type::LABEL, at).map(|()| used.0)?,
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
        let name = self.claim(name, at)?;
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
        self.fulfil(name, used, ty, at)?;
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
        let slots = locals.numbered.iter().chain(locals.sparse.values()).chain(locals.named.values());
        let undefined = slots.flatten().map(|&(value, _)| self.origin(value)).filter(|&(_, is_defined)| !is_defined);
        self.at = self.offset(undefined.min().unwrap_or_default().0);
        let (start, name) = (self.at, self.name()?);
        Err(self.error(start, format_args!("`%{name}` is not defined in this function")))
    }
}
