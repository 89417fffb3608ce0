//! The few settings that we need from cargo's configuration, which stable cargo has no command to print.
//!
//! As the Cargo Book orders them: `--config` comes first, then the environment, then the files from the current folder
//! upwards, and last the one in cargo's home. A file outranks those that it includes.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use bezoar_driver::{Error, ErrorKind, Result};
use toml::{Table, Value};

/// Only a cycle of includes nests deeper.
const MAX_INCLUDE_DEPTH: usize = 16;

struct Layer {
    table: Table,
    /// What its relative paths start from.
    root: PathBuf,
}

pub struct Config {
    given: Vec<Layer>,
    files: Vec<Layer>,
    current: PathBuf,
}

impl Config {
    /// `given` are the values of `--config`. Files are looked for from `start` upwards, or only in cargo's home.
    pub fn load<'a>(given: impl Iterator<Item = &'a OsStr>, start: Option<&Path>) -> Result<Self> {
        let current = env::current_dir().map_err(|cause| Error::of_file("read", ".".as_ref(), &cause))?;
        let mut config = Self { given: Vec::new(), files: Vec::new(), current };
        for setting in given.collect::<Vec<_>>().into_iter().rev() {
            let path = config.current.join(setting);
            if path.is_file() {
                read_file(&path, 0, &mut config.given)?;
            } else {
                let table = parse(&setting.to_string_lossy(), "`--config`")?;
                config.given.push(Layer { table, root: config.current.clone() });
            }
        }
        let start = start.map(|start| config.current.join(start));
        let folders = start.iter().flat_map(|start| start.ancestors()).map(|folder| folder.join(".cargo"));
        for folder in folders.chain(config.home()) {
            if let Some(path) = ["config", "config.toml"].map(|name| folder.join(name)).iter().find(|it| it.is_file()) {
                read_file(path, 0, &mut config.files)?;
            }
        }
        Ok(config)
    }

    pub fn home(&self) -> Option<PathBuf> {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
        home.map(|home| self.current.join(home))
    }

    /// The value of `TABLE.KEY`, and what it is relative to.
    fn get(&self, table: &str, key: &str) -> Option<(Value, &Path)> {
        fn find<'a>(layers: &'a [Layer], table: &str, key: &str) -> Option<(Value, &'a Path)> {
            layers.iter().find_map(|layer| Some((layer.table.get(table)?.get(key)?.clone(), &*layer.root)))
        }
        let variable = format!("CARGO_{table}_{key}").to_uppercase().replace('-', "_");
        let from_environment = || Some((env::var(variable).ok()?.into(), &*self.current));
        find(&self.given, table, key).or_else(from_environment).or_else(|| find(&self.files, table, key))
    }

    /// A string is split at its spaces.
    pub fn list(&self, table: &str, key: &str) -> Option<Vec<OsString>> {
        Some(match self.get(table, key)?.0 {
            Value::String(words) => words.split_whitespace().map(Into::into).collect(),
            other => other.as_array()?.iter().filter_map(Value::as_str).map(Into::into).collect(),
        })
    }

    pub fn path(&self, table: &str, key: &str) -> Option<PathBuf> {
        self.path_from_template(table, key, str::to_owned)
    }

    pub fn path_from_template(&self, table: &str, key: &str, fill: impl Fn(&str) -> String) -> Option<PathBuf> {
        let (value, root) = self.get(table, key)?;
        Some(root.join(fill(value.as_str()?)))
    }

    /// A program such as `rustc-wrapper`, which has a variable of its own too. An empty name stands for none.
    pub fn program(&self, key: &str) -> Option<OsString> {
        let (name, root) = match env::var_os(key.to_uppercase().replace('-', "_")) {
            Some(name) => (name, &*self.current),
            None => self.get("build", key).and_then(|(value, root)| Some((value.as_str()?.into(), root)))?,
        };
        let is_path = name.as_encoded_bytes().contains(&b'/');
        (!name.is_empty()).then(|| if is_path { root.join(name).into() } else { name })
    }
}

fn read_file(path: &Path, depth: usize, layers: &mut Vec<Layer>) -> Result<()> {
    if depth > MAX_INCLUDE_DEPTH {
        return Err(Error::new(ErrorKind::BadInput, format!("`{}` includes itself", path.display())));
    }
    let text = fs::read_to_string(path).map_err(|cause| Error::of_file("read", path, &cause))?;
    let table = parse(&text, &format!("`{}`", path.display()))?;
    let included = table.get("include").and_then(Value::as_array).cloned().unwrap_or_default();
    layers.push(Layer { table, root: path.ancestors().nth(2).unwrap_or(path).into() });
    let names = included.iter().rev().filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
    // Cargo itself complains if one is missing that is not optional.
    let paths = names.map(|name| path.with_file_name(name)).filter(|path| path.is_file());
    paths.into_iter().try_for_each(|path| read_file(&path, depth + 1, layers))
}

fn parse(text: &str, name: &str) -> Result<Table> {
    text.parse().map_err(|cause| Error::new(ErrorKind::BadInput, format!("cannot read {name}: {cause}")))
}
