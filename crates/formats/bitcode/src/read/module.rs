//! The module block. Its parts are found first, and are then read in the order in which they need each other.

use bezoar_ir::{AttributeKind, AttributeList, Block, Context, DataLayout, Error, Global, Id, Module, Result};
use bezoar_upgrade::ReadOptions;
use rayon::prelude::*;

use super::body::ReadBody;
use super::globals::{self, GlobalReader, Globals};
use super::reader::{Findings, Reader, Tables};
use super::record::{self, Records, unknown};
use super::state::Shared;
use super::stream::{Entry, Span, Stream};
use super::{attributes, types};
use crate::codes::block;

/// A module below this size is not worth sharing out.
const PARALLEL_BITS: usize = 1 << 17;

#[derive(Default)]
struct Parts {
    records: Records,
    blocks: Vec<Span>,
    bodies: Vec<Span>,
}

impl Parts {
    fn blocks(&self, id: u32) -> impl Iterator<Item = &Span> {
        self.blocks.iter().filter(move |span| span.id == id)
    }
}

/// Also returns whether the module has constant expressions that the language has removed.
pub(super) fn read(
    mut stream: Stream<'_>,
    span: &Span,
    strings: &[u8],
    (options, is_ours): (&ReadOptions, bool),
) -> Result<(Module, bool)> {
    let mut parts = Parts::default();
    stream.entries(span, |entry| {
        match entry {
            Entry::Record(record) => drop(parts.records.push(record)),
            Entry::Block(inner) if inner.id == block::FUNCTION => parts.bodies.push(inner),
            Entry::Block(inner) => parts.blocks.push(inner),
        }
        Ok(())
    })?;
    parts.blocks(block::INFO).try_for_each(|span| stream.inherit(span))?;

    let mut module = Module::default();
    let context = &mut module.context;
    read_header(context, &parts.records, (options, is_ours))?;
    let tables = read_tables(&stream, &parts, context, is_ours)?;
    let mut reader = GlobalReader { context, tables: &tables, strings, globals: Globals::default() };
    parts.records.try_for_each(|record| reader.record(record))?;
    let globals = reader.globals;
    let (shared, mut findings) = read_shared(&stream, &parts, context, &tables, &globals)?;
    if globals.defined.len() != parts.bodies.len() {
        let message = format!("there are {} bodies for {} definitions", parts.bodies.len(), globals.defined.len());
        return Err(Error::new(stream.position(span.bits.end), message));
    }

    let jobs = globals.defined.par_iter().zip(&parts.bodies);
    let jobs = jobs.with_min_len(if span.bits.len() < PARALLEL_BITS { usize::MAX } else { 1 });
    let new_reader = || Reader::new(&stream, context, &tables, &shared);
    let bodies: Vec<_> = jobs.map_init(new_reader, |reader, (&function, span)| reader.body(function, span)).collect();
    for (&function, body) in globals.defined.iter().zip(bodies) {
        add_body(&mut module, function, body?, &mut findings);
    }
    resolve_block_addresses(&mut module, &mut findings)?;
    if !is_ours {
        bezoar_upgrade::rename_use_marker(&mut module.context);
        if tables
            .attribute_lists
            .iter()
            .any(|&list| module.context.function_attributes(list).has(AttributeKind::StrictFp))
        {
            bezoar_upgrade::relax_strict_calls(&mut module);
        }
    }
    Ok((module, findings.has_removed_expressions))
}

fn read_header(context: &mut Context, records: &Records, (options, is_ours): (&ReadOptions, bool)) -> Result<()> {
    context.identifier = options.identifier.as_bytes().into();
    context.source_filename = context.identifier.clone();
    let mut layout = String::new();
    records.try_for_each(|record| globals::read_header(context, &mut layout, record))?;
    // What we stored is what its text stated.
    let layout = if is_ours { layout } else { bezoar_upgrade::upgraded_layout(&layout, &context.triple) };
    context.set_data_layout(DataLayout::parse(&layout).map_err(Error::unplaced)?);
    bezoar_upgrade::settle_target(context, options);
    Ok(())
}

fn read_tables(stream: &Stream<'_>, parts: &Parts, context: &Context, is_ours: bool) -> Result<Tables> {
    let mut tables = Tables { is_ours, attribute_lists: vec![AttributeList::EMPTY], ..Tables::default() };
    let mut groups = attributes::Groups::default();
    for span in parts.blocks(block::TYPES) {
        tables.types = types::read(stream, span, context)?;
    }
    for span in parts.blocks(block::ATTRIBUTE_GROUPS) {
        groups = attributes::read_groups(stream, span, context, &tables)?;
    }
    let lists = [block::ATTRIBUTE_LISTS, block::BUNDLE_TAGS, block::SYNC_SCOPES, block::ATTACHMENT_KINDS];
    for span in parts.blocks.iter().filter(|span| lists.contains(&span.id)) {
        stream.records(span, |mut record| {
            match span.id {
                block::ATTRIBUTE_LISTS => tables.attribute_lists.push(attributes::read_list(context, &groups, record)?),
                block::BUNDLE_TAGS => tables.bundle_tags.push(context.intern(&record::bytes(record.fields))),
                block::SYNC_SCOPES => {
                    let scope = context.sync_scope(&record::bytes(record.fields));
                    tables
                        .sync_scopes
                        .push(scope.ok_or_else(|| Error::unsupported("a module can have at most 256 scopes"))?);
                }
                _ => {
                    let (number, name) = (record.next()?, record::bytes(record.fields));
                    tables.attachment_kinds.insert(number, context.metadata.attachment_kind(&name, record.position));
                }
            }
            Ok(())
        })?;
    }
    Ok(tables)
}

/// Reads the module's constants and metadata.
fn read_shared(
    stream: &Stream<'_>,
    parts: &Parts,
    context: &mut Context,
    tables: &Tables,
    globals: &Globals,
) -> Result<(Shared, Findings)> {
    let nothing = Shared::default();
    let mut reader = Reader::new(stream, context, tables, &nothing);
    reader.values.own.clone_from(&globals.values);
    parts.blocks(block::CONSTANTS).try_for_each(|span| reader.constants(span))?;
    parts.blocks(block::METADATA).try_for_each(|span| reader.metadata_block(span))?;
    let Reader { values, metadata, findings, .. } = { reader };
    let (shared, outside) = metadata.into_shared(values.own);
    context.metadata.named = outside.named;
    outside
        .attachments
        .into_iter()
        .for_each(|(global, attachment)| context.globals[global].attachments.push(attachment));
    globals.fill_in(context, &shared.values)?;
    Ok((shared, findings))
}

fn add_body(module: &mut Module, function: Global, read: ReadBody, findings: &mut Findings) {
    module.define(function, read.body);
    module.context.globals[function].attachments.extend(read.attachments);
    findings.block_addresses.extend(read.findings.block_addresses);
    findings.has_removed_expressions |= read.findings.has_removed_expressions;
}

fn resolve_block_addresses(module: &mut Module, findings: &mut Findings) -> Result<()> {
    findings.block_addresses.sort_unstable_by_key(|&(function, number, _, position)| (function, number, position));
    findings.block_addresses.dedup_by_key(|&mut (function, number, ..)| (function, number));
    for &(function, number, label, position) in &findings.block_addresses {
        let body = module.bodies[function].as_mut().filter(|body| number < body.block_id_count() as u64);
        let body = body.ok_or_else(|| unknown("block", number).or_at(position))?;
        body.addressed_blocks.push((label, Block::new(number as usize)));
    }
    Ok(())
}
