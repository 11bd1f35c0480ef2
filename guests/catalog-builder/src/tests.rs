use std::fs;

use serde_json::Value;
use subwarden_catalog::{Index, Record};
use tempfile::TempDir;
use unicode_normalization::UnicodeNormalization;

use crate::{Built, SourceFolder, Sources, build};

/// Builds from files under `project/`, `user/` and `packs/`.
fn built(files: &[(&str, impl AsRef<[u8]>)], packs: &[&str]) -> Built {
    let home = TempDir::new().unwrap();
    for (path, text) in files {
        let path = home.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let folder = |label: &str| SourceFolder {
        plugin: None,
        path: home.path().join(label),
        label: label.into(),
        in_project: label == "project",
        is_native: label != "other",
    };
    build(&Sources {
        skill_folders: vec![folder("project"), folder("user"), folder("other")],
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
fn the_result_depends_on_no_path() {
    let packs = built_in_packs();
    let packs: Vec<_> = packs.iter().map(String::as_str).collect();
    let first = built(&[("project/helm/SKILL.md", SKILL)], &packs);
    assert!(first == built(&[("project/helm/SKILL.md", SKILL)], &packs));
    assert_eq!((first.problems.len(), first.has_reminders), (0, true));
    assert_eq!(catalog(&first)["schemaVersion"], 1);
    assert_eq!(catalog(&first)["skills"][0]["file"], "project/helm/SKILL.md");
}

const ACCENTED: [(&str, &str); 3] = [
    ("user/my café/SKILL.md", "---\nname: café\ndescription: >\n  Brews\n  caffè.\n---\n"),
    ("packs/team.toml", "# Ours\n[[route]]\nid = 'a'\nskill = 'CAFÉ'\nhint = '''Sì,\nfallo.'''\nterms = ['caffè?']\n"),
    ("packs/mcp/my card.json", "{\n\"id\": \"b\",\n\"promptSignals\": [\"qualità\"]\n}\n"),
];

#[test]
fn line_endings_accents_and_key_case_change_nothing() {
    let clean = built(&ACCENTED, &["team"]);
    assert_eq!(clean.problems, [""; 0]);
    assert_eq!(catalog(&clean)["skills"][0]["description"], "Brews caffè.");
    let ways: [fn(&str) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{text}"),
        |text| text.nfd().collect(),
        |text| text.replace("name:", "Name:").replace("description:", "DESCRIPTION:"),
    ];
    for save in ways {
        let files = ACCENTED.map(|(path, text)| (path, save(text)));
        assert!(built(&files, &["team"]) == clean, "{files:?}");
    }
}

#[test]
fn another_encoding_is_named() {
    for (path, text) in ACCENTED {
        let latin_1: Vec<_> = text.chars().map(|c| c as u8).collect();
        let utf_16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [latin_1, utf_16] {
            let problems = built(&[("packs/team.toml", Vec::new()), (path, bytes)], &["team"]).problems;
            assert_eq!(problems, [format!("{path} was skipped: it is not UTF-8; save it as UTF-8")]);
        }
    }
}

#[test]
fn a_non_breaking_space_is_named() {
    for (path, text) in ACCENTED {
        let pasted = text.replace(": ", ":\u{a0}").replace("= ", "=\u{a0}");
        let problems = built(&[("packs/team.toml", String::new()), (path, pasted)], &["team"]).problems;
        assert!(
            matches!(&problems[..], [only] if only.starts_with(path) && only.contains("non-breaking")),
            "{problems:?}"
        );
    }
}

#[test]
fn a_huge_skill_may_be_cut_within_a_character() {
    for padding in ["", " "] {
        let built = built(&[("user/helm/SKILL.md", format!("{SKILL}{padding}{}", "é".repeat(1 << 19)))], &[]);
        assert_eq!(catalog(&built)["skills"][0]["name"], "helm");
    }
}

#[test]
fn a_skill_is_named_by_a_path_with_spaces_and_accents_but_not_with_markup() {
    for (path, is_named) in [("other/my tools/cafe\u{301}/SKILL.md", true), ("other/`a`/café/SKILL.md", false)] {
        let built = built(&[(path, "---\ndescription: Brews.\n---"), ACCENTED[1]], &["team"]);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, built.index).unwrap();
        let Some(Record::Route(route)) = Index::open(file.path()).unwrap().record(0) else { panic!("no route") };
        assert_eq!(route.skill.as_deref(), is_named.then_some(path));
    }
}

#[test]
fn building_without_sources_succeeds() {
    let built = built(&[("README.md", "")], &[]);
    assert!(built.problems.is_empty() && !built.has_reminders);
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
        ("name:\ndescription: One.\nwhen_to_use: # Later.", "One."),
        ("description: One\u{92}two", "One two"),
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
        ("packs/team.toml", &route("terms = ['[a-z][a-z][a-z]']"), "expands to more than"),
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
fn a_packs_file_is_found_in_another_letter_case() {
    let built = built(&[("packs/Team.toml", "")], &["team"]);
    assert_eq!(catalog(&built)["packs"][0]["file"], "packs/Team.toml");
}

#[test]
fn a_users_pack_replaces_the_built_in_one() {
    for name in built_in_packs() {
        let built = built(&[(&format!("packs/{name}.toml"), "bootstrap = 'Ours.'")], &[&name]);
        assert!(!built.has_reminders && catalog(&built)["packs"][0]["definition"]["bootstrap"] == "Ours.");
    }
}

#[test]
fn the_manuals_examples_compile() {
    let manual = include_str!("../../../docs/routing.md");
    let example = |opening: &str| manual.split("```").find_map(|block| block.strip_prefix(opening)).unwrap();
    let files = [("packs/team.toml", example("toml\n# packs/team.toml")), ("packs/mcp/a.json", example("json"))];
    assert_eq!(built(&files, &["team"]).problems, [""; 0]);
}
