//! Debug information: that references lead to the right kinds of node, and locations to their own function.
//!
//! A module without the current "Debug Info Version" has no debug information to speak of, and none is checked.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Verifier;
use super::scope::Scope;
use crate::DebugKind::*;
use crate::{
    AttachmentKind, Context, DebugKind, DebugNode, Error, Field, GlobalData, Id, Inst, Metadata, MetadataKind,
    MetadataTable, RecordData, RecordKind, Result,
};

const LOCAL_SCOPES: &[DebugKind] = &[Subprogram, LexicalBlock, LexicalBlockFile];
const TYPES: &[DebugKind] =
    &[BasicType, DerivedType, CompositeType, SubroutineType, StringType, FixedPointType, SubrangeType];
const DEFINITION_FLAG: u64 = 8;

pub(super) fn is_current(context: &Context) -> bool {
    let version = context.metadata.module_flag("Debug Info Version");
    version.and_then(|version| context.as_u64(context.metadata.as_constant(version)?)) == Some(3)
}

fn is_one_of(table: &MetadataTable, node: Metadata, kinds: &[DebugKind]) -> bool {
    table.as_debug(node).is_some_and(|node| kinds.contains(&node.kind()))
}

/// The mistakes in specialised nodes.
pub(super) fn nodes(context: &Context) -> Vec<Error> {
    if !is_current(context) {
        return Vec::new();
    }
    let table = &context.metadata;
    let check = |id| Some(node(table, table.as_debug(id)?).err()?.or_at(table.position(id)));
    let mut errors: Vec<Error> =
        (0..table.id_count()).into_par_iter().with_min_len(4096).map(Metadata::new).filter_map(check).collect();
    let others = table.named_operands("llvm.dbg.cu").iter().filter(|&&unit| !is_one_of(table, unit, &[CompileUnit]));
    errors.extend(others.map(|&it| Error::new(table.position(it), "`!llvm.dbg.cu` lists only `!DICompileUnit` nodes")));
    errors
}

fn node(table: &MetadataTable, node: DebugNode<'_>) -> Result<()> {
    let kind = node.kind();
    let references: &[(Field, &[DebugKind])] = match kind {
        Location => &[(Field::Scope, LOCAL_SCOPES), (Field::InlinedAt, &[Location])],
        LocalVariable => &[(Field::Scope, LOCAL_SCOPES), (Field::File, &[File]), (Field::Type, TYPES)],
        LexicalBlock | LexicalBlockFile | Label => &[(Field::Scope, LOCAL_SCOPES), (Field::File, &[File])],
        Subprogram => &[
            (Field::Type, &[SubroutineType]),
            (Field::Unit, &[CompileUnit]),
            (Field::Declaration, &[Subprogram]),
            (Field::File, &[File]),
        ],
        DerivedType | CompositeType => &[(Field::BaseType, TYPES), (Field::File, &[File])],
        GlobalVariable | TemplateTypeParameter | TemplateValueParameter => {
            &[(Field::Type, TYPES), (Field::File, &[File])]
        }
        GlobalVariableExpression => &[(Field::Variable, &[GlobalVariable])],
        _ => &[(Field::File, &[File])],
    };
    for &(field, kinds) in references {
        let fits = node.reference(field).is_none_or(|target| is_one_of(table, target, kinds));
        require!(fits, "the `{field}` of a `!{kind}` is a node such as `!{}`", kinds[0]);
    }
    let is_definition = kind == Subprogram && node.number(Field::SubprogramFlags) & DEFINITION_FLAG != 0;
    require!(
        !is_definition || node.reference(Field::Unit).is_some(),
        "a `!DISubprogram` that is a definition has a `unit`"
    );
    Ok(())
}

/// The chains of scopes and of inlined calls that have been followed in one function.
pub(super) struct Locations {
    subprogram: Option<Metadata>,
    latest: Option<Metadata>,
    followed: FxHashSet<Metadata>,
}

impl Locations {
    pub fn new(subprogram: Option<Metadata>) -> Self {
        Self { subprogram, latest: None, followed: FxHashSet::default() }
    }

    #[inline]
    fn check(&mut self, table: &MetadataTable, location: Metadata) -> Result<()> {
        let outer = |node: DebugNode<'_>| node.reference(Field::InlinedAt).or_else(|| node.reference(Field::Scope));
        let start = table.as_debug(location).filter(|node| node.kind() == Location);
        require!(start.is_some(), "a debug location is a `!DILocation`");
        let mut next = start.and_then(outer);
        if next == self.latest || self.subprogram.is_none() {
            return Ok(());
        }
        self.latest = next;
        let mut path = smallvec::SmallVec::<[Metadata; 16]>::new();
        while next != self.subprogram
            && let Some(id) = next
        {
            let is_new = self.followed.insert(id);
            if !is_new {
                require!(!path.contains(&id), "the scopes of this debug location form a cycle");
                break;
            }
            path.push(id);
            let node = table.as_debug(id).filter(|node| node.kind() != Subprogram);
            require!(node.is_some(), "this debug location lies in another function's `!DISubprogram`");
            next = node.and_then(outer);
        }
        Ok(())
    }
}

impl Verifier<'_> {
    pub(super) fn subprogram(&self, function: &GlobalData) -> Option<Metadata> {
        function.attachments.iter().find(|attachment| attachment.kind == AttachmentKind::DBG).map(|it| it.node)
    }

    pub(super) fn global_debug_attachments(&self, data: &GlobalData) -> Result<()> {
        let kind = if data.as_function().is_some() { Subprogram } else { GlobalVariableExpression };
        for attachment in data.attachments.iter().filter(|it| self.has_debug_info && it.kind == AttachmentKind::DBG) {
            require!(
                is_one_of(&self.context.metadata, attachment.node, &[kind]),
                "the `!dbg` of this global is a `!{kind}`"
            );
        }
        Ok(())
    }

    #[inline]
    pub(super) fn debug_annotations(&self, scope: &Scope<'_>, locations: &mut Locations, inst: Inst) -> Result<()> {
        let (table, body) = (&self.context.metadata, scope.body);
        for data in body.records(inst).map(|record| body.record(record)) {
            let checked = self.record(data).and_then(|()| locations.check(table, data.location));
            checked.map_err(|error| error.or_at(data.position))?;
        }
        body.location(inst).map_or(Ok(()), |location| locations.check(table, location))
    }

    fn record(&self, record: &RecordData) -> Result<()> {
        let table = &self.context.metadata;
        let subject = if record.kind == RecordKind::Label { Label } else { LocalVariable };
        require!(is_one_of(table, record.subject, &[subject]), "`#{}` describes a `!{subject}`", record.kind);
        for expression in record.expression.into_iter().chain(record.assignment.map(|(_, address)| address)) {
            let fits = matches!(table.kind(expression), MetadataKind::Expression(elements) if is_whole(elements));
            require!(fits, "`#{}` takes a `!DIExpression` whose operations have all their operands", record.kind);
        }
        Ok(())
    }
}

fn is_whole(elements: &[u64]) -> bool {
    let mut next = 0;
    while let Some(&operation) = elements.get(next) {
        next += 1 + crate::dwarf::operand_count(operation);
    }
    next == elements.len()
}
