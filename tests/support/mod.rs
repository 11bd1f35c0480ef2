//! A throwaway user, and what comes back from running the binary as that user.

pub mod codex;
pub mod decoding;
pub mod guests;
#[cfg(target_os = "linux")]
pub mod load;
pub mod manual;
mod project;
pub mod signing;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use subwarden::open_host;
use subwarden_runtime::{Host, Places};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_subwarden");

/// Compiling the added components takes seconds, so tests share one cache unless it is their subject.
const SHARED_CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/cache");

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(path)
}

/// A captured payload, with some of its fields replaced.
pub fn captured(client: &str, name: &str, changes: Value) -> Value {
    merged(
        serde_json::from_slice(&fs::read(fixture(&format!("{client}/payloads/{name}.json"))).unwrap()).unwrap(),
        changes,
    )
}

pub struct User {
    _folder: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub cache: PathBuf,
    /// The Subwarden that they run.
    pub binary: PathBuf,
    /// What their programs see as `/etc`, if they have a machine of their own.
    etc: Option<PathBuf>,
}

impl User {
    pub fn new() -> Self {
        Self::in_folder(&std::env::temp_dir())
    }

    pub fn in_folder(parent: &Path) -> Self {
        let folder = tempfile::tempdir_in(parent).unwrap();
        let home = folder.path().canonicalize().unwrap().join("zoë's home");
        let project = home.join("my project");
        fs::create_dir_all(project.join(".git")).unwrap();
        Self { _folder: folder, home, project, cache: SHARED_CACHE.into(), binary: BINARY.into(), etc: None }
    }

    /// Runs their programs in a mount namespace, with a folder of the test's as `/etc`. That needs the privileges that
    /// `scripts/test-clients` gives.
    pub fn get_own_machine(&mut self) {
        let etc = self.home.with_file_name("etc");
        fs::create_dir(&etc).unwrap();
        let needed = ["passwd", "group", "hosts", "ld.so.cache", "alternatives", "ssl/certs"];
        let present = needed.into_iter().filter(|name| Path::new("/etc").join(name).exists());
        let copied = Command::new("cp").args(["-R", "--parents"]).args(present).arg(&etc).current_dir("/etc").status();
        assert!(copied.unwrap().success());
        self.etc = Some(etc);
    }

    /// Writes a file under their machine's `/etc`.
    pub fn write_etc(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.write(self.etc.as_ref().unwrap().join(path), content)
    }

    pub fn with_own_cache(self) -> Self {
        Self { cache: self.home.join(".cache"), ..self }
    }

    pub fn with_config(self, toml: &str) -> Self {
        self.write(".config/subwarden/config.toml", toml);
        self
    }

    /// Writes a file under the home folder.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Copies a folder of fixtures to `to`, under the home folder, and returns the copies by name.
    pub fn copy(&self, from: &str, to: &str) -> Vec<PathBuf> {
        let from = fixture(from);
        let files = files_under(&from).into_iter().filter(|file| !file.ends_with("expected.json"));
        files
            .map(|file| self.write(Path::new(to).join(file.strip_prefix(&from).unwrap()), fs::read(&file).unwrap()))
            .collect()
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.home.join(path)).unwrap()
    }

    pub fn state_folder(&self) -> PathBuf {
        self.home.join(".local/state/subwarden")
    }

    /// The folder of the only session so far.
    pub fn session_folder(&self) -> PathBuf {
        let [folder] = files_in(&self.state_folder().join("sessions")).try_into().unwrap();
        folder
    }

    /// Any program, with nothing in its environment but this user's folders.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(if self.etc.is_some() { "/usr/bin/unshare".as_ref() } else { program.as_ref() });
        if let Some(etc) = &self.etc {
            let script = r#"/bin/mount --bind "$0" /etc && exec "$@""#;
            command.args(["--mount", "/bin/sh", "-c", script]).arg(etc).arg(program);
        }
        command.env_clear().env("HOME", &self.home).env("XDG_CACHE_HOME", &self.cache).env("TZ", "UTC");
        command.current_dir(&self.project).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.feed(arguments, b"")
    }

    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Ran {
        self.finish(self.command(arguments).spawn().unwrap(), input)
    }

    /// Runs a line as they would type it, with their Subwarden and the system's tools on `PATH`.
    pub fn shell(&self, line: &str) -> Ran {
        let path = format!("{}:/usr/bin:/bin", self.binary.parent().unwrap().display());
        self.program("/bin/sh").args(["-ec", line]).env("PATH", path).output().unwrap().into()
    }

    /// Runs a command under a shell's `ulimit` with these options.
    pub fn feed_limited(&self, limit: &str, arguments: &[&str], input: &[u8]) -> Ran {
        let mut shell = self.program("/bin/sh");
        shell.args(["-ec", &format!("ulimit {limit}; exec \"$@\""), "sh"]).arg(&self.binary).args(arguments);
        self.finish(shell.spawn().unwrap(), input)
    }

    /// Gives a running program of theirs its input, and waits for it.
    pub fn finish(&self, mut child: Child, input: &[u8]) -> Ran {
        // The program may rightly stop reading.
        let _ = child.stdin.take().unwrap().write_all(input);
        self.wait(child)
    }

    pub fn wait(&self, child: Child) -> Ran {
        Ran { state_folder: Some(self.state_folder()), ..child.wait_with_output().unwrap().into() }
    }

    /// Gives them the binary under test by a link in a folder under their home.
    pub fn link_binary(&mut self, folder: &str) {
        self.binary = self.home.join(folder).join("subwarden");
        fs::create_dir_all(self.home.join(folder)).unwrap();
        std::os::unix::fs::symlink(BINARY, &self.binary).unwrap();
    }

    pub fn hook(&self, client: &str, payload: &Value) -> Ran {
        let ran = self.feed(&["hook", "--client", client], payload.to_string().as_bytes());
        assert_eq!(ran.code, Some(0), "{ran:?}");
        ran
    }

    /// The JSON of an audit that went well.
    #[track_caller]
    pub fn audit(&self, arguments: &[&str]) -> Value {
        let ran = self.run(&[&["audit", "--json"], arguments].concat());
        assert_eq!(ran.code, Some(0), "{ran:#?}");
        ran.json()
    }

    pub fn journal(&self) -> Vec<Value> {
        self.run(&["log", "--json"]).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The named fields of the journal's entries for `event`, one entry a string.
    pub fn journalled(&self, event: &str, fields: &[&str]) -> Vec<String> {
        columns(&self.journal().into_iter().filter(|entry| entry["event"] == event).collect(), fields)
    }

    /// The host as a library, for looking at what passes between the components.
    pub fn host(&self) -> Host {
        let mut places = Places::under(&self.home);
        places.cache = self.cache.join("subwarden/components");
        open_host(places).unwrap()
    }
}

/// The named fields of each item of a list, one item a string.
pub fn columns(list: &Value, fields: &[&str]) -> Vec<String> {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| fields.iter().map(|field| plain(&item[field])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

pub fn incident() -> String {
    fixture("incident/sessions").to_str().unwrap().to_owned()
}

/// Each line of a JSONL file.
pub fn records(file: &Path) -> Vec<Value> {
    fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs a command that must go well, with nothing to warn of.
#[track_caller]
pub fn succeed(user: &User, arguments: &[&str]) -> Ran {
    let ran = user.run(arguments);
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{}", ran.stdout);
    ran
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Every file and link under a folder.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Where its journal is, if it ran as a [`User`].
    state_folder: Option<PathBuf>,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
            state_folder: None,
        }
    }
}

impl Ran {
    /// The last JSON value printed. Only Copilot's replies have one before it.
    pub fn json(&self) -> Value {
        serde_json::Deserializer::from_str(&self.stdout).into_iter().map(Result::unwrap).last().unwrap_or_default()
    }

    /// A field of a hook's reply, at the top level or nested. Empty if it is absent.
    fn said(&self, field: &str) -> String {
        let reply = self.json();
        reply[field].as_str().or(reply["hookSpecificOutput"][field].as_str()).unwrap_or_default().to_owned()
    }

    pub fn is_denied(&self) -> bool {
        self.said("permissionDecision") == "deny"
    }

    pub fn reason(&self) -> String {
        self.said("permissionDecisionReason")
    }

    pub fn context(&self) -> String {
        self.said("additionalContext")
    }

    pub fn user_message(&self) -> String {
        self.said("systemMessage")
    }

    /// A reply does not name its rule, so the rule is that of the journal entry with the reply's reason.
    #[track_caller]
    pub fn assert_denied_by(&self, rule: &str) -> &Self {
        let is_its_entry = |entry: &Value| {
            entry["verdict"] == "deny" && entry["message"].as_str().is_some_and(|said| self.reason().ends_with(said))
        };
        let entry = journal_in(self.state_folder.as_ref().unwrap()).into_iter().rfind(is_its_entry).unwrap_or_default();
        assert!(self.is_denied() && entry["rule"] == rule, "expected a denial by {rule}: {entry} {self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_fine(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// A command that ended with an error that names this cause.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(self.code == Some(2) && self.stderr.contains(cause), "expected an error with {cause:?}: {self:#?}");
    }

    /// For tests of the wording itself, and for calls that cannot write a journal.
    #[track_caller]
    pub fn assert_denied_saying(&self, because: &str) -> &Self {
        assert!(self.is_denied() && self.reason().contains(because), "expected a denial with {because:?}: {self:#?}");
        self
    }

    /// A hook fails open, so a component's crash would otherwise look like its consent.
    #[track_caller]
    pub fn assert_judged(&self) -> &Self {
        assert!(!self.stderr.contains(" crashed: "), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_passed(&self) -> &Self {
        assert_eq!(self.assert_judged().said("permissionDecision"), "", "{self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!((self.code, self.stdout.as_str(), self.stderr.as_str()), (Some(0), "", ""));
    }
}

/// The whole entries of a journal that may be written to meanwhile.
pub fn journal_in(state_folder: &Path) -> Vec<Value> {
    let folder = state_folder.join("journal");
    let days = folder.is_dir().then(|| files_in(&folder)).into_iter().flatten();
    let text: String = days.filter_map(|day| fs::read_to_string(day).ok()).collect();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Waits for something that another process does.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !is_done() {
        assert!(started.elapsed().as_secs() < 120, "it did not happen");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// `base` with the fields of `more` added.
pub fn merged(mut base: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("not an object") };
    base.as_object_mut().unwrap().extend(more);
    base
}
