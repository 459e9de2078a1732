//! Reads resources' histories from the end of a build: whole step paths, what became of a copy's source, and where a
//! field was in each version. `check`, `explain`, `migrate` and a build's warnings are views of this.

pub(crate) mod changes;
pub(crate) mod secrets;
pub(crate) mod stale;
pub(crate) mod vars;

use std::cell::RefCell;
use std::sync::Arc;

use compose_yaml::{Span, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::building::finish::{Finished, Positions, part};
use crate::field::{KeyIndex, Location, Segment};
use crate::resource::{Copied, Resource};

/// The resources that a build ends with, local configuration included.
pub(crate) struct Census<'r> {
    /// Those that are printed, and the others.
    resources: [&'r [Resource]; 2],
    positions: Arc<Positions>,
    pub keys: KeyIndex,
    /// By the address of the version that has them, in order of their fields.
    copies: RefCell<FxHashMap<usize, Vec<&'r Copied>>>,
}

impl<'r> Census<'r> {
    pub fn new(finished: &'r Finished) -> Self {
        let positions = finished.positions.clone();
        Census { resources: [&finished.resources, &finished.local], positions, ..Census::of(&[]) }
    }

    pub fn of(resources: &'r [Resource]) -> Self {
        let (positions, keys, copies) = Default::default();
        Census { resources: [resources, &[]], positions, keys, copies }
    }

    pub fn all(&self) -> impl Iterator<Item = &'r Resource> + use<'r> {
        self.resources.into_iter().flatten()
    }

    /// What the step that made `version` copied to this very field, in order.
    pub fn copies_to(&self, version: &'r Resource, field: &Location) -> Vec<&'r Copied> {
        let mut known = self.copies.borrow_mut();
        let copies = known.entry(version.address()).or_insert_with(|| {
            let mut copies = Vec::from_iter(&version.copies);
            copies.sort_by_key(|copied| &copied.to);
            copies
        });
        copies[copies.partition_point(|it| it.to < *field)..copies.partition_point(|it| it.to <= *field)].to_vec()
    }

    /// The last version of `seen`, a resource as some step saw it below `imports`. `None` if it was deleted.
    pub fn last_version(&self, imports: &str, seen: &Resource) -> Option<&'r Resource> {
        let [printed, local] = self.resources;
        let index = || {
            let mut positions = FxHashMap::with_capacity_and_hasher(printed.len() + local.len(), FxBuildHasher);
            positions
                .extend((0..).zip(self.all()).flat_map(|(at, it)| it.identities().map(move |id| (id.clone(), at))));
            positions
        };
        let position = *self.positions.get_or_init(index).get(&seen.identity.below(imports))? as usize;
        printed.get(position).or_else(|| local.get(position - printed.len()))
    }
}

/// The path, with a final slash, of the imports between `last` and an earlier `version` of it.
pub(crate) fn imports<'r>(last: &'r Resource, version: &Resource) -> &'r str {
    last.identity.route.strip_suffix(version.identity.route.as_str()).unwrap_or_default()
}

/// The path of the step that made `version`, from the layer that `last` is in.
pub(crate) fn step_path(last: &Resource, version: &Resource) -> String {
    format!("{}{}", imports(last, version), version.by.path)
}

/// Whether a part of finishing made this version, and not a step that somebody wrote.
pub(crate) fn is_finishing(version: &Resource) -> bool {
    version.by.operation.starts_with('(')
}

/// The versions from the one by the same step as `version` up to `last`, oldest first.
pub(crate) fn since<'r>(last: &'r Resource, version: &Resource) -> Vec<&'r Resource> {
    let mut versions = Vec::new();
    for later in last.history() {
        versions.push(later);
        if Arc::ptr_eq(&later.by, &version.by) {
            break;
        }
    }
    versions.reverse();
    versions
}

/// The line that made `version` hold `new` in place of `old`. A value that was edited where it stood still points at
/// its first author, so then the step is the answer.
pub(crate) fn written_at(version: &Resource, old: Option<&Value>, new: Option<&Value>) -> Span {
    match new {
        _ if version.by.operation == part::HASH => version.span(),
        Some(new) if is_finishing(version) || old.is_none_or(|old| old.span() != new.span()) => {
            new.span().or(version.by.span)
        }
        _ => version.by.span,
    }
}

/// Follows one field from version to version, forwards or backwards, while lists around it are reordered.
#[derive(Clone)]
pub(crate) struct Tracker<'r> {
    /// The latest document that had the field, and where.
    document: &'r Value,
    pub location: Location,
}

impl<'r> Tracker<'r> {
    pub fn new(version: &'r Resource, location: Location) -> Self {
        Tracker { document: &version.document, location }
    }

    /// The field in a neighbouring version, if it is there.
    pub fn advance(&mut self, keys: &KeyIndex, version: &'r Resource) -> Option<&'r Value> {
        let (mut old, mut new) = (self.document, &version.document);
        let mut moved: Option<Location> = None;
        for (depth, place) in self.location.0.iter().enumerate() {
            (old, new) = match place {
                Segment::Key(key) => (keys.field(old, key)?, keys.field(new, key)?),
                Segment::Index(index) => {
                    let (before, after) = (old.as_list()?, new.as_list()?);
                    let found = counterpart(before, *index, after)?;
                    if found != *index {
                        moved.get_or_insert_with(|| self.location.clone()).0[depth] = Segment::Index(found);
                    }
                    (&before[*index], &after[found])
                }
            };
        }
        self.document = &version.document;
        if let Some(moved) = moved {
            self.location = moved;
        }
        Some(new)
    }
}

/// The key and text that an item of a list is known by. Kubernetes' lists without names merge by the other keys.
pub(crate) fn item_key(item: &Value) -> Option<(&'static str, &str)> {
    const KEYS: [&str; 7] = ["name", "mountPath", "devicePath", "containerPort", "port", "ip", "topologyKey"];
    KEYS.into_iter().find_map(|key| Some((key, item.get(key)?.as_scalar()?)))
}

/// Where `before[index]` is in `after`.
pub(crate) fn counterpart(before: &[Value], index: usize, after: &[Value]) -> Option<usize> {
    let item = before.get(index)?;
    let find = |is_it: &dyn Fn(&Value) -> bool| {
        after.get(index).is_some_and(is_it).then_some(index).or_else(|| after.iter().position(is_it))
    };
    let has_key = |other: &Value| item_key(item).is_some() && item_key(item) == item_key(other);
    let is_new = |other: &Value| {
        !before
            .iter()
            .any(|old| old.same_content(other) || item_key(old).is_some_and(|key| Some(key) == item_key(other)))
    };
    // An item that was renamed in place still starts where it was written; one that took its place does not.
    let is_edited = |other: &Value| item.span() != Span::NONE && other.span() == item.span() && is_new(other);
    find(&|other| other.same_content(item))
        .or_else(|| find(&|other| has_key(other) && other.span() == item.span()))
        .or_else(|| find(&has_key))
        .or_else(|| find(&is_edited))
        .or_else(|| after.get(index).is_some_and(|other| item_key(item).is_none() && is_new(other)).then_some(index))
}

/// A field that a value was taken from: the imports above it, the version that was read, and where.
pub(crate) type Origin<'r> = (String, &'r Resource, Location);
