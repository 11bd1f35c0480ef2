//! Times whole warm hook processes beside a minimal Node script, interleaved in one run.
//!
//! Node is timed twice: in the caller's environment, as a client would start it, and in an empty one.
//! Variables such as `NODE_EXTRA_CA_CERTS` can triple its start, so the second is the harder test.

#[cfg(unix)]
mod session;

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
    use std::io::{Read, Write};
    use std::path::Path;
    use std::process::{Command, Stdio};
    use std::time::{Duration, Instant};

    use crate::session::{CLIENTS, furnish};

    const WARM_UP_TURNS: usize = 10;
    const TURNS: usize = 300;
    const MAX_RATIO: f64 = 0.10;
    const MAX_MEGABYTES: f64 = 30.0;

    struct Sample {
        time: Duration,
        megabytes: f64,
    }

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

        let baselines =
            [Summary::of("Node, in this environment", usual), Summary::of("Node, in an empty environment", bare)];
        let hooks: Vec<_> = hooks.into_iter().map(|((.., label), samples)| Summary::of(&label, samples)).collect();
        println!("| Process | Median ms | p99 ms | Of Node | Of bare Node | Peak MB |\n|---|--:|--:|--:|--:|--:|");
        for Summary { label, median, p99, megabytes } in baselines.iter().chain(&hooks) {
            let [usual, bare] = baselines.each_ref().map(|baseline| median / baseline.median);
            println!("| {label} | {median:.1} | {p99:.1} | {usual:.3} | {bare:.3} | {megabytes:.0} |");
        }
        for baseline in &baselines {
            let met =
                hooks.iter().all(|hook| hook.median / baseline.median <= MAX_RATIO && hook.megabytes <= MAX_MEGABYTES);
            println!(
                "{MAX_RATIO:.2} of {}, within {MAX_MEGABYTES} MB: {}",
                baseline.label,
                if met { "met" } else { "missed" }
            );
        }
    }

    /// Times are in milliseconds.
    struct Summary {
        label: String,
        median: f64,
        p99: f64,
        megabytes: f64,
    }

    impl Summary {
        fn of(label: &str, mut samples: Vec<Sample>) -> Self {
            samples.drain(..WARM_UP_TURNS);
            samples.sort_by_key(|sample| sample.time);
            let percentile = |percent: usize| samples[samples.len() * percent / 100].time.as_secs_f64() * 1e3;
            let megabytes = samples.iter().map(|sample| sample.megabytes).fold(0.0, f64::max);
            Self { label: label.into(), median: percentile(50), p99: percentile(99), megabytes }
        }
    }

    /// From before the process is started until it has been reaped.
    #[expect(unsafe_code, reason = "only wait4 gives the peak memory of one child")]
    #[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
    fn time(command: &mut Command, home: &Path, input: &[u8]) -> (Sample, String) {
        command.env("HOME", home).stdin(Stdio::piped()).stdout(Stdio::piped());
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let mut said = String::new();
        child.stdout.take().unwrap().read_to_string(&mut said).unwrap();
        let mut status = 0;
        // SAFETY: `rusage` is plain integers, for which zero is valid, and both pointers outlive the call.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            assert!(libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) > 0);
            usage
        };
        let time = started.elapsed();
        assert_eq!(status, 0);
        let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
        (Sample { time, megabytes: usage.ru_maxrss as f64 * unit / 1e6 }, said)
    }
}
