//! The command that the user types. It checks the toolchain, and runs cargo with our wrappers and our own folder.

mod command_line;
mod config;
mod folders;
mod toolchain;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use bezoar_driver::{Error, ErrorKind, Result};
use command_line::CommandLine;
use config::Config;
use folders::Folders;
use tempfile::TempDir;
use toolchain::Toolchain;

use crate::build::{self, Build};
use crate::tools::{self, Role};
use crate::{process, rustc};

/// Cargo's own commands that generate code for the chosen targets.
const BUILDING: &[&str] = &["bench", "build", "install", "package", "publish", "run", "rustc", "test"];
/// Those that use the target folder, but generate code only for build scripts and procedural macros, if at all.
const CHECKING: &[&str] = &["check", "clean", "clippy", "doc", "fix", "rustdoc"];
/// Those that have no use for it. Any other command is a third party's, such as `nextest`, which runs cargo again.
#[rustfmt::skip]
const UNRELATED: &[&str] = &[
    "add", "config", "fetch", "fmt", "generate-lockfile", "help", "info", "init", "locate-project", "login", "logout",
    "new", "owner", "pkgid", "remove", "report", "search", "tree", "uninstall", "update", "vendor", "version", "yank",
];
const SHORT_NAMES: [(&str, &str); 6] =
    [("b", "build"), ("c", "check"), ("d", "doc"), ("r", "run"), ("rm", "remove"), ("t", "test")];

/// Only a cycle of aliases is longer, and cargo reports that itself.
const MAX_ALIASES: usize = 16;

pub fn launch(words: Vec<OsString>) -> Result<ExitStatus> {
    let mut line = CommandLine::parse(words);
    expand_aliases(&mut line)?;
    if line.has("--interpret") {
        return Err(Error::new(ErrorKind::Unsupported, "`cargo bezoar` cannot interpret programs yet"));
    }
    if line.has("-C") {
        return Err(Error::new(
            ErrorKind::Unsupported,
            "`cargo bezoar` does not support `-C`: change to that folder first",
        ));
    }
    let wants_fallback = line.has("--fallback");
    line.remove("--fallback");
    let config = Config::load(line.values("--config"), config_start(&line))?;
    let toolchain = Toolchain::new(line.toolchain.clone(), config.program("rustc"));
    let mut cargo = toolchain.cargo();
    let is_unrelated = line.subcommand.is_none() || is_among(&line, UNRELATED) || line.has("-h") || line.has("--help");
    // Where there is no manifest, cargo says so.
    let Some(root) = (if is_unrelated { None } else { root(&line)? }) else {
        return process::replace_by(cargo.args(line.into_words()));
    };
    check_targets(&line, &config)?;
    let folders = folders(&line, &config, root.path());
    toolchain.check(folders.intermediate())?;
    let fallback = wants_fallback.then(|| toolchain.lld()).transpose()?;
    let build = settings(&config, folders.intermediate().into(), fallback)?;
    folders.make()?;
    build.pass_to(&mut cargo);
    cargo.env("RUSTC_WRAPPER", tools::rustc_wrapper(&build.folder)?);
    cargo.env("RUSTDOC", tools::rustdoc_wrapper(&build.folder)?);
    redirect(&mut line, &mut cargo, &folders);
    cargo.args(line.into_words());
    match root {
        Root::Workspace(_) => process::replace_by(&mut cargo),
        Root::Temporary(_) => process::run(&mut cargo),
    }
}

/// The folder that holds `target`, unless the user puts that elsewhere.
enum Root {
    Workspace(PathBuf),
    /// For a crate that is installed from elsewhere.
    Temporary(TempDir),
}

impl Root {
    fn path(&self) -> &Path {
        match self {
            Self::Workspace(folder) => folder,
            Self::Temporary(folder) => folder.path(),
        }
    }
}

fn is_among(line: &CommandLine, commands: &[&str]) -> bool {
    line.subcommand.as_deref().is_some_and(|name| commands.contains(&name))
}

fn expand_aliases(line: &mut CommandLine) -> Result<()> {
    for _ in 0..MAX_ALIASES {
        let Some(name) = &line.subcommand else { break };
        if [BUILDING, CHECKING, UNRELATED].iter().any(|commands| is_among(line, commands)) {
            break;
        }
        let short = SHORT_NAMES.iter().find(|(short, _)| short == name).map(|(_, long)| vec![long.into()]);
        let config = Config::load(line.values("--config"), Some(".".as_ref()))?;
        let Some(alias) = config.list("alias", name).or(short) else { break };
        line.expand(alias);
    }
    Ok(())
}

/// `install` pays no heed to the current folder.
fn config_start(line: &CommandLine) -> Option<&Path> {
    if is_among(line, &["install"]) { line.values("--path").next().map(Path::new) } else { Some(".".as_ref()) }
}

fn check_targets(line: &CommandLine, config: &Config) -> Result<()> {
    if is_among(line, CHECKING) {
        return Ok(());
    }
    let mut targets: Vec<OsString> = line.values("--target").map(Into::into).collect();
    if targets.is_empty() {
        targets = config.list("build", "target").unwrap_or_default();
    }
    let mut others = targets.iter().filter(|&target| target != "host-tuple");
    others.try_for_each(|target| rustc::check_target(&target.to_string_lossy()))
}

fn root(line: &CommandLine) -> Result<Option<Root>> {
    let mut manifest = line.values("--manifest-path").next().map(PathBuf::from);
    if is_among(line, &["install"]) {
        let Some(package) = line.values("--path").next() else {
            let folder = TempDir::new().map_err(|cause| Error::of_file("write in", &env::temp_dir(), &cause))?;
            return Ok(Some(Root::Temporary(folder)));
        };
        manifest = Some(Path::new(package).join(folders::MANIFEST));
    }
    Ok(folders::workspace_root(manifest.as_deref()).map(Root::Workspace))
}

fn folders(line: &CommandLine, config: &Config, root: &Path) -> Folders {
    let given = line.values("--target-dir").next().map(Into::into).or_else(|| env::var_os("CARGO_TARGET_DIR"));
    let target = given.map(PathBuf::from).or_else(|| config.path("build", "target-dir"));
    Folders::new(&target.unwrap_or_else(|| root.join("target")), root, config)
}

fn settings(config: &Config, folder: PathBuf, fallback: Option<PathBuf>) -> Result<Build> {
    let (mut wrapper, mut rustdoc) = (config.program("rustc-wrapper"), config.program("rustdoc"));
    // A program that `cargo bezoar` runs may run it again, and then finds our wrappers in place of the user's.
    let is_ours = |program: &Option<OsString>| program.iter().any(|path| Role::of_program(path.as_ref()).is_some());
    if let Ok(outer) = Build::from_environment() {
        wrapper = if is_ours(&wrapper) { outer.wrapper } else { wrapper };
        rustdoc = if is_ours(&rustdoc) { Some(outer.rustdoc) } else { rustdoc };
    }
    let rustdoc = rustdoc.unwrap_or_else(|| "rustdoc".into());
    Ok(Build { folder, wrapper, rustdoc, fallback, cache_limit: build::cache_limit()? })
}

/// Options are better than variables, which a cargo that some test or build script runs would obey as well.
fn redirect(line: &mut CommandLine, cargo: &mut Command, Folders { target, build }: &Folders) {
    line.replace("--target-dir", target.as_os_str());
    if !is_among(line, BUILDING) && !is_among(line, CHECKING) {
        cargo.env("CARGO_TARGET_DIR", target).envs(build.iter().map(|build| ("CARGO_BUILD_BUILD_DIR", build)));
        return;
    }
    if !line.has("--target-dir") {
        line.add("--target-dir", target.as_os_str());
    }
    if let Some(build) = build {
        // A string of JSON is one of TOML too.
        let build = serde_json::Value::from(build.to_string_lossy());
        line.add("--config", format!("build.build-dir={build}").as_ref());
    }
}
