//! What a function does as a whole: the memory that it accesses, and the ways in which it can end.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;
use smallvec::{SmallVec, smallvec};

use crate::analysis::{Cfg, FunctionRef, effects};

/// How many values are followed to find the objects that a pointer may point into.
const MAX_POINTERS: usize = 24;

pub(super) struct Behaviour {
    pub memory: MemoryEffects,
    pub throws: bool,
    pub returns: bool,
    /// Whether it has no cycle, and calls nothing that may never come back.
    pub finishes: bool,
    pub has_cycle: bool,
    pub has_cold_call: bool,
}

impl Behaviour {
    pub fn of(function: FunctionRef<'_>, cfg: &Cfg) -> Self {
        let mut behaviour = Self {
            memory: MemoryEffects::NONE,
            throws: false,
            returns: false,
            finishes: true,
            has_cycle: false,
            has_cold_call: false,
        };
        let mut is_visited = Table::<Block, bool>::filled(false, cfg.block_id_count());
        for &block in cfg.reverse_postorder() {
            is_visited[block] = true;
            behaviour.has_cycle |= cfg.successors(block).iter().any(|&next| is_visited[next]);
            function.body.insts(block).for_each(|inst| behaviour.visit(function, inst));
        }
        behaviour.finishes &= !behaviour.has_cycle;
        behaviour
    }

    fn visit(&mut self, function: FunctionRef<'_>, inst: Inst) {
        let (context, body, call) = (function.context, function.body, function.call(inst));
        let is_recursive = call.is_some_and(|call| call.callee == function.global.into());
        self.returns |= body.op(inst) == Op::Ret;
        self.throws = self.throws || (!is_recursive && effects::may_unwind_to_caller(context, body, inst));
        self.finishes = self.finishes && call.is_none_or(|call| !is_recursive && call.has(context, WillReturn));
        self.has_cold_call = self.has_cold_call || call.is_some_and(|call| call.has(context, Cold));
        if effects::is_volatile(context, body, inst) {
            (self.memory, self.finishes) = (MemoryEffects::ANY, false);
        }
        if self.memory != MemoryEffects::ANY {
            self.access(function, inst, call);
        }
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
                self.call(function, &call)
            }
            _ if effects::may_read(context, function.body, inst)
                || effects::may_write(context, function.body, inst) =>
            {
                self.memory = MemoryEffects::ANY
            }
            _ => {}
        }
    }

    fn call(&mut self, function: FunctionRef<'_>, call: &Call<'_>) {
        let context = function.context;
        let effects = effects::call_memory(context, call);
        // What is other memory to the callee may be an argument's here.
        self.memory.0 |= effects.with(MemoryLocation::Argument, effects.at(MemoryLocation::Other)).0;
        for (index, &argument) in call.arguments.iter().enumerate() {
            if context.lane_type(function.type_of(argument)).is_pointer() {
                self.access_through(function, argument, effects::argument_access(context, call, index));
            }
        }
    }

    fn access_through(&mut self, function: FunctionRef<'_>, pointer: Value, access: MemoryAccess) {
        let (context, body) = (function.context, function.body);
        let in_argument = MemoryEffects::NONE.with(MemoryLocation::Argument, access);
        let anywhere = in_argument.with(MemoryLocation::Errno, access).with(MemoryLocation::Other, access);
        let is_constant = |global: Global| context.globals[global].as_variable().is_some_and(|it| it.constant);
        let Some(objects) = underlying_objects(function, pointer) else {
            self.memory.0 |= anywhere.0;
            return;
        };
        for object in objects {
            self.memory.0 |= match (object.kind(), object.as_global()) {
                (ValueKind::Inst(inst), _) if matches!(body.op(inst), Op::Alloca { .. }) => 0,
                (ValueKind::Parameter(_), _) => in_argument.0,
                (_, Some(global)) if is_constant(global) => 0,
                _ => anywhere.0,
            };
        }
    }
}

/// The values that a pointer may be derived from by offsets, phis and selects. `None` if there are too many.
fn underlying_objects(function: FunctionRef<'_>, pointer: Value) -> Option<SmallVec<[Value; 4]>> {
    let body = function.body;
    let (mut seen, mut objects): (SmallVec<[Value; 8]>, _) = (smallvec![pointer], SmallVec::new());
    for next in 0..MAX_POINTERS {
        let Some(&value) = seen.get(next) else { return Some(objects) };
        let sources = match value.as_inst().map(|inst| (body.op(inst), body.operands(inst))) {
            Some((Op::GetElementPtr { .. }, operands)) => &operands[..1],
            Some((Op::Select, operands)) => &operands[1..],
            Some((Op::Phi, operands)) if operands.len() <= MAX_POINTERS => operands,
            _ => {
                objects.push(function.split_offset(value).0);
                continue;
            }
        };
        for &source in sources {
            if source.as_block().is_none() && !seen.contains(&source) {
                seen.push(source);
            }
        }
    }
    None
}
