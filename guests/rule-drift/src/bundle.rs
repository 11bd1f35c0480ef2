//! The policy files that projects are compared with. They are either built in or come from a team's folder.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Problem, block, digest, format, source};

pub const MANIFEST: &str = "manifest.json";
pub const SCHEMA_VERSION: u64 = 2;

/// The short text that goes into instruction files. Every other file is copied to [`COPY_FOLDER`].
const BOOTSTRAP: &str = "BOOTSTRAP.md";
pub const COPY_FOLDER: &str = ".subwarden/rules/";

pub const BUILT_IN_FILES: [(&str, &str); 2] =
    [(BOOTSTRAP, include_str!("../policy/BOOTSTRAP.md")), ("SUBAGENTS.md", include_str!("../policy/SUBAGENTS.md"))];

/// Increase this with every change to the built-in files.
const BUILT_IN_REVISION: u32 = 1;
const BUILT_IN_PREFIX: &str = "builtin-";

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub schema_version: u64,
    pub subagent_policy_version: String,
    pub files: BTreeMap<String, Entry>,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    pub sha256: String,
}

#[derive(Clone, Debug)]
pub struct PolicyBundle {
    version: String,
    bootstrap: String,
    /// The content of the copied files, by their paths in a project.
    copies: BTreeMap<String, String>,
}

impl PolicyBundle {
    pub fn built_in() -> Self {
        let files = BUILT_IN_FILES.map(|(name, text)| (name.into(), digest::normalise(text)));
        Self::new(format!("{BUILT_IN_PREFIX}{BUILT_IN_REVISION}"), files.into())
    }

    /// Loads a team's policy. The path in an error is relative to `folder`.
    pub fn from_folder(folder: &Path) -> Result<Self, Problem> {
        let manifest = read_manifest(folder)?;
        let mut files = BTreeMap::new();
        for (name, entry) in manifest.files {
            let text = read_policy_file(folder, &name)?;
            if !digest::sha256(&text).eq_ignore_ascii_case(&entry.sha256) {
                let cause = format!("it does not match its hash in {MANIFEST}; run `subwarden rules publish`");
                return Err(Problem::new(&name, cause));
            }
            files.insert(name, text);
        }
        Ok(Self::new(manifest.subagent_policy_version, files))
    }

    fn new(version: String, mut files: BTreeMap<String, String>) -> Self {
        let bootstrap = files.remove(BOOTSTRAP);
        let copies: BTreeMap<_, _> =
            files.into_iter().map(|(name, text)| (format!("{COPY_FOLDER}{name}"), text)).collect();
        let bootstrap = bootstrap.unwrap_or_else(|| {
            let list: String = copies.keys().map(|path| format!("\n- `{path}`")).collect();
            format!("## Shared rules\n\nRead these, and follow them before you start any subagent:\n{list}")
        });
        Self { version, bootstrap, copies }
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub(crate) fn copy_paths(&self) -> impl Iterator<Item = &str> {
        self.copies.keys().map(String::as_str)
    }

    /// Returns what a block in this file should contain, or `None` if the file is no longer part of the policy.
    pub(crate) fn body_for(&self, path: &str) -> Option<&str> {
        if path.starts_with(COPY_FOLDER) { self.copies.get(path).map(String::as_str) } else { Some(&self.bootstrap) }
    }
}

pub fn is_built_in(version: &str) -> bool {
    version.starts_with(BUILT_IN_PREFIX)
}

pub fn is_older_built_in(version: &str) -> bool {
    let revision = version.strip_prefix(BUILT_IN_PREFIX).and_then(|revision| revision.parse::<u32>().ok());
    revision.is_some_and(|revision| revision < BUILT_IN_REVISION)
}

fn read_manifest(folder: &Path) -> Result<Manifest, Problem> {
    let problem = |cause: String| Problem::new(MANIFEST, cause);
    let text = source::read(folder, MANIFEST)?
        .ok_or_else(|| problem("it is missing from the policy folder; run `subwarden rules publish`".into()))?;
    let text = digest::normalise(&text);
    if manifest_fields(&text)?.get("schemaVersion").and_then(Value::as_u64) != Some(SCHEMA_VERSION) {
        return Err(problem(format!("schemaVersion is not {SCHEMA_VERSION}; run `subwarden rules publish`")));
    }
    let manifest: Manifest = serde_json::from_str(&text).map_err(|error| problem(error.to_string()))?;
    check_version(&manifest.subagent_policy_version)?;
    if manifest.files.is_empty() {
        return Err(problem("it lists no files".into()));
    }
    Ok(manifest)
}

/// Returns all fields of a manifest, including any that the team added. Fails if a newer release wrote it.
pub fn manifest_fields(text: &str) -> Result<Map<String, Value>, Problem> {
    let fields: Map<String, Value> = serde_json::from_str(text).map_err(|error| Problem::new(MANIFEST, error))?;
    let found = fields.get("schemaVersion").and_then(Value::as_u64).unwrap_or_default();
    format::check_supported(found, SCHEMA_VERSION).map_err(|cause| Problem::new(MANIFEST, format!("it {cause}")))?;
    Ok(fields)
}

/// The version is written into a block marker, so it must not contain characters that could end or split one.
pub fn check_version(version: &str) -> Result<(), Problem> {
    if !is_plain_name(version) {
        let cause = format!("the policy version {version:?} must be made of letters, digits, `.`, `-` and `_`");
        return Err(Problem::new(MANIFEST, cause));
    }
    Ok(())
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || ".-_".contains(c))
}

/// Reads a policy file, and checks that its name is safe and that its text can be put in a managed block.
pub fn read_policy_file(folder: &Path, name: &str) -> Result<String, Problem> {
    if !is_plain_name(name) || !name.ends_with(".md") {
        let cause =
            "a policy file is a `.md` file directly in the folder, named with letters, digits, `.`, `-` and `_`";
        return Err(Problem::new(name, cause));
    }
    let text = source::read(folder, name)?.ok_or_else(|| Problem::new(name, "the policy folder has no such file"))?;
    let text = digest::normalise(&text);
    if text.contains('\r') {
        return Err(Problem::new(name, "it has a carriage return that is not followed by a line feed"));
    }
    if !block::find(&block::render("any", &text)).is_ok_and(|blocks| blocks.len() == 1) {
        return Err(Problem::new(name, "it contains a block marker, or a code fence that is never closed"));
    }
    Ok(text)
}
