//! Times as people type them: a length of time ago, a local date or time, or an exact instant.

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, Zoned, civil};

/// A date stands for its first moment.
pub fn start(text: &str) -> Result<Timestamp, String> {
    let ago = || Zoned::now().checked_sub(text.parse::<Span>()?.abs());
    let local = || text.parse::<civil::DateTime>()?.to_zoned(TimeZone::system());
    text.parse()
        .or_else(|_| ago().or_else(|_| local()).map(|time| time.timestamp()))
        .map_err(|_: jiff::Error| "expected a length of time such as 2h, or a date such as 2026-03-01".into())
}

/// A date stands for the moment at which it is over.
pub fn end(text: &str) -> Result<Timestamp, String> {
    let date = text.parse::<civil::Date>().ok().filter(|_| !text.contains(['T', 't', ' ']));
    date.and_then(|date| date.tomorrow().ok()).map_or_else(|| start(text), |next| start(&next.to_string()))
}
