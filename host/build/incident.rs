//! Embeds the logs that `subwarden demo` audits.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use crate::Result;

const FOLDER: &str = "../fixtures/incident/sessions/2026/09/21";

pub fn embed() -> Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut files =
        fs::read_dir(std::path::absolute(FOLDER)?)?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let mut list = String::from("[\n");
    for file in files {
        writeln!(list, "include_str!({file:?}),")?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("incident.rs"), list + "]")?)
}
