//! Moves a compile unit's finished sections into an assembler's unit.

use bezoar_asm::{Expression, Isa, Label, Section, SectionFlags, Unit};

use super::buffer::{Buffer, DebugSection, Link};

fn name(section: DebugSection, version: u16) -> &'static [u8] {
    match section {
        DebugSection::Info => b".debug_info",
        DebugSection::Abbreviations => b".debug_abbrev",
        DebugSection::Lines => b".debug_line",
        DebugSection::Ranges if version >= 5 => b".debug_rnglists",
        DebugSection::Ranges => b".debug_ranges",
        DebugSection::Locations if version >= 5 => b".debug_loclists",
        DebugSection::Locations => b".debug_loc",
        DebugSection::AddressRanges => b".debug_aranges",
    }
}

/// `sections` has one buffer for each kind.
pub(super) fn write<I: Isa>(sections: &[(DebugSection, Buffer)], strings: &[&[u8]], version: u16, unit: &mut Unit<I>) {
    let first_string = write_strings(strings, unit);
    let first_start = unit.new_labels(sections.len() as u32);
    let value = |link| match link {
        Link::Address(address) => address,
        Link::Offset(section, offset) => Expression::from(first_start.nth(section as u32)).plus(offset.into()),
        Link::String(index) => first_string.nth(index).into(),
    };
    for (section, buffer) in sections.iter().filter(|(_, buffer)| !buffer.bytes.is_empty()) {
        unit.section(&Section::named(name(*section, version)));
        unit.bind(first_start.nth(*section as u32));
        let fields = buffer.links.iter().map(|&(offset, size, link)| (offset as usize, size, value(link)));
        unit.bytes_with_addresses(&buffer.bytes, fields);
    }
}

/// The linker merges strings, so each needs a label of its own. Returns the first.
fn write_strings<I: Isa>(strings: &[&[u8]], unit: &mut Unit<I>) -> Label {
    let first = unit.new_labels(strings.len() as u32);
    if !strings.is_empty() {
        let flags = SectionFlags::MERGE | SectionFlags::STRINGS;
        unit.section(&Section { flags, entry_size: 1, ..Section::named(b".debug_str") });
        unit.reserve(strings.iter().map(|string| string.len() + 1).sum::<usize>() + size_of::<u64>());
    }
    for (index, string) in (0..).zip(strings) {
        unit.bind(first.nth(index));
        unit.bytes(string);
        unit.integer(1, 0);
    }
    first
}
