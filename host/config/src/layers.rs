//! Applying one configuration file over those below it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::file::Assignment;
use crate::machine::{LOCKED, MachineSettings};
use crate::schema::{Direction, Key, Value};
use crate::{Config, HOST_SECTION, ROLES, dotted};

/// Mistakes reported for one file. More would only bury the first.
const MAX_ERRORS: usize = 10;

/// Where a value comes from. Each layer is applied over the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Default,
    Machine,
    User,
    Project,
}

#[derive(Clone, Copy)]
pub(crate) struct LayerRules {
    pub layer: Layer,
    pub may_loosen: bool,
    /// Whether the file may have sections for components that are not loaded here.
    pub has_own_components: bool,
}

/// The values that a locked key has in the machine's layer. Later layers may only tighten them.
#[derive(Clone)]
pub(crate) struct LockedValues {
    general: Value,
    for_roles: BTreeMap<String, Value>,
}

impl LockedValues {
    fn admits(&self, key: &Key, role: Option<&String>, value: &Value) -> bool {
        let locked = role.and_then(|role| self.for_roles.get(role)).unwrap_or(&self.general);
        // Naming a folder is safe enough for a project, but it is no stricter than naming none.
        if matches!(key.stricter, Some(Direction::Inside)) { locked == value } else { key.tightens(locked, value) }
    }
}

impl Config {
    pub(crate) fn apply(&mut self, rules: LayerRules, path: &Path, assignments: Result<Vec<Assignment>, String>) {
        let path = path.display();
        let assignments = match assignments {
            Ok(assignments) => assignments,
            Err(why) => return self.errors.push(format!("{path}: {why}")),
        };
        let (mut errors, inherited) = (Vec::new(), self.for_roles.clone());
        for Assignment { section, role, key, value, line } in assignments {
            if rules.has_own_components && !self.sections.contains_key(&section) {
                continue;
            }
            let name = dotted(&section, role.as_deref(), &key);
            let Some(setting) = self.sections.get_mut(&section).and_then(|keys| keys.get_mut(&key)) else {
                if errors.len() < MAX_ERRORS {
                    errors.push(format!("{path}:{line}: unknown key `{name}`; {}", self.suggest(&section, &key)));
                }
                continue;
            };
            let of_role = role.as_ref().and_then(|role| self.for_roles.get(&section)?.get(role)?.get(&key));
            let lock = self.locks.get(&dotted(&section, None, &key));
            match setting.check(value) {
                _ if role.is_some() && !setting.per_role => {
                    errors.push(format!("{path}:{line}: `{key}` cannot be set for a role"))
                }
                Err(expected) => errors.push(format!("{path}:{line}: `{name}` must be {expected}")),
                Ok(value) if lock.is_some_and(|lock| !lock.admits(setting, role.as_ref(), &value)) => {
                    self.overruled.push(format!(
                        "{path}:{line}: `{name}` is ignored, because {} locks it, so it can only be tightened",
                        self.machine_file.display()
                    ));
                }
                // A relative path that only repeats the locked one must still start at the machine's folder.
                Ok(value) if lock.is_some() && role.is_none() && value == setting.default => {}
                Ok(value) if !rules.may_loosen && !setting.tightens(of_role.unwrap_or(&setting.default), &value) => {
                    self.ignored.push(format!(
                        "{path}:{line}: `{name}` is ignored, because a project may only tighten; to accept it, run: subwarden trust"
                    ));
                }
                Ok(value) => {
                    self.layers.insert(name, rules.layer);
                    if let Some(role) = role {
                        self.for_roles.entry(section).or_default().entry(role).or_default().insert(key, value);
                        continue;
                    }
                    // A limit also holds for the roles to which a lower layer has given more.
                    for (role, keys) in self.for_roles.get_mut(&section).into_iter().flatten() {
                        let lower = inherited.get(&section).and_then(|roles| roles.get(role)?.get(&key));
                        if lower.is_some_and(|lower| keys.get(&key) == Some(lower) && setting.tightens(lower, &value)) {
                            keys.insert(key.clone(), value.clone());
                            self.layers.insert(dotted(&section, Some(role), &key), rules.layer);
                        }
                    }
                    setting.default = value;
                }
            }
        }
        self.errors.extend(errors);
    }

    /// Applies the machine's file, and then locks the keys that it names and those that could undo them.
    pub(crate) fn apply_machine(&mut self, machine: &MachineSettings) {
        let rules = LayerRules { layer: Layer::Machine, may_loosen: true, has_own_components: false };
        self.apply(rules, &machine.path, machine.assignments.clone());
        let Some(Assignment { value, line, .. }) = &machine.locked else { return };
        let place = format!("{}:{line}", machine.path.display());
        let Some(Value::List(names)) = value else {
            let example = r#"["budget.max_children", "contracts"]"#;
            return self
                .errors
                .push(format!("{place}: `{LOCKED}` must be a list of keys and sections, such as {example}"));
        };
        let all = || self.sections.iter().flat_map(|(section, keys)| keys.iter().map(move |key| (section, key)));
        let is_named = |name: &String, section: &str, key: &str| {
            let name = name.trim();
            name == dotted(section, None, key) || name == section && section != HOST_SECTION
        };
        let named: Vec<_> = all()
            .map(|(section, (key, _))| (section, key))
            .filter(|(section, key)| names.iter().any(|name| is_named(name, section, key)))
            .collect();
        let covers_one = |name: &String| named.iter().any(|(section, key)| is_named(name, section, key));
        let mut unknown = Vec::new();
        for name in names.iter().filter(|name| !covers_one(name)) {
            let (section, key) = name.split_once('.').unwrap_or((HOST_SECTION, name));
            unknown.push(format!("{place}: cannot lock `{name}`; {}", self.suggest(section, key)));
        }
        let locked = all().filter(|(section, (key, setting))| {
            named.contains(&(section, key)) || setting.locked_with.iter().any(covers_one)
        });
        self.locks = Iterator::collect(locked.map(|(section, (key, setting))| {
            let roles = self.for_roles.get(section).into_iter().flatten();
            let for_roles = roles.filter_map(|(role, keys)| Some((role.clone(), keys.get(key)?.clone()))).collect();
            (dotted(section, None, key), LockedValues { general: setting.default.clone(), for_roles })
        }));
        self.errors.extend(unknown);
    }

    pub(crate) fn suggest(&self, section: &str, key: &str) -> String {
        if key == LOCKED {
            return format!("it belongs above the first section of {}", self.machine_file.display());
        }
        let typed = key.to_lowercase().replace('-', "_");
        if strsim::damerau_levenshtein(&typed, ROLES) <= 1
            && self.sections.get(section).is_some_and(|keys| keys.values().any(|key| key.per_role))
        {
            return format!("a role's settings go under [{section}.{ROLES}.NAME]");
        }
        let known = self.sections.iter().flat_map(|(section, keys)| keys.keys().map(move |key| (section, key)));
        let nearest = known.min_by_key(|(other, key)| {
            (strsim::damerau_levenshtein(&typed, key), !other.eq_ignore_ascii_case(section))
        });
        match nearest.filter(|(_, key)| strsim::damerau_levenshtein(&typed, key) <= 3) {
            Some((section, key)) if section.is_empty() => format!("did you mean `{key}`, above the first section?"),
            Some((section, key)) => format!("did you mean `{key}` under [{section}]?"),
            None => match self.sections.get(section) {
                Some(keys) => format!("known here: {}", keys.keys().map(String::as_str).collect::<Vec<_>>().join(", ")),
                None => format!("no component reads [{section}]"),
            },
        }
    }
}
