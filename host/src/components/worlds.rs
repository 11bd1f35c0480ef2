//! The worlds that a component really implements, and whether this release can call them.

use anyhow::{Result, ensure};

use super::Manifest;

const PACKAGE: &str = "subwarden:plugin";

/// Of the package in `wit/`.
pub const VERSION: &str = "0.1.0";

/// Each with the interfaces that it exports, and whether a manifest claims it.
type World = (&'static str, &'static [&'static str], fn(&Manifest) -> bool);

const WORLDS: [World; 8] = [
    ("policy", &["judge"], |it| it.policy.is_some()),
    ("adapter", &["hooks", "setup"], |it| it.adapter.is_some()),
    ("log-reader", &["logs"], |it| it.adapter.as_ref().is_some_and(|adapter| adapter.logs.is_some())),
    ("role-keeper", &["roles"], |it| it.adapter.as_ref().is_some_and(|adapter| adapter.roles.is_some())),
    ("classifier", &["audit"], |it| it.classifier.is_some()),
    ("indexer", &["index"], |it| it.indexer.is_some()),
    ("rule-checker", &["rules"], |it| it.rules.is_some()),
    ("contract-keeper", &["contracts"], |it| it.contracts.is_some()),
];

/// The interface and the version in one of our package's names.
pub fn ours(name: &str) -> Option<(&str, &str)> {
    let rest = name.strip_prefix(PACKAGE)?.strip_prefix('/')?;
    Some(rest.split_once('@').unwrap_or((rest, "unversioned")))
}

pub fn claimed(manifest: &Manifest) -> impl Iterator<Item = &'static str> {
    WORLDS.into_iter().filter(|(.., is_claimed)| is_claimed(manifest)).map(|(world, ..)| world)
}

/// # Errors
/// If a claimed world is not exported, or is of a version that this release cannot call.
pub fn check(manifest: &Manifest, exports: &[String]) -> Result<()> {
    let exports: Vec<_> = exports.iter().filter_map(|name| ours(name)).collect();
    for (_, version) in &exports {
        ensure!(
            is_compatible(version, VERSION),
            "it was built against {PACKAGE}@{version}, and this Subwarden has {PACKAGE}@{VERSION}; rebuild it, or change Subwarden's version"
        );
    }
    for (world, interfaces, _) in WORLDS.into_iter().filter(|(.., is_claimed)| is_claimed(manifest)) {
        let has = |wanted: &&str| exports.iter().any(|(interface, _)| interface == wanted);
        ensure!(interfaces.iter().all(has), "its manifest claims the world {world}, which it does not export");
    }
    Ok(())
}

/// The same line of releases, as semantic versioning has it, and no later than ours.
fn is_compatible(theirs: &str, ours: &str) -> bool {
    let versions = semver::Version::parse(theirs).ok().zip(semver::Version::parse(ours).ok());
    versions.is_some_and(|(theirs, ours)| {
        theirs.pre.is_empty() && semver::VersionReq::parse(&format!("^{theirs}")).is_ok_and(|line| line.matches(&ours))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn older_versions_of_one_line_are_compatible() {
        assert!(include_str!("../../../wit/worlds.wit").contains(&format!("package {PACKAGE}@{VERSION};")));
        for (theirs, ours) in [("0.1.0", "0.1.0"), ("0.1.2", "0.1.10"), ("1.0.3", "1.2.0")] {
            assert!(is_compatible(theirs, ours), "{theirs}");
        }
        for (theirs, ours) in [("0.1.1", "0.1.0"), ("0.1.0", "0.2.0"), ("1.0.0", "2.0.0"), ("0.1.0-rc", "0.1.0")] {
            assert!(!is_compatible(theirs, ours), "{theirs}");
        }
    }
}
