//! Lets branches that give a block's phis the same constants share the code that makes them.

use bezoar_ir::{Block, Body, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn share_edges(body: &mut Body) {
    for block in body.blocks().collect::<Vec<_>>() {
        let phis: Vec<_> = body.phis(block).collect();
        let mut passed = FxHashMap::<Block, Vec<Value>>::default();
        phis.iter()
            .flat_map(|&phi| body.incoming(phi))
            .for_each(|(value, from)| passed.entry(from).or_default().push(value));
        let branches =
            |from: Block| body.terminator(from).is_some_and(|last| matches!(body.op(last), Op::CondBr | Op::Br));
        let (mut groups, mut order) = (FxHashMap::<&[Value], Vec<Block>>::default(), Vec::new());
        for (_, from) in phis.first().into_iter().flat_map(|&phi| body.incoming(phi)) {
            let values = &passed[&from][..];
            if values.len() == phis.len() && values.iter().any(|value| value.as_constant().is_some()) && branches(from)
            {
                order.extend((!groups.contains_key(values)).then_some(values));
                groups.entry(values).or_default().push(from);
            }
        }
        let (mut moved, mut added) = (FxHashSet::default(), Vec::new());
        for values in order.into_iter().filter(|values| groups[values].len() > 1) {
            let (shared, jump) = (body.new_block_after(block), body.new_inst(Op::Br, Type::VOID, &[block.into()]));
            body.append_inst(shared, jump);
            for last in groups[values].iter().filter_map(|&from| body.terminator(from)).collect::<Vec<_>>() {
                body.operands_mut(last).iter_mut().filter(|it| **it == block.into()).for_each(|it| *it = shared.into());
            }
            moved.extend(groups[values].iter().copied());
            added.push((values, shared));
        }
        for (index, &phi) in phis.iter().enumerate().filter(|_| !added.is_empty()) {
            let entries = body
                .incoming(phi)
                .filter(|entry| !moved.contains(&entry.1))
                .chain(added.iter().map(|it| (it.0[index], it.1)));
            body.set_operands(phi, &entries.flat_map(|(value, from)| [value, from.into()]).collect::<Vec<_>>());
        }
    }
}
