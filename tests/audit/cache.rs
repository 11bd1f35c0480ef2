//! What a repeated audit keeps, and when it must not trust that.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::edit;
use super::rollout::Rollout;
use crate::support::{User, columns, files_under};

fn cache_file(user: &User) -> PathBuf {
    let [file] = files_under(&user.cache.join("subwarden/audit")).try_into().unwrap();
    file
}

#[test]
fn it_is_private_holds_no_text_and_is_left_alone_while_nothing_changes() {
    let user = User::new().with_own_cache();
    Rollout::root("+agents SECRET prompt").spawn("a", json!({ "message": "SECRET task" })).save(&user);
    Rollout::child("a").request(100, 0).report("SECRET report").save(&user);
    let uncached = user.audit(&["--no-cache"]);
    assert!(!user.cache.join("subwarden/audit").exists());

    assert_eq!(user.audit(&[]), uncached);
    let written = fs::metadata(cache_file(&user)).unwrap();
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&written.permissions()) & 0o077, 0);
    assert!(!String::from_utf8_lossy(&fs::read(cache_file(&user)).unwrap()).contains("SECRET"));
    assert_eq!(user.audit(&[]), uncached);
    assert_eq!(fs::metadata(cache_file(&user)).unwrap().modified().unwrap(), written.modified().unwrap());
}

#[test]
fn a_file_that_changed_or_went_is_noticed_even_with_its_size_and_time_kept() {
    let user = User::new().with_own_cache();
    let (root, child) = (Rollout::root("Go.").request(100, 0).save(&user), Rollout::child("a").save(&user));
    assert_eq!(columns(&user.audit(&[])["threads"], &["totalTokens"]), ["110", "0"]);
    let modified = fs::metadata(&root).unwrap().modified().unwrap();
    edit(&root, |text| text.replace(":100,", ":900,"));
    fs::File::options().write(true).open(&root).unwrap().set_modified(modified).unwrap();
    fs::remove_file(child).unwrap();
    assert_eq!(columns(&user.audit(&[])["threads"], &["totalTokens"]), ["910"]);
}

#[test]
fn a_new_copy_of_a_cached_file_still_counts_once() {
    let user = User::new().with_own_cache();
    user.copy("claude-code/logs/fanout", ".claude");
    let before = user.audit(&[]);
    user.copy("claude-code/logs/fanout", ".claude/projects/backup");
    assert_eq!(user.audit(&[])["summary"], before["summary"]);
}

#[test]
fn other_gate_settings_and_any_damage_make_it_a_miss() {
    let user = User::new().with_own_cache();
    Rollout::root("/fan out").spawn("a", json!({})).request(100, 0).save(&user);
    Rollout::child("a").save(&user);
    assert_eq!(user.audit(&[])["summary"]["spawnsWithoutOptIn"], 1);
    let user = user.with_config("router.opt_in_commands = [\"fan\"]");
    let audit = user.audit(&[]);
    assert_eq!(audit["summary"]["spawnsWithoutOptIn"], 0);

    let whole = fs::read(cache_file(&user)).unwrap();
    let flipped = whole.iter().map(|&byte| if byte == 100 { 101 } else { byte }).collect();
    for damaged in [flipped, whole[..whole.len() / 2].to_vec(), Vec::new()] {
        fs::write(cache_file(&user), damaged).unwrap();
        assert_eq!(user.audit(&[]), audit);
    }
}
