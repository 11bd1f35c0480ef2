//! The OpenCode adapter on what its bridge was seen to send.

use crate::doctor::failures;
use crate::support::{User, assert_has, decoding, succeed};

const BRIDGE: &str = ".config/opencode/plugins/subwarden.js";

#[test]
fn every_captured_payload_decodes() {
    let spawn = &["chat.message.plus-agents", "tool.execute.before.task", "message.part.updated.task-running"][..];
    let preludes = [
        ("tool.execute.before.task", &spawn[..1]),
        ("tool.execute.before.bash", &spawn[..1]),
        ("session.idle.root", spawn),
        ("message.part.updated.read-error", &spawn[..1]),
        ("chat.message.child", spawn),
        ("message.updated.child", spawn),
        ("task.report", spawn),
        ("message.part.updated.unknown-role", &["chat.message.plus-agents", "tool.execute.before.unknown-role"]),
    ];
    insta::assert_snapshot!(decoding::each_payload("opencode", &preludes));
}

#[test]
fn the_bridge_follows_the_configuration_folder_and_a_path_stays_text_in_it() {
    let mut user = User::new();
    user.link_binary("it's \"$`{x}`\"");
    let mut install = user.command(&["install", "--client", "opencode"]);
    assert!(install.env("XDG_CONFIG_HOME", user.home.join("elsewhere")).output().unwrap().status.success());
    let bridge = user.read("elsewhere/opencode/plugins/subwarden.js");
    assert_has(&bridge, &serde_json::to_string(&user.binary).unwrap());
}

#[test]
fn somebody_elses_plugin_is_left_alone_and_an_edited_bridge_is_found() {
    let user = User::new();
    user.write(BRIDGE, "export const Mine = async () => ({})\n");
    user.run(&["install", "--client", "opencode"]).assert_refused("Subwarden did not write");
    succeed(&user, &["uninstall", "--client", "opencode"]);
    assert_has(&user.read(BRIDGE), "Mine");
    assert_has(&failures(&user, "opencode"), "not installed");

    user.write(BRIDGE, "");
    succeed(&user, &["install", "--client", "opencode"]);
    user.write(BRIDGE, user.read(BRIDGE).replace('\n', "\r\n"));
    assert_eq!(failures(&user, "opencode"), "");
    user.write(BRIDGE, user.read(BRIDGE).replace("throw new Error(denial)", "return"));
    assert_has(&failures(&user, "opencode"), "entries_intact");
}
