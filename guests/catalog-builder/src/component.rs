//! Implements the `indexer` world.

use serde::Deserialize;
use subwarden_sdk::EventKind;
use subwarden_sdk::index::{Built, Indexer, Source, Sources};

use crate::{Role, SourceFolder};

subwarden_sdk::export_indexer!(CatalogBuilder, "../manifest.toml");

pub struct CatalogBuilder;

#[derive(Deserialize)]
pub struct Settings {
    packs: Vec<String>,
}

impl Indexer for CatalogBuilder {
    type Settings = Settings;

    fn build(sources: Sources, settings: Settings) -> Built {
        let folder = |Source { path, label, in_project, is_native }| SourceFolder {
            plugin: path.strip_prefix("/plugin-").and_then(|rest| Some(rest.split_once(':')?.1.into())),
            path: path.into(),
            label,
            in_project,
            is_native,
        };
        let pack_folders: Vec<_> = sources.packs.into_iter().map(folder).collect();
        // A committed catalog must be the same for every user, so it lists all of the project's packs.
        let packs = match &pack_folders[..] {
            [own] if own.in_project => crate::files::names(&own.path)
                .iter()
                .filter_map(|name| Some(name.strip_suffix(".toml")?.into()))
                .collect(),
            _ => settings.packs,
        };
        let built = crate::build(&crate::Sources {
            skill_folders: sources.skills.into_iter().map(folder).collect(),
            pack_folders,
            roles: sources
                .roles
                .into_iter()
                .map(|role| Role { name: role.name, description: role.description })
                .collect(),
            packs,
        });
        let tools = built.has_reminders.then_some([EventKind::ToolRequested, EventKind::ToolFinished]);
        Built {
            index: built.index,
            catalog: built.catalog,
            problems: built.problems,
            wanted: tools.into_iter().flatten().collect(),
        }
    }
}
