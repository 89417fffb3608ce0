//! What goes wrong around a run ends it with a clear message, and leaves no partial output.

use crate::support::{shell, workplace};

fn assert_ends(line: &str, status: i32, message: &str) {
    let folder = workplace();
    let (said, code) = shell(line, folder.path());
    assert!(
        code == Some(status) && said.contains(message) && said.is_empty() == message.is_empty(),
        "{line}: {code:?}: {said}"
    );
    assert_eq!(shell("ls -A", folder.path()).0, "examples\n", "{line}");
}

#[test]
fn outputs_that_cannot_be_written() {
    for command in ["opt -S", "opt", "llc", "llc -filetype=obj", "as", "build", "view"] {
        assert_ends(&format!("bezoar {command} examples/primes.ll -o /dev/full"), 1, "No space left on device");
        assert_ends(&format!("bezoar {command} examples/primes.ll -o missing/out"), 1, "cannot write `missing/out`");
        assert_ends(&format!("bezoar {command} examples/primes.ll -o /dev/null"), 0, "");
    }
}

#[test]
fn a_file_that_outgrows_its_room() {
    assert_ends("trap '' XFSZ; ulimit -f 1; bezoar view examples/primes.ll -o page", 1, "cannot write `page`");
}

#[test]
fn inputs_that_cannot_be_read() {
    assert_ends("bezoar llc missing.ll", 1, "cannot read `missing.ll`");
    assert_ends("bezoar llc examples", 1, "cannot read `examples`");
}

#[test]
fn a_missing_linker() {
    assert_ends("CC=no-such-compiler bezoar build examples/primes.ll -o primes", 1, "cannot run `no-such-compiler`");
}

#[test]
fn a_closed_pipe() {
    assert_ends(
        "echo '@g = global [1000000 x i8] zeroinitializer, section \"s\"' | bezoar llc -filetype=obj | true",
        0,
        "",
    );
}

#[test]
fn an_interruption() {
    // The linker interrupts bezoar, which by then has made its temporary files. A job in the background inherits
    // the order to ignore that.
    let linker = "echo 'kill -INT $PPID' | tee linker >/dev/null";
    assert_ends(
        &format!(
            "{linker}; env --default-signal TMPDIR=. CC='sh linker' bezoar build examples/primes.ll -o primes; echo $?; rm linker"
        ),
        0,
        "130",
    );
}
