//! The manual: its commands run, and what it repeats of the product is so.

use std::time::{Duration, Instant};

use pulldown_cmark::{Event, Parser, Tag};
use subwarden_runtime::Adapter;
use subwarden_world::{Control, Strength};

use crate::support::codex::Codex;
use crate::support::manual::{blocks, page, pages};
use crate::support::{User, assert_has, files_under, fixture, succeed};

#[test]
fn the_table_of_clients_equals_the_adapters_declarations() {
    let user = User::new();
    let host = user.host();
    let describe =
        |client| Adapter::start(&host, client, Instant::now() + Duration::from_secs(60)).unwrap().describe().unwrap();
    let profiles: Vec<_> = host.registry.clients().map(|(_, role)| (&role.client, describe(&role.client))).collect();
    let mut table = format!(
        "| Control |{}\n|---|---|---|---|---|---|\n",
        profiles.iter().map(|(client, _)| format!(" `{client}` |")).collect::<String>()
    );
    for (control, label) in [
        (Control::Spawn, "Whether and how many subagents start"),
        (Control::Nesting, "Nesting"),
        (Control::History, "Forks of the conversation"),
        (Control::Retry, "Model and effort of a retry"),
        (Control::TaskMessage, "Wording and size of a task"),
        (Control::FollowUp, "Restarts of finished subagents"),
        (Control::Workflow, "Whether a workflow runs"),
        (Control::WorkflowChildren, "A workflow's subagents"),
        (Control::SkillChildren, "Subagents that a skill starts"),
        (Control::ToolUse, "A subagent's tool calls"),
        (Control::ReportRework, "Sending a report back"),
        (Control::ReportReplacement, "Replacing a report"),
        (Control::Ask, "Asking you before a call runs"),
        (Control::Halt, "Ending a running subagent"),
        (Control::LiveUsage, "A subagent's tokens and cost"),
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
    assert_has(&page("docs/clients.md"), &format!("\n{table}\n"));
}

#[test]
fn the_configuration_page_shows_every_key_with_its_default() {
    let example = &blocks("docs/configuration.md", "toml")[0];
    let (bare, documented) = (User::new(), User::new().with_config(example));
    let (host, other) = (bare.host(), documented.host());
    let (defaults, read) = (host.config(None), other.config(None).strict().unwrap());
    for component in host.registry.all() {
        assert_eq!(read.json_for(&component.manifest), defaults.json_for(&component.manifest));
    }
    for key in host.registry.schemas().flat_map(|schema| schema.keys.keys()) {
        assert_has(example, &format!("\n{key} = "));
    }
}

#[test]
fn each_security_promise_names_tests_that_exist() {
    let sources = files_under(&fixture("../tests")).into_iter().filter_map(|file| std::fs::read_to_string(file).ok());
    let (sources, text) = (sources.collect::<String>(), page("SECURITY.md"));
    let rows = text.lines().filter(|line| line.starts_with('|'));
    let named: Vec<_> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    assert!(named.len() > 10);
    named.iter().for_each(|test| assert!(sources.contains(&format!("]\nfn {test}(")), "{test}"));
}

/// Someone with Codex, its logs of the incident, and a project with a contract and a stale rule.
fn reader() -> User {
    let mut user = User::new();
    user.copy("incident/sessions", ".codex/sessions");
    user.copy("incident", "my project/fixtures/incident");
    user.copy("contracts", "my project/.subwarden/contracts");
    std::fs::remove_file(user.project.join(".subwarden/contracts/shell-commands.txt")).unwrap();
    user.put("AGENTS.md", "# Rules\n\nUse subagents liberally.\n");
    user.link_binary(".local/bin");
    Codex::with_id(&user, "01a0c33c").spawn("review_docs").assert_denied_by("no-opt-in");
    user
}

/// These build or fetch, which the tests of the release, the plugin tutorial and `.ci/run` do.
const BUILDING: [&str; 8] =
    ["cargo ", "npm ", "rustup ", "scripts/", ".ci/run", "sha256sum ", "git clone ", "pre-commit "];

#[test]
fn the_commands_of_each_page_run_in_their_order() {
    let mut count = 0;
    // That page needs a registry, so `clients::distribution` runs it.
    for name in pages().into_iter().filter(|name| name != "docs/sharing.md") {
        let user = reader();
        for block in blocks(&name, "sh").iter().filter(|block| !BUILDING.iter().any(|command| block.contains(command)))
        {
            for line in block.lines() {
                let ran = user.shell(line);
                // 1 is for findings, which only we have.
                assert!(
                    ran.code == Some(0) || (ran.code == Some(1) && line.starts_with("subwarden ")),
                    "{name}: {line}: {ran:#?}"
                );
                count += 1;
            }
        }
    }
    assert!(count > 30, "{count}");
}

/// A line `...` stands for any lines. Times of day differ, so a line may start with `…` in their place.
#[test]
fn the_output_shown_is_real() {
    let mut count = 0;
    for name in pages() {
        let user = reader();
        for block in blocks(&name, "console") {
            for shown in format!("\n{block}").split("\n$ ").skip(1) {
                let (command, expected) = shown.split_once('\n').unwrap_or((shown, ""));
                let printed = user.shell(command).stdout.replace(user.home.to_str().unwrap(), "~");
                let (mut lines, mut may_skip) = (printed.lines(), false);
                for wanted in expected.lines() {
                    let fits = |line: &str| wanted.strip_prefix('…').map_or(line == wanted, |end| line.ends_with(end));
                    let is_found =
                        wanted == "..." || if may_skip { lines.any(fits) } else { lines.next().is_some_and(fits) };
                    assert!(is_found, "{name}: {command}: expected {wanted:?} in:\n{printed}");
                    may_skip = wanted == "...";
                }
                assert!(may_skip || lines.next().is_none(), "{name}: {command} prints more:\n{printed}");
                count += 1;
            }
        }
    }
    assert!(count >= 5, "{count}");
}

#[test]
fn each_option_in_the_text_is_one_that_its_command_has() {
    let (mut command_line, mut count) = (subwarden::cli::command_line(), 0);
    command_line.build();
    for name in pages() {
        for event in Parser::new(&page(&name)) {
            let Event::Code(code) = event else { continue };
            let mut words = code.trim_start_matches("subwarden ").split([' ', '[', ']', '=']).peekable();
            let mut command = &command_line;
            while let Some(inner) = words.peek().and_then(|word| command.find_subcommand(word)) {
                (command, _) = (inner, words.next());
            }
            let is_ours = command.get_name() != "subwarden";
            assert!(is_ours || !code.starts_with("subwarden ") || code.contains("COMMAND"), "{name}: {code}");
            for option in words.filter_map(|word| word.strip_prefix("--")).filter(|_| is_ours) {
                assert!(command.get_arguments().any(|known| known.get_long() == Some(option)), "{name}: {code}");
                count += 1;
            }
        }
    }
    assert!(count > 20, "{count}");
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches(['#', ' ']).chars().filter(|c| c.is_alphanumeric() || " -".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for name in pages() {
        let here = fixture("..").join(&name);
        for event in Parser::new(&page(&name)) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, wanted) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { here.clone() } else { here.with_file_name(file) };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(
                file.starts_with("https:") || (target.exists() && (wanted.is_empty() || has_heading())),
                "{name}: {dest_url}"
            );
        }
    }
}

#[test]
fn the_manual_makes_no_claim_that_it_would_call_stale() {
    let user = User::new();
    pages().iter().for_each(|name| drop(user.put(&format!("{name}/AGENTS.md"), page(name))));
    let checked = succeed(&user, &["rules", "check", "--json"]).json();
    assert_eq!((&checked["status"], &checked["projects"][0]["filesChecked"]), (&"ok".into(), &pages().len().into()));
}
