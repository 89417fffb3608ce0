//! The stack slots in which recorded values wait during a call. All sites of a function share them.

use bezoar_ir::{Access, Align, Builder, Inst, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const WORD: Align = Align::at_least(8);

#[derive(Default)]
pub(super) struct Slots {
    /// For each size in words, the slots and how many of them the current site has looked at.
    pools: FxHashMap<u64, (Vec<Value>, usize)>,
    /// For each relocated pointer, the site after which it was loaded, and from which slot.
    reloads: FxHashMap<Value, (Inst, Value)>,
    /// The slot of each value at the current site.
    current: FxHashMap<Value, Value>,
    taken: FxHashSet<Value>,
}

impl Slots {
    /// Starts on a site that always runs next after `previous`. What that has relocated is still in its slot, and
    /// stays.
    pub fn begin(&mut self, previous: Option<Inst>, values: &[Value]) {
        (self.current, self.taken) = Default::default();
        self.pools.values_mut().for_each(|(_, seen)| *seen = 0);
        for value in values {
            if let Some(&(site, slot)) = self.reloads.get(value)
                && Some(site) == previous
            {
                self.current.insert(*value, slot);
                self.taken.insert(slot);
            }
        }
    }

    /// A slot that holds `value` at the current site.
    pub fn store(&mut self, builder: &mut Builder<'_>, value: Value) -> Value {
        if let Some(&slot) = self.current.get(&value) {
            return slot;
        }
        let (context, ty) = (builder.context, builder.type_of(value));
        let slot = self.free_slot(builder, context.store_size(ty).div_ceil(WORD.bytes()));
        // A collector would follow whatever the slot held before.
        let stored = if context.is_undef_or_poison(value) { context.zero(ty).into() } else { value };
        builder.store(stored, slot, Access::plain(WORD));
        self.current.insert(value, slot);
        slot
    }

    fn free_slot(&mut self, builder: &mut Builder<'_>, words: u64) -> Value {
        let (slots, seen) = self.pools.entry(words).or_default();
        *seen += slots[*seen..].iter().take_while(|slot| self.taken.contains(slot)).count();
        if *seen == slots.len() {
            let ty = if words == 1 { Type::I64 } else { builder.context.array_type(Type::I64, words) };
            slots.push(builder.stack_slot(ty, WORD));
        }
        *seen += 1;
        slots[*seen - 1]
    }

    /// What has become of `value` after the current site. Only what is in a slot can have changed.
    pub fn reload(&mut self, builder: &mut Builder<'_>, site: Inst, value: Value) -> Value {
        let Some(&slot) = self.current.get(&value) else { return value };
        let loaded = builder.load(builder.type_of(value), slot, Access::plain(WORD));
        self.reloads.insert(loaded, (site, slot));
        loaded
    }
}
