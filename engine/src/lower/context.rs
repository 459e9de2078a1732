//! The little that kustomize lets leak from a layer down to what it imports. Each part is only handed to layers that can
//! tell, so that the rest stay shared.

use ecow::EcoString;
use petgraph::graph::NodeIndex;

use super::Placed;
use super::order::Order;
use super::origin::Origin;
use crate::db::{Db, File};
use crate::load::earlier::before_schema;
use crate::load::summary::summary;
use crate::load::{Entry, Home};
use crate::manifest::{Operation, Scope};
use crate::schema::Earlier;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Context {
    /// The layer whose `openapi` holds.
    pub schema: Option<File>,
    /// What the build does before it meets that layer.
    pub earlier: Earlier,
    /// The namespace that a chart inherits.
    pub namespace: EcoString,
    /// With `buildMetadata` at the root: the layer's folder as the manifests on the way to it spell it.
    pub trail: Option<Origin>,
}

impl Context {
    pub(super) fn at_root(db: &dyn Db, home: &Home) -> Context {
        Context {
            earlier: summary(db, home.folder).schema.map(|_| before_schema(db, home.folder)).unwrap_or_default(),
            trail: (!home.settings.build_metadata.is_empty()).then(Origin::default),
            ..Context::default()
        }
    }

    pub(super) fn entering(&self, home: &Home) -> Context {
        let own = home.settings.chooses_schema().then_some(home.folder);
        Context { schema: self.schema.or(own), ..self.clone() }
    }

    pub(super) fn for_step(&self, db: &dyn Db, order: &Order, index: NodeIndex) -> Context {
        let step = &order.graph[index].step;
        let has_charts = matches!(step.declared.operation, Operation::HelmCharts(_))
            || step.layers().any(|entry| summary(db, entry.file).has_charts);
        let namespace = has_charts.then(|| first_namespace_after(order, index).unwrap_or(self.namespace.clone()));
        Context { namespace: namespace.unwrap_or_default(), ..self.clone() }
    }

    pub(super) fn after_step(self, db: &dyn Db, placed: &Placed) -> Context {
        let met = || placed.step.layers().filter(|_| !placed.skip).find_map(|entry| summary(db, entry.file).schema);
        Context { schema: self.schema.or_else(met), ..self }
    }

    pub(super) fn towards(&self, entry: &Entry) -> Context {
        Context { trail: self.path_to(&entry.written), ..self.clone() }
    }

    /// How `buildMetadata` names a path that this layer's manifest holds.
    pub fn path_to(&self, written: &str) -> Option<Origin> {
        self.trail.as_ref().map(|trail| trail.join(written))
    }
}

fn first_namespace_after(order: &Order, index: NodeIndex) -> Option<EcoString> {
    order.graph.node_indices().skip(index.index()).find_map(|later| {
        let placed = &order.graph[later];
        let Operation::Namespace(namespace) = &placed.step.declared.operation else { return None };
        let sees =
            || placed.scope == Scope::Global || petgraph::algo::has_path_connecting(&order.graph, index, later, None);
        (!placed.skip && sees()).then(|| namespace.shared())
    })
}
