//! Turns a branch on `and` or `or` of comparisons into short-circuit branches, which need no registers for truth
//! values.

use bezoar_ir::{AttachmentKind, BinaryOp, Block, Body, Builder, Constant, Context, Inst, Op, Value};

use crate::split_edges::SplitEdges;

/// How deep a tree of conditions is taken apart.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy)]
enum Junction {
    And(Value, Value),
    Or(Value, Value),
}

/// Makes a branch on a constant a jump, at any level: what `llvm.is.constant` rules out may be a forbidden call.
pub(super) fn fold_constant(body: &mut Body, branch: Inst) {
    let [condition, if_true, if_false] = body.first_operands(branch);
    let target = match condition.as_constant() {
        Some(Constant::TRUE) => if_true,
        Some(Constant::FALSE) => if_false,
        _ => return,
    };
    body[branch].op = Op::Br;
    body.set_operands(branch, &[target]);
}

pub(super) fn split(context: &Context, body: &mut Body, branch: Inst, edges: &mut SplitEdges) {
    let block = body.block_of(branch);
    let [condition, if_true, if_false] = body.first_operands(branch);
    if junction(body, block, condition).is_none() || body.attachment(branch, AttachmentKind::UNPREDICTABLE).is_some() {
        return;
    }
    let targets = [if_true, if_false]
        .map(|target| edges.towards(context, body, block, target.as_block().expect("a branch's target is a block")));
    let mut splitter = Splitter { builder: Builder::before(context, body, branch), original: branch, block };
    splitter.branch(block, condition, targets, 0);
    body.remove_inst(branch);
}

fn junction(body: &Body, block: Block, condition: Value) -> Option<Junction> {
    let inst = condition.as_inst().filter(|&inst| body.parent(inst) == Some(block))?;
    let (yes, no) = (Value::from(Constant::TRUE), Value::from(Constant::FALSE));
    let junction = match (body.op(inst), body.operands(inst)) {
        (Op::Binary(BinaryOp::And), &[left, right]) => Junction::And(left, right),
        (Op::Binary(BinaryOp::Or), &[left, right]) => Junction::Or(left, right),
        (Op::Select, &[left, right, last]) if last == no => Junction::And(left, right),
        (Op::Select, &[left, middle, right]) if middle == yes => Junction::Or(left, right),
        _ => return None,
    };
    let (Junction::And(left, right) | Junction::Or(left, right)) = junction;
    let is_comparison =
        |side: Value| side.as_inst().is_some_and(|inst| matches!(body.op(inst), Op::ICmp(_) | Op::FCmp(_)));
    (is_comparison(left) || is_comparison(right)).then_some(junction)
}

struct Splitter<'a> {
    builder: Builder<'a>,
    original: Inst,
    block: Block,
}

impl Splitter<'_> {
    /// Ends `from` with code that goes to one of `targets`, as `condition` says.
    fn branch(&mut self, from: Block, condition: Value, [if_true, if_false]: [Block; 2], depth: u32) {
        let junction = if depth < MAX_DEPTH { junction(self.builder.body, self.block, condition) } else { None };
        let Some(junction) = junction else {
            self.builder.cursor = bezoar_ir::Cursor::End(from);
            let branch = self.builder.cond_br(condition, if_true, if_false);
            let attachments = self.builder.body.attachments(self.original).to_vec();
            return self.builder.body.set_attachments(branch, &attachments);
        };
        let second = self.builder.body.new_block_after(from);
        let (left, first_targets, right) = match junction {
            Junction::And(left, right) => (left, [second, if_false], right),
            Junction::Or(left, right) => (left, [if_true, second], right),
        };
        self.branch(from, left, first_targets, depth + 1);
        self.branch(second, right, [if_true, if_false], depth + 1);
    }
}
