//! Runs compiled code under runtimes that read its stack maps: a copying collector, and one that patches code.

mod generator;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::{env, fs};

use support::{shell, trial};

/// `BEZOAR_SEEDS` asks for more.
const SEEDS: u64 = 3;
const REWRITE: &str = "rewrite-statepoints-for-gc";

fn main() {
    let seeds = env::var("BEZOAR_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let moving =
        (0..seeds).map(|seed| trial(&format!("objects move, seed {seed}"), &["gcc"], move || move_objects(seed)));
    support::run(moving.chain([trial("code is patched", &["gcc"], patch_code)]))
}

fn printed(line: &str, folder: &Path) -> String {
    let (text, status) = shell(line, folder);
    assert_eq!(status, Some(0), "{line}\n{text}");
    text
}

/// A new folder that holds `runtime.o`, made from the C file with this name.
fn folder_with_runtime(name: &str) -> tempfile::TempDir {
    let (folder, source) = (tempfile::tempdir().unwrap(), support::in_project("tests/gc/runtimes").join(name));
    printed(&format!("gcc -fno-omit-frame-pointer -fexceptions -c '{}' -o runtime.o", source.display()), folder.path());
    folder
}

/// Compiles `program.ll` as `how` says, and runs it.
fn run(how: &str, arguments: &str, folder: &Path) -> String {
    let output = if how.contains("-filetype=obj") { "program.o" } else { "program.s" };
    let compile = format!("<program.ll {how} -relocation-model=pic -o {output}");
    printed(&format!("{compile} && gcc {output} runtime.o -o program && ./program {arguments}"), folder)
}

/// A random program gives the same result whether all objects stay in place, or move at every safepoint.
fn move_objects(seed: u64) {
    let folder = folder_with_runtime("copying.c");
    fs::write(folder.path().join("program.ll"), generator::program(seed)).unwrap();
    let expected = run("bezoar llc -O0 -filetype=obj", "", folder.path());
    for (passes, options) in [
        (format!("mem2reg,{REWRITE}"), "-O0"),
        (format!("default<O2>,place-safepoints,{REWRITE}"), "-O2 -filetype=obj"),
        (format!("sroa,{REWRITE},default<O2>"), "-O2 -filetype=obj"),
    ] {
        let how = format!("bezoar opt -verify-each '-passes={passes}' -o - | bezoar llc -verify-each {options}");
        assert_eq!(run(&how, "move", folder.path()), expected, "{how}");
    }
}

fn patch_code() {
    let folder = folder_with_runtime("patching.c");
    fs::copy(support::case("gc/patching.ll"), folder.path().join("program.ll")).unwrap();
    for options in ["-O0", "-O2", "-O0 -filetype=obj", "-O2 -filetype=obj"] {
        assert_eq!(run(&format!("bezoar llc -verify-each {options}"), "", folder.path()), "ok\n");
    }
}
