//! A quicker way through a large root that has been built before.
//!
//! A [schedule](super::schedule) visits every layer and step, which after a small edit takes far longer than the steps
//! that rerun. Here the same visits are queries, so salsa passes over whole layers that the edit has not reached. A layer's
//! steps then run one at a time. A faulty import, and a build that is near a limit, are left to the schedule.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::jobs::jobs;
use super::part::{Part, parts};
use super::schedule::explore;
use super::{import_check, outcome};
use crate::basics::limits::Limit;
use crate::building::lower::{Layer, Node, Role, Task, plan};
use crate::expression::Given;
use crate::manifest::load::Instance;
use crate::outside::db::{Database, Db, File};
use crate::step::Purpose;

/// With fewer layers a schedule costs little, and runs more side by side. With debug assertions, the tests come this way.
const MANY_LAYERS: usize = if cfg!(debug_assertions) { 2 } else { 128 };
/// What any build is allowed. A query cannot know more, since that depends on the sizes of files.
const LEAST_BUDGET: Limit = Limit::of_work(0);

/// The layers that a root reaches.
#[derive(salsa::SalsaValue)]
pub(super) struct Reached<'db> {
    /// In a schedule's order.
    pub all: Vec<Layer<'db>>,
    /// Those that take no input, each in a later group than all that it takes.
    groups: Vec<Vec<Layer<'db>>>,
    /// What their plans count towards the budget.
    pub cost: u64,
}

#[derive(Default, salsa::SalsaValue)]
struct Ran<'db> {
    /// With that of the layers that it includes.
    cost: u64,
    with_findings: Vec<Node<'db>>,
    /// Whether it or a layer that it includes has any.
    has_findings: bool,
}

/// Notes that a schedule has run a root with so many layers.
pub(super) fn note_run(db: &dyn Db, root: Layer, layers: usize) {
    let purpose = root.context(db).purpose;
    if layers >= MANY_LAYERS && purpose != Purpose::Print {
        purposes_run(db, root.folder(db), root.given(db).clone()).fetch_or(bit(purpose), Relaxed);
        db.shared().has_large_root.store(true, Relaxed);
    }
}

fn has_run(db: &dyn Db, root: &Instance, purposes: u8) -> bool {
    db.shared().has_large_root.load(Relaxed)
        && purposes_run(db, root.folder, root.given.clone()).load(Relaxed) & purposes != 0
}

/// It decides only which way is taken, so no result depends on it.
#[salsa::tracked(no_eq)]
fn purposes_run(_db: &dyn Db, _folder: File, _given: Given) -> AtomicU8 {
    AtomicU8::new(0)
}

fn bit(purpose: Purpose) -> u8 {
    1 << purpose as u8
}

/// Whether the root has been built before, and its imports are certain to pass their check.
pub(super) fn is_loaded(db: &dyn Db, root: &Instance) -> bool {
    /// Rerun when a layer is loaded again, or a file of resources has about doubled.
    #[salsa::tracked(returns(copy))]
    fn has_sound_imports(db: &dyn Db, folder: File, given: Given) -> bool {
        import_check::passes_with_room(db, &Instance { folder, given })
    }

    has_run(db, root, u8::MAX) && has_sound_imports(db, root.folder, root.given.clone())
}

/// `None` unless the root has been built before, for the same purpose.
pub(super) fn reached<'db>(db: &'db dyn Db, root: Layer<'db>) -> Option<&'db Reached<'db>> {
    has_run(db, &root.instance(db), bit(root.context(db).purpose)).then(|| lowered(db, root).as_ref())?
}

/// Rerun when the plan of any of the layers is.
#[salsa::tracked(no_eq)]
fn lowered<'db>(db: &'db dyn Db, root: Layer<'db>) -> Option<Reached<'db>> {
    let cost = std::cell::Cell::new(0);
    let inner = |layer| {
        let jobs = LEAST_BUDGET.allows(cost.get()).then(|| jobs(db, layer));
        cost.update(|cost| cost + jobs.map_or(0, |jobs| jobs.cost));
        jobs.into_iter().flat_map(|jobs| &jobs.inner).copied()
    };
    let all = explore(root, drop, inner);
    LEAST_BUDGET.allows(cost.get()).then(|| {
        let mut heights = FxHashMap::default();
        let mut groups = vec![Vec::new(); height(db, root, &mut heights) + 1];
        all.iter().filter(|layer| layer.input(db).is_none()).for_each(|layer| groups[heights[layer]].push(*layer));
        Reached { all, groups, cost: cost.get() }
    })
}

/// How many levels of layers there are below this one.
fn height<'db>(db: &'db dyn Db, layer: Layer<'db>, known: &mut FxHashMap<Layer<'db>, usize>) -> usize {
    if let Some(height) = known.get(&layer) {
        return *height;
    }
    let own = jobs(db, layer).inner.iter().map(|inner| height(db, *inner, known) + 1).max().unwrap_or_default();
    known.insert(layer, own);
    own
}

/// Runs every step, and returns the nodes that found something, in a schedule's order. `None` if the root is
/// not [`reached`], or the budget may not do.
pub(super) fn run<'db>(db: &'db Database, root: Layer<'db>) -> Option<Vec<Node<'db>>> {
    let (layers, budget) = (reached(db, root)?, Budget::new(root.instance(db)));
    budget.charge(layers.cost);
    // A layer that has stopped halfway must not be asked for its result.
    let (has_stopped, has_findings) = (AtomicBool::new(false), AtomicBool::new(false));
    let goes_on = |db: &Database| !has_stopped.load(Relaxed) && budget.check(db).is_ok();
    let run = |db: &Database, layers: &[Layer]| {
        for ran in layers.iter().take_while(|_| goes_on(db)).map(|layer| ran(db, *layer)) {
            budget.charge(ran.cost);
            has_stopped.fetch_or(ran.has_stopped(), Relaxed);
            has_findings.fetch_or(ran.has_findings, Relaxed);
        }
    };
    for group in &layers.groups {
        db.shared().threads.each(db, group.chunks(1 + group.len() / 256).collect(), run);
    }
    let found = if has_findings.load(Relaxed) { layers.all.as_slice() } else { &[] };
    goes_on(db).then(|| found.iter().flat_map(|layer| &ran(db, *layer).with_findings).copied().collect())
}

/// Rerun when one of the layer's nodes is.
#[salsa::tracked(no_eq)]
fn ran<'db>(db: &'db dyn Db, layer: Layer<'db>) -> Ran<'db> {
    let mut all = Ran::default();
    let (parts, rest) = parts(db, plan(db, layer).as_ref().map_or(&[], |plan| &plan.nodes));
    for part in parts {
        if !all.has_stopped() {
            let part = ran_part(db, part);
            all.count(part);
            all.with_findings.extend(&part.with_findings);
        }
    }
    all.run(db, rest);
    all
}

#[salsa::tracked(no_eq)]
fn ran_part<'db>(db: &'db dyn Db, part: Part<'db>) -> Ran<'db> {
    let mut ran = Ran::default();
    ran.run(db, part.nodes(db));
    ran
}

impl<'db> Ran<'db> {
    /// Asks for the nodes in order, which keeps the stack shallow.
    fn run(&mut self, db: &'db dyn Db, nodes: &[Node<'db>]) {
        for &node in nodes {
            if let (false, Task::Step { role: Role::Include(inner), .. }) = (self.has_stopped(), node.task(db)) {
                self.count(ran(db, *inner));
            }
            if self.has_stopped() {
                return;
            }
            if let Ok(outcome) = outcome(db, node) {
                self.cost += outcome.cost;
                self.has_findings |= !outcome.findings.is_empty();
                self.with_findings.extend((!outcome.findings.is_empty()).then_some(node));
            }
        }
    }

    fn count(&mut self, other: &Ran) {
        self.cost += other.cost;
        self.has_findings |= other.has_findings;
    }

    /// Whether some nodes may not have been asked for.
    fn has_stopped(&self) -> bool {
        !LEAST_BUDGET.allows(self.cost)
    }
}
