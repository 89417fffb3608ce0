//! Executing a function on terms, along all its paths at once.

mod access;
mod call;
mod claims;
mod control;
mod domain;
mod effects;
mod event;
mod globals;
mod groups;
mod instruction;
mod known_names;
mod library;
mod loops;
mod memory;
mod objects;
mod pairing;
mod promise;
mod provenance;
mod survey;
mod undef;
mod values;
mod world;

use std::ops::Range;

use bezoar_ir::{Body, Context, Id, Inst, Metadata, Type};
use bezoar_semantics::{Lane, Lanes};
use control::{Edge, State};
use domain::Symbolic;
pub use event::{Event, EventKind, View};
pub use memory::Byte;
use memory::Memory;
use objects::Local;
pub use objects::Pointer;
pub use pairing::Pairing;
use rustc_hash::FxHashMap;
use survey::Survey;
pub use undef::Copies;
pub use world::{Ambiguity, Inputs, Mode, World};

use crate::term::{Result, Stop, Store, Term};

/// The bits of a pointer are those of a [`Pointer`].
pub type Scalar<'t> = Lane<Symbolic<'t>>;
pub type Scalars<'t> = Lanes<Symbolic<'t>>;

/// A value that someone outside can see.
#[derive(Clone)]
pub struct Observed<'t> {
    /// Of each lane.
    pub types: Vec<Type>,
    pub lanes: Vec<Scalar<'t>>,
    /// The same again, once or more, with any undef picked anew.
    pub again: Vec<Scalar<'t>>,
}

impl Observed<'_> {
    /// How many readings can show all that a value may be, if it is that narrow.
    pub fn readings(lanes: &[Scalar<'_>]) -> Option<u32> {
        Some(lanes.iter().map(|lane| lane.bits.width).sum::<u32>()).filter(|&width| width <= 2).map(|width| 1 << width)
    }
}

/// When the model is not exact, and why.
pub struct Caveat<'t> {
    pub condition: Term<'t>,
    pub reason: String,
}

impl<'t> Caveat<'t> {
    pub fn new(condition: Term<'t>, reason: impl ToString) -> Option<Self> {
        (!condition.is_zero()).then(|| Self { condition, reason: reason.to_string() })
    }
}

pub struct Executed<'t> {
    pub inst: Inst,
    pub reach: Term<'t>,
    pub value: Option<Observed<'t>>,
    /// Its part of [`Behaviour::undefined`].
    pub undefined: Range<usize>,
}

/// All that a function may do.
#[derive(Default)]
pub struct Behaviour<'t> {
    pub undefined: Vec<(Term<'t>, Option<Inst>)>,
    pub events: Vec<Event<'t>>,
    pub choices: Vec<Term<'t>>,
    pub gaps: Vec<Caveat<'t>>,
    pub doubts: Vec<Caveat<'t>>,
    pub steps: Vec<Executed<'t>>,
    /// Whether it reads memory, calls a function without effects, or needs a value that may be undef not to be.
    pub dwells_on_undef: bool,
}

struct Run<'t> {
    world: &'t World<'t>,
    store: &'t Store<'t>,
    /// 0 for the source and 1 for the target.
    side: usize,
    survey: &'t Survey<'t>,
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
    locals: Vec<Local<'t>>,
    /// The fingerprint of each alias scope's declarations so far.
    scopes: FxHashMap<Metadata, u64>,
    /// What each `llvm.stacksave` gave, and how many locals there were then.
    saved_stacks: FxHashMap<Term<'t>, usize>,
    behaviour: Behaviour<'t>,
}

fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Stop::Unsupported(format!("{what} is not supported")))
}

impl<'t> World<'t> {
    pub fn run(&'t self, side: usize) -> Result<Behaviour<'t>> {
        let (survey, store) = (&self.pairing.surveys[side], self.store);
        let (context, body) = (survey.function.context, survey.function.body);
        let mut run = Run {
            world: self,
            store,
            side,
            survey,
            context,
            body,
            domain: Symbolic::new(store, side == 0 && self.mode != Mode::Paired),
            values: vec![None; body.parameters.len() + body.inst_id_count()],
            inst: None,
            state: State::new(self),
            waiting: vec![Vec::new(); body.block_id_count()],
            taken: Vec::new(),
            returns: Vec::new(),
            throws: Vec::new(),
            memory: Memory::default(),
            locals: Vec::new(),
            scopes: FxHashMap::default(),
            saved_stacks: FxHashMap::default(),
            behaviour: Behaviour::default(),
        };
        run.enter()?;
        run.waiting[body.entry().index()].push(Edge { state: run.state.clone(), values: Vec::new() });
        run.region(None)?;
        run.leave()?;
        store.within_limits()?;
        let mut choices = run.domain.into_choices();
        choices.retain(|&choice| self.is_free(choice));
        Ok(Behaviour { choices, ..run.behaviour })
    }
}

impl<'t> Run<'t> {
    fn is_source(&self) -> bool {
        self.side == 0
    }

    fn undefined_if(&mut self, condition: Term<'t>) {
        let condition = self.state.reach() & condition;
        if !condition.is_zero() {
            self.behaviour.undefined.push((condition, self.inst));
        }
    }

    /// No counterexample may get here with `condition`.
    fn doubt_if(&mut self, condition: Term<'t>, reason: impl ToString) {
        self.behaviour.doubts.extend(Caveat::new(self.state.reach() & condition, reason));
    }

    fn doubt(&mut self, reason: impl ToString) {
        self.doubt_if(self.store.truth(true), reason);
    }

    /// No proof may get here with `condition`.
    fn gap_if(&mut self, condition: Term<'t>, reason: impl ToString) {
        self.behaviour.gaps.extend(Caveat::new(self.state.reach() & condition, reason));
    }

    fn gap(&mut self, reason: impl ToString) {
        self.gap_if(self.store.truth(true), reason);
    }

    /// Which of the function's loops the instruction is directly in.
    fn loop_index(&self) -> Option<usize> {
        let innermost = self.survey.loops.innermost(self.body.block_of(self.inst?))?;
        self.survey.loop_order.iter().position(|&own| own == innermost)
    }
}
