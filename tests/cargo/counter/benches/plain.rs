//! Without a harness, cargo gives rustc neither `--test` nor a type of crate.

fn main() {
    let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    assert!(program.windows(8).any(|bytes| bytes.iter().rev().eq(b"0 raozeb")));
    println!("compiled by bezoar");
}
