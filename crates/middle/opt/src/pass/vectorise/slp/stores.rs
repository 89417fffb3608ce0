//! Seeds of stores to consecutive addresses.

use bezoar_ir::{AttachmentKind, Constant, Inst, Value};
use bezoar_target::Cost;
use rustc_hash::FxHashMap;

use super::grow::Grower;
use super::motion::SunkStores;
use super::plan::Plan;
use super::state::{MemoryAccess, Scalars, Vectoriser};
use crate::pass::vectorise::lanewise::is_memory_lane_type;
use crate::remarks::RemarkKind;

/// The most stores to one object that are sorted together.
const MAX_GROUP: usize = 128;
/// The most vector stores of one graph.
const MAX_ROOTS: usize = 16;

/// Why stores stay as they are.
#[derive(Clone, Copy)]
enum Obstacle {
    Unlike,
    Cost,
    /// The cost, partly since other code uses the same values.
    Shared,
    Dependence,
}

impl Obstacle {
    fn reason(self) -> &'static str {
        match self {
            Self::Unlike => "their values are computed in different ways",
            Self::Cost => "vectors would cost as much",
            Self::Shared => "too many of the scalars are needed elsewhere",
            Self::Dependence => "an instruction between them may use the same memory, or may not return",
        }
    }
}

impl Vectoriser<'_, '_> {
    /// `stores` are in one block, and in order.
    pub fn vectorise_stores(&mut self, stores: &[Inst]) {
        let runs = self.runs(stores);
        runs.iter().for_each(|run| self.merge_pieces(run));
        let mut obstacles = vec![None; runs.len()];
        let widest = runs.iter().map(|run| run.iter().map(|store| 8 * store.size).sum::<i64>()).max().unwrap_or(0);
        let widths = (4..=self.costs.vector_bits().ilog2()).rev().map(|power| 1 << power);
        for bits in widths.filter(|&bits| bits <= widest) {
            let rows = runs.iter().flat_map(|run| rows_of_one_type(run, bits));
            self.vectorise_together(&rows.flat_map(|(row, lanes)| row.chunks_exact(lanes)).collect::<Vec<_>>());
            for (run, obstacle) in runs.iter().zip(&mut obstacles) {
                for (row, lanes) in rows_of_one_type(run, bits) {
                    *obstacle = obstacle.or(self.slide_window(row, lanes));
                }
            }
        }
        for (run, obstacle) in runs.iter().zip(obstacles) {
            self.merge_copies(run);
            if let Some(obstacle) = obstacle
                && run.iter().all(|store| self.is_live(store.inst))
            {
                let text = format_args!("{} consecutive stores are not vectorised: {}", run.len(), obstacle.reason());
                self.remark(RemarkKind::Missed, run[0].inst, text);
            }
        }
    }

    /// The rows of two or more stores that each start where the one before ends.
    fn runs(&self, stores: &[Inst]) -> Vec<Vec<MemoryAccess>> {
        let (mut groups, mut open) = (Vec::<Vec<MemoryAccess>>::new(), FxHashMap::<_, usize>::default());
        let is_wanted = |store: &MemoryAccess| {
            is_memory_lane_type(self.context, store.ty)
                && self.is_live(store.inst)
                && self.body().attachment(store.inst, AttachmentKind::NONTEMPORAL).is_none()
        };
        for store in stores.iter().filter_map(|&store| self.access(store)).filter(is_wanted) {
            // A second store to an address belongs to the next round of updates.
            let has_room = |group: &Vec<MemoryAccess>| {
                group.len() < MAX_GROUP && group.iter().all(|it| it.address != store.address)
            };
            match open.get(&store.address.origin) {
                Some(&index) if groups.get(index).is_some_and(has_room) => groups[index].push(store),
                _ => {
                    open.insert(store.address.origin, groups.len());
                    groups.push(vec![store]);
                }
            }
        }
        groups.iter_mut().for_each(|group| group.sort_by_key(|store| store.address.offset));
        let runs = groups.iter().flat_map(|group| group.chunk_by(|first, second| first.end() == second.address));
        runs.filter(|run| run.len() > 1).map(<[_]>::to_vec).collect()
    }

    /// Gives one graph to the windows whose scalars are used elsewhere, as they may be by each other.
    fn vectorise_together(&mut self, windows: &[&[MemoryAccess]]) {
        if windows.len() < 2 {
            return;
        }
        let is_shared =
            |group: &SunkStores| self.plan_stores(std::slice::from_ref(group)).is_ok_and(|plan| plan.is_shared());
        let shared: Vec<SunkStores> =
            windows.iter().filter_map(|window| self.group(window)).filter(is_shared).collect();
        shared.chunks(MAX_ROOTS).filter(|groups| groups.len() > 1).for_each(|groups| _ = self.try_stores(groups));
    }

    /// Tries each window of `lanes` stores by itself, and says what stopped the first that failed.
    fn slide_window(&mut self, row: &[MemoryAccess], lanes: usize) -> Option<Obstacle> {
        let mut first_obstacle = None;
        for window in row.windows(lanes) {
            if let Some(group) = self.group(window) {
                first_obstacle = first_obstacle.or(self.try_stores(&[group]).err());
            }
        }
        first_obstacle
    }

    fn group(&self, window: &[MemoryAccess]) -> Option<SunkStores> {
        if self.is_merged_later(window) { None } else { self.sunk(window) }
    }

    /// Whether the stores write constants that fit a word, or that the code generator turns into a fill.
    fn is_merged_later(&self, window: &[MemoryAccess]) -> bool {
        let values: Scalars = window.iter().map(|store| self.body().operands(store.inst)[0]).collect();
        let fits_word = 8 * window[0].size * window.len() as i64 <= self.costs.legal_types().word.into();
        let is_blank =
            |&value: &Value| value == Constant::NULL.into() || matches!(self.context.as_i64(value), Some(0 | -1));
        values.iter().all(|value| value.as_constant().is_some()) && (fits_word || values.iter().all(is_blank))
    }

    fn plan_stores(&self, groups: &[SunkStores]) -> Result<Plan, Obstacle> {
        let values =
            |group: &SunkStores| group.stores.iter().map(|&it| self.body().operands(it)[0]).collect::<Scalars>();
        if !groups.iter().all(|group| self.is_promising(&values(group))) {
            return Err(Obstacle::Unlike);
        }
        let mut grower = Grower::new(self);
        grower.add_stores(groups);
        self.plan(grower.graph, Cost::FREE).ok_or(Obstacle::Cost)
    }

    fn try_stores(&mut self, groups: &[SunkStores]) -> Result<(), Obstacle> {
        let plan = self.plan_stores(groups)?;
        if !plan.is_profitable() {
            return Err(if plan.is_shared() { Obstacle::Shared } else { Obstacle::Cost });
        } else if !groups.iter().all(|group| self.can_sink_stores(group)) {
            return Err(Obstacle::Dependence);
        }
        for group in groups {
            self.remark(RemarkKind::Passed, group.stores[0], format_args!("vectorised {} stores", group.stores.len()));
        }
        self.carry_out(&plan, |_, _| {});
        Ok(())
    }
}

/// The parts of a run whose stores have one type, each with how many of them make a vector of `bits`.
fn rows_of_one_type(run: &[MemoryAccess], bits: i64) -> impl Iterator<Item = (&[MemoryAccess], usize)> {
    let rows = run.chunk_by(|first, second| first.ty == second.ty);
    rows.map(move |row| (row, (bits / (8 * row[0].size)) as usize)).filter(|&(_, lanes)| lanes > 1)
}
