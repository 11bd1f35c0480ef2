use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Built, SourceFolder, Sources, build};

/// Builds from files under `project/`, `user/` and `packs/`.
fn built(files: &[(&str, &str)], packs: &[&str]) -> Built {
    let home = TempDir::new().unwrap();
    for (path, text) in files {
        let path = home.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let folder = |label: &str| SourceFolder {
        path: home.path().join(label),
        label: label.into(),
        in_project: label == "project",
        is_native: true,
    };
    build(&Sources {
        skill_folders: vec![folder("project"), folder("user")],
        pack_folders: vec![folder("packs")],
        roles: Vec::new(),
        packs: packs.iter().map(|&name| name.into()).collect(),
    })
}

fn catalog(built: &Built) -> Value {
    serde_json::from_str(&built.catalog).unwrap()
}

fn built_in_packs() -> Vec<String> {
    let names = crate::files::names(concat!(env!("CARGO_MANIFEST_DIR"), "/packs").as_ref());
    names.iter().map(|name| name.trim_end_matches(".toml").into()).collect()
}

const SKILL: &str = "---\nname: helm\ndescription: Packages charts.\n---\nBody\n";

#[test]
fn the_result_depends_on_no_path_line_ending_or_byte_order_mark() {
    let windows = format!("\u{feff}{}", SKILL.replace('\n', "\r\n"));
    let packs = built_in_packs();
    let packs: Vec<_> = packs.iter().map(String::as_str).collect();
    let first = built(&[("project/helm/SKILL.md", SKILL)], &packs);
    assert!(first == built(&[("project/helm/SKILL.md", &windows)], &packs));
    assert_eq!((first.problems.len(), first.events.tools), (0, true));
    assert_eq!(catalog(&first)["schemaVersion"], 1);
    assert_eq!(catalog(&first)["skills"][0]["file"], "project/helm/SKILL.md");
}

#[test]
fn no_sources_are_no_problem() {
    let built = built(&[], &[]);
    assert!(built.problems.is_empty() && !built.events.tools);
}

#[test]
fn front_matter_is_read_as_clients_read_it() {
    for (yaml, description) in [
        ("description: Use when: asked\n  or needed", "Use when: asked or needed"),
        ("description: >\n  Folded\n  text\nmetadata:\n  description: inner", "Folded text"),
        ("description: \"Quoted: text\"\nargument-hint: [file] [flags]", "Quoted: text"),
        ("description: \"Ship it\" means deploy", "\"Ship it\" means deploy"),
        ("allowed-tools:\n  - Read\ndescription: `code` first", "`code` first"),
        ("description: One.\nwhen_to_use: Two.", "One. Two."),
    ] {
        let built = built(&[("user/tool/SKILL.md", &format!("---\n{yaml}\n---"))], &[]);
        let skill = &catalog(&built)["skills"][0];
        assert!(skill["name"] == "tool" && skill["description"] == description, "{yaml}: {skill} {:?}", built.problems);
    }
}

#[test]
fn earlier_folders_win_and_nesting_is_bounded() {
    let named = |name: &str| SKILL.replace("helm", name);
    let files = [
        ("user/helm/SKILL.md", SKILL),
        ("project/a/b/c/d/SKILL.md", &named("Helm")),
        ("project/a/b/c/e/f/SKILL.md", &named("too-deep")),
        ("user/helm/examples/SKILL.md", &named("example")),
        ("user/README.md", "Not a skill"),
    ];
    let built = built(&files, &[]);
    let skills = catalog(&built)["skills"].clone();
    assert!(skills[0]["inProject"] == true && skills[1].is_null() && built.problems.is_empty(), "{skills}");
}

#[test]
fn each_broken_file_is_named_once_and_the_rest_is_built() {
    let route = |fields: &str| format!("[[route]]\nid = 'a'\nhint = 'Do.'\n{fields}");
    let long = format!("[[route]]\nid = 'a'\nterms = ['x']\nhint = '{}'", "x".repeat(281));
    for (path, text, cause) in [
        ("user/a/SKILL.md", "# Title", "does not start with"),
        ("user/a/SKILL.md", "---\nname: a\n", "no closing"),
        ("user/a/SKILL.md", "---\nname: a\n---", "no description"),
        ("user/a/SKILL.md", "---\nname: [a\ndescription: \"b\n---", "not YAML"),
        ("user/a/SKILL.md", "---\nname: a`b\ndescription: c\n---", "its name"),
        ("packs/team.toml", "\n[[route]]\ntermz = []", "(line 3)"),
        ("packs/team.toml", &route(""), "no signals"),
        ("packs/team.toml", &route("terms = ['(x']"), "signal `(x`"),
        ("packs/team.toml", &route("terms = ['x?']"), "without any word"),
        ("packs/team.toml", &route("terms = ['x|y.*z']"), "inside a group"),
        ("packs/team.toml", &route("terms = ['[a-z][a-z][a-z]']"), "spellings"),
        ("packs/team.toml", &route("generic = ['x']\nmarkers = ['../x']"), "marker"),
        ("packs/team.toml", &long, "281 characters"),
        ("packs/team.toml", "[[reminder]]\nid = 'a'\ntools = ['x']\nlevel = 'block'", "needs a `check`"),
        ("packs/mcp/a.json", "{", "EOF"),
        ("packs/mcp/a.json", r#"[{"id": "fine"}, {"id": "not fine"}]"#, "card 2 of"),
        ("packs/mcp/a.json", r#"{"id": "a", "risk": "huge"}"#, "huge"),
        ("packs/mcp/a.json", r#"{"id": "a", "preToolReminder": "x"}"#, "toolNamePatterns"),
        ("packs/mcp/a.json", r#"{"id": "a", "preToolReminder": "x", "toolNamePatterns": [".*a.{20}"]}"#, "complex"),
    ] {
        let built = built(&[("packs/team.toml", ""), ("user/helm/SKILL.md", SKILL), (path, text)], &["team", "team"]);
        assert!(
            matches!(&built.problems[..], [one] if one.contains(path) && one.contains(cause)),
            "{text}: {:?}",
            built.problems
        );
        assert_eq!(catalog(&built)["skills"][0]["name"], "helm");
    }
}

#[test]
fn a_packs_name_must_be_known_and_cannot_be_a_path() {
    let problems = built(&[("outside.toml", ""), ("packs/other.toml", "")], &["missing", "../outside"]).problems;
    assert!(problems[0].contains("no pack named `missing`") && problems[1].contains("`../outside` must be"));
}

#[test]
fn a_users_pack_replaces_the_built_in_one() {
    for name in built_in_packs() {
        let built = built(&[(&format!("packs/{name}.toml"), "bootstrap = 'Ours.'")], &[&name]);
        assert!(!built.events.tools && catalog(&built)["packs"][0]["definition"]["bootstrap"] == "Ours.");
    }
}

#[test]
fn the_manuals_examples_compile() {
    let manual = include_str!("../../../docs/routing.md");
    let example = |opening: &str| manual.split("```").find_map(|block| block.strip_prefix(opening)).unwrap();
    let files = [("packs/team.toml", example("toml\n# packs/team.toml")), ("packs/mcp/a.json", example("json"))];
    assert_eq!(built(&files, &["team"]).problems, [""; 0]);
}
