//! Times whole warm hook processes beside a minimal Node script, interleaved in one run.
//!
//! Node is timed twice: in the caller's environment, as a client would start it, and in an empty one.
//! Variables such as `NODE_EXTRA_CA_CERTS` can triple its start, so the second is the harder test.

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

    use crate::session::{CLIENTS, furnish};
    use crate::support::{Sample, Summary, time, verdict};

    const WARM_UP_TURNS: usize = 10;
    const TURNS: usize = 300;
    const MAX_RATIO: f64 = 0.10;
    const MAX_MEGABYTES: f64 = 30.0;

    pub fn compare() {
        // Beside the build, because the temporary folder may be in memory, which a home is not.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let home = folder.path();
        furnish(home);
        let node =
            Command::new("node").args(["--print", "process.execPath"]).output().expect("this benchmark needs Node");
        let node = String::from_utf8(node.stdout).unwrap();
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/baseline.js");

        let (mut usual, mut bare, mut hooks) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for turn in 0..WARM_UP_TURNS + TURNS {
            for (place, client) in CLIENTS.iter().enumerate() {
                let calls = client.turn(home, turn);
                for (step, (label, call)) in ["prompt", "spawn", "shell command"].into_iter().zip(&calls).enumerate() {
                    let mut hook = Command::new(env!("CARGO_BIN_EXE_subwarden"));
                    hook.env_clear().args(["hook", "--client", client.name, "--event", call.event]);
                    let (sample, said) = time(&mut hook, home, &call.payload);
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
            let met = hooks
                .iter()
                .all(|(_, hook)| hook.median / baseline.median <= MAX_RATIO && hook.megabytes <= MAX_MEGABYTES);
            println!("{MAX_RATIO:.2} of {label}, within {MAX_MEGABYTES} MB: {}", verdict(met));
        }
    }
}
