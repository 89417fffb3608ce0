//! What the tests of the command share.
#![allow(dead_code, reason = "each test uses some")]

use std::path::{Path, PathBuf};
use std::process::Command;

pub const BINARY: &str = env!("CARGO_BIN_EXE_bezoar");

pub fn in_project(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

pub fn case(name: &str) -> PathBuf {
    in_project("tests").join(name)
}

pub fn bezoar(arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments.split(' '));
    command
}

pub fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// If not, it says that the test is skipped.
pub fn are_installed<'a>(tools: impl IntoIterator<Item = &'a str>) -> bool {
    let missing = tools.into_iter().find(|tool| Command::new(tool).arg("--version").output().is_err());
    missing.inspect(|tool| eprintln!("skipped: {tool} is not installed")).is_none()
}

/// What a shell command prints on both streams, with `bezoar` on its path, and its status.
pub fn shell(line: &str, folder: &Path) -> (String, Option<i32>) {
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let output = Command::new("sh")
        .arg("-c")
        .arg(format!("exec 2>&1; {line}"))
        .env("PATH", path)
        .current_dir(folder)
        .output()
        .unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.code())
}

/// A new folder, in which the project's examples are at hand.
pub fn workplace() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(in_project("examples"), folder.path().join("examples")).unwrap();
    folder
}
