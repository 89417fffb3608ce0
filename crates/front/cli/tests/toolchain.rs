//! Working with others: other compilers, archives, and the files that earlier releases wrote.

mod support;

use std::process::Command;

use support::{THUMB_TOOLS, bezoar, case, printed, run, trial};

fn main() {
    run([
        trial("microsofts_convention_agrees_with_gcc", &["gcc"], microsofts_convention_agrees_with_gcc),
        trial("an_archive_gives_only_what_is_needed", &[], an_archive_gives_only_what_is_needed),
        trial("stored_files_still_open", &[], stored_files_still_open),
        trial(
            "a_setjmp_exception_finds_the_value_of_an_invoke",
            THUMB_TOOLS,
            a_setjmp_exception_finds_the_value_of_an_invoke,
        ),
    ])
}

fn microsofts_convention_agrees_with_gcc() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, theirs] = ["ll", "c"].map(|extension| case(&format!("x86/microsoft-convention.{extension}")));
    for level in ["-O0", "-O2"] {
        let flags = format!("llc {level} -relocation-model=pic -filetype=obj -o ours.o");
        printed(bezoar(&flags).arg(&ours).current_dir(&folder));
        printed(Command::new("gcc").args(["-O2", "ours.o"]).arg(&theirs).current_dir(&folder));
        let seen = printed(&mut Command::new(folder.path().join("a.out")));
        assert_eq!(seen, "654321, 43 21 1, 4321, 1234\n", "{level}");
    }
}

fn an_archive_gives_only_what_is_needed() {
    let folder = tempfile::tempdir().unwrap();
    let modules = [
        ("last", "@last = global i8 0"),
        ("needed", "@needed = global ptr @last\n@last = external global i8"),
        ("spare", "@spare = global i8 0"),
        ("main", "@main = global ptr @needed\n@needed = external global ptr"),
    ];
    for (name, text) in modules {
        std::fs::write(folder.path().join(format!("{name}.ll")), text).unwrap();
        printed(bezoar(&format!("as {name}.ll")).current_dir(&folder));
    }
    printed(Command::new("ar").args(["rcS", "all.a", "last.bc", "needed.bc", "spare.bc"]).current_dir(&folder));
    let linked = printed(bezoar("link -S main.ll all.a").current_dir(&folder));
    assert!(linked.contains("@last = global") && !linked.contains("@spare"), "{linked}");
}

fn stored_files_still_open() {
    for name in ["language", "debug"] {
        let text = std::fs::read_to_string(case(&format!("stored/{name}.txt"))).unwrap();
        for form in ["bc", "txt"] {
            let read =
                printed(bezoar("dis -o -").stdin(std::fs::File::open(case(&format!("stored/{name}.{form}"))).unwrap()));
            similar_asserts::assert_eq!(read, text);
        }
    }
}

fn a_setjmp_exception_finds_the_value_of_an_invoke() {
    let folder = tempfile::tempdir().unwrap();
    for level in ["-O0", "-O1"] {
        let flags = "-mtriple=thumbv7-linux-gnueabihf -exception-model=sjlj -relocation-model=pic -filetype=obj";
        printed(
            bezoar(&format!("llc {level} {flags} -o case.o"))
                .arg(case("thumb/sjlj-invoke-result-feeds-loop-phi.ll"))
                .current_dir(&folder),
        );
        printed(
            Command::new("arm-linux-gnueabihf-gcc")
                .args(["-O1", "case.o"])
                .arg(case("thumb/sjlj-runtime.c"))
                .current_dir(&folder),
        );
        let ran =
            Command::new("qemu-arm").args(["-L", "/usr/arm-linux-gnueabihf", "a.out"]).current_dir(&folder).status();
        assert_eq!(ran.unwrap().code(), Some(42), "{level}");
    }
}
