//! An event is a point at which the environment can observe a function: a call, a loop header or an exit.
//!
//! The target refines the source only if each of its events matches one of the source's, with the same values and
//! memory.

use bezoar_ir::Inst;

use super::memory::Byte;
use super::pointer::Pointer;
use super::value::ObservedValue;
use crate::analysis::CallEffects;
use crate::term::Term;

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
    /// The environment's response is a function of this. No two events of one execution have the same.
    pub name: Term<'t>,
    pub previous: Term<'t>,
    pub callee: Option<Callee<'t>>,
    pub effects: Option<CallEffects>,
    /// `None` where anything will do.
    pub values: Vec<Option<ObservedValue<'t>>>,
    pub memory: Vec<MemoryView<'t>>,
}

/// The contents of one object, represented by the byte at an arbitrary address: the probe.
pub struct MemoryView<'t> {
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
