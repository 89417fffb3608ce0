//! Calls and returns on the general path.

use std::cell::{Cell, RefCell};

use bezoar_ir::{
    AttributeKind, AttributeList, Attributes, Call, CallSiteData, ConstantKind, Context, Global, Id, Inst, Linkage,
    Type, Value,
};
use bezoar_semantics::Promise;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Kind;
use crate::decode::Code;
use crate::fast::{Op, Registers, Source};
use crate::general::{Flow, Typed};
use crate::library::{self, Model};
use crate::machine::{Frame, Machine};
use crate::memory::space::FRAMES;
use crate::memory::{State, Use};
use crate::promise::Check;
use crate::stop::{Result, Story};
use crate::value::{Slot, Slots};

/// The copy that a `byval` argument asks for.
#[derive(Clone, Copy)]
pub struct ByValue {
    pub size: u64,
    pub align: u64,
}

impl ByValue {
    pub fn of(context: &Context, attributes: &Attributes) -> Option<Self> {
        let ty = attributes.ty(AttributeKind::ByVal)?;
        Some(Self {
            size: context.alloc_size(ty),
            align: attributes.align().unwrap_or_else(|| context.abi_align(ty)).bytes(),
        })
    }
}

#[derive(Clone, Copy)]
pub enum Callee<'m> {
    Guest(&'m Code<'m>),
    Model(Model),
    Host(u64),
}

/// What has been worked out for one call and one of its callees.
pub struct Plan<'m> {
    address: u64,
    pub callee: Callee<'m>,
    /// Whether the arguments' slots become the first of the callee's frame as they are.
    pub is_plain: bool,
    /// The slots that must be clean, each with what else it must pass.
    checks: Vec<(u32, Option<Check>)>,
}

/// One call instruction.
pub struct Site<'m> {
    /// The slots of all its arguments.
    pub sources: Vec<Source>,
    latest: Cell<Option<&'m Plan<'m>>>,
    plans: RefCell<FxHashMap<u64, &'m Plan<'m>>>,
}

impl<'m> Site<'m> {
    pub fn new(sources: Vec<Source>) -> Self {
        Self { sources, latest: Cell::new(None), plans: RefCell::default() }
    }

    #[inline(always)]
    pub fn plan(&self, address: u64) -> Option<&'m Plan<'m>> {
        self.latest.get().filter(|plan| plan.address == address).or_else(|| self.switch_to(address))
    }

    #[inline(never)]
    fn switch_to(&self, address: u64) -> Option<&'m Plan<'m>> {
        self.latest.set(self.plans.borrow().get(&address).copied());
        self.latest.get()
    }
}

impl Plan<'_> {
    /// Whether the arguments are sure to keep all promises.
    ///
    /// # Safety
    /// `registers` are those of the frame that the site is in.
    #[inline(always)]
    pub unsafe fn admits(&self, site: &Site<'_>, registers: Registers) -> bool {
        self.checks.iter().all(|(index, check)| {
            // SAFETY: as the caller promises.
            let slot = unsafe { registers.any(site.sources[*index as usize]) };
            slot.is_clean() && check.as_ref().is_none_or(|check| check.passes(slot))
        })
    }
}

pub fn is_assembly(context: &Context, callee: Value) -> bool {
    callee
        .as_constant()
        .is_some_and(|constant| matches!(context.constant_kind(constant), ConstantKind::InlineAssembly(_)))
}

/// Whether a call is of inline assembly that at most aligns the code.
pub fn is_only_layout(context: &Context, call: &Call<'_>) -> bool {
    let Some(ConstantKind::InlineAssembly(assembly)) =
        call.callee.as_constant().map(|callee| context.constant_kind(callee))
    else {
        return false;
    };
    let is_idle =
        |line: &[u8]| line.is_empty() || line == b"nop" || (line.starts_with(b".p2align") && !line.contains(&b';'));
    call.arguments.is_empty()
        && context.signature(call.site.ty).result == Type::VOID
        && assembly.template.split(|&byte| byte == b'\n').all(|line| is_idle(line.trim_ascii()))
}

impl<'m> Machine<'m> {
    /// A function that the host has is known by its own address, and any other by that of its thunk.
    pub fn function_address(&mut self, global: Global) -> u64 {
        let data = &self.context.globals[global];
        let is_foreign = (data.is_declaration() || data.linkage == Linkage::AvailableExternally)
            && library::model(data.name()).is_none();
        match is_foreign.then(|| self.host.symbol(data.name())) {
            Some(Some(address)) => address,
            Some(None) if data.linkage == Linkage::ExternWeak => 0,
            _ => self.host.thunk(global),
        }
    }

    fn callee_at(&mut self, address: u64) -> Result<(Callee<'m>, Option<Global>)> {
        let Some(global) =
            self.host.function_at(address).filter(|&global| self.context.globals[global].as_function().is_some())
        else {
            return match address {
                _ if self.memory.foreign.allows(address, 1, Use::Execute) => Ok((Callee::Host(address), None)),
                0 => Err(self.fatal(Kind::Null, "call through a null pointer")),
                _ => Err(self.fatal(Kind::Call, format!("call of {address:#x}, which is no function"))),
            };
        };
        if let Some(&known) = self.callees[global.index()] {
            return Ok((known, Some(global)));
        }
        let (data, module) = (&self.context.globals[global], self.module);
        let callee = match (&module.bodies[global], library::model(data.name())) {
            (Some(_), Some(model)) if data.linkage == Linkage::AvailableExternally => Callee::Model(model),
            (Some(body), _) => Callee::Guest(self.arena.alloc(self.decode(global, body)?)),
            (None, Some(model)) => Callee::Model(model),
            (None, None) => {
                let story = Story::from(format!("no library defines {}", data.display_name()));
                return Err(self.cannot(
                    story.with_note(Self::site_of_global(global), "it is declared here; `-load` adds a library"),
                ));
            }
        };
        self.callees[global.index()] = Some(self.arena.alloc(callee));
        Ok((callee, Some(global)))
    }

    /// The attributes that bind a call's arguments: its own, and those of the function that it reaches.
    fn attribute_lists(&self, call: &Call<'_>, function: Option<Global>) -> [AttributeList; 2] {
        [
            call.site.attributes,
            function
                .map_or(call.callee_attributes(self.context), |function| self.context.function(function).attributes),
        ]
    }

    fn plan(&mut self, call: &Call<'_>, address: u64) -> Result<Plan<'m>> {
        let (context, (callee, function)) = (self.context, self.callee_at(address)?);
        let mut plan = Plan { address, callee, is_plain: true, checks: Vec::new() };
        if let Callee::Guest(code) = callee {
            self.check_signature(call.site, code.global)?;
            plan.is_plain =
                call.site.ty == context.globals[code.global].ty && !context.signature(call.site.ty).variadic;
        }
        let mut first = 0;
        for (index, &argument) in call.arguments.iter().enumerate() {
            let ty = self.body().type_of(context, argument);
            let count = self.slot_count(ty)?;
            let lists = self.attribute_lists(call, function).map(|list| context.parameter_attributes(list, index));
            plan.is_plain &= !lists.iter().any(|attributes| attributes.has(AttributeKind::ByVal));
            let mut promises = lists.map(Promise::of_attributes).to_vec();
            promises.dedup();
            for promise in promises.into_iter().filter(|promise| !promise.is_empty()) {
                plan.checks.extend(
                    (first..first + count)
                        .map(|slot| (slot, (!promise.is_kept_if_clean()).then(|| Check::new(&promise, context, ty)))),
                );
            }
            first += count;
        }
        Ok(plan)
    }

    fn check_signature(&mut self, site: &CallSiteData, function: Global) -> Result {
        let (context, data) = (self.context, &self.context.globals[function]);
        let declared =
            |story: String| Story::from(story).with_note(Self::site_of_global(function), "it is defined here");
        let [called, own] = [site.ty, data.ty].map(|ty| context.signature(ty));
        // C calls a function without a prototype as if it were variadic.
        if (called.result, &called.parameters) != (own.result, &own.parameters) || (own.variadic && !called.variadic) {
            let [called, own] = [site.ty, data.ty].map(|ty| context.display_type(ty));
            self.undefined(Kind::Call, |_| {
                declared(format!("{} is called as `{called}`, but its type is `{own}`", data.display_name()))
            })?;
        }
        if site.convention != context.function(function).convention {
            self.undefined(Kind::Call, |_| {
                declared(format!("{} is called by another convention than its own", data.display_name()))
            })?;
        }
        Ok(())
    }

    pub fn call_instruction(&mut self, op: &'m Op, inst: Inst) -> Result<Flow<'m>> {
        let call = self.body().as_call(self.context, inst).expect("the instruction is a call");
        if call.intrinsic(self.context).is_some() || is_assembly(self.context, call.callee) {
            return self.built_in(inst, &call);
        }
        // SAFETY: a call's operation holds the address of its site, or zero, and the site lasts as long as the code.
        let Some(site) = (unsafe { (op.numbers[0] as *const Site<'m>).as_ref() }) else {
            self.operands(self.body().operands(inst))?;
            return Err(self.cannot("this call has an operand that is not supported"));
        };
        let target = self.read(op.sources[0]);
        self.require_defined(&[target], "call of an address that is")?;
        let plan = match site.plan(target.bits) {
            Some(plan) => plan,
            None => {
                *site.plans.borrow_mut().entry(target.bits).or_insert(self.arena.alloc(self.plan(&call, target.bits)?))
            }
        };
        // SAFETY: the site is in the top frame.
        let is_admitted = unsafe { plan.admits(site, self.frame().registers) };
        let result = match plan.callee {
            Callee::Model(model) if is_admitted => {
                let slots: SmallVec<[Slot; 8]> = site.sources.iter().map(|&source| self.read(source)).collect();
                self.run_model(model, &slots, self.body()[inst].ty)?
            }
            callee => {
                let lists = self.attribute_lists(&call, self.host.function_at(target.bits));
                let arguments = self.arguments(&call, if is_admitted { &[] } else { &lists })?;
                if let Callee::Guest(code) = callee {
                    return self.enter(code, &arguments, lists[0], Some(op), false).map(|()| Flow::To(code.start()));
                }
                self.call_outside(callee, self.body()[inst].ty, &arguments, lists)?
            }
        };
        self.set_result(inst, &result);
        Ok(Flow::Next)
    }

    /// A call's arguments, once they have been held to the promises in `lists`.
    pub fn arguments(&mut self, call: &Call<'_>, lists: &[AttributeList]) -> Result<crate::general::Operands> {
        let mut arguments = self.operands(call.arguments)?;
        for (index, argument) in arguments.iter_mut().enumerate() {
            for &list in lists {
                let promise = Promise::of_attributes(self.context.parameter_attributes(list, index));
                self.enforce(&promise, argument.ty, &mut argument.slots, format_args!("argument {}", index + 1))?;
            }
        }
        Ok(arguments)
    }

    fn run_model(&mut self, model: Model, slots: &[Slot], ty: Type) -> Result<Slots> {
        self.require_defined(slots, "a library's function is given an argument that is")?;
        let result = model(self, library::Arguments(slots))?;
        let pieces = self.shapes.of(ty).pieces.iter();
        Ok(pieces.map(|piece| Slot { bits: result.bits & crate::value::low_bits(piece.width), ..result }).collect())
    }

    fn call_outside(
        &mut self,
        callee: Callee<'m>,
        ty: Type,
        arguments: &[Typed],
        lists: [AttributeList; 2],
    ) -> Result<Slots> {
        match callee {
            Callee::Model(model) => self.run_model(
                model,
                &arguments.iter().flat_map(|argument| argument.slots.iter().copied()).collect::<Vec<_>>(),
                ty,
            ),
            Callee::Host(address) => self.call_host(address, ty, arguments, lists),
            Callee::Guest(_) => unreachable!("a guest function gets a frame"),
        }
    }

    fn enter(
        &mut self,
        code: &'m Code<'m>,
        arguments: &[Typed],
        stated: AttributeList,
        caller: Option<&'m Op>,
        is_entry: bool,
    ) -> Result {
        let context = self.context;
        let registers =
            Registers(self.frames.last().map_or(FRAMES.start, |outer| outer.registers.0 + outer.code.frame_size));
        if registers.0 + code.frame_size > FRAMES.end {
            return Err(self.cannot(format!("the stack has no room for a call {} deep", self.frames.len())));
        }
        let (stack_top, mut values) = (self.memory.stack.top(), Vec::new());
        for (index, &ty) in code.body.parameters.iter().enumerate() {
            let mut slots = self.adapted(arguments.get(index), ty);
            let attributes = context.parameter_attributes(context.function(code.global).attributes, index);
            if let Some(ByValue { size, align }) = ByValue::of(context, attributes) {
                let copy = self.stack_object(size, align, State::Live)?;
                self.copy(copy, std::mem::replace(&mut slots[0], copy), size)?;
            }
            values.extend(slots);
        }
        if context.signature(context.globals[code.global].ty).variadic {
            values.push(self.pack_variadic(arguments, code.body.parameters.len(), stated)?);
        }
        // Unless the types agree, the result has to go through the general path.
        let agrees = caller.filter(|_| !is_entry).is_none_or(|caller| {
            self.body()[self.frame().code.inst(caller.site)].ty
                == context.signature(context.globals[code.global].ty).result
        });
        self.frames.push(Frame { code, registers, caller, stack_top, serial: 0, is_entry });
        self.write(Source::default(), &values);
        if agrees {
            Ok(())
        } else {
            Err(self.cannot("a call whose result has another type than the function's cannot go on"))
        }
    }

    /// An argument as a parameter of type `ty` gets it from a call of the wrong type.
    fn adapted(&mut self, argument: Option<&Typed>, ty: Type) -> Slots {
        let mut slots = self.undef(ty);
        let given = argument.iter().flat_map(|argument| &argument.slots).zip(self.shapes.of(ty).pieces);
        slots.iter_mut().zip(given).for_each(|(slot, (given, piece))| {
            *slot = Slot { bits: given.bits & crate::value::low_bits(piece.width), ..*given }
        });
        slots
    }

    pub fn return_instruction(&mut self, value: Option<Value>) -> Result<Flow<'m>> {
        let (context, frame) = (self.context, *self.frame());
        let list = context.function(frame.code.global).attributes;
        if context.function_attributes(list).has(AttributeKind::NoReturn) {
            self.undefined(Kind::Attribute, |_| "a function that is `noreturn` returns")?;
        }
        let mut slots = value.map_or(Ok(Slots::new()), |value| self.operand(value))?;
        let ty = context.signature(context.globals[frame.code.global].ty).result;
        self.enforce(&Promise::of_attributes(context.result_attributes(list)), ty, &mut slots, "the result")?;
        self.leave_frame();
        let Some(caller) = frame.caller.filter(|_| !frame.is_entry) else {
            (self.returned, self.last_return) = (slots, self.site);
            return Ok(Flow::Out);
        };
        self.write(caller.out, &slots);
        Ok(self.frame().code.task(caller).1.map_or(Flow::Out, Flow::To))
    }

    pub fn leave_frame(&mut self) -> Frame<'m> {
        let frame = self.frames.pop().expect("a function is running");
        self.memory.restore_stack(frame.stack_top, self.site);
        frame
    }

    /// Calls a function from outside the program's own code, and waits for its result, of type `ty`.
    pub fn call_back(&mut self, function: Slot, ty: Type, arguments: &[Typed]) -> Result<Slots> {
        let (op, site, (callee, _)) = (self.op, self.site, self.callee_at(function.bits)?);
        let Callee::Guest(code) = callee else {
            return self.call_outside(callee, ty, arguments, [AttributeList::EMPTY; 2]);
        };
        self.enter(code, arguments, AttributeList::EMPTY, op.filter(|_| !self.frames.is_empty()), true)?;
        let outcome = self.run_from(code.start());
        let returned = Typed { value: code.global.into(), ty, slots: std::mem::take(&mut self.returned) };
        if !matches!(outcome, Err(crate::stop::Stop::End(_))) {
            (self.op, self.site) = (op, site);
        }
        outcome.map(|()| self.adapted(Some(&returned), ty))
    }
}
