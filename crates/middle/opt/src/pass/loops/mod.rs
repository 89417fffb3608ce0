//! Passes on natural loops. Each first gives the loops the shape that it needs.

pub mod deletion;
pub mod idiom;
pub mod indvars;
pub mod lcssa;
pub mod licm;
pub mod rotate;
mod strides;
pub mod unroll;

use std::rc::Rc;

use bezoar_ir::analysis::Loop;
use bezoar_ir::{BinaryOp, Block, Body, Context, Id, Inst, Lists, Op, Value};

use crate::utility::cfg::Cfg;
use crate::utility::edges;
use crate::{Changed, Subject};

/// Loops that are nested deeper than this are left as they are, and so are their surroundings.
const MAX_DEPTH: u32 = 24;
/// A loop with more ways back is a dispatcher, which one latch would only slow down.
const MAX_MERGED_LATCHES: usize = 4;

/// A loop that is entered from one block, which leads nowhere else.
struct Shape<'a> {
    cfg: &'a Cfg,
    id: Loop,
    preheader: Block,
    header: Block,
    /// The only block that goes back to the header, if there is only one.
    latch: Option<Block>,
    /// In reverse postorder, with those of inner loops.
    blocks: &'a [Block],
}

impl Shape<'_> {
    fn contains(&self, block: Block) -> bool {
        self.cfg.loops().contains(self.id, block)
    }

    fn is_invariant(&self, body: &Body, value: Value) -> bool {
        value
            .as_inst()
            .and_then(|inst| body.parent(inst))
            .is_none_or(|block| block.index() >= self.cfg.flow.block_id_count() || !self.contains(block))
    }

    fn exits(&self) -> impl Iterator<Item = (Block, Block)> {
        self.blocks
            .iter()
            .flat_map(|&from| self.cfg.flow.successors(from).iter().map(move |&to| (from, to)))
            .filter(|&(_, to)| !self.contains(to))
    }

    fn is_innermost(&self) -> bool {
        self.blocks.iter().all(|&block| self.cfg.loops().innermost(block) == Some(self.id))
    }

    fn insts<'b>(&'b self, body: &'b Body) -> impl Iterator<Item = Inst> {
        self.blocks.iter().flat_map(|&block| body.insts(block))
    }

    /// What a header's phi starts as, the addition that steps it, and the constant that is added.
    fn counter(&self, context: &Context, body: &Body, phi: Inst) -> Option<(Value, Inst, i64)> {
        let next = edges::incoming_value(
            body,
            phi,
            self.latch.filter(|_| body.op(phi) == Op::Phi && body.parent(phi) == Some(self.header))?,
        )
        .as_inst()?;
        let (Op::Binary(BinaryOp::Add), &[from, step]) = (body.op(next), body.operands(next)) else { return None };
        Some((
            edges::incoming_value(body, phi, self.preheader),
            next,
            context.as_i64(step).filter(|_| from == phi.into())?,
        ))
    }
}

/// A function's loops, each with a preheader where it can have one.
struct Nest {
    cfg: Rc<Cfg>,
    blocks: Lists<Loop, Block>,
    /// Whether blocks were added to get there.
    changed: Changed,
}

impl Nest {
    /// `None` without loops.
    fn new(subject: &mut Subject<'_>) -> Option<Self> {
        let cfg = subject.cfg();
        let loops = &cfg.loops().loops;
        if loops.is_empty() || loops.values().iter().any(|data| data.depth > MAX_DEPTH) {
            return None;
        }
        let mut added = 0;
        for (id, data) in loops.iter() {
            let (inside, outside) = sources(&cfg, id);
            let is_ready =
                matches!(outside[..], [only] if subject.body.op(edges::terminator(subject.body, only)) == Op::Br);
            added += usize::from(
                !is_ready && edges::split_predecessors(subject.context, subject.body, data.header, &outside).is_some(),
            );
            added += usize::from(
                (2..=MAX_MERGED_LATCHES).contains(&inside.len())
                    && edges::split_predecessors(subject.context, subject.body, data.header, &inside).is_some(),
            );
        }
        if added > 0 {
            subject.forget_cfg();
        }
        let cfg = subject.cfg();
        let around = |block| {
            std::iter::successors(cfg.loops().innermost(block), |&id| cfg.loops().loops[id].parent)
                .map(move |id| (id, block))
        };
        let pairs: Vec<_> = cfg.flow.reverse_postorder().iter().flat_map(|&block| around(block)).collect();
        Some(Self {
            blocks: Lists::group(cfg.loops().loops.len(), &pairs),
            cfg,
            changed: Changed::control_flow_if(added > 0),
        })
    }

    /// Inner loops first.
    fn shapes(&self) -> impl Iterator<Item = Shape<'_>> {
        self.cfg.loops().loops.iter().filter_map(|(id, data)| {
            let (inside, outside) = sources(&self.cfg, id);
            let [preheader] = outside[..] else { return None };
            let latch = if let [only] = inside[..] { Some(only) } else { None };
            (self.cfg.flow.successors(preheader).len() == 1).then_some(Shape {
                cfg: &self.cfg,
                id,
                preheader,
                header: data.header,
                latch,
                blocks: &self.blocks[id],
            })
        })
    }
}

/// The predecessors of a loop's header, each once: those inside the loop, and the others.
fn sources(cfg: &Cfg, id: Loop) -> (Vec<Block>, Vec<Block>) {
    let mut all = cfg.flow.predecessors(cfg.loops().loops[id].header).to_vec();
    all.dedup();
    all.into_iter().partition(|&from| cfg.loops().contains(id, from))
}

/// Gives each exit of the loop that is also reached from elsewhere a block of its own. Returns them all, if it could.
fn dedicate_exits(context: &Context, body: &mut Body, shape: &Shape<'_>) -> Option<Vec<Block>> {
    let mut exits: Vec<(Block, Block)> =
        shape.blocks.iter().flat_map(|&from| body.successors(from).map(move |to| (to, from))).collect();
    exits.retain(|&(to, _)| to.index() >= shape.cfg.flow.block_id_count() || !shape.contains(to));
    exits.sort_unstable();
    exits.dedup();
    let own = |group: &[(Block, Block)]| {
        let (to, sources) = (group[0].0, group.iter().map(|edge| edge.1).collect::<Vec<_>>());
        let is_dedicated = to.index() < shape.cfg.flow.block_id_count()
            && shape.cfg.flow.predecessors(to).iter().all(|&from| shape.contains(from));
        if is_dedicated { Some(to) } else { edges::split_predecessors(context, body, to, &sources) }
    };
    exits.chunk_by(|first, second| first.0 == second.0).map(own).collect::<Vec<_>>().into_iter().collect()
}

/// `loop-simplify`: a preheader, one latch, and exits that only the loop leads to.
pub fn simplify(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let count = subject.body.block_id_count();
    nest.shapes().for_each(|shape| _ = dedicate_exits(subject.context, subject.body, &shape));
    nest.changed | Changed::control_flow_if(subject.body.block_id_count() > count)
}
