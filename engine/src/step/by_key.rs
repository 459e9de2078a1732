//! Keeps thousands of writes to the keys of one map, such as a ConfigMap's `data`, from taking their square.

use std::borrow::Cow;
use std::sync::Arc;

use compose_yaml::{Entry, Value};
use ecow::EcoString;
use smallvec::{SmallVec, smallvec};

use super::StepContext;
use super::resource_set::Slot;
use crate::kubernetes::patch::MergeRules;
use crate::resource::Resource;
use crate::resource::large_map::LargeMap;

/// A map with so many keys is set aside after as many writes in a row.
const MANY: usize = 64;

/// A write that sets or adds some entries of the map at one field of a resource, and reads no other.
pub(crate) struct ByKey<'a> {
    pub field: Cow<'a, str>,
    keys: SmallVec<[Cow<'a, str>; 1]>,
    manner: Manner,
}

/// What a write does to the entries that it does not name. Doing that twice to one is the same as doing it once, so in a
/// row of writes of one manner each has to see only its own entries and those of the write before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// A replacement leaves them, and a JSON patch passes them through JSON.
    Set,
    /// A strategic merge may quote a scalar or drop an empty one. Collections have no such guarantee.
    Merge(MergeRules),
    /// A generator makes them strings, and sorts them.
    Generate,
}

/// The latest writes in a row to a large map of one resource.
pub(super) struct Writes {
    field: EcoString,
    manner: Manner,
    count: usize,
    last_keys: Vec<EcoString>,
    set_aside: Option<LargeMap>,
}

impl<'a> ByKey<'a> {
    pub fn one(field: impl Into<Cow<'a, str>>, key: impl Into<Cow<'a, str>>) -> ByKey<'a> {
        ByKey { field: field.into(), keys: smallvec![key.into()], manner: Manner::Set }
    }

    /// For a merge into a ConfigMap or Secret, if all that `document` does is to give some keys of one map their text.
    pub fn of_data(target: &Resource, document: &'a Value, manner: Manner) -> Option<ByKey<'a>> {
        let gvk = &target.id.gvk;
        if !gvk.group.is_empty() || gvk.version != "v1" || !matches!(gvk.kind.as_str(), "ConfigMap" | "Secret") {
            return None;
        }
        let is_name = |entry: &Entry| matches!(entry.name(), "name" | "namespace");
        let mut content = document.as_map()?.iter().filter(|entry| match entry.name() {
            "apiVersion" | "kind" | "type" => false,
            "metadata" => !entry.value.as_map().is_some_and(|metadata| metadata.iter().all(is_name)),
            _ => true,
        });
        let (Some(field), None) = (content.next(), content.next()) else { return None };
        let entries = field.value.as_map().filter(|entries| !entries.is_empty())?;
        // A null deletes, and a directive starts with `$`.
        let is_text =
            |entry: &Entry| entry.value.is_scalar() && !entry.value.is_null() && !entry.name().starts_with('$');
        (matches!(field.name(), "data" | "stringData") && entries.iter().all(is_text)).then(|| ByKey {
            field: field.name().into(),
            keys: entries.iter().map(|entry| entry.name().into()).collect(),
            manner,
        })
    }
}

impl Writes {
    fn go_on_with(&self, write: &ByKey) -> bool {
        (&*self.field, self.manner) == (&*write.field, write.manner)
            && !write.keys.iter().any(|key| self.has_written(key))
    }

    fn has_written(&self, key: &str) -> bool {
        self.set_aside.as_ref().is_some_and(|map| map.has_written(key))
    }
}

impl StepContext<'_> {
    /// Comes before each write to a resource. After one by key, the map may lack its other keys until [`Self::end_writes`].
    pub fn before_write(&mut self, slot: Slot, write: Option<ByKey>) {
        let write = write.filter(|write| write.field != "metadata");
        if self.writes.get(&slot).is_some_and(|writes| write.as_ref().is_none_or(|write| !writes.go_on_with(write))) {
            self.end_writes_to(slot);
        }
        let Some(ByKey { field, keys, manner }) = write else { return };
        let resource = self.set.get(slot);
        let entries = resource.document.get(&field).and_then(Value::as_map).unwrap_or_default();
        if entries.len() < MANY && !self.writes.contains_key(&slot) {
            return;
        }
        let start = || Writes { field: (*field).into(), manner, count: 0, last_keys: Vec::new(), set_aside: None };
        let (writes, mut resource) = (self.writes.entry(slot).or_insert_with(start), resource.clone());
        let before = std::mem::replace(&mut writes.last_keys, keys.iter().map(|key| (**key).into()).collect());
        writes.count += 1;
        if writes.set_aside.is_none()
            && writes.count.is_multiple_of(MANY)
            && Arc::ptr_eq(&resource.by, self.tools.author.stamp)
            && (manner == Manner::Set || entries.iter().all(|entry| entry.value.is_scalar()))
        {
            writes.set_aside = LargeMap::take(&mut resource, &field);
        }
        if let Some(map) = &mut writes.set_aside {
            map.show(&mut resource, &before, &writes.last_keys);
            self.set.put(slot, Some(resource));
        }
    }

    /// Comes before reading from [`Self::as_source`], with the first two keys on the way if they are known.
    pub fn before_read(&mut self, slot: Slot, keys: Option<(&str, &str)>) {
        let is_affected =
            |writes: &Writes| keys.is_none_or(|(field, key)| writes.field == field && writes.has_written(key));
        if self.writes.get(&slot).is_some_and(is_affected) {
            self.end_writes_to(slot);
        }
    }

    /// A whole resource, which may lack the latest writes to the keys that are not being read.
    pub fn as_source(&self, slot: Slot) -> &Resource {
        self.writes
            .get(&slot)
            .and_then(|writes| writes.set_aside.as_ref())
            .map_or_else(|| self.get(slot), LargeMap::whole)
    }

    /// Makes every resource whole again.
    pub fn end_writes(&mut self) {
        for (slot, writes) in std::mem::take(&mut self.writes) {
            self.put_back(slot, writes);
        }
    }

    fn end_writes_to(&mut self, slot: Slot) {
        if let Some(writes) = self.writes.remove(&slot) {
            self.put_back(slot, writes);
        }
    }

    fn put_back(&mut self, slot: Slot, writes: Writes) {
        if let Some(map) = writes.set_aside {
            let mut resource = self.set.get(slot).clone();
            map.put_back(&mut resource, writes.manner == Manner::Generate);
            self.set.put(slot, Some(resource));
        }
    }
}
