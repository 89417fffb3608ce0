//! Has clang's driver explain the arguments, with `-###`.

use std::env;
use std::ffi::OsString;
use std::io::{IsTerminal, stderr};
use std::process::Stdio;

use bezoar_driver::Result;

use crate::clang::Clang;
use crate::job::Job;
use crate::scratch::Scratch;

/// How the lines begin in which the driver describes itself, after the one with its version.
const BANNER: [&str; 7] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
];

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    pub has_errors: bool,
    version: Option<u32>,
    /// All else that the driver said, line by line, and whether it says that only for `-v` and `-###`.
    lines: Vec<(Vec<u8>, bool)>,
}

impl Plan {
    /// The files between the jobs will lie in `scratch`.
    pub fn ask(clang: &Clang, words: &[OsString], scratch: &Scratch) -> Result<Self> {
        let mut command = clang.driver();
        command.arg("-###").env("TMPDIR", scratch.path());
        // The driver would look at its own standard error, which is our pipe.
        if wants_colour() {
            command.args(["--start-no-unused-arguments", "-fcolor-diagnostics", "--end-no-unused-arguments"]);
        }
        let output = command.args(words).output().map_err(|cause| clang.cannot_run(&cause))?;
        let mut plan = Self::parse(&output.stderr);
        plan.version.map_or(Ok(()), |version| clang.check_version(version))?;
        plan.has_errors |= !output.status.success();
        if !plan.has_errors && words.iter().any(|word| word.as_encoded_bytes().starts_with(b"-MJ")) {
            plan.has_errors = !write_compilation_database(clang, words)?;
        }
        Ok(plan)
    }

    fn parse(mut text: &[u8]) -> Self {
        let mut plan = Self::default();
        while let Some(line) = text.split_inclusive(|&byte| byte == b'\n').next() {
            if let Some((job, rest)) = Job::parse(text) {
                plan.jobs.push(job);
                text = rest;
            } else {
                plan.add_line(line);
                text = &text[line.len()..];
            }
        }
        plan
    }

    fn add_line(&mut self, line: &[u8]) {
        let text = String::from_utf8_lossy(line);
        if text.trim() == "(in-process)" {
            return;
        }
        let mut is_banner = BANNER.iter().any(|start| text.starts_with(start));
        if self.version.is_none()
            && let Some((_, number)) = text.split_once("clang version ")
        {
            self.version = number.split('.').next().and_then(|major| major.parse().ok());
            is_banner = true;
        }
        // An older driver exits with 0 after an error.
        self.has_errors |= text.split(": ").take(2).any(|field| field.ends_with("error"));
        self.lines.push((line.to_vec(), is_banner));
    }

    /// What the driver would say before it runs the jobs.
    pub fn messages(&self, is_verbose: bool) -> Vec<u8> {
        let shown = self.lines.iter().filter(|(_, is_banner)| is_verbose || !is_banner);
        shown.flat_map(|(line, _)| line).copied().collect()
    }
}

fn wants_colour() -> bool {
    stderr().is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_some_and(|name| name != "dumb")
}

/// The driver writes the entry for `-MJ` itself, but not under `-###`.
fn write_compilation_database(clang: &Clang, words: &[OsString]) -> Result<bool> {
    let status = clang.driver().args(["-fdriver-only", "-w"]).args(words).stdin(Stdio::null()).status();
    Ok(status.map_err(|cause| clang.cannot_run(&cause))?.success())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_told_from_messages() {
        let warning = "clang: warning: -Werror: 'linker' input unused\n";
        let banner = "Some clang version 19.1.7\nTarget: x86_64\n";
        let jobs = " (in-process)\n \"/bin/clang\" \"-cc1\" \"-DA=\\\"\\$\\\\\n \\\"x\" \"\"\n \"ld\" \"-o\" \"a b\"\n";
        let plan = Plan::parse([banner, warning, jobs].concat().as_bytes());
        assert_eq!((plan.version, plan.has_errors), (Some(19), false));
        assert_eq!(plan.jobs[0].arguments, ["-cc1", "-DA=\"$\\\n \"x", ""]);
        assert_eq!(plan.jobs[1].echo(), b" \"ld\" -o \"a b\"\n");
        assert_eq!(plan.messages(false), warning.as_bytes());
        assert_eq!(plan.messages(true), [banner, warning].concat().as_bytes());
        assert!(Plan::parse(b"clang: \x1b[31merror: \x1b[0mno input files\n").has_errors);
    }
}
