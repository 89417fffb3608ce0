//! `bezoar as` and `bezoar dis`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_driver::Session;

use crate::failure::Outcome;
use crate::message::Format;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The module
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the result [default: beside the module, with `.bc` or `.ll`]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
}

fn convert(Arguments { file, output }: Arguments, session: &mut Session, to_text: bool) -> Outcome {
    let output = output.unwrap_or_else(|| output::beside(&file, if to_text { "ll" } else { "bc" }));
    session.options.infers_data_layout = false;
    let module = super::keep(session.load(&file)?);
    output::write_module(session, &output, module, to_text).map(|()| ExitCode::SUCCESS)
}

macro_rules! direction {
    ($module:ident, $about:literal, $example:literal, to_text: $to_text:literal) => {
        pub mod $module {
            #[derive(clap::Args)]
            #[command(about = $about, after_help = concat!("Example:\n  ", $example))]
            #[group(skip)]
            pub struct Arguments {
                #[command(flatten)]
                files: super::Arguments,
            }

            pub fn run(arguments: Arguments, session: &mut super::Session, _: super::Format) -> super::Outcome {
                super::convert(arguments.files, session, $to_text)
            }
        }
    };
}

direction!(assemble, "Write a module as bitcode", "bezoar as input.ll -o output.bc", to_text: false);
direction!(disassemble, "Write a module as text", "bezoar dis input.bc -o -", to_text: true);
