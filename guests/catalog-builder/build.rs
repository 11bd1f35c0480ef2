//! Lists the files in `packs/`, so that adding a built-in pack needs no code change.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=packs");
    let mut entries = Vec::new();
    for entry in fs::read_dir("packs")? {
        let path = Path::new("packs").join(entry?.file_name());
        if let Some(name) = path.file_stem().filter(|_| path.extension().is_some_and(|kind| kind == "toml")) {
            entries.push(format!(r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?})))"#));
        }
    }
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("packs.rs"), format!("&[{}]", entries.join(", ")))
}
