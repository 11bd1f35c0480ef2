//! Times `subwarden audit` beside ccusage on the same generated logs, interleaved in one run.

#![cfg_attr(not(unix), allow(dead_code, reason = "it needs Unix, for the peak memory of a child process"))]

mod logs;
#[cfg(unix)]
#[expect(dead_code, reason = "too few runs for a 99th percentile")]
mod support;

fn main() {
    #[cfg(unix)]
    unix::compare();
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use serde_json::Value;

    use crate::logs::{self, Client, Truth};
    use crate::support::{Sample, Summary, time, verdict};

    const CCUSAGE: &str = "ccusage@20.0.24";
    const BYTES: u64 = 500_000_000;
    const HUGE_LINE_BYTES: usize = 80_000_000;
    const SMALL_FILES: usize = 50_000;
    const RUNS: usize = 11;

    /// The prices are made up. Only the time that they take matters here.
    const PRICES: &str = "[models]
        'claude-opus-5-6' = { input = 5.0, output = 25.0, cache_read = 0.5, cache_write = 6.25 }
        'claude-sonnet-4-5' = { input = 3.0, output = 15.0, cache_read = 0.3 }
        'gpt-5.6-sol' = { input = 2.0, output = 12.0, cache_read = 0.2 }";

    const MAX_FRESH_RATIO: f64 = 0.5;
    const MAX_CACHED_RATIO: f64 = 0.15;
    const MAX_MEGABYTES: f64 = 100.0;
    const MAX_MEGABYTES_FOR_SMALL_FILES: f64 = 150.0;
    const MAX_TENFOLD_RATIO: f64 = 11.0;

    /// Each client with its folder, and ccusage's name for it where that reads it.
    const CLIENTS: [(Client, &str, Option<&str>); 3] = [
        (Client::Codex, ".codex", Some("codex")),
        (Client::ClaudeCode, ".claude", Some("claude")),
        (Client::Copilot, ".copilot", None),
    ];

    pub fn compare() {
        // A child's peak memory starts from its parent's, so the logs are written by another process.
        if let [_, flag, place, folder, bytes] = &std::env::args().collect::<Vec<_>>()[..]
            && flag == "--generate"
        {
            return generate(CLIENTS[place.parse::<usize>().unwrap()].0, Path::new(folder), bytes);
        }
        // For the same reason, a process that has read one client's audits does not measure the next client.
        if let [_, flag, place, ccusage] = &std::env::args().collect::<Vec<_>>()[..]
            && flag == "--measure"
        {
            std::process::exit(i32::from(!measure(place.parse().unwrap(), Path::new(ccusage))));
        }
        let ccusage = install_ccusage();
        println!(
            "| Logs | ccusage ms | Fresh ms | Of ccusage | Cached ms | Of ccusage | Tenfold | Peak MB | With the long line | For small files |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
        let is_met = |place: usize| {
            let mut measurer = Command::new(std::env::current_exe().unwrap());
            measurer.args(["--measure", &place.to_string()]).arg(&ccusage).status().unwrap().success()
        };
        let met = (0..CLIENTS.len()).filter(|&place| is_met(place)).count() == CLIENTS.len();
        println!(
            "{MAX_FRESH_RATIO} and {MAX_CACHED_RATIO} of ccusage, {MAX_TENFOLD_RATIO} times for ten times the data, {MAX_MEGABYTES} and {MAX_MEGABYTES_FOR_SMALL_FILES} MB: {}",
            verdict(met)
        );
    }

    fn generate(client: Client, folder: &Path, what: &str) {
        let truth = match what {
            "long-line" => logs::add_huge_line(client, folder, HUGE_LINE_BYTES),
            "small-files" => logs::add_small_sessions(client, folder, SMALL_FILES),
            bytes => logs::generate(client, folder, bytes.parse().unwrap()),
        };
        let Truth { root_tokens, subagent_tokens, guardian_tokens, .. } = truth.unwrap();
        print!("{}", root_tokens + subagent_tokens + guardian_tokens);
    }

    fn measure(place: usize, ccusage: &Path) -> bool {
        let (client, folder, their_name) = CLIENTS[place];
        let homes = [(); 3].map(|()| tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let [home, small_home, crowded_home] = homes.each_ref().map(|home| home.path());
        let fill = |home: &Path, bytes: &str| -> u64 {
            let mut generator = Command::new(std::env::current_exe().unwrap());
            generator.args(["--generate", &place.to_string()]).arg(home.join(folder)).arg(bytes);
            time(&mut generator, home, b"").1.parse().unwrap()
        };
        let (tokens, small_tokens) = (fill(home, &BYTES.to_string()), fill(small_home, &(BYTES / 10).to_string()));
        assert!(Command::new("sync").status().unwrap().success());

        let prices = home.join("prices.toml");
        fs::write(&prices, PRICES).unwrap();
        let ours = |home: &Path, options: &[&str], tokens: u64| {
            let mut audit = Command::new(crate::support::subwarden());
            audit.env_clear().args(["audit", "--json", "--by", "model,role,day", "--prices"]).arg(&prices);
            let (sample, said) = time(audit.args(options), home, b"");
            assert!(
                said.contains(&format!("\"totalTokens\": {tokens},")),
                "the total is not the {tokens} that were generated"
            );
            sample
        };
        let theirs = |name: &str| {
            let (sample, said) =
                time(Command::new(ccusage).env_clear().args([name, "daily", "--offline", "--json"]), home, b"");
            assert!(serde_json::from_str::<Value>(&said).unwrap()["totals"]["totalTokens"].as_u64() > Some(tokens / 2));
            sample
        };
        let mut samples: [Vec<Sample>; 4] = Default::default();
        for run in 0..=RUNS {
            let fresh = ["--no-cache"];
            let round = [
                their_name.map(theirs),
                Some(ours(home, &fresh, tokens)),
                Some(ours(home, &[], tokens)),
                Some(ours(small_home, &fresh, small_tokens)),
            ];
            // The first round compiles the components and fills the caches.
            samples.iter_mut().zip(round).filter(|_| run > 0).for_each(|(all, sample)| all.extend(sample));
        }
        let [theirs, fresh, cached, small] =
            samples.map(|mut samples| (!samples.is_empty()).then(|| Summary::of(&mut samples)));
        let (fresh, cached, small) = (fresh.unwrap(), cached.unwrap(), small.unwrap());
        let with_long_line = ours(home, &["--no-cache"], tokens + fill(home, "long-line")).megabytes;
        let for_small_files = ours(crowded_home, &[], fill(crowded_home, "small-files")).megabytes;

        let of_theirs = |ours: &Summary| theirs.as_ref().map(|theirs| ours.median / theirs.median);
        let cell =
            |value: Option<f64>, decimals: usize| value.map_or(String::new(), |value| format!("{value:.decimals$}"));
        let (tenfold, megabytes) = (fresh.median / small.median, fresh.megabytes.max(cached.megabytes));
        println!(
            "| {client:?} | {} | {:.0} | {} | {:.0} | {} | {tenfold:.1} | {megabytes:.0} | {with_long_line:.0} | {for_small_files:.0} |",
            cell(theirs.as_ref().map(|theirs| theirs.median), 0),
            fresh.median,
            cell(of_theirs(&fresh), 2),
            cached.median,
            cell(of_theirs(&cached), 3),
        );
        of_theirs(&fresh) <= Some(MAX_FRESH_RATIO)
            && of_theirs(&cached) <= Some(MAX_CACHED_RATIO)
            && tenfold <= MAX_TENFOLD_RATIO
            && megabytes.max(with_long_line) <= MAX_MEGABYTES
            && for_small_files <= MAX_MEGABYTES_FOR_SMALL_FILES
    }

    /// Its native binary, so that Node's start is not held against it.
    fn install_ccusage() -> PathBuf {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ccusage");
        let npm = Command::new("npm").args(["install", "--silent", CCUSAGE, "--prefix"]).arg(&folder).status();
        assert!(npm.is_ok_and(|status| status.success()), "this benchmark needs npm");
        let binary = fs::read_dir(folder.join("node_modules/@ccusage"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
            .join("bin/ccusage");
        // npm leaves that to the package's launcher.
        fs::set_permissions(&binary, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        binary
    }
}
