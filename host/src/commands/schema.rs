//! `subwarden schema`

use std::io::{self, Write};

use anyhow::Result;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use subwarden_audit_document::Audit;
use subwarden_config::json_schema;
use subwarden_engine::text::escape_json;
use subwarden_runtime::Places;

use super::{Status, Versioned, project_at, warn};
use crate::open_host;

/// Print a JSON Schema, for an editor or a validator
#[derive(clap::Args)]
#[command(after_help = examples!("schema config > ~/.config/subwarden/config.schema.json", "schema audit"))]
pub struct Options {
    /// What it describes
    document: Document,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Document {
    /// config.toml, with the settings of the components that you have added
    Config,
    /// The output of `audit --json`
    Audit,
}

pub fn run(options: &Options) -> Result<Status> {
    let schema = match options.document {
        Document::Config => {
            let host = open_host(Places::of_user()?)?;
            let host = host.within(&project_at(&host, None)?).unwrap_or(host);
            host.registry.problems.iter().for_each(|why| warn(why));
            json_schema::of(host.registry.schemas())
        }
        Document::Audit => {
            // Defaults are for reading old audits, and would only bury the fields.
            let no_defaults = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("default")));
            let generator = SchemaSettings::draft07().for_serialize().with_transform(no_defaults).into_generator();
            let mut schema = generator.into_root_schema_for::<Versioned<Audit>>();
            schema.insert("title".into(), "Subwarden audit".into());
            schema.insert(
                "description".into(),
                "The output of `subwarden audit --json`. Later releases may add fields.".into(),
            );
            schema
        }
    };
    writeln!(io::stdout(), "{}", escape_json(serde_json::to_string_pretty(&schema)?))?;
    Ok(Status::Fine)
}
