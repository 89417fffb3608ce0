//! A static estimate of how often each block runs: hardly ever, as often as its function, or in a loop.

use bezoar_ir::{AttachmentKind, AttributeKind, Block, Body, Context, Inst, Op, Table};

use super::{Cfg, Dominators, Loops};

/// An edge is unlikely if the other edge of its branch weighs this many times as much.
const UNLIKELY_RATIO: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Temperature {
    /// It handles a failure, leads to one, or lies behind an unlikely edge.
    Cold,
    Normal,
    InLoop,
}

impl Temperature {
    /// That of a block which was `inner` in a callee, and is inlined at a call of this temperature.
    pub fn nest(self, inner: Self) -> Self {
        if self == Self::Cold || inner == Self::Cold { Self::Cold } else { self.max(inner) }
    }
}

/// Unreachable blocks are cold.
pub fn temperatures(context: &Context, body: &Body, cfg: &Cfg) -> Table<Block, Temperature> {
    let is_doomed = leads_only_to(body, cfg, |inst| {
        matches!(body.op(inst), Op::Unreachable | Op::Resume) || is_cold_call(context, body, inst)
    });
    let mut temperatures = Table::filled(Temperature::Cold, cfg.block_id_count());
    let mut is_likely = Table::<Block, bool>::filled(false, cfg.block_id_count());
    let mut is_visited = is_likely.clone();
    let mut has_cycle = false;
    is_likely[body.entry()] = true;
    for &block in cfg.reverse_postorder() {
        // However seldom a loop is entered, the program may spend its time there.
        let is_header = cfg.predecessors(block).iter().any(|&from| !is_visited[from] && cfg.is_reachable(from));
        has_cycle |= is_header;
        is_visited[block] = true;
        if is_likely[block] || is_header {
            likely_successors(context, body, block).for_each(|next| is_likely[next] = true);
            temperatures[block] = if is_doomed[block] { Temperature::Cold } else { Temperature::Normal };
        }
    }
    if has_cycle {
        let loops = Loops::new(cfg, &Dominators::new(cfg));
        for &block in cfg.reverse_postorder().iter().filter(|&&block| loops.innermost(block).is_some()) {
            temperatures[block] = temperatures[block].nest(Temperature::InLoop);
        }
    }
    temperatures
}

pub fn is_cold_call(context: &Context, body: &Body, inst: Inst) -> bool {
    body.as_call(context, inst).is_some_and(|call| call.has(context, AttributeKind::Cold))
}

/// The blocks from whose start every path that does not unwind meets a `goal`, before it goes round any cycle.
pub fn leads_only_to(body: &Body, cfg: &Cfg, goal: impl Fn(Inst) -> bool) -> Table<Block, bool> {
    let mut leads = Table::filled(false, cfg.block_id_count());
    for &block in cfg.reverse_postorder().iter().rev() {
        let mut successors = normal_successors(body, block).peekable();
        let follows = successors.peek().is_some() && successors.all(|next| leads[next]);
        leads[block] = follows || body.insts(block).any(&goal);
    }
    leads
}

fn normal_successors(body: &Body, block: Block) -> impl Iterator<Item = Block> {
    let is_invoke = body.terminator(block).is_some_and(|last| matches!(body.op(last), Op::Invoke(_)));
    body.successors(block).take(if is_invoke { 1 } else { usize::MAX })
}

fn likely_successors(context: &Context, body: &Body, block: Block) -> impl Iterator<Item = Block> {
    let branch = body.terminator(block).filter(|&last| body.op(last) == Op::CondBr);
    let weights = branch.and_then(|branch| branch_weights(context, body, branch));
    let is_likely = move |index: usize| {
        weights.is_none_or(|weights| weights[index].saturating_mul(UNLIKELY_RATIO) >= weights[1 - index])
    };
    normal_successors(body, block).enumerate().filter(move |&(index, _)| is_likely(index)).map(|(_, next)| next)
}

/// Those of a conditional branch or an `invoke`.
pub fn branch_weights(context: &Context, body: &Body, branch: Inst) -> Option<[u64; 2]> {
    let profile = context.metadata.as_tuple(body.attachment(branch, AttachmentKind::PROF)?)?;
    let &[_, .., if_true, if_false] = profile else { return None };
    let weight = |side: Option<_>| context.as_u64(context.metadata.as_constant(side?)?);
    Some([weight(if_true)?, weight(if_false)?])
}
