//! Properties that the managed blocks of any text must have. The fuzz target `managed_block` checks them too.

use crate::block::{self, Block, State};
use crate::editor;

const VERSION: &str = "new";

/// The body has a list and a code fence, which could change how the text after a block is read.
const BODY: &str = "## Rules\n\n```\ncode\n```\n\n- Ask first.";

pub fn check(text: &str) {
    let Ok(blocks) = block::find(text) else { return };
    let own = outside(text, &blocks);
    let left = editor::remove(text, &blocks).after;
    let is_blank = own.concat().trim_start_matches('\u{feff}').trim().is_empty();
    assert_eq!(left, (!is_blank).then(|| own.concat()), "a removal takes more than its blocks: {text:?}");

    let Ok(change) = editor::install(text, &blocks, VERSION, BODY) else { return };
    let after = change.map_or(text.into(), |change| change.after.unwrap());
    let synced = block::find(&after).unwrap_or_else(|cause| panic!("{cause} after a sync of {text:?}"));
    let kept = outside(&after, &synced);
    if blocks.is_empty() {
        let added = kept[0].strip_prefix(text).map(str::trim);
        assert!(
            kept.len() == 2 && added == Some("") && kept[1].trim().is_empty(),
            "more than a block is added: {text:?}"
        );
    } else {
        assert_eq!(kept, own, "bytes outside the blocks change: {text:?}");
    }
    assert!(synced.iter().all(|block| block.state(VERSION, BODY) == State::Current), "a block is stale: {text:?}");
    assert!(matches!(editor::install(&after, &synced, VERSION, BODY), Ok(None)), "a second sync edits: {text:?}");
}

/// The text before, between and after the blocks.
fn outside<'a>(text: &'a str, blocks: &[Block]) -> Vec<&'a str> {
    let starts = std::iter::once(0).chain(blocks.iter().map(|block| block.span.end));
    let ends = blocks.iter().map(|block| block.span.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect()
}
