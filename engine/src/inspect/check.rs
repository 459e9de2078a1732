//! Finds what is probably a mistake in a set of roots, and the cause of errors that come from the order of steps.

mod cause;
mod directory;
mod dropped_items;
mod matches;
mod missed;
mod mistakes;
mod near;

use std::path::PathBuf;
use std::sync::OnceLock;

use compose_yaml::Span;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use self::matches::Matches;
pub(crate) use self::matches::findings_and_unmatched;
pub(crate) use self::missed::{Missed, missed_targets};
pub use self::mistakes::MISTAKE_CODES;
use super::finding::{self, Finding};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults};
use crate::building::engine::Engine;
use crate::building::evaluate::schedule::{self, Schedule};
use crate::building::evaluate::{built, last_build};
use crate::building::output::print;
use crate::building::provenance::Census;
use crate::building::provenance::stale::stale_copies;
use crate::building::report::Diagnostic;
use crate::building::root::Root;
use crate::manifest::load::{Instance, loaded};
use crate::outside::db::{Database, Db};
use crate::step::{Kind, Purpose};

/// The codes of the findings that do not stop a build.
pub const WARNING_CODES: &[&str] = &[
    Code::StaleCopy.name(),
    Code::LostImage.name(),
    Code::Unmatched.name(),
    Code::MissedTarget.name(),
    Code::DroppedItems.name(),
    Code::FunctionWarning.name(),
    Code::LostDocuments.name(),
];

impl Engine {
    /// The roots' errors and probable mistakes, in the order of files and lines. It shares its cache with builds.
    ///
    /// An entry of a shared layer counts as matching nothing only if it matches in none of the roots. What a comment
    /// `# compose:allow CODE` silences is left out.
    pub fn check(&self, roots: &[PathBuf]) -> Vec<Finding> {
        self.check_roots(&Root::all_at(roots))
    }

    /// As [`Engine::check`], for any roots.
    pub fn check_roots(&self, roots: &[Root]) -> Vec<Finding> {
        findings(&self.handle(), roots, Rules::Plain)
    }

    /// What [`Engine::check`] finds, and also the mistakes that a cluster accepts, whose codes are [`MISTAKE_CODES`].
    ///
    /// A file counts as unread only if none of the roots reads it. Steps record more for this than for a build, so their
    /// results are cached beside a build's.
    pub fn check_all(&self, roots: &[Root]) -> Vec<Finding> {
        findings(&self.handle(), roots, Rules::All)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Plain,
    All,
}

fn findings(db: &Database, roots: &[Root], rules: Rules) -> Vec<Finding> {
    let (roots, layers): (Vec<PathBuf>, Vec<_>) = roots.iter().flat_map(|root| root.labelled_layers(db)).unzip();
    let results: Vec<OnceLock<Examined>> = roots.iter().map(|_| OnceLock::new()).collect();
    let examine = |db: &Database, index: usize| {
        _ = results[index]
            .set(layers[index].clone().and_then(|layer| examine(db, layer, rules)).unwrap_or_else(Examined::failed))
    };
    db.shared().threads.each(db, (0..roots.len()).rev().collect(), examine);
    merged(db, roots, results.into_iter().map(|result| result.into_inner().unwrap_or_default()).collect())
}

/// What each layer of a root shows under every rule, for a caller that keeps it.
pub(super) fn examine_all(db: &Database, root: &Root) -> Vec<Examined> {
    let layers = root.labelled_layers(db).into_iter().map(|(_, layer)| layer);
    layers.map(|layer| layer.and_then(|it| examine(db, it, Rules::All)).unwrap_or_else(Examined::failed)).collect()
}

/// One finding for each mistake. Each result has the label of its root at the same index.
pub(super) fn merged(db: &Database, roots: Vec<PathBuf>, mut results: Vec<Examined>) -> Vec<Finding> {
    let matched: FxHashSet<Span> = results.iter().flat_map(|result| &result.matched).copied().collect();
    let mistakes = results.iter_mut().map(|result| std::mem::take(&mut result.mistakes)).collect();

    let mut merged: IndexMap<_, (Fault, IndexSet<&PathBuf>)> = IndexMap::new();
    for (root, result) in roots.iter().zip(results) {
        for Suspect { fault, is_certain } in result.suspects {
            if !is_certain && matched.contains(&fault.span) {
                continue;
            }
            let (known, roots) = merged.entry(sameness(&fault)).or_insert_with(|| (fault.clone(), IndexSet::new()));
            if known.related.is_empty() && !fault.related.is_empty() {
                *known = fault;
            }
            roots.insert(root);
        }
    }
    let finding = |(fault, roots): (Fault, IndexSet<&PathBuf>)| {
        let is_error = !WARNING_CODES.contains(&fault.code.name());
        let is_silenced = !is_error && finding::is_allowed(db, fault.code.name(), &fault);
        (!is_silenced)
            .then(|| Finding::new(Diagnostic::new(db, &fault), roots.into_iter().cloned().collect(), is_error))
    };
    let mut findings: Vec<Finding> = merged.into_values().filter_map(finding).collect();
    findings.extend(mistakes::findings(db, &roots, mistakes));
    finding::sort(&mut findings);
    findings
}

/// What one root shows.
#[derive(Clone, Default)]
pub(super) struct Examined {
    suspects: Vec<Suspect>,
    /// The entries that found something.
    matched: FxHashSet<Span>,
    mistakes: mistakes::Found,
}

/// A finding in one root.
#[derive(Clone)]
struct Suspect {
    fault: Fault,
    /// Whether it stands even if its entry matches in another root, or another import.
    is_certain: bool,
}

/// What two findings share if they are one mistake. Each overlay that leaves a copy stale has a mistake of its own.
fn sameness(fault: &Fault) -> impl Eq + std::hash::Hash + use<> {
    let (other, message) = match fault.code {
        Code::Unmatched | Code::DroppedItems => (None, None),
        Code::StaleCopy | Code::LostImage | Code::MissedTarget => (fault.related.first().map(|(span, _)| *span), None),
        _ => (None, Some(fault.message.clone())),
    };
    (fault.code, fault.span, other, message)
}

fn certain(fault: &Fault) -> Suspect {
    Suspect { fault: fault.clone(), is_certain: true }
}

impl Examined {
    fn failed(faults: Faults) -> Examined {
        Examined { suspects: faults.0.iter().map(certain).collect(), ..Examined::default() }
    }
}

fn examine(db: &Database, layer: Instance, rules: Rules) -> Result<Examined, Faults> {
    let layer = schedule::load_instance(db, layer)?;
    let mut schedule =
        Schedule::new(db, if rules == Rules::All { layer.for_purpose(db, Purpose::Check) } else { layer })?;
    schedule.run(db)?;
    // Only a build that goes on past what is missing can show where it turns up.
    let is_missing = |fault: &Fault| matches!(fault.code, Code::NoMatch | Code::MissingField);
    if rules == Rules::Plain && built(db, schedule.root).as_ref().is_err_and(|faults| faults.0.iter().any(is_missing)) {
        schedule = schedule.again_for(db, Purpose::Check)?;
    }
    let built = built(db, schedule.root).as_ref();
    let matches = Matches::of(db, &schedule, built.ok());
    let mistakes = match rules {
        Rules::All => mistakes::find(db, &schedule, &matches, built.ok()),
        Rules::Plain => mistakes::Found::default(),
    };
    let Matches { matched, misses, findings, .. } = matches;
    let finished = match built {
        Ok(finished) => finished,
        Err(faults) => {
            let passed_over = findings.iter().filter(|fault| !WARNING_CODES.contains(&fault.code.name()));
            return Ok(Examined { suspects: passed_over.chain(&faults.0).map(certain).collect(), matched, mistakes });
        }
    };
    let printed = print(&db.shared().threads, finished, &last_build(db, schedule.root).1);
    let (unprintable, census) = (printed.err().unwrap_or_default(), Census::new(finished));
    let mut noted: IndexSet<&Fault> = findings.iter().collect();
    // A Component is written for an input, which it lacks as a root.
    if loaded(db, schedule.root.instance(db)).as_ref()?.home.kind == Kind::Component {
        noted.retain(|fault| fault.code != Code::Unmatched);
    }
    let mut causes = cause::Causes::new(&census);
    let explain = |fault: &Fault| causes.explain(fault, misses.get(&fault.span).map_or(&[], Vec::as_slice));
    let (stale, missed) = (stale_copies(finished), missed_targets(db, &schedule, finished));
    let mistakes = mistakes.without_places_of(&stale);
    let others = stale.iter().chain(missed.iter().map(|missed| &missed.fault)).chain(&unprintable.0);
    Ok(Examined { suspects: noted.into_iter().map(explain).chain(others.map(certain)).collect(), matched, mistakes })
}
