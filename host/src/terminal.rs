//! The colours of our output, and warnings.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use subwarden_engine::text::escape_control_chars;

pub const HEADING: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn warn(message: &str) {
    // There is nowhere left to report that printing failed.
    let _ = writeln!(std::io::stderr(), "subwarden: {}", escape_control_chars(message));
}
