//! Works out how the outputs that a step sees become its one input.
//!
//! Outputs with no step in common are simply put side by side. Two that have some are merged against the latest of
//! those, which may themselves need joining first.

use std::cell::OnceCell;
use std::sync::Arc;

use ecow::{EcoString, eco_format};
use petgraph::graph::NodeIndex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::Order;
use super::search::Search;
use super::{Context, Merge, Node, Task};
use crate::basics::diagnostic::Result;
use crate::manifest::Scope;
use crate::outside::db::Db;
use crate::step::StepOptions;

/// Sorting a step into a lineage, and comparing that with others, takes about as long as this many visits of a search.
const VISITS_FOR_A_RELATIVE: usize = 8;

/// Nodes whose outputs have no resource in common.
#[derive(Clone, Debug, Default, PartialEq, salsa::SalsaValue)]
pub(crate) struct Inputs<'db> {
    pub nodes: Vec<Node<'db>>,
    /// Present if branches may have put the resources out of the order of their sources.
    pub ranks: Option<Arc<Ranks>>,
}

/// The position of each step of a layer.
#[derive(Debug, PartialEq)]
pub(crate) struct Ranks {
    prefix: EcoString,
    by_name: FxHashMap<EcoString, usize>,
}

impl Ranks {
    /// The position of the step that added a resource; `None` if it came with an included layer's input.
    pub fn of(&self, route: &str) -> Option<usize> {
        self.by_name.get(route.strip_prefix(self.prefix.as_str())?.split('/').next()?).copied()
    }
}

/// Some steps of the layer, and perhaps its input.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Tips {
    input: bool,
    steps: Vec<NodeIndex>,
}

pub(super) struct Joins<'a, 'db> {
    db: &'db dyn Db,
    order: &'a Order,
    search: &'a mut Search,
    input: Option<Node<'db>>,
    ranks: Option<Arc<Ranks>>,
    options: StepOptions,
    steps: Vec<Node<'db>>,
    nodes: Vec<Node<'db>>,
    known: FxHashMap<Tips, Inputs<'db>>,
    standing: OnceCell<Vec<usize>>,
}

impl<'a, 'db> Joins<'a, 'db> {
    pub fn new(
        db: &'db dyn Db,
        order: &'a Order,
        search: &'a mut Search,
        input: Option<Node<'db>>,
        prefix: &EcoString,
        options: StepOptions,
    ) -> Self {
        let ranks = order.has_branches.then(|| {
            let by_name = order.graph.node_weights().enumerate().map(|(rank, step)| (step.name.clone(), rank));
            Arc::new(Ranks { prefix: prefix.clone(), by_name: by_name.collect() })
        });
        let (steps, nodes, known, standing) = Default::default();
        Joins { db, order, search, input, ranks, options, steps, nodes, known, standing }
    }

    pub fn add_step(&mut self, node: Node<'db>, scope: Scope) {
        self.steps.push(node);
        self.nodes.extend((scope == Scope::Layer).then_some(node));
    }

    pub fn add_helper(&mut self, node: Node<'db>) {
        self.nodes.push(node);
    }

    pub fn into_nodes(self) -> (Vec<Node<'db>>, Vec<Node<'db>>) {
        (self.steps, self.nodes)
    }

    pub fn before(&mut self, step: NodeIndex, context: &Context) -> Result<Inputs<'db>> {
        self.join(Tips { input: self.order.takes_input.contains(&step), steps: self.order.inputs(step) }, context)
    }

    pub fn at_exit(&mut self, context: &Context) -> Result<Inputs<'db>> {
        self.join(Tips { input: self.order.input_is_tip, steps: self.order.tips.clone() }, context)
    }

    fn join(&mut self, tips: Tips, context: &Context) -> Result<Inputs<'db>> {
        let mut joined = Inputs { nodes: self.input.filter(|_| tips.input).into_iter().collect(), ranks: None };
        if !self.order.has_branches || tips.steps.len() < 2 {
            joined.nodes.extend(tips.steps.iter().map(|step| self.steps[step.index()]));
            return Ok(joined);
        }
        if let Some(known) = self.known.get(&tips) {
            return Ok(known.clone());
        }
        joined.ranks.clone_from(&self.ranks);
        let lineages = self.lineages(&tips.steps)?;
        joined.nodes = self.join_relatives(joined.nodes, &lineages, context)?.0;
        self.known.insert(tips, joined.clone());
        Ok(joined)
    }

    /// Each tip with the steps that it sees, sorted by standing. What all have in common ahead of their fork is left out.
    fn lineages(&mut self, tips: &[NodeIndex]) -> Result<Vec<Vec<NodeIndex>>> {
        let (graph, standings) = (&self.order.graph, self.standing.get_or_init(|| standings(self.order)));
        let standing = |step: &NodeIndex| standings[step.index()];
        let lowest = self.search.fork(graph, tips, standings).as_ref().map_or(0, standing);
        let lineage = |&tip: &NodeIndex| {
            let mut steps = self.search.ancestors(graph, &[tip], |step| standing(&step) >= lowest);
            steps.push(tip);
            self.search.count(VISITS_FOR_A_RELATIVE * steps.len(), graph[tip].step.span)?;
            steps.sort_unstable_by_key(standing);
            Ok(steps)
        };
        let mut lineages = tips.iter().map(lineage).collect::<Result<Vec<_>>>()?;
        lineages.sort_unstable_by(|a, b| a.iter().map(standing).cmp(b.iter().map(standing)));
        Ok(lineages)
    }

    /// Adds to `joined` the last step of each sorted lineage, and also returns every step that those see.
    ///
    /// Branches that part later join first. One may have overwritten a value that the other merely inherits, and that
    /// old value must not meet a third branch's.
    fn join_relatives(
        &mut self,
        mut joined: Vec<Node<'db>>,
        lineages: &[Vec<NodeIndex>],
        context: &Context,
    ) -> Result<(Vec<Node<'db>>, FxHashSet<NodeIndex>)> {
        let (first, last) = (&lineages[0], &lineages[lineages.len() - 1]);
        let shared = first.iter().zip(last).take_while(|(a, b)| a == b).count();
        let mut reached = FxHashSet::default();
        for family in lineages.chunk_by(|a, b| a.get(shared) == b.get(shared)) {
            let tip = *family[0].last().expect("a lineage ends in its step");
            let (nodes, seen) = match family {
                [only] => (vec![self.steps[tip.index()]], only.iter().copied().collect()),
                _ => self.join_relatives(Vec::new(), family, context)?,
            };
            let common: Vec<NodeIndex> = seen.into_iter().filter(|step| !reached.insert(*step)).collect();
            if common.is_empty() {
                joined.extend(nodes);
                continue;
            }
            let steps = self.search.latest(&self.order.graph, common);
            self.search.count(0, self.order.graph[tip].step.span)?;
            let base = self.join(Tips { input: false, steps }, context)?;
            let [left, right] = [std::mem::take(&mut joined), nodes].map(|nodes| Inputs { nodes, ranks: None });
            let key = eco_format!("/{}", self.order.graph[tip].name);
            let merge = Node::new(
                self.db,
                key,
                Task::Merge(Box::new(Merge { base, left, right, context: context.clone(), options: self.options })),
            );
            self.nodes.push(merge);
            joined.push(merge);
        }
        Ok((joined, reached))
    }
}

/// Each step's place in an order that does not depend on how branches are listed: by its distance from the sources, and
/// then by what it says. Merging three branches gives different lists, and even conflicts, in different orders.
fn standings(order: &Order) -> Vec<usize> {
    let mut keys: Vec<(usize, String, usize)> = Vec::new();
    for index in order.graph.node_indices() {
        let step = &order.graph[index].step;
        let depth = order.inputs(index).iter().map(|input| keys[input.index()].0 + 1).max().unwrap_or(0);
        let text = (!step.is_source()).then(|| compose_yaml::to_json(&step.declared.written).ok()).flatten();
        keys.push((depth, text.unwrap_or_default(), index.index()));
    }
    keys.sort_unstable();
    let mut standings = vec![0; keys.len()];
    keys.iter().enumerate().for_each(|(standing, (.., step))| standings[*step] = standing);
    standings
}
