//! Tests against the real clients, as installed from npm. Only the model server is scripted, and
//! results are judged by the requests that it receives. `scripts/test-clients` runs them.

mod claude_code;
mod codex;
mod contracts;
mod controls;
mod copilot;
mod guidance;
mod model;
mod release;
mod scenarios;

use std::cell::Cell;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{BINARY, Ran, User, wait_until};
use model::{Dialect, Model, Step};

/// How long a client may take over one prompt before the test gives up on it.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(180);

/// How to set up and run one real client.
trait Client: Dialect + 'static {
    /// Its name on our command line.
    const NAME: &str;
    /// A model that the client offers and the scripted server refuses.
    const RETIRED_MODEL: &str;
    /// A model of a higher tier than that.
    const EXPENSIVE_MODEL: &str;
    /// Hooks cannot read a task's message.
    const SEALS_TASKS: bool = false;
    const CAN_ASK: bool = false;
    const CAN_HALT: bool = false;

    /// Points the client at the model server, and puts our hook in place.
    fn set_up(lab: &Lab);

    /// The command that answers one prompt and exits.
    fn command(lab: &Lab, prompt: &str, resume: bool) -> Command;
}

/// A throwaway user with a real client and a scripted model.
struct Lab {
    user: User,
    model: Arc<Model>,
    command: fn(&Lab, &str, bool) -> Command,
    /// The client was killed, and may not have logged its last response.
    was_cut_short: Cell<bool>,
}

/// Whatever a test did, an audit of the client's logs must find the tokens that the server reported.
impl Drop for Lab {
    fn drop(&mut self) {
        if std::thread::panicking() || self.was_cut_short.get() {
            return;
        }
        let audit = self.user.audit(&["--no-cache"]);
        for (category, is_root) in [("root", true), ("subagent", false)] {
            let threads =
                || audit["threads"].as_array().unwrap().iter().filter(|thread| thread["category"] == category);
            let sum = |count| threads().map(|thread| thread[count].as_u64().unwrap() as usize).sum::<usize>();
            assert_eq!(
                ["inputTokens", "cachedInputTokens", "outputTokens"].map(sum),
                self.model.served(is_root),
                "{audit:#}"
            );
        }
        assert_eq!((&audit["warnings"], &audit["skipped"]), (&json!([]), &json!([])));
    }
}

impl Lab {
    /// With the binary under test behind a path that has a space in it.
    fn new<C: Client>() -> Self {
        Self::with_binary::<C>(|user| user.link_binary("my tools"))
    }

    fn with_binary<C: Client>(provide: impl FnOnce(&mut User)) -> Self {
        let interfaces = fs::read_to_string("/proc/net/dev").unwrap();
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        let sealed = std::env::var_os("SUBWARDEN_CLIENT_PATH").is_some()
            && routes.lines().count() <= 1
            && interfaces.contains("lo:");
        assert!(sealed, "real clients run only on a loopback-only network: use scripts/test-clients");

        // Codex will not put its helper programs under /tmp.
        let mut user = User::in_folder(Path::new("/var/tmp"));
        // Each test starts with an empty cache, but for the program that Copilot unpacks there.
        let unpacked = std::mem::replace(&mut user.cache, user.home.join(".cache")).join("copilot");
        [&unpacked, &user.cache].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        std::os::unix::fs::symlink(unpacked, user.cache.join("copilot")).unwrap();
        provide(&mut user);
        let lab = Self {
            model: Model::start::<C>(C::RETIRED_MODEL, user.state_folder()),
            user,
            command: C::command,
            was_cut_short: Cell::new(false),
        };
        assert!(lab.program("git").args(["init", "--quiet"]).status().unwrap().success());
        C::set_up(&lab);
        let examined = lab.doctor(C::NAME);
        assert_eq!(examined.code, Some(0), "{}", examined.stdout);
        let _ = fs::remove_dir_all(lab.user.cache.join("subwarden"));
        lab
    }

    fn install(&self, client: &str, options: &[&str]) {
        let ran = self.user.run(&[&["install", "--client", client], options].concat());
        assert_eq!(ran.code, Some(0), "{ran:#?}");
    }

    /// Takes away the program that the hook entries call. The test goes on with the build itself.
    fn remove_hooked_binary(&mut self) {
        fs::remove_file(std::mem::replace(&mut self.user.binary, BINARY.into())).unwrap();
    }

    /// Asserts that the main agent's model was told why this rule denied one of its calls.
    #[track_caller]
    fn assert_denied(&self, call: &str, rule: &str) {
        let (result, journal) = (self.model.result(model::ROOT, call), self.user.journal());
        let denials = journal.iter().filter(|entry| entry["verdict"] == "deny" && entry["rule"] == rule);
        // A client may quote the reason as JSON, so only its first sentence is compared.
        let mut reasons = denials.filter_map(|entry| entry["message"].as_str()?.split(". ").next());
        assert!(reasons.any(|reason| result.contains(reason)), "expected a denial by {rule}: {result}");
    }

    fn doctor(&self, client: &str) -> Ran {
        self.user.run(&["doctor", "--client", client])
    }

    fn program(&self, name: &str) -> Command {
        let mut command = self.user.program(name);
        command
            .env("PATH", std::env::var_os("SUBWARDEN_CLIENT_PATH").unwrap())
            .env("LANG", "C.UTF-8")
            .env("TERM", "dumb");
        command
    }

    /// Starts a session, in which the root takes these steps.
    fn prompt(&self, prompt: &str, steps: impl IntoIterator<Item = Step>) {
        self.model.script(model::ROOT, steps);
        self.run(prompt, false);
    }

    /// Goes on with the latest session.
    fn resume(&self, prompt: &str, steps: impl IntoIterator<Item = Step>) {
        self.model.script(model::ROOT, steps);
        self.run(prompt, true);
    }

    /// Runs the client's own interface in a terminal, which is where scheduled prompts fire, until
    /// the root has taken all its steps.
    fn converse(&self, command_line: &str, steps: impl IntoIterator<Item = Step>) {
        self.model.script(model::ROOT, steps);
        let usual = (self.command)(self, "", false);
        let mut terminal = self.program("script");
        terminal.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("TERM", "xterm-256color");
        terminal.args(["--quiet", "--command", &format!("stty cols 150 rows 50; exec {command_line}"), "/dev/null"]);
        self.was_cut_short.set(true);
        self.watch(terminal, || self.model.steps_left(model::ROOT) == 0);
        // The client outlives its terminal for a moment, and would write its home back once removed.
        wait_until(|| !self.has_processes());
    }

    /// Whether any process still works in this user's home folder.
    fn has_processes(&self) -> bool {
        let mut folders = fs::read_dir("/proc").unwrap().flatten().flat_map(|it| fs::read_link(it.path().join("cwd")));
        folders.any(|folder| folder.starts_with(&self.user.home))
    }

    fn run(&self, prompt: &str, resume: bool) {
        let mut command = (self.command)(self, prompt, resume);
        command.stdin(Stdio::null());
        assert!(self.watch(command, || false), "the client failed");
    }

    /// Returns whether the client exited well by itself.
    fn watch(&self, mut command: Command, is_done: impl Fn() -> bool) -> bool {
        let log_path = self.user.home.join("client.log");
        let log = File::create(&log_path).unwrap();
        let mut client = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let started = Instant::now();
        while client.try_wait().unwrap().is_none() && !is_done() && started.elapsed() < CLIENT_TIMEOUT {
            std::thread::sleep(Duration::from_millis(50));
        }
        client.kill().unwrap();
        let succeeded = client.wait().unwrap().success();
        // Shown only if the test fails.
        println!("{:.3000}\n{}", String::from_utf8_lossy(&fs::read(log_path).unwrap()), self.user.run(&["log"]).stdout);
        assert_eq!(self.model.steps_left(model::ROOT), 0, "the client stopped early");
        assert_eq!(self.user.journalled("error", &["message"]), [""; 0]);
        succeeded
    }
}
