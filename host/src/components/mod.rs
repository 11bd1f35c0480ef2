//! Components as the host sees them: what they declare, which are installed, and calls into them.

mod adapter;
mod classifier;
mod contract_keeper;
mod grants;
mod indexer;
pub mod inspection;
pub mod lock;
mod log_reader;
mod manifest;
mod policy;
mod registry;
mod role_keeper;
mod rule_checker;
mod worlds;

use subwarden_sandbox::{Bind, Guest, Sandbox, Source};

pub use adapter::Adapter;
pub use classifier::Classifier;
pub use contract_keeper::ContractKeeper;
pub use grants::{Roots, Upward, configured_folder};
pub use indexer::Indexer;
pub use log_reader::{LogReader, LogStream, Reading};
pub use manifest::{AdapterRole, ClientHome, Demand, EffectKind, Folders, Manifest, RulesRole};
pub use policy::{Policy, Question};
pub use registry::Registry;
pub use role_keeper::RoleKeeper;
pub use rule_checker::RuleChecker;

use crate::wit::Failure;

/// Room for a language's whole runtime.
pub const MAX_COMPONENT_BYTES: u64 = 128 << 20;

/// A component that is built in, or that the user pinned.
pub struct Component {
    pub manifest: Manifest,
    pub source: Source,
    /// Its path as the lock file has it. None for one that is built in.
    pub pinned_at: Option<std::path::PathBuf>,
}

/// Why a component gave no answer. The message reads on from the component's name.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Sandbox(#[from] subwarden_sandbox::Error),
    #[error("{}", match .0 {
        Failure::BadInput(why) => format!("refused its input: {why}"),
        Failure::BadSettings(why) => format!("refused its settings: {why}"),
        Failure::BadState(_) => "could not read its stored state".to_owned(),
        Failure::Other(why) => format!("failed: {why}"),
    })]
    Own(Failure),
    #[error("keeps passing its deadline, and is left out for the rest of this turn")]
    KeepsHanging,
    #[error("broke its contract: {0}")]
    Contract(String),
}

impl Fault {
    pub fn is_bad_state(&self) -> bool {
        matches!(self, Self::Own(Failure::BadState(_)))
    }

    pub fn is_late(&self) -> bool {
        matches!(self, Self::Sandbox(subwarden_sandbox::Error::Deadline(_)))
    }

    /// Whether the machine lacked memory, threads or the like, and the component did no wrong.
    pub fn is_the_machines(&self) -> bool {
        matches!(self, Self::Sandbox(subwarden_sandbox::Error::System(_)))
    }

    /// For a command's error. What the user typed or configured is their matter, not the component's.
    pub fn for_user(&self, component: &Component) -> String {
        match self {
            Self::Own(Failure::BadInput(why) | Failure::BadSettings(why)) => why.clone(),
            fault => format!("{} {fault}", component.name()),
        }
    }

    /// Joins the two ways in which a call can fail.
    pub fn flatten<T>(answer: Result<Result<T, Failure>, subwarden_sandbox::Error>) -> Result<T, Self> {
        answer?.map_err(Self::Own)
    }
}

impl Component {
    /// # Errors
    /// If its manifest is unusable, or it does not export what that claims.
    pub fn vetted(source: Source) -> anyhow::Result<Self> {
        let manifest = Manifest::of(&source)?;
        worlds::check(&manifest, &source.interfaces()?.exports)?;
        Ok(Self { manifest, source, pinned_at: None })
    }

    /// # Errors
    /// As [`Self::vetted`], or if these are not the pinned bytes.
    pub fn pinned(source: Source, pin: &lock::Pin) -> anyhow::Result<Self> {
        let digest = source.digest();
        anyhow::ensure!(digest.eq_ignore_ascii_case(&pin.sha256), "its SHA-256 is {digest}, not the pinned one");
        Ok(Self { pinned_at: Some(pin.path.clone()), ..Self::vetted(source)? })
    }

    /// Starts it under its manifest's limits.
    fn start<B: 'static>(&self, sandbox: &Sandbox, bind: Bind<B>) -> Guest<B> {
        sandbox.start(self.source.clone(), self.manifest.limits(), bind)
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }
}
