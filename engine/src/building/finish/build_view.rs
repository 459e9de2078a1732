//! The whole build as a global step sees it: the resources that the layer steps left, under the changes made so far.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use compose_yaml::Value;
use ecow::EcoString;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::basics::diagnostic::Result;
use crate::basics::threads::Threads;
use crate::resource::{Identity, Resource, Stamp, crds_among};
use crate::step::resource_set::{Index, Key, ResourceSet, Slot, Slots, Update, WholeBuild};

pub(super) struct Base<'r> {
    resources: &'r [Resource],
    /// The slots in the order of their routes, so that the resources of any import are one range. A resource that
    /// stands for several copies is here under the route of each.
    by_route: Vec<(&'r str, Slot)>,
    /// Over positions in `by_route`.
    index: OnceLock<Index>,
    crds: OnceLock<Vec<Value>>,
    by_identity: OnceLock<FxHashMap<&'r Identity, Slot>>,
    /// Added resources take slots from here. The numbers depend on timing, so nothing is ordered by them.
    next_slot: AtomicUsize,
}

/// The resources of one imported layer, or of a layer included in it.
#[derive(Clone)]
pub(super) struct Ring {
    prefix: EcoString,
    positions: Range<usize>,
    /// For an included layer, its resources' routes after the prefix.
    routes: Option<Arc<FxHashSet<EcoString>>>,
}

pub(super) enum Fate {
    Kept(Resource),
    Removed(Arc<Stamp>),
}

#[derive(Default)]
pub(super) struct Changes {
    by_slot: IndexMap<Slot, Fate, FxBuildHasher>,
    /// The slots that the base's index cannot be trusted for: those renamed, and those added.
    unindexed: IndexSet<Slot, FxBuildHasher>,
}

impl<'r> Base<'r> {
    pub fn new(resources: &'r [Resource]) -> Self {
        let routes = |slot: Slot| resources[slot].identities().map(move |identity| (identity.route.as_str(), slot));
        let mut by_route: Vec<_> = (0..resources.len()).flat_map(routes).collect();
        by_route.sort_by_key(|(route, _)| *route);
        Base {
            resources,
            by_route,
            index: OnceLock::new(),
            crds: OnceLock::new(),
            by_identity: OnceLock::new(),
            next_slot: AtomicUsize::new(resources.len()),
        }
    }

    pub fn crds(&self) -> &[Value] {
        self.crds.get_or_init(|| crds_among(self.resources))
    }

    pub fn is_large(&self) -> bool {
        self.resources.len() >= crate::basics::threads::MANY_RESOURCES
    }

    pub fn get(&self, slot: Slot) -> Option<&'r Resource> {
        self.resources.get(slot)
    }

    pub fn ring(&self, prefix: &str) -> Ring {
        let start = self.by_route.partition_point(|(route, _)| *route < prefix);
        let length = self.by_route[start..].partition_point(|(route, _)| route.starts_with(prefix));
        Ring { prefix: prefix.into(), positions: start..start + length, routes: None }
    }

    pub fn with(&self, changes: Changes) -> Vec<Resource> {
        let mut slots: Vec<Option<Resource>> = self.resources.iter().cloned().map(Some).collect();
        for (slot, change) in changes.into_entries() {
            let resource = if let Fate::Kept(resource) = change { Some(resource) } else { None };
            if slot < self.resources.len() { slots[slot] = resource } else { slots.push(resource) }
        }
        slots.into_iter().flatten().collect()
    }

    /// The slots in a ring that may answer to `key`.
    fn candidates(&self, ring: &Ring, key: Key) -> Slots {
        let build = || {
            let mut index = Index::default();
            self.by_route
                .iter()
                .enumerate()
                .for_each(|(position, (_, slot))| index.insert(position, &self.resources[*slot]));
            index
        };
        let is_worthwhile = ring.positions.len() > Index::WORTHWHILE && !matches!(key, Key::Any);
        let Some(positions) = is_worthwhile.then(|| self.index.get_or_init(build).get(key)).flatten() else {
            return self.by_route[ring.positions.clone()].iter().map(|(_, slot)| *slot).collect();
        };
        let from = |bound: usize| positions.partition_point(|position| (*position as usize) < bound);
        positions[from(ring.positions.start)..from(ring.positions.end)]
            .iter()
            .map(|position| self.by_route[*position as usize].1)
            .collect()
    }
}

impl Ring {
    pub fn narrowed(&self, routes: Arc<FxHashSet<EcoString>>) -> Ring {
        Ring { routes: Some(routes), ..self.clone() }
    }

    fn holds(&self, resource: &Resource) -> bool {
        let mut own = resource.identities().filter_map(|identity| identity.route.strip_prefix(self.prefix.as_str()));
        own.any(|route| self.routes.as_ref().is_none_or(|routes| routes.contains(route)))
    }
}

impl Changes {
    pub fn get(&self, slot: Slot) -> Option<&Fate> {
        self.by_slot.get(&slot)
    }

    pub fn set(&mut self, base: &Base, slot: Slot, change: Fate) {
        if let Fate::Kept(new) = &change
            && base.get(slot).is_none_or(|old| (&old.id.name, &old.id.gvk.kind) != (&new.id.name, &new.id.gvk.kind))
        {
            self.unindexed.insert(slot);
        }
        self.by_slot.insert(slot, change);
    }

    pub fn into_entries(self) -> impl Iterator<Item = (Slot, Fate)> {
        self.by_slot.into_iter()
    }
}

pub(super) struct BuildView<'a, 'r> {
    pub base: &'a Base<'r>,
    pub changes: &'a mut Changes,
    pub rings: Vec<Ring>,
    pub prefix: &'a str,
    pub stamp: &'a Arc<Stamp>,
    pub threads: &'a Threads,
}

impl BuildView<'_, '_> {
    fn resource(&self, slot: Slot) -> Option<&Resource> {
        match self.changes.get(slot) {
            Some(Fate::Kept(resource)) => Some(resource),
            Some(Fate::Removed(_)) => None,
            None => self.base.get(slot),
        }
    }
}

impl ResourceSet for BuildView<'_, '_> {
    fn rings(&self) -> usize {
        self.rings.len()
    }

    fn members(&self, ring: usize, key: Key) -> Slots {
        let ring = &self.rings[ring];
        let is_added = |slot: &Slot| self.base.get(*slot).is_none();
        let mut slots = self.base.candidates(ring, key);
        slots.extend(self.changes.unindexed.iter().copied().filter(|slot| !is_added(slot)));
        slots.sort_unstable();
        slots.dedup();
        slots.extend(self.changes.unindexed.iter().copied().filter(is_added));
        // What a global step added is in no included layer's record, and counts as part of the layer around them.
        let holds = |slot: Slot, resource: &Resource| {
            ring.holds(resource) || (is_added(&slot) && resource.identity.route.starts_with(ring.prefix.as_str()))
        };
        slots
            .retain(|slot| self.resource(*slot).is_some_and(|resource| key.admits(resource) && holds(*slot, resource)));
        slots
    }

    fn get(&self, slot: Slot) -> &Resource {
        self.resource(slot).expect("a search never yields an empty slot")
    }

    fn put(&mut self, slot: Slot, resource: Option<Resource>) {
        self.changes.set(self.base, slot, resource.map_or_else(|| Fate::Removed(self.stamp.clone()), Fate::Kept));
    }

    fn add(&mut self, resource: Resource) -> Slot {
        let slot = self.base.next_slot.fetch_add(1, Ordering::Relaxed);
        self.put(slot, Some(resource));
        slot
    }

    fn update(&mut self, slots: &[Slot], update: &Update) -> Result<u64> {
        self.put_each(slots, self.threads.map(slots, |slot| self.get(*slot).updated(update)))
    }

    fn route<'r>(&self, route: &'r str, from_home: &str) -> Option<Cow<'r, str>> {
        match self.prefix.strip_suffix(from_home) {
            Some(home) => route.strip_prefix(home).map(Cow::from),
            // The step's home is outside the sealed import in which it runs.
            None => route.strip_prefix(self.prefix).map(|route| format!("{from_home}{route}").into()),
        }
    }

    fn as_build(&self) -> Option<&dyn WholeBuild> {
        Some(self)
    }
}

impl WholeBuild for BuildView<'_, '_> {
    fn find(&self, identity: &Identity) -> Option<&Resource> {
        let resources = self.base.resources;
        let identities = |slot: Slot| resources[slot].identities().map(move |identity| (identity, slot));
        let index = || (0..resources.len()).flat_map(identities).collect();
        match self.base.by_identity.get_or_init(index).get(identity) {
            Some(slot) => self.resource(*slot),
            None => self
                .changes
                .unindexed
                .iter()
                .filter_map(|slot| self.resource(*slot))
                .find(|added| added.identity == *identity),
        }
    }
}
