//! Compiles `rules/*.rules` to the matcher that `src/pass/instcombine/matcher.rs` includes.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let mut rules = Vec::new();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|it| it == "rules")) {
        let parsed = bezoar_rules::parse(&fs::read_to_string(path)?);
        rules.extend(parsed.map_err(|error| format!("{}:{error}", path.display()))?);
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("matcher.rs"), bezoar_rules::matcher(&rules))?)
}
