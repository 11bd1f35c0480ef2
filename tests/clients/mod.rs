//! Tests against the real clients, as installed from npm. Only the model server is scripted, and
//! results are judged by the requests that it receives. `scripts/test-clients` runs them.

mod codex;
mod model;
mod scenarios;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::support::{BINARY, User};
use model::{Dialect, Model, Step};

/// How long a client may take over one prompt before the test gives up on it.
const PATIENCE: Duration = Duration::from_secs(180);

/// How to set up and run one real client.
trait Client: Dialect + 'static {
    /// A model that the client offers and the scripted server refuses.
    const RETIRED_MODEL: &str;
    /// A model of a higher tier than that.
    const DEAR_MODEL: &str;

    /// Points the client at the model server, and puts our hook in place.
    fn set_up(lab: &Lab);

    /// The command that answers one prompt and exits.
    fn command(lab: &Lab, prompt: &str, resume: bool) -> Command;
}

/// A throwaway user with a real client and a scripted model.
struct Lab {
    user: User,
    model: Arc<Model>,
    /// The path, with a space in it, by which the client calls us.
    binary: PathBuf,
    command: fn(&Lab, &str, bool) -> Command,
}

impl Lab {
    fn new<C: Client>() -> Self {
        let interfaces = fs::read_to_string("/proc/net/dev").unwrap();
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        let sealed = std::env::var_os("SUBWARDEN_CLIENT_PATH").is_some()
            && routes.lines().count() <= 1
            && interfaces.contains("lo:");
        assert!(sealed, "real clients run only on a loopback-only network: use scripts/test-clients");

        // Codex will not put its helper programs under /tmp.
        let user = User::in_folder(Path::new("/var/tmp"));
        let binary = user.home.join("my tools/subwarden");
        fs::create_dir(binary.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(BINARY, &binary).unwrap();
        let lab = Self { user, model: Model::start::<C>(C::RETIRED_MODEL), binary, command: C::command };
        assert!(lab.program("git").args(["init", "--quiet"]).status().unwrap().success());
        C::set_up(&lab);
        lab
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

    fn run(&self, prompt: &str, resume: bool) {
        let log_path = self.user.home.join("client.log");
        let log = File::create(&log_path).unwrap();
        let mut command = (self.command)(self, prompt, resume);
        let mut client = command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let started = Instant::now();
        while client.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(50));
        }
        client.kill().unwrap();
        let succeeded = client.wait().unwrap().success();
        // Shown only if the test fails.
        println!("{}\n{}", fs::read_to_string(log_path).unwrap(), self.user.run(&["log"]).stdout);
        assert!(succeeded, "the client failed");
        assert_eq!(self.model.steps_left(model::ROOT), 0, "the client stopped early");
        assert_eq!(self.user.journalled("error", &["message"]), [""; 0]);
    }
}
