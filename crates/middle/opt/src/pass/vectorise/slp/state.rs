//! The function that is being vectorised, with all that is known of it. Most of that is worked out on demand.

use std::cell::{Cell, OnceCell};
use std::fmt::Display;
use std::rc::Rc;

use bezoar_ir::{Block, Body, Builder, Context, Id, Inst, Op, Type, Value};
use bezoar_target::{Cost, CostModel};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::addresses::{Address, Addresses, Origin};
use super::order::Order;
use crate::analysis::effects::is_removable;
use crate::analysis::{Cfg, Dominators, FunctionRef, Loops, SourcePlace, Use, Uses};
use crate::context::PassContext;
use crate::remarks::RemarkKind;

/// The steps that all searches in a function may take together, and how many more for each of its instructions.
const FUEL: usize = 20_000;
const FUEL_FOR_EACH_INST: usize = 12;
/// A value with more uses than this stays as it is.
const MAX_USES: usize = 64;
/// How often a loop is taken to repeat.
const TRIP_COUNT: u32 = 8;
const MAX_WEIGHED_DEPTH: u32 = 6;

/// One value for each lane.
pub type Scalars = SmallVec<[Value; 4]>;
pub type Insts = SmallVec<[Inst; 4]>;

/// The bytes that a plain load or store accesses.
#[derive(Clone, Copy)]
pub struct MemoryAccess {
    pub inst: Inst,
    pub ty: Type,
    pub address: Address,
    pub size: i64,
}

impl MemoryAccess {
    pub fn end(&self) -> Address {
        self.address.plus(self.size)
    }
}

pub struct Vectoriser<'p, 'a> {
    pub pass: &'p mut PassContext<'a>,
    pub context: &'a Context,
    pub costs: CostModel<'a>,
    pub prefers_size: bool,
    pub cfg: Rc<Cfg>,
    pub dominators: Rc<Dominators>,
    pub loops: Rc<Loops>,
    pub addresses: Addresses,
    pub order: Order,
    /// The vectors that have been made, by the scalars in their lanes.
    pub vectors: FxHashMap<Scalars, Inst>,
    pub is_changed: bool,
    /// The plain scalar stores that the function began with.
    stores: &'p [Inst],
    stores_by_origin: OnceCell<FxHashMap<Origin, Insts>>,
    uses: OnceCell<Uses>,
    fuel: Cell<usize>,
}

/// Queries.
impl<'p, 'a> Vectoriser<'p, 'a> {
    pub fn new(pass: &'p mut PassContext<'a>, costs: CostModel<'a>, stores: &'p [Inst]) -> Self {
        Self {
            context: pass.context,
            costs,
            prefers_size: pass.prefers_size(),
            cfg: pass.analysis(),
            dominators: pass.analysis(),
            loops: pass.analysis(),
            addresses: Addresses::default(),
            order: Order::default(),
            vectors: FxHashMap::default(),
            is_changed: false,
            stores,
            stores_by_origin: OnceCell::new(),
            uses: OnceCell::new(),
            fuel: Cell::new(FUEL + FUEL_FOR_EACH_INST * pass.body.inst_id_count()),
            pass,
        }
    }

    pub fn body(&self) -> &Body {
        self.pass.body
    }

    pub fn function(&self) -> FunctionRef<'_> {
        self.pass.function()
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function().type_of(value)
    }

    pub fn is_live(&self, inst: Inst) -> bool {
        self.body().parent(inst).is_some()
    }

    /// Takes steps from the budget, and says whether there were that many.
    pub fn spend(&self, steps: usize) -> bool {
        self.fuel.replace(self.fuel.get().saturating_sub(steps)) >= steps
    }

    /// What something costs when it is done where `inst` is.
    pub fn weighed(&self, cost: Cost, inst: Inst) -> Cost {
        let depth = if self.prefers_size { 0 } else { self.depth(inst) };
        cost * TRIP_COUNT.pow(depth.min(MAX_WEIGHED_DEPTH))
    }

    pub fn scalar_cost(&self, inst: Inst) -> Cost {
        self.weighed(self.costs.instruction(self.body(), inst), inst)
    }

    /// How many loops are around an instruction.
    pub fn depth(&self, inst: Inst) -> u32 {
        self.loops.depth(self.body().block_of(inst))
    }

    /// Whether `first` comes before `second`: in their block, or in a block that dominates the other's.
    pub fn precedes(&self, first: Inst, second: Inst) -> bool {
        match [first, second].map(|inst| self.body().block_of(inst)) {
            [own, other] if own == other => self.order.compare(self.function(), first, second).is_lt(),
            [own, other] => self.dominators.dominates(own, other),
        }
    }

    /// The first and the last of some instructions of one block.
    pub fn extremes(&self, insts: &[Inst]) -> [Inst; 2] {
        insts[1..].iter().fold([insts[0]; 2], |[first, last], &inst| {
            [if self.precedes(inst, first) { inst } else { first }, if self.precedes(last, inst) { inst } else { last }]
        })
    }

    /// The instructions that give `scalars`, if all are in one block.
    pub fn insts_of(&self, scalars: &[Value]) -> Option<Insts> {
        let block = self.body().parent(scalars[0].as_inst()?);
        scalars.iter().map(|scalar| scalar.as_inst().filter(|&inst| self.body().parent(inst) == block)).collect()
    }

    /// The branch that ends a block, if code may be put before it.
    pub fn branch_of(&self, block: Block) -> Option<Inst> {
        self.body().terminator(block).filter(|&last| matches!(self.body().op(last), Op::Br | Op::CondBr | Op::Switch))
    }

    /// `None` for anything but a plain load or store of a fixed size.
    pub fn access(&self, inst: Inst) -> Option<MemoryAccess> {
        let (pointer, ty) = match (self.body().op(inst), self.body().operands(inst)) {
            (Op::Load(access), &[pointer]) if access.is_plain() => (pointer, self.body()[inst].ty),
            (Op::Store(access), &[value, pointer]) if access.is_plain() => (pointer, self.type_of(value)),
            _ => return None,
        };
        let size = u16::try_from(self.function().fixed_size(ty)?).ok()?.into();
        Some(MemoryAccess { inst, ty, address: self.addresses.of(self.function(), pointer), size })
    }

    /// The scalar stores to addresses of this origin, of which some may be gone.
    pub fn stores_to(&self, origin: Origin) -> &[Inst] {
        let table = self.stores_by_origin.get_or_init(|| {
            let mut table = FxHashMap::<_, Insts>::default();
            for store in self.stores.iter().filter_map(|&store| self.access(store)) {
                table.entry(store.address.origin).or_default().push(store.inst);
            }
            table
        });
        table.get(&origin).map_or(&[], |stores| stores)
    }

    fn def_use(&self) -> &Uses {
        self.uses.get_or_init(|| Uses::new(self.body()))
    }

    /// The uses of an instruction, unless there are too many.
    pub fn uses(&self, inst: Inst) -> Option<SmallVec<[Use; 4]>> {
        let mut all = self.def_use().of(inst);
        let live = all.by_ref().take(MAX_USES).filter(|it| self.is_live(it.user)).collect();
        all.next().is_none().then_some(live)
    }

    pub fn has_one_use(&self, inst: Inst) -> bool {
        self.uses(inst).is_some_and(|uses| uses.len() == 1)
    }

    /// The instruction before which a used value is needed.
    pub fn site(&self, it: Use) -> Inst {
        match self.body().op(it.user) {
            Op::Phi => self.body().last_inst(it.block(self.body())).unwrap_or(it.user),
            _ => it.user,
        }
    }
}

/// Changes.
impl Vectoriser<'_, '_> {
    /// Runs `build`, and notes the uses that its new instructions make.
    pub fn insert<T>(&mut self, before: Inst, build: impl FnOnce(&mut Builder<'_>) -> T) -> T {
        let first = self.body().inst_id_count();
        let result = build(&mut Builder::before(self.context, self.pass.body, before));
        if let Some(uses) = self.uses.get_mut() {
            (first..self.pass.body.inst_id_count()).for_each(|index| uses.add(self.pass.body, Inst::new(index)));
        }
        self.is_changed = true;
        result
    }

    pub fn set_operand(&mut self, it: Use, value: Value) {
        match self.uses.get_mut() {
            Some(uses) => uses.set(self.pass.body, it, value),
            None => self.pass.body.operands_mut(it.user)[it.index as usize] = value,
        }
    }

    pub fn replace_uses(&mut self, old: Inst, new: Value) {
        let uses: Vec<Use> = self.def_use().of(old).collect();
        uses.into_iter().for_each(|it| self.set_operand(it, new));
    }

    /// Removes instructions that nothing else uses, and whatever only they used.
    pub fn remove(&mut self, dead: &[Inst]) {
        dead.iter().for_each(|&inst| self.pass.body.remove_inst(inst));
        let mut pending = dead.to_vec();
        while let Some(user) = pending.pop() {
            for index in 0..self.body().operands(user).len() {
                if let Some(used) = self.body().operands(user)[index].as_inst()
                    && self.is_live(used)
                    && is_removable(self.context, self.body(), used)
                    && self.uses(used).is_some_and(|uses| uses.is_empty())
                {
                    self.pass.body.remove_inst(used);
                    pending.push(used);
                }
            }
        }
    }

    pub fn remark(&mut self, kind: RemarkKind, inst: Inst, text: impl Display) {
        let place = SourcePlace::of(self.body(), inst);
        self.pass.remarks.add("slp-vectorizer", kind, place, text);
    }
}
