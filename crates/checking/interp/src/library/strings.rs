//! The `mem*` and `str*` functions.

use super::ZERO;
use crate::machine::{Arguments, Machine, Model};
use crate::memory::{AccessKind, Contents, Family};
use crate::stop::Result;
use crate::value::Slot;

const ANY: u64 = u64::MAX;

pub fn model(name: &[u8]) -> Option<Model> {
    Some(match name {
        b"memcpy" | b"__memcpy_chk" => {
            |machine, all| machine.copy_apart(all.at(0), all.at(1), all.number(2)).and(Ok(all.at(0)))
        }
        b"mempcpy" => |machine, all| {
            machine.copy_apart(all.at(0), all.at(1), all.number(2)).and(Ok(all.at(0).offset(all.number(2))))
        },
        b"memmove" | b"__memmove_chk" => {
            |machine, all| machine.copy(all.at(0), all.at(1), all.number(2)).and(Ok(all.at(0)))
        }
        b"memset" | b"__memset_chk" => {
            |machine, all| machine.fill(all.at(0), all.at(1), all.number(2)).and(Ok(all.at(0)))
        }
        b"memcmp" | b"bcmp" => compare_memory,
        b"memchr" => |machine, all| {
            let distance = machine.distance_to(all.at(0), all.number(1) as u8, all.number(2));
            machine.inspect(all.at(0), all.number(2).min(distance + 1), "memchr")?;
            if distance < all.number(2) { Ok(all.at(0).offset(distance)) } else { ZERO }
        },
        b"strlen" => |machine, all| Ok(Slot::number(machine.text(all.at(0), ANY, "strlen")?.len() as u64)),
        b"strnlen" => |machine, all| Ok(Slot::number(machine.text(all.at(0), all.number(1), "strnlen")?.len() as u64)),
        b"strcmp" => |machine, all| compare_texts(machine, all, ANY),
        b"strncmp" => |machine, all| compare_texts(machine, all, all.number(2)),
        b"strchr" => |machine, all| search(machine, all, memchr::memchr),
        b"strrchr" => |machine, all| search(machine, all, memchr::memrchr),
        b"strcpy" => |machine, all| copy_text(machine, all.at(0), all.at(1), ANY).and(Ok(all.at(0))),
        b"stpcpy" => |machine, all| copy_text(machine, all.at(0), all.at(1), ANY),
        b"strcat" => |machine, all| append(machine, all, ANY),
        b"strncat" => |machine, all| append(machine, all, all.number(2)),
        b"strncpy" => |machine, all| {
            let length = machine.text(all.at(1), all.number(2), "strncpy")?.len() as u64;
            machine.copy_apart(all.at(0), all.at(1), length)?;
            machine.fill(all.at(0).offset(length), Slot::default(), all.number(2) - length).and(Ok(all.at(0)))
        },
        b"strdup" => |machine, all| duplicate(machine, all.at(0), ANY),
        b"strndup" => |machine, all| duplicate(machine, all.at(0), all.number(1)),
        _ => return None,
    })
}

/// The difference of the first bytes that differ, as the host's library gives it, and how many bytes decide that.
fn difference(left: &[u8], right: &[u8]) -> (Slot, u64) {
    let same = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let byte = |text: &[u8]| i64::from(text.get(same).copied().unwrap_or(0));
    (Slot::number((byte(left) - byte(right)) as u64), same as u64 + 1)
}

fn compare_memory(machine: &mut Machine<'_>, all: Arguments<'_>) -> Result<Slot> {
    let size = all.number(2);
    let (result, deciding) = difference(
        machine.span(all.at(0), size, 1, AccessKind::Read)?.bytes(),
        machine.span(all.at(1), size, 1, AccessKind::Read)?.bytes(),
    );
    (0..2).try_for_each(|side| machine.inspect(all.at(side), deciding.min(size), "memcmp")).and(Ok(result))
}

fn compare_texts(machine: &mut Machine<'_>, all: Arguments<'_>, limit: u64) -> Result<Slot> {
    let left = machine.text(all.at(0), limit, "strcmp")?;
    Ok(difference(left, machine.text(all.at(1), limit.min(left.len() as u64 + 1), "strcmp")?).0)
}

fn search(machine: &mut Machine<'_>, all: Arguments<'_>, find: fn(u8, &[u8]) -> Option<usize>) -> Result<Slot> {
    let (text, wanted) = (machine.text(all.at(0), ANY, "strchr")?, all.number(1) as u8);
    Ok(if wanted == 0 { Some(text.len()) } else { find(wanted, text) }
        .map_or(Slot::default(), |index| all.at(0).offset(index as u64)))
}

/// Gives the address of the zero that ends the copy.
fn copy_text(machine: &mut Machine<'_>, target: Slot, source: Slot, limit: u64) -> Result<Slot> {
    let length = machine.text(source, limit, "strcpy")?.len() as u64;
    machine.copy_apart(target, source, length)?;
    machine.write_bytes(target.offset(length), &[0]).and(Ok(target.offset(length)))
}

fn append(machine: &mut Machine<'_>, all: Arguments<'_>, limit: u64) -> Result<Slot> {
    let length = machine.text(all.at(0), ANY, "strcat")?.len() as u64;
    copy_text(machine, all.at(0).offset(length), all.at(1), limit).and(Ok(all.at(0)))
}

fn duplicate(machine: &mut Machine<'_>, source: Slot, limit: u64) -> Result<Slot> {
    let length = machine.text(source, limit, "strdup")?.len() as u64;
    let copy = machine.allocate(length + 1, 1, Family::Malloc, Contents::Undefined);
    copy_text(machine, copy, source, limit).and(Ok(copy))
}
