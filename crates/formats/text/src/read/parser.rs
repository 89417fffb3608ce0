//! The state of one thread that reads text. Each sibling module adds the methods for one part of the grammar.

use std::fmt;
use std::ops::Deref;

use bezoar_ir::limits::MAX_NESTING;
use bezoar_ir::{AttributeSet, CallSite, Context, Convention, Error, Global, Metadata, Position, Result, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body_state::BodyState;
use super::symbols::{Name, Symbols};

pub(super) struct Parser<'a> {
    pub source: &'a [u8],
    /// Always at the start of a token, or at the end.
    pub at: usize,
    /// The position of the source's first byte.
    base: u32,
    pub context: &'a Context,
    pub symbols: Scope<'a>,
    /// How deep the type, constant or metadata being read is nested.
    pub depth: usize,
    /// What the last type pointed to, if it was a typed pointer.
    pub pointee: Option<Type>,
    pub findings: Findings,
    pub memo: Memo<'a>,
    pub function: BodyState<'a>,
}

/// The module's names. While they are open, an unknown name is a reference to a later definition.
pub(super) enum Scope<'a> {
    Open(&'a mut Symbols),
    Closed(&'a Symbols),
}

impl Deref for Scope<'_> {
    type Target = Symbols;

    #[inline]
    fn deref(&self) -> &Symbols {
        match self {
            Self::Open(symbols) => symbols,
            Self::Closed(symbols) => symbols,
        }
    }
}

impl Scope<'_> {
    pub fn open(&mut self) -> Option<&mut Symbols> {
        if let Self::Open(symbols) = self { Some(symbols) } else { None }
    }

    /// The names, for the outline to define one.
    pub fn defining(&mut self) -> &mut Symbols {
        self.open().expect("only the outline defines names")
    }
}

/// What can only be dealt with once the whole module is read.
#[derive(Default)]
pub(super) struct Findings {
    pub block_addresses: Vec<(Global, Name<'static>, Position)>,
    /// Calls of intrinsics that the text does not declare.
    pub undeclared: Vec<(Global, Position, bezoar_ir::Text)>,
    pub has_removed_expressions: bool,
}

impl Findings {
    pub fn merge(&mut self, other: Self) {
        self.block_addresses.extend(other.block_addresses);
        self.undeclared.extend(other.undeclared);
        self.has_removed_expressions |= other.has_removed_expressions;
    }
}

/// What this thread has already interned, mostly by its text. That is quicker than asking the shared context.
#[derive(Default)]
pub(super) struct Memo<'a> {
    pub parameter_attributes: FxHashMap<&'a [u8], AttributeSet>,
    pub attribute_groups: FxHashMap<u32, AttributeSet>,
    pub expressions: FxHashMap<&'a [u8], Metadata>,
    pub call_sites: FxHashMap<SiteKey, (CallSite, Type)>,
}

/// All that the text says about a call but its operands and bundles.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SiteKey {
    /// The function's type, or only its result.
    pub stated_type: Type,
    pub convention: Convention,
    pub function_attributes: AttributeSet,
    pub result_attributes: AttributeSet,
    pub arguments: SmallVec<[(Type, AttributeSet); 8]>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a [u8], base: u32, context: &'a Context, symbols: Scope<'a>) -> Self {
        let (findings, memo, function) = Default::default();
        Self { source, at: 0, base, context, symbols, depth: 0, pointee: None, findings, memo, function }
    }

    #[inline]
    pub fn position(&self, at: usize) -> Position {
        Position::at(self.base + at as u32)
    }

    /// The offset in the source of a position in it.
    pub fn offset(&self, position: Position) -> usize {
        position.offset().map_or(0, |offset| (offset - self.base) as usize)
    }

    #[cold]
    #[inline(never)]
    pub fn error(&self, at: usize, message: impl fmt::Display) -> Error {
        Error::new(self.position(at), message.to_string())
    }

    #[cold]
    pub fn redefinition(&self, at: usize, what: impl fmt::Display, earlier: Position) -> Error {
        self.error(at, format_args!("{what} is defined twice")).with_note(earlier, "the first definition is here")
    }

    pub fn show(&self, ty: Type) -> impl fmt::Display + use<'a> {
        self.context.display_type(ty)
    }

    /// Reads something that may hold more of its kind.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.too_deep(self.at));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    #[cold]
    pub fn too_deep(&self, at: usize) -> Error {
        Error::unsupported(format!("this is nested deeper than the limit of {MAX_NESTING} levels"))
            .or_at(self.position(at))
    }

    /// Reads items with commas between them, up to and including `close`.
    #[inline]
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return if self.eat(close) { Ok(()) } else { Err(self.expected_either(b',', close)) };
            }
        }
    }

    #[inline]
    pub fn parenthesised<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let result = read(self)?;
        self.expect(b')')?;
        Ok(result)
    }
}
