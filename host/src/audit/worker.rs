//! Reading files one after another, each with the adapter that recognises it.

use std::fs::File;
use std::io::{self, BufReader};

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use subwarden_config::Config;
use subwarden_engine::ComponentError;
use subwarden_runtime::{Component, Host, LogReader, LogStream, Reading};
use subwarden_world::{Failure, FileFacts};

use super::discover::Found;
use super::gates::{self, GateReplay};
use super::zstandard::Frames;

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
        let adapters = host.registry.clients().filter(|(_, role)| role.logs.is_some());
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
                Err(error) if error.is_system_failure() => {
                    *running = None;
                    return Content::SystemFailure(format!("{} {error}", component.name()));
                }
                Err(error) => {
                    *running = None;
                    let content = Content::Unread(format!("{} {error}", component.name()));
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
                _ => "it is not a session log of a known client",
            }
            .into(),
        )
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
