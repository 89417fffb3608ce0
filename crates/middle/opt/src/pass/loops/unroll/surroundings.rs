//! Guesses from the code around a loop how much its speed matters, since there is seldom a profile.

use bezoar_ir::{AttributeKind, Block, Table};

use crate::analysis::{CanonicalLoop, FunctionRef, Loop, LoopNest, Temperature, temperatures};

/// The loops of a function with no more instructions are taken to be what it is for.
const MAX_KERNEL_SIZE: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    Cold,
    /// The code around it makes calls, next to which its own overhead is unlikely to count.
    Incidental,
    Kernel,
}

pub struct Surroundings {
    temperatures: Table<Block, Temperature>,
    is_small: bool,
    /// Cold calls do not count.
    function_calls: bool,
    loop_calls: Table<Loop, bool>,
}

impl Surroundings {
    pub fn new(function: FunctionRef<'_>, nest: &LoopNest) -> Self {
        let FunctionRef { context, body, .. } = function;
        let temperatures = if function.attributes().has(AttributeKind::Cold) {
            Table::filled(Temperature::Cold, nest.cfg.block_id_count())
        } else {
            temperatures(context, body, &nest.cfg)
        };
        let is_call = |inst| body.op(inst).call_site().is_some() && function.intrinsic(inst).is_none();
        let (mut function_calls, mut loop_calls) = (false, Table::filled(false, nest.loops.loops.len()));
        for block in body.blocks().filter(|&it| temperatures[it] != Temperature::Cold && body.insts(it).any(is_call)) {
            function_calls = true;
            let around = std::iter::successors(nest.loops.innermost(block), |&id| nest.loops.loops[id].parent);
            around.for_each(|id| loop_calls[id] = true);
        }
        Self { temperatures, is_small: body.all_insts().nth(MAX_KERNEL_SIZE).is_none(), function_calls, loop_calls }
    }

    pub fn weight(&self, loop_: &CanonicalLoop<'_>) -> Weight {
        let parent = loop_.loops.loops[loop_.id].parent;
        if self.temperatures[loop_.preheader] == Temperature::Cold {
            Weight::Cold
        } else if self.is_small || !parent.map_or(self.function_calls, |parent| self.loop_calls[parent]) {
            Weight::Kernel
        } else {
            Weight::Incidental
        }
    }
}
