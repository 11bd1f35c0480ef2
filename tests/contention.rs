//! Many hook processes at once.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::io::Write;

use serde_json::json;

use crate::support::codex::Codex;
use crate::support::{Ran, User};

/// Starts all the processes first, then releases them together by closing their inputs.
fn admitted_of(codex: &Codex, processes: usize, round: usize) -> usize {
    let mut children: Vec<_> = (0..processes).map(|_| codex.user.command(&["hook", "--client", "codex"])).collect();
    let release = std::sync::Barrier::new(processes);
    let payloads: Vec<_> = (0..processes)
        .map(|n| codex.payload("PreToolUse", Codex::spawn_fields(&format!("r{round}_{n}"), json!({}))))
        .collect();
    let replies: Vec<Ran> = std::thread::scope(|scope| {
        let run = |(command, payload): (&mut std::process::Command, &serde_json::Value)| {
            let mut child = command.spawn().unwrap();
            // A hook acts when its input closes. It has the payload already, in case it tires of waiting.
            let text = payload.to_string();
            child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
            release.wait();
            Ran::feeding(child, b"")
        };
        let threads: Vec<_> = children.iter_mut().zip(&payloads).map(|pair| scope.spawn(move || run(pair))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for reply in &replies {
        assert_eq!((reply.code, reply.stderr.as_str()), (Some(0), ""));
    }
    replies.iter().filter(|reply| !reply.is_denied()).count()
}

#[test]
fn sixty_four_simultaneous_spawns_admit_exactly_two_in_each_of_twenty_rounds() {
    // Their pipes need more than the 256 descriptors that macOS starts with.
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.current.map(|now| now.max(1024)), ..limit }).unwrap();
    let user = User::new();
    let codex = Codex::new(&user);
    for round in 0..20 {
        codex.prompt("+agents go");
        assert_eq!(admitted_of(&codex, 64, round), 2, "round {round}");
    }
    assert_eq!(user.journalled("subagent_spawn", &["turn"]).len(), 20 * 2);
    assert_eq!(user.journalled("spawn", &["rule"]), vec!["over-budget"; 20 * 62]);
}

#[test]
fn simultaneous_cold_starts_all_answer_correctly() {
    let warm = User::new();
    Codex::new(&warm).prompt("+agents go");
    let cold = warm.with_own_cache();
    assert_eq!(admitted_of(&Codex::new(&cold), 16, 0), 2);
}
