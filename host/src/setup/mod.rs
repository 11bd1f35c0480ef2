//! Putting the hook into a client's settings, and taking it out. The adapter plans; this writes.

mod change;
mod line_endings;
mod programs;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use subwarden_engine::ComponentError;
use subwarden_runtime::{Adapter, Host};
use subwarden_store::{Original, Receipt, Storage};
use subwarden_world::{Failure, HookCommand, InstallPlan, InstallRequest, SettingsFile};

pub use change::Change;
pub use programs::{
    PROGRAM, binary_path, is_this_program, is_windows_path, keep_copy, lasting_path, on_path, why_path_is_unstable,
};

/// Whose settings hold the hook.
#[derive(Clone, PartialEq)]
pub enum Place {
    User,
    Project(PathBuf),
    /// The folder in which an administrator's settings are.
    Managed,
}

impl Place {
    pub fn project(&self) -> Option<&Path> {
        match self {
            Self::Project(project) => Some(project),
            Self::User | Self::Managed => None,
        }
    }
}

/// The command that the client runs. Its arguments must never change, because a client may tie its trust to them.
/// Entries that others share have a mark of their own, so that a call which the user's entries deliver too counts once.
pub fn hook_command(host: &Host, adapter: &Adapter, binary: &str, place: &Place) -> HookCommand {
    let (mark, fail_closed) = match place {
        Place::Managed => ("subwarden-managed", host.machine_config().fails_closed()),
        // A colleague without the program must be able to work.
        Place::Project(_) if binary == PROGRAM => ("subwarden-project", false),
        // A project's `on_error` setting does not affect the entries.
        Place::User | Place::Project(_) => ("subwarden", host.config(None).fails_closed()),
    };
    let arguments = ["hook", "--client", adapter.client, "--managed-by", mark].map(String::from).into();
    HookCommand { binary: binary.into(), arguments, fail_closed }
}

pub fn status_line_command(hook: &HookCommand) -> HookCommand {
    let options = hook.arguments.iter().skip(1).cloned();
    HookCommand { arguments: ["statusline".into()].into_iter().chain(options).collect(), ..hook.clone() }
}

fn with_status_line(
    adapter: &Adapter,
    command: HookCommand,
    changes: &[Change],
    mut plan: InstallPlan,
) -> Result<InstallPlan, ComponentError> {
    let planned = |(change, content): (&Change, &Option<String>)| SettingsFile {
        content: content.clone(),
        ..change.as_settings_file()
    };
    match adapter.add_status_line(command, changes.iter().zip(&plan.contents).map(planned).collect())? {
        Some(added) => {
            plan.contents = added.contents;
            plan.notes.extend(added.notes);
        }
        None => plan.notes.push("This client has no status line that we can set.".into()),
    }
    Ok(plan)
}

/// The named clients, or with none named, those that have a home folder or a program on `PATH`.
///
/// # Errors
/// If a name is unknown.
pub fn clients<'h>(host: &'h Host, named: &[String]) -> Result<Vec<&'h str>> {
    named.iter().try_for_each(|name| host.registry.adapter(name).map(drop))?;
    let chosen = host.registry.clients().map(|(_, role)| role).filter(|role| match named {
        [] => {
            host.places.client_home(&role.home).is_dir()
                || role.program.as_deref().is_some_and(|program| on_path(program).next().is_some())
        }
        _ => named.iter().any(|name| name.eq_ignore_ascii_case(&role.client)),
    });
    Ok(chosen.map(|role| role.client.as_str()).collect())
}

/// All that an install or uninstall would do for one client in one place.
pub struct Plan {
    /// Only the files that differ.
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
    pub manual_steps: Vec<String>,
    pub harmless_roles: Vec<String>,
    client: String,
    root: PathBuf,
    /// The receipt to store. It is None for an uninstall.
    receipt: Option<Receipt>,
    /// Folders that an install created. They are removed if they are left empty.
    created_folders: Vec<PathBuf>,
}

impl Plan {
    /// Plans an install. `status_line` is the command to offer as one.
    ///
    /// # Errors
    /// If a settings file cannot be read or parsed.
    pub fn install(
        host: &Host,
        adapter: &Adapter,
        place: &Place,
        request: InstallRequest,
        status_line: Option<HookCommand>,
    ) -> Result<Self> {
        let (root, changes, mut receipt) = read(host, adapter, place)?;
        let request = InstallRequest { memo: receipt.memo.take(), ..request };
        let files = changes.iter().map(Change::as_settings_file).collect();
        let mut answer = match place {
            Place::Managed => adapter.install_managed(request, files),
            Place::User | Place::Project(_) => adapter.install(request, files),
        };
        receipt.memo = answer.as_mut().ok().and_then(|answer| answer.memo.take());
        if let Some(command) = status_line {
            answer = answer.and_then(|plan| with_status_line(adapter, command, &changes, plan));
        }
        let plan = Self::new(adapter, root, changes, answer)?;
        for change in &plan.changes {
            // If only we have changed the file, the receipt keeps its content from before the first install.
            let earlier = receipt.files.remove(&change.path).filter(|earlier| earlier.written == change.before);
            let before = earlier.map_or_else(|| change.before.clone(), |earlier| earlier.before);
            receipt.files.insert(change.path.clone(), Original { before, written: change.after.clone() });
            receipt.folders.extend(change.missing_folders());
        }
        Ok(Self { receipt: Some(receipt), ..plan })
    }

    /// # Errors
    /// As [`Self::install`].
    pub fn uninstall(host: &Host, adapter: &Adapter, place: &Place) -> Result<Self> {
        let (root, mut changes, mut receipt) = read(host, adapter, place)?;
        // A file that is unchanged since the install gets its original bytes back. The adapter still checks them,
        // because they may hold entries of ours that were copied in by hand.
        for change in &mut changes {
            // A file that we made, and that the user has since linked into place, is theirs to keep.
            if let Some(original) =
                receipt.files.remove(&change.path).filter(|original| original.written == change.before)
                && (original.before.is_some() || !change.path.is_symlink())
            {
                change.after = original.before;
            }
        }
        let answer = adapter.uninstall(receipt.memo, changes.iter().map(Change::as_settings_file).collect());
        Ok(Self { created_folders: receipt.folders, ..Self::new(adapter, root, changes, answer)? })
    }

    fn new(
        adapter: &Adapter,
        root: PathBuf,
        mut changes: Vec<Change>,
        answer: Result<InstallPlan, ComponentError>,
    ) -> Result<Self> {
        let name = adapter.component.name();
        let InstallPlan { contents, notes, manual_steps, harmless_roles, .. } =
            answer.map_err(|error| match error {
                ComponentError::Reported(Failure::BadInput(why)) => anyhow!("{why}"),
                error => anyhow!("{name} {error}"),
            })?;
        ensure!(contents.len() == changes.len(), "{name} did not plan for exactly the files in its manifest");
        changes.iter_mut().zip(contents).for_each(|(change, content)| change.edit(content));
        changes.retain(Change::is_needed);
        let client = adapter.client.into();
        Ok(Self {
            changes,
            notes,
            manual_steps,
            harmless_roles,
            client,
            root,
            receipt: None,
            created_folders: Vec::new(),
        })
    }

    /// Backs up and writes, and returns a line for the user about each file.
    ///
    /// # Errors
    /// If a file has changed since the plan, in which case none is written, or cannot be written.
    pub fn apply(mut self, host: &Host) -> Result<Vec<String>> {
        let storage = host.storage();
        self.changes.iter().try_for_each(Change::verify)?;
        let is_install = self.receipt.is_some();
        // The receipt is written before an install and removed after an uninstall, so that every change can be undone.
        if is_install && !self.changes.is_empty() {
            storage.keep_receipt(&self.client, &self.root, self.receipt)?;
        }
        let done = self.changes.iter().map(|change| apply(change, &storage)).collect::<Result<_>>()?;
        if !is_install {
            storage.keep_receipt(&self.client, &self.root, None)?;
        }
        self.created_folders.sort();
        for folder in self.created_folders.iter().rev() {
            // This fails if the folder is not empty, and such a folder should stay.
            let _ = std::fs::remove_dir(folder);
        }
        Ok(done)
    }
}

/// Backs up and writes one file, and says so.
///
/// # Errors
/// If either fails.
pub fn apply(change: &Change, storage: &Storage) -> Result<String> {
    let backup = change.before.as_ref().map(|content| storage.back_up(&change.path, content)).transpose()?;
    change.apply()?;
    let path = change.path.display();
    Ok(match (backup, &change.after) {
        (None, _) => format!("Created {path}"),
        (Some(backup), Some(_)) => format!("Changed {path} (backup: {})", backup.display()),
        (Some(backup), None) => format!("Removed {path} (backup: {})", backup.display()),
    })
}

fn read(host: &Host, adapter: &Adapter, place: &Place) -> Result<(PathBuf, Vec<Change>, Receipt)> {
    let edits = &adapter.role.edits;
    let (root, files) = match place {
        Place::User => (adapter.home.as_path(), &edits.user),
        Place::Project(project) => (project.as_path(), &edits.project),
        Place::Managed => (adapter.managed_folder().context(NO_MANAGED_HOOKS)?, &edits.managed),
    };
    let changes = files.iter().map(|file| Change::read(root.join(file), place.project())).collect::<Result<_>>()?;
    Ok((root.to_owned(), changes, host.storage().receipt(adapter.client, root)?))
}

const NO_MANAGED_HOOKS: &str = "this client has no managed hooks that we can write";

/// The managed files for a machine of this platform that has none yet. It reads nothing of this machine's.
///
/// # Errors
/// If the client has no managed hooks.
pub fn managed_files(adapter: &Adapter, request: InstallRequest, platform: &str) -> Result<Vec<SettingsFile>> {
    let folder = adapter.role.managed.as_ref().context(NO_MANAGED_HOOKS)?.on(platform);
    let separator = if platform == "windows" { "\\" } else { "/" };
    let absent =
        |file: &String| SettingsFile { path: format!("{folder}/{file}").replace('/', separator), content: None };
    let files: Vec<_> = adapter.role.edits.managed.iter().map(absent).collect();
    let plan = adapter.install_managed(request, files.clone()).with_context(|| adapter.component.name().to_owned())?;
    Ok(files.into_iter().zip(plan.contents).map(|(file, content)| SettingsFile { content, ..file }).collect())
}
