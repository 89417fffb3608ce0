//! Leaving frames early: by an exception, or by `longjmp`.
//!
//! The host's libraries throw and catch as usual. What is done here is the personality routine's part.

use bezoar_ir::{self as ir, AttributeKind, Constant, Id, Inst, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::Kind;
use crate::fast::Op;
use crate::machine::Machine;
use crate::stop::{Result, Stop};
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

#[derive(Default)]
pub struct Exceptions {
    /// What the landing pad that is being entered gets: the exception, and the selector.
    landing: [u64; 2],
    /// The calls of `setjmp` that have run.
    marks: FxHashMap<Site, usize>,
    serials: u32,
}

/// What `setjmp` leaves in its buffer, and the value that `longjmp` was given.
pub struct Jump {
    depth: usize,
    serial: u32,
    site: Site,
    stack_top: u64,
    value: u64,
}

/// The selector of a landing pad that catches `ty`.
pub fn selector(ty: Constant) -> u64 {
    ty.as_global().map_or(1, |global| global.index() as u64 + 2)
}

impl<'m> Machine<'m> {
    /// Leaves frames up to the first that wants the exception.
    pub fn unwind(&mut self, exception: u64) -> Result<&'m Op> {
        let context = self.context;
        let is_new = self.body().op(self.frame().code.inst(self.site)) != ir::Op::Resume;
        if is_new && !self.is_caught(exception)? {
            return Err(self.terminate(exception));
        }
        loop {
            let (code, inst) = (self.frame().code, self.frame().code.inst(self.site));
            if code.body.as_call(context, inst).is_some_and(|call| call.has(context, AttributeKind::NoUnwind)) {
                self.undefined(Kind::Attribute, |_| "an exception comes out of a call that is `nounwind`")?;
            }
            if let Some(pad) = pad_of(context, code.body, inst)
                && let Some(selector) = self
                    .handler(code.body, pad, exception)?
                    .or((code.body.op(pad) != ir::Op::LandingPad { cleanup: false }).then_some(0))
            {
                self.exceptions.landing = [exception, selector];
                return Ok(code.edge(code.body.block_of(inst), code.body.block_of(pad)));
            }
            if context.function_attributes(context.function(code.global).attributes).has(AttributeKind::NoUnwind) {
                self.undefined(Kind::Attribute, |_| "an exception leaves a function that is `nounwind`")?;
            }
            let frame = self.leave_frame();
            self.site = frame.caller.filter(|_| !frame.is_entry).ok_or(Stop::Unwind(exception))?.site;
        }
    }

    /// Whether a frame has a handler, or has been called by a library that may have one.
    fn is_caught(&mut self, exception: u64) -> Result<bool> {
        let mut site = self.site;
        for depth in (0..self.frames.len()).rev() {
            let frame = self.frames[depth];
            let is_nounwind = self
                .context
                .function_attributes(self.context.function(frame.code.global).attributes)
                .has(AttributeKind::NoUnwind);
            let pad = pad_of(self.context, frame.code.body, frame.code.inst(site));
            if pad.map_or(Ok(None), |pad| self.handler(frame.code.body, pad, exception))?.is_some()
                || is_nounwind
                || (frame.is_entry && depth > 0)
            {
                return Ok(true);
            }
            site = frame.caller.map_or(site, |caller| caller.site);
        }
        Ok(false)
    }

    pub fn terminate(&mut self, exception: u64) -> Stop {
        let calls: [(&[u8], &[u64]); 2] = [(b"__cxa_begin_catch", &[exception]), (b"_ZSt9terminatev", &[])];
        let outcome = calls.into_iter().try_for_each(|(name, arguments)| self.call_named(name, arguments).map(drop));
        outcome.err().unwrap_or_else(|| self.cannot("nothing catches an exception"))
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
        let shape = self.shapes.of(Type::I64);
        Ok(self.load(Slot::number(address.wrapping_add_signed(offset)), shape, 1)?[0].bits)
    }

    fn catches(&mut self, ty: Constant, exception: u64) -> Result<bool> {
        let (wanted, class) = (self.constant(ty)?[0].bits, self.word(exception, 0)?);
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
        let [exception, selector] = self.exceptions.landing;
        let values = [self.memory.pointer_to(exception), Slot::number(selector)]
            .into_iter()
            .chain(std::iter::repeat(Slot::default()));
        Ok(values.take(self.slot_count(ty)? as usize).collect())
    }

    pub fn set_jump(&mut self, buffer: Slot) -> Result {
        let (depth, Some(op)) = (self.frames.len(), self.op) else {
            return Err(self.cannot("`setjmp` is called from a library"));
        };
        self.exceptions.marks.insert(op.site, std::ptr::from_ref(op).expose_provenance());
        self.exceptions.serials = self.exceptions.serials.wrapping_add(1).max(1);
        let serial = &mut self.frames[depth - 1].serial;
        *serial = if *serial == 0 { self.exceptions.serials } else { *serial };
        let words = [depth as u64, (*serial).into(), op.site.0.into(), self.memory.stack.top()];
        self.write_bytes(buffer, words.map(u64::to_le_bytes).as_flattened())
    }

    pub fn long_jump(&mut self, buffer: Slot, value: u64) -> Result<Stop> {
        let shape = self.shapes.of(self.context.array_type(Type::I64, 4));
        let words = self.load(buffer, shape, 1)?;
        let jump = Jump {
            depth: words[0].bits as usize,
            serial: words[1].bits as u32,
            site: Site(words[2].bits as u32),
            stack_top: words[3].bits,
            value: value.max(1),
        };
        let frame =
            self.frames.get(jump.depth.wrapping_sub(1)).filter(|frame| frame.serial == jump.serial && jump.serial != 0);
        let is_own = frame.is_some_and(|frame| {
            self.exceptions.marks.contains_key(&jump.site)
                && self.place(jump.site).is_some_and(|place| place.global == frame.code.global)
        });
        if is_own {
            Ok(Stop::LongJump(jump.into()))
        } else {
            Err(self.fatal(Kind::Call, "`longjmp` to a function that has returned, or that never called `setjmp`"))
        }
    }

    /// Makes `setjmp` return again, unless its frame lies below `floor`, beyond a library's.
    pub fn land(&mut self, jump: Box<Jump>, floor: usize) -> Result<&'m Op> {
        if jump.depth < floor {
            return Err(Stop::LongJump(jump));
        }
        while self.frames.len() > jump.depth {
            self.leave_frame();
        }
        if self.memory.stack.has_had(jump.stack_top) {
            self.memory.restore_stack(jump.stack_top, self.site);
        }
        // SAFETY: a mark is the address of an operation, which lasts as long as the machine.
        let op = unsafe { &*(self.exceptions.marks[&jump.site] as *const Op) };
        self.write(op.out, &[Slot::number(jump.value)]);
        Ok(self.frame().code.task(op).1.expect("a call is not the last operation"))
    }
}

fn pad_of(context: &ir::Context, body: &ir::Body, inst: Inst) -> Option<Inst> {
    let call = body.as_call(context, inst).filter(|_| matches!(body.op(inst), ir::Op::Invoke(_)))?;
    body.first_non_phi(call.targets().nth(1)?)
}
