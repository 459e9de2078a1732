//! The resources that a step can see, and the index that saves it from scanning them.

use std::borrow::Cow;

use ecow::EcoString;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::about;
use crate::basics::diagnostic::Result;
use crate::kubernetes::config::Config;
use crate::resource::{Identity, Resource};

/// Where a resource is in a set. It stays put for the length of a step.
pub(crate) type Slot = usize;
pub(crate) type Slots = SmallVec<[Slot; 4]>;

/// A change to one resource that depends on no other.
pub(crate) type Update<'a> = dyn Fn(&mut Resource) -> Result<()> + Sync + 'a;

/// The image references that a resource holds or has held. `None` if they cannot be told.
pub(crate) type ImagesOf = fn(&Resource, &Config) -> Option<Vec<EcoString>>;

/// What narrows a search. A resource answers to its former names and kinds too.
#[derive(Clone, Copy)]
pub(crate) enum Key<'a> {
    Any,
    Kind(&'a str),
    Name(&'a str),
}

/// A layer step's input, or a global step's view of the build.
///
/// A set has rings, each inside the next: the step's own layer, its importer, and so on out to everything that the
/// step sees. A layer step has one.
pub(crate) trait ResourceSet {
    fn rings(&self) -> usize;

    /// The resources of a ring that answer to `key`, in order.
    fn members(&self, ring: usize, key: Key) -> Slots;

    fn get(&self, slot: Slot) -> &Resource;

    /// Replaces a resource, or with `None` removes it.
    fn put(&mut self, slot: Slot, resource: Option<Resource>);

    fn add(&mut self, resource: Resource) -> Slot;

    /// In order, all the resources that may have an image with one of these plain names. `None` stands for all.
    fn with_images(&mut self, _names: &[&str], _config: &Config, _images: ImagesOf) -> Option<Slots> {
        None
    }

    /// Whether every resource is known to have labels that kustomize can read. Asking again costs only what has changed.
    fn has_readable_labels(&mut self) -> bool {
        false
    }

    /// Refuses two resources with one id. A global step leaves that to the end of the build, which checks once.
    fn check_distinct(&mut self) -> Result<()> {
        Ok(())
    }

    /// Applies `update` to each of some distinct slots, in any number of threads. Returns the cost of the new versions.
    fn update(&mut self, slots: &[Slot], update: &Update) -> Result<u64>;

    /// As [`ResourceSet::update`], for one that depends only on the step's pass at this position and on `config`.
    fn update_repeatably(&mut self, _pass: usize, _config: &Config, slots: &[Slot], update: &Update) -> Result<u64> {
        self.update(slots, update)
    }

    /// Puts each result in its slot, up to the first fault. Returns the cost of the new versions.
    fn put_each(&mut self, slots: &[Slot], updated: Vec<Result<Resource>>) -> Result<u64> {
        let mut cost = 0;
        for (slot, resource) in slots.iter().zip(updated) {
            let resource = resource.map_err(|fault| about(self.get(*slot), fault))?;
            if !resource.is_same_version(self.get(*slot)) {
                cost += resource.cost();
                self.put(*slot, Some(resource));
            }
        }
        Ok(cost)
    }

    /// A resource's route from the layer that reaches the nearest imported one around the step by `from_home`, if it is
    /// from there.
    fn route<'r>(&self, route: &'r str, from_home: &str) -> Option<Cow<'r, str>>;

    /// The whole build, if the step is global.
    fn as_build(&self) -> Option<&dyn WholeBuild>;
}

pub(crate) trait WholeBuild {
    fn find(&self, identity: &Identity) -> Option<&Resource>;
}

impl Key<'_> {
    pub fn admits(self, resource: &Resource) -> bool {
        match self {
            Key::Any => true,
            Key::Kind(wanted) => resource.ids().any(|(kind, ..)| kind == wanted),
            Key::Name(wanted) => resource.ids().any(|(_, name, _)| name == wanted),
        }
    }
}

/// For each name and kind, the positions that have had it, in order. An entry may be out of date, but is never missing.
#[derive(Debug, Default)]
pub(crate) struct Index {
    by_name: FxHashMap<EcoString, SmallVec<[u32; 4]>>,
    by_kind: FxHashMap<EcoString, SmallVec<[u32; 4]>>,
}

impl Index {
    /// Up to this many resources, a scan is quicker than building an index.
    pub const WORTHWHILE: usize = 48;

    pub fn insert(&mut self, position: usize, resource: &Resource) {
        let add = |map: &mut FxHashMap<EcoString, SmallVec<[u32; 4]>>, key: &EcoString| {
            let positions = match map.get_mut(key) {
                Some(positions) => positions,
                None => map.entry(key.clone()).or_default(),
            };
            if positions.last().is_none_or(|last| (*last as usize) < position) {
                positions.push(position as u32);
            } else if let Err(place) = positions.binary_search(&(position as u32)) {
                positions.insert(place, position as u32);
            }
        };
        let former = resource.past.former.iter().map(|former| (&former.kind, &former.name));
        for (kind, name) in former.chain([(&resource.id.gvk.kind, &resource.id.name)]) {
            add(&mut self.by_kind, kind);
            add(&mut self.by_name, name);
        }
    }

    /// `None` if the key does not narrow anything.
    pub fn get(&self, key: Key) -> Option<&[u32]> {
        let found = match key {
            Key::Any => return None,
            Key::Kind(kind) => self.by_kind.get(kind),
            Key::Name(name) => self.by_name.get(name),
        };
        Some(found.map_or(&[], |positions| positions.as_slice()))
    }
}
