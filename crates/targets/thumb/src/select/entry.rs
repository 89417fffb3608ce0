//! The callee's side of a call: parameters, variadic arguments and the result.

use super::passing::{Bindings, registers};
use super::prelude::*;
use crate::convention::{CORE_ARGUMENTS, result_types, stack_offset};

impl Selector<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let (body, places, mut bindings) = (self.body, self.incoming.places.clone(), Bindings::new());
        let wanted: Vec<usize> = (0..places.len()).filter(|&index| self.is_demanded(self.parameter(index))).collect();
        self.bind_results(
            wanted.iter().flat_map(|&index| registers(places[index], body.parameters[index])),
            &mut bindings,
        );
        self.emit(Code::default());
        for index in wanted {
            let attributes = self.selection.context.parameter_attributes(self.signature.attributes, index);
            let (parameter, value) =
                (self.parameter(index), self.take(body.parameters[index], places[index], attributes, &bindings));
            self.alias(parameter, value);
        }
    }

    /// Where the variadic arguments start.
    pub(super) fn unnamed_arguments(&mut self) -> Address {
        self.needs.pushes_arguments |= self.incoming.next_word < CORE_ARGUMENTS;
        Address::from(Base::Incoming).plus(stack_offset(self.incoming.next_word))
    }

    pub(super) fn leave(&mut self, ret: Inst) -> Result<()> {
        if self.leave_by_tail_call(ret)? {
            return Ok(());
        }
        let (context, mut bindings) = (self.context, Bindings::new());
        if let Some(&value) = self.body.operands(ret).first() {
            let ty = self.type_of(value);
            for ((index, &piece), place) in
                (0..).zip(result_types(context, &ty)).zip(self.result_places(self.rules, ty))
            {
                let register = if ty.is_composite() {
                    self.field(value, index)
                } else {
                    self.passed(value, context.result_attributes(self.signature.attributes))
                };
                self.give(register, piece, place, Base::Outgoing, &mut bindings);
            }
        }
        self.read_bindings(&bindings);
        self.push(Payload::Return, RegisterSet::EMPTY);
        Ok(())
    }
}
