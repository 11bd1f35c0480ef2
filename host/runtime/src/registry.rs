//! The installed components: the built-in ones, then those pinned in the machine's and the user's `plugins.lock`.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use subwarden_config::manifest::AdapterRole;
use subwarden_config::{MachineSettings, Schema, bounded};
use subwarden_sandbox::{EmbeddedCode, Glob, Source};
use subwarden_world::{AgentCommand, ClientFiles, EffectKind};

use crate::lock::{self, Lock, Pin};
use crate::publishers::Publishers;
use crate::{Component, MAX_COMPONENT_BYTES, Places};

/// A component that is embedded in the binary.
pub struct BuiltIn {
    pub component: &'static [u8],
    pub digest: &'static str,
    /// The manifest inside the component, as JSON.
    pub manifest: &'static str,
    pub code: EmbeddedCode,
}

pub struct Registry {
    components: Vec<Component>,
    /// Built-in ones that the user turned off. Their settings stay valid.
    pub disabled: Vec<Component>,
    /// Why pinned components were left out.
    pub problems: Vec<String>,
    /// A component that was pinned, or that the user once trusted in this project, is among those left out.
    pub is_incomplete: bool,
    /// The names of the built-in ones, whether or not they are in use.
    built_in: Vec<String>,
    /// The names of those that users cannot turn off or replace, since that could undo the machine's policy.
    required: Vec<String>,
    pub machine: MachineSettings,
    pub publishers: Publishers,
}

impl Registry {
    /// # Errors
    /// Only if a built-in component is broken.
    pub fn load(built_ins: &'static [BuiltIn], places: &Places) -> Result<Self> {
        let machine = MachineSettings::read(&places.machine);
        let (components, disabled, problems, is_incomplete, built_in, required, publishers) = Default::default();
        let mut registry =
            Self { components, disabled, problems, is_incomplete, built_in, required, machine, publishers };
        let [machines, users] = [&places.machine, &places.config].map(|folder| registry.read_lock(folder));
        let is_managed = registry.machine.locks_keys() || !machines.pins.is_empty();
        for BuiltIn { component, digest, manifest, code } in built_ins {
            let (manifest, source) = (serde_json::from_str(manifest)?, Source::embedded(component, digest, code));
            let component = Component::new(manifest, source);
            registry.built_in.push(component.name().into());
            let is_off_in = |lock: &Lock| lock.disabled.contains(&component.manifest.name);
            match is_off_in(&machines) || is_off_in(&users) && !is_managed {
                true => registry.disabled.push(component),
                false => registry.add(component)?,
            }
        }
        let named = machines.pins.iter().filter_map(|pin| pin.name.clone()).collect::<Vec<_>>();
        registry.add_pinned(&places.machine, &machines.pins);
        // What an administrator has pinned needs no signature.
        registry.publishers = Publishers::of(&machines, &users);
        if is_managed {
            // A pin that did not load keeps its name, so that no user's component can stand in for it.
            registry.required =
                registry.components.iter().map(|component| component.name().into()).chain(named).collect();
        }
        for name in &users.disabled {
            if let Err(why) = registry.check_not_required(name) {
                registry.problems.push(format!("{why}, so it stays on; run: subwarden plugin enable {name}"));
            }
        }
        registry.add_pinned(&places.config, &users.pins);
        Ok(registry)
    }

    fn read_lock(&mut self, folder: &Path) -> Lock {
        Lock::read(folder).unwrap_or_else(|error| {
            self.leave_out(format!("{} is skipped: {error:#}", folder.join(lock::FILE).display()));
            Lock::default()
        })
    }

    fn add_pinned(&mut self, folder: &Path, pins: &[Pin]) {
        for pin in pins {
            let path = folder.join(&pin.path);
            let load =
                |bytes: Option<_>| self.add(Component::pinned(Source::new(bytes.context("it does not exist")?), pin)?);
            if let Err(error) = bounded::read(&path, MAX_COMPONENT_BYTES).context("cannot read it").and_then(load) {
                self.leave_out(format!("{} is not loaded: {error:#}", path.display()));
            }
        }
    }

    fn leave_out(&mut self, why: String) {
        self.is_incomplete = true;
        self.problems.push(why);
    }

    /// Whether the component is a built-in one, or has the name of one.
    pub fn has_built_in_name(&self, component: &Component) -> bool {
        self.built_in.iter().any(|name| name == component.name())
    }

    /// Whether the user or the machine has added a component of this name. It then stands in for a project's.
    pub fn has_own_copy_of(&self, component: &Component) -> bool {
        !self.has_built_in_name(component) && self.named(component.name()).is_some()
    }

    /// The component with exactly these bytes, if it is in use.
    pub fn in_use(&self, digest: &str) -> Option<&Component> {
        self.components.iter().find(|component| component.source.digest() == digest)
    }

    /// # Errors
    /// If the machine's policy keeps users from turning the component off or replacing it.
    pub fn check_not_required(&self, name: &str) -> Result<()> {
        ensure!(
            self.required.iter().all(|required| required != name),
            "this machine's policy requires {name} as it is"
        );
        Ok(())
    }

    /// # Errors
    /// If the machine's policy forbids it, a required signature is missing, or a component of another name already has a
    /// role that only one may have.
    pub fn check_conflicts(&self, component: &Component) -> Result<()> {
        let manifest = &component.manifest;
        self.check_not_required(&manifest.name)?;
        if component.pin.is_some() {
            self.publishers.check(component)?;
        }
        let mut others = self.components.iter().filter(|other| other.name() != manifest.name);
        others.try_for_each(|other| manifest.check_compatible_with(&other.manifest))
    }

    /// A component takes the place of an earlier one of the same name.
    ///
    /// # Errors
    /// As [`Self::check_conflicts`].
    pub fn add(&mut self, component: Component) -> Result<()> {
        self.check_conflicts(&component)?;
        match self.components.iter_mut().find(|other| other.name() == component.name()) {
            Some(replaced) => *replaced = component,
            None => self.components.push(component),
        }
        Ok(())
    }

    pub fn all(&self) -> &[Component] {
        &self.components
    }

    pub fn named(&self, name: &str) -> Option<&Component> {
        self.components.iter().chain(&self.disabled).find(|component| component.name() == name)
    }

    pub fn policies(&self) -> impl Iterator<Item = &Component> {
        self.components.iter().filter(|component| component.manifest.policy.is_some())
    }

    /// The indexer, and the policy that it serves.
    pub fn indexer(&self) -> Option<(&Component, &Component)> {
        self.components.iter().find_map(|indexer| {
            let served = &indexer.manifest.indexer.as_ref()?.serves;
            Some((
                indexer,
                self.policies().find(|policy| policy.name() == served && !policy.manifest.read.index.is_empty())?,
            ))
        })
    }

    pub fn gate_policy(&self) -> Option<&Component> {
        self.policies().find(|policy| policy.manifest.may(EffectKind::SetGate))
    }

    /// # Errors
    /// If the built-in one was replaced by a component of another kind.
    pub fn classifier(&self) -> Result<&Component> {
        self.components
            .iter()
            .find(|component| component.manifest.classifier.is_some())
            .context("no classifier is installed")
    }

    pub fn clients(&self) -> impl Iterator<Item = (&Component, &AdapterRole)> {
        self.components.iter().filter_map(|component| Some((component, component.manifest.adapter.as_ref()?)))
    }

    /// # Errors
    /// If no adapter serves that client. The message lists those that are served.
    pub fn adapter(&self, client: &str) -> Result<(&Component, &AdapterRole)> {
        self.clients().find(|(_, role)| role.client.eq_ignore_ascii_case(client)).ok_or_else(|| {
            let known: Vec<_> = self.clients().map(|(_, role)| role.client.as_str()).collect();
            anyhow!("there is no adapter for the client {client:?}; there are: {}", known.join(", "))
        })
    }

    /// Where each client finds its instructions.
    pub fn client_files(&self) -> impl Iterator<Item = ClientFiles> {
        self.clients().map(|(_, AdapterRole { instructions, roles, .. })| ClientFiles {
            startup: instructions.startup.clone(),
            entry_points: instructions.entry_points.clone(),
            follows_imports: instructions.follows_imports,
            role_folders: roles.iter().flat_map(|roles| roles.project.clone()).collect(),
            command_folders: instructions.commands.project.clone(),
        })
    }

    /// The files that any client loads when a session starts, each once.
    pub fn startup_files(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let files = self.clients().flat_map(|(_, role)| &role.instructions.startup);
        files.filter(|file| seen.insert(*file)).cloned().collect()
    }

    /// How a shell command starts a session of each client.
    pub fn agent_commands(&self) -> Vec<AgentCommand> {
        let command = |(_, role): (_, &AdapterRole)| {
            Some(AgentCommand { program: role.program.clone()?, arguments: role.headless_arguments.clone() })
        };
        self.clients().filter_map(command).collect()
    }

    /// The instruction files of all clients, if this component's manifest asks to read them.
    pub(crate) fn instruction_files_for(&self, reader: &Component) -> Vec<Glob> {
        let clients = self.clients().filter(|_| reader.manifest.read.instruction_files);
        clients.flat_map(|(_, role)| role.instructions.files.iter().cloned()).collect()
    }

    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        // If two components declare the same section, the later one wins.
        self.disabled.iter().chain(&self.components).filter_map(|component| component.manifest.settings.as_ref())
    }
}
