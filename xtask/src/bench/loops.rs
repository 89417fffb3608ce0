//! The rows for the kernels in `bench/loops`, each of which is timed by itself.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::jobs::{BEZOAR, Job};
use super::programs::{FOLDER, cached, matching};

/// Each with its processor.
pub const ROWS: &[(&str, &str)] = &[("loops", "x86-64"), ("loops-avx2", "x86-64-v3")];

/// Each kernel's name, with our job and LLVM's.
pub fn kernels(shell: &Shell, cpu: &str) -> Result<Vec<(String, [Job; 2])>> {
    let mut all = Vec::new();
    for source in matching(shell, "bench/loops/*")? {
        let (stem, extension) = (source.file_stem().unwrap_or_default(), source.extension().unwrap_or_default());
        let (front_end, linker): (FrontEnd, _) = match extension.to_str() {
            Some("c") => (compile_c, "gcc"),
            Some("rs") => (compile_rust, "gcc"),
            Some("f90") => (compile_fortran, "flang-22"),
            _ => continue,
        };
        let name = format!("{}.{cpu}", stem.display());
        let module = cached(shell, &format!("{name}.bc"), |out| front_end(shell, &source, cpu, out))?;
        let theirs = cached(shell, &name, |out| build(shell, [&["opt-22"], &["llc-22"]], linker, &module, out))?;
        let ours = format!("{theirs}.ours");
        build(shell, [&[BEZOAR, "opt"], &[BEZOAR, "llc"]], linker, &module, &ours)?;
        for kernel in shell.cmd(&theirs).read()?.lines() {
            all.push((kernel.into(), [&ours, &theirs].map(|program| vec![program.clone(), kernel.into()])));
        }
    }
    Ok(all)
}

fn build(shell: &Shell, [opt, llc]: [&[&str]; 2], linker: &str, module: &str, out: &str) -> Result<()> {
    let tool = |words: &[&str]| shell.cmd(words[0]).args(&words[1..]).arg("-O2").quiet();
    let (optimised, object) = (format!("{FOLDER}/out.bc"), format!("{FOLDER}/out.o"));
    tool(opt).args([module, "-o", &optimised]).run()?;
    tool(llc).args(["-relocation-model=pic", "-filetype=obj", &optimised, "-o", &object]).run()?;
    Ok(cmd!(shell, "{linker} {object} -o {out} -lm").quiet().run()?)
}

/// Takes a source file and a processor, and writes what it would hand to the optimiser.
type FrontEnd = fn(&Shell, &Path, &str, &str) -> Result<()>;

fn compile_c(shell: &Shell, source: &Path, cpu: &str, out: &str) -> Result<()> {
    let flags = "-O2 -fPIE -ffp-contract=off -Xclang -disable-llvm-passes -c -emit-llvm".split(' ');
    Ok(cmd!(shell, "clang-22 -march={cpu} {flags...} {source} -o {out}").quiet().run()?)
}

/// Fat link-time optimisation brings the standard library into the one module.
fn compile_rust(shell: &Shell, source: &Path, cpu: &str, out: &str) -> Result<()> {
    let folder = format!("{out}.parts");
    let flags =
        "opt-level=2 lto=fat codegen-units=1 no-prepopulate-passes passes=name-anon-globals save-temps linker=true";
    let flags = flags.split(' ').map(|flag| format!("-C{flag}"));
    cmd!(shell, "rustc --edition=2021 -Ctarget-cpu={cpu} {flags...} --out-dir {folder} {source}").quiet().run()?;
    let module =
        matching(shell, &format!("{folder}/*.lto.after-restriction.bc"))?.pop().context("rustc left no bitcode")?;
    Ok(cmd!(shell, "opt-22 -strip-debug -passes=globaldce {module} -o {out}").quiet().run()?)
}

/// flang has no flag to skip LLVM's passes, but a bisection can stop before the first. It reports each one that it
/// skips.
fn compile_fortran(shell: &Shell, source: &Path, cpu: &str, out: &str) -> Result<()> {
    let flags =
        "-O2 -mrelocation-model pic -pic-level 2 -pic-is-pie -ffp-contract=off -mllvm -opt-bisect-limit=0".split(' ');
    let command =
        cmd!(shell, "flang-22 -fc1 -emit-llvm-bc -target-cpu {cpu} {flags...} -module-dir {FOLDER} {source} -o {out}");
    Ok(command.quiet().ignore_stderr().run()?)
}
