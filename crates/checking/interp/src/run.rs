//! A whole run: constructors, `main`, and what happens at exit.

use std::ffi::CString;
use std::sync::{Mutex, PoisonError};

use bezoar_ir::{Constant, ErrorKind, Global, Int, Linkage, Module, Type};
use bumpalo::Bump;

use crate::machine::{ExitHandler, Machine, Process, Thread};
use crate::memory::{Contents, Family, Memory, space};
use crate::stop::{Result, Stop};
use crate::value::{Site, Slot, Slots, TypedValue, words_of};
use crate::{Ending, Options, Outcome, host};

/// The stack on which the libraries and their callbacks nest.
const STACK_SIZE: usize = 256 << 20;

unsafe extern "C" {
    static environ: *const *const libc::c_char;
}

/// Runs a verified module. One run at a time has the address space; others wait.
///
/// # Panics
/// On a bug in the interpreter, or if the observer or the assembler panics. The panic always starts here, with no frame
/// of a library left on the stack, and its message names the function that was running.
pub fn run(module: &Module, options: &Options<'_>) -> Outcome {
    let layout = module.context.data_layout();
    if layout.big_endian || layout.pointer(0).width != 64 {
        let message = "only a module for a little-endian target with 64-bit pointers can be run";
        return Outcome::refusal(ErrorKind::Unsupported, message);
    }
    // The program stays on its caller's thread, which gets its signals, and is the only one that a `fork` keeps.
    stacker::grow(STACK_SIZE, || run_process(module, options))
        .unwrap_or_else(|message| Outcome::refusal(ErrorKind::Io, message))
}

/// Fails if the host does not give the memory or the libraries.
fn run_process(module: &Module, options: &Options<'_>) -> std::result::Result<Outcome, String> {
    static MEMORY: Mutex<Option<Memory>> = Mutex::new(None);
    let mut memory = MEMORY.lock().unwrap_or_else(PoisonError::into_inner);
    let memory = match &mut *memory {
        Some(memory) => memory,
        none => none
            .insert(Memory::new().map_err(|error| format!("cannot reserve address space for the program: {error}"))?),
    };
    let arena = Bump::new();
    let host = host::open_libraries(&options.libraries, &module.context)?;
    let process = Process::new(module, options, &arena, memory, host);
    Ok(Machine::new(process, Thread::new(space::STACK, space::FRAMES)).run_to_end())
}

impl Machine<'_> {
    fn run_to_end(mut self) -> Outcome {
        let stack_top = self.thread.stack.top();
        let result = self.catch_panic(Self::start);
        self.restore_stack(stack_top, Site::NONE);
        self.process.memory.poisoned.clear();
        let ending = match result {
            Ok(ending) => ending,
            Err(Stop::End(ending)) => *ending,
            Err(Stop::Exit(status)) => Ending::Exited(status),
            Err(Stop::Unwind(_) | Stop::LongJump(_)) => {
                Outcome::refusal(ErrorKind::BadInput, "an exception or a jump has left the program").ending
            }
            Err(Stop::Panic(report)) => {
                flush_streams();
                std::panic::resume_unwind(Box::new(report.message))
            }
        };
        if matches!(ending, Ending::Undefined(..) | Ending::CannotRun(_)) {
            flush_streams();
        }
        Outcome { ending, passed: self.process.passed, steps: self.process.steps }
    }

    fn start(&mut self) -> Result<Ending> {
        let (context, options) = (self.context, self.process.options);
        let name = options.entry.as_deref().unwrap_or("main");
        let entry =
            context.globals.find(name.as_bytes()).filter(|&global| self.process.module.bodies[global].is_some());
        let Some(entry) = entry else {
            return Err(self.fail(ErrorKind::BadInput, format!("the module does not define a function `@{name}`")));
        };
        self.place_globals()?;
        let list = self.argument_list(&options.arguments)?;
        // SAFETY: nothing changes the environment while a run starts.
        let usual = [
            TypedValue::scalar(Type::I32, Slot::number(options.arguments.len() as u64)),
            TypedValue::scalar(Type::PTR, list),
            TypedValue::scalar(Type::PTR, Slot::number(unsafe { environ } as u64)),
        ];
        for destructor in self.listed_functions(b"llvm.global_dtors", b".fini_array")? {
            self.process.exit_handlers.push(ExitHandler { function: destructor, ..ExitHandler::default() });
        }
        for constructor in self.listed_functions(b"llvm.global_ctors", b".init_array")? {
            self.call_back(constructor, Type::VOID, &usual)?;
        }
        let arguments = if options.entry.is_some() { self.parse_arguments(entry)? } else { usual.to_vec() };
        let function = self.address_of(entry)?;
        let ty = context.signature(context.globals[entry].ty).result;
        let result = self.call_back(function, ty, &arguments)?;
        if options.entry.is_some() {
            let shown = self.show(ty, &result);
            return self.finish(0).map(|()| Ending::Returned(shown));
        }
        self.thread.site = self.thread.last_return;
        self.require_defined(&result, "the exit status is")?;
        let status = result.first().map_or(0, |status| status.bits as i32);
        self.finish(status).map(|()| Ending::Exited(status))
    }

    /// Runs the exit handlers, those of the running thread first, and flushes the streams.
    pub fn finish(&mut self, status: i32) -> Result {
        while let Some(handler) = self.thread.exit_handlers.pop().or_else(|| self.process.exit_handlers.pop()) {
            let arguments = [
                TypedValue::scalar(Type::I32, Slot::number(u64::from(status as u32))),
                TypedValue::scalar(Type::PTR, handler.argument),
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
        let list = self.allocate(8 * (arguments.len() as u64 + 1), 8, Family::Global, Contents::Zeros);
        let shape = self.process.shapes.of(Type::PTR);
        for (index, argument) in (0..).zip(arguments) {
            let copy = self.copy_of(argument)?;
            self.store(list.offset(8 * index), shape, 8, &[copy])?;
        }
        Ok(list)
    }

    /// The functions in a list of the module's, by priority, and then those that it has put in a section of pointers.
    fn listed_functions(&mut self, list: &[u8], section: &[u8]) -> Result<Vec<Slot>> {
        let context = self.context;
        let initialiser = |global: Global| context.globals[global].as_variable()?.initialiser;
        let elements = |whole: Constant| (0..).map_while(move |index| context.element(whole, index));
        let mut listed: Vec<Constant> =
            context.globals.find(list).and_then(initialiser).into_iter().flat_map(elements).collect();
        // A constructor belongs to its data, and does not run for data that is defined elsewhere.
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

    fn parse_arguments(&mut self, function: Global) -> Result<Vec<TypedValue>> {
        let context = self.context;
        let words = self.process.options.arguments.get(1..).unwrap_or_default();
        let types = &context.signature(context.globals[function].ty).parameters;
        self.thread.site = Site::of_global(function);
        if types.len() != words.len() {
            let message = format!("the function takes {} arguments, but is given {}", types.len(), words.len());
            return Err(self.fail(ErrorKind::BadInput, message));
        }
        let parse = |(&ty, word)| Ok(TypedValue { value: function.into(), ty, slots: self.parse_argument(ty, word)? });
        types.iter().zip(words).map(parse).collect()
    }

    fn parse_argument(&mut self, ty: Type, word: &CString) -> Result<Slots> {
        let context = self.context;
        let text = word.to_string_lossy();
        let number = |bits| Slots::from_elem(Slot::number(bits), 1);
        let slots = match (&*text, ty) {
            ("poison", _) => Some(self.constant(context.poison(ty))?),
            ("undef", _) => Some(self.undef(ty)),
            ("null" | "false" | "zeroinitializer", _) => Some(self.constant(context.zero(ty))?),
            (_, Type::PTR) => Some(Slots::from_elem(self.copy_of(word)?, 1)),
            (_, Type::FLOAT) => text.parse().ok().map(|value: f32| number(value.to_bits().into())),
            (_, Type::DOUBLE) => text.parse().ok().map(|value: f64| number(value.to_bits())),
            _ => ty
                .int_width()
                .zip(integer(&text))
                .map(|(width, value)| words_of(&Int::from_signed(width, value)).map(Slot::number).collect()),
        };
        slots.ok_or_else(|| {
            self.fail(ErrorKind::BadInput, format!("`{text}` is no value of type `{}`", context.display_type(ty)))
        })
    }
}

/// Lets the program's output come before any report.
fn flush_streams() {
    // SAFETY: null asks for all of the C library's streams.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

fn integer(text: &str) -> Option<i128> {
    if text == "true" {
        Some(1)
    } else {
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
    }
}
