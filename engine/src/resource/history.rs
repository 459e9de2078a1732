//! How much of a resource's history is kept.
//!
//! A build that is only printed needs just enough to find stale copies: the versions that a replacement read or wrote,
//! and the later ones in which those fields changed, each with only those fields. The others drop out of the chain,
//! and are freed once no step is left to read them.

use std::sync::Arc;

use compose_yaml::{Entry, Value, push_tight};
use ecow::EcoVec;
use smallvec::SmallVec;

use super::{Resource, Stamp, Version};
use crate::field::{Location, Segment};

/// With more fields than this, comparing them would cost more than keeping every version.
const MOST_WATCHED: usize = 8;

/// What a step keeps of the versions that it makes and follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum History {
    ForWarnings,
    /// Every version, and a few of its [drafts](super::drafts).
    Versions,
    AllDrafts,
}

impl Resource {
    /// What a version that `step` makes from this one points back to.
    pub(super) fn kept_by(&self, step: &Stamp) -> Option<Resource> {
        match step.keeps == History::ForWarnings && self.by.keeps == History::ForWarnings {
            true if self.watched.len() > MOST_WATCHED => Some(self.clone()),
            true if self.matters() => Some(self.cut_down_to(&self.watched)),
            true => self.previous.clone(),
            false => Some(self.clone()),
        }
    }

    /// This version with only these fields of its document, so that later steps need not copy the others.
    pub fn cut_down_to(&self, fields: &[Location]) -> Resource {
        let mut version = Version::clone(self);
        version.document = only(&self.document, &SmallVec::from_iter(fields.iter().map(|field| &field.0[..])));
        version.first_span = self.previous.is_none().then(|| self.span());
        Resource(Arc::new(version))
    }

    /// This version, marked to stay in the history with each later one that changes a field that `step` has read. `None`
    /// if they stay anyway.
    pub fn watched_by(&self, step: &Stamp, field: &Location) -> Option<Resource> {
        self.needs_watch(step).then(|| {
            let mut version = Version::clone(self);
            version.watch(field);
            Resource(Arc::new(version))
        })
    }
}

impl Version {
    /// As [`Resource::watched_by`], for a field that this version's step has written.
    pub fn watch_written(&mut self, field: &Location) {
        if self.needs_watch(&self.by) {
            self.watch(field);
        }
    }

    fn needs_watch(&self, step: &Stamp) -> bool {
        step.keeps == History::ForWarnings && self.watched.len() <= MOST_WATCHED
    }

    /// An item may move, so all of its list is watched.
    fn watch(&mut self, field: &Location) {
        let keys = field.0.iter().take_while(|part| matches!(part, Segment::Key(_))).count();
        push_tight(&mut self.watched, Location(field.0[..keys].to_vec()));
    }

    fn matters(&self) -> bool {
        let Some(previous) = &self.previous else { return !self.watched.is_empty() };
        self.watched.len() > previous.watched.len()
            || self.watched.iter().any(|field| field.get(&self.document) != field.get(&previous.document))
    }
}

/// What these paths lead to in a value, with the maps on the way. A list is kept whole.
fn only(value: &Value, paths: &SmallVec<[&[Segment]; MOST_WATCHED]>) -> Value {
    if paths.iter().any(|path| path.is_empty()) || value.as_map().is_none() {
        return value.clone();
    }
    let mut kept = EcoVec::new();
    for Entry { key, value } in value.as_map().unwrap_or_default() {
        let leads_here = |path: &&&[Segment]| matches!(&path[0], Segment::Key(name) if name == key.text());
        if paths.iter().any(|path| leads_here(&path)) {
            let below = paths.iter().filter(leads_here).map(|path| &path[1..]).collect();
            push_tight(&mut kept, Entry { key: key.clone(), value: only(value, &below) });
        }
    }
    Value::map(kept, value.span())
}
