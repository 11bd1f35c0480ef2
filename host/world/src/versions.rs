//! The worlds that a component really implements, and whether this release can call them.

const PACKAGE: &str = "subwarden:plugin";

/// Of the package in `wit/`.
pub const VERSION: &str = "0.1.0";

/// A kind of component, or one side of it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum World {
    Policy,
    Adapter,
    LogReader,
    RoleKeeper,
    Classifier,
    Indexer,
    RuleChecker,
    ContractKeeper,
}

#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error(
        "it was built against {PACKAGE}@{0}, and this Subwarden has {PACKAGE}@{VERSION}; rebuild it, or change Subwarden's version"
    )]
    Version(String),
    #[error("its manifest claims the world {}, which it does not export", .0.name())]
    NotExported(World),
}

impl World {
    pub fn name(self) -> &'static str {
        self.name_and_exports().0
    }

    fn name_and_exports(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Policy => ("policy", &["judge"]),
            Self::Adapter => ("adapter", &["hooks", "setup"]),
            Self::LogReader => ("log-reader", &["logs"]),
            Self::RoleKeeper => ("role-keeper", &["roles"]),
            Self::Classifier => ("classifier", &["audit"]),
            Self::Indexer => ("indexer", &["index"]),
            Self::RuleChecker => ("rule-checker", &["rules"]),
            Self::ContractKeeper => ("contract-keeper", &["contracts"]),
        }
    }
}

/// The interface and the version in one of our package's names.
pub fn parse_interface(name: &str) -> Option<(&str, &str)> {
    let rest = name.strip_prefix(PACKAGE)?.strip_prefix('/')?;
    Some(rest.split_once('@').unwrap_or((rest, "unversioned")))
}

/// # Errors
/// If a claimed world is not exported, or is of a version that this release cannot call.
pub fn check(mut claimed: impl Iterator<Item = World>, exports: &[String]) -> Result<(), Mismatch> {
    let exports: Vec<_> = exports.iter().filter_map(|name| parse_interface(name)).collect();
    if let Some((_, version)) = exports.iter().find(|(_, version)| !is_compatible(version, VERSION)) {
        return Err(Mismatch::Version((*version).into()));
    }
    let is_exported = |wanted: &&str| exports.iter().any(|(interface, _)| interface == wanted);
    let missing = claimed.find(|world| !world.name_and_exports().1.iter().all(is_exported));
    missing.map_or(Ok(()), |world| Err(Mismatch::NotExported(world)))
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
