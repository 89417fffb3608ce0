//! Folds of calls of the C library's string, memory and mathematical functions.

use bezoar_ir::*;

use super::Combiner;
use crate::analysis::constant_string;
use crate::analysis::effects::is_removable;

impl Combiner<'_> {
    pub(super) fn library_call(&mut self, inst: Inst) -> Option<Value> {
        let (context, function, ty) = (self.context, self.function(), self.body[inst].ty);
        let call = function.call(inst).filter(|call| {
            call.site.bundles.is_empty() && !matches!(self.body.op(inst), Op::Call(_, TailKind::MustTail))
        })?;
        let callee = call
            .callee
            .as_global()
            .map(|global| &context.globals[global])
            .filter(|data| data.is_declaration() && data.ty == call.site.ty)?;
        let is_pointer = |value| function.type_of(value) == Type::PTR;
        let is_size = |value| function.type_of(value) == context.pointer_int_type(Type::PTR);
        let is_builtin = || self.is_builtin(&call, callee.name());
        let is_plain_math = |wanted: Type| {
            ty == wanted
                && call.arguments.iter().all(|&argument| function.type_of(argument) == ty)
                && matches!(self.body.op(inst), Op::Call(..))
                && !call.has(context, AttributeKind::StrictFp)
                && is_builtin()
        };
        let result = match (callee.name(), call.arguments) {
            (b"sqrt", &[argument]) if is_plain_math(Type::DOUBLE) => self.root_of_natural(inst, argument)?,
            (b"sqrtf", &[argument]) if is_plain_math(Type::FLOAT) => self.root_of_natural(inst, argument)?,
            (b"pow", [_, _]) if is_plain_math(Type::DOUBLE) => self.power(inst)?,
            (b"powf", [_, _]) if is_plain_math(Type::FLOAT) => self.power(inst)?,
            (b"free", &[pointer]) if ty == Type::VOID && pointer == Constant::NULL.into() && is_builtin() => {
                if matches!(self.body.op(inst), Op::Call(..)) {
                    self.delete(inst);
                }
                return None;
            }
            (b"strlen", &[text]) if ty.is_int() && is_pointer(text) && is_builtin() => {
                context.int(ty, constant_string(function, text)?.len() as i64).into()
            }
            (b"strcmp", &[left, right]) if ty == Type::I32 && is_pointer(left) && is_pointer(right) && is_builtin() => {
                context.int(ty, constant_string(function, left)?.cmp(constant_string(function, right)?) as i64).into()
            }
            (b"memcmp" | b"bcmp", &[left, right, size])
                if ty == Type::I32 && is_pointer(left) && is_pointer(right) && is_builtin() =>
            {
                self.compare_memory([left, right], context.as_u64(size)?)?
            }
            (name, &[to, source, size, ref room @ ..])
                if ty == Type::PTR && is_pointer(to) && is_size(size) && self.may_build() =>
            {
                let intrinsic = match (name, room) {
                    (b"memcpy", []) => Intrinsic::Memcpy,
                    (b"memmove", []) => Intrinsic::Memmove,
                    (b"__memcpy_chk", &[room]) if self.fits(size, room) => Intrinsic::Memcpy,
                    (b"__memmove_chk", &[room]) if self.fits(size, room) => Intrinsic::Memmove,
                    (b"__memset_chk", &[room]) if self.fits(size, room) => Intrinsic::Memset,
                    _ => return None,
                };
                let source_type = if intrinsic == Intrinsic::Memset { Type::I32 } else { Type::PTR };
                if function.type_of(source) != source_type || !is_builtin() {
                    return None;
                }
                self.block_operation(intrinsic, to, source, size)
            }
            _ => return None,
        };
        self.delete(inst);
        Some(result)
    }

    fn is_builtin(&self, call: &Call<'_>, name: &[u8]) -> bool {
        self.target.description().has_library
            && self.function().allows_builtin(name)
            && !call.has(self.context, AttributeKind::NoBuiltin)
    }

    /// A test whether `memcmp` of a few bytes gives zero. It compares one word or two, which may overlap.
    pub(super) fn equal_memory(&mut self, inst: Inst, predicate: IntPredicate) -> Option<Value> {
        let (context, [result, zero]) = (self.context, self.body.first_operands(inst));
        let (pointers, size) = self.compared_blocks(result.as_inst()?)?;
        let word = context.store_size(Type::PTR).min(1 << size.checked_ilog2()?);
        if !context.is_zero(zero) || size > 2 * word {
            return None;
        }
        let (ty, index) = (Type::int(8 * word as u32), Type::int(context.index_width(Type::PTR)));
        let mut differences = context.zero(ty).into();
        for offset in (0..size).step_by(word as usize).map(|offset| offset.min(size - word)) {
            let words = pointers.map(|pointer| {
                let step = [pointer, context.int(index, offset as i64).into()];
                let address = self.make(Op::GetElementPtr { source: Type::I8 }, Type::PTR, &step);
                self.build(Op::Load(Access::plain(Align::ONE)), Flags::empty(), ty, &[address])
            });
            let difference = self.build(Op::Binary(BinaryOp::Xor), Flags::empty(), ty, &words);
            differences = self.build(Op::Binary(BinaryOp::Or), Flags::empty(), ty, &[differences, difference]);
        }
        Some(self.build(Op::ICmp(predicate), Flags::empty(), Type::I1, &[differences, context.zero(ty).into()]))
    }

    /// The blocks that `memcmp` or `bcmp` compares and their size, if the call can give way to loads at the cursor.
    fn compared_blocks(&self, inst: Inst) -> Option<([Value; 2], u64)> {
        let (context, function) = (self.context, self.function());
        let call = function.call(inst)?;
        let (callee, &[left, right, size]) = (&context.globals[call.callee.as_global()?], call.arguments) else {
            return None;
        };
        let is_comparison = matches!(callee.name(), b"memcmp" | b"bcmp")
            && callee.is_declaration()
            && self.body[inst].ty == Type::I32
            && [left, right].iter().all(|&pointer| function.type_of(pointer) == Type::PTR)
            && self.is_builtin(&call, callee.name());
        let can_go = is_comparison && self.uses[inst] == 1 && is_removable(context, self.body, inst);
        (can_go && self.are_still_current(&[inst])).then_some(([left, right], context.as_u64(size)?))
    }

    /// Whether the check of a fortified function cannot fail.
    fn fits(&self, size: Value, room: Value) -> bool {
        let function = self.function();
        function.type_of(size) == function.type_of(room)
            && (size == room || self.facts.compare(function, IntPredicate::Ule, size, room) == Some(true))
    }

    fn block_operation(&mut self, intrinsic: Intrinsic, to: Value, source: Value, size: Value) -> Value {
        let is_fill = intrinsic == Intrinsic::Memset;
        let source = if is_fill { self.make(Op::Cast(CastOp::Trunc), Type::I8, &[source]) } else { self.share(source) };
        let arguments = [self.share(to), source, self.share(size), Constant::FALSE.into()];
        self.call(intrinsic, Type::VOID, &arguments);
        self.share(to)
    }

    /// Compares a word's worth of bytes as big-endian numbers.
    fn compare_memory(&mut self, pointers: [Value; 2], size: u64) -> Option<Value> {
        if size == 0 {
            return Some(self.context.zero(Type::I32).into());
        } else if !size.is_power_of_two() || size > self.context.store_size(Type::PTR) || !self.may_build() {
            return None;
        }
        let ty = Type::int(8 * size as u32);
        let numbers = pointers.map(|pointer| {
            let word = self.make(Op::Load(Access::plain(Align::ONE)), ty, &[pointer]);
            if size == 1 || self.context.data_layout().big_endian {
                word
            } else {
                self.call(Intrinsic::Bswap, ty, &[word])
            }
        });
        Some(self.call(Intrinsic::Ucmp, Type::I32, &numbers))
    }
}
