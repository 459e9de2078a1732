//! The queries that evaluate the graph. A node's result depends on its task, its inputs and the files that it reads.
//!
//! [`schedule`] asks for each node after its inputs, so a query here finds those cached and never recurses deeply.

mod budget;
mod flow;
mod jobs;
mod layer_pool;
pub(crate) mod schedule;
mod survey;

use std::sync::Arc;

use ecow::{EcoString, eco_format};
use rustc_hash::{FxHashMap, FxHashSet};

use self::flow::Flow;
use self::layer_pool::LayerPool;
use crate::code::Code;
use crate::db::Db;
use crate::diagnostic::{Fault, Faults};
use crate::files;
use crate::finish::global::{Branch, Deferred, GlobalStep};
use crate::finish::{self, Finished, LastBuild, Stage};
use crate::load::Work;
use crate::lower::{Inputs, Layer, Node, Plan, Role, Site, Task, plan};
use crate::manifest::Scope;
use crate::options::Purpose;
use crate::output::Document;
use crate::prepare::{self, configuration};
use crate::resource::{Audit, Author, Identity, Resource, Stamp, check_distinct};
use crate::reuse::Reuse;
use crate::transform::probe::Probe;
use crate::transform::{Action, Canvas, Tools};

/// What a node yields.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub flow: Flow,
    pub findings: Vec<Fault>,
    /// The global steps of the layer that the node imports or includes.
    deferred: Option<Arc<Deferred>>,
    /// Roughly how many bytes the result takes.
    cost: u64,
}

/// The whole build of a root. Rerun when any step of it yields something new.
#[salsa::tracked(no_eq)]
pub(crate) fn built<'db>(db: &'db dyn Db, root: Layer<'db>) -> Result<Finished, Faults> {
    let plan = plan(db, root).as_ref()?;
    let Outcome { flow, deferred, .. } = exit(db, plan)?;
    check_distinct(flow.resources.iter())?;
    let stage = stage(db, plan, &flow)?;
    let Flow { resources, vars, has_bindings, .. } = flow;
    let input = finish::Input { resources, vars, has_bindings };
    let finish = || finish::build(&stage, input, deferred.as_deref(), &plan.home.settings, &last_build(db, root).0);
    db.shared().recorder.run(stage.span, "(finish)", finish)
}

/// What finishing and printing keep from one build of a root to the next. Starts afresh when the root's plan does.
#[salsa::tracked(no_eq)]
pub(crate) fn last_build<'db>(db: &'db dyn Db, root: Layer<'db>) -> (LastBuild, Reuse<Document>) {
    _ = plan(db, root);
    Default::default()
}

/// The record of a check, if the database is for one. It has no inputs, so there is one for all the roots.
pub(crate) fn probe(db: &dyn Db) -> Option<&Probe> {
    #[salsa::tracked(no_eq)]
    fn shared_probe(_db: &dyn Db) -> Probe {
        Probe::default()
    }
    (db.shared().options.purpose == Purpose::Check).then(|| shared_probe(db))
}

/// Rerun when the step changes, or a file that it names. A step's input plays no part.
#[salsa::tracked(no_eq)]
pub(crate) fn action<'db>(db: &'db dyn Db, node: Node<'db>) -> Result<Arc<Action>, Faults> {
    let Task::Step { site, role, .. } = node.task(db) else { return Ok(Arc::default()) };
    let plugins = if let Role::Transform(layers) = role { layers.as_slice() } else { &[] };
    let build = |(layer, entry): (&Layer<'db>, &crate::load::Entry)| {
        sealed(db, *layer).map(|outcome| outcome.flow.resources).map_err(|faults| faults.through(entry.written.span))
    };
    let built = Faults::gather(plugins.iter().zip(site.step.plugin_folders()).map(build))?;
    let prepared = db.shared().recorder.time(site.step.span, &site.step.name, || prepare::action(db, site, &built));
    Ok(Arc::new(prepared?))
}

/// Rerun when the node's task, its action or one of its inputs changes.
#[salsa::tracked(no_eq)]
pub(crate) fn outcome<'db>(db: &'db dyn Db, node: Node<'db>) -> Result<Outcome, Faults> {
    let task = node.task(db);
    let outcome = match task {
        Task::Step { site, inputs, role: Role::Enter } => Evaluation::new(db, node, site).enter(inputs),
        Task::Step { site, inputs, role } => db
            .shared()
            .recorder
            .run(site.step.span, &site.step.name, || Evaluation::new(db, node, site).run(inputs, role)),
        Task::Merge { base, left, right, context } => {
            let [base, left, right] = Faults::gather([base, left, right].map(|inputs| gather(db, inputs)))?
                .try_into()
                .expect("three inputs give three flows");
            let flow = flow::merge(configuration::schema(db, context)?, &base, left, right)?;
            Ok(Outcome { flow, ..Outcome::default() })
        }
    }?;
    Ok(Outcome { cost: outcome.cost + budget::of_result(task, &outcome), ..outcome })
}

fn gather<'db>(db: &'db dyn Db, inputs: &Inputs<'db>) -> Result<Flow, Faults> {
    let outcomes = Faults::gather(inputs.nodes.iter().map(|node| outcome(db, *node).as_ref()))?;
    Ok(flow::concatenate(outcomes.iter().map(|outcome| &outcome.flow), inputs.ranks.as_deref())?)
}

/// What a layer leaves when its layer steps have run.
fn exit<'db>(db: &'db dyn Db, plan: &Plan<'db>) -> Result<Outcome, Faults> {
    let mut flow = gather(db, &plan.exit)?;
    flow.configure(db, &plan.home)?;
    configuration::schema(db, &plan.context)?;
    let (mut deferred, mut own) = (Deferred::default(), Vec::new());
    for (placed, &node) in plan.order.graph.node_weights().zip(&plan.steps).filter(|(placed, _)| !placed.skip) {
        let stamp = || node.task(db).site().expect("a step's node has a site").stamp();
        if placed.scope == Scope::Global {
            own.push(action(db, node).clone().map(|action| GlobalStep::new(stamp(), action)));
        } else if placed.step.inner().is_some()
            && let Some(inner) = &outcome(db, node).as_ref()?.deferred
        {
            match placed.step.work {
                Work::Import(_) => deferred.branches.push(Branch::new(stamp(), inner.clone())),
                _ => deferred.extend(inner),
            }
        }
    }
    deferred.steps.extend(Faults::gather(own)?);
    Ok(Outcome { flow, findings: Vec::new(), deferred: (!deferred.is_empty()).then(|| Arc::new(deferred)), cost: 0 })
}

/// What a layer leaves when its global steps have run too, as if it were the root.
fn sealed<'db>(db: &'db dyn Db, layer: Layer<'db>) -> Result<Outcome, Faults> {
    let plan = plan(db, layer).as_ref()?;
    let mut outcome = exit(db, plan)?;
    if let Some(deferred) = outcome.deferred.take() {
        let stage = stage(db, plan, &outcome.flow)?;
        outcome.findings = finish::run_global_steps(&stage, &mut outcome.flow.resources, Some(&deferred))?;
        outcome.flow.has_bindings = true;
    }
    Ok(outcome)
}

fn stage<'db>(db: &'db dyn Db, plan: &Plan<'db>, flow: &Flow) -> Result<Stage<'db>, Faults> {
    let shared = db.shared();
    let (schema, config) = (configuration::schema(db, &plan.context)?, flow.config.clone().unwrap_or_default());
    Ok(Stage {
        schema,
        config,
        threads: &shared.threads,
        options: &shared.options,
        runner: shared,
        probe: probe(db),
        span: plan.home.span(db),
    })
}

/// One run of one step.
struct Evaluation<'a, 'db> {
    db: &'db dyn Db,
    node: Node<'db>,
    site: &'a Site,
    stamp: Arc<Stamp>,
}

impl<'a, 'db> Evaluation<'a, 'db> {
    fn new(db: &'db dyn Db, node: Node<'db>, site: &'a Site) -> Self {
        Evaluation { db, node, site, stamp: Arc::new(site.stamp()) }
    }

    fn author(&self) -> Result<Author<'_>, Faults> {
        Ok(Author { stamp: &self.stamp, schema: configuration::schema(self.db, &self.site.context)? })
    }

    fn run(&self, inputs: &Inputs<'db>, role: &Role<'db>) -> Result<Outcome, Faults> {
        let passing = |flow| Outcome { flow, ..Outcome::default() };
        match role {
            Role::Read => self.select(self.read()?),
            Role::Import(layer) => self.select(self.import(*layer)?),
            Role::Include(layer) => self.include(inputs, *layer),
            Role::Transform(_) => self.transform(inputs),
            Role::Enter | Role::Skip => gather(self.db, inputs).map(passing),
        }
    }

    fn read(&self) -> Result<Outcome, Faults> {
        let Work::Read(entries) = &self.site.step.work else { return Ok(Outcome::default()) };
        let parse = |entry: &crate::load::Entry| {
            files::parsed_file(self.db, entry.file).as_ref().map_err(|fault| fault.clone().or_at(entry.written.span))
        };
        let (files, author) = (Faults::gather(entries.iter().map(parse))?, self.author()?);
        let count = files.iter().map(|documents| documents.len()).sum();
        crate::limits::RESOURCES.check(count as u64, self.site.step.span)?;
        let mut resources = Vec::with_capacity(count);
        for (entry, documents) in entries.iter().zip(files) {
            let origin =
                self.site.context.path_to(&entry.written).map(|path| Audit::starting_at(prepare::file_credit(&path)));
            for document in documents {
                let identity = Identity { route: self.site.path.clone(), ordinal: resources.len() as u32 };
                let mut resource = Resource::new(author, document.clone(), identity);
                if origin.is_some() {
                    resource.draft(author).start_audit(origin.clone())?;
                }
                resources.push(resource);
            }
        }
        check_distinct(resources.iter())?;
        let findings = entries.iter().filter_map(|entry| files::lost_documents(self.db, entry.file)).collect();
        Ok(Outcome { flow: Flow { resources, ..Flow::default() }, findings, ..Outcome::default() })
    }

    fn import(&self, layer: Layer<'db>) -> Result<Outcome, Faults> {
        let inner = match self.site.step.declared.controls.sealed {
            true => sealed(self.db, layer),
            false => plan(self.db, layer).as_ref().map_err(Faults::from).and_then(|plan| exit(self.db, plan)),
        };
        let mut outcome = inner.and_then(Outcome::handed_up).map_err(|faults| faults.through(self.site.step.span))?;
        let author = self.author()?;
        let mut last: (EcoString, EcoString) = Default::default();
        for resource in &mut outcome.flow.resources {
            if resource.identity.route != last.0 {
                last = (resource.identity.route.clone(), eco_format!("{}/{}", self.site.path, resource.identity.route));
            }
            resource.draft(author).identity.route = last.1.clone();
        }
        outcome.flow.removed.clear();
        Ok(outcome)
    }

    fn enter(&self, inputs: &Inputs<'db>) -> Result<Outcome, Faults> {
        let mut flow = gather(self.db, inputs)?;
        flow.configure(self.db, &self.site.layer)?;
        self.select(Outcome { flow, ..Outcome::default() })
    }

    fn include(&self, inputs: &Inputs<'db>, layer: Layer<'db>) -> Result<Outcome, Faults> {
        let entered = layer.input(self.db).map(|node| outcome(self.db, node).as_ref()).transpose()?;
        let inner = plan(self.db, layer).as_ref().map_err(Faults::from).and_then(|plan| exit(self.db, plan));
        let mut outcome = inner.and_then(Outcome::handed_up).map_err(|faults| faults.through(self.site.step.span))?;
        outcome.flow.configured_for = Some(self.site.layer.folder);
        if self.is_selective() && outcome.deferred.is_some() {
            let message = format!("`only` and `except` cannot limit the global steps of `{}`", self.site.step.name);
            let fault = Fault::new(Code::InvalidOrder, self.site.step.span, message);
            return Err(fault.hint("narrow those steps themselves, with an override's `patch`").into());
        }
        if let Some(deferred) = &mut outcome.deferred {
            let routes = outcome.flow.resources.iter().map(|resource| resource.identity.route.clone()).collect();
            Arc::make_mut(deferred).enclose(Arc::new(routes), self.site.step.span);
        }
        if let Some(entered) = entered.filter(|_| self.is_selective()) {
            // What `only` and `except` held back returns to its place.
            let given: FxHashSet<&Identity> =
                entered.flow.resources.iter().map(|resource| &resource.identity).collect();
            let results = std::mem::take(&mut outcome.flow.resources);
            let by_identity: FxHashMap<&Identity, &Resource> = results.iter().map(|new| (&new.identity, new)).collect();
            let resources = &mut outcome.flow.resources;
            for old in gather(self.db, inputs)?.resources {
                resources.extend(if given.contains(&old.identity) {
                    by_identity.get(&old.identity).copied().cloned()
                } else {
                    Some(old)
                });
            }
            resources.extend(results.iter().filter(|new| !given.contains(&new.identity)).cloned());
        }
        Ok(outcome)
    }

    fn is_selective(&self) -> bool {
        let controls = &self.site.step.declared.controls;
        controls.only.is_some() || !controls.except.is_empty()
    }

    /// Keeps what `only` and `except` allow.
    fn select(&self, mut outcome: Outcome) -> Result<Outcome, Faults> {
        if self.is_selective() {
            let action = action(self.db, self.node).as_ref()?;
            let mut pool = LayerPool::new(outcome.flow.resources, &self.db.shared().threads);
            let config = outcome.flow.config.clone().unwrap_or_default();
            let mut canvas = Canvas::new(&mut pool, self.tools(&config)?);
            action.apply(&mut canvas)?;
            outcome.flow.resources = canvas.snapshot();
            outcome.findings.append(&mut canvas.findings);
        }
        Ok(outcome)
    }

    fn tools<'t>(&'t self, config: &'t crate::kubernetes::config::Config) -> Result<Tools<'t>, Faults> {
        let shared = self.db.shared();
        Ok(Tools { author: self.author()?, config, options: &shared.options, runner: shared, probe: probe(self.db) })
    }

    fn transform(&self, inputs: &Inputs<'db>) -> Result<Outcome, Faults> {
        let (db, site) = (self.db, self.site);
        let (mut flow, action) = match (gather(db, inputs), action(db, self.node)) {
            (Ok(flow), Ok(action)) => (flow, action),
            (flow, action) => {
                let mut faults = flow.err().unwrap_or_default();
                faults.absorb(action.as_ref().err().cloned().unwrap_or_default());
                return Err(faults);
            }
        };
        flow.configure(db, &site.layer)?;
        // A step that an importer put here also has its own layer's field specs, but does not pass them on.
        let config = match site.lifted.is_empty() {
            true => flow.config.clone().unwrap_or_default(),
            false => configuration::with_layer(db, flow.config.as_ref(), &site.step.home)?,
        };
        let mut pool = LayerPool::new(std::mem::take(&mut flow.resources), &db.shared().threads);
        let mut canvas = Canvas::new(&mut pool, self.tools(&config)?);
        action.apply(&mut canvas)?;
        let cost = canvas.cost();
        let Canvas { vars, findings, .. } = canvas;
        flow.declare(&vars)?;
        flow.removed.extend(pool.removed.drain(..).map(|identity| (identity, self.stamp.clone())));
        flow.resources = pool.into_resources();
        Ok(Outcome { flow, findings, deferred: None, cost })
    }
}

impl Outcome {
    /// The outcome as an importer or includer takes it over.
    fn handed_up(mut self) -> Result<Outcome, Faults> {
        check_distinct(self.flow.resources.iter())?;
        self.flow.config = self.flow.config.map(|config| config.handed_up()).transpose()?;
        self.flow.configured_for = None;
        Ok(self)
    }
}
