//! Where the build goes: a folder of our own inside each of cargo's, so that plain cargo's files stay as they are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use bezoar_driver::{Error, ErrorKind, Result};

use super::command_line::CommandLine;
use crate::process;

const OURS: &str = "bezoar";

/// Keeps a folder out of backups. Cargo tags only the folders that it makes itself.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

pub struct Folders {
    pub target: PathBuf,
    /// For intermediate files. It is the same unless `build.build-dir` is set.
    pub build: PathBuf,
}

impl Folders {
    /// Asks cargo, since the answer depends on the workspace as well as on the configuration.
    pub fn of_workspace(mut cargo: Command, line: &CommandLine, manifest: Option<&Path>) -> Result<Self> {
        cargo.args(["metadata", "--no-deps", "--format-version=1"]);
        for name in ["--config", "-Z"] {
            cargo.args(line.values(name).flat_map(|value| [name.as_ref(), value]));
        }
        cargo.args(manifest.iter().flat_map(|path| ["--manifest-path".as_ref(), *path]));
        cargo.envs(line.values("--target-dir").map(|folder| ("CARGO_TARGET_DIR", folder)));
        let answer: serde_json::Value = serde_json::from_str(&process::answer(&mut cargo)?).unwrap_or_default();
        let folder = |key: &str| answer[key].as_str().map(Path::new);
        let target = folder("target_directory");
        let target = target.ok_or_else(|| Error::new(ErrorKind::BadInput, "cargo does not name its target folder"))?;
        Ok(Self::inside(target, folder("build_directory").unwrap_or(target)))
    }

    pub fn inside(target: &Path, build: &Path) -> Self {
        let ours = |folder: &Path| {
            let folder = env::current_dir().unwrap_or_default().join(folder);
            folder.components().collect::<PathBuf>().join(OURS)
        };
        Self { target: ours(target), build: ours(build) }
    }

    pub fn make(&self) -> Result<()> {
        for ours in [&self.target, &self.build] {
            for folder in [ours.parent().unwrap_or(ours), ours].into_iter().filter(|folder| !folder.exists()) {
                let made = fs::create_dir_all(folder).and_then(|()| fs::write(folder.join("CACHEDIR.TAG"), CACHE_TAG));
                made.map_err(|cause| Error::of_file("make", folder, &cause))?;
            }
        }
        Ok(())
    }
}
