//! The entries of `!llvm.module.flags`.

use crate::{Context, Global, Metadata, MetadataTable, NamedMetadata, Position, Type};

pub const MODULE_FLAGS: &str = "llvm.module.flags";

/// What linking does with two flags of one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagBehaviour {
    Error = 1,
    Warning,
    Require,
    Override,
    Append,
    AppendUnique,
    Max,
    Min,
}

#[derive(Clone, Copy)]
pub struct ModuleFlag {
    pub behaviour: FlagBehaviour,
    /// A string.
    pub key: Metadata,
    pub value: Option<Metadata>,
}

impl ModuleFlag {
    /// `None` if the node does not have a flag's form.
    pub fn read(context: &Context, node: Metadata) -> Option<Self> {
        use FlagBehaviour::*;
        let table = &context.metadata;
        let &[Some(number), Some(key), value] = table.as_tuple(node)? else { return None };
        let number = context.as_u64(table.as_constant(number)?)?;
        let behaviours = [Error, Warning, Require, Override, Append, AppendUnique, Max, Min];
        let behaviour = behaviours.into_iter().find(|&behaviour| behaviour as u64 == number)?;
        table.as_string(key).map(|_| Self { behaviour, key, value })
    }

    pub fn write(self, context: &Context) -> Metadata {
        let behaviour = context.metadata.constant(context.int(Type::I32, self.behaviour as i64));
        context.metadata.tuple(&[Some(behaviour), Some(self.key), self.value])
    }

    /// Adds the flag to the module, in place of any other with its key.
    pub fn set(self, context: &mut Context) {
        let mut operands = context.metadata.named_operands(MODULE_FLAGS).to_vec();
        operands.retain(|&other| context.metadata.operand(other, 1) != Some(self.key));
        operands.push(self.write(context));
        context.metadata.named.retain(|named| *named.name != *MODULE_FLAGS.as_bytes());
        context.metadata.named.push(NamedMetadata {
            name: MODULE_FLAGS.as_bytes().into(),
            operands,
            position: Position::UNKNOWN,
        });
    }

    pub fn name(self, context: &Context) -> &[u8] {
        context.metadata.as_string(self.key).unwrap_or_default()
    }

    pub fn number(self, context: &Context) -> Option<u64> {
        context.as_u64(context.metadata.as_constant(self.value?)?)
    }
}

impl MetadataTable {
    /// The value that the module's flags give to `key`.
    pub fn module_flag(&self, key: &str) -> Option<Metadata> {
        let has_key = |flag| self.operand(flag, 1).and_then(|name| self.as_string(name)) == Some(key.as_bytes());
        self.operand(*self.named_operands(MODULE_FLAGS).iter().find(|&&flag| has_key(flag))?, 2)
    }
}

impl Context {
    /// Whether the linker or the loader may put a definition that behaves differently in place of this one.
    pub fn is_interposable(&self, global: Global) -> bool {
        let data = &self.globals[global];
        data.linkage.is_interposable() || (!data.is_dso_local() && self.module_level("SemanticInterposition") != 0)
    }

    /// The number that the module's flags give to `key`, or else 0.
    pub fn module_level(&self, key: &str) -> u64 {
        self.metadata.module_flag(key).and_then(|value| self.as_u64(self.metadata.as_constant(value)?)).unwrap_or(0)
    }
}
