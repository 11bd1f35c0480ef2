//! Tells the user when a subagent uses a lot, and when a limit cannot be applied.

use subwarden_amounts::grouped;
use subwarden_sdk::v0_2::{Control, Effect, Spawn};

use super::accounts::{Account, Accounts};
use super::gauges;
use crate::{Call, models};

/// Alerts at the user's number of tokens, and at each doubling of it.
pub fn alert(call: &Call, account: &mut Account) -> Option<Effect> {
    let (first, tokens) = (call.settings.limits_for(account.role.as_deref()).alert_tokens, account.used.tokens?);
    let doublings = |tokens: u64| tokens.checked_div(first)?.checked_ilog2();
    (doublings(tokens) > doublings(account.alerted_at)).then_some(())?;
    account.alerted_at = tokens;
    let cost = account.used.cost.map(|cost| format!(", an estimated cost of {cost:.2}")).unwrap_or_default();
    let how_to_stop = account.is_running().then(|| format!(" To stop it, run: subwarden stop {}", account.id));
    let text = format!(
        "The {} has used {} tokens{cost}.{}",
        account.title(),
        grouped(tokens),
        how_to_stop.unwrap_or_default()
    );
    Some(Effect::warn("token-alert", text))
}

/// For a subagent whose tokens cannot be read.
pub fn unreadable(call: &Call, accounts: &mut Accounts, account: &Account) -> Option<Effect> {
    const RULE: &str = "usage-unreadable";
    let has_such_limit = gauges::all(call, accounts, account, 0).any(|gauge| gauge.kind.needs_usage());
    let text = "A subagent's tokens cannot be read from this client's logs, so limits on tokens and cost do not hold for it. \
                Limits on calls and minutes do.";
    (has_such_limit && account.used.tokens.is_none() && accounts.is_first_warning(RULE))
        .then(|| Effect::warn(RULE, text))
}

/// For a subagent that runs on a model with no price.
pub fn unpriced(call: &Call, accounts: &mut Accounts, account: &Account, model: Option<&str>) -> Option<Effect> {
    gauges::all(call, accounts, account, 0).find(|gauge| gauge.kind.is_cost())?;
    let why = match (&call.session.prices, model) {
        (None, _) => "There is no price table".into(),
        (_, Some(model)) => format!("The price table lacks {model}"),
        (_, None) => "The client does not name a subagent's model".into(),
    };
    let text = format!(
        "{why}, so the subagent cannot be held to a cost. Give its prices in the table that audit.prices names."
    );
    accounts.is_first_warning(&why).then(|| Effect::warn("no-price", text))
}

pub fn at_spawn(call: &Call, accounts: &mut Accounts, spawn: &Spawn) -> Option<Effect> {
    let coming = Account::for_spawn(spawn, call.session.turn);
    if call.session.client.capabilities.iter().all(|capability| capability.control != Control::LiveUsage) {
        return unreadable(call, accounts, &coming);
    }
    // A name with no version, such as "sonnet", stands for a model that is known only once it has answered.
    let model = models::effective_model(spawn).filter(|model| model.contains(|c: char| c.is_ascii_digit()));
    let is_unpriced = call
        .session
        .prices
        .as_ref()
        .is_none_or(|prices| model.is_some_and(|model| prices.iter().all(|price| price.model != *model)));
    is_unpriced.then(|| unpriced(call, accounts, &coming, model.map(String::as_str)))?
}
