//! The `bezoar` command: arguments, files, messages and exit statuses. No other crate prints or exits.

mod backend;
mod bpf_program;
mod commands;
mod failure;
mod message;
mod output;
mod passes;
mod proofs;
mod remarks;
mod session;
mod signals;
mod solvers;
mod sources;
mod spellings;
mod verdicts;
mod watch;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::Command;
use crate::failure::{Failure, Outcome};
use crate::message::Format;
use crate::session::Session;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A compiler toolkit for LLVM 22 IR.
///
/// Options may be spelled as in LLVM: with one dash or two, and with `=` or a space before a value. An input may be text
/// or bitcode, and `-` is standard input.
#[derive(Parser)]
#[command(name = "bezoar", version, propagate_version = true, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use, which never changes the output [default: at most one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,
    /// How to write messages and reports
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", display_order = 100)]
    message_format: Format,
}

fn main() -> ExitCode {
    signals::end_on_closed_pipe();
    let words = spellings::normalise(Arguments::command(), std::env::args_os());
    let arguments = Arguments::try_parse_from(&words).unwrap_or_else(|error| message::refuse_usage(&error, &words));
    let mut session = Session::new(arguments.message_format);
    let is_brief = matches!(&arguments.command, Command::Llc(llc) if llc.is_brief());
    let threads = arguments.threads.or(is_brief.then_some(NonZeroUsize::MIN));
    let status = start_threads(threads).and_then(|()| arguments.command.run(&mut session));
    status.unwrap_or_else(|failure| session.fail(&failure))
}

fn start_threads(count: Option<NonZeroUsize>) -> Outcome<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.map_or(0, NonZeroUsize::get));
    let started =
        signals::held_back(|| pool.stack_size(bezoar_ir::limits::STACK_SIZE).use_current_thread().build_global());
    started.map_err(|error| Failure::new(format!("cannot start threads: {error}")))
}
