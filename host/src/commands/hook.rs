//! `subwarden hook`

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Status, warn};
use crate::hook::Call;
use crate::wit::Request;
use crate::{Host, Places};

/// Bytes of payload. A prompt or a tool's output is the only large part.
pub const MAX_INPUT_BYTES: usize = 64 << 20;

/// Silence after which we go on with what has arrived, for a caller that never closes the pipe.
const INPUT_SILENCE: Duration = Duration::from_secs(2);

/// Time for the whole payload, for a caller that never stops writing.
const INPUT_TIME: Duration = Duration::from_secs(5);

/// Answer one hook call from a client
///
/// Reads the client's JSON on standard input, prints a reply if there is one, and always exits 0.
#[derive(clap::Args)]
pub struct Options {
    /// The calling client, such as codex
    #[arg(long)]
    client: String,
    /// The event, for clients whose payload does not name it
    #[arg(long)]
    event: Option<String>,
    /// Marks the entry as ours in a client's configuration, and does nothing else
    #[arg(long, value_name = "OWNER")]
    managed_by: Option<String>,
}

pub fn run(options: Options) -> Result<Status> {
    let input = read_in_background();
    let host = Host::new(Places::of_user()?)?;
    host.sandbox.leave_cleanup_to_exit();
    let call = Call::start(&host, &options.client)?;
    let answer = match collect(&input) {
        Ok(payload) => call.answer(Request { payload, event_name: options.event }),
        Err(why) => call.give_up(why),
    };
    if !answer.stdout.is_empty() {
        writeln!(io::stdout(), "{}", answer.stdout)?;
    }
    for trouble in answer.troubles {
        warn(&trouble.message);
        trouble.log.iter().filter(|log| !log.is_empty()).for_each(|log| warn(log));
    }
    Ok(Status::Fine)
}

/// A read cannot be given a timeout, but the wait for its thread can.
fn read_in_background() -> Receiver<Vec<u8>> {
    let (sender, chunks) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock().take(MAX_INPUT_BYTES as u64 + 1);
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = input.read(&mut buffer) {
            if sender.send(buffer[..count].to_vec()).is_err() {
                break;
            }
        }
    });
    chunks
}

fn collect(chunks: &Receiver<Vec<u8>>) -> Result<Vec<u8>, String> {
    let give_up = Instant::now() + INPUT_TIME;
    let mut payload = Vec::new();
    while let Some(left) = give_up.checked_duration_since(Instant::now())
        && let Ok(chunk) = chunks.recv_timeout(left.min(INPUT_SILENCE))
    {
        payload.extend(chunk);
    }
    match payload.len() {
        0 => Err("there is no input; `hook` expects a client's JSON on standard input".into()),
        length if length > MAX_INPUT_BYTES => Err(format!("the input is larger than {} MiB", MAX_INPUT_BYTES >> 20)),
        _ => Ok(payload),
    }
}
