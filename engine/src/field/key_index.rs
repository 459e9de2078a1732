//! Finds keys in large maps that are searched again and again, such as a ConfigMap of settings.

use std::cell::RefCell;

use compose_yaml::Value;
use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::Location;

/// A smaller map is always scanned.
const LARGE: usize = 64;
/// An index costs about as much as this many scans.
const SCANS: usize = 32;

/// Each map goes by the address of its entries, which all versions of a document that leave it alone have in common.
#[derive(Default)]
pub(crate) struct KeyIndex(RefCell<FxHashMap<usize, Searched>>);

#[derive(Default)]
struct Searched {
    times: usize,
    /// Holding the map keeps its entries as they are, and their address from any other.
    index: Option<(Value, FxHashMap<EcoString, usize>)>,
}

impl KeyIndex {
    /// As [`Value::position`].
    pub fn position(&self, map: &Value, key: &str) -> Option<usize> {
        let Some(entries) = map.as_map().filter(|entries| entries.len() >= LARGE) else { return map.position(key) };
        let mut maps = self.0.borrow_mut();
        let searched = maps.entry(entries.as_ptr().addr()).or_default();
        searched.times += 1;
        if searched.times <= SCANS {
            return map.position(key);
        }
        let positions = || entries.iter().enumerate().rev().map(|(at, entry)| (entry.key.shared_text(), at)).collect();
        searched.index.get_or_insert_with(|| (map.clone(), positions())).1.get(key).copied()
    }

    /// As [`Value::get`].
    pub fn field<'v>(&self, map: &'v Value, key: &str) -> Option<&'v Value> {
        Some(&map.as_map()?[self.position(map, key)?].value)
    }

    /// As [`Location::get`].
    pub fn get<'v>(&self, document: &'v Value, location: &Location) -> Option<&'v Value> {
        location.follow(document, |map, key| self.field(map, key))
    }
}

#[cfg(test)]
mod tests {
    use compose_yaml::{Entry, Span, Value};

    use super::{KeyIndex, LARGE, SCANS};

    #[test]
    fn it_agrees_with_a_scan_on_repeated_keys_and_after_a_change() {
        let entry = |number: usize| Entry::new(format!("k{}", number % LARGE), Value::null(Span::NONE));
        let mut map = Value::map(Vec::from_iter((0..2 * LARGE).map(entry)), Span::NONE);
        let index = KeyIndex::default();
        for removed in ["k0", "k0", "k5"] {
            for key in (0..4 * SCANS).map(|number| format!("k{number}")) {
                assert_eq!(index.position(&map, &key), map.position(&key), "{key}");
            }
            map.remove(removed);
        }
    }
}
