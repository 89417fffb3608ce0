//! Which section each function, variable and table goes to.

use bezoar_asm::{Section, SectionFlags, SectionKind};
use bezoar_ir::{Align, ComdatSelection, Constant, ConstantKind, Error, Global, Result, UnnamedAddress};

use super::Linker;

impl Linker<'_> {
    pub fn code_section(&self, function: Global) -> Result<Section> {
        self.section(function, Section::TEXT)
    }

    /// A section like `usual` for one of a function's tables, which has to be dropped if the function is.
    pub fn table_section(&self, function: Global, usual: Section) -> Section {
        self.grouped(function, usual.clone()).unwrap_or(usual)
    }

    pub fn data_section(&self, global: Global, value: Constant, align: Align) -> Result<Section> {
        let data = &self.context.globals[global];
        let is_constant =
            data.as_variable().is_some_and(|variable| variable.constant && !variable.externally_initialised);
        let is_blank =
            data.section.is_none() && (self.context.is_zero(value) || self.context.is_undef_or_poison(value));
        let usual = match (data.thread_local.is_some(), is_constant, is_blank) {
            (true, _, true) => Section::TBSS,
            (true, _, false) => Section::TDATA,
            (false, false, true) => Section::BSS,
            (false, false, false) => Section::DATA,
            (false, true, _) if self.is_position_independent() && self.holds_addresses(value) => Section::RELRO,
            (false, true, _) => self.mergeable(global, value, align).unwrap_or(Section::RODATA),
        };
        self.section(global, usual)
    }

    fn holds_addresses(&self, value: Constant) -> bool {
        use ConstantKind::*;
        match self.context.constant_kind(value) {
            Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) => false,
            Aggregate(elements) => elements.iter().any(|&element| self.holds_addresses(element)),
            Splat(lane) => self.holds_addresses(lane),
            _ => true,
        }
    }

    /// A section in which the linker merges equal strings, if the variable is one whose address means nothing.
    fn mergeable(&self, global: Global, value: Constant, align: Align) -> Option<Section> {
        let data = &self.context.globals[global];
        let ConstantKind::Bytes([text @ .., 0]) = self.context.constant_kind(value) else { return None };
        let is_anonymous = data.unnamed_address == Some(UnnamedAddress::Global) && data.linkage.is_local();
        let is_placed = data.section.is_some() || data.comdat.is_some() || self.retained.contains(&global);
        (is_anonymous && !is_placed && !text.contains(&0)).then(|| Section::strings(1, align.bytes()))
    }

    /// The section that the global asks for, which is like `usual`, or else that one.
    fn section(&self, global: Global, usual: Section) -> Result<Section> {
        let data = &self.context.globals[global];
        let mut section = usual;
        if let Some(name) = data.section {
            let named = Section::named(self.context.text(name));
            let kind = if named.kind == SectionKind::NOBITS && data.as_function().is_some() {
                section.kind
            } else {
                named.kind
            };
            section = Section { kind, flags: named.flags | section.flags, ..named };
        }
        if let Some(comdat) = data.comdat.map(|comdat| &self.context.comdats[comdat])
            && !matches!(comdat.selection, ComdatSelection::Any | ComdatSelection::NoDeduplicate)
        {
            return Err(Error::unplaced(format!("ELF has no comdats of the kind `{}`", comdat.selection.keyword())));
        }
        match self.grouped(global, section.clone()) {
            Some(grouped) if data.section.is_some() => section.group = grouped.group,
            Some(grouped) => section = grouped,
            None => {}
        }
        if self.retained.contains(&global) {
            section.flags |= SectionFlags::RETAIN;
            section.unique = Some(self.place(global));
        }
        Ok(section)
    }

    /// A section like `usual` in the global's comdat, if it has one that the linker may drop.
    pub(super) fn grouped(&self, global: Global, usual: Section) -> Option<Section> {
        let comdat = &self.context.comdats[self.context.globals[global].comdat?];
        (comdat.selection == ComdatSelection::Any).then(|| {
            let named = usual.with_suffix(self.symbols.name(self.symbol(global)));
            Section { group: Some(self.symbols.intern(&comdat.name)), ..named }
        })
    }
}
