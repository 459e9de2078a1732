//! The resources that pass from step to step, with what makes searching them quick.
//!
//! A step that changes a few of many resources pays for those few: it shares the rest of the list with its input, and
//! inherits its indices. A resource keeps its slot, so an index can serve every list that descends from the one that built
//! it. Each adds its own entries, and a search checks what it finds.

mod images;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use ecow::EcoVec;
use parking_lot::RwLock;

use self::images::Images;
use crate::basics::chunked::Chunked;
use crate::basics::diagnostic::Result;
use crate::basics::threads::Threads;
use crate::kubernetes::config::Config;
use crate::resource::{Resource, Updated, check_distinct};
use crate::step::resource_set::{ImagesOf, Index, Key, Slot, Slots, Update};
use crate::step::select::check_pairs;

/// With debug assertions these are small, so that the small trees of the tests use chunks and indices.
const CHUNK: usize = if cfg!(debug_assertions) { 4 } else { 128 };
const MOST_SCANNED: usize = if cfg!(debug_assertions) { 2 } else { Index::WORTHWHILE };
/// Which search builds an index. That costs about as much as the scans before it.
const FIRST_INDEXED: usize = if cfg!(debug_assertions) { 1 } else { 7 };

const MOST_UNCHECKED: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct ResourceList {
    slots: Chunked<Option<Resource>, CHUNK>,
    removed: usize,
    names: OnceLock<Arc<RwLock<Index>>>,
    /// How many searches have gone without `names`.
    scans: AtomicUsize,
    images: Images,
    /// The slots that have got their ids since all were last known to be distinct, if they are few.
    renamed: EcoVec<Slot>,
    has_many_renamed: bool,
    /// The slots that have been written since all labels were last known to be readable, if they are few.
    unchecked: Option<EcoVec<Slot>>,
    /// How many slots this copy of the list has written.
    writes: usize,
}

impl ResourceList {
    pub fn len(&self) -> usize {
        self.slots.len() - self.removed
    }

    pub fn iter(&self) -> impl Iterator<Item = &Resource> + Clone {
        self.slots.iter().flatten()
    }

    pub fn to_vec(&self) -> Vec<Resource> {
        let mut resources = Vec::with_capacity(self.len());
        resources.extend(self.iter().cloned());
        resources
    }

    pub fn into_vec(self) -> Vec<Resource> {
        let mut resources = Vec::with_capacity(self.len());
        resources.extend(self.slots.into_items().flatten());
        resources
    }

    /// What is in each slot.
    pub fn slots(&self) -> impl Iterator<Item = Option<&Resource>> {
        self.slots.iter().map(Option::as_ref)
    }

    /// A list with these slots, made from one that has nearly the same, so that what stays is not copied or checked again.
    /// It counts as a copy of `input` that has written `writes` slots. `None` unless the same slots are filled.
    pub fn remade<'r>(
        mut self,
        mut slots: impl Iterator<Item = Option<&'r Resource>>,
        input: &ResourceList,
        writes: usize,
    ) -> Option<ResourceList> {
        let mut changed = Vec::new();
        for (slot, old) in self.slots().enumerate() {
            match (old, slots.next()?) {
                (Some(old), Some(new)) => changed.extend((!old.is_same_version(new)).then_some((slot, new))),
                (None, None) => {}
                _ => return None,
            }
        }
        if slots.next().is_some() {
            return None;
        }
        self.writes = 0;
        changed.into_iter().for_each(|(slot, new)| _ = self.put(slot, Some(new.clone())));
        // The result is remembered, for whoever asks next.
        _ = self.check_distinct();
        Some(ResourceList { writes: input.writes + writes, ..self })
    }

    /// What a clone would be.
    pub fn for_next_step(self) -> ResourceList {
        ResourceList { writes: 0, ..self }
    }

    /// Roughly the bytes that this copy does not share with the list that it came from.
    pub fn cost(&self) -> u64 {
        (self.writes * size_of::<Resource>() + self.slots.len() / 8) as u64
    }

    pub fn get(&self, slot: Slot) -> Option<&Resource> {
        self.slots.get(slot)?.as_ref()
    }

    pub fn push(&mut self, resource: Resource) -> Slot {
        let slot = self.slots.len();
        self.record(slot, &resource, true, true);
        self.slots.push(Some(resource));
        slot
    }

    /// Replaces a resource, or with `None` removes it. Returns the old one.
    pub fn put(&mut self, slot: Slot, resource: Option<Resource>) -> Resource {
        let old = self.slots.get_mut(slot).and_then(Option::take).expect("a search never yields an empty slot");
        match &resource {
            Some(new) => {
                let has_new_past = self.names.get().is_some() && new.past.former != old.past.former;
                self.record(slot, new, new.id != old.id, has_new_past);
            }
            None => self.removed += 1,
        }
        *self.slots.get_mut(slot).expect("the slot was just there") = resource;
        old
    }

    /// Takes the resources out while they are updated, so that one that nothing else holds is not copied. Returns the cost
    /// of those that changed.
    pub fn update_in_place(&mut self, slots: &[Slot], threads: &Threads, update: &Update) -> Result<u64> {
        let take = |slot: &Slot| self.slots.get_mut(*slot).and_then(Option::take).expect("the slots are distinct");
        let mut resources: Vec<Resource> = slots.iter().map(take).collect();
        // The cost is worked out while the resource is still in that core's cache.
        let changes = threads.map_mut(&mut resources, |it| Ok((it.update(update)?, it.cost())));
        let (mut cost, mut fault) = (0, None);
        for ((slot, resource), change) in slots.iter().zip(resources).zip(changes) {
            match change {
                Ok((Updated::Nothing, _)) => {}
                Ok((updated, own)) => {
                    cost += own;
                    self.record(*slot, &resource, updated == Updated::Id, true);
                }
                Err(own) => _ = fault.get_or_insert(own),
            }
            *self.slots.get_mut(*slot).expect("the slot was just there") = Some(resource);
        }
        fault.map_or(Ok(cost), Err)
    }

    fn record(&mut self, slot: Slot, resource: &Resource, has_new_id: bool, has_new_past: bool) {
        self.writes += 1;
        self.images.note_change(slot);
        self.unchecked.take_if(|slots| slots.len() >= MOST_UNCHECKED);
        self.unchecked.iter_mut().for_each(|slots| slots.push(slot));
        let few = 8 + self.slots.len() / 64;
        if has_new_id && !self.has_many_renamed {
            self.renamed.push(slot);
            self.has_many_renamed = self.renamed.len() > few;
        }
        match self.names.get().filter(|_| has_new_id || has_new_past) {
            // The input's index outlives this list, and would grow with each edit to a step that renames everything.
            Some(names) if self.writes > few && Arc::strong_count(names) > 1 => {
                (self.names, self.scans) = Default::default();
            }
            Some(names) => names.write().insert(slot, resource),
            None => {}
        }
    }

    /// The resources that answer to `key`, in order.
    pub fn members(&self, key: Key) -> Slots {
        if matches!(key, Key::Any) && self.removed == 0 {
            return (0..self.slots.len()).collect();
        }
        let admits = |slot: &Slot| self.get(*slot).is_some_and(|resource| key.admits(resource));
        match (!matches!(key, Key::Any)).then(|| self.names()).flatten() {
            Some(names) => {
                names.read().get(key).unwrap_or_default().iter().map(|it| *it as Slot).filter(admits).collect()
            }
            None => self.occupied().filter(|(_, resource)| key.admits(resource)).map(|(slot, _)| slot).collect(),
        }
    }

    /// As [`ResourceSet::with_images`](crate::step::resource_set::ResourceSet::with_images).
    pub fn with_images(&mut self, names: &[&str], config: &Config, images: ImagesOf) -> Option<Slots> {
        let mut index = std::mem::take(&mut self.images);
        let found = index.find(self, names, config, images);
        self.images = index;
        found
    }

    /// As [`ResourceSet::has_readable_labels`](crate::step::resource_set::ResourceSet::has_readable_labels).
    pub fn has_readable_labels(&mut self) -> bool {
        let is_readable = |resource: &Resource| check_pairs(&resource.document, "labels").is_ok();
        let are_readable = match &self.unchecked {
            Some(slots) => slots.iter().filter_map(|slot| self.get(*slot)).all(is_readable),
            None => self.iter().all(is_readable),
        };
        self.unchecked = are_readable.then(EcoVec::new);
        are_readable
    }

    fn occupied(&self) -> impl Iterator<Item = (Slot, &Resource)> {
        self.slots.iter().enumerate().filter_map(|(slot, resource)| Some((slot, resource.as_ref()?)))
    }

    /// `None` while scanning is cheaper.
    fn names(&self) -> Option<&RwLock<Index>> {
        let build = || {
            let mut index = Index::default();
            self.occupied().for_each(|(slot, resource)| index.insert(slot, resource));
            Arc::new(RwLock::new(index))
        };
        let is_worthwhile = self.slots.len() > MOST_SCANNED && self.scans.fetch_add(1, Relaxed) + 1 >= FIRST_INDEXED;
        is_worthwhile.then(|| &**self.names.get_or_init(build))
    }

    /// Refuses two resources with one id.
    pub fn check_distinct(&mut self) -> Result<()> {
        let is_alone = |resource: &Resource| {
            let namesakes = self.members(Key::Name(&resource.id.name));
            namesakes.iter().filter_map(|slot| self.get(*slot)).filter(|other| other.id == resource.id).count() == 1
        };
        let are_few = !self.has_many_renamed && (self.renamed.is_empty() || self.names().is_some());
        if !(are_few && self.renamed.iter().filter_map(|slot| self.get(*slot)).all(is_alone)) {
            check_distinct(self.iter())?;
        }
        (self.renamed, self.has_many_renamed) = Default::default();
        Ok(())
    }
}

impl Clone for ResourceList {
    fn clone(&self) -> ResourceList {
        ResourceList {
            slots: self.slots.clone(),
            names: self.names.clone(),
            scans: self.scans.load(Relaxed).into(),
            images: self.images.clone(),
            renamed: self.renamed.clone(),
            unchecked: self.unchecked.clone(),
            writes: 0,
            ..*self
        }
    }
}

impl Extend<Resource> for ResourceList {
    fn extend<I: IntoIterator<Item = Resource>>(&mut self, resources: I) {
        resources.into_iter().for_each(|resource| _ = self.push(resource));
    }
}

impl FromIterator<Resource> for ResourceList {
    fn from_iter<I: IntoIterator<Item = Resource>>(resources: I) -> ResourceList {
        let slots: Chunked<_, CHUNK> = resources.into_iter().map(Some).collect();
        ResourceList { has_many_renamed: slots.len() > 1, writes: slots.len(), slots, ..ResourceList::default() }
    }
}
