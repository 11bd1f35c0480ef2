//! Keeping a file's byte order mark and the ending of each line, which editing libraries drop.

use similar::{Algorithm, capture_diff_slices};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// `edited`, in which each line of `original` that is still there has its very bytes. A new line
/// ends like the one above it, and the last line has an ending only if the original's had.
pub fn restore(original: &str, edited: &str) -> String {
    let ((old, old_endings), (new, _)) = (split(original), split(edited));
    let mut text = String::from_iter(original.starts_with(BYTE_ORDER_MARK).then_some(BYTE_ORDER_MARK));
    let mut above = old_endings.first().copied().filter(|ending| !ending.is_empty()).unwrap_or("\n");
    let ends_bare = old_endings.last() == Some(&"");
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        for (step, line) in change.new_range().enumerate() {
            let own = old_endings[change.old_range()].get(step).copied();
            above = own.filter(|ending| !ending.is_empty()).unwrap_or(above);
            text.extend([new[line], if ends_bare && line + 1 == new.len() { "" } else { above }]);
        }
    }
    text
}

/// The lines, and the ending of each.
fn split(text: &str) -> (Vec<&str>, Vec<&str>) {
    let lines = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).split_inclusive('\n');
    lines.map(|line| line.split_at(line.lines().next().map_or(0, str::len))).unzip()
}

#[cfg(test)]
mod tests {
    use super::restore;

    #[test]
    fn old_lines_keep_their_bytes_and_new_ones_follow_the_line_above() {
        for (original, edited, wanted) in [
            ("\u{feff}a\r\nb\nc\r\n", "a\nx\nb\ny\nc\n", "\u{feff}a\r\nx\r\nb\ny\nc\r\n"),
            ("a\r\nb", "a\nb\nc\n", "a\r\nb\r\nc"),
            ("a\r\nb", "x\na\nb\n", "x\r\na\r\nb"),
            ("a\nb\r\nc\n", "a\nB\nc\n", "a\nB\r\nc\n"),
            ("a\r\nb\r\n", "b\n", "b\r\n"),
            ("", "a\n", "a\n"),
        ] {
            assert_eq!(restore(original, edited), wanted);
        }
    }
}
