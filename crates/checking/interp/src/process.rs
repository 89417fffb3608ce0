//! A whole run: constructors, `main`, and what happens at exit.

use std::ffi::CString;
use std::sync::{Mutex, PoisonError};

use bezoar_ir::{Constant, Global, Int, Linkage, Module, Type};
use bumpalo::Bump;

use crate::general::{Typed, words_of};
use crate::host::Host;
use crate::library::ExitHandler;
use crate::machine::Machine;
use crate::memory::{Contents, Family, Memory};
use crate::stop::{Result, Stop};
use crate::value::Slot;
use crate::{Ending, Options, Outcome};

/// The stack on which the libraries and their callbacks nest.
const STACK_SIZE: usize = 256 << 20;

unsafe extern "C" {
    static environ: *const *const libc::c_char;
}

/// Runs a verified module. One run at a time has the address space; others wait.
pub fn run(module: &Module, options: &Options<'_>) -> Outcome {
    static MEMORY: Mutex<Option<Memory>> = Mutex::new(None);
    let layout = module.context.data_layout();
    if layout.big_endian || layout.pointer(0).width != 64 {
        return Outcome::refusal("only a module for a little-endian target with 64-bit pointers can be run");
    }
    let work = || {
        let mut memory = MEMORY.lock().unwrap_or_else(PoisonError::into_inner);
        let memory = match &mut *memory {
            Some(memory) => memory,
            none => none.insert(
                Memory::new().map_err(|error| format!("cannot reserve address space for the program: {error}"))?,
            ),
        };
        let (arena, host) = (Bump::new(), Host::new(&options.libraries, module.context.globals.id_count())?);
        Ok(Machine::new(module, options, &arena, memory, host).run_to_end())
    };
    // The program stays on its caller's thread, which gets its signals, and is the only one that a `fork` keeps.
    stacker::grow(STACK_SIZE, work).unwrap_or_else(|message: String| Outcome::refusal(message))
}

impl Machine<'_> {
    fn run_to_end(mut self) -> Outcome {
        let stack_top = self.memory.stack.top();
        let ending = match self.start() {
            Ok(ending) => ending,
            Err(Stop::End(ending)) => *ending,
            Err(Stop::Exit(status)) => Ending::Exited(status),
            Err(_) => Outcome::refusal("an exception or a jump has left the program").ending,
        };
        if matches!(ending, Ending::Undefined(..) | Ending::CannotRun(_)) {
            // SAFETY: flushes the C library's streams, so that the program's output comes before any report.
            unsafe { libc::fflush(std::ptr::null_mut()) };
        }
        self.memory.restore_stack(stack_top, crate::value::Site::NONE);
        self.memory.poisoned.clear();
        Outcome { ending, passed: self.passed, steps: self.steps }
    }

    fn start(&mut self) -> Result<Ending> {
        let (context, options) = (self.context, self.options);
        let name = options.entry.as_deref().unwrap_or("main");
        let entry = context.globals.find(name.as_bytes()).filter(|&global| self.module.bodies[global].is_some());
        let entry = entry.ok_or_else(|| self.cannot(format!("the module does not define a function `@{name}`")))?;
        self.place_globals()?;
        let list = self.argument_list(&options.arguments)?;
        // SAFETY: nothing changes the environment while a run starts.
        let usual = [
            Typed::scalar(Type::I32, Slot::number(options.arguments.len() as u64)),
            Typed::scalar(Type::PTR, list),
            Typed::scalar(Type::PTR, Slot::number(unsafe { environ } as u64)),
        ];
        for destructor in self.routines(b"llvm.global_dtors", b".fini_array")? {
            self.library.exit_handlers.push(ExitHandler { function: destructor, ..ExitHandler::default() });
        }
        for constructor in self.routines(b"llvm.global_ctors", b".init_array")? {
            self.call_back(constructor, Type::VOID, &usual)?;
        }
        let arguments = if options.entry.is_some() { self.parse_arguments(entry)? } else { usual.to_vec() };
        let (function, ty) = (self.address_of(entry)?, context.signature(context.globals[entry].ty).result);
        let result = self.call_back(function, ty, &arguments)?;
        if options.entry.is_some() {
            let shown = self.show(ty, &result);
            return self.finish(0).map(|()| Ending::Returned(shown));
        }
        self.site = self.last_return;
        self.require_defined(&result, "the exit status is")?;
        let status = result.first().map_or(0, |status| status.bits as i32);
        self.finish(status).map(|()| Ending::Exited(status))
    }

    /// Runs the exit handlers, and flushes the streams.
    pub fn finish(&mut self, status: i32) -> Result {
        while let Some(handler) = self.library.thread_exit_handlers.pop().or_else(|| self.library.exit_handlers.pop()) {
            let arguments = [
                Typed::scalar(Type::I32, Slot::number(u64::from(status as u32))),
                Typed::scalar(Type::PTR, handler.argument),
            ];
            self.call_back(handler.function, Type::VOID, &arguments[usize::from(!handler.takes_status)..])?;
        }
        self.call_named(b"fflush", &[0]).map(drop)
    }

    fn copy_of(&mut self, text: &CString) -> Result<Slot> {
        let copy = self.allocate(text.as_bytes_with_nul().len() as u64, 1, Family::Global, Contents::Zeros);
        self.write_bytes(copy, text.as_bytes()).map(|()| copy)
    }

    fn argument_list(&mut self, arguments: &[CString]) -> Result<Slot> {
        let (list, shape) = (
            self.allocate(8 * (arguments.len() as u64 + 1), 8, Family::Global, Contents::Zeros),
            self.shapes.of(Type::PTR),
        );
        for (index, argument) in (0..).zip(arguments) {
            let copy = self.copy_of(argument)?;
            self.store(list.offset(8 * index), shape, 8, &[copy])?;
        }
        Ok(list)
    }

    /// The functions in a list of the module's, by priority, and then those that it has put in a section of pointers.
    fn routines(&mut self, list: &[u8], section: &[u8]) -> Result<Vec<Slot>> {
        let context = self.context;
        let initialiser = |global: Global| context.globals[global].as_variable()?.initialiser;
        let elements = |whole: Constant| (0..).map_while(move |index| context.element(whole, index));
        let mut listed: Vec<Constant> =
            context.globals.find(list).and_then(initialiser).into_iter().flat_map(elements).collect();
        // A routine belongs to its data, and does not run for data that is defined elsewhere.
        let is_elsewhere = |owner: Global| {
            context.globals[owner].is_declaration() || context.globals[owner].linkage == Linkage::AvailableExternally
        };
        listed.retain(|&entry| !context.element(entry, 2).and_then(Constant::as_global).is_some_and(is_elsewhere));
        listed.sort_by_key(|&entry| context.element(entry, 0).and_then(|priority| context.as_u64(priority)));
        let is_placed = |&global: &Global| {
            context.globals[global].section.is_some_and(|name| context.text(name).starts_with(section))
        };
        let placed = context.globals.in_order().into_iter().filter(is_placed).filter_map(initialiser);
        let all = listed
            .into_iter()
            .filter_map(|entry| context.element(entry, 1))
            .chain(placed)
            .map(|constant| self.constant(constant));
        Ok(all.collect::<Result<Vec<_>>>()?.into_iter().flatten().filter(|function| function.bits != 0).collect())
    }

    fn parse_arguments(&mut self, function: Global) -> Result<Vec<Typed>> {
        let (context, words) = (self.context, self.options.arguments.get(1..).unwrap_or_default());
        let types = &context.signature(context.globals[function].ty).parameters;
        self.site = Self::site_of_global(function);
        if types.len() != words.len() {
            return Err(self.cannot(format!(
                "the function takes {} arguments, but is given {}",
                types.len(),
                words.len()
            )));
        }
        let parse = |(&ty, word): (&Type, &CString)| {
            let text = word.to_string_lossy();
            let slots = match (&*text, ty) {
                ("poison", _) => Some(self.constant(context.poison(ty))?),
                ("undef", _) => Some(self.undef(ty)),
                ("null" | "false" | "zeroinitializer", _) => Some(self.constant(context.zero(ty))?),
                (_, Type::PTR) => Some([self.copy_of(word)?].into_iter().collect()),
                (_, Type::FLOAT) => {
                    text.parse().ok().map(|value: f32| [Slot::number(value.to_bits().into())].into_iter().collect())
                }
                (_, Type::DOUBLE) => {
                    text.parse().ok().map(|value: f64| [Slot::number(value.to_bits())].into_iter().collect())
                }
                _ => ty
                    .int_width()
                    .zip(integer(&text))
                    .map(|(width, value)| words_of(&Int::from_signed(width, value)).map(Slot::number).collect()),
            };
            let slots = slots
                .ok_or_else(|| self.cannot(format!("`{text}` is no value of type `{}`", context.display_type(ty))))?;
            Ok(Typed { value: function.into(), ty, slots })
        };
        types.iter().zip(words).map(parse).collect()
    }
}

fn integer(text: &str) -> Option<i128> {
    if text == "true" {
        Some(1)
    } else {
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
    }
}
