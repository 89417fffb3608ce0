//! The functions of the C and C++ libraries that we carry out ourselves, in order to check them or to stay in control.

mod allocation;
mod signals;
mod strings;

use crate::machine::Machine;
use crate::memory::Family;
use crate::stop::{Result, Stop};
use crate::value::Slot;

/// A narrower result is cut to its type.
pub type Model = for<'m, 'a> fn(&mut Machine<'m>, Arguments<'a>) -> Result<Slot>;

/// Those that a wrongly typed call has left out are zero.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Slot]);

impl Arguments<'_> {
    fn at(self, index: usize) -> Slot {
        self.0.get(index).copied().unwrap_or_default()
    }

    fn number(self, index: usize) -> u64 {
        self.at(index).bits
    }

    fn exit_handler(self) -> ExitHandler {
        ExitHandler { function: self.at(0), argument: self.at(1), takes_status: false }
    }
}

#[derive(Default)]
pub struct ExitHandler {
    pub function: Slot,
    pub argument: Slot,
    /// Whether the exit status comes before the argument.
    pub takes_status: bool,
}

#[derive(Default)]
pub struct Library {
    /// What runs when the program exits, the last first.
    pub exit_handlers: Vec<ExitHandler>,
    /// The destructors of thread-local variables, which run before those.
    pub thread_exit_handlers: Vec<ExitHandler>,
    signal_actions: rustc_hash::FxHashMap<i32, signals::Action>,
}

impl Library {
    fn action(&self, signal: i32) -> signals::Action {
        self.signal_actions.get(&signal).copied().unwrap_or_default()
    }
}

const ZERO: Result<Slot> = Ok(Slot::number(0));

pub fn model(name: &[u8]) -> Option<Model> {
    Some(match name {
        b"exit" => |machine, arguments| exit(machine, arguments.number(0) as i32),
        b"pthread_exit" | b"thrd_exit" => |machine, _| exit(machine, 0),
        b"on_exit" => |machine, arguments| {
            machine.library.exit_handlers.push(ExitHandler { takes_status: true, ..arguments.exit_handler() });
            ZERO
        },
        b"_exit" | b"_Exit" | b"quick_exit" => |_, arguments| Err(Stop::Exit(arguments.number(0) as i32)),
        b"abort" => |machine, _| machine.raise(libc::SIGABRT, false).and(ZERO),
        b"__cxa_thread_atexit" | b"__cxa_thread_atexit_impl" => |machine, arguments| {
            machine.library.thread_exit_handlers.push(arguments.exit_handler());
            ZERO
        },
        b"atexit" | b"__cxa_atexit" => |machine, arguments| {
            machine.library.exit_handlers.push(arguments.exit_handler());
            ZERO
        },
        b"setjmp" | b"_setjmp" | b"sigsetjmp" | b"__sigsetjmp" => {
            |machine, arguments| machine.set_jump(arguments.at(0)).and(ZERO)
        }
        b"longjmp" | b"_longjmp" | b"siglongjmp" | b"__longjmp_chk" => {
            |machine, arguments| Err(machine.long_jump(arguments.at(0), arguments.number(1))?)
        }
        b"_Unwind_Resume" => |_, arguments| Err(Stop::Unwind(arguments.number(0))),
        b"pthread_create" | b"thrd_create" | b"clone" => |machine, _| Err(machine.refuse_thread()),
        b"vfork" | b"getcontext" | b"swapcontext" => {
            |machine, _| Err(machine.cannot("a function that switches stacks is not supported"))
        }
        b"signal" | b"__sysv_signal" => signals::signal,
        b"sigaction" => signals::sigaction,
        b"munmap" => |machine, arguments| remap(machine, b"munmap", arguments),
        b"mremap" => |machine, arguments| remap(machine, b"mremap", arguments),
        b"mprotect" => |machine, arguments| remap(machine, b"mprotect", arguments),
        _ => return allocation::model(name).or_else(|| strings::model(name)),
    })
}

fn exit(machine: &mut Machine<'_>, status: i32) -> Result<Slot> {
    machine.finish(status).and(Err(Stop::Exit(status)))
}

impl Machine<'_> {
    pub fn refuse_thread(&self) -> Stop {
        self.cannot("creating a thread is not supported yet")
    }
}

fn remap(machine: &mut Machine<'_>, name: &[u8], arguments: Arguments<'_>) -> Result<Slot> {
    machine.memory.foreign.forget();
    machine.call_named(name, &std::array::from_fn::<_, 5, _>(|index| arguments.number(index))).map(Slot::number)
}

impl Family {
    fn maker(self) -> &'static str {
        match self {
            Self::New => "`new`",
            Self::NewArray => "`new[]`",
            _ => "`malloc`",
        }
    }
}
