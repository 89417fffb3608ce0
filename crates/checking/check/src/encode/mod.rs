//! Encodes all that a function may do as terms, by symbolic execution along all its paths at once.
//!
//! The source is encoded first and then the target, both in one [`Environment`]. The result for each is a
//! [`Behaviour`]. The files of this module each add the methods of `Encoder` for one subject.

mod access;
mod allocation;
mod any_set;
mod attributes;
mod based_on;
mod call;
mod claims;
mod control;
mod environment;
mod event;
mod external_call;
mod gep;
mod globals;
mod groups;
mod instruction;
mod library;
mod loops;
mod masked;
mod memory;
mod objects;
mod separation;
mod state;
mod stored_undef;
mod tbaa;
mod undef;
mod values;

use bezoar_ir::{Body, Context, Id, Inst, Metadata};
pub use environment::Environment;
use memory::Memory;
use rustc_hash::FxHashMap;
pub use separation::UndefDuplicates;
use state::{Edge, Local, State};
use stored_undef::StoredUndef;
use tbaa::TbaaAccess;

use crate::analysis::FunctionInfo;
use crate::model::{Approximation, Behaviour, Mode, Scalars, Symbolic};
use crate::stop::Result;
use crate::term::{Term, TermPool};

/// The symbolic execution of one function.
struct Encoder<'t> {
    environment: &'t Environment<'t>,
    pool: &'t TermPool<'t>,
    /// 0 for the source and 1 for the target.
    side: usize,
    info: &'t FunctionInfo<'t>,
    context: &'t Context,
    body: &'t Body,
    domain: Symbolic<'t>,
    /// Of the parameters and then the instructions, each with whether it has been used.
    values: Vec<Option<(Scalars<'t>, bool)>>,
    inst: Option<Inst>,
    state: State<'t>,
    /// The edges that wait at each block.
    waiting: Vec<Vec<Edge<'t>>>,
    /// Every edge that was taken, by its target and its condition.
    taken: Vec<(bezoar_ir::Block, Term<'t>)>,
    returns: Vec<Edge<'t>>,
    throws: Vec<Edge<'t>>,
    memory: Memory<'t>,
    stored_undef: StoredUndef<'t>,
    /// The source's accesses that have `!tbaa`.
    tbaa_accesses: Vec<TbaaAccess<'t>>,
    locals: Vec<Local<'t>>,
    /// The fingerprint of each alias scope's declarations so far.
    scopes: FxHashMap<Metadata, u64>,
    /// What each `llvm.stacksave` gave, and how many locals there were then.
    saved_stacks: FxHashMap<Term<'t>, usize>,
    behaviour: Behaviour<'t>,
}

impl<'t> Environment<'t> {
    /// Encodes the source if `side` is 0, and the target if it is 1.
    pub fn encode(&'t self, side: usize) -> Result<Behaviour<'t>> {
        let info = &self.pairing.infos[side];
        let pool = self.pool;
        let (context, body) = (info.function.context, info.function.body);
        let mut encoder = Encoder {
            environment: self,
            pool,
            side,
            info,
            context,
            body,
            domain: Symbolic::new(pool, side == 0 && self.mode != Mode::Lockstep),
            values: vec![None; body.parameters.len() + body.inst_id_count()],
            inst: None,
            state: State::new(pool, self.is_dangling()),
            waiting: vec![Vec::new(); body.block_id_count()],
            taken: Vec::new(),
            returns: Vec::new(),
            throws: Vec::new(),
            memory: Memory::default(),
            stored_undef: StoredUndef::default(),
            tbaa_accesses: Vec::new(),
            locals: Vec::new(),
            scopes: FxHashMap::default(),
            saved_stacks: FxHashMap::default(),
            behaviour: Behaviour::default(),
        };
        encoder.enter()?;
        encoder.waiting[body.entry().index()].push(Edge { state: encoder.state.clone(), values: Vec::new() });
        encoder.region(None)?;
        encoder.leave()?;
        pool.within_limits()?;
        let mut choices = encoder.domain.into_choices();
        choices.retain(|&choice| self.is_free(choice));
        Ok(Behaviour { choices, ..encoder.behaviour })
    }
}

impl<'t> Encoder<'t> {
    fn is_source(&self) -> bool {
        self.side == 0
    }

    fn undefined_if(&mut self, condition: Term<'t>) {
        let condition = self.state.reach() & condition;
        if !condition.is_zero() {
            self.behaviour.undefined.push((condition, self.inst));
        }
    }

    /// With `condition`, the model may allow more here than can happen. No counterexample may rest on that.
    fn overapproximate_if(&mut self, condition: Term<'t>, reason: impl ToString) {
        self.behaviour.overapproximations.extend(Approximation::new(self.state.reach() & condition, reason));
    }

    fn overapproximate(&mut self, reason: impl ToString) {
        self.overapproximate_if(self.pool.truth(true), reason);
    }

    /// With `condition`, the model may miss something here that can happen. No proof may rest on that.
    fn underapproximate_if(&mut self, condition: Term<'t>, reason: impl ToString) {
        self.behaviour.underapproximations.extend(Approximation::new(self.state.reach() & condition, reason));
    }

    fn underapproximate(&mut self, reason: impl ToString) {
        self.underapproximate_if(self.pool.truth(true), reason);
    }

    /// Which of the function's loops the instruction is directly in.
    fn loop_index(&self) -> Option<usize> {
        let innermost = self.info.loops.innermost(self.body.block_of(self.inst?))?;
        self.info.loop_order.iter().position(|&own| own == innermost)
    }
}
