//! Takes secret values out of resources before they are compared, so that no way of showing a change can print one.

use std::collections::HashMap;

use compose_yaml::{Entry, Shape, Value};

use super::fields::printed;

/// Gives equal values the same number and different ones different numbers, so a change still shows.
#[derive(Default)]
pub struct Mask {
    numbers: HashMap<String, usize>,
}

impl Mask {
    /// Also finds a Secret inside another resource, such as a template's list of objects.
    pub fn apply(&mut self, value: &Value) -> Value {
        let is_secret = value.get("kind").is_some_and(|kind| kind.text() == "Secret");
        match value.shape() {
            Shape::Scalar(_) => value.clone(),
            Shape::List(items) => Value::list(items.iter().map(|it| self.apply(it)).collect::<Vec<_>>(), value.span()),
            Shape::Map(_) => map_values(value, |key, field| match key {
                "data" | "stringData" if is_secret && field.as_map().is_some() => {
                    map_values(field, |_, secret| self.hide(secret))
                }
                "data" | "stringData" if is_secret && !field.is_null() => self.hide(field),
                "metadata" if is_secret => map_values(field, |key, field| match key {
                    "annotations" => map_values(field, |key, text| match is_copy(key, text) {
                        true => self.hide(text),
                        false => text.clone(),
                    }),
                    _ => field.clone(),
                }),
                _ if key.contains("last-applied") && field.text().contains("\"Secret\"") => self.hide(field),
                _ => self.apply(field),
            }),
        }
    }

    fn hide(&mut self, secret: &Value) -> Value {
        let next = self.numbers.len() + 1;
        Value::string(format!("<secret {}>", self.numbers.entry(printed(secret)).or_insert(next)), secret.span())
    }
}

/// Whether an annotation holds a copy of its Secret, as kubectl and other deployers write.
fn is_copy(key: &str, value: &Value) -> bool {
    key.contains("last-applied") || ["\"data\"", "data:", "stringData"].iter().any(|sign| value.text().contains(sign))
}

fn map_values(map: &Value, mut change: impl FnMut(&str, &Value) -> Value) -> Value {
    let Some(entries) = map.as_map() else { return map.clone() };
    let entries =
        entries.iter().map(|entry| Entry { key: entry.key.clone(), value: change(entry.name(), &entry.value) });
    Value::map(entries.collect::<Vec<_>>(), map.span())
}
