//! The layers that a root reaches, for the rules that read manifests.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::building::evaluate::schedule::Schedule;
use crate::building::lower::{Layer, Node, Placed, Plan, plan};
use crate::outside::db::{Database, File};
use crate::step::Home;

pub(super) struct Layers<'db> {
    /// The root comes first. A folder is here once for each set of values and overrides.
    pub plans: Vec<(Layer<'db>, &'db Plan<'db>)>,
    /// Each folder once.
    pub homes: Vec<&'db Home>,
}

impl<'db> Layers<'db> {
    pub fn of(db: &'db Database, schedule: &Schedule<'db>) -> Layers<'db> {
        let inner = schedule.nodes(db).flat_map(|node| node.task(db).layers()).copied();
        let layers: IndexSet<Layer, FxBuildHasher> = [schedule.root].into_iter().chain(inner).collect();
        let plans = Vec::from_iter(layers.into_iter().filter_map(|it| Some((it, plan(db, it).as_ref().ok()?))));
        let homes: IndexMap<File, &Home, FxBuildHasher> =
            plans.iter().map(|(_, plan)| (plan.home.folder, &*plan.home)).collect();
        Layers { plans, homes: homes.into_values().collect() }
    }

    /// The steps that run, global ones included.
    pub fn steps(&self) -> impl Iterator<Item = (&'db Placed, Node<'db>)> {
        let placed = self.plans.iter().flat_map(|(_, plan)| plan.order.graph.node_weights().zip(&plan.steps));
        placed.filter(|(placed, _)| !placed.skip).map(|(placed, node)| (placed, *node))
    }
}
