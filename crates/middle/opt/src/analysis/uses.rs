//! Def-use chains for one body. The IR keeps none, so they are built when a pass asks.
//!
//! Only uses of instructions and parameters are listed, and a debug record does not count as a use. A pass that needs
//! the chains to follow its changes builds a [`Uses`] of its own and makes the changes through it, in constant time for
//! each operand.

use bezoar_ir::{Body, Id, Inst, SideTable, Value};

use super::function::local_index;
use super::{Analysis, Inputs};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: Inst,
    pub index: u32,
}

impl Use {
    /// The block in which the value must be available: for a phi, the predecessor that it comes from.
    pub fn block(self, body: &Body) -> bezoar_ir::Block {
        match body.op(self.user) {
            bezoar_ir::Op::Phi => body.operands(self.user)[self.index as usize + 1]
                .as_block()
                .expect("a block follows each incoming value"),
            _ => body.block_of(self.user),
        }
    }
}

/// How often each instruction is used, for a pass that needs no chains.
pub fn count_uses(body: &Body) -> SideTable<Inst, u32> {
    let mut counts = SideTable::default();
    // Writing the last one first saves growing the table again and again.
    counts[Inst::new(body.inst_id_count())] = 0;
    let slots = counts.values_mut();
    body.all_insts()
        .flat_map(|inst| body.operands(inst))
        .filter_map(|it| it.as_inst())
        .for_each(|it| slots[it.index()] += 1);
    counts
}

const NONE: u32 = u32::MAX;

/// An operand, in the doubly linked list of its value.
#[derive(Clone, Copy)]
struct Node {
    user: Inst,
    previous: u32,
    next: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The node of the value's latest use.
    head: u32,
    /// The node of the instruction's first operand, if its operands are listed. The others follow it.
    operands: u32,
}

const UNUSED: Entry = Entry { head: NONE, operands: NONE };

pub struct Uses {
    parameter_count: usize,
    /// The parameters, and then the instructions.
    entries: Vec<Entry>,
    nodes: Vec<Node>,
}

impl Analysis for Uses {
    const NAME: &str = "def-use chains";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        Self::new(inputs.function().body)
    }

    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool {
        let parameters = (0..body.parameters.len() as u32).map(Value::parameter);
        parameters.chain(body.all_insts().map(Value::from)).all(|value| self.of(value).eq(fresh.of(value)))
    }
}

/// Queries.
impl Uses {
    pub fn new(body: &Body) -> Self {
        let mut uses = Self {
            parameter_count: body.parameters.len(),
            entries: vec![UNUSED; body.parameters.len() + body.inst_id_count()],
            nodes: Vec::with_capacity(2 * body.inst_id_count()),
        };
        body.all_insts().for_each(|inst| uses.add(body, inst));
        uses
    }

    #[inline]
    fn slot(&self, value: Value) -> Option<usize> {
        local_index(self.parameter_count, value)
    }

    #[inline]
    fn head(&self, value: Value) -> u32 {
        self.slot(value).and_then(|slot| self.entries.get(slot)).map_or(NONE, |entry| entry.head)
    }

    #[inline]
    fn first_operand(&self, inst: Inst) -> u32 {
        self.entries.get(self.parameter_count + inst.index()).map_or(NONE, |entry| entry.operands)
    }

    /// The uses of a value, the latest first.
    #[inline]
    pub fn of(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + '_ {
        let mut next = self.head(value.into());
        std::iter::from_fn(move || {
            let node = self.nodes.get(next as usize)?;
            let index = std::mem::replace(&mut next, node.next) - self.first_operand(node.user);
            Some(Use { user: node.user, index })
        })
    }

    /// The instructions that use a value, once for each use.
    #[inline]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + '_ {
        let node = |index: u32| self.nodes.get(index as usize);
        std::iter::successors(node(self.head(value.into())), move |last| node(last.next)).map(|node| node.user)
    }
}

/// Updates.
impl Uses {
    /// Lists the operands of an instruction that is new.
    #[inline]
    pub fn add(&mut self, body: &Body, inst: Inst) {
        debug_assert_eq!(self.first_operand(inst), NONE, "{inst:?} is listed twice");
        if self.entries.len() < self.parameter_count + body.inst_id_count() {
            self.entries.resize(self.parameter_count + body.inst_id_count(), UNUSED);
        }
        self.entries[self.parameter_count + inst.index()].operands = self.nodes.len() as u32;
        for &operand in body.operands(inst) {
            self.nodes.push(Node { user: inst, previous: NONE, next: NONE });
            self.link(operand, self.nodes.len() as u32 - 1);
        }
    }

    /// Changes one operand of a listed instruction to a parameter, a constant or a listed instruction.
    #[inline]
    pub fn set(&mut self, body: &mut Body, Use { user, index }: Use, value: Value) {
        let node = self.first_operand(user) + index;
        self.unlink(std::mem::replace(&mut body.operands_mut(user)[index as usize], value), node);
        self.link(value, node);
    }

    #[inline]
    fn link(&mut self, value: Value, index: u32) {
        let Some(slot) = self.slot(value) else { return };
        let next = std::mem::replace(&mut self.entries[slot].head, index);
        let node = &mut self.nodes[index as usize];
        (node.previous, node.next) = (NONE, next);
        if let Some(next) = self.nodes.get_mut(next as usize) {
            next.previous = index;
        }
    }

    #[inline]
    fn unlink(&mut self, value: Value, index: u32) {
        let Some(slot) = self.slot(value) else { return };
        let Node { previous, next, .. } = self.nodes[index as usize];
        match self.nodes.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => self.entries[slot].head = next,
        }
        if let Some(next) = self.nodes.get_mut(next as usize) {
            next.previous = previous;
        }
    }
}

#[cfg(test)]
mod tests {
    use bezoar_ir::{BinaryOp, Op, Type};

    use super::*;

    #[test]
    fn lists_follow_random_changes() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut body = Body::new(&[Type::I32; 2]);
        let block = body.new_block();
        body.append_block(block);
        let mut values = vec![Value::parameter(0), Value::parameter(1)];
        let mut uses = Uses::new(&body);
        for _ in 0..300 {
            let [left, right] = [(); 2].map(|()| values[random.usize(..values.len())]);
            match (random.bool(), left.as_inst()) {
                (true, Some(user)) => uses.set(&mut body, Use { user, index: random.u32(..2) }, right),
                _ => {
                    let inst = body.new_inst(Op::Binary(BinaryOp::Add), Type::I32, &[left, right]);
                    body.append_inst(block, inst);
                    uses.add(&body, inst);
                    values.push(inst.into());
                }
            }
            let mut listed: Vec<_> = uses.of(right).map(|it| (it.user, it.index)).collect();
            listed.sort_unstable();
            let all = body.all_insts().flat_map(|user| [(user, 0), (user, 1)]);
            let found: Vec<_> = all.filter(|&(user, index)| body.operands(user)[index as usize] == right).collect();
            assert_eq!(listed, found);
        }
    }
}
