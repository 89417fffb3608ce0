//! Removes writes that nothing can read: on every path they are overwritten first, or their memory dies.

use bezoar_ir::{Block, Inst, Op, SideTable};
use smallvec::SmallVec;

use crate::analysis::View;
use crate::analysis::alias::{Aliases, Location, ObjectKind, Touch};
use crate::utility::cfg::Cfg;
use crate::utility::edges;
use crate::{Changed, Subject};

/// How many accesses and blocks the search for one write may look at: for a stack slot, and for other memory.
const MAX_LOCAL_STEPS: u32 = 256;
const MAX_STEPS: u32 = 32;

pub type Touches = SideTable<Block, Vec<(Inst, Touch)>>;

pub fn touches(view: View<'_>, cfg: &Cfg, aliases: &Aliases) -> Touches {
    let mut touches = Touches::default();
    for &block in cfg.flow.reverse_postorder() {
        touches[block] = view.body.insts(block).filter_map(|inst| Some((inst, aliases.touch(view, inst)?))).collect();
    }
    touches
}

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let cfg = subject.cfg();
    let view = subject.view();
    let aliases = Aliases::new(view, &cfg.flow);
    let search = Search { view, cfg: &cfg, touches: touches(view, &cfg, &aliases), aliases };
    let mut dead = Vec::new();
    for &block in cfg.flow.reverse_postorder() {
        let is_dead = |&(place, (_, touch)): &(usize, &(Inst, Touch))| {
            touch.destination().is_some_and(|location| search.is_dead(block, place, location))
        };
        dead.extend(search.touches[block].iter().enumerate().filter(is_dead).map(|(_, &(inst, _))| inst));
    }
    dead.iter().for_each(|&inst| subject.body.remove_inst(inst));
    subject.counters.add("writes removed", dead.len());
    Changed::instructions_if(!dead.is_empty())
}

struct Search<'a> {
    view: View<'a>,
    cfg: &'a Cfg,
    aliases: Aliases,
    touches: Touches,
}

impl Search<'_> {
    fn is_dead(&self, block: Block, place: usize, location: &Location) -> bool {
        let (body, is_local) = (self.view.body, location.kind == ObjectKind::Stack);
        let mut steps_left = if is_local { MAX_LOCAL_STEPS } else { MAX_STEPS };
        let mut pending = SmallVec::<[(Block, usize); 16]>::from_slice(&[(block, place + 1)]);
        for index in 0.. {
            let Some(&(block, start)) = pending.get(index) else { break };
            match self.fate(&self.touches[block][start..], location, &mut steps_left) {
                Some(false) => return false,
                Some(true) => continue,
                None => {}
            }
            let successors = self.cfg.flow.successors(block);
            let is_seen =
                !is_local && (successors.is_empty() && body.op(edges::terminator(body, block)) != Op::Unreachable);
            if is_seen || steps_left <= 2 * successors.len() as u32 {
                return false;
            }
            steps_left -= 2 * successors.len() as u32;
            for &next in successors {
                // Round a cycle the address may be another, and other memory may be watched while the cycle spins.
                let is_new_address = location.base.as_inst().is_some_and(|base| body.parent(base) == Some(next));
                if is_new_address || (!is_local && self.cfg.dominators().dominates(next, block)) {
                    return false;
                }
                pending.extend((!pending.contains(&(next, 0))).then_some((next, 0)));
            }
        }
        true
    }

    /// Whether `touches` end the life of what is at `location`, or may read it; `None` if neither.
    fn fate(&self, touches: &[(Inst, Touch)], location: &Location, steps_left: &mut u32) -> Option<bool> {
        touches.iter().find_map(|(inst, touch)| {
            *steps_left = steps_left.saturating_sub(1);
            let may_leave = !touch.continues() && location.kind != ObjectKind::Stack;
            if *steps_left == 0 || may_leave || self.aliases.may_read(self.view, *inst, touch, location) {
                return Some(false);
            }
            let ends = matches!(touch, Touch::Lifetime { slot, .. } if *slot == location.object);
            (ends || touch.destination().is_some_and(|later| later.offset_of(location).is_some())).then_some(true)
        })
    }
}
