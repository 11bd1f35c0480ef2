//! Many hook processes at once.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use serde_json::json;

use crate::support::codex::Codex;
use crate::support::{Ran, User};

/// Starts all the processes first, then releases them together with their payloads.
fn admitted_of(codex: &Codex, processes: usize, round: usize) -> usize {
    let mut children: Vec<_> = (0..processes).map(|_| codex.user.command(&["hook", "--client", "codex"])).collect();
    let release = std::sync::Barrier::new(processes);
    let payloads: Vec<_> = (0..processes)
        .map(|n| codex.payload("PreToolUse", Codex::spawn_fields(&format!("r{round}_{n}"), json!({}))))
        .collect();
    let replies: Vec<Ran> = std::thread::scope(|scope| {
        let run = |(command, payload): (&mut std::process::Command, &serde_json::Value)| {
            let child = command.spawn().unwrap();
            release.wait();
            codex.user.finish(child, payload.to_string().as_bytes())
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
#[cfg(target_os = "linux")]
#[ignore = "needs a release build: run scripts/test-release"]
fn release_build_is_exact_from_an_empty_home_on_an_overloaded_core() {
    let _load = crate::support::load::Load::start();
    for (round, (prompt, allowed)) in [("+agents go", 2), ("go", 0)].repeat(10).into_iter().enumerate() {
        let mut user = User::new().with_own_cache();
        user.binary = std::env::var_os("SUBWARDEN_INSTALLED").expect("run scripts/test-release").into();
        let codex = Codex::new(&user);
        codex.prompt(prompt);
        assert_eq!(admitted_of(&codex, 64, round), allowed, "round {round}");
    }
}

#[test]
fn simultaneous_spawns_are_exact_from_an_empty_home() {
    let user = User::new().with_own_cache();
    let codex = Codex::new(&user);
    assert_eq!(admitted_of(&codex, 16, 0), 0);
    codex.prompt("+agents go");
    assert_eq!(admitted_of(&codex, 16, 1), 2);
}
