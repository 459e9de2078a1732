//! Recognizes a patch that only adds or merges a few items of one list, and so gives the same result without the others.

use compose_yaml::{Entry, SchemaComment, Shape, Value};
use ecow::EcoString;
use rustc_hash::FxHashSet;

use super::MergeRules;
use super::keyed_list::is_well_formed;
use crate::field::{Location, Segment};
use crate::kubernetes::schema::Schema;

/// A list that stays where it is when it is patched.
#[derive(Clone, PartialEq)]
pub(crate) struct PatchedList {
    pub at: Location,
    /// What it merges by. Without one, each patch adds one item at the end.
    pub key: Option<EcoString>,
    /// Whether the patch's items come first. Otherwise old ones keep their places, and new ones come last.
    pub is_reordered: bool,
}

impl PatchedList {
    /// The list of a built-in resource into which a strategic merge patch merges, with the patch's items.
    pub fn of_merge<'p>(document: &Value, patch: &'p Value, rules: MergeRules) -> Option<(PatchedList, &'p [Value])> {
        let mut known = Schema::builtin().kind(document.get("apiVersion")?.text(), document.get("kind")?.text())?;
        let (mut at, is_reordered) = (Location::default(), !rules.keeps_order);
        let (mut old, mut field) = (document, only_content(patch)?);
        loop {
            let own = &old.as_map()?[old.position(field.name())?];
            if [own, field].iter().any(|entry| entry.key.note::<SchemaComment>().is_some()) {
                return None;
            }
            at.0.push(Segment::Key(field.key.shared_text()));
            (known, old) = (known.field(field.name())?, &own.value);
            let Some(items) = field.value.as_list() else {
                field = only(field.value.as_map()?.iter())?;
                continue;
            };
            let keys @ [key] = known.merge_keys()? else { return None };
            if !items.is_empty() && are_simple(key, items) {
                return Some((PatchedList { at, key: Some(key.clone()), is_reordered }, items));
            }
            let (item, others) = (only(items.iter())?, old.as_list().filter(|old| is_well_formed(keys, old))?);
            let index = others.iter().position(|other| other.text_at(&[key]) == item.text_at(&[key]))?;
            if is_reordered && index > 0 {
                return None;
            }
            at.0.push(Segment::Index(index));
            (known, old) = (known.item()?, &others[index]);
            field = only(item.as_map()?.iter().filter(|entry| entry.name() != key))?;
        }
    }

    /// Whether each of these items would come out of every patch that does not name it as it did of the first.
    pub fn can_spare(&self, items: &[Value]) -> bool {
        self.key.as_ref().is_none_or(|key| are_simple(key, items))
    }
}

/// The one field of a patch or a generated document, besides those that say which resource it is for.
pub(crate) fn only_content(document: &Value) -> Option<&Entry> {
    let is_name = |entry: &Entry| matches!(entry.name(), "name" | "namespace");
    only(document.as_map()?.iter().filter(|entry| match entry.name() {
        "apiVersion" | "kind" | "type" => false,
        "metadata" => !entry.value.as_map().is_some_and(|metadata| metadata.iter().all(is_name)),
        _ => true,
    }))
}

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}

/// Whether each item has a key of its own, and holds no list or directive.
fn are_simple(key: &str, items: &[Value]) -> bool {
    fn is_simple(value: &Value) -> bool {
        match value.shape() {
            Shape::Scalar(_) => true,
            Shape::List(_) => false,
            Shape::Map(entries) => entries.iter().all(|it| !it.name().starts_with('$') && is_simple(&it.value)),
        }
    }
    let mut seen = FxHashSet::from_iter([""]);
    items.iter().all(|item| {
        let is_keyed_once =
            || item.as_map().is_some_and(|map| only(map.iter().filter(|it| it.name() == key)).is_some());
        is_simple(item) && is_keyed_once() && seen.insert(item.text_at(&[key]))
    })
}
