//! Works out what a function can do, from its body and from what was found of its callees.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

use crate::analysis::View;
use crate::analysis::alias::is_only_lent;
use crate::utility::effects;
use crate::utility::uses::Uses;
use crate::{Changed, Subject};

/// How many uses of one parameter are followed.
const MAX_USES: usize = 128;

/// Whether the body here is the one that will run. Another copy of an inline function may be optimised differently.
pub fn is_exact(context: &Context, function: Global) -> bool {
    let is_naked = context.function_attributes(context.function(function).attributes).has(Naked);
    !is_naked
        && !context.is_interposable(function)
        && matches!(context.globals[function].linkage, Linkage::External | Linkage::Internal | Linkage::Private)
}

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let (context, cfg) = (subject.context, subject.cfg());
    if !is_exact(context, subject.global) || subject.has(PresplitCoroutine) {
        return Changed::Nothing;
    }
    let (view, list) = (
        View { context, global: subject.global, body: subject.body },
        context.attribute_list_data(subject.function.attributes),
    );
    let mut own = context.attributes(list.function).clone();
    let behaviour = Behaviour::of(view, &cfg.flow);
    let memory = own.memory().intersect(behaviour.memory);
    if memory != own.memory() {
        own.set(Memory, AttributeValue::Number(memory.0));
    }
    let finishes = behaviour.finishes || (own.has(MustProgress) && !memory.may_write());
    for (kind, _) in
        [(NoUnwind, !behaviour.throws), (WillReturn, finishes && behaviour.returns), (NoReturn, !behaviour.returns)]
            .into_iter()
            .filter(|found| found.1)
    {
        own.add(kind);
    }
    let uses = view.body.parameters.iter().any(|ty| ty.is_pointer()).then(|| Uses::new(view.body));
    let parameter = |(index, ty): (usize, &Type)| {
        let mut attributes = context.attributes(list.parameter(index)).clone();
        if let Some(uses) = uses.as_ref().filter(|_| ty.is_pointer()) {
            describe_parameter(view, uses, index, &mut attributes);
        }
        if !memory.at(MemoryLocation::Argument).writes() || attributes.has(ReadOnly) {
            attributes.remove(Writable);
        }
        context.attribute_set(&attributes)
    };
    let parameters: Vec<_> = view.body.parameters.iter().enumerate().map(parameter).collect();
    subject.function.attributes = context.attribute_list(context.attribute_set(&own), list.result, &parameters);
    Changed::Nothing
}

fn lets_exception_out(view: View<'_>, inst: Inst) -> bool {
    let (context, body) = (view.context, view.body);
    let Some(invoke) = view.call(inst).filter(|_| matches!(body.op(inst), Op::Invoke(_))) else {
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
    fn of(view: View<'_>, flow: &analysis::Flow) -> Self {
        let body = view.body;
        let mut behaviour = Self { memory: MemoryEffects::NONE, throws: false, returns: false, finishes: true };
        let mut is_passed = SideTable::<Block, bool>::default();
        for &block in flow.reverse_postorder() {
            is_passed[block] = true;
            behaviour.finishes &= !flow.successors(block).iter().any(|&next| is_passed[next]);
            body.insts(block).for_each(|inst| behaviour.note(view, inst));
        }
        behaviour
    }

    fn note(&mut self, view: View<'_>, inst: Inst) {
        let (context, body, call) = (view.context, view.body, view.call(inst));
        let is_recursive = call.is_some_and(|call| call.callee == view.global.into());
        self.returns |= body.op(inst) == Op::Ret;
        self.throws |= !is_recursive && lets_exception_out(view, inst);
        self.finishes &= call.is_none_or(|call| !is_recursive && call.has(context, WillReturn));
        if effects::is_volatile(context, body, inst) {
            (self.memory, self.finishes) = (MemoryEffects::ANY, false);
        }
        self.access(view, inst, call);
    }

    fn access(&mut self, view: View<'_>, inst: Inst, call: Option<Call<'_>>) {
        let (context, operands) = (view.context, view.body.operands(inst));
        match (view.body.op(inst), call) {
            (Op::Load(access), _) if access.is_plain() => self.through(view, operands[0], MemoryAccess::Read),
            (Op::Store(access), _) if access.is_plain() => self.through(view, operands[1], MemoryAccess::Write),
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
                    .filter(|(_, argument)| context.lane_type(view.type_of(**argument)).is_pointer())
                {
                    let has = |kind| effects::argument_has(context, &call, index, kind);
                    let access = if has(ByVal) || has(ReadOnly) {
                        MemoryAccess::Read
                    } else {
                        effects.at(MemoryLocation::Argument)
                    };
                    self.through(view, argument, access);
                }
            }
            _ if effects::may_read(context, view.body, inst) || effects::may_write(context, view.body, inst) => {
                self.memory = MemoryEffects::ANY
            }
            _ => {}
        }
    }

    fn through(&mut self, view: View<'_>, pointer: Value, access: MemoryAccess) {
        let is_step = |&inst: &Inst| matches!(view.body.op(inst), Op::GetElementPtr { .. });
        let bases = std::iter::successors(Some(pointer), |pointer| {
            pointer.as_inst().filter(is_step).map(|inst| view.body.operands(inst)[0])
        });
        let object = view.split_offset(bases.take(crate::analysis::MAX_POINTER_STEPS).last().unwrap_or(pointer)).0;
        let is_constant =
            |global: Global| view.context.globals[global].as_variable().is_some_and(|variable| variable.constant);
        self.memory.0 |= match (object.kind(), object.as_global()) {
            (ValueKind::Inst(inst), _) if matches!(view.body.op(inst), Op::Alloca { .. }) => 0,
            (ValueKind::Parameter(_), _) => MemoryEffects::NONE.with(MemoryLocation::Argument, access).0,
            (_, Some(global)) if is_constant(global) => 0,
            _ => {
                [MemoryLocation::Argument, MemoryLocation::Errno, MemoryLocation::Other]
                    .into_iter()
                    .fold(MemoryEffects::NONE, |all, place| all.with(place, access))
                    .0
            }
        };
    }
}

/// Notes that a pointer is not kept, and whether it is only read through.
fn describe_parameter(view: View<'_>, uses: &Uses, index: usize, attributes: &mut Attributes) -> Option<()> {
    const ADDRESS_IS_NULL: u64 = 0x11;
    const ADDRESS: u64 = 0x33;
    let (context, body) = (view.context, view.body);
    let (mut pointers, mut captures, mut writes, mut steps) =
        (vec![Value::parameter(index as u32)], 0, false, 0..MAX_USES);
    for next in 0.. {
        let Some(&pointer) = pointers.get(next) else { break };
        for site in uses.of(pointer) {
            match (steps.next().map(|_| body.op(site.user))?, site.index as usize) {
                (Op::Load(access), _) if !access.volatile => {}
                (Op::Store(access), 1) if !access.volatile => writes = true,
                (Op::GetElementPtr { .. } | Op::Phi | Op::Select, _) => {
                    pointers.extend((!pointers.contains(&site.user.into())).then_some(Value::from(site.user)))
                }
                (Op::ICmp(predicate), 0)
                    if next == 0 && predicate.is_equality() && context.is_zero(body.operands(site.user)[1]) =>
                {
                    captures |= ADDRESS_IS_NULL
                }
                (Op::ICmp(_), _) => captures |= ADDRESS,
                (Op::Call(..) | Op::Invoke(_), place @ 1..) => {
                    let (call, place) = (view.call(site.user)?, place - 1);
                    if (call.callee, place) == (view.global.into(), index)
                        || call.intrinsic(context) == Some(Intrinsic::Assume)
                    {
                        continue;
                    } else if !is_only_lent(context, &call, place) {
                        return None;
                    }
                    let stated = [call.site.attributes, call.callee_attributes(context)]
                        .map(|list| context.parameter_attributes(list, place).number(Captures).unwrap_or(ADDRESS));
                    captures |= if stated[0] & stated[1] == 0 { 0 } else { ADDRESS };
                    let is_read = [ReadOnly, ReadNone, ByVal]
                        .into_iter()
                        .any(|kind| effects::argument_has(context, &call, place, kind));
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
