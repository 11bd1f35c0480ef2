//! The parts of the manual that repeat what the components declare.

use std::time::{Duration, Instant};

use subwarden::components::Adapter;
use subwarden::wit::{Control, Strength};

use crate::support::{User, assert_has, files_in, fixture};

fn page(name: &str) -> String {
    std::fs::read_to_string(fixture("../docs").join(name)).unwrap()
}

#[test]
fn the_table_of_clients_equals_the_adapters_declarations() {
    let user = User::new();
    let host = user.host();
    let describe =
        |client| Adapter::start(&host, client, Instant::now() + Duration::from_secs(60)).unwrap().describe().unwrap();
    let profiles: Vec<_> = host.registry.clients().map(|(_, role)| (&role.client, describe(&role.client))).collect();
    let mut table = format!(
        "| Control |{}\n|---|---|---|---|\n",
        profiles.iter().map(|(client, _)| format!(" `{client}` |")).collect::<String>()
    );
    for (control, label) in [
        (Control::Spawn, "Whether and how many children start"),
        (Control::Nesting, "Nesting"),
        (Control::History, "Forks of the conversation"),
        (Control::Retry, "Model and effort of a retry"),
        (Control::TaskMessage, "Wording and size of a task"),
        (Control::FollowUp, "Restarts of finished children"),
        (Control::Workflow, "Whether a workflow runs"),
        (Control::WorkflowChildren, "A workflow's children"),
        (Control::SkillChildren, "Children that a skill starts"),
        (Control::ToolUse, "A child's tool calls"),
        (Control::ReportRework, "Sending a report back"),
        (Control::ReportReplacement, "Replacing a report"),
    ] {
        table += &format!("| {label} |");
        for (_, profile) in &profiles {
            let declared = profile.capabilities.iter().find(|capability| capability.control == control);
            let strength = match declared.map_or(Strength::Absent, |capability| capability.strength) {
                Strength::Enforced => "enforced",
                Strength::Advised => "advised",
                Strength::Audited => "audited",
                Strength::Absent => "none",
            };
            let note = declared.and_then(|capability| capability.note.as_ref()).map(|note| format!(". {note}"));
            table += &format!(" {strength}{} |", note.unwrap_or_default());
        }
        table += "\n";
    }
    assert_has(&page("clients.md"), &format!("\n{table}\n"));
}

#[test]
fn the_configuration_page_shows_every_key_with_its_default() {
    let text = page("configuration.md");
    let example = text.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let (bare, documented) = (User::new(), User::new().with_config(example));
    let (host, other) = (bare.host(), documented.host());
    let (defaults, read) = (host.config(None), other.config(None).strict().unwrap());
    for component in host.registry.all() {
        assert_eq!(read.json_for(component), defaults.json_for(component));
    }
    for key in host.registry.schemas().flat_map(|schema| schema.keys.keys()) {
        assert_has(example, &format!("\n{key} = "));
    }
}

#[test]
fn each_security_promise_names_tests_that_exist() {
    let sources = files_in(&fixture("../tests")).into_iter().filter_map(|file| std::fs::read_to_string(file).ok());
    let (sources, text) = (sources.collect::<String>(), page("../SECURITY.md"));
    let rows = text.lines().filter(|line| line.starts_with('|'));
    let named: Vec<_> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    assert!(named.len() > 10);
    named.iter().for_each(|test| assert!(sources.contains(&format!("#[test]\nfn {test}(")), "{test}"));
}
