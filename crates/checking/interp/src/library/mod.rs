//! The functions of the C and C++ libraries that we carry out ourselves, in order to check them or to stay in control.

mod allocation;
mod signals;
mod strings;

use crate::machine::{Arguments, ExitHandler, Machine, Model};
use crate::stop::{Result, Stop};
use crate::value::Slot;

const ZERO: Result<Slot> = Ok(Slot::number(0));

pub fn model(name: &[u8]) -> Option<Model> {
    Some(match name {
        b"exit" => |machine, arguments| exit(machine, arguments.number(0) as i32),
        b"pthread_exit" | b"thrd_exit" => |machine, _| exit(machine, 0),
        b"on_exit" => |machine, arguments| {
            machine.process.exit_handlers.push(ExitHandler { takes_status: true, ..exit_handler(arguments) });
            ZERO
        },
        b"_exit" | b"_Exit" | b"quick_exit" => |_, arguments| Err(Stop::Exit(arguments.number(0) as i32)),
        b"abort" => |machine, _| machine.raise(libc::SIGABRT, false).and(ZERO),
        b"__cxa_thread_atexit" | b"__cxa_thread_atexit_impl" => |machine, arguments| {
            machine.thread.exit_handlers.push(exit_handler(arguments));
            ZERO
        },
        b"atexit" | b"__cxa_atexit" => |machine, arguments| {
            machine.process.exit_handlers.push(exit_handler(arguments));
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
            |machine, _| Err(machine.cannot_run("a function that switches stacks is not supported"))
        }
        b"signal" | b"__sysv_signal" => signals::signal,
        b"sigaction" => signals::sigaction,
        b"munmap" => |machine, arguments| remap(machine, b"munmap", arguments),
        b"mremap" => |machine, arguments| remap(machine, b"mremap", arguments),
        b"mprotect" => |machine, arguments| remap(machine, b"mprotect", arguments),
        _ => return allocation::model(name).or_else(|| strings::model(name)),
    })
}

fn exit_handler(arguments: Arguments<'_>) -> ExitHandler {
    ExitHandler { function: arguments.at(0), argument: arguments.at(1), takes_status: false }
}

fn exit(machine: &mut Machine<'_>, status: i32) -> Result<Slot> {
    machine.finish(status).and(Err(Stop::Exit(status)))
}

impl Machine<'_> {
    pub fn refuse_thread(&self) -> Stop {
        self.cannot_run("creating a thread is not supported yet")
    }
}

fn remap(machine: &mut Machine<'_>, name: &[u8], arguments: Arguments<'_>) -> Result<Slot> {
    machine.process.memory.foreign.forget();
    machine.call_named(name, &std::array::from_fn::<_, 5, _>(|index| arguments.number(index))).map(Slot::number)
}
