//! A resource that arrives more than once, because several imports lead to the place where it is written.
//!
//! The first copy stays, and answers for the others: to `from`, to their layers' global steps, and to the references and
//! vars that are bound to them.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Identity, Resource, annotations};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits;

/// Drops each later copy, and refuses one that differs. Namesakes that were written in two places are left as they are.
pub(crate) fn count_once(resources: &mut Vec<Resource>) -> Result<()> {
    let mut firsts = FxHashMap::default();
    let mut repeats = Vec::new();
    for (index, resource) in resources.iter().enumerate() {
        match firsts.entry(&resource.id) {
            Entry::Vacant(slot) => _ = slot.insert(index),
            Entry::Occupied(first) if resources[*first.get()].span() == resource.span() => {
                check_equal(&resources[*first.get()], resource)?;
                repeats.push((*first.get(), index));
            }
            Entry::Occupied(_) => {}
        }
    }
    let Some(&(_, shown)) = repeats.first() else { return Ok(()) };
    // Imports that part and meet at every level double the copies, though none of them stays.
    let copies: usize = resources.iter().map(|resource| resource.identities().count()).sum();
    limits::RESOURCES.check(copies as u64, resources[shown].span())?;
    for &(first, later) in &repeats {
        let later = resources[later].clone();
        let version = Arc::make_mut(&mut resources[first].0);
        version.other_identities.extend(later.identities().cloned());
        version.past.include(&later.past);
    }
    let dropped: FxHashSet<usize> = repeats.iter().map(|(_, later)| *later).collect();
    let mut indices = 0..;
    resources.retain(|_| indices.next().is_some_and(|index| !dropped.contains(&index)));
    Ok(())
}

fn check_equal(first: &Resource, later: &Resource) -> Result<()> {
    // A step that may rename leaves an empty map of annotations, which is never printed.
    let [one, other] = [first, later].map(|copy| {
        let mut document = copy.document.clone();
        annotations::drop_if_empty(&mut document);
        document
    });
    if one.same_content(&other) && first.past.needs_hash == later.past.needs_hash {
        return Ok(());
    }
    let (one, other) = (&first.identity.route, &later.identity.route);
    let mut fault =
        Fault::new(Code::DuplicateResource, later.span(), format!("{later} arrives twice, and the copies differ"));
    fault.needs_history = true;
    for (copy, opposite) in [(first, later), (later, first)] {
        let is_own = |version: &Resource| opposite.history().all(|it| !it.document.same_content(&version.document));
        let changes = |version: &&Resource| {
            version.previous.as_ref().is_some_and(|previous| !previous.document.same_content(&version.document))
        };
        if let Some(version) = copy.history().find(changes).filter(|version| is_own(version)) {
            fault = fault.related(version.by.span, "this changes one of them");
        }
    }
    Err(fault.hint(format!("one comes from the step `{one}` and one from `{other}`; change it after they meet, or leave one out with `except`")))
}

impl super::Past {
    /// Adds the names and vars that only another copy has had.
    fn include(&mut self, other: &super::Past) {
        for former in other.former.iter() {
            if self.former.iter().all(|own| own.parts() != former.parts()) {
                self.former.push(former.clone());
            }
        }
        for var in &other.vars {
            if !self.vars.contains(var) {
                self.vars.push(var.clone());
            }
        }
    }
}

impl Resource {
    /// Its own identity, and those of the copies that it answers for.
    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        std::iter::once(&self.identity).chain(&self.other_identities)
    }

    /// Also answers for whatever another branch's version of it does.
    pub fn answer_for(&mut self, other: &Resource) {
        if self.identity == other.identity && self.other_identities == other.other_identities {
            return;
        }
        let own: FxHashSet<&Identity> = self.identities().collect();
        let new: Vec<Identity> = other.identities().filter(|identity| !own.contains(identity)).cloned().collect();
        if !new.is_empty() {
            Arc::make_mut(&mut self.0).other_identities.extend(new);
        }
    }
}

/// Each resource under each of its identities.
pub(crate) fn by_identity<'r>(
    resources: impl IntoIterator<Item = &'r Resource>,
) -> FxHashMap<&'r Identity, &'r Resource> {
    resources.into_iter().flat_map(|resource| resource.identities().map(move |identity| (identity, resource))).collect()
}
