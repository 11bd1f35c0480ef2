//! The role files that clients read: the trait that an adapter implements, and the Markdown form
//! that several clients share.

use std::fs;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use crate::bindings::role_keeper::exports::subwarden::plugin::roles::{Environment, Guest};
pub use crate::bindings::role_keeper::subwarden::plugin::role_facts::{InstalledRole, Role, RoleFile};
use crate::{Effort, ModelChoice};

/// How an adapter lists and writes its client's roles.
pub trait RoleKeeper {
    /// The project's roles, the user's, then the built-in ones.
    fn installed() -> Vec<InstalledRole>;

    /// The models in the client's catalog, if it keeps one on this machine.
    fn models() -> Vec<String> {
        Vec::new()
    }

    /// Whether a model's name follows new releases, and so cannot be retired.
    fn is_alias(_model: &str) -> bool {
        false
    }

    fn render(role: &Role) -> RoleFile;
}

#[doc(hidden)]
pub struct ExportedKeeper<K>(PhantomData<K>);

impl<K: RoleKeeper> Guest for ExportedKeeper<K> {
    fn installed(_: Environment) -> Vec<InstalledRole> {
        K::installed()
    }

    fn models(_: Environment) -> Vec<String> {
        K::models()
    }

    fn is_alias(model: String) -> bool {
        K::is_alias(&model)
    }

    fn render(role: Role) -> RoleFile {
        K::render(&role)
    }
}

impl InstalledRole {
    pub fn built_in((name, description): (&str, &str)) -> Self {
        Self { name: name.into(), description: description.into(), file: None, model: None }
    }
}

impl Role {
    /// The role as Markdown, with `more` keys in its front matter where they have a value.
    pub fn as_markdown(&self, more: &[(&str, Option<&str>)]) -> String {
        self.as_markdown_with(more, None)
    }

    /// As [`Self::as_markdown`], with a further line of YAML, for a value that is not a string.
    pub fn as_markdown_with(&self, more: &[(&str, Option<&str>)], yaml: Option<&str>) -> String {
        let own = [
            ("name", Some(self.name.as_str())),
            ("description", Some(&self.purpose)),
            ("model", self.model.as_deref()),
        ];
        // A JSON string is a YAML string, whatever it holds.
        let line = |&(key, value): &(&str, Option<&str>)| Some(format!("{key}: {}\n", serde_json::Value::from(value?)));
        format!(
            "---\n# {{stamp}}\n{}---\n\n{}\n",
            own.iter().chain(more).filter_map(line).chain(yaml.map(|yaml| format!("{yaml}\n"))).collect::<String>(),
            self.instructions
        )
    }
}

/// The Markdown roles under these folders.
pub fn in_markdown(folders: &[&str]) -> impl Iterator<Item = InstalledRole> {
    files_under(folders).into_iter().filter_map(|file| {
        let text = fs::read_to_string(&file).ok()?;
        Some(InstalledRole {
            name: name_of(&text, &file)?.into(),
            description: front_matter(&text, "description")?.into(),
            model: front_matter(&text, "model").map(str::to_owned),
            file: Some(file.to_str()?.into()),
        })
    })
}

/// The Markdown roles of one of the client's plugins. The user cannot change their models, so those are left out.
pub fn of_plugin(plugin: &str, folder: &str) -> impl Iterator<Item = InstalledRole> {
    let prefixed =
        move |role: InstalledRole| InstalledRole { name: format!("{plugin}:{}", role.name), model: None, ..role };
    in_markdown(&[&format!("{folder}/agents")]).map(prefixed).collect::<Vec<_>>().into_iter()
}

/// A role with no `name` is named after its file.
fn name_of<'a>(text: &'a str, file: &'a Path) -> Option<&'a str> {
    front_matter(text, "name").or_else(|| file.file_name()?.to_str()?.split('.').next())
}

/// Levels of folders searched. A link can make a folder contain itself.
const MAX_DEPTH: u32 = 4;

/// The granted files under these folders, in the folders' order.
pub fn files_under(folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| walk(Path::new(folder), MAX_DEPTH)).collect()
}

fn walk(folder: &Path, depth: u32) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.sort_by_key(fs::DirEntry::file_name);
    entries
        .into_iter()
        .flat_map(|entry| match entry.file_type() {
            Ok(kind) if kind.is_dir() && depth > 1 => walk(&entry.path(), depth - 1),
            _ => vec![entry.path()],
        })
        .collect()
}

/// What the first Markdown role of this name pins.
pub fn pinned_in_markdown(folders: &[&str], role: &str) -> ModelChoice {
    let pinned = files_under(folders).into_iter().find_map(|file| {
        let text = fs::read_to_string(&file).ok()?;
        name_of(&text, &file)?.eq_ignore_ascii_case(role.trim()).then(|| ModelChoice {
            model: front_matter(&text, "model").filter(|&model| model != "inherit").map(str::to_owned),
            effort: front_matter(&text, "effort").map(Effort::from_name),
        })
    });
    pinned.unwrap_or(ModelChoice::UNNAMED)
}

/// A one-line value of the front matter. A YAML parser is not used, because descriptions often have bare colons, which
/// would make it reject the whole role.
pub fn front_matter<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let yaml = subwarden_front_matter::split(text.trim_start_matches('\u{feff}').trim_start())?.yaml;
    let value = yaml.lines().find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}
