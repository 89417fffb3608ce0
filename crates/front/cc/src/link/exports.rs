//! Finds the symbols that matter beyond the bitcode of a link.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::{File, Object, ObjectComdat, ObjectSection, ObjectSymbol};

use super::command::{LinkCommand, is_option, value};
use crate::fat::identifiers;

pub type Names = HashSet<Vec<u8>>;

/// The words that might be symbols in the options, such as `-u`, `--wrap` and `--defsym`, and in the scripts.
/// `None` if a script cannot be read, or includes another.
pub fn named_by(command: &LinkCommand, traced_scripts: &[PathBuf]) -> Option<Names> {
    let words = &command.job.arguments;
    let mut texts: Vec<Vec<u8>> = traced_scripts.iter().map(|script| fs::read(script).ok()).collect::<Option<_>>()?;
    for index in (0..words.len()).filter(|&index| Some(index) != command.job.output_index()) {
        match script_option(words, index) {
            Some(script) => texts.push(fs::read(script).ok()?),
            None => texts.extend(symbolic_part(&words[index]).map(<[u8]>::to_vec)),
        }
    }
    let names: Names = texts.iter().flat_map(|text| identifiers(text)).map(<[u8]>::to_vec).collect();
    (!names.contains(&b"INCLUDE"[..])).then_some(names)
}

fn script_option(words: &[OsString], index: usize) -> Option<&OsStr> {
    const ADDRESSES: [&str; 6] = ["Ttext", "Tdata", "Tbss", "Ttext-segment", "Trodata-segment", "Tldata-segment"];
    let word = &words[index];
    if is_option(word, &["script", "default-script", "dT"]) {
        return after_equals(word.as_bytes()).map(OsStr::from_bytes).or_else(|| Some(words.get(index + 1)?));
    }
    if is_option(word, &ADDRESSES) { None } else { value(words, index, "-T") }
}

fn after_equals(word: &[u8]) -> Option<&[u8]> {
    Some(&word[word.iter().position(|&byte| byte == b'=')? + 1..])
}

/// The part of an argument that is neither the name of an option nor that of a file.
fn symbolic_part(word: &OsStr) -> Option<&[u8]> {
    match word.as_bytes() {
        option @ [b'-', ..] if option.contains(&b'=') => after_equals(option),
        [b'-', b'u' | b'e', symbol @ ..] => Some(symbol),
        [b'-', ..] => None,
        file if file.iter().any(|byte| b"./".contains(byte)) && Path::new(word).exists() => None,
        other => Some(other),
    }
}

/// The names with several weak definitions, of which the linker takes the first. Those in comdats are all alike.
pub fn chosen_by_order(objects: &[File<'_>]) -> Names {
    let (mut seen, mut repeated) = (HashSet::new(), Names::new());
    for object in objects {
        let grouped: HashSet<_> = object.comdats().flat_map(|comdat| comdat.sections()).collect();
        for symbol in object.symbols().filter(|symbol| symbol.is_weak() && !symbol.is_undefined()) {
            if symbol.section_index().is_none_or(|section| !grouped.contains(&section))
                && let Ok(name) = symbol.name_bytes()
                && !seen.insert(name)
            {
                repeated.insert(name.to_vec());
            }
        }
    }
    repeated
}

/// The global symbols that an object defines, or else those that it only refers to.
pub fn globals<'a>(object: &File<'a>, defined: bool) -> impl Iterator<Item = &'a [u8]> {
    let symbols = object.symbols().filter(move |symbol| symbol.is_global() && symbol.is_undefined() != defined);
    symbols.filter_map(|symbol| symbol.name_bytes().ok())
}

/// What a program or a shared library offers to others, and asks of them.
pub fn dynamic<'a>(linked: &File<'a>) -> impl Iterator<Item = &'a [u8]> {
    linked.dynamic_symbols().filter_map(|symbol| symbol.name_bytes().ok())
}

/// Definitions that need no reference: a section of their own may be found by `__start_NAME`, or kept by a script.
pub fn in_own_sections<'a>(object: &File<'a>) -> impl Iterator<Item = &'a [u8]> {
    const USUAL: [&str; 9] = ["text", "data", "bss", "rodata", "tdata", "tbss", "ldata", "lbss", "lrodata"];
    let is_usual = |name: &str| name.starts_with('.') && name.split('.').nth(1).is_some_and(|it| USUAL.contains(&it));
    object.symbols().filter(ObjectSymbol::is_global).filter_map(move |symbol| {
        let section = object.section_by_index(symbol.section_index()?).ok()?;
        if section.name().is_ok_and(is_usual) { None } else { symbol.name_bytes().ok() }
    })
}
