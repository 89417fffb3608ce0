//! `malloc`, `new` and their like. What a library has allocated for itself goes back to the host's allocator.

use super::ZERO;
use crate::Kind;
use crate::machine::{Arguments, Machine, Model};
use crate::memory::space::ARENA;
use crate::memory::{Contents, Family, Record, State};
use crate::stop::Result;
use crate::value::{Provenance, Slot};

const USUAL_ALIGN: u64 = 16;

pub fn model(name: &[u8]) -> Option<Model> {
    Some(match name {
        b"malloc" => |machine, arguments| {
            Ok(machine.allocate(arguments.number(0), USUAL_ALIGN, Family::Malloc, Contents::Undefined))
        },
        b"calloc" => |machine, arguments| {
            Ok(machine.allocate(
                arguments.number(0).saturating_mul(arguments.number(1)),
                USUAL_ALIGN,
                Family::Malloc,
                Contents::Zeros,
            ))
        },
        b"aligned_alloc" | b"memalign" => |machine, arguments| {
            Ok(machine.allocate(arguments.number(1), arguments.number(0), Family::Malloc, Contents::Undefined))
        },
        b"posix_memalign" => |machine, arguments| {
            let pointer =
                machine.allocate(arguments.number(2), arguments.number(1), Family::Malloc, Contents::Undefined);
            let shape = machine.process.shapes.of(bezoar_ir::Type::PTR);
            if pointer.bits == 0 {
                Ok(Slot::number(libc::ENOMEM as u64))
            } else {
                machine.store(arguments.at(0), shape, 1, &[pointer]).and(ZERO)
            }
        },
        b"realloc" => |machine, arguments| machine.reallocate(arguments.at(0), arguments.number(1)),
        b"reallocarray" => |machine, arguments| {
            machine.reallocate(arguments.at(0), arguments.number(1).saturating_mul(arguments.number(2)))
        },
        b"malloc_usable_size" => |machine, arguments| match machine.allocation_of(arguments.at(0)) {
            Some(record) => Ok(Slot::number(record.size())),
            None => machine.call_named(b"malloc_usable_size", &[arguments.number(0)]).map(Slot::number),
        },
        b"free" => |machine, arguments| machine.release(arguments.at(0), Some(Family::Malloc)).and(ZERO),
        b"_Znwm" | b"_ZnwmRKSt9nothrow_t" => |machine, arguments| new(machine, arguments, Family::New, USUAL_ALIGN, 1),
        b"_Znam" | b"_ZnamRKSt9nothrow_t" => {
            |machine, arguments| new(machine, arguments, Family::NewArray, USUAL_ALIGN, 1)
        }
        _ if name.starts_with(b"_ZnwmSt11align_val_t") => {
            |machine, arguments| new(machine, arguments, Family::New, arguments.number(1), 2)
        }
        _ if name.starts_with(b"_ZnamSt11align_val_t") => {
            |machine, arguments| new(machine, arguments, Family::NewArray, arguments.number(1), 2)
        }
        _ if name.starts_with(b"_ZdlPv") => {
            |machine, arguments| machine.release(arguments.at(0), Some(Family::New)).and(ZERO)
        }
        _ if name.starts_with(b"_ZdaPv") => {
            |machine, arguments| machine.release(arguments.at(0), Some(Family::NewArray)).and(ZERO)
        }
        _ => return None,
    })
}

/// An argument beyond the first `count` is the mark of the form that does not throw.
fn new(machine: &mut Machine<'_>, arguments: Arguments<'_>, family: Family, align: u64, count: usize) -> Result<Slot> {
    let pointer = machine.allocate(arguments.number(0), align, family, Contents::Undefined);
    if pointer.bits == 0 && arguments.0.len() == count {
        machine.call_named(b"_ZSt17__throw_bad_allocv", &[])?;
    }
    Ok(pointer)
}

impl Machine<'_> {
    /// Null if there is no room.
    pub fn allocate(&mut self, size: u64, align: u64, family: Family, contents: Contents) -> Slot {
        if !align.is_power_of_two() {
            return Slot::default();
        }
        self.process
            .memory
            .allocate(size, align.max(USUAL_ALIGN), family, contents, self.thread.site)
            .unwrap_or_default()
    }

    /// The allocation that `pointer` is the start of, if it may be freed as one of `family`.
    fn freeable(&mut self, pointer: Slot, family: Option<Family>) -> Result<Option<Record>> {
        let Some(record) = self.allocation_of(pointer) else {
            let is_reused = pointer.provenance() != Provenance::UNKNOWN;
            return self
                .undefined(Kind::InvalidFree, |_| {
                    if is_reused { "memory is freed twice" } else { "a pointer that is to no allocation is freed" }
                })
                .map(|()| None);
        };
        let problem = match (record.family, family) {
            (Family::Global | Family::Stack | Family::Missing, _) => {
                "memory that is not on the heap is freed".to_owned()
            }
            _ if record.state == State::Dead => "memory is freed twice".to_owned(),
            _ if record.start != pointer.bits => format!(
                "a pointer at offset {} of its allocation is freed",
                pointer.bits.wrapping_sub(record.start) as i64
            ),
            (own, Some(family)) if own != family && own != Family::Library => {
                format!("memory from {} is freed as if it came from {}", own.maker(), family.maker())
            }
            _ => return Ok(Some(record)),
        };
        self.undefined(Kind::InvalidFree, |machine| machine.with_history(problem, &record)).map(|()| None)
    }

    pub fn release(&mut self, pointer: Slot, family: Option<Family>) -> Result {
        if !ARENA.contains(&pointer.bits) {
            // SAFETY: the pointer is the host's, or null; otherwise the program is as wrong as a compiled one would be.
            unsafe { libc::free(pointer.bits as *mut _) };
        } else if let Some(record) = self.freeable(pointer, family)? {
            self.process.memory.free(&record, self.thread.site);
        }
        Ok(())
    }

    pub fn reallocate(&mut self, pointer: Slot, size: u64) -> Result<Slot> {
        if pointer.bits == 0 {
            return Ok(self.allocate(size, USUAL_ALIGN, Family::Malloc, Contents::Undefined));
        } else if !ARENA.contains(&pointer.bits) {
            return self.call_named(b"realloc", &[pointer.bits, size]).map(Slot::number);
        }
        let Some(old) = self.freeable(pointer, Some(Family::Malloc))? else { return ZERO };
        let new = if size == 0 {
            Slot::default()
        } else {
            self.allocate(size, USUAL_ALIGN, Family::Malloc, Contents::Undefined)
        };
        if new.bits != 0 || size == 0 {
            self.copy(new, Slot::pointer(old.start, old.provenance()), size.min(old.size()))?;
            self.process.memory.free(&old, self.thread.site);
        }
        Ok(new)
    }
}

impl Family {
    fn maker(self) -> &'static str {
        match self {
            Self::New => "`new`",
            Self::NewArray => "`new[]`",
            _ => "`malloc`",
        }
    }
}
