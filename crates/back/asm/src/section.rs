//! Descriptions of sections, and the rule for when two of them mean the same one.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::Symbol;

/// The most bytes that the sections of one file may hold.
pub const MAX_FILLED_SIZE: u64 = (1 << 31) - 1;
/// The most bytes that a section without contents, such as `.bss`, may reserve: a whole address space.
pub const MAX_RESERVED_SIZE: u64 = 1 << 47;

/// What a section holds. The values are ELF's `sh_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SectionKind(pub u32);

impl SectionKind {
    pub const PROGBITS: Self = Self(1);
    pub const NOTE: Self = Self(7);
    /// Zeros that take no room in the file.
    pub const NOBITS: Self = Self(8);
    pub const INIT_ARRAY: Self = Self(14);
    pub const FINI_ARRAY: Self = Self(15);
    pub const PREINIT_ARRAY: Self = Self(16);
    pub const LINKER_OPTIONS: Self = Self(0x6fff_4c01);
    pub const DEPENDENT_LIBRARIES: Self = Self(0x6fff_4c04);
    const OFFLOADING: Self = Self(0x6fff_4c0b);
    const LTO: Self = Self(0x6fff_4c0c);
    pub const ARM_INDEX: Self = Self(0x7000_0001);
    pub const ARM_ATTRIBUTES: Self = Self(0x7000_0003);

    /// How each kind is written after `@` in a `.section` directive.
    pub(crate) const SPELLINGS: [(Self, &str); 7] = [
        (Self::PROGBITS, "progbits"),
        (Self::NOTE, "note"),
        (Self::NOBITS, "nobits"),
        (Self::INIT_ARRAY, "init_array"),
        (Self::FINI_ARRAY, "fini_array"),
        (Self::PREINIT_ARRAY, "preinit_array"),
        (Self(0x7000_0001), "unwind"),
    ];
}

bitflags::bitflags! {
    /// How the linker and the loader treat a section. The values are ELF's `sh_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct SectionFlags: u32 {
        const WRITE = 1;
        const ALLOC = 1 << 1;
        const EXECUTE = 1 << 2;
        /// Equal entries may be merged.
        const MERGE = 1 << 4;
        /// The entries are strings that end in zero.
        const STRINGS = 1 << 5;
        const TLS = 1 << 10;
        /// Kept even if nothing refers to it.
        const RETAIN = 1 << 21;
        const LARGE = 1 << 28;
        /// Left out of the linked file.
        const EXCLUDE = 1 << 31;
    }
}

impl SectionFlags {
    pub const CODE: Self = Self::ALLOC.union(Self::EXECUTE);
    pub const DATA: Self = Self::ALLOC.union(Self::WRITE);

    /// The letter of each flag in a `.section` directive.
    pub(crate) const LETTERS: [(Self, u8); 9] = [
        (Self::ALLOC, b'a'),
        (Self::EXCLUDE, b'e'),
        (Self::WRITE, b'w'),
        (Self::EXECUTE, b'x'),
        (Self::MERGE, b'M'),
        (Self::STRINGS, b'S'),
        (Self::TLS, b'T'),
        (Self::RETAIN, b'R'),
        (Self::LARGE, b'l'),
    ];
}

/// A section. Descriptions that differ give separate sections even under one name, except that one without flags
/// stands for any section of its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: Cow<'static, [u8]>,
    pub kind: SectionKind,
    pub flags: SectionFlags,
    /// The size of an entry or character in a mergeable section.
    pub entry_size: u32,
    /// The signature of the group that the section is kept or dropped with.
    pub group: Option<Symbol>,
    /// Whether the linker keeps every group of that signature. Otherwise it is a comdat, of which one stays.
    pub keeps_duplicates: bool,
    /// A symbol whose section this one is ordered by and discarded with.
    pub linked_to: Option<Symbol>,
    /// Tells apart sections that are otherwise alike.
    pub unique: Option<u32>,
    /// What is put in a subsection follows all that is in those with lower numbers.
    pub subsection: u16,
}

impl Section {
    pub const TEXT: Self = Self::fixed(b".text", SectionKind::PROGBITS, SectionFlags::CODE);
    pub const DATA: Self = Self::fixed(b".data", SectionKind::PROGBITS, SectionFlags::DATA);
    pub const BSS: Self = Self::fixed(b".bss", SectionKind::NOBITS, SectionFlags::DATA);
    pub const RODATA: Self = Self::fixed(b".rodata", SectionKind::PROGBITS, SectionFlags::ALLOC);
    /// Constants that hold addresses, which the loader has to write.
    pub const RELRO: Self = Self::fixed(b".data.rel.ro", SectionKind::PROGBITS, SectionFlags::DATA);
    /// x86-64's sections for what may be more than 2 GiB from the code. The linker puts them after all others.
    pub const LARGE_DATA: Self =
        Self::fixed(b".ldata", SectionKind::PROGBITS, SectionFlags::DATA.union(SectionFlags::LARGE));
    pub const LARGE_BSS: Self =
        Self::fixed(b".lbss", SectionKind::NOBITS, SectionFlags::DATA.union(SectionFlags::LARGE));
    pub const LARGE_RODATA: Self =
        Self::fixed(b".lrodata", SectionKind::PROGBITS, SectionFlags::ALLOC.union(SectionFlags::LARGE));
    pub const TDATA: Self = Self::fixed(b".tdata", SectionKind::PROGBITS, SectionFlags::DATA.union(SectionFlags::TLS));
    pub const TBSS: Self = Self::fixed(b".tbss", SectionKind::NOBITS, SectionFlags::DATA.union(SectionFlags::TLS));
    pub const INIT_ARRAY: Self = Self::fixed(b".init_array", SectionKind::INIT_ARRAY, SectionFlags::DATA);
    pub const FINI_ARRAY: Self = Self::fixed(b".fini_array", SectionKind::FINI_ARRAY, SectionFlags::DATA);
    pub const EXCEPTION_TABLE: Self = Self::fixed(b".gcc_except_table", SectionKind::PROGBITS, SectionFlags::ALLOC);
    pub(crate) const FRAMES: Self = Self::fixed(b".eh_frame", SectionKind::PROGBITS, SectionFlags::ALLOC);
    /// Its presence tells the linker that the stack need not be executable, unless the section is.
    pub const STACK_NOTE: Self = Self::fixed(b".note.GNU-stack", SectionKind::PROGBITS, SectionFlags::empty());

    /// Names that imply a kind and flags, also when followed by a dot and more.
    const CONVENTIONAL: &[Self] = &[
        Self::TEXT,
        Self::DATA,
        Self::BSS,
        Self::RODATA,
        Self::LARGE_DATA,
        Self::LARGE_BSS,
        Self::LARGE_RODATA,
        Self::TDATA,
        Self::TBSS,
        Self::INIT_ARRAY,
        Self::FINI_ARRAY,
        Self::EXCEPTION_TABLE,
        Self::FRAMES,
        Self::STACK_NOTE,
        Self::fixed(b".preinit_array", SectionKind::PREINIT_ARRAY, SectionFlags::DATA),
        Self::fixed(b".init", SectionKind::PROGBITS, SectionFlags::CODE),
        Self::fixed(b".fini", SectionKind::PROGBITS, SectionFlags::CODE),
        Self::fixed(b".ctors", SectionKind::PROGBITS, SectionFlags::DATA),
        Self::fixed(b".dtors", SectionKind::PROGBITS, SectionFlags::DATA),
        Self::fixed(b".sbss", SectionKind::NOBITS, SectionFlags::DATA),
        Self::fixed(b".note", SectionKind::NOTE, SectionFlags::empty()),
        Self::fixed(b".notes", SectionKind::NOTE, SectionFlags::empty()),
        Self::fixed(b".llvm.offloading", SectionKind::OFFLOADING, SectionFlags::empty()),
        Self::fixed(b".llvm.lto", SectionKind::LTO, SectionFlags::empty()),
    ];

    const fn fixed(name: &'static [u8], kind: SectionKind, flags: SectionFlags) -> Self {
        Self {
            name: Cow::Borrowed(name),
            kind,
            flags,
            entry_size: 0,
            group: None,
            keeps_duplicates: false,
            linked_to: None,
            unique: None,
            subsection: 0,
        }
    }

    /// The section `name`, with the kind and flags that the name implies: none unless it is a conventional one.
    pub fn named(name: &[u8]) -> Self {
        let is_model = |model: &&Self| matches!(name.strip_prefix(&*model.name), Some([] | [b'.', ..]));
        let plain = Self::fixed(b"", SectionKind::PROGBITS, SectionFlags::empty());
        let model = Self::CONVENTIONAL.iter().find(is_model).unwrap_or(&plain);
        Self { name: name.to_vec().into(), ..*model }
    }

    /// The section for mergeable constants of `size` bytes each.
    pub fn constants(size: u32) -> Self {
        let name: Cow<[u8]> = match size {
            4 => b".rodata.cst4".into(),
            8 => b".rodata.cst8".into(),
            16 => b".rodata.cst16".into(),
            _ => format!(".rodata.cst{size}").into_bytes().into(),
        };
        Self { name, flags: SectionFlags::ALLOC | SectionFlags::MERGE, entry_size: size, ..Self::RODATA }
    }

    /// The section for mergeable strings whose only zero character is the last.
    pub fn strings(character_size: u32, alignment: u64) -> Self {
        let name: Cow<[u8]> = match (character_size, alignment) {
            (1, 1) => b".rodata.str1.1".into(),
            _ => format!(".rodata.str{character_size}.{alignment}").into_bytes().into(),
        };
        let flags = SectionFlags::ALLOC | SectionFlags::MERGE | SectionFlags::STRINGS;
        Self { name, flags, entry_size: character_size, ..Self::RODATA }
    }

    /// A section like this one, named `NAME.suffix`.
    pub fn with_suffix(&self, suffix: &[u8]) -> Self {
        Self { name: [&self.name, &b"."[..], suffix].concat().into(), ..*self }
    }

    /// The section that this one is a subsection of, or else itself.
    pub(crate) fn whole(&self) -> Cow<'_, Self> {
        if self.subsection == 0 { Cow::Borrowed(self) } else { Cow::Owned(Self { subsection: 0, ..self.clone() }) }
    }

    /// What an assembler tells sections apart by.
    pub(crate) fn identity(&self) -> (&[u8], Option<Symbol>, Option<Symbol>, Option<u32>) {
        (&self.name, self.group, self.linked_to, self.unique)
    }

    fn is_same(&self, other: &Self) -> bool {
        let attributes = |section: &Self| (section.kind, section.flags, section.entry_size);
        (attributes(self) == attributes(other) || self.flags.is_empty() || other.flags.is_empty())
            && self.identity() == other.identity()
            && self.subsection == other.subsection
    }

    pub(crate) fn size_limit(&self) -> u64 {
        if self.kind == SectionKind::NOBITS { MAX_RESERVED_SIZE } else { MAX_FILLED_SIZE }
    }
}

/// Distinct sections, in the order of their first use.
#[derive(Default)]
pub(crate) struct SectionTable {
    pub list: SmallVec<[Section; 1]>,
    /// Finds the sections past the first [`Self::SCANNED`]; most units never get that far.
    index: HashTable<u32>,
}

impl SectionTable {
    const SCANNED: usize = 4;

    pub fn intern(&mut self, section: &Section) -> usize {
        let hash = |section: &Section| FxBuildHasher.hash_one(section.identity());
        let list = &mut self.list;
        let found = list.iter().take(Self::SCANNED).position(|known| known.is_same(section)).or_else(|| {
            let matches = self.index.iter_hash(hash(section)).map(|&index| index as usize);
            matches.filter(|&index| list[index].is_same(section)).min()
        });
        if let Some(index) = found {
            if list[index].flags.is_empty() && !section.flags.is_empty() {
                list[index] = section.clone();
            }
            return index;
        }
        let index = list.len();
        list.push(section.clone());
        if index >= Self::SCANNED {
            self.index.insert_unique(hash(section), index as u32, |&index| hash(&list[index as usize]));
        }
        index
    }
}
