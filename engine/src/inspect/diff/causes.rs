//! Finds the edited line behind a difference.
//!
//! Many lines have a share in a value, and most were not edited. They are tried from the nearest to the farthest: the
//! value's own, those of what it was copied or filled from, and then the steps and imports that brought it. A line is
//! only named if it was edited.

use std::path::Path;

use compose_yaml::{Span, Value};

use super::edits::{Cause, Edits, whole};
use crate::building::evaluate::outcome;
use crate::building::evaluate::schedule::Schedule;
use crate::building::finish::part;
use crate::building::lower::Layer;
use crate::building::provenance::{self, Tracker};
use crate::field::{KeyIndex, Location, Segment};
use crate::inspect::explain::{Expression, expressions_behind, steps_to};
use crate::manifest::load::{Step, Work};
use crate::operations::config_map_generator::keyed_files;
use crate::outside::db::{Database, Db};
use crate::outside::deployed::Controller;
use crate::outside::files;
use crate::resource::{Portion, Resource};
use crate::step::listed::{Listed, Named};

/// A resource of one side, with all its versions.
#[derive(Clone, Copy)]
pub(super) struct History<'a> {
    pub edits: Edits<'a>,
    pub root: Layer<'a>,
    pub last: &'a Resource,
    /// Where its root is named, if the other side lacks that root or defines it otherwise.
    pub redefined: Option<Span>,
}

/// A version in which a field came, went or changed.
struct Write<'r> {
    version: &'r Resource,
    location: Location,
    old: Option<&'r Value>,
    new: Option<&'r Value>,
}

/// `sides` has the new one first, each with the field's location there.
pub(super) fn of_field(sides: [(History, Option<&Location>); 2]) -> Option<Cause> {
    // The side that lacks the field may have had it in an earlier version.
    let known = sides.iter().find_map(|(history, location)| Some((history.last, (*location)?)))?;
    let traced = sides.map(|(history, location)| {
        let (version, location) = location.map_or(known, |location| (history.last, location));
        (history, writes(history.last, Tracker::new(version, location.clone())))
    });
    let all = || traced.iter().flat_map(|(history, writes)| writes.iter().map(move |write| (history, write)));
    let by_value = traced.iter().find_map(|(history, writes)| history.in_writes(writes, 0));
    by_value
        .or_else(|| all().find_map(|(history, it)| history.in_steps(it.version, &it.words(), it.new.is_none())))
        .or_else(|| all().find_map(|(history, write)| history.in_definition(&write.words())))
}

/// For a resource that the other side lacks.
pub(super) fn of_resource(history: History) -> Option<Cause> {
    let first = history.last.history().last()?;
    let name = Location(["metadata", "name"].map(|key| Segment::Key(key.into())).into());
    let own = history.edits.among(&[first.document.span()], &[&first.id.name]);
    own.or_else(|| history.in_expressions(first, &name))
        .or_else(|| history.in_steps(first, &[&first.id.name], false))
        .or_else(|| history.in_definition(&[]))
}

/// The steps of a build that delete some resource.
pub(super) fn deleting_steps<'db>(db: &'db Database, schedule: &Schedule<'db>) -> Vec<&'db Step> {
    let deleting = schedule.nodes(db).filter_map(|node| {
        let (site, outcome) = (node.task(db).site()?, outcome(db, node).as_ref().ok()?);
        outcome.flow.removed.iter().any(|(_, stamp)| stamp.path == site.path).then_some(&*site.step)
    });
    deleting.collect()
}

/// For a resource that one side lacks because one of these steps of its own deletes it.
pub(super) fn of_deletion(edits: Edits, steps: &[&Step], name: &str) -> Option<Cause> {
    let spans = steps.iter().flat_map(|step| [scalars(&step.declared.written), named_files(edits.db, step)].concat());
    edits.among(&Vec::from_iter(spans), &[name, "delete"])
}

/// A map or list goes by its scalars, since one that a step made has its holder's span.
fn scalars(value: &Value) -> Vec<Span> {
    let mut spans = Vec::new();
    Location::each_scalar(value, &mut |_, scalar| spans.push(scalar.span()));
    spans
}

fn named_files(db: &dyn Db, step: &Step) -> Vec<Span> {
    let file = |named| match named {
        Named::File(path) => Some(whole(db, files::locate(db, step.home.folder.path(db), Path::new(path.as_str())))),
        _ => None,
    };
    step.declared.operation.named().into_iter().filter_map(file).collect()
}

/// The latest first.
fn writes<'r>(last: &'r Resource, mut tracker: Tracker<'r>) -> Vec<Write<'r>> {
    let mut sighting = |version| (tracker.advance(&KeyIndex::default(), version), tracker.location.clone(), version);
    let seen = Vec::from_iter(last.history().map(&mut sighting));
    let write = |(index, (new, location, version)): (usize, &(Option<&'r Value>, Location, &'r Resource))| {
        let (old, new) = (seen.get(index + 1).and_then(|(old, ..)| *old), *new);
        let is_written = match old.zip(new) {
            Some((old, new)) => !old.same_content(new) || (new.is_scalar() && old.span() != new.span()),
            None => old.or(new).is_some(),
        };
        is_written.then(|| Write { version, location: location.clone(), old, new })
    };
    seen.iter().enumerate().filter_map(write).collect()
}

impl Write<'_> {
    /// Where its value is written.
    fn spans(&self) -> Vec<Span> {
        match self.new {
            Some(new) if new.is_scalar() => vec![provenance::written_at(self.version, self.old, self.new)],
            new => new.map(scalars).unwrap_or_default(),
        }
    }

    /// What the line that made it is likely to hold.
    fn words(&self) -> Vec<&str> {
        let item = self.new.or(self.old).and_then(provenance::item_key).map(|(_, name)| name);
        let words = [self.new.and_then(Value::as_scalar), item, last_key(&self.location)];
        words.into_iter().flatten().filter(|word| !word.is_empty()).collect()
    }
}

fn last_key(location: &Location) -> Option<&str> {
    location.0.iter().rev().find_map(|it| if let Segment::Key(key) = it { Some(key.as_str()) } else { None })
}

impl History<'_> {
    fn in_writes(&self, writes: &[Write], depth: usize) -> Option<Cause> {
        writes.iter().find_map(|write| {
            self.edits
                .among(&write.spans(), &write.words())
                .or_else(|| self.in_keyed_file(write))
                .or_else(|| self.in_variables(write))
                .or_else(|| self.in_sources(write, depth))
                .or_else(|| self.in_expressions(write.version, &write.location))
        })
    }

    /// A generator's value points at its entry in `files`, and not into the file.
    fn in_keyed_file(&self, write: &Write) -> Option<Cause> {
        let (db, span) = (self.edits.db, write.new?.span());
        if !write.version.by.operation.ends_with("Generator") {
            return None;
        }
        let step = steps_to(db, self.root, &provenance::step_path(self.last, write.version)).pop()?;
        step.declared.operation.named().into_iter().find_map(|named| {
            let Named::Keyed(entry) = named else { return None };
            let all = (entry.span == span).then(|| keyed_files(db, &step.home, &entry).ok())??;
            let (_, path) = all.iter().find(|(key, _)| Some(key.as_str()) == last_key(&write.location))?;
            self.edits.among(&[whole(db, files::open(db, step.home.folder, path, span).ok()?)], &[])
        })
    }

    /// Those that Flux has substituted.
    fn in_variables(&self, write: &Write) -> Option<Cause> {
        let (db, template) = (self.edits.db, write.old?.as_scalar()?);
        let Controller::Flux { variables, .. } = &self.root.instance(db).folder.deployed(db).as_ref()?.by else {
            return None;
        };
        let names = template.split("${").skip(1).filter(|_| write.version.by.operation == part::CONTROLLER);
        let names = names.filter_map(|rest| rest.split(|next: char| !next.is_alphanumeric() && next != '_').next());
        self.edits
            .among(&Vec::from_iter(names.filter_map(|name| Some(variables.values.get(name)?.as_ref()?.span()))), &[])
    }

    /// In `.compose.yaml`, or the file of a Kustomization or Application.
    fn in_definition(&self, words: &[&str]) -> Option<Cause> {
        let (db, name) = (self.edits.db, self.redefined?);
        self.edits.among(&[name, whole(db, db.shared().file_with_id(name.file)?)], words)
    }

    fn in_sources(&self, Write { version, location, .. }: &Write, depth: usize) -> Option<Cause> {
        const MOST_COPIES: usize = 4;
        let overlaps = |to: &Location| to.0.iter().zip(&location.0).all(|(one, other)| one == other);
        let copied = version.copies.iter().rfind(|copied| overlaps(&copied.to)).filter(|_| depth < MOST_COPIES)?;
        let mut from = copied.from.clone();
        if copied.put == Portion::Whole {
            from.0.extend(location.0.iter().skip(copied.to.0.len()).cloned());
        }
        let earlier = writes(&copied.source, Tracker::new(&copied.source, from));
        let source = History { last: &copied.source, ..*self };
        source.in_writes(&earlier, depth + 1).or_else(|| self.edits.among(&[copied.span], &[]))
    }

    fn in_expressions(&self, version: &Resource, location: &Location) -> Option<Cause> {
        let mut first = None;
        Location::each_scalar(location.get(&version.document)?, &mut |inner, _| {
            first.get_or_insert_with(|| Location([&location.0[..], &inner.0].concat()));
        });
        self.in_inputs(&expressions_behind(self.edits.db, self.root, self.last, version, &first?))
    }

    fn in_inputs(&self, expressions: &[Expression]) -> Option<Cause> {
        let mut inputs = expressions.iter().flat_map(|expression| &expression.inputs);
        inputs.find_map(|input| self.in_inputs(&input.expressions).or_else(|| self.edits.among(&[input.span], &[])))
    }

    /// In the step that made `version`, or in the imports and includes above it.
    fn in_steps(&self, version: &Resource, words: &[&str], is_removal: bool) -> Option<Cause> {
        let db = self.edits.db;
        let (mut paths, mut others) = (Vec::new(), Vec::new());
        for step in steps_to(db, self.root, &provenance::step_path(self.last, version)).into_iter().rev() {
            match &step.work {
                Work::Import(entry) | Work::Include(entry) => paths.push(entry.written.span),
                Work::Read(all) => {
                    let own = all.iter().filter_map(|it| it.file()).filter(|it| it.file.holds(db, version.span()));
                    paths.extend(own.map(|entry| entry.written.span));
                }
                // Any other step's values point into its files.
                Work::Transform(_) if is_removal || step.operation().starts_with("helm") => {
                    others.extend(named_files(db, step));
                }
                Work::Transform(_) => {}
            }
            // A list of resources holds entries that have nothing to do with this one.
            if !matches!(step.declared.operation.listed(), Listed::Resources(_) | Listed::Includes(_)) {
                others.extend(scalars(&step.declared.written));
            }
        }
        self.edits.among(&paths, &[]).or_else(|| self.edits.among(&others, words))
    }
}
