//! Reads what the steps of one root have logged, and works out what they left for a check to do.

use compose_yaml::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dropped_items;
use crate::basics::code::Code;
use crate::basics::diagnostic::Fault;
use crate::building::evaluate::outcome;
use crate::building::evaluate::schedule::Schedule;
use crate::building::finish::Finished;
use crate::building::lower::{Layer, Node, plan};
use crate::outside::db::Database;
use crate::resource::Resource;
use crate::step::match_log::{MatchLog, Miss, Patched, Record, rejects, unmatched};

#[derive(Default)]
pub(super) struct Matches<'db> {
    /// The entries that found something.
    pub matched: FxHashSet<Span>,
    /// What each of the others looked for.
    pub misses: FxHashMap<Span, Vec<&'db Miss>>,
    pub findings: Vec<Fault>,
    pub patches: Vec<&'db Patched>,
    pub passed_over: Vec<(&'db Resource, Span)>,
}

impl<'db> Matches<'db> {
    /// Without `finished`, those of the steps that ran before the build failed.
    pub fn of(db: &'db Database, schedule: &Schedule<'db>, finished: Option<&'db Finished>) -> Matches<'db> {
        let resources = |node: Node<'db>| outcome(db, node).iter().flat_map(|outcome| outcome.flow.resources.iter());
        let exit = |layer: Layer<'db>| plan(db, layer).iter().flat_map(|plan| plan.exit.nodes.iter().copied());
        let mut matches = Matches::default();
        for node in schedule.nodes(db) {
            let Ok(outcome) = outcome(db, node) else { continue };
            let task = node.task(db);
            let inputs = || task.inputs().chain(task.layers().iter().copied().flat_map(exit));
            matches.findings.extend_from_slice(&outcome.findings);
            matches.read(&outcome.log, || inputs().chain([node]).flat_map(resources));
        }
        if let Some(finished) = finished {
            matches.findings.extend_from_slice(&finished.findings);
            let at_end = || finished.resources.iter().chain(&finished.local);
            matches.read(&finished.log, || exit(schedule.root).flat_map(resources).chain(at_end()));
        }
        matches
    }

    /// `seen` gives the resources that went into the step, and those that came out.
    fn read<I: Iterator<Item = &'db Resource>>(&mut self, log: &'db MatchLog, seen: impl Fn() -> I) {
        let mut judged = FxHashSet::default();
        for record in log.records() {
            match record {
                Record::Matched(entry) => _ = self.matched.insert(*entry),
                Record::Unmatched(entry, what) => self.findings.push(unmatched(*entry, what)),
                Record::Missed(entry, miss) => self.misses.entry(*entry).or_default().push(miss),
                // A global step logs the same rejection for each import of its layer.
                Record::Rejection(reject) if !judged.insert(reject.span) => {}
                Record::Rejection(reject) => match seen().any(|resource| rejects(reject, resource)) {
                    true => _ = self.matched.insert(reject.span),
                    false => self.findings.push(unmatched(reject.span, "this `reject` entry")),
                },
                Record::IdlePatch(entry) => self.findings.push(
                    Fault::new(Code::Unmatched, *entry, "`$patch: replace` at the top makes this patch do nothing")
                        .hint("put the directive in each field to replace, such as `spec`"),
                ),
                Record::Merge(merge) => self.findings.extend(dropped_items::find(merge)),
                Record::Patched(patched) => self.patches.push(patched),
                Record::PassedOver(resource, step) => self.passed_over.push((resource, *step)),
            }
        }
    }
}

/// What the steps of a build found, and the entries that matched nothing, in the order of the steps.
pub(crate) fn findings_and_unmatched<'db>(
    db: &'db Database,
    schedule: &Schedule<'db>,
    finished: &'db Finished,
) -> impl Iterator<Item = Fault> {
    let of_steps = schedule.nodes(db).flat_map(move |node| outcome(db, node)).map(|it| (&it.findings, &it.log));
    let all = of_steps.chain([(&finished.findings, &finished.log)]);
    all.flat_map(|(findings, log)| {
        let fault = |record: &Record| match record {
            Record::Unmatched(entry, what) => Some(unmatched(*entry, what)),
            _ => None,
        };
        findings.iter().cloned().chain(log.records().iter().filter_map(fault))
    })
}
