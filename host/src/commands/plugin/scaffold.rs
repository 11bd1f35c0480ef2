//! `plugin new`: an example under a new name, with a copy of the SDK so that it builds anywhere.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use subwarden_config::manifest::Manifest;
use toml_edit::{Array, DocumentMut, Item, value};

use crate::commands::Status;

/// Files of the repository, by their paths in it.
const KIT: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/kit.rs"));

const VENDOR: &str = "vendor";

pub fn create(name: &str, is_adapter: bool) -> Result<Status> {
    Manifest::check_name(name)?;
    let example = if is_adapter { "adapter-parrot" } else { "protected-files" };
    let mut files = vec![(".gitignore".to_owned(), "/target\n".to_owned())];
    for &(path, text) in KIT {
        match path.strip_prefix("examples/").map(|rest| rest.strip_prefix(example)?.strip_prefix('/')) {
            Some(Some(own)) => {
                // The adapter's client is named after it too.
                let text = text.split(example).map(|part| part.replace("parrot", name)).collect::<Vec<_>>().join(name);
                files.push((own.into(), if own == "Cargo.toml" { with_workspace(&text)? } else { text }));
            }
            None if path != "Cargo.toml" => files.push((format!("{VENDOR}/{path}"), text.into())),
            _ => {}
        }
    }
    fs::create_dir(name).with_context(|| format!("cannot make the folder {name}"))?;
    for (path, text) in files {
        let path = Path::new(name).join(path);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let built = format!("target/wasm32-wasip2/release/{}.wasm", name.replace('-', "_"));
    let steps = format!(
        "cd {name}\n  rustup target add wasm32-wasip2\n  cargo build --release --target wasm32-wasip2\n  \
         subwarden plugin test {built}\n  subwarden plugin add {built}"
    );
    writeln!(io::stdout(), "Made {name}. Edit src/lib.rs, manifest.toml and cases.toml, then:\n  {steps}")?;
    Ok(Status::Fine)
}

/// The copied crates inherit from a workspace, so the project gets the parts of ours that they use.
fn with_workspace(package: &str) -> Result<String> {
    let (_, ours) = KIT.iter().find(|(path, _)| *path == "Cargo.toml").context("the SDK is incomplete")?;
    let mut root: DocumentMut = ours.parse()?;
    root.retain(|key, _| key == "workspace");
    let workspace = root["workspace"].as_table_mut().context("the SDK is incomplete")?;
    workspace.remove("default-members");
    workspace["members"] = value(Array::new());
    let is_used = |name: &str| {
        KIT.iter().any(|(path, text)| path.ends_with("/Cargo.toml") && text.contains(&format!("\n{name}.workspace")))
    };
    let dependencies = workspace["dependencies"].as_table_mut().context("the SDK is incomplete")?;
    dependencies.retain(|name, _| is_used(name));
    for path in dependencies.iter_mut().filter_map(|(_, dependency)| dependency.as_inline_table_mut()?.get_mut("path"))
    {
        *path = format!("{VENDOR}/{}", path.as_str().unwrap_or_default()).into();
    }
    let mut package: DocumentMut = package.parse()?;
    package["package"]["version"] = value("0.1.0");
    package["package"]["license"] = Item::None;
    // A small component loads sooner, on every hook call.
    Ok(format!("{package}\n[profile.release]\nopt-level = \"s\"\nlto = true\nstrip = true\n\n{root}"))
}
