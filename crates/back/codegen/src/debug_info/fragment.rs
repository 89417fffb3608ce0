//! Fragments: the parts of a variable that has been split into several values.

use bezoar_ir::dwarf;

const FRAGMENT: u64 = dwarf::OPERATIONS.value(b"DW_OP_LLVM_fragment").unwrap();

/// Some of a variable's bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fragment {
    pub offset: u32,
    pub size: u32,
}

impl Fragment {
    /// The operations of a `!DIExpression` that compute, and the part of the variable that they are about.
    pub fn split(elements: &[u64]) -> (&[u64], Option<Self>) {
        let mut next = 0;
        while let Some(rest @ [operation, ..]) = elements.get(next..) {
            if let [FRAGMENT, offset, size] = *rest {
                return (&elements[..next], Some(Self { offset: offset as u32, size: size as u32 }));
            }
            next += 1 + dwarf::operand_count(*operation);
        }
        (elements, None)
    }

    pub fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.size)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        u64::from(self.offset) < other.end() && u64::from(other.offset) < self.end()
    }
}
