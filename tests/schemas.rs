//! The JSON Schemas agree with what the product reads and prints.

use serde_json::{Value, json};

use crate::support::guests::PROBE_MANIFEST;
use crate::support::{User, fixture, incident, manual, succeed};

fn validate(user: &User, document: &str, instance: &Value) -> Result<(), String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:subwarden", succeed(user, &["schema", document]).json()).unwrap();
    let schema = compiler.compile("urn:subwarden", &mut schemas).unwrap();
    schemas.validate(instance, schema).map_err(|error| format!("{error:#}"))
}

#[test]
fn the_committed_schemas_are_current() {
    for document in ["config", "audit"] {
        let file = format!("schemas/{document}.schema.json");
        let printed = succeed(&User::new(), &["schema", document]).stdout;
        assert!(manual::page(&file) == printed, "run: cargo run -- schema {document} > {file}");
    }
}

#[test]
fn the_schema_and_the_product_accept_the_same_settings() {
    let documented = &manual::blocks("docs/configuration.md", "toml")[0];
    for (settings, is_valid) in [
        (documented.as_str(), true),
        ("", true),
        ("probe.act = 'warn'", true),
        ("probe.acts = 'warn'", false),
        ("budget.max_children = -1", false),
        ("budget.max_children = 4294967296", false),
        ("budget.max_children = '2'", false),
        ("budget.mode = 'strict'", false),
        ("budget.exempt_roles = [1]", false),
        ("router.hints = 0", false),
        ("max_children = 1", false),
    ] {
        let user = User::new().with_probe(PROBE_MANIFEST).with_config(settings);
        let verdict = validate(&user, "config", &toml::from_str(settings).unwrap());
        let is_read = user.run(&["explain", "go"]).code == Some(0);
        assert_eq!((verdict.is_ok(), is_read), (is_valid, is_valid), "{settings}: {verdict:?}");
    }
}

#[test]
fn every_built_in_setting_is_described() {
    let host = User::new().host();
    for (name, key) in host.registry.schemas().flat_map(|schema| &schema.keys) {
        assert!(key.description.is_some(), "{name}");
    }
}

#[test]
fn audits_of_every_client_fit_the_schema() {
    let user = User::new();
    assert_eq!(validate(&user, "audit", &user.audit(&[])), Ok(()));
    for logs in ["codex/rollouts", "claude-code/logs", "copilot/logs"] {
        assert_eq!(validate(&user, "audit", &user.audit(&[fixture(logs).to_str().unwrap()])), Ok(()));
    }
    let mut audit = user.audit(&[&incident()]);
    assert_eq!(validate(&user, "audit", &audit), Ok(()));
    audit["threads"][0]["category"] = json!("parrot");
    assert!(validate(&user, "audit", &audit).is_err());
    assert!(validate(&user, "audit", &json!({ "schemaVersion": 1 })).is_err());
}
