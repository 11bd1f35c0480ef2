//! The layers of configuration, and files as people really save them.

use serde_json::json;

use crate::support::codex::{Codex, opted_in};
use crate::support::{User, assert_has, merged};

fn with_project_config(user: User, toml: impl AsRef<[u8]>) -> User {
    user.write(user.project.join(".subwarden/config.toml"), toml);
    user
}

#[test]
fn the_users_file_may_loosen_and_the_projects_may_tighten() {
    let user = User::new().with_config("[budget]\nmax_children = 4");
    assert_eq!(opted_in(&user).admits(5), 4);
    let user = with_project_config(User::new().with_config("[budget]\nmax_children = 4"), "[budget]\nmax_children = 3");
    assert_eq!(opted_in(&user).admits(5), 3);
}

#[test]
fn a_project_cannot_loosen_and_the_user_is_told_once() {
    for loosening in [
        "budget.max_children = 9",
        "budget.mode = 'observe'",
        "budget.exempt_roles = ['default']",
        "budget.light_models = ['*']",
        "router.default_mode = 'requested'",
        "retention_days = 1",
    ] {
        let user = with_project_config(User::new(), loosening);
        let codex = Codex::new(&user);
        assert_has(&codex.prompt("go").user_message(), "a project may only tighten");
        codex.spawn_with("a", json!({ "agent_type": "default" })).assert_denied_by("no-opt-in");
        assert_eq!(codex.prompt("+agents go").user_message(), "");
        assert_eq!(codex.admits(3), 2, "{loosening}");
    }
}

#[test]
fn the_project_is_found_upward_and_fixed_at_the_first_event() {
    let user = with_project_config(User::new(), "budget.max_children = 1");
    let codex = Codex::new(&user);
    codex.send("SessionStart", json!({ "source": "startup", "cwd": user.project.join("src/deep") }));
    let elsewhere = json!({ "cwd": user.home });
    codex.send("UserPromptSubmit", merged(json!({ "prompt": "+agents go" }), elsewhere.clone()));
    let spawn = |name| codex.send("PreToolUse", merged(Codex::spawn_fields(name, json!({})), elsewhere.clone()));
    spawn("a").assert_passed();
    spawn("b").assert_denied_by("over-budget");
}

#[test]
fn a_mistake_is_an_error_that_names_its_line_but_only_a_warning_in_a_hook() {
    for (mistake, message) in [
        (
            "max_childs = 1",
            "config.toml:3: unknown key `budget.max_childs`; did you mean `max_children` under [budget]?",
        ),
        ("on_error = 'deny'", "did you mean `on_error`, above the first section?"),
        ("mode = 'strict'", r#"`budget.mode` must be one of "enforce", "warn", "observe""#),
        ("max_depth = '1'", "`budget.max_depth` must be a whole number"),
        ("max_depth = -1", "`budget.max_depth` must be a whole number"),
        ("exempt_roles = 'Plan'", "must be a list of texts"),
        ("[nonsense]\nsomething = 1", "no component reads [nonsense]"),
    ] {
        let user = User::new().with_config(&format!("[budget]\nmax_children = 3\n{mistake}"));
        let explained = user.run(&["explain", "go"]);
        assert_eq!(explained.code, Some(2));
        assert_has(&explained.stderr, message);
        let codex = Codex::new(&user);
        assert_has(&codex.prompt("+agents go").user_message(), message);
        assert_eq!(codex.admits(4), 3, "the rest of the file applies");
    }
}

#[test]
fn a_layer_that_cannot_be_read_is_skipped_alone() {
    let utf16: Vec<u8> = "\u{feff}budget.max_children = 1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, message) in [
        (b"[budget]\nmode = enforce".to_vec(), "line 2 is not valid TOML"),
        ("[budget]\nmode =\u{a0}'observe'".into(), "line 2 has a non-breaking space"),
        ("[budget]\nmode = “observe”".into(), "line 2 has a curly quotation mark"),
        (utf16, "save it as UTF-8"),
        (vec![b'#'; 2 << 20], "larger than 1 MiB"),
    ] {
        let user = with_project_config(User::new().with_config("budget.max_children = 3"), content);
        let codex = Codex::new(&user);
        assert_has(&codex.prompt("+agents go").user_message(), message);
        assert_eq!(codex.admits(4), 3);
    }
}

#[test]
fn a_projects_file_cannot_lead_out_of_the_project() {
    let user = User::new();
    let secret = user.write("secret.toml", "SECRET = 1");
    std::fs::create_dir(user.project.join(".subwarden")).unwrap();
    std::os::unix::fs::symlink(secret, user.project.join(".subwarden/config.toml")).unwrap();
    let told = Codex::new(&user).prompt("go").user_message();
    assert!(told.contains("outside") && !told.contains("SECRET"), "{told}");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let user = User::new().with_config("\u{feff}# però\r\n[budget]\r\nmode = \"Enforce\"\r\n\tmax_children = 1 \r\n");
    assert_eq!(opted_in(&user).admits(2), 1);
}

#[test]
fn xdg_variables_and_the_clients_home_variable_are_honoured() {
    let user = User::new();
    user.write("xdg/subwarden/config.toml", "[budget]\nexempt_roles = ['default']\nmax_model_tier = 'light'");
    user.write("codex elsewhere/config.toml", "agents.default_subagent_model = 'gpt-6-luna'");
    let mut hook = user.command(&["hook", "--client", "codex"]);
    hook.env("XDG_CONFIG_HOME", user.home.join("xdg")).env("XDG_STATE_HOME", user.home.join("kept"));
    hook.env("CODEX_HOME", user.home.join("codex elsewhere"));
    let payload = Codex::new(&user).payload("PreToolUse", Codex::spawn_fields("a", json!({ "agent_type": "default" })));
    user.finish(hook.spawn().unwrap(), payload.to_string().as_bytes()).assert_silent();
    assert!(user.home.join("kept/subwarden/journal").exists() && !user.state_folder().exists());
}
