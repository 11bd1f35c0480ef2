//! Reads a few fields out of a great many JSON lines, in bounded memory.
//!
//! Most bytes of a session log are tool output that no audit needs, and a full parser takes four
//! times as long as finding the line ends. So a [`Json`] is only a place in a line: nothing is
//! decoded, or even checked, until it is asked for.
//!
//! ```
//! use subwarden_jsonl::Json;
//!
//! let line = Json::new(br#"{"type": "usage", "tokens": {"input": 7}, "rest": "never looked at"#);
//! let [kind, tokens] = line.pick(["type", "tokens"]);
//! assert_eq!((kind.word(), tokens.get("input").count()), ("usage", Some(7)));
//! ```

mod lines;
mod skip;
mod truncate;
mod value;

pub use lines::{Damage, Line, Lines};
pub use value::{Entries, Json};
