//! Random sessions, checked against what the test itself knows of each subagent.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

const FILES: [&str; 5] = ["src/a.rs", "src/b.rs", "src/x/c.rs", "src/d.md", "lib/e.rs"];

/// Each OWN entry with the files in it, written out so as not to trust the code under test.
const OWNS: [(&str, &[usize]); 6] = [
    ("src/a.rs", &[0]),
    ("src/b.rs", &[1]),
    ("src/x", &[2]),
    ("src/**/*.rs", &[0, 1, 2]),
    ("src", &[0, 1, 2, 3]),
    ("lib", &[4]),
];

const LEASE: u64 = 30 * MINUTE;

struct Known {
    name: String,
    is_linked: bool,
    /// Its end was reported, and nothing has set it to work since.
    has_ended: bool,
    last_sign: u64,
    /// What it was allowed to write in this stretch of its life.
    written: BTreeSet<usize>,
}

fn files_in(claim: &str) -> Vec<usize> {
    let listed = OWNS.iter().find(|(own, _)| *own == claim).map(|(_, files)| files.to_vec());
    listed.unwrap_or_else(|| vec![FILES.iter().position(|file| *file == claim).unwrap()])
}

/// Returns the file that the subagent was allowed to write, if any.
fn act(session: &mut TestSession, random: &mut Rng, known: &mut Known) -> Option<usize> {
    if !known.is_linked && random.u8(..3) == 0 {
        known.is_linked = true;
        // Adapters repeat an end once they can link it.
        if known.has_ended {
            session.end(&linked(&known.name), Ending::unreported());
        }
    }
    let child = if known.is_linked { linked(&known.name) } else { unlinked(&known.name) };
    let (file, now) = (random.usize(..FILES.len()), session.call.session.now);
    let mut wrote = None;
    match random.u8(..10) {
        0 => drop(session.start(&child)),
        1 => {
            let request = session.tool(change(FILES[file], ChangeKind::Edit));
            session.send(
                Actor::Child(child),
                EventBody::ToolFinished(ToolResult { request, succeeded: None, output: None }),
            );
        }
        2 | 3 => {
            let outcome = match random.u8(..4) {
                0 => session.end(&child, Ending::Failed(ErrorClass::Other)),
                1 => session.end(&child, Ending::Cancelled),
                _ => session.report(&child, random.choice([DONE, BLOCKED, "Hm."]).unwrap()),
            };
            if outcome.send_back.is_none() {
                known.has_ended = true;
                known.written.clear();
            }
        }
        4 if known.has_ended => known.has_ended = session.message(&child, None, true).denial.is_some(),
        _ => {
            let verdict = if random.bool() {
                session.edit(&child, FILES[file])
            } else {
                session.sh(&child, &format!("echo 1 > {}", FILES[file]))
            };
            known.has_ended = false;
            wrote = (verdict == "ok").then_some(file);
        }
    }
    known.last_sign = now;
    wrote
}

#[test]
fn no_file_has_two_live_owners_and_no_claim_outlives_its_subagent() {
    let (mut writes, mut claims) = (0, 0);
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let enforces = seed % 4 != 0;
        let mut session = TestSession::with(
            json!({ "mode": if enforces { "enforce" } else { "warn" }, "single_writer": seed % 7 == 0 }),
        );
        let mut children: Vec<Known> = Vec::new();
        for step in 0..80 {
            session.call.session.now +=
                if random.u8(..20) == 0 { random.u64(..2 * LEASE) } else { random.u64(..MINUTE) };
            session.vetoed = random.u8(..12) == 0;
            let now = session.call.session.now;
            children.iter_mut().filter(|known| now - known.last_sign >= LEASE).for_each(|known| known.written.clear());
            if children.is_empty() || (children.len() < 7 && random.u8(..6) == 0) {
                let (name, contract) = (format!("t{step}"), owning(random.choice(OWNS).unwrap().0));
                let message = random.choice([&contract, &contract, SURVEY, "Fix it."]);
                if (0..random.usize(1..3)).all(|_| session.spawn(&name, message).denial.is_none()) {
                    children.push(Known {
                        name,
                        is_linked: false,
                        has_ended: false,
                        last_sign: now,
                        written: BTreeSet::new(),
                    });
                }
            } else {
                let at = random.usize(..children.len());
                // Until the client links a subagent, the policy may have to abstain.
                let wrote =
                    act(&mut session, &mut random, &mut children[at]).filter(|_| enforces && children[at].is_linked);
                if let Some(file) = wrote {
                    let other =
                        children.iter().enumerate().any(|(other, known)| other != at && known.written.contains(&file));
                    assert!(!other, "seed {seed}, step {step}: two writers of {}", FILES[file]);
                    children[at].written.insert(file);
                    writes += 1;
                }
            }

            let mut owned = BTreeSet::new();
            for standing in session.standings().iter().filter(|standing| !standing.owned.is_empty()) {
                let files: BTreeSet<_> = standing.owned.iter().flat_map(|claim| files_in(claim)).collect();
                assert!(
                    files.into_iter().all(|file| owned.insert(file)),
                    "seed {seed}, step {step}: {:?}",
                    session.standings()
                );
                let name = standing.child.as_deref().map_or(standing.task.as_deref(), |id| id.strip_prefix("child-"));
                let known = children.iter().find(|known| Some(known.name.as_str()) == name).unwrap();
                // The end of an unlinked subagent says nothing of the spawn that still waits for one.
                let is_tied = standing.child.is_some() || known.is_linked;
                assert!(!(is_tied && known.has_ended), "seed {seed}, step {step}: {standing:?} has ended");
                assert!(!is_tied || now - known.last_sign < LEASE, "seed {seed}, step {step}: {standing:?} has lapsed");
                claims += 1;
            }
        }
        session.call.session.now += LEASE;
        assert_eq!(session.standings(), [], "seed {seed}");
    }
    assert!(writes > 1000 && claims > 10_000, "{writes} writes, {claims} claims");
}
