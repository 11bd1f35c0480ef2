//! Findings in files: as a compiler shows them, as JSON, and as SARIF.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use subwarden_amounts::counted;
use subwarden_engine::text::{escape_control_chars, escape_line};
use subwarden_world::{Finding, Problem};
use unicode_width::UnicodeWidthStr;

use crate::terminal::{BAD, DOUBTFUL, HEADING, QUIET};

/// A [`Finding`] as JSON spells it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a Path>,
    rule: &'a str,
    severity: &'static str,
    path: &'a str,
    line: Option<u32>,
    column: Option<u32>,
    end_column: Option<u32>,
    source_line: Option<&'a str>,
    message: &'a str,
    suggestion: Option<&'a str>,
}

impl<'a> Diagnostic<'a> {
    pub fn of(finding: &'a Finding, project: Option<&'a Path>) -> Self {
        Self {
            project,
            rule: &finding.rule,
            severity: severity(finding),
            path: &finding.path,
            line: finding.line,
            column: finding.columns.map(|columns| columns.0),
            end_column: finding.columns.map(|columns| columns.1),
            source_line: finding.source_line.as_deref(),
            message: &finding.message,
            suggestion: finding.suggestion.as_deref(),
        }
    }
}

fn severity(finding: &Finding) -> &'static str {
    if finding.is_error { "error" } else { "warning" }
}

/// A file as it is reached from the working folder, so that a terminal can open it.
pub fn shown(root: &Path, path: &str) -> String {
    let whole = root.join(path);
    let cwd = std::env::current_dir().unwrap_or_default();
    escape_line(&whole.strip_prefix(cwd).unwrap_or(&whole).to_string_lossy())
}

pub fn print(out: &mut dyn Write, root: &Path, findings: &[Finding], problems: &[Problem]) -> io::Result<()> {
    for finding in findings {
        let style = if finding.is_error { BAD } else { DOUBTFUL };
        writeln!(
            out,
            "{style}{}[{}]{style:#}{HEADING}: {}{HEADING:#}",
            severity(finding),
            escape_line(&finding.rule),
            escape_line(&finding.message)
        )?;
        let place: String = [finding.line, finding.columns.map(|columns| columns.0)]
            .into_iter()
            .flatten()
            .map(|number| format!(":{number}"))
            .collect();
        let number = finding.line.map(|line| line.to_string()).unwrap_or_default();
        let margin = " ".repeat(number.len().max(1));
        writeln!(out, "{margin}{QUIET}-->{QUIET:#} {}{place}", shown(root, &finding.path))?;
        if let Some(source) = &finding.source_line {
            let visible = |text: String| escape_control_chars(&text.replace('\t', "    ").replace('\n', " "));
            writeln!(out, "{QUIET}{number} |{QUIET:#} {}", visible(source.clone()))?;
            if let Some((from, to)) = finding.columns {
                let width =
                    |column: u32| visible(source.chars().take(column.saturating_sub(1) as usize).collect()).width();
                let marks = "^".repeat(width(to).saturating_sub(width(from)).max(1));
                writeln!(out, "{QUIET}{margin} |{QUIET:#} {}{style}{marks}{style:#}", " ".repeat(width(from)))?;
            }
        }
        finding
            .suggestion
            .iter()
            .try_for_each(|suggestion| writeln!(out, "{QUIET}{margin} ={QUIET:#} help: {}", escape_line(suggestion)))?;
        writeln!(out)?;
    }
    problems.iter().try_for_each(|Problem { path, cause }| {
        writeln!(out, "{BAD}error{BAD:#}: {}: {}\n", shown(root, path), escape_line(cause))
    })
}

/// Such as `2 errors, 1 warning`.
pub fn tally(findings: &[Finding]) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error).count();
    format!("{}, {}", counted(errors as u64, "error"), counted((findings.len() - errors) as u64, "warning"))
}

/// SARIF 2.1.0, with one run for each project.
pub fn sarif<'a>(
    rules: &[(String, String)],
    projects: impl Iterator<Item = (&'a Path, &'a [Finding], &'a [Problem])>,
) -> Value {
    let rules: Vec<_> =
        rules.iter().map(|(id, text)| json!({ "id": id, "shortDescription": { "text": text } })).collect();
    let location = |path: &str| json!({ "artifactLocation": { "uri": uri(path), "uriBaseId": "PROJECT" } });
    let result = |finding: &Finding| {
        let mut place = location(&finding.path);
        // Code scanning rejects a result with no region.
        place["region"] = json!({ "startLine": finding.line.unwrap_or(1) });
        if let Some((from, to)) = finding.columns {
            (place["region"]["startColumn"], place["region"]["endColumn"]) = (from.into(), to.into());
        }
        let text = finding
            .suggestion
            .as_ref()
            .map_or_else(|| finding.message.clone(), |help| format!("{}. {help}", finding.message));
        json!({ "ruleId": finding.rule, "level": severity(finding), "message": message(&text), "locations": [{ "physicalLocation": place }] })
    };
    let notification = |problem: &Problem| json!({ "level": "error", "message": message(&problem.cause), "locations": [{ "physicalLocation": location(&problem.path) }] });
    let projects: Vec<_> = projects.collect();
    let holds_all = |folder: &&Path| projects.iter().all(|(root, ..)| root.starts_with(folder));
    let common = projects.first().and_then(|(root, ..)| root.ancestors().find(holds_all)).unwrap_or(Path::new(""));
    let run = |&(root, findings, problems): &(&Path, &[Finding], &[Problem])| {
        // Code scanning refuses several runs of one tool unless each has a category, which must be the same on every machine.
        let category = root.strip_prefix(common).unwrap_or(root).to_string_lossy().replace('\\', "/");
        let root = uri(root.to_string_lossy().replace('\\', "/").trim_matches('/'));
        let mut run = json!({
            "tool": { "driver": { "name": "Subwarden", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "originalUriBaseIds": { "PROJECT": { "uri": format!("file:///{root}/") } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{ "executionSuccessful": problems.is_empty(), "toolExecutionNotifications": problems.iter().map(notification).collect::<Vec<_>>() }],
            "results": findings.iter().map(result).collect::<Vec<_>>(),
        });
        if projects.len() > 1 {
            run["automationDetails"] = json!({ "id": format!("subwarden/{category}/") });
        }
        run
    };
    json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": projects.iter().map(run).collect::<Vec<_>>() })
}

/// In a SARIF message, square brackets make a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") })
}

fn uri(path: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(path, RESERVED).to_string()
}
