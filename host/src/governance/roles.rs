//! Rendering a list of roles through each adapter, and comparing them with the files that are there.
//!
//! A project's files are named by their paths from its root, and the user's by their absolute paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_config::Config;
use subwarden_runtime::places::visible_files;
use subwarden_runtime::{Adapter, Host, RuleChecker};
use subwarden_world::{Edit, Pin, Problem, Review, Role, RoleBook, RoleFile};

use crate::setup::Change;

pub struct Survey {
    pub review: Review,
    /// The only paths that its edits may be under.
    pub writable: Vec<PathBuf>,
    /// There is a list of roles.
    pub defines_roles: bool,
}

/// Surveys a project's roles, or without one the user's. With `starting`, a missing list gets the starter roles.
///
/// # Errors
/// If a client is unknown, or a component fails.
pub fn survey(
    host: &Host,
    checker: &RuleChecker,
    project: Option<&Path>,
    config: &Config,
    clients: &[String],
    starting: bool,
) -> Result<Survey> {
    let named = clients
        .iter()
        .map(|client| Ok(host.registry.adapter(client)?.1.client.as_str()))
        .collect::<Result<Vec<_>>>()?;
    let adapters = Adapter::start_all(host, None, project, config)?;
    let targets: Vec<_> = adapters.iter().filter_map(|adapter| Target::of(adapter, project)).collect();
    let place_of_book = |path: String| if project.is_some() { path } else { text_of(&host.places.config.join(path)) };
    let RoleBook { path, starter, roles } =
        match checker.read_roles(targets.iter().map(|target| target.adapter.client.into()).collect())? {
            Ok(book) => book,
            Err(Problem { path, cause }) => {
                let problems = vec![Problem { path: place_of_book(path), cause }];
                let review = Review { findings: Vec::new(), problems, edits: Vec::new() };
                return Ok(Survey { review, writable: Vec::new(), defines_roles: true });
            }
        };
    let may_write_book = if project.is_some() { checker.role.may_write(path.as_ref()) } else { path == USER_BOOK };
    let book = place_of_book(path);
    // The project's folders decide which clients are in use, so that every clone gets the same result on any machine.
    let is_for_all = project.is_some() && !targets.iter().any(Target::is_in_use);

    let (mut found, mut writable) = (Found::default(), Vec::new());
    for (target, (_, roles)) in targets.iter().zip(roles) {
        if named.is_empty() || named.contains(&target.adapter.client) {
            let is_synced = (starter.is_none() || starting) && (!named.is_empty() || is_for_all || target.is_in_use());
            target.survey(is_synced.then_some(roles), &book, &mut found)?;
            writable.extend(is_synced.then(|| target.folder.clone()));
        }
    }

    let mut review = checker.review_roles(found.rendered, found.existing, found.pins)?;
    review.problems.extend(found.problems);
    let defines_roles = starter.is_none();
    if let Some(starter) = starter.filter(|_| starting) {
        let summary = "start from the built-in roles".into();
        review.edits.insert(
            0,
            Edit { path: book.clone(), before: None, after: Some(starter.into()), summary, needs_consent: false },
        );
        writable.extend(may_write_book.then(|| book.into()));
    }
    Ok(Survey { review, writable, defines_roles })
}

/// The only file of the configuration folder that a sync may create.
const USER_BOOK: &str = "roles.yaml";

#[derive(Default)]
struct Found {
    rendered: Vec<RoleFile>,
    existing: Vec<(String, Vec<u8>)>,
    pins: Vec<Pin>,
    problems: Vec<Problem>,
}

/// The folder in which one client gets its role files.
struct Target<'a> {
    adapter: &'a Adapter<'a>,
    project: Option<&'a Path>,
    folder: PathBuf,
    /// The folder for which the adapter renders, which is a project's.
    rendered_in: &'a Path,
}

impl<'a> Target<'a> {
    fn of(adapter: &'a Adapter<'a>, project: Option<&'a Path>) -> Option<Self> {
        let folders = adapter.role.roles.as_ref()?;
        let rendered_in = Path::new(folders.project.first()?);
        let folder =
            if project.is_some() { rendered_in.into() } else { adapter.home.join(folders.client_home.first()?) };
        Some(Self { adapter, project, folder, rendered_in })
    }

    fn is_in_use(&self) -> bool {
        self.project.map_or_else(|| self.adapter.home.is_dir(), |project| project.join(&self.folder).is_dir())
    }

    fn on_disk(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.unwrap_or(Path::new("")).join(path)
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        Ok(Change::read(self.on_disk(path), self.project.filter(|_| Path::new(path).is_relative()))?.before)
    }

    fn path_of(&self, file_name: &std::ffi::OsStr) -> String {
        let separator = if self.project.is_some() { '/' } else { std::path::MAIN_SEPARATOR };
        format!("{}{separator}{}", self.folder.display(), file_name.display())
    }

    /// The path of a file that the adapter found.
    fn unmounted(&self, mounted: &str) -> Option<String> {
        match (mounted.strip_prefix("/project/"), mounted.strip_prefix("/client/")) {
            _ if mounted.split('/').any(|part| part == "..") => None,
            (Some(path), _) => Some(path.into()),
            (_, path) => Some(text_of(&self.adapter.home.join(path?).components().collect::<PathBuf>())),
        }
    }

    /// Without `roles`, only the pinned models are looked at.
    fn survey(&self, roles: Option<Vec<Role>>, book: &str, found: &mut Found) -> Result<()> {
        let keeper = self.adapter.roles().context("an adapter with folders of roles knows them")?;
        let failed = || self.adapter.component.name().to_owned();
        let installed = keeper.installed().with_context(failed)?.into_iter();
        let installed: Vec<_> =
            installed.filter_map(|role| Some((self.unmounted(role.file.as_ref()?)?, role))).collect();
        let mut pinned: BTreeSet<_> =
            installed.iter().filter_map(|(path, role)| Some((path.clone(), role.model.clone()?))).collect();
        for role in roles.iter().flatten() {
            let RoleFile { path, content } = keeper.render(role.clone()).with_context(failed)?;
            let (rendered, folder) = (Path::new(&path), self.rendered_in);
            ensure!(rendered.parent() == Some(folder), "{} rendered {path:?}, outside {}", failed(), folder.display());
            let path = self.path_of(rendered.file_name().unwrap_or_default());
            let namesakes = installed.iter().filter(|(other, installed)| {
                installed.name == role.name && *other != path && Path::new(other).starts_with(&self.folder)
            });
            let cause = || format!("{book} has a role named {} too; rename one", role.name);
            found.problems.extend(namesakes.map(|(path, _)| Problem { path: path.clone(), cause: cause() }));
            // A pinned model is reported in the list of roles, because the user fixes it there and not in the
            // generated file.
            if let Some(model) = &role.model {
                pinned.remove(&(path.clone(), model.clone()));
                pinned.insert((book.into(), model.clone()));
            }
            found.rendered.push(RoleFile { path, content });
        }
        for file in visible_files(&self.on_disk(&self.folder)).filter(|_| roles.is_some()) {
            let path = self.path_of(file.file_name().unwrap_or_default());
            found.existing.extend(self.read(&path)?.map(|text| (path, text.into())));
        }
        let catalog = keeper.models().with_context(failed)?;
        for (path, model) in pinned {
            if !keeper.is_alias(model.clone()).with_context(failed)? {
                let text = self.read(&path).ok().flatten().unwrap_or_default();
                found.pins.push(Pin { path, text, model, catalog: catalog.clone() });
            }
        }
        Ok(())
    }
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into()
}
