//! The commands, each with its arguments in a file of its own.

use bezoar_driver::{Module, Session};

use crate::failure::Outcome;
use crate::message::Format;

macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        #[allow(clippy::large_enum_variant, reason = "a process has one")]
        pub enum Command { $($(#[$attribute])* $variant($module::Arguments),)* }

        impl Command {
            pub fn run(self, session: &mut Session, format: Format) -> Outcome {
                match self { $(Self::$variant(arguments) => $module::run(arguments, session, format),)* }
            }
        }
    };
}

mod bpf_linker;
mod build;
pub mod cargo;
pub mod cc;
mod check;
mod completions;
mod convert;
mod link;
mod links;
mod llc;
mod opt;
mod run;
mod verify;
mod view;

use cc::{c, cxx};
use convert::{assemble, disassemble};

commands! {
    Cargo => cargo,
    Cc => c,
    #[command(name = "c++")]
    Cxx => cxx,
    Build => build,
    Verify => verify,
    Opt => opt,
    Llc => llc,
    Run => run,
    Check => check,
    View => view,
    As => assemble,
    Dis => disassemble,
    Link => link,
    BpfLinker => bpf_linker,
    Links => links,
    Completions => completions,
}

/// For a module that lasts the run: freeing it piece by piece would only cost time.
fn keep(module: Module) -> &'static mut Module {
    Box::leak(module.into())
}
