//! Finds the instructions of the commands and skills that a prompt names.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::setup::HOME;

/// Bytes at the start of a prompt in which names are looked for.
const SEARCHED_BYTES: usize = 2048;

/// Names that are looked up for one prompt. Each costs a few attempts to open a file.
const MAX_NAMES: usize = 4;

/// Bytes that are read of one skill.
const MAX_SKILL_BYTES: u64 = 256 << 10;

/// Returns the words of a prompt that may name a command or a skill: first those after a `/` or `$`, and then those
/// that have a hyphen or stand next to the word "skill". The gate policy decides whether the user asked for one.
pub fn possible_names(prompt: &str) -> Vec<&str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-_:/$.".contains(c);
    let words = prompt[..prompt.floor_char_boundary(SEARCHED_BYTES)].split(|c| !is_part(c));
    let words: Vec<_> = words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| !word.is_empty()).collect();
    let is_beside_skill = |at: usize| {
        [at.wrapping_sub(1), at + 1]
            .iter()
            .any(|&next| words.get(next).is_some_and(|word| word.eq_ignore_ascii_case("skill")))
    };
    let typed = words.iter().filter_map(|word| word.strip_prefix(['/', '$']));
    let spoken = words.iter().enumerate().filter(|&(at, word)| word.contains('-') || is_beside_skill(at));
    let mut names = Vec::new();
    for name in typed.chain(spoken.map(|(_, word)| *word)) {
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.contains(['/', '$', '.']);
        if is_plain && names.len() < MAX_NAMES && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// Reads the skill or command of this name from the first of `roots` that has it, and otherwise from a plugin in the
/// client's cache. A root is a folder that holds `skills`, and perhaps `commands`.
pub fn read(roots: &[&str], name: &str) -> Option<String> {
    let in_plugin = || {
        let (plugin, name) = name.split_once(':').map_or((None, name), |(plugin, name)| (Some(plugin), name));
        let plugins = folders_in(&Path::new(HOME).join("plugins/cache")).flat_map(|market| folders_in(&market));
        let plugins = plugins.filter(|folder| plugin.is_none_or(|plugin| folder.ends_with(plugin)));
        plugins.flat_map(|plugin| folders_in(&plugin).rev()).find_map(|version| read_in(&version, name))
    };
    roots.iter().find_map(|root| read_in(Path::new(root), name)).or_else(in_plugin)
}

fn read_in(root: &Path, name: &str) -> Option<String> {
    // A command in a subfolder is typed with the folder's name and a colon.
    let files = [format!("skills/{name}/SKILL.md"), format!("commands/{}.md", name.replace(':', "/"))];
    let mut bytes = Vec::new();
    files
        .iter()
        .find_map(|file| File::open(root.join(file)).ok())?
        .take(MAX_SKILL_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

fn folders_in(folder: &Path) -> std::vec::IntoIter<PathBuf> {
    let mut folders: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort();
    folders.into_iter()
}

#[cfg(test)]
mod tests {
    #[test]
    fn typed_names_come_first_and_paths_are_not_names() {
        let prompt = "use fan-out on /src/a-b.rs and ../x-y, with the deploy skill. Then /kit:ship or $fan-out.";
        assert_eq!(super::possible_names(prompt), ["kit:ship", "fan-out", "deploy", "Then"]);
    }
}
