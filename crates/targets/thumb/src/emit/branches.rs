//! Branch relaxation for what the assembler cannot relax: conditional branches and jump tables each take the shortest
//! form that is sure to reach, by the block offsets from the sizing pass.

use crate::asm::{Condition, Form, IP, Instruction, PC, table_entry};
use bezoar_asm::{Expression, Label};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::machine::Block;

use super::{Emitter, allocated};

/// How far a conditional branch reaches, less some room for the padding that inline assembly may ask for.
const CONDITIONAL_REACH: u32 = (1 << 20) - 4096;
/// How much code `cbz` can pass over, less the branch that may follow it.
const ON_ZERO_REACH: u32 = 124;

impl<const APPLE: bool> Emitter<'_, '_, APPLE> {
    /// At most how much code lies between the current block and `target`, if that comes later.
    fn gap(&self, target: Block) -> Option<u32> {
        let block_offsets = self.block_offsets.as_ref()?;
        block_offsets[target][0].checked_sub(block_offsets[self.block][1])
    }

    fn is_far(&self, target: Block) -> bool {
        self.block_offsets.as_ref().map_or(self.is_sizing_pass, |block_offsets| {
            block_offsets[target][0].abs_diff(block_offsets[self.block][1]) > CONDITIONAL_REACH
        })
    }

    pub(super) fn branch(
        &mut self,
        test: &[Instruction],
        locations: &[Location],
        holds: Condition,
        [if_true, if_false]: [Block; 2],
    ) {
        let (holds, taken, other) = if self.should_invert_branch(if_true, if_false) {
            (holds.negated(), if_false, if_true)
        } else {
            (holds, if_true, if_false)
        };
        let (label, compared) = (self.label(taken), allocated(test[0], locations));
        let is_on_zero =
            test.len() == 1 && compared.form == Form::CompareImmediate && matches!(compared.operands, [..8, 0, ..]);
        let passes_code =
            |gap: u32| gap <= ON_ZERO_REACH && !self.falls_into(taken) && (gap > 0 || !self.falls_into(other));
        if is_on_zero
            && matches!(holds, Condition::Equal | Condition::NotEqual)
            && self.gap(taken).is_some_and(passes_code)
        {
            let form = if holds == Condition::Equal { Form::BranchIfZero } else { Form::BranchUnlessZero };
            self.write(Instruction::new(form, [compared.operands[0]]).to(label));
        } else if self.is_far(taken) {
            let skip = self.unit.new_label();
            self.code(test, locations);
            self.write(Instruction::new(Form::Branch, []).when(holds.negated()).to(skip));
            self.jump(label);
            self.unit.bind(skip);
        } else {
            self.code(test, locations);
            self.write(Instruction::new(Form::Branch, []).when(holds).to(label));
        }
        self.continue_in(other);
    }

    /// `tbb` and `tbh` only go forwards, so an earlier target gets a branch after the table.
    pub(super) fn table(&mut self, index: i32, entries: &[Block]) {
        let mut earlier: Vec<Block> = entries.iter().copied().filter(|&entry| self.gap(entry).is_none()).collect();
        earlier.sort_unstable();
        earlier.dedup();
        let count = entries.len() as u32;
        let furthest = entries.iter().filter_map(|&entry| self.gap(entry)).max().unwrap_or(0);
        let own_size = |size: u8| (count * u32::from(size)).next_multiple_of(2) + 4 * earlier.len() as u32;
        let fits = |&size: &u8| own_size(size) <= 4 * count && own_size(size) + furthest < 2 << (8 * size);
        // Without offsets, no distance is known to fit.
        let size = if self.block_offsets.is_some() { [1, 2].into_iter().find(fits) } else { None };
        let Some(size) = size else {
            return self.table_of_branches(index, entries.iter().map(|&entry| self.label(entry)).collect());
        };
        self.put(if size == 1 { Form::BranchByByte } else { Form::BranchByHalf }, [PC, index]);
        let (start, stubs) = (self.unit.here(), self.unit.new_labels(earlier.len() as u32));
        self.mapping_symbol("$d");
        for entry in entries {
            let target = earlier.binary_search(entry).map_or(self.label(*entry), |stub| stubs.nth(stub as u32));
            self.unit.halved_distance(table_entry(size), Expression::from(target).minus(start));
        }
        self.unit.zeros((count * u32::from(size) % 2).into());
        self.mapping_symbol("$t");
        for (stub, target) in (0..).zip(earlier) {
            self.unit.bind(stubs.nth(stub));
            self.jump(self.label(target));
        }
    }

    pub(super) fn table_of_branches(&mut self, index: i32, targets: Vec<Label>) {
        self.put(Form::ShiftLeftImmediate, [IP, index, 2]);
        // The program counter is four bytes ahead.
        self.put(Form::AddInPlace, [PC, IP]);
        self.put(Form::Nothing, []);
        targets.into_iter().for_each(|target| {
            self.write(Instruction { is_wide: true, ..Instruction::new(Form::Branch, []) }.to(target))
        });
    }
}
