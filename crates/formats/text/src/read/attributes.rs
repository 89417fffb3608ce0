//! Attributes of functions, parameters and results, and calling conventions.

use bezoar_ir::{
    AttributeKind, AttributeSet, AttributeValue, Attributes, Convention, MemoryAccess, MemoryEffects, MemoryLocation,
    Result, Type,
};
use bezoar_upgrade::old_memory_attribute;

use super::parser::Parser;
use super::symbols::AttributeDraft;

const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3ff),
    ("nan", 0x3),
    ("snan", 0x1),
    ("qnan", 0x2),
    ("inf", 0x204),
    ("ninf", 0x4),
    ("pinf", 0x200),
    ("norm", 0x108),
    ("nnorm", 0x8),
    ("pnorm", 0x100),
    ("sub", 0x90),
    ("nsub", 0x10),
    ("psub", 0x80),
    ("zero", 0x60),
    ("nzero", 0x20),
    ("pzero", 0x40),
];
const CAPTURES: &[(&str, u64)] =
    &[("none", 0), ("address_is_null", 1), ("address", 3), ("read_provenance", 4), ("provenance", 12)];
const ALLOCATION_KINDS: &[(&str, u64)] =
    &[("alloc", 1), ("realloc", 2), ("free", 4), ("uninitialized", 8), ("zeroed", 16), ("aligned", 32)];

fn look_up(table: &[(&str, u64)], word: &[u8]) -> Option<u64> {
    table.iter().find(|(name, _)| name.as_bytes() == word).map(|&(_, bits)| bits)
}

impl Parser<'_> {
    #[inline]
    pub fn convention(&mut self) -> Result<Convention> {
        const HIGHEST: u64 = 1023;
        match self.peek_word() {
            [] | b"void" | b"ptr" | b"noundef" | [b'i', b'0'..=b'9', ..] => Ok(Convention::C),
            [b'c', b'c', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                self.pass(b"cc");
                Ok(Convention(self.unsigned_up_to(HIGHEST)? as u16))
            }
            b"riscv_vls_cc" => self.vector_length_convention(),
            _ => Ok(self.keyword(Convention::from_keyword).unwrap_or_default()),
        }
    }

    fn vector_length_convention(&mut self) -> Result<Convention> {
        let start = self.at;
        self.pass(b"riscv_vls_cc");
        self.expect(b'(')?;
        let length = self.unsigned_up_to(u32::MAX.into())?;
        self.expect(b')')?;
        let found = Convention::riscv_vector_lengths().find(|&(_, own)| u64::from(own) == length);
        found
            .map(|(convention, _)| convention)
            .ok_or_else(|| self.error(start, "the length must be a power of two from 32 to 65536"))
    }

    /// The attributes of a parameter or result. Older text leaves out the type in `byval(T)`, which is then `pointee`.
    #[inline]
    pub fn parameter_attributes(&mut self, pointee: Option<Type>) -> Result<AttributeSet> {
        match self.peek() {
            b'a'..=b'z' | b'"' => self.stated_parameter_attributes(pointee),
            _ => Ok(AttributeSet::EMPTY),
        }
    }

    fn stated_parameter_attributes(&mut self, pointee: Option<Type>) -> Result<AttributeSet> {
        let start = self.at;
        let mut attributes = Attributes::default();
        loop {
            if self.eat_word("nocapture") {
                attributes.set(AttributeKind::Captures, AttributeValue::Number(0));
            } else if !self.attribute(&mut attributes, pointee)? {
                break;
            }
        }
        if attributes.is_empty() || pointee.is_some() {
            return Ok(self.context.attribute_set(&attributes));
        }
        let known = self.memo.parameter_attributes.entry(&self.source[start..self.at]);
        Ok(*known.or_insert_with(|| self.context.attribute_set(&attributes)))
    }

    /// The attributes of a function or variable, or of a group.
    pub fn function_attributes(&mut self) -> Result<AttributeDraft> {
        let mut draft = AttributeDraft::default();
        let mut memory = MemoryEffects::ANY;
        loop {
            if self.is_at_attribute_group() {
                self.at += 1;
                draft.groups.push(self.unsigned()?);
            } else if let Some(allowed) = self.keyword(old_memory_attribute) {
                memory = memory.intersect(allowed);
            } else if !self.attribute(&mut draft.own, None)? {
                break;
            }
        }
        if memory != MemoryEffects::ANY {
            draft.own.set(AttributeKind::Memory, AttributeValue::Number(memory.0));
        }
        Ok(draft)
    }

    #[inline]
    fn is_at_attribute_group(&self) -> bool {
        self.peek() == b'#' && self.byte_at(self.at + 1).is_ascii_digit()
    }

    /// The function attributes of a call.
    #[inline]
    pub fn call_attributes(&mut self) -> Result<AttributeSet> {
        if matches!(self.peek(), b',' | b'%') {
            return Ok(AttributeSet::EMPTY);
        }
        let draft = self.function_attributes()?;
        let group = draft.only_group();
        let intern = || self.context.attribute_set(&draft.resolve(&self.symbols));
        Ok(match group {
            Some(group) => *self.memo.attribute_groups.entry(group).or_insert_with(intern),
            None => intern(),
        })
    }

    /// What follows `attributes`. A group may be defined in several parts.
    pub fn attribute_group(&mut self) -> Result<()> {
        if !self.is_at_attribute_group() {
            return Err(self.expected("the number of a group, such as `#0`"));
        }
        self.at += 1;
        let number = self.unsigned()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let (start, draft) = (self.at, self.function_attributes()?);
        if !draft.groups.is_empty() {
            return Err(self.error(start, "a group of attributes cannot name another"));
        }
        if !self.eat(b'}') {
            return Err(self.expected("an attribute or `}`"));
        }
        self.symbols.defining().attribute_groups.entry(number).or_default().own.merge(&draft.own);
        Ok(())
    }

    /// Reads an attribute, if one comes next.
    fn attribute(&mut self, attributes: &mut Attributes, pointee: Option<Type>) -> Result<bool> {
        if self.peek() == b'"' {
            let key = self.string()?;
            attributes.set_string(&key, &if self.eat(b'=') { self.string()? } else { Default::default() });
            return Ok(true);
        }
        let Some(kind) = self.keyword(AttributeKind::from_keyword) else { return Ok(false) };
        let value = match kind {
            AttributeKind::Range => self.parenthesised(Self::range)?,
            AttributeKind::Initializes => self.byte_ranges()?,
            _ if kind.takes_number() => AttributeValue::Number(self.attribute_number(kind)?),
            _ if kind.takes_type() => AttributeValue::Type(match pointee {
                Some(pointee) if self.peek() != b'(' => pointee,
                _ => self.parenthesised(Self::ty)?,
            }),
            _ => AttributeValue::None,
        };
        attributes.set(kind, value);
        Ok(true)
    }

    fn attribute_number(&mut self, kind: AttributeKind) -> Result<u64> {
        use AttributeKind::*;
        match kind {
            Align | AlignStack if self.peek() != b'(' => {
                self.eat(b'=');
                return Ok(self.alignment()?.bytes());
            }
            UwTable if self.peek() != b'(' => return Ok(2),
            _ => {}
        }
        self.parenthesised(|parser| match kind {
            Align | AlignStack => Ok(parser.alignment()?.bytes()),
            UwTable => parser.expect_keyword("`sync` or `async`", |word| look_up(&[("sync", 1), ("async", 2)], word)),
            AllocSize => parser.packed_pair(|_| u32::MAX),
            VScaleRange => parser.packed_pair(|minimum| minimum),
            AllocKind => parser.allocation_kind(),
            Captures => parser.captures(),
            Memory => parser.memory_effects(),
            NoFpClass => parser.float_classes(),
            _ if parser.is_at_word("0") => Err(parser.error(parser.at, "this must not be zero")),
            _ => parser.unsigned(),
        })
    }

    /// One or two numbers, as the high and the low half.
    fn packed_pair(&mut self, default: impl FnOnce(u32) -> u32) -> Result<u64> {
        let first: u32 = self.unsigned()?;
        let second = if self.eat(b',') { self.unsigned()? } else { default(first) };
        Ok(u64::from(first) << 32 | u64::from(second))
    }

    fn allocation_kind(&mut self) -> Result<u64> {
        let (start, names) = (self.at, self.string()?);
        let bits =
            names.split(|&byte| byte == b',').try_fold(0, |bits, name| Some(bits | look_up(ALLOCATION_KINDS, name)?));
        bits.ok_or_else(|| self.error(start, "this names an unknown kind of allocation"))
    }

    fn captures(&mut self) -> Result<u64> {
        let (mut other, mut result) = (0, None);
        loop {
            if self.eat_word("ret") {
                self.expect(b':')?;
                result = Some(0);
            }
            let bits = self.expect_keyword("what is captured, such as `address`", |word| look_up(CAPTURES, word))?;
            *result.as_mut().unwrap_or(&mut other) |= bits;
            if !self.eat(b',') {
                return Ok(other << 4 | result.unwrap_or(other));
            }
        }
    }

    fn memory_effects(&mut self) -> Result<u64> {
        let (start, mut effects) = (self.at, MemoryEffects::NONE);
        loop {
            let is_first = self.at == start;
            let location =
                self.keyword(|word| if word == b"other" { None } else { MemoryLocation::from_keyword(word) });
            if location.is_some() {
                self.expect(b':')?;
            } else if !is_first {
                return Err(self.expected("a kind of memory, such as `argmem`"));
            }
            let access = self.expect_keyword("`none`, `read`, `write` or `readwrite`", MemoryAccess::from_keyword)?;
            effects = location.map_or(MemoryEffects::everywhere(access), |location| effects.with(location, access));
            if !self.eat(b',') {
                return Ok(effects.0);
            }
        }
    }

    fn float_classes(&mut self) -> Result<u64> {
        if self.is_at_number() {
            return self.unsigned_up_to(FLOAT_CLASSES[0].1);
        }
        let mut mask = 0;
        while mask == 0 || self.peek() != b')' {
            mask |= self.expect_keyword("a class of floating-point numbers", |word| look_up(FLOAT_CLASSES, word))?;
        }
        Ok(mask)
    }

    fn range(&mut self) -> Result<AttributeValue> {
        let (start, ty) = (self.at, self.ty()?);
        let width = ty.int_width().ok_or_else(|| self.error(start, "a range has an integer type"))?;
        let low = self.integer(ty, width)?;
        self.expect(b',')?;
        Ok(AttributeValue::Range(low, self.integer(ty, width)?))
    }

    fn byte_ranges(&mut self) -> Result<AttributeValue> {
        let mut ranges = Vec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.signed_pair().map(|range| ranges.push(range)))?;
        Ok(AttributeValue::Ranges(ranges.into()))
    }
}
