//! Turns a simplified statement of inline assembly into the operands of one machine instruction.

use bezoar_asm::Expression;
use bezoar_ir::{Error, Id, Inst, Op, Result, Value};

use super::Select;
use crate::inline_asm::choice::{self, Chooser};
use crate::inline_asm::{Argument, ConstraintCodes, OperandKind, Statement, Unallocated, assembly, clobber_names};
use crate::machine::{Constraint, Operand, Role, Virtual};
use crate::registers::{Physical, RegisterSet};

/// The most inputs and outputs that a statement may have.
const MAX_OPERANDS: usize = 100;

/// A selector that can put operands of inline assembly in memory.
pub trait SelectAssembly<'a>: Select<'a> {
    type Address: Copy;

    /// Pushes whatever it takes to reach the memory at `pointer`.
    fn assembly_address(&mut self, pointer: Value) -> Self::Address;

    /// Adds the registers of `address` as operands that are read late.
    fn read_assembly_address(&mut self, address: Self::Address);

    fn assembly_input(&mut self, value: Value) -> Virtual {
        self.register(value)
    }

    /// Gives each of the operands its number, and pushes the moves of the inputs.
    fn pass_unallocated(&mut self, _: &mut [Unallocated], _clobbers: &[&[u8]]) -> Result<()> {
        Ok(())
    }
}

/// What an operand is made from.
enum Source<M> {
    Register(Virtual),
    /// With this index among those.
    Unallocated(usize),
    Memory(M),
    Constant(Expression),
}

/// Adds the operands of the call `inst`. The target then pushes the statement, with the clobbers.
pub fn inline_assembly<'a, S: SelectAssembly<'a>>(
    selector: &mut S,
    codes: &dyn ConstraintCodes,
    inst: Inst,
) -> Result<(Statement<S::Address>, RegisterSet)> {
    let (context, body) = (selector.context, selector.body);
    let call = body.as_call(context, inst).expect("the instruction is a call");
    let constraints = assembly(context, call.callee).expect("the callee is inline assembly").parse_constraints()?;
    let operands = Chooser { context, body, codes, call }.operands(&constraints)?;
    if operands.len() > MAX_OPERANDS {
        return Err(Error::unsupported(format!("the inline assembly exceeds the limit of {MAX_OPERANDS} operands")));
    }
    let clobber_names = clobber_names(&constraints);
    let mut clobbers = clobber_names.iter().fold(RegisterSet::EMPTY, |set, name| set | codes.clobbered(name));
    for operand in &operands {
        if let OperandKind::Special(_, number) = operand.kind {
            clobbers |= codes.special_clobbers(number);
        }
    }
    let fixed = fixed_registers(&operands, clobbers)?;
    let mut sources = sources(selector, inst, &operands)?;
    let mut unallocated = take_unallocated(&operands, &mut sources);
    selector.pass_unallocated(&mut unallocated, &clobber_names)?;
    add_registers(selector, &operands, &sources, &fixed, !clobbers.is_empty());
    let mut arguments = arguments(selector, &operands, &sources, &unallocated);
    if matches!(body.op(inst), Op::CallBr(_)) {
        arguments.extend(call.targets().skip(1).map(|target| Argument::Label(selector.successor(target))));
    }
    let statement = Statement {
        callee: call.callee.as_constant().expect("inline assembly is a constant"),
        arguments,
        unallocated,
        unique: inst.index() as u64,
        jumps: call.targets().next().is_some(),
    };
    Ok((statement, clobbers))
}

/// The register of each operand that the allocator has no say in.
fn fixed_registers(operands: &[choice::Operand], clobbers: RegisterSet) -> Result<Vec<Option<Physical>>> {
    let mut fixed = vec![None; operands.len()];
    // Those in use at the start of the statement, and at its end.
    let mut taken = [RegisterSet::EMPTY; 2];
    for is_named in [true, false] {
        for (index, operand) in operands.iter().enumerate() {
            let is_read = !operand.is_output()
                || operand.constraint.is_early_clobber
                || operands.iter().any(|other| other.tie == Some(index));
            let times = &mut taken[usize::from(!is_read)..=usize::from(operand.is_output())];
            let busy = times.iter().fold(RegisterSet::EMPTY, |set, &more| set | more);
            let register = match (operand.kind, operand.tie) {
                (_, Some(output)) => {
                    fixed[index] = fixed[output];
                    continue;
                }
                _ if is_named && let Some(register) = operand.named_register() => {
                    (!busy.contains(register) || is_named_tie(operands, operand)).then_some(register)
                }
                (OperandKind::Among(set), _) if !is_named => (set - busy - clobbers).lowest(),
                _ => continue,
            };
            let register = register
                .ok_or_else(|| Error::unplaced("two operands of the inline assembly need the same register"))?;
            times.iter_mut().for_each(|set| *set |= register);
            fixed[index] = Some(register);
        }
    }
    Ok(fixed)
}

/// Whether `input` names the register of an early output, which is how front ends tie the two.
fn is_named_tie(operands: &[choice::Operand], input: &choice::Operand) -> bool {
    let is_same_input =
        |other: &&choice::Operand| !other.is_output() && other.named_register() == input.named_register();
    !input.is_output() && operands.iter().filter(is_same_input).count() == 1
}

/// Pushes the instructions that compute the inputs.
fn sources<'a, S: SelectAssembly<'a>>(
    selector: &mut S,
    inst: Inst,
    operands: &[choice::Operand],
) -> Result<Vec<Source<S::Address>>> {
    let context = selector.context;
    let mut fields = context.as_struct(selector.body[inst].ty).map(|_| 0..);
    let source = |operand: &choice::Operand| {
        let Some(value) = operand.value else {
            let field = fields.as_mut().and_then(Iterator::next);
            return Ok(Source::Register(
                field.map_or(selector.result(inst), |index| selector.field_result(inst, index)),
            ));
        };
        let number = |test| choice::number(context, value, test).map(Expression::from);
        Ok(match (operand.kind, value.as_constant()) {
            (OperandKind::Memory | OperandKind::Address, _) => Source::Memory(selector.assembly_address(value)),
            (OperandKind::Number(test), _) => {
                Source::Constant(number(test).expect("the kind was chosen for the number"))
            }
            (OperandKind::Constant | OperandKind::Symbol, Some(constant)) => {
                Source::Constant(number(|_| true).map_or_else(|| selector.module_info.address(constant), Ok)?)
            }
            _ => Source::Register(selector.assembly_input(value)),
        })
    };
    operands.iter().map(source).collect()
}

fn take_unallocated<M>(operands: &[choice::Operand], sources: &mut [Source<M>]) -> Vec<Unallocated> {
    let mut taken = Vec::new();
    for (index, operand) in operands.iter().enumerate() {
        let (OperandKind::Unallocated { bank, named, .. }, &Source::Register(register)) =
            (operand.kind, &sources[index])
        else {
            continue;
        };
        let tie =
            operand.tie.and_then(|output| if let Source::Unallocated(it) = sources[output] { Some(it) } else { None });
        let (is_output, is_early_clobber) = (operand.is_output(), operand.constraint.is_early_clobber);
        sources[index] = Source::Unallocated(taken.len());
        taken.push(Unallocated { bank, named, number: 0, register, ty: operand.ty, is_output, is_early_clobber, tie });
    }
    taken
}

/// The index among the machine instruction's operands. Those in registers come first, so that an output can know the
/// index of the input that it overwrites.
fn machine_index<M>(sources: &[Source<M>], operand: usize) -> usize {
    sources[..operand].iter().filter(|source| matches!(source, Source::Register(_))).count()
}

fn add_registers<'a, S: SelectAssembly<'a>>(
    selector: &mut S,
    operands: &[choice::Operand],
    sources: &[Source<S::Address>],
    fixed: &[Option<Physical>],
    has_clobbers: bool,
) {
    let is_special = |operand: &choice::Operand| matches!(operand.kind, OperandKind::Special(..));
    let shared_input = |output: usize| {
        let shares = |input: usize| {
            operands[input].tie == Some(output) || (fixed[input].is_some() && fixed[input] == fixed[output])
        };
        (0..operands.len())
            .find(|&input| !operands[input].is_output() && !is_special(&operands[input]) && shares(input))
    };
    let reads_late = has_clobbers
        || (0..operands.len())
            .any(|index| operands[index].constraint.is_early_clobber && shared_input(index).is_some());
    for (index, (operand, source)) in operands.iter().zip(sources).enumerate() {
        let &Source::Register(register) = source else { continue };
        let own = fixed[index].map_or(Constraint::Register, Constraint::Fixed);
        let (role, constraint) = if operand.is_output() {
            match shared_input(index) {
                Some(input) if fixed[index].is_none() => {
                    (Role::Write, Constraint::Tied(machine_index(sources, input) as u8))
                }
                None if operand.constraint.is_early_clobber => (Role::EarlyWrite, own),
                _ => (Role::Write, own),
            }
        } else if reads_late && fixed[index].is_none() && operand.tie.is_none() {
            (Role::LateRead, own)
        } else {
            (Role::Read, own)
        };
        selector.operand(Operand { register, role, constraint });
    }
}

/// What the template sees. Adds the registers of the addresses as operands.
fn arguments<'a, S: SelectAssembly<'a>>(
    selector: &mut S,
    operands: &[choice::Operand],
    sources: &[Source<S::Address>],
    unallocated: &[Unallocated],
) -> Vec<Argument<S::Address>> {
    let mut arguments = Vec::with_capacity(operands.len());
    for (index, (operand, source)) in operands.iter().zip(sources).enumerate() {
        let (own, ty) = (machine_index(sources, index), operand.ty);
        let argument = match (source, operand.kind, arguments.last_mut()) {
            (_, _, Some(Argument::Register { second, .. })) if operand.is_second_half() => {
                *second = Some(own);
                continue;
            }
            (_, OperandKind::Special(_, number), _) => {
                let is_undefined = operand.value.is_some_and(|value| selector.context.is_undef_or_poison(value));
                Argument::Special {
                    number,
                    operand: (!is_undefined).then_some(own),
                    ty,
                    is_output: operand.is_output(),
                }
            }
            (Source::Register(_), ..) => Argument::Register { operand: own, second: None, ty },
            (&Source::Unallocated(index), ..) => {
                Argument::Unallocated { bank: unallocated[index].bank, number: unallocated[index].number, ty }
            }
            (&Source::Constant(value), ..) => Argument::Constant(value),
            (&Source::Memory(address), ..) => {
                let pointer = operand.value.and_then(Value::as_constant);
                let constant = pointer.and_then(|pointer| selector.module_info.address(pointer).ok());
                let operand = selector.operand_count();
                selector.read_assembly_address(address);
                Argument::Memory { address, operand, constant }
            }
        };
        arguments.push(argument);
    }
    arguments
}
