//! Rendering a project's roles through each adapter, and comparing them with what is there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_config::Config;
use subwarden_runtime::places::visible_files;
use subwarden_runtime::{Adapter, Host, RuleChecker};
use subwarden_world::{Edit, Pin, Problem, Review, RoleBook};

use super::relative;
use crate::setup::Change;

pub struct Survey {
    pub review: Review,
    /// The only paths that its edits may be under.
    pub writable: Vec<PathBuf>,
    /// The project defines roles.
    pub defines_roles: bool,
}

/// With `starting`, a project that defines no roles gets the starter roles.
///
/// # Errors
/// If a client is unknown, or a component fails.
pub fn survey(
    host: &Host,
    checker: &RuleChecker,
    project: &Path,
    config: &Config,
    clients: &[String],
    starting: bool,
) -> Result<Survey> {
    let named = clients
        .iter()
        .map(|client| Ok(host.registry.adapter(client)?.1.client.as_str()))
        .collect::<Result<Vec<_>>>()?;
    let adapters = Adapter::start_all(host, None, Some(project), config)?;
    let adapters: Vec<_> =
        adapters.iter().filter_map(|adapter| Some((adapter, adapter.role.roles.as_ref()?.project.first()?))).collect();
    let RoleBook { path: book, starter, roles } =
        match checker.read_roles(adapters.iter().map(|(adapter, _)| adapter.client.into()).collect())? {
            Ok(book) => book,
            Err(problem) => {
                let review = Review { findings: Vec::new(), problems: vec![problem], edits: Vec::new() };
                return Ok(Survey { review, writable: Vec::new(), defines_roles: true });
            }
        };
    // The project's folders decide which clients are in use, so that every clone gets the same result on any machine.
    let has_any_folder = adapters.iter().any(|(_, folder)| project.join(folder).is_dir());
    let is_in_use = |folder: &str| !has_any_folder || project.join(folder).is_dir();

    let (mut rendered, mut existing, mut pins, mut writable) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut problems = Vec::new();
    for ((adapter, folder), (_, roles)) in
        adapters.iter().zip(roles).filter(|((adapter, _), _)| named.is_empty() || named.contains(&adapter.client))
    {
        let keeper = adapter.roles().context("an adapter with folders of roles knows them")?;
        let failed = || adapter.component.name().to_owned();
        let catalog = keeper.models().with_context(failed)?;
        let installed = keeper.installed().with_context(failed)?;
        let mut pinned = installed
            .iter()
            .cloned()
            .filter_map(|role| {
                let (path, file) = place_of(&role.file?, project, &adapter.home)?;
                Some((path, Change::read(file, None).ok()?.before?, role.model?))
            })
            .collect::<Vec<_>>();
        if (starter.is_none() || starting) && (!named.is_empty() || is_in_use(folder)) {
            let book_text = Change::read(project.join(&book), Some(project))?.before.unwrap_or_default();
            for role in roles {
                let file = keeper.render(role.clone()).with_context(failed)?;
                ensure!(
                    Path::new(&file.path).parent() == Some(Path::new(folder)),
                    "{} rendered {:?}, outside {folder}",
                    failed(),
                    file.path
                );
                let same_name = installed.iter().filter(|other| other.name == role.name);
                let same_name = same_name.filter_map(|other| other.file.as_ref()?.strip_prefix("/project/"));
                problems.extend(
                    same_name.filter(|path| *path != file.path && Path::new(path).starts_with(folder)).map(|path| {
                        Problem {
                            path: path.into(),
                            cause: format!("{book} has a role named {} too; rename one", role.name),
                        }
                    }),
                );
                // A pinned model is reported in the list of roles, because the user fixes it there and not in the
                // generated file.
                pinned.retain(|(path, _, model)| *path != file.path || Some(model) != role.model.as_ref());
                pinned.extend(role.model.map(|model| (book.clone(), book_text.clone(), model)));
                rendered.push(file);
            }
            existing.extend(files_in(project, folder)?);
            writable.push(PathBuf::from(folder));
        }
        for (path, text, model) in pinned.into_iter().collect::<BTreeSet<_>>() {
            if !keeper.is_alias(model.clone()).with_context(failed)? {
                pins.push(Pin { path, text, model, catalog: catalog.clone() });
            }
        }
    }

    let mut review = checker.review_roles(rendered, existing, pins)?;
    review.problems.append(&mut problems);
    let defines_roles = starter.is_none();
    if let Some(starter) = starter.filter(|_| starting) {
        let summary = "start from the built-in roles".into();
        review.edits.insert(
            0,
            Edit { path: book.clone(), before: None, after: Some(starter.into()), summary, needs_consent: false },
        );
        writable.extend(checker.role.may_write(book.as_ref()).then(|| book.into()));
    }
    Ok(Survey { review, writable, defines_roles })
}

/// What to call a file that an adapter found, and where it is.
fn place_of(mounted: &str, project: &Path, client_home: &Path) -> Option<(String, PathBuf)> {
    match (mounted.strip_prefix("/project/"), mounted.strip_prefix("/client/")) {
        _ if mounted.split('/').any(|part| part == "..") => None,
        (Some(path), _) => Some((path.to_owned(), project.join(path))),
        (_, Some(path)) => Some((client_home.join(path).to_string_lossy().into(), client_home.join(path))),
        _ => None,
    }
}

fn files_in(project: &Path, folder: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for path in visible_files(&project.join(folder)) {
        let name = relative(&path, project);
        files.extend(name.zip(Change::read(path, Some(project))?.before.map(Vec::from)));
    }
    Ok(files)
}
