//! Granting a component less than its manifest asks for.

use anyhow::{Result, anyhow, ensure};
use subwarden_config::manifest::{Manifest, PolicyRole};
use subwarden_sandbox::{Exclusion, Glob};
use subwarden_world::EffectKind;

/// The names under which a review shows `read.instruction_files` and `read.user_instruction_files`.
pub const INSTRUCTION_FILES: &str = "instruction-files";
pub const USER_INSTRUCTION_FILES: &str = "user-instruction-files";

/// What remains to be enforced after the manifest has been cut down to the grant.
#[derive(Default)]
pub struct Narrowing {
    /// Files that look absent, although a granted glob may match them.
    pub hidden: Vec<Exclusion>,
    pub effects: Vec<EffectKind>,
}

/// An event, an effect or a glob, as a review spells it. `docs/**` and `docs/**/*` are one glob.
///
/// # Errors
/// If it is none of those.
pub fn spelling_of(typed: &str) -> Result<String> {
    ensure!(
        !typed.trim().starts_with("~/"),
        "cannot withhold {typed}: leave out ~/, since a glob starts at each granted folder"
    );
    Ok(typed
        .trim()
        .trim_end_matches('/')
        .parse::<Glob>()
        .map_err(|why| anyhow!("cannot withhold that: {why}"))?
        .to_string())
}

impl Narrowing {
    /// Takes these events, effects and globs out of the manifest.
    ///
    /// # Errors
    /// If one of them is malformed.
    pub(crate) fn apply(manifest: &mut Manifest, withheld: &[String]) -> Result<Self> {
        let withheld = withheld.iter().map(|name| spelling_of(name)).collect::<Result<Vec<_>>>()?;
        let (mut narrowing, mut not_files, mut asked) = (Self::default(), Vec::new(), Vec::new());
        if withheld.is_empty() {
            return Ok(narrowing);
        }
        let mut take = |name: String| withheld.contains(&name).then(|| not_files.push(name)).is_some();
        if let Some(role) = &mut manifest.policy {
            let PolicyRole { events, events_on_demand, events_while_delegating, events_from_subagents, .. } = role;
            for kinds in [events, events_on_demand, events_while_delegating, events_from_subagents] {
                kinds.retain(|kind| !take(kind.to_string()));
            }
            narrowing.effects = role.effects.extract_if(.., |effect| take(effect.to_string())).collect();
        }
        manifest.read.instruction_files &= !take(INSTRUCTION_FILES.into());
        manifest.read.user_instruction_files &= !take(USER_INSTRUCTION_FILES.into());
        let mut granted = Vec::new();
        for globs in manifest.read.lists_mut() {
            asked
                .extend(globs.extract_if(.., |glob| withheld.contains(&glob.to_string())).map(|glob| glob.to_string()));
            granted.extend(globs.iter().cloned());
        }
        for name in withheld.iter().filter(|name| !not_files.contains(name)) {
            let glob: Glob = name.parse().map_err(anyhow::Error::msg)?;
            // Turning down a wide glob must not take away the narrower ones that stay granted.
            let exceptions: Vec<_> =
                granted.iter().filter(|it| asked.contains(name) && glob.contains(it)).cloned().collect();
            if exceptions.is_empty() || exceptions.len() < granted.len() {
                narrowing.hidden.push(Exclusion { glob, exceptions });
            }
        }
        Ok(narrowing)
    }
}
