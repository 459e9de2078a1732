//! What passes along an edge, and how the flows of several edges become one.

use std::sync::Arc;

use compose_yaml::Span;
use ecow::EcoVec;
use rustc_hash::FxHashSet;

use super::resource_list::ResourceList;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::basics::limits;
use crate::building::configuration;
use crate::building::lower::Ranks;
use crate::building::reuse::Kept;
use crate::kubernetes::config::Config;
use crate::kubernetes::kinds::Kinds;
use crate::kubernetes::schema::Schema;
use crate::outside::db::{Db, File};
use crate::resource::join::{Side, merge_versions};
use crate::resource::repeated::{by_identity, count_once};
use crate::resource::{Identity, Resource, Stamp, crds_among};
use crate::step::var::Var;
use crate::step::{Home, StepOptions};

#[derive(Clone, Debug, Default)]
pub(crate) struct Flow {
    pub resources: ResourceList,
    /// `None` until a layer has added its field specs.
    pub config: Option<Config>,
    /// The layer that added its field specs last.
    pub configured_for: Option<File>,
    pub vars: EcoVec<Arc<Var>>,
    /// The resources that steps of this layer deleted, for naming the step in a conflict.
    pub removed: EcoVec<(Identity, Arc<Stamp>)>,
    /// Whether a sealed import has bound references already.
    pub has_bindings: bool,
    /// False only if no layer that it has come out of has global steps.
    pub has_deferred: bool,
}

impl Flow {
    pub(super) fn configure(&mut self, db: &dyn Db, layer: &Home) -> Result<(), Faults> {
        if self.configured_for != Some(layer.folder) {
            self.config = Some(configuration::with_layer(db, self.config.as_ref(), layer)?);
            self.configured_for = Some(layer.folder);
        }
        Ok(())
    }

    pub(super) fn declare(&mut self, vars: &[Arc<Var>]) -> Result<()> {
        for var in vars {
            if let Some(first) = self.vars.iter().find(|known| known.name == var.name) {
                return Err(Fault::new(Code::InvalidVar, var.span, format!("the var `{}` is declared twice", var.name))
                    .related(first.span, "the other one")
                    .hint("a var belongs to the whole build, so its layer can be imported only once; a replacement has no such limit"));
            }
            self.vars.push(var.clone());
        }
        Ok(())
    }

    /// As [`Flow::declare`], for another branch's vars. Where copies count once, those that are here already are put in
    /// `repeated`, for [`Flow::count_once`] to judge.
    fn meet(&mut self, vars: &[Arc<Var>], options: StepOptions, repeated: &mut Vec<Arc<Var>>) -> Result<()> {
        for var in vars {
            let is_same = |known: &Arc<Var>| **known == **var;
            if !options.counts_copies_once || !self.vars.iter().any(is_same) {
                self.declare(std::slice::from_ref(var))?;
            } else if !repeated.iter().any(is_same) {
                repeated.push(var.clone());
            }
        }
        Ok(())
    }

    /// A var that has arrived twice counts once if its resource does.
    pub(super) fn count_once(&mut self, options: StepOptions, mut repeated: Vec<Arc<Var>>) -> Result<()> {
        if options.counts_copies_once && self.resources.check_distinct().is_err() {
            let mut resources = self.resources.to_vec();
            count_once(&mut resources)?;
            self.resources = resources.into_iter().collect();
        }
        repeated.retain(|var| self.resources.iter().filter(|it| it.past.vars.contains(&var.name)).count() > 1);
        self.declare(&repeated)
    }

    /// Takes in all but the resources of a flow that is put beside this one.
    fn take_in(&mut self, other: &Flow, options: StepOptions, repeated: &mut Vec<Arc<Var>>) -> Result<()> {
        self.meet(&other.vars, options, repeated)?;
        self.join(other)
    }

    /// Deals with what several flows side by side have twice.
    fn settle(&mut self, options: StepOptions, repeated: Vec<Arc<Var>>) -> Result<()> {
        self.count_once(options, repeated)?;
        self.resources.check_distinct()
    }

    /// Takes in all of another flow but its resources and vars.
    fn join(&mut self, other: &Flow) -> Result<()> {
        if let Some(config) = &other.config {
            self.configured_for = self.configured_for.filter(|layer| other.configured_for == Some(*layer));
            self.config = Some(self.config.as_ref().map_or_else(|| Ok(config.clone()), |own| own.merged(config))?);
        }
        self.removed.extend_from_slice(&other.removed);
        self.has_bindings |= other.has_bindings;
        self.has_deferred |= other.has_deferred;
        Ok(())
    }
}

/// Puts flows with no resource in common side by side.
pub(super) fn concatenate(
    mut flows: impl ExactSizeIterator<Item = Flow>,
    ranks: Option<&Ranks>,
    options: StepOptions,
) -> Result<Flow> {
    let is_several = flows.len() > 1;
    let mut joined = flows.next().unwrap_or_default();
    let mut repeated = Vec::new();
    for mut flow in flows {
        let count = joined.resources.len() + flow.resources.len();
        limits::RESOURCES
            .check(count as u64, flow.resources.iter().next().map_or(Span::NONE, |resource| resource.by.span))?;
        joined.resources.extend(std::mem::take(&mut flow.resources).into_vec());
        joined.take_in(&flow, options, &mut repeated)?;
    }
    if let Some(ranks) = ranks {
        let mut resources = joined.resources.to_vec();
        resources.sort_by_cached_key(|resource| ranks.of(&resource.identity.route));
        joined.resources = resources.into_iter().collect();
    }
    if is_several {
        joined.settle(options, repeated)?;
    }
    Ok(joined)
}

/// As [`concatenate`] without ranks, for flows whose resources may be nearly those of the last time.
pub(super) fn concatenate_again(flows: &[&Flow], last: &Kept<ResourceList>, options: StepOptions) -> Result<Flow> {
    let (mut joined, others) = (flows[0].clone(), &flows[1..]);
    let added = others.iter().map(|flow| flow.resources.len()).sum();
    let slots = flows[0].resources.slots().chain(others.iter().flat_map(|flow| flow.resources.iter()).map(Some));
    match last.take().and_then(|list| list.remade(slots, &joined.resources, added)) {
        Some(resources) => {
            joined.resources = resources;
            let mut repeated = Vec::new();
            others.iter().try_for_each(|flow| joined.take_in(flow, options, &mut repeated))?;
            joined.settle(options, repeated)?;
        }
        None => joined = concatenate(flows.iter().copied().cloned(), None, options)?,
    }
    last.keep(joined.resources.clone());
    Ok(joined)
}

/// Joins two branches against the flow that both started from.
pub(super) fn merge(
    schema: &Schema,
    options: StepOptions,
    base: &Flow,
    mut left: Flow,
    mut right: Flow,
) -> Result<Flow, Faults> {
    fn side<'f>(flow: &'f Flow, found: Option<&'f Resource>, identity: &Identity) -> Side<'f> {
        let remover = || flow.removed.iter().find(|(removed, _)| removed == identity).map(|(_, stamp)| &**stamp);
        found.map_or_else(|| Side::Removed(remover()), Side::Kept)
    }
    let config = left.config.clone().unwrap_or_default();
    let config =
        right.config.iter().fold(config, |own, other| own.with_kinds(other.has_catalogue(), other.additions()));
    let crds = if config.has_catalogue() {
        crds_among(left.resources.iter().chain(right.resources.iter()))
    } else {
        Vec::new()
    };
    let (in_base, in_left, in_right) =
        (by_identity(base.resources.iter()), by_identity(left.resources.iter()), by_identity(right.resources.iter()));
    let only_right =
        right.resources.iter().filter(|resource| !resource.identities().any(|it| in_left.contains_key(it)));
    let merged = left.resources.iter().chain(only_right).map(|resource| {
        let Some((identity, common)) = resource.identities().find_map(|it| in_base.get_key_value(it)) else {
            return Ok(Some(resource.clone()));
        };
        let (on_left, on_right) = (in_left.get(identity).copied(), in_right.get(identity).copied());
        let mut merged = merge_versions(
            schema,
            Kinds { config: &config, crds: &crds },
            common,
            side(&left, on_left, identity),
            side(&right, on_right, identity),
        )?;
        if let Some((merged, other)) = merged.as_mut().zip(on_right) {
            merged.answer_for(other);
        }
        Ok::<_, Fault>(merged)
    });
    left.resources = Faults::gather(merged)?.into_iter().flatten().collect();
    let is_new = |var: &&Arc<Var>| !left.vars.iter().any(|known| Arc::ptr_eq(known, var));
    let vars: Vec<Arc<Var>> = right.vars.iter().filter(is_new).cloned().collect();
    let mut repeated = Vec::new();
    left.meet(&vars, options, &mut repeated)?;
    left.count_once(options, repeated)?;
    // Both branches list what was removed before they parted, which each merge would otherwise double.
    let removed: FxHashSet<&Identity> = left.removed.iter().map(|(identity, _)| identity).collect();
    right.removed.retain(|(identity, _)| !removed.contains(identity));
    left.join(&right)?;
    Ok(left)
}
