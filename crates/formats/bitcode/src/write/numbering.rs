//! Numbers everything that the whole module shares, in the order of first use.

use std::hash::Hash;

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::references::{for_each_entry, parts};

pub struct Numbers<T> {
    pub items: Vec<T>,
    numbers: FxHashMap<T, u64>,
}

impl<T> Default for Numbers<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Numbers<T> {
    pub fn get(&self, item: T) -> Option<u64> {
        self.numbers.get(&item).copied()
    }

    pub fn of(&self, item: T) -> u64 {
        self.numbers[&item]
    }

    /// The number plus one, or zero for none.
    pub fn biased(&self, item: Option<T>) -> u64 {
        item.map_or(0, |item| self.of(item) + 1)
    }

    pub fn count(&self) -> u64 {
        self.items.len() as u64
    }

    /// Says whether it is new.
    pub fn add(&mut self, item: T) -> bool {
        let count = self.count();
        let is_new = *self.numbers.entry(item).or_insert(count) == count;
        if is_new {
            self.items.push(item);
        }
        is_new
    }
}

pub struct Numbering<'a> {
    pub module: &'a Module,
    pub context: &'a Context,
    pub globals: Vec<Global>,
    pub types: Numbers<Type>,
    /// The globals, and then the constants that globals and metadata hold.
    pub values: Numbers<Constant>,
    pub strings: Numbers<Metadata>,
    /// They follow the strings.
    pub nodes: Numbers<Metadata>,
    pub attribute_lists: Numbers<AttributeList>,
    pub bundle_tags: Numbers<Text>,
    pub scopes: Numbers<SyncScope>,
    pub attachments: Numbers<AttachmentKind>,
    /// Each block that a `blockaddress` names, by its index in its function.
    pub labels: FxHashMap<(Global, Text), u64>,
    seen_constants: FxHashSet<Constant>,
    seen_metadata: SideTable<Metadata, bool>,
}

/// The fields of a global that hold constants.
fn constant_fields(data: &GlobalData) -> [Option<Constant>; 3] {
    match &data.kind {
        GlobalKind::Function(function) => [function.prologue, function.prefix, function.personality],
        GlobalKind::Variable(variable) => [variable.initialiser, None, None],
        &GlobalKind::Alias(target) | &GlobalKind::IndirectFunction(target) => [Some(target), None, None],
    }
}

pub fn attributes_of(context: &Context, data: &GlobalData) -> AttributeList {
    let of_variable = || {
        context.attribute_list(
            data.as_variable().map_or(AttributeSet::EMPTY, |it| it.attributes),
            AttributeSet::EMPTY,
            &[],
        )
    };
    data.as_function().map_or_else(of_variable, |function| function.attributes)
}

/// The operands of a call that stand for metadata, whether they are or wrap a value.
pub fn metadata_operands<'a>(context: &'a Context, call: &Call<'a>) -> impl Iterator<Item = Value> + use<'a> {
    let typed = call.arguments.iter().zip(&context.signature(call.site.ty).parameters);
    typed.filter(|(_, ty)| **ty == Type::METADATA).map(|(&argument, _)| argument)
}

impl<'a> Numbering<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (context, globals) = (&module.context, module.context.globals.in_order());
        let mut numbering = Self {
            module,
            context,
            globals: globals.clone(),
            types: Default::default(),
            values: Default::default(),
            strings: Default::default(),
            nodes: Default::default(),
            attribute_lists: Default::default(),
            bundle_tags: Default::default(),
            scopes: Default::default(),
            attachments: Default::default(),
            labels: Default::default(),
            seen_constants: Default::default(),
            seen_metadata: Default::default(),
        };
        numbering.attribute_lists.add(AttributeList::EMPTY);
        numbering.scopes.add(SyncScope::SINGLE_THREAD);
        numbering.scopes.add(SyncScope::SYSTEM);
        globals.iter().for_each(|&global| numbering.add_value(global.into()));
        for data in globals.iter().map(|&global| &context.globals[global]) {
            numbering.add_type(data.ty);
            numbering.add_attributes(attributes_of(context, data));
            constant_fields(data).into_iter().flatten().for_each(|constant| numbering.add_value(constant));
            data.attachments.iter().for_each(|attachment| numbering.add_attachment(attachment));
        }
        context.metadata.named.iter().flat_map(|named| &named.operands).for_each(|&node| numbering.add_metadata(node));
        for (function, body) in module.definitions() {
            body.all_insts().for_each(|inst| numbering.add_inst(body, inst));
            numbering.add_labels(function, body);
        }
        numbering
    }

    fn add_labels(&mut self, function: Global, body: &Body) {
        if !body.addressed_blocks.is_empty() {
            let indices: FxHashMap<Block, u64> = body.blocks().zip(0..).collect();
            self.labels.extend(body.addressed_blocks.iter().map(|(label, block)| ((function, *label), indices[block])));
        }
    }

    pub fn ty(&self, ty: Type) -> u64 {
        self.types.of(ty)
    }

    pub fn metadata(&self, metadata: Metadata) -> u64 {
        self.nodes.get(metadata).map_or_else(|| self.strings.of(metadata), |number| self.strings.count() + number)
    }

    pub fn optional_metadata(&self, metadata: Option<Metadata>) -> u64 {
        metadata.map_or(0, |metadata| self.metadata(metadata) + 1)
    }

    fn add_type(&mut self, ty: Type) {
        if self.types.get(ty).is_some() {
            return;
        }
        match self.context.type_kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector(VectorType { element, .. }) => self.add_type(element),
            TypeKind::Struct(structure) => structure.fields().iter().for_each(|&field| self.add_type(field)),
            TypeKind::Function(function) => {
                [function.result].iter().chain(&function.parameters).for_each(|&part| self.add_type(part))
            }
            TypeKind::Target(target) => target.types.iter().for_each(|&part| self.add_type(part)),
            _ => {}
        }
        self.types.add(ty);
    }

    fn add_attributes(&mut self, list: AttributeList) {
        let (context, data) = (self.context, self.context.attribute_list_data(list));
        let is_new = self.attribute_lists.add(list);
        if !is_new {
            return;
        }
        for &set in [data.function, data.result].iter().chain(&data.parameters) {
            context
                .attributes(set)
                .iter()
                .filter_map(|(kind, _)| context.attributes(set).ty(kind))
                .for_each(|ty| self.add_type(ty));
        }
    }

    fn add_value(&mut self, constant: Constant) {
        if self.values.get(constant).is_none() {
            self.add_types_of(constant);
            parts(self.context, constant).into_iter().for_each(|part| self.add_value(part));
            self.values.add(constant);
        }
    }

    fn add_types_of(&mut self, constant: Constant) {
        self.add_type(self.context.constant_type(constant));
        if constant.table_index().is_some() && self.seen_constants.insert(constant) {
            if let ConstantKind::Expression(Expression { op: Op::GetElementPtr { source }, .. }) =
                self.context.constant_kind(constant)
            {
                self.add_type(*source);
            }
            parts(self.context, constant).into_iter().for_each(|part| self.add_types_of(part));
        }
    }

    fn add_attachment(&mut self, attachment: &Attachment) {
        self.attachments.add(attachment.kind);
        self.add_metadata(attachment.node);
    }

    /// Operands come first, except that a distinct node waits for the nodes around it: LLVM reads that order quickest.
    fn add_metadata(&mut self, root: Metadata) {
        let (table, mut stack, mut waiting) = (&self.context.metadata, Vec::new(), Vec::new());
        let mut next = (!self.seen_metadata[root]).then_some((root, false));
        while let Some((metadata, is_done)) = next {
            if is_done {
                self.nodes.add(metadata);
            } else if !self.seen_metadata[metadata] {
                self.seen_metadata[metadata] = true;
                match table.kind(metadata) {
                    MetadataKind::String(_) => _ = self.strings.add(metadata),
                    kind => {
                        if let Some(constant) = table.as_constant(metadata) {
                            self.add_value(constant);
                        }
                        stack.push((metadata, true));
                        for_each_entry(self.context, kind, |operand| {
                            if table.is_distinct(operand) { &mut waiting } else { &mut stack }.push((operand, false))
                        });
                    }
                }
            }
            next = stack.pop().or_else(|| waiting.pop());
        }
    }

    /// A value of the function is numbered there.
    fn add_wrapped(&mut self, value: Value) {
        match value.kind() {
            ValueKind::Metadata(metadata) => self.add_metadata(metadata),
            ValueKind::Constant(constant) => self.add_metadata(self.context.metadata.constant(constant)),
            _ => {}
        }
    }

    fn add_inst(&mut self, body: &Body, inst: Inst) {
        let context = self.context;
        self.add_type(body[inst].ty);
        for &operand in body.operands(inst) {
            if let Some(constant) = operand.as_constant() {
                self.add_types_of(constant);
            }
            if let Some(metadata) = operand.as_metadata() {
                self.add_metadata(metadata);
            }
        }
        match body.op(inst) {
            Op::Alloca { allocated: ty, .. } | Op::GetElementPtr { source: ty } => self.add_type(ty),
            Op::Load(access) | Op::Store(access) | Op::CmpXchg { access, .. } | Op::AtomicRmw { access, .. } => {
                _ = self.scopes.add(access.scope)
            }
            Op::Fence { scope, .. } => _ = self.scopes.add(scope),
            _ => {}
        }
        if let Some(call) = body.as_call(context, inst) {
            self.add_type(call.site.ty);
            self.add_attributes(call.site.attributes);
            call.site.bundles.iter().for_each(|bundle| _ = self.bundle_tags.add(bundle.tag));
            metadata_operands(context, &call).for_each(|operand| self.add_wrapped(operand));
        }
        body.attachments(inst).iter().for_each(|attachment| self.add_attachment(attachment));
        let location = body.location(inst).and_then(|location| context.metadata.as_debug(location));
        location.into_iter().flat_map(DebugNode::operands).for_each(|operand| self.add_metadata(operand));
        for record in body.records(inst) {
            let data = body.record(record);
            let assignment = data.assignment.into_iter().flat_map(<[_; 2]>::from);
            [data.location, data.subject]
                .into_iter()
                .chain(data.expression)
                .chain(assignment)
                .for_each(|node| self.add_metadata(node));
            body.record_operands(record).iter().for_each(|&operand| self.add_wrapped(operand));
        }
    }
}
