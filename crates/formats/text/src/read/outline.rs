//! The first pass, over the top level of a module. It defines all names, and skips bodies and metadata, noting where
//! they are for the second pass.

use std::ops::Range;

use bezoar_ir::{
    AttributeKind, Context, DataLayout, Error, Global, GlobalData, GlobalKind, Intrinsic, Position, Result, Type,
};
use bezoar_upgrade::{Nesting, ReadOptions};
use memchr::{memchr, memmem};
use rustc_hash::FxHashMap;

use super::Skipping;
use super::parser::{Findings, Parser, Scope};
use super::symbols::{AttributeDraft, Symbols, undefined_global, undefined_type};

/// About how many bytes of metadata one thread takes at a time.
const NODE_RUN_BYTES: usize = 1 << 18;

#[derive(Default)]
pub(super) struct Outline {
    pub symbols: Symbols,
    pub findings: Findings,
    pub node_runs: Vec<NodeRun>,
    pub named_metadata: Vec<usize>,
    pub attachments: Vec<(Global, usize)>,
    pub bodies: Vec<BodyText>,
}

/// Definitions of numbered metadata, with nothing between them.
pub(super) struct NodeRun {
    pub text: Range<usize>,
    pub count: usize,
}

pub(super) struct BodyText {
    pub function: Global,
    /// Where each parameter's name is, or would be.
    pub parameter_names: Vec<usize>,
    /// From the opening brace to the token after the closing one.
    pub text: Range<usize>,
}

/// What the top level has stated so far. The context is shared meanwhile, so it can only take this at the end.
#[derive(Default)]
pub(super) struct TopLevel {
    pub outline: Outline,
    pub order: Vec<Global>,
    /// The definitions of globals that have placeholders.
    pub late_definitions: Vec<(Global, GlobalData)>,
    pub attributes: Vec<(Global, AttributeDraft)>,
    /// The least number that an unnamed global may still have.
    pub next_number: u32,
    header: Header,
    types: Vec<(Type, Position)>,
    nesting: Nesting,
}

#[derive(Default)]
struct Header {
    source_filename: Option<Box<[u8]>>,
    triple: String,
    layout: DataLayout,
    assembly: Vec<u8>,
    assembly_position: Position,
}

impl Header {
    fn apply(&self, context: &mut Context, options: &ReadOptions) {
        context.identifier = options.identifier.as_bytes().into();
        context.source_filename = self.source_filename.as_ref().unwrap_or(&context.identifier).clone();
        context.triple.clone_from(&self.triple);
        context.set_data_layout(self.layout.clone());
        context.assembly.clone_from(&self.assembly);
        context.assembly_position = self.assembly_position;
        bezoar_upgrade::settle_target(context, options);
    }
}

pub(super) fn read(context: &mut Context, source: &[u8], options: &ReadOptions, skipping: Skipping) -> Result<Outline> {
    const BYTE_ORDER_MARK: &str = "\u{feff}";
    let (mut top, mut symbols) = (TopLevel::default(), Symbols::default());

    // The data layout comes first, as it decides the address spaces of what follows.
    let mut parser = Parser::new(source, options.base, context, Scope::Closed(&symbols));
    parser.seek(if parser.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    while parser.header_line(&mut top.header)? {}
    let start = parser.at;
    top.header.apply(context, options);

    let mut parser = Parser::new(source, options.base, context, Scope::Open(&mut symbols));
    parser.at = start;
    while !parser.is_at_end() {
        parser.entity(&mut top, skipping)?;
    }
    top.outline.findings = parser.findings;
    top.header.apply(context, options);
    top.finish(context, symbols)
}

impl TopLevel {
    fn finish(self, context: &mut Context, mut symbols: Symbols) -> Result<Outline> {
        if let Some((name, position)) = symbols.types.first_undefined() {
            return Err(undefined_type(&name, position));
        }
        if let Some((name, position)) = symbols.globals.first_undefined() {
            return Err(undefined_global(&name, position));
        }
        if let Some((name, position)) = symbols.comdat_names.first_undefined() {
            return Err(Error::new(position, format!("the comdat `${name}` is not defined")));
        }
        let mut nesting = Nesting::default();
        for &(ty, position) in &self.types {
            nesting.check(context, ty).map_err(|error| error.or_at(position))?;
        }
        for (global, mut data) in self.late_definitions {
            let intrinsic = Intrinsic::from_name(data.name());
            if let Some(function) = data.as_function_mut() {
                function.intrinsic = intrinsic;
            }
            context.globals[global] = data;
        }
        apply_attributes(context, &symbols, self.attributes);
        context.globals.set_order(self.order);
        context.comdats = std::mem::take(&mut symbols.comdats);
        context.metadata.reserve(symbols.nodes.count());
        Ok(Outline { symbols, ..self.outline })
    }
}

fn apply_attributes(context: &mut Context, symbols: &Symbols, drafts: Vec<(Global, AttributeDraft)>) {
    let mut groups = FxHashMap::default();
    for (global, draft) in drafts {
        let group = draft.only_group();
        // A function's alignment is written like an attribute.
        let resolve = || {
            let mut attributes = draft.resolve(symbols);
            let align = attributes.align();
            attributes.remove(AttributeKind::Align);
            (context.attribute_set(&attributes), align)
        };
        let (set, align) = match group {
            Some(group) => *groups.entry(group).or_insert_with(resolve),
            None => resolve(),
        };
        let list = context.globals[global].as_function().map(|function| {
            let others = context.attribute_list_data(function.attributes);
            context.attribute_list(set, others.result, &others.parameters)
        });
        let data = &mut context.globals[global];
        data.align = data.align.or(align);
        match &mut data.kind {
            GlobalKind::Function(function) => function.attributes = list.unwrap_or_default(),
            GlobalKind::Variable(variable) => variable.attributes = set,
            GlobalKind::Alias(_) | GlobalKind::IndirectFunction(_) => {}
        }
    }
}

impl Parser<'_> {
    fn entity(&mut self, top: &mut TopLevel, skipping: Skipping) -> Result<()> {
        let start = self.at;
        match self.peek() {
            b'!' if self.is_at_metadata_name() => {
                top.outline.named_metadata.push(start);
                self.metadata_name()?;
                self.expect(b'=')?;
                self.skip_node()
            }
            b'!' => self.skip_node_run(skipping).map(|run| top.outline.node_runs.push(run)),
            b'@' => self.variable_or_alias(top),
            b'$' => self.comdat_definition(),
            b'^' => self.skip_summary_entry(),
            b'%' => {
                let ty = self.type_definition()?;
                top.types.push((ty, self.position(start)));
                // Other names than those of structs vanish, so what they nest is in use before the final check.
                match self.context.as_struct(ty) {
                    Some(_) => Ok(()),
                    None => top.nesting.check(self.context, ty).map_err(|error| error.or_at(self.position(start))),
                }
            }
            _ if self.eat_word("define") => self.function_definition(top, start, skipping),
            _ if self.eat_word("declare") => self.function_declaration(top, start),
            _ if self.eat_word("attributes") => self.attribute_group(),
            _ if self.is_at_word("uselistorder") || self.is_at_word("uselistorder_bb") => self.skip_use_list_order(),
            _ if self.header_line(&mut top.header)? => Ok(()),
            _ => Err(self.expected("a function, a global, a type or metadata")),
        }
    }

    /// Reads a statement about the module as a whole, if one comes next.
    fn header_line(&mut self, header: &mut Header) -> Result<bool> {
        let position = self.position(self.at);
        if self.eat_word("source_filename") {
            self.expect(b'=')?;
            header.source_filename = Some(self.string()?.into());
        } else if self.eat_word("module") {
            self.expect_word("asm")?;
            header.assembly_position = header.assembly_position.or(position);
            header.assembly.extend_from_slice(&self.string()?);
            if header.assembly.last().is_some_and(|&last| last != b'\n') {
                header.assembly.push(b'\n');
            }
        } else if self.eat_word("deplibs") {
            self.expect(b'=')?;
            self.expect(b'[')?;
            self.list(b']', |parser| parser.string().map(drop))?;
        } else if self.eat_word("target") {
            let is_triple = self.eat_word("triple");
            if !is_triple && !self.eat_word("datalayout") {
                return Err(self.expected("`triple` or `datalayout`"));
            }
            self.expect(b'=')?;
            let (start, text) = (self.at, self.string()?);
            let text = str::from_utf8(&text).map_err(|_| self.error(start, "this is not UTF-8"))?;
            match is_triple {
                true => header.triple = text.to_owned(),
                false => header.layout = DataLayout::parse(text).map_err(|cause| self.error(start, cause))?,
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn skip_node_run(&mut self, skipping: Skipping) -> Result<NodeRun> {
        let (start, mut count) = (self.at, 0);
        while count == 0 || self.peek() == b'!' && !self.is_at_metadata_name() && self.at - start < NODE_RUN_BYTES {
            let at = self.at;
            self.expect(b'!')?;
            let number = self.unsigned()?;
            let is_new = self.symbols.defining().nodes.add(number);
            if !is_new {
                return Err(self.error(at, format_args!("`!{number}` is defined twice")));
            }
            count += 1;
            if skipping == Skipping::ByLines {
                self.seek(memchr(b'\n', &self.source[self.at..]).map_or(self.source.len(), |end| self.at + end + 1));
            } else {
                self.expect(b'=')?;
                self.skip_node()?;
            }
        }
        Ok(NodeRun { text: start..self.at, count })
    }

    /// Passes a metadata node, or a reference to one.
    pub fn skip_node(&mut self) -> Result<()> {
        self.eat_word("metadata");
        self.eat_word("distinct");
        if self.is_at_metadata_name() {
            self.skip_token()?;
        } else {
            self.expect(b'!')?;
        }
        if self.peek().is_ascii_digit() { self.skip_token() } else { self.skip_group() }
    }

    pub fn skip_body(&mut self, skipping: Skipping) -> Result<Range<usize>> {
        let start = self.at;
        if self.peek() != b'{' {
            return Err(self.expected("`{`"));
        }
        if skipping == Skipping::ByLines {
            let length = memmem::find(&self.source[start..], b"\n}")
                .ok_or_else(|| self.error(start, "no line starts with this body's closing brace"))?;
            self.seek(start + length + 2);
        } else {
            self.skip_group()?;
        }
        Ok(start..self.at)
    }

    /// A summary for ThinLTO describes the module, and is no part of it.
    fn skip_summary_entry(&mut self) -> Result<()> {
        self.skip_token()?;
        self.expect(b'=')?;
        self.skip_token()?;
        self.expect(b':')?;
        if self.peek() == b'(' { self.skip_group() } else { self.skip_token() }
    }

    /// We keep no lists of uses, so their order means nothing.
    pub fn skip_use_list_order(&mut self) -> Result<()> {
        while !(self.eat(b',') && self.peek() == b'{') {
            if matches!(self.peek(), b'{' | b'(') { self.skip_group()? } else { self.skip_token()? }
        }
        self.skip_group()
    }
}
