//! The state of one thread that reads bitcode. Sibling modules add the methods for each kind of block.

use bezoar_ir::{
    AttachmentKind, AttributeList, Context, Error, Global, Position, Result, SyncScope, Text, Type, Value,
};
use rustc_hash::FxHashMap;

use super::record::{Record, look_up};
use super::state::{BodyState, MetadataState, Numbered, Shared};
use super::stream::Stream;

/// The module's numbered things that a function cannot add to.
#[derive(Default)]
pub(super) struct Tables {
    /// Whether we wrote the file, which then holds just what its text stated.
    pub is_ours: bool,
    pub types: Vec<Type>,
    /// Starts with the empty list.
    pub attribute_lists: Vec<AttributeList>,
    pub bundle_tags: Vec<Text>,
    pub sync_scopes: Vec<SyncScope>,
    pub attachment_kinds: FxHashMap<u64, AttachmentKind>,
}

impl Tables {
    /// The type that the next field names.
    #[inline(always)]
    pub fn ty(&self, record: &mut Record<'_>) -> Result<Type> {
        look_up(&self.types, record.next()?, "type")
    }

    /// A type that a value can have.
    #[inline]
    pub fn value_type(&self, context: &Context, record: &mut Record<'_>) -> Result<Type> {
        let ty = self.ty(record)?;
        if ty == Type::VOID || ty == Type::LABEL || ty == Type::METADATA || context.is_function_type(ty) {
            return Err(wrong_type(context, "a value", ty));
        }
        Ok(ty)
    }

    pub fn function_type(&self, context: &Context, record: &mut Record<'_>) -> Result<Type> {
        let ty = self.ty(record)?;
        if context.is_function_type(ty) { Ok(ty) } else { Err(wrong_type(context, "a function", ty)) }
    }
}

#[cold]
pub(super) fn wrong_type(context: &Context, what: &str, ty: Type) -> Error {
    Error::unplaced(format!("{what} cannot have type {}", context.display_type(ty)))
}

#[cold]
pub(super) fn mismatch(context: &Context, found: Type, wanted: Type) -> Error {
    let (found, wanted) = (context.display_type(found), context.display_type(wanted));
    Error::unplaced(format!("a value has type {found}, but {wanted} is needed"))
}

/// What can only be dealt with once the whole module is read.
#[derive(Default)]
pub(super) struct Findings {
    /// The function, the number of its block, and the label that the constant knows it by.
    pub block_addresses: Vec<(Global, u64, Text, Position)>,
    pub has_removed_expressions: bool,
}

pub(super) struct Reader<'a> {
    pub stream: &'a Stream<'a>,
    pub context: &'a Context,
    pub tables: &'a Tables,
    pub values: Numbered<'a, (Value, Type)>,
    pub metadata: MetadataState<'a>,
    pub findings: Findings,
    pub function: BodyState,
}

impl<'a> Reader<'a> {
    pub fn new(stream: &'a Stream<'a>, context: &'a Context, tables: &'a Tables, shared: &'a Shared) -> Self {
        let (values, metadata) = (Numbered::new(&shared.values), MetadataState::new(context, shared));
        Self {
            stream,
            context,
            tables,
            values,
            metadata,
            findings: Findings::default(),
            function: BodyState::default(),
        }
    }

    #[inline]
    pub fn value_type(&self, record: &mut Record<'_>) -> Result<Type> {
        self.tables.value_type(self.context, record)
    }
}
