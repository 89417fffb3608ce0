//! Store merging: constants that a row of stores writes side by side are written with fewer, wider ones.
//!
//! This is for little-endian machines that store words of 8 bytes at any address, and unroll a short `memset`.

use bezoar_ir::{Access, Align, Body, Builder, Constant, Context, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use crate::module_info::constant_steps;

/// From this many equal bytes on, they are filled by `memset`.
const MIN_FILLED_BYTES: i64 = 16;
const MAX_FILLED_BYTES: i64 = 128;
/// How many `getelementptr`s are looked through to find a store's base.
const MAX_STEPS: usize = 4;
/// Stores further from their base are left alone, so that no sum overflows.
const MAX_OFFSET: i64 = 1 << 30;

#[derive(Clone, Copy)]
struct Store {
    inst: Inst,
    offset: i64,
    size: i64,
    /// What it writes, if that is known.
    bits: Option<u64>,
}

/// Plain stores at constant distances from one pointer, with nothing between them that touches memory.
#[derive(Default)]
struct Row {
    base: Option<Value>,
    stores: Vec<Store>,
}

pub fn merge_stores(context: &Context, body: &mut Body) {
    let mut row = Row::default();
    for block in body.blocks().collect::<Vec<_>>() {
        let mut next = body.first_inst(block);
        while let Some(inst) = next {
            next = body.next_inst(inst);
            match body.op(inst) {
                Op::Store(access)
                    if access.is_plain()
                        && let Some((base, store)) = describe(context, body, inst) =>
                {
                    if row.base != Some(base) {
                        row.finish(context, body);
                    }
                    row.base = Some(base);
                    row.stores.push(store);
                }
                Op::GetElementPtr { .. }
                | Op::Cast(_)
                | Op::Binary(_)
                | Op::ICmp(_)
                | Op::Select
                | Op::ExtractValue => {}
                _ => row.finish(context, body),
            }
        }
    }
}

fn describe(context: &Context, body: &Body, inst: Inst) -> Option<(Value, Store)> {
    let [value, mut base] = body.first_operands(inst);
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let Some(step) = base.as_inst() else { break };
        let (Op::GetElementPtr { source }, [inner, indices @ ..]) = (body.op(step), body.operands(step)) else { break };
        let Some(bytes) = constant_steps(context, source, indices.iter().copied()) else { break };
        (base, offset) = (*inner, offset.wrapping_add(bytes));
    }
    let ty = body.type_of(context, value);
    let bits = match ty {
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => context.as_u64(value),
        _ => (value == Constant::NULL.into()).then_some(0),
    };
    let store = Store { inst, offset, size: context.store_size(ty) as i64, bits };
    (body.type_of(context, base) == Type::PTR && (-MAX_OFFSET..MAX_OFFSET).contains(&offset)).then_some((base, store))
}

impl Row {
    /// Merges what it can, and starts anew. Stores that do not overlap may be made in any order.
    #[inline]
    fn finish(&mut self, context: &Context, body: &mut Body) {
        if let (Some(base), &[_, .., last]) = (self.base, &self.stores[..]) {
            let end = body.next_inst(last.inst).expect("a store is no terminator");
            self.stores.sort_unstable_by_key(|store| store.offset);
            if self.stores.windows(2).all(|pair| pair[0].offset + pair[0].size <= pair[1].offset) {
                let mut rest = &self.stores[..];
                while !rest.is_empty() {
                    rest = &rest[merge_first(context, body, base, rest, end)..];
                }
            }
        }
        self.stores.clear();
    }
}

/// Replaces as many as it can of the first of `stores` by one before `end`. Returns how many it has dealt with.
fn merge_first(context: &Context, body: &mut Body, base: Value, stores: &[Store], end: Inst) -> usize {
    let start = stores[0].offset;
    let mut bytes = SmallVec::<[u8; 32]>::new();
    let (mut count, mut size) = (1, 0);
    for (index, store) in stores.iter().enumerate() {
        let Some(bits) = store.bits else { break };
        if store.offset != start + bytes.len() as i64 || store.offset + store.size > start + MAX_FILLED_BYTES {
            break;
        }
        bytes.extend_from_slice(&bits.to_le_bytes()[..store.size as usize]);
        let is_uniform = bytes.iter().all(|&byte| byte == bytes[0]);
        if matches!(bytes.len(), 2 | 4 | 8) || (is_uniform && bytes.len() as i64 >= MIN_FILLED_BYTES) {
            (count, size) = (index + 1, bytes.len());
        } else if !is_uniform && bytes.len() > 8 {
            break;
        }
    }
    if count == 1 {
        return count;
    }
    let location = body.location(stores[0].inst);
    let mut builder = Builder::before(context, body, end);
    builder.location = location;
    let address = builder.offset(base, start);
    if size > 8 {
        let [byte, size] = [builder.int(Type::I8, bytes[0].into()), builder.int(Type::I64, size as i64)];
        builder.intrinsic(Intrinsic::Memset, Type::VOID, &[address, byte, size, Constant::FALSE.into()]);
    } else {
        let word = bytes[..size].iter().rev().fold(0, |word, &byte| word << 8 | i64::from(byte));
        builder.store(builder.int(Type::int(8 * size as u32), word), address, Access::plain(Align::ONE));
    }
    stores[..count].iter().for_each(|store| body.remove_inst(store.inst));
    count
}
