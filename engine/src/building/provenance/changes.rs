//! The fields in which two versions of a document differ, and paths that name them.

use compose_yaml::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{counterpart, item_key};
use crate::field::differences::{self, Comparison, Difference, ItemPair};
use crate::field::{Location, Segment};

/// Each key of a new map is a difference of its own. A list's order is one only if nothing else in it differs, since a
/// patch moves the items that it changes.
pub(crate) fn between<'v>(old: &'v Value, new: &'v Value) -> Vec<Difference<'v>> {
    let mut found = differences::between(old, new, &Versions).into_iter().peekable();
    let mut kept = Vec::new();
    while let Some(difference) = found.next() {
        let is_within = |next: &Difference| next.location().0.starts_with(&difference.location().0);
        if !(difference.is_order && found.peek().is_some_and(is_within)) {
            kept.push(difference);
        }
    }
    kept
}

struct Versions;

impl Comparison for Versions {
    const SPREADS_MAPS: bool = true;
    const SORTS_KEYS: bool = false;

    fn pair_items<'v>(&self, old: &'v [Value], new: &'v [Value]) -> Vec<ItemPair<'v>> {
        // One item that moves shifts all the others, and a search for each would take the square of a long list.
        let mut sole_holders = FxHashMap::default();
        for (index, key) in old.iter().enumerate().filter_map(|(index, item)| Some((index, item_key(item)?))) {
            sole_holders.entry(key).and_modify(|holder| *holder = None).or_insert(Some(index));
        }
        let pair = |index: usize| {
            let by_key = item_key(&new[index]).and_then(|key| *sole_holders.get(&key)?);
            ItemPair { old: by_key.or_else(|| counterpart(new, index, old)), new: Some(index), name: None }
        };
        let mut pairs: Vec<ItemPair> = (0..new.len()).map(pair).collect();
        let kept: FxHashSet<usize> = pairs.iter().filter_map(|pair| pair.old).collect();
        let gone = (0..old.len()).filter(|index| !kept.contains(index));
        pairs.extend(gone.map(|index| ItemPair { old: Some(index), new: None, name: None }));
        pairs
    }
}

/// A field path to `location` that picks items by name wherever a name is theirs alone.
pub(crate) fn path(location: &Location, document: &Value) -> String {
    let mut value = Some(document).filter(|_| location.0.iter().any(|part| matches!(part, Segment::Index(_))));
    let part = |place: &Segment| {
        let (parent, step) = (value, Location(vec![place.clone()]));
        value = parent.and_then(|parent| step.get(parent));
        let items = parent.and_then(Value::as_list).unwrap_or_default();
        let is_unique = |key: &(&str, &str)| items.iter().filter(|item| item_key(item) == Some(*key)).count() == 1;
        let key = value.and_then(item_key).filter(is_unique);
        key.map_or_else(|| step.to_string(), |(key, text)| format!("[{key}={text}]"))
    };
    location.0.iter().map(part).collect::<Vec<_>>().join(".")
}
