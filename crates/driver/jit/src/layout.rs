//! Where the sections of an object go in memory, with a jump stub and global offset table (GOT) entries for each
//! symbol.

use object::{Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind, SymbolIndex};
use rustc_hash::FxHashMap;

pub type File<'a> = object::read::elf::ElfFile64<'a, object::Endianness>;
type Section<'a, 'f> = object::read::elf::ElfSection64<'a, 'f, object::Endianness>;

const PAGE_SIZE: u64 = 4096;
const GOT_ENTRY_SIZE: u64 = 8;
/// Room for a jump through the GOT, or for the code that stands in for `atexit`.
const STUB_SIZE: u64 = 24;

/// The parts of the memory, which differ in what they allow.
#[derive(Clone, Copy, PartialEq)]
pub enum Segment {
    Code,
    Constants,
    Data,
}

/// Offsets from a base that is a multiple of `align`.
#[derive(Default)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
    /// Where each segment starts. The code starts with the stubs, and the constants with the GOT.
    pub starts: [u64; 3],
    sections: FxHashMap<SectionIndex, u64>,
    commons: FxHashMap<SymbolIndex, u64>,
}

impl Layout {
    pub fn of(file: &File<'_>) -> Self {
        let mut layout = Self::default();
        let symbol_count = file.symbols().count() as u64 + 1;
        let is_large = |section: &Section<'_, '_>| {
            section.kind() == SectionKind::UninitializedData
                && section.name().is_ok_and(|name| name.starts_with(".lbss"))
        };
        for (segment, per_symbol) in
            [(Segment::Code, STUB_SIZE), (Segment::Constants, 2 * GOT_ENTRY_SIZE), (Segment::Data, 0)]
        {
            layout.starts[segment as usize] = layout.reserve(per_symbol * symbol_count, PAGE_SIZE);
            for section in
                file.sections().filter(|section| !is_large(section) && Segment::of(section.kind()) == Some(segment))
            {
                // Unwind tables end in a zero.
                let end = if section.name() == Ok(".eh_frame") { 4 } else { 0 };
                let start = layout.reserve(section.size() + end, section.align());
                layout.sections.insert(section.index(), start);
            }
        }
        for symbol in file.symbols().filter(|symbol| symbol.is_common()) {
            // A common symbol's value is its alignment.
            let start = layout.reserve(symbol.size(), symbol.elf_symbol().st_value.get(file.endian()));
            layout.commons.insert(symbol.index(), start);
        }
        // Only these may be out of a displacement's reach.
        for section in file.sections().filter(is_large) {
            let start = layout.reserve(section.size(), section.align());
            layout.sections.insert(section.index(), start);
        }
        layout
    }

    fn reserve(&mut self, bytes: u64, align: u64) -> u64 {
        let start = self.size.next_multiple_of(align.max(1));
        self.size = start + bytes;
        self.align = self.align.max(align);
        start
    }

    /// `None` if the section is not loaded.
    pub fn section(&self, section: SectionIndex) -> Option<u64> {
        self.sections.get(&section).copied()
    }

    pub fn common(&self, symbol: SymbolIndex) -> u64 {
        self.commons[&symbol]
    }

    pub fn stub(&self, symbol: SymbolIndex) -> u64 {
        self.starts[Segment::Code as usize] + STUB_SIZE * symbol.0 as u64
    }

    /// The GOT entry for a symbol's address, and the one for its description as a thread-local variable.
    pub fn got_entries(&self, symbol: SymbolIndex) -> [u64; 2] {
        let first = self.starts[Segment::Constants as usize] + 2 * GOT_ENTRY_SIZE * symbol.0 as u64;
        [first, first + GOT_ENTRY_SIZE]
    }
}

impl Segment {
    fn of(kind: SectionKind) -> Option<Self> {
        use SectionKind::*;
        match kind {
            Text => Some(Self::Code),
            Data | UninitializedData => Some(Self::Data),
            Other | OtherString | Debug | DebugString | Metadata | Note => None,
            _ => Some(Self::Constants),
        }
    }
}
