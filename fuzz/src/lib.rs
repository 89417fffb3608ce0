//! What every fuzzed input goes through. An error is fine; an internal error, a hang or an invalid result is a finding.

use std::num::NonZeroUsize;

use bezoar_driver::{ErrorKind, Level, Module, Options, Output, Result, Session};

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
    bezoar_driver::start_threads(Some(NonZeroUsize::MIN)).expect("they are the first threads");
}

/// Takes text or bitcode. Its length chooses the target and the options.
pub fn exercise(input: &[u8]) {
    let choices = input.len() / TRIPLES.len();
    let options = Options {
        triple: Some(TRIPLES[input.len() % TRIPLES.len()].into()),
        output: if choices & 4 != 0 { Output::Assembly } else { Output::Object },
        ..Options::default()
    };
    let level = if choices & 2 != 0 { Level::O2 } else { Level::O0 };
    if let Err(error) = compile(Session::new(options, drop), input, choices & 1 != 0, level) {
        assert!(error.kind != ErrorKind::Internal, "{error:?}");
    }
}

fn compile(mut session: Session, input: &[u8], optimises: bool, level: Level) -> Result<Vec<u8>> {
    let mut module = session.parse("input", input.into())?;
    hold_round_trips(&session, &module)?;
    if optimises {
        session.optimise(&mut module)?;
        session.verify(&module).expect("the optimised module is valid");
    }
    session.options.level = level;
    session.compile(&mut module)
}

fn hold_round_trips(session: &Session, module: &Module) -> Result<()> {
    let mut reader = Session::new(Options::default(), drop);
    reader.parse("text", session.to_text(module)?.into()).expect("we read our own text");
    reader.parse("bitcode", session.to_bitcode(module)?).expect("we read our own bitcode");
    Ok(())
}
