//! The rows for BPF, which have programs of their own.

use anyhow::Result;
use xshell::{Shell, cmd};

use super::jobs::{BEZOAR, Jobs, tool};
use super::programs::{FOLDER, cached, matching};

const EXPORTS: &str = "LICENSE,TOTALS,count";

pub fn compile(shell: &Shell) -> Jobs {
    let make =
        |out: &str| Ok(cmd!(shell, "clang-22 --target=bpfel -O2 -g -S -emit-llvm bench/flows.c -o {out}").run()?);
    tool("llc", "-O2 -filetype=obj", &cached(shell, "flows.ll", make)?)
}

pub fn link(shell: &Shell) -> Jobs {
    let (folder, out) = (cached(shell, "xdp", |folder| gather_bitcode(shell, folder))?, format!("{FOLDER}/out"));
    let ours = format!("{BEZOAR} bpf-linker -O3 --btf --export {EXPORTS} {folder}/*.o -o {out}");
    let theirs = format!(
        "llvm-link-22 {folder}/*.o | opt-22 -passes='internalize,default<O3>' -internalize-public-api-list={EXPORTS} | llc-22 -filetype=obj -o {out}"
    );
    Ok(Some([ours, theirs].map(|line| vec!["sh".into(), "-ec".into(), line])))
}

/// What rustc would hand to its linker, out of its archives, which `llvm-link` cannot read.
fn gather_bitcode(shell: &Shell, folder: &str) -> Result<()> {
    let target = format!("{FOLDER}/xdp.target");
    let flags = "--quiet --release --manifest-path bench/xdp/Cargo.toml --target bpfel-unknown-none -Zbuild-std=core"
        .split(' ');
    cmd!(shell, "cargo rustc {flags...} --target-dir {target} -- -Csave-temps -Clinker=true")
        .env("RUSTC_BOOTSTRAP", "1")
        .run()?;
    let built = format!("{target}/bpfel-unknown-none/release/deps");
    shell.create_dir(folder)?;
    for archive in matching(shell, &format!("{built}/*.rlib"))? {
        cmd!(shell, "ar x --output {folder} {archive}").quiet().run()?;
    }
    matching(shell, &format!("{built}/xdp_counter*.rcgu.o"))?
        .iter()
        .try_for_each(|own| Ok(shell.copy_file(own, folder)?))
}
