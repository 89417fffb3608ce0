//! Writes an image as a Mach-O object for 32-bit ARM.
//!
//! Sections have addresses even in an object, and a field holds its value as if those were final.

use object::macho as format;

use super::symbols::{Definition, State};
use super::{Anchor, Image, Relocation};
use crate::error::quoted;
use crate::formula::{Origin, Value};
use crate::{Binding, Error, SectionKind, Symbol, SymbolKind, Visibility, apple};

const HEADER_SIZE: usize = 28;
const SEGMENT_SIZE: usize = 56;
const SECTION_SIZE: usize = 68;
const SYMBOL_COMMAND_SIZE: usize = 24;
const GROUP_COMMAND_SIZE: usize = 80;
/// A symbol gives its section in one byte.
const MAX_SECTIONS: usize = 255;
/// A scattered relocation gives its offset in 24 bits.
const MAX_SCATTERED_OFFSET: u64 = (1 << 24) - 1;

// The kinds of relocation. A target's number for one may also have its two bits of length, shifted by `LENGTH`.
const VANILLA: u32 = 0;
const PAIR: u32 = 1;
const DIFFERENCE: u32 = 2;
const BRANCH: u32 = 6;
const HALF: u32 = 8;
const HALF_DIFFERENCE: u32 = 9;
const LENGTH: u32 = 4;

struct Writer<'a> {
    image: Image<'a>,
    addresses: Vec<u64>,
    /// The local, the defined and the undefined symbols, the last two sorted by name.
    groups: [Vec<Symbol>; 3],
    numbers: Vec<u32>,
}

fn words(out: &mut Vec<u8>, words: &[u32]) {
    out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

pub(super) fn write(image: Image) -> Result<Vec<u8>, Error> {
    if image.bodies.len() > MAX_SECTIONS {
        return Err(Error::unsupported(format!("Mach-O has room for {MAX_SECTIONS} sections")));
    }
    let mut writer = Writer {
        addresses: vec![0; image.bodies.len()],
        groups: Default::default(),
        numbers: vec![0; image.names.count()],
        image,
    };
    let sizes = writer.assign_addresses()?;
    writer.number_symbols();
    let relocations =
        (0..writer.addresses.len()).map(|section| writer.relocations(section)).collect::<Result<Vec<_>, _>>()?;
    writer.file(sizes, &relocations)
}

impl Writer<'_> {
    /// Returns how much of the segment is in the file, and its whole size.
    fn assign_addresses(&mut self) -> Result<[u32; 2], Error> {
        let (mut end, mut sizes) = (0u64, [0; 2]);
        for (size, is_empty) in sizes.iter_mut().zip([false, true]) {
            for (index, body) in self.image.bodies.iter().enumerate() {
                if (self.image.sections.list[index].kind == SectionKind::NOBITS) == is_empty {
                    self.addresses[index] = end.next_multiple_of(1 << body.alignment_log2);
                    end = self.addresses[index] + body.size;
                }
            }
            *size = end.try_into().map_err(|_| Error::new("the object exceeds the 4 GiB of its address space"))?;
        }
        Ok(sizes)
    }

    fn number_symbols(&mut self) {
        let (symbols, names) = (&self.image.symbols, self.image.names);
        for &symbol in &symbols.order {
            let state = symbols.get(symbol);
            match (state.definition, state.binding()) {
                (Definition::Known(Value { origin: Origin::External(_), .. }), _) => {}
                (Definition::Known(_), Binding::Local) => {
                    self.groups[0].extend((!names.is_private(symbol)).then_some(symbol))
                }
                (Definition::Known(_), _) => self.groups[1].push(symbol),
                (Definition::Undefined, _) => self.groups[2].extend(state.is_needed.then_some(symbol)),
                _ => self.groups[2].push(symbol),
            }
        }
        self.groups[1..].iter_mut().for_each(|group| group.sort_by_key(|&symbol| names.name(symbol)));
        self.groups.iter().flatten().zip(0..).for_each(|(symbol, number)| self.numbers[symbol.index()] = number);
    }

    /// The section and the address of what is defined here.
    fn locate(&self, anchor: Anchor) -> Option<(u32, i64)> {
        let (section, offset) = match anchor {
            Anchor::Nothing => return None,
            Anchor::Section(section) => (section, 0),
            Anchor::Label(index) => {
                (self.image.labels[index as usize].section, self.image.labels[index as usize].offset)
            }
            Anchor::Symbol(symbol) => match self.image.symbols.get(symbol).definition {
                Definition::Known(Value { origin: Origin::Section(section), offset }) => (section, offset),
                _ => return None,
            },
        };
        Some((section, self.addresses[section as usize] as i64 + offset))
    }

    /// Fills in the fields of a section, and gives its entries.
    fn relocations(&mut self, section: usize) -> Result<Vec<u32>, Error> {
        let mut entries = Vec::new();
        for relocation in std::mem::take(&mut self.image.bodies[section].relocations) {
            let value = self.relocation(&relocation, self.addresses[section] + relocation.offset, &mut entries)?;
            let value =
                if relocation.kind & 0xf == HALF && relocation.kind >> LENGTH & 1 != 0 { value >> 16 } else { value };
            let value = if relocation.kind & 0xf == HALF { (value as i16).into() } else { value };
            self.image.machine.fill_addend(
                relocation.field,
                value,
                &mut self.image.bodies[section].bytes[relocation.offset as usize..],
            )?;
        }
        Ok(entries)
    }

    /// Returns the value for the field.
    fn relocation(&self, relocation: &Relocation, here: u64, entries: &mut Vec<u32>) -> Result<i64, Error> {
        let Relocation { offset, field, anchor, addend, .. } = *relocation;
        let (kind, length) = (relocation.kind & 0xf, relocation.kind >> LENGTH);
        let state =
            if let Anchor::Symbol(symbol) = anchor { Some((symbol, self.image.symbols.get(symbol))) } else { None };
        let is_difference = field.relative && kind != BRANCH;
        let is_replaceable = !is_difference && state.is_some_and(|(_, state)| state.binding() == Binding::Weak);
        let place = if is_replaceable { None } else { self.locate(anchor) };
        let is_odd =
            kind != BRANCH && place.is_some() && state.is_some_and(|(_, state)| state.kind == SymbolKind::Function);
        let value = place.map_or(0, |place| place.1) + i64::from(is_odd) + addend
            - if field.relative { here as i64 } else { 0 };
        // The pair of one half holds the other.
        let other = if length & 1 == 0 { (value >> 16) as u16 } else { value as u16 };
        let other = if kind == HALF { other.into() } else { 0 };
        match (place, state) {
            (Some((_, address)), _) if is_difference && offset <= MAX_SCATTERED_OFFSET => {
                let scattered = |offset: u32, kind: u32| 1 << 31 | length << 28 | kind << 24 | offset;
                let kind = if kind == HALF { HALF_DIFFERENCE } else { DIFFERENCE };
                entries.extend([scattered(offset as u32, kind), address as u32, scattered(other, PAIR), here as u32]);
                return Ok(value);
            }
            _ if is_difference => {
                return Err(Error::unsupported("Mach-O cannot express this distance between two addresses"));
            }
            (Some((section, _)), _) => entries.extend([offset as u32, section + 1]),
            (None, Some((symbol, _))) => entries.extend([offset as u32, self.numbers[symbol.index()] | 1 << 27]),
            (None, None) => return Err(Error::unsupported("Mach-O cannot express a branch to a fixed address")),
        }
        let last = entries.len() - 1;
        entries[last] |= kind << 28 | length << 25 | u32::from(field.relative) << 24;
        if kind != VANILLA && kind != BRANCH {
            entries.extend([other, PAIR << 28 | length << 25 | 0xff_ffff]);
        }
        Ok(value)
    }

    /// The type, section and description of a symbol in one word, and its value.
    fn entry(&self, symbol: Symbol, state: &State) -> [u32; 2] {
        const ABSOLUTE: u32 = 0x2;
        const IN_SECTION: u32 = 0xe;
        const EXTERNAL: u32 = 0x1;
        const PRIVATE_EXTERNAL: u32 = 0x10;
        const THUMB: u32 = 0x8 << 16;
        const WEAK_REFERENCE: u32 = 0x40 << 16;
        const WEAK_DEFINITION: u32 = 0x80 << 16;
        let (is_weak, is_hidden) = (state.binding() == Binding::Weak, state.visibility != Visibility::Default);
        let [word, value] = match (self.locate(Anchor::Symbol(symbol)), state.definition) {
            (Some((section, address)), _) => {
                let marks = [
                    (state.kind == SymbolKind::Function, THUMB),
                    (is_weak, WEAK_DEFINITION),
                    (is_hidden, PRIVATE_EXTERNAL),
                ];
                [
                    marks
                        .iter()
                        .filter(|mark| mark.0)
                        .fold(IN_SECTION | (section + 1) << 8, |word, mark| word | mark.1),
                    address as u32,
                ]
            }
            (_, Definition::Known(value)) => [ABSOLUTE, value.offset as u32],
            (_, Definition::Common { alignment }) => [alignment.ilog2().min(15) << 24, state.size.unwrap_or(0) as u32],
            _ => [if is_weak { WEAK_REFERENCE } else { 0 }, 0],
        };
        [word | if state.binding() == Binding::Local { 0 } else { EXTERNAL }, value]
    }

    fn file(&self, [stored, size]: [u32; 2], relocations: &[Vec<u32>]) -> Result<Vec<u8>, Error> {
        const ARM: u32 = 12;
        const VERSION_7: u32 = 9;
        const OBJECT: u32 = 1;
        const SEGMENT: u32 = 1;
        const SYMBOLS: u32 = 2;
        const SYMBOL_GROUPS: u32 = 11;
        let (image, mut out) = (&self.image, Vec::new());
        let segment_size = SEGMENT_SIZE + SECTION_SIZE * image.bodies.len();
        let start = (HEADER_SIZE + segment_size + SYMBOL_COMMAND_SIZE + GROUP_COMMAND_SIZE) as u32;
        words(&mut out, &[format::MH_MAGIC, ARM, VERSION_7, OBJECT, 3, start - HEADER_SIZE as u32, 0]);
        words(
            &mut out,
            &[SEGMENT, segment_size as u32, 0, 0, 0, 0, 0, size, start, stored, 7, 7, image.bodies.len() as u32, 0],
        );
        let mut next = (start + stored).next_multiple_of(4);
        for (index, (section, body)) in image.sections.list.iter().zip(&image.bodies).enumerate() {
            for name in section.name.rsplit(|&byte| byte == b',') {
                let spare = 16usize
                    .checked_sub(name.len())
                    .ok_or_else(|| Error::unsupported(format!("the name {} is too long for Mach-O", quoted(name))))?;
                out.extend(name.iter().copied().chain(std::iter::repeat_n(0, spare)));
            }
            let (address, count) = (self.addresses[index] as u32, relocations[index].len() as u32 / 2);
            let offset = if section.kind == SectionKind::NOBITS { 0 } else { start + address };
            words(
                &mut out,
                &[
                    address,
                    body.size as u32,
                    offset,
                    body.alignment_log2.into(),
                    next,
                    count,
                    apple::flags(section),
                    0,
                    0,
                ],
            );
            next += 8 * count;
        }
        let (mut symbols, mut strings) = (Vec::new(), vec![0]);
        for &symbol in self.groups.iter().flatten() {
            symbols.push(strings.len() as u32);
            symbols.extend(self.entry(symbol, image.symbols.get(symbol)));
            strings.extend(image.names.name(symbol).iter().chain(&[0]));
        }
        strings.resize(strings.len().next_multiple_of(4), 0);
        let [local, defined, undefined] = self.groups.each_ref().map(|group| group.len() as u32);
        words(
            &mut out,
            &[
                SYMBOLS,
                SYMBOL_COMMAND_SIZE as u32,
                next,
                local + defined + undefined,
                next + 4 * symbols.len() as u32,
                strings.len() as u32,
            ],
        );
        words(
            &mut out,
            &[SYMBOL_GROUPS, GROUP_COMMAND_SIZE as u32, 0, local, local, defined, local + defined, undefined],
        );
        out.resize((start + stored).next_multiple_of(4) as usize, 0);
        for (body, &address) in image.bodies.iter().zip(&self.addresses).filter(|(body, _)| !body.bytes.is_empty()) {
            out[start as usize + address as usize..][..body.bytes.len()].copy_from_slice(&body.bytes);
        }
        relocations.iter().chain([&symbols]).for_each(|entries| words(&mut out, entries));
        Ok([out, strings].concat())
    }
}
