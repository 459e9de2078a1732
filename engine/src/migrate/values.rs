//! Shorthands for editing a manifest. What is made here has no span, and so is written afresh.

use compose_yaml::{Entry, Span, Value};

pub(super) fn string(text: &str) -> Value {
    Value::string(text, Span::NONE)
}

pub(super) fn entry(key: &str, value: Value) -> Entry {
    Entry { key: string(key), value }
}

pub(super) fn map(entries: impl IntoIterator<Item = Entry>) -> Value {
    Value::map(entries.into_iter().collect::<Vec<_>>(), Span::NONE)
}

/// The list under a key; empty if there is none.
pub(super) fn items<'a>(map: &'a Value, key: &str) -> &'a [Value] {
    map.get(key).and_then(Value::as_list).unwrap_or_default()
}

pub(super) fn items_mut<'a>(map: &'a mut Value, key: &str) -> &'a mut [Value] {
    map.get_mut(key).and_then(Value::list_mut).map_or(&mut [], |items| items.make_mut())
}
