use super::*;
use crate::legacy;
use crate::project::Document;

fn render(role: &Role) -> Rendered {
    let content = format!("---\n# {{stamp}}\ndescription: {}\n---\n{}\n", role.purpose, role.instructions);
    Rendered { path: format!(".claude/agents/{}.md", role.name), content }
}

fn starter_files() -> Vec<Rendered> {
    parse(STARTER).unwrap().iter().map(render).collect()
}

fn on_disk(rendered: &[Rendered]) -> Vec<(String, Vec<u8>)> {
    plan(rendered, &[]).1.into_iter().map(|edit| (edit.path, edit.after.unwrap())).collect()
}

#[test]
fn the_starter_is_unpinned_and_clean() {
    let roles = parse(STARTER).unwrap();
    assert_eq!(roles.len(), 6);
    for role in roles {
        let Rendered { path, content } = render(&role);
        assert_eq!((role.models, legacy::findings(&Document { path, text: content })), (vec![], vec![]));
    }
}

#[test]
fn the_rule_against_nesting_appears_once_even_if_the_role_repeats_it() {
    for instructions in ["", "Look.", NO_NESTED_DELEGATION] {
        let yaml = format!("roles:\n- {{name: a, purpose: b, permissions: write, instructions: '{instructions}'}}");
        assert_eq!(parse(&yaml).unwrap()[0].instructions.matches(NO_NESTED_DELEGATION).count(), 1);
    }
}

#[test]
fn a_fault_in_the_roles_file_is_named_with_its_line() {
    for (role, fault) in [
        ("{name: b, purpose: p, permissions: write, modle: x}", "modle"),
        ("{name: b, permissions: write}", "no `purpose`"),
        ("{name: b, purpose: p}", "no `permissions`"),
        ("{name: b, purpose: p, permissions: root}", "root"),
        ("{name: a, purpose: p, permissions: write}", "already defined on line 2"),
        ("{name: ../b, purpose: p, permissions: write}", "another name"),
        ("{name: nul, purpose: p, permissions: write}", "another name"),
        ("{name: b, purpose: p, permissions: write, models: {codex: {}}}", "`model` or `effort`"),
    ] {
        let cause =
            parse(&format!("roles:\n- {{name: a, purpose: p, permissions: write}}\n- {role}")).unwrap_err().cause;
        assert!(cause.contains(fault) && cause.contains("line 3"), "{cause}");
    }
}

#[test]
fn generated_files_are_deterministic_and_current_with_any_line_ending() {
    let files = on_disk(&starter_files());
    assert_eq!(files, on_disk(&starter_files()));
    assert_eq!(plan(&starter_files(), &files), (vec![], vec![]));
    let convert = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap().replace('\n', "\r\n").into_bytes();
    let converted: Vec<_> = files.into_iter().map(|(path, bytes)| (path, convert(bytes))).collect();
    assert_eq!(plan(&starter_files(), &converted), (vec![], vec![]));
}

#[test]
fn each_kind_of_drift_is_told_apart() {
    let file = |path: &str, body: &str| Rendered { path: path.into(), content: format!("# {{stamp}}\n{body}\n") };
    let mut existing = on_disk(&["edited", "orphan", "orphan-edited", "stale"].map(|path| file(path, "old")));
    existing[0].1.extend(b"mine");
    existing[2].1.extend(b"mine");
    existing.extend(["foreign", "unrelated"].map(|path| (path.into(), b"mine".into())));
    let (findings, edits) = plan(&["edited", "foreign", "missing", "stale"].map(|path| file(path, "new")), &existing);
    let outcomes =
        findings.iter().zip(&edits).map(|(found, edit)| (found.rule, edit.after.is_some(), edit.needs_consent));
    assert_eq!(
        outcomes.collect::<Vec<_>>(),
        [
            ("role-edited", true, false),
            ("role-foreign", true, true),
            ("role-missing", true, false),
            ("role-orphaned", false, false),
            ("role-orphaned", false, true),
            ("role-stale", true, false),
        ]
    );
}

#[test]
fn a_retired_model_is_caught_at_its_pin() {
    let yaml = "roles:\n- name: a\n  purpose: Not gpt-5.4-mini\n  permissions: write\n  models:\n    codex: {model: gpt-5.4}\n";
    let model = parse(yaml).unwrap().remove(0).models.remove(0).model.unwrap();
    let (old, new) = (["gpt-5.4".to_owned()], ["gpt-5.6".to_owned()]);
    let found =
        |catalog, own| check_pin(PATH, yaml, &model, [catalog, own]).map(|finding| (finding.rule, finding.line));
    assert_eq!(found(&new, &[]), Some(("role-unknown-model", Some(6))));
    assert_eq!(found(&old, &new), Some(("role-unknown-model", Some(6))));
    assert_eq!(found(&[], &old), None);
    assert_eq!(found(&[], &[]), Some(("role-pin-unchecked", Some(6))));
}
