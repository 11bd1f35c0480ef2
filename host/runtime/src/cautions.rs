//! What a reviewer should look at twice in a component's request.

use std::path::Path;

use subwarden_config::manifest::Scopes;
use subwarden_sandbox::Glob;
use subwarden_world::EffectKind;

use crate::{Component, Registry};

/// Folders in which any file may be a secret.
const SECRET_FOLDERS: [&str; 7] = [".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".config/gcloud"];

/// The usual names of files that hold secrets. A glob that matches one of them is flagged.
const SECRET_FILES: [&str; 17] = [
    ".env",
    ".env.local",
    ".env.production",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
    ".credentials.json",
    "credentials.json",
    "auth.json",
    "secrets.json",
    "id_rsa",
    "id_ed25519",
    "private.key",
    "private.pem",
    "terraform.tfstate",
];

/// Secrets whose names are harmless in any other folder.
const SECRET_PATHS: [&str; 3] = [".cargo/credentials.toml", ".config/gh/hosts.yml", ".git/config"];

/// The effects whose text the model reads or acts on.
const TEXT_FOR_THE_MODEL: [EffectKind; 7] = [
    EffectKind::AddContext,
    EffectKind::Deny,
    EffectKind::Halt,
    EffectKind::Ask,
    EffectKind::SendBack,
    EffectKind::ReplaceReport,
    EffectKind::RewriteInput,
];

pub fn of(component: &Component, registry: &Registry) -> Vec<String> {
    let manifest = &component.manifest;
    let Scopes { project, client_home, home, managed, working, upward, configured, instruction_files, .. } =
        &manifest.read;
    let lists = [project, client_home, home, managed, working, upward].into_iter();
    let globs: Vec<_> = lists.chain(configured.values().map(|globs| &globs.0)).flatten().collect();

    let mut cautions = Vec::from_iter(registry.control_taken_by(component));
    let secrets = globs.iter().filter_map(|glob| Some((glob, secret_within(glob)?)));
    cautions.extend(secrets.map(|(glob, secret)| format!("{glob} covers secrets such as {secret}.")));
    let speaks = manifest.adapter.is_some() || TEXT_FOR_THE_MODEL.iter().any(|&effect| manifest.may(effect));
    if speaks && (*instruction_files || !globs.is_empty()) {
        let pairing =
            "It reads files and writes text for the model, so it can have the model send their content anywhere.";
        cautions.push(pairing.into());
    }
    cautions
}

fn secret_within(glob: &Glob) -> Option<&'static str> {
    // A wildcard never matches a leading dot, so a glob leads into such a folder only by naming it.
    let is_named_below = |folder: &str| format!("/{glob}").contains(&format!("/{folder}/"));
    let folder =
        SECRET_FOLDERS.into_iter().find(|folder| glob.leads_through(Path::new(folder)) || is_named_below(folder));
    folder
        .or_else(|| SECRET_FILES.into_iter().find(|name| glob.may_name(name)))
        .or_else(|| SECRET_PATHS.into_iter().find(|path| glob.shows_file(Path::new(path))))
}

impl Registry {
    /// Says which built-in component's decisions this one would make instead. None for a built-in one itself.
    pub fn control_taken_by(&self, component: &Component) -> Option<String> {
        let name = component.name();
        let mut present = self.all().iter().chain(&self.disabled).filter(|other| other.pin.is_none());
        if present.any(|built_in| built_in.source.digest() == component.source.digest()) {
            None
        } else if component.manifest.may(EffectKind::SetGate) {
            Some(format!(
                "{name} decides when subagents may start, in place of the built-in gate policy. It can allow them \
                 without your consent, and no power is greater."
            ))
        } else {
            let taken = format!("{name} takes the place of the built-in {name}, so none of that one's checks is made.");
            self.has_built_in_name(component).then_some(taken)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::secret_within;

    #[test]
    fn a_glob_is_flagged_if_it_could_match_a_secret() {
        for (glob, secret) in [
            (".ssh/*", Some(".ssh")),
            (".ssh/work", Some(".ssh")),
            (".s*/**", Some(".ssh")),
            ("backup/.aws/config", Some(".aws")),
            ("**", Some("credentials.json")),
            ("deploy/.env*", Some(".env")),
            ("**/*.pem", Some("private.pem")),
            (".cargo/*.toml", Some(".cargo/credentials.toml")),
            ("**/AGENTS.md", None),
            ("docs/**/*.md", None),
            ("**/*.toml", None),
        ] {
            assert_eq!(secret_within(&glob.parse().unwrap()), secret, "{glob}");
        }
    }
}
