//! An installed component, and the results of calls into it.

use subwarden_config::manifest::Manifest;
use subwarden_engine::{ComponentError, SandboxCause};
use subwarden_sandbox::{Bind, Error, Guest, Sandbox, Source};
use subwarden_world::{Failure, versions};

use crate::lock::Pin;
use crate::narrowing::Narrowing;
use crate::publishers::Signature;

/// The size limit for a component, in bytes. It leaves room for an embedded language runtime.
pub const MAX_COMPONENT_BYTES: u64 = 128 << 20;

/// A component that is built in, or that the user pinned.
pub struct Component {
    /// What it is granted: its own manifest, less what the user has withheld.
    pub manifest: Manifest,
    pub source: Source,
    /// Its entry in a lock file. None for one that is built in.
    pub pin: Option<Pin>,
    pub narrowing: Narrowing,
}

/// Joins the two ways in which a call can fail: the sandbox stops it, or the component returns an error.
pub(crate) fn flatten<T>(answer: Result<Result<T, Failure>, Error>) -> Result<T, ComponentError> {
    answer.map_err(sandbox_error)?.map_err(ComponentError::Reported)
}

pub(crate) fn sandbox_error(error: Error) -> ComponentError {
    let message = error.to_string();
    let cause = match error {
        Error::Deadline(_) => SandboxCause::Timeout,
        Error::System(_) => SandboxCause::System,
        Error::Trap { log, .. } => SandboxCause::Crash(log),
        _ => SandboxCause::Other,
    };
    ComponentError::Sandbox { cause, message }
}

impl Component {
    pub fn new(manifest: Manifest, source: Source) -> Self {
        Self { manifest, source, pin: None, narrowing: Narrowing::default() }
    }

    /// # Errors
    /// If its manifest is unusable, or it does not export what that claims.
    pub fn validated(source: Source) -> anyhow::Result<Self> {
        let manifest = Manifest::of(&source)?;
        versions::check(manifest.worlds(), manifest.events(), &source.interfaces()?.exports)?;
        Ok(Self::new(manifest, source))
    }

    /// # Errors
    /// As [`Self::validated`], or if these are not the pinned bytes.
    pub fn pinned(source: Source, pin: &Pin) -> anyhow::Result<Self> {
        let digest = source.digest();
        anyhow::ensure!(digest.eq_ignore_ascii_case(&pin.sha256), "its SHA-256 is {digest}, not the pinned one");
        Self::validated(source)?.with_pin(pin.clone())
    }

    /// Narrows a component that has no pin yet as this one says.
    ///
    /// # Errors
    /// If something that it withholds is malformed.
    pub fn with_pin(mut self, pin: Pin) -> anyhow::Result<Self> {
        Ok(Self { narrowing: Narrowing::apply(&mut self.manifest, &pin.withheld)?, pin: Some(pin), ..self })
    }

    pub fn signature(&self) -> Option<&Signature> {
        self.pin.as_ref()?.signature.as_ref()
    }

    /// Starts it under its manifest's limits.
    pub(crate) fn start<B: 'static>(&self, sandbox: &Sandbox, bind: Bind<B>) -> Guest<B> {
        sandbox.start(self.source.clone(), self.manifest.limits(), bind)
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }
}
