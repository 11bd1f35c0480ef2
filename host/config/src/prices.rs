//! The user's price table: LiteLLM's JSON, or a short TOML file of their own rates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use subwarden_world::{ModelPrice, Rates};

use crate::bounded;

/// About ten times the size of LiteLLM's table.
const MAX_BYTES: u64 = 64 << 20;

/// The entries by their names in lower case.
pub struct PriceTable(HashMap<String, Entry>);

enum Entry {
    /// It is parsed only if it is needed, because the table has thousands.
    LiteLlm(Box<RawValue>),
    Own(Rates),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnTable {
    models: BTreeMap<String, OwnRates>,
}

/// Prices for a million tokens.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnRates {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    cache_write_1h: Option<f64>,
}

impl PriceTable {
    /// # Errors
    /// If the file cannot be read, or holds no price.
    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            let bytes = bounded::read(path, MAX_BYTES)?.context("it does not exist")?;
            Self::parse(&String::from_utf8(bytes).ok().context("it is not UTF-8 text; save it as UTF-8")?)
        };
        read().with_context(|| format!("cannot use the price table {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let parse = if text.trim_start().starts_with('{') { lite_llm } else { own };
        let entries = subwarden_lookalikes::parse(text, parse, |why| anyhow!(why))?;
        let table = Self(entries.into_iter().map(|(name, entry)| (name.trim().to_lowercase(), entry)).collect());
        ensure!(
            table.0.values().any(|entry| entry.rates().is_some()),
            "no model in it has a price for both input and output"
        );
        Ok(table)
    }

    pub fn price_of(&self, model: &str) -> Option<ModelPrice> {
        Some(ModelPrice { model: model.to_owned(), rates: self.rates_of(model)? })
    }

    /// A model's rates by the size of a request, smallest first.
    fn rates_of(&self, model: &str) -> Option<Vec<Rates>> {
        let model = model.trim().to_lowercase();
        // Clients add a provider, a context size or a date to a name, and may write 4.5 for 4-5.
        let sized = model.split_once('[').map_or(&*model, |(name, _)| name);
        let bare = sized.rsplit('/').next().unwrap_or(sized);
        let names = [&model, sized, bare, without_date(bare)];
        let mut spellings = names.into_iter().flat_map(|name| [name.to_owned(), name.replace('.', "-")]);
        spellings.find_map(|name| self.0.get(&name)?.rates())
    }
}

fn without_date(model: &str) -> &str {
    let is_date = |text: &str| text.starts_with("-20") && text.bytes().filter(u8::is_ascii_digit).count() == 8;
    let split = |length: usize| model.split_at_checked(model.len().checked_sub(length)?);
    ["-YYYYMMDD", "-YYYY-MM-DD"]
        .iter()
        .filter_map(|form| split(form.len()))
        .find(|(_, end)| is_date(end))
        .map_or(model, |(name, _)| name)
}

fn lite_llm(text: &str) -> Result<Vec<(String, Entry)>> {
    let entries: BTreeMap<String, Box<RawValue>> = serde_json::from_str(text).context("it is not valid JSON")?;
    Ok(entries.into_iter().map(|(name, entry)| (name, Entry::LiteLlm(entry))).collect())
}

fn own(text: &str) -> Result<Vec<(String, Entry)>> {
    let table: OwnTable = toml::from_str(text).map_err(|error| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        anyhow!(
            "line {line}: {}; write each model as [models.\"NAME\"], with its name in quotes and its prices as numbers",
            error.message()
        )
    })?;
    let entry = |(name, own): (String, OwnRates)| {
        let prices = [Some(own.input), own.cache_read, own.cache_write, own.cache_write_1h, Some(own.output)];
        ensure!(prices.iter().flatten().all(is_price), "the prices of {name:?} must be numbers from 0");
        let rates = rates(0, prices.map(|price| Some(price? / 1e6))).context("a price is missing")?;
        Ok((name, Entry::Own(rates)))
    };
    table.models.into_iter().map(entry).collect()
}

fn is_price(price: &f64) -> bool {
    price.is_finite() && *price >= 0.0
}

/// Input without a price of its own costs as much as other input.
fn rates(above: u64, [input, cache_read, cache_write, long_cache_write, output]: [Option<f64>; 5]) -> Option<Rates> {
    let (input, output) = (input?, output?);
    let cache_write = cache_write.unwrap_or(input);
    let (cache_read, long_cache_write) = (cache_read.unwrap_or(input), long_cache_write.unwrap_or(cache_write));
    Some(Rates { above, input, cache_read, cache_write, long_cache_write, output })
}

impl Entry {
    fn rates(&self) -> Option<Vec<Rates>> {
        const KEYS: [&str; 5] = [
            "input_cost_per_token",
            "cache_read_input_token_cost",
            "cache_creation_input_token_cost",
            "cache_creation_input_token_cost_above_1hr",
            "output_cost_per_token",
        ];
        let fields: HashMap<String, serde_json::Value> = match self {
            Self::Own(rates) => return Some(vec![*rates]),
            Self::LiteLlm(json) => serde_json::from_str(json.get()).ok()?,
        };
        let price = |key: &str| fields.get(key)?.as_f64().filter(is_price);
        let size_in =
            |key: &String| key.strip_prefix("input_cost_per_token_above_")?.strip_suffix("k_tokens")?.parse().ok();
        let sizes: BTreeSet<u32> = fields.keys().filter_map(size_in).collect();
        let larger = sizes.into_iter().map(|size| {
            let prices = KEYS.map(|key| price(&format!("{key}_above_{size}k_tokens")).or_else(|| price(key)));
            rates(u64::from(size) * 1000, prices)
        });
        [rates(0, KEYS.map(price))].into_iter().chain(larger).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_however_a_client_writes_it() {
        let table = PriceTable::parse("[models.\"claude-opus-4-5\"]\ninput = 5\noutput = 25").unwrap();
        for (model, is_found) in [
            ("claude-opus-4.5", true),
            ("Claude-Opus-4-5[1m]", true),
            ("anthropic/claude-opus-4-5-20251101", true),
            ("claude-opus-4-5-2025-11-01", true),
            ("claude-opus-4", false),
            ("claude-opus-4-5-fast", false),
            ("opus", false),
        ] {
            assert_eq!(table.rates_of(model).is_some(), is_found, "{model}");
        }
    }
}
