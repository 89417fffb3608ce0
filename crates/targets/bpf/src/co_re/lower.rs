//! Lowers the CO-RE intrinsics of clang's unoptimised output to loads of relocations.
//!
//! This has to run before any pass. A pass takes two calls with the same operands to be the same, but the meaning of
//! these calls also depends on their metadata.

use bezoar_ir::{
    Access, Align, Attachment, AttachmentKind, AttributeKind, Attributes, Body, Builder, CallSiteData, ConstantKind,
    Context, Error, Field, GlobalData, GlobalKind, Inst, IntPredicate, Intrinsic, MemoryEffects, Metadata, Module, Op,
    Replacements, Result, Type, Value, Variable,
};

use super::access;
use super::kinds::*;
use crate::debug_types::{resolved, unqualified};

/// Says whether there was anything to replace.
pub fn lower_intrinsics(module: &mut Module) -> Result<bool> {
    let globals = &module.context.globals;
    let is_used = |global| {
        ["llvm.preserve.", "llvm.bpf."].iter().any(|prefix| globals[global].name().starts_with(prefix.as_bytes()))
    };
    if !globals.in_order().into_iter().any(is_used) {
        return Ok(false);
    }
    let functions: Vec<_> = module.definitions().into_iter().map(|(global, _)| global).collect();
    let mut count = 0;
    for function in functions {
        let Some(body) = &mut module.bodies[function] else { continue };
        let mut lowering = Lowering { context: &mut module.context, body, count: &mut count };
        let mut replacements = Replacements::default();
        let calls: Vec<Inst> = lowering
            .body
            .all_insts()
            .filter(|&inst| lowering.body.intrinsic(lowering.context, inst).is_some())
            .collect();
        let mut done = Vec::new();
        for call in calls {
            if let Some(value) = lowering.call(call).map_err(|error| error.or_at(lowering.body[call].position))? {
                replacements.insert(call, value);
                done.push(call);
            }
        }
        done.into_iter().for_each(|call| body.remove_inst(call));
        replacements.apply(body);
    }
    Ok(count > 0)
}

struct Lowering<'a> {
    context: &'a mut Context,
    body: &'a mut Body,
    /// How many calls have been replaced.
    count: &'a mut i64,
}

fn malformed() -> Error {
    Error::unplaced("this is no field or type that the loader can relocate")
        .with_help("compile with `-g`, and name a member of a struct or union")
}

impl Lowering<'_> {
    fn builder(&mut self, call: Inst) -> Builder<'_> {
        Builder::before(self.context, self.body, call)
    }

    fn call(&mut self, inst: Inst) -> Result<Option<Value>> {
        let (operands, intrinsic) = (self.body.operands(inst).to_vec(), self.body.intrinsic(self.context, inst));
        let name = operands[0]
            .as_global()
            .map(|callee| String::from_utf8_lossy(self.context.globals[callee].name()).into_owned());
        let is = |stem: &str| {
            name.as_ref().and_then(|name| name.strip_prefix("llvm.bpf.")).is_some_and(|name| name.starts_with(stem))
        };
        let gives_number = ["preserve.", "btf.type.id", "compare"].into_iter().any(is);
        if gives_number && !self.body[inst].ty.is_int() {
            return Err(Error::unplaced("this intrinsic has to return an integer"));
        }
        let value = match (intrinsic, &operands[1..]) {
            (Some(Intrinsic::PreserveStaticOffset), &[pointer]) => Some(pointer),
            (
                Some(
                    Intrinsic::PreserveArrayAccessIndex
                    | Intrinsic::PreserveStructAccessIndex
                    | Intrinsic::PreserveUnionAccessIndex,
                ),
                _,
            ) => self.address(inst),
            (_, &[field, kind]) if is("preserve.field.info") => self.field_info(inst, field, kind),
            (_, &[_, kind]) if is("preserve.type.info") => self.type_info(inst, kind),
            (_, &[_, text, kind]) if is("preserve.enum.value") => self.enumerator_info(inst, text, kind),
            (_, &[_, kind]) if is("btf.type.id") => self.type_id(inst, kind),
            (_, &[predicate, left, right]) if is("compare") => {
                // Integer predicates are numbered from 32.
                let predicate =
                    self.context.as_u64(predicate).and_then(|it| IntPredicate::ALL.get(it.checked_sub(32)? as usize));
                predicate.map(|&predicate| self.builder(inst).icmp(predicate, left, right))
            }
            (_, arguments) if is("getelementptr.and.load") => self.fused_access(inst, None, arguments),
            (_, [value, arguments @ ..]) if is("getelementptr.and.store") => {
                self.fused_access(inst, Some(*value), arguments)
            }
            _ => return Ok(None),
        };
        *self.count += 1;
        value.ok_or_else(malformed).map(Some)
    }

    /// A load of the global that stands for a relocation.
    fn relocated(&mut self, call: Inst, name: &str, root: Metadata, ty: Type) -> Value {
        let mut mark = Attributes::default();
        mark.set_string(if name.starts_with(TYPE_ID_PREFIX) { b"btf_type_id" } else { b"btf_ama" }, b"");
        let variable = Variable { attributes: self.context.attribute_set(&mark), ..Variable::default() };
        let mut data = GlobalData::new(name.as_bytes(), ty, GlobalKind::Variable(variable));
        data.attachments.push(Attachment { kind: AttachmentKind::PRESERVE_ACCESS_INDEX, node: root });
        let known = self.context.globals.find(name.as_bytes());
        // Two types may have one name, or none.
        if known.is_some_and(|global| self.context.globals[global].attachments != data.attachments) {
            return self.relocated(call, &name.replacen(':', "':", 1), root, ty);
        }
        let global = known.unwrap_or_else(|| self.context.globals.add(data));
        let access = Access::plain(self.context.abi_align(ty));
        self.builder(call).load(ty, global.into(), access)
    }

    fn relocation(
        &mut self,
        call: Inst,
        root: Metadata,
        (kind, value): (u32, i64),
        indices: &[u64],
        ty: Type,
    ) -> Value {
        let name = self
            .context
            .metadata
            .as_debug(root)
            .map(|root| String::from_utf8_lossy(root.string(Field::Name)).into_owned());
        let indices: Vec<_> = indices.iter().map(u64::to_string).collect();
        self.relocated(
            call,
            &format!("llvm.{}:{kind}:{value}${}", name.unwrap_or_default(), indices.join(":")),
            root,
            ty,
        )
    }

    /// Keeps passes from merging accesses to different fields into one with a variable offset.
    fn pass_through(&mut self, call: Inst, value: Value) -> Value {
        let (context, ty) = (&*self.context, self.body.type_of(self.context, value));
        let suffix = if ty.is_pointer() { "p0".into() } else { context.display_type(ty).to_string() };
        let signature = context.function_type(ty, &[Type::I32, ty], false);
        let callee = context.declare_function(&format!("llvm.bpf.passthrough.{suffix}.{suffix}"), signature);
        let mut pure = Attributes::of(&[AttributeKind::NoUnwind, AttributeKind::WillReturn]);
        pure.set(AttributeKind::Memory, bezoar_ir::AttributeValue::Number(MemoryEffects::NONE.0));
        let attributes = context.attribute_list(context.attribute_set(&pure), Default::default(), &[]);
        let number = context.int(Type::I32, *self.count).into();
        self.builder(call).call(
            CallSiteData { attributes, ..CallSiteData::plain(signature) },
            callee.into(),
            &[number, value],
        )
    }

    fn address(&mut self, call: Inst) -> Option<Value> {
        let access::Access { mut base, mut offset, bytes_back, field } = access::follow(self.context, self.body, call)?;
        let Some(path) = field else { return Some(self.builder(call).offset(base, offset as i64)) };
        let (root, value, indices) = (path.root, path.local_value(FIELD_OFFSET, false)?, path.indices);
        // The loader knows the size of the elements, so it is asked how far as many of them go forwards.
        if let Some(elements @ 1..) = bytes_back.checked_div(path.root_size) {
            let distance = self.relocation(call, root, (FIELD_OFFSET, bytes_back as i64), &[elements], Type::I64);
            let distance = self.builder(call).neg(distance);
            (base, offset) = (self.builder(call).advance(base, distance), offset.wrapping_add(bytes_back));
        }
        // The loader's answer for a bit-field is an aligned unit, which need not be where the code wants to load.
        let base = match (offset as i64).wrapping_sub(value) {
            0 => base,
            rest => self.builder(call).offset(base, rest),
        };
        let offset = self.relocation(call, root, (FIELD_OFFSET, value), &indices, Type::I64);
        let address = self.builder(call).advance(base, offset);
        Some(self.pass_through(call, address))
    }

    fn field_info(&mut self, call: Inst, field: Value, kind: Value) -> Option<Value> {
        let access = access::follow(self.context, self.body, field.as_inst()?)?;
        if access.bytes_back > 0 {
            return None;
        }
        let (path, kind) = (access.field?, self.context.as_u64(kind)? as u32);
        let (root, value, indices) =
            (path.root, path.local_value(kind, self.context.data_layout().big_endian)?, path.indices);
        let value = self.relocation(call, root, (kind, value), &indices, self.body[call].ty);
        Some(self.pass_through(call, value))
    }

    fn annotated_type(&self, call: Inst) -> Option<Metadata> {
        unqualified(self.context, self.body.attachment(call, AttachmentKind::PRESERVE_ACCESS_INDEX)?)
    }

    fn type_info(&mut self, call: Inst, kind: Value) -> Option<Value> {
        let root = self.annotated_type(call)?;
        let size = resolved(self.context.metadata.as_debug(root))?.number(Field::Size) as i64 / 8;
        let kind_and_value =
            *[(TYPE_EXISTS, 1), (TYPE_SIZE, size), (TYPE_MATCHES, 1)].get(self.context.as_u64(kind)? as usize)?;
        let value = self.relocation(call, root, kind_and_value, &[0], self.body[call].ty);
        Some(self.pass_through(call, value))
    }

    /// `text` is a string of the form `NAME:VALUE`.
    fn enumerator_info(&mut self, call: Inst, text: Value, kind: Value) -> Option<Value> {
        let (context, root) = (&*self.context, self.annotated_type(call)?);
        let ConstantKind::Bytes(text) =
            context.constant_kind(context.globals[text.as_global()?].as_variable()?.initialiser?)
        else {
            return None;
        };
        let (name, value) = str::from_utf8(text).ok()?.trim_end_matches('\0').split_once(':')?;
        let enumerators = resolved(context.metadata.as_debug(root))?.list(Field::Elements).iter();
        let index = enumerators
            .map(|&it| context.metadata.as_debug(it?))
            .position(|it| it.is_some_and(|it| it.string(Field::Name) == name.as_bytes()))?;
        let kind_and_value = *[(ENUMERATOR_EXISTS, 1), (ENUMERATOR_VALUE, value.parse::<i128>().ok()? as i64)]
            .get(context.as_u64(kind)? as usize)?;
        let value = self.relocation(call, root, kind_and_value, &[index as u64], self.body[call].ty);
        Some(self.pass_through(call, value))
    }

    fn type_id(&mut self, call: Inst, kind: Value) -> Option<Value> {
        let kind = *[LOCAL_TYPE_ID, TARGET_TYPE_ID].get(self.context.as_u64(kind)? as usize)?;
        let mut names = (*self.count..).map(|number| format!("{TYPE_ID_PREFIX}{number}${kind}"));
        let name = names.find(|name| self.context.globals.find(name.as_bytes()).is_none())?;
        let value = self.relocated(call, &name, self.annotated_type(call)?, self.body[call].ty);
        Some(self.pass_through(call, value))
    }

    /// What clang makes of an access to a type with `preserve_static_offset`. The selector keeps the offset constant.
    fn fused_access(&mut self, call: Inst, stored: Option<Value>, arguments: &[Value]) -> Option<Value> {
        let [base, volatile, ordering, _, align, _, indices @ ..] = arguments else { return None };
        let (context, site) = (&*self.context, self.body.op(call).call_site()?);
        let source = context
            .parameter_attributes(context.call_site_data(site).attributes, stored.is_some().into())
            .ty(AttributeKind::ElementType)?;
        if !context.is_zero(*ordering) {
            return None;
        }
        let align = Align::new(1u64.checked_shl(context.as_u64(*align)? as u32)?)?;
        let access = Access { volatile: !context.is_zero(*volatile), ..Access::plain(align) };
        let ty = self.body[call].ty;
        indices.iter().skip(1).try_fold(source, |ty, &index| context.element_type(ty, context.as_u64(index)?))?;
        let mut builder = self.builder(call);
        let address = builder.inst(Op::GetElementPtr { source }, Type::PTR, &[&[*base], indices].concat());
        Some(match stored {
            Some(value) => builder.store(value, address.into(), access).into(),
            None => builder.load(ty, address.into(), access),
        })
    }
}
