//! `--by`

use serde_json::{Value, json};

use super::rollout::Rollout;
use super::transcript::{Transcript, usage};
use crate::support::{User, columns, incident};

const KEYS: [&str; 7] = ["model", "role", "project", "day", "week", "client", "session"];
const DAY: i64 = 24 * 60 * 60;

/// Sessions that change their model and cross days, some with subagents, beside recorded logs of every client.
fn random_logs(user: &User, random: &mut fastrand::Rng) {
    for session in 0..random.usize(1..6) {
        let (id, project) = (format!("s{session}"), format!("/p{}", random.u8(..3)));
        for agent in 0..random.usize(1..4) {
            let subagent =
                if agent == 0 { json!({}) } else { json!({ "isSidechain": true, "agentId": format!("{id}a{agent}") }) };
            let (mut log, mut second) =
                (Transcript::new(&id).with(json!({ "cwd": project })).with(subagent).prompt("Go."), 0);
            for _ in 0..random.usize(..6) {
                second += random.i64(1..4 * DAY);
                let tokens = json!({
                    "input_tokens": random.u64(..9000), "output_tokens": random.u64(..900),
                    "cache_read_input_tokens": random.u64(..90_000), "cache_creation_input_tokens": random.u64(..9000),
                });
                log = log.at(second).request(random.choice(["cheap", "dear", "unpriced", ""]).unwrap(), tokens);
            }
            log.save(user);
        }
    }
    user.copy("copilot/logs/fanout", ".copilot");
    user.copy("codex/rollouts/fanout", ".codex");
}

#[test]
fn groups_add_up_to_the_summary() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..4 {
        let user = User::new();
        random_logs(&user, &mut random);
        let prices = "models.cheap = { input = 0.3, output = 1.7, cache_read = 0.013 }\nmodels.dear = { input = 7, output = 31 }";
        user.write("my project/prices.toml", prices);
        let several = (0..3).map(|_| random.choose_multiple(KEYS, 3).join(",")).chain([KEYS.join(",")]);
        for (place, by) in KEYS.map(String::from).into_iter().chain(several).enumerate() {
            let since = if place % 2 == 0 { "2020-01-01" } else { "2026-09-24" };
            let audit = user.audit(&["--by", &by, "--prices", "prices.toml", "--since", since]);
            let groups = audit["groups"].as_array().unwrap();
            let is_sum = |field: &&String| field.ends_with("Tokens") || field.ends_with("Cost");
            // Counted in billionths, costs add up exactly.
            let amount = |row: &Value, field: &str| (row[field].as_f64().unwrap_or(0.0) * 1e9).round() as u128;
            let fields: Vec<_> = groups[0].as_object().unwrap().keys().filter(is_sum).collect();
            assert_eq!(fields.len(), 12);
            for field in fields {
                let sum: u128 = groups.iter().map(|group| amount(group, field)).sum();
                assert_eq!(sum, amount(&audit["summary"], field), "{field} by {by}");
            }
            let mut names = columns(&audit["groups"], &by.split(',').collect::<Vec<_>>());
            names.sort();
            assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "{by}");
        }
    }
}

#[test]
fn each_request_counts_under_its_own_model_and_its_day_in_the_users_time_zone() {
    let user = User::new();
    // The first request is on Monday, 21 September 2026, at 14:13 UTC.
    let codex = Rollout::root("Go.").record("turn_context", json!({ "model": "a" })).request(100, 0);
    codex.record("turn_context", json!({ "model": "b" })).at(6 * DAY).request(200, 0).save(&user);
    Transcript::new("s").prompt("Go.").request("b", usage(1000)).request("a", usage(3000)).save(&user);
    let by = |keys: &str, zone: &str| {
        let ran = user.command(&["audit", "--json", "--by", keys]).env("TZ", zone).output().unwrap();
        let audit: Value = serde_json::from_slice(&ran.stdout).unwrap();
        columns(&audit["groups"], &keys.split(',').chain(["totalTokens"]).collect::<Vec<_>>())
    };
    assert_eq!(by("model", "UTC"), ["a 3120", "b 1220"]);
    assert_eq!(
        by("day,client", "UTC"),
        ["2026-09-21 claude-code 4020", "2026-09-21 codex 110", "2026-09-27 codex 210"]
    );
    assert_eq!(by("week", "UTC"), ["2026-09-21 4340"]);
    assert_eq!(by("week", "AEST-10"), ["2026-09-21 4130", "2026-09-28 210"]);
}

#[test]
fn the_table_splits_main_agents_from_subagents() {
    let user = User::new();
    user.write("my project/prices.toml", "[models.\"gpt-5.6-sol\"]\ninput = 4\ncache_read = 0.4\noutput = 20");
    let shown = user.run(&["audit", &incident(), "--by", "model", "--by", "Role", "--prices", "prices.toml"]).stdout;
    insta::assert_snapshot!(shown.split("\n\n").take(2).collect::<Vec<_>>().join("\n\n"));
    assert_eq!(user.run(&["audit", "--by", "colour"]).code, Some(2));
}
