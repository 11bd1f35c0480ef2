//! Lists everything that a component could see and do, from its bytes and without running it.

use anyhow::Result;
use serde::Serialize;
use subwarden_config::manifest::{AdapterRole, ClientHome, Manifest, PolicyRole, Scopes, Table};
use subwarden_sandbox::{Glob, is_offered};
use subwarden_store::ReviewedComponent;
use subwarden_world::versions::{self, World};
use subwarden_world::{EffectKind, EventKind, NamedKind};

use crate::narrowing::{INSTRUCTION_FILES, USER_INSTRUCTION_FILES};
use crate::{Component, Registry, cautions};

/// The scopes of a policy's events and effects.
pub const EVENT: &str = "event";
pub const EFFECT: &str = "effect";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    pub name: String,
    pub version: String,
    pub description: String,
    pub sha256: String,
    pub worlds: Vec<&'static str>,
    pub wit_version: Option<String>,
    pub imports: Vec<String>,
    pub limits: Limits,
    /// The listed publisher who has signed it.
    pub publisher: Option<String>,
    /// That publisher's key.
    pub publisher_key: Option<String>,
    /// The OCI artifact that it came from.
    pub source: Option<String>,
    /// What it asks for. The host grants exactly those that are not withheld, or does not load the component.
    pub powers: Vec<Power>,
    /// The globs of files that look absent to it, whatever else it is granted.
    pub hidden: Vec<String>,
    /// The granted globs that are exceptions to those.
    pub not_hidden: Vec<String>,
    /// What a reviewer should look at twice, as sentences.
    pub cautions: Vec<String>,
    /// Why it would not be loaded.
    pub refusals: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub time_ms: u128,
    pub memory_mib: usize,
    pub output_kib: usize,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Power {
    pub kind: Kind,
    /// An event, an effect, a glob or a path.
    pub name: String,
    /// `event`, `effect`, or the folder in the sandbox that a glob starts from. Other powers have none.
    pub scope: Option<String>,
    /// An explanation for the user.
    pub meaning: String,
    pub withheld: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Sees,
    Reads,
    May,
    Writes,
}

impl Kind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Sees => "sees",
            Self::Reads => "reads",
            Self::May => "may",
            Self::Writes => "writes",
        }
    }
}

impl Power {
    pub fn can_be_withheld(&self) -> bool {
        self.scope.is_some() || [INSTRUCTION_FILES, USER_INSTRUCTION_FILES].contains(&self.name.as_str())
    }

    /// How a trust record names it. The wording of a meaning may change between releases, so that is left out.
    fn id(&self) -> String {
        match self.scope.as_deref() {
            Some(folder) if folder.starts_with('/') => format!("{} {folder}/{}", self.kind.verb(), self.name),
            _ => format!("{} {}", self.kind.verb(), self.name),
        }
    }
}

impl Inspection {
    pub fn granted(&self) -> impl Iterator<Item = &Power> + Clone {
        self.powers.iter().filter(|power| !power.withheld)
    }

    pub fn reviewed(&self) -> ReviewedComponent {
        let Limits { time_ms, memory_mib, output_kib } = self.limits;
        let limits =
            [("time_ms", time_ms as u64), ("memory_mib", memory_mib as u64), ("output_kib", output_kib as u64)];
        ReviewedComponent {
            version: self.version.clone(),
            sha256: self.sha256.clone(),
            signer: self.publisher_key.clone(),
            powers: self.granted().map(Power::id).collect(),
            hidden: self.hidden.iter().cloned().collect(),
            limits: limits.map(|(key, limit)| (key.into(), limit)).into(),
        }
    }

    /// # Errors
    /// If its bytes are not a component.
    pub fn of(component: &Component, registry: &Registry) -> Result<Self> {
        let Component { manifest, source, .. } = component;
        let (interfaces, limits) = (source.interfaces()?, manifest.limits());
        let unoffered =
            interfaces.imports.iter().filter(|name| !is_offered(name) && versions::version_of(name).is_none());
        let mut refusals: Vec<_> =
            unoffered.map(|name| format!("it imports {name}, which no component gets")).collect();
        let mismatch = versions::check(manifest.worlds(), manifest.events(), &interfaces.exports).err();
        refusals.extend(mismatch.map(|why| why.to_string()));

        if !registry.all().iter().chain(&registry.disabled).any(|loaded| std::ptr::eq(loaded, component)) {
            refusals.extend(registry.check_conflicts(component).err().map(|why| why.to_string()));
        }

        let signer = registry.publishers.signer_of(component);
        let (mut powers, granted) = (Powers::of(&Manifest::of(source)?), Powers::of(manifest));
        powers.iter_mut().for_each(|power| power.withheld = !granted.contains(power));

        Ok(Self {
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            description: manifest.description.clone(),
            sha256: source.digest().into(),
            worlds: manifest.worlds().map(World::name).collect(),
            wit_version: versions::newest(&interfaces.exports).map(str::to_owned),
            imports: interfaces.imports,
            limits: Limits {
                time_ms: limits.time.as_millis(),
                memory_mib: limits.memory >> 20,
                output_kib: limits.output >> 10,
            },
            publisher: signer.map(|publisher| publisher.name.clone()),
            publisher_key: signer.map(|publisher| publisher.key.to_string()),
            source: component.pin.as_ref().and_then(|pin| pin.source.clone()),
            powers,
            hidden: component.narrowing.hidden.iter().map(|it| it.glob.to_string()).collect(),
            not_hidden: component.narrowing.hidden.iter().flat_map(|it| &it.exceptions).map(Glob::to_string).collect(),
            cautions: cautions::of(component, registry),
            refusals,
        })
    }
}

#[derive(Default)]
struct Powers(Vec<Power>);

impl Powers {
    fn of(manifest: &Manifest) -> Vec<Power> {
        let mut powers = Powers::default();
        powers.of_scopes(&manifest.read);
        manifest.policy.iter().for_each(|role| powers.of_policy(role));
        manifest.adapter.iter().for_each(|role| powers.of_adapter(role));
        if manifest.states_the_budget() {
            powers.add(Kind::May, "budget", "state the budget's mode, limits and tiers for all components");
        }
        if manifest.classifier.is_some() {
            powers.add(
                Kind::Sees,
                "log-facts",
                "counts, ids and task names from the audited logs; prompts in `simulate`",
            );
            powers.add(Kind::May, "audit", "decide what an audit reports");
        }
        if let Some(role) = &manifest.indexer {
            powers.add(Kind::Reads, "skills", "each client's skills and roles, and your packs and cards");
            powers.add(Kind::May, "index", format!("decide what {} suggests to the model", role.serves));
        }
        if let Some(role) = &manifest.rules {
            powers.add_all(Kind::Sees, &role.files, "the names of these files of the project");
            powers.add_all(Kind::Writes, &role.writes, "in the project, when you sync");
            powers.add(Kind::Writes, &role.policy_setting, "what it may read in that folder, when you publish");
        }
        powers.add_all(
            Kind::Writes,
            manifest.contracts.iter().map(|role| &role.folder),
            "new contracts, when you ask for one",
        );
        powers.0.sort_by_key(|power| power.kind);
        powers.0
    }

    fn add(&mut self, kind: Kind, name: impl ToString, meaning: impl Into<String>) {
        self.0.push(Power { kind, name: name.to_string(), scope: None, meaning: meaning.into(), withheld: false });
    }

    fn add_in(&mut self, scope: &str, kind: Kind, name: impl ToString, meaning: &str) {
        self.add(kind, name, meaning);
        self.0.last_mut().into_iter().for_each(|power| power.scope = Some(scope.into()));
    }

    fn add_all(&mut self, kind: Kind, names: impl IntoIterator<Item = impl ToString>, meaning: &str) {
        names.into_iter().for_each(|name| self.add(kind, name, meaning));
    }

    fn of_scopes(&mut self, scopes: &Scopes) {
        let Scopes {
            project,
            client_home,
            home,
            managed,
            working,
            project_names,
            index,
            upward,
            instruction_files,
            user_instruction_files,
            configured,
        } = scopes;
        let mut reads = |mount: &str, globs: &[Glob], place: &str| {
            globs.iter().for_each(|glob| self.add_in(mount, Kind::Reads, glob, place));
        };
        reads("/project", project, "in the project");
        reads("/client", client_home, "in the client's home folder, which also holds its logs and keys");
        reads("/home", home, "in your home folder");
        reads("/managed", managed, "in the client's managed folder, to check its set-up");
        reads("/working", working, "in the working folder, to check the client's set-up");
        reads("/index", index, "in the routing index");
        reads("/upward", upward, "in the working folder and each one above it, your home folder included");
        configured.iter().for_each(|(key, globs)| {
            reads(&format!("/configured/{key}"), &globs.0, &format!("in the folder that its setting {key} names"))
        });
        for glob in project_names {
            self.add_in("/project", Kind::Sees, glob, "the names of these files of the project");
        }
        if *instruction_files {
            self.add(Kind::Reads, INSTRUCTION_FILES, "the project's files that any adapter lists as instructions");
        }
        if *user_instruction_files {
            let meaning = "in each client's home, those and what it may read in a project; also your list of roles";
            self.add(Kind::Reads, USER_INSTRUCTION_FILES, meaning);
        }
    }

    fn of_policy(&mut self, role: &PolicyRole) {
        for event in role.all_events() {
            self.add_in(EVENT, Kind::Sees, event, data_in(*event));
        }
        role.effects.iter().for_each(|&effect| self.add_in(EFFECT, Kind::May, effect, describe_effect(effect)));
    }

    fn add_home(&mut self, ClientHome { variable, below_variable, default }: &ClientHome, role: &str) {
        let below = below_variable.as_ref().map(|below| format!(" to {below} in that folder")).unwrap_or_default();
        let moved =
            variable.as_ref().map(|variable| format!(", unless ${variable} moves it{below}")).unwrap_or_default();
        self.add(Kind::Reads, format!("~/{default}"), format!("as {role}{moved}; only what is listed here"));
    }

    fn of_adapter(
        &mut self,
        AdapterRole {
            client,
            program,
            headless_arguments: _,
            home,
            managed,
            edits,
            logs,
            skills,
            foreign_skills,
            roles,
            plugins,
            instructions,
        }: &AdapterRole,
    ) {
        self.add(Kind::Sees, client, "every hook call of this client: prompts, tool calls and their results");
        self.add(Kind::May, "reply", "write every reply to the client, so it could drop a denial");
        self.add_all(Kind::May, program, "have this program looked for on PATH");
        self.add_home(home, "the client's home");
        self.add_all(
            Kind::Writes,
            &edits.user,
            "in the client's home, when you install; the client runs commands from it",
        );
        self.add_all(Kind::Writes, &edits.project, "in the project, when you install there");
        let folders = managed.iter().flat_map(|folder| [&folder.linux, &folder.macos, &folder.windows]);
        self.add_all(Kind::May, folders, "take this as the client's managed folder");
        self.add_all(Kind::Writes, &edits.managed, "in the client's managed folder, when an administrator installs");
        if let Some(logs) = logs {
            let place = if logs.home.is_some() { "the client's data folder" } else { "the client's home" };
            logs.home.iter().for_each(|home| self.add_home(home, place));
            let what = if logs.tables.is_empty() { "" } else { "; only the columns that are listed here" };
            self.add_all(Kind::Reads, &logs.folders, &format!("in {place}, and any other log that you audit{what}"));
            for Table { name, columns } in &logs.tables {
                let columns: Vec<_> = columns.iter().map(|column| format!("{name}.{column}")).collect();
                self.add_all(Kind::Reads, &columns, "as a column of any database that you audit");
            }
        }
        for folders in [skills, foreign_skills] {
            self.add_all(Kind::May, &folders.project, "have the skills in this folder of the project indexed");
            self.add_all(
                Kind::May,
                &folders.client_home,
                "have the skills in this folder of the client's home indexed",
            );
            self.add_all(Kind::May, &folders.home, "have the skills in this folder of your home indexed");
        }
        self.add_all(
            Kind::Writes,
            roles.iter().filter_map(|roles| roles.project.first()),
            "role files in the project, when you sync",
        );
        let user_roles = roles.iter().filter_map(|roles| roles.client_home.first());
        self.add_all(Kind::Writes, user_roles, "role files in the client's home, when you sync your own roles");
        let plugins = plugins.iter().map(|plugins| &plugins.folder);
        self.add_all(Kind::May, plugins, "have the skills below this folder of the client's home indexed");
        self.add_all(
            Kind::May,
            &instructions.user_files,
            "have these files of the client's home checked for stale rules",
        );
        self.add_all(Kind::May, &instructions.files, "have these files of the project checked for stale rules");
        let entry_points = instructions.entry_points.iter().flatten();
        self.add_all(Kind::May, entry_points, "have the delegation policy written to this file, when you sync");
    }
}

fn data_in(NamedKind(kind): NamedKind) -> &'static str {
    match kind {
        EventKind::SessionStarted
        | EventKind::SessionEnded
        | EventKind::Compaction
        | EventKind::TurnEnded
        | EventKind::StopRequested
        | EventKind::StatusRequested
        | EventKind::PromptMissed => "that it happened",
        EventKind::Prompt => "the whole text of your prompts",
        EventKind::Spawn => "a subagent's task, role and model",
        EventKind::Message => "messages to subagents",
        EventKind::CallRejected => "why the client rejected a spawn",
        EventKind::ChildStarted => "a subagent's id and role",
        EventKind::ChildEnded => "a subagent's whole report",
        EventKind::ToolRequested => "each tool call's arguments: commands, paths and content to write",
        EventKind::ToolFinished => "each tool call's arguments and result, file contents included",
        EventKind::Extension => "whatever further events an adapter makes",
        EventKind::FinalMessage => "the last text that the main agent wrote in each turn",
        EventKind::Answer => "the questions that an agent asks you, and your answers",
        EventKind::Usage => "the models and token counts of each agent",
    }
}

fn describe_effect(effect: EffectKind) -> &'static str {
    match effect {
        EffectKind::AddContext => "add text to the model's context, which can steer it",
        EffectKind::Warn => "show you a message",
        EffectKind::RewriteInput => "change the arguments of a call that it sees",
        EffectKind::Deny => "deny a call that it sees, and tell the model why",
        EffectKind::SendBack => "make a subagent continue, with an instruction",
        EffectKind::ReplaceReport => "replace what a subagent reports",
        EffectKind::SaveArtifact => "keep files in the session's state folder",
        EffectKind::Journal => "write to the journal",
        EffectKind::SetGate => "open and close the gate",
        EffectKind::Explain => "add to the output of `explain`",
        EffectKind::Extension => "pass further effects to the adapter",
        EffectKind::Ask => "ask you whether a call may run, or deny it where the client cannot ask",
        EffectKind::Status => "decide what `status` shows of the subagents",
        EffectKind::Halt => "deny a call, and end the subagent that made it",
    }
}
