//! Implements the `rule-checker` world, and the `policy` world for the warning at the start of a session.

use std::path::Path;

use serde::Deserialize;
use subwarden_sdk::roles::{Role, RoleFile};
use subwarden_sdk::v0_2::rules::{self as wit, Checked, Listing, Owner, Pin, Review, RoleBook, RuleChecker};
use subwarden_sdk::v0_2::{Call, Effect, Environment, EventBody, Failure, Nothing, Policy, SessionSource};

use crate::roles::{self, Permissions, Rendered};
use crate::{Edit, Finding, PolicyBundle, Problem, Project, Severity, source};

subwarden_sdk::v0_2::export_policy!(RuleDrift, "../manifest.toml");
subwarden_sdk::v0_2::export_rule_checker!(RuleDrift);

const PROJECT: &str = "/project";
const USER: &str = "/user";
const POLICY: &str = "/configured/policy_folder";

pub struct RuleDrift;

#[derive(Deserialize)]
pub struct Settings {
    policy_folder: String,
    known_models: Vec<String>,
    warn_at_start: bool,
}

impl Policy for RuleDrift {
    type Settings = Settings;
    type State = Nothing;

    fn decide(call: &Call<Settings>, _: &Nothing) -> Result<Vec<Effect>, Failure> {
        let is_session_start =
            matches!(call.event.body, EventBody::SessionStarted(SessionSource::Fresh | SessionSource::Resumed));
        if !is_session_start || !call.settings.warn_at_start {
            return Ok(Vec::new());
        }
        let team_version = load_bundle(&call.settings).ok().filter(|_| !call.settings.policy_folder.is_empty());
        let team_version = team_version.as_ref().map(PolicyBundle::version);
        let warning = crate::quick_check(Path::new(PROJECT), &call.session.startup_files, team_version);
        Ok(warning.map(|text| Effect::warn("stale-rules", text)).into_iter().collect())
    }
}

impl RuleChecker for RuleDrift {
    fn describe() -> Vec<(String, String)> {
        crate::rules().into_iter().map(|(id, description)| (id.into(), description.into())).collect()
    }

    fn check(listing: Listing, environment: Environment) -> Result<Checked, Failure> {
        let report = crate::check(&project(listing), &load_bundle(&environment.settings()?)?);
        let review = review(report.findings, report.problems, Vec::new());
        Ok(Checked { review, policy_version: report.policy_version, files: report.files_checked })
    }

    fn sync(listing: Listing, environment: Environment) -> Result<Review, Failure> {
        let plan = crate::sync(&project(listing), &load_bundle(&environment.settings()?)?);
        Ok(review(Vec::new(), plan.problems, plan.edits))
    }

    fn inventory(listing: Listing) -> (Vec<wit::Instruction>, Vec<wit::Problem>) {
        let listed = |found: crate::Instruction| wit::Instruction {
            class: found.class.name().into(),
            path: found.path,
            line: found.line,
            text: found.text,
        };
        let (instructions, problems) = crate::inventory(&project(listing));
        (instructions.into_iter().map(listed).collect(), problems.into_iter().map(problem).collect())
    }

    fn publish(version: String, _: Environment) -> Result<Review, Failure> {
        Ok(match crate::publish(Path::new(POLICY), &version) {
            Ok(plan) => review(Vec::new(), plan.problems, plan.edits),
            Err(problem) => review(Vec::new(), vec![problem], Vec::new()),
        })
    }

    fn read_roles(owner: Owner, clients: Vec<String>) -> Result<RoleBook, wit::Problem> {
        let (root, path) = (Path::new(if owner == Owner::User { USER } else { PROJECT }), roles::Book::of(owner).path);
        let (written, misspelled) = (source::read(root, path).map_err(problem)?, path.replace(".yaml", ".yml"));
        if written.is_none() && root.join(&misspelled).exists() {
            return Err(problem(Problem::new(&misspelled, format!("rename it to {path}"))));
        }
        let defined = roles::parse(written.as_deref().unwrap_or(roles::STARTER));
        let defined = defined.map_err(|Problem { cause, .. }| problem(Problem::new(path, cause)))?;
        if let Some(pin) = defined.iter().flat_map(|role| &role.models).find(|pin| !clients.contains(&pin.client)) {
            let cause = format!("there is no client {:?}; the known clients are: {}", pin.client, clients.join(", "));
            return Err(problem(Problem::new(path, cause)));
        }
        let for_client = |client: String| {
            let roles = defined.iter().map(|role| {
                let pin = role.models.iter().find(|pin| pin.client == client);
                Role {
                    name: role.name.clone(),
                    purpose: role.purpose.clone(),
                    instructions: role.instructions.clone(),
                    read_only: role.permissions == Permissions::ReadOnly,
                    model: pin.and_then(|pin| pin.model.clone()),
                    effort: pin.and_then(|pin| pin.effort.clone()),
                }
            });
            let roles = roles.collect();
            (client, roles)
        };
        let starter = written.is_none().then(|| roles::STARTER.into());
        Ok(RoleBook { path: path.into(), starter, roles: clients.into_iter().map(for_client).collect() })
    }

    fn review_roles(
        owner: Owner,
        rendered: Vec<RoleFile>,
        existing: Vec<(String, Vec<u8>)>,
        pins: Vec<Pin>,
        environment: Environment,
    ) -> Result<Review, Failure> {
        let Settings { known_models, .. } = environment.settings()?;
        let rendered: Vec<_> =
            rendered.into_iter().map(|RoleFile { path, content }| Rendered { path, content }).collect();
        let (mut findings, plan) = roles::plan(roles::Book::of(owner), &rendered, &existing);
        findings.extend(
            pins.iter()
                .filter_map(|pin| roles::check_pin(&pin.path, &pin.text, &pin.model, [&pin.catalog, &known_models])),
        );
        Ok(review(findings, plan.problems, plan.edits))
    }
}

fn project(Listing { files, links, clients, exempt_roles }: Listing) -> Project {
    Project { root: PROJECT.into(), files, links: links.into_iter().collect(), clients, exempt_roles }
}

fn load_bundle(settings: &Settings) -> Result<PolicyBundle, Failure> {
    match settings.policy_folder.trim() {
        "" => Ok(PolicyBundle::built_in()),
        folder => PolicyBundle::from_folder(Path::new(POLICY))
            .map_err(|problem| Failure::BadSettings(format!("in the policy folder {folder}, {problem}"))),
    }
}

fn problem(Problem { path, cause }: Problem) -> wit::Problem {
    wit::Problem { path, cause }
}

fn review(findings: Vec<Finding>, problems: Vec<Problem>, edits: Vec<Edit>) -> Review {
    let finding = |Finding { rule, severity, path, line, columns, source_line, message, suggestion }| wit::Finding {
        rule: rule.into(),
        is_error: severity == Severity::Error,
        path,
        line,
        columns,
        source_line,
        message,
        suggestion,
    };
    let edit = |Edit { path, before, after, summary, needs_consent }| wit::Edit {
        path,
        before,
        after,
        summary,
        needs_consent,
    };
    Review {
        findings: findings.into_iter().map(finding).collect(),
        problems: problems.into_iter().map(problem).collect(),
        edits: edits.into_iter().map(edit).collect(),
    }
}
