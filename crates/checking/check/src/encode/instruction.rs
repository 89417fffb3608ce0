//! One instruction. Arithmetic is asked of `bezoar_semantics`.

use bezoar_ir::{AttributeKind, CastOp, Flags, Inst, Intrinsic, Op, Type, Value};
use bezoar_semantics::{self as semantics, Bits, Lane, Operand, Promise, member_lanes};

use super::domain::REWRITING;
use super::provenance::Handover;
use super::values::{Input, scalar_types};
use super::{Mode, Pointer, Run, Scalars, unsupported};
use crate::term::{Nature, Result};

/// A value with its type.
pub type Typed<'t> = (Type, Scalars<'t>);

impl<'t> Run<'t> {
    pub fn instruction(&mut self, inst: Inst) -> Result<Scalars<'t>> {
        let (body, context) = (self.body, self.context);
        let (data, operands) = (&body[inst], body.operands(inst));
        let result = match data.op {
            Op::Call(..) | Op::Invoke(_) => self.call(inst)?,
            _ if let Some(name) = self.survey.outside_name(inst).filter(|_| data.op.call_site().is_none()) => {
                self.special_access(inst, name)?
            }
            Op::Load(access) => {
                let pointer = Pointer::of(self.defined_operand(operands[0])?);
                self.load(inst, pointer, access.align.bytes())?
            }
            Op::Store(access) => {
                let pointer = Pointer::of(self.defined_operand(operands[1])?);
                self.store_value(inst, pointer, access.align.bytes(), operands[0]).map(|()| Scalars::new())?
            }
            op => {
                let result = match op {
                    _ if op.is_terminator() => self.terminator(inst).map(|()| Scalars::new())?,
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
            Op::Unreachable => self.undefined_if(self.store.truth(true)),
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

    pub fn typed_operands(&mut self, values: &[Value]) -> Result<Vec<Typed<'t>>> {
        values.iter().map(|&value| Ok((self.body.type_of(self.context, value), self.operand(value)?))).collect()
    }

    pub fn compute(&mut self, op: Op, flags: Flags, ty: Type, values: &[Value]) -> Result<Scalars<'t>> {
        let (context, mut operands) = (self.context, self.typed_operands(values)?);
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
        operands: &[Typed<'t>],
    ) -> Result<Option<Scalars<'t>>> {
        let (context, lanes) = (self.context, || operands.iter().flat_map(|operand| &operand.1));
        let is_float = scalar_types(context, ty)?
            .iter()
            .chain(operands.iter().map(|operand| &operand.0))
            .any(|&ty| context.lane_type(ty).is_float());
        let flushes = |(key, mode): (&[u8], &[u8])| {
            key.starts_with(b"denormal-fp-math") && !matches!(mode, b"ieee" | b"ieee,ieee")
        };
        if is_float && self.survey.attributes().strings().any(flushes) {
            return unsupported("flushing subnormal numbers");
        } else if is_float && self.survey.has(AttributeKind::StrictFp) {
            return unsupported("a plain floating-point operation under `strictfp`");
        }
        let is_loose = |(key, value): (&[u8], &[u8])| key.ends_with(b"-fp-math") && value == b"true";
        if flags.intersects(REWRITING) || (is_float && self.survey.attributes().strings().any(is_loose)) {
            self.doubt("fast-math flags allow other results");
        }
        // What is computed from undef is computed anew at each use, with all its choices.
        let is_undef = self.world.mode != Mode::Paired && lanes().any(|lane| lane.bits.has_undef);
        let nature = if is_undef { Nature::Undef } else { Nature::Frozen };
        let mut origin: Vec<u32> =
            lanes().map(|lane| if is_float { self.settle(lane.bits).id } else { lane.bits.id }).collect();
        if matches!(what, Ok(Op::Binary(op)) if op.is_commutative()) {
            origin.sort_unstable();
        }
        let domain = self.domain.begin(nature, (what.map_or_else(Intrinsic::name, Op::keyword), origin));
        let operands: Vec<_> = operands.iter().map(|(ty, lanes)| Operand { ty: *ty, lanes }).collect();
        let result = match what {
            Ok(op) => semantics::operation(domain, context, op, flags, ty, &operands),
            Err(intrinsic) => semantics::intrinsic(domain, context, intrinsic, flags, ty, &operands),
        };
        self.undefined_if(self.domain.undefined.replace(self.store.truth(false)));
        Ok(result)
    }

    /// Leaves only the addresses of pointers.
    fn take_addresses(&mut self, op: Op, operands: &mut [Typed<'t>]) {
        for index in 0..operands[0].1.len() {
            let pointers: Vec<_> = operands.iter().map(|operand| Pointer::of(operand.1[index].bits)).collect();
            let is_local = self.store.any(pointers.iter().map(|pointer| pointer.block.sign()));
            let is_harmless = match pointers[..] {
                [left, right] => left.block.equals(&right.block) | left.address.is(0) | right.address.is(0),
                _ => is_local.truth(false),
            };
            self.doubt_if(is_local & !is_harmless, "the outcome may depend on where an allocation is placed");
            self.doubt_if(
                !is_harmless & is_local.truth(!self.world.can_keep_objects_apart()),
                "there are too many objects to keep apart",
            );
            self.world.compares_addresses.set(self.world.compares_addresses.get() || !is_harmless.is_all_ones());
            let exposes = op == Op::Cast(CastOp::PtrToInt);
            for pointer in pointers
                .iter()
                .map(|pointer| Pointer { block: self.settle(pointer.block), ..*pointer })
                .collect::<Vec<_>>()
            {
                self.hand_over(Handover::Comparison, &[], pointer, is_local.truth(true));
                if exposes {
                    self.hand_over(Handover::Integer, &[], pointer, is_local.truth(true));
                    self.capture(pointer.block, is_local.truth(true));
                }
            }
            operands.iter_mut().zip(pointers).for_each(|(operand, pointer)| operand.1[index].bits = pointer.address);
        }
    }
}
