//! Adds context when a session starts: the packs' bootstraps, and `AGENTS.md` if the client does not load it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use subwarden_language::with_line_feeds;
use subwarden_sdk::v0_2::Effect;

use crate::Call;
use crate::mounts::{Mount, Mounts};

const AGENTS_MD: &str = "AGENTS.md";

/// Bytes that the host adds to each text: its signature and a line feed.
const SIGNATURE_BYTES: usize = 40;

/// The most bytes read from an instruction file, even if the client accepts more.
const MAX_FILE_BYTES: u64 = 256 << 10;

pub fn effects(call: &Call, mounts: &Mounts) -> Vec<Effect> {
    let startup = mounts.index().and_then(|index| index.startup()).unwrap_or_default();
    let mut remaining_bytes = call.session.client.max_context_bytes as usize;
    let mut effects = Vec::new();
    for bootstrap in startup.bootstraps {
        if let Some(left) = remaining_bytes.checked_sub(bootstrap.len() + SIGNATURE_BYTES) {
            remaining_bytes = left;
            effects.push(Effect::instruct("bootstrap", bootstrap));
        }
    }
    if !call.settings.load_agents_md {
        return effects;
    }

    let candidates =
        mounts.upward().map(|folder| (folder, true)).chain(mounts.fallback().map(|folder| (folder, false)));
    let found = candidates.into_iter().find_map(|(folder, is_upward)| {
        let text = read(&folder.path.join(AGENTS_MD)).transpose()?;
        Some((folder, is_upward, text))
    });
    let fallback = &call.settings.fallback_root;
    match found {
        Some((folder, true, Ok(text))) if client_loads(call, &folder, &text) || client_falls_back(call, mounts) => {}
        Some((_, _, Ok(text))) if text.trim().is_empty() => {}
        Some((folder, _, Ok(text))) => {
            effects.extend(agents_md_effects(&shown_path(&folder), text.trim(), remaining_bytes))
        }
        Some((folder, _, Err(error))) => {
            let text = format!("{} cannot be read ({}).", shown_path(&folder), error.kind());
            effects.push(Effect::warn("agents-md-unreadable", text));
        }
        None if startup.expects_agents_md || !fallback.is_empty() => {
            let also = if fallback.is_empty() { String::new() } else { format!(", nor in {fallback}") };
            let text = format!("There is no {AGENTS_MD} in or above the working folder{also}.");
            effects.push(Effect::warn("agents-md-missing", text));
        }
        None => {}
    }
    effects
}

fn read(path: &Path) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(with_line_feeds(&String::from_utf8_lossy(&bytes)).into())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn client_loads(call: &Call, folder: &Mount, text: &str) -> bool {
    let own_files = &call.session.client.instruction_files;
    if own_files.iter().any(|name| name == AGENTS_MD) {
        // Clients look no higher than the project's root.
        return call.session.project.as_ref().is_none_or(|root| is_within(folder.host_path, root));
    }
    // Teams make the client's own file a link to AGENTS.md, or import it there.
    let imports = |own: &str| own.split_whitespace().any(|word| matches!(word, "@AGENTS.md" | "@./AGENTS.md"));
    own_files.iter().filter_map(|name| read(&folder.path.join(name)).ok()?).any(|own| own == text || imports(&own))
}

/// Some clients load `AGENTS.md` only where they find no file of their own.
fn client_falls_back(call: &Call, mounts: &Mounts) -> bool {
    let client = &call.session.client;
    let has_own = |folder: Mount| client.instruction_files.iter().any(|name| folder.path.join(name).exists());
    client.fallback_instructions.as_deref() == Some(AGENTS_MD) && !mounts.upward().any(has_own)
}

/// Compares strings instead of paths, because the host may use a different separator from the sandbox.
fn is_within(folder: &str, root: &str) -> bool {
    let rest = folder.strip_prefix(root.trim_end_matches(['/', '\\']));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}

fn shown_path(folder: &Mount) -> String {
    let separator = if folder.host_path.contains('\\') { '\\' } else { '/' };
    format!("{}{separator}{AGENTS_MD}", folder.host_path.trim_end_matches(separator))
}

fn agents_md_effects(path: &str, text: &str, remaining_bytes: usize) -> Vec<Effect> {
    let remaining_bytes = remaining_bytes.saturating_sub(SIGNATURE_BYTES);
    let whole = format!("The project's instructions, from {path}:\n\n{text}");
    if whole.len() <= remaining_bytes {
        return vec![Effect::instruct("agents-md", whole)];
    }
    let heading =
        format!("The project's instructions, from {path}. They were cut to fit: read the file for the rest.\n\n");
    let fitting = &text[..text.floor_char_boundary(remaining_bytes.saturating_sub(heading.len()))];
    // Half a rule can mean the opposite of the whole rule, so cut at a line break if there is one nearby.
    let kept = fitting.rsplit_once('\n').map(|(lines, _)| lines).filter(|lines| lines.len() > fitting.len() / 2);
    let kept = kept.unwrap_or(fitting);
    vec![
        Effect::instruct("agents-md", heading + kept),
        Effect::warn("agents-md-cut", format!("{path} was cut to its first {} bytes to fit this client.", kept.len())),
    ]
}
