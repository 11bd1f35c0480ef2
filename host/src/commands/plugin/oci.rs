//! Components as Wasm OCI artifacts. All traffic goes through the user's `oras`, with their logins.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use subwarden_config::project_files;
use subwarden_engine::text::escape_line;
use subwarden_runtime::publishers::Signature;
use subwarden_runtime::{Component, MAX_COMPONENT_BYTES};

use crate::commands::Status;

const SCHEME: &str = "oci://";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// The annotation of a manifest that holds the component's signature. The format allows no second layer for it.
const SIGNATURE: &str = "dev.cosignproject.cosign/signature";

/// Registries accept no larger manifest.
const MAX_MANIFEST_BYTES: u64 = 4 << 20;

/// Bytes of an error from `oras` that are shown.
const MAX_ERROR_BYTES: u64 = 2000;

#[derive(Clone)]
pub struct Reference {
    repository: String,
    tag: Option<String>,
    digest: Option<String>,
}

pub struct Artifact {
    pub bytes: Vec<u8>,
    pub signature: Option<String>,
    /// With the manifest's digest.
    pub reference: Reference,
}

#[derive(Deserialize)]
struct Manifest {
    layers: Vec<Layer>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
    size: u64,
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", project_files::digest(bytes))
}

fn is_digest(text: &str) -> bool {
    text.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Reference {
    /// Returns None for a text that is no `oci://` address.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        let rest = text.trim().strip_prefix(SCHEME)?;
        let (name, digest) = rest.split_once('@').map_or((rest, None), |(name, digest)| (name, Some(digest)));
        let tagged = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (repository, tag) = tagged.map_or((name, None), |(repository, tag)| (repository, Some(tag)));
        // A lock file may come from a repository, so nothing in it may become an option of `oras`.
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:".contains(c));
        let is_whole = repository.contains('/') && tag != Some("") && tag.or(digest).is_some();
        let reference =
            Self { repository: repository.into(), tag: tag.map(String::from), digest: digest.map(str::to_lowercase) };
        let form = || format!("{text:?} must be oci://REGISTRY/NAME with :TAG, @sha256:DIGEST or both");
        Some((is_plain && is_whole && digest.is_none_or(is_digest)).then_some(reference).with_context(form))
    }

    /// The same tag, wherever it points now. None if there is no tag.
    pub fn latest(self) -> Option<Self> {
        self.tag.is_some().then_some(Self { digest: None, ..self })
    }

    /// The tag comes first, so that one which has moved is noticed.
    fn address(&self) -> String {
        match (&self.tag, &self.digest) {
            (Some(tag), _) => format!("{}:{tag}", self.repository),
            (None, digest) => format!("{}@{}", self.repository, digest.as_deref().unwrap_or_default()),
        }
    }

    /// Checks every digest itself, so it trusts neither the registry nor `oras`.
    pub fn pull(&self) -> Result<Artifact> {
        let bytes = oras(&["manifest", "fetch", "--output", "-", &self.address()], None, MAX_MANIFEST_BYTES)?;
        let digest = digest_of(&bytes);
        ensure!(self.digest.as_ref().is_none_or(|wanted| *wanted == digest), "the tag has moved: it now has {digest}");
        let Manifest { layers, mut annotations } =
            serde_json::from_slice(&bytes).context("it is not a Wasm OCI artifact")?;
        let layers: Vec<_> =
            layers.iter().filter(|layer| layer.media_type == LAYER_TYPE && is_digest(&layer.digest)).collect();
        let [layer] = layers[..] else {
            bail!("it is not a Wasm OCI artifact: it needs one layer of the type {LAYER_TYPE}")
        };
        ensure!(layer.size <= MAX_COMPONENT_BYTES, "its component is larger than {} MiB", MAX_COMPONENT_BYTES >> 20);
        let blob = format!("{}@{}", self.repository, layer.digest);
        let bytes =
            oras(&["blob", "fetch", "--output", "-", &blob], None, layer.size).context("the download failed")?;
        ensure!(digest_of(&bytes) == layer.digest, "the download is damaged: its digest is not the manifest's");
        let reference = Self { digest: Some(digest), ..self.clone() };
        Ok(Artifact { bytes, signature: annotations.remove(SIGNATURE), reference })
    }

    /// Returns the reference with the manifest's digest.
    pub fn push(&self, component: &Component, signature: Option<&Signature>) -> Result<Self> {
        ensure!(self.digest.is_none(), "name a tag and no digest, since the registry makes the digest");
        let (folder, source, interfaces) = (tempfile::tempdir()?, &component.source, component.source.interfaces()?);
        let config = json!({
            "created": jiff::Timestamp::now(),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [digest_of(source.bytes())],
            "component": { "imports": interfaces.imports, "exports": interfaces.exports },
        });
        let file = format!("{}.wasm", component.name());
        fs::write(folder.path().join(&file), source.bytes())?;
        fs::write(folder.path().join("config.json"), config.to_string())?;
        let (address, config, layer) =
            (self.address(), format!("config.json:{CONFIG_TYPE}"), format!("{file}:{LAYER_TYPE}"));
        let annotation = signature.map(|signature| format!("--annotation={SIGNATURE}={signature}"));
        let mut arguments = vec!["push", &address, "--config", &config, "--export-manifest", "manifest.json", &layer];
        arguments.extend(annotation.as_deref());
        oras(&arguments, Some(folder.path()), MAX_MANIFEST_BYTES)?;
        Ok(Self { digest: Some(digest_of(&fs::read(folder.path().join("manifest.json"))?)), ..self.clone() })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{SCHEME}{}", self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(formatter, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(formatter, "@{digest}"))
    }
}

/// Runs it, and returns its output of at most `most` bytes.
fn oras(arguments: &[&str], folder: Option<&Path>, most: u64) -> Result<Vec<u8>> {
    let missing =
        "this needs the program `oras` on your PATH, since Subwarden has no network code; see https://oras.land";
    let mut command = Command::new(which::which("oras").ok().context(missing)?);
    folder.into_iter().for_each(|folder| _ = command.current_dir(folder));
    // Its errors quote the registry, so they do not go straight to the terminal.
    let mut errors = tempfile::tempfile()?;
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
    let (mut child, mut output) = (command.spawn().context("cannot start oras")?, Vec::new());
    child.stdout.take().context("oras has no output")?.take(most + 1).read_to_end(&mut output)?;
    let is_too_long = output.len() as u64 > most;
    if is_too_long {
        child.kill()?;
    }
    let status = child.wait()?;
    ensure!(!is_too_long, "the registry sent more than {most} bytes");
    if !status.success() {
        let mut said = Vec::new();
        errors.rewind()?;
        errors.take(MAX_ERROR_BYTES).read_to_end(&mut said)?;
        bail!("oras failed: {}", escape_line(&String::from_utf8_lossy(&said)));
    }
    Ok(output)
}

/// `plugin publish`
pub fn publish(file: &Path, reference: &str, signature: Option<&Path>) -> Result<Status> {
    let reference =
        Reference::parse(reference).with_context(|| format!("{reference:?} must start with {SCHEME}"))??;
    let component = Component::validated(super::read(file)?.source).with_context(|| file.display().to_string())?;
    let signature = signature.map(super::offer::read_text).transpose()?;
    let published =
        reference.push(&component, signature.as_ref()).with_context(|| format!("{reference} was not published"))?;
    writeln!(
        io::stdout(),
        "Published {} {}:\n  {published}",
        component.name(),
        escape_line(&component.manifest.version)
    )?;
    Ok(Status::Fine)
}

#[cfg(test)]
mod tests {
    use super::Reference;

    #[test]
    fn a_reference_needs_a_tag_or_a_digest_and_cannot_be_an_option() {
        let digest = format!("sha256:{}", "a".repeat(64));
        let read = |text: &str| Reference::parse(&format!("oci://{text}")).unwrap().ok().map(|it| it.address());
        assert_eq!(read("localhost:5000/a/b:1.0").unwrap(), "localhost:5000/a/b:1.0");
        assert_eq!(read(&format!("host/a:1@{digest}")).unwrap(), "host/a:1");
        assert_eq!(read(&format!("host:5000/a@{digest}")).unwrap(), format!("host:5000/a@{digest}"));
        for bad in ["host:5000/a", "host/a:", "a:1", "--insecure/a:1", "host/a b:1", "host/a@sha256:1", ""] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }
}
