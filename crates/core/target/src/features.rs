//! Sets of features, closed under implication.

/// A feature's name, and the features that it implies directly.
pub type Feature = (&'static str, &'static str);

/// A processor's names, another processor whose features it has too (or none), and the features that it adds.
pub type Processor = (&'static str, &'static str, &'static str);

const WORDS: usize = 4;

/// Some of the features in a target's table. With each feature it holds all that the feature implies.
#[derive(Clone, Copy)]
pub struct FeatureSet {
    table: &'static [Feature],
    bits: [u64; WORDS],
}

impl FeatureSet {
    /// The most features that a table may have.
    pub const CAPACITY: usize = WORDS * u64::BITS as usize;

    pub(crate) fn empty(table: &'static [Feature]) -> Self {
        Self { table, bits: [0; WORDS] }
    }

    /// Compares names, so a back end asks once for each subtarget and keeps the answer.
    pub fn has(&self, name: &str) -> bool {
        self.index_of(name).is_some_and(|index| self.has_index(index))
    }

    pub fn is_superset(&self, other: &Self) -> bool {
        self.bits.iter().zip(other.bits).all(|(own, other)| other & !own == 0)
    }

    /// Whether the table has such a feature.
    pub(crate) fn knows(&self, name: &str) -> bool {
        self.index_of(name).is_some()
    }

    /// Adds each feature in a list, with all that it implies.
    pub(crate) fn enable(&mut self, names: &str) {
        for name in names.split_whitespace() {
            let Some(index) = self.index_of(name) else { continue };
            if !self.has_index(index) {
                self.bits[index / 64] |= 1 << (index % 64);
                self.enable(self.table[index].1);
            }
        }
    }

    /// Removes a feature, with all that imply it.
    pub(crate) fn disable(&mut self, name: &str) {
        let Some(index) = self.index_of(name) else { return };
        if !self.has_index(index) {
            return;
        }
        self.bits[index / 64] &= !(1 << (index % 64));
        for &(dependent, implied) in self.table {
            if lists(implied, name) {
                self.disable(dependent);
            }
        }
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.table.iter().position(|feature| feature.0 == name)
    }

    fn has_index(&self, index: usize) -> bool {
        self.bits[index / 64] >> (index % 64) & 1 != 0
    }
}

/// Whether `name` is in a list of names with spaces between them.
pub(crate) fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}
