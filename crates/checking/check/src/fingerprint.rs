//! Structural hashes of types, constants, attributes and metadata. They let two modules with different ids be compared.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};

use bezoar_ir::{
    AttributeKind, AttributeList, AttributeValue, Attributes, Constant, ConstantKind, Context, Convention, Global,
    Metadata, MetadataKind, Op, Text, Type, TypeKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::roles::{self, Role};

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Of one side's module.
pub struct Fingerprints<'a> {
    pub context: &'a Context,
    /// Whether the other side has the same context, so that ids will do.
    is_shared: bool,
    /// The globals without a name, in order, and the number of each.
    unnamed: OnceCell<(Vec<Global>, FxHashMap<Global, usize>)>,
    types: RefCell<FxHashMap<Type, u64>>,
    constants: RefCell<FxHashMap<Constant, u64>>,
    nodes: RefCell<FxHashMap<Metadata, u64>>,
    distinct_count: Cell<u64>,
}

fn cached<K: Hash + Eq>(cache: &RefCell<FxHashMap<K, u64>>, key: K, compute: impl FnOnce() -> u64) -> u64 {
    if let Some(&known) = cache.borrow().get(&key) {
        return known;
    }
    let hash = compute();
    cache.borrow_mut().insert(key, hash);
    hash
}

impl<'a> Fingerprints<'a> {
    pub fn pair(contexts: [&'a Context; 2]) -> [Self; 2] {
        contexts.map(|context| Self {
            context,
            is_shared: std::ptr::eq(contexts[0], contexts[1]),
            unnamed: OnceCell::new(),
            types: RefCell::default(),
            constants: RefCell::default(),
            nodes: RefCell::default(),
            distinct_count: Cell::new(0),
        })
    }

    fn unnamed(&self) -> &(Vec<Global>, FxHashMap<Global, usize>) {
        self.unnamed.get_or_init(|| {
            let mut globals = self.context.globals.in_order();
            globals.retain(|&global| self.context.globals[global].name().is_empty());
            let numbers = globals.iter().copied().zip(0..).collect();
            (globals, numbers)
        })
    }

    pub fn unnamed_count(&self) -> usize {
        self.unnamed().0.len()
    }

    /// No two globals have the same.
    pub fn symbol(&self, global: Global) -> String {
        match self.context.globals[global].name() {
            b"" => format!("@{}", self.unnamed().1[&global]),
            name if name[0].is_ascii_digit() => format!("@\"{}\"", name.escape_ascii()),
            name => format!("@{}", name.escape_ascii()),
        }
    }

    /// The global that has the same symbol in the `other` module.
    pub fn counterpart(&self, global: Global, other: &Self) -> Option<Global> {
        match self.context.globals[global].name() {
            b"" => other.unnamed().0.get(self.unnamed().1[&global]).copied(),
            name => other.context.globals.find(name),
        }
    }

    pub fn text(&self, text: Option<Text>) -> Option<&'a [u8]> {
        text.map(|text| self.context.text(text))
    }

    /// The name of a struct does not count.
    pub fn ty(&self, ty: Type) -> u64 {
        let all = |types: &[Type]| types.iter().map(|&ty| self.ty(ty)).collect::<Vec<_>>();
        cached(&self.types, ty, || {
            let kind = self.context.type_kind(ty);
            let details = match kind {
                TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token | TypeKind::X86Amx => 0,
                TypeKind::Int(number) | TypeKind::Pointer(number) => number.into(),
                TypeKind::Float(kind) => hash_of(kind),
                TypeKind::Array { element, length } => hash_of((self.ty(element), length)),
                TypeKind::Vector(vector) => hash_of((self.ty(vector.element), vector.lanes, vector.scalable)),
                TypeKind::Struct(it) => hash_of((all(it.fields()), it.is_packed(), it.is_opaque())),
                TypeKind::Function(it) => hash_of((self.ty(it.result), all(&it.parameters), it.variadic)),
                TypeKind::Target(it) => hash_of((&it.name, all(&it.types), &it.integers)),
            };
            hash_of((std::mem::discriminant(&kind), details))
        })
    }

    pub fn constant(&self, constant: Constant) -> u64 {
        let all = |members: &[Constant]| hash_of(members.iter().map(|&it| self.constant(it)).collect::<Vec<_>>());
        cached(&self.constants, constant, || {
            use ConstantKind::*;
            let kind = self.context.constant_kind(constant);
            let details = match kind {
                Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) | InlineAssembly(_) => hash_of(&kind),
                Global(global) | DsoLocalEquivalent(global) | NoCfi(global) => hash_of(self.symbol(global)),
                Aggregate(members) => all(members),
                Splat(lane) => self.constant(lane),
                PointerAuthentication(parts) => all(&parts),
                BlockAddress { function, label } => hash_of((self.symbol(function), self.context.text(label))),
                Expression(it) => {
                    let source = if let Op::GetElementPtr { source } = it.op { self.ty(source) } else { 0 };
                    hash_of((it.op.keyword(), source, it.flags, it.in_range, all(&it.operands)))
                }
            };
            hash_of((std::mem::discriminant(&kind), self.ty(self.context.constant_type(constant)), details))
        })
    }

    /// Distinct nodes go by the order of meeting. Debug information is all alike.
    pub fn metadata(&self, node: Metadata) -> u64 {
        let table = &self.context.metadata;
        if self.is_shared {
            return hash_of(node);
        }
        cached(&self.nodes, node, || match table.kind(node) {
            MetadataKind::Undefined | MetadataKind::Debug(_) => 0,
            MetadataKind::String(string) => hash_of(string),
            MetadataKind::Constant(constant) => self.constant(constant),
            MetadataKind::Expression(elements) => hash_of(elements),
            MetadataKind::Tuple(operands) => {
                let is_distinct = table.is_distinct(node);
                self.distinct_count.update(|count| count + u64::from(is_distinct));
                let identity = if is_distinct { self.distinct_count.get() } else { 0 };
                // This stands for the node within itself.
                self.nodes.borrow_mut().insert(node, identity);
                let operands: Vec<_> = operands.iter().map(|operand| operand.map(|it| self.metadata(it))).collect();
                hash_of((identity, operands))
            }
        })
    }

    pub fn attribute(&self, (kind, value): (AttributeKind, &AttributeValue)) -> u64 {
        let value = match *value {
            AttributeValue::Type(ty) => self.ty(ty),
            AttributeValue::Range(first, end) => hash_of([first, end].map(|it| self.constant(it))),
            AttributeValue::None | AttributeValue::Number(_) | AttributeValue::Ranges(_) => hash_of(value),
        };
        hash_of((kind, value))
    }

    /// One for each of the attributes that have this role.
    pub fn attributes(&self, attributes: &Attributes, role: Role) -> Vec<u64> {
        let strings = roles::strings_in(attributes, role).map(hash_of);
        roles::attributes_in(attributes, role).map(|attribute| self.attribute(attribute)).chain(strings).collect()
    }

    /// All that a call and its callee have to agree on, for `count` arguments.
    pub fn passing(&self, ty: Type, convention: Convention, list: AttributeList, count: usize) -> u64 {
        use AttributeKind::*;
        let of_value = |attributes: &Attributes| {
            let is_in_memory = [ByVal, ByRef, InAlloca, Preallocated].iter().any(|&kind| attributes.has(kind));
            (self.attributes(attributes, Role::Setting), if is_in_memory { attributes.align() } else { None })
        };
        let parameters: Vec<_> = (0..count).map(|it| of_value(self.context.parameter_attributes(list, it))).collect();
        hash_of((self.ty(ty), convention, of_value(self.context.result_attributes(list)), parameters))
    }
}

/// The globals that the constants name.
pub fn globals_in(context: &Context, constants: impl IntoIterator<Item = Constant>) -> Vec<Global> {
    use ConstantKind::*;
    let mut pending = Vec::from_iter(constants);
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(constant) = pending.pop() {
        if !seen.insert(constant) {
            continue;
        }
        match context.constant_kind(constant) {
            Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) | InlineAssembly(_) => {}
            Global(global) | DsoLocalEquivalent(global) | NoCfi(global) | BlockAddress { function: global, .. } => {
                found.push(global)
            }
            Aggregate(members) => pending.extend(members),
            Splat(lane) => pending.push(lane),
            PointerAuthentication(parts) => pending.extend(parts),
            Expression(expression) => pending.extend(&expression.operands),
        }
    }
    found
}
