//! The folders that an index is made from, and what its indexer may read of them.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use subwarden_config::manifest::Folders;
use subwarden_config::project_files::{PACKS as PROJECT_PACKS, stays_inside};
use subwarden_runtime::Adapter;
use subwarden_sandbox::{Glob, Grant, Links};
use subwarden_world::{PluginSkills, Source};

use super::IndexRequest;

pub const SKILL_FILE: &str = "SKILL.md";
const PACK_FILES: [&str; 2] = ["*.toml", "mcp/*.json"];
const USER_PACKS: &str = "packs";

/// Which folders an index covers.
#[derive(Clone, Copy, PartialEq)]
pub enum IndexScope {
    /// What the hook uses: the project's skills, and the user's skills and packs.
    InUse,
    /// Only the packs. A tool call needs no skills, so it does not wait for them or fail when they are broken.
    Packs,
    /// Only the project's own files, which are the same in every clone.
    Project,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Skills,
    /// Skills that the client does not load.
    ForeignSkills,
    Packs,
    /// The adapter reads these: roles, and the files that list the client's plugins.
    ForAdapter,
    /// Packs that are not used, and only watched.
    Withheld,
}

pub struct Folder {
    pub path: PathBuf,
    label: String,
    pub in_project: bool,
    pub content: Content,
    /// What the client puts before the names of its skills.
    prefix: Option<String>,
}

pub struct Sources {
    pub scope: IndexScope,
    pub project: Option<PathBuf>,
    /// The folders in order of precedence, the highest first.
    pub folders: Vec<Folder>,
    /// The message that explains why the project's packs are not used.
    pub withheld: Option<String>,
}

impl Sources {
    pub fn of(request: &IndexRequest, scope: IndexScope) -> Self {
        let places = &request.host.places;
        let project = request.project.filter(|&project| project != places.home);
        let mut sources = Self { scope, project: project.map(Path::to_owned), folders: Vec::new(), withheld: None };
        let contents = [Content::Skills, Content::ForeignSkills, Content::ForAdapter];
        for content in contents.into_iter().filter(|_| scope != IndexScope::Packs) {
            let declared = |adapter: &Adapter<'_>| -> Folders {
                match content {
                    Content::Skills => adapter.role.skills.clone(),
                    Content::ForeignSkills => adapter.role.foreign_skills.clone(),
                    _ => {
                        let lists = adapter.role.plugins.iter().map(|plugins| &plugins.lists);
                        let all = || adapter.role.roles.iter().chain(lists.clone()).cloned();
                        Folders {
                            project: all().flat_map(|folders| folders.project).collect(),
                            client_home: all().flat_map(|folders| folders.client_home).collect(),
                            home: all().flat_map(|folders| folders.home).collect(),
                        }
                    }
                }
            };
            for name in request.adapters.iter().flat_map(|adapter| declared(adapter).project) {
                sources.add(project, "", &name, true, content);
            }
            for adapter in request.adapters.iter().filter(|_| scope == IndexScope::InUse) {
                let Folders { home, client_home, .. } = declared(adapter);
                let client_label = match adapter
                    .role
                    .home
                    .variable
                    .as_ref()
                    .filter(|_| adapter.home != places.home.join(&adapter.role.home.default))
                {
                    Some(variable) => format!("${variable}/"),
                    None => format!("~/{}/", adapter.role.home.default),
                };
                client_home
                    .iter()
                    .for_each(|name| sources.add(Some(&adapter.home), &client_label, name, false, content));
                home.iter().for_each(|name| sources.add(Some(&places.home), "~/", name, false, content));
                if content == Content::Skills {
                    sources.add_plugins(adapter, &client_label);
                }
            }
        }
        if scope == IndexScope::Project {
            sources.add(project, "", PROJECT_PACKS, true, Content::Packs);
            return sources;
        }
        sources.add(Some(&places.config), "subwarden/", USER_PACKS, false, Content::Packs);
        if request.trusts_packs() {
            sources.add(project, "", PROJECT_PACKS, true, Content::Packs);
            return sources;
        }
        // A pack adds text to the model's context and can deny tool calls, so a project's packs load only once they are
        // trusted.
        sources.add(project, "", PROJECT_PACKS, true, Content::Withheld);
        sources.withheld = project.filter(|project| project.join(PROJECT_PACKS).is_dir()).map(|_| format!("{PROJECT_PACKS} is not used, since you have not trusted it as it is now; to review it, run: subwarden trust"));
        sources
    }

    fn add(&mut self, root: Option<&Path>, root_label: &str, name: &str, in_project: bool, content: Content) {
        let path = root.map(|root| root.join(name)).filter(|path| self.folders.iter().all(|known| known.path != *path));
        self.folders.extend(path.map(|path| Folder {
            path,
            label: format!("{root_label}{name}"),
            in_project,
            content,
            prefix: None,
        }));
    }

    /// An adapter that fails here has no plugins, and its failure shows in the call itself.
    fn add_plugins(&mut self, adapter: &Adapter, client_label: &str) {
        let Some(plugins) = &adapter.role.plugins else { return };
        for PluginSkills { folder, prefix } in adapter.plugin_skills().unwrap_or_default() {
            let is_allowed = |name: &&str| stays_inside(name.as_ref()) && Path::new(name).starts_with(&plugins.folder);
            let Some(name) = folder.strip_prefix("/client/").filter(is_allowed) else { continue };
            let (path, label) = (adapter.home.join(name), format!("{client_label}{name}"));
            let prefix = prefix.filter(|prefix| stays_inside(prefix.as_ref()) && !prefix.contains('/'));
            self.folders.push(Folder { path, label, in_project: false, content: Content::Skills, prefix });
        }
    }

    /// Each folder that the indexer reads, with where it finds it.
    fn mounted(&self) -> impl Iterator<Item = (&Folder, String)> {
        let read = self
            .folders
            .iter()
            .enumerate()
            .filter(|(_, folder)| !matches!(folder.content, Content::ForAdapter | Content::Withheld));
        read.map(|(place, folder)| {
            let mount = match &folder.prefix {
                _ if folder.in_project => format!("/project/{}", folder.label),
                Some(prefix) => format!("/plugin-{place}:{prefix}"),
                None => format!("/user/{place}"),
            };
            (folder, mount)
        })
    }

    pub fn listed(&self) -> subwarden_world::Sources {
        let source = |(folder, path): (&Folder, String)| Source {
            path,
            label: folder.label.clone(),
            in_project: folder.in_project,
            is_native: folder.content == Content::Skills,
        };
        let (packs, skills): (Vec<_>, Vec<_>) =
            self.mounted().partition(|(folder, _)| folder.content == Content::Packs);
        subwarden_world::Sources {
            skills: skills.into_iter().map(source).collect(),
            packs: packs.into_iter().map(source).collect(),
            roles: Vec::new(),
        }
    }

    /// The project is a single grant, so that a link from one of its skill folders to another can be followed.
    pub fn grants(&self) -> Result<Vec<Grant>> {
        let any_skill = format!("**/{SKILL_FILE}");
        let globs = |texts: Vec<String>| {
            texts.iter().map(|text| text.parse::<Glob>().map_err(|why| anyhow!(why))).collect::<Result<Vec<_>>>()
        };
        let (mut grants, mut in_project) = (Vec::new(), vec![any_skill.clone(), format!(".*/skills/{any_skill}")]);
        for (folder, mount) in self.mounted() {
            let files = if folder.content == Content::Packs {
                PACK_FILES.map(String::from).into()
            } else {
                vec![any_skill.clone()]
            };
            match folder.in_project {
                true => in_project.extend(files.iter().map(|files| format!("{}/{files}", folder.label))),
                false => grants.push(Grant::new(mount, &folder.path, globs(files)?, Links::Followed)),
            }
        }
        let in_project = globs(in_project)?;
        grants
            .extend(self.project.as_ref().map(|project| Grant::new("/project", project, in_project, Links::Confined)));
        Ok(grants)
    }
}
