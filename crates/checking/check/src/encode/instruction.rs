//! Encodes one instruction. The meaning of arithmetic comes from `bezoar_semantics`.

use bezoar_ir::{AttributeKind, CastOp, Flags, Inst, Intrinsic, Op, Type, Value};
use bezoar_semantics::{self as semantics, Bits, Lane, Operand, Promise, member_lanes};

use super::Encoder;
use super::based_on::Escape;
use super::values::Input;
use crate::analysis::scalar_types;
use crate::model::{Mode, Pointer, REWRITING, Scalars, TypedValue};
use crate::stop::{Result, unsupported};
use crate::term::ChoiceKind;

impl<'t> Encoder<'t> {
    pub fn instruction(&mut self, inst: Inst) -> Result<Scalars<'t>> {
        let (body, context) = (self.body, self.context);
        let data = &body[inst];
        let operands = body.operands(inst);
        let result = match data.op {
            Op::Call(..) | Op::Invoke(_) => self.call(inst)?,
            _ if data.op.call_site().is_none()
                && let Some(name) = self.info.external_name(inst) =>
            {
                self.special_access(inst, name)?
            }
            Op::Load(access) => {
                let pointer = Pointer::of(self.defined_operand(operands[0])?);
                self.load(inst, pointer, access.align.bytes())?
            }
            Op::Store(access) => {
                let pointer = Pointer::of(self.defined_operand(operands[1])?);
                self.store_value(inst, pointer, access.align.bytes(), operands[0])?;
                Scalars::new()
            }
            op => {
                let result = match op {
                    _ if op.is_terminator() => {
                        self.terminator(inst)?;
                        Scalars::new()
                    }
                    Op::LandingPad { .. } => self.exception()?,
                    Op::Alloca { allocated, align, inalloca: false, swifterror: false } => {
                        self.alloca(inst, allocated, align)?
                    }
                    _ => self.compute(op, data.flags, data.ty, operands)?,
                };
                self.claim_result(inst, &result);
                result
            }
        };
        self.enforce(&Promise::of_metadata(context, body, inst), data.ty, result)
    }

    /// The metadata of an instruction that is told from others by its result.
    fn claim_result(&mut self, inst: Inst, result: &Scalars<'t>) {
        if !self.body.attachments(inst).is_empty() {
            self.claim_metadata(inst, &result.iter().map(|lane| lane.bits).collect::<Vec<_>>());
        }
    }

    fn terminator(&mut self, inst: Inst) -> Result {
        match self.body.op(inst) {
            Op::Br | Op::CondBr | Op::Switch => self.branch(inst)?,
            Op::Ret => self.return_instruction(inst)?,
            Op::Unreachable => self.undefined_if(self.pool.truth(true)),
            Op::Resume => self.resume(inst)?,
            op => return unsupported(format_args!("`{}`", op.keyword())),
        }
        Ok(())
    }

    pub fn exception(&mut self) -> Result<Scalars<'t>> {
        let lanes = self.input(Input::Exception, self.exception_type(), &[self.state.last_event], false)?.0;
        Ok(lanes.into_iter().map(|lane| Lane::clean(&self.domain, lane.bits)).collect())
    }

    pub fn phi(&mut self, phi: Inst, lanes: Scalars<'t>) -> Result<Scalars<'t>> {
        let data = &self.body[phi];
        self.claim_result(phi, &lanes);
        if data.flags.is_empty() {
            Ok(lanes)
        } else {
            self.apply(Ok(Op::Phi), data.flags, data.ty, &[(data.ty, lanes)]).map(Option::unwrap_or_default)
        }
    }

    pub fn typed_operands(&mut self, values: &[Value]) -> Result<Vec<TypedValue<'t>>> {
        values.iter().map(|&value| Ok((self.body.type_of(self.context, value), self.operand(value)?))).collect()
    }

    pub fn compute(&mut self, op: Op, flags: Flags, ty: Type, values: &[Value]) -> Result<Scalars<'t>> {
        let context = self.context;
        let mut operands = self.typed_operands(values)?;
        if let Op::GetElementPtr { source } = op {
            return self.element_pointer(source, flags, ty, values, &operands);
        }
        self.separate_operands(Ok(op), &mut operands);
        let member = |indices: &[Value]| {
            member_lanes(context, operands[0].0, indices.iter().filter_map(|&index| context.as_u64(index)))
        };
        match op {
            Op::ExtractValue => return Ok(operands[0].1[member(&values[1..])].iter().cloned().collect()),
            Op::InsertValue => {
                let mut lanes = operands[0].1.clone();
                lanes[member(&values[2..])].clone_from_slice(&operands[1].1);
                return Ok(lanes);
            }
            Op::Freeze => operands[0].1 = self.frozen(&operands[0].1),
            Op::ICmp(_) | Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr)
                if context.lane_type(operands[0].0).is_pointer() =>
            {
                self.take_addresses(op, &mut operands)
            }
            _ => {}
        }
        let Some(mut lanes) = self.apply(Ok(op), flags, ty, &operands)? else {
            return unsupported(format_args!("`{}`", op.keyword()));
        };
        if op == Op::Cast(CastOp::IntToPtr) {
            lanes.iter_mut().for_each(|lane| lane.bits = self.pointer_to(lane.bits).bits());
        } else if op == Op::ShuffleVector {
            self.separate_repeats(op.keyword(), &mut lanes, operands[2].1.iter().map(|it| (it.bits, it.poison)));
        }
        Ok(lanes)
    }

    /// An operation, or an intrinsic; `None` if `bezoar_semantics` has no meaning for it.
    pub fn apply(
        &mut self,
        what: std::result::Result<Op, Intrinsic>,
        flags: Flags,
        ty: Type,
        operands: &[TypedValue<'t>],
    ) -> Result<Option<Scalars<'t>>> {
        let context = self.context;
        let lanes = || operands.iter().flat_map(|operand| &operand.1);
        let is_float = scalar_types(context, ty)?
            .iter()
            .chain(operands.iter().map(|operand| &operand.0))
            .any(|&ty| context.lane_type(ty).is_float());
        let flushes = |(key, mode): (&[u8], &[u8])| {
            key.starts_with(b"denormal-fp-math") && !matches!(mode, b"ieee" | b"ieee,ieee")
        };
        if is_float && self.info.attributes().strings().any(flushes) {
            return unsupported("flushing subnormal numbers");
        } else if is_float && self.info.has(AttributeKind::StrictFp) {
            return unsupported("a plain floating-point operation under `strictfp`");
        }
        let is_loose = |(key, value): (&[u8], &[u8])| key.ends_with(b"-fp-math") && value == b"true";
        if flags.intersects(REWRITING) || (is_float && self.info.attributes().strings().any(is_loose)) {
            self.overapproximate("fast-math flags allow other results");
        }
        // What is computed from undef is computed anew at each use, with all its choices.
        let is_undef = self.environment.mode != Mode::Lockstep && lanes().any(|lane| lane.bits.has_undef);
        let kind = if is_undef { ChoiceKind::Undef } else { ChoiceKind::Frozen };
        let mut origin: Vec<u32> =
            lanes().map(|lane| if is_float { self.representative(lane.bits).id } else { lane.bits.id }).collect();
        if matches!(what, Ok(Op::Binary(op)) if op.is_commutative()) {
            origin.sort_unstable();
        }
        let domain = self.domain.begin(kind, (what.map_or_else(Intrinsic::name, Op::keyword), origin));
        let operands: Vec<_> = operands.iter().map(|(ty, lanes)| Operand { ty: *ty, lanes }).collect();
        let result = match what {
            Ok(op) => semantics::operation(domain, context, op, flags, ty, &operands),
            Err(intrinsic) => semantics::intrinsic(domain, context, intrinsic, flags, ty, &operands),
        };
        self.undefined_if(self.domain.undefined.replace(self.pool.truth(false)));
        Ok(result)
    }

    /// Leaves only the addresses of pointers.
    fn take_addresses(&mut self, op: Op, operands: &mut [TypedValue<'t>]) {
        for index in 0..operands[0].1.len() {
            let pointers: Vec<_> = operands.iter().map(|operand| Pointer::of(operand.1[index].bits)).collect();
            let is_local = self.pool.any(pointers.iter().map(|pointer| pointer.block.sign()));
            let is_harmless = match pointers[..] {
                [left, right] => left.block.equals(&right.block) | left.address.is(0) | right.address.is(0),
                _ => is_local.truth(false),
            };
            self.overapproximate_if(is_local & !is_harmless, "the outcome may depend on where an allocation is placed");
            self.overapproximate_if(
                !is_harmless & is_local.truth(!self.environment.can_keep_objects_apart()),
                "there are too many objects to keep apart",
            );
            self.environment
                .compares_addresses
                .set(self.environment.compares_addresses.get() || !is_harmless.is_all_ones());
            let exposes = op == Op::Cast(CastOp::PtrToInt);
            for pointer in &pointers {
                let pointer = Pointer { block: self.representative(pointer.block), ..*pointer };
                self.note_escape(Escape::Comparison, &[], pointer, is_local.truth(true));
                if exposes {
                    self.note_escape(Escape::Integer, &[], pointer, is_local.truth(true));
                    self.capture(pointer.block, is_local.truth(true));
                }
            }
            operands.iter_mut().zip(pointers).for_each(|(operand, pointer)| operand.1[index].bits = pointer.address);
        }
    }
}
