//! The limits of `--fail-on`.

use std::str::FromStr;

use anyhow::{Result, ensure};
use serde_json::{Map, Value};
use subwarden_audit_document::Audit;

const ANY_FINDING: &str = "any";
const SKIPPED_FILES: &str = "skipped";
const PRICED_FIGURES: [&str; 3] = ["estimatedCost", "subagentEstimatedCost", "unpricedTokens"];

#[derive(Clone)]
pub struct Threshold {
    name: String,
    most: f64,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, most) = text.split_once(['=', '>']).unwrap_or((text, "0"));
        let most = most.trim().parse().ok().filter(|most: &f64| most.is_finite() && *most >= 0.0);
        Ok(Self {
            name: name.trim().to_owned(),
            most: most.ok_or("the limit must be a number from 0, such as 2 or 0.5")?,
        })
    }
}

impl Threshold {
    /// # Errors
    /// If the threshold names neither one of `rules` nor a figure, or an estimate with no prices. It would never fail.
    pub fn check(&self, rules: &[String], has_prices: bool) -> Result<()> {
        ensure!(
            has_prices || !PRICED_FIGURES.iter().any(|name| self.is(name)),
            "--fail-on {} needs --prices",
            self.name
        );
        let figures = figures(&Audit::default());
        let names: Vec<_> =
            [ANY_FINDING].into_iter().chain(rules.iter().chain(figures.keys()).map(String::as_str)).collect();
        ensure!(
            names.iter().any(|name| self.is(name)),
            "--fail-on does not know {:?}; it knows {}",
            self.name,
            names.join(", ")
        );
        Ok(())
    }

    /// The message for the user if the audit exceeds the threshold. A null figure never exceeds it.
    pub fn breach(&self, audit: &Audit) -> Option<String> {
        let findings = audit.findings.iter().filter(|finding| self.is(ANY_FINDING) || self.is(&finding.rule));
        let value = match figures(audit).into_iter().find(|(name, _)| self.is(name)) {
            Some((_, figure)) => figure.as_f64()?,
            None => findings.count() as f64,
        };
        (value > self.most)
            .then(|| format!("--fail-on {}: found {value}, and the most allowed is {}", self.name, self.most))
    }

    /// Compares names, ignoring letter case, hyphens and underscores.
    fn is(&self, name: &str) -> bool {
        let letters = |name: &str| name.chars().filter(char::is_ascii_alphanumeric).collect::<String>();
        letters(&self.name).eq_ignore_ascii_case(&letters(name))
    }
}

fn figures(audit: &Audit) -> Map<String, Value> {
    let objects = [serde_json::json!(audit.summary), serde_json::json!(audit.kpis)];
    let fields = objects.into_iter().filter_map(|object| serde_json::from_value::<Map<_, _>>(object).ok()).flatten();
    fields.filter(|(_, value)| !value.is_array()).chain([(SKIPPED_FILES.into(), audit.skipped.len().into())]).collect()
}
