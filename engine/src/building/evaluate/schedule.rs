//! Decides what runs when. The queries would give the same results if the root's were simply asked for; this asks for
//! them from the bottom up, on as many threads as are ready, and holds no results of its own.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use compose_yaml::Span;
use parking_lot::Mutex;
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::jobs::{Job, Jobs, Wait, jobs};
use super::{action, import_check, outcome, rebuild};
use crate::basics::diagnostic::{Fault, Faults};
use crate::basics::limits::{self, Meter};
use crate::basics::threads::{MANY_BYTES, Tasks};
use crate::building::lower::{Layer, Node, Role, Task, plan};
use crate::manifest::load::summary::summary;
use crate::manifest::load::{Instance, instantiated, loaded, may_fetch, values};
use crate::outside::db::{Database, Db, File};
use crate::outside::files::{LARGE_FILE, parsed_file};
use crate::step::Purpose;

/// The work of one build: each layer's steps once, however often the layer is imported.
pub(crate) struct Schedule<'db> {
    pub root: Layer<'db>,
    layers: Vec<Layer<'db>>,
    budget: Budget,
    /// The nodes that have run and found something, in a fixed order.
    with_findings: Vec<Node<'db>>,
}

/// Everything that `start` leads to, a level at a time. `warm` works in parallel, so that `next` finds its answers cached.
pub(super) fn explore<K, I>(start: K, warm: impl Fn(Vec<K>), next: impl Fn(K) -> I) -> Vec<K>
where
    K: Clone + Eq + std::hash::Hash + Send,
    I: Iterator<Item = K>,
{
    let (mut found, mut seen, mut explored) = (vec![start.clone()], FxHashSet::from_iter([start]), 0);
    while explored < found.len() {
        let level = found[explored..].to_vec();
        explored = found.len();
        warm(level.clone());
        found.extend(level.into_iter().flat_map(&next).filter(|key| seen.insert(key.clone())));
    }
    found
}

/// Loads every layer that a root reaches, and makes sure that they can be lowered.
pub(crate) fn load(db: &Database, folder: File) -> Result<Layer<'_>, Faults> {
    load_instance(db, values::root(db, folder)?)
}

/// As [`load`], for a root whose values are settled.
pub(crate) fn load_instance(db: &Database, root: Instance) -> Result<Layer<'_>, Faults> {
    if !rebuild::is_loaded(db, &root) {
        load_all(db, &root);
        import_check::check(db, &root)?;
    }
    Ok(Layer::root(db, &loaded(db, &root).as_ref()?.home, root))
}

fn load_all(db: &Database, root: &Instance) {
    // With parameters, a cycle of imports can give new layers without end. The check of imports says so.
    let (work, depth) = (Meter::new(limits::EXPRESSION_WORK, Span::NONE), Cell::new(0));
    let load_one = |db: &Database, layer: Instance| {
        if work.check().is_ok() {
            let made = instantiated(db, &layer);
            _ = work.add(made.work);
            // A layer that imports nothing is in no cycle, so its summary need not wait for that check.
            if made.layer.as_ref().is_ok_and(|it| it.steps.iter().all(|step| step.layers().next().is_none())) {
                summary(db, layer);
            }
        }
    };
    let imports = |layer: Instance| {
        let goes_on = work.check().is_ok() && limits::IMPORT_DEPTH.allows(depth.get());
        let steps = goes_on.then(|| loaded(db, layer)).into_iter().flatten().flat_map(|layer| &layer.steps);
        steps.flat_map(|step| step.layers()).map(Instance::from)
    };
    let warm = |level: Vec<Instance>| {
        // Of many layers, only the first would be loaded alone.
        const FEW: usize = 16;
        depth.update(|depth| depth + 1);
        match (2..=FEW).contains(&level.len()) && level.iter().any(|layer| may_fetch(db, layer.folder)) {
            true => db.shared().threads.each_heavy(db, level, load_one),
            false => db.shared().threads.each(db, level, load_one),
        }
    };
    explore(root.clone(), warm, imports);
}

/// Lowers every layer that a root reaches, as far as the budget goes.
fn lower_all<'db>(db: &'db Database, root: Layer<'db>, budget: &Budget) -> Vec<Layer<'db>> {
    let affordable = |db: &Database| budget.check(db).is_ok();
    let lower = |db: &Database, layer| {
        if affordable(db) {
            budget.charge(jobs(db, layer).cost);
        }
    };
    let inner = |layer| affordable(db).then(|| &jobs(db, layer).inner).into_iter().flatten().copied();
    explore(root, |level| db.shared().threads.each(db, level, lower), inner)
}

/// The layers' jobs, each with its weight. An edge leads to a job that must wait.
fn graph<'db>(db: &'db Database, layers: &[Layer<'db>]) -> DiGraph<(Job<'db>, u64), ()> {
    let parts: FxHashMap<Layer, &Jobs> = layers.iter().map(|layer| (*layer, jobs(db, *layer))).collect();
    let (mut graph, mut runs) = (DiGraph::new(), FxHashMap::default());
    for &(job, weight) in layers.iter().flat_map(|layer| &parts[layer].all) {
        let index = graph.add_node((job, weight));
        if let Job::Run(node) = job {
            runs.insert(node, index);
        }
    }
    let mut first = 0;
    for part in layers.iter().map(|layer| parts[layer]) {
        for &(wait, later) in &part.waits {
            let mut follow = |earlier| _ = graph.add_edge(earlier, NodeIndex::new(first + later), ());
            match wait {
                Wait::Job(index) => follow(NodeIndex::new(first + index)),
                Wait::Node(node) => follow(runs[&node]),
                Wait::Layer(layer) => parts[&layer].exit.iter().for_each(|node| follow(runs[node])),
            }
        }
        first += part.all.len();
    }
    graph
}

impl<'db> Schedule<'db> {
    pub fn new(db: &'db Database, root: Layer<'db>) -> Result<Schedule<'db>, Faults> {
        let budget = Budget::new(root.instance(db));
        let layers = match rebuild::reached(db, root) {
            Some(reached) => {
                budget.charge(reached.cost);
                reached.all.clone()
            }
            None => lower_all(db, root, &budget),
        };
        budget.check(db)?;
        if db.shared().recorder.is_enabled() {
            count_uses(db, root, &layers);
        }
        Ok(Schedule { root, layers, budget, with_findings: Vec::new() })
    }

    /// Fails only if the budget runs out. Any other fault is in the result of its step.
    pub fn run(&mut self, db: &'db Database) -> Result<(), Faults> {
        self.with_findings = rebuild::run(db, self.root).map_or_else(|| self.run_jobs(db), Ok)?;
        rebuild::note_run(db, self.root, self.layers.len());
        Ok(())
    }

    /// Returns the nodes that found something.
    fn run_jobs(&self, db: &'db Database) -> Result<Vec<Node<'db>>, Faults> {
        let graph = &graph(db, &self.layers);
        let waiting: Vec<u32> =
            graph.node_indices().map(|job| graph.neighbors_directed(job, Incoming).count() as u32).collect();
        let weigh = |job: NodeIndex| (job, graph[job].1);
        let mut ready: Vec<_> = graph.node_indices().rev().filter(|job| waiting[job.index()] == 0).map(weigh).collect();
        // The last is taken first. The longest jobs should be, so that none is left to run alone at the end.
        ready.sort_by_key(|(_, weight)| weight / LARGE_FILE);
        let waiting = waiting.into_iter().map(AtomicU32::new).collect();
        let readers = |job| AtomicU32::new(graph.neighbors(job).count() as u32);
        let releases = self.root.context(db).purpose == Purpose::Print;
        let unread = releases.then(|| graph.node_indices().map(readers).collect());
        let progress = Progress { graph, budget: &self.budget, waiting, unread, with_findings: Mutex::default() };
        db.shared().threads.drain(&progress, db, ready);
        self.budget.check(db)?;
        Ok(progress.with_findings.into_inner().into_values().collect())
    }

    /// The same root, run again for another purpose.
    pub fn again_for(&self, db: &'db Database, purpose: Purpose) -> Result<Schedule<'db>, Faults> {
        let mut schedule = Schedule::new(db, self.root.for_purpose(db, purpose))?;
        schedule.run(db).map(|()| schedule)
    }

    /// Whether two branches with steps in common are joined anywhere.
    pub fn has_joins(&self, db: &'db Database) -> bool {
        self.nodes(db).any(|node| node.task(db).site().is_none())
    }

    /// The nodes that run, in a fixed order.
    pub fn nodes(&self, db: &'db Database) -> impl Iterator<Item = Node<'db>> {
        self.layers.iter().flat_map(|layer| plan(db, *layer)).flat_map(|plan| &plan.nodes).copied()
    }

    /// What the steps found that is no error, in a fixed order.
    pub fn findings(&self, db: &'db Database) -> impl Iterator<Item = &'db Fault> {
        self.with_findings.iter().flat_map(|node| outcome(db, *node).iter().flat_map(|outcome| &outcome.findings))
    }
}

fn count_uses<'db>(db: &'db Database, root: Layer<'db>, layers: &[Layer<'db>]) {
    let steps = |layer| plan(db, layer).iter().flat_map(|plan| &plan.steps).map(|node| node.task(db));
    let imported = layers.iter().flat_map(|layer| steps(*layer)).flat_map(|task| task.layers().iter().copied());
    for site in imported.chain([root]).flat_map(steps).filter_map(Task::site) {
        db.shared().recorder.used(site.step.span, &site.step.name);
    }
}

struct Progress<'a, 'db> {
    graph: &'a DiGraph<(Job<'db>, u64), ()>,
    budget: &'a Budget,
    /// How many inputs each job still waits for.
    waiting: Vec<AtomicU32>,
    /// How many jobs have yet to read each one's result, if that is then to be freed.
    unread: Option<Vec<AtomicU32>>,
    with_findings: Mutex<BTreeMap<NodeIndex, Node<'db>>>,
}

impl Progress<'_, '_> {
    /// Hands a transform or import the result that it alone has yet to read. They read it once, as an include does not.
    fn offer_inputs(&self, db: &Database, node: Node, job: NodeIndex) {
        let (Some(unread), Task::Step { role: Role::Transform(_) | Role::Import(_), .. }) =
            (&self.unread, node.task(db))
        else {
            return;
        };
        for input in self.graph.neighbors_directed(job, Incoming) {
            if let (1, Job::Run(node)) = (unread[input.index()].load(Ordering::Acquire), self.graph[input].0) {
                outcome(db, node).iter().for_each(|outcome| outcome.flow.expect_last_read());
            }
        }
    }

    /// Frees the results that `job` was the last to read. The root's last steps have no job to read them, and so stay.
    fn release_inputs(&self, db: &Database, job: NodeIndex) {
        let Some(unread) = &self.unread else { return };
        for input in self.graph.neighbors_directed(job, Incoming) {
            if let (1, Job::Run(node)) = (unread[input.index()].fetch_sub(1, Ordering::AcqRel), self.graph[input].0) {
                outcome(db, node).iter().for_each(|outcome| outcome.flow.release());
            }
        }
    }
}

impl Tasks for Progress<'_, '_> {
    type Handle = Database;
    type Task = (NodeIndex, u64);

    fn run(&self, db: &Database, (job, _): Self::Task, ready: &mut Vec<Self::Task>) {
        if self.budget.check(db).is_err() {
            return;
        }
        match self.graph[job].0 {
            Job::Parse(file) => _ = parsed_file(db, file),
            Job::Prepare(node) => _ = action(db, node),
            Job::Run(node) => {
                self.offer_inputs(db, node, job);
                let outcome = outcome(db, node).as_ref();
                self.budget.charge(outcome.map_or(0, |outcome| outcome.cost));
                if outcome.is_ok_and(|outcome| !outcome.findings.is_empty()) {
                    self.with_findings.lock().insert(job, node);
                }
            }
        }
        self.release_inputs(db, job);
        let is_ready = |later: &NodeIndex| self.waiting[later.index()].fetch_sub(1, Ordering::AcqRel) == 1;
        ready.extend(self.graph.neighbors(job).filter(is_ready).map(|later| (later, 0)));
    }

    fn is_heavy(&self, (_, weight): &Self::Task) -> bool {
        *weight >= MANY_BYTES as u64
    }
}
