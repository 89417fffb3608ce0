//! Drives a target's selector over the blocks and instructions, backwards, and turns phis into block parameters.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{self as ir, Body, Constant, Id, Inst, Op, Result, Table, TypeKind, Value, ValueKind};

use super::{Select, Selection, cfg, facts};
use crate::machine::{Block, Constraint, DebugValue, Exit, Function, Operand, Span, Virtual};
use crate::registers::Class;
use crate::{ModuleInfo, frequency};

impl<'a, P> Selection<'a, P> {
    pub fn new(module_info: &'a ModuleInfo<'a>, body: &'a Body, optimise: bool) -> Self {
        let context = module_info.context;
        let flow = Flow::new(body);
        let mut function = Function::default();
        cfg::build(body, &flow, &mut function);
        if optimise {
            frequency::estimate(context, body, &flow, &mut function);
        }
        let inst_count = body.inst_id_count();
        let types = (0..inst_count).map(|index| body[Inst::new(index)].ty).chain(body.parameters.iter().copied());
        function.classes = types.map(Class::of).collect::<Vec<_>>().into();
        function.instructions.reserve(inst_count);
        function.operands.reserve(2 * inst_count);
        Self {
            module_info,
            context,
            body,
            optimise,
            ops: Vec::with_capacity(inst_count),
            facts: facts::collect(context, body, &mut function, optimise),
            demanded: Table::filled(false, function.classes.len()),
            aliases: Table::filled(None, function.classes.len()),
            current: None,
            block: Block::new(0),
            successors: Table::filled(Block::new(0), body.block_id_count()),
            refusal: None,
            function,
        }
    }

    /// Gives each block its parameters, and each predecessor room for its arguments. Returns the values to pass,
    /// at the indices where their registers will be.
    fn plan_arguments(&mut self) -> Vec<Value> {
        let body = self.body;
        let mut values = Vec::new();
        // For an IR block, the last target that it was seen to pass values to, and where those start.
        let mut starts = Table::<ir::Block, Option<(Block, usize)>>::filled(None, body.block_id_count());
        for block in self.function.blocks.ids() {
            let data = self.function.blocks[block];
            let first = body.first_inst(data.origin).map(|first| body.op(first));
            if data.is_edge || !matches!(first, Some(Op::Phi | Op::LandingPad { .. })) {
                continue;
            }
            let phis: Vec<Inst> = body.phis(data.origin).filter(|&phi| self.is_parameter(phi, block)).collect();
            let start = self.function.edge_values.len();
            self.function.edge_values.extend(phis.iter().map(|phi| Virtual::new(phi.index())));
            if let Some(pad) = body.first_non_phi(data.origin).filter(|&inst| body.op(inst).is_pad()) {
                self.add_exception_parameters(pad);
            }
            let function = &mut self.function;
            let count = function.edge_values.len() - start;
            function.blocks[block].parameters = Span::new(start, start + count);
            for &from in &function.predecessors[block] {
                let start = function.edge_values.len();
                function.edge_values.resize(start + count, Virtual::new(0));
                function.blocks[from].arguments = Span::new(start, start + count);
                starts[source(function, from)] = Some((block, start));
            }
            values.resize(function.edge_values.len(), Constant::NULL.into());
            for (index, &phi) in phis.iter().enumerate() {
                for (value, from) in body.incoming(phi) {
                    if let Some((_, start)) = starts[from].filter(|&(target, _)| target == block) {
                        values[start + index] = value;
                    }
                }
            }
        }
        values
    }

    /// In a block with one way in, a phi is just another name.
    fn is_parameter(&self, phi: Inst, block: Block) -> bool {
        self.facts[phi].uses > 0 && self.function.predecessors[block].len() > 1
    }

    /// Makes the exception and its selector the last two parameters of the block being planned.
    fn add_exception_parameters(&mut self, pad: Inst) {
        let field_count = match self.context.type_kind(self.body[pad].ty) {
            TypeKind::Struct(structure) => structure.fields().len(),
            _ => 0,
        };
        for index in 0..2 {
            let register = match (field_count, index) {
                (0, 0) if Class::of(self.body[pad].ty) == Class::Integer => self.result(pad),
                _ if index < field_count => self.field_result(pad, index as u32),
                _ => self.temporary(Class::Integer),
            };
            self.function.edge_values.push(register);
        }
    }

    fn resolve_aliases(&mut self) {
        let aliases = &mut self.aliases;
        let mut resolve = |register: &mut Virtual| {
            let mut step = *register;
            while let Some(original) = aliases[*register] {
                *register = original;
            }
            while step != *register {
                step = aliases[step].replace(*register).unwrap_or(*register);
            }
        };
        self.function.operands.iter_mut().for_each(|operand| resolve(&mut operand.register));
        for described in self.function.debug_values.iter_mut().flat_map(|it| &mut it.1) {
            if let DebugValue::Register(register) = described {
                resolve(register);
            }
        }
        self.function.edge_values.iter_mut().for_each(&mut resolve);
        for (mut register, bytes) in std::mem::take(&mut self.function.wide_sizes) {
            resolve(&mut register);
            self.function.widen(register, bytes);
        }
    }

    /// Notes what has become of the values in debug records. That asks for none of them.
    fn collect_debug_values(&mut self) {
        let body = self.body;
        let describe = |value: Value| match value.kind() {
            ValueKind::Inst(inst) => self.slot(inst).map_or(DebugValue::Register(self.result(inst)), DebugValue::Slot),
            ValueKind::Parameter(index) => DebugValue::Register(self.parameter(index as usize)),
            ValueKind::Constant(constant) if !self.context.is_undef_or_poison(constant) => {
                DebugValue::Constant(constant)
            }
            _ => DebugValue::Nothing,
        };
        let values = |record| match (body.record_operands(record), body.record(record).assignment) {
            (&[value], None) => [describe(value), DebugValue::Nothing],
            (&[value, address], Some(_)) => [value, address].map(describe),
            _ => Default::default(),
        };
        let described =
            body.all_insts().flat_map(|inst| body.records(inst)).map(|record| (record, values(record))).collect();
        self.function.debug_values = described;
    }
}

/// The IR block that control is in, or has just left, while it is in `block`.
fn source(function: &Function, block: Block) -> ir::Block {
    let block = if function.blocks[block].is_edge { function.predecessors[block][0] } else { block };
    function.blocks[block].origin
}

/// Selects the whole function.
pub fn run<'a, S: Select<'a>>(selector: &mut S) -> Result<()> {
    let entry_align = selector.entry_align();
    selector.assign_slots(entry_align);
    let values = selector.plan_arguments();
    let mut driver = Driver { selector, values, runs: Vec::new() };
    for block in driver.selector.function.blocks.ids().rev() {
        if !driver.selector.function.blocks[block].is_edge {
            driver.block(block)?;
        }
    }
    driver.put_in_order();
    if selector.body.has_records() && selector.module_info.wants_debug_information() {
        selector.collect_debug_values();
    }
    selector.resolve_aliases();
    Ok(())
}

struct Driver<'w, S> {
    selector: &'w mut S,
    values: Vec<Value>,
    /// What was pushed for each IR instruction. Until they are put in order, blocks' spans index this.
    runs: Vec<Span>,
}

impl<'a, S: Select<'a>> Driver<'_, S> {
    fn block(&mut self, block: Block) -> Result<()> {
        let (body, data) = (self.selector.body, self.selector.function.blocks[block]);
        let mut insts = body.insts_backwards(data.origin);
        let terminator = insts.next().expect("a block has a terminator");
        self.selector.block = block;
        let last = if data.exit == Exit::Jump {
            self.run(Some(terminator), |driver| driver.jump(block, None))?
        } else {
            self.terminator(block, terminator)?
        };
        let start = self.runs.len();
        self.runs.push(last);
        for inst in insts {
            let selection = &**self.selector;
            if selection.facts[inst].has_effect || selection.is_demanded(selection.result(inst)) {
                let run = self.run(Some(inst), |driver| driver.instruction(block, inst))?;
                self.runs.push(run);
            }
        }
        if block.index() == 0 {
            let run = self.run(None, Self::entry)?;
            self.runs.push(run);
        }
        self.selector.function.blocks[block].instructions = Span::new(start, self.runs.len());
        Ok(())
    }

    fn entry(&mut self) -> Result<()> {
        self.selector.entry()?;
        if let Some(undefined) = self.selector.function.undefined {
            self.selector.operand(Operand::write(undefined, Constraint::Register));
            self.selector.jump();
        }
        Ok(())
    }

    /// Calls `select` on behalf of `origin`, and returns the instructions that it pushed.
    #[inline]
    fn run(&mut self, origin: Option<Inst>, select: impl FnOnce(&mut Self) -> Result<()>) -> Result<Span> {
        let start = self.selector.function.instructions.len();
        self.selector.current = origin;
        match select(self).err().or_else(|| self.selector.refusal.take()) {
            None => Ok(Span::new(start, self.selector.function.instructions.len())),
            Some(error) => Err(error.or_at(origin.map(|inst| self.selector.body[inst].position).unwrap_or_default())),
        }
    }

    #[inline]
    fn instruction(&mut self, block: Block, inst: Inst) -> Result<()> {
        let selector = &mut *self.selector;
        match selector.body.op(inst) {
            Op::Phi if !selector.is_parameter(inst, block) => {
                let from = source(&selector.function, selector.function.predecessors[block][0]);
                let incoming = selector.body.incoming(inst).find(|&(_, other)| other == from);
                let original = selector.register(incoming.expect("a phi covers its predecessors").0);
                let result = selector.result(inst);
                selector.alias(result, original);
                Ok(())
            }
            Op::Phi | Op::LandingPad { .. } => Ok(()),
            Op::ExtractValue => {
                let [aggregate, index] = selector.body.first_operands(inst);
                let index = selector.context.as_u64(index).expect("a field's index is a constant");
                let (result, field) = (selector.result(inst), selector.field(aggregate, index as u32));
                selector.alias(result, field);
                Ok(())
            }
            _ => {
                if let Some(call) = selector.body.as_call(selector.context, inst) {
                    selector.module_info.support.check_call(selector.body, inst, &call)?;
                }
                if let Some(value) = self.selector.instruction(inst)? {
                    let result = self.selector.result(inst);
                    self.selector.alias(result, value);
                }
                Ok(())
            }
        }
    }

    /// Selects a terminator that is no jump, and the blocks on its edges.
    fn terminator(&mut self, block: Block, terminator: Inst) -> Result<Span> {
        let selection = &mut **self.selector;
        for &next in &selection.function.successors[block] {
            selection.successors[selection.function.blocks[next].origin] = next;
        }
        let own = self.run(Some(terminator), |driver| driver.instruction(block, terminator))?;
        let is_call = self.selector.function.blocks[block].exit == Exit::Call;
        for index in 0..self.selector.function.successors[block].len() {
            let next = self.selector.function.successors[block][index];
            if self.selector.function.blocks[next].is_edge {
                let run = self.run(Some(terminator), |driver| {
                    let exception = if is_call { driver.selector.after_call(terminator, index) } else { None };
                    driver.selector.function.blocks[next].unwinds = exception.is_some();
                    driver.jump(next, exception)
                })?;
                self.selector.function.blocks[next].instructions = Span::new(self.runs.len(), self.runs.len() + 1);
                self.runs.push(run);
            }
        }
        Ok(own)
    }

    fn jump(&mut self, block: Block, exception: Option<[Virtual; 2]>) -> Result<()> {
        let function = &self.selector.function;
        let (arguments, target) = (function.blocks[block].arguments.range(), function.successors[block][0]);
        let parameters = function.blocks[target].parameters.range();
        let first_exception = arguments.end - exception.map_or(0, |registers| registers.len());
        for (index, parameter) in arguments.zip(parameters) {
            let parameter = self.selector.function.edge_values[parameter];
            let may_omit =
                S::PASSES_UNDEFINED && self.selector.optimise && self.selector.class(parameter) == Class::Integer;
            // All that can read the parameter of a later block has been selected.
            let is_unused = target > block && !self.selector.is_demanded(parameter);
            self.selector.function.edge_values[index] = match exception {
                _ if may_omit && (is_unused || self.is_undefined(self.values[index])) => self.undefined(),
                Some(registers) if index >= first_exception => registers[index - first_exception],
                _ => self.selector.register(self.values[index]),
            };
        }
        self.selector.jump();
        Ok(())
    }

    /// An `undef` of type `i1` still has to be 0 or 1.
    fn is_undefined(&self, value: Value) -> bool {
        self.selector.context.is_undef_or_poison(value) && self.selector.type_of(value) != ir::Type::I1
    }

    fn undefined(&mut self) -> Virtual {
        let register = self.selector.function.undefined.unwrap_or_else(|| self.selector.temporary(Class::Integer));
        *self.selector.function.undefined.insert(register)
    }

    fn put_in_order(self) {
        let function = &mut self.selector.function;
        let mut ordered = Vec::with_capacity(function.instructions.len());
        for block in function.blocks.values_mut() {
            let start = ordered.len();
            for run in self.runs[block.instructions.range()].iter().rev() {
                run.range().for_each(|index| ordered.push(function.instructions[index]));
            }
            block.instructions = Span::new(start, ordered.len());
        }
        function.instructions = ordered;
    }
}
