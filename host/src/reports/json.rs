//! Writing JSON that is safe to print in a terminal, without holding all of it in memory.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use subwarden_engine::text::escape_json;

pub fn write_pretty(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut out = Escaping(BufWriter::new(out));
    serde_json::to_writer_pretty(&mut out, value)?;
    out.end()
}

pub fn write_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut out = Escaping(BufWriter::new(out));
    serde_json::to_writer(&mut out, value)?;
    out.end()
}

/// The name that a case of an enum has in JSON.
pub fn name_of(case: impl Serialize) -> String {
    serde_json::json!(case).as_str().unwrap_or_default().to_owned()
}

/// The serialiser writes whole characters, so each write can be escaped by itself.
struct Escaping<'a>(BufWriter<&'a mut dyn Write>);

impl Escaping<'_> {
    fn end(mut self) -> io::Result<()> {
        self.0.write_all(b"\n")?;
        self.0.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
    }
}

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match bytes.is_ascii() {
            true => self.0.write_all(bytes),
            false => self.0.write_all(escape_json(String::from_utf8_lossy(bytes).into()).as_bytes()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
