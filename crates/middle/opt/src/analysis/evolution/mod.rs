//! Scalar evolution: describes integers and pointers as expressions, in which a value that a loop changes step by step
//! is a chain of recurrences (Bachmann, Wang and Zima, "Chains of Recurrences", 1994). From those it counts a loop's
//! iterations, bounds values and decides comparisons.
//!
//! # What an expression means
//!
//! Expressions wrap, and have no flags. A value equals its expression *wherever the value is computed and is not
//! poison*. So the `nsw` of an instruction is used only for that instruction's result, as when the extension of a sum
//! becomes the sum of the extensions. Of two values with one expression, either may be poison where the other is not.
//!
//! Pointers and integers of up to 64 bits are described. A pointer's expression is one unknown pointer plus an offset.
//!
//! # Changing the body
//!
//! A pass makes one [`ScalarEvolution`] for all its loops. That costs next to nothing: each answer is worked out when it
//! is asked for, by a bounded search, and is kept. The body is not borrowed, and the pass may go on asking after it has
//! added instructions or blocks, or restructured a loop. It must keep to three rules.
//!
//! - Values are replaced and removed at the end, in a batch.
//! - Nothing more is asked about a loop whose blocks have changed, or about the loops around it.
//! - What follows a loop that has been copied goes on using the same values, until SSA form is repaired at the end.
//!
//! A value in a new block is unknown, and invariant in no loop.

mod algebra;
mod assumptions;
mod counts;
mod exact;
mod exit_test;
mod expr;
mod guards;
mod linear;
mod prover;
mod values;
mod wrap;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use bezoar_ir::{Block, Body, Context, Global, Id, Inst, Op, Value};
use rustc_hash::FxHashMap;

pub use self::assumptions::Assumptions;
pub use self::exit_test::ExitCount;
pub use self::expr::{Affine, Comparison, Expr, Kind, Operands, Sign};
use super::{Analyses, Cfg, Dominators, FunctionRef, Loop, LoopBlocks, Loops};

/// How deeply questions may nest: a value's operands, the count of its loop, the conditions before that loop, and so on.
const MAX_NESTING: u32 = 40;

pub struct ScalarEvolution<'a> {
    pub context: &'a Context,
    pub global: Global,
    pub cfg: Rc<Cfg>,
    pub dominators: Rc<Dominators>,
    pub loops: Rc<Loops>,
    blocks: Rc<LoopBlocks>,
    nodes: RefCell<expr::Nodes>,
    values: values::Values,
    guards: guards::Guards,
    forms: exact::Forms,
    proofs: prover::Proofs,
    counts: counts::Counts,
    wraps: wrap::Wraps,
    nesting: Cell<u32>,
}

/// The blocks around a loop that has one way in and one way back. Only such a loop has recurrences.
#[derive(Clone, Copy)]
pub struct LoopShape {
    /// It ends in a branch or a `switch`, and may lead elsewhere too.
    pub entering: Block,
    pub header: Block,
    pub latch: Block,
}

impl<'a> ScalarEvolution<'a> {
    /// Needs the blocks of the loops, so make one only if they are not nested deeply.
    pub fn new(context: &'a Context, global: Global, body: &Body, analyses: &Analyses<'_>) -> Self {
        Self {
            context,
            global,
            cfg: analyses.get(body),
            dominators: analyses.get(body),
            loops: analyses.get(body),
            blocks: analyses.get(body),
            nodes: RefCell::default(),
            values: Default::default(),
            guards: Default::default(),
            forms: Default::default(),
            proofs: Default::default(),
            counts: Default::default(),
            wraps: Default::default(),
            nesting: Cell::new(0),
        }
    }

    pub fn function<'b>(&'b self, body: &'b Body) -> FunctionRef<'b> {
        FunctionRef { context: self.context, global: self.global, body }
    }

    pub fn shape(&self, body: &Body, id: Loop) -> Option<LoopShape> {
        let header = self.header(id);
        let (entering, latch) = match *self.cfg.predecessors(header) {
            [first, second] if self.loops.contains(id, first) => (second, first),
            [first, second] => (first, second),
            _ => return None,
        };
        let branches =
            |block| matches!(body.terminator(block).map(|it| body.op(it)), Some(Op::Br | Op::CondBr | Op::Switch));
        (branches(entering) && branches(latch)).then_some(LoopShape { entering, header, latch })
    }

    /// Whether a block was there, and reachable, when the analysis was made.
    pub fn knows(&self, block: Block) -> bool {
        block.index() < self.cfg.block_id_count() && self.cfg.is_reachable(block)
    }

    fn header(&self, id: Loop) -> Block {
        self.loops.loops[id].header
    }

    /// The block of an instruction, if the analysis knows it.
    fn home(&self, body: &Body, inst: Inst) -> Option<Block> {
        body.parent(inst).filter(|&block| self.knows(block))
    }

    fn is_inside(&self, body: &Body, id: Loop, value: Value) -> bool {
        value.as_inst().and_then(|inst| self.home(body, inst)).is_some_and(|block| self.loops.contains(id, block))
    }

    /// Whether `defined` lies in a loop that is over by the time that `block` runs.
    fn is_in_finished_loop(&self, defined: Block, block: Block) -> bool {
        self.loops.innermost(defined).is_some_and(|id| !self.loops.contains(id, block))
    }

    /// Runs a question that another one has raised. `None` if they nest too deeply.
    fn nested<T>(&self, question: impl FnOnce() -> Option<T>) -> Option<T> {
        let nesting = self.nesting.get();
        if nesting == MAX_NESTING {
            return None;
        }
        self.nesting.set(nesting + 1);
        let answer = question();
        self.nesting.set(nesting);
        answer
    }
}

/// Answers that are kept. Working one out may raise other questions, and in the end the same one.
struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Copy + Eq + Hash, V: Clone> Memo<K, V> {
    fn get(&self, key: K) -> Option<V> {
        self.0.borrow().get(&key).cloned()
    }

    fn set(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, value);
    }

    /// While `work` runs, the same question gets the default for an answer.
    fn answer(&self, key: K, work: impl FnOnce() -> V) -> V
    where
        V: Default,
    {
        if let Some(known) = self.get(key) {
            return known;
        }
        self.set(key, V::default());
        let answer = work();
        self.set(key, answer.clone());
        answer
    }
}
