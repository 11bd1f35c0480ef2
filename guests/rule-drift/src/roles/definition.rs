//! Reads and validates the roles file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::PATH;
use crate::{Problem, digest};

pub const NO_NESTED_DELEGATION: &str =
    "Do this task yourself. Start no other agent unless the task you were given explicitly permits nested delegation.";

const EFFORTS: [&str; 8] = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"];

/// A name becomes a file name and a tool argument in every client.
const MAX_NAME_BYTES: usize = 64;

/// Windows treats these names as devices, whatever the extension. It does the same for `com1`, `lpt1` and so on.
const DEVICE_NAMES: [&str; 4] = ["con", "prn", "aux", "nul"];

#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    pub name: String,
    /// One line.
    pub purpose: String,
    /// The final text, which ends with [`NO_NESTED_DELEGATION`].
    pub instructions: String,
    pub permissions: Permissions,
    /// In the order of the clients' names.
    pub models: Vec<Pin>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Permissions {
    ReadOnly,
    Write,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub client: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RolesFile {
    roles: Vec<RawRole>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawRole {
    name: Spanned<String>,
    purpose: Option<String>,
    permissions: Option<String>,
    instructions: Option<String>,
    #[serde(default)]
    models: BTreeMap<String, RawPin>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawPin {
    model: Option<String>,
    effort: Option<String>,
}

pub fn parse(yaml: &str) -> Result<Vec<Role>, Problem> {
    subwarden_lookalikes::parse(yaml, roles, |cause| Problem::new(PATH, cause))
}

fn roles(yaml: &str) -> Result<Vec<Role>, Problem> {
    let yaml = digest::normalise(yaml);
    if yaml.trim().is_empty() {
        return Err(Problem::new(
            PATH,
            "it is empty; remove it to get the starter roles, or write `roles: []` for no roles",
        ));
    }
    let file: RolesFile = serde_saphyr::from_str(&yaml).map_err(|error| Problem::new(PATH, error.without_snippet()))?;
    let mut first_lines = BTreeMap::new();
    let mut roles = Vec::new();
    for raw in file.roles {
        let (name, line) = (raw.name.value.clone(), raw.name.referenced.line());
        let role = match first_lines.insert(name.clone(), line) {
            Some(first) => Err(format!("is already defined on line {first}")),
            None => raw.validate(),
        };
        roles.push(role.map_err(|error| Problem::new(PATH, format!("the role {name:?} at line {line} {error}")))?);
    }
    Ok(roles)
}

impl RawRole {
    fn validate(self) -> Result<Role, String> {
        let name = self.name.value;
        if !is_safe_name(&name) {
            return Err(format!(
                "needs another name: up to {MAX_NAME_BYTES} lower-case letters, digits, `-` and `_`, \
                 starting with a letter, and no Windows device name"
            ));
        }
        let purpose = self.purpose.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        if purpose.is_empty() {
            return Err("has no `purpose`".into());
        }
        let permissions = match self.permissions.ok_or("has no `permissions`; write `read-only` or `write`")? {
            raw if raw.eq_ignore_ascii_case("read-only") => Permissions::ReadOnly,
            raw if raw.eq_ignore_ascii_case("write") => Permissions::Write,
            raw => return Err(format!("has the permissions {raw:?}; write `read-only` or `write`")),
        };
        let own = self.instructions.unwrap_or_default().replace(NO_NESTED_DELEGATION, "");
        let own = if own.trim().is_empty() { &purpose } else { own.trim() };
        // The instructions state the permission too, because no client fully enforces it.
        let limit = if permissions == Permissions::ReadOnly { "Change no files. " } else { "" };
        let instructions = format!("{own}\n\n{limit}{NO_NESTED_DELEGATION}");
        let models = self.models.into_iter().map(|(client, pin)| pin.validate(client)).collect::<Result<_, _>>()?;
        Ok(Role { name, purpose, instructions, permissions, models })
    }
}

impl RawPin {
    fn validate(self, client: String) -> Result<Pin, String> {
        let mut values = self.model.iter().chain(&self.effort).peekable();
        if values.peek().is_none() || values.any(|value| value.trim().is_empty() || value.contains(char::is_control)) {
            return Err(format!("needs a one-line `model` or `effort` for {client:?}"));
        }
        let effort = self.effort.map(|effort| effort.trim().to_ascii_lowercase());
        if let Some(effort) = effort.as_deref().filter(|effort| !EFFORTS.contains(effort)) {
            return Err(format!("has the effort {effort:?}, which is not one of: {}", EFFORTS.join(", ")));
        }
        Ok(Pin { client, model: self.model, effort })
    }
}

fn is_safe_name(name: &str) -> bool {
    let is_port = matches!(name.as_bytes(), [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']);
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'))
        && !DEVICE_NAMES.contains(&name)
        && !is_port
}
