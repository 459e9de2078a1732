//! A large map that is set aside while a step writes many of its keys, a few at a time.
//!
//! A write searches and copies the map that it changes. So meanwhile the resource holds only the entries at hand.

use std::collections::BTreeSet;
use std::sync::Arc;

use compose_yaml::{Entry, Value};
use ecow::{EcoString, EcoVec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::drafts::Draft;
use super::{Copied, Resource, Version};
use crate::field::aliased_labels::is_aliased;

pub(crate) struct LargeMap {
    /// The key of the resource under which it belongs.
    field: EcoString,
    /// The resource as it was when the map was taken.
    whole: Resource,
    entries: Vec<Entry>,
    positions: FxHashMap<EcoString, usize>,
    written: FxHashSet<EcoString>,
    /// Those of the version, which each write would copy too.
    copies: EcoVec<Copied>,
    drafts: Option<EcoVec<Draft>>,
}

impl LargeMap {
    /// Takes the map out of a version that the step has made. `None` if a write to it could reach other keys.
    pub fn take(resource: &mut Resource, field: &str) -> Option<LargeMap> {
        let map = resource.document.get(field)?;
        let entries = map.as_map()?.to_vec();
        if map.map_noted(&mut |scalar| is_aliased(scalar).then(|| scalar.clone())).is_some() {
            return None;
        }
        let positions =
            FxHashMap::from_iter(entries.iter().enumerate().map(|(at, entry)| (entry.key.shared_text(), at)));
        if positions.len() < entries.len() {
            return None;
        }
        let whole = resource.clone();
        let version = Arc::make_mut(&mut resource.0);
        version.keep_draft();
        let (copies, drafts) = (std::mem::take(&mut version.copies), version.drafts.take());
        let map =
            LargeMap { field: field.into(), whole, entries, positions, written: FxHashSet::default(), copies, drafts };
        map.entries_in(version).clear();
        Some(map)
    }

    pub fn whole(&self) -> &Resource {
        &self.whole
    }

    /// The first of two writes to one key would be lost to `explain`.
    pub fn has_written(&self, key: &str) -> bool {
        self.written.contains(key)
    }

    /// Leaves the resource's map with just those that it has of the keys to be seen and those to be written.
    pub fn show(&mut self, resource: &mut Resource, seen: &[EcoString], written: &[EcoString]) {
        let version = Arc::make_mut(&mut resource.0);
        self.collect(version);
        self.written.extend(written.iter().cloned());
        let shown = BTreeSet::from_iter(seen.iter().chain(written).filter_map(|key| self.positions.get(key)));
        self.entries_in(version).extend(shown.into_iter().map(|at| self.entries[*at].clone()));
    }

    pub fn put_back(mut self, resource: &mut Resource, is_sorted: bool) {
        let version = Arc::make_mut(&mut resource.0);
        self.collect(version);
        if is_sorted {
            self.entries.sort_by(|one, other| one.name().cmp(other.name()));
        }
        *self.entries_in(version) = std::mem::take(&mut self.entries).into();
        (version.copies, version.drafts, version.has_many_writes) = (self.copies, self.drafts, true);
    }

    /// Takes what the last write has left in the version.
    fn collect(&mut self, version: &mut Version) {
        self.copies.extend(std::mem::take(&mut version.copies));
        for entry in std::mem::take(self.entries_in(version)) {
            let position = *self.positions.entry(entry.key.shared_text()).or_insert(self.entries.len());
            match self.entries.get_mut(position) {
                Some(old) => *old = entry,
                None => self.entries.push(entry),
            }
        }
    }

    fn entries_in<'v>(&self, version: &'v mut Version) -> &'v mut EcoVec<Entry> {
        version.document.get_mut(&self.field).and_then(Value::map_mut).expect("a write to a key leaves its map a map")
    }
}
