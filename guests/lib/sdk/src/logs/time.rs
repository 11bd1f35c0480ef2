//! The times of records.

use std::cell::Cell;

use jiff::fmt::temporal::DateTimeParser;

use super::Json;

thread_local! {
    /// The latest minute that was parsed, as it was written and in milliseconds.
    static MINUTE: Cell<Option<([u8; 17], u64)>> = const { Cell::new(None) };
    static LATEST: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn begin_file() {
    MINUTE.set(None);
    LATEST.set(0);
}

/// The time of a record, or where it has none, that of the one before. 0 if none had one.
pub fn moment(json: Json) -> u64 {
    time(json).inspect(|&at| LATEST.set(at)).unwrap_or(LATEST.get())
}

/// An RFC 3339 time, in milliseconds since the Unix epoch.
pub fn time(json: Json) -> Option<u64> {
    static PARSER: DateTimeParser = DateTimeParser::new();
    let text = json.escaped()?;
    let parse = || u64::try_from(PARSER.parse_timestamp(text).ok()?.as_millisecond()).ok();
    // The minute is cached, because a full parse took a tenth of the time and most records share the previous one's
    // minute.
    let Some((minute, &[s1 @ b'0'..=b'5', s2, b'.', m1, m2, m3, b'Z'])) = text.split_first_chunk::<17>() else {
        return parse();
    };
    let digit = |byte: u8| char::from(byte).to_digit(10).map(u64::from);
    let within = [s1, s2, m1, m2, m3].into_iter().try_fold(0, |sum, byte| Some(sum * 10 + digit(byte)?))?;
    let start = match MINUTE.get() {
        Some((known, start)) if known == *minute => start,
        _ => parse()?.checked_sub(within)?,
    };
    MINUTE.set(Some((*minute, start)));
    Some(start + within)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remembered_minute_gives_what_a_full_parse_gives() {
        for text in [
            "2026-09-21T14:13:20.001Z",
            "2026-09-21T14:13:05.999Z",
            "2026-09-21T14:14:00.000Z",
            "2026-09-21T16:14:00+02:00",
        ] {
            let expected = text.parse::<jiff::Timestamp>().unwrap().as_millisecond();
            assert_eq!(time(Json::new(format!("{text:?}").as_bytes())), Some(expected.unsigned_abs()), "{text}");
        }
        assert_eq!(time(Json::new(br#""2026-09-21T14:14:0x.000Z""#)), None);
    }
}
