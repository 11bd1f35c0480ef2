//! A client's own interface in a terminal, driven by keys.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::model::{ROOT, Step};
use super::{CLIENT_TIMEOUT, Lab};
use crate::support::wait_until;

pub const ENTER: &str = "\r";
pub const ESCAPE: &str = "\x1b";
pub const CONTROL_C: &str = "\x03";
pub const DOWN: &str = "\x1b[B";

/// Clients take keys that follow each other at once for a paste, and ignore keys just after a dialog opens.
const KEY_INTERVAL: Duration = Duration::from_millis(700);

pub struct Terminal<'a> {
    lab: &'a Lab,
    client: Child,
    /// Bytes of the output that earlier waits have used up.
    seen: usize,
}

impl Lab {
    /// Starts a command line that runs the client's interface. The main agent takes these steps.
    pub(super) fn terminal(&self, command_line: &str, steps: impl IntoIterator<Item = Step>) -> Terminal<'_> {
        self.model.script(ROOT, steps);
        let (usual, mut script) = ((self.command)(self, "", false), self.program("script"));
        script.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("TERM", "xterm-256color");
        script.args(["--quiet", "--command", &format!("stty cols 150 rows 50; exec {command_line}"), "/dev/null"]);
        let log = File::create(self.user.home.join("client.log")).unwrap();
        self.was_cut_short.set(true);
        let client = script.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Terminal { lab: self, client, seen: 0 }
    }
}

impl Terminal<'_> {
    /// Waits until the client prints a word that it has not printed since the last wait.
    #[track_caller]
    pub fn wait_for(&mut self, word: &str) -> &mut Self {
        let started = Instant::now();
        while memchr::memmem::find(&self.output()[self.seen..], word.as_bytes()).is_none() {
            assert!(started.elapsed() < CLIENT_TIMEOUT / 3, "the client did not show {word:?}");
            std::thread::sleep(Duration::from_millis(50));
        }
        self
    }

    /// An empty key only lets one more interval pass.
    pub fn press(&mut self, keys: &[&str]) -> &mut Self {
        for key in keys {
            std::thread::sleep(KEY_INTERVAL);
            self.seen = self.output().len();
            self.client.stdin.as_mut().unwrap().write_all(key.as_bytes()).unwrap();
        }
        self
    }

    pub fn send(&mut self, prompt: &str) -> &mut Self {
        self.press(&[prompt, ENTER])
    }

    /// Waits until the main agent has taken all its steps.
    #[track_caller]
    pub fn finish(&mut self) {
        let started = Instant::now();
        while self.lab.model.steps_left(ROOT) > 0 {
            assert!(started.elapsed() < CLIENT_TIMEOUT / 2, "the client stopped early");
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(self.lab.user.journalled("error", &["message"]), [""; 0]);
    }

    fn output(&self) -> Vec<u8> {
        fs::read(self.lab.user.home.join("client.log")).unwrap()
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.client.kill().and_then(|()| self.client.wait());
        // Shown only if the test fails.
        let screen = anstream::adapter::strip_bytes(&self.output()).into_vec();
        let end = String::from_utf8_lossy(&screen[screen.len().saturating_sub(2000)..]);
        println!("{end}\n{}", self.lab.user.run(&["log"]).stdout);
        // The client outlives its terminal for a moment, and would write its home back once removed.
        let has_processes = || {
            let mut folders =
                fs::read_dir("/proc").unwrap().flatten().flat_map(|it| fs::read_link(it.path().join("cwd")));
            folders.any(|folder| folder.starts_with(&self.lab.user.home))
        };
        wait_until(|| !has_processes());
    }
}
