//! A long list that is set aside while a step patches many of its items, a few at a time.
//!
//! A patch goes through the list that it changes. So meanwhile the resource holds only the items at hand.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compose_yaml::Value;
use ecow::{EcoString, EcoVec};
use rustc_hash::FxHashMap;

use super::{History, Resource};
use crate::field::aliased_labels::holds_alias;
use crate::kubernetes::patch::PatchedList;

/// Orders the items, and leaves room at both ends.
type Rank = isize;

pub(crate) struct LargeList {
    list: PatchedList,
    /// Those that the resource does not hold.
    items: BTreeMap<Rank, Value>,
    by_key: FxHashMap<EcoString, Rank>,
    /// All that have been given out.
    ranks: std::ops::Range<Rank>,
    /// Of the items that the resource holds once the last patch is applied, and of those that the patch names.
    shown: BTreeSet<Rank>,
    written: BTreeSet<Rank>,
}

impl LargeList {
    /// Starts with every item in the resource. `None` if they cannot leave it, or a draft would miss them.
    pub fn take(resource: &Resource, list: &PatchedList) -> Option<LargeList> {
        let value = list.at.get(&resource.document)?;
        let keeps_drafts = resource.has_drafts() && resource.by.keeps != History::ForWarnings;
        let items = value.as_list().filter(|it| !keeps_drafts && list.can_spare(it) && !holds_alias(value))?;
        let ranks = 0..items.len() as Rank;
        let keys = list.key.iter().flat_map(|key| items.iter().map(move |item| item.text_at(&[key]).into()));
        Some(LargeList {
            list: list.clone(),
            items: BTreeMap::new(),
            by_key: keys.zip(ranks.clone()).collect(),
            shown: ranks.clone().collect(),
            written: ranks.clone().collect(),
            ranks,
        })
    }

    /// Leaves the resource's list with just the items of the last patch, and those with the keys of the next.
    pub fn show(&mut self, resource: &mut Resource, keys: &[EcoString]) {
        let held = self.collect(resource);
        let written = match self.list.key {
            None => BTreeSet::from([self.new_last()]),
            Some(_) if self.list.is_reordered => keys.iter().rev().map(|key| self.move_to_front(key)).collect(),
            Some(_) => keys.iter().map(|key| self.keep_in_place(key)).collect(),
        };
        let seen = std::mem::replace(&mut self.written, written).into_iter().filter(|it| self.items.contains_key(it));
        self.shown = seen.chain(self.written.iter().copied()).collect();
        held.extend(self.shown.iter().filter_map(|rank| self.items.remove(rank)));
    }

    pub fn put_back(mut self, resource: &mut Resource) {
        self.collect(resource).extend(self.items.into_values());
    }

    /// Takes what the last patch has left in the resource, and gives the emptied list.
    fn collect<'r>(&mut self, resource: &'r mut Resource) -> &'r mut EcoVec<Value> {
        let list = self.list.at.get_mut(&mut Arc::make_mut(&mut resource.0).document);
        let held = list.and_then(Value::list_mut).expect("the patches leave the list where it is");
        assert_eq!(held.len(), self.shown.len(), "each patch leaves one item for each that it names");
        self.items.extend(self.shown.iter().copied().zip(std::mem::take(held)));
        held
    }

    fn new_last(&mut self) -> Rank {
        self.ranks.end += 1;
        self.ranks.end - 1
    }

    fn keep_in_place(&mut self, key: &EcoString) -> Rank {
        let last = self.new_last();
        *self.by_key.entry(key.clone()).or_insert(last)
    }

    fn move_to_front(&mut self, key: &EcoString) -> Rank {
        self.ranks.start -= 1;
        let item = self.by_key.insert(key.clone(), self.ranks.start).and_then(|old| self.items.remove(&old));
        self.items.extend(item.map(|item| (self.ranks.start, item)));
        self.ranks.start
    }
}
