//! The general path: executes any instruction from its IR, on any operands, and finds what is undefined.

mod address;
mod atomic;
mod compute;
mod intrinsic;
mod lanes;
mod native;
mod undef;

use bezoar_ir::{Block, Id, Inst, Intrinsic, Op, Type, Value};
use bezoar_semantics::Promise;

use crate::Kind;
use crate::constants::label_address;
use crate::machine::{self, Machine, Task};
use crate::memory::State;
use crate::stop::{Result, Stop, bytes};
use crate::value::{Operands, Slot, Slots, TypedValue, bits_of};

/// Something that only computes a value from its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Computation {
    Instruction(Op),
    Call(Intrinsic),
}

/// Where execution goes on.
pub enum Flow<'m> {
    Next,
    To(&'m machine::Op),
    /// An entry frame has returned.
    Out,
}

impl<'m> Machine<'m> {
    /// Does the work of `op`, and of those that share it. Gives the next operation, unless an entry frame returned.
    pub fn execute(&mut self, op: &'m machine::Op) -> Result<Option<&'m machine::Op>> {
        let code = self.thread.frame().code;
        let inst = code.inst(op.site);
        let (task, next) = code.task(op);
        self.process.steps += u64::from(op.cost);
        self.check_steps()?;
        let flow = match task {
            Task::Instruction => self.instruction(op, inst)?,
            Task::ResultPromise => self.enforce_result(inst).map(|()| Flow::Next)?,
            Task::Returned => return Err(self.fatal(Kind::Attribute, "a call that is `noreturn` has returned")),
            Task::Observe => self.observe(inst).map(|()| Flow::Next)?,
        };
        Ok(match flow {
            Flow::Next => next,
            Flow::To(op) => Some(op),
            Flow::Out => None,
        })
    }

    pub fn operands(&mut self, values: &[Value]) -> Result<Operands> {
        let typed = |&value: &Value| {
            Ok(TypedValue { value, ty: self.thread.body().type_of(self.context, value), slots: self.operand(value)? })
        };
        values.iter().map(typed).collect()
    }

    /// Computes the operands of `inst` that were fused into `op`.
    fn compute_fused_operands(&mut self, op: &machine::Op, inst: Inst) -> Result {
        let code = self.thread.frame().code;
        let mut last = op.site;
        for operand in code.body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
            if code.is_fused[operand.index()] {
                self.thread.site = code.site(operand);
                self.compute_fused_operands(op, operand)?;
                last = code.site(operand);
                self.thread.site = last;
                let data = &code.body[operand];
                let operands = self.operands(code.body.operands(operand))?;
                let result = self.compute(data.op, data.flags, data.ty, &operands)?;
                self.thread.set_result(operand, &result);
            }
        }
        if self.process.taints.is_suppressed(last) {
            op.ignores_poison.set(true);
        }
        self.thread.site = code.site(inst);
        Ok(())
    }

    fn instruction(&mut self, op: &'m machine::Op, inst: Inst) -> Result<Flow<'m>> {
        self.compute_fused_operands(op, inst)?;
        let body = self.thread.body();
        let (data, operands) = (&body[inst], body.operands(inst));
        self.slot_count(data.ty)?;
        let result = match data.op {
            Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) => return self.call_instruction(op, inst),
            Op::Ret => return self.return_instruction(operands.first().copied()),
            Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr => {
                let target = self.branch_target(inst)?;
                return Ok(Flow::To(self.thread.frame().code.edge(body.block_of(inst), target)));
            }
            Op::Unreachable => return Err(self.fatal(Kind::Unreachable, "`unreachable` was reached")),
            Op::Resume => {
                let exception = self.scalar(operands[0])?;
                self.require_defined(&[exception], "`resume` of an exception that is")?;
                return Err(Stop::Unwind(exception.bits));
            }
            Op::LandingPad { .. } => self.landing_pad(data.ty)?,
            Op::Alloca { allocated, align, .. } => {
                let count = self.operand(operands[0])?;
                self.require_defined(&count, "`alloca` of a size that is")?;
                if !self.context.is_aggregate(allocated) {
                    self.slot_count(self.context.lane_type(allocated))?;
                }
                let size = self.context.alloc_size(allocated).saturating_mul(count[0].bits);
                let state =
                    if self.thread.frame().code.has_lifetime[inst.index()] { State::OutOfScope } else { State::Live };
                Slots::from_elem(self.stack_object(size, align.bytes(), state)?, 1)
            }
            Op::Load(access) => {
                let (pointer, shape) = (self.scalar(operands[0])?, self.process.shapes.of(data.ty));
                let slots = self.load(pointer, shape, access.align.bytes())?;
                if body.attachment(inst, bezoar_ir::AttachmentKind::NOUNDEF).is_some() {
                    self.require_defined(&slots, "the loaded value may not be undefined, but is")?;
                }
                slots
            }
            Op::Store(access) => {
                let (slots, pointer) = (self.operand(operands[0])?, self.scalar(operands[1])?);
                let shape = self.process.shapes.of(body.type_of(self.context, operands[0]));
                self.store(pointer, shape, access.align.bytes(), &slots)?;
                Slots::new()
            }
            Op::Fence { .. } => Slots::new(),
            Op::CmpXchg { access, .. } => {
                let operands = self.operands(operands)?;
                self.compare_exchange(access, &operands)?
            }
            Op::AtomicRmw { op, access } => {
                let operands = self.operands(operands)?;
                self.read_modify_write(op, access, &operands)?
            }
            Op::VaArg => {
                let list = self.scalar(operands[0])?;
                self.next_variadic_argument(list, data.ty)?
            }
            Op::Phi => {
                let operands = self.operands(&[inst.into()])?;
                self.compute(Op::Phi, data.flags, data.ty, &operands)?
            }
            op => {
                let operands = self.operands(operands)?;
                self.compute(op, data.flags, data.ty, &operands)?
            }
        };
        self.thread.set_result(inst, &result);
        Ok(Flow::Next)
    }

    pub fn stack_object(&mut self, size: u64, align: u64, state: State) -> Result<Slot> {
        let pointer = self.push_stack_object(size, align, state, self.thread.site);
        pointer.ok_or_else(|| self.cannot_run(format!("the stack has no room for another {}", bytes(size))))
    }

    fn branch_target(&mut self, inst: Inst) -> Result<Block> {
        let (code, context) = (self.thread.frame().code, self.context);
        let (body, operands) = (code.body, code.body.operands(inst));
        let block = |index: usize| operands[index].as_block().expect("a verified target");
        let value = self.operand(operands[0])?;
        self.require_defined(&value, "branch on")?;
        Ok(match body.op(inst) {
            Op::Br => block(0),
            Op::CondBr => block(if value[0].bits != 0 { 1 } else { 2 }),
            Op::Switch => {
                let width = context.bit_size(body.type_of(context, operands[0])) as u32;
                let bits = Some(bits_of(width, value.iter().map(|slot| slot.bits)));
                body.cases(inst).find(|&(case, _)| context.as_int(case) == bits).map_or(block(1), |(_, target)| target)
            }
            _ => {
                let label = value[0].bits.wrapping_sub(label_address(code.global, 0)) as usize;
                let listed = body.addressed_blocks.get(label).filter(|&&(_, target)| operands.contains(&target.into()));
                listed
                    .ok_or_else(|| self.fatal(Kind::Call, "`indirectbr` to an address that is none of its targets"))?
                    .1
            }
        })
    }

    fn enforce_result(&mut self, inst: Inst) -> Result {
        let (context, body) = (self.context, self.thread.body());
        let (ty, mut slots) = (body[inst].ty, self.operand(inst.into())?);
        self.enforce(&Promise::of_metadata(context, body, inst), ty, &mut slots, "the result")?;
        if let Some(call) = body.as_call(context, inst) {
            for list in [call.site.attributes, call.callee_attributes(context)] {
                let promise = Promise::of_attributes(context.result_attributes(list));
                self.enforce(&promise, ty, &mut slots, "the result")?;
            }
            if !body[inst].flags.is_empty() {
                slots = self.compute(Op::Phi, body[inst].flags, ty, &[TypedValue { value: inst.into(), ty, slots }])?;
            }
        }
        self.thread.set_result(inst, &slots);
        Ok(())
    }

    fn observe(&mut self, inst: Inst) -> Result {
        let Some((_, observer)) = self.process.options.watch else { return Ok(()) };
        let body = self.thread.body();
        let value = match body.op(inst) {
            Op::Store(_) => Some(body.operands(inst)[0]),
            op if op.is_terminator() || op.call_site().is_some() || body[inst].ty == Type::VOID => None,
            _ => Some(inst.into()),
        };
        let operands = self.operands(value.as_slice())?;
        let shown = operands.first().map(|operand| self.show(operand.ty, &operand.slots));
        observer.executed(self.process.place(self.thread.site).expect("an instruction"), shown.as_deref());
        Ok(())
    }
}
