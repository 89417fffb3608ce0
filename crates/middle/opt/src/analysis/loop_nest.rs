//! A function's loops in the canonical form that loop analyses and loop passes work on.
//!
//! A [`LoopNest`] is a snapshot. A pass may go on using it while it changes the body: blocks that are made later belong
//! to no loop.

use std::rc::Rc;

use bezoar_ir::{AttachmentKind, AttributeKind, Block, Body, Context, Id, Inst, Metadata, Position, Value};

use super::{
    Analyses, Cfg, Dominators, FunctionRef, Loop, LoopBlocks, LoopHints, Loops, PreservedAnalyses, Temperature,
    branch_weights, temperatures,
};

/// Loops that are nested deeper than this are left as they are, and so are their surroundings.
const MAX_DEPTH: u32 = 24;

/// A function's loops. A pass calls `LoopNest::new`, which first gives each a preheader and one latch where it can.
#[derive(Clone)]
pub struct LoopNest {
    pub cfg: Rc<Cfg>,
    pub dominators: Rc<Dominators>,
    pub loops: Rc<Loops>,
    pub blocks: Rc<LoopBlocks>,
    /// Whether preheaders or latches had to be added.
    pub has_new_blocks: bool,
}

impl LoopNest {
    /// The loops as they are. `None` if there are none, or if they are nested too deeply.
    pub fn of(analyses: &Analyses<'_>, body: &Body) -> Option<Self> {
        let loops = analyses.get::<Loops>(body);
        let is_workable = !loops.loops.is_empty() && loops.loops.values().iter().all(|data| data.depth <= MAX_DEPTH);
        is_workable.then(|| Self {
            cfg: analyses.get(body),
            dominators: analyses.get(body),
            loops,
            blocks: analyses.get(body),
            has_new_blocks: false,
        })
    }

    /// `None` if the loop has no preheader.
    pub fn get(&self, id: Loop) -> Option<CanonicalLoop<'_>> {
        let preheader = only(self.entering_blocks(id)).filter(|&block| self.cfg.successors(block).len() == 1)?;
        Some(CanonicalLoop {
            cfg: &self.cfg,
            dominators: &self.dominators,
            loops: &self.loops,
            id,
            preheader,
            header: self.loops.loops[id].header,
            latch: only(self.latches(id)),
            blocks: self.blocks.of(id),
        })
    }

    /// The loops that have a preheader, inner ones first.
    pub fn canonical_loops(&self) -> impl Iterator<Item = CanonicalLoop<'_>> {
        self.loops.loops.ids().filter_map(|id| self.get(id))
    }

    /// The blocks of a loop that go back to its header, each once.
    pub fn latches(&self, id: Loop) -> impl Iterator<Item = Block> {
        self.header_predecessors(id).filter(move |&from| self.loops.contains(id, from))
    }

    /// The blocks outside a loop that go to its header, each once.
    pub fn entering_blocks(&self, id: Loop) -> impl Iterator<Item = Block> {
        self.header_predecessors(id).filter(move |&from| !self.loops.contains(id, from))
    }

    fn header_predecessors(&self, id: Loop) -> impl Iterator<Item = Block> {
        self.cfg.predecessors(self.loops.loops[id].header).chunk_by(Block::eq).map(|edges| edges[0])
    }

    /// The loop's `!llvm.loop`, if all its latches agree on it. What a latch of an inner loop has is that loop's.
    pub fn loop_id(&self, body: &Body, id: Loop) -> Option<Metadata> {
        let mut nodes = self.latches(id).map(|latch| own_loop_id(body, &self.loops, id, latch));
        let first = nodes.next()??;
        nodes.all(|node| node == Some(first)).then_some(first)
    }

    /// As [`CanonicalLoop::place`], for any loop.
    pub fn place(&self, context: &Context, body: &Body, id: Loop) -> SourcePlace {
        place_of(body, LoopHints::new(context, self.loop_id(body, id)), self.latches(id).next(), self.blocks.of(id))
    }

    /// A test for loops that deserve no more code, as they are part of a failure. An unlikely edge is not enough: a Rust
    /// `Vec` is often filled just after it has grown. Making the test walks the function.
    pub fn coldness(&self, function: FunctionRef<'_>) -> impl Fn(&CanonicalLoop<'_>) -> bool + use<> {
        let is_all_cold = function.attributes().has(AttributeKind::Cold);
        let temperatures = temperatures(function.context, function.body, &self.cfg);
        move |loop_| {
            let is_cold = |block| temperatures[block] == Temperature::Cold;
            is_all_cold || (is_cold(loop_.preheader) && loop_.exits().all(|(_, to)| is_cold(to)))
        }
    }

    /// What a pass returns if the cached control-flow graph is current. Building the nest may itself be a change.
    pub fn preserve_cfg(&self, changed: bool) -> PreservedAnalyses {
        let preserved = PreservedAnalyses::only::<Cfg>();
        if changed { preserved } else { preserved.after_preparation().if_changed(self.has_new_blocks) }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}

fn own_loop_id(body: &Body, loops: &Loops, id: Loop, latch: Block) -> Option<Metadata> {
    if loops.innermost(latch) != Some(id) {
        return None;
    }
    body.attachment(body.terminator(latch)?, AttachmentKind::LOOP)
}

/// A loop with a preheader: it is entered from one block, which leads nowhere else.
#[derive(Clone, Copy)]
pub struct CanonicalLoop<'a> {
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    /// The only block that goes back to the header, if there is only one.
    pub latch: Option<Block>,
    /// In reverse postorder, with those of inner loops.
    pub blocks: &'a [Block],
}

/// Where something is, for a message to the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourcePlace {
    /// In the IR file.
    pub position: Position,
    /// In the program that the front end compiled: a `!DILocation`.
    pub location: Option<Metadata>,
}

impl SourcePlace {
    pub fn of(body: &Body, inst: Inst) -> Self {
        Self { position: body[inst].position, location: body.location(inst) }
    }
}

impl CanonicalLoop<'_> {
    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        block.index() < self.cfg.block_id_count() && self.loops.contains(self.id, block)
    }

    #[inline]
    pub fn is_invariant(&self, body: &Body, value: Value) -> bool {
        value.as_inst().and_then(|inst| body.parent(inst)).is_none_or(|block| !self.contains(block))
    }

    /// The edges that leave the loop, each as its source and its target.
    pub fn exits(&self) -> impl Iterator<Item = (Block, Block)> {
        self.blocks
            .iter()
            .flat_map(|&from| self.cfg.successors(from).iter().map(move |&to| (from, to)))
            .filter(|&(_, to)| !self.contains(to))
    }

    /// The edge that leaves the loop, if there is exactly one.
    pub fn only_exit(&self) -> Option<(Block, Block)> {
        only(self.exits())
    }

    pub fn is_innermost(&self) -> bool {
        self.blocks.iter().all(|&block| self.loops.innermost(block) == Some(self.id))
    }

    /// Whether each iteration that goes back to the header has passed through `block`.
    pub fn dominates_latch(&self, block: Block) -> bool {
        self.latch.is_some_and(|latch| self.dominators.dominates(block, latch))
    }

    /// Whether the loop holds no other cycle. An irreducible one is not a loop of its own, but can still run for ever.
    pub fn has_one_cycle(&self) -> bool {
        let mut visited = rustc_hash::FxHashSet::default();
        self.blocks.iter().all(|&block| {
            visited.insert(block);
            self.cfg.successors(block).iter().all(|next| *next == self.header || !visited.contains(next))
        })
    }

    pub fn insts<'b>(&'b self, body: &'b Body) -> impl Iterator<Item = Inst> {
        self.blocks.iter().flat_map(|&block| body.insts(block))
    }

    /// A loop with several latches has none.
    pub fn hints<'c>(&self, context: &'c Context, body: &Body) -> LoopHints<'c> {
        LoopHints::new(context, self.latch.and_then(|latch| own_loop_id(body, self.loops, self.id, latch)))
    }

    /// How often the header runs each time that the loop is entered, if a hint or a profile says.
    pub fn estimated_trip_count(&self, context: &Context, body: &Body) -> Option<u64> {
        self.hints(context, body).estimated_trip_count().or_else(|| {
            let latch = self.latch?;
            let &[if_true, if_false] = self.cfg.successors(latch) else { return None };
            let [first, second] = branch_weights(context, body, body.terminator(latch)?)?;
            let (back, out, exit) =
                if if_true == self.header { (first, second, if_false) } else { (second, first, if_true) };
            (!self.contains(exit)).then(|| back / out.max(1) + 1)
        })
    }

    /// Where the loop starts in the source, by its hints or else its instructions, and its back edge in the IR file.
    pub fn place(&self, context: &Context, body: &Body) -> SourcePlace {
        place_of(body, self.hints(context, body), self.latch, self.blocks)
    }
}

fn place_of(body: &Body, hints: LoopHints<'_>, latch: Option<Block>, blocks: &[Block]) -> SourcePlace {
    let back_edge = latch.and_then(|latch| body.terminator(latch));
    let insts = || back_edge.into_iter().chain(blocks.iter().flat_map(|&block| body.insts(block)));
    let has_line = |location: &Metadata| {
        hints.context.metadata.as_debug(*location).is_some_and(|node| node.number(bezoar_ir::Field::Line) != 0)
    };
    SourcePlace {
        position: insts().map(|inst| body[inst].position).find(|&it| it != Position::UNKNOWN).unwrap_or_default(),
        location: hints.locations().chain(insts().filter_map(|inst| body.location(inst))).find(has_line),
    }
}
