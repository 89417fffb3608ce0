//! Finds the values that have to be kept in the frame. Those that are cheap to compute from others are rematerialised.

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::normalise::Shape;
use super::resumed::Resumed;
use crate::analysis::{FunctionRef, Use};
use crate::pass::coroutines::abi;
use crate::utility::{clone, edges};

/// The longest chain of instructions that is computed again for one use.
const MAX_DEPTH: usize = 4;

pub(super) struct Spills {
    /// Each once, in an order that is the same in every run.
    pub values: Vec<Value>,
    /// The uses of those values that have to load them. Within a block they are in order.
    pub uses: Vec<Use>,
}

struct Finder<'a, 'r> {
    original: FunctionRef<'a>,
    shape: &'a Shape,
    resumed: &'a mut Resumed<'r>,
    /// The values that are needed across a suspend point as the coroutine is written.
    crossing: FxHashSet<Value>,
    copies: FxHashMap<(Value, Block), Inst>,
}

pub(super) fn find(original: FunctionRef<'_>, shape: &Shape, resumed: &mut Resumed<'_>) -> Result<Spills> {
    let mut finder = Finder { original, shape, resumed, crossing: FxHashSet::default(), copies: FxHashMap::default() };
    let uses = finder.missing_uses();
    finder.crossing = uses.iter().map(|&site| used_value(&finder.resumed.body, site)).collect();
    uses.into_iter().for_each(|site| finder.supply(site, 0));

    let reloads = finder.missing_uses();
    let (mut values, mut seen) = (Vec::new(), FxHashSet::default());
    for &site in &reloads {
        let value = used_value(&resumed.body, site);
        let is_new = seen.insert(value);
        if is_new {
            refuse_unspillable(original, value, resumed.body[site.user].position)?;
            values.push(value);
        }
    }
    Ok(Spills { values, uses: reloads })
}

/// The uses of instructions and parameters that take place in `blocks`. A phi's take place at the end of its
/// predecessors, and so come last.
pub(super) fn local_uses(body: &Body, blocks: &[Block]) -> Vec<Use> {
    let mut is_listed = SideTable::<Block, bool>::default();
    blocks.iter().for_each(|&block| is_listed[block] = true);
    let is_local = |value: Value| value.as_inst().is_some() || value.as_parameter().is_some();
    let uses =
        body.all_insts().flat_map(|user| (0..body.operands(user).len() as u32).map(move |index| Use { user, index }));
    let mut uses: Vec<Use> = uses.filter(|&it| is_local(used_value(body, it)) && is_listed[it.block(body)]).collect();
    uses.sort_by_key(|site| body.op(site.user) == Op::Phi);
    uses
}

pub(super) fn used_value(body: &Body, site: Use) -> Value {
    body.operands(site.user)[site.index as usize]
}

/// The instruction before which a value for this use has to be made.
pub(super) fn place_of(body: &Body, site: Use) -> Inst {
    if body.op(site.user) == Op::Phi { edges::terminator(body, site.block(body)) } else { site.user }
}

impl Finder<'_, '_> {
    /// Whether a value can be had anywhere for nothing, once the frame is laid out.
    fn is_free(&self, value: Value) -> bool {
        let FunctionRef { context, body, .. } = self.original;
        let Some(inst) = value.as_inst() else { return value.as_parameter().is_none() };
        value == self.shape.frame()
            || abi::fixed_slot(context, body, inst).is_some()
            || matches!(body.intrinsic(context, inst), Some(Intrinsic::CoroSize | Intrinsic::CoroAlign))
    }

    fn is_missing(&self, site: Use) -> bool {
        let value = used_value(&self.resumed.body, site);
        !self.resumed.is_available(value, site.block(&self.resumed.body)) && !self.is_free(value)
    }

    fn missing_uses(&self) -> Vec<Use> {
        let mut uses = local_uses(&self.resumed.body, self.resumed.cfg.reverse_postorder());
        uses.retain(|&site| self.is_missing(site));
        uses
    }

    /// Whether computing an instruction again is quick, and takes no more of the frame than keeping it would.
    fn is_rematerialisable(&self, inst: Inst) -> bool {
        use CastOp::*;
        let FunctionRef { context, body, .. } = self.original;
        let is_cheap = match body.op(inst) {
            Op::Binary(op) => !op.is_division() && !op.is_float(),
            Op::Cast(op) => matches!(op, Trunc | ZExt | SExt | PtrToInt | IntToPtr | BitCast | AddrSpaceCast),
            op => matches!(op, Op::GetElementPtr { .. } | Op::ICmp(_)),
        };
        let size = |value| context.store_size(self.original.type_of(value));
        let needed = body.operands(inst).iter().filter(|&&it| !self.is_free(it) && !self.crossing.contains(&it));
        is_cheap && needed.map(|&operand| size(operand)).sum::<u64>() <= size(inst.into())
    }

    /// Computes a missing value again for one use, if that is worthwhile.
    fn supply(&mut self, site: Use, depth: usize) {
        let value = used_value(&self.resumed.body, site);
        let Some(inst) = value.as_inst().filter(|&inst| depth < MAX_DEPTH && self.is_rematerialisable(inst)) else {
            return;
        };
        let key = (value, site.block(&self.resumed.body));
        let copy = self.copies.get(&key).copied().unwrap_or_else(|| self.rematerialise(inst, site, depth));
        self.copies.insert(key, copy);
        self.resumed.body.operands_mut(site.user)[site.index as usize] = copy.into();
    }

    fn rematerialise(&mut self, inst: Inst, site: Use, depth: usize) -> Inst {
        let body = &mut self.resumed.body;
        let (copy, next) = (clone::import_inst(self.original.body, inst, body), place_of(body, site));
        body.insert_before(next, copy);
        body.set_location(copy, body.location(next));
        for index in 0..body.operands(copy).len() as u32 {
            let operand = Use { user: copy, index };
            if self.is_missing(operand) {
                self.supply(operand, depth + 1);
            }
        }
        copy
    }
}

fn refuse_unspillable(original: FunctionRef<'_>, value: Value, used_at: Position) -> Result<()> {
    let (ty, inst) = (original.type_of(value), value.as_inst());
    let what = match inst.map(|inst| (original.body.op(inst), original.intrinsic(inst))) {
        Some((Op::Alloca { .. }, _)) => "an `alloca` whose size is not a constant",
        Some((Op::CallBr(_), _)) => "the result of a `callbr`",
        Some((_, Some(Intrinsic::Stacksave))) => "a saved stack pointer",
        _ if ty == Type::TOKEN => "a token",
        _ if original.is_scalable(ty) => "a scalable vector",
        _ => return Ok(()),
    };
    let position = inst.map_or(used_at, |inst| original.body[inst].position);
    Err(cannot_keep(what, position).with_note(used_at, "it is used here"))
}

pub(super) fn cannot_keep(what: &str, position: Position) -> Error {
    Error::unsupported(format!("{what} cannot be kept across a suspend point")).or_at(position)
}
