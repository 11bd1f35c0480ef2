//! The index's file format: a header with the end offset of each section, followed by the sections.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::records::{Outline, Record, Reminder, Startup, Target};
use crate::terms::{self, Signal, Terms};

/// Change this whenever the layout, the records or the normalisation of words changes.
const MAGIC: &[u8; 8] = b"subwidx3";

/// Bytes read together with the header. One read is then usually enough for a tool call or a session start.
const HEAD_BYTES: usize = 16 << 10;

/// The largest offset accepted, far above any real index, so that a damaged header cannot exhaust memory.
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
enum Section {
    Reminders,
    Startup,
    Outline,
    Entries,
    Postings,
    RecordBounds,
    Records,
}

const SECTIONS: usize = Section::Records as usize + 1;
const HEADER_BYTES: usize = MAGIC.len() + 4 * SECTIONS;

/// Everything that an index contains.
#[derive(Default)]
pub struct Contents {
    pub reminders: Vec<Reminder>,
    pub startup: Startup,
    pub outline: Outline,
    /// There must be fewer than `Target::MAX` records, because that number is reserved for `language`.
    pub records: Vec<(Record, Vec<Signal>)>,
    /// Signals that belong to no record, such as negations and question words.
    pub language: Vec<Signal>,
}

impl Contents {
    pub fn encode(&self) -> Vec<u8> {
        let signals = (0..Target::MAX).zip(&self.records).map(|(target, (_, signals))| (target, signals.as_slice()));
        let (entries, postings) = terms::encode(signals.chain([(Target::MAX, self.language.as_slice())]));
        let (mut bounds, mut records) = (vec![0; 4], Vec::new());
        for (record, _) in &self.records {
            records.extend(serialize(record));
            bounds.extend((records.len() as u32).to_le_bytes());
        }
        let sections: [_; SECTIONS] = [
            serialize(&self.reminders),
            serialize(&self.startup),
            serialize(&self.outline),
            entries,
            postings,
            bounds,
            records,
        ];
        let (mut bytes, mut end) = (MAGIC.to_vec(), HEADER_BYTES);
        for section in &sections {
            end += section.len();
            bytes.extend((end as u32).to_le_bytes());
        }
        bytes.extend(sections.concat());
        bytes
    }
}

fn serialize(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data can be written to memory")
}

/// An open index. Each method returns `None` if the part of the file that it reads is damaged.
pub struct Index {
    file: File,
    head: Vec<u8>,
}

impl Index {
    pub fn open(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let mut head = vec![0; HEAD_BYTES];
        let length = file.read(&mut head).ok()?;
        head.truncate(length);
        head.starts_with(MAGIC).then_some(Self { file, head })
    }

    pub fn reminders(&self) -> Option<Vec<Reminder>> {
        self.decode(self.section(Section::Reminders)?)
    }

    pub fn startup(&self) -> Option<Startup> {
        self.decode(self.section(Section::Startup)?)
    }

    pub fn outline(&self) -> Option<Outline> {
        self.decode(self.section(Section::Outline)?)
    }

    pub fn terms(&self) -> Option<Terms> {
        let read = |section| self.read(self.section(section)?);
        Some(Terms { entries: read(Section::Entries)?, postings: read(Section::Postings)? })
    }

    pub fn record(&self, target: Target) -> Option<Record> {
        let at = self.section(Section::RecordBounds)?.start + 4 * usize::from(target);
        let bounds = self.read(at..at + 8)?;
        let records = self.section(Section::Records)?.start;
        self.decode(records + offset(&bounds, 0)?..records + offset(&bounds, 1)?)
    }

    fn section(&self, section: Section) -> Option<Range<usize>> {
        let ends = self.head.get(MAGIC.len()..)?;
        let start = (section as usize).checked_sub(1).map_or(Some(HEADER_BYTES), |before| offset(ends, before))?;
        Some(start..offset(ends, section as usize)?)
    }

    fn decode<T: DeserializeOwned>(&self, range: Range<usize>) -> Option<T> {
        postcard::from_bytes(&self.read(range)?).ok()
    }

    fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        if let Some(bytes) = self.head.get(range.clone()) {
            return Some(bytes.to_vec());
        }
        let (mut file, mut bytes) = (&self.file, vec![0; range.len()]);
        file.seek(SeekFrom::Start(range.start as u64)).ok()?;
        file.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }
}

fn offset(table: &[u8], at: usize) -> Option<usize> {
    let bytes = table.as_chunks().0.get(at)?;
    Some(u32::from_le_bytes(*bytes) as usize).filter(|&offset| offset <= MAX_BYTES)
}
