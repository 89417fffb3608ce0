//! The folders under `crates/` are layers, and no dependency points from a lower layer to a higher one.

use std::path::Path;

use cargo_metadata::{MetadataCommand, Package};

/// From the lowest to the highest.
const LAYERS: [&str; 8] = ["core", "formats", "middle", "checking", "back", "targets", "driver", "front"];

/// The layer of the crate in `folder`, if that is under `crates/`.
fn layer(folder: &Path) -> Option<usize> {
    let path = folder.strip_prefix(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("crates")).ok()?;
    let layer = LAYERS.iter().position(|layer| path.starts_with(layer));
    Some(layer.unwrap_or_else(|| panic!("`crates/{}` is in no layer", path.display())))
}

fn packages() -> Vec<Package> {
    MetadataCommand::new().no_deps().exec().unwrap().packages
}

#[test]
fn no_dependency_points_the_wrong_way() {
    let mut edges = 0;
    for package in packages() {
        let Some(own) = layer(package.manifest_path.as_std_path()) else { continue };
        // Those of tests and build scripts count too.
        for dependency in &package.dependencies {
            let Some(other) = dependency.path.as_ref().and_then(|path| layer(path.as_std_path())) else { continue };
            let edge = format!("`{}` depends on `{}`", package.name, dependency.name);
            assert!(other <= own, "{edge}, but `{}` lies below `{}`", LAYERS[own], LAYERS[other]);
            assert!(LAYERS[other] != "targets" || other < own, "{edge}, but targets must not know each other");
            edges += 1;
        }
    }
    assert!(edges > 0);
}
