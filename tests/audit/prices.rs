//! `--prices`

use serde_json::{Value, json};

use super::transcript::{Transcript, usage};
use crate::support::{User, assert_has, columns};

const OWN_RATES: &str =
    "[models.\"m-1.5\"]\ninput = 1\ncache_read = 10\ncache_write = 100\ncache_write_1h = 1000\noutput = 10000\n";

/// Two tokens of input, three read from the cache, four written to it, five written for an hour and six of output.
fn user_with_one_of_each() -> User {
    let user = User::new();
    let tokens = json!({
        "input_tokens": 2, "cache_read_input_tokens": 3, "cache_creation_input_tokens": 9, "output_tokens": 6,
        "cache_creation": { "ephemeral_5m_input_tokens": 4, "ephemeral_1h_input_tokens": 5 },
    });
    Transcript::new("s").prompt("Go.").request("m-1.5", tokens).save(&user);
    user
}

fn estimate(user: &User, table: impl AsRef<[u8]>) -> Value {
    user.write("my project/prices", table);
    user.audit(&["--prices", "prices"])["summary"]["estimatedCost"].clone()
}

#[test]
fn each_kind_of_token_has_its_own_price_in_both_formats() {
    let user = user_with_one_of_each();
    let entry = json!({
        "input_cost_per_token": 1e-6, "cache_read_input_token_cost": 1e-5, "cache_creation_input_token_cost": 1e-4,
        "cache_creation_input_token_cost_above_1hr": 1e-3, "output_cost_per_token": 1e-2, "mode": "chat",
    });
    assert_eq!(estimate(&user, json!({ "note": "no entry", "m-1-5": entry }).to_string()), 0.065432);
    assert_eq!(estimate(&user, OWN_RATES), 0.065432);
    assert_eq!(estimate(&user, format!("\u{feff}{}", OWN_RATES.replace('\n', "\r\n"))), 0.065432);
    assert_eq!(
        estimate(&user, "models.\"m-1.5\" = { input = 1, output = 0 }"),
        0.000014,
        "the cache costs as input does"
    );
    assert_eq!(columns(&user.audit(&[])["threads"], &["cacheWriteTokens", "estimatedCost"]), ["9 null"]);
}

#[test]
fn only_a_large_request_has_the_rates_for_large_requests() {
    let user = User::new();
    Transcript::new("s").prompt("Go.").request("m", usage(200_000)).request("m", usage(200_001)).save(&user);
    let entry =
        json!({ "input_cost_per_token": 1, "output_cost_per_token": 0, "input_cost_per_token_above_200k_tokens": 2 });
    assert_eq!(estimate(&user, json!({ "m": entry }).to_string()), 600_002.0);
}

#[test]
fn a_model_with_no_price_is_listed_and_never_costs_zero() {
    let user = user_with_one_of_each();
    Transcript::new("t").at(9).prompt("Go.").request("other", usage(90)).save(&user);
    user.write("my project/prices", OWN_RATES);
    let audit = user.audit(&["--prices", "prices", "--by", "model"]);
    assert_eq!(audit["summary"]["unpricedModels"], json!(["other"]));
    for rows in ["threads", "groups"] {
        assert_eq!(columns(&audit[rows], &["estimatedCost", "unpricedTokens"]), ["0.065432 0", "null 100"]);
    }
    let shown = user.run(&["audit", "--prices", "prices", "--by", "client"]).stdout;
    ["Estimated cost: 0.07", "100 tokens of models with no price: other", "0.07+"]
        .into_iter()
        .for_each(|part| assert_has(&shown, part));
    assert_eq!(estimate(&user, "models.third = { input = 1, output = 1 }"), Value::Null);
}

#[test]
fn the_setting_names_a_table_beside_the_configuration_or_in_the_home_folder() {
    for (setting, file) in [("rates.toml", ".config/subwarden/rates.toml"), ("~/rates.toml", "rates.toml")] {
        let user = user_with_one_of_each().with_config(&format!("[audit]\nprices = '{setting}'"));
        user.write(file, OWN_RATES);
        assert_eq!(user.audit(&[])["summary"]["estimatedCost"], 0.065432);
        assert_eq!(estimate(&user, "models.\"m-1.5\" = { input = 0, output = 0 }"), 0.0, "the option wins");
        assert_eq!(user.run(&["audit", "--fail-on", "estimatedCost=0.06"]).code, Some(1));
    }
    assert_has(&User::new().run(&["audit", "--fail-on", "estimatedCost=9"]).stderr, "needs --prices");
}

#[test]
fn a_bad_table_is_an_error_that_names_the_cause() {
    let user = user_with_one_of_each();
    for (table, cause) in [
        (&b"[models.m-1.5]\ninput = 1\noutput = 1"[..], "its name in quotes"),
        (b"[models.m]\ninput = 1\noutput = 1\ncache_reed = 1", "line 4: unknown field `cache_reed`"),
        (b"[models.m]\ninput = '$1'\noutput = 1", "its prices as numbers"),
        (b"[models.m]\ninput = -1\noutput = nan", "numbers from 0"),
        ("[models.“m”]\ninput = 1\noutput = 1".as_bytes(), "quotation mark"),
        (b"{\"m\": {\"input_cost_per_token\": 1", "not valid JSON"),
        (b"{\"name\": \"a package\"}", "no model in it has a price"),
        (b"\xff\xfe[\0", "save it as UTF-8"),
    ] {
        user.write("my project/prices", table);
        let ran = user.run(&["audit", "--prices", "prices"]);
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
        assert_has(&ran.stderr, cause);
    }
    assert_has(&user.run(&["audit", "--prices", "nowhere"]).stderr, "nowhere: it does not exist");
}
