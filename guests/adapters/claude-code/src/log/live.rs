//! Counts a subagent's requests while its log grows, a few lines at a time.

use serde::{Deserialize, Serialize};
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::v0_2::logs::{Mark, ThreadFacts, TokenCounts, moment};
use subwarden_sdk::v0_2::meter::{Cursor, Meter};

use super::record::{Kind, Record};
use super::requests::Requests;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveLog {
    cursor: Cursor,
    requests: Requests,
    /// The model and usage of the latest request, which its next record may still raise.
    latest: Option<(String, TokenCounts)>,
    in_fork_preamble: bool,
}

impl LiveLog {
    pub fn read(&mut self, transcript: &mut Transcript, meter: &mut Meter) {
        let mut thread = ThreadFacts::new(String::new(), None);
        if let Some((model, usage)) = &self.latest {
            thread.request_to(model, Mark::default(), 0, *usage);
        }
        self.cursor.read(transcript, |line| {
            let record = Record::scan(line, &|_| self.in_fork_preamble);
            match record.kind {
                Kind::ForkContext => self.in_fork_preamble = true,
                Kind::Assistant if record.is_from_model() && !self.in_fork_preamble && !record.forked_from.exists() => {
                    self.requests.count(&mut thread, &record, moment(record.timestamp));
                }
                Kind::User => {
                    self.in_fork_preamble = false;
                    self.requests.prompts += u32::from(!record.is_synthetic);
                }
                _ => {}
            }
        });
        if let Some(((_, before), round)) = self.latest.as_ref().zip(thread.rounds.first()) {
            meter.add(thread.model_of(round), 0, round.usage.unwrap_or(*before).minus(*before));
        }
        meter.add_requests(&thread, self.latest.iter().len());
        let round = self.requests.keep_latest().map(|place| &thread.rounds[place]);
        self.latest = round.and_then(|round| Some((thread.model_of(round).unwrap_or_default().into(), round.usage?)));
    }
}
