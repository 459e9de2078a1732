//! Decides what runs when. The queries would give the same results if the root's were simply asked for; this asks for
//! them from the bottom up, on as many threads as are ready, and holds no results of its own.

use std::sync::atomic::{AtomicU32, Ordering};

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::{action, outcome, survey};
use crate::db::{Database, Db, File};
use crate::diagnostic::{Fault, Faults};
use crate::files::{LARGE_FILE, parsed_file};
use crate::load::{Work, loaded, may_fetch};
use crate::lower::{Layer, Node, Role, Task, plan};
use crate::manifest::{Operation, Scope};
use crate::threads::Tasks;

/// The graph of one build: each layer's steps once, however often the layer is imported.
pub(crate) struct Schedule<'db> {
    pub root: Layer<'db>,
    graph: DiGraph<Job<'db>, ()>,
    budget: Budget,
}

#[derive(Clone, Copy)]
enum Job<'db> {
    Parse(File),
    Prepare(Node<'db>),
    Run(Node<'db>),
}

/// Everything that `start` leads to, a level at a time. `warm` works in parallel, so that `next` finds its answers cached.
fn explore<K, I>(start: K, warm: impl Fn(Vec<K>), next: impl Fn(K) -> I) -> Vec<K>
where
    K: Copy + Eq + std::hash::Hash + Send,
    I: Iterator<Item = K>,
{
    let (mut found, mut seen, mut explored) = (vec![start], FxHashSet::from_iter([start]), 0);
    while explored < found.len() {
        let level = found[explored..].to_vec();
        explored = found.len();
        warm(level.clone());
        found.extend(level.into_iter().flat_map(&next).filter(|key| seen.insert(*key)));
    }
    found
}

/// Loads every layer that a root reaches, and makes sure that they can be lowered.
pub(crate) fn load(db: &Database, folder: File) -> Result<Layer<'_>, Faults> {
    let imports = |folder| {
        let steps = loaded(db, folder).iter().flat_map(|layer| &layer.steps);
        steps.flat_map(|step| step.layers()).map(|entry| entry.file)
    };
    let warm = |level: Vec<File>| {
        // Of many layers, only the first would be loaded alone.
        const FEW: usize = 16;
        let (threads, work) = (&db.shared().threads, |db: &Database, folder| _ = loaded(db, folder));
        match (2..=FEW).contains(&level.len()) && level.iter().any(|folder| may_fetch(db, *folder)) {
            true => threads.each_heavy(db, level, work),
            false => threads.each(db, level, work),
        }
    };
    explore(folder, warm, imports);
    survey::check(db, folder)?;
    Ok(Layer::root(db, &loaded(db, folder).as_ref()?.home))
}

impl<'db> Schedule<'db> {
    pub fn new(db: &'db Database, root: Layer<'db>) -> Result<Schedule<'db>, Faults> {
        let budget = Budget::new(root.folder(db));
        let affordable = |db: &Database| budget.check(db).is_ok();
        let lower = |db: &Database, layer| {
            if affordable(db) {
                plan(db, layer).iter().for_each(|plan| budget.charge_plan(plan));
            }
        };
        let inner = |layer| {
            let steps = affordable(db).then(|| plan(db, layer)).into_iter().flatten().flat_map(|plan| &plan.steps);
            steps.flat_map(|node| node.task(db).layers()).copied()
        };
        let layers = explore(root, |level| db.shared().threads.each(db, level, lower), inner);
        budget.check(db)?;
        let plans = || layers.iter().filter_map(|layer| plan(db, *layer).as_ref().ok());
        let mut graph = DiGraph::new();
        let nodes = plans().flat_map(|plan| &plan.nodes);
        let runs: FxHashMap<Node, NodeIndex> = nodes.map(|&node| (node, graph.add_node(Job::Run(node)))).collect();
        let mut schedule = Schedule { root, graph, budget };
        for plan in plans() {
            plan.nodes.iter().for_each(|node| schedule.connect(db, *node, Some(runs[node]), &runs));
            let steps = plan.order.graph.node_weights().zip(&plan.steps);
            let global = steps.filter(|(placed, _)| placed.scope == Scope::Global && !placed.skip);
            global.for_each(|(_, node)| schedule.connect(db, *node, None, &runs));
        }
        if db.shared().recorder.is_enabled() {
            count_uses(db, root, &layers);
        }
        Ok(schedule)
    }

    /// Adds the edges into a node, and the jobs that can be done for it ahead of its inputs.
    fn connect(
        &mut self,
        db: &'db Database,
        node: Node<'db>,
        run: Option<NodeIndex>,
        runs: &FxHashMap<Node<'db>, NodeIndex>,
    ) {
        let (graph, task) = (&mut self.graph, node.task(db));
        let mut ahead = |job| {
            let index = graph.add_node(job);
            run.map(|run| graph.add_edge(index, run, ()));
            index
        };
        let mut takes_layers = run;
        if let Task::Step { site, role, .. } = task {
            match (role, &site.step.work) {
                (Role::Read, Work::Read(entries)) if entries.len() > 1 => {
                    entries.iter().for_each(|entry| _ = ahead(Job::Parse(entry.file)));
                }
                (Role::Transform(layers), _)
                    if run.is_none() || !layers.is_empty() || renders(&site.step.declared.operation) =>
                {
                    takes_layers = Some(ahead(Job::Prepare(node)));
                }
                _ => {}
            }
        }
        let layers = task.layers().iter();
        let exits = layers.flat_map(|layer| {
            plan(db, *layer).iter().flat_map(|plan| plan.exit.nodes.iter().copied()).chain(layer.input(db))
        });
        for (earlier, later) in exits.map(|exit| (exit, takes_layers)).chain(task.inputs().map(|input| (input, run))) {
            later.map(|later| graph.add_edge(runs[&earlier], later, ()));
        }
    }

    /// Fails only if the budget runs out. Any other fault is in the result of its step.
    pub fn run(&self, db: &'db Database) -> Result<(), Faults> {
        let waiting: Vec<u32> =
            self.graph.node_indices().map(|job| self.graph.neighbors_directed(job, Incoming).count() as u32).collect();
        let weigh = |job: NodeIndex| (job, weight(db, self.graph[job]));
        let mut ready: Vec<_> =
            self.graph.node_indices().rev().filter(|job| waiting[job.index()] == 0).map(weigh).collect();
        // The last is taken first. The longest jobs should be, so that none is left to run alone at the end.
        ready.sort_by_key(|(_, weight)| weight / LARGE_FILE);
        let progress = Progress {
            graph: &self.graph,
            budget: &self.budget,
            waiting: waiting.into_iter().map(AtomicU32::new).collect(),
        };
        db.shared().threads.drain(&progress, db, ready);
        Ok(self.budget.check(db)?)
    }

    /// What the steps found that is no error, in a fixed order.
    pub fn findings(&self, db: &'db Database) -> impl Iterator<Item = &'db Fault> {
        self.nodes().flat_map(|node| outcome(db, node).iter().flat_map(|outcome| &outcome.findings))
    }

    /// What runs before the build finishes, in a fixed order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'db>> {
        self.graph.node_weights().filter_map(|job| if let Job::Run(node) = job { Some(*node) } else { None })
    }
}

/// Whether preparing the operation makes resources, and so is worth doing ahead.
fn renders(operation: &Operation) -> bool {
    use Operation::{ConfigMapGenerator, Generators, HelmCharts, SecretGenerator};
    matches!(operation, ConfigMapGenerator(_) | SecretGenerator(_) | HelmCharts(_) | Generators(_))
}

/// Roughly how many bytes a job has to read. Running another program outweighs any file.
fn weight(db: &Database, job: Job) -> u64 {
    let (Job::Prepare(node) | Job::Run(node)) = job else {
        return if let Job::Parse(file) = job { file.size(db) } else { 0 };
    };
    let Some(site) = node.task(db).site() else { return 0 };
    match (&site.step.work, &site.step.declared.operation) {
        (Work::Read(entries), _) => entries.iter().map(|entry| entry.file.size(db)).sum(),
        (_, Operation::HelmCharts(_) | Operation::Generators(_)) => u64::MAX,
        _ => 0,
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
    graph: &'a DiGraph<Job<'db>, ()>,
    budget: &'a Budget,
    /// How many inputs each job still waits for.
    waiting: Vec<AtomicU32>,
}

impl Tasks for Progress<'_, '_> {
    type Handle = Database;
    type Task = (NodeIndex, u64);

    fn run(&self, db: &Database, (job, _): Self::Task, ready: &mut Vec<Self::Task>) {
        if self.budget.check(db).is_err() {
            return;
        }
        match self.graph[job] {
            Job::Parse(file) => _ = parsed_file(db, file),
            Job::Prepare(node) => _ = action(db, node),
            Job::Run(node) => {
                outcome(db, node).iter().for_each(|outcome| self.budget.charge_run(node.task(db), outcome))
            }
        }
        let is_ready = |later: &NodeIndex| self.waiting[later.index()].fetch_sub(1, Ordering::AcqRel) == 1;
        ready.extend(self.graph.neighbors(job).filter(is_ready).map(|later| (later, 0)));
    }

    fn is_heavy(&self, (_, weight): &Self::Task) -> bool {
        *weight >= 4 * LARGE_FILE
    }
}
