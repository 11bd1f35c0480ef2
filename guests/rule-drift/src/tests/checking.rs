use proptest::prelude::*;

use super::{Folder, quick_check, rules_of, seeded};
use crate::inventory::Class;
use crate::project::Document;
use crate::wording::Loaded;
use crate::wording::{Claim, Language};
use crate::{PolicyBundle, Severity, block, bundle, digest, inventory, legacy};

const STALE: &str = "Use subagents liberally.\n";

fn stale_paths(folder: &Folder) -> Vec<String> {
    let findings = folder.check().findings.into_iter();
    findings.filter(|finding| finding.rule.starts_with("legacy")).map(|finding| finding.path).collect()
}

#[test]
fn legacy_rules_are_stale_and_are_not_changed_without_consent() {
    let rules = "## Sub-agents\n\nUse them liberally.\nDelegation reduces token consumption.\n";
    let folder = Folder::with(&[("AGENTS.md", rules)]);
    let report = folder.check();
    assert_eq!(report.findings[1].severity, Severity::Error);
    assert_eq!(rules_of(&report), ["policy-missing", "legacy-liberal-delegation", "legacy-token-savings"]);
    assert_eq!(folder.plan().edits.iter().map(|edit| edit.needs_consent).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn a_project_without_the_policy_gets_one_warning_and_is_not_stale() {
    let folder = Folder::with(&[("AGENTS.md", "Run the tests.\n")]);
    assert_eq!(
        (folder.check().findings[0].severity, rules_of(&folder.check())),
        (Severity::Warning, vec!["policy-missing"])
    );
    assert_eq!(quick_check(folder.root(), None), None);
}

#[test]
fn the_built_in_policy_and_the_rewrites_are_clean() {
    let folder = Folder::synced(&[]);
    assert_eq!((folder.check().findings, folder.check().files_checked), (vec![], 2));
    for claim in [Claim::Liberal, Claim::Default, Claim::Automatic, Claim::SavesTokens] {
        for language in Language::all() {
            let document = Document {
                loaded: Loaded::Always,
                path: "AGENTS.md".into(),
                text: legacy::rewrite(claim, language).into(),
            };
            assert_eq!(legacy::findings(&document, &Default::default()), []);
        }
    }
}

#[test]
fn a_change_to_the_built_in_policy_raises_its_version() {
    let hash = digest::short(&bundle::BUILT_IN_FILES.map(|(_, text)| text).concat());
    assert_eq!((PolicyBundle::built_in().version(), hash.as_str()), ("builtin-1", "569980d652fbef3e"));
}

#[test]
fn a_finding_points_at_its_sentence_in_characters() {
    let folder =
        Folder::with(&[("AGENTS.md", "\u{feff}# Guida\r\n\r\n- È così. Usa i **subagenti** liberamente.\r\n")]);
    let finding = folder.check().findings.pop().unwrap();
    assert_eq!((finding.line, finding.columns), (Some(3), Some((11, 42))));
    assert_eq!(finding.source_line.unwrap(), "- È così. Usa i **subagenti** liberamente.");
    assert!(finding.suggestion.unwrap().starts_with("Usa un subagente"));
}

#[test]
fn only_files_that_govern_an_agent_count() {
    let governing = [
        ".agents/skills/a/references/deep/b.md",
        ".claude/agents/a.md",
        ".claude/skills/a/steps.md",
        ".github/copilot-instructions.md",
        "a/b/AGENTS.override.md",
        "docs/second.md",
        "shared/SUBAGENTS.md",
    ];
    let folder = Folder::with(&[
        (
            "CLAUDE.md",
            "See @docs/first.md, `@docs/code.md`, [notes](docs/linked.md), @../out.md, `shared/SUBAGENTS.md`.",
        ),
        ("docs/first.md", "@second.md @../CLAUDE.md @gone.md"),
        (".claude/skills/a/SKILL.md", "Follow [the steps](steps.md#one), not [this](../../../README.md)."),
    ]);
    for path in governing.iter().chain(&["README.md", "docs/code.md", "docs/linked.md"]) {
        folder.write(path, STALE);
    }
    assert_eq!(stale_paths(&folder), governing);
    assert_eq!(folder.check().problems, []);
}

#[test]
fn a_description_invites_delegation_only_in_a_role() {
    let matter = "---\nname: a\ndescription: >\n  Reviews code. Use proactively.\n---\n";
    let toml = "name = \"a\"\ndeveloper_instructions = \"\"\"\nReview.\nAlways delegate.\n\"\"\"\n";
    let folder =
        Folder::with(&[(".claude/agents/a.md", matter), ("a/SKILL.md", matter), (".codex/agents/a.toml", toml)]);
    assert_eq!(stale_paths(&folder), [".claude/agents/a.md", ".codex/agents/a.toml"]);
    assert_eq!(folder.check().findings.iter().filter_map(|finding| finding.line).collect::<Vec<_>>(), [4, 4]);
}

#[test]
fn a_finding_points_at_the_rule_and_not_at_the_line_above() {
    for title in ["<agent_rules>", "**Ways of working**"] {
        let report = Folder::synced(&[("AGENTS.md", &format!("{title}\nAlways delegate.\n"))]).check();
        assert_eq!(report.findings.iter().map(|finding| finding.line).collect::<Vec<_>>(), [Some(2)], "{title}");
    }
    let role = "---\ndescription: >-\n  Use proactively after each change.\n---\n";
    let report = Folder::synced(&[(".claude/agents/a.md", role)]).check();
    assert_eq!(report.findings.iter().map(|finding| finding.line).collect::<Vec<_>>(), [Some(3)]);
}

#[test]
fn a_comment_suppresses_one_line() {
    let text = "<!-- subwarden:ignore -->\nAlways delegate.\n\nAlways delegate. <!-- subwarden:ignore why -->\nAlways delegate.\n";
    let report = Folder::synced(&[("AGENTS.md", text)]).check();
    assert_eq!(report.findings.iter().map(|finding| finding.line).collect::<Vec<_>>(), [Some(5)]);
}

#[test]
fn the_quick_check_warns_of_stale_wording_and_of_drifted_blocks() {
    let folder = Folder::synced(&[]);
    assert_eq!(quick_check(folder.root(), None), None);
    let synced = folder.read("AGENTS.md");
    for (text, warning) in [
        (format!("# Rules\n{STALE}\n{synced}"), "AGENTS.md:2 has a stale rule"),
        (synced.replace("opt-in", "fine"), "AGENTS.md:1 has an edited"),
        (block::render("builtin-0", "Old."), "AGENTS.md:1 has an outdated"),
    ] {
        folder.write("AGENTS.md", text);
        assert!(quick_check(folder.root(), None).unwrap().starts_with(warning));
    }
}

#[test]
fn the_inventory_has_four_classes() {
    let text = "Subagents have their own context. Run the tests.\n\nDelegate discovery to a scout.\n\n\
                On Codex, call `spawn_agent`.\n\nAlways delegate.\n\nIf the user asks, spawn a subagent.\n";
    let found = inventory(&Folder::with(&[("AGENTS.md", text)]).project()).0;
    let classes: Vec<_> = found.iter().map(|instruction| (instruction.line, instruction.class)).collect();
    let safe = Class::AlwaysSafeDescription;
    assert_eq!(
        classes,
        [(1, safe), (3, Class::RequiresSubagentGate), (5, Class::HostSpecific), (7, Class::LegacyStale), (9, safe)]
    );
    assert_eq!(found[0].text, "Subagents have their own context");
}

#[test]
fn the_inventory_lists_a_heading_only_if_it_says_something() {
    let text =
        "# Delegation\n\n## Subagents\n\n## Never use subagents\n\n## No subagents\n\n| Subagent | Model |\n|-|-|\n";
    let found = inventory(&Folder::with(&[("AGENTS.md", text)]).project()).0;
    assert_eq!(found.iter().map(|found| &found.text).collect::<Vec<_>>(), ["Never use subagents", "No subagents"]);
}

#[test]
fn decomposed_accents_are_judged_like_composed_ones() {
    for verb in ["\u{e8}", "e\u{300}", "E\u{300}"] {
        let folder = Folder::synced(&[("AGENTS.md", &format!("La delega {verb} la scelta predefinita.\n"))]);
        assert_eq!(rules_of(&folder.check()), ["legacy-default-delegation"], "{verb}");
    }
}

#[test]
fn a_referenced_file_may_have_spaces_in_its_name() {
    let drawn_in = ["a/in angles.md", "a/in code.md", "a/in link.md", "my notes.md"];
    let folder = Folder::with(&[
        ("CLAUDE.md", "See @my\\ notes.md first."),
        ("a/SKILL.md", "See [this](<in angles.md>), `in code.md` and [that](in%20link.md#top)."),
    ]);
    drawn_in.iter().for_each(|path| folder.write(path, STALE));
    assert_eq!(stale_paths(&folder), drawn_in);
}

const FRAGMENTS: [&str; 32] = [
    "use ",
    "subagents ",
    "always ",
    "delegate",
    "默认",
    "子代理",
    "节省",
    "é",
    "’t ",
    "\"",
    "“",
    "”",
    "`",
    "~~",
    "**",
    "\n",
    "\n\n",
    "\r\n",
    "- ",
    "> ",
    "# ",
    "|a|b|\n|-|-|\n",
    "|",
    "<",
    "<!--",
    "-->",
    "&amp;",
    ". ",
    ": ",
    "---\n",
    "description: ",
    "\t",
];

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_markdown_gives_findings_that_lie_within_it(pieces in prop::collection::vec(prop::sample::select(&FRAGMENTS[..]), 0..30)) {
        let document = Document { loaded: Loaded::AsRole, path: ".claude/agents/a.md".into(), text: pieces.concat() };
        for finding in legacy::findings(&document, &Default::default()) {
            let (start, end) = finding.columns.unwrap();
            let line = finding.source_line.unwrap();
            prop_assert!(document.text.contains(&line));
            prop_assert!(start <= end && end as usize <= line.chars().count() + 1);
        }
    }
}
