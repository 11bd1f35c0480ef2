//! First calls, beside warm ones, and the commands that a new user runs first.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::heavy;
use crate::program::{Program, STEPS};
use crate::session::{CLIENTS, furnish};
use crate::support::{Summary, time, verdict};

const ROUNDS: usize = 51;
const SKILLS: usize = 200;
const MAX_OF_WARM: f64 = 3.0;
const MAX_COMMAND_CPU_MS: f64 = 1000.0;

/// Permissions do not bind root, so it lets this user make the calls.
const NOBODY: u32 = 65534;

pub fn compare(folder: &Path, measured: &Program, earlier: Option<&Program>) {
    first_calls(folder, measured, earlier);
    first_commands(folder, measured);
}

fn empty_home(folder: &Path) -> PathBuf {
    let home = folder.join("empty");
    let _ = fs::remove_dir_all(&home);
    fs::create_dir(&home).unwrap();
    home
}

fn first_calls(folder: &Path, measured: &Program, earlier: Option<&Program>) {
    let [warm, upgraded, skilled, read_only] =
        ["warm", "upgraded", "skilled", "read-only"].map(|name| folder.join(name));
    [&warm, &upgraded, &skilled].into_iter().for_each(|home| furnish(home));
    heavy::install_skills(&skilled, SKILLS);
    fs::create_dir(&read_only).unwrap();
    fs::set_permissions(&read_only, Permissions::from_mode(0o555)).unwrap();
    fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();

    let mut samples = BTreeMap::<_, Vec<_>>::new();
    for (turn, step) in (0..ROUNDS).flat_map(|turn| (0..STEPS.len()).map(move |step| (turn, step))) {
        let mut take = |place: usize, label: &str, home: &Path, expected: [&str; 3]| {
            let call = &CLIENTS[0].turn(home, turn)[step];
            let mut hook = measured.hook_command("codex", call);
            if home == read_only && rustix::process::geteuid().is_root() {
                hook.uid(NOBODY);
            }
            let (sample, said) = time(hook.stderr(Stdio::null()), home, &call.payload);
            let is_right = said.contains(expected[step]) && said.contains("deny") == (expected[step] == "deny");
            assert!(is_right, "{label}: {said}");
            samples.entry((place, label.to_owned(), step)).or_default().push(sample);
        };
        take(0, "Warm", &warm, ["at most 1", "", ""]);
        take(1, "An empty home", &empty_home(folder), ["at most 1", "deny", ""]);
        take(2, "A read-only home", &read_only, ["not remembered", "deny", ""]);
        for (place, label, home) in
            [(3, "After an upgrade", &upgraded), (4, &format!("After an upgrade, with {SKILLS} skills"), &skilled)]
        {
            // The session so far is the earlier build's, and no index fits the new one.
            if step == 1 {
                earlier.unwrap_or(measured).hook(home, "codex", &heavy::prompt(home, turn));
            }
            let _ = fs::remove_dir_all(home.join(".cache/subwarden/index"));
            take(place, label, home, ["at most 1", "", ""]);
        }
    }

    let medians: Vec<_> =
        samples.into_iter().map(|((_, label, _), mut all)| (label, Summary::of(&mut all).median)).collect();
    println!("\n| First call | Prompt ms | Of warm | Spawn ms | Of warm | Shell command ms | Of warm | Target |");
    println!("|---|--:|--:|--:|--:|--:|--:|---|");
    for row in medians.chunks(STEPS.len()) {
        let figures = || row.iter().zip(&medians).map(|((_, own), (_, warm))| (own, own / warm));
        let cells: String = figures().map(|(own, ratio)| format!(" {own:.1} | {ratio:.1} |")).collect();
        println!("| {} |{cells} {} |", row[0].0, verdict(figures().all(|(_, ratio)| ratio <= MAX_OF_WARM)));
    }
}

fn first_commands(folder: &Path, measured: &Program) {
    println!("\n| In an empty home | Median ms | CPU ms | Target |\n|---|--:|--:|---|");
    for arguments in [&["demo"][..], &["install", "--client", "codex,claude-code,copilot"]] {
        let run = |_| time(measured.command(arguments).current_dir(folder), &empty_home(folder), b"").0;
        let Summary { median, median_cpu, .. } = Summary::of(&mut (0..11).map(run).collect::<Vec<_>>());
        println!(
            "| `{}` | {median:.0} | {median_cpu:.0} | {} |",
            arguments[0],
            verdict(median_cpu <= MAX_COMMAND_CPU_MS)
        );
    }
}
