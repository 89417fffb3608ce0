//! Instructions in the unified syntax.

use bezoar_asm::{Error, Listing};

use crate::asm::encode::{float_value, modified_immediate};
use crate::asm::rows::{BARRIERS, Kind, SPECIAL_REGISTERS};
use crate::asm::{Condition, Form, Shift, Statement};

pub(crate) fn register(number: i32) -> String {
    ["sp", "lr", "pc"].get((number - 13) as usize).map_or_else(|| format!("r{number}"), |&name| name.into())
}

pub(crate) fn print(&Statement { instruction, target }: &Statement, listing: &mut Listing) -> Result<(), Error> {
    let (entry, first) = (instruction.form.entry(), instruction.operands[0]);
    listing.push(entry.stem);
    listing.push(if instruction.encoding()?.sets_flags { "s" } else { "" });
    if instruction.form == Form::It {
        (first.trailing_zeros() + 1..4)
            .rev()
            .for_each(|bit| listing.push(if (first >> bit ^ first >> 4) & 1 == 0 { "t" } else { "e" }));
    }
    listing.push(Condition::SUFFIXES[instruction.condition as usize]);
    // Left to itself, an assembler would take `movw` for a constant that both can make.
    let is_modified =
        instruction.form == Form::MoveImmediate && modified_immediate(instruction.operands[1] as u32).is_some();
    let is_wide = instruction.is_wide || (is_modified && instruction.size() == Some(4));
    listing.push(if is_wide && entry.suffix.is_empty() { ".w" } else { entry.suffix });
    listing.push(if entry.operands.is_empty() && entry.end.is_empty() { "" } else { "\t" });
    for (&(before, kind), value) in entry.operands.iter().zip(instruction.operands) {
        listing.push(before);
        match (kind, target) {
            (Kind::Target, Some(target)) => listing.expression(target),
            (Kind::Half, Some(target)) => {
                listing.push(if instruction.form == Form::MoveLow { ":lower16:(" } else { ":upper16:(" });
                listing.expression(target);
                listing.push(")");
            }
            _ => listing.push(&operand(kind, value)),
        }
    }
    listing.push(entry.end);
    Ok(())
}

fn operand(kind: Kind, value: i32) -> String {
    let named = |names: &[(&str, i32)]| {
        names.iter().find(|entry| entry.1 == value).map_or_else(|| format!("#{value}"), |entry| entry.0.into())
    };
    let list = |names: Vec<String>| format!("{{{}}}", names.join(", "));
    match kind {
        Kind::Shift | Kind::Scale | Kind::Offset if value == 0 => String::new(),
        Kind::Register => register(value),
        Kind::Single => format!("s{value}"),
        Kind::Double => format!("d{value}"),
        Kind::Immediate if value < -0xffff => format!("#{:#x}", value as u32),
        Kind::Immediate | Kind::Half | Kind::Target => format!("#{value}"),
        Kind::Number => value.to_string(),
        Kind::Float => format!("#{:?}", float_value(value)),
        Kind::Shift => format!(", {} #{}", Shift::NAMES[value as usize & 3], value >> 2),
        Kind::Scale => format!(", lsl #{value}"),
        Kind::Offset => format!(", #{value}"),
        Kind::List => list((0..16).filter(|number| value >> number & 1 != 0).map(register).collect()),
        Kind::Doubles => {
            list((value >> 8..).take(value as u8 as usize / 2).map(|number| format!("d{number}")).collect())
        }
        Kind::Barrier => named(&BARRIERS),
        Kind::Special => named(&SPECIAL_REGISTERS),
        Kind::Conditions => Condition::SUFFIXES[value as usize >> 4].into(),
    }
}
