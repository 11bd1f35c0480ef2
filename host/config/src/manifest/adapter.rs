//! What an adapter's manifest says about its client: where it keeps its settings, logs, skills and roles.

use anyhow::{Result, ensure};
use serde::Deserialize;
use subwarden_sandbox::Glob;

use super::{ensure_stays_inside, globs};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AdapterRole {
    /// The value of `--client`.
    pub client: String,
    /// The client's own command, by which it is found on `PATH`.
    pub program: Option<String>,
    /// Any one of these arguments makes the program answer a prompt without its terminal interface.
    #[serde(default)]
    pub headless_arguments: Vec<String>,
    pub home: ClientHome,
    /// Present if an administrator can give the client hooks that users cannot turn off.
    pub managed: Option<ManagedFolder>,
    #[serde(default)]
    pub edits: Edits,
    /// Present if the adapter reads its client's logs.
    pub logs: Option<LogPlaces>,
    #[serde(default)]
    pub skills: Folders,
    /// Where teams keep skills that this client does not load.
    #[serde(default)]
    pub foreign_skills: Folders,
    /// Present if the adapter knows its client's roles. It writes them to the project's first folder.
    pub roles: Option<Folders>,
    /// Present if the client's own plugins can bring skills.
    pub plugins: Option<ClientPlugins>,
    #[serde(default)]
    pub instructions: Instructions,
}

impl AdapterRole {
    /// Checks that no path leads out of its root, and that no name could change a query.
    pub(super) fn check(&self) -> Result<()> {
        let Self { home, edits, logs, skills, foreign_skills, roles, plugins, instructions, .. } = self;
        let others = [skills, foreign_skills].into_iter().chain(roles).chain(plugins.iter().map(|it| &it.lists));
        let others = others.flat_map(|Folders { project, client_home, home }| [project, client_home, home]);
        let files = instructions.entry_points.iter().chain([&instructions.startup]);
        let folders = logs.iter().map(|logs| &logs.folders).chain(others).chain(files).flatten();
        let folders = folders.chain(plugins.iter().map(|plugins| &plugins.folder));
        let homes = logs.iter().flat_map(|logs| &logs.home).chain([home]);
        let homes = homes.flat_map(|home| home.below_variable.iter().chain([&home.default]));
        for path in edits.user.iter().chain(&edits.project).chain(&edits.managed).chain(folders).chain(homes) {
            ensure_stays_inside(path)?;
        }
        logs.iter().flat_map(|logs| &logs.tables).try_for_each(Table::check)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientPlugins {
    /// The folder, under the client's home, below which all plugins lie.
    pub folder: String,
    /// The files that say which plugins are turned on.
    pub lists: Folders,
}

/// The files of a project in which a client finds instructions. The rule checker looks at them.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Instructions {
    /// The files that it loads when a session starts.
    pub startup: Vec<String>,
    /// Groups of files. In each group, the first file that exists should carry the delegation policy.
    pub entry_points: Vec<Vec<String>>,
    /// Whether the client also loads the files that those import with `@path`.
    pub follows_imports: bool,
    /// All its instruction files, skills and roles.
    #[serde(deserialize_with = "globs")]
    pub files: Vec<Glob>,
    /// The same in the client's home.
    #[serde(deserialize_with = "globs")]
    pub user_files: Vec<Glob>,
    /// The folders among those that hold commands, which apply only once the user types them.
    pub commands: Folders,
}

/// Folders under three roots.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Folders {
    pub project: Vec<String>,
    pub client_home: Vec<String>,
    pub home: Vec<String>,
}

/// Where a client keeps its session logs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogPlaces {
    /// Present if the client keeps them outside its home.
    pub home: Option<ClientHome>,
    /// Under that folder, or else under the client's home.
    pub folders: Vec<String>,
    /// Globs for the absolute paths of the client's other files there. The audit skips them without a warning.
    #[serde(default)]
    pub companions: Vec<String>,
    /// For logs that are SQLite databases, all that the adapter gets of them.
    #[serde(default)]
    pub tables: Vec<Table>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
}

impl Table {
    /// The names go into a query.
    fn check(&self) -> Result<()> {
        ensure!(!self.columns.is_empty(), "the table {:?} needs columns", self.name);
        for name in self.columns.iter().chain([&self.name]) {
            let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            ensure!(is_plain, "the name of a table or a column must be letters, digits and `_`, and {name:?} is not");
        }
        Ok(())
    }
}

/// The only files that `install` and `uninstall` show the adapter, and write for it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edits {
    /// Under the client's home.
    pub user: Vec<String>,
    /// Under the project.
    pub project: Vec<String>,
    /// Under the client's managed folder.
    pub managed: Vec<String>,
}

/// Where a client reads an administrator's settings, on each platform.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ManagedFolder {
    pub linux: String,
    pub macos: String,
    pub windows: String,
}

impl ManagedFolder {
    /// `platform` is spelled as in [`std::env::consts::OS`].
    pub fn on(&self, platform: &str) -> &str {
        match platform {
            "macos" => &self.macos,
            "windows" => &self.windows,
            _ => &self.linux,
        }
    }
}

/// Where a client keeps its files.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientHome {
    /// The environment variable that overrides the folder.
    pub variable: Option<String>,
    /// Its place under the folder that the variable names, if it is not that folder itself.
    pub below_variable: Option<String>,
    /// Its usual place, under the user's home.
    pub default: String,
}
