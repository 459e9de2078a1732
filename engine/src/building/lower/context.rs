//! The little that kustomize lets leak from a layer down to what it imports. Each part is only handed to layers that can
//! tell, so that the rest stay shared.

use std::sync::Arc;

use ecow::EcoString;

use super::Placed;
use super::order::Order;
use crate::kubernetes::schema::Earlier;
use crate::manifest::Scope;
use crate::manifest::load::earlier::before_schema;
use crate::manifest::load::summary::summary;
use crate::manifest::load::{Instance, Step};
use crate::operations::Operation;
use crate::outside::db::{Db, File};
use crate::step::Home;
use crate::step::Purpose;
use crate::step::listed::Entry;
use crate::step::origin::Origin;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Context {
    /// The layer whose `openapi` holds.
    pub schema: Option<File>,
    /// What the build does before it meets that layer.
    pub earlier: Earlier,
    /// The namespace that a chart inherits.
    pub namespace: EcoString,
    /// With `buildMetadata` at the root: the layer's folder as the manifests on the way to it spell it.
    pub trail: Option<Arc<Origin>>,
    pub purpose: Purpose,
}

impl Context {
    pub(super) fn at_root(db: &dyn Db, home: &Home, root: &Instance) -> Context {
        Context {
            earlier: summary(db, root)
                .schema
                .map(|_| before_schema(db, root.folder, root.given.clone()))
                .unwrap_or_default(),
            trail: (!home.settings.build_metadata.is_empty()).then(Arc::default),
            ..Context::default()
        }
    }

    pub(super) fn entering(&self, home: &Home) -> Context {
        let own = home.settings.chooses_schema().then_some(home.folder);
        Context { schema: self.schema.or(own), ..self.clone() }
    }

    /// `next_namespace` gives the first one that the step's output meets in its layer.
    pub(super) fn for_step(
        &self,
        db: &dyn Db,
        step: &Step,
        next_namespace: impl FnOnce() -> Option<EcoString>,
    ) -> Context {
        let has_charts = matches!(step.declared.operation, Operation::HelmCharts(_))
            || step.layers().any(|entry| summary(db, entry).has_charts);
        let namespace = has_charts.then(|| next_namespace().unwrap_or(self.namespace.clone()));
        Context { namespace: namespace.unwrap_or_default(), ..self.clone() }
    }

    pub(super) fn after_step(self, db: &dyn Db, placed: &Placed) -> Context {
        let met = || placed.step.layers().filter(|_| !placed.skip).find_map(|entry| summary(db, entry).schema);
        Context { schema: self.schema.or_else(met), ..self }
    }

    pub(super) fn towards(&self, entry: &Entry) -> Context {
        Context { trail: self.path_to(&entry.written).map(Arc::new), ..self.clone() }
    }

    /// How `buildMetadata` names a path that this layer's manifest holds.
    pub fn path_to(&self, written: &str) -> Option<Origin> {
        self.trail.as_ref().map(|trail| trail.join(written))
    }
}

/// For each step, the first `namespace` from there on that sees its output.
pub(super) fn next_namespaces(order: &Order) -> Vec<Option<EcoString>> {
    let mut first = vec![None; order.graph.node_count()];
    let mut global = None;
    for index in order.graph.node_indices().rev() {
        let placed = &order.graph[index];
        let own = match &placed.step.declared.operation {
            Operation::Namespace(namespace) if !placed.skip && !namespace.is_empty() => Some((index, namespace)),
            _ => None,
        };
        global = own.filter(|_| placed.scope == Scope::Global).or(global);
        let later = order.graph.neighbors(index).filter_map(|later| first[later.index()]);
        first[index.index()] = later.chain(own).chain(global).min_by_key(|(index, _)| *index);
    }
    first.into_iter().map(|found| found.map(|(_, namespace)| namespace.shared())).collect()
}
