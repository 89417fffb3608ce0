//! Records the events of a function: takes the views of memory for each, and encodes `ret` and `resume`.

use bezoar_ir::{AttributeKind, Inst, Type};
use bezoar_semantics::{Bits, Promise};

use super::Encoder;
use super::based_on::Escape;
use super::state::Edge;
use crate::model::{Byte, Event, EventKind, MemoryView, ObjectSet, Pointer, Scalars, is_private};
use crate::stop::Result;
use crate::term::Term;

impl<'t> Encoder<'t> {
    pub fn event(&self, kind: EventKind, name: Term<'t>) -> Event<'t> {
        let reach = self.state.reach();
        let previous = self.state.last_event;
        Event {
            kind,
            inst: self.inst,
            reach,
            name,
            previous,
            callee: None,
            effects: None,
            values: Vec::new(),
            memory: Vec::new(),
        }
    }

    /// Where a run may stay for ever, nothing need be the same, but the target must have stored nowhere new.
    pub fn views_of_stores(&mut self) -> Result<Vec<MemoryView<'t>>> {
        let views = self.views(&self.reachable_objects())?.into_iter();
        Ok(views.map(|view| MemoryView { is_visible: self.pool.truth(false), ..view }).collect())
    }

    pub fn views(&mut self, objects: &ObjectSet<'t>) -> Result<Vec<MemoryView<'t>>> {
        let [block, address] = self.environment.probes();
        let yes = self.pool.truth(true);
        let locals =
            self.locals.iter().zip(&self.state.locals).map(|(local, state)| (local.block, state.is_alive, local.size));
        let mut views = Vec::new();
        for (block, is_alive, size) in
            [(block.fit(block.width + 1, false), yes, address.number(0))].into_iter().chain(locals).collect::<Vec<_>>()
        {
            let probe = Pointer { block, address };
            let is_visible = objects.includes(block);
            let is_private = block.as_u64().is_some_and(is_private);
            if !is_visible.is_zero() || (block.value().is_some() && !is_private) {
                let byte = self.probe(probe)?;
                let [first, second] = [0, 1].map(|reading| {
                    let terms = self.probed(reading, &[byte.bits, byte.poison]);
                    Byte { bits: terms[0], poison: terms[1], ..byte }
                });
                let is_shared = self.of_local(block, yes, |_, state| state.is_captured);
                let picks = [(); 2].map(|()| self.undef(0, 8));
                views.push(MemoryView { probe, is_visible, is_shared, is_alive, size, bytes: [first, second], picks });
            }
        }
        Ok(views)
    }

    pub fn return_instruction(&mut self, inst: Inst) -> Result {
        let context = self.context;
        let global = self.info.function.global;
        let ty = context.signature(context.globals[global].ty).result;
        let list = context.function(global).attributes;
        let lanes = self.body.operands(inst).first().map_or(Ok(Scalars::new()), |&value| self.operand(value))?;
        self.undefined_if(self.pool.truth(self.info.has(AttributeKind::NoReturn)));
        let lanes = self.enforce(&Promise::of_attributes(context.result_attributes(list)), ty, lanes)?;
        self.check_returned(&lanes);
        self.give_to_caller(ty, &lanes)?;
        self.returns.push(Edge { state: self.state.clone(), values: vec![lanes] });
        Ok(())
    }

    pub fn resume(&mut self, inst: Inst) -> Result {
        let (ty, exception) = self.typed_operands(self.body.operands(inst))?.remove(0);
        self.give_to_caller(ty, &exception)?;
        self.throw(self.pool.truth(true), exception);
        Ok(())
    }

    fn give_to_caller(&mut self, ty: Type, lanes: &Scalars<'t>) -> Result {
        for (pointer, is_real) in self.pointers_in(ty, lanes)? {
            self.note_escape(Escape::Result, &[pointer.address], pointer, is_real);
            self.capture(pointer.block, is_real);
        }
        Ok(())
    }

    /// An exception leaves the function, if `condition` holds.
    pub fn throw(&mut self, condition: Term<'t>, exception: Scalars<'t>) {
        if self.info.has(AttributeKind::NoUnwind) {
            return self.undefined_if(condition);
        }
        self.throws.push(Edge { state: self.state.clone().with_condition(condition), values: vec![exception] });
    }

    /// The type of exceptions, if either side looks at one.
    pub fn exception_type(&self) -> Type {
        self.info.pad_type.unwrap_or_else(|| match self.environment.pairing.infos[1 - self.side].pad_type {
            Some(_) => self.context.struct_type(&[Type::PTR, Type::I32], false),
            None => Type::VOID,
        })
    }

    pub fn leave(&mut self) -> Result {
        let result = self.context.signature(self.context.globals[self.info.function.global].ty).result;
        let ends = [
            (EventKind::Return, std::mem::take(&mut self.returns), result),
            (EventKind::Throw, std::mem::take(&mut self.throws), self.exception_type()),
        ];
        self.inst = None;
        for (kind, edges, ty) in ends {
            let Some(values) = self.merge(edges) else { continue };
            let mut objects = self.reachable_objects();
            objects.blocks.retain(|(block, _)| self.locals.iter().any(|local| local.block == *block && local.is_heap));
            let values = vec![Some(self.observe(ty, &values[0])?)];
            let memory = self.views(&objects)?;
            self.behaviour.events.push(Event { values, memory, ..self.event(kind, self.state.last_event.number(0)) });
        }
        Ok(())
    }
}
