//! Adopts the better behaviour in compositions, one entry at a time.
//!
//! Each edit is tried. It stays only if every root still builds and the finding that asked for it is gone; an edit to a
//! var stays only if no output changes.

mod address;
mod copies;
mod global;
mod overlaps;
mod remedies;
mod share;
mod stale;
mod vars;

use rustc_hash::{FxHashMap, FxHashSet};

use self::address::{Address, Manifest, Manifests, holds};
use self::global::Promotions;
use self::remedies::{Remedies, Remedy};
use super::layers;
use super::trial::{Trial, Write};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::building::engine::evaluate_root;
use crate::building::finish::Finished;
use crate::building::provenance::stale::stale_copies;
use crate::building::report::{Diagnostic, Error};
use crate::building::root::Root;
use crate::inspect::check::{Missed, findings_and_unmatched, missed_targets};
use crate::outside::db::Database;

/// The faults of a replacement that runs before an overlay has added what it needs.
const TOO_EARLY: [Code; 2] = [Code::MissingField, Code::NoMatch];

/// Up to this many findings, or vars, are tried one by one, since an edit may make the next needless.
const FEW: usize = 16;

/// What the roots build to, and what is wrong with them, as the trial stands.
struct State<'db> {
    finished: Vec<&'db Finished>,
    /// Each once for every root that has it.
    findings: Vec<Fault>,
    missed: Vec<Missed<'db>>,
}

pub(super) fn may_cure(error: &Error) -> bool {
    error.diagnostics.iter().all(|diagnostic| TOO_EARLY.iter().any(|code| code.name() == diagnostic.code))
}

/// Returns the edits that stay, in the order in which they were tried.
pub(super) fn run(trial: &mut Trial, notes: &mut Vec<String>) -> Result<Vec<Write>, Error> {
    let (layers, mut writes) = (layers::reach(trial, false)?, Vec::new());
    let (mut remedies, mut promotions) = (Remedies::new(), Promotions::default());
    loop {
        let next = trial.engine.with_db(|db| {
            let (manifests, state) = (Manifests::new(db, &layers), State::new(db, &trial.all_roots()));
            Ok(remedies.next(db, (&manifests, &state), &mut promotions)?)
        })?;
        if next.is_empty() {
            break;
        }
        for remedy in those_that_work(trial, next, &mut remedies) {
            notes.extend(remedy.notes);
            writes.push((remedy.path, Some(remedy.text)));
        }
    }
    writes.extend(vars::convert(trial, &layers, &mut promotions, notes)?);
    trial.engine.with_db(|db| {
        let findings = State::new(db, &trial.all_roots()).findings;
        let left = findings
            .iter()
            .filter(|finding| matches!(finding.code, Code::StaleCopy | Code::MissedTarget | Code::LostImage));
        let left: indexmap::IndexSet<_> =
            left.map(|fault| format!("not fixed: {}", Diagnostic::new(db, fault))).collect();
        notes.extend(left);
        Ok(())
    })?;
    if !writes.is_empty() {
        notes.push("any other root that reaches these layers gets the fixes too; only those named were built".into());
    }
    Ok(writes)
}

/// Tries edits to different files, and leaves in the trial those that it returns.
fn those_that_work(trial: &mut Trial, mut remedies: Vec<Remedy>, chooser: &mut Remedies) -> Vec<Remedy> {
    let score = |trial: &Trial| State::new(&trial.engine.handle(), &trial.all_roots()).score();
    let (earlier, (built, found)) = (trial.files(), score(trial));
    trial.add(remedies.iter().map(|remedy| (remedy.path.clone(), Some(remedy.text.clone()))));
    let ((builds, finds), meant) = (score(trial), tally(remedies.iter().flat_map(|it| it.cures(remedies.len() == 1))));
    let gone = |like| found.get(like).unwrap_or(&0).saturating_sub(*finds.get(like).unwrap_or(&0));
    if builds >= built && meant.iter().all(|(like, count)| gone(like) >= *count || TOO_EARLY.contains(&like.0)) {
        chooser.widen();
        return remedies;
    }
    trial.set(earlier);
    if builds >= built && meant.keys().all(|like| gone(like) == 0) {
        return Vec::new();
    } else if let [only] = &remedies[..] {
        chooser.split(only);
        return Vec::new();
    }
    let later = remedies.split_off(remedies.len() / 2);
    [remedies, later].into_iter().flat_map(|half| those_that_work(trial, half, chooser)).collect()
}

/// How many findings are alike. Spans do not survive an edit.
type Tally = FxHashMap<(Code, String), usize>;

fn tally<'f>(findings: impl Iterator<Item = &'f Fault>) -> Tally {
    let mut counts = Tally::default();
    findings.for_each(|finding| *counts.entry((finding.code, finding.message.clone())).or_default() += 1);
    counts
}

impl<'db> State<'db> {
    fn new(db: &'db Database, roots: &[Root]) -> State<'db> {
        let mut state = State { finished: Vec::new(), findings: Vec::new(), missed: Vec::new() };
        for root in roots {
            let found = evaluate_root(db, root).map_or_else(
                |faults| faults.0,
                |built| {
                    state.finished.push(built.finished);
                    let of_steps = findings_and_unmatched(db, &built.schedule, built.finished);
                    let missed = missed_targets(db, &built.schedule, built.finished);
                    let of_targets = missed.iter().map(|missed| missed.fault.clone());
                    let found = of_steps.chain(stale_copies(built.finished)).chain(of_targets).collect();
                    state.missed.extend(missed);
                    found
                },
            );
            let mut seen = FxHashSet::default();
            state.findings.extend(found.into_iter().filter(|finding| seen.insert((finding.code, finding.span))));
        }
        state
    }

    /// How many roots build, and what is found.
    fn score(&self) -> (usize, Tally) {
        (self.finished.len(), tally(self.findings.iter()))
    }
}
