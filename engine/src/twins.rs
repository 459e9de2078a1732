//! Twins: the fields that one label or annotation created in a resource.
//!
//! kustomize puts one node in all of them, so a later write to one changes them all: a patch to `metadata.labels.app`
//! also changes the selector that `commonLabels` made. A JSON patch parts them. See `tests/cases/labels`.

use std::sync::atomic::{AtomicU64, Ordering};

use compose_yaml::Value;

/// The note that twins share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Twin(u64);

/// Marks a value that a strategic merge patch has put in the place of a twin, until [`settle`].
struct Overwritten(Twin);

impl Twin {
    pub fn fresh() -> Twin {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Twin(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub(crate) fn is_twin(value: &Value) -> bool {
    value.note::<Twin>().is_some()
}

/// Gives every twin of `old` the value that has just replaced it, which the caller has marked through [`inherit`].
pub(crate) fn follow(document: &mut Value, old: &Value, new: &Value) {
    if let Some(twin) = old.note::<Twin>()
        && let Some(changed) = document.map_scalars(&mut |value| (value.note() == Some(twin)).then(|| new.clone()))
    {
        *document = changed;
    }
}

/// `new`, as a twin of the same fields as `old`.
pub(crate) fn inherit(old: &Value, new: Value) -> Value {
    match old.note::<Twin>() {
        Some(twin) => new.with_note(*twin),
        None => new,
    }
}

/// `new`, marked if it replaces a twin.
pub(crate) fn overwrite(old: &Value, new: Value) -> Value {
    match old.note::<Twin>() {
        Some(twin) => new.with_note(Overwritten(*twin)),
        None => new,
    }
}

/// Gives the twins of each overwritten field its new value. Of two such fields, the one under the later key wins.
pub(crate) fn settle(document: &mut Value) {
    fn find<'v>(value: &'v Value, path: &mut Vec<&'v str>, found: &mut Vec<(Vec<&'v str>, Twin, &'v Value)>) {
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
        let twin = value.note::<Twin>().or(value.note::<Overwritten>().map(|mark| &mark.0))?;
        found.iter().rfind(|(_, other, _)| other == twin).map(|(_, _, new)| (*new).clone().with_note(*twin))
    };
    if let Some(settled) = (!found.is_empty()).then(|| document.map_scalars(&mut settle)).flatten() {
        *document = settled;
    }
}

pub(crate) fn part(document: &Value) -> Option<Value> {
    document.map_scalars(&mut |value| is_twin(value).then(|| value.without_note()))
}
