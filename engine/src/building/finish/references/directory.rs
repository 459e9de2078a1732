//! The resources that can be referred to, by every name that they have left behind.

use std::sync::OnceLock;

use compose_yaml::Value;
use ecow::EcoString;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Binding, Candidates, includes_present_name};
use crate::kubernetes::Gvk;
use crate::kubernetes::config::Config;
use crate::kubernetes::kinds::{CRD, Kinds};
use crate::resource::{Id, Identity, Resource, crds_among, repeated};

pub(super) struct Directory<'r> {
    pub resources: &'r [Resource],
    pub binding: Binding,
    names: &'r Names,
    by_present_name: OnceLock<FxHashMap<(&'r str, &'r str), Candidates<'r>>>,
    /// For each original namespace, the present ones of the resources that began there.
    moves: OnceLock<FxHashMap<&'r str, FxHashSet<&'r str>>>,
    by_identity: OnceLock<FxHashMap<&'r Identity, &'r Resource>>,
}

/// The part of a directory that is always needed. It holds positions, so that it can serve the next build too.
pub(super) struct Names {
    binding: Binding,
    by_name: Positions,
    /// The same by present effective namespace, for the names that many resources have had.
    crowded: FxHashMap<EcoString, Positions>,
    crds: Vec<Value>,
    /// The types that have no namespace, though their ids do not say so.
    cluster_scoped: FxHashSet<Gvk>,
    /// For each resource, a number for its type together with its original kind. They count from zero.
    types: Vec<u32>,
    type_count: usize,
}

type Positions = FxHashMap<EcoString, SmallVec<[u32; 4]>>;

impl Names {
    pub fn new(config: &Config, resources: &[Resource], binding: Binding) -> Names {
        const CROWDED: usize = 16;
        let (crowded, crds, cluster_scoped, types) = Default::default();
        let by_name = Positions::with_capacity_and_hasher(resources.len() / 2, FxBuildHasher);
        let mut names = Names { binding, by_name, crowded, crds, cluster_scoped, types, type_count: 0 };
        if config.knows_more() {
            names.crds = crds_among(resources);
            let kinds = Kinds { config, crds: &names.crds };
            let custom = resources.iter().map(|resource| &resource.id.gvk).filter(|gvk| gvk.group.contains('.'));
            let custom = FxHashSet::from_iter(custom).into_iter();
            names.cluster_scoped.extend(custom.filter(|gvk| kinds.is_cluster_scoped(gvk)).cloned());
        }
        let mut types: IndexSet<(&Gvk, &str), FxBuildHasher> = IndexSet::default();
        for (position, resource) in (0..).zip(resources) {
            names.types.push(types.insert_full((&resource.id.gvk, resource.original().0)).0 as u32);
            let present = includes_present_name(resource, binding).then_some(&resource.id.name);
            for name in present.into_iter().chain(resource.past.former.iter().map(|former| &former.name)) {
                let positions = names.by_name.entry(name.clone()).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
        }
        for (name, all) in names.by_name.iter().filter(|(_, all)| all.len() > CROWDED) {
            let mut by_namespace = Positions::default();
            for &position in all {
                by_namespace
                    .entry(names.namespace_of(&resources[position as usize]).into())
                    .or_default()
                    .push(position);
            }
            names.crowded.insert(name.clone(), by_namespace);
        }
        Names { type_count: types.len(), ..names }
    }

    /// Whether either version would give the same `Names` for [`Binding::ByText`].
    pub fn are_same_by_text(old: &Resource, new: &Resource) -> bool {
        (&old.id.gvk, old.id.effective_namespace(), &old.past.former)
            == (&new.id.gvk, new.id.effective_namespace(), &new.past.former)
            && new.id.gvk.kind != CRD
    }

    fn namespace_of<'n>(&self, resource: &'n Resource) -> &'n str {
        if self.is_cluster_scoped(resource) { Id::NO_NAMESPACE } else { resource.id.effective_namespace() }
    }

    fn is_cluster_scoped(&self, resource: &Resource) -> bool {
        resource.id.cluster_scoped
            || (!self.cluster_scoped.is_empty() && self.cluster_scoped.contains(&resource.id.gvk))
    }
}

impl<'r> Directory<'r> {
    pub fn new(resources: &'r [Resource], names: &'r Names) -> Self {
        let (by_present_name, moves, by_identity) = Default::default();
        Directory { resources, binding: names.binding, names, by_present_name, moves, by_identity }
    }

    /// How many numbers [`Directory::type_at`] gives.
    pub fn types(&self) -> usize {
        self.names.type_count
    }

    /// The same number for all resources of one type that began as one kind.
    pub fn type_at(&self, position: usize) -> usize {
        self.names.types[position] as usize
    }

    pub fn crds(&self) -> &'r [Value] {
        &self.names.crds
    }

    /// The effective namespace.
    pub fn namespace_of<'n>(&self, resource: &'n Resource) -> &'n str {
        self.names.namespace_of(resource)
    }

    pub fn is_cluster_scoped(&self, resource: &Resource) -> bool {
        self.names.is_cluster_scoped(resource)
    }

    /// The resources that have had a name, in order.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &'r Resource> + use<'r> {
        self.at(self.names.by_name.get(name))
    }

    /// Whether so many resources have had the name that [`Directory::named_in`] can be asked about it.
    pub fn is_crowded(&self, name: &str) -> bool {
        self.names.crowded.contains_key(name)
    }

    /// Those with a crowded name that are now in this effective namespace.
    pub fn named_in(&self, name: &str, namespace: &str) -> impl Iterator<Item = &'r Resource> + use<'r> {
        self.at(self.names.crowded.get(name).and_then(|by_namespace| by_namespace.get(namespace)))
    }

    fn at(&self, positions: Option<&'r SmallVec<[u32; 4]>>) -> impl Iterator<Item = &'r Resource> + use<'r> {
        let resources = self.resources;
        positions.into_iter().flatten().map(move |position| &resources[*position as usize])
    }

    /// The resources that have this name and effective namespace now.
    pub fn now_named(&self, name: &str, namespace: &str) -> Candidates<'r> {
        let index = self.by_present_name.get_or_init(|| {
            let mut index: FxHashMap<_, Candidates> = FxHashMap::default();
            for resource in self.resources {
                index.entry((resource.id.name.as_str(), self.namespace_of(resource))).or_default().push(resource);
            }
            index
        });
        index.get(&(name, namespace)).into_iter().flatten().copied().collect()
    }

    pub fn moves(&self) -> &FxHashMap<&'r str, FxHashSet<&'r str>> {
        self.moves.get_or_init(|| {
            let mut moves: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
            for resource in self.resources {
                moves.entry(resource.original().2).or_default().insert(self.namespace_of(resource));
            }
            moves
        })
    }

    pub fn find(&self, identity: &Identity) -> Option<&'r Resource> {
        let index = || repeated::by_identity(self.resources);
        self.by_identity.get_or_init(index).get(identity).copied()
    }
}
