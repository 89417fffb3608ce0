//! An output replaces the file before it, and nobody gains or loses access by that.

use crate::support::{shell, workplace};

fn said(line: &str) -> String {
    shell(&format!("umask 022; {line}"), workplace().path()).0
}

#[test]
fn permissions_stay() {
    for (command, old, new) in [("opt -S", 600, 600), ("llc", 664, 664), ("build", 700, 700), ("build", 640, 750)] {
        let line = format!("touch out; chmod {old} out; bezoar {command} examples/primes.ll -o out; stat -c %a out");
        assert_eq!(said(&line), format!("{new}\n"), "{command}");
    }
}

#[test]
fn a_new_file_follows_the_umask() {
    assert_eq!(said("bezoar as examples/primes.ll -o out; stat -c %a out"), "644\n");
    assert_eq!(said("bezoar build examples/primes.ll -o out; stat -c %a out"), "755\n");
}

#[test]
fn a_link_to_a_missing_file_stays_a_link() {
    assert_eq!(
        said("ln -s real out; bezoar as examples/primes.ll -o out; stat -c %F out real"),
        "symbolic link\nregular file\n"
    );
}
