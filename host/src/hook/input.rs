//! Reading the payload from a caller that may never close the pipe, or never stop writing.

use std::time::{Duration, Instant};

use serde::de::IgnoredAny;

/// Bytes of payload. A prompt or a tool's output is the only large part.
pub const MAX_BYTES: usize = 64 << 20;

/// Silence after which we go on if the payload is a whole JSON object.
const PAUSE: Duration = Duration::from_millis(10);

/// Silence after which we go on with whatever has arrived.
const SILENCE: Duration = Duration::from_secs(2);

/// Time for the whole payload.
const TIME: Duration = Duration::from_secs(5);

/// # Errors
/// If there is none, or too much.
pub fn read() -> Result<Vec<u8>, String> {
    let (give_up, mut payload, mut read_more) = (Instant::now() + TIME, Vec::new(), reader());
    while let Some(left) = give_up.checked_duration_since(Instant::now()) {
        let mut input = read_more(&mut payload, PAUSE);
        if input == Input::Silent && !is_whole_object(&payload) {
            input = read_more(&mut payload, left.min(SILENCE));
        }
        if input != Input::Read {
            break;
        }
        if payload.len() > MAX_BYTES {
            return Err(format!("the input is larger than {} MiB", MAX_BYTES >> 20));
        }
    }
    if payload.is_empty() {
        return Err("there is no input; a client's JSON is expected on standard input".into());
    }
    Ok(payload)
}

fn is_whole_object(payload: &[u8]) -> bool {
    let json = payload.strip_prefix("\u{feff}".as_bytes()).unwrap_or(payload);
    json.trim_ascii_end().ends_with(b"}") && serde_json::from_slice::<IgnoredAny>(json).is_ok()
}

#[derive(PartialEq)]
enum Input {
    Read,
    Silent,
    Ended,
}

/// Returns a function that appends the input that arrives within a timeout.
#[cfg(target_os = "linux")]
fn reader() -> impl FnMut(&mut Vec<u8>, Duration) -> Input {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::io::retry_on_intr;
    |payload, timeout| {
        let (input, timeout) = (std::io::stdin(), timeout.try_into().ok());
        payload.reserve(4 << 10);
        if retry_on_intr(|| poll(&mut [PollFd::new(&input, PollFlags::IN)], timeout.as_ref())) != Ok(1) {
            return Input::Silent;
        }
        match rustix::io::read(&input, rustix::buffer::spare_capacity(payload)) {
            Ok(1..) => Input::Read,
            _ => Input::Ended,
        }
    }
}

/// Other systems cannot poll every kind of input, so a thread reads it and the caller waits with a timeout.
#[cfg(not(target_os = "linux"))]
fn reader() -> impl FnMut(&mut Vec<u8>, Duration) -> Input {
    let (sender, chunks) = std::sync::mpsc::sync_channel(1);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = std::io::Read::read(&mut std::io::stdin(), &mut buffer)
            && sender.send(buffer[..count].to_vec()).is_ok()
        {}
    });
    move |payload, timeout| match chunks.recv_timeout(timeout).map(|chunk| payload.extend(chunk)) {
        Ok(()) => Input::Read,
        Err(std::sync::mpsc::RecvTimeoutError::Timeout) => Input::Silent,
        Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => Input::Ended,
    }
}
