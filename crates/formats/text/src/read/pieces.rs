//! The second pass. It reads the bodies and the metadata that the first pass skipped, in parallel, and puts the module
//! together.

use std::cmp::Reverse;

use bezoar_ir::{Attachment, Block, Context, Error, Global, Module, NamedMetadata, Position, Result, Text};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Skipping;
use super::body::ReadBody;
use super::outline::Outline;
use super::parser::{Findings, Parser, Scope};
use super::symbols::{Name, label_key};

/// Text below this size is not worth sharing out.
const PARALLEL_BYTES: usize = 1 << 16;

/// Returns whether the text has constant expressions that the language has removed.
pub(super) fn read(
    module: &mut Module,
    source: &[u8],
    base: u32,
    outline: Outline,
    skipping: Skipping,
) -> Result<bool> {
    let Outline { symbols, mut findings, node_runs, named_metadata, attachments, bodies } = outline;
    let new_parser = || Parser::new(source, base, &module.context, Scope::Closed(&symbols));
    let parallel = skipping == Skipping::ByLines && source.len() >= PARALLEL_BYTES;

    read_each(&node_runs, parallel, new_parser, &mut findings, Parser::node_run)?;
    let named = read_each(&named_metadata, false, new_parser, &mut findings, |parser, &at| parser.named_metadata(at))?;
    let attachments = read_each(&attachments, false, new_parser, &mut findings, |parser, &(global, at)| {
        parser.at = at;
        Ok((global, parser.attachment()?))
    })?;
    let read_bodies = read_each(&bodies, parallel, new_parser, &mut findings, Parser::body)?;

    add_metadata(&mut module.context, named, attachments);
    let mut numbered_blocks = FxHashMap::default();
    for (text, ReadBody { body, personality, block_numbers }) in bodies.iter().zip(read_bodies) {
        module.define(text.function, body);
        if let Some(function) = module.context.globals[text.function].as_function_mut() {
            function.personality = function.personality.or(personality);
        }
        if !findings.block_addresses.is_empty() {
            numbered_blocks.insert(text.function, block_numbers);
        }
    }
    resolve_block_addresses(module, &findings.block_addresses, &numbered_blocks)?;
    order_undeclared(&mut module.context, &mut findings.undeclared);
    Ok(findings.has_removed_expressions)
}

/// Orders the intrinsics that were only called as LLVM does: by their names as written, and then the last called first.
fn order_undeclared(context: &mut Context, calls: &mut [(Global, Position, Text)]) {
    calls.iter().rev().for_each(|&(global, position, _)| context.globals[global].position = position);
    calls.sort_by_key(|&(_, position, name)| (context.text(name), Reverse(position.offset())));
    let mut seen = FxHashSet::default();
    let called: Vec<Global> = calls.iter().map(|call| call.0).filter(|&global| seen.insert(global)).collect();
    let stated = context.globals.in_order().into_iter().filter(|global| !seen.contains(global));
    context.globals.set_order(stated.chain(called).collect());
}

fn read_each<'a, Piece: Sync, Output: Send>(
    pieces: &[Piece],
    parallel: bool,
    new_parser: impl Fn() -> Parser<'a> + Send + Sync,
    findings: &mut Findings,
    read: impl Fn(&mut Parser<'a>, &Piece) -> Result<Output> + Sync,
) -> Result<Vec<Output>> {
    let read_one = |parser: &mut Parser<'a>, piece| Ok((read(parser, piece)?, std::mem::take(&mut parser.findings)));
    let results: Result<Vec<_>> = if parallel {
        pieces.par_iter().map_init(new_parser, read_one).collect()
    } else {
        let mut parser = new_parser();
        pieces.iter().map(|piece| read_one(&mut parser, piece)).collect()
    };
    let mut outputs = Vec::with_capacity(pieces.len());
    for (output, found) in results? {
        findings.merge(found);
        outputs.push(output);
    }
    Ok(outputs)
}

fn add_metadata(context: &mut Context, named: Vec<NamedMetadata>, attachments: Vec<(Global, Attachment)>) {
    let mut indices = FxHashMap::default();
    let all = &mut context.metadata.named;
    for list in named {
        let index = *indices.entry(list.name.clone()).or_insert(all.len());
        match all.get_mut(index) {
            Some(earlier) => earlier.operands.extend(list.operands),
            None => all.push(list),
        }
    }
    for (global, attachment) in attachments {
        context.globals[global].attachments.push(attachment);
    }
}

fn resolve_block_addresses(
    module: &mut Module,
    addresses: &[(Global, Name<'_>, Position)],
    numbered_blocks: &FxHashMap<Global, Vec<(u32, Block)>>,
) -> Result<()> {
    let mut functions = FxHashMap::<Global, FxHashMap<Name<'static>, Option<Block>>>::default();
    for (function, name, position) in addresses {
        let missing = || {
            let function = module.context.globals[*function].display_name();
            Error::new(*position, format!("`{function}` has no block `%{name}`"))
        };
        let body = module.bodies[*function].as_mut().ok_or_else(missing)?;
        let blocks = functions.entry(*function).or_insert_with(|| {
            let named = body.blocks().map(|block| (Name::Text(body.name(block).to_vec().into()), Some(block)));
            let numbered = numbered_blocks[function].iter().map(|&(number, block)| (Name::Number(number), Some(block)));
            named.filter(|(name, _)| !name.is_empty()).chain(numbered).collect()
        });
        if let Some(block) = blocks.get_mut(&name.clone().into_owned()).ok_or_else(missing)?.take() {
            body.addressed_blocks.push((label_key(&module.context, name), block));
        }
    }
    Ok(())
}
