//! Plans the edits that bring a project's managed blocks up to date.

use crate::block::{self, Block};
use crate::canon::{COPY_FOLDER, is_built_in};
use crate::editor::{self, Change};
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
            None => Ok(Some(editor::remove(text, &target.blocks))),
            Some(body) => editor::install(text, &target.blocks, canon.version(), body),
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
