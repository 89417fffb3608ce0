//! What cargo looks for when it is asked for `cargo bezoar`. It runs `bezoar cargo`, which is installed beside it.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let mut words = env::args_os().skip(1).peekable();
    words.next_if(|word| word == "bezoar");
    let bezoar = env::current_exe().unwrap_or_default().with_file_name("bezoar");
    let cause = Command::new(&bezoar).arg("cargo").args(words).exec();
    eprintln!("error: cannot run `{}`: {cause}", bezoar.display());
    ExitCode::FAILURE
}
