//! Which of two instructions in a block comes first, and whether a call lies between them.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::iter::successors;

use bezoar_ir::{Inst, SideTable};

use crate::analysis::FunctionRef;

#[derive(Clone, Copy, Default)]
struct Rank {
    /// From 1 on, or 0 if there is none yet.
    position: u32,
    calls_before: u32,
}

/// A block is numbered when it is first asked about. An instruction that is inserted later shares the rank of the next.
#[derive(Default)]
pub struct Order(RefCell<SideTable<Inst, Rank>>);

impl Order {
    fn rank(&self, function: FunctionRef<'_>, inst: Inst) -> Rank {
        let (body, mut ranks) = (function.body, self.0.borrow_mut());
        if ranks[inst].position != 0 {
            return ranks[inst];
        }
        let block = body.block_of(inst);
        if body.last_inst(block).is_some_and(|last| ranks[last].position == 0) {
            let mut calls_before = 0;
            for (position, own) in (1..).zip(body.insts(block)) {
                ranks[own] = Rank { position, calls_before };
                calls_before += u32::from(body.op(own).call_site().is_some() && function.intrinsic(own).is_none());
            }
        }
        let later = successors(Some(inst), |&own| body.next_inst(own));
        let rank = later.map(|own| ranks[own]).find(|rank| rank.position != 0).unwrap_or_default();
        ranks[inst] = rank;
        rank
    }

    /// The order of two instructions of one block.
    pub fn compare(&self, function: FunctionRef<'_>, first: Inst, second: Inst) -> Ordering {
        let position = |inst| self.rank(function, inst).position;
        let own = position(first);
        own.cmp(&position(second)).then_with(|| {
            let later = successors(Some(first), |&inst| function.body.next_inst(inst));
            match later.take_while(|&inst| position(inst) == own).position(|inst| inst == second) {
                Some(0) => Ordering::Equal,
                Some(_) => Ordering::Less,
                None => Ordering::Greater,
            }
        })
    }

    /// Whether a call follows `definition` and precedes `user`. Blocks that lie between theirs are not looked at.
    pub fn has_call_between(&self, function: FunctionRef<'_>, definition: Inst, user: Inst) -> bool {
        let (body, calls) = (function.body, |inst| self.rank(function, inst).calls_before);
        let block = body.block_of(definition);
        if block == body.block_of(user) {
            return calls(definition) < calls(user);
        }
        let leaves_by_call = |last| calls(definition) < calls(last) || body.op(last).call_site().is_some();
        calls(user) > 0 || body.last_inst(block).is_some_and(leaves_by_call)
    }
}
