//! Finds the step, and the change in it, that brought a fault.
//!
//! A value's span says who wrote it last, which is not always who made it wrong: a prefix rewrites a name that may have
//! been bad already, and a patch can break a rule by changing another field. So this goes back through the resource's
//! versions for as long as they have the same fault. Only those in which one of the fault's fields changed are judged.

use compose_validate::{Fault, Part, Path};
use compose_yaml::Value;

use super::blame::{Blame, location, path, written};
use super::findings::wording;
use super::judge::Kinds;
use crate::building::finish::part;
use crate::building::provenance::{self, Tracker, changes};
use crate::field::{KeyIndex, Location, Segment};
use crate::outside::db::Db;
use crate::resource::Resource;

/// How many versions, or changes of one step, are judged again for one fault.
const MOST_RETRIALS: usize = 32;

/// A fault's own field, and then its related ones, in one version.
#[derive(Clone)]
pub(super) struct Sighting<'r> {
    pub version: &'r Resource,
    trackers: Vec<Tracker<'r>>,
    values: Vec<Option<&'r Value>>,
}

impl<'r> Sighting<'r> {
    fn new(version: &'r Resource, fault: &Fault) -> Sighting<'r> {
        let paths = [&fault.path].into_iter().chain(fault.related.iter().map(|other| &other.path));
        let trackers = Vec::from_iter(paths.map(|path| Tracker::new(version, location(path))));
        let values = trackers.iter().map(|tracker| tracker.location.get(&version.document)).collect();
        Sighting { version, trackers, values }
    }

    fn before(&self) -> Option<Sighting<'r>> {
        let (version, mut trackers) = (self.version.previous.as_ref()?, self.trackers.clone());
        let values = trackers.iter_mut().map(|tracker| tracker.advance(&KeyIndex::default(), version)).collect();
        Some(Sighting { version, trackers, values })
    }

    pub fn path(&self) -> Path {
        path(&self.trackers[0].location)
    }

    fn is_like(&self, other: &Sighting) -> bool {
        self.values.iter().zip(&other.values).all(|pair| match pair {
            (Some(one), Some(other)) => one.same_content(other),
            (one, other) => one.is_none() && other.is_none(),
        })
    }
}

pub(super) struct Trial<'a> {
    pub kinds: &'a Kinds<'a>,
    pub fault: &'a Fault,
}

impl Trial<'_> {
    /// The version that the fault came with, and the one before.
    pub fn first_with_fault<'r>(&self, last: &'r Resource) -> (Sighting<'r>, Option<Sighting<'r>>) {
        let (mut seen, mut retrials) = (Sighting::new(last, self.fault), 0..MOST_RETRIALS);
        while let Some(before) = seen.before() {
            let Some((old, new)) = before.values[0].zip(seen.values[0]) else { return (seen, None) };
            // Mending an earlier line would not help once a later one has stated the value anew.
            let is_restated = self.fault.part == Part::Value && new.is_scalar() && new.span() != old.span();
            if is_restated && !is_extended(seen.version, old, new) {
                return (seen, None);
            }
            if !before.is_like(&seen) {
                if retrials.next().is_none() {
                    return (seen, None);
                }
                if !self.like_faults(&before.version.document).contains(&before.path()) {
                    return (seen, Some(before));
                }
            }
            seen = before;
        }
        (seen, None)
    }

    /// Where a document has faults with the same words.
    pub fn like_faults(&self, document: &Value) -> Vec<Path> {
        let mut text = String::new();
        if compose_yaml::print(document, &mut text).is_err() {
            return Vec::new();
        }
        let verdict = self.kinds.verdict_on_printed(document, text);
        let words = wording(&self.fault.message);
        let is_like = |other: &&Fault| other.code == self.fault.code && wording(&other.message) == words;
        verdict.verdict.faults.iter().filter(is_like).map(|other| other.path.clone()).collect()
    }

    /// Moves the blame to that change of a step which brought a fault to a field that was there already. Returns
    /// the field that it wrote.
    pub fn blame_change(
        &self,
        db: &dyn Db,
        before: &Sighting,
        after: &Sighting,
        blame: &mut Blame,
    ) -> Option<Location> {
        let (version, document) = (after.version, &after.version.document);
        if let Some((old, new)) = before.values[0].zip(after.values[0])
            && is_extended(version, old, new)
        {
            let earlier = written(db, &before.version.document, &before.path(), Part::Value);
            blame.related.push((earlier, "the name that it lengthens".to_owned()));
            blame
                .hints
                .extend((version.by.operation == part::HASH).then(|| "the name's hash takes 11 characters".into()));
            return None;
        }
        let mut differences = changes::between(&before.version.document, document);
        differences.retain(|it| after.trackers.iter().any(|field| it.location().0.starts_with(&field.location.0)));
        let count = self.like_faults(document).len();
        let is_cause = |location: &Location, old: Option<&Value>| {
            with_field(document, location, old).is_some_and(|document| self.like_faults(&document).len() < count)
        };
        let mut writes = differences.iter().filter(|it| it.new.is_some() && !it.is_order).take(MOST_RETRIALS);
        let write = writes.find(|write| is_cause(&write.location(), write.old));
        let cause = match write {
            Some(write) if provenance::written_at(version, write.old, write.new) == version.by.span => version.by.span,
            Some(write) => written(db, document, &path(&write.location()), Part::Value),
            None if differences.iter().any(|it| it.new.is_none()) && !provenance::is_finishing(version) => {
                blame.hints.push("this step removes a field that was there".to_owned());
                version.by.span
            }
            None => return None,
        };
        let label = if self.fault.missing.is_empty() { "the field at fault" } else { "what lacks the field" };
        blame.related.push((std::mem::replace(&mut blame.span, cause), label.to_owned()));
        write.map(|write| write.location())
    }
}

/// Whether the version's step only added to a name, with a prefix, a suffix or a hash.
fn is_extended(version: &Resource, old: &Value, new: &Value) -> bool {
    const RENAMERS: [&str; 5] = ["namePrefix", "nameSuffix", "transformers", part::HASH, part::REFERENCES];
    RENAMERS.contains(&version.by.operation)
        && (1..new.text().len()).contains(&old.text().len())
        && new.text().contains(old.text())
}

/// The document with another value in a field, or without the field.
pub(super) fn with_field(document: &Value, field: &Location, value: Option<&Value>) -> Option<Value> {
    let mut document = document.clone();
    let (last, above) = field.0.split_last()?;
    let parent = Location(above.to_vec()).get_mut(&mut document)?;
    match (value, last) {
        (Some(value), _) => *Location(vec![last.clone()]).get_mut(parent)? = value.clone(),
        (None, Segment::Key(key)) => _ = parent.remove(key),
        (None, Segment::Index(index)) => _ = parent.list_mut().filter(|items| *index < items.len())?.remove(*index),
    }
    Some(document)
}
