//! Makes one flow of the outputs that a step takes. After an edit to one of very many, the others are hardly looked at.

use super::flow::{Flow, concatenate, concatenate_again};
use super::outcome;
use super::part::{Part, parts};
use super::resource_list::ResourceList;
use crate::basics::diagnostic::Faults;
use crate::building::lower::{Inputs, Node};
use crate::building::reuse::{self, Kept};
use crate::kubernetes::config::Config;
use crate::outside::db::Db;
use crate::step::{Format, StepOptions};

pub(super) fn gather<'db>(db: &'db dyn Db, inputs: &Inputs<'db>, options: StepOptions) -> Result<Flow, Faults> {
    if let Some(flow) = (inputs.nodes.len() > 1 && inputs.ranks.is_none()).then(|| again(db, inputs, options)).flatten()
    {
        return Ok(flow);
    }
    let outcomes = Faults::gather(inputs.nodes.iter().map(|node| outcome(db, *node).as_ref()))?;
    Ok(concatenate(outcomes.into_iter().map(|outcome| outcome.flow.read()), inputs.ranks.as_deref(), options)?)
}

/// The same flow, in a way that leaves something for the next time. `None` if there will be none, or if anything is wrong.
fn again<'db>(db: &'db dyn Db, inputs: &Inputs<'db>, options: StepOptions) -> Option<Flow> {
    let nodes = &inputs.nodes;
    kept(db, &nodes[..1])?;
    let (mut flows, (parts, rest)) = (Vec::new(), parts(db, nodes));
    for part in parts {
        match concatenated(db, part) {
            Some(flow) => flows.push(flow),
            None => flows.extend(kept(db, part.nodes(db))?),
        }
    }
    flows.extend(kept(db, rest)?);
    // Adding a few resources to many costs less than going over them all.
    let added: usize = flows[1..].iter().map(|flow| flow.resources.len()).sum();
    let is_worthwhile = reuse::is_worthwhile(added) && 4 * added >= flows[0].resources.len();
    is_worthwhile.then(|| concatenate_again(&flows, last_gathered(db, nodes[0]), options).ok())?
}

fn kept<'db>(db: &'db dyn Db, nodes: &[Node<'db>]) -> Option<Vec<&'db Flow>> {
    nodes.iter().map(|node| outcome(db, *node).as_ref().ok()?.flow.kept()).collect()
}

/// A part's outputs as one, if they bring nothing whose merging depends on what stands before them. Rerun when
/// one of them changes.
#[salsa::tracked(no_eq)]
fn concatenated<'db>(db: &'db dyn Db, part: Part<'db>) -> Option<Flow> {
    let is_plain = |flow: &&Flow| {
        flow.vars.is_empty() && flow.configured_for.is_none() && flow.config.as_ref().is_none_or(Config::is_standard)
    };
    let flows = kept(db, part.nodes(db)).filter(|flows| flows.iter().all(is_plain))?;
    // A kustomization refuses copies, so those that count once are left for the whole to count.
    concatenate(flows.into_iter().cloned(), None, StepOptions::of(Format::Kustomization)).ok()
}

/// The list that the outputs of this node and of others last became. Any list would do as a start for the next.
#[salsa::tracked(no_eq)]
fn last_gathered<'db>(_db: &'db dyn Db, _first: Node<'db>) -> Kept<ResourceList> {
    Kept::default()
}
