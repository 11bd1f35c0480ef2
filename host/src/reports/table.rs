//! One table, for a terminal or for Markdown.

use std::io::{self, Write};

use anstyle::Style;
use subwarden_engine::text::escape_line;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Columns that a name may take in a terminal.
const MAX_NAME_WIDTH: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

pub struct Table {
    columns: Vec<(Align, Style)>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = (Align, Style)>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    /// For a terminal, text from logs must have passed through [`name`] or `escape_line`.
    pub fn add(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let width = |column: usize| self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.columns.len()).map(width).collect();
        for row in &self.rows {
            // Padding is written only when more text follows, so that no line ends in spaces.
            let mut padding = 0;
            for ((cell, &(align, style)), &width) in
                row.iter().zip(&self.columns).zip(&widths).filter(|(_, width)| **width > 0)
            {
                let spare = width - cell.width();
                padding += 2 + if align == Align::Right { spare } else { 0 };
                if !cell.is_empty() {
                    write!(out, "{:1$}{style}{cell}{style:#}", "", std::mem::take(&mut padding))?;
                }
                padding += if align == Align::Left { spare } else { 0 };
            }
            writeln!(out)?;
        }
        Ok(())
    }

    /// The first row is the heading.
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        for (place, row) in self.rows.iter().enumerate() {
            writeln!(out, "| {} |", row.iter().map(|cell| plain(cell)).collect::<Vec<_>>().join(" | "))?;
            if place == 0 {
                let rule = self.columns.iter().map(|(align, _)| if *align == Align::Left { "---|" } else { "--:|" });
                writeln!(out, "|{}", rule.collect::<String>())?;
            }
        }
        writeln!(out)
    }
}

/// A name from a log, harmless and short enough for a column.
pub fn name(text: &str) -> String {
    let text = escape_line(text);
    if text.width() <= MAX_NAME_WIDTH {
        return text;
    }
    let mut room = MAX_NAME_WIDTH - 1;
    let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).inspect(|&left| room = left).is_some();
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Text that Markdown shows as it is: no emphasis, code, HTML, maths, link, mention or cell's end.
pub fn plain(text: &str) -> String {
    let text = escape_line(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_within_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if is_within_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '@' | '!' => escaped.extend(['\\', c]),
            ':' if after.starts_with("//") => escaped.extend(['\\', c]),
            '.' if before.ends_with("www") => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
