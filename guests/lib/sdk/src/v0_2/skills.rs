//! Finds the instructions of the commands and skills that a prompt names.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::setup::HOME;

const PLUGIN_CACHE: &str = "plugins/cache";

/// Bytes at the start of a prompt in which names are looked for.
const SEARCHED_BYTES: usize = 2048;

/// Names that are looked up for one prompt. Each costs a few attempts to open a file.
const MAX_NAMES: usize = 5;

/// Bytes that are read of one skill.
const MAX_SKILL_BYTES: u64 = 256 << 10;

/// Returns the words of a prompt that may name a command or a skill, the likeliest first: those after a `/` or `$`,
/// those next to the word "skill", and those with a hyphen. The gate policy decides whether the user asked for one.
pub fn possible_names(prompt: &str) -> Vec<&str> {
    let prompt = &prompt[..prompt.floor_char_boundary(SEARCHED_BYTES)];
    // A command that opens the prompt may be in any script.
    let command = prompt.trim_start().strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next());
    let words = prompt.split(|c: char| !c.is_ascii_alphanumeric() && !"-_:/$.".contains(c));
    let words: Vec<_> = words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| !word.is_empty()).collect();
    let typed = words.iter().filter_map(|word| word.strip_prefix(['/', '$']));
    let is_skill = |word: &str| word.eq_ignore_ascii_case("skill");
    let before_skill = words.windows(2).filter(|pair| is_skill(pair[1])).map(|pair| pair[0]);
    let after_skill = words.windows(2).filter(|pair| is_skill(pair[0])).map(|pair| pair[1]);
    let hyphenated = words.iter().copied().filter(|word| word.contains('-') && !word.contains('.'));
    let mut names = Vec::new();
    for name in command.into_iter().chain(typed).chain(before_skill).chain(after_skill).chain(hyphenated) {
        if is_name(name) && names.len() < MAX_NAMES && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && !name.contains(['/', '\\', '$']) && !name.contains("..")
}

/// Reads the skill or command of this name from the first of `roots` that has it. A root is a folder that holds
/// `skills`, and perhaps `commands`.
pub fn read(roots: &[&str], name: &str) -> Option<String> {
    roots.iter().find_map(|root| read_in(Path::new(root), name))
}

/// Reads `NAME` or `PLUGIN:NAME` from the latest version of a plugin in the client's cache.
pub fn read_in_plugins(name: &str) -> Option<String> {
    let (plugin, name) = name.split_once(':').map_or((None, name), |(plugin, name)| (Some(plugin), name));
    let plugins = folders_in(&Path::new(HOME).join(PLUGIN_CACHE)).flat_map(|market| folders_in(&market));
    plugins
        .filter(|folder| plugin.is_none_or(|plugin| folder.ends_with(plugin)))
        .find_map(|plugin| read_in(&latest_version(&plugin)?, name))
}

/// The name and the folder of a plugin in the client's cache, from its id `NAME@MARKET`.
pub fn cached_plugin(id: &str) -> Option<(String, String)> {
    let (name, market) = id.split_once('@').filter(|(name, market)| is_name(name) && is_name(market))?;
    let folder = latest_version(&Path::new(HOME).join(PLUGIN_CACHE).join(market).join(name))?;
    Some((name.into(), folder.to_str()?.into()))
}

/// A version may be a commit's hash, so only the time shows which is the latest.
fn latest_version(plugin: &Path) -> Option<PathBuf> {
    folders_in(plugin).max_by_key(|version| fs::metadata(version).and_then(|it| it.modified()).ok())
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
        assert_eq!(super::possible_names("/审查 /spec.run /../x"), ["审查", "spec.run"]);
    }
}
