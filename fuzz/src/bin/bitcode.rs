//! The bitcode reader, and all that follows it.
#![no_main]

libfuzzer_sys::fuzz_target!(init: bezoar_fuzz::start(), |input: &[u8]| bezoar_fuzz::exercise(input));
