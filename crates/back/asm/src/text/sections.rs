//! The directives that choose a section.

use super::{Parser, Syntax, unsupported};
use crate::{Error, Section, SectionFlags, SectionKind};

/// A subsection is a section of its own, numbered from here. Linkers put it after those of its name before it.
const FIRST_SUBSECTION: u32 = 1 << 29;

impl<I: Syntax> Parser<'_, '_, I> {
    pub(super) fn section_directive(&mut self, name: &str) -> Result<(), Error> {
        let (current, previous) = (self.unit.current, self.text_state.previous_section);
        self.text_state.previous_section = Some(current);
        let section = match name {
            ".previous" => {
                self.unit.switch_to(previous.ok_or_else(|| Error::new("there is no previous section"))?);
                return Ok(());
            }
            ".popsection" => {
                let pushed = self.text_state.pushed_sections.pop();
                let (section, previous) = pushed.ok_or_else(|| Error::new("no section has been pushed"))?;
                self.unit.switch_to(section);
                self.text_state.previous_section = previous;
                return Ok(());
            }
            ".pushsection" => {
                self.text_state.pushed_sections.push((current, previous));
                self.section_description()?
            }
            ".section" => self.section_description()?,
            ".subsection" => self.subsection(self.current_section().clone())?,
            _ => self.subsection(Section::named(name.as_bytes()))?,
        };
        self.unit.section(&section);
        Ok(())
    }

    fn current_section(&self) -> &Section {
        &self.unit.contents.sections.list[self.unit.current]
    }

    fn subsection(&mut self, section: Section) -> Result<Section, Error> {
        let number = if self.cursor.is_at_end() { 0 } else { self.constant::<u16>()? };
        let own = section.unique.filter(|&unique| unique < FIRST_SUBSECTION);
        Ok(Section { unique: if number == 0 { own } else { Some(FIRST_SUBSECTION + u32::from(number)) }, ..section })
    }

    /// `name[, "flags"[, @kind[, entry size][, linked symbol][, group[, comdat]][, unique, number]]]`
    fn section_description(&mut self) -> Result<Section, Error> {
        let mut section = match self.cursor.peek() {
            Some(b'"') => Section::named(&self.cursor.string()?),
            Some(_) => Section::named(self.cursor.take_while(|byte| byte != b',' && !byte.is_ascii_whitespace())),
            None => return Err(self.cursor.expected("the name of a section")),
        };
        if !self.cursor.eat(",") {
            return Ok(section);
        }
        let letters = self.cursor.string()?;
        for letter in letters.iter().filter(|letter| !b"oG?".contains(letter)) {
            let flag = SectionFlags::LETTERS.iter().find(|entry| entry.1 == *letter);
            section.flags |= flag.ok_or_else(|| unsupported("section flag", &[*letter]))?.0;
        }
        if self.cursor.eat(",") {
            section.kind = self.section_kind()?;
        }
        if letters.contains(&b'M') {
            self.cursor.expect(",")?;
            section.entry_size = self.constant()?;
        }
        if letters.contains(&b'o') {
            self.cursor.expect(",")?;
            section.linked_to = Some(self.symbol()?);
        }
        if letters.contains(&b'G') {
            self.cursor.expect(",")?;
            section.group = Some(self.symbol()?);
            section.keeps_duplicates = true;
        } else if letters.contains(&b'?') {
            let current = self.current_section();
            (section.group, section.keeps_duplicates) = (current.group, current.keeps_duplicates);
        }
        while self.cursor.eat(",") {
            if section.keeps_duplicates && self.cursor.eat_word("comdat") {
                section.keeps_duplicates = false;
                continue;
            }
            self.cursor.expect("unique")?;
            self.cursor.expect(",")?;
            section.unique = Some(self.constant()?);
        }
        Ok(section)
    }

    fn section_kind(&mut self) -> Result<SectionKind, Error> {
        let _ = self.cursor.eat("@") || self.cursor.eat("%");
        if self.cursor.peek().is_some_and(|first| first.is_ascii_digit()) {
            return self.constant().map(SectionKind);
        }
        let name = self.cursor.name()?;
        let kind = SectionKind::SPELLINGS.iter().find(|entry| entry.1.as_bytes() == &*name);
        Ok(kind.ok_or_else(|| unsupported("section type", &name))?.0)
    }
}
