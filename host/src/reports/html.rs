//! An audit as one page that needs no other file, and is not allowed to fetch any.

use std::collections::BTreeMap;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use subwarden_audit_document::Audit;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// The files share one scope. Each may use those before it while it loads, and `main.js` starts the page.
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("page/script/lists.js"),
    include_str!("page/script/format.js"),
    include_str!("page/script/data.js"),
    include_str!("page/script/totals.js"),
    include_str!("page/script/selection.js"),
    include_str!("page/script/address.js"),
    include_str!("page/script/elements.js"),
    include_str!("page/script/folds.js"),
    include_str!("page/script/headline.js"),
    include_str!("page/script/figures.js"),
    include_str!("page/script/table.js"),
    include_str!("page/script/breakdown.js"),
    include_str!("page/script/chart.js"),
    include_str!("page/script/findings.js"),
    include_str!("page/script/timeline.js"),
    include_str!("page/script/thread.js"),
    include_str!("page/script/sessions.js"),
    include_str!("page/script/files.js"),
    include_str!("page/script/controls.js"),
    include_str!("page/script/main.js"),
);

/// `badges` has a label for each rule whose findings are marked on a thread.
pub fn write(out: &mut dyn Write, audit: &Audit, badges: &BTreeMap<String, String>) -> io::Result<()> {
    // A browser reads every line end as a line feed before it hashes, whatever the checkout has.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace('\r', ""));
    let [style_hash, script_hash] = [&style, &script].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'"
    );
    // The data goes in last, so that nothing in it is taken for a placeholder.
    let [data, badges] =
        [serde_json::to_string(audit)?, serde_json::to_string(badges)?].map(|json| json.replace('<', "\\u003c"));
    let page = PAGE.replace("{{policy}}", &policy).replace("{{style}}", &style).replace("{{script}}", &script);
    out.write_all(page.replace("{{badges}}", &badges).replacen("{{data}}", &data, 1).as_bytes())
}
