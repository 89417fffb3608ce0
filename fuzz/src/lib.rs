//! What every fuzzed input goes through. An error is fine; a panic, a hang or an invalid result is a finding.

use bezoar_codegen::{Options, Output};
use bezoar_ir::{Module, Result};
use bezoar_opt::Level;
use bezoar_text::ReadOptions;

const TRIPLES: [&str; 6] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-unknown-linux-gnu",
    "bpfel",
    "thumbv7-unknown-linux-gnueabihf",
    "thumbv7m-none-eabi",
    "thumbv7-apple-ios",
];

/// Keeps all work on the fuzzer's thread, so that coverage depends on the input alone.
pub fn start() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("it is the first pool");
}

/// The input's length chooses the target and the options.
pub fn exercise(input: &[u8], read: fn(&[u8], &ReadOptions) -> Result<Module>) {
    let (triple, choices) = (TRIPLES[input.len() % TRIPLES.len()], input.len() / TRIPLES.len());
    let Ok(mut module) = read(input, &ReadOptions { triple: Some(triple.into()), ..ReadOptions::default() }) else {
        return;
    };
    if !bezoar_ir::verify(&module).is_empty() {
        return;
    }
    hold_round_trips(&module);
    if choices & 1 != 0 {
        if bezoar_driver::optimise(&mut module, Level::O2).is_err() {
            return;
        }
        assert_valid(&module, "the optimised module");
    }
    let output = if choices & 4 != 0 { Output::Assembly } else { Output::Object };
    _ = bezoar_driver::compile(&mut module, &Options { optimises: choices & 2 != 0, output, ..Options::default() });
}

fn hold_round_trips(module: &Module) {
    let text = bezoar_text::read(bezoar_text::to_string(module).as_bytes(), &ReadOptions::default());
    assert_valid(&text.expect("we read our own text"), "our own text");
    let bitcode = bezoar_bitcode::read(&bezoar_bitcode::write(module), &ReadOptions::default());
    assert_valid(&bitcode.expect("we read our own bitcode"), "our own bitcode");
}

fn assert_valid(module: &Module, what: &str) {
    if let Some(error) = bezoar_ir::verify(module).first() {
        panic!("{what} is invalid: {error}");
    }
}
