//! Reads the bitcode that LLVM 14 to 22 write.
//!
//! One thread reads the tables that the whole [`module`] shares. Each block states its length, so the bodies are then
//! found without decoding them, and are read in parallel. Everything gets the position of its record's first byte.

mod archive;
mod attributes;
mod bits;
mod body;
mod calls;
mod constants;
mod debug_info;
mod globals;
mod instructions;
mod metadata;
mod module;
mod operands;
mod reader;
mod record;
mod state;
mod stream;
#[cfg(test)]
mod tests;
mod types;

pub use archive::{Member, archive_members, is_archive};
use std::ops::RangeInclusive;

use bezoar_ir::{Error, ErrorKind, Module, Result};
pub use bezoar_upgrade::ReadOptions;

use self::stream::{Span, Stream};
use crate::codes::{MAGIC, WRAPPER_MAGIC, block, identification};

const OLDEST_RELEASE: u32 = 14;
const NEWEST_RELEASE: u32 = 22;
/// The releases of LLVM whose bitcode we read.
pub const LLVM_RELEASES: RangeInclusive<u32> = OLDEST_RELEASE..=NEWEST_RELEASE;

/// Whether a file starts as bitcode does, with or without a wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// Reads a module, and upgrades what older releases wrote. It has yet to be verified.
///
/// An error has no position, as there is no line to show. Its message names the offset and the producer.
pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Module> {
    if bytes.len() >= (u32::MAX - options.base) as usize {
        return Err(Error::unsupported("the input is larger than the limit of 4 GiB"));
    }
    let (start, bitcode) =
        unwrapped(bytes).ok_or_else(|| Error::unplaced("this is no bitcode, or its wrapper is damaged"))?;
    let stream = Stream::new(bitcode, options.base + start as u32);
    let mut producer = String::new();
    let contents = find_module(&stream, &mut producer);
    if release(&producer).is_some_and(|release| release > NEWEST_RELEASE) {
        return Err(other_release(&producer));
    }
    let is_ours = producer.as_bytes() == crate::write::PRODUCER;
    let module = contents.and_then(|(span, strings)| module::read(stream, &span, strings, (options, is_ours)));
    let (mut module, has_removed_expressions) = module.map_err(|error| describe(&error, &producer, options.base))?;
    bezoar_upgrade::finish(&mut module, has_removed_expressions)?;
    Ok(module)
}

/// The bitcode in a file, and where it starts. A wrapper holds a version, and then that offset and the size.
fn unwrapped(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize);
    let (start, size) = if bytes.starts_with(WRAPPER_MAGIC) { (word(2)?, word(3)?) } else { (0, bytes.len()) };
    Some((start, bytes.get(start..start + size).filter(|bitcode| bitcode.starts_with(MAGIC))?))
}

/// Finds the module and its table of strings, and notes who wrote them.
fn find_module<'a>(stream: &Stream<'a>, producer: &mut String) -> Result<(Span, &'a [u8])> {
    let (mut module, mut strings) = (None, None);
    for span in stream.top_level()? {
        match span.id {
            block::IDENTIFICATION => stream.records(&span, |record| match (record.code, record.fields) {
                (identification::PRODUCER, name) => {
                    *producer = record::bytes(name).escape_ascii().to_string();
                    Ok(())
                }
                (identification::EPOCH, &[epoch]) if epoch != 0 => Err(record::unknown("epoch of the format", epoch)),
                _ => Ok(()),
            })?,
            block::MODULE if module.is_some() => {
                return Err(Error::unsupported("the file holds a second module")
                    .or_at(stream.position(span.bits.start))
                    .with_help("take one out with `llvm-modextract`, or build without `-fsplit-lto-unit`"));
            }
            block::MODULE => module = Some(span),
            block::STRING_TABLE => strings = Some(stream.blob(&span)?),
            _ => {}
        }
    }
    let missing = |what: &str| Error::new(stream.position(usize::MAX), format!("the file ends without {what}"));
    Ok((module.ok_or_else(|| missing("a module"))?, strings.ok_or_else(|| missing("a table of strings"))?))
}

/// The release of LLVM in a producer's name, such as `LLVM22.1.2-rust-1.95.0-stable`.
fn release(producer: &str) -> Option<u32> {
    producer.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
}

fn other_release(producer: &str) -> Error {
    let message =
        format!("this bitcode was written by {producer}, and we read LLVM {OLDEST_RELEASE} to {NEWEST_RELEASE}");
    Error::unsupported(message).with_help("have its producer write text, with `-S -emit-llvm` or `llvm-dis`")
}

/// Moves an error's position into its message.
fn describe(error: &Error, producer: &str, base: u32) -> Error {
    if release(producer).is_some_and(|release| release < OLDEST_RELEASE) {
        return other_release(producer);
    }
    let offset = error.position.offset().map_or(0, |offset| offset - base);
    let origin = if producer.is_empty() { String::new() } else { format!(" from {producer}") };
    let described =
        Error::unplaced(format!("cannot read the bitcode{origin} at byte {offset}: {error}")).with_kind(error.kind);
    match &error.help {
        Some(help) => described.with_help(help),
        None if error.kind == ErrorKind::BadInput => described.with_help("the file may be damaged; make it again"),
        None => described,
    }
}
