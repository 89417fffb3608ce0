//! `shadow-stack-gc-lowering`: gathers the `llvm.gcroot` slots of a function into one record, which is on a linked list
//! for as long as the function runs (Henderson, "Accurate Garbage Collection in an Uncooperative Environment", 2002).
//!
//! A record holds the previous record, the address of a constant *frame map*, and the roots. A frame map holds the
//! number of roots, the number of those with metadata, which come first, and that metadata.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use crate::analysis::effects;
use crate::context::ModulePassContext;

/// The fields of a record that precede the roots.
const HEADER: [Type; 2] = [Type::PTR; 2];

struct Root {
    slot: Inst,
    ty: Type,
    align: Align,
    metadata: Constant,
}

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let Module { context, bodies } = &mut *pass.module;
    let mut count = 0;
    for function in context.globals.in_order() {
        let Some(body) = &mut bodies[function] else { continue };
        if context.function(function).garbage_collector.is_some_and(|name| context.text(name) == b"shadow-stack") {
            match lower(context, function, body) {
                Ok(roots) => count += roots,
                Err(error) => pass.errors.push(error.or_at(context.globals[function].position)),
            }
        }
    }
    pass.counters.add("roots gathered", count);
    count > 0
}

/// Returns the number of roots.
fn lower(context: &mut Context, function: Global, body: &mut Body) -> Result<usize> {
    let roots = take_roots(context, body)?;
    if roots.is_empty() {
        return Ok(0);
    }
    let (chain, map) = (define_chain(context)?, define_map(context, function, &roots));
    let record = Record::push(context, body, &roots, chain, map);
    if !context.function_attributes(context.function(function).attributes).has(AttributeKind::NoUnwind)
        && catch_exceptions(context, body)
        && context.function(function).personality.is_none()
    {
        let routine = context.declare_function("__gcc_personality_v0", context.function_type(Type::I32, &[], true));
        context.globals[function].as_function_mut().expect("it has a body").personality = Some(routine.into());
    }
    for inst in body.all_insts().collect::<Vec<_>>() {
        record.follow(context, body, inst)?;
    }
    Ok(roots.len())
}

/// Removes the calls that declare roots, and the markers of their lifetimes: a root lives as long as its function.
fn take_roots(context: &Context, body: &mut Body) -> Result<Vec<Root>> {
    let (mut roots, mut slots) = (Vec::new(), FxHashSet::default());
    let insts: Vec<Inst> = body.all_insts().collect();
    for &call in &insts {
        if body.intrinsic(context, call) != Some(Intrinsic::Gcroot) {
            continue;
        }
        let [_, pointer, metadata] = body.first_operands(call);
        let (slot, metadata) = pointer.as_inst().zip(metadata.as_constant()).expect("the module is verified");
        let (Op::Alloca { allocated, align, .. }, Some(1)) = (body.op(slot), context.as_u64(body.operands(slot)[0]))
        else {
            return Err(Error::unsupported("a root's `alloca` cannot have a count").or_at(body[call].position));
        };
        if slots.insert(pointer) {
            roots.push(Root { slot, ty: allocated, align, metadata });
        }
        body.remove_inst(call);
    }
    for inst in insts {
        if effects::is_lifetime_marker(context, body, inst) && slots.contains(&body.operands(inst)[1]) {
            body.remove_inst(inst);
        }
    }
    roots.sort_by_key(|root| context.is_zero(root.metadata));
    if let Some(root) = roots.iter().find(|root| root.align > context.preferred_align(root.ty)) {
        let error =
            Error::unsupported("a root cannot be more aligned than its type, as the collector could not find it");
        return Err(error.or_at(body[root.slot].position));
    }
    Ok(roots)
}

/// Every module with roots defines the head of the list, and a definition in the runtime replaces them all.
fn define_chain(context: &mut Context) -> Result<Global> {
    let declare = || GlobalData::new(ROOT_CHAIN, Type::PTR, GlobalKind::Variable(Variable::default()));
    let chain = context.globals.request(ROOT_CHAIN, declare);
    let empty = context.zero(context.globals[chain].ty);
    let data = &mut context.globals[chain];
    let GlobalKind::Variable(variable) = &mut data.kind else {
        return Err(Error::new(data.position, format!("{} must be a variable", data.display_name())));
    };
    if variable.initialiser.is_none() {
        (variable.initialiser, data.linkage) = (Some(empty), Linkage::LinkOnce);
    }
    Ok(chain)
}

fn define_map(context: &mut Context, function: Global, roots: &[Root]) -> Global {
    let metadata: Vec<Constant> = roots.iter().map(|root| root.metadata).filter(|&it| !context.is_zero(it)).collect();
    let list = context.array_type(Type::PTR, metadata.len() as u64);
    let [root_count, metadata_count] = [roots.len(), metadata.len()].map(|count| context.int(Type::I32, count as i64));
    let ty = context.struct_type(&[Type::I32, Type::I32, list], false);
    let contents = context.aggregate(ty, &[root_count, metadata_count, context.aggregate(list, &metadata)]);
    let mut name = [b"__gc_", context.globals[function].name()].concat();
    if context.globals.find(&name).is_some() {
        name.clear();
    }
    let variable = Variable { initialiser: Some(contents), constant: true, ..Variable::default() };
    let mut map = GlobalData::new(&name, ty, GlobalKind::Variable(variable));
    map.linkage = Linkage::Internal;
    context.globals.add(map)
}

/// Makes every exception that leaves the function do so by a `resume`. Says whether there is a new landing pad.
fn catch_exceptions(context: &Context, body: &mut Body) -> bool {
    let mut exception = context.struct_type(&[Type::PTR, Type::I32], false);
    let mut calls = Vec::new();
    for inst in body.all_insts().collect::<Vec<_>>() {
        match body.op(inst) {
            Op::LandingPad { .. } => (exception, body[inst].op) = (body[inst].ty, Op::LandingPad { cleanup: true }),
            Op::Call(site, _) if !is_final_call(context, body, inst) && effects::may_need_pad(context, body, inst) => {
                calls.push((inst, site));
            }
            _ => {}
        }
    }
    if calls.is_empty() {
        return false;
    }
    let cleanup = body.new_block();
    body.append_block(cleanup);
    body.set_name(cleanup, b"gc_cleanup");
    let mut builder = Builder::at_end(context, body, cleanup);
    let pad = builder.value(Op::LandingPad { cleanup: true }, exception, &[]);
    builder.inst(Op::Resume, Type::VOID, &[pad]);
    // From the last to the first, so that splitting moves no instruction twice.
    for (call, site) in calls.into_iter().rev() {
        let rest = body.split_block(body.next_inst(call).expect("a call is no terminator"));
        body[call].op = Op::Invoke(site);
        body.push_operands(call, &[rest.into(), cleanup.into()]);
    }
    true
}

/// Whether nothing may come between a call and the `ret` after it.
fn is_final_call(context: &Context, body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Call(_, TailKind::MustTail))
        || body.intrinsic(context, inst) == Some(Intrinsic::ExperimentalDeoptimize)
}

/// A function's record on the shadow stack.
struct Record {
    address: Value,
    /// The variable that points to the innermost record.
    chain: Value,
    access: Access,
}

impl Record {
    /// Makes the record at the start of the function, with null in all roots, and puts it on the list.
    fn push(context: &Context, body: &mut Body, roots: &[Root], chain: Global, map: Global) -> Self {
        let fields: Vec<Type> = HEADER.into_iter().chain(roots.iter().map(|root| root.ty)).collect();
        let ty = context.struct_type(&fields, false);
        let start = body.insts(body.entry()).find(|&inst| !matches!(body.op(inst), Op::Alloca { .. }));
        let mut builder = Builder::before(context, body, start.expect("a block has a terminator"));
        let address = builder.stack_slot(ty, context.abi_align(ty));
        builder.body.set_name(address, b"gc_frame");
        let record = Self { address, chain: chain.into(), access: Access::plain(context.abi_align(Type::PTR)) };
        let field = |builder: &mut Builder<'_>, index: usize| {
            let indices = [0, index as i64].map(|index| builder.int(Type::I32, index));
            builder.value(
                Op::GetElementPtr { source: ty },
                builder.type_of(address),
                &[address, indices[0], indices[1]],
            )
        };
        let mut replacements = Replacements::default();
        for (index, root) in (HEADER.len()..).zip(roots) {
            let (pointer, name) = (field(&mut builder, index), builder.body.name(root.slot).to_vec());
            builder.body.set_name(pointer, &name);
            builder.store(context.zero(root.ty).into(), pointer, Access::plain(context.abi_align(root.ty)));
            replacements.insert(root.slot, pointer);
        }
        let (previous, map_field) = (builder.load(Type::PTR, record.chain, record.access), field(&mut builder, 1));
        builder.store(previous, address, record.access);
        builder.store(map.into(), map_field, record.access);
        builder.store(address, record.chain, record.access);
        roots.iter().for_each(|root| body.remove_inst(root.slot));
        replacements.apply(body);
        record
    }

    /// Keeps the list right where `inst` leaves the function, or comes back into it past other records.
    fn follow(&self, context: &Context, body: &mut Body, inst: Inst) -> Result<()> {
        let returns_twice = body.as_call(context, inst).is_some_and(|call| effects::returns_twice(context, &call));
        match body.op(inst) {
            Op::Ret | Op::Resume => {
                let call = body.previous_inst(inst).filter(|&it| is_final_call(context, body, it));
                let mut builder = Builder::before(context, body, call.unwrap_or(inst));
                let previous = builder.load(Type::PTR, self.address, self.access);
                builder.store(previous, self.chain, self.access);
            }
            Op::CatchSwitch { .. } | Op::CleanupPad => {
                let error = Error::unsupported("a function with roots cannot have funclets");
                return Err(error.or_at(body[inst].position));
            }
            // The callee may now reach the frame.
            Op::Call(site, TailKind::Tail) => body[inst].op = Op::Call(site, TailKind::None),
            _ => {}
        }
        if (returns_twice || matches!(body.op(inst), Op::LandingPad { .. }))
            && let Some(next) = body.next_inst(inst)
        {
            Builder::before(context, body, next).store(self.address, self.chain, self.access);
        }
        Ok(())
    }
}
