//! A component that is on offer: where it comes from, its signature, and what is to be withheld from it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_config::bounded::{self, MAX_TEXT_BYTES};
use subwarden_config::manifest::Manifest;
use subwarden_runtime::inspection::{Inspection, Kind};
use subwarden_runtime::lock::Pin;
use subwarden_runtime::narrowing::spelling_of;
use subwarden_runtime::publishers::Signature;
use subwarden_runtime::{Component, Host};
use subwarden_sandbox::{Glob, Source};

use super::lock_editor::copy_of;
use super::oci::Reference;

#[derive(clap::Args, Default)]
pub struct Signing {
    /// What `cosign sign-blob` wrote for it. A listed publisher must have made it
    #[arg(long, value_name = "FILE")]
    signature: Option<PathBuf>,
    /// Take an OCI artifact as unsigned, whoever has signed it
    #[arg(long, conflicts_with = "signature")]
    ignore_signature: bool,
}

#[derive(clap::Args, Default)]
pub struct Changes {
    /// Do not grant this event, effect or glob, as the review names it. Any other glob hides the files that it matches
    #[arg(long, value_name = "NAME")]
    withhold: Vec<String>,
    /// Grant something that you have withheld
    #[arg(long, value_name = "NAME")]
    allow: Vec<String>,
}

/// The bytes are read once, so that what is shown, compiled and pinned is the same.
pub struct Offer {
    pub source: Source,
    pub pin: Pin,
}

/// Reads a key or a signature from a file.
pub fn read_text<T: TryFrom<String, Error = anyhow::Error>>(file: &Path) -> Result<T> {
    let attempt = || {
        let bytes = bounded::read(file, MAX_TEXT_BYTES)?.context("it does not exist")?;
        String::from_utf8(bytes).ok().context("it is not UTF-8 text; save it as UTF-8")?.try_into()
    };
    attempt().with_context(|| file.display().to_string())
}

impl Offer {
    /// `origin` is a file or an `oci://` address.
    pub fn fetch(origin: &Path, signing: &Signing) -> Result<Self> {
        let mut signature: Option<Signature> = signing.signature.as_deref().map(read_text).transpose()?;
        let (source, reference) = match origin.to_str().and_then(Reference::parse).transpose()? {
            None => (super::read(origin)?.source, None),
            Some(reference) => {
                let artifact = reference.pull().with_context(|| reference.to_string())?;
                if signature.is_none() && !signing.ignore_signature {
                    signature = artifact.signature.map(Signature::try_from).transpose().context("its signature")?;
                }
                (Source::new(artifact.bytes), Some(artifact.reference.to_string()))
            }
        };
        let name = Manifest::of(&source).with_context(|| origin.display().to_string())?.name;
        let (path, sha256) = (copy_of(&name, source.digest()), source.digest().into());
        Ok(Self { pin: Pin { name: Some(name), path, sha256, source: reference, signature, ..Pin::default() }, source })
    }

    pub fn name(&self) -> &str {
        self.pin.name.as_deref().unwrap_or_default()
    }

    /// The component as it would run. What is withheld from the `installed` one stays withheld, where it still applies.
    pub fn narrow(
        mut self,
        host: &Host,
        installed: Option<&Pin>,
        old: Option<&Component>,
        changes: &Changes,
    ) -> Result<Component> {
        let whole = Component::new(Manifest::of(&self.source)?, self.source);
        let asked = Inspection::of(&whole, &host.registry)?.powers;
        let asked: Vec<_> = asked.iter().filter(|power| power.can_be_withheld()).collect();
        let is_asked = |name: &String| asked.iter().any(|power| power.name == *name);
        let spell = |names: &[String]| names.iter().map(|name| spelling_of(name)).collect::<Result<Vec<_>>>();

        let mut withheld = spell(installed.map_or(&[], |pin| &pin.withheld))?;
        let was_hidden =
            |name: &String| old.is_none_or(|old| old.narrowing.hidden.iter().any(|it| it.glob.to_string() == *name));
        withheld.retain(|name| is_asked(name) || was_hidden(name));
        withheld.extend(spell(&self.pin.withheld)?);
        for name in spell(&changes.allow)? {
            ensure!(withheld.contains(&name), "{name} is not withheld from {}", whole.name());
            withheld.retain(|other| *other != name);
        }
        for name in spell(&changes.withhold)? {
            // A plain word that no glob matches is a mistyped event or effect.
            let matches = |glob: &str| glob.parse().is_ok_and(|glob: Glob| glob.hides_file(name.as_ref()));
            let mut globs = asked.iter().filter(|power| power.kind == Kind::Reads);
            let is_files = globs.any(|power| {
                name.contains(['/', '.', '*']) || matches(&power.name) || power.name.starts_with(&format!("{name}/"))
            });
            let names: Vec<_> = asked.iter().map(|power| power.name.as_str()).collect();
            ensure!(
                is_asked(&name) || is_files,
                "{} does not ask for {name}; it asks for: {}",
                whole.name(),
                names.join(", ")
            );
            withheld.push(name);
        }
        withheld.sort();
        withheld.dedup();
        self.pin.withheld = withheld;
        whole.with_pin(self.pin)
    }
}

/// A review, in which a signature that no listed key verifies is a reason to refuse. It cannot be told from a changed file.
pub fn review(host: &Host, component: &Component) -> Result<Inspection> {
    let mut inspection = Inspection::of(component, &host.registry)?;
    if component.signature().is_some() && inspection.publisher.is_none() {
        inspection.refusals.push(
            "its signature is not that of a listed publisher for these bytes; if the publisher is new to you, \
             run: subwarden plugin publisher add NAME KEY"
                .into(),
        );
    }
    Ok(inspection)
}
