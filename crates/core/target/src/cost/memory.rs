//! The cost of loads and stores.

use bezoar_ir::Type;

use super::CostModel;
use crate::{Cost, Direction, Lanes, Masked};

/// A test and a branch for each lane of an emulated masked access.
const GUARD: Cost = Cost::of(3);

impl CostModel<'_> {
    /// A plain load or store, at any alignment.
    pub fn access(&self, ty: Type) -> Cost {
        self.plain_access(self.lanes(ty))
    }

    pub(super) fn plain_access(&self, lanes: Lanes) -> Cost {
        let Some((register, _)) = self.split(lanes) else { return Cost::of(self.words(lanes)) * lanes.count };
        let (whole, rest) = (lanes.count / register.count, lanes.count % register.count);
        // What does not fill a register is accessed in pieces, of which all but the first are also moved.
        let is_tiny = rest != 0 && rest * register.width < 32;
        Cost::of(whole + (2 * rest.count_ones()).saturating_sub(1) + u32::from(is_tiny))
    }

    /// The access of `factor` interleaved vectors of type `member`, of which a load uses only `used`.
    ///
    /// A load is one of all lanes, with a `shufflevector` of stride `factor` for each member. For a store, the members
    /// are concatenated by shuffles, and one more interleaves them.
    pub fn interleaved(&self, direction: Direction, member: Type, factor: u32, used: u32) -> Cost {
        let member = self.lanes(member);
        let access = self.plain_access(member.with_count(member.count * factor));
        let Some((register, registers)) = self.split(member) else { return access };
        let each = self.table().interleaving(direction, register, factor).unwrap_or(Cost::of(2 * (factor - 1)));
        // The members of a load share some of the work.
        let shares = if direction == Direction::Load { factor + used } else { 2 * factor };
        let filled = member.count.min(register.count).max(register.count / 2);
        access + each * (registers * shares * filled) / (2 * register.count)
    }

    /// A masked access, without computing its mask or its addresses. It branches for each lane if it has to.
    pub fn masked(&self, kind: Masked, ty: Type) -> Cost {
        let lanes = self.lanes(ty);
        let native = self.split(lanes).and_then(|(register, count)| Some(self.table().masked(kind, register)? * count));
        native.unwrap_or_else(|| {
            let is_load = matches!(kind, Masked::Load | Masked::Gather);
            let data = if is_load { self.all_inserted(lanes) } else { self.all_extracted(lanes) };
            let has_addresses = matches!(kind, Masked::Gather | Masked::Scatter);
            let addresses =
                if has_addresses { self.all_extracted(lanes.of_integers(self.types.word)) } else { Cost::FREE };
            (GUARD + self.plain_access(lanes.with_count(1))) * lanes.count + data + addresses
        })
    }
}
