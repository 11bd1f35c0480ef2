//! Finds the packs that the configuration names.

mod format;

use crate::rules::{self, Origin, RuleSet};
use crate::{SourceFolder, files};

/// The name and text of each file in `packs/`.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

pub fn read(names: &[String], folders: &[SourceFolder], problems: &mut Vec<String>) -> Vec<RuleSet> {
    let distinct = names.iter().enumerate().filter(|(at, name)| !names[..*at].contains(name));
    distinct.filter_map(|(_, name)| load(name, folders).map_err(|problem| problems.push(problem)).ok()).collect()
}

fn load(name: &str, folders: &[SourceFolder]) -> Result<RuleSet, String> {
    // Validate the name first, because it becomes part of a path.
    rules::id(name).map_err(|cause| format!("router.packs: {cause}"))?;
    let origin = |file, in_project| Origin { name: name.into(), file, in_project, ..Origin::default() };
    for folder in folders {
        // Ignore the case of the file name on every system, to behave as macOS and Windows do.
        let wanted = format!("{name}.toml");
        let spellings = files::names(&folder.path).into_iter().filter(|found| found.eq_ignore_ascii_case(&wanted));
        let found = spellings.max_by_key(|found| *found == wanted).unwrap_or(wanted);
        let file = format!("{}/{found}", folder.label);
        let skipped = |cause: String| files::skipped(&file, &cause);
        if let Some(text) = files::text(&folder.path.join(found)).map_err(skipped)? {
            return format::compile(&text, origin(Some(file.clone()), folder.in_project)).map_err(skipped);
        }
    }
    let Some((_, text)) = BUILT_IN.iter().find(|(built_in, _)| *built_in == name) else {
        let known: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
        return Err(format!("router.packs: there is no pack named `{name}` (built in: {})", known.join(", ")));
    };
    format::compile(text, origin(None, false)).map_err(|cause| files::skipped(&format!("the pack {name}"), &cause))
}
