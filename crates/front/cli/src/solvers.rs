//! SMT solvers that are installed on the machine.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Solver {
    Z3,
    Bitwuzla,
    Cvc5,
}

impl Solver {
    /// The program, and what makes it read SMT-LIB from its input.
    fn command(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Z3 => ("z3", &["-smt2", "-in"]),
            Self::Bitwuzla => ("bitwuzla", &[]),
            Self::Cvc5 => ("cvc5", &["--lang=smt2"]),
        }
    }

    pub fn require_installed(self) -> Outcome<()> {
        let program = self.command().0;
        let ran = Command::new(program).arg("--version").output();
        ran.map(drop).map_err(|cause| Failure::usage(format!("cannot run `{program}`: {cause}")))
    }

    pub fn ask(self, script: &str, time: Duration) -> Result<String, String> {
        self.run(script, time).map_err(|cause| format!("`{}` failed: {cause}", self.command().0))
    }

    /// Through files, since a pipe could fill up while we wait.
    fn run(self, script: &str, time: Duration) -> io::Result<String> {
        let ((program, arguments), mut input, mut output) =
            (self.command(), tempfile::tempfile()?, tempfile::tempfile()?);
        input.write_all(script.as_bytes())?;
        input.rewind()?;
        let mut child = Command::new(program)
            .args(arguments)
            .stdin(input)
            .stdout(output.try_clone()?)
            .stderr(Stdio::null())
            .spawn()?;
        if child.wait_timeout(time)?.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let mut answer = String::new();
        output.rewind()?;
        output.read_to_string(&mut answer).map(|_| answer)
    }
}
