//! Normalises a word, so that differences in case, accents, width and common endings do not matter.

use rust_stemmers::{Algorithm, Stemmer};
use subwarden_language::letters::unaccented;

/// The fewest letters that a stem may have. Shorter stems would make unrelated words equal.
const MIN_STEM: usize = 4;

/// Replaces the content of `folded` with the stem of `word`.
pub fn fold(word: &str, folded: &mut String) {
    normalise(word, folded);
    if folded.is_ascii() {
        folded.truncate(stem(folded).len());
    }
}

/// As [`fold`], but derived words are equal too, such as "migrate" and "migration". That is right for a description,
/// and too loose for the signals of a pack.
pub fn fold_to_root(word: &str, folded: &mut String) {
    normalise(word, folded);
    if folded.is_ascii() {
        let root = Stemmer::create(Algorithm::English).stem(folded);
        *folded = root.strip_suffix(['a', 'e', 'i', 'o']).filter(|root| root.len() >= MIN_STEM).unwrap_or(&root).into();
    }
}

fn normalise(word: &str, folded: &mut String) {
    folded.clear();
    if word.is_ascii() {
        folded.push_str(word);
        folded.make_ascii_lowercase();
    } else {
        *folded = unaccented(word);
    }
}

/// Drops an English plural or verb ending, and the vowel with which Italian marks gender and number.
fn stem(word: &str) -> &str {
    let word = match word.as_bytes() {
        [.., b's' | b'u' | b'i', b's'] => word,
        [.., b'x', b'e', b's'] => &word[..word.len() - 2],
        [_, _, _, .., b's'] => &word[..word.len() - 1],
        _ => word,
    };
    let is_long = |stem: &&str| stem.len() >= MIN_STEM;
    if let Some(verb) = word.strip_suffix("ing").or_else(|| word.strip_suffix("ed")).filter(is_long) {
        return match verb.as_bytes() {
            [.., a, b] if a == b && b"bgmnpt".contains(b) => &verb[..verb.len() - 1],
            _ => verb.strip_suffix(['i', 'y']).filter(is_long).unwrap_or(verb),
        };
    }
    let Some(stem) = word.strip_suffix(['a', 'e', 'i', 'o', 'y']).filter(is_long) else {
        return word;
    };
    let shorter = if stem.ends_with("ich") { stem.strip_suffix('h') } else { stem.strip_suffix('i') };
    shorter.filter(is_long).unwrap_or(stem)
}

#[cfg(test)]
mod tests {
    fn folded(word: &str) -> String {
        let mut folded = String::new();
        super::fold(word, &mut folded);
        folded
    }

    #[test]
    fn forms_of_one_word_are_equal() {
        for forms in [
            "query queries Querying queried",
            "commit commits committed",
            "branch branches",
            "index indexes",
            "log logs logging",
            "tabella TABELLE",
            "specifica specifiche",
            "perché PERCHÈ perche perche\u{301}",
            "sql ＳＱＬ",
        ] {
            let stems: Vec<_> = forms.split(' ').map(folded).collect();
            assert!(stems.iter().all(|stem| *stem == stems[0]), "{stems:?}");
        }
    }

    #[test]
    fn short_words_stay_apart() {
        for (one, other) in [("data", "date"), ("string", "str"), ("css", "cs"), ("dom", "dome"), ("red", "r")] {
            assert_ne!(folded(one), folded(other));
        }
    }
}
