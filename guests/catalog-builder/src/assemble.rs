//! Combines rule sets, skills and roles into the contents of one index.

use std::collections::BTreeSet;

use subwarden_catalog::{Contents, Kind, Record, Route, Signal, Target, phrase};

use crate::derive::{self, Described};
use crate::language::Language;
use crate::rules::{self, RouteRule, RuleSet};
use crate::skills::{Skill, Skills};
use crate::{Role, topics};

/// The limit for each of routes, roles and cues, so that all records can be numbered with 16 bits.
const MAX_RECORDS_PER_KIND: usize = 10_000;

/// The longest role name that is used, because the name is shown to the model.
const MAX_ROLE_CHARS: usize = 100;

/// If two rules have the same id, the one in the earlier rule set is kept.
pub fn contents(rule_sets: Vec<RuleSet>, skills: &Skills, roles: &[Role], language: Language) -> Contents {
    let mut contents = Contents::default();
    let (mut routes, mut cues) = (Vec::new(), Vec::new());
    let (mut route_ids, mut reminder_ids) = (BTreeSet::new(), BTreeSet::new());
    for rule_set in rule_sets {
        routes.extend(rule_set.routes.into_iter().filter(|rule| route_ids.insert(rule.route.id.clone())));
        contents.reminders.extend(rule_set.reminders.into_iter().filter(|rule| reminder_ids.insert(rule.id.clone())));
        cues.extend(rule_set.cues);
        contents.outline.combined.extend(rule_set.combined);
        contents.startup.bootstraps.extend(rule_set.startup.bootstraps);
        contents.startup.expects_agents_md |= rule_set.startup.expects_agents_md;
    }
    routes.truncate(MAX_RECORDS_PER_KIND);

    // A pack's author has chosen when its skills apply, so those skills get no route from their descriptions.
    let claimed: BTreeSet<_> = routes
        .iter()
        .filter(|rule| !rule.shares_skill)
        .filter_map(|rule| Some(rule.route.skill.as_ref()?.to_lowercase()))
        .collect();
    let unclaimed = skills.iter().filter(|(key, skill)| {
        skill.routable && skill.is_native && !claimed.contains(*key) && !claimed.contains(derive::without_prefix(key))
    });
    routes.into_iter().for_each(|rule| add_route(&mut contents, rule, skills));
    add_skills(&mut contents, &unclaimed.map(|(_, skill)| skill).collect::<Vec<_>>(), &language);

    let first_role = next_target(&contents);
    add_roles(&mut contents, roles, &language);
    let first_cue = next_target(&contents);
    contents
        .records
        .extend(cues.into_iter().take(MAX_RECORDS_PER_KIND).map(|(cue, signals)| (Record::Cue(cue), signals)));
    contents.outline.roles = first_role..first_cue;
    contents.outline.cues = first_cue..next_target(&contents);
    contents.language = language.signals;
    contents
}

fn next_target(contents: &Contents) -> Target {
    contents.records.len() as Target
}

/// A pack need not know whether its skill is installed by itself or comes with a plugin.
fn find<'a>(skills: &'a Skills, name: &str) -> Option<&'a Skill> {
    let name = name.to_lowercase();
    skills
        .get(&name)
        .or_else(|| skills.iter().find(|(key, _)| derive::without_prefix(key) == name).map(|(_, skill)| skill))
}

fn add_route(contents: &mut Contents, rule: RouteRule, skills: &Skills) {
    let RouteRule { mut route, mut signals, .. } = rule;
    let skill = route.skill.take().and_then(|name| find(skills, &name)).filter(|skill| skill.can_be_named());
    if let Some(skill) = skill {
        // If the client does not load the skill, the hint gives its path so that the model can read the file.
        route.skill = Some(if skill.is_native { skill.name.clone() } else { skill.file.clone() });
        route.orchestrates |= skill.orchestrates;
        signals.push(derive::by_name(&skill.name, "skill"));
        let name = phrase(&skill.name);
        signals.extend((name.len() > 1).then(|| Signal::phrase(Kind::Pattern, name)));
    }
    route.lacks_skill = rule.needs_skill && skill.is_none();
    let target = next_target(contents);
    contents.outline.knowledge.extend(rule.knowledge.then_some(target));
    contents.outline.questions.extend(rule.question.then_some(target));
    contents.outline.delegation.extend(route.is_about_delegation.then_some(target));
    contents.records.push((Record::Route(route), signals));
}

fn add_skills(contents: &mut Contents, skills: &[&Skill], language: &Language) {
    let derived: Vec<_> =
        skills.iter().map(|skill| Described::new(&skill.name, &skill.description, language)).collect();
    for (skill, mut signals) in skills.iter().zip(derive::signals(&derived)) {
        signals.push(derive::by_name(&skill.name, "skill"));
        signals.extend(topics::signals(&skill.name, language));
        let route = Route {
            id: rule_id(&skill.name),
            skill: Some(skill.name.clone()),
            is_derived: true,
            orchestrates: skill.orchestrates,
            ..Route::default()
        };
        contents.records.push((Record::Route(route), signals));
    }
}

/// Converts a skill's name to the characters that the host accepts in a rule id.
fn rule_id(name: &str) -> String {
    if !name.is_ascii() {
        return format!("skill-{:08x}", phrase(name).iter().fold(0, |sum: u64, word| sum.rotate_left(7) ^ word) as u32);
    }
    let id: String = name.chars().map(|c| if rules::is_id_char(c) { c } else { '-' }).collect();
    if id.starts_with('.') { format!("skill{id}") } else { id }
}

fn add_roles(contents: &mut Contents, roles: &[Role], language: &Language) {
    let mut names = BTreeSet::new();
    let is_printable = |name: &str| (1..=MAX_ROLE_CHARS).contains(&name.len()) && !name.contains(['`', '\n']);
    let distinct = roles.iter().filter(|role| is_printable(&role.name) && names.insert(role.name.to_lowercase()));
    let roles: Vec<_> = distinct.take(MAX_RECORDS_PER_KIND).collect();
    contents.outline.role_names = roles.iter().map(|role| role.name.clone()).collect();
    let position = |name: &String| roles.iter().position(|role| role.name.eq_ignore_ascii_case(name));
    let general = language.general_roles.iter().find_map(position);
    contents.outline.general_role = general.map(|position| next_target(contents) + position as Target);

    let derived: Vec<_> = roles.iter().map(|role| Described::new(&role.name, &role.description, language)).collect();
    for (position, (role, mut signals)) in roles.iter().zip(derive::signals(&derived)).enumerate() {
        signals.extend(["agent", "subagent", "role"].map(|noun| derive::by_name(&role.name, noun)));
        let work_in = |text: &str| {
            let words = phrase(&text.replace('_', " "));
            words.iter().find_map(|word| language.work.iter().find(|work| work.role_words.contains(word)))
        };
        // A match in the description is a weaker signal, so that a role that is named after the work ranks first.
        if let Some(work) = work_in(&role.name) {
            signals.extend([work.verbs.clone(), work.objects.clone()]);
        } else if let Some(work) = work_in(&role.description).filter(|_| general != Some(position)) {
            signals.push(Signal { kind: Kind::Implicit, ..work.verbs.clone() });
        }
        contents.records.push((Record::Role(role.name.clone()), signals));
    }
}
