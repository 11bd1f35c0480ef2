//! Compiles the language files into tables, so that a hook call parses nothing. A mistake in a file fails the build.

#[expect(dead_code, reason = "the build needs only part of the module")]
#[path = "src/format.rs"]
mod format;
#[expect(dead_code, reason = "the build needs only part of the module")]
#[path = "src/letters.rs"]
mod letters;
#[expect(dead_code, reason = "the build needs only part of the module")]
#[path = "src/phrases.rs"]
mod phrases;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// The file whose patterns apply to all languages. It comes first, because it declares the classes.
const COMMON: &str = "common";
/// The language whose words may appear in a sentence of any other.
const FALLBACK: &str = "english";

#[derive(Default)]
struct Tables {
    /// The classes of words and the named sets of classes, as bit sets.
    classes: BTreeMap<String, u128>,
    class_count: u32,
    phrases: Vec<(phrases::Key, String)>,
    /// The patterns of each language.
    patterns: Vec<Vec<String>>,
    stems: BTreeSet<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=languages");
    let folder = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("languages");
    let mut names: Vec<String> = fs::read_dir(&folder)?
        .filter_map(|entry| Some(entry.ok()?.file_name().to_str()?.strip_suffix(".txt")?.to_owned()))
        .collect();
    names.sort_by_key(|name| (name != COMMON, name != FALLBACK, name.clone()));

    let (mut tables, mut files) = (Tables::default(), Vec::new());
    for name in &names {
        let path = folder.join(name).with_extension("txt");
        files.push(format!("include_str!({path:?})"));
        tables.patterns.push(Vec::new());
        for (section, line) in format::lines(&fs::read_to_string(&path)?, format::Part::Prompts) {
            tables.add(section, line).map_err(|why| format!("languages/{name}.txt, [{section}] {line}: {why}"))?;
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("files.rs"), format!("&[{}]", files.join(",")))?;
    Ok(fs::write(out.join("tables.rs"), tables.into_rust())?)
}

impl Tables {
    fn add(&mut self, section: &str, line: &str) -> Result<(), String> {
        let language = self.patterns.len() - 1;
        match section {
            "Classes" => {
                let bit = 1u128.checked_shl(self.class_count).ok_or("there are too many classes")?;
                self.classes.insert(line.split(':').next().unwrap_or(line).into(), bit);
                self.class_count += 1;
            }
            "Sets" => {
                let (name, members) = line.split_once(" = ").ok_or("expected NAME = CLASSES")?;
                self.classes.insert(name.into(), self.bits(members)?);
            }
            "Stems" => {
                // The search ignores only ASCII case, so other scripts need each spelling.
                let spellings = |stem: &str| [stem.to_owned(), stem.to_uppercase()];
                self.stems.extend(line.split('|').flat_map(spellings).map(|stem| stem.to_ascii_lowercase()));
            }
            "Patterns" => {
                let pattern = self.pattern(line)?;
                self.patterns[language].push(pattern);
            }
            _ => {
                let (line, value) = line.rsplit_once(" = ").unwrap_or((line, "0"));
                let value: u8 = value.parse().map_err(|_| "expected a small number after =")?;
                let class = self.bits(section)?.trailing_zeros();
                for (opening, other_slots) in phrases::openings(&letters::unaccented(line)) {
                    if !phrases::is_findable(opening) {
                        return Err(format!("a phrase cannot open with {opening:?}"));
                    }
                    let key = phrases::key(opening);
                    let phrase = format!("phrase({key:?},{opening:?},{other_slots:?},{class},{language},{value})");
                    self.phrases.push((key, phrase));
                }
            }
        }
        Ok(())
    }

    fn bits(&self, names: &str) -> Result<u128, String> {
        let bits = |name| self.classes.get(name).ok_or(format!("{name} is not a class or a set"));
        names.split('|').try_fold(0, |all, name| Ok(all | bits(name)?))
    }

    fn pattern(&self, line: &str) -> Result<String, String> {
        let parts = line.split_once(": ").and_then(|(verdict, slots)| {
            let (before, rest) = slots.split_once('<')?;
            Some((verdict, before, rest.split_once('>')?))
        });
        let (verdict, before, (subject, after)) = parts.ok_or("expected VERDICT: SLOTS <CLASSES> SLOTS")?;
        let before = self.slots(before.split_whitespace().rev())?;
        let (subject, after) = (self.bits(subject)?, self.slots(after.split_whitespace())?);
        Ok(format!("Pattern{{verdict:Verdict::{verdict},subject:{subject},before:&[{before}],after:&[{after}]}}"))
    }

    fn slots<'a>(&self, slots: impl Iterator<Item = &'a str>) -> Result<String, String> {
        let slot = |slot: &str| {
            let names = slot.trim_end_matches(['?', '~', '*']);
            let repeat = match &slot[names.len()..] {
                "" => "Once",
                "?" => "Optional",
                "~" => "Few",
                _ => "Any",
            };
            let (is_negated, classes) = match names.strip_prefix('!') {
                Some(names) => (true, self.bits(names)?),
                None if names == "_" => (true, 0),
                None => (false, self.bits(names)?),
            };
            Ok(format!("Slot{{classes:{classes},is_negated:{is_negated},repeat:Repeat::{repeat}}},"))
        };
        slots.map(slot).collect()
    }

    fn into_rust(mut self) -> String {
        self.phrases.sort_by_key(|&(key, _)| key);
        let phrases: Vec<_> = self.phrases.into_iter().map(|(_, phrase)| phrase).collect();
        let patterns: Vec<_> = self.patterns.iter().map(|patterns| format!("&[{}]", patterns.join(",\n"))).collect();
        let constant = |(name, bits): (&String, _)| format!("pub const {}: u128 = {bits};\n", name.to_uppercase());
        format!(
            "#[expect(dead_code, reason = \"only patterns use most classes\")]\npub mod class {{\n{}}}\n\
             pub static PHRASES: &[Phrase] = &[{}];\npub static PATTERNS: &[&[Pattern]] = &[{}];\n\
             pub static STEMS: &[&str] = &{:?};\n",
            self.classes.iter().map(constant).collect::<String>(),
            phrases.join(",\n"),
            patterns.join(",\n"),
            Vec::from_iter(self.stems),
        )
    }
}
