//! Finds the files that an instruction file brings into an agent's context.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Tag, TagEnd, TextMergeStream};

use crate::markdown;

/// The usual name of a full delegation policy, which instruction files tell the agent to read.
const POLICY_NAME: &str = "SUBAGENTS.md";

/// A line with one of these words tells the agent to act on the file that it names.
const PLAYBOOK_WORDS: [&str; 9] = ["follow", "obey", "read", "playbook", "segui", "leggi", "遵循", "遵守", "阅读"];

/// The folder of the skill that this file defines, with its final `/`.
pub fn skill_folder(path: &str) -> Option<String> {
    path.strip_suffix("SKILL.md").map(String::from)
}

/// Returns the file's `@` imports, any policy file that it names, and the files that it names within its own skill.
/// If the file `has_rules`, the playbooks that it tells the agent to follow are among them too.
pub fn of(path: &str, text: &str, skill: Option<&str>, has_rules: bool) -> Vec<String> {
    let pointers: Vec<_> = text.lines().filter(|line| has_rules && points_to_playbook(line)).collect();
    let worth_parsing = text.contains(".md")
        && (skill.is_some() || text.contains('@') || text.contains(POLICY_NAME) || !pointers.is_empty());
    if !worth_parsing {
        return Vec::new();
    }
    let mut found = Vec::new();
    for name in names(text) {
        if let Some(import) = name.import {
            found.extend(resolve(path, &import));
        } else if let Some(skill) = skill {
            // A path in a skill may be relative to the skill's folder or to the file, so try both.
            let candidates = [resolve(path, &name.text), resolve(skill, &name.text)];
            found.extend(candidates.into_iter().flatten().filter(|reference| reference.starts_with(skill)));
        } else if name.text.rsplit('/').next() == Some(POLICY_NAME) {
            found.extend(resolve(path, &name.text));
        } else if !name.text.ends_with("README.md") && pointers.iter().any(|line| line.contains(&name.text)) {
            // People write such a path from the file, or from the project's root.
            found.extend([resolve(path, &name.text), resolve("", &name.text)].into_iter().flatten());
        }
    }
    found
}

fn points_to_playbook(line: &str) -> bool {
    let is_pointer = |word: &str| {
        PLAYBOOK_WORDS.iter().any(|it| if it.is_ascii() { word.eq_ignore_ascii_case(it) } else { word.contains(it) })
    };
    line.contains(".md") && line.split(|c: char| !c.is_alphabetic()).any(is_pointer)
}

/// Whether the file at `path` imports `other` directly.
pub fn imports(path: &str, text: &str, other: &str) -> bool {
    names(text).into_iter().filter_map(|name| resolve(path, &name.import?)).any(|import| import == other)
}

/// The name of a Markdown file.
struct Name {
    text: String,
    /// The imported path, if the name is an `@` import. An `@` inside code does not import anything.
    import: Option<String>,
}

fn names(text: &str) -> Vec<Name> {
    let mut names = Vec::new();
    let mut in_code_block = false;
    for event in TextMergeStream::new(markdown::events(text).map(|(event, _)| event)) {
        let (words, is_prose) = match event {
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                in_code_block = !in_code_block;
                continue;
            }
            Event::Text(words) if !in_code_block => (words, true),
            Event::Code(words) => (words, false),
            Event::Start(Tag::Link { dest_url, .. }) => {
                (percent_decode_str(&dest_url).decode_utf8_lossy().into_owned().into(), false)
            }
            _ => continue,
        };
        // A link or a code span may be a single name that contains spaces. In an import, spaces are escaped.
        let whole = (!is_prose && words.contains(' ')).then_some(&*words);
        let mut after_backslash = false;
        let ends_word = |c: char| !std::mem::replace(&mut after_backslash, c == '\\') && c.is_whitespace();
        for word in words.split(ends_word).chain(whole) {
            let word = word.split('#').next().unwrap_or(word);
            let word = word.trim_start_matches('(').trim_end_matches([',', '.', ';', ':', ')', '。', '，']);
            if word.ends_with(".md") {
                let import = word.strip_prefix('@').filter(|_| is_prose).map(|path| path.replace("\\ ", " "));
                names.push(Name { text: word.into(), import });
            }
        }
    }
    names
}

/// Resolves `reference` relative to the file `from`. Returns `None` if it leads out of the project.
pub fn resolve(from: &str, reference: &str) -> Option<String> {
    if reference.starts_with(['/', '~']) || reference.contains([':', '\\', '\0']) {
        return None;
    }
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in reference.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}
