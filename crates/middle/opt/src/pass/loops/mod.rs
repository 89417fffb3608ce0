//! Passes on natural loops, and `loop-simplify`.
//!
//! There is no loop pass manager. Each pass builds a [`LoopNest`], which puts the loops into canonical form, and walks
//! them from the inside out. All need the control-flow graph, the dominators and the loops.

pub mod deletion;
pub mod idiom;
pub mod indvars;
pub mod lcssa;
pub mod licm;
pub mod rotate;
mod strides;
pub mod unroll;
pub mod unswitch;

use std::rc::Rc;

use bezoar_ir::{BinaryOp, Block, Body, Context, Id, Inst, Op, Value};

use crate::analysis::{Cfg, Dominators, Loop, LoopBlocks, Loops, PreservedAnalyses};
use crate::context::PassContext;
use crate::utility::edges;

/// Loops that are nested deeper than this are left as they are, and so are their surroundings.
const MAX_DEPTH: u32 = 24;
/// A loop with more ways back is a dispatcher, which one latch would only slow down.
const MAX_MERGED_LATCHES: usize = 4;

/// A loop with a preheader: it is entered from one block, which leads nowhere else.
struct CanonicalLoop<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    id: Loop,
    preheader: Block,
    header: Block,
    /// The only block that goes back to the header, if there is only one.
    latch: Option<Block>,
    /// In reverse postorder, with those of inner loops.
    blocks: &'a [Block],
}

impl CanonicalLoop<'_> {
    fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.id, block)
    }

    fn is_invariant(&self, body: &Body, value: Value) -> bool {
        value
            .as_inst()
            .and_then(|inst| body.parent(inst))
            .is_none_or(|block| block.index() >= self.cfg.block_id_count() || !self.contains(block))
    }

    fn exits(&self) -> impl Iterator<Item = (Block, Block)> {
        self.blocks
            .iter()
            .flat_map(|&from| self.cfg.successors(from).iter().map(move |&to| (from, to)))
            .filter(|&(_, to)| !self.contains(to))
    }

    fn is_innermost(&self) -> bool {
        self.blocks.iter().all(|&block| self.loops.innermost(block) == Some(self.id))
    }

    fn insts<'b>(&'b self, body: &'b Body) -> impl Iterator<Item = Inst> {
        self.blocks.iter().flat_map(|&block| body.insts(block))
    }

    /// For a basic induction variable: its start value, the addition that steps it, and the constant step.
    fn counter(&self, context: &Context, body: &Body, phi: Inst) -> Option<(Value, Inst, i64)> {
        if body.op(phi) != Op::Phi || body.parent(phi) != Some(self.header) {
            return None;
        }
        let next = edges::incoming_value(body, phi, self.latch?).as_inst()?;
        let (Op::Binary(BinaryOp::Add), &[from, step]) = (body.op(next), body.operands(next)) else { return None };
        if from != phi.into() {
            return None;
        }
        Some((edges::incoming_value(body, phi, self.preheader), next, context.as_i64(step)?))
    }
}

/// A function's loops, each with a preheader where it can have one.
struct LoopNest {
    cfg: Rc<Cfg>,
    dominators: Rc<Dominators>,
    loops: Rc<Loops>,
    blocks: Rc<LoopBlocks>,
    /// Whether preheaders or latches had to be added.
    has_new_blocks: bool,
}

impl LoopNest {
    /// `None` if there are no loops, or if they are nested too deeply.
    fn new(pass: &mut PassContext<'_>) -> Option<Self> {
        let loops = pass.analysis::<Loops>();
        if loops.loops.is_empty() || loops.loops.values().iter().any(|data| data.depth > MAX_DEPTH) {
            return None;
        }
        let cfg = pass.analysis::<Cfg>();
        let (context, body) = (pass.context, &mut *pass.body);
        let mut has_new_blocks = false;
        for (id, data) in loops.loops.iter() {
            let (latches, entering) = header_predecessors(&cfg, &loops, id);
            let has_preheader = matches!(entering[..], [only] if body.op(edges::terminator(body, only)) == Op::Br);
            if !has_preheader {
                has_new_blocks |= edges::split_predecessors(context, body, data.header, &entering).is_some();
            }
            if (2..=MAX_MERGED_LATCHES).contains(&latches.len()) {
                has_new_blocks |= edges::split_predecessors(context, body, data.header, &latches).is_some();
            }
        }
        if has_new_blocks {
            pass.analyses.clear();
        }
        Some(Self {
            cfg: pass.analysis(),
            dominators: pass.analysis(),
            loops: pass.analysis(),
            blocks: pass.analysis(),
            has_new_blocks,
        })
    }

    /// The loops that have a preheader, inner ones first.
    fn canonical_loops(&self) -> impl Iterator<Item = CanonicalLoop<'_>> {
        self.loops.loops.iter().filter_map(|(id, data)| {
            let (latches, entering) = header_predecessors(&self.cfg, &self.loops, id);
            let [preheader] = entering[..] else { return None };
            let latch = if let [only] = latches[..] { Some(only) } else { None };
            (self.cfg.successors(preheader).len() == 1).then_some(CanonicalLoop {
                cfg: &self.cfg,
                dominators: &self.dominators,
                loops: &self.loops,
                id,
                preheader,
                header: data.header,
                latch,
                blocks: self.blocks.of(id),
            })
        })
    }

    /// What a pass returns if the cached control-flow graph is current. Building the nest may itself be a change.
    fn preserve_cfg(&self, changed: bool) -> PreservedAnalyses {
        PreservedAnalyses::only::<Cfg>().if_changed(changed || self.has_new_blocks)
    }
}

/// The predecessors of a loop's header, each once: those inside the loop, and the others.
fn header_predecessors(cfg: &Cfg, loops: &Loops, id: Loop) -> (Vec<Block>, Vec<Block>) {
    let mut all = cfg.predecessors(loops.loops[id].header).to_vec();
    all.dedup();
    all.into_iter().partition(|&from| loops.contains(id, from))
}

/// Gives each exit of the loop that is also reached from elsewhere a block of its own. Returns them all, if it could.
fn dedicate_exits(context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>) -> Option<Vec<Block>> {
    let mut exits: Vec<(Block, Block)> =
        loop_.blocks.iter().flat_map(|&from| body.successors(from).map(move |to| (to, from))).collect();
    exits.retain(|&(to, _)| to.index() >= loop_.cfg.block_id_count() || !loop_.contains(to));
    exits.sort_unstable();
    exits.dedup();
    let own = |group: &[(Block, Block)]| {
        let (to, sources) = (group[0].0, group.iter().map(|edge| edge.1).collect::<Vec<_>>());
        let is_dedicated = to.index() < loop_.cfg.block_id_count()
            && loop_.cfg.predecessors(to).iter().all(|&from| loop_.contains(from));
        if is_dedicated { Some(to) } else { edges::split_predecessors(context, body, to, &sources) }
    };
    exits.chunk_by(|first, second| first.0 == second.0).map(own).collect::<Vec<_>>().into_iter().collect()
}

/// `loop-simplify`: gives each loop a preheader, one latch and dedicated exits. Preserves nothing.
pub fn simplify(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let count = pass.body.block_id_count();
    nest.canonical_loops().for_each(|loop_| _ = dedicate_exits(pass.context, pass.body, &loop_));
    if pass.body.block_id_count() > count { PreservedAnalyses::none() } else { nest.preserve_cfg(false) }
}
