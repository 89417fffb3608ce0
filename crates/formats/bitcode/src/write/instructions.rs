//! The records of instructions.

use bezoar_ir::{Access, Call, Inst, Op, TailKind, Type, Value};

use super::body::BodyWriter;
use super::fields::{self, alignment};
use crate::codes::{self, alloca, call, function::*};

impl BodyWriter<'_> {
    fn numbers<const N: usize>(&mut self, numbers: [u64; N]) -> &mut Self {
        self.fields.extend(numbers);
        self
    }

    fn distance(&self, number: u64) -> u64 {
        u64::from(self.next.wrapping_sub(number) as u32)
    }

    /// An operand whose type the reader knows.
    fn known(&mut self, value: Value) -> &mut Self {
        self.numbers([self.distance(self.value(value))])
    }

    /// Operands with their types, where they are not defined yet.
    fn typed(&mut self, values: &[Value]) -> &mut Self {
        for &value in values {
            self.known(value);
            if self.value(value) >= self.next {
                self.numbers([self.type_number(value)]);
            }
        }
        self
    }

    /// Blocks, or values by their own numbers.
    fn absolute(&mut self, values: &[Value]) -> &mut Self {
        values.iter().fold(self, |writer, &value| writer.numbers([writer.value(value)]))
    }

    fn atomic(&mut self, access: Access) -> &mut Self {
        self.fields.extend(
            access
                .ordering
                .into_iter()
                .flat_map(|ordering| [codes::ORDERINGS.code(ordering), self.numbering.scopes.of(access.scope)]),
        );
        self
    }

    fn finish(&mut self, code: u32) {
        self.stream.record(code, &self.fields);
        self.fields.clear();
    }

    /// Flags end a record, if there are any.
    fn finish_flagged(&mut self, code: u32, inst: Inst) {
        let data = &self.body[inst];
        self.fields.extend((!data.flags.is_empty()).then(|| fields::flags(data.op, data.flags)));
        self.finish(code);
    }

    pub fn instruction(&mut self, inst: Inst) {
        let (data, operands) = (&self.body[inst], self.body.operands(inst));
        let (ty, first) = (self.numbering.ty(data.ty), operands.get(..1).unwrap_or_default());
        let indices =
            |from: usize| operands[from..].iter().filter_map(|&index| self.context.as_u64(index)).collect::<Vec<_>>();
        match data.op {
            Op::FNeg => self.typed(operands).numbers([0]).finish_flagged(UNARY, inst),
            Op::Binary(op) => {
                self.typed(first).known(operands[1]).numbers([fields::binary(op)]).finish_flagged(BINARY, inst)
            }
            Op::Cast(op) => self.typed(operands).numbers([ty, codes::CASTS.code(op)]).finish_flagged(CAST, inst),
            Op::ICmp(predicate) => self
                .typed(first)
                .known(operands[1])
                .numbers([codes::FIRST_INT_PREDICATE + predicate as u64])
                .finish_flagged(COMPARE, inst),
            Op::FCmp(predicate) => {
                self.typed(first).known(operands[1]).numbers([predicate as u64]).finish_flagged(COMPARE, inst)
            }
            Op::Select => self.typed(&operands[1..2]).known(operands[2]).typed(first).finish_flagged(SELECT, inst),
            Op::Freeze => self.typed(operands).finish(FREEZE),
            Op::Phi => {
                let incoming: Vec<_> = self
                    .body
                    .incoming(inst)
                    .map(|(value, from)| {
                        [fields::signed(self.next as i64 - self.value(value) as i64), self.value(from.into())]
                    })
                    .collect();
                incoming.into_iter().fold(self.numbers([ty]), Self::numbers).finish_flagged(PHI, inst);
            }
            Op::ExtractElement => self.typed(operands).finish(EXTRACT_ELEMENT),
            Op::InsertElement => self.typed(first).known(operands[1]).typed(&operands[2..]).finish(INSERT_ELEMENT),
            Op::ShuffleVector => self.typed(first).known(operands[1]).typed(&operands[2..]).finish(SHUFFLE),
            Op::ExtractValue | Op::InsertValue => {
                let (count, code) = if data.op == Op::ExtractValue { (1, EXTRACT_VALUE) } else { (2, INSERT_VALUE) };
                let indices = indices(count);
                self.typed(&operands[..count]).fields.extend(indices);
                self.finish(code);
            }
            Op::VaArg => self.numbers([self.type_number(operands[0])]).known(operands[0]).numbers([ty]).finish(VA_ARG),
            Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) => {
                self.call(inst, &self.body.as_call(self.context, inst).expect("the instruction is a call"))
            }
            op if op.is_terminator() || op.is_pad() => self.control(op, ty, operands),
            _ => self.memory(inst, ty, operands),
        }
    }

    fn memory(&mut self, inst: Inst, ty: u64, operands: &[Value]) {
        let data = &self.body[inst];
        match data.op {
            Op::Alloca { allocated, align, inalloca, swifterror } => {
                let marks = alloca::STATES_TYPE
                    | if inalloca { alloca::INALLOCA } else { 0 }
                    | if swifterror { alloca::SWIFT_ERROR } else { 0 };
                self.numbers([self.numbering.ty(allocated), self.type_number(operands[0])])
                    .absolute(operands)
                    .numbers([alignment(align) & 0x1f | alignment(align) >> 5 << 8 | marks]);
                self.fields.extend(
                    data.ty
                        .address_space()
                        .filter(|&space| space != self.context.data_layout().alloca_address_space)
                        .map(u64::from),
                );
                self.finish(ALLOCA);
            }
            Op::Load(access) => self
                .typed(operands)
                .numbers([ty, alignment(access.align), access.volatile.into()])
                .atomic(access)
                .finish(access.ordering.map_or(LOAD, |_| ATOMIC_LOAD)),
            Op::Store(access) => {
                self.typed(&[operands[1], operands[0]])
                    .numbers([alignment(access.align), access.volatile.into()])
                    .atomic(access)
                    .finish(access.ordering.map_or(STORE, |_| ATOMIC_STORE));
            }
            Op::GetElementPtr { source } => self
                .numbers([fields::flags(data.op, data.flags), self.numbering.ty(source)])
                .typed(operands)
                .finish(ELEMENT_POINTER),
            Op::Fence { ordering, scope } => {
                self.numbers([codes::ORDERINGS.code(ordering), self.numbering.scopes.of(scope)]).finish(FENCE)
            }
            Op::CmpXchg { access, failure, weak } => {
                self.typed(&operands[..2]).known(operands[2]).numbers([access.volatile.into()]).atomic(access);
                self.numbers([codes::ORDERINGS.code(failure), weak.into(), alignment(access.align)])
                    .finish(COMPARE_EXCHANGE);
            }
            Op::AtomicRmw { op, access } => {
                self.typed(operands)
                    .numbers([codes::ATOMIC_OPERATIONS.code(op), access.volatile.into()])
                    .atomic(access)
                    .numbers([alignment(access.align)])
                    .finish(ATOMIC_UPDATE);
            }
            op => unreachable!("`{}` touches no memory", op.keyword()),
        }
    }

    fn control(&mut self, op: Op, ty: u64, operands: &[Value]) {
        let rest = operands.get(1..).unwrap_or_default();
        match op {
            Op::Ret => self.typed(operands).finish(RETURN),
            Op::Br => self.absolute(operands).finish(BRANCH),
            Op::CondBr => self.absolute(rest).known(operands[0]).finish(BRANCH),
            Op::Switch | Op::IndirectBr => {
                self.numbers([self.type_number(operands[0])])
                    .known(operands[0])
                    .absolute(rest)
                    .finish(if op == Op::Switch { SWITCH } else { INDIRECT_BRANCH });
            }
            Op::Unreachable => self.finish(UNREACHABLE),
            Op::Resume => self.typed(operands).finish(RESUME),
            Op::CatchRet => self.known(operands[0]).absolute(rest).finish(CATCH_RETURN),
            Op::CleanupRet => self.known(operands[0]).absolute(rest).finish(CLEANUP_RETURN),
            Op::CatchSwitch { unwinds_to_caller } => self
                .known(operands[0])
                .numbers([rest.len() as u64 - u64::from(!unwinds_to_caller)])
                .absolute(rest)
                .finish(CATCH_SWITCH),
            Op::LandingPad { cleanup } => {
                self.numbers([ty, cleanup.into(), operands.len() as u64]);
                for &clause in operands {
                    self.numbers([self.context.is_aggregate(self.body.type_of(self.context, clause)).into()])
                        .typed(&[clause]);
                }
                self.finish(LANDING_PAD);
            }
            _ => self.known(operands[0]).numbers([rest.len() as u64]).typed(rest).finish(if op == Op::CatchPad {
                CATCH_PAD
            } else {
                CLEANUP_PAD
            }),
        }
    }

    fn call(&mut self, inst: Inst, call: &Call<'_>) {
        call.bundles().for_each(|(tag, operands)| self.bundle(tag, operands));
        let (data, convention, targets) =
            (&self.body[inst], u64::from(call.site.convention.0), call.targets().map(Value::from).collect::<Vec<_>>());
        self.numbers([self.numbering.attribute_lists.of(call.site.attributes)]);
        let code = match data.op {
            Op::Call(_, tail) => {
                let tail = match tail {
                    TailKind::None => 0,
                    TailKind::Tail => call::TAIL,
                    TailKind::MustTail => call::TAIL | call::MUST_TAIL,
                    TailKind::NoTail => call::NO_TAIL,
                };
                self.numbers([convention << 1
                    | tail
                    | call::STATES_TYPE
                    | if data.flags.is_empty() { 0 } else { call::HAS_FLAGS }]);
                self.fields.extend((!data.flags.is_empty()).then(|| fields::flags(Op::FNeg, data.flags)));
                CALL
            }
            Op::Invoke(_) => (self.numbers([convention | call::INVOKE_STATES_TYPE]).absolute(&targets), INVOKE).1,
            _ => {
                (
                    self.numbers([convention << 1 | call::STATES_TYPE])
                        .absolute(&targets[..1])
                        .numbers([targets.len() as u64 - 1])
                        .absolute(&targets[1..]),
                    CALL_BRANCH,
                )
                    .1
            }
        };
        let (callee, parameters) =
            (self.callee(call.callee, call.site.ty), &self.context.signature(call.site.ty).parameters);
        self.numbers([self.numbering.ty(call.site.ty), self.distance(callee)]);
        self.fields
            .extend((callee >= self.next).then(|| self.numbering.ty(self.body.type_of(self.context, call.callee))));
        for (&argument, &ty) in call.arguments.iter().zip(parameters) {
            match ty {
                Type::LABEL => self.absolute(&[argument]),
                Type::METADATA => self.numbers([self.distance(self.as_metadata(argument))]),
                _ => self.known(argument),
            };
        }
        self.typed(&call.arguments[parameters.len()..]).finish(code);
    }

    fn bundle(&mut self, tag: bezoar_ir::Text, operands: &[Value]) {
        self.numbers([self.numbering.bundle_tags.of(tag)]);
        for &operand in operands {
            if operand.as_metadata().is_some() {
                self.numbers([call::METADATA_OPERAND]).known(operand)
            } else {
                self.typed(&[operand])
            };
        }
        self.finish(BUNDLE);
    }
}
