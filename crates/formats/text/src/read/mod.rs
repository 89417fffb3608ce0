//! Reads the textual form.
//!
//! One thread reads the [`outline`] of the module: its types, globals and attribute groups. It only notes where
//! metadata nodes and bodies are. Once all names are known, those pieces are read in parallel.
//!
//! The outline first guesses that the text is laid out as compilers print it, so that it can find the end of a piece
//! without reading it. Whoever reads the piece checks the guess. After any error the text is read again without
//! guessing and in order, so neither the module nor the error depends on the layout or on the number of threads.

mod attributes;
mod body;
mod body_state;
mod calls;
mod constants;
mod debug_info;
mod globals;
mod instructions;
mod locals;
mod memory;
mod metadata;
mod numbers;
mod outline;
mod parser;
mod pieces;
mod symbols;
mod tokens;
mod types;

use bezoar_ir::{Error, Module, Position, Result};
pub use bezoar_upgrade::ReadOptions;

/// How the outline finds the end of a piece.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Skipping {
    /// A metadata node ends with its line, and a body at the first `}` that starts a line.
    ByLines,
    ByTokens,
}

/// Reads a module, and upgrades older spellings. It has yet to be verified.
pub fn read(source: &[u8], options: &ReadOptions) -> Result<Module> {
    if source.len() >= (u32::MAX - options.base) as usize {
        return Err(Error::unsupported("the input is larger than the limit of 4 GiB").or_at(Position::at(options.base)));
    }
    let attempt = |skipping| {
        let mut module = Module::default();
        let outline = outline::read(&mut module.context, source, options, skipping)?;
        let has_removed_expressions = pieces::read(&mut module, source, options.base, outline, skipping)?;
        Ok::<_, Error>((module, has_removed_expressions))
    };
    let (mut module, has_removed_expressions) = attempt(Skipping::ByLines).or_else(|_| attempt(Skipping::ByTokens))?;
    bezoar_upgrade::finish(&mut module, has_removed_expressions)?;
    Ok(module)
}
