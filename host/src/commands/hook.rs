//! `subwarden hook`

use std::io::{self, Write};

use anyhow::Result;
use subwarden_runtime::Places;
use subwarden_world::Request;

use super::{Status, warn};
use crate::hook::{Call, input};
use crate::open_host;

/// Answer one hook call from a client
///
/// Reads the client's JSON on standard input, prints a reply if there is one, and always exits 0.
#[derive(clap::Args)]
#[command(after_help = examples!("hook --client codex < payload.json"))]
pub struct Options {
    /// The calling client, such as codex
    #[arg(long)]
    client: String,
    /// The event, for clients whose payload does not name it
    #[arg(long)]
    event: Option<String>,
    /// Marks the entry as ours. A call that arrives under several such marks is answered once
    #[arg(long, value_name = "OWNER")]
    managed_by: Option<String>,
}

pub fn run(options: Options) -> Result<Status> {
    // Without a home folder no opt-in can be stored, but the gate still has to stay closed.
    let (places, home_error) =
        Places::of_user().map_or_else(|why| (Places::nowhere(), Some(why)), |found| (found, None));
    let mut host = open_host(places)?;
    host.registry.problems.extend(home_error.map(|why| why.to_string()));
    host.sandbox.leave_cleanup_to_exit();
    host.sandbox.defer_compiling();
    let mut call = Call::start(&host, &options.client)?;
    call.installation = options.managed_by;
    let answer = match input::read() {
        Ok(payload) => call.answer(Request { payload, event_name: options.event }),
        Err(why) => call.give_up(why),
    };
    if !answer.stdout.is_empty() {
        writeln!(io::stdout(), "{}", answer.stdout)?;
    }
    for error in answer.errors {
        warn(&error.message);
        error.crash_log().iter().filter(|log| !log.is_empty()).for_each(|log| warn(log));
    }
    Ok(Status::Fine)
}
