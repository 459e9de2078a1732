//! Aliased labels: the fields that one label or annotation created in a resource.
//!
//! kustomize puts one node in all of them, so a later write to one changes them all: a patch to `metadata.labels.app`
//! also changes the selector that `commonLabels` made. A JSON patch parts them. See `tests/cases/labels`.

use std::sync::atomic::{AtomicU64, Ordering};

use compose_yaml::Value;

/// The note that such fields share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Alias(u64);

/// Marks a value that a strategic merge patch has put in the place of an aliased field, until [`settle`].
struct Overwritten(Alias);

impl Alias {
    pub fn fresh() -> Alias {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Alias(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub(crate) fn is_aliased(value: &Value) -> bool {
    value.note::<Alias>().is_some()
}

/// Gives every alias of `old` the value that has just replaced it, which the caller has marked through [`inherit`].
pub(crate) fn follow(document: &mut Value, old: &Value, new: &Value) {
    if let Some(aliased) = old.note::<Alias>()
        && let Some(changed) = document.map_noted(&mut |value| (value.note() == Some(aliased)).then(|| new.clone()))
    {
        *document = changed;
    }
}

/// Whether any scalar in it is aliased.
pub(crate) fn holds_alias(value: &Value) -> bool {
    value.map_noted(&mut |scalar| is_aliased(scalar).then(|| scalar.clone())).is_some()
}

/// `new`, as an alias of the same fields as `old`.
pub(crate) fn inherit(old: &Value, new: Value) -> Value {
    new.with_note_of::<Alias>(old)
}

/// `new`, marked if it replaces an aliased field.
pub(crate) fn overwrite(old: &Value, new: Value) -> Value {
    match old.note::<Alias>() {
        Some(aliased) => new.with_note(Overwritten(*aliased)),
        None => new,
    }
}

/// Gives the aliases of each overwritten field its new value. Of two such fields, the one under the later key wins.
pub(crate) fn settle(document: &mut Value) {
    fn find<'v>(value: &'v Value, path: &mut Vec<&'v str>, found: &mut Vec<(Vec<&'v str>, Alias, &'v Value)>) {
        if value.is_unread() {
            return;
        }
        found.extend(value.note::<Overwritten>().map(|mark| (path.clone(), mark.0, value)));
        value.as_list().unwrap_or_default().iter().for_each(|item| find(item, path, found));
        for entry in value.as_map().unwrap_or_default() {
            path.push(entry.name());
            find(&entry.value, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    find(document, &mut Vec::new(), &mut found);
    found.sort_by(|a, b| a.0.cmp(&b.0));
    let mut settle = |value: &Value| {
        let aliased = value.note::<Alias>().or(value.note::<Overwritten>().map(|mark| &mark.0))?;
        let (_, _, new) = found.iter().rfind(|(_, other, _)| other == aliased)?;
        Some((*new).clone().without_note::<Overwritten>().with_note(*aliased))
    };
    if let Some(settled) = (!found.is_empty()).then(|| document.map_noted(&mut settle)).flatten() {
        *document = settled;
    }
}

pub(crate) fn part(document: &Value) -> Option<Value> {
    document.map_noted(&mut |value| is_aliased(value).then(|| value.clone().without_note::<Alias>()))
}
