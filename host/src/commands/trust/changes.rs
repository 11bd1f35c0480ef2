//! What has changed in a project since the user last trusted it.

use std::io::{self, Write};

use similar::{ChangeTag, TextDiff};
use subwarden_config::project_files::SETTINGS;
use subwarden_engine::text::escape_line;
use subwarden_store::Reviewed;

use crate::commands::HEADING;

pub fn print(out: &mut impl Write, earlier: &Reviewed, now: &Reviewed) -> io::Result<()> {
    let mut lines = Vec::new();
    let diff = TextDiff::from_lines(&earlier.settings, &now.settings);
    let changed = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
    lines.extend(changed.map(|line| format!("{SETTINGS}: {} {}", line.tag(), line.value())));

    for (name, new) in &now.components {
        let Some(old) = earlier.components.get(name).filter(|old| *old != new) else {
            lines.extend((!earlier.components.contains_key(name)).then(|| format!("{name} is new.")));
            continue;
        };
        if old.sha256 != new.sha256 {
            lines.push(format!(
                "{name}: {} ({:.12}) becomes {} ({:.12}).",
                old.version, old.sha256, new.version, new.sha256
            ));
        }
        let wider = new.beyond(old);
        lines.extend(wider.is_empty().then(|| format!("{name} asks for no further power.")));
        lines.extend(wider.iter().map(|power| format!("{name}: + {power}")));
        lines.extend(old.powers.difference(&new.powers).map(|power| format!("{name}: - {power}")));
    }
    for (path, digest) in now.packs.iter().filter(|&(path, digest)| earlier.packs.get(path) != Some(digest)) {
        let change = if earlier.packs.contains_key(path) { "has changed" } else { "is new" };
        lines.push(format!("{path} {change} ({digest:.12})."));
    }
    let gone = earlier.components.keys().filter(|name| !now.components.contains_key(*name));
    let gone = gone.chain(earlier.packs.keys().filter(|path| !now.packs.contains_key(*path)));
    lines.extend(gone.map(|name| format!("{name} is gone.")));

    if lines.is_empty() {
        return writeln!(out, "None of this has changed since you last trusted it.");
    }
    writeln!(out, "{HEADING}Since you last trusted it{HEADING:#}")?;
    lines.iter().try_for_each(|line| writeln!(out, "  {}", escape_line(line)))
}
