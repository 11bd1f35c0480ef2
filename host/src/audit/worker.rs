//! Reading files one after another, each with the adapter that recognises it.

use std::fs::File;
use std::io::{self, BufReader};

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use subwarden_config::Config;
use subwarden_engine::ComponentError;
use subwarden_runtime::database::{self, Database, DatabaseError};
use subwarden_runtime::{Component, Host, LogReader, LogStream, Reading};
use subwarden_world::{Failure, FileFacts};

use super::discover::Found;
use super::gates::{self, GateReplay};
use super::zstandard::Frames;

const UNKNOWN: &str = "it is not a session log of a known client";

/// What a file turned out to be.
#[derive(Serialize, Deserialize)]
pub enum Content {
    Log {
        client: String,
        facts: FileFacts,
        has_gates: bool,
    },
    /// The file is not a log, for the given reason.
    NoLog(String),
    /// The file could not be read, for a reason that may be temporary.
    Unread(String),
    /// A system failure, such as a lack of memory, kept the file from being read.
    SystemFailure(String),
}

impl Content {
    fn of_failure(adapter: &Component, error: &ComponentError) -> Self {
        let reason = format!("{} {error}", adapter.name());
        if error.is_system_failure() { Self::SystemFailure(reason) } else { Self::Unread(reason) }
    }

    /// Whether the result stays valid until the file changes.
    pub fn is_cacheable(&self) -> bool {
        matches!(self, Self::Log { has_gates: true, .. } | Self::NoLog(_))
    }
}

pub struct Worker<'h> {
    host: &'h Host,
    /// The adapter that read the last file is tried first. Each is started when it is first needed.
    adapters: Vec<(&'h Component, &'h str, Option<LogReader>)>,
    gates: GateReplay<'h>,
    replay: bool,
    progress: ProgressBar,
}

impl<'h> Worker<'h> {
    pub fn new(host: &'h Host, config: &'h Config, replay: bool, progress: ProgressBar) -> Self {
        let adapters = host.registry.clients();
        let adapters = adapters.filter(|(_, role)| role.logs.as_ref().is_some_and(|logs| logs.tables.is_empty()));
        let adapters = adapters.map(|(component, role)| (component, role.client.as_str(), None)).collect();
        Self { host, adapters, gates: GateReplay::new(host, config), replay, progress }
    }

    pub fn read(&mut self, file: &Found) -> Content {
        let unreadable = |error: io::Error| match error.raw_os_error() {
            None if file.is_compressed() => Content::NoLog("it is cut short, damaged, or not Zstandard".into()),
            _ => Content::Unread(format!("it cannot be read: {error}")),
        };
        let mut stream = match self.open(file) {
            Ok(stream) => stream,
            Err(error) => return unreadable(error),
        };
        let name = if file.is_compressed() { file.path.with_extension("") } else { file.path.clone() };
        if database::is_database(&name, stream.head()) {
            // Closing any handle to the file would give up SQLite's locks on it.
            drop(stream);
            return self.read_database(file).unwrap_or_else(|error| Content::Unread(error.to_string()));
        }
        for place in 0..self.adapters.len() {
            let (component, client, running) = &mut self.adapters[place];
            let reader = running.get_or_insert_with(|| LogReader::start(&self.host.sandbox, component));
            stream = match reader.read(stream, self.replay) {
                Ok(Reading::Foreign(stream)) => stream,
                Ok(Reading::Unreadable(error)) => return unreadable(error),
                Ok(Reading::Read(facts)) => {
                    let client = (*client).to_owned();
                    self.adapters.swap(0, place);
                    return self.with_gates(client, facts);
                }
                Err(ComponentError::Reported(Failure::BadInput(why))) => return Content::NoLog(why),
                Err(error) => {
                    *running = None;
                    let content = Content::of_failure(component, &error);
                    // A broken adapter moves to the end, so that it does not keep the others from reading their files.
                    self.adapters[place..].rotate_left(1);
                    return content;
                }
            };
        }
        Content::NoLog(
            match stream.head() {
                [] => "it is empty",
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "it is UTF-16 text, and clients write UTF-8",
                _ => UNKNOWN,
            }
            .into(),
        )
    }

    fn read_database(&mut self, file: &Found) -> Result<Content, DatabaseError> {
        if file.is_compressed() {
            return Ok(Content::NoLog("it is a compressed database; decompress it first".into()));
        }
        let database = Database::open(&file.path)?;
        let mut otherwise = Ok(Content::NoLog(UNKNOWN.into()));
        for (component, role) in self.host.registry.clients() {
            let Some(logs) = &role.logs else { continue };
            match database.has(&logs.tables) {
                Ok(true) => {
                    let reader = LogReader::start(&self.host.sandbox, component);
                    return Ok(
                        match reader.read_rows(file.path_in_root(), database, logs.tables.clone(), self.replay) {
                            Ok(facts) => self.with_gates(role.client.clone(), facts?),
                            Err(ComponentError::Reported(Failure::BadInput(why))) => Content::NoLog(why),
                            Err(error) => Content::of_failure(component, &error),
                        },
                    );
                }
                Ok(false) => {}
                Err(error @ DatabaseError::Lacks(_)) => otherwise = Err(error),
                Err(error) => return Err(error),
            }
        }
        otherwise
    }

    fn open(&self, file: &Found) -> io::Result<LogStream> {
        let path = file.path_in_root();
        let bytes = self.progress.wrap_read(File::open(&file.path)?);
        match file.is_compressed() {
            true => LogStream::open(path, Box::new(Frames::new(BufReader::new(bytes)))),
            false => LogStream::open(path, Box::new(bytes)),
        }
    }

    fn with_gates(&mut self, client: String, mut facts: FileFacts) -> Content {
        let mut has_gates = true;
        if let Err(error) = self.gates.add_gates(&mut facts) {
            if error.cause.is_some_and(|cause| cause.is_system_failure()) {
                return Content::SystemFailure(error.message);
            }
            facts.warnings.push(format!("its opt-ins are unknown, since {}", error.message));
            has_gates = false;
        }
        if !self.replay {
            gates::strip_texts(&mut facts);
        }
        Content::Log { client, facts, has_gates }
    }
}
