//! Tests against the real clients, as installed from npm. Only the model server is scripted, and
//! results are judged by the requests that it receives. `scripts/test-clients` runs them.

mod chat_completions;
mod claude_code;
mod claude_code_consent;
mod codex;
mod codex_consent;
mod consent;
mod contracts;
mod controls;
mod copilot;
mod copilot_consent;
mod distribution;
mod gemini_cli;
mod guidance;
mod model;
mod opencode;
mod powershell;
mod release;
mod rewrites;
mod rollout;
mod scenarios;
mod spend;
mod terminal;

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

const STYLE_CHECKER_MARKDOWN: &str = "---\nname: style-checker\ndescription: Checks style.\n---\nCheck the style.\n";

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
    /// What the model reads when the client would ask, and nobody is there.
    const UNANSWERED: &str = "Allow this one?";
    const CAN_HALT: bool = false;
    /// The time that the model must take over an answer, for the client's log to keep up.
    const LOG_DELAY: Duration = Duration::ZERO;
    /// The name of its shell tool, in lower case.
    const SHELL: &str = "bash";
    /// The folder of a project's skills.
    const SKILLS: &str;
    /// The path under the home folder, and the text, of a file that defines the role `style-checker`.
    const STYLE_CHECKER: (&str, &str);

    /// Points the client at the model server, and puts our hook in place.
    fn set_up(lab: &Lab);

    /// Lets the model's shell start another session of the client.
    fn allow_inner_session(_lab: &Lab) {}

    /// Does what the client wants of the user before it loads a project's role.
    fn acknowledge_role(_lab: &Lab, _role: &str) {}

    /// Raises the client's own cap, where that is lower.
    fn allow_four_at_once(_lab: &Lab) {}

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
        self.program(&self.user.binary).args(["doctor", "--client", client]).output().unwrap().into()
    }

    fn program(&self, name: impl AsRef<std::ffi::OsStr>) -> Command {
        let path = format!("{}/bin:{}", self.user.home.display(), std::env::var("SUBWARDEN_CLIENT_PATH").unwrap());
        let mut command = self.user.program(name);
        command.env("PATH", path).env("LANG", "C.UTF-8").env("TERM", "dumb");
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

    /// Waits until so many subagents have ended and the main agent has nothing left to do.
    fn wait_for_quiet(&self, ended: usize) {
        let completions = || self.user.journalled("subagent_complete", &["status"]);
        wait_until(|| {
            completions().iter().filter(|status| *status == "completed").count() >= ended
                && self.model.steps_left(model::ROOT) == 0
        });
    }

    /// Asserts that each of the client's models has a tier, and that each ceiling suggests one of them.
    fn assert_tiers_and_suggestions(&self, client: &str, models: &[&str]) {
        let tiers = self.user.host().config(None).model_tiers().concat();
        let has_tier = |model: &&&str| tiers.iter().any(|pattern| glob::Pattern::new(pattern).unwrap().matches(model));
        assert!(models.len() > 10 && models.iter().filter(has_tier).count() == models.len(), "{models:?}");
        for ceiling in ["light", "standard", "heavy"] {
            self.user.write(".config/subwarden/config.toml", format!("budget.max_model_tier = '{ceiling}'"));
            let briefing = self.user.run(&["explain", "--client", client, "+agents"]).stdout;
            assert!(models.iter().any(|model| briefing.contains(&format!("the model {model},"))), "{briefing}");
        }
    }

    fn run(&self, prompt: &str, resume: bool) {
        let mut command = (self.command)(self, prompt, resume);
        command.stdin(Stdio::null());
        assert!(self.watch(command), "the client failed");
    }

    /// Returns whether the client exited well by itself.
    fn watch(&self, mut command: Command) -> bool {
        let log_path = self.user.home.join("client.log");
        let log = File::create(&log_path).unwrap();
        let mut client = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let started = Instant::now();
        while client.try_wait().unwrap().is_none() && started.elapsed() < CLIENT_TIMEOUT {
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
