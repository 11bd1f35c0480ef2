//! Finds and reads the installed skills.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::derive::without_prefix;
use crate::{SourceFolder, files, front_matter};

/// The most folder levels searched for a `SKILL.md`. A limit is needed because symlinks can form a cycle.
const MAX_DEPTH: usize = 4;

/// The most folders visited under one source, which also limits the number of skills from it.
const MAX_FOLDERS: usize = 10_000;

/// The most skills in total, because records are numbered with 16 bits.
const MAX_SKILLS: usize = 20_000;

/// The Agent Skills format sets this limit.
const MAX_NAME_CHARS: usize = 64;

/// The most characters of a description that are used. This is twice what the format allows.
const MAX_DESCRIPTION_CHARS: usize = 2048;

/// The model may take a skill that contains one of these words as permission to start subagents.
const DELEGATION_WORDS: [&str; 9] =
    ["subagent", "sub-agent", "sottoagent", "orchestr", "delega", "spawn", "parallel agent", "子代理", "子智能体"];

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub file: String,
    pub in_project: bool,
    #[serde(skip)]
    pub is_native: bool,
    /// False if only the user may invoke it.
    pub routable: bool,
    pub orchestrates: bool,
}

impl Skill {
    /// Whether a hint may name this skill. A skill that the client does not load is named by its path,
    /// so the path must be free of markup.
    pub fn can_be_named(&self) -> bool {
        let is_plain = |c: char| c.is_alphanumeric() || "-_./~ ".contains(c);
        self.routable && (self.is_native || files::composed(self.file.clone()).chars().all(is_plain))
    }
}

/// Skills by their lower-case names.
pub type Skills = BTreeMap<String, Skill>;

pub fn read(folders: &[SourceFolder], problems: &mut Vec<String>) -> Skills {
    let mut skills = Skills::new();
    for folder in folders {
        let mut walk = Walk { source: folder, visited: 0, skills: &mut skills, problems };
        walk.enter(&folder.path, folder.label.trim_end_matches('/'), MAX_DEPTH);
        if walk.is_full() {
            problems.push(format!("{} has too many folders or skills; the rest were skipped", folder.label));
        }
    }
    skills
}

struct Walk<'a> {
    source: &'a SourceFolder,
    visited: usize,
    skills: &'a mut Skills,
    problems: &'a mut Vec<String>,
}

impl Walk<'_> {
    fn is_full(&self) -> bool {
        self.visited >= MAX_FOLDERS || self.skills.len() >= MAX_SKILLS
    }

    fn enter(&mut self, folder: &Path, label: &str, depth: usize) {
        for name in files::names(folder).iter().filter(|name| !matches!(name.as_str(), ".git" | "node_modules")) {
            if self.is_full() {
                return;
            }
            self.visited += 1;
            let (folder, label) = (folder.join(name), format!("{label}/{name}"));
            let file = format!("{label}/SKILL.md");
            let text = files::text(&folder.join("SKILL.md"));
            let parse = |text: &str| parse(text, name, &file, self.source);
            let read = |text: String| subwarden_lookalikes::parse(&text, parse, std::convert::identity);
            match text.and_then(|text| text.map(read).transpose()) {
                // A skill's subfolders contain its own files, so they are not searched for more skills.
                Ok(Some(skill)) => drop(self.skills.entry(skill.name.to_lowercase()).or_insert(skill)),
                Ok(None) if depth > 1 => self.enter(&folder, &label, depth - 1),
                Ok(None) => {}
                Err(cause) => self.problems.push(files::skipped(&file, &cause)),
            }
        }
    }
}

fn parse(text: &str, folder_name: &str, file: &str, source: &SourceFolder) -> Result<Skill, String> {
    let (fields, body) = front_matter::parse(text)?;
    let field = |key: &str| fields.get(key).map(|value| value.trim()).filter(|value| !value.is_empty());
    let name = files::composed(field("name").unwrap_or(folder_name).into());
    let name = match &source.plugin {
        Some(plugin) if !name.contains(':') => format!("{plugin}:{name}"),
        _ => name,
    };
    // The name is the only part of a skill that a hint shows to the model, so it must not contain markup.
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.: ".contains(c));
    if !is_plain
        || !name.contains(char::is_alphanumeric)
        || without_prefix(&name).chars().count() > MAX_NAME_CHARS
        || name.chars().count() > 2 * MAX_NAME_CHARS
    {
        return Err(format!(
            "its name must be at most {MAX_NAME_CHARS} letters, digits, spaces, `-`, `_`, `.` and `:`"
        ));
    }
    let description = field("description").ok_or("it has no description")?;
    let words: Vec<_> =
        description.split_whitespace().chain(field("when_to_use").unwrap_or("").split_whitespace()).collect();
    let everything = format!("{name} {description} {body}").to_ascii_lowercase();
    Ok(Skill {
        name,
        description: words.join(" ").chars().take(MAX_DESCRIPTION_CHARS).collect(),
        file: file.into(),
        in_project: source.in_project,
        is_native: source.is_native,
        routable: !field("disable-model-invocation").is_some_and(|value| value.eq_ignore_ascii_case("true")),
        orchestrates: DELEGATION_WORDS.iter().any(|word| everything.contains(word)),
    })
}
