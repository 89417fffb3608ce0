//! Gives functions their new signatures, and brings their bodies and all their calls into line.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use crate::context::ModulePassContext;

/// DWARF's `DW_CC_nocall`, which tells a debugger that a function does not take its arguments as its type says.
const NO_CALL: u64 = 3;

/// A scalar that the callers load through what was a pointer argument.
pub(super) struct Part {
    pub offset: i64,
    pub ty: Type,
    pub align: Align,
    /// The `!tbaa` of a load that each call makes.
    pub tag: Option<Attachment>,
    /// The callee's loads that it replaces.
    pub loads: Vec<Inst>,
}

/// What becomes of a parameter.
pub(super) enum Passing {
    Kept,
    /// These take its place. With none, it is simply dropped.
    Loaded(Vec<Part>),
}

pub(super) struct Change {
    parameters: Vec<Passing>,
    drops_result: bool,
}

/// Says whether there are any changes.
pub(super) fn apply(pass: &mut ModulePassContext<'_>, changes: &FxHashMap<Global, Change>) -> bool {
    if changes.is_empty() {
        return false;
    }
    pass.module.map_bodies(|context, function, body| {
        let mut replacements = Replacements::default();
        let calls = body.all_insts().filter(|&inst| body.op(inst).call_site().is_some());
        let changed = calls.filter_map(|call| Some((call, changes.get(&body.operands(call)[0].as_global()?)?)));
        for (call, change) in changed.collect::<Vec<_>>() {
            change.rewrite_call(context, body, call, &mut replacements);
        }
        replacements.apply(body);
        if let Some(change) = changes.get(&function) {
            change.rewrite_body(context, body);
        }
    });
    changes.iter().for_each(|(&function, change)| change.rewrite_header(&mut pass.module.context, function));
    pass.counters.add("signatures changed", changes.len());
    true
}

impl Change {
    /// `None` if nothing would change.
    pub fn new(parameters: Vec<Passing>, drops_result: bool) -> Option<Self> {
        let is_change = drops_result || parameters.iter().any(|passing| !matches!(passing, Passing::Kept));
        is_change.then_some(Self { parameters, drops_result })
    }

    /// Something for each new parameter, from the index of the old one and the part of that which it is.
    fn map_parameters<T>(&self, mut item: impl FnMut(usize, Option<&Part>) -> T) -> Vec<T> {
        let mut items = Vec::new();
        for (index, passing) in self.parameters.iter().enumerate() {
            match passing {
                Passing::Kept => items.push(item(index, None)),
                Passing::Loaded(parts) => items.extend(parts.iter().map(|part| item(index, Some(part)))),
            }
        }
        items
    }

    fn parameter_types(&self, old: &[Type]) -> Vec<Type> {
        self.map_parameters(|index, part| part.map_or(old[index], |part| part.ty))
    }

    fn ty(&self, context: &Context, old: Type) -> Type {
        let old = context.signature(old);
        let result = if self.drops_result { Type::VOID } else { old.result };
        context.function_type(result, &self.parameter_types(&old.parameters), false)
    }

    fn attributes(&self, context: &Context, old: AttributeList) -> AttributeList {
        let old = context.attribute_list_data(old);
        let parameters = self.map_parameters(|index, part| {
            if part.is_some() {
                return AttributeSet::EMPTY;
            }
            let mut attributes = context.attributes(old.parameter(index)).clone();
            if self.drops_result {
                attributes.remove(AttributeKind::Returned);
            }
            context.attribute_set(&attributes)
        });
        let result = if self.drops_result { AttributeSet::EMPTY } else { old.result };
        context.attribute_list(self.function_attributes(context, old.function), result, &parameters)
    }

    /// What a loaded pointer leads to was no argument's memory before.
    fn function_attributes(&self, context: &Context, old: AttributeSet) -> AttributeSet {
        let stated = context.attributes(old).memory();
        let as_argument = |location| MemoryEffects::NONE.with(MemoryLocation::Argument, stated.at(location)).0;
        let widened = stated.0 | as_argument(MemoryLocation::Other) | as_argument(MemoryLocation::Errno);
        let gains_pointer = self.map_parameters(|_, part| part.is_some_and(|it| it.ty == Type::PTR)).contains(&true);
        if widened == stated.0 || !gains_pointer {
            return old;
        }
        let mut attributes = context.attributes(old).clone();
        attributes.set(AttributeKind::Memory, AttributeValue::Number(widened));
        context.attribute_set(&attributes)
    }

    fn rewrite_call(&self, context: &Context, body: &mut Body, call: Inst, replacements: &mut Replacements) {
        let old = body.operands(call).to_vec();
        let mut builder = Builder::before(context, body, call);
        let arguments = self.map_parameters(|index, part| {
            let Some(part) = part else { return old[1 + index] };
            let address = builder.offset(old[1 + index], part.offset);
            let load = builder.inst(Op::Load(Access::plain(part.align)), part.ty, &[address]);
            builder.body.set_attachments(load, part.tag.as_slice());
            load.into()
        });
        body.set_operands(call, &[&old[..1], &arguments, &old[1 + self.parameters.len()..]].concat());
        let site = context.call_site_data(body.op(call).call_site().expect("a call has a site"));
        let (ty, attributes) = (self.ty(context, site.ty), self.attributes(context, site.attributes));
        body[call].op =
            body.op(call).with_call_site(context.call_site(CallSiteData { ty, attributes, ..site.clone() }));
        if self.drops_result {
            replacements.insert(call, context.poison(body[call].ty).into());
            (body[call].ty, body[call].flags) = (Type::VOID, Flags::empty());
            body.set_name(call, b"");
            body.retain_attachments(call, |it| matches!(it.kind, AttachmentKind::PROF | AttachmentKind::LOOP));
        }
    }

    /// What is left of the old parameters' uses is dead, and gets poison.
    fn rewrite_body(&self, context: &Context, body: &mut Body) {
        let mut parameters: Vec<Value> = body.parameters.iter().map(|&ty| context.poison(ty).into()).collect();
        let mut loaded = SideTable::<Inst, Option<Value>>::default();
        let mut new_parameters = (0..).map(Value::parameter);
        let names = self.map_parameters(|index, part| {
            let new = new_parameters.next().expect("there is no end to them");
            match part {
                Some(part) => part.loads.iter().for_each(|&load| loaded[load] = Some(new)),
                None => parameters[index] = new,
            }
            body.name(Value::parameter(index as u32)).to_vec()
        });
        body.map_operands(|operand| match operand.kind() {
            ValueKind::Parameter(index) => parameters.get(index as usize).copied().unwrap_or(operand),
            ValueKind::Inst(inst) => loaded[inst].unwrap_or(operand),
            _ => operand,
        });
        for inst in body.all_insts().collect::<Vec<_>>() {
            if loaded[inst].is_some() {
                body.remove_inst(inst);
            } else if self.drops_result && body.op(inst) == Op::Ret {
                body.truncate_operands(inst, 0);
            }
        }
        (0..).map(Value::parameter).zip(&names).for_each(|(parameter, name)| body.set_name(parameter, name));
        body.parameters = self.parameter_types(&body.parameters);
    }

    fn rewrite_header(&self, context: &mut Context, function: Global) {
        let ty = self.ty(context, context.globals[function].ty);
        let attributes = self.attributes(context, context.function(function).attributes);
        let data = &mut context.globals[function];
        data.ty = ty;
        data.as_function_mut().expect("it has a body").attributes = attributes;
        forbid_calls_by_debuggers(context, function);
    }
}

fn forbid_calls_by_debuggers(context: &Context, function: Global) -> Option<()> {
    let subprogram = context.globals[function].attachment(AttachmentKind::DBG)?;
    let node = context.metadata.as_debug(subprogram)?;
    let ty = node.node(Field::Type)?.to_builder().set(Field::Convention, FieldValue::Number(NO_CALL)).intern();
    context.metadata.define_distinct(subprogram, node.to_builder().set(Field::Type, ty).finish());
    Some(())
}
