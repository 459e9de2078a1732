//! Moves entries of a step into a global step just below it.

use compose_yaml::{Entry, Span, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::manifest::composition::digest;
use crate::migrate::values::{entry, items, map, string};

/// The keys that say whether, how often and on what a step runs, and so go with its entries.
const SHARED_KEYS: [&str; 5] = ["each", "when", "expand", "only", "except"];

/// Entries move one finding at a time. This lets them gather in one step, in the order in which they were listed.
#[derive(Default)]
pub(super) struct Promotions {
    /// By the entry's digest.
    ranks: FxHashMap<String, usize>,
    /// The digests of the lists in steps that were added. A step that has gone global whole takes in no other's entries.
    added: FxHashSet<String>,
}

/// How a step's entries are shared out.
pub(super) struct Split {
    pub operation: &'static str,
    pub staying: Vec<Value>,
    pub global_operation: &'static str,
    pub moving: Vec<Value>,
}

impl Promotions {
    /// Gives an entry the next place in the order, unless it has one, and its parts the same place.
    pub fn rank<'a>(&mut self, entry: &Value, parts: impl IntoIterator<Item = &'a Value>) {
        let next = self.ranks.len();
        let rank = *self.ranks.entry(digest(entry)).or_insert(next);
        for part in parts {
            self.ranks.entry(digest(part)).or_insert(rank);
        }
    }

    /// The later steps may shift.
    pub fn apply(&mut self, document: &mut Value, index: usize, split: Split) {
        let Split { operation, staying, global_operation, mut moving } = split;
        if moving.is_empty() {
            return;
        }
        let Some(steps) = document.get_mut("steps").and_then(Value::list_mut) else { return };
        let mut step = steps[index].clone();
        let limits = |step: &Value| SHARED_KEYS.map(|key| step.get(key).map(digest));
        let is_gathering = |next: &&Value| {
            next.get("scope").is_some_and(|scope| scope.text() == "global")
                && limits(next) == limits(&step)
                && next.get(global_operation).is_some_and(|list| self.added.contains(&digest(list)))
        };
        let gathered = steps.get(index + 1).filter(is_gathering).map(|next| items(next, global_operation).to_vec());
        if let Some(gathered) = gathered {
            steps.remove(index + 1);
            moving.splice(0..0, gathered);
            moving.sort_by_cached_key(|entry| self.ranks.get(&digest(entry)).copied().unwrap_or(usize::MAX));
        }
        let scope = entry("scope", string("global"));
        if staying.is_empty() {
            step.remove("scope");
            let at = set_list(&mut step, operation, global_operation, moving);
            step.map_mut().into_iter().for_each(|entries| entries.insert(at, scope.clone()));
        } else {
            let limits = SHARED_KEYS.into_iter().filter_map(|key| Some(entry(key, step.get(key)?.clone())));
            let list = entry(global_operation, Value::list(moving, Span::NONE));
            self.added.insert(digest(&list.value));
            steps.insert(index + 1, map([scope].into_iter().chain(limits).chain([list])));
            set_list(&mut step, operation, operation, staying);
        }
        steps.make_mut()[index] = step;
    }
}

/// Replaces a step's operation where it stands, and says where that is.
fn set_list(step: &mut Value, old: &str, new: &str, entries: Vec<Value>) -> usize {
    let at = step.position(old).expect("the step was found by this operation");
    let Entry { key, value } = &mut step.map_mut().expect("a step is a map").make_mut()[at];
    *key = key.with_text(new, key.span());
    *value = Value::list(entries, value.span()).with_style(value.style());
    at
}
