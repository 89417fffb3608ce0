//! Unwinding: the tables of ARM's exception-handling ABI (EHABI), or else the dispatch of setjmp/longjmp exceptions.
//!
//! In a listing, directives describe the prologue and the assembler makes the tables.

use crate::asm::{Form, IP, Instruction};
use bezoar_asm::{Expression, Modifier, Reference, Section, SectionFlags, SectionKind, leb128};
use bezoar_codegen::emit::Emit;
use bezoar_codegen::exceptions::Style;
use bezoar_ir::Result;

use super::Emitter;
use super::frame::Step;
use crate::machine_op::Base;

/// Where a function's context has the index of the landing pad, when an exception arrives.
const CALL_SITE_OFFSET: i32 = 4;
const CANNOT_UNWIND: u64 = 1;

// The instructions of the unwinder.
const LOWER_STACK: u8 = 0x40;
const POP_LIST: u16 = 0x8000;
const STACK_FROM_FRAME_POINTER: u8 = 0x97;
const POP_RUN_AND_LINK: u8 = 0xa8;
const FINISH: u8 = 0xb0;
const RAISE_STACK_FAR: u8 = 0xb2;
const POP_DOUBLES: u8 = 0xc9;

fn raise_stack(bytes: i32, out: &mut Vec<u8>) {
    match bytes {
        0 => {}
        1..=0x100 => out.push((bytes / 4 - 1) as u8),
        0x101..=0x200 => out.extend([0x3f, ((bytes - 0x104) / 4) as u8]),
        _ => {
            out.push(RAISE_STACK_FAR);
            leb128::write_unsigned(out, (bytes - 0x204) as u64 / 4);
        }
    }
}

impl<const APPLE: bool> Emitter<'_, '_, APPLE> {
    fn has_tables(&self) -> bool {
        !self.module_info.options.uses_sjlj_exceptions()
    }

    pub(super) fn start_unwinding(&mut self) {
        if self.has_tables() {
            self.unit.directive(".fnstart", None);
        }
    }

    pub(super) fn describe_step(&mut self, step: Step) {
        if !self.has_tables() || !self.unit.is_listing() {
            return;
        }
        let names = |letter: char, numbers: &mut dyn Iterator<Item = i32>| {
            numbers.map(|number| format!("{letter}{number}")).collect::<Vec<_>>().join(", ")
        };
        let text = match step {
            Step::Push(list @ 0x10..) => {
                format!(".save\t{{{}}}", names('r', &mut (4..16).filter(|number| list >> number & 1 != 0)))
            }
            Step::PushDoubles(count) => format!(".vsave\t{{{}}}", names('d', &mut (8..8 + count))),
            Step::Link(offset) => format!(".setfp\tr7, sp, #{offset}"),
            _ => format!(".pad\t#{}", step.size()),
        };
        self.unit.directive(&text, None);
    }

    /// What undoes the prologue.
    fn unwinding_instructions(&self) -> Vec<u8> {
        let (layout, is_linked, mut out) = (&self.plan.layout, self.plan.needs.frame_pointer, Vec::new());
        if is_linked && !layout.steps.is_empty() {
            out.push(STACK_FROM_FRAME_POINTER);
            let bytes = layout.saved_below_link();
            if bytes > 0 {
                out.push(LOWER_STACK | (bytes / 4 - 1) as u8);
            }
        }
        for &step in layout.steps.iter().rev() {
            match step {
                Step::Reserve(_) if is_linked => {}
                Step::Push(list) if list & 0x4010 == 0x4010 && (list - 0x4000 + 0x10).count_ones() == 1 => {
                    out.push(POP_RUN_AND_LINK | (list.count_ones() - 2) as u8);
                }
                Step::Push(list @ 0x10..) => out.extend((POP_LIST | list as u16 >> 4).to_be_bytes()),
                Step::PushDoubles(count) => out.extend([POP_DOUBLES, 8 << 4 | (count - 1) as u8]),
                _ => raise_stack(step.size(), &mut out),
            }
        }
        out
    }

    /// Writes `header`, in which `None` stands for the number of further words, and then the instructions.
    fn write_instructions(&mut self, header: &[Option<u8>], instructions: &[u8]) {
        let words = (header.len() + instructions.len()).div_ceil(4);
        let bytes = header.iter().map(|byte| byte.unwrap_or(words as u8 - 1)).chain(instructions.iter().copied());
        let bytes: Vec<u8> = bytes.chain([FINISH; 3]).take(4 * words).collect();
        bytes.as_chunks().0.iter().for_each(|&word| self.unit.integer(4, u32::from_be_bytes(word).into()));
    }

    fn offset_to(&mut self, target: impl Into<bezoar_asm::Target>) {
        self.unit.relative_address(4, Reference::new(target, Modifier::Offset31));
    }

    pub(super) fn unwind_tables(&mut self) -> Result<()> {
        let table = self.exception_table;
        if !self.has_tables() {
            return if self.plan.needs.context.is_some() {
                self.emission.exception_table(table, Style::Numbered)
            } else {
                Ok(())
            };
        }
        let personality = self.personality()?.map(|global| self.module_info.symbol(global));
        if !self.unit.is_listing() {
            return self.write_entries(personality);
        } else if let Some(personality) = personality {
            self.unit.directive(".personality\t", Some(personality.into()));
            self.unit.directive(".handlerdata", None);
            self.emission.exception_table(table, Style::Arm)?;
        } else if !self.may_be_unwound() {
            self.unit.directive(".cantunwind", None);
        }
        self.unit.directive(".fnend", None);
        Ok(())
    }

    fn write_entries(&mut self, personality: Option<bezoar_asm::Symbol>) -> Result<()> {
        let code = self.module_info.code_section(self.global)?;
        let instructions = self.unwinding_instructions();
        let start = self.code[0];
        let suffix = if *code.name == *b".text" { &[] } else { &*code.name };
        let section = |name: &[u8], kind| Section {
            name: [name, suffix].concat().into(),
            kind,
            flags: SectionFlags::ALLOC,
            ..code.clone()
        };
        let entry =
            (personality.is_some() || (self.may_be_unwound() && instructions.len() > 3)).then(|| self.unit.new_label());
        if let Some(entry) = entry {
            self.unit.section(&section(b".ARM.extab", SectionKind::PROGBITS));
            self.unit.align(4);
            self.unit.bind(entry);
            self.write_long_entry(personality, &instructions)?;
        }
        self.unit.section(&section(b".ARM.exidx", SectionKind::ARM_INDEX));
        self.unit.align(4);
        if self.may_be_unwound() && personality.is_none() {
            let routine = self.module_info.library_symbol(if entry.is_some() {
                "__aeabi_unwind_cpp_pr1"
            } else {
                "__aeabi_unwind_cpp_pr0"
            });
            self.unit.depend_on(routine);
        }
        self.offset_to(start);
        match entry {
            Some(entry) => self.offset_to(entry),
            None if self.may_be_unwound() => self.write_instructions(&[Some(0x80)], &instructions),
            None => self.unit.integer(4, CANNOT_UNWIND),
        }
        Ok(())
    }

    fn write_long_entry(&mut self, personality: Option<bezoar_asm::Symbol>, instructions: &[u8]) -> Result<()> {
        let Some(personality) = personality else {
            self.write_instructions(&[Some(0x81), None], instructions);
            self.unit.integer(4, 0);
            return Ok(());
        };
        self.offset_to(personality);
        self.write_instructions(&[None], instructions);
        self.emission.exception_table(self.exception_table, Style::Arm)
    }

    /// The runtime has restored the stack and frame pointers, and left the index of a call in the context.
    pub(super) fn dispatch_exceptions(&mut self) {
        let (Some(context), mut numbered) = (self.plan.needs.context, self.plan.needs.numbered.clone()) else { return };
        numbered.sort_unstable();
        // The number of a call that is gone is never used, so it may lead anywhere.
        let mut landings = Vec::new();
        numbered.into_iter().for_each(|(number, landing)| landings.resize(number as usize, landing));
        self.emission.unit.bind(self.dispatch);
        self.based(Instruction::new(Form::Load, [0, 0, CALL_SITE_OFFSET]), Base::Slot(context));
        self.table_of_branches(0, landings.iter().map(|&landing| self.label(landing)).collect());
        self.number_invokes(landings.into_iter());
    }

    pub(super) fn set_jump(&mut self, buffer: i32) {
        let [again, done] = [(); 2].map(|()| self.unit.new_label());
        self.address(IP, Expression::from(again).plus(1));
        self.put(Form::Store, [IP, buffer, 4]);
        self.put(Form::MoveImmediate, [0, 0]);
        self.jump(done);
        self.unit.bind(again);
        self.put(Form::MoveImmediate, [0, 1]);
        self.unit.bind(done);
    }
}
