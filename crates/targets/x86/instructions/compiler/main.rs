//! The build script: compiles the table of instructions to an enum of mnemonics and an array of forms.

#[path = "../../src/asm/table/form.rs"]
mod form;
mod operands;
mod output;
mod patterns;
mod row;

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use form::{Flags, Form, shape};
use output::Mnemonic;

/// The most used come first, so that their forms share few pages of memory.
const FILES: &[&str] = &[
    "general",
    "moves",
    "float",
    "integer",
    "shuffles",
    "x87",
    "masks",
    "half",
    "cryptography",
    "system",
    "mmx",
    "amd",
    "amx",
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut mnemonics = Vec::new();
    let mut positions = HashMap::new();
    for file in FILES {
        let path = format!("instructions/{file}.txt");
        println!("cargo::rerun-if-changed={path}");
        for (line, number) in fs::read_to_string(&path)?.lines().zip(1..) {
            for (name, form) in forms_of(line).map_err(|error| format!("{path}:{number}: {error}"))? {
                let position = *positions.entry(name.clone()).or_insert_with(|| {
                    mnemonics.push(Mnemonic { name, forms: Vec::new() });
                    mnemonics.len() - 1
                });
                mnemonics[position].forms.push(form);
            }
        }
    }
    for Mnemonic { forms, .. } in &mut mnemonics {
        forms.sort_by_key(rank);
        add_length_suffixes(forms);
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let is_big_endian = env::var("CARGO_CFG_TARGET_ENDIAN")? == "big";
    fs::write(folder.join("forms"), output::forms(&mnemonics, is_big_endian))?;
    Ok(fs::write(folder.join("mnemonics.rs"), output::source(&mnemonics))?)
}

fn forms_of(line: &str) -> Result<Vec<(String, Form)>, String> {
    let mut forms = Vec::new();
    if !line.is_empty() && !line.starts_with('#') {
        for row in patterns::expand(line)? {
            forms.extend(row::forms(&row)?);
        }
    }
    Ok(forms)
}

/// The first form that fits is taken, so the shorter encodings come first.
fn rank(form: &Form) -> (bool, bool, bool) {
    let is_mmx = form.accepts.iter().any(|shapes| shapes & shape::MMX != 0);
    (form.flags.contains(Flags::EXPLICIT), form.flags.contains(Flags::EVEX), is_mmx)
}

/// Where only the size of memory tells two vector lengths apart, AT&T syntax appends `x`, `y` or `z`.
fn add_length_suffixes(forms: &mut [Form]) {
    let differ_only_in_memory = |left: &Form, right: &Form| {
        let pairs = || left.accepts.into_iter().zip(right.accepts);
        let are_memory = |(left, right): (u64, u64)| left & shape::MEMORY != 0 && right & shape::MEMORY != 0;
        left.length != right.length
            && left.index_size == 0
            && pairs().any(are_memory)
            && pairs().all(|pair| are_memory(pair) || pair.0 & pair.1 != 0)
    };
    for index in 0..forms.len() {
        if forms.iter().any(|other| differ_only_in_memory(&forms[index], other)) {
            forms[index].suffix[0] = b"xyz"[usize::from(forms[index].length)];
        }
    }
}
