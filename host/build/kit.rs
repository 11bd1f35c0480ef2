//! Embeds what `plugin new` copies: the SDK with its WIT, and the examples.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Result;

const PARTS: [&str; 9] = [
    "Cargo.toml",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "examples/adapter-parrot",
    "examples/protected-files",
    "guests/lib/front-matter",
    "guests/lib/jsonl",
    "guests/lib/sdk",
    "wit",
];

pub fn embed() -> Result<()> {
    let (root, mut list) = (Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(".."), String::from("[\n"));
    for part in PARTS {
        println!("cargo::rerun-if-changed=../{part}");
        add(&root, part, &mut list)?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("kit.rs"), list + "]")?)
}

fn add(root: &Path, part: &str, list: &mut String) -> Result<()> {
    let path = root.join(part);
    if path.is_file() {
        return Ok(writeln!(list, "({part:?}, include_str!({path:?})),")?);
    }
    let mut names: Vec<_> =
        fs::read_dir(path)?.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names.iter().filter(|name| !name.starts_with('.')).try_for_each(|name| add(root, &format!("{part}/{name}"), list))
}
