//! Writes the manifest of a team's policy folder.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::{fs, io};

use crate::bundle::{self, BUILT_IN_FILES, Entry, MANIFEST, Manifest, SCHEMA_VERSION};
use crate::{Edit, Plan, Problem, digest, endings, source};

/// These files are for the folder's maintainers, so they are not sent to agents.
const NOT_POLICY: [&str; 2] = ["README.md", "CHANGELOG.md"];

/// The paths of edits and problems are relative to `folder`.
pub fn publish(folder: &Path, version: &str) -> Result<Plan, Problem> {
    bundle::check_version(version)?;
    let names = policy_names(folder).map_err(|error| Problem::new(".", format!("it cannot be listed: {error}")))?;
    let mut edits = Vec::new();
    let mut files = BTreeMap::new();
    if names.is_empty() {
        for (name, text) in BUILT_IN_FILES {
            files.insert(name.into(), Entry { sha256: digest::sha256(text) });
            edits.push(edit(name, None, text.into(), "start from the built-in policy".into()));
        }
    }
    for name in names {
        let sha256 = digest::sha256(&bundle::read_policy_file(folder, &name)?);
        files.insert(name, Entry { sha256 });
    }
    let manifest = Manifest { schema_version: SCHEMA_VERSION, subagent_policy_version: version.into(), files };
    let before = source::read(folder, MANIFEST)?;
    let after = updated(before.as_deref(), &manifest)?;
    if before.as_deref().map(digest::normalise).as_ref() != Some(&after) {
        let after = endings::with_line_endings_of(before.as_deref().unwrap_or_default(), &after);
        edits.push(edit(MANIFEST, before, after, format!("publish policy {version}")));
    }
    Ok(Plan { edits, problems: Vec::new() })
}

/// Returns the new manifest, keeping any keys that the team added to the old one.
fn updated(before: Option<&str>, manifest: &Manifest) -> Result<String, Problem> {
    type Object = serde_json::Map<String, serde_json::Value>;
    let invalid = |error| Problem::new(MANIFEST, error);
    let mut json = bundle::manifest_fields(&digest::normalise(before.unwrap_or("{}")))?;
    json.extend(serde_json::to_value(manifest).and_then(serde_json::from_value::<Object>).map_err(invalid)?);
    Ok(serde_json::to_string_pretty(&json).map_err(invalid)? + "\n")
}

fn policy_names(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names: Vec<String> = names.collect::<io::Result<_>>()?;
    names.retain(|name| name.ends_with(".md") && !name.starts_with('.') && !NOT_POLICY.contains(&name.as_str()));
    names.sort();
    Ok(names)
}

fn edit(path: &str, before: Option<String>, after: String, summary: String) -> Edit {
    Edit { path: path.into(), before: before.map(Vec::from), after: Some(after.into()), summary, needs_consent: false }
}
