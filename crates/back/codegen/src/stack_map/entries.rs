//! Decides how each value of a site is recorded: as a constant, as an address in the frame, in a slot or in a register.
//!
//! The legaliser does not look into bundles, so a value that fits no register goes into a slot whole.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::slots::Slots;

/// What is recorded for undef and poison: a number that a person recognises.
const UNDEFINED: i64 = 0xfefe_fefe;
/// How many live values of one site are left to the register allocator, whose cost grows with their square.
const MAX_ALLOCATED: usize = 64;
/// The alignment up to which an `alloca` lies at a fixed distance from the stack pointer.
const STACK_ALIGN: Align = Align::at_least(16);

/// Makes the entries of one [`Site`](super::Site), and the code before it that they need.
pub(super) struct Entries<'a> {
    pub context: &'a Context,
    pub body: &'a mut Body,
    pub slots: &'a mut Slots,
    pub site: Inst,
    /// The site that has run last, if it is the same on all paths.
    pub previous: Option<Inst>,
}

impl Entries<'_> {
    /// Those of a stack map or a patch point, which may be in registers.
    pub fn live_values(&mut self, values: &[Value]) -> Result<Vec<[Value; 2]>> {
        self.slots.begin(None, &[]);
        let mut allocated = 0;
        let entry = |&value: &Value| {
            let ty = self.body.type_of(self.context, value);
            if !ty.is_float() && self.needs_no_place(value) {
                return self.in_memory(value);
            }
            allocated += 1;
            if allocated > MAX_ALLOCATED || !fits_register(self.context, ty) {
                return self.in_memory(value);
            }
            let value = self.widened(value);
            Ok(self.itself(value))
        };
        values.iter().map(entry).collect()
    }

    /// The convention, the flags, the `deopt` state with its length, the pairs of base and derived pointer, and the
    /// `alloca`s among the live pointers.
    pub fn statepoint(&mut self, flags: u64, mut pairs: Vec<[Value; 2]>) -> Result<Vec<[Value; 2]>> {
        let context = self.context;
        let call = self.body.as_call(context, self.site).expect("a site is a call");
        let [state, live] = [DEOPT_BUNDLE, GC_LIVE_BUNDLE].map(|tag| call.bundle(context, tag).unwrap_or_default());
        let header = [call.site.convention.0.into(), flags as i64, state.len() as i64];
        let mut values: Vec<Value> = header.map(|field| context.int(Type::I64, field).into()).into();
        values.extend(state);

        if Statepoint::of(context, &call).is_some() {
            // A reference that only the runtime will read has to follow its object too.
            let is_reference = |value: &&Value| {
                value.as_constant().is_none() && context.is_managed(self.body.type_of(context, **value))
            };
            pairs.extend(state.iter().filter(is_reference).map(|&value| [value; 2]));
        }
        let mut seen = FxHashSet::default();
        pairs.retain(|&[_, derived]| seen.insert(derived));
        // A collector that goes through the pairs in order then finds each base still unchanged.
        pairs.sort_by_key(|[base, derived]| base == derived);
        values.extend(pairs.as_flattened());

        let is_alloca =
            |value: &&Value| value.as_inst().is_some_and(|it| matches!(self.body.op(it), Op::Alloca { .. }));
        for &region in live.iter().filter(is_alloca) {
            if !self.has_fixed_slot(region) {
                return Err(Error::unsupported("an `alloca` in a \"gc-live\" bundle needs a fixed place in the frame"));
            }
            values.push(region);
        }
        self.slots.begin(self.previous, &values);
        values.into_iter().map(|value| self.in_memory(value)).collect()
    }

    /// The entry for a value that is kept out of registers.
    fn in_memory(&mut self, value: Value) -> Result<[Value; 2]> {
        let (context, ty) = (self.context, self.body.type_of(self.context, value));
        if let Some(number) = as_number(self.context, value) {
            return Ok(self.itself(context.int(Type::I64, number).into()));
        } else if self.has_fixed_slot(value) {
            return Ok(self.itself(value));
        }
        let is_data = ty.is_int() || ty.is_float() || ty.is_pointer() || ty.is_composite();
        if !is_data || !(1..=u16::MAX.into()).contains(&context.store_size(ty)) {
            let ty = context.display_type(ty);
            return Err(Error::unsupported(format!("a value of type `{ty}` cannot be recorded in a stack map")));
        }
        let value = self.widened(value);
        let mut builder = Builder::before(context, self.body, self.site);
        let size = builder.int(Type::I64, context.store_size(builder.type_of(value)) as i64);
        Ok([self.slots.store(&mut builder, value), size])
    }

    fn itself(&self, value: Value) -> [Value; 2] {
        [value, self.context.int(Type::I64, 0).into()]
    }

    /// An integer of an odd width is recorded with zeros above it.
    fn widened(&mut self, value: Value) -> Value {
        let Some(width @ ..=64) = self.body.type_of(self.context, value).int_width() else { return value };
        Builder::before(self.context, self.body, self.site).resize(
            value,
            Type::int(width.next_power_of_two().max(8)),
            false,
        )
    }

    fn needs_no_place(&self, value: Value) -> bool {
        as_number(self.context, value).is_some() || self.has_fixed_slot(value)
    }

    fn has_fixed_slot(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| {
            matches!(self.body.op(inst), Op::Alloca { align, .. } if align <= STACK_ALIGN)
                && self.body.parent(inst) == Some(self.body.entry())
                && self.context.as_u64(self.body.operands(inst)[0]).is_some()
        })
    }
}

pub(super) fn fits_register(context: &Context, ty: Type) -> bool {
    let is_lane = |ty| matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE);
    match context.as_vector(ty) {
        Some(vector) => !vector.scalable && is_lane(vector.element) && context.bit_size(ty) == 128,
        None if ty.is_pointer() => context.bit_size(ty) == 64,
        None => is_lane(ty) || ty.int_width().is_some_and(|width| width < 64),
    }
}

/// A scalar constant that needs no relocation and fits into 64 bits.
pub(super) fn as_number(context: &Context, value: Value) -> Option<i64> {
    let constant = value.as_constant()?;
    let ty = context.constant_type(constant);
    match context.constant_kind(constant) {
        _ if ty.is_composite() => None,
        ConstantKind::Int(int) if (2..=64).contains(&int.width()) => int.to_i64(),
        ConstantKind::Int(int) => int.to_u64().map(u64::cast_signed),
        ConstantKind::Float(bits) if context.bit_size(ty) <= 64 => Some(bits as i64),
        ConstantKind::Zero => Some(0),
        ConstantKind::Undef | ConstantKind::Poison => Some(UNDEFINED),
        ConstantKind::Expression(cast) if cast.op == Op::Cast(CastOp::IntToPtr) => {
            context.as_u64(cast.operands[0]).map(u64::cast_signed)
        }
        _ => None,
    }
}
