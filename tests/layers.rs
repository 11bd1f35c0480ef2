//! Which crate may import which, and that the host's modules import each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use crate::support::{files_under, fixture};

/// What each crate or module imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// A folder, and the folders from which its crates may import. The first row that matches counts.
const LAYERS: [(&str, &[&str]); 11] = [
    ("host/sandbox", &[]),
    ("host/precompile", &[]),
    ("host/world", &[]),
    ("host/engine", &["host/world"]),
    ("host/store", &["host/world"]),
    ("host/config", &["host/world", "host/sandbox", "guests/shared"]),
    ("host/runtime", &["host/world", "host/sandbox", "host/engine", "host/store", "host/config", "guests/shared"]),
    ("host", &["host", "guests/shared"]),
    ("guests/shared", &["guests/shared/amounts"]),
    ("guests", &["guests/lib", "guests/shared"]),
    ("", &["guests/lib", "guests/shared"]),
];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_root: String,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: String,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    kind: Option<String>,
    /// Only our own crates have one.
    path: Option<String>,
}

/// The crates by their folders. What only their tests import is left out.
fn crates() -> Imports {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(["metadata", "--format-version", "1", "--no-deps", "--offline"]).output().unwrap();
    let Metadata { packages, workspace_root } = serde_json::from_slice(&output.stdout).unwrap();
    let folder = |path: &str| path[workspace_root.len() + 1..].trim_end_matches("/Cargo.toml").to_owned();
    let imports = |package: Package| {
        let linked = package.dependencies.iter().filter(|dependency| dependency.kind.as_deref() != Some("dev"));
        (
            folder(&package.manifest_path),
            linked.filter_map(|dependency| dependency.path.as_deref()).map(folder).collect(),
        )
    };
    packages.into_iter().map(imports).collect()
}

fn forbidden(crates: &Imports) -> Vec<String> {
    let is_allowed = |from: &str, to: &str| {
        let (_, allowed) = LAYERS.iter().find(|(layer, _)| Path::new(from).starts_with(layer)).unwrap();
        allowed.iter().any(|folder| Path::new(to).starts_with(folder))
    };
    let edges = crates.iter().flat_map(|(from, imports)| imports.iter().map(move |to| (from, to)));
    edges.filter(|(from, to)| !is_allowed(from, to)).map(|(from, to)| format!("{from} -> {to}")).collect()
}

#[test]
fn crates_import_only_from_the_layers_below_them() {
    let crates = crates();
    assert!(crates["host/engine"].contains("host/world"));
    assert_eq!(forbidden(&crates), [""; 0]);
}

#[test]
fn the_check_fails_when_a_rule_is_broken() {
    for (from, to) in [
        ("host/engine", "host/sandbox"),
        ("host/world", "host/store"),
        ("host/runtime", "host"),
        ("host", "guests/lib/sdk"),
        ("guests/shared/lookalikes", "guests/lib/sdk"),
        ("guests/budget-policy", "guests/prompt-router"),
        ("guests/adapters/codex", "host/world"),
    ] {
        let mut crates = crates();
        crates.get_mut(from).unwrap().insert(to.into());
        assert_eq!(forbidden(&crates), [format!("{from} -> {to}")]);
    }
}

#[test]
fn only_the_world_crate_knows_the_wits_versions() {
    let sources = files_under(&fixture("../host")).into_iter().filter(|file| file.extension() == Some("rs".as_ref()));
    for file in sources.filter(|file| !file.starts_with(fixture("../host/world"))) {
        let text = fs::read_to_string(&file).unwrap();
        for mark in ["bindgen!", "subwarden:plugin", "v0_1", "V0_1", "v0_2", "V0_2"] {
            assert!(!text.contains(mark), "{} has {mark}", file.display());
        }
    }
}

/// The binary's top-level modules, each with the others that it names after `crate::`.
fn modules() -> Imports {
    let (folder, mut modules) = (fixture("../host/src"), Imports::new());
    for file in files_under(&folder) {
        let module = file.strip_prefix(&folder).unwrap().iter().next().unwrap().to_str().unwrap().replace(".rs", "");
        let text = fs::read_to_string(&file).unwrap();
        let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
        let names = paths.filter_map(|path| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next());
        modules.entry(module.clone()).or_default().extend(names.filter(|name| *name != module).map(str::to_owned));
    }
    modules
}

/// Removes modules that import none of the remaining ones, until only circles and their importers are left.
fn in_circles(mut modules: Imports) -> Vec<String> {
    while let Some((leaf, _)) = modules.iter().find(|(_, imports)| !imports.iter().any(|it| modules.contains_key(it))) {
        modules.remove(&leaf.clone());
    }
    modules.into_keys().collect()
}

#[test]
fn the_binarys_modules_form_no_circle() {
    let mut modules = modules();
    assert_eq!(in_circles(modules.clone()), [""; 0]);
    modules.get_mut("index").unwrap().insert("hook".into());
    assert!(in_circles(modules).contains(&"hook".to_owned()));
}
