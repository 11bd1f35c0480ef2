//! Plans the edits that bring a project's managed blocks up to date.

use crate::block::{self, Block};
use crate::bundle::{COPY_FOLDER, is_built_in};
use crate::editor::{self, Change};
use crate::targets::{Target, Targets};
use crate::{Edit, Plan, PolicyBundle, Problem, Project};

pub fn sync(project: &Project, bundle: &PolicyBundle) -> Plan {
    let targets = Targets::scan(project, bundle, |_| {});
    let is_new_entry = |(path, target): (&String, &Target)| !path.starts_with(COPY_FOLDER) && target.text.is_none();
    // The policy's other files are useful only once an instruction file refers to them.
    let is_wanted = targets.is_adopted() || targets.files.iter().any(is_new_entry);
    // Replacing a team's policy with the built-in one needs consent, because the usual cause is that
    // `policy_folder` is not set on this machine.
    let is_team_policy =
        |block: &Block| block.policy_version != block::NO_POLICY && !is_built_in(&block.policy_version);
    let drops_team_policy =
        is_built_in(bundle.version()) && targets.files.values().flat_map(|target| &target.blocks).any(is_team_policy);
    let mut plan = Plan { edits: Vec::new(), problems: targets.problems };
    for (path, target) in targets.files {
        let text = target.text.as_deref().unwrap_or_default();
        let change = match bundle.body_for(&path) {
            None => Ok(Some(editor::remove(text, &target.blocks))),
            Some(body) => editor::install(text, &target.blocks, bundle.version(), body),
        };
        match change {
            Ok(None) => {}
            Ok(Some(Change { after, summary })) => plan.edits.push(Edit {
                needs_consent: drops_team_policy
                    || target.blocks.iter().any(Block::is_edited)
                    || (target.blocks.is_empty() && (target.text.is_some() || !is_wanted)),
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
