//! Symbol resolution: which members of archives the linker is sure to take.

use std::collections::hash_map::Entry;

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::summary::{Flags, Summarised, Summary};
use crate::inputs::Member;

/// The names that one member shares with others.
#[derive(Default)]
pub struct Symbols<'a> {
    strong: Vec<&'a [u8]>,
    weak: Vec<&'a [u8]>,
    /// References that make the linker search archives.
    required: Vec<&'a [u8]>,
    optional: Vec<&'a [u8]>,
}

impl<'a> Symbols<'a> {
    /// `None` for anything but ELF with a true symbol table, which the objects of GCC's own LTO lack.
    pub fn of_object(bytes: &'a [u8]) -> Option<Self> {
        let (file, mut symbols) = (object::File::parse(bytes).ok()?, Self::default());
        let is_shared = file.kind() == ObjectKind::Dynamic;
        for symbol in if is_shared { file.dynamic_symbols() } else { file.symbols() }.filter(ObjectSymbol::is_global) {
            let list = match (symbol.is_undefined(), symbol.is_weak() || is_shared) {
                (false, false) => &mut symbols.strong,
                (false, true) => &mut symbols.weak,
                (true, false) => &mut symbols.required,
                (true, true) => &mut symbols.optional,
            };
            let without_version = symbol.name_bytes().ok()?.split(|&byte| byte == b'@').next();
            list.extend(without_version);
        }
        if symbols.strong.contains(&&b"__gnu_lto_slim"[..]) { None } else { Some(symbols) }
    }

    pub fn of_module(summary: &'a Summary) -> Self {
        let mut symbols = Self::default();
        for symbol in summary.symbols.iter().filter(|symbol| !symbol.is(Flags::LOCAL)) {
            let list = match symbol {
                _ if symbol.is(Flags::STRONG) => &mut symbols.strong,
                _ if symbol.is_offered() => &mut symbols.weak,
                _ if symbol.is(Flags::EXTERN_WEAK) => &mut symbols.optional,
                _ => &mut symbols.required,
            };
            list.push(symbol.name.strip_prefix(b"\x01").unwrap_or(&symbol.name));
        }
        symbols
    }

    pub fn all(self) -> impl Iterator<Item = &'a [u8]> {
        [self.strong, self.weak, self.required, self.optional].into_iter().flatten()
    }

    fn defined(&self) -> impl Iterator<Item = &'a [u8]> {
        self.strong.iter().chain(&self.weak).copied()
    }

    /// Whether this defines all that `other` does, but for weak symbols, which the code generator may have added.
    pub fn covers(&self, other: &Self) -> bool {
        let defined: FxHashSet<_> = self.defined().collect();
        other.strong.iter().all(|name| defined.contains(name))
    }
}

/// Maps each name to what defines it, or to `None` if several do.
pub fn sole_definers<'a, T>(definitions: impl Iterator<Item = (&'a [u8], T)>) -> FxHashMap<&'a [u8], Option<T>> {
    let mut definers = FxHashMap::default();
    for (name, definer) in definitions {
        match definers.entry(name) {
            Entry::Vacant(entry) => _ = entry.insert(Some(definer)),
            Entry::Occupied(mut entry) => _ = entry.insert(None),
        }
    }
    definers
}

/// For each member, whether it is surely part of the link. Linkers differ in which of several definitions they choose,
/// so only a sole definition makes a member needed. `modules` are those that are still bitcode.
pub fn needed(members: &[Member], modules: &[Summarised]) -> Vec<bool> {
    let native = |member| Member::contents(member).and_then(|bytes| Symbols::of_object(bytes)).unwrap_or_default();
    let mut tables: Vec<_> = members.iter().map(native).collect();
    modules.iter().for_each(|module| tables[module.unit.member] = Symbols::of_module(&module.summary));
    let definitions = tables.iter().enumerate().flat_map(|(index, table)| table.defined().map(move |it| (it, index)));
    let definers = sole_definers(definitions);
    let mut is_needed = vec![false; members.len()];
    let mut pending: Vec<usize> = (0..members.len()).filter(|&index| !members[index].is_lazy).collect();
    while let Some(index) = pending.pop() {
        if !is_needed[index] {
            is_needed[index] = true;
            pending.extend(tables[index].required.iter().filter_map(|name| *definers.get(name)?));
        }
    }
    is_needed
}

/// Whether an object changes a program that uses none of its symbols: by a constructor, or by a section that the
/// program can walk.
pub fn acts_unasked(bytes: &[u8]) -> bool {
    const LISTS: [&str; 5] = [".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"];
    let acts = |name: &str| !name.is_empty() && (!name.starts_with('.') || LISTS.iter().any(|it| name.starts_with(it)));
    object::File::parse(bytes).is_ok_and(|file| file.sections().any(|section| section.name().is_ok_and(acts)))
}
