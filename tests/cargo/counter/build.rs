use std::process::Command;

fn main() {
    let folder = std::env::var("OUT_DIR").unwrap();
    let run = |command: &mut Command| assert!(command.status().unwrap().success());
    run(Command::new("cc").args(["-fPIC", "-c", "src/twice.c", "-o"]).arg(format!("{folder}/twice.o")));
    run(Command::new("ar").args(["crs", "libtwice.a", "twice.o"]).current_dir(&folder));
    println!("cargo::rerun-if-changed=src/twice.c");
    println!("cargo::rustc-link-search={folder}");
    println!("cargo::rustc-link-lib=static=twice");
}
