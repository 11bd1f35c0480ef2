//! The three word lists, folded at compile time into one hash table.
//!
//! An entry is a run of units: Latin words or single Han characters. In the lists, spaces part
//! the entries and `_` parts the Latin words of one entry. All is lower case, without accents,
//! and in simplified characters; `fold` brings a prompt to that form.

mod chinese;
mod english;
mod italian;

use super::word::Word;

type List = &'static [(Word, &'static str)];

const LISTS: [List; 3] = [english::WORDS, italian::WORDS, chinese::WORDS];

/// A power of two that keeps the table under half full.
const SLOTS: usize = 8192;

/// A running FNV-1a hash of the units read so far.
#[derive(Clone, Copy)]
pub struct Key(u64);

impl Key {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub const fn with(self, letter: char) -> Self {
        Self((self.0 ^ letter as u64).wrapping_mul(0x0100_0000_01b3))
    }

    pub const fn end_unit(self) -> Self {
        self.with(' ')
    }

    /// The first slot to probe, and the fingerprint to look for, which is never zero.
    const fn place(self) -> (usize, u32) {
        let mixed = (self.0 ^ (self.0 >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed >> 48) as usize % SLOTS, (mixed >> 8) as u32 | 1)
    }
}

/// What the lexicon knows about a run of units.
#[derive(Clone, Copy)]
pub struct Entry {
    fingerprint: u32,
    /// For each list, the row that holds the entry, counted from one.
    rows: [u8; 3],
    /// Whether a longer entry starts with this one.
    pub continues: bool,
}

impl Entry {
    const VACANT: Self = Self { fingerprint: 0, rows: [0; 3], continues: false };

    pub fn is_word(self) -> bool {
        self.rows != [0; 3]
    }

    pub fn english(self) -> Option<Word> {
        self.word(0)
    }

    pub fn italian(self) -> Option<Word> {
        self.word(1)
    }

    pub fn chinese(self) -> Option<Word> {
        self.word(2)
    }

    fn word(self, list: usize) -> Option<Word> {
        let row = self.rows[list].checked_sub(1)?;
        Some(LISTS[list][usize::from(row)].0)
    }
}

pub fn find(key: Key) -> Option<Entry> {
    let entry = TABLE[slot(&TABLE, key)];
    (entry.fingerprint != 0).then_some(entry)
}

/// The form in which the lists spell a letter.
pub fn fold(letter: char) -> char {
    match letter {
        'à' | 'á' | 'À' | 'Á' => 'a',
        'è' | 'é' | 'È' | 'É' => 'e',
        'ì' | 'í' | 'Ì' | 'Í' => 'i',
        'ò' | 'ó' | 'Ò' | 'Ó' => 'o',
        'ù' | 'ú' | 'Ù' | 'Ú' => 'u',
        _ if is_han(letter) => chinese::simplify(letter),
        _ => letter.to_ascii_lowercase(),
    }
}

pub const fn is_han(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}')
}

const fn slot(table: &[Entry; SLOTS], key: Key) -> usize {
    let (mut slot, fingerprint) = key.place();
    while table[slot].fingerprint != 0 && table[slot].fingerprint != fingerprint {
        slot = (slot + 1) % SLOTS;
    }
    slot
}

static TABLE: [Entry; SLOTS] = {
    let mut table = [Entry::VACANT; SLOTS];
    let mut list = 0;
    while list < LISTS.len() {
        let mut row = 0;
        while row < LISTS[list].len() {
            insert_row(&mut table, list, row);
            row += 1;
        }
        list += 1;
    }
    table
};

const fn insert_row(table: &mut [Entry; SLOTS], list: usize, row: usize) {
    let bytes = LISTS[list][row].1.as_bytes();
    let mut key = Key::EMPTY;
    let mut at = 0;
    while at < bytes.len() {
        let (letter, width) = decode(bytes, at);
        at += width;
        if letter == ' ' || letter == '_' {
            continue;
        }
        key = key.with(letter);
        let next = if at < bytes.len() { decode(bytes, at).0 } else { ' ' };
        if next == ' ' || next == '_' || is_han(letter) || is_han(next) {
            key = key.end_unit();
            let entry = &mut table[slot(table, key)];
            entry.fingerprint = key.place().1;
            if next == ' ' {
                assert!(entry.rows[list] == 0, "a list holds the same entry twice");
                entry.rows[list] = row as u8 + 1;
                key = Key::EMPTY;
            } else {
                entry.continues = true;
            }
        }
    }
}

/// Decodes one character of a list, where all is ASCII or three-byte Han.
const fn decode(bytes: &[u8], at: usize) -> (char, usize) {
    if bytes[at].is_ascii() {
        return (bytes[at] as char, 1);
    }
    let code = (bytes[at] as u32 & 0x0f) << 12 | (bytes[at + 1] as u32 & 0x3f) << 6 | bytes[at + 2] as u32 & 0x3f;
    match char::from_u32(code) {
        Some(letter) if is_han(letter) => (letter, 3),
        _ => panic!("a list holds a letter that is neither ASCII nor Han"),
    }
}
