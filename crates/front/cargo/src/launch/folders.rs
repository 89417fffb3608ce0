//! Where the build goes: a folder of our own inside each of cargo's, so that plain cargo's files stay as they are.
//!
//! `cargo metadata` could name cargo's folders, but would make a small build a tenth longer.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use bezoar_driver::{Error, Result};
use toml::{Table, Value};

use super::config::Config;

const OURS: &str = "bezoar";
pub const MANIFEST: &str = "Cargo.toml";

/// Keeps a folder out of backups. Cargo tags only the folders that it makes itself.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

pub struct Folders {
    pub target: PathBuf,
    /// For intermediate files, if `build.build-dir` asks for a folder of their own.
    pub build: Option<PathBuf>,
}

impl Folders {
    /// `target` is plain cargo's folder, and `root` is the workspace's.
    pub fn new(target: &Path, root: &Path, config: &Config) -> Self {
        let mut hasher = DefaultHasher::new();
        root.hash(&mut hasher);
        let build = config.path_from_template("build", "build-dir", |template| {
            template
                .replace("{workspace-root}", &root.to_string_lossy())
                .replace("{cargo-cache-home}", &config.home().unwrap_or_default().to_string_lossy())
                .replace("{workspace-path-hash}", &format!("{:016x}", hasher.finish()))
        });
        Self { target: absolute(target).join(OURS), build: build.map(|build| absolute(&build).join(OURS)) }
    }

    pub fn intermediate(&self) -> &Path {
        self.build.as_ref().unwrap_or(&self.target)
    }

    pub fn make(&self) -> Result<()> {
        for ours in [&self.target, self.intermediate()] {
            for folder in [ours.parent().unwrap_or(ours), ours].into_iter().filter(|folder| !folder.exists()) {
                let made = fs::create_dir_all(folder).and_then(|()| fs::write(folder.join("CACHEDIR.TAG"), CACHE_TAG));
                made.map_err(|cause| Error::of_file("make", folder, &cause))?;
            }
        }
        Ok(())
    }
}

/// The root of the workspace that holds this manifest, or else the current folder. `None` if there is no manifest.
pub fn workspace_root(manifest: Option<&Path>) -> Option<PathBuf> {
    let manifest = match manifest {
        Some(manifest) => manifest.is_file().then(|| absolute(manifest))?,
        None => env::current_dir().ok()?.ancestors().map(|folder| folder.join(MANIFEST)).find(|it| it.is_file())?,
    };
    let package = manifest.parent()?;
    package.ancestors().find_map(|folder| root_by_manifest(folder, package)).or_else(|| Some(package.into()))
}

/// The root that the manifest in `folder` gives to the package there or below. Cargo itself reports a broken manifest.
fn root_by_manifest(folder: &Path, package: &Path) -> Option<PathBuf> {
    let manifest: Table = fs::read_to_string(folder.join(MANIFEST)).ok()?.parse().ok()?;
    let Some(workspace) = manifest.get("workspace") else {
        return Some(absolute(&folder.join(manifest.get("package")?.get("workspace")?.as_str()?)));
    };
    let lists = |key| {
        let paths = workspace.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        paths.into_iter().any(|path| package.starts_with(folder.join(path)))
    };
    (lists("members") || !lists("exclude")).then(|| folder.into())
}

/// Without `.` and `..`, which cargo also resolves without a look at links.
fn absolute(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in env::current_dir().unwrap_or_default().join(path).components() {
        match part {
            std::path::Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
    }
    resolved
}
