//! Keeps thousands of writes to one map or list, such as a ConfigMap's `data` or a container's `env`, from taking their
//! square.

use std::sync::Arc;

use compose_yaml::{Entry, Value};
use ecow::EcoString;
use smallvec::{SmallVec, smallvec};

use super::StepContext;
use super::resource_set::Slot;
use crate::field::Segment;
use crate::kubernetes::patch::{MergeRules, PatchedList, only_content};
use crate::resource::Resource;
use crate::resource::large_list::LargeList;
use crate::resource::large_map::LargeMap;

/// A map or list with so many entries is set aside after as many writes in a row.
const MANY: usize = 64;

/// A write that sets or adds some entries of one map or list of a resource, and reads no other.
pub(crate) struct ByKey {
    holder: Holder,
    keys: SmallVec<[EcoString; 1]>,
    manner: Manner,
}

#[derive(PartialEq)]
enum Holder {
    /// The map at this field of the resource.
    Map(EcoString),
    List(PatchedList),
}

/// What a write does to the entries that it does not name. Doing that twice to one is the same as doing it once, so in a
/// row of writes of one manner each has to see only its own entries and those of the write before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// A replacement or `set` leaves them, and a JSON patch passes them through JSON.
    Set,
    /// A strategic merge may quote a scalar or drop an empty one. A list that merges has no such guarantee.
    Merge(MergeRules),
    /// A generator makes them strings, and sorts them.
    Generate,
}

/// The latest writes in a row to a large map or list of one resource.
pub(super) struct Writes {
    last: ByKey,
    count: usize,
    set_aside: Option<SetAside>,
}

enum SetAside {
    Map(LargeMap),
    List(LargeList),
}

impl ByKey {
    pub fn one(field: &str, key: &str) -> ByKey {
        ByKey { holder: Holder::Map(field.into()), keys: smallvec![key.into()], manner: Manner::Set }
    }

    /// For a merge into a ConfigMap or Secret, if all that `document` does is to give some keys of one map their text.
    pub fn of_data(target: &Resource, document: &Value, manner: Manner) -> Option<ByKey> {
        let field = only_content(document).filter(|field| is_data(target, field.name()))?;
        let entries = field.value.as_map().filter(|entries| !entries.is_empty())?;
        // A null deletes, and a directive starts with `$`.
        let is_text =
            |entry: &Entry| entry.value.is_scalar() && !entry.value.is_null() && !entry.name().starts_with('$');
        (entries.iter().all(is_text) && (manner != Manner::Generate || field.name() == "data")).then(|| ByKey {
            holder: Holder::Map(field.key.shared_text()),
            keys: entries.iter().map(|entry| entry.key.shared_text()).collect(),
            manner,
        })
    }

    /// For a strategic merge patch, if all that it does is to merge some items into one list.
    pub fn of_items(target: &Resource, patch: &Value, rules: MergeRules) -> Option<ByKey> {
        let (list, items) = PatchedList::of_merge(&target.document, patch, rules)?;
        let key = list.key.as_deref()?;
        let keys = items.iter().map(|item| item.text_at(&[key]).into()).collect();
        Some(ByKey { holder: Holder::List(list), keys, manner: Manner::Merge(rules) })
    }

    pub fn appending(list: PatchedList) -> ByKey {
        ByKey { holder: Holder::List(list), keys: SmallVec::new(), manner: Manner::Set }
    }

    fn is_in(&self, field: &str) -> bool {
        match &self.holder {
            Holder::Map(own) => own == field,
            Holder::List(list) => matches!(list.at.0.first(), Some(Segment::Key(own)) if own == field),
        }
    }

    fn is_in_large(&self, document: &Value) -> bool {
        let length = match &self.holder {
            Holder::Map(field) => document.get(field).and_then(Value::as_map).map(<[_]>::len),
            Holder::List(list) => list.at.get(document).and_then(Value::as_list).map(<[_]>::len),
        };
        length >= Some(MANY)
    }

    fn set_aside(&self, resource: &mut Resource) -> Option<SetAside> {
        match &self.holder {
            Holder::Map(field) => {
                let entries = resource.document.get(field)?.as_map()?;
                let can_spare = self.manner == Manner::Set || entries.iter().all(|entry| entry.value.is_scalar());
                can_spare.then(|| LargeMap::take(resource, field))?.map(SetAside::Map)
            }
            Holder::List(list) => LargeList::take(resource, list).map(SetAside::List),
        }
    }
}

/// Whether this field of the resource is the data of a ConfigMap or Secret, whose keys have nothing to do with one another.
pub(crate) fn is_data(resource: &Resource, field: &str) -> bool {
    let gvk = &resource.id.gvk;
    matches!((&*gvk.group, &*gvk.version, &*gvk.kind, field), ("", "v1", "ConfigMap" | "Secret", "data" | "stringData"))
}

impl Writes {
    fn go_on_with(&self, write: &ByKey) -> bool {
        (&self.last.holder, self.last.manner) == (&write.holder, write.manner)
            && !self.map().is_some_and(|map| write.keys.iter().any(|key| map.needs_draft(key)))
    }

    fn map(&self) -> Option<&LargeMap> {
        if let Some(SetAside::Map(map)) = &self.set_aside { Some(map) } else { None }
    }
}

impl StepContext<'_> {
    /// Comes before each write to a resource. After one by key, the map or list may lack its other entries until
    /// [`Self::end_writes`].
    pub fn before_write(&mut self, slot: Slot, write: Option<ByKey>) {
        let write = write.filter(|write| !write.is_in("metadata"));
        if self.writes.get(&slot).is_some_and(|writes| write.as_ref().is_none_or(|write| !writes.go_on_with(write))) {
            self.end_writes_to(slot);
        }
        let (Some(write), resource) = (write, self.set.get(slot)) else { return };
        let Some(writes) = self.writes.get_mut(&slot) else {
            if write.is_in_large(&resource.document) {
                self.writes.insert(slot, Writes { last: write, count: 1, set_aside: None });
            }
            return;
        };
        let (before, mut resource) = (std::mem::replace(&mut writes.last, write), resource.clone());
        writes.count += 1;
        if writes.set_aside.is_none()
            && writes.count.is_multiple_of(MANY)
            && Arc::ptr_eq(&resource.by, self.tools.author.stamp)
        {
            writes.set_aside = writes.last.set_aside(&mut resource);
        }
        match &mut writes.set_aside {
            Some(SetAside::Map(map)) => map.show(&mut resource, &before.keys, &writes.last.keys),
            Some(SetAside::List(list)) => list.show(&mut resource, &writes.last.keys),
            None => return,
        }
        self.set.put(slot, Some(resource));
    }

    /// Comes before reading from [`Self::as_source`], with the first two keys on the way if they are known.
    pub fn before_read(&mut self, slot: Slot, keys: Option<(&str, &str)>) {
        let Some(Writes { last, set_aside, .. }) = self.writes.get_mut(&slot) else { return };
        match (set_aside, keys) {
            (None, Some(_)) => {}
            (Some(SetAside::Map(map)), Some((field, key))) if !last.is_in(field) || !map.has_written(key) => {}
            (Some(SetAside::Map(map)), Some((_, key))) if !map.needs_draft(key) => {
                let mut resource = self.set.get(slot).clone();
                map.before_read(&mut resource, key);
                self.set.put(slot, Some(resource));
            }
            _ => self.end_writes_to(slot),
        }
    }

    /// A resource in which what lies below those keys is up to date, though other keys may lack the latest writes.
    pub fn as_source(&self, slot: Slot, keys: Option<(&str, &str)>) -> &Resource {
        let writes = self.writes.get(&slot);
        match (writes.and_then(|writes| Some((&writes.last, writes.map()?))), keys) {
            (Some((last, map)), Some((field, key))) if last.is_in(field) => map.as_source(key),
            (Some((_, map)), _) => map.whole(),
            (None, _) => self.get(slot),
        }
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
        let Some(set_aside) = writes.set_aside else { return };
        let mut resource = self.set.get(slot).clone();
        match set_aside {
            SetAside::Map(map) => map.put_back(&mut resource, writes.last.manner == Manner::Generate),
            SetAside::List(list) => list.put_back(&mut resource),
        }
        self.set.put(slot, Some(resource));
    }
}
