//! The stack frame: its layout, and the code that builds it and takes it down.
//!
//! From high addresses to low: the argument registers if they are needed in memory, the core registers, the
//! double-precision ones, slots, and the stack arguments of calls. A frame pointer points to its own saved value, with
//! the return address above it.

use crate::asm::{Form, LR, PC, SP, Statement};
use bezoar_asm::Cfi;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::frame::Frame;
use bezoar_codegen::registers::RegisterSet;
use bezoar_ir::Result;

use super::Emitter;
use crate::machine_op::{Base, Needs};
use crate::registers::{DOUBLES, FRAME_POINTER, list};

const FP: i32 = FRAME_POINTER.number() as i32;
const ARGUMENT_REGISTERS: i32 = 0xf;

/// One step of the prologue.
#[derive(Clone, Copy)]
pub enum Step {
    /// With the list of registers.
    Push(i32),
    /// Points the frame pointer this far above the stack pointer.
    Link(i32),
    /// So many, from `d8` on.
    PushDoubles(i32),
    Reserve(i32),
}

impl Step {
    pub fn size(self) -> i32 {
        match self {
            Self::Push(list) => 4 * list.count_ones() as i32,
            Self::Link(_) => 0,
            Self::PushDoubles(count) => 8 * count,
            Self::Reserve(bytes) => bytes,
        }
    }
}

pub struct Layout {
    pub steps: Vec<Step>,
    /// The distances from the caller's stack pointer to ours, and to the frame pointer.
    depth: i32,
    link_depth: i32,
    outgoing: i32,
}

impl Layout {
    /// `saved` are the registers that have to be preserved, apart from a frame pointer.
    pub fn new(frame: &mut Frame, saved: RegisterSet, needs: &Needs, is_naked: bool) -> Result<Self> {
        let (slots, outgoing) = (frame.lay_out()? as i32, needs.outgoing.next_multiple_of(8) as i32);
        let core = list(saved) | if needs.frame_pointer { 1 << FP | 1 << LR } else { 0 };
        let high = if needs.frame_pointer { core & 0xf00 } else { 0 };
        let mut first = core - high;
        let doubles = (saved & DOUBLES).iter().last().map_or(0, |last| i32::from(last.number()) - 7);
        // One more register keeps the stack aligned at no cost in code.
        if slots + outgoing == 0 && core.count_ones() % 2 == 1 && core >> LR != 0 {
            first |= (4..7).map(|number| 1 << number).find(|bit| core & bit == 0).unwrap_or(0);
        }
        let arguments = Step::Push(if needs.pushes_arguments { ARGUMENT_REGISTERS } else { 0 });
        let link = needs.frame_pointer.then(|| Step::Link(Step::Push(first & ((1 << FP) - 1)).size()));
        let mut steps: Vec<Step> = [arguments, Step::Push(first)]
            .into_iter()
            .chain(link)
            .chain([Step::Push(high), Step::PushDoubles(doubles)])
            .collect();
        let pushed: i32 = steps.iter().map(|step| step.size()).sum();
        let needs_alignment = slots + outgoing > 0 || core >> LR != 0;
        let depth = if needs_alignment { (pushed + slots + 7) & -8 } else { pushed }.saturating_add(outgoing);
        steps.push(Step::Reserve(depth - pushed));
        steps.retain(|&step| !is_naked && (matches!(step, Step::Link(_)) || step.size() > 0));
        Ok(Self { steps, depth, link_depth: arguments.size() + 8, outgoing })
    }

    pub fn slots_depth(&self) -> i32 {
        self.depth - self.outgoing
    }

    /// The distance from the frame pointer down to the last register that is saved.
    pub fn saved_below_link(&self) -> i32 {
        self.steps.iter().filter(|step| !matches!(step, Step::Reserve(_))).map(|step| step.size()).sum::<i32>()
            - self.link_depth
    }
}

impl<const APPLE: bool> Emitter<'_, '_, APPLE> {
    /// The register and the offset for a base in the frame.
    pub(super) fn frame_reference(&self, base: Base) -> Option<(i32, i32)> {
        let layout = &self.plan.layout;
        let from_caller = match base {
            Base::Register(_) => return None,
            Base::Outgoing => return Some((SP, 0)),
            Base::Allocated => return Some((SP, layout.outgoing)),
            Base::Incoming => 0,
            Base::Slot(slot) => self.slot_offset(slot),
        };
        Some(if self.plan.needs.moves_stack {
            (FP, from_caller + layout.link_depth)
        } else {
            (SP, from_caller + layout.depth)
        })
    }

    fn cfi(&mut self, cfi: Cfi) {
        if self.describes_frame {
            self.unit.cfi(cfi);
        }
    }

    /// In steps that each fit an immediate, so that no register is needed.
    fn move_stack(&mut self, form: Form, mut bytes: i32) {
        while bytes != 0 {
            let step = if bytes < 0x1000 { bytes } else { bytes & 0xff << (bytes.ilog2() - 7) };
            self.put(form, [SP, SP, step]);
            bytes -= step;
        }
    }

    pub(super) fn build_frame(&mut self) {
        let (mut depth, mut is_linked) = (0, false);
        self.start_unwinding();
        for &step in &self.plan.layout.steps {
            depth += step.size();
            let saved: Vec<(i32, i32)> = match step {
                Step::Push(list) => {
                    self.put(Form::Push, [list]);
                    (4..16).filter(|number| list >> number & 1 != 0).zip((0..).step_by(4)).collect()
                }
                Step::PushDoubles(count) => {
                    self.put(Form::PushDoubles, [(8 << 8) + 2 * count]);
                    (0..count).map(|index| (256 + 8 + index, 8 * index)).collect()
                }
                Step::Reserve(bytes) => {
                    self.move_stack(Form::SubtractImmediate, bytes);
                    Vec::new()
                }
                Step::Link(offset) => {
                    self.add(FP, SP, offset);
                    self.cfi(Cfi::DefineCfa(FP as u16, (depth - offset).into()));
                    is_linked = true;
                    Vec::new()
                }
            };
            self.describe_step(step);
            if !is_linked {
                self.cfi(Cfi::DefineCfaOffset(depth.into()));
            }
            saved
                .into_iter()
                .for_each(|(register, offset)| self.cfi(Cfi::Offset(register as u16, (offset - depth).into())));
        }
    }

    /// Takes the frame down, and leaves by `jump` or else by returning.
    pub(super) fn leave(&mut self, jump: Option<Statement>) {
        let (layout, moves_stack) = (&self.plan.layout, self.plan.needs.moves_stack);
        let (mut depth, mut is_linked) = (layout.depth, self.plan.needs.frame_pointer);
        self.cfi(Cfi::RememberState);
        if moves_stack && !layout.steps.is_empty() {
            self.add(LR, FP, -layout.saved_below_link());
            self.put(Form::Move, [SP, LR]);
        }
        for (index, &step) in layout.steps.iter().enumerate().rev() {
            match step {
                Step::Reserve(_) if moves_stack => {}
                Step::Reserve(_) | Step::Push(ARGUMENT_REGISTERS) => self.move_stack(Form::AddImmediate, step.size()),
                Step::PushDoubles(count) => self.put(Form::PopDoubles, [(8 << 8) + 2 * count]),
                Step::Link(_) => is_linked = false,
                Step::Push(list) if index == 0 && jump.is_none() && list >> LR != 0 => {
                    self.put(Form::Pop, [list ^ (1 << LR | 1 << PC)]);
                    return self.cfi(Cfi::RestoreState);
                }
                Step::Push(list) => self.put(Form::Pop, [list]),
            }
            depth -= step.size();
            if !is_linked {
                self.cfi(Cfi::DefineCfa(SP as u16, depth.into()));
            }
        }
        match jump {
            Some(jump) => self.write(jump),
            None => self.put(Form::BranchTo, [LR]),
        }
        self.cfi(Cfi::RestoreState);
    }
}
