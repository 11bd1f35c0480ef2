//! Checks and syncs of projects on disk.

mod block_invariants;
mod checking;
mod publishing;
mod syncing;
mod training;

use std::fs;
use std::path::Path;

use proptest::test_runner::{Config, RngSeed};
use subwarden_sdk::v0_2::rules::ClientFiles;
use tempfile::TempDir;

use crate::{Plan, PolicyBundle, Project, Report, check, sync};

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| folder.write(path, text));
        folder
    }

    /// A project that has adopted the built-in policy.
    fn synced(files: &[(&str, &str)]) -> Self {
        let folder = Self::with(files);
        folder.apply(&folder.plan());
        folder
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    fn project(&self) -> Project {
        project_at(self.root())
    }

    fn check(&self) -> Report {
        check(&self.project(), &PolicyBundle::built_in())
    }

    fn plan(&self) -> Plan {
        sync(&self.project(), &PolicyBundle::built_in())
    }

    fn apply(&self, plan: &Plan) {
        assert_eq!(plan.problems, []);
        for edit in &plan.edits {
            assert_eq!(fs::read(self.root().join(&edit.path)).ok(), edit.before);
            match &edit.after {
                Some(content) => self.write(&edit.path, content),
                None => fs::remove_file(self.root().join(&edit.path)).unwrap(),
            }
        }
    }
}

/// Lists the files as the host does.
fn project_at(root: &Path) -> Project {
    let options =
        glob::MatchOptions { require_literal_separator: true, require_literal_leading_dot: true, case_sensitive: true };
    let manifest: toml::Value = toml::from_str(include_str!("../../manifest.toml")).unwrap();
    let adapters = adapters();
    let lists = adapters.iter().map(|adapter| &adapter["instructions"]["files"]).chain([&manifest["rules"]["files"]]);
    let globs: Vec<_> = lists.flat_map(strings).map(|glob| glob::Pattern::new(&glob).unwrap()).collect();
    let all = glob::glob(&format!("{}/**/*", glob::Pattern::escape(root.to_str().unwrap()))).unwrap();
    let relative = all.map(|path| path.unwrap().strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/"));
    let files: Vec<_> = relative.filter(|path| globs.iter().any(|glob| glob.matches_with(path, options))).collect();
    let link = |path: &String| {
        let target = fs::read_link(root.join(path)).ok()?;
        Some((path.clone(), crate::references::resolve(path, target.to_str()?)?))
    };
    Project {
        root: root.into(),
        links: files.iter().filter_map(link).collect(),
        files,
        clients: clients(),
        exempt_roles: Vec::new(),
    }
}

/// The `[adapter]` table of each built-in adapter's manifest.
fn adapters() -> [toml::Value; 3] {
    let manifests = [
        include_str!("../../../adapters/codex/manifest.toml"),
        include_str!("../../../adapters/claude-code/manifest.toml"),
        include_str!("../../../adapters/copilot/manifest.toml"),
    ];
    manifests.map(|text| toml::from_str::<toml::Value>(text).unwrap()["adapter"].clone())
}

fn clients() -> Vec<ClientFiles> {
    let client = |adapter: toml::Value| ClientFiles {
        startup: strings(&adapter["instructions"]["startup"]),
        entry_points: adapter["instructions"]["entry_points"].clone().try_into().unwrap(),
        follows_imports: adapter["instructions"].get("follows_imports").is_some(),
        role_folders: strings(&adapter["roles"]["project"]),
        command_folders: adapter["instructions"]
            .get("commands")
            .and_then(|it| it.get("project"))
            .map(strings)
            .unwrap_or_default(),
    };
    adapters().map(client).into()
}

fn quick_check(root: &Path, team_version: Option<&str>) -> Option<String> {
    let files: Vec<_> = clients().into_iter().flat_map(|client| client.startup).collect();
    crate::quick_check(root, &files, team_version)
}

fn strings(list: &toml::Value) -> Vec<String> {
    list.clone().try_into().unwrap()
}

fn rules_of(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.rule).collect()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
