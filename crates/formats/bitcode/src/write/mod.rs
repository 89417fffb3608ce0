//! Writes bitcode as LLVM 22 reads it.
//!
//! One thread numbers what the module shares; the bodies are then written in parallel.

mod body;
mod constants;
mod fields;
mod globals;
mod instructions;
mod metadata;
mod numbering;
mod references;
pub(crate) mod stream;
mod tables;

use bezoar_ir::{Constant, Module};
use rayon::prelude::*;

use self::constants::ConstantWriter;
use self::numbering::Numbering;
use self::stream::Stream;
use crate::codes::{MODULE_VERSION, block, identification, module};

/// Says which release's format this is, in the way that readers expect.
pub(crate) const PRODUCER: &[u8] = b"LLVM22.1.0-bezoar";
const STRING_TABLE_BLOB: u32 = 1;

/// The bitcode of a verified module.
pub fn write(module: &Module) -> Vec<u8> {
    let (numbering, context) = (Numbering::new(module), &module.context);
    let (mut file, mut stream) = (Stream::outermost(), Stream::new());
    file.fill_block(block::IDENTIFICATION, |stream| {
        stream.text(identification::PRODUCER, PRODUCER);
        stream.record(identification::EPOCH, &[0]);
    });
    stream.record(module::VERSION, &[MODULE_VERSION]);
    let header = [
        (module::TRIPLE, context.triple.as_bytes()),
        (module::DATA_LAYOUT, context.data_layout().text().as_bytes()),
        (module::ASSEMBLY, &context.assembly),
    ];
    header.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(code, text)| stream.text(code, text));
    stream.text(module::SOURCE_FILENAME, &context.source_filename);
    numbering.write_tables(&mut stream);
    let strings = globals::write(&numbering, &mut stream);
    stream.fill_block(block::CONSTANTS, |stream| {
        let constants = numbering.values.items[numbering.globals.len()..].iter().map(|&constant| (constant, None));
        ConstantWriter { numbering: &numbering, number_of: |constant: Constant| numbering.values.of(constant) }
            .write(stream, constants);
    });
    let write_body = |&(global, body): &(_, _)| body::write(&numbering, global, body);
    let write_bodies = || module.definitions().par_iter().map(write_body).collect::<Vec<_>>();
    let (bodies, ()) =
        rayon::join(write_bodies, || stream.fill_block(block::METADATA, |stream| numbering.write_metadata(stream)));
    bodies.into_iter().for_each(|body| stream.block(block::FUNCTION, body));
    file.block(block::MODULE, stream);
    file.fill_block(block::STRING_TABLE, |stream| stream.blob(STRING_TABLE_BLOB, &[], &strings));
    file.into_bytes()
}
