//! The function that is being verified, with its dominator tree and the names that messages give to its values.

use super::mistake;
use crate::analysis::{Dominators, Flow};
use crate::{Block, Body, Error, Function, GlobalData, Inst, Op, Position, Value};

pub(super) struct Scope<'a> {
    pub global: &'a GlobalData,
    pub function: &'a Function,
    pub body: &'a Body,
    pub flow: Flow,
    pub dominators: Dominators,
}

impl Scope<'_> {
    /// A local value or block, as a message spells it.
    pub fn name(&self, value: impl Into<Value>, otherwise: &str) -> String {
        match self.body.name(value) {
            [] => otherwise.to_owned(),
            name => format!("`%{}`", String::from_utf8_lossy(name)),
        }
    }

    pub fn block_position(&self, block: Block) -> Position {
        self.body
            .block_position(block)
            .or(self.body.first_inst(block).map_or(Position::UNKNOWN, |it| self.body[it].position))
    }

    /// Places an error at an instruction, or for want of a position names its function.
    pub fn locate(&self, error: Error, inst: Inst) -> Error {
        let error = error.or_at(self.body[inst].position);
        if error.position != Position::UNKNOWN {
            return error;
        }
        let (op, function) = (self.body.op(inst).keyword(), self.global.display_name());
        error.with_note(self.global.position, format!("at {} in {function}", self.name(inst, &format!("a `{op}`"))))
    }

    /// Whether the result of `definition` is there at the start of `block`.
    #[inline]
    pub fn reaches(&self, definition: Inst, defined_in: Block, block: Block) -> bool {
        if !matches!(self.body.op(definition), Op::Invoke(_)) {
            return self.dominators.dominates(defined_in, block);
        }
        // The result of an `invoke` exists only past its normal edge.
        self.body.successors(defined_in).next().is_some_and(|normal| {
            let is_other_way = |from: &&Block| !self.dominators.dominates(normal, **from);
            self.dominators.dominates(normal, block)
                && self.flow.predecessors(normal).iter().filter(is_other_way).count() <= 1
        })
    }

    #[cold]
    pub fn undefined_use(&self, user: Inst, definition: Inst) -> Error {
        let name = self.name(definition, "this value");
        if user == definition {
            return mistake(format_args!("{name} is defined by means of itself, which only a phi may be"));
        }
        let error = match self.body.parent(definition) {
            None => mistake(format_args!("{name} is used, but is not in the function")),
            Some(_) => mistake(format_args!("{name} is not defined on every path to this use")),
        };
        error.with_note(self.body[definition].position, "it is defined here")
    }
}
