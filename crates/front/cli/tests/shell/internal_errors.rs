//! A bug in bezoar ends with status 70, names the pass and the function, and leaves a script that repeats it.

use crate::support::{shell, workplace};

const MODULE: &str = "define void @broken() { ret void }";
const MESSAGE: &str = "internal error: `trigger-crash-function` failed on @broken: it crashes on purpose";

fn assert_repeats(command: &str) {
    let folder = workplace();
    std::fs::write(folder.path().join("it's a $file.ll"), MODULE).unwrap();
    let (said, status) = shell(&format!("export TMPDIR=$PWD RUST_BACKTRACE=0; {command}"), folder.path());
    assert!(status == Some(70) && said.contains(MESSAGE) && !said.contains("panicked"), "{status:?}: {said}");
    assert_eq!(shell("stat -c %a bezoar-bug-*", folder.path()).0, "700\n");
    let (said, status) = shell("rm *.ll; TMPDIR=$PWD bezoar-bug-*/repeat.sh", folder.path());
    assert!(status == Some(70) && said.contains(MESSAGE), "{status:?}: {said}");
}

#[test]
fn from_a_file() {
    assert_repeats("bezoar opt -S -passes='function(dce,trigger-crash-function)' *.ll");
}

#[test]
fn from_standard_input() {
    assert_repeats("cat *.ll | bezoar opt -trigger-crash-function");
}

#[test]
fn through_a_link() {
    assert_repeats("bezoar links tools; tools/opt -passes=trigger-crash-function -o out.bc *.ll");
}

#[test]
fn while_making_a_page() {
    assert_repeats("bezoar view -passes=trigger-crash-function *.ll");
}

#[test]
fn as_json() {
    let folder = workplace();
    let command = "bezoar opt -passes=trigger-crash-module --message-format=json examples/primes.ll -o out.bc";
    let (said, status) = shell(&format!("TMPDIR=$PWD RUST_BACKTRACE=0 {command}"), folder.path());
    let message: serde_json::Value = serde_json::from_str(&said).unwrap();
    assert_eq!((status, message["cause"].as_str()), (Some(70), Some("internal")));
    assert!(!folder.path().join("out.bc").exists());
}
