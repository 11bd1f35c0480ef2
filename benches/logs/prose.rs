//! Random text and ids. Texts are slices of a few pools, which are made once.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;

const NOUNS: &str = "order invoice route cache session parser token queue account report index schema payload \
    handler config record batch cursor request client buffer filter widget tenant ledger shipment";
const VERBS: &str = "load update validate render parse merge resolve flush check build rename remove sort retry";
const SENTENCES: &[&str] = &[
    "Please % the # before the # is saved. ",
    "The # test fails when the # is empty. ",
    "Why does `%_#` return the old #? ",
    "We should % each # only once, and keep the # as it is. ",
    "It looks like the # doesn’t % the \"#\" field — see src/#.rs. ",
    "Then % the # and run the tests.\n",
    "- Make the # % its # first.\n",
];
const CODE: &[&str] = &[
    "pub fn %_#(#: &str, limit: usize) -> Result<Vec<Item>, Error> {\n",
    "    let # = self.#.%(&#).context(\"cannot % the #\")?;\n",
    "    if #.len() > $ {\n        return Err(format!(\"bad # \\\"{}\\\"\\n\", #.id));\n    }\n",
    "    for # in #.iter().filter(|it| it.# != $) {\n        %(#);\n    }\n",
    "    // We % the # here, because the # may have changed since.\n",
    "export const %_# = async ({ #, # }) => api.post(`/v1/#/${id}`, { type: \"#\" });\n",
    "\tconst # = /^\\s*(\\d+)\\.#$/.exec(#.name) ?? [];\n",
    "    assert_eq!(#.%(), Some($));\n",
    "    #.%(#, #);\n",
    "}\n\n",
];
const LOG: &[&str] = &[
    "test #::tests::%_#_keeps_the_# ... ok\n",
    "src/#/#.rs:$:    let # = %_#(&#)?;\n",
    "INFO #: % # id=$ took=$ms path=\"/v1/#\"\n",
    "{\"level\":\"warn\",\"type\":\"#\",\"message\":\"cannot % #\",\"attempt\":$}\n",
    "warning: unused variable: `#`\n  --> src/#.rs:$\n",
    "    at %_# (/app/src/#/#.ts:$)\n",
    " M src/#/%_#.rs\n",
];
const RARE: &[&str] =
    &["  ✓ % # ($ ms)\n", "\x1b[31merror\x1b[0m: # → #\n", "// città, größe, 注文 🚚\n", "C:\\#\\#\r\n"];
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const POOL_BYTES: usize = 2 << 20;

static WORDS: LazyLock<[Vec<&str>; 2]> = LazyLock::new(|| [NOUNS, VERBS].map(|all| all.split(' ').collect()));
static POOLS: LazyLock<[String; 4]> = LazyLock::new(|| {
    let mut dice = Dice::new(7);
    let [prose, code, log] = [(SENTENCES, 0), (CODE, 1), (LOG, 4)].map(|(patterns, rare)| {
        let mut pool = String::new();
        while pool.len() < POOL_BYTES {
            let patterns = if dice.percent(rare) { RARE } else { patterns };
            let pattern = dice.pick(patterns);
            pool += &dice.expand(pattern);
        }
        pool
    });
    [prose, code, log, dice.letters(BASE64, POOL_BYTES)]
});

#[derive(Clone, Copy)]
pub enum Text {
    Prose,
    Code,
    Log,
    Blob,
}

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn range(&mut self, range: Range<u64>) -> u64 {
        self.0.u64(range)
    }

    pub fn percent(&mut self, chance: u64) -> bool {
        self.range(0..100) < chance
    }

    pub fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.range(0..from.len() as u64) as usize]
    }

    /// A log-normal size, from 1 to `max`.
    pub fn size(&mut self, median: usize, sigma: f64, max: usize) -> usize {
        let normal = (0..12).map(|_| self.0.f64()).sum::<f64>() - 6.0;
        ((median as f64 * (sigma * normal).exp()) as usize).min(max).max(1)
    }

    /// Replaces `#` with a noun, `%` with a verb and `$` with a number.
    pub fn expand(&mut self, pattern: &str) -> String {
        let mut text = String::new();
        for letter in pattern.chars() {
            match letter {
                '#' => text += self.pick(&WORDS[0]),
                '%' => text += self.pick(&WORDS[1]),
                '$' => text += &self.range(1..900).to_string(),
                _ => text.push(letter),
            }
        }
        text
    }

    /// About `bytes` of text.
    pub fn text(&mut self, kind: Text, bytes: usize) -> &'static str {
        let pool = &POOLS[kind as usize];
        let start = pool.ceil_char_boundary(self.range(0..(POOL_BYTES - bytes) as u64) as usize);
        &pool[start..pool.ceil_char_boundary(start + bytes)]
    }

    /// Text of a long-tailed size, up to the 40 KB at which clients cut a tool's output.
    pub fn around(&mut self, kind: Text, median: usize) -> &'static str {
        let bytes = self.size(median, if matches!(kind, Text::Log) { 1.6 } else { 1.0 }, 40_000);
        self.text(kind, bytes)
    }

    pub fn prose(&mut self, bytes: usize) -> &'static str {
        self.text(Text::Prose, bytes)
    }

    fn letters(&mut self, alphabet: &[u8], count: usize) -> String {
        (0..count).map(|_| char::from(self.pick(alphabet))).collect()
    }

    pub fn hex(&mut self, digits: usize) -> String {
        self.letters(b"0123456789abcdef", digits)
    }

    /// An API's id, such as `toolu_01` and 22 letters.
    pub fn id(&mut self, prefix: &str, letters: usize) -> String {
        prefix.to_owned() + &self.letters(&BASE64[..62], letters)
    }

    pub fn uuid4(&mut self) -> String {
        let high = self.0.u64(..1 << 48);
        self.uuid(high, 4)
    }

    pub fn uuid7(&mut self, ms: u64) -> String {
        self.uuid(ms, 7)
    }

    fn uuid(&mut self, high: u64, version: u8) -> String {
        let (a, b, c) = (self.0.u16(..0x1000), self.0.u16(0x8000..0xc000), self.0.u64(..1 << 48));
        format!("{:08x}-{:04x}-{version}{a:03x}-{b:04x}-{c:012x}", high >> 16, high & 0xffff)
    }
}

/// Writes exactly `bytes` of log text, escaped for the inside of a JSON string.
pub fn fill(file: &mut impl Write, bytes: usize) -> io::Result<()> {
    let quoted = serde_json::to_vec(Dice::new(0).text(Text::Log, 8_000))?;
    let chunk = &quoted[1..quoted.len() - 1];
    (0..bytes / chunk.len()).try_for_each(|_| file.write_all(chunk))?;
    file.write_all(&vec![b'.'; bytes % chunk.len()])
}
