//! Times `subwarden rules check` beside `git status` on one large repository, interleaved in one run.

#[cfg(unix)]
#[expect(dead_code, reason = "it does not report processor time")]
mod support;

fn main() {
    #[cfg(unix)]
    unix::compare();
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::path::Path;
    use std::process::Command;

    use crate::support::{Summary, time, verdict};

    const FILES: usize = 100_000;
    const FILES_PER_FOLDER: usize = 10;
    const GOVERNANCE_FILES: usize = 200;
    const RUNS: usize = 21;

    const MAX_RATIO: f64 = 2.0;
    const MAX_MEGABYTES: f64 = 100.0;

    pub fn compare() {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (home, project) = (home.path(), &home.path().join("project"));
        generate(project);
        let run = |program: &str, arguments: &[&str]| {
            let mut command = Command::new(program);
            command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
            time(command.current_dir(project).args(arguments), home, b"")
        };
        run("git", &["init", "--quiet", "--initial-branch=main"]);
        run("git", &["add", "."]);
        run(
            "git",
            &[
                "-c",
                "user.name=x",
                "-c",
                "user.email=x@example.com",
                "-c",
                "gc.auto=0",
                "commit",
                "--quiet",
                "--message=x",
            ],
        );

        let (mut statuses, mut checks) = (Vec::new(), Vec::new());
        for _ in 0..=RUNS {
            let (status, said) = run("git", &["status"]);
            assert!(said.contains("nothing to commit"), "{said}");
            let (check, said) = run(&crate::support::subwarden(), &["rules", "check"]);
            assert!(said.contains(&format!("{GOVERNANCE_FILES} files checked: 10 errors")), "{said}");
            statuses.push(status);
            checks.push(check);
        }
        // The first run compiles the component, and refreshes git's index.
        let [status, check] = [statuses, checks].map(|mut samples| Summary::of(&mut samples[1..]));
        println!("| Process | Median ms | Slowest ms | Of git | Peak MB |\n|---|--:|--:|--:|--:|");
        for (label, Summary { median, p99, megabytes, .. }) in [("git status", &status), ("rules check", &check)] {
            println!("| `{label}` | {median:.0} | {p99:.0} | {:.2} | {megabytes:.0} |", median / status.median);
        }
        let met = check.median <= MAX_RATIO * status.median && check.megabytes <= MAX_MEGABYTES;
        println!("{MAX_RATIO} times git status, within {MAX_MEGABYTES} MB: {}", verdict(met));
    }

    /// Each governance file repeats the built-in policy, which is all about subagents and so must be parsed.
    fn generate(project: &Path) {
        let (page, folders) =
            (include_str!("../guests/rule-drift/policy/SUBAGENTS.md").repeat(3), FILES / FILES_PER_FOLDER);
        for n in 0..folders {
            let folder = project.join(format!("package{}/module{}/part{}", n / 100, n / 10 % 10, n % 10));
            fs::create_dir_all(&folder).unwrap();
            let governs = n % (folders / GOVERNANCE_FILES) == 0;
            if governs {
                let stale = if n % (folders / 10) == 0 { "\nUse subagents liberally.\n" } else { "" };
                fs::write(folder.join("AGENTS.md"), format!("{}{stale}", &page[..page.floor_char_boundary(4000)]))
                    .unwrap();
            }
            for file in usize::from(governs)..FILES_PER_FOLDER {
                fs::write(folder.join(format!("file{file}.{}", ["rs", "ts", "md"][file % 3])), "").unwrap();
            }
        }
        fs::write(project.join(".gitignore"), "target/\nnode_modules/\n*.log\n").unwrap();
    }
}
