//! Whatever is done to a file, it is read or refused; and what is read can be verified and printed.

use std::panic::catch_unwind;
use std::path::Path;

use bezoar_bitcode::ReadOptions;
use bezoar_ir::{Module, Result};
use fastrand::Rng;

/// Set `DAMAGE_ROUNDS` to search for longer.
fn rounds() -> u64 {
    std::env::var("DAMAGE_ROUNDS").map_or(300, |rounds| rounds.parse().expect("a number of rounds"))
}

fn survives(extension: &str, damage: fn(&mut Rng, &mut Vec<u8>), read: fn(&[u8], &ReadOptions) -> Result<Module>) {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").read_dir().unwrap();
    let paths = samples.map(|entry| entry.unwrap().path());
    let (mut accepted, mut failures) = (0, Vec::new());
    for path in paths.filter(|path| path.extension() == Some(extension.as_ref())) {
        let whole = std::fs::read(&path).unwrap();
        for seed in 0..rounds() {
            let (mut rng, mut bytes) = (Rng::with_seed(seed), whole.clone());
            damage(&mut rng, &mut bytes);
            match catch_unwind(|| read(&bytes, &ReadOptions::default()).map(|module| examine(&module))) {
                Ok(outcome) => accepted += usize::from(outcome.is_ok()),
                Err(_) => failures.push((path.file_name().unwrap().to_owned(), seed)),
            }
        }
    }
    assert_eq!(failures, []);
    assert!(accepted > 0, "the damage is too heavy to reach past the reader");
}

fn examine(module: &Module) {
    if bezoar_ir::verify(module).is_empty() {
        let text = bezoar_text::to_string(module);
        bezoar_text::read(text.as_bytes(), &ReadOptions::default()).expect("a valid module reads back");
    }
}

#[test]
fn damaged_text() {
    let damage = |rng: &mut Rng, bytes: &mut Vec<u8>| {
        let words: Vec<&[u8]> = bytes.split_inclusive(|byte| b" \n(,".contains(byte)).collect();
        let (at, other) = (rng.usize(..words.len()), words[rng.usize(..words.len())]);
        let mut word = words[at].to_vec();
        match rng.u8(..8) {
            0 => word.clear(),
            1 => word.extend(other),
            2 => word[rng.usize(..words[at].len())] = other[0],
            3 => word.iter_mut().filter(|byte| byte.is_ascii_digit()).for_each(|digit| *digit = rng.u8(b'0'..=b'9')),
            4 => return bytes.truncate(rng.usize(..bytes.len())),
            // A word that starts alike often fits the grammar, and so gets further.
            _ => word = words.iter().cycle().skip(rng.usize(..words.len())).find(|w| w[0] == word[0]).unwrap().to_vec(),
        }
        *bytes = [words[..at].concat(), word, words[at + 1..].concat()].concat();
    };
    survives("ll", damage, bezoar_text::read);
}

#[test]
fn damaged_bitcode() {
    let damage = |rng: &mut Rng, bytes: &mut Vec<u8>| {
        let at = rng.usize(..bytes.len());
        match rng.u8(..16) {
            0 => bytes.truncate(at),
            1 | 2 => bytes[at] = rng.u8(..),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    };
    survives("bc", damage, bezoar_bitcode::read);
}

#[test]
fn a_repeated_name_is_made_unique() {
    let mut module = bezoar_text::read(b"define void @f(i8 %a, i8 %b) { ret void }", &ReadOptions::default()).unwrap();
    module.map_bodies(|_, _, body| body.set_unique_name(bezoar_ir::Value::parameter(1), b"a"));
    let read = bezoar_bitcode::read(&bezoar_bitcode::write(&module), &ReadOptions::default()).unwrap();
    assert!(bezoar_text::to_string(&read).contains("(i8 %a, i8 %a1)"));
}

#[test]
fn a_name_that_text_could_not_spell_is_refused() {
    let mut module = bezoar_text::read(b"@g = external global i8", &Default::default()).unwrap();
    let (ty, global) = (module.context.new_struct_type(b"a\0b"), module.context.globals.find(b"g").unwrap());
    module.context.globals[global].ty = ty;
    let error = bezoar_bitcode::read(&bezoar_bitcode::write(&module), &Default::default()).err().unwrap();
    assert!(error.message.contains("null byte"), "{error}");
}
