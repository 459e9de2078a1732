//! Finds the fields in which two versions of a resource differ.

use std::collections::{BTreeSet, HashMap, HashSet};

use compose_yaml::{Shape, Span, Value};
use similar::{Algorithm, DiffTag};

/// A field that differs. It is missing on at most one side.
pub struct Change {
    /// As a replacement's `fieldPath` would have it.
    pub path: String,
    pub values: [Option<Value>; 2],
}

/// The names and namespaces that differ between paired resources, each with what it became.
#[derive(Default)]
pub struct Renames<'r> {
    pub names: HashMap<&'r str, BTreeSet<&'r str>>,
    pub namespaces: HashSet<(&'r str, &'r str)>,
    pub are_ignored: bool,
}

pub fn changes(old: &Value, new: &Value, renames: &Renames) -> Vec<Change> {
    let mut walk = Walk { renames, path: Vec::new(), changes: Vec::new() };
    walk.compare(Some(old), Some(new));
    walk.changes
}

/// A value as a build prints it, so that two spellings of one number are alike.
pub fn printed(value: &Value) -> String {
    let mut text = String::new();
    if compose_yaml::print(value, &mut text).is_err() {
        compose_yaml::write_json_string(value.text(), &mut text);
    }
    text
}

struct Walk<'a> {
    renames: &'a Renames<'a>,
    path: Vec<String>,
    changes: Vec<Change>,
}

impl Walk<'_> {
    fn at(&mut self, part: String, old: Option<&Value>, new: Option<&Value>) {
        self.path.push(part);
        self.compare(old, new);
        self.path.pop();
    }

    fn compare(&mut self, old: Option<&Value>, new: Option<&Value>) {
        match old.zip(new).map(|(old, new)| (old, new, old.shape(), new.shape())) {
            Some((old, new, Shape::Map(_), Shape::Map(_))) => self.maps(old, new),
            Some((old, new, ..)) if old.same_content(new) => {}
            Some((_, _, Shape::List(old), Shape::List(new))) => match names(old).zip(names(new)) {
                Some((old_names, new_names)) => self.named_lists(old, &old_names, new, &new_names),
                None => self.lists(old, new),
            },
            Some((old, new, ..)) if printed(old) == printed(new) => {}
            _ if self.renames.are_ignored && self.follows_a_rename(old, new) => {}
            _ => self.changes.push(Change { path: self.path.join("."), values: [old.cloned(), new.cloned()] }),
        }
    }

    fn maps(&mut self, old: &Value, new: &Value) {
        let mut fields = std::collections::BTreeMap::<&str, [Option<&Value>; 2]>::new();
        for (side, map) in [old, new].into_iter().enumerate() {
            for entry in map.as_map().unwrap_or_default() {
                fields.entry(entry.name()).or_default()[side] = Some(&entry.value);
            }
        }
        for (key, [old, new]) in fields {
            self.at(if key.contains('.') || key.is_empty() { format!("[{key}]") } else { key.to_owned() }, old, new);
        }
    }

    fn named_lists(&mut self, old: &[Value], old_names: &[&str], new: &[Value], new_names: &[&str]) {
        let mut single: HashMap<&str, usize> = new_names.iter().copied().zip(0..).collect();
        let mut partners: Vec<Option<usize>> = old_names.iter().map(|name| single.remove(name)).collect();
        // An item may be named after a resource, as in `imagePullSecrets`, and then follows that one's new name.
        for (partner, name) in partners.iter_mut().zip(old_names).filter(|(partner, _)| partner.is_none()) {
            *partner = self.renames.names.get(name).into_iter().flatten().find_map(|name| single.remove(name));
        }
        // The order counts: init containers run in it, and a variable can only use those above it.
        let kept: Vec<usize> = partners.iter().flatten().copied().collect();
        if !kept.is_sorted() {
            let list = |names: &[&str]| Some(Value::string(names.join(", "), Span::NONE));
            let path = format!("{} (order)", self.path.join("."));
            self.changes.push(Change { path, values: [list(old_names), list(new_names)] });
        }
        for ((item, name), partner) in old.iter().zip(old_names).zip(partners) {
            let name = partner.map_or(*name, |index| new_names[index]);
            self.at(format!("[name={name}]"), Some(item), partner.map(|index| &new[index]));
        }
        for (item, name) in new.iter().zip(new_names).filter(|(_, name)| single.contains_key(*name)) {
            self.at(format!("[name={name}]"), None, Some(item));
        }
    }

    /// Lines up the equal items, so that one insertion does not change all below it. An index is the new side's, except
    /// for an item that is gone.
    fn lists(&mut self, old: &[Value], new: &[Value]) {
        let [old_texts, new_texts] = [old, new].map(|items| items.iter().map(printed).collect::<Vec<_>>());
        for operation in similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
            let (tag, mut gone, mut come) = operation.as_tag_tuple();
            while tag != DiffTag::Equal
                && let (from, to) = (gone.next(), come.next())
                && let Some(index) = to.or(from)
            {
                self.at(index.to_string(), from.map(|index| &old[index]), to.map(|index| &new[index]));
            }
        }
    }

    /// Only a field whose key says that it holds a name counts, so a label that equals the namespace is still shown.
    fn follows_a_rename(&self, old: Option<&Value>, new: Option<&Value>) -> bool {
        let [old, new] = [old, new].map(|value| value.map_or(Some(""), Value::as_scalar));
        let (Some(old), Some(new)) = (old, new) else { return false };
        let key = self.path.iter().rfind(|part| part.parse::<usize>().is_err()).map_or("", String::as_str);
        let is_renamed = || self.renames.names.get(old).is_some_and(|names| names.contains(new));
        match key {
            "namespace" => self.renames.namespaces.contains(&(old, new)),
            _ => (key == "name" || key.ends_with("Name") || key.ends_with("Names")) && is_renamed(),
        }
    }
}

/// The items' names, if each has one of its own.
fn names(items: &[Value]) -> Option<Vec<&str>> {
    let names: Vec<&str> = items.iter().map(|item| item.get("name")?.as_scalar()).collect::<Option<_>>()?;
    (names.iter().collect::<HashSet<_>>().len() == names.len()).then_some(names)
}
