//! What the world outside sees of a run: its calls and its end, each with values and with memory.

use bezoar_ir::{AttributeKind, Inst, Type};
use bezoar_semantics::{Bits, Promise};

use super::control::Edge;
use super::effects::Effects;
use super::memory::{Byte, Scope};
use super::provenance::Handover;
use super::{Observed, Pointer, Run, Scalars};
use crate::term::{Result, Term};

pub const EVENT_WIDTH: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Call,
    Loop,
    Return,
    Throw,
    /// A callee that cannot see all of memory never returns.
    Hang,
}

#[derive(Clone)]
pub struct Callee<'t> {
    /// `None` for an indirect call.
    pub name: Option<String>,
    pub address: Term<'t>,
}

pub struct Event<'t> {
    pub kind: EventKind,
    pub inst: Option<Inst>,
    pub reach: Term<'t>,
    /// What the world answers is a function of this. No two events of one execution have the same.
    pub name: Term<'t>,
    pub previous: Term<'t>,
    pub callee: Option<Callee<'t>>,
    pub effects: Option<Effects>,
    /// `None` where anything will do.
    pub values: Vec<Option<Observed<'t>>>,
    pub memory: Vec<View<'t>>,
}

/// One object, by one byte that may be any.
pub struct View<'t> {
    pub probe: Pointer<'t>,
    pub is_visible: Term<'t>,
    /// Whether another thread could have a pointer to it.
    pub is_shared: Term<'t>,
    pub is_alive: Term<'t>,
    pub size: Term<'t>,
    /// Twice, with any undef picked anew.
    pub bytes: [Byte<'t>; 2],
    /// What each of them picks for its [`Byte::undef`] bits.
    pub picks: [Term<'t>; 2],
}

impl<'t> Run<'t> {
    pub fn event(&self, kind: EventKind, name: Term<'t>) -> Event<'t> {
        let (reach, previous) = (self.state.reach(), self.state.last_event);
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
    pub fn views_of_stores(&mut self) -> Result<Vec<View<'t>>> {
        let views = self.views(&self.reachable_scope())?.into_iter();
        Ok(views.map(|view| View { is_visible: self.store.truth(false), ..view }).collect())
    }

    pub fn views(&mut self, scope: &Scope<'t>) -> Result<Vec<View<'t>>> {
        let ([block, address], yes) = (self.world.probes(), self.store.truth(true));
        let locals =
            self.locals.iter().zip(&self.state.locals).map(|(local, state)| (local.block, state.is_alive, local.size));
        let mut views = Vec::new();
        for (block, is_alive, size) in
            [(block.fit(block.width + 1, false), yes, address.number(0))].into_iter().chain(locals).collect::<Vec<_>>()
        {
            let (probe, is_visible) = (Pointer { block, address }, scope.includes(block));
            let is_private = block.as_u64().is_some_and(super::objects::is_private);
            if !is_visible.is_zero() || (block.value().is_some() && !is_private) {
                let byte = self.probe(probe)?;
                let [first, second] = [0, 1].map(|reading| {
                    let terms = self.probed(reading, &[byte.bits, byte.poison]);
                    Byte { bits: terms[0], poison: terms[1], ..byte }
                });
                let is_shared = self.of_local(block, yes, |_, state| state.is_captured);
                let picks = [(); 2].map(|()| self.undef(0, 8));
                views.push(View { probe, is_visible, is_shared, is_alive, size, bytes: [first, second], picks });
            }
        }
        Ok(views)
    }

    pub fn return_instruction(&mut self, inst: Inst) -> Result {
        let (context, global) = (self.context, self.survey.function.global);
        let (ty, list) = (context.signature(context.globals[global].ty).result, context.function(global).attributes);
        let lanes = self.body.operands(inst).first().map_or(Ok(Scalars::new()), |&value| self.operand(value))?;
        self.undefined_if(self.store.truth(self.survey.has(AttributeKind::NoReturn)));
        let lanes = self.enforce(&Promise::of_attributes(context.result_attributes(list)), ty, lanes)?;
        self.hold_to_returned(&lanes);
        self.give_to_caller(ty, &lanes)?;
        self.returns.push(Edge { state: self.state.clone(), values: vec![lanes] });
        Ok(())
    }

    pub fn resume(&mut self, inst: Inst) -> Result {
        let (ty, exception) = self.typed_operands(self.body.operands(inst))?.remove(0);
        self.give_to_caller(ty, &exception)?;
        self.throw(self.store.truth(true), exception);
        Ok(())
    }

    fn give_to_caller(&mut self, ty: Type, lanes: &Scalars<'t>) -> Result {
        for (pointer, is_real) in self.pointers_in(ty, lanes)? {
            self.hand_over(Handover::Result, &[pointer.address], pointer, is_real);
            self.capture(pointer.block, is_real);
        }
        Ok(())
    }

    /// An exception leaves the function, if `condition` holds.
    pub fn throw(&mut self, condition: Term<'t>, exception: Scalars<'t>) {
        if self.survey.has(AttributeKind::NoUnwind) {
            return self.undefined_if(condition);
        }
        self.throws.push(Edge { state: self.state.clone().with_condition(condition), values: vec![exception] });
    }

    /// The type of exceptions, if either side looks at one.
    pub fn exception_type(&self) -> Type {
        self.survey.pad_type.unwrap_or_else(|| match self.world.pairing.surveys[1 - self.side].pad_type {
            Some(_) => self.context.struct_type(&[Type::PTR, Type::I32], false),
            None => Type::VOID,
        })
    }

    pub fn leave(&mut self) -> Result {
        let result = self.context.signature(self.context.globals[self.survey.function.global].ty).result;
        let ends = [
            (EventKind::Return, std::mem::take(&mut self.returns), result),
            (EventKind::Throw, std::mem::take(&mut self.throws), self.exception_type()),
        ];
        self.inst = None;
        for (kind, edges, ty) in ends {
            let Some(values) = self.merge(edges) else { continue };
            let mut scope = self.reachable_scope();
            scope.blocks.retain(|(block, _)| self.locals.iter().any(|local| local.block == *block && local.is_heap));
            let (values, memory) = (vec![Some(self.observe(ty, &values[0])?)], self.views(&scope)?);
            self.behaviour.events.push(Event { values, memory, ..self.event(kind, self.state.last_event.number(0)) });
        }
        Ok(())
    }
}
