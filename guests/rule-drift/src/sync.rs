//! Plans the edits that bring a project's managed blocks up to date.

use crate::block::{self, Block, State};
use crate::canon::{COPY_FOLDER, is_built_in};
use crate::markdown::BYTE_ORDER_MARK;
use crate::source::with_line_endings_of;
use crate::targets::{Target, Targets};
use crate::{Canon, Edit, Plan, Problem, Project};

pub fn sync(project: &Project, canon: &Canon) -> Plan {
    let targets = Targets::survey(project, canon, |_| {});
    let is_new_entry = |(path, target): (&String, &Target)| !path.starts_with(COPY_FOLDER) && target.text.is_none();
    // Until an instruction file points at them, the policy's other files would only be litter.
    let is_wanted = targets.is_adopted() || targets.files.iter().any(is_new_entry);
    // More often than not, the team's policy folder was just not named on this machine.
    let is_a_teams = |block: &Block| block.policy_version != block::NO_POLICY && !is_built_in(&block.policy_version);
    let drops_team_policy =
        is_built_in(canon.version()) && targets.files.values().flat_map(|target| &target.blocks).any(is_a_teams);
    let mut plan = Plan { edits: Vec::new(), problems: targets.problems };
    for (path, target) in targets.files {
        let text = target.text.as_deref().unwrap_or_default();
        let change = match canon.body_for(&path) {
            None => Ok(Some(remove(text, &target.blocks))),
            Some(body) if target.blocks.is_empty() => append(text, canon.version(), body).map(Some),
            Some(body) => Ok(update(text, &target.blocks, canon.version(), body)),
        };
        match change {
            Ok(None) => {}
            Ok(Some(Change { after, summary })) => plan.edits.push(Edit {
                needs_consent: drops_team_policy || (target.blocks.is_empty() && (target.text.is_some() || !is_wanted)),
                path,
                before: target.text.map(Vec::from),
                after: after.map(Vec::from),
                summary,
            }),
            Err(cause) => plan.problems.push(Problem::new(&path, cause)),
        }
    }
    plan
}

struct Change {
    after: Option<String>,
    summary: String,
}

fn append(text: &str, version: &str, body: &str) -> Result<Change, &'static str> {
    let content = text.trim_start_matches(BYTE_ORDER_MARK);
    let gap = match content.lines().next_back() {
        None => "",
        Some(_) if !content.ends_with('\n') => "\n\n",
        Some("") => "",
        Some(_) => "\n",
    };
    let after = text.to_owned() + &with_line_endings_of(text, &format!("{gap}{}\n", block::render(version, body)));
    if !block::find(&after).is_ok_and(|blocks| blocks.len() == 1) {
        return Err("it ends inside a code fence, so a managed block cannot be added");
    }
    Ok(Change { after: Some(after), summary: format!("add policy {version} in a managed block") })
}

fn update(text: &str, blocks: &[Block], version: &str, body: &str) -> Option<Change> {
    let stale: Vec<&Block> = blocks.iter().filter(|block| block.state(version, body) != State::Current).collect();
    let summary = if stale.iter().any(|block| block.is_edited()) {
        format!("restore policy {version}, discarding the edits inside the managed block")
    } else {
        format!("update the managed block from policy {} to {version}", stale.first()?.policy_version)
    };
    let rendered = block::render(version, body);
    Some(Change { after: Some(replace(text, stale, |old| with_line_endings_of(old, &rendered))), summary })
}

fn remove(text: &str, blocks: &[Block]) -> Change {
    let rest = replace(text, blocks, |_| String::new());
    let is_empty = rest.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty();
    Change { after: (!is_empty).then_some(rest), summary: "remove what is no longer part of the policy".into() }
}

fn replace<'a>(text: &str, blocks: impl IntoIterator<Item = &'a Block>, new: impl Fn(&str) -> String) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for block in blocks {
        result += &text[copied..block.span.start];
        result += &new(&text[block.span.clone()]);
        copied = block.span.end;
    }
    result + &text[copied..]
}
