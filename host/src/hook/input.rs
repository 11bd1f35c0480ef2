//! Reading the payload from a caller that may never close the pipe, or never stop writing.

use std::time::{Duration, Instant};

/// Bytes of payload. A prompt or a tool's output is the only large part.
pub const MAX_BYTES: usize = 64 << 20;

/// Silence after which we go on with what has arrived.
const SILENCE: Duration = Duration::from_secs(2);

/// Time for the whole payload.
const TIME: Duration = Duration::from_secs(5);

/// # Errors
/// If there is none, or too much.
pub fn read() -> Result<Vec<u8>, String> {
    let (give_up, mut payload, mut read_more) = (Instant::now() + TIME, Vec::new(), reader());
    while let Some(left) = give_up.checked_duration_since(Instant::now())
        && read_more(&mut payload, left.min(SILENCE))
    {
        if payload.len() > MAX_BYTES {
            return Err(format!("the input is larger than {} MiB", MAX_BYTES >> 20));
        }
    }
    if payload.is_empty() {
        return Err("there is no input; `hook` expects a client's JSON on standard input".into());
    }
    Ok(payload)
}

/// Appends what standard input has within a time. False if it has ended or stays silent.
#[cfg(target_os = "linux")]
fn reader() -> impl FnMut(&mut Vec<u8>, Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::io::retry_on_intr;
    |payload, patience| {
        let (input, patience) = (std::io::stdin(), patience.try_into().ok());
        payload.reserve(4 << 10);
        retry_on_intr(|| poll(&mut [PollFd::new(&input, PollFlags::IN)], patience.as_ref())) == Ok(1)
            && matches!(rustix::io::read(&input, rustix::buffer::spare_capacity(payload)), Ok(1..))
    }
}

/// Elsewhere not every kind of input can be polled, but the wait for a thread can have a timeout.
#[cfg(not(target_os = "linux"))]
fn reader() -> impl FnMut(&mut Vec<u8>, Duration) -> bool {
    let (sender, chunks) = std::sync::mpsc::sync_channel(1);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = std::io::Read::read(&mut std::io::stdin(), &mut buffer)
            && sender.send(buffer[..count].to_vec()).is_ok()
        {}
    });
    move |payload, patience| chunks.recv_timeout(patience).map(|chunk| payload.extend(chunk)).is_ok()
}
