//! Reads and writes the fields of a manifest's maps, whose keys kustomize takes in any case.

use compose_yaml::{Entry, Span, Style, Tag, Value};

pub fn string(text: &str) -> Value {
    Value::string(text, Span::NONE)
}

pub fn yes() -> Value {
    Value::scalar("true", Tag::Bool, Style::Plain, Span::NONE)
}

pub fn list() -> Value {
    Value::empty_list(Span::NONE)
}

pub fn map() -> Value {
    Value::empty_map(Span::NONE)
}

/// A map of those fields that are not empty.
pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
    let filled = fields.into_iter().filter(|(_, text)| !text.is_empty());
    Value::map(filled.map(|(key, text)| Entry::new(key, string(text))).collect::<Vec<_>>(), Span::NONE)
}

pub fn is_empty(value: &Value) -> bool {
    value.holds_nothing() || value.as_scalar() == Some("")
}

/// Of two spellings, a build takes the one that sorts last.
fn entry<'a>(map: &'a Value, key: &str) -> Option<&'a Entry> {
    let spellings = map.as_map()?.iter().filter(|entry| entry.name().eq_ignore_ascii_case(key));
    spellings.max_by_key(|entry| (!entry.value.is_null(), entry.name()))
}

/// A null counts as absent.
pub fn get<'a>(map: &'a Value, key: &str) -> Option<&'a Value> {
    entry(map, key).map(|entry| &entry.value).filter(|value| !value.is_null())
}

pub fn text<'a>(map: &'a Value, key: &str) -> &'a str {
    get(map, key).map_or("", Value::text)
}

pub fn is_on(map: &Value, key: &str) -> bool {
    get(map, key).and_then(Value::as_bool) == Some(true)
}

pub fn items(list: &Value) -> &[Value] {
    list.as_list().unwrap_or_default()
}

pub fn items_mut(list: &mut Value) -> &mut [Value] {
    list.list_mut().map_or(&mut [], |items| items.make_mut())
}

/// The field, which is made, as a null, if it is absent.
pub fn field<'a>(map: &'a mut Value, key: &str) -> &'a mut Value {
    let key = entry(map, key).map_or(key, Entry::name).to_owned();
    if map.get(&key).is_none() {
        map.set(&key, Value::null(Span::NONE));
    }
    map.get_mut(&key).expect("the field was just made")
}

pub fn unset(map: &mut Value, key: &str) {
    if let Some(entries) = map.map_mut() {
        entries.retain(|entry| !entry.name().eq_ignore_ascii_case(key));
    }
}

/// Empty text removes the field.
pub fn set_text(map: &mut Value, key: &str, text: &str) {
    if text.is_empty() { unset(map, key) } else { *field(map, key) = string(text) }
}

/// A null becomes a list first. Returns the item in its place.
pub fn push(list: &mut Value, item: Value) -> &mut Value {
    let mut all = items(list).to_vec();
    all.push(item);
    *list = Value::list(all, list.span());
    items_mut(list).last_mut().expect("an item was just added")
}
