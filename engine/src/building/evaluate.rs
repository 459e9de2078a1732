//! The queries that evaluate the graph. A node's result depends on its task, its inputs and the files that it reads.
//!
//! [`schedule`] asks for each node after its inputs, so a query here finds those cached and never recurses deeply.

mod budget;
mod flow;
mod gather;
mod held;
mod import_check;
mod jobs;
mod layer_resources;
mod part;
mod rebuild;
mod resource_list;
pub(crate) mod schedule;
mod step;

use std::sync::Arc;

use parking_lot::Mutex;

use self::flow::Flow;
use self::gather::gather;
use self::held::{Held, Reads};
use self::layer_resources::LastRun;
use self::step::Evaluation;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::building::finish::global::{Branch, Deferred, GlobalStep};
use crate::building::finish::{self, Finished, LastBuild, Stage};
use crate::building::lower::{Layer, Merge, Node, Plan, Role, Task, plan, shared};
use crate::building::output::Document;
use crate::building::reuse::Reuse;
use crate::building::{configuration, prepare};
use crate::manifest::Scope;
use crate::manifest::load::Work;
use crate::outside::db::Db;
use crate::step::match_log::MatchLog;
use crate::step::{Action, Purpose};

/// What a node yields.
#[derive(Debug, Default)]
pub(crate) struct Outcome<F = Flow> {
    pub flow: F,
    pub findings: Vec<Fault>,
    pub log: MatchLog,
    /// The global steps of the layer that the node imports or includes.
    deferred: Option<Arc<Deferred>>,
    /// Roughly how many bytes the result takes.
    cost: u64,
}

/// The whole build of a root. Rerun when any step of it yields something new.
#[salsa::tracked(no_eq)]
pub(crate) fn built<'db>(db: &'db dyn Db, root: Layer<'db>) -> Result<Finished, Faults> {
    finish_root(db, root)
}

/// As [`built`], with a result that is the caller's to use up.
pub(crate) fn finish_root<'db>(db: &'db dyn Db, root: Layer<'db>) -> Result<Finished, Faults> {
    let plan = plan(db, root).as_ref()?;
    let Outcome { flow, deferred, .. } = exit(db, plan)?;
    let mut stage = stage(db, plan, &flow)?;
    if deferred.is_none() {
        stage.keeps = stage.purpose.history();
    }
    plan.exit.nodes.iter().flat_map(|node| outcome(db, *node)).for_each(|outcome| outcome.flow.release());
    let Flow { resources, vars, has_bindings, .. } = flow;
    let last = &last_build(db, root).0;
    let resources = match last.input.is_off() {
        true => Arc::new(resources.into_vec()),
        false => last.input.list(resources.len(), resources.iter()),
    };
    let input = finish::Input { resources, vars, has_bindings };
    let finish = || finish::build(&stage, input, deferred.as_deref(), &plan.home.settings, last);
    let finished = db.shared().recorder.run(stage.span, finish::part::FINISH, finish)?;
    let Some(deployed) = plan.home.folder.deployed(db) else { return Ok(finished) };
    Ok(finish::deployed::finish(&finish::Stage { span: deployed.span, ..stage }, finished, deployed)?)
}

/// What finishing and printing keep from one build of a root to the next. Starts afresh when the root's plan does.
#[salsa::tracked(no_eq)]
pub(crate) fn last_build<'db>(db: &'db dyn Db, root: Layer<'db>) -> (LastBuild, Reuse<Document>) {
    _ = plan(db, root);
    if root.context(db).purpose == Purpose::Print { (LastBuild::off(), Reuse::off()) } else { Default::default() }
}

/// Rerun when the step changes, or a file that it names. A step's input plays no part.
#[salsa::tracked(no_eq)]
pub(crate) fn action<'db>(db: &'db dyn Db, node: Node<'db>) -> Result<Arc<Action>, Faults> {
    if let Some(shared) = shared::for_action(db, node) {
        return action(db, shared).clone();
    }
    let Task::Step { site, role, .. } = node.task(db) else { return Ok(Arc::default()) };
    let plugins = if let Role::Transform(layers) = role { layers.as_slice() } else { &[] };
    let build = |(layer, entry): (&Layer<'db>, &crate::step::listed::Entry)| {
        plugin_layer(db, *layer)
            .map(|outcome| outcome.flow.resources.to_vec())
            .map_err(|faults| faults.through(entry.written.span))
    };
    let built = Faults::gather(plugins.iter().zip(site.step.plugin_folders()).map(build))?;
    let prepared = db.shared().recorder.time(site.step.span, &site.step.name, || prepare::action(db, site, &built));
    Ok(Arc::new(prepared?))
}

/// What each pass of a step keeps from one run to the next. Starts afresh when the step's action does.
#[salsa::tracked(no_eq, returns(deref))]
fn last_run<'db>(db: &'db dyn Db, node: Node<'db>) -> Vec<LastRun> {
    action(db, node).iter().flat_map(|action| &action.passes).map(|_| LastRun::default()).collect()
}

/// Rerun when the node's task, its action or one of its inputs changes.
#[salsa::tracked(no_eq)]
pub(crate) fn outcome<'db>(db: &'db dyn Db, node: Node<'db>) -> Result<Outcome<Held>, Faults> {
    let task = node.task(db);
    let outcome = match task {
        Task::Step { site, inputs, role: Role::Enter } => Evaluation::new(db, node, site).enter(inputs),
        Task::Step { site, inputs, role } => db
            .shared()
            .recorder
            .run(site.step.span, &site.step.name, || Evaluation::new(db, node, site).run(inputs, role)),
        Task::Merge(merge) => {
            let Merge { base, left, right, context, options } = &**merge;
            let [base, left, right] = Faults::gather([base, left, right].map(|inputs| gather(db, inputs, *options)))?
                .try_into()
                .expect("three inputs give three flows");
            let flow = flow::merge(configuration::schema(db, context)?, *options, &base, left, right)?;
            Ok(Outcome { flow, ..Outcome::default() })
        }
    }?;
    let cost = outcome.cost + budget::of_result(task, &outcome);
    let Outcome { flow, findings, log, deferred, .. } = outcome;
    let (flow, log) = match task.site().is_some_and(|site| site.context.purpose == Purpose::Print) {
        true => (Held::UntilRead(Mutex::new(Some((Box::new(flow), Reads::Several)))), MatchLog::default()),
        false => (Held::ForGood(Box::new(flow)), log),
    };
    Ok(Outcome { flow, findings, log, deferred, cost })
}

/// What a layer leaves when its layer steps have run.
fn exit<'db>(db: &'db dyn Db, plan: &Plan<'db>) -> Result<Outcome, Faults> {
    let mut flow = gather(db, &plan.exit, plan.home.options)?;
    flow.configure(db, &plan.home)?;
    configuration::schema(db, &plan.context)?;
    let (mut deferred, mut own) = (Deferred::default(), Vec::new());
    for (placed, &node) in plan.placed().filter(|(placed, _)| !placed.skip) {
        let stamp = || node.task(db).site().expect("a step's node has a site").stamp();
        if placed.scope == Scope::Global {
            own.push(action(db, node).clone().map(|action| GlobalStep::new(stamp(), action)));
        } else if flow.has_deferred
            && placed.step.inner().is_some()
            && let Some(inner) = &outcome(db, node).as_ref()?.deferred
        {
            match placed.step.work {
                Work::Import(_) => deferred.branches.push(Branch::new(stamp(), inner.clone())),
                _ => deferred.extend(inner),
            }
        }
    }
    deferred.steps.extend(Faults::gather(own)?);
    flow.has_deferred |= !deferred.is_empty();
    Ok(Outcome { flow, deferred: (!deferred.is_empty()).then(|| Arc::new(deferred)), ..Outcome::default() })
}

/// What a layer leaves when its references are bound and its global steps have run, as if it were the root.
fn sealed<'db>(db: &'db dyn Db, layer: Layer<'db>) -> Result<Outcome, Faults> {
    let plan = plan(db, layer).as_ref()?;
    let mut outcome = exit(db, plan)?;
    let (stage, deferred) = (stage(db, plan, &outcome.flow)?, outcome.deferred.take());
    let mut resources = outcome.flow.resources.to_vec();
    (outcome.findings, outcome.log) = finish::run_global_steps(&stage, &mut resources, deferred.as_deref())?;
    outcome.flow.resources = finish::seal(&stage, &resources)?.into_iter().collect();
    outcome.flow.has_bindings = true;
    Ok(outcome)
}

/// What a layer that configures plugins leaves. kustomize does not follow the references in it, so it is sealed only if
/// it has global steps to run.
fn plugin_layer<'db>(db: &'db dyn Db, layer: Layer<'db>) -> Result<Outcome, Faults> {
    let outcome = exit(db, plan(db, layer).as_ref()?)?;
    if outcome.deferred.is_some() { sealed(db, layer) } else { Ok(outcome) }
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
        purpose: plan.context.purpose,
        keeps: plan.context.purpose.history_for_joins(),
        step_options: plan.home.options,
        span: plan.home.span(db),
    })
}
