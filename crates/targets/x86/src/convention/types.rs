//! How vectors cross calls. The psABI knows only those that fill a register; for the rest we do what LLVM does.

use bezoar_ir::{
    Body, Constant, ConstantKind, Context, Error, Global, GlobalKind, Module, Result, Type, TypeKind, VectorType,
};
use rustc_hash::FxHashSet;

use crate::Features;

/// How a vector is passed where the widest registers have a given number of bits.
enum Passing {
    /// With its lanes as they are, in registers that have this many bits together.
    Packed(u64),
    /// In one register, which its lanes fill once they are widened to this many bits.
    Promoted(u32),
    /// Each lane as if it were an argument of its own. A lane of several words takes a power of two of them.
    Lanes,
}

fn passing(context: &Context, VectorType { element, lanes, .. }: VectorType, widest: u64) -> Passing {
    let (width, rounded) = (context.bit_size(element), u64::from(lanes).next_power_of_two());
    let (is_lane, bits) = (matches!(width, 8 | 16 | 32 | 64), width * rounded);
    if matches!(element, Type::HALF | Type::BFLOAT) && bits < 128 {
        return Passing::Packed(128);
    }
    if lanes == 1 {
        return Passing::Lanes;
    }
    if is_lane {
        let is_packed = lanes.is_power_of_two() || (128..=widest).contains(&bits);
        return if is_packed { Passing::Packed(bits) } else { Passing::Lanes };
    }
    let mut promoted = [128, 256, 512].into_iter().take_while(|&bits| bits <= widest).map(|bits| bits / rounded);
    match promoted.find(|&promoted| (width.max(8)..=64).contains(&promoted)) {
        Some(promoted) if lanes.is_power_of_two() => Passing::Promoted(promoted as u32),
        _ => Passing::Lanes,
    }
}

/// The type as which we pass a vector, which is as LLVM does without AVX.
pub fn passed_as(context: &Context, ty: Type) -> Type {
    let Some(vector) = context.as_vector(ty).filter(|vector| !vector.scalable) else { return ty };
    match passing(context, vector, 128) {
        // Only as a longer vector does one lane get a vector's place.
        Passing::Packed(_) if vector.lanes == 1 => context.vector_type(vector.element, 2),
        Passing::Packed(_) => ty,
        Passing::Promoted(width) => context.vector_type(Type::int(width), vector.lanes),
        Passing::Lanes => {
            let lane = match vector.element.int_width() {
                Some(width @ 129..) => Type::int(width.next_power_of_two()),
                _ => vector.element,
            };
            context.array_type(lane, vector.lanes.into())
        }
    }
}

/// Whether others pass some of a value in a register of more than 128 bits, if there are any of `widest`.
fn is_wide(context: &Context, ty: Type, widest: u64) -> bool {
    let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
    let mut next = Some(ty).filter(|ty| ty.is_composite());
    while let Some(ty) = next {
        match context.type_kind(ty) {
            TypeKind::Vector(vector) => match passing(context, vector, widest) {
                Passing::Packed(bits) if bits > 128 => return true,
                Passing::Promoted(width) if width * vector.lanes > 128 => return true,
                _ => {}
            },
            TypeKind::Struct(structure) if seen.insert(ty) => pending.extend(structure.fields()),
            TypeKind::Array { element, .. } => pending.push(element),
            _ => {}
        }
        next = pending.pop();
    }
    false
}

fn has_wide_signature(context: &Context, function: Global, widest: u64) -> bool {
    let signature = context.signature(context.globals[function].ty);
    signature.parameters.iter().chain([&signature.result]).any(|&ty| is_wide(context, ty, widest))
}

/// With AVX, others pass a wide vector in one register, and we in several. That is safe only among our own functions.
pub fn refuse_wide_vectors(
    context: &Context,
    (function, body): (Global, &Body),
    features: Features,
    exposed: &FxHashSet<Global>,
) -> Result<()> {
    let widest = if features.contains(Features::AVX512) { 512 } else { 256 };
    let is_ours = |global: Global| context.globals[global].linkage.is_local() && !exposed.contains(&global);
    let refuse = |position| {
        let message = "passing a vector of more than 128 bits to or from other code is not supported with AVX";
        let error = Error::unsupported(message).or_at(position);
        Err(error.with_help("pass it through memory, or make the function `internal` and call it only by its name"))
    };
    if !is_ours(function) && has_wide_signature(context, function, widest) {
        return refuse(context.globals[function].position);
    }
    for inst in body.all_insts().filter(|&inst| body.intrinsic(context, inst).is_none()) {
        let Some(call) = body.as_call(context, inst).filter(|call| !call.callee.as_global().is_some_and(is_ours))
        else {
            continue;
        };
        let mut types = call.arguments.iter().map(|&argument| body.type_of(context, argument)).chain([body[inst].ty]);
        if types.any(|ty| is_wide(context, ty, widest)) {
            return refuse(body[inst].position);
        }
    }
    Ok(())
}

/// The local functions with wide vectors in their signatures whose addresses are used for more than calling them.
pub fn exposed_functions(module: &Module) -> FxHashSet<Global> {
    let (context, globals) = (&module.context, module.context.globals.in_order());
    let is_candidate = |&global: &Global| {
        let data = &context.globals[global];
        data.linkage.is_local() && data.as_function().is_some() && has_wide_signature(context, global, 512)
    };
    let mut candidates: FxHashSet<Global> = globals.iter().copied().filter(is_candidate).collect();
    if !candidates.is_empty() {
        let used = constants_in_use(module, &globals);
        candidates.retain(|&function| used.contains(&function.into()));
    }
    candidates
}

/// The constants that code and data hold, at any depth, except as the targets of calls.
fn constants_in_use(module: &Module, globals: &[Global]) -> FxHashSet<Constant> {
    let context = &module.context;
    let mut pending: Vec<Constant> = Vec::new();
    for &global in globals {
        match &context.globals[global].kind {
            GlobalKind::Variable(variable) => pending.extend(variable.initialiser),
            GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target) => pending.push(*target),
            GlobalKind::Function(_) => {}
        }
        let Some(body) = &module.bodies[global] else { continue };
        for inst in body.all_insts() {
            let skipped = usize::from(body.op(inst).call_site().is_some());
            pending.extend(body.operands(inst)[skipped..].iter().filter_map(|operand| operand.as_constant()));
        }
    }
    let mut used = FxHashSet::default();
    while let Some(constant) = pending.pop() {
        if !used.insert(constant) {
            continue;
        }
        match context.constant_kind(constant) {
            ConstantKind::Aggregate(elements) => pending.extend(elements),
            ConstantKind::Splat(lane) => pending.push(lane),
            ConstantKind::Expression(expression) => pending.extend(&expression.operands[..]),
            ConstantKind::DsoLocalEquivalent(global) | ConstantKind::NoCfi(global) => pending.push(global.into()),
            _ => {}
        }
    }
    used
}
