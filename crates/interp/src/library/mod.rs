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
}

#[derive(Default)]
pub struct Library {
    /// What runs when the program exits, the last first: a function and its argument.
    pub exit_handlers: Vec<[Slot; 2]>,
    /// The same for the destructors of thread-local variables, which run before those.
    pub thread_exit_handlers: Vec<[Slot; 2]>,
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
        b"exit" => |machine, arguments| machine.finish().and(Err(Stop::Exit(arguments.number(0) as i32))),
        b"_exit" | b"_Exit" | b"quick_exit" => |_, arguments| Err(Stop::Exit(arguments.number(0) as i32)),
        b"abort" => |machine, _| machine.raise(libc::SIGABRT, false).and(ZERO),
        b"__cxa_thread_atexit" | b"__cxa_thread_atexit_impl" => |machine, arguments| {
            machine.library.thread_exit_handlers.push([arguments.at(0), arguments.at(1)]);
            ZERO
        },
        b"atexit" | b"__cxa_atexit" => |machine, arguments| {
            machine.library.exit_handlers.push([arguments.at(0), arguments.at(1)]);
            ZERO
        },
        b"setjmp" | b"_setjmp" | b"sigsetjmp" | b"__sigsetjmp" => {
            |machine, arguments| machine.set_jump(arguments.at(0)).and(ZERO)
        }
        b"longjmp" | b"_longjmp" | b"siglongjmp" | b"__longjmp_chk" => {
            |machine, arguments| Err(machine.long_jump(arguments.at(0), arguments.number(1))?)
        }
        b"_Unwind_Resume" => |_, arguments| Err(Stop::Unwind(arguments.number(0))),
        b"pthread_create" | b"thrd_create" | b"clone" => {
            |machine, _| Err(machine.cannot("creating a thread is not supported yet"))
        }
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
