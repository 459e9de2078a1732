//! Which step brought a state of affairs about, and which of its lines.

use compose_yaml::{Shape, Span, Value};

use super::{Field, Survey};
use crate::building::finish::part;
use crate::building::provenance::{self, Tracker};
use crate::field::KeyIndex;
use crate::resource::Resource;
use crate::step::Format;

pub(super) struct Cause {
    pub span: Span,
    /// As in "the step `base/patches`".
    pub step: String,
    /// That of the step's manifest.
    pub format: Format,
}

/// The resource as its author knows it: by the name that it had first.
pub(super) fn called(last: &Resource) -> String {
    last.history().last().unwrap_or(last).id.short()
}

/// The version since which `holds` has been true, unless it always was.
pub(super) fn since<'r>(last: &'r Resource, mut holds: impl FnMut(&'r Resource) -> bool) -> Option<&'r Resource> {
    last.history().take_while(|version| holds(version)).last().filter(|version| version.previous.is_some())
}

/// As [`since`], for what is true of one field. It also gives the field as it was before, if it was there.
pub(super) fn field_since<'r>(
    last: &'r Resource,
    field: &Field,
    holds: impl Fn(&'r Value) -> bool,
) -> Option<(&'r Resource, Option<&'r Value>)> {
    let (mut tracker, mut before) = (Tracker::new(last, field.location()), None);
    let version = since(last, |version| {
        before = tracker.advance(&KeyIndex::default(), version);
        before.is_some_and(&holds)
    })?;
    Some((version, before))
}

impl Survey<'_> {
    /// The step that made `version` of `last`. If it is a patch, the line of that which comes nearest to `keys`.
    pub fn cause(&self, last: &Resource, version: &Resource, keys: &[&str]) -> Cause {
        let patches = self.patches_of(version).iter().map(|it| {
            let (depth, span) = nearest_part(&it.patch, keys);
            (depth, span.or(it.patch.span()))
        });
        let (span, step) = match version.by.operation {
            part::HASH => (version.span(), "the hash at the end of the build".to_owned()),
            _ if provenance::is_finishing(version) => (Span::NONE, "the end of the build".to_owned()),
            _ => (
                patches.max_by_key(|(depth, _)| *depth).map_or(Span::NONE, |(_, span)| span).or(version.by.span),
                format!("the step `{}`", provenance::step_path(last, version)),
            ),
        };
        Cause { span, step, format: self.format(version.by.span) }
    }

    /// As [`Survey::cause`], near a field.
    pub fn cause_at(&self, last: &Resource, version: &Resource, field: &Field) -> Cause {
        let mut keys = Vec::from_iter(field.keys());
        keys.reverse();
        self.cause(last, version, &keys)
    }
}

impl Cause {
    /// What to add to a hint, if the step is not in `compose/v2` already.
    pub fn in_v2(&self, what: &str) -> String {
        if self.format >= Format::V2 { String::new() } else { format!("; `compose/v2` {what}") }
    }
}

/// How many of `keys` a patch follows, and where the last of them is.
fn nearest_part(patch: &Value, keys: &[&str]) -> (usize, Span) {
    let Some(operations) = patch.as_list() else { return deepest(patch, keys) };
    let follows = |path: &Value| {
        let steps = path.text().split('/').skip(1).filter(|step| *step != "-" && step.parse::<usize>().is_err());
        (steps.zip(keys).take_while(|(step, key)| crate::field::pointer::unescape(step) == **key).count(), path.span())
    };
    operations.iter().filter_map(|it| it.get("path")).map(follows).max_by_key(|(depth, _)| *depth).unwrap_or_default()
}

fn deepest(value: &Value, keys: &[&str]) -> (usize, Span) {
    match (value.shape(), keys) {
        (Shape::List(items), _) => {
            items.iter().map(|item| deepest(item, keys)).max_by_key(|(depth, _)| *depth).unwrap_or_default()
        }
        (Shape::Map(entries), [key, rest @ ..]) => {
            entries.iter().find(|it| it.name() == *key).map_or_else(Default::default, |it| {
                let (depth, span) = deepest(&it.value, rest);
                (depth + 1, span.or(it.key.span()))
            })
        }
        _ => Default::default(),
    }
}
