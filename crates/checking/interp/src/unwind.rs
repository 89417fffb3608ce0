//! Leaving frames early: by an exception, or by `longjmp`.
//!
//! The host's libraries throw and catch as usual. What is done here is the personality routine's part.

use bezoar_ir::{self as ir, AttributeKind, Constant, Id, Inst, Type, TypeKind};

use crate::Kind;
use crate::machine::{Machine, Op};
use crate::stop::{Jump, Result, Stop};
use crate::value::{Site, Slot, Slots};

/// The class of the GNU C++ library's exceptions. In the lowest byte, 1 marks one that only refers to another.
const CXX_CLASS: u64 = u64::from_be_bytes(*b"GNUCC++\0");
/// From the unwinder's header: to the start of the C++ one, to the pointer that a handler gets, and to the object.
const CXX_HEADER: i64 = -80;
const ADJUSTED_POINTER: i64 = -8;
const OBJECT: i64 = 32;
/// The indices of two virtual functions of `std::type_info`.
const IS_POINTER: i64 = 2;
const DOES_CATCH: i64 = 4;

/// The selector of a landing pad that catches `ty`.
pub fn selector(ty: Constant) -> u64 {
    ty.as_global().map_or(1, |global| global.index() as u64 + 2)
}

impl<'m> Machine<'m> {
    /// Leaves frames up to the first that wants the exception.
    pub fn unwind(&mut self, exception: u64) -> Result<&'m Op> {
        let context = self.context;
        if !self.thread.frame().code.has_site(self.thread.site) {
            return Err(self.cannot_run("an exception leaves a signal handler that has interrupted a call or a return"));
        }
        let is_new = self.thread.body().op(self.thread.frame().code.inst(self.thread.site)) != ir::Op::Resume;
        if is_new && !self.is_caught(exception)? {
            return Err(self.terminate(exception));
        }
        loop {
            let (code, inst) = (self.thread.frame().code, self.thread.frame().code.inst(self.thread.site));
            if code.body.as_call(context, inst).is_some_and(|call| call.has(context, AttributeKind::NoUnwind)) {
                self.undefined(Kind::Attribute, |_| "an exception comes out of a call that is `nounwind`")?;
            }
            if let Some(pad) = pad_of(context, code.body, inst)
                && let Some(selector) = self.selector_at(code.body, pad, exception)?
            {
                self.thread.landing = [exception, selector];
                return Ok(code.edge(code.body.block_of(inst), code.body.block_of(pad)));
            }
            if context.function_attributes(context.function(code.global).attributes).has(AttributeKind::NoUnwind) {
                self.undefined(Kind::Attribute, |_| "an exception leaves a function that is `nounwind`")?;
            }
            let frame = self.leave_frame();
            self.thread.site = frame.return_to().ok_or(Stop::Unwind(exception))?.site;
        }
    }

    /// Whether a frame has a handler, or has been called by a library that may have one.
    fn is_caught(&mut self, exception: u64) -> Result<bool> {
        let mut site = self.thread.site;
        for depth in (0..self.thread.frames.len()).rev() {
            let frame = self.thread.frames[depth];
            if let Some(pad) = pad_of(self.context, frame.code.body, frame.code.inst(site))
                && self.handler(frame.code.body, pad, exception)?.is_some()
            {
                return Ok(true);
            }
            let attributes = self.context.function_attributes(self.context.function(frame.code.global).attributes);
            if attributes.has(AttributeKind::NoUnwind) {
                return Ok(true); // unwinding goes this far, and then reports the broken attribute
            }
            if frame.is_entry && depth > 0 {
                return Ok(true);
            }
            site = frame.caller.map_or(site, |caller| caller.site);
        }
        Ok(false)
    }

    pub fn terminate(&mut self, exception: u64) -> Stop {
        let calls: [(&[u8], &[u64]); 2] = [(b"__cxa_begin_catch", &[exception]), (b"_ZSt9terminatev", &[])];
        let outcome = calls.into_iter().try_for_each(|(name, arguments)| self.call_named(name, arguments).map(drop));
        outcome.err().unwrap_or_else(|| self.cannot_run("nothing catches an exception"))
    }

    /// The selector with which the exception enters a landing pad, if it does. That of a cleanup is zero.
    fn selector_at(&mut self, body: &ir::Body, pad: Inst, exception: u64) -> Result<Option<u64>> {
        let is_cleanup = body.op(pad) != ir::Op::LandingPad { cleanup: false };
        Ok(self.handler(body, pad, exception)?.or(is_cleanup.then_some(0)))
    }

    /// The selector of the first clause that takes the exception.
    fn handler(&mut self, body: &ir::Body, pad: Inst, exception: u64) -> Result<Option<u64>> {
        let context = self.context;
        for clause in body.operands(pad).iter().filter_map(|clause| clause.as_constant()) {
            if let TypeKind::Array { length, .. } = context.type_kind(context.constant_type(clause)) {
                let allowed = (0..length)
                    .filter_map(|index| context.element(clause, index))
                    .map(|ty| self.catches(ty, exception));
                if !allowed.collect::<Result<Vec<_>>>()?.contains(&true) {
                    return Ok(Some(u32::MAX.into()));
                }
            } else if self.catches(clause, exception)? {
                return Ok(Some(selector(clause)));
            }
        }
        Ok(None)
    }

    fn word(&mut self, address: u64, offset: i64) -> Result<u64> {
        let shape = self.process.shapes.of(Type::I64);
        Ok(self.load(Slot::number(address.wrapping_add_signed(offset)), shape, 1)?[0].bits)
    }

    fn catches(&mut self, ty: Constant, exception: u64) -> Result<bool> {
        let wanted = self.constant(ty)?.first().map_or(0, |slot| slot.bits);
        let class = self.word(exception, 0)?;
        if class & !1 != CXX_CLASS {
            return Ok(wanted == 0);
        }
        let mut object =
            if class & 1 == 1 { self.word(exception, CXX_HEADER)? } else { exception.wrapping_add_signed(OBJECT) };
        let thrown = self.word(object, CXX_HEADER - OBJECT)?;
        let ask = |machine: &mut Self, method: i64, arguments: &[u64]| -> Result<bool> {
            let table = machine.word(arguments[0], 0)?;
            let function = machine.word(table, 8 * method)?;
            Ok(machine.call_with_words(function, arguments)? as u8 != 0)
        };
        if wanted != 0 && ask(self, IS_POINTER, &[thrown])? {
            object = self.word(object, 0)?;
        }
        let catches = wanted == 0 || ask(self, DOES_CATCH, &[wanted, thrown, &raw mut object as u64, 1])?;
        if catches {
            self.write_bytes(Slot::number(exception.wrapping_add_signed(ADJUSTED_POINTER)), &object.to_le_bytes())?;
        }
        Ok(catches)
    }

    pub fn landing_pad(&mut self, ty: Type) -> Result<Slots> {
        let [exception, selector] = self.thread.landing;
        let values =
            [self.pointer_to(exception), Slot::number(selector)].into_iter().chain(std::iter::repeat(Slot::default()));
        Ok(values.take(self.slot_count(ty)? as usize).collect())
    }

    pub fn set_jump(&mut self, buffer: Slot) -> Result {
        let depth = self.thread.frames.len();
        let (Some(frame), Some(op)) = (self.thread.frames.last_mut(), self.thread.op) else {
            return Err(self.cannot_run("`setjmp` is called from a library"));
        };
        self.process.setjmp_calls.insert(op.site, op);
        if frame.serial == 0 {
            self.process.latest_serial = self.process.latest_serial.wrapping_add(1).max(1);
            frame.serial = self.process.latest_serial;
        }
        let words = [depth as u64, frame.serial.into(), op.site.0.into(), self.thread.stack.top()];
        self.write_bytes(buffer, words.map(u64::to_le_bytes).as_flattened())
    }

    pub fn long_jump(&mut self, buffer: Slot, value: u64) -> Result<Stop> {
        let shape = self.process.shapes.of(self.context.array_type(Type::I64, 4));
        let words = self.load(buffer, shape, 1)?;
        let jump = Jump {
            depth: words[0].bits as usize,
            serial: words[1].bits as u32,
            site: Site(words[2].bits as u32),
            stack_top: words[3].bits,
            value: value.max(1),
        };
        if !self.has_target(&jump) {
            return Err(
                self.fatal(Kind::Call, "`longjmp` to a function that has returned, or that never called `setjmp`")
            );
        }
        Ok(Stop::LongJump(jump.into()))
    }

    /// Whether the jump is to a call of `setjmp` in a frame that the running thread still has.
    fn has_target(&self, jump: &Jump) -> bool {
        let Some(frame) = self.thread.frames.get(jump.depth.wrapping_sub(1)) else { return false };
        if jump.serial == 0 || frame.serial != jump.serial {
            return false; // another call has that depth by now
        }
        self.process.setjmp_calls.contains_key(&jump.site) && frame.code.has_site(jump.site)
    }

    /// Makes `setjmp` return again, unless its frame lies below `floor`, beyond a library's.
    pub fn land(&mut self, jump: Box<Jump>, floor: usize) -> Result<&'m Op> {
        if jump.depth < floor {
            return Err(Stop::LongJump(jump));
        }
        while self.thread.frames.len() > jump.depth {
            self.leave_frame();
        }
        if self.thread.stack.has_had(jump.stack_top) {
            self.restore_stack(jump.stack_top, self.thread.site);
        }
        let op = self.process.setjmp_calls[&jump.site];
        self.thread.write(op.out, &[Slot::number(jump.value)]);
        Ok(self.thread.frame().code.task(op).1.expect("a call is not the last operation"))
    }
}

fn pad_of(context: &ir::Context, body: &ir::Body, inst: Inst) -> Option<Inst> {
    let ir::Op::Invoke(_) = body.op(inst) else { return None };
    body.first_non_phi(body.as_call(context, inst)?.targets().nth(1)?)
}
