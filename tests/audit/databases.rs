//! Logs that are SQLite databases: in use, damaged, newer, and with credentials beside the sessions.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::json;

use super::{text_of, thread};
use crate::support::guests::built;
use crate::support::{User, assert_has, columns, files_in, files_under, succeed};

const FOLDER: &str = ".local/share/opencode";
const SECRET: &str = "sk-dummy-0f9a8b7c6d5e";
const ROOT: &str = "ses_d49f88f4fffeczyZiMMWUn7Hfm";

/// The main agent's tokens in the captured database, and those of all threads.
const ROOT_TOKENS: u64 = 13_463;
const ALL_TOKENS: u64 = 40_389;

/// An added reader that takes any file named `*.new`, and returns the rows that it gets as warnings.
const READER: &str = r#"
name = "reader"
version = "1.0.0"
description = "A test adapter."
adapter = { client = "new", home.default = ".new", logs = { folders = ["logs"], tables = [TABLES] } }
"#;

/// A user with the captured database, which has a secret in it, and a connection like the client's.
fn with_database() -> (User, PathBuf, Connection) {
    let user = User::new().with_own_cache();
    let [path] = user.copy("opencode/logs/fanout", FOLDER).try_into().unwrap();
    let client = Connection::open(&path).unwrap();
    client.pragma_update(None, "journal_mode", "wal").unwrap();
    let credential =
        "INSERT INTO credential (id, label, value, time_created, time_updated) VALUES ('c', 'key', ?1, 0, 0)";
    client.execute(credential, [SECRET]).unwrap();
    (user, path, client)
}

/// Adds a request of 110 tokens.
fn add_request(client: &Connection, id: &str) {
    let data = json!({ "role": "assistant", "modelID": "big", "tokens": { "input": 100, "output": 10 } });
    let insert = "INSERT INTO message (id, session_id, time_created, time_updated, data) VALUES (?1, ?2, ?3, ?3, ?4)";
    client.execute(insert, (id, ROOT, 1_798_350_400_000_i64, data.to_string())).unwrap();
}

fn root_tokens(user: &User, arguments: &[&str]) -> u64 {
    let audit = user.audit(arguments);
    assert_eq!((&audit["warnings"], &audit["skipped"]), (&json!([]), &json!([])));
    thread(&audit, ROOT)["totalTokens"].as_u64().unwrap()
}

/// Closing a file would give up this process's locks on it, so another program does the reading.
fn digests(user: &User) -> BTreeMap<PathBuf, Vec<u8>> {
    let digest = |file: &PathBuf| user.program("/usr/bin/cksum").arg(file).output().unwrap().stdout;
    let files = files_in(&user.home.join(FOLDER)).into_iter().filter(|file| !text_of(file).ends_with("-shm"));
    files.map(|file| (file.clone(), digest(&file))).collect()
}

#[track_caller]
fn assert_skipped(user: &User, reason: &str) {
    let (before, audit) = (digests(user), user.run(&["audit", "--json"]).json());
    assert_has(&columns(&audit["skipped"], &["reason"]).concat(), reason);
    assert_eq!((&audit["threads"], digests(user)), (&json!([]), before));
}

#[test]
fn rows_that_are_only_in_the_write_ahead_log_count_and_nothing_is_written() {
    let (user, path, client) = with_database();
    assert_eq!(root_tokens(&user, &[]), ROOT_TOKENS);
    let stored = path.metadata().unwrap().modified().unwrap();
    add_request(&client, "msg_1");
    let before = digests(&user);
    assert_eq!(root_tokens(&user, &[]), ROOT_TOKENS + 110, "the cache must notice the log");
    assert_eq!((digests(&user), path.metadata().unwrap().modified().unwrap()), (before, stored));

    // A copy has the log without the shared memory, and its folder's name needs escaping in an address.
    let copy = user.home.join("copy ?#%41");
    fs::create_dir(&copy).unwrap();
    let files = [text_of(&path), format!("{}-wal", path.display())];
    assert!(user.program("/bin/cp").args(files).arg(&copy).status().unwrap().success());
    assert_eq!(root_tokens(&user, &[&text_of(&copy)]), ROOT_TOKENS + 110);
    assert_eq!(files_in(&copy).len(), 2);

    drop(client);
    assert_eq!(root_tokens(&user, &[]), ROOT_TOKENS + 110);
    assert_eq!(files_in(&user.home.join(FOLDER)), [path]);
}

#[test]
fn a_forks_copies_are_not_counted_again() {
    let (user, _, client) = with_database();
    let fork = format!(
        "CREATE TEMP TABLE fork AS SELECT * FROM session WHERE id = '{ROOT}';
         UPDATE fork SET id = 'ses_fork', time_created = 1798350400000;
         INSERT INTO session SELECT * FROM fork;
         INSERT INTO message (id, session_id, time_created, time_updated, data)
             SELECT id || 'f', 'ses_fork', time_created, time_updated, data FROM message WHERE session_id = '{ROOT}';
         INSERT INTO part (id, message_id, session_id, time_created, time_updated, data)
             SELECT id || 'f', message_id || 'f', 'ses_fork', 1798350400001, 0, data FROM part WHERE session_id = '{ROOT}';"
    );
    client.execute_batch(&fork).unwrap();
    let audit = user.audit(&[]);
    assert_eq!(columns(&json!([audit["summary"]]), &["totalTokens", "spawnCalls"]), [format!("{ALL_TOKENS} 3")]);
    assert_eq!(audit["warnings"], json!([]));
}

#[test]
fn a_secret_in_another_table_reaches_no_component_cache_or_report() {
    let (user, path, client) = with_database();
    drop(client);
    user.add(&built("probe-0-2"), &READER.replace("TABLES", ""));
    let bytes = fs::read(&path).unwrap();
    assert!(memchr::memmem::find(&bytes, SECRET.as_bytes()).is_some());
    user.write(format!("{FOLDER}/renamed.new"), &bytes);
    let folder = text_of(&user.home.join(FOLDER));
    let mut printed = String::new();
    for arguments in [&["audit", "--json"][..], &["audit", "--html", "report.html"], &["simulate", "--json"]] {
        let ran = user.run(&[arguments, &[&folder]].concat());
        assert_eq!(ran.code, Some(0), "{ran:#?}");
        printed.extend([ran.stdout, ran.stderr]);
    }
    assert_eq!(user.audit(&[&folder])["summary"]["totalTokens"], ALL_TOKENS, "the added reader got no bytes");
    let written = [files_under(&user.cache), files_under(&user.project)].concat();
    assert!(written.len() > 1 && !printed.contains(SECRET));
    assert!(written.iter().all(|file| memchr::memmem::find(&fs::read(file).unwrap(), SECRET.as_bytes()).is_none()));
}

#[test]
fn a_reader_gets_only_the_columns_that_inspect_shows() {
    let user = User::new();
    let client = Connection::open(user.write("logs/any.db", "")).unwrap();
    let tables = format!(
        "CREATE TABLE chat (id, cost, token); INSERT INTO chat VALUES (7, 0.5, '{SECRET}');
         CREATE TABLE keys (id); INSERT INTO keys VALUES ('{SECRET}');"
    );
    client.execute_batch(&tables).unwrap();
    user.add(&built("probe-0-2"), &READER.replace("TABLES", "{ name = 'chat', columns = ['cost', 'id'] }"));
    let logs = text_of(&user.home.join("logs"));
    assert_eq!(columns(&user.audit(&[&logs])["warnings"], &["reason"]), ["chat [[Cell::Real(0.5), Cell::Integer(7)]]"]);
    let shown = succeed(&user, &["plugin", "inspect", "reader"]).stdout;
    ["chat.cost", "chat.id"].iter().for_each(|column| assert_has(&shown, column));

    client.execute_batch("DROP TABLE chat; CREATE VIEW chat AS SELECT id, id AS cost FROM keys").unwrap();
    assert!(!user.run(&["audit", "--json", &logs]).stdout.contains(SECRET));

    let injected = READER.replace("TABLES", "{ name = 'chat', columns = ['id] FROM [keys'] }");
    let file = user.write("bad.wasm", crate::support::guests::with_manifest(built("probe-0-2"), &injected));
    user.run(&["plugin", "inspect", &text_of(&file)]).assert_refused("must be letters, digits and `_`");
}

#[test]
fn a_locked_damaged_or_newer_database_is_skipped_with_its_reason() {
    let (user, path, client) = with_database();
    drop(client);
    let (whole, client) = (fs::read(&path).unwrap(), Connection::open(&path).unwrap());
    client.execute_batch("PRAGMA locking_mode = exclusive; BEGIN EXCLUSIVE").unwrap();
    assert_skipped(&user, "another program has locked");
    drop(client);
    assert_eq!(root_tokens(&user, &[]), ROOT_TOKENS, "that it was locked must not be remembered");

    for (change, reason) in [
        (
            "ALTER TABLE message RENAME COLUMN data TO body",
            "without the column `message.data`, so it may be from a newer",
        ),
        ("DROP TABLE part", "without the table `part`"),
        ("DELETE FROM part; DELETE FROM message", "have no messages, so it may be from a newer OpenCode"),
    ] {
        fs::write(&path, &whole).unwrap();
        Connection::open(&path).unwrap().execute_batch(change).unwrap();
        assert_skipped(&user, reason);
    }
    for damaged in [whole[..whole.len() / 2].to_vec(), [&[0; 100], &whole[100..]].concat()] {
        fs::write(&path, damaged).unwrap();
        assert_skipped(&user, "it is a damaged database");
    }
}
