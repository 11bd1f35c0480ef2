//! The versions of the WIT, and whether this release can call a component.

use crate::convert::events::NEW_KINDS;
use crate::{EventKind, NamedKind};

const PACKAGE: &str = "subwarden:plugin";

/// A version of the WIT package that this release can call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Version {
    V0_1,
    V0_2,
}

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

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Mismatch {
    #[error(
        "it was built against {PACKAGE}@{0}, and this Subwarden has {PACKAGE}@{known}; rebuild it, or change Subwarden's version",
        known = Version::ALL.map(Version::number).join(" and ")
    )]
    Version(String),
    #[error("its manifest claims the world {}, which it does not export", .0.name())]
    NotExported(World),
    #[error("its manifest lists the event {0}, which needs {PACKAGE}@{needed}", needed = Version::V0_2.number())]
    NewerEvent(NamedKind),
}

impl Version {
    pub const LATEST: Self = Self::V0_2;
    const ALL: [Self; 2] = [Self::V0_1, Self::V0_2];

    pub fn number(self) -> &'static str {
        match self {
            Self::V0_1 => "0.1.0",
            Self::V0_2 => "0.2.0",
        }
    }
}

impl World {
    pub fn name(self) -> &'static str {
        self.definition().0
    }

    /// The full names of its interfaces.
    pub(crate) fn exports(self, version: Version) -> impl Iterator<Item = String> {
        self.definition().1.iter().map(move |interface| format!("{PACKAGE}/{interface}@{}", version.number()))
    }

    /// Its name, its interfaces, and the versions that have it.
    fn definition(self) -> (&'static str, &'static [&'static str], &'static [Version]) {
        match self {
            Self::Policy => ("policy", &["judge"], &Version::ALL),
            Self::Adapter => ("adapter", &["hooks", "setup"], &Version::ALL),
            Self::LogReader => ("log-reader", &["logs"], &Version::ALL),
            Self::RoleKeeper => ("role-keeper", &["roles"], &[Version::V0_1]),
            Self::Classifier => ("classifier", &["audit"], &Version::ALL),
            Self::Indexer => ("indexer", &["index"], &[Version::V0_1]),
            Self::RuleChecker => ("rule-checker", &["rules"], &Version::ALL),
            Self::ContractKeeper => ("contract-keeper", &["contracts"], &[Version::V0_1]),
        }
    }

    /// The newest version in which a component exports all of this world.
    fn version_in(self, exports: &[String]) -> Option<Version> {
        let mut versions = self.definition().2.iter().copied();
        versions.rfind(|&version| self.exports(version).all(|name| exports.contains(&name)))
    }
}

/// The version in the name of one of our package's interfaces. None for any other name.
pub fn version_of(interface: &str) -> Option<&str> {
    let rest = interface.strip_prefix(PACKAGE)?.strip_prefix('/')?;
    Some(rest.split_once('@').map_or("unversioned", |(_, version)| version))
}

/// The newest version among a component's exports, even if this release does not know it.
pub fn newest(exports: &[String]) -> Option<&str> {
    exports.iter().filter_map(|name| version_of(name)).max_by_key(|version| semver::Version::parse(version).ok())
}

/// Checks the worlds and events that a manifest claims against the component's exports.
///
/// # Errors
/// If a world is not exported, is of a version that this release cannot call, or lacks one of the events.
pub fn check(
    mut worlds: impl Iterator<Item = World>,
    mut events: impl Iterator<Item = EventKind>,
    exports: &[String],
) -> Result<(), Mismatch> {
    let is_unknown = |number: &&str| Version::ALL.iter().all(|known| known.number() != *number);
    if let Some(version) = exports.iter().filter_map(|name| version_of(name)).find(is_unknown) {
        return Err(Mismatch::Version(version.into()));
    }
    if let Some(world) = worlds.find(|world| world.version_in(exports).is_none()) {
        return Err(Mismatch::NotExported(world));
    }
    match events.find(|kind| NEW_KINDS.contains(kind)) {
        Some(kind) if World::Policy.version_in(exports) == Some(Version::V0_1) => {
            Err(Mismatch::NewerEvent(NamedKind(kind)))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(worlds: &[World], events: &[EventKind], exports: &[&str]) -> Result<(), Mismatch> {
        let exports: Vec<_> = exports.iter().map(|name| format!("{PACKAGE}/{name}")).collect();
        check(worlds.iter().copied(), events.iter().copied(), &exports)
    }

    #[test]
    fn each_world_has_its_own_version() {
        let worlds = [World::Adapter, World::LogReader, World::RoleKeeper];
        assert_eq!(checked(&worlds, &[], &["hooks@0.2.0", "setup@0.2.0", "logs@0.1.0", "roles@0.1.0"]), Ok(()));
        let split = checked(&[World::Adapter], &[], &["hooks@0.2.0", "setup@0.1.0"]);
        assert_eq!(split, Err(Mismatch::NotExported(World::Adapter)));
        assert_eq!(checked(&[World::Indexer], &[], &["index@0.2.0"]), Err(Mismatch::NotExported(World::Indexer)));
    }

    #[test]
    fn an_unknown_version_is_named() {
        for version in ["0.0.9", "0.1.1", "0.2.0-rc", "0.3.0", "1.0.0"] {
            let result = checked(&[World::Policy], &[], &[&format!("judge@{version}")]);
            assert_eq!(result, Err(Mismatch::Version(version.into())));
        }
    }

    #[test]
    fn only_a_0_2_policy_may_list_the_new_events() {
        for kind in NEW_KINDS {
            assert_eq!(checked(&[World::Policy], &[kind], &["judge@0.2.0"]), Ok(()));
            let old = checked(&[World::Policy], &[EventKind::Spawn, kind], &["judge@0.1.0"]);
            assert_eq!(old, Err(Mismatch::NewerEvent(NamedKind(kind))));
        }
    }
}
