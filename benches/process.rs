//! Times whole warm hook processes beside a minimal Node script, interleaved in one run.
//!
//! Node is timed twice: in the caller's environment, as a client would start it, and in an empty one.
//! Variables such as `NODE_EXTRA_CA_CERTS` can triple its start, so the second is the harder test.

#[cfg(unix)]
mod heavy;
#[cfg(unix)]
mod session;
#[cfg(unix)]
mod support;

#[cfg(unix)]
fn main() {
    unix::compare();
}

#[cfg(not(unix))]
fn main() {
    eprintln!("this benchmark needs Unix, for the peak memory of a child process");
}

#[cfg(unix)]
mod unix {
    use std::collections::BTreeMap;
    use std::path::Path;
    use std::process::Command;

    use crate::heavy;
    use crate::session::{CLIENTS, Call, furnish};
    use crate::support::{Sample, Summary, time, verdict};

    const WARM_UP_TURNS: usize = 10;
    const TURNS: usize = 300;
    const COLD_TURNS: usize = 5;
    const AIM: f64 = 0.05;
    const MAX_MEGABYTES: f64 = 30.0;

    const SKILL_COUNTS: [usize; 2] = [200, 2000];
    const ADDED_POLICIES: usize = 4;
    const EARLIER_CALLS: usize = 5000;

    fn hook(home: &Path, client: &str, call: &Call) -> (Sample, String) {
        let mut hook = Command::new(env!("CARGO_BIN_EXE_subwarden"));
        time(hook.env_clear().args(["hook", "--client", client, "--event", call.event]), home, &call.payload)
    }

    pub fn compare() {
        // Beside the build, because the temporary folder may be in memory, which a home is not.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let homes = ["plain", "long", "plugins", "skills", "more skills"].map(|name| folder.path().join(name));
        homes.iter().for_each(|home| furnish(home));
        let [home, long, extended, skilled @ ..] = &homes;
        heavy::add_policies(extended, ADDED_POLICIES);
        skilled.iter().zip(SKILL_COUNTS).for_each(|(home, count)| heavy::install_skills(home, count));
        let earlier = (0..EARLIER_CALLS).map(|call| heavy::child_writes(long, call));
        heavy::start_child(long).into_iter().chain(earlier).for_each(|call| drop(hook(long, "codex", &call)));
        let (_, said) = hook(long, "codex", &heavy::child_runs(long, usize::MAX, "rm README.md"));
        assert!(said.contains("deny"), "the contract is not in force: {said}");
        let node =
            Command::new("node").args(["--print", "process.execPath"]).output().expect("this benchmark needs Node");
        let node = String::from_utf8(node.stdout).unwrap();
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/baseline.js");

        let (mut usual, mut bare, mut hooks) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for turn in 0..WARM_UP_TURNS + TURNS {
            for (place, client) in CLIENTS.iter().enumerate() {
                let calls = client.turn(home, turn);
                for (step, (label, call)) in ["prompt", "spawn", "shell command"].into_iter().zip(&calls).enumerate() {
                    let (sample, said) = hook(home, client.name, call);
                    assert!(
                        !said.contains("deny") && (label != "prompt" || said.contains("at most 1")),
                        "{label}: {said}"
                    );
                    hooks.entry((place, step, format!("{}, {label}", client.name))).or_default().push(sample);
                }
                if place == 0 {
                    usual.push(time(Command::new(node.trim()).arg(&script), home, &calls[0].payload).0);
                    bare.push(time(Command::new(node.trim()).arg(&script).env_clear(), home, &calls[0].payload).0);
                }
            }
            let mut under_load = |step, label, home, call| {
                let (sample, said) = hook(home, "codex", &call);
                assert!(!said.contains("deny") && !said.contains("systemMessage"), "{label}: {said}");
                hooks.entry((CLIENTS.len(), step, label)).or_default().push(sample);
            };
            let [prompt, command] = heavy::turn_alone(home, turn);
            under_load(0, "codex, prompt in a session that never delegates".to_owned(), home, prompt);
            under_load(1, "codex, shell command in that session".to_owned(), home, command);
            let label = format!("codex, a child's command after {EARLIER_CALLS}");
            under_load(2, label, long, heavy::child_writes(long, EARLIER_CALLS + turn));
            let [.., command] = CLIENTS[0].turn(extended, turn);
            hook(extended, "codex", &heavy::prompt(extended, turn));
            under_load(3, format!("codex, shell command with {ADDED_POLICIES} added policies"), extended, command);
            for (home, count) in skilled.iter().zip(SKILL_COUNTS) {
                under_load(count, format!("codex, prompt with {count} skills"), home, heavy::prompt(home, turn));
            }
        }

        let summary =
            |label: &str, mut samples: Vec<Sample>| (label.to_owned(), Summary::of(&mut samples[WARM_UP_TURNS..]));
        let baselines = [summary("Node, in this environment", usual), summary("Node, in an empty environment", bare)];
        let hooks: Vec<_> = hooks.into_iter().map(|((.., label), samples)| summary(&label, samples)).collect();
        println!("| Process | Median ms | p99 ms | Of Node | Of bare Node | Peak MB |\n|---|--:|--:|--:|--:|--:|");
        for (label, Summary { median, p99, megabytes }) in baselines.iter().chain(&hooks) {
            let [usual, bare] = baselines.each_ref().map(|(_, baseline)| median / baseline.median);
            println!("| {label} | {median:.1} | {p99:.1} | {usual:.3} | {bare:.3} | {megabytes:.0} |");
        }
        for (label, baseline) in &baselines {
            let met = hooks.iter().filter(|(_, hook)| hook.median / baseline.median <= AIM).count();
            println!("{AIM:.2} of {label}: met in {met} of {} rows", hooks.len());
        }
        println!("{MAX_MEGABYTES} MB: {}", verdict(hooks.iter().all(|(_, hook)| hook.megabytes <= MAX_MEGABYTES)));
        start_cold(home);
    }

    /// The first call after an upgrade, which has to compile what it uses.
    fn start_cold(home: &Path) {
        println!("\n| With no cache | Median ms | Slowest ms | Peak MB |\n|---|--:|--:|--:|");
        // Each call is in a session that no other has used.
        let mut turns = (2 * TURNS..).map(|session| 10 * session);
        for (label, expected) in [("session start", ""), ("prompt", "at most 1"), ("spawn", "has not asked")] {
            let first_call = |turn| {
                std::fs::remove_dir_all(home.join(".cache")).unwrap();
                let [prompt, spawn, _] = CLIENTS[0].turn(home, turn);
                let call = match label {
                    "prompt" => prompt,
                    "spawn" => spawn,
                    _ => heavy::session_start(home),
                };
                let (sample, said) = hook(home, "codex", &call);
                assert!(said.contains(expected) && !said.contains("deadline"), "{label}: {said}");
                sample
            };
            let Summary { median, p99, megabytes } =
                Summary::of(&mut turns.by_ref().take(COLD_TURNS).map(first_call).collect::<Vec<_>>());
            println!("| codex, {label} | {median:.0} | {p99:.0} | {megabytes:.0} |");
        }
    }
}
