//! Finds the call that started each subagent, and the parent of each thread.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use subwarden_sdk::v0_2::Route;
use subwarden_sdk::v0_2::logs::{Category, Fate};

use crate::forest::{Forest, Node};

/// A client and the id of one of its sessions.
type SessionKey<'f> = (&'f str, &'f str);

pub fn calls_to_subagents(forest: &mut Forest) {
    let index = CallIndex::of(forest);
    let mut calls: Vec<_> = forest.nodes.iter().map(|node| index.call_of(forest, node)).collect();
    link_by_task(forest, &mut calls, Node::session_key);
    // In the file of a resumed session, the copied subagents can still have the earlier session's id.
    link_by_task(forest, &mut calls, |node| (&node.client, &node.path));

    let threads: FxHashMap<_, _> = forest.nodes.iter().enumerate().map(|(index, node)| (node.key(), index)).collect();
    let parent_of = |(index, (node, &call)): (usize, (&Node, &Option<usize>))| {
        let session = node.session_key();
        let parent = match (call, &node.facts.parent) {
            (None, _) if node.category == Category::Root => None,
            (_, Some(named)) => threads.get(&(session.0, named.as_str())).copied(),
            (Some(call), None) => Some(forest.calls[call].caller),
            (None, None) => threads.get(&session).copied(),
        };
        parent.filter(|&parent| parent != index)
    };
    let parents: Vec<_> = forest.nodes.iter().zip(&calls).enumerate().map(parent_of).collect();
    for (index, (call, parent)) in calls.into_iter().zip(parents).enumerate() {
        let node = &mut forest.nodes[index];
        (node.call, node.parent) = (call, parent);
        if let Some(call) = call {
            node.category = Category::Subagent;
            forest.calls[call].children.push(index);
        }
    }
}

#[derive(Default)]
struct CallIndex<'f> {
    /// By the name that the call's result gives, with its session and without. Older logs do not name the session
    /// of a nested subagent.
    by_result: FxHashMap<(Option<SessionKey<'f>>, &'f str), usize>,
    by_id: FxHashMap<(SessionKey<'f>, &'f str), usize>,
    workflows: FxHashMap<SessionKey<'f>, Vec<usize>>,
}

impl<'f> CallIndex<'f> {
    fn of(forest: &'f Forest) -> Self {
        let mut index = Self::default();
        for (place, call) in forest.calls.iter().enumerate() {
            let (session, spawn) = (forest.nodes[call.caller].session_key(), forest.spawn(place));
            index.by_id.entry((session, &spawn.call)).or_insert(place);
            if spawn.route == Route::Workflow {
                index.workflows.entry(session).or_default().push(place);
            }
            if let Fate::Started(Some(name)) = &spawn.fate {
                for session in [Some(session), None] {
                    index.by_result.entry((session, name)).or_insert(place);
                }
            }
        }
        index
    }

    fn call_of(&self, forest: &Forest, node: &Node) -> Option<usize> {
        let (facts, session) = (&node.facts, node.session_key());
        let by_result = |name: &str| {
            [Some(session), None].into_iter().find_map(|session| self.by_result.get(&(session, name)).copied())
        };
        let of_workflow = || {
            let calls = self.workflows.get(&session).filter(|_| facts.route == Some(Route::Workflow))?;
            calls[..calls.partition_point(|&call| forest.calls[call].at <= node.began)].last().copied()
        };
        match node.category {
            // A thread that a model created looks like a session of the user's. Only its caller's log shows what it is.
            Category::Root => {
                by_result(&facts.id).filter(|&call| forest.nodes[forest.calls[call].caller].key() != node.key())
            }
            Category::Subagent => by_result(&facts.id)
                .or_else(|| self.by_id.get(&(session, facts.call.as_deref()?)).copied())
                .or_else(|| by_result(facts.call.as_deref()?))
                .or_else(of_workflow),
            _ => None,
        }
    }
}

/// Gives each subagent that has no call yet the earliest call in its scope with the same task and no subagent.
fn link_by_task(forest: &Forest, links: &mut [Option<usize>], scope: fn(&Node) -> (&str, &str)) {
    let taken: FxHashSet<_> = links.iter().flatten().copied().collect();
    let mut open = FxHashMap::<_, VecDeque<_>>::default();
    for (place, call) in forest.calls.iter().enumerate().filter(|(place, _)| !taken.contains(place)) {
        let spawn = forest.spawn(place);
        if let Some(task) = spawn.likeness.filter(|_| matches!(spawn.fate, Fate::Started(None) | Fate::Unknown)) {
            open.entry((scope(&forest.nodes[call.caller]), task)).or_default().push_back(place);
        }
    }
    for (node, link) in
        forest.nodes.iter().zip(links).filter(|(node, link)| link.is_none() && node.category == Category::Subagent)
    {
        *link = node.facts.likeness.and_then(|task| open.get_mut(&(scope(node), task))?.pop_front());
    }
}
