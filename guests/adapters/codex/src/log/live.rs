//! Counts a subagent's requests while its rollout grows, by giving the new lines to the audit's reader.

use serde::{Deserialize, Serialize};
use subwarden_sdk::transcript::{MAX_SCAN_BYTES, Transcript};
use subwarden_sdk::v0_2::Child;
use subwarden_sdk::v0_2::logs::{Category, Json, LogReader, ThreadFacts, TokenCounts, time};
use subwarden_sdk::v0_2::meter::{Cursor, Meter};

use super::Rollout;
use super::counter::Counter;
use super::meta::CopiedLines;

/// What the reader must remember between two reads.
#[derive(Serialize, Deserialize)]
pub struct LiveLog {
    cursor: Cursor,
    model: Option<String>,
    copies: CopiedLines,
    counter: Counter,
    last_record: Option<TokenCounts>,
    turn_has_records: bool,
}

impl LiveLog {
    /// A subagent that `is_starting` has made no request, so a large rollout holds only a fork's copies.
    pub fn begin(transcript: &mut Transcript, model: Option<String>, is_starting: bool) -> Self {
        let (cursor, copies) = if is_starting && transcript.end() > MAX_SCAN_BYTES {
            (Cursor::at_end(transcript), CopiedLines::None)
        } else {
            let first = transcript.first_line().unwrap_or_default();
            let meta = Json::new(&first).get("payload");
            (Cursor::default(), CopiedLines::of(meta, time(meta.get("timestamp"))))
        };
        Self { cursor, model, copies, counter: Counter::default(), last_record: None, turn_has_records: false }
    }

    pub fn read(&mut self, transcript: &mut Transcript, child: &Child, meter: &mut Meter) {
        // Any name will do for the parent, which only lets the reader notice a fork.
        let (model, parent) = (self.model.take(), Some(String::new()));
        let mut reader = Rollout {
            thread: Some(ThreadFacts { model, parent, ..ThreadFacts::new(child.id.clone(), Some(Category::Subagent)) }),
            copies: self.copies,
            counter: std::mem::take(&mut self.counter),
            last_record: self.last_record,
            turn_has_records: self.turn_has_records,
            ..Rollout::new("", false)
        };
        self.cursor.read(transcript, |line| {
            reader.read(line);
        });
        let Rollout { thread: Some(thread), copies, counter, last_record, turn_has_records, .. } = reader else {
            return;
        };
        // Counting a fork's unmarked copies would cut it short at its first call.
        if !matches!(copies, CopiedLines::Unmarked) || last_record.is_some() {
            meter.add_requests(&thread, 0);
        }
        *self = Self { cursor: self.cursor, model: thread.model, copies, counter, last_record, turn_has_records };
    }
}
