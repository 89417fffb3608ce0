//! Metadata: references, tuples, strings, and the definitions of numbered and named metadata.

use bezoar_ir::{Attachment, AttachmentKind, DebugKind, Metadata, MetadataKind, NamedMetadata, Result, Type};
use smallvec::SmallVec;

use super::outline::NodeRun;
use super::parser::Parser;

impl Parser<'_> {
    pub fn node_run(&mut self, run: &NodeRun) -> Result<()> {
        let mut writer = self.context.metadata.writer();
        self.at = run.text.start;
        for _ in 0..run.count {
            let position = self.position(self.at);
            self.expect(b'!')?;
            let id = self.numbered_node()?;
            self.expect(b'=')?;
            self.eat_word("metadata");
            let distinct = self.eat_word("distinct");
            self.node_contents(|kind| writer.define(id, kind, distinct, position))?;
        }
        if self.at == run.text.end { Ok(()) } else { Err(self.expected("the end of the node")) }
    }

    /// `!name = !{...}`
    pub fn named_metadata(&mut self, at: usize) -> Result<NamedMetadata> {
        self.at = at;
        let (name, mut operands) = (self.metadata_name()?.into(), Vec::new());
        for punctuation in *b"=!{" {
            self.expect(punctuation)?;
        }
        self.list(b'}', |parser| parser.node().map(|node| operands.push(node)))?;
        Ok(NamedMetadata { name, operands, position: self.position(at) })
    }

    /// `!name !node`
    #[inline]
    pub fn attachment(&mut self) -> Result<Attachment> {
        let kind = if self.eat_text("!dbg ") {
            AttachmentKind::DBG
        } else if self.eat_text("!tbaa ") {
            AttachmentKind::TBAA
        } else {
            let position = self.position(self.at);
            self.context.metadata.attachment_kind(&self.metadata_name()?, position)
        };
        Ok(Attachment { kind, node: self.node()? })
    }

    /// The number after a `!`.
    #[inline(always)]
    fn numbered_node(&mut self) -> Result<Metadata> {
        let (start, number) = (self.at, self.unsigned()?);
        self.symbols.nodes.get(number).ok_or_else(|| self.error(start - 1, format_args!("`!{number}` is not defined")))
    }

    #[inline(always)]
    fn is_at_node_number(&self) -> bool {
        self.peek() == b'!' && self.byte_at(self.at + 1).is_ascii_digit()
    }

    /// A node, by its number or in place.
    #[inline]
    pub fn node(&mut self) -> Result<Metadata> {
        if !self.is_at_node_number() {
            return self.node_in_place();
        }
        self.at += 1;
        self.numbered_node()
    }

    fn node_in_place(&mut self) -> Result<Metadata> {
        let table = &self.context.metadata;
        if self.starts_with("!DIExpression(") {
            return self.shared_expression();
        }
        let start = self.at;
        if self.eat(b'!') && self.peek().is_ascii_digit() {
            return self.numbered_node();
        }
        self.at = start;
        self.nested(|parser| parser.node_contents(|kind| table.intern(kind)))
    }

    /// Reads what a node holds, and hands it to `finish`.
    #[inline]
    fn node_contents<T>(&mut self, finish: impl FnOnce(MetadataKind<'_>) -> T) -> Result<T> {
        if self.peek() != b'!' {
            return Err(self.expected("a metadata node"));
        }
        let start = self.at;
        self.seek(start + 1);
        let kind = if self.eat_word("DILocation") {
            DebugKind::Location
        } else if self.peek() == b'{' {
            return Ok(finish(MetadataKind::Tuple(&self.tuple_operands()?)));
        } else if self.eat_word("DIExpression") {
            return Ok(finish(MetadataKind::Expression(&self.expression_elements()?)));
        } else if let Some(kind) = self.keyword(DebugKind::from_keyword) {
            kind
        } else {
            self.at = start;
            return Err(self.expected("a metadata node"));
        };
        let mut node = self.context.metadata.build(kind);
        self.fields(kind, &mut node)?;
        Ok(finish(node.finish()))
    }

    /// `{...}`
    pub fn tuple_operands(&mut self) -> Result<SmallVec<[Option<Metadata>; 8]>> {
        let mut operands = SmallVec::new();
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.metadata_or_null().map(|operand| operands.push(operand)))?;
        Ok(operands)
    }

    #[inline]
    pub fn metadata_or_null(&mut self) -> Result<Option<Metadata>> {
        if self.eat_word("null") { Ok(None) } else { self.metadata().map(Some) }
    }

    /// A node, a string or a constant.
    #[inline]
    pub fn metadata(&mut self) -> Result<Metadata> {
        if self.is_at_node_number() { self.node() } else { self.metadata_in_place() }
    }

    fn metadata_in_place(&mut self) -> Result<Metadata> {
        let start = self.at;
        if self.eat(b'!') {
            if self.peek() == b'"' {
                return Ok(self.context.metadata.string(&self.string()?));
            }
            self.at = start;
            return self.node();
        }
        match self.value_type()? {
            // Before LLVM 3.6, all operands had a type.
            Type::METADATA if self.peek() == b'!' => self.metadata(),
            ty => Ok(self.context.metadata.constant(self.constant(ty)?)),
        }
    }
}
