//! `cargo xtask builds FOLDER` times `cargo bezoar` beside plain cargo, on a copy of any project.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Options {
    /// The project's folder
    folder: PathBuf,
    /// The file that is edited between two builds
    #[arg(long, default_value = "src/main.rs")]
    edit: PathBuf,
    /// The binary to measure [default: a release build]
    #[arg(long)]
    bezoar: Option<PathBuf>,
    /// More arguments for `cargo build`
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

struct Cost {
    /// In seconds, of all processes together.
    cpu: f64,
    wall: f64,
    /// In MiB, of the largest process.
    memory: u64,
}

pub fn run(options: &Options) -> Result<()> {
    let bezoar = options.bezoar.as_ref().map_or_else(crate::build_release, |path| Ok(path.canonicalize()?))?;
    let (shell, folder) = (Shell::new()?, &options.folder);
    let scratch = shell.create_temp_dir()?;
    let copy = scratch.path().join("project");
    cmd!(shell, "cp -r {folder} {copy}").quiet().run()?;
    shell.change_dir(&copy);
    shell.remove_path("target")?;
    shell.set_var("CARGO_TARGET_DIR", "target");
    cmd!(shell, "cargo fetch --quiet").quiet().run()?;
    for profile in ["dev", "release"] {
        for kind in ["clean", "edit"] {
            let cost = |cargo: xshell::Cmd<'_>| {
                measure(cargo.args(["build", "--quiet", "--profile", profile]).args(&options.arguments).into())
            };
            let (ours, theirs) = (cost(cmd!(shell, "{bezoar} cargo"))?, cost(cmd!(shell, "cargo"))?);
            print_row(&format!("{profile}, {kind}"), &ours, &theirs);
            edit(&copy.join(&options.edit), &format!("EDITED_{profile}_{kind}").to_uppercase())?;
        }
    }
    Ok(())
}

fn edit(path: &Path, name: &str) -> Result<()> {
    Ok(writeln!(File::options().append(true).open(path)?, "\n#[used] static {name}: u8 = 1;")?)
}

fn measure(mut command: Command) -> Result<Cost> {
    let start = Instant::now();
    let end = command.spawn()?.wait4()?;
    ensure!(end.status.success(), "{command:?} failed");
    let cpu = (end.rusage.utime + end.rusage.stime).as_secs_f64();
    Ok(Cost { cpu, wall: start.elapsed().as_secs_f64(), memory: end.rusage.maxrss >> 20 })
}

fn print_row(name: &str, ours: &Cost, theirs: &Cost) {
    let times = |ours: f64, theirs: f64| format!("{:.2}x ({ours:.2} s against {theirs:.2})", theirs / ours);
    let (cpu, wall) = (times(ours.cpu, theirs.cpu), times(ours.wall, theirs.wall));
    println!("{name:14}  CPU {cpu}, wall {wall}, {} MiB against {}", ours.memory, theirs.memory);
}
