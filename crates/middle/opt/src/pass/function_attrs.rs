//! `function-attrs`: infers `memory`, `nounwind`, `willreturn` and `noreturn` for a function, and `captures` and
//! `readonly` for its pointer parameters. It runs bottom-up, so the attributes of the callees are already there.
//!
//! Needs the control-flow graph and the def-use chains. It leaves the body alone, and so preserves everything.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

use crate::analysis::alias::is_provenance_uncaptured;
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses, Uses, effects};
use crate::context::PassContext;

/// How many uses of one parameter are followed.
const MAX_USES: usize = 128;

/// Whether the body here is the one that will run. Another copy of an inline function may be optimised differently.
pub fn has_exact_definition(context: &Context, function: Global) -> bool {
    let is_naked = context.function_attributes(context.function(function).attributes).has(Naked);
    !is_naked
        && !context.is_interposable(function)
        && matches!(context.globals[function].linkage, Linkage::External | Linkage::Internal | Linkage::Private)
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let context = pass.context;
    if !has_exact_definition(context, pass.global) || pass.has_attribute(PresplitCoroutine) {
        return PreservedAnalyses::all();
    }
    let cfg = pass.analysis::<Cfg>();
    let function = pass.function();
    let list = context.attribute_list_data(pass.properties.attributes);
    let mut own = context.attributes(list.function).clone();
    let behaviour = Behaviour::of(function, &cfg);
    let memory = own.memory().intersect(behaviour.memory);
    if memory != own.memory() {
        own.set(Memory, AttributeValue::Number(memory.0));
    }
    let finishes = behaviour.finishes || (own.has(MustProgress) && !memory.may_write());
    if !behaviour.throws {
        own.add(NoUnwind);
    }
    if !behaviour.returns {
        own.add(NoReturn);
    } else if finishes {
        own.add(WillReturn);
    }
    let parameter = |(index, ty): (usize, &Type)| {
        let mut attributes = context.attributes(list.parameter(index)).clone();
        if ty.is_pointer() {
            infer_parameter_attributes(function, &pass.analysis::<Uses>(), index, &mut attributes);
        }
        if !memory.at(MemoryLocation::Argument).writes() || attributes.has(ReadOnly) {
            attributes.remove(Writable);
        }
        context.attribute_set(&attributes)
    };
    let parameters: Vec<_> = function.body.parameters.iter().enumerate().map(parameter).collect();
    pass.properties.attributes = context.attribute_list(context.attribute_set(&own), list.result, &parameters);
    PreservedAnalyses::all()
}

fn may_unwind_to_caller(function: FunctionRef<'_>, inst: Inst) -> bool {
    let (context, body) = (function.context, function.body);
    let (Op::Invoke(_), Some(invoke)) = (body.op(inst), function.call(inst)) else {
        return effects::may_throw(context, body, inst);
    };
    let pad = invoke.targets().nth(1).and_then(|block| body.first_non_phi(block));
    !invoke.has(context, NoUnwind) && !pad.is_some_and(|pad| body.operands(pad).contains(&Constant::NULL.into()))
}

struct Behaviour {
    memory: MemoryEffects,
    throws: bool,
    returns: bool,
    /// Whether it has no cycle, and calls nothing that may never come back.
    finishes: bool,
}

impl Behaviour {
    fn of(function: FunctionRef<'_>, cfg: &Cfg) -> Self {
        let body = function.body;
        let mut behaviour = Self { memory: MemoryEffects::NONE, throws: false, returns: false, finishes: true };
        let mut is_visited = SideTable::<Block, bool>::default();
        for &block in cfg.reverse_postorder() {
            is_visited[block] = true;
            behaviour.finishes &= !cfg.successors(block).iter().any(|&next| is_visited[next]);
            body.insts(block).for_each(|inst| behaviour.visit(function, inst));
        }
        behaviour
    }

    fn visit(&mut self, function: FunctionRef<'_>, inst: Inst) {
        let (context, body, call) = (function.context, function.body, function.call(inst));
        let is_recursive = call.is_some_and(|call| call.callee == function.global.into());
        self.returns |= body.op(inst) == Op::Ret;
        self.throws |= !is_recursive && may_unwind_to_caller(function, inst);
        self.finishes &= call.is_none_or(|call| !is_recursive && call.has(context, WillReturn));
        if effects::is_volatile(context, body, inst) {
            (self.memory, self.finishes) = (MemoryEffects::ANY, false);
        }
        self.access(function, inst, call);
    }

    fn access(&mut self, function: FunctionRef<'_>, inst: Inst, call: Option<Call<'_>>) {
        let (context, operands) = (function.context, function.body.operands(inst));
        match (function.body.op(inst), call) {
            (Op::Load(access), _) if access.is_plain() => {
                self.access_through(function, operands[0], MemoryAccess::Read)
            }
            (Op::Store(access), _) if access.is_plain() => {
                self.access_through(function, operands[1], MemoryAccess::Write)
            }
            (_, Some(call)) if call.site.bundles.is_empty() || call.intrinsic(context).is_some() => {
                let effects = effects::call_memory(context, &call);
                self.memory.0 |= effects.with(MemoryLocation::Argument, MemoryAccess::None).0;
                if effects.at(MemoryLocation::Other) != MemoryAccess::None {
                    self.memory.0 |=
                        MemoryEffects::NONE.with(MemoryLocation::Argument, effects.at(MemoryLocation::Other)).0;
                }
                for (index, &argument) in call
                    .arguments
                    .iter()
                    .enumerate()
                    .filter(|(_, argument)| context.lane_type(function.type_of(**argument)).is_pointer())
                {
                    let has = |kind| effects::argument_has(context, &call, index, kind);
                    let access = if has(ByVal) || has(ReadOnly) {
                        MemoryAccess::Read
                    } else {
                        effects.at(MemoryLocation::Argument)
                    };
                    self.access_through(function, argument, access);
                }
            }
            _ if effects::may_read(context, function.body, inst)
                || effects::may_write(context, function.body, inst) =>
            {
                self.memory = MemoryEffects::ANY
            }
            _ => {}
        }
    }

    fn access_through(&mut self, function: FunctionRef<'_>, pointer: Value, access: MemoryAccess) {
        let is_step = |&inst: &Inst| matches!(function.body.op(inst), Op::GetElementPtr { .. });
        let bases = std::iter::successors(Some(pointer), |pointer| {
            pointer.as_inst().filter(is_step).map(|inst| function.body.operands(inst)[0])
        });
        let object = function.split_offset(bases.take(crate::analysis::MAX_POINTER_STEPS).last().unwrap_or(pointer)).0;
        let is_constant =
            |global: Global| function.context.globals[global].as_variable().is_some_and(|variable| variable.constant);
        self.memory.0 |= match (object.kind(), object.as_global()) {
            (ValueKind::Inst(inst), _) if matches!(function.body.op(inst), Op::Alloca { .. }) => 0,
            (ValueKind::Parameter(_), _) => MemoryEffects::NONE.with(MemoryLocation::Argument, access).0,
            (_, Some(global)) if is_constant(global) => 0,
            _ => {
                [MemoryLocation::Argument, MemoryLocation::Errno, MemoryLocation::Other]
                    .into_iter()
                    .fold(MemoryEffects::NONE, |all, location| all.with(location, access))
                    .0
            }
        };
    }
}

/// Notes that a pointer is not kept, and whether it is only read through.
fn infer_parameter_attributes(
    function: FunctionRef<'_>,
    uses: &Uses,
    index: usize,
    attributes: &mut Attributes,
) -> Option<()> {
    const ADDRESS_IS_NULL: u64 = 0x11;
    const ADDRESS: u64 = 0x33;
    let (context, body) = (function.context, function.body);
    let mut pointers = vec![Value::parameter(index as u32)];
    let mut captures = 0;
    let mut writes = false;
    let mut steps_left = MAX_USES;
    for next in 0.. {
        let Some(&pointer) = pointers.get(next) else { break };
        for site in uses.of(pointer) {
            steps_left = steps_left.checked_sub(1)?;
            match (body.op(site.user), site.index as usize) {
                (Op::Load(access), _) if !access.volatile => {}
                (Op::Store(access), 1) if !access.volatile => writes = true,
                (Op::GetElementPtr { .. } | Op::Phi | Op::Select, _) => {
                    if !pointers.contains(&site.user.into()) {
                        pointers.push(site.user.into());
                    }
                }
                (Op::ICmp(predicate), 0)
                    if next == 0 && predicate.is_equality() && context.is_zero(body.operands(site.user)[1]) =>
                {
                    captures |= ADDRESS_IS_NULL
                }
                (Op::ICmp(_), _) => captures |= ADDRESS,
                (Op::Call(..) | Op::Invoke(_), operand @ 1..) => {
                    let call = function.call(site.user)?;
                    let argument = operand - 1;
                    if (call.callee, argument) == (function.global.into(), index)
                        || call.intrinsic(context) == Some(Intrinsic::Assume)
                    {
                        continue;
                    }
                    if !is_provenance_uncaptured(context, &call, argument) {
                        return None;
                    }
                    let stated = [call.site.attributes, call.callee_attributes(context)]
                        .map(|list| context.parameter_attributes(list, argument).number(Captures).unwrap_or(ADDRESS));
                    captures |= if stated[0] & stated[1] == 0 { 0 } else { ADDRESS };
                    let is_read = [ReadOnly, ReadNone, ByVal]
                        .into_iter()
                        .any(|kind| effects::argument_has(context, &call, argument, kind));
                    writes |= !is_read && effects::call_memory(context, &call).may_write();
                }
                _ => return None,
            }
        }
    }
    attributes.set(Captures, AttributeValue::Number(attributes.number(Captures).unwrap_or(!0) & captures));
    if !writes
        && ![ReadNone, WriteOnly, InAlloca, Preallocated, Initializes].into_iter().any(|kind| attributes.has(kind))
    {
        attributes.add(ReadOnly);
    }
    Some(())
}
