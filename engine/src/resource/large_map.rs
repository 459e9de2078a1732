//! A large map that is set aside while a step writes many of its keys, a few at a time.
//!
//! A write searches and copies the map that it changes. So meanwhile the resource holds only the entries at hand.

use std::collections::BTreeSet;
use std::sync::Arc;

use compose_yaml::{Entry, Value};
use ecow::{EcoString, EcoVec};
use rustc_hash::FxHashMap;
use thin_vec::ThinVec;

use super::drafts::Draft;
use super::{Copied, Resource, Version};
use crate::field::Segment;
use crate::field::aliased_labels::holds_alias;

pub(crate) struct LargeMap {
    /// The key of the resource under which it belongs.
    field: EcoString,
    whole: Resource,
    entries: Vec<Entry>,
    positions: FxHashMap<EcoString, usize>,
    /// The keys that have been written since they were last read, each with the positions of those writes' copies.
    written: FxHashMap<EcoString, Vec<usize>>,
    /// For each key that has been written and then read, a version with only that entry.
    read: FxHashMap<EcoString, Resource>,
    /// Those of the version, which each write would copy too.
    copies: ThinVec<Copied>,
    drafts: Option<ThinVec<Draft>>,
}

impl LargeMap {
    /// Takes the map out of a version that the step has made. `None` if a write to it could reach other keys.
    pub fn take(resource: &mut Resource, field: &str) -> Option<LargeMap> {
        let map = resource.document.get(field)?;
        let entries = map.as_map()?.to_vec();
        if holds_alias(map) {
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
        let (written, read) = Default::default();
        let map = LargeMap { field: field.into(), whole, entries, positions, written, read, copies, drafts };
        map.entries_in(version).clear();
        Some(map)
    }

    /// Whether the key has been written in a build that keeps drafts. That write would be lost to `explain` if the key were
    /// written or read now.
    pub fn needs_draft(&self, key: &str) -> bool {
        self.drafts.is_some() && self.written.contains_key(key)
    }

    /// Comes before [`Self::as_source`]. The history of the version that it makes has every copy to the key.
    pub fn before_read(&mut self, resource: &mut Resource, key: &str) {
        self.collect(Arc::make_mut(&mut resource.0));
        let Some((key, copies)) = self.written.remove_entry(key) else { return };
        let mut version = Version::clone(resource);
        self.entries_in(&mut version).extend(self.positions.get(&key).map(|at| self.entries[*at].clone()));
        version.copies = copies.into_iter().map(|at| self.copies[at].clone()).collect();
        version.previous = Some(self.as_source(&key).clone());
        self.read.insert(key, Resource(Arc::new(version)));
    }

    pub fn has_written(&self, key: &str) -> bool {
        self.written.contains_key(key)
    }

    /// The resource as it was when the map was taken.
    pub fn whole(&self) -> &Resource {
        &self.whole
    }

    /// A version in which this key is as it is now.
    pub fn as_source(&self, key: &str) -> &Resource {
        self.read.get(key).unwrap_or(&self.whole)
    }

    /// Leaves the resource's map with just those that it has of the keys to be seen and those to be written.
    pub fn show(&mut self, resource: &mut Resource, seen: &[EcoString], written: &[EcoString]) {
        let version = Arc::make_mut(&mut resource.0);
        self.collect(version);
        written.iter().for_each(|key| _ = self.written.entry(key.clone()).or_default());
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
        for copied in std::mem::take(&mut version.copies) {
            if let Some(Segment::Key(key)) = copied.to.0.get(1) {
                self.written.entry(key.clone()).or_default().push(self.copies.len());
            }
            self.copies.push(copied);
        }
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
