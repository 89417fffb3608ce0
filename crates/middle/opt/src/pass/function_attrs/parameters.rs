//! What a function does with a pointer parameter: whether it reads or writes through it, and what of it is captured.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

use crate::analysis::{FunctionRef, Use, Uses, effects};

/// How many uses of one parameter are followed.
const MAX_USES: usize = 128;

// Values of the `captures` attribute.
const ADDRESS_IS_NULL: u64 = 0x11;
const ADDRESS: u64 = 0x33;
const BY_RESULT: u64 = 0x0f;
const READ_PROVENANCE: u64 = 0x40;
const WRITE_PROVENANCE: u64 = 0x80;

#[derive(Default)]
pub(super) struct PointerUse {
    captures: u64,
    reads: bool,
    writes: bool,
    /// The parameter, and the pointers that are derived from it.
    pointers: Vec<Value>,
}

impl PointerUse {
    /// `None` if anything may be done with it.
    pub fn of(function: FunctionRef<'_>, uses: &Uses, index: usize) -> Option<Self> {
        let mut found = Self { pointers: vec![Value::parameter(index as u32)], ..Self::default() };
        let mut steps_left = MAX_USES;
        for next in 0.. {
            let Some(&pointer) = found.pointers.get(next) else { break };
            for site in uses.of(pointer) {
                steps_left = steps_left.checked_sub(1)?;
                found.visit(function, pointer, site)?;
            }
        }
        Some(found)
    }

    pub fn add_to(&self, attributes: &mut Attributes) {
        attributes.set(Captures, AttributeValue::Number(attributes.number(Captures).unwrap_or(!0) & self.captures));
        if [ReadNone, ReadOnly, WriteOnly, InAlloca, Preallocated].into_iter().any(|kind| attributes.has(kind)) {
            return;
        }
        // The call itself reads what it passes by value.
        match (self.reads || attributes.has(ByVal), self.writes || attributes.has(Initializes)) {
            (false, false) => attributes.add(ReadNone),
            (true, false) => attributes.add(ReadOnly),
            (false, true) => attributes.add(WriteOnly),
            (true, true) => {}
        }
    }

    fn visit(&mut self, function: FunctionRef<'_>, pointer: Value, site: Use) -> Option<()> {
        let (context, body) = (function.context, function.body);
        let is_null_test = |predicate: IntPredicate| {
            pointer == self.pointers[0] && predicate.is_equality() && context.is_zero(body.operands(site.user)[1])
        };
        match (body.op(site.user), site.index as usize) {
            (Op::Load(access), _) if !access.volatile => self.reads = true,
            (Op::Store(access), 1) if !access.volatile => self.writes = true,
            (Op::GetElementPtr { .. } | Op::Phi | Op::Select, _) => self.derive(site.user),
            (Op::ICmp(predicate), 0) if is_null_test(predicate) => self.captures |= ADDRESS_IS_NULL,
            (Op::ICmp(_), _) => self.captures |= ADDRESS,
            (Op::Ret, _) => self.captures |= BY_RESULT,
            (Op::Call(..) | Op::Invoke(_), operand @ 1..) => self.pass_on(function, site.user, operand - 1)?,
            _ => return None,
        }
        Some(())
    }

    fn derive(&mut self, pointer: Inst) {
        if !self.pointers.contains(&pointer.into()) {
            self.pointers.push(pointer.into());
        }
    }

    fn pass_on(&mut self, function: FunctionRef<'_>, inst: Inst, index: usize) -> Option<()> {
        let (context, call) = (function.context, function.call(inst)?);
        match call.intrinsic(context) {
            Some(Intrinsic::Assume) => return Some(()),
            Some(Intrinsic::ExperimentalGcGetPointerBase) => return None,
            _ if index >= call.arguments.len() || effects::is_volatile(context, function.body, inst) => return None,
            _ => {}
        }
        let is_pointer_result = function.body[inst].ty.is_pointer();
        if call.callee == function.global.into() && self.pointers[0] == Value::parameter(index as u32) {
            // The inner call does what this one does, and so may return the pointer.
            if is_pointer_result {
                self.derive(inst);
            }
            return Some(());
        }
        let stated = |list| context.parameter_attributes(list, index).number(Captures).unwrap_or(0xff);
        let is_copied = effects::argument_has(context, &call, index, ByVal);
        let captures =
            if is_copied { 0 } else { stated(call.site.attributes) & stated(call.callee_attributes(context)) };
        let otherwise = captures >> 4;
        let is_returned = captures & BY_RESULT & !otherwise != 0;
        if captures & WRITE_PROVENANCE != 0 || (is_returned && !is_pointer_result) {
            return None;
        }
        if is_returned {
            self.derive(inst);
        }
        // That a pointer at an offset is null tells more than that this one is.
        self.captures |= otherwise << 4 | otherwise | if captures & ADDRESS == 0 { 0 } else { ADDRESS };
        let access = effects::argument_access(context, &call, index);
        self.reads |= access.reads() || captures & READ_PROVENANCE != 0;
        self.writes |= access.writes();
        Some(())
    }
}
