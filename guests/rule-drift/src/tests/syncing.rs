use proptest::prelude::*;

use super::{Folder, block_invariants, rules_of, seeded};
use crate::{Plan, PolicyBundle, Problem, Project, block, sync};

const COPY: &str = ".subwarden/rules/SUBAGENTS.md";

fn edited_paths(plan: &Plan) -> Vec<(&str, bool)> {
    plan.edits.iter().map(|edit| (edit.path.as_str(), edit.needs_consent)).collect()
}

#[test]
fn an_empty_project_gets_the_policy_without_consent() {
    assert_eq!(edited_paths(&Folder::with(&[]).plan()), [(COPY, false), ("AGENTS.md", false)]);
}

#[test]
fn a_bare_pair_of_markers_is_filled_in_place() {
    let folder = Folder::with(&[("AGENTS.md", "A\n<!-- subwarden:begin -->\n<!-- subwarden:end -->\nB")]);
    assert_eq!(edited_paths(&folder.plan()), [(COPY, false), ("AGENTS.md", false)]);
    folder.apply(&folder.plan());
    assert!(folder.read("AGENTS.md").ends_with("SUBAGENTS.md`.\n\n<!-- subwarden:end -->\nB"));
}

#[test]
fn old_edited_missing_and_orphaned_blocks_are_told_apart_and_repaired() {
    let folder = Folder::synced(&[]);
    folder.write("a/AGENTS.md", block::render("2025", "Old."));
    folder.write("b/AGENTS.md", folder.read("AGENTS.md").replace("opt-in", "fine"));
    std::fs::rename(folder.root().join(COPY), folder.root().join(".subwarden/rules/OLD.md")).unwrap();
    assert_eq!(rules_of(&folder.check()), ["block-orphaned", "policy-incomplete", "block-outdated", "block-edited"]);
    folder.apply(&folder.plan());
    assert_eq!(folder.check().findings, []);
    assert!(!folder.root().join(".subwarden/rules/OLD.md").exists());
}

#[test]
fn an_edited_block_is_replaced_only_with_consent_and_empty_markers_need_none() {
    let folder = Folder::synced(&[]);
    folder.write("a/AGENTS.md", folder.read("AGENTS.md").replace("opt-in", "fine"));
    folder.write("b/AGENTS.md", "<!-- subwarden:begin -->\n<!-- subwarden:end -->\n");
    assert_eq!(edited_paths(&folder.plan()), [("a/AGENTS.md", true), ("b/AGENTS.md", false)]);
}

#[test]
fn converted_line_endings_are_no_drift() {
    let folder = Folder::synced(&[]);
    for path in ["AGENTS.md", COPY] {
        folder.write(path, format!("\u{feff}{}", folder.read(path).replace('\n', "\r\n")));
    }
    assert_eq!((folder.check().findings, folder.plan()), (vec![], Plan::default()));
}

#[test]
fn a_file_that_imports_the_policy_needs_no_block() {
    let folder = Folder::synced(&[]);
    folder.write("CLAUDE.md", "@AGENTS.md\n");
    assert_eq!(folder.plan(), Plan::default());
    folder.write("CLAUDE.md", "Be brief.\n");
    assert_eq!(edited_paths(&folder.plan()), [("CLAUDE.md", true)]);
}

#[cfg(unix)]
#[test]
fn a_file_and_a_link_to_it_are_one_file() {
    let folder = Folder::with(&[("CLAUDE.md", "Always delegate.\n")]);
    std::os::unix::fs::symlink("CLAUDE.md", folder.root().join("AGENTS.md")).unwrap();
    assert_eq!(edited_paths(&folder.plan()), [(COPY, true), ("CLAUDE.md", true)]);
    assert_eq!(rules_of(&folder.check()), ["policy-missing", "legacy-default-delegation"]);
}

#[test]
fn a_file_that_cannot_be_synced_is_named_with_the_cause_and_left_alone() {
    let cases: [(&[u8], &str); 8] = [
        (b"A\n<!-- subwarden:begin -->\n", "block from line 2 has no"),
        (b"<!-- subwarden:end -->\n", "line 1 ends a managed block that never began"),
        (b"<!-- subwarden:begin -->\n<!-- subwarden:begin -->\n", "inside the one from line 1"),
        (b"<!-- subwarden:begin format=x -->\n<!-- subwarden:end -->\n", "not a number"),
        (b"A\ncaf\xe9\n", "line 2 is not UTF-8"),
        (b"A\r<!-- subwarden:begin -->\r<!-- subwarden:end -->\r", "bare carriage return"),
        (
            b"- a\n\n  <!-- subwarden:begin -->\n  <!-- subwarden:end -->\n\n    <!-- subwarden:begin -->\n<!-- subwarden:end -->\n",
            "which of its markers are inside code",
        ),
        (b"```\nopen", "ends inside a code fence"),
    ];
    for (content, cause) in cases {
        let folder = Folder::with(&[]);
        folder.write("AGENTS.md", content);
        let plan = folder.plan();
        assert!(
            matches!(&plan.problems[..], [only] if only.path == "AGENTS.md" && only.cause.contains(cause)),
            "{plan:?}"
        );
        assert!(plan.edits.iter().all(|edit| edit.path != "AGENTS.md"));
    }
}

#[test]
fn a_block_of_a_newer_format_is_refused_wherever_it_is_and_whatever_its_shape() {
    let blocks =
        [block::render("9", "New.").replace("format=1", "format=2"), "<!-- subwarden:begin format=2\nx\n-->".into()];
    for path in ["AGENTS.md", "a/AGENTS.md", COPY, ".subwarden/rules/OTHER.md"] {
        for block in &blocks {
            let folder = Folder::synced(&[]);
            folder.write(path, block);
            let cause = "the marker on line 1 was written by a newer Subwarden (format 2; this one reads format 1); \
                         upgrade Subwarden";
            assert_eq!(folder.plan(), Plan { edits: vec![], problems: vec![Problem::new(path, cause)] });
            assert_eq!(folder.check().problems, folder.plan().problems);
        }
    }
}

/// Whole lines that a user might write, some of which only look like markers.
const OWN_TEXT: [&str; 9] = [
    "# Title\n",
    "\n",
    "caffè 子代理  \n",
    "- item\n",
    "> quote\n",
    "<div>\n\n",
    "\n```\n<!-- subwarden:begin -->\n```\n",
    "\n~~~md\n<!-- subwarden:end -->\n~~~\n",
    "Write `<!-- subwarden:end -->` last.\n",
];

fn own_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&OWN_TEXT[..]), 0..5).prop_map(|lines| lines.concat())
}

/// Fragments that affect whether a marker is recognised. The test combines them in any order.
const PIECES: [&str; 14] = [
    "<!-- subwarden:begin -->\n<!-- subwarden:end -->\n",
    "<!-- subwarden:begin -->\n",
    "<!-- subwarden:end -->\n",
    "```\n",
    "---\n",
    "a: b\n",
    "- a\n",
    "<div>\n",
    "<!--",
    "  ",
    "\n",
    "\r\n",
    "\r",
    "\u{feff}",
];

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn sync_keeps_every_byte_outside_its_blocks_and_a_second_changes_nothing(
        gaps in prop::collection::vec(own_text(), 1..4),
        (crlf, mark, edited, unterminated) in any::<(bool, bool, bool, bool)>(),
    ) {
        let bundle = PolicyBundle::built_in();
        let old = block::render("old", "Old.").replace("Old.", if edited { "Mine." } else { "Old." });
        let new = block::render(bundle.version(), bundle.body_for("AGENTS.md").unwrap());
        let file_with = |block: &str| {
            let text = gaps.join(&format!("{block}\n"));
            let text = if unterminated { text.trim_end_matches('\n') } else { &text };
            format!("{}{}", if mark { "\u{feff}" } else { "" }, text.replace('\n', if crlf { "\r\n" } else { "\n" }))
        };
        let folder = Folder::with(&[("AGENTS.md", &file_with(&old))]);
        let project = Project { exempt_roles: Vec::new(), clients: super::clients(), root: folder.root().into(), files: vec!["AGENTS.md".into()], links: Default::default() };
        folder.apply(&sync(&project, &bundle));
        let after = folder.read("AGENTS.md");
        if gaps.len() == 1 {
            let added = after.strip_prefix(&file_with(&old)).unwrap().replace("\r\n", "\n");
            prop_assert_eq!(added.trim(), new);
        } else {
            prop_assert_eq!(after, file_with(&new));
        }
        prop_assert_eq!(sync(&project, &bundle), Plan::default());
    }

    #[test]
    fn any_text_is_rejected_or_edited_correctly(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..10)) {
        (1..=pieces.len()).for_each(|length| block_invariants::check(&pieces[..length].concat()));
    }
}
