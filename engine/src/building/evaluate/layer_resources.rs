//! A layer step's input as a set of resources.

use std::borrow::Cow;

use super::resource_list::ResourceList;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::threads::Threads;
use crate::building::reuse::{Kept, Reuse, first_fault};
use crate::kubernetes::config::Config;
use crate::resource::{History, Identity, Resource};
use crate::step::about;
use crate::step::resource_set::{ImagesOf, Key, ResourceSet, Slot, Slots, Update, WholeBuild};

pub(super) struct LayerResources<'a> {
    pub list: ResourceList,
    pub removed: Vec<Identity>,
    threads: &'a Threads,
    history: History,
    /// One for each of the step's passes. Empty if they are not worth keeping.
    pub last_run: &'a [LastRun],
}

/// What one pass of a step made when it last ran.
#[derive(Debug, Default)]
pub(super) struct LastRun {
    /// For each resource: its new version with the cost of that, if it has changed.
    changes: Reuse<Option<(Resource, u64)>, Config>,
    list: Kept<ResourceList>,
}

impl<'a> LayerResources<'a> {
    pub fn new(list: ResourceList, threads: &'a Threads, history: History) -> Self {
        LayerResources { list, removed: Vec::new(), threads, history, last_run: &[] }
    }
}

impl ResourceSet for LayerResources<'_> {
    fn rings(&self) -> usize {
        1
    }

    fn members(&self, _: usize, key: Key) -> Slots {
        self.list.members(key)
    }

    fn get(&self, slot: Slot) -> &Resource {
        self.list.get(slot).expect("a search never yields an empty slot")
    }

    fn put(&mut self, slot: Slot, resource: Option<Resource>) {
        let is_removal = resource.is_none();
        let old = self.list.put(slot, resource);
        self.removed.extend(is_removal.then(|| old.identity.clone()));
    }

    fn add(&mut self, resource: Resource) -> Slot {
        self.list.push(resource)
    }

    fn with_images(&mut self, names: &[&str], config: &Config, images: ImagesOf) -> Option<Slots> {
        self.list.with_images(names, config, images)
    }

    fn has_readable_labels(&mut self) -> bool {
        self.list.has_readable_labels()
    }

    fn check_distinct(&mut self) -> Result<()> {
        self.list.check_distinct()
    }

    fn update(&mut self, slots: &[Slot], update: &Update) -> Result<u64> {
        match self.history {
            History::ForWarnings => self.list.update_in_place(slots, self.threads, update),
            _ => self.put_each(slots, self.threads.map(slots, |slot| self.get(*slot).updated(update))),
        }
    }

    fn update_repeatably(&mut self, pass: usize, config: &Config, slots: &[Slot], update: &Update) -> Result<u64> {
        let Some(last) = self.last_run.get(pass) else { return self.update(slots, update) };
        let resources: Vec<&Resource> = slots.iter().map(|slot| self.get(*slot)).collect();
        let change = |at: &usize| {
            let old = resources[*at];
            let new = old.updated(update).map_err(|fault| about(old, fault))?;
            Ok((!new.is_same_version(old)).then(|| new.cost()).map(|cost| (new, cost)))
        };
        let changes = last.changes.answers(config, &resources, |indices| self.threads.map(&indices, change));
        let changes = changes.map_err(first_fault::<Fault>)?;
        let changed = || slots.iter().zip(&*changes).filter_map(|(slot, change)| Some((*slot, &change.as_ref()?.0)));
        let mut all: Vec<_> = self.list.slots().collect();
        changed().for_each(|(slot, new)| all[slot] = Some(new));
        match last.list.take().and_then(|list| list.remade(all.into_iter(), &self.list, changed().count())) {
            Some(list) => self.list = list,
            None => changed().for_each(|(slot, new)| _ = self.list.put(slot, Some(new.clone()))),
        }
        last.list.keep(self.list.clone());
        Ok(changes.iter().flatten().map(|(_, cost)| cost).sum())
    }

    fn route<'r>(&self, route: &'r str, from_home: &str) -> Option<Cow<'r, str>> {
        Some(if from_home.is_empty() { route.into() } else { format!("{from_home}{route}").into() })
    }

    fn as_build(&self) -> Option<&dyn WholeBuild> {
        None
    }
}
