//! Copies types, constants, attributes and metadata from one module's context into another's.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::*;

/// The identified structs of the linked module, by name.
pub(super) type Structs = FxHashMap<Box<[u8]>, Type>;

pub(super) struct Importer<'a> {
    pub from: &'a Context,
    pub to: &'a Context,
    pub globals: &'a SideTable<Global, Option<Global>>,
    pub structs: &'a mut Structs,
    /// All metadata is copied, to ids from this one on.
    first_metadata: Metadata,
    types: FxHashMap<Type, Type>,
    constants: FxHashMap<Constant, Constant>,
    sets: FxHashMap<AttributeSet, AttributeSet>,
    sites: FxHashMap<CallSite, CallSite>,
}

impl<'a> Importer<'a> {
    pub fn new(
        from: &'a Context,
        to: &'a Context,
        globals: &'a SideTable<Global, Option<Global>>,
        structs: &'a mut Structs,
    ) -> Self {
        Self {
            from,
            to,
            globals,
            structs,
            first_metadata: to.metadata.reserve(from.metadata.id_count().max(1)),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            sets: FxHashMap::default(),
            sites: FxHashMap::default(),
        }
    }

    pub fn text(&self, text: Text) -> Text {
        self.to.intern(self.from.text(text))
    }

    pub fn metadata(&self, metadata: Metadata) -> Metadata {
        Metadata::new(self.first_metadata.index() + metadata.index())
    }

    pub fn ty(&mut self, ty: Type) -> Type {
        if !ty.is_composite() {
            return ty;
        }
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let to = self.to;
        let new = match self.from.type_kind(ty) {
            TypeKind::Array { element, length } => to.array_type(self.ty(element), length),
            TypeKind::Vector(vector) => to.vector_type_of(VectorType { element: self.ty(vector.element), ..vector }),
            TypeKind::Function(function) => {
                to.function_type(self.ty(function.result), &self.types_of(&function.parameters), function.variadic)
            }
            TypeKind::Target(target) => to.target_type(TargetType {
                name: target.name.clone(),
                types: self.types_of(&target.types).into(),
                integers: target.integers.clone(),
            }),
            TypeKind::Struct(structure) => self.structure(structure),
            _ => ty,
        };
        *self.types.entry(ty).or_insert(new)
    }

    fn types_of(&mut self, types: &[Type]) -> Vec<Type> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    /// Structs of one name are one type if they agree. Otherwise the later one gets a number.
    fn structure(&mut self, structure: &StructType) -> Type {
        let to = self.to;
        let (fields, is_packed) = (self.types_of(structure.fields()), structure.is_packed());
        let Some(stem) = &structure.name else { return to.struct_type(&fields, is_packed) };
        let mut names = super::variants(stem);
        loop {
            let ty = match names.next() {
                Some(name) if !stem.is_empty() => {
                    *self.structs.entry(name).or_insert_with_key(|it| to.new_struct_type(it))
                }
                _ => to.new_struct_type(stem),
            };
            if structure.is_opaque() {
                return ty;
            }
            let other = to.as_struct(ty).expect("only structs are listed");
            // This defines it only if it is new, or was opaque so far.
            other.define(&fields, is_packed);
            if other.fields() == fields && other.is_packed() == is_packed {
                return ty;
            }
        }
    }

    /// A global that was dropped from the module may still be named by dead metadata or instructions.
    fn naming(&self, global: Global, make: impl FnOnce(Global) -> Constant) -> Constant {
        self.globals[global].map_or(Constant::NULL, make)
    }

    pub fn constant(&mut self, constant: Constant) -> Constant {
        if let Some(global) = constant.as_global() {
            return self.naming(global, Constant::from);
        }
        if constant.table_index().is_none() {
            return constant;
        }
        if let Some(&known) = self.constants.get(&constant) {
            return known;
        }
        let (to, ty) = (self.to, self.ty(self.from.constant_type(constant)));
        let new = match self.from.constant_kind(constant) {
            ConstantKind::Aggregate(elements) => {
                to.aggregate(ty, &elements.iter().map(|&element| self.constant(element)).collect::<Vec<_>>())
            }
            ConstantKind::Splat(lane) => to.splat(ty, self.constant(lane)),
            ConstantKind::Expression(expression) => {
                let operands = expression.operands.iter().map(|&operand| self.constant(operand)).collect();
                to.constant(
                    ty,
                    ConstantKind::Expression(&Expression { op: self.op(expression.op), operands, ..*expression }),
                )
            }
            ConstantKind::BlockAddress { function, label } => self.naming(function, |function| {
                to.constant(ty, ConstantKind::BlockAddress { function, label: self.text(label) })
            }),
            ConstantKind::DsoLocalEquivalent(global) => {
                self.naming(global, |it| to.constant(ty, ConstantKind::DsoLocalEquivalent(it)))
            }
            ConstantKind::NoCfi(global) => self.naming(global, |it| to.constant(ty, ConstantKind::NoCfi(it))),
            ConstantKind::PointerAuthentication(parts) => {
                to.constant(ty, ConstantKind::PointerAuthentication(parts.map(|part| self.constant(part))))
            }
            plain => to.constant(ty, plain),
        };
        *self.constants.entry(constant).or_insert(new)
    }

    pub fn attribute_set(&mut self, set: AttributeSet) -> AttributeSet {
        if let Some(&known) = self.sets.get(&set) {
            return known;
        }
        let (old, mut new) = (self.from.attributes(set), self.from.attributes(set).clone());
        for (kind, value) in old.iter() {
            match *value {
                AttributeValue::Type(ty) => new.set(kind, AttributeValue::Type(self.ty(ty))),
                AttributeValue::Range(low, high) => {
                    new.set(kind, AttributeValue::Range(self.constant(low), self.constant(high)))
                }
                _ => {}
            }
        }
        *self.sets.entry(set).or_insert(self.to.attribute_set(&new))
    }

    pub fn attribute_list(&mut self, list: AttributeList) -> AttributeList {
        let data = self.from.attribute_list_data(list);
        let parameters: Vec<_> = data.parameters.iter().map(|&set| self.attribute_set(set)).collect();
        self.to.attribute_list(self.attribute_set(data.function), self.attribute_set(data.result), &parameters)
    }

    fn call_site(&mut self, site: CallSite) -> CallSite {
        if let Some(&known) = self.sites.get(&site) {
            return known;
        }
        let data = self.from.call_site_data(site);
        let bundles = data
            .bundles
            .iter()
            .map(|bundle| Bundle { tag: self.text(bundle.tag), operand_count: bundle.operand_count })
            .collect();
        let new = CallSiteData {
            ty: self.ty(data.ty),
            convention: data.convention,
            attributes: self.attribute_list(data.attributes),
            bundles,
        };
        *self.sites.entry(site).or_insert(self.to.call_site(new))
    }

    fn op(&mut self, mut op: Op) -> Op {
        match &mut op {
            Op::Alloca { allocated: ty, .. } | Op::GetElementPtr { source: ty } => *ty = self.ty(*ty),
            Op::Call(site, _) | Op::Invoke(site) | Op::CallBr(site) => *site = self.call_site(*site),
            Op::Load(Access { scope, .. })
            | Op::Store(Access { scope, .. })
            | Op::Fence { scope, .. }
            | Op::CmpXchg { access: Access { scope, .. }, .. }
            | Op::AtomicRmw { access: Access { scope, .. }, .. }
                if *scope != SyncScope::SYSTEM =>
            {
                // The widest scope is right for any, should the table be full.
                *scope = self.to.sync_scope(self.from.sync_scope_name(*scope)).unwrap_or(SyncScope::SYSTEM);
            }
            _ => {}
        }
        op
    }

    /// Leaves the node as it is.
    pub fn attachment_kind(&self, attachment: &Attachment, position: Position) -> Attachment {
        Attachment {
            kind: self.to.metadata.attachment_kind(self.from.metadata.attachment_name(attachment.kind), position),
            ..*attachment
        }
    }

    pub fn body(&mut self, body: &mut Body) {
        body.parameters = self.types_of(&body.parameters);
        body.addressed_blocks.iter_mut().for_each(|(label, _)| *label = self.text(*label));
        for inst in (0..body.inst_id_count()).map(Inst::new) {
            (body[inst].op, body[inst].ty) = (self.op(body[inst].op), self.ty(body[inst].ty));
            if !body.attachments(inst).is_empty() {
                let attachments: Vec<_> =
                    body.attachments(inst).iter().map(|it| self.attachment_kind(it, body[inst].position)).collect();
                body.set_attachments(inst, &attachments);
            }
        }
        body.map_metadata(|metadata| self.metadata(metadata));
        body.map_operands(|value| value.as_constant().map_or(value, |constant| self.constant(constant).into()));
    }

    /// Equal nodes become one only when the module is finished.
    pub fn all_metadata(&mut self) {
        let (from, to) = (&self.from.metadata, &self.to.metadata);
        let writer = RefCell::new(to.writer());
        for old in (0..from.id_count()).map(Metadata::new) {
            let new = self.metadata(old);
            let define = |kind: MetadataKind<'_>| {
                writer.borrow_mut().define(new, kind, from.is_distinct(old), from.position(old))
            };
            match from.kind(old) {
                MetadataKind::Undefined => {}
                MetadataKind::Constant(constant) => define(MetadataKind::Constant(self.constant(constant))),
                MetadataKind::Debug(node) => {
                    let mut copy = to.build(node.kind());
                    for (schema, value) in node.values(0) {
                        copy.set(
                            schema.field,
                            if let FieldValue::Metadata(operand) = value {
                                self.metadata(operand).into()
                            } else {
                                value
                            },
                        );
                    }
                    define(copy.finish());
                }
                other => from.with_mapped_operands(other, |operand| self.metadata(operand), define),
            }
        }
    }
}
