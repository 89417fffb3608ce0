//! Why execution leaves its straight path, and the story that is told about it.

use bezoar_ir::{FloatKind, Op, Type};
use bezoar_semantics::{Bits, FloatOp};

use crate::general::bits_of;
use crate::machine::Machine;
use crate::memory::{Family, Record, State};
use crate::taint::Cause;
use crate::unwind::Jump;
use crate::value::{Site, Slot, Tag, low_bits, sign_extend};
use crate::{Ending, Kind, Passed, Place, Report};

/// The most calls that a report lists.
const MAX_CALLERS: usize = 32;

pub enum Stop {
    End(Box<Ending>),
    /// The program called `exit`, and its handlers have run.
    Exit(i32),
    /// Holds the address of the unwinder's header of the exception.
    Unwind(u64),
    LongJump(Box<Jump>),
}

pub type Result<T = ()> = std::result::Result<T, Stop>;

/// What went wrong, and what else explains it.
pub struct Story {
    message: String,
    notes: Vec<(Site, String)>,
}

impl<T: Into<String>> From<T> for Story {
    fn from(message: T) -> Self {
        Self { message: message.into(), notes: Vec::new() }
    }
}

impl Story {
    pub fn with_note(mut self, site: Site, note: impl Into<String>) -> Self {
        self.notes.push((site, note.into()));
        self
    }
}

/// A count and its noun.
pub fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}

impl Machine<'_> {
    fn report(&self, story: Story) -> Report {
        let callers = self.frames.iter().rev().filter_map(|frame| self.place(frame.caller?.site));
        Report {
            message: story.message,
            place: self.place(self.site),
            notes: story.notes.into_iter().map(|(site, note)| (self.place(site), note)).collect(),
            callers: callers.take(MAX_CALLERS).collect(),
            omitted_callers: self.frames.len().saturating_sub(MAX_CALLERS + 1),
        }
    }

    #[cold]
    pub fn cannot(&self, story: impl Into<Story>) -> Stop {
        Stop::End(Ending::CannotRun(self.report(story.into())).into())
    }

    /// Undefined behaviour after which there is no way to go on.
    #[cold]
    pub fn fatal(&self, kind: Kind, story: impl Into<Story>) -> Stop {
        Stop::End(Ending::Undefined(kind, self.report(story.into())).into())
    }

    /// Undefined behaviour, which passes if its kind is allowed.
    #[cold]
    pub fn undefined<S: Into<Story>>(&mut self, kind: Kind, tell: impl FnOnce(&Self) -> S) -> Result {
        if !self.options.allowed.contains(&kind) {
            return Err(self.fatal(kind, tell(self)));
        }
        let index = *self.passed_at.entry((self.site, kind)).or_insert(self.passed.len());
        if index == self.passed.len() {
            self.passed.push(Passed { kind, first: self.report(tell(self).into()), times: 0 });
        }
        self.passed[index].times += 1;
        Ok(())
    }

    /// Objects to poison or undef in `slots`. `usage` is followed by one of those words, as in "branch on".
    #[inline]
    pub fn require_defined(&mut self, slots: &[Slot], usage: impl std::fmt::Display) -> Result {
        match slots.iter().all(|slot| slot.is_clean()) {
            true => Ok(()),
            false => self.object_to_taint(slots, &usage),
        }
    }

    #[cold]
    fn object_to_taint(&mut self, slots: &[Slot], usage: &dyn std::fmt::Display) -> Result {
        let tainted = || slots.iter().map(|&slot| self.taints.washed(slot)).filter(|slot| !slot.is_clean());
        let Some(slot) = tainted().find(|&slot| self.taints.is_poison(slot)).or_else(|| tainted().next()) else {
            return Ok(());
        };
        let kind = if self.taints.is_poison(slot) { Kind::Poison } else { Kind::Undef };
        self.undefined(kind, |machine| machine.with_origin(format!("{usage} {kind}").into(), slot.tag()))?;
        if let (Kind::Poison, Some(taint)) = (kind, self.taints.get(slot.tag())) {
            self.taints.pardon(taint.site);
        }
        Ok(())
    }

    fn with_origin(&self, story: Story, tag: Tag) -> Story {
        let taint = *self.taints.get(tag).expect("a tainted slot");
        let began = |why: String| format!("the poison began here{}: {why}", self.describe_witness(tag, taint.site));
        match taint.cause {
            Cause::Operation(reason) => story.with_note(taint.site, began(reason.to_string())),
            Cause::Promise(name) => story.with_note(taint.site, began(format!("the value breaks its `{name}`"))),
            Cause::Dormant(birth) => story
                .with_note(taint.site, began("it reads a stack object outside its lifetime".to_owned()))
                .with_note(birth, "the object was made here"),
            Cause::Undef => story.with_note(taint.site, "the undefined bits began here, as `undef`"),
            Cause::Unwritten(birth) => story
                .with_note(taint.site, "the undefined bits were read here, from memory that holds no value")
                .with_note(birth, "that memory was allocated here"),
        }
    }

    fn describe_witness(&self, tag: Tag, site: Site) -> String {
        let (witness, Some(Place { global, inst: Some(inst) })) = (self.taints.witness(tag), self.place(site)) else {
            return String::new();
        };
        let body = self.module.bodies[global].as_ref().expect("a function that has run");
        let operands = body.as_call(self.context, inst).map_or(body.operands(inst), |call| call.arguments);
        let is_promise = matches!(self.taints.get(tag).map(|taint| taint.cause), Some(Cause::Promise(_)));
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
    pub fn with_history(&self, story: impl Into<Story>, record: &Record) -> Story {
        let (size, death) = (bytes(record.size()), self.memory.records.death(record.provenance()));
        let (birth, end) = match (record.family, record.state) {
            (Family::Global | Family::Missing, _) => (format!("the global, of {size}, is defined here"), ""),
            (Family::Stack, State::Dormant) if death == Site::NONE => {
                (format!("the stack object, of {size}, was made here; its lifetime has not started"), "")
            }
            (Family::Stack, State::Dormant) => {
                (format!("the stack object, of {size}, was made here"), "its lifetime ended here")
            }
            (Family::Stack, _) => (format!("the stack object, of {size}, was made here"), "it left the stack here"),
            _ if record.birth == Site::NONE => (format!("the allocation has {size}"), "it was freed here"),
            _ => (format!("the allocation, of {size}, was made here"), "it was freed here"),
        };
        let story = story.into().with_note(record.birth, birth);
        if record.state == State::Live || end.is_empty() { story } else { story.with_note(death, end) }
    }

    /// A value as text would spell it, without its type.
    pub fn show(&mut self, ty: Type, slots: &[Slot]) -> String {
        if !ty.is_composite() {
            return self.show_scalar(ty, slots);
        }
        let (context, mut rest) = (self.context, slots);
        let member = |index| {
            let ty = context.element_type(ty, index).expect("an index within the count");
            let own = rest.split_off(..self.shapes.slot_count(ty).unwrap_or(0) as usize).unwrap_or_default();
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
        let (width, Some(first)) = (self.context.bit_size(ty) as u32, slots.first()) else { return String::new() };
        let undefined = bits_of(width, slots.iter().map(|&slot| self.taints.undefined_bits(slot)));
        if self.taints.is_poison(*first) || undefined.is_all_ones() {
            return if self.taints.is_poison(*first) { "poison" } else { "undef" }.to_owned();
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
