//! Uniquing: merges the equal nodes that a reader defined under different ids.

use rayon::prelude::*;

use super::{Metadata, MetadataKind, MetadataTable, SHARDS, lock, shard_of, spread};
use crate::{Id, Table};

/// How many ids one thread sorts into shards at a time.
const CHUNK: usize = 1 << 14;

impl MetadataTable {
    /// Returns what each id has become, unless no two nodes were equal.
    pub(crate) fn merge_equal_nodes(&self) -> Option<Table<Metadata, Metadata>> {
        let are_unique = self.enter_all();
        if are_unique { None } else { Some(self.merge()) }
    }

    /// Refills the shards with all that is not distinct. Returns whether no two were equal.
    fn enter_all(&self) -> bool {
        let count = self.id_count();
        let chunks: Vec<_> = (0..count.div_ceil(CHUNK))
            .into_par_iter()
            .map(|chunk| self.sort_into_shards(chunk * CHUNK..count.min((chunk + 1) * CHUNK)))
            .collect();
        let enter_shard = |index: usize| {
            let mut shard = lock(&self.shards[index]);
            shard.set.clear();
            shard.set.reserve(chunks.iter().map(|chunk| chunk[index].len()).sum(), |&(hash, _)| spread(hash));
            let contents = |metadata| self.slots.get(metadata).map(|record| record.contents());
            let mut all_new = true;
            for &(hash, metadata) in chunks.iter().flat_map(|chunk| &chunk[index]) {
                let equals = |other: &(u32, Metadata)| other.0 == hash && contents(other.1) == contents(metadata);
                let entry = shard.set.entry(spread(hash), equals, |&(hash, _)| spread(hash));
                all_new &= entry.or_insert((hash, metadata)).get().1 == metadata;
            }
            all_new
        };
        let shards_per_job = if count < CHUNK { SHARDS } else { 1 };
        (0..SHARDS).into_par_iter().with_min_len(shards_per_job).map(enter_shard).reduce(|| true, |a, b| a & b)
    }

    fn sort_into_shards(&self, ids: std::ops::Range<usize>) -> [Vec<(u32, Metadata)>; SHARDS] {
        let mut shards = std::array::from_fn(|_| Vec::with_capacity(ids.len() / SHARDS));
        for metadata in ids.map(Metadata::new) {
            if let Some(record) = self.slots.get(metadata).filter(|record| !record.is_distinct()) {
                shards[shard_of(record.hash())].push((record.hash(), metadata));
            }
        }
        shards
    }

    /// Merges nodes, operands before their users, and returns what each id has become.
    fn merge(&self) -> Table<Metadata, Metadata> {
        let mut survivors: Table<_, _> = (0..self.id_count()).map(Metadata::new).collect::<Vec<_>>().into();
        self.shards.iter().for_each(|shard| lock(shard).set.clear());
        for node in self.postorder() {
            self.update_operands(node, &survivors);
            survivors[node] = self.enter(node);
        }
        // Distinct nodes and cycles still name what was merged after they were visited.
        survivors.ids().for_each(|node| self.update_operands(node, &survivors));
        self.enter_all();
        survivors
    }

    /// All that is not distinct, each node after its operands unless they form a cycle.
    fn postorder(&self) -> Vec<Metadata> {
        let mut seen = Table::<Metadata, bool>::filled(false, self.id_count());
        let mut order = Vec::new();
        let mut stack: Vec<_> = seen.ids().rev().map(|node| (node, false)).collect();
        while let Some((node, operands_done)) = stack.pop() {
            if operands_done {
                order.push(node);
            } else if !seen[node] && !self.is_distinct(node) {
                seen[node] = true;
                stack.push((node, true));
                self.for_each_operand(node, |operand| stack.push((operand, false)));
            }
        }
        order
    }

    fn update_operands(&self, node: Metadata, survivors: &Table<Metadata, Metadata>) {
        let mut stale = false;
        self.for_each_operand(node, |operand| stale |= survivors[operand] != operand);
        if stale {
            let redefine =
                |kind: MetadataKind<'_>| self.redefine(node, kind, self.is_distinct(node), self.position(node));
            self.with_mapped_operands(self.kind(node), |operand| survivors[operand], redefine);
        }
    }

    /// Puts a node into its shard, or gives it up for the equal one that is there.
    fn enter(&self, node: Metadata) -> Metadata {
        let Some(record) = self.slots.get(node) else { return node };
        let mut shard = lock(&self.shards[shard_of(record.hash())]);
        let Some(survivor) = self.find(&shard, record.hash(), record.contents()) else {
            shard.set.insert_unique(spread(record.hash()), (record.hash(), node), |&(hash, _)| spread(hash));
            return node;
        };
        drop(shard);
        // The earliest position wins, so that messages do not depend on the order of ids.
        let (kept, lost) = (self.position(survivor), record.position());
        let position = kept.or(lost).min(lost.or(kept));
        if position != kept {
            self.redefine(survivor, self.kind(survivor), false, position);
        }
        self.slots.clear(node);
        survivor
    }
}
