//! Attributes. Each is printed with a space before it.

use bezoar_ir::{AttributeKind, AttributeSet, AttributeValue, Attributes, MemoryAccess, MemoryEffects, MemoryLocation};

use super::printer::Printer;

/// Each name stands for all of its bits, so wider ones come first.
type BitNames = [(u64, &'static str)];

#[rustfmt::skip]
const FLOAT_CLASSES: &BitNames = &[
    (0x3ff, "all"), (3, "nan"), (1, "snan"), (2, "qnan"), (0x204, "inf"), (4, "ninf"), (0x200, "pinf"), (0x60, "zero"),
    (0x20, "nzero"), (0x40, "pzero"), (0x90, "sub"), (0x10, "nsub"), (0x80, "psub"), (0x108, "norm"), (8, "nnorm"),
    (0x100, "pnorm"),
];
const ALLOCATION_KINDS: &BitNames =
    &[(1, "alloc"), (2, "realloc"), (4, "free"), (8, "uninitialized"), (16, "zeroed"), (32, "aligned")];
const CAPTURES: &BitNames = &[(3, "address"), (1, "address_is_null"), (12, "provenance"), (4, "read_provenance")];

impl Printer<'_> {
    /// The attributes of a parameter or result.
    #[inline]
    pub fn attributes(&mut self, set: AttributeSet) {
        if set != AttributeSet::EMPTY {
            let attributes = self.context.attributes(set);
            self.keyword_attributes(attributes);
            self.string_attributes(attributes);
        }
    }

    /// ` #0`. An excerpt has no groups, and spells out what is not a string.
    pub fn group(&mut self, set: AttributeSet) {
        if set == AttributeSet::EMPTY {
            return;
        }
        match self.numbering.groups.number(set) {
            Some(number) => {
                self.put(" #");
                self.number(number);
            }
            None => self.keyword_attributes(self.context.attributes(set)),
        }
    }

    pub fn group_contents(&mut self, attributes: &Attributes) {
        for (kind, value) in attributes.iter() {
            match (kind, value) {
                (AttributeKind::Align | AttributeKind::AlignStack, AttributeValue::Number(bytes)) => {
                    self.display(format_args!(" {kind}={bytes}"));
                }
                _ => self.attribute(kind, value),
            }
        }
        self.string_attributes(attributes);
    }

    pub fn keyword_attributes(&mut self, attributes: &Attributes) {
        attributes.iter().for_each(|(kind, value)| self.attribute(kind, value));
    }

    fn string_attributes(&mut self, attributes: &Attributes) {
        for (key, value) in attributes.strings() {
            self.put(" ");
            self.string(key);
            if !value.is_empty() {
                self.put("=");
                self.string(value);
            }
        }
    }

    fn attribute(&mut self, kind: AttributeKind, value: &AttributeValue) {
        self.put(" ");
        self.put(kind.keyword());
        match (kind, value) {
            (_, AttributeValue::None) | (AttributeKind::UwTable, AttributeValue::Number(2)) => {}
            (AttributeKind::Align, &AttributeValue::Number(bytes)) => {
                self.put(" ");
                self.number(bytes);
            }
            _ => {
                self.put("(");
                self.attribute_value(kind, value);
                self.put(")");
            }
        }
    }

    fn attribute_value(&mut self, kind: AttributeKind, value: &AttributeValue) {
        match *value {
            AttributeValue::None => {}
            AttributeValue::Type(ty) => self.ty(ty),
            AttributeValue::Number(number) => self.attribute_number(kind, number),
            AttributeValue::Range(start, end) => {
                self.ty(self.context.constant_type(start));
                self.put(" ");
                self.list([start, end], |printer, bound| printer.integer(bound, true));
            }
            AttributeValue::Ranges(ref ranges) => {
                self.list(ranges, |printer, (start, end)| printer.display(format_args!("({start}, {end})")));
            }
        }
    }

    fn attribute_number(&mut self, kind: AttributeKind, number: u64) {
        let (high, low) = (number >> 32, number as u32);
        match kind {
            AttributeKind::AllocKind => {
                self.put("\"");
                self.bit_names(",", ALLOCATION_KINDS, number);
                self.put("\"");
            }
            AttributeKind::AllocSize if low == u32::MAX => self.number(high),
            AttributeKind::AllocSize | AttributeKind::VScaleRange => self.display(format_args!("{high},{low}")),
            AttributeKind::Captures => self.captures(number >> 4, number & 15),
            AttributeKind::Memory => self.memory_effects(MemoryEffects(number)),
            AttributeKind::NoFpClass => self.bit_names(" ", FLOAT_CLASSES, number),
            AttributeKind::UwTable => self.put("sync"),
            _ => self.number(number),
        }
    }

    fn bit_names(&mut self, separator: &str, names: &BitNames, mut left: u64) {
        let present = names.iter().filter(|&&(bits, _)| {
            let all = left & bits == bits;
            left &= if all { !bits } else { !0 };
            all
        });
        self.separated(separator, present, |printer, (_, name)| printer.put(name));
    }

    fn captures(&mut self, otherwise: u64, by_result: u64) {
        let general = (otherwise != 0 || by_result == 0).then_some(("", otherwise));
        let special = (by_result != otherwise).then_some(("ret: ", by_result));
        self.list(general.into_iter().chain(special), |printer, (label, bits)| {
            printer.put(label);
            printer.put_if(bits == 0, "none");
            printer.bit_names(", ", CAPTURES, bits);
        });
    }

    fn memory_effects(&mut self, effects: MemoryEffects) {
        let usual = effects.at(MemoryLocation::Other);
        let general = (usual != MemoryAccess::None || effects == MemoryEffects::NONE).then_some(&MemoryLocation::Other);
        let special = MemoryLocation::ALL.iter().filter(|&&location| effects.at(location) != usual);
        self.list(general.into_iter().chain(special), |printer, &location| {
            if location != MemoryLocation::Other {
                printer.put(location.keyword());
                printer.put(": ");
            }
            printer.put(effects.at(location).keyword());
        });
    }
}
