//! Lowers a loaded layer to its part of the build's graph.
//!
//! A [`Layer`] is a folder together with all that its importer hands down. Importers that hand down the same share one
//! plan and one set of results. After this point nothing knows which front end a step came from.

mod adjust;
mod context;
mod joins;
pub(crate) mod order;
mod places;
pub(crate) mod routes;
mod search;
pub(crate) mod shared;

use std::cell::LazyCell;
use std::sync::Arc;

use ecow::{EcoString, eco_format};
use petgraph::graph::NodeIndex;

use self::joins::Joins;
use self::order::Order;
use self::search::Search;
use self::shared::SharedNodes;
use crate::basics::diagnostic::Faults;
use crate::decode::shapes::Text;
use crate::expression::Given;
use crate::manifest::Scope;
use crate::manifest::load::{Instance, Step, Work, loaded};
use crate::outside::db::{Db, File};
use crate::resource::Stamp;
use crate::step::Home;
use crate::step::listed::Entry;
use crate::step::{Purpose, StepOptions};

pub(crate) use self::adjust::{Adjustments, place};
pub(crate) use self::context::Context;
pub(crate) use self::joins::{Inputs, Ranks};

#[salsa::interned(debug)]
pub(crate) struct Layer<'db> {
    #[returns(copy)]
    pub folder: File,
    pub given: Given,
    pub context: Context,
    pub adjustments: Adjustments,
    /// What an included layer's steps run on.
    #[returns(copy)]
    pub input: Option<Node<'db>>,
    /// An included layer's path from the nearest imported one, with a final slash. An imported layer has none.
    pub prefix: EcoString,
}

/// A unit of evaluation. It keeps its identity, and so its cached result, while its key and task stay the same.
#[salsa::tracked(debug)]
pub(crate) struct Node<'db> {
    key: EcoString,
    #[tracked]
    pub task: Task<'db>,
}

#[derive(Clone, Debug, PartialEq, salsa::SalsaValue)]
pub(crate) enum Task<'db> {
    Step { site: Arc<Site>, inputs: Inputs<'db>, role: Role<'db> },
    Merge(Box<Merge<'db>>),
}

/// Joins two branches that have `base` in common.
#[derive(Clone, Debug, PartialEq, salsa::SalsaValue)]
pub(crate) struct Merge<'db> {
    pub base: Inputs<'db>,
    pub left: Inputs<'db>,
    pub right: Inputs<'db>,
    pub context: Context,
    pub options: StepOptions,
}

#[derive(Clone, Debug, PartialEq, salsa::SalsaValue)]
pub(crate) enum Role<'db> {
    Read,
    Import(Layer<'db>),
    /// Hands the step's input to the layer that it includes.
    Enter,
    Include(Layer<'db>),
    /// The layers are those that plugins' configurations are built from. A global step's node is only prepared.
    Transform(Vec<Layer<'db>>),
    Skip,
}

/// A step at the place where it runs.
#[derive(Debug, PartialEq)]
pub(crate) struct Site {
    pub step: Arc<Step>,
    /// From the nearest imported layer.
    pub path: EcoString,
    /// As [`Placed::lifted`].
    pub lifted: EcoString,
    /// The layer that the step runs in, which is not its home if an importer put it there.
    pub layer: Arc<Home>,
    pub context: Context,
    /// The values of the step's home, if preparing the step can depend on them.
    pub given: Given,
    /// Whether its layer has values, and the step uses none of them.
    pub is_shared: bool,
}

/// A step of a layer once overrides and insertions have had their say.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Placed {
    pub step: Arc<Step>,
    /// The step's own name, with one `^` in front for each import that it was put inside.
    pub name: EcoString,
    /// The path from the step's home layer to this one, with a final slash; empty at home.
    pub lifted: EcoString,
    /// The values of the step's home.
    pub given: Given,
    pub scope: Scope,
    /// Whether it is an include with `scope: global`, which is itself a layer step but defers its transforms.
    pub cascades: bool,
    pub skip: bool,
    /// Whether an importer's override has matched it.
    pub is_overridden: bool,
    pub after: Option<Vec<Text>>,
    pub before: Vec<Text>,
    /// What it hands down, if it imports or includes a layer.
    pub inner: Adjustments,
}

#[derive(Debug, salsa::SalsaValue)]
pub(crate) struct Plan<'db> {
    pub home: Arc<Home>,
    pub order: Order,
    /// The node of each step of `order`, by index.
    pub steps: Vec<Node<'db>>,
    /// Every node that takes part in the flow, each after its inputs.
    pub nodes: Vec<Node<'db>>,
    pub exit: Inputs<'db>,
    /// The context as the layer's last step leaves it.
    pub context: Context,
    /// How many visits ordering the steps took.
    pub visits: u64,
}

impl<'db> Layer<'db> {
    /// The same root, evaluated for another purpose. It shares the files that were read and parsed, but no step's result.
    pub fn for_purpose(self, db: &'db dyn Db, purpose: Purpose) -> Layer<'db> {
        let context = Context { purpose, ..self.context(db).clone() };
        Layer::new(db, self.folder(db), self.given(db).clone(), context, Adjustments::default(), None, EcoString::new())
    }

    pub fn root(db: &'db dyn Db, home: &Home, root: Instance) -> Layer<'db> {
        let context = Context::at_root(db, home, &root);
        Layer::new(db, root.folder, root.given, context, Adjustments::default(), None, EcoString::new())
    }

    pub fn instance(self, db: &'db dyn Db) -> Instance {
        Instance { folder: self.folder(db), given: self.given(db).clone() }
    }
}

impl<'db> Plan<'db> {
    /// Each step in running order, with its node.
    pub fn placed(&self) -> impl Iterator<Item = (&Placed, &Node<'db>)> {
        self.order.graph.node_weights().zip(&self.steps)
    }
}

impl Site {
    pub fn stamp(&self) -> Stamp {
        // The two differ for a transform only if an override has patched its operation.
        let span = if matches!(self.step.work, Work::Transform(_)) { self.step.declared.span } else { self.step.span };
        Stamp { path: self.path.clone(), operation: self.step.operation(), span, keeps: self.context.purpose.history() }
    }
}

impl<'db> Task<'db> {
    pub fn site(&self) -> Option<&Arc<Site>> {
        if let Task::Step { site, .. } = self { Some(site) } else { None }
    }

    /// The nodes of this layer, or of its includer, whose results the task takes.
    pub fn inputs(&self) -> impl Iterator<Item = Node<'db>> {
        let parts = match self {
            Task::Step { inputs, .. } => [Some(inputs), None, None],
            Task::Merge(merge) => [Some(&merge.base), Some(&merge.left), Some(&merge.right)],
        };
        parts.into_iter().flatten().flat_map(|inputs| inputs.nodes.iter().copied())
    }

    /// The other layers whose results the task takes.
    pub fn layers(&self) -> &[Layer<'db>] {
        match self {
            Task::Step { role: Role::Import(layer) | Role::Include(layer), .. } => std::slice::from_ref(layer),
            Task::Step { role: Role::Transform(layers), .. } => layers,
            _ => &[],
        }
    }
}

/// Rerun when the layer is loaded again, or the summary of a layer below it changes.
#[salsa::tracked(no_eq)]
pub(crate) fn plan<'db>(db: &'db dyn Db, layer: Layer<'db>) -> Result<Plan<'db>, Faults> {
    let loaded = loaded(db, layer.instance(db)).as_ref()?;
    let mut search = Search::default();
    let placed = adjust::place(db, loaded, layer.given(db), layer.adjustments(db))?;
    let (keys, order) = (adjust::check_keys(db, &placed), Order::new(db, &mut search, placed));
    let mut faults = keys.err().map(Faults::from).unwrap_or_default();
    let order = faults.note(order).filter(|_| faults.0.is_empty()).ok_or(faults)?;
    if loaded.home.options.refuses_idle_steps && layer.input(db).is_none() {
        order.check_inputs()?;
    }
    let mut shared = SharedNodes::new(!layer.given(db).is_empty() || !loaded.variables.is_empty());
    let prefix = layer.prefix(db);
    let mut context = layer.context(db).entering(&loaded.home);
    let mut joins = Joins::new(db, &order, &mut search, layer.input(db), prefix, loaded.home.options);
    let namespaces = LazyCell::new(|| context::next_namespaces(&order));
    for index in order.graph.node_indices() {
        let placed = &order.graph[index];
        let path = if prefix.is_empty() { placed.name.clone() } else { eco_format!("{prefix}{}", placed.name) };
        let uses_values = (shared.is_on() || !placed.given.is_empty()) && shared::uses_values(&placed.step);
        let site = Arc::new(Site {
            given: if uses_values { placed.given.clone() } else { Given::default() },
            is_shared: shared.is_on() && !uses_values && placed.lifted.is_empty(),
            step: placed.step.clone(),
            path,
            lifted: placed.lifted.clone(),
            layer: loaded.home.clone(),
            context: context.for_step(db, &placed.step, || namespaces[index.index()].clone()),
        });
        let inputs = joins.before(index, &context)?;
        let role = role(db, &mut joins, &mut shared, &order, index, &site, &inputs);
        let node = shared.node(db, placed.name.clone(), Task::Step { site, inputs, role });
        joins.add_step(node, placed.scope);
        context = context.after_step(db, placed);
    }
    let exit = joins.at_exit(&context)?;
    let (steps, nodes) = joins.into_nodes();
    Ok(Plan { home: loaded.home.clone(), order, steps, nodes, exit, context, visits: search.visits })
}

fn role<'db>(
    db: &'db dyn Db,
    joins: &mut Joins<'_, 'db>,
    shared: &mut SharedNodes<'db>,
    order: &Order,
    index: NodeIndex,
    site: &Arc<Site>,
    inputs: &Inputs<'db>,
) -> Role<'db> {
    let placed = &order.graph[index];
    let layer = |entry: &Entry, input, prefix| {
        Layer::new(
            db,
            entry.file,
            entry.given.clone(),
            site.context.towards(entry),
            placed.inner.clone(),
            input,
            prefix,
        )
    };
    match &placed.step.work {
        _ if placed.skip => Role::Skip,
        Work::Read(_) => Role::Read,
        Work::Import(entry) => Role::Import(layer(entry, None, EcoString::new())),
        Work::Include(entry) => {
            let task = Task::Step { site: site.clone(), inputs: inputs.clone(), role: Role::Enter };
            let enter = shared.node(db, eco_format!("{}/", placed.name), task);
            joins.add_helper(enter);
            Role::Include(layer(entry, Some(enter), eco_format!("{}/", site.path)))
        }
        Work::Transform(_) => {
            Role::Transform(placed.step.plugin_folders().map(|entry| layer(entry, None, EcoString::new())).collect())
        }
    }
}
