//! The accesses to a frame that the ramp and the parts have in common.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::layout::{self, Layout};
use super::normalise::Shape;
use super::spills::{local_uses, place_of, used_value};
use super::suspends::SuspendKind;
use crate::analysis::Use;
use crate::pass::coroutines::abi::{self, Part};
use crate::pass::coroutines::calls;
use crate::utility::edges;

/// A frame that has been laid out. In all bodies, the result of `llvm.coro.begin` stands for its address.
pub(super) struct Frame<'a> {
    pub context: &'a Context,
    pub function: Global,
    pub shape: &'a Shape,
    pub layout: &'a Layout,
    pub spilled: &'a [Value],
}

impl Frame<'_> {
    pub fn address(&self, builder: &mut Builder<'_>, offset: u64) -> Value {
        abi::field(builder, self.shape.frame(), offset)
    }

    pub fn load(&self, builder: &mut Builder<'_>, ty: Type, offset: u64) -> Value {
        let address = self.address(builder, offset);
        builder.load(ty, address, Access::plain(layout::spill_align(self.context, ty)))
    }

    pub fn store(&self, builder: &mut Builder<'_>, value: Value, offset: u64) {
        let address = self.address(builder, offset);
        builder.store(value, address, Access::plain(layout::spill_align(self.context, builder.type_of(value))));
    }

    pub fn reload(&self, builder: &mut Builder<'_>, value: Value) -> Value {
        let reloaded = self.load(builder, builder.type_of(value), self.layout.spills[&value]);
        let name = builder.body.name(value).to_vec();
        builder.body.set_name(reloaded, &name);
        reloaded
    }

    /// Stores each spilled value that is defined in a block that `stores`, right after its definition.
    pub fn store_spills(&self, body: &mut Body, stores: impl Fn(Block) -> bool) {
        for inst in self.spilled.iter().filter_map(|value| value.as_inst()) {
            if body.parent(inst).is_some_and(&stores) {
                let next = first_with_result(body, inst);
                self.store(
                    &mut Builder::before(self.context, body, next),
                    inst.into(),
                    self.layout.spills[&inst.into()],
                );
            }
        }
    }

    /// Makes `blocks` use the fields of the slots that have moved. Those slots lose their lifetime markers.
    pub fn move_slots(&self, body: &mut Body, blocks: &[Block]) {
        calls::remove_markers(self.context, body, |slot| self.layout.slots.contains_key(&slot));
        let mut uses = local_uses(body, blocks);
        uses.retain(|&site| self.layout.slots.contains_key(&used_value(body, site)));
        replace_uses(self.context, body, &uses, |builder, slot| {
            let address = self.address(builder, self.layout.slots[&slot]);
            builder.cast(CastOp::AddrSpaceCast, address, builder.type_of(slot))
        });
    }

    /// Lowers the intrinsics that describe the coroutine and record its state.
    pub fn lower_intrinsics(&self, body: &mut Body, is_ramp: bool, has_frame: impl Fn(Block) -> bool) {
        let (context, suspends) = (self.context, &self.shape.suspends);
        for (index, suspend) in suspends.iter().enumerate() {
            if body.parent(suspend.save).is_some() {
                let mut builder = Builder::before(context, body, suspend.save);
                self.store_state(&mut builder, Some(index), suspend.kind == SuspendKind::Final);
            }
        }
        let last = suspends.iter().position(|suspend| suspend.kind == SuspendKind::Final);
        let mut values = Vec::new();
        for (call, intrinsic) in calls::all(context, body) {
            let number = |number: u64| (call, context.int(body[call].ty, number as i64).into());
            match intrinsic {
                Intrinsic::CoroSize => values.push(number(self.layout.allocation_size)),
                Intrinsic::CoroAlign => values.push(number(self.layout.align.bytes())),
                Intrinsic::CoroIsInRamp => values.push(number(is_ramp.into())),
                Intrinsic::CoroSave => body.remove_inst(call),
                Intrinsic::CoroEnd => {
                    if calls::is_unwinding_end(context, body, call) && has_frame(body.block_of(call)) {
                        self.store_state(&mut Builder::before(context, body, call), last, true);
                    }
                    body.remove_inst(call);
                }
                _ => {}
            }
        }
        calls::replace(body, values);
    }

    fn store_state(&self, builder: &mut Builder<'_>, suspend: Option<usize>, is_done: bool) {
        if is_done {
            Part::Resume.store(builder, self.shape.frame(), Constant::NULL.into());
        }
        if let Some(index) = suspend {
            self.store(builder, builder.int(self.shape.index_type(), index as i64), self.layout.index);
        }
    }
}

/// The first instruction before which the result of `inst` can be used.
pub(super) fn first_with_result(body: &Body, inst: Inst) -> Inst {
    let block = body.block_of(inst);
    let first = match body.op(inst) {
        Op::Phi => edges::insertion_point(body, block),
        Op::Invoke(_) => body.successors(block).next().and_then(|normal| edges::insertion_point(body, normal)),
        _ => body.next_inst(inst),
    };
    first.expect("a coroutine has no funclets")
}

/// Gives each use what `make` builds for its value, once in each block. Within a block, the uses must be in order.
pub(super) fn replace_uses(
    context: &Context,
    body: &mut Body,
    uses: &[Use],
    make: impl Fn(&mut Builder<'_>, Value) -> Value,
) {
    let mut made = FxHashMap::default();
    for &site in uses {
        let (value, next) = (used_value(body, site), place_of(body, site));
        let entry = made.entry((value, site.block(body)));
        let new = *entry.or_insert_with(|| make(&mut Builder::before(context, body, next), value));
        body.operands_mut(site.user)[site.index as usize] = new;
    }
}
