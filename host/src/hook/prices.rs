//! Finds the prices of the models that a call's events name.

use std::path::Path;

use subwarden_config::prices::PriceTable;
use subwarden_world::{Event, KnownPrices, ModelPrice, SessionRecord};

/// How many models a session remembers. The table is read again for any more.
const MAX_KNOWN_MODELS: usize = 32;

/// Returns None if no event needs the table. It is read only for a model that is new to the session, or once it changes.
///
/// # Errors
/// If the table cannot be read.
pub fn for_events(
    file: &Path,
    events: &[Event],
    record: &mut SessionRecord,
) -> Result<Option<Vec<ModelPrice>>, String> {
    let Some(models) = events.iter().filter_map(Event::models).reduce(|all, more| [all, more].concat()) else {
        return Ok(None);
    };
    let stamp = file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    let table = format!("{} {stamp:?}", file.display());
    let known = record.prices.take().filter(|known| known.table == table && known.models.len() < MAX_KNOWN_MODELS);
    let (is_unread, mut known) = (known.is_none(), known.map(|known| known.models).unwrap_or_default());
    let is_new = |known: &[ModelPrice], model: &str| known.iter().all(|price| price.model != model);
    if is_unread || models.iter().any(|model| is_new(&known, model)) {
        let prices = PriceTable::load(file).map_err(|error| format!("{error:#}"))?;
        for &model in &models {
            let unpriced = || ModelPrice { model: model.to_owned(), rates: Vec::new() };
            known.extend(is_new(&known, model).then(|| prices.price_of(model).unwrap_or_else(unpriced)));
        }
    }
    let needed =
        known.iter().filter(|price| !price.rates.is_empty() && models.contains(&&*price.model)).cloned().collect();
    record.prices = Some(KnownPrices { table, models: known });
    Ok(Some(needed))
}
