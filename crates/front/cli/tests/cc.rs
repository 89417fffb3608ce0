//! `bezoar cc` and `bezoar c++`: runs each script in `tests/cc`.

mod support;

use std::path::Path;

use libtest_mimic::Trial;
use support::{bezoar, case, run, shell, trial};

/// What each script may use.
const PRELUDE: &str = r#"
set -eux
mkdir tmp; export TMPDIR=$PWD/tmp
# `exits STATUS COMMAND...` keeps the command's standard error in the file `said`.
exits() { wanted=$1; shift; status=0; (set +x; "$@" 2> said) || status=$?; cat said; test $status = $wanted; }
said() { test "$(grep -c -e "$1" said)" = 1; }
lacks() { if grep -e "$1"; then return 1; fi; }
is_ours() { readelf -p .comment "$1" | grep bezoar; }
"#;

fn main() {
    let has_clang = bezoar("cc --version").output().unwrap().status.success();
    let scripts = case("cc").read_dir().unwrap().map(|entry| entry.unwrap().path());
    run(scripts.map(|script| script_passes(&script, has_clang)))
}

fn script_passes(path: &Path, has_clang: bool) -> Trial {
    let script = std::fs::read_to_string(path).unwrap();
    let needs = script.lines().filter_map(|line| line.strip_prefix("# NEEDS: ")).flat_map(|line| line.split(' '));
    let (clang, tools): (Vec<_>, Vec<_>) = needs.partition(|&tool| tool == "clang");
    let line = format!("{PRELUDE}{script}\nrmdir tmp");
    let test = move || {
        let (log, status) = shell(&line, tempfile::tempdir().unwrap().path());
        assert!(status == Some(0), "{log}");
    };
    trial(path.file_stem().unwrap().to_str().unwrap(), &tools, test).with_ignored_flag(!clang.is_empty() && !has_clang)
}
