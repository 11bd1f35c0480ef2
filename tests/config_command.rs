//! `config`, `config set` and `config unset`

use crate::support::{User, assert_has, columns, succeed};

const FILE: &str = ".config/subwarden/config.toml";

pub fn shown(user: &User, key: &str) -> String {
    let rows = columns(&user.run(&["config", "--json"]).json()["settings"], &["key", "value", "layer", "locked"]);
    rows.iter().find_map(|row| row.strip_prefix(&format!("{key} "))).unwrap_or("absent").into()
}

#[test]
fn each_value_is_shown_with_its_layer() {
    let user = User::new().with_config("[budget]\nmax_children = 5\nmax_depth = 2\nroles.Scout.max_child_calls = 9");
    user.put(".subwarden/config.toml", "budget.max_children = 3\nbudget.max_depth = 7");
    assert_eq!(shown(&user, "on_error"), "allow default false");
    assert_eq!(shown(&user, "budget.max_children"), "3 project false");
    assert_eq!(shown(&user, "budget.max_depth"), "2 user false");
    assert_eq!(shown(&user, "budget.roles.scout.max_child_calls"), "9 user false");
    assert_has(&user.run(&["config"]).stderr, "`budget.max_depth` is ignored");
}

#[test]
fn setting_a_key_keeps_the_rest_of_the_file() {
    let before =
        "\u{feff}# Mine.\r\n[budget]\r\nmode = 'enforce' # Why.\r\n\r\n[budget.roles.Scout]\r\nmax_child_calls = 9\r\n";
    let user = User::new().with_config(before);
    assert_eq!(succeed(&user, &["config", "set", "budget.mode", "warn"]).stdout, "budget.mode = \"warn\" (user)\n");
    succeed(&user, &["config", "set", "budget.roles.scout.max_child_calls", "12"]);
    assert_eq!(user.read(FILE), before.replace("'enforce'", "\"warn\"").replace("= 9", "= 12"));

    for (key, typed, value) in [
        ("retention_days", "7", "7"),
        ("budget.exempt_roles", "Explore, Plan", r#"["Explore","Plan"]"#),
        ("budget.max_turn_cost", "2", "2.0"),
        ("router.words", "false", "false"),
        ("audit.prices", "2026", "2026"),
    ] {
        succeed(&user, &["config", "set", key, typed]);
        assert_eq!(shown(&user, key), format!("{value} user false"));
        assert_has(&succeed(&user, &["config", "unset", key]).stdout, "(default)");
    }
    assert_has(&user.read(FILE), "# Why.\r\n");
}

#[test]
fn a_bad_key_or_value_changes_nothing() {
    let user = User::new().with_config("budget.max_depth = 'x'\nbogus = 1\n");
    for (key, typed, cause) in [
        ("budget.max_childs", "1", "did you mean `max_children`"),
        ("budget.mode", "loud", "must be one of"),
        ("budget.max_children", "-1", "a whole number"),
        ("budget.max_depth", "deep", "a whole number"),
        ("budget.roles.scout.mode", "warn", "cannot be set for a role"),
        ("budget.max_child_tokens", "1\nmode = 'observe'", "written out in digits"),
    ] {
        let ran = user.run(&["config", "set", key, typed]);
        assert_eq!(ran.code, Some(2));
        assert_has(&ran.stderr, cause);
        assert_eq!(user.read(FILE), "budget.max_depth = 'x'\nbogus = 1\n");
    }
    // The mistakes that were there can be fixed one at a time.
    succeed(&user, &["config", "set", "budget.max_depth", "2"]);
    succeed(&user, &["config", "unset", "bogus"]);
    succeed(&user, &["config"]);

    user.write(FILE, "on_error = “deny”");
    assert_has(&user.run(&["config", "set", "budget.max_depth", "2"]).stderr, "line 1 has a curly quotation mark");
}
