//! `lcssa`: a value leaves the loop that defines it only through a phi in an exit.

use bezoar_ir::{Builder, Inst, Op, Type, Value};

use super::Nest;
use crate::utility::ssa::Ssa;
use crate::utility::uses::{Use, Uses};
use crate::{Changed, Subject};

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let (context, body, cfg) = (subject.context, &mut *subject.body, &*nest.cfg);
    let (mut uses, mut changed) = (Uses::new(body), false);
    for shape in nest.shapes() {
        let mut exits: Vec<_> = shape.exits().map(|edge| edge.1).collect();
        exits.sort_unstable();
        exits.dedup();
        for inst in shape
            .insts(body)
            .filter(|&inst| body[inst].ty != Type::TOKEN && !matches!(body.op(inst), Op::Alloca { .. }))
            .collect::<Vec<_>>()
        {
            let is_outside = |site: &Use| !shape.contains(site.block(body)) && cfg.flow.is_reachable(site.block(body));
            let mut outside: Vec<Use> = uses.of(inst).filter(is_outside).collect();
            let defined = if body.op(inst).is_terminator() {
                body.successors(body.block_of(inst)).next()
            } else {
                body.parent(inst)
            };
            let is_reached = |&&exit: &&_| {
                !outside.is_empty() && defined.is_some_and(|block| cfg.dominators().dominates(block, exit))
            };
            let mut phis: Vec<Inst> = Vec::new();
            for &exit in exits.iter().filter(is_reached) {
                let (first, ty) = (body.first_inst(exit).expect("a block has a terminator"), body[inst].ty);
                let incoming: Vec<_> =
                    cfg.flow.predecessors(exit).iter().map(|&from| (Value::from(inst), from)).collect();
                phis.push(Builder::before(context, body, first).phi(ty, &incoming));
            }
            phis.iter().for_each(|&phi| uses.add(body, phi));
            outside.extend(uses.of(inst).filter(|site| phis.contains(&site.user) && !shape.contains(site.block(body))));
            let mut ssa = Ssa::new(context, cfg);
            for &site in outside.iter().filter(|_| !phis.is_empty()) {
                if site == outside[0] {
                    ssa.begin(
                        body[inst].ty,
                        context.poison(body[inst].ty).into(),
                        phis.iter().map(|&phi| (body.block_of(phi), phi.into())),
                    );
                }
                let known = ssa.phis().len();
                let value = ssa.at_end(body, site.block(body));
                ssa.phis()[known..].iter().for_each(|&phi| uses.add(body, phi));
                uses.set(body, site, value);
                changed = true;
            }
        }
    }
    nest.changed | Changed::instructions_if(changed)
}
