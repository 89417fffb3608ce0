//! Has `gimli` write a compile unit, and moves the bytes and their relocations into an assembler's unit.

use bezoar_asm::{Expression, Isa, Label, Modifier, Reference, Section, SectionFlags, Symbol, Unit};
use gimli::write::{DwarfUnit, EndianVec, RelocateWriter, Relocation, RelocationTarget, Sections};
use gimli::{RunTimeEndian, SectionId};
use rustc_hash::FxHashMap;

#[derive(Clone)]
struct Written {
    bytes: EndianVec<RunTimeEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Written {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// A label for each offset in each section that something refers to. Strings need that, as the linker merges them.
type Labels = FxHashMap<(SectionId, i64), Label>;

pub(super) fn write<I: Isa>(mut dwarf: DwarfUnit, is_big_endian: bool, unit: &mut Unit<I>) -> gimli::write::Result<()> {
    let endian = if is_big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let mut sections = Sections::new(Written { bytes: EndianVec::new(endian), relocations: Vec::new() });
    dwarf.write(&mut sections)?;
    let mut labels = Labels::default();
    sections.for_each_mut(|_, written| {
        written.relocations.sort_by_key(|relocation| relocation.offset);
        for relocation in &written.relocations {
            if let RelocationTarget::Section(id) = relocation.target {
                labels.entry((id, relocation.addend)).or_insert_with(|| unit.new_label());
            }
        }
        gimli::write::Result::Ok(())
    })?;
    sections.for_each(|id, written| {
        if !written.bytes.slice().is_empty() {
            copy(id, written, &labels, unit);
        }
        Ok(())
    })
}

fn copy<I: Isa>(id: SectionId, written: &Written, labels: &Labels, unit: &mut Unit<I>) {
    let mut section = Section::named(id.name().as_bytes());
    if matches!(id, SectionId::DebugStr | SectionId::DebugLineStr) {
        (section.flags, section.entry_size) = (SectionFlags::MERGE | SectionFlags::STRINGS, 1);
    }
    unit.section(&section);
    let mut marks: Vec<_> =
        labels.iter().filter(|it| it.0.0 == id).map(|(key, &label)| (key.1 as usize, label)).collect();
    marks.sort_unstable_by_key(|mark| mark.0);
    let bytes = written.bytes.slice();
    let mut marks = marks.into_iter().peekable();
    let mut done = 0;
    let mut copy_until = |unit: &mut Unit<I>, end: usize, resume: usize| {
        while let Some((offset, label)) = marks.next_if(|mark| mark.0 <= end) {
            unit.bytes(&bytes[std::mem::replace(&mut done, offset)..offset]);
            unit.bind(label);
        }
        unit.bytes(&bytes[std::mem::replace(&mut done, resume)..end]);
    };
    for &Relocation { offset, size, target, addend, .. } in &written.relocations {
        let is_thread_local = matches!(target, RelocationTarget::Symbol(number) if number & 1 != 0);
        copy_until(unit, offset - usize::from(is_thread_local), offset + usize::from(size));
        // `gimli` relocates only the operand of `DW_OP_addr`, but an offset is a plain constant.
        if is_thread_local {
            unit.bytes(&[if size == 8 { gimli::DW_OP_const8u.0 } else { gimli::DW_OP_const4u.0 }]);
        }
        let modifier = if is_thread_local { Modifier::DtpOff } else { Modifier::None };
        unit.address(
            size,
            match target {
                RelocationTarget::Section(id) => Expression::from(labels[&(id, addend)]),
                RelocationTarget::Symbol(number) => {
                    Expression::from(Reference::new(Symbol::from_index(number >> 1), modifier)).plus(addend)
                }
            },
        );
    }
    copy_until(unit, bytes.len(), bytes.len());
}
