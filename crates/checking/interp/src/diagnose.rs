//! Builds the reports of errors: the message, the calls under way, and where the poison or the allocation came from.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bezoar_ir::{ErrorKind, FloatKind, Op, Type};
use bezoar_semantics::{Bits, FloatOp};

use crate::machine::Machine;
use crate::memory::{Family, Record, State};
use crate::stop::{Diagnostic, Result, Stop, bytes};
use crate::taint::Cause;
use crate::value::{Site, Slot, Tag, bits_of, low_bits, sign_extend};
use crate::{Ending, Kind, Passed, ProgramPoint, Report};

/// The most calls that a report lists.
const MAX_CALLERS: usize = 32;

impl Machine<'_> {
    fn report(&self, kind: ErrorKind, diagnostic: Diagnostic) -> Report {
        let callers = self.thread.frames.iter().rev().filter_map(|frame| self.process.place(frame.caller?.site));
        Report {
            kind,
            message: diagnostic.message,
            place: self.process.place(self.thread.site),
            notes: diagnostic.notes.into_iter().map(|(site, note)| (self.process.place(site), note)).collect(),
            callers: callers.take(MAX_CALLERS).collect(),
            omitted_callers: self.thread.frames.len().saturating_sub(MAX_CALLERS + 1),
        }
    }

    /// The program needs something that the interpreter lacks, or passes one of its limits.
    #[cold]
    pub fn cannot_run(&self, diagnostic: impl Into<Diagnostic>) -> Stop {
        self.fail(ErrorKind::Unsupported, diagnostic)
    }

    /// The run ends with an error that is not undefined behaviour.
    #[cold]
    pub fn fail(&self, kind: ErrorKind, diagnostic: impl Into<Diagnostic>) -> Stop {
        Stop::End(Ending::CannotRun(self.report(kind, diagnostic.into())).into())
    }

    /// Runs `work`, and turns its panic into a stop that names the running function.
    pub fn catch_panic<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let panic = match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(result) => return result,
            Err(panic) => panic,
        };
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        let message = match self.thread.frames.last() {
            Some(frame) => format!("{cause}, while running {}", self.context.globals[frame.code.global].display_name()),
            None => cause.to_owned(),
        };
        Err(Stop::Panic(self.report(ErrorKind::Internal, message.into()).into()))
    }

    /// Undefined behaviour after which there is no way to go on.
    #[cold]
    pub fn fatal(&self, kind: Kind, diagnostic: impl Into<Diagnostic>) -> Stop {
        Stop::End(Ending::Undefined(kind, self.report(ErrorKind::BadInput, diagnostic.into())).into())
    }

    /// Undefined behaviour, which passes if its kind is allowed.
    #[cold]
    pub fn undefined<S: Into<Diagnostic>>(&mut self, kind: Kind, describe: impl FnOnce(&Self) -> S) -> Result {
        if !self.process.options.allowed.contains(&kind) {
            return Err(self.fatal(kind, describe(self)));
        }
        let index = *self.process.passed_at.entry((self.thread.site, kind)).or_insert(self.process.passed.len());
        if index == self.process.passed.len() {
            let first = self.report(ErrorKind::BadInput, describe(self).into());
            self.process.passed.push(Passed { kind, first, times: 0 });
        }
        self.process.passed[index].times += 1;
        Ok(())
    }

    /// Reports poison or undef in `slots`. `usage` is followed by one of those words, as in "branch on".
    #[inline]
    pub fn require_defined(&mut self, slots: &[Slot], usage: impl std::fmt::Display) -> Result {
        if slots.iter().all(|slot| slot.is_clean()) { Ok(()) } else { self.report_taint(slots, &usage) }
    }

    #[cold]
    fn report_taint(&mut self, slots: &[Slot], usage: &dyn std::fmt::Display) -> Result {
        let tainted =
            || slots.iter().map(|&slot| self.process.taints.without_suppressed(slot)).filter(|slot| !slot.is_clean());
        let Some(slot) = tainted().find(|&slot| self.process.taints.is_poison(slot)).or_else(|| tainted().next())
        else {
            return Ok(());
        };
        let kind = if self.process.taints.is_poison(slot) { Kind::Poison } else { Kind::Undef };
        self.undefined(kind, |machine| machine.with_origin(format!("{usage} {kind}").into(), slot.tag()))?;
        if let (Kind::Poison, Some(taint)) = (kind, self.process.taints.get(slot.tag())) {
            self.process.taints.suppress(taint.site);
        }
        Ok(())
    }

    fn with_origin(&self, diagnostic: Diagnostic, tag: Tag) -> Diagnostic {
        let taint = *self.process.taints.get(tag).expect("a tainted slot");
        let began = |why: String| format!("the poison began here{}: {why}", self.describe_witness(tag, taint.site));
        match taint.cause {
            Cause::Operation(reason) => diagnostic.with_note(taint.site, began(reason.to_string())),
            Cause::Promise(name) => diagnostic.with_note(taint.site, began(format!("the value breaks its `{name}`"))),
            Cause::OutOfScope(allocated_at) => diagnostic
                .with_note(taint.site, began("it reads a stack object outside its lifetime".to_owned()))
                .with_note(allocated_at, "the object was made here"),
            Cause::Undef => diagnostic.with_note(taint.site, "the undefined bits began here, as `undef`"),
            Cause::Unwritten(allocated_at) => diagnostic
                .with_note(taint.site, "the undefined bits were read here, from memory that holds no value")
                .with_note(allocated_at, "that memory was allocated here"),
        }
    }

    fn describe_witness(&self, tag: Tag, site: Site) -> String {
        let Some(ProgramPoint { global, inst: Some(inst) }) = self.process.place(site) else { return String::new() };
        let witness = self.process.taints.witness(tag);
        let body = self.process.module.bodies[global].as_ref().expect("a function that has run");
        let operands = body.as_call(self.context, inst).map_or(body.operands(inst), |call| call.arguments);
        let is_promise = matches!(self.process.taints.get(tag).map(|taint| taint.cause), Some(Cause::Promise(_)));
        let show = |(index, bits): (usize, Option<u64>)| match operands.get(index) {
            _ if is_promise => Some(format!("{:#x}", bits?)),
            _ if index == 1 && matches!(body.op(inst), Op::GetElementPtr { .. }) => {
                Some(format!("an offset of {}", bits? as i64))
            }
            Some(&operand) => {
                let ty = self.context.lane_type(body.type_of(self.context, operand));
                Some(self.show_scalar(ty, &[Slot::number(bits?)]))
            }
            None => None,
        };
        let values: Vec<_> = witness.operands.into_iter().enumerate().filter_map(show).collect();
        match (values.is_empty(), witness.is_shared) {
            (true, _) => String::new(),
            (false, false) => format!(", with {}", values.join(" and ")),
            (false, true) => format!(", most recently with {}", values.join(" and ")),
        }
    }

    /// Adds where an allocation began and, if it has, ended.
    pub fn with_history(&self, diagnostic: impl Into<Diagnostic>, record: &Record) -> Diagnostic {
        let size = bytes(record.size());
        let ended_at = self.process.memory.records.ended_at(record.provenance());
        let (start, end) = match (record.family, record.state) {
            (Family::Global | Family::Missing, _) => (format!("the global, of {size}, is defined here"), ""),
            (Family::Stack, State::OutOfScope) if ended_at == Site::NONE => {
                (format!("the stack object, of {size}, was made here; its lifetime has not started"), "")
            }
            (Family::Stack, State::OutOfScope) => {
                (format!("the stack object, of {size}, was made here"), "its lifetime ended here")
            }
            (Family::Stack, _) => (format!("the stack object, of {size}, was made here"), "it left the stack here"),
            _ if record.allocated_at == Site::NONE => (format!("the allocation has {size}"), "it was freed here"),
            _ => (format!("the allocation, of {size}, was made here"), "it was freed here"),
        };
        let diagnostic = diagnostic.into().with_note(record.allocated_at, start);
        if record.state == State::Live || end.is_empty() { diagnostic } else { diagnostic.with_note(ended_at, end) }
    }

    /// A value as text would spell it, without its type.
    pub fn show(&mut self, ty: Type, slots: &[Slot]) -> String {
        if !ty.is_composite() {
            return self.show_scalar(ty, slots);
        }
        let (context, mut rest) = (self.context, slots);
        let member = |index| {
            let ty = context.element_type(ty, index).expect("an index within the count");
            let own = rest.split_off(..self.process.shapes.slot_count(ty).unwrap_or(0) as usize).unwrap_or_default();
            format!("{} {}", context.display_type(ty), self.show(ty, own))
        };
        let members = (0..context.element_count(ty)).map(member).collect::<Vec<_>>().join(", ");
        match (context.as_vector(ty), context.as_struct(ty)) {
            (Some(_), _) => format!("<{members}>"),
            (_, Some(_)) => format!("{{ {members} }}"),
            _ => format!("[{members}]"),
        }
    }

    fn show_scalar(&self, ty: Type, slots: &[Slot]) -> String {
        let Some(first) = slots.first() else { return String::new() };
        let width = self.context.bit_size(ty) as u32;
        let undefined = bits_of(width, slots.iter().map(|&slot| self.process.taints.undefined_bits(slot)));
        if self.process.taints.is_poison(*first) || undefined.is_all_ones() {
            return if self.process.taints.is_poison(*first) { "poison" } else { "undef" }.to_owned();
        }
        let bits = bits_of(width, slots.iter().map(|slot| slot.bits));
        let shown = match ty.float_kind() {
            Some(FloatKind::Float) => format!("{:?}", f32::from_bits(first.bits as u32)),
            Some(kind) => {
                let double = Bits::float(FloatOp::Convert(FloatKind::Double), kind, &[&bits]);
                format!("{:?}", f64::from_bits(double.low_bits() as u64))
            }
            None if ty == Type::I1 => (first.bits != 0).to_string(),
            None if ty.is_pointer() && first.bits == 0 => "null".to_owned(),
            None if ty.is_pointer() => format!("{:#x}", first.bits),
            None if width <= 64 => sign_extend(first.bits & low_bits(width), width).to_string(),
            None => bits.to_signed().to_string(),
        };
        if undefined.is_zero() { shown } else { format!("{shown} (undef in bits {:#x})", undefined.to_unsigned()) }
    }
}
