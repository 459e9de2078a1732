//! Stale copies: a replacement's source changed later, and its target did not.

use std::cell::OnceCell;
use std::sync::Arc;

use compose_yaml::{Span, Value};
use rustc_hash::FxHashSet;

use crate::basics::code::Code;
use crate::basics::diagnostic::Fault;
use crate::building::finish::{Finished, part};
use crate::building::provenance::{self, Census, Tracker};
use crate::field::Segment;
use crate::resource::notes::{Bound, CopiedNames};
use crate::resource::{Copied, Portion, Resource};

/// One finding for each field path of a target that left a stale copy, however often its layer is imported. The finding
/// is at that path, and its first related place is the one that changed the source.
pub(crate) fn stale_copies(finished: &Finished) -> Vec<Fault> {
    first_stale_copies(finished, usize::MAX)
}

pub(crate) fn first_stale_copies(finished: &Finished, most: usize) -> Vec<Fault> {
    let census = Census::new(finished);
    // What is never printed matters only if it is copied on.
    let sources = OnceCell::new();
    let is_read = |local: &&Resource| {
        let read = |(last, version, copied): (&Resource, &Resource, &Copied)| {
            Some(&census.last_version(provenance::imports(last, version), &copied.source)?.identity)
        };
        let all = || census.all().flat_map(copies).filter_map(read).collect::<FxHashSet<_>>();
        local.has_copies && sources.get_or_init(all).contains(&local.identity)
    };
    let (mut reported, mut findings) = (FxHashSet::default(), Vec::new());
    for (last, version, copied) in
        finished.resources.iter().chain(finished.local.iter().filter(is_read)).flat_map(copies)
    {
        if !reported.contains(&copied.span)
            && let Some(finding) = (Copy { last, version, copied }).examine(&census)
        {
            reported.insert(copied.span);
            findings.push(finding);
            if findings.len() >= most {
                break;
            }
        }
    }
    findings
}

/// Whether one copy, which made `version` of `last`, is stale.
pub(crate) fn is_stale<'r>(census: &Census<'r>, last: &'r Resource, version: &'r Resource, copied: &'r Copied) -> bool {
    Copy { last, version, copied }.examine(census).is_some()
}

pub(crate) fn copies(last: &Resource) -> impl Iterator<Item = (&Resource, &Resource, &Copied)> {
    let versions = last.history().take_while(|version| version.has_copies);
    versions.flat_map(move |version| version.copies.iter().map(move |copied| (last, version, copied)))
}

struct Copy<'r> {
    /// The target as the build leaves it.
    last: &'r Resource,
    /// The target as the replacement's step left it.
    version: &'r Resource,
    copied: &'r Copied,
}

/// What happened to a source after it was read.
struct Drift<'r> {
    old: Value,
    new: Value,
    by: &'r Resource,
    at: Span,
}

impl<'r> Copy<'r> {
    fn examine(&self, census: &Census<'r>) -> Option<Fault> {
        let Copied { source, from, to, .. } = self.copied;
        let imports = provenance::imports(self.last, self.version);
        // A global step ran below an import only if that is sealed, and its importer has asked for the old value.
        if self.copied.is_global && !imports.is_empty() {
            return None;
        }
        let last_source = census.last_version(imports, source)?;
        let drift = self.drift(census, last_source)?;
        let is_own_field = last_source.is_same_version(self.last) && from == to;
        // A value that was put aside, and came back to the source edited, is meant to be the old one.
        let comes_back = |back: &Copied| back.source.identity == self.version.identity && back.from == *to;
        let is_round_trip = Arc::ptr_eq(&drift.by.by, &self.version.by) && drift.by.copies.iter().any(comes_back);
        (!is_own_field && !is_round_trip && self.is_left_behind(census, &drift)?)
            .then(|| self.finding(last_source, &drift))
    }

    /// `None` if the copied part of the source is what it was, or is gone.
    fn drift(&self, census: &Census, last_source: &'r Resource) -> Option<Drift<'r>> {
        let Copied { source, from, taken, .. } = self.copied;
        let read = census.keys.get(&source.document, from)?;
        let cannot_move = from.0.iter().all(|place| matches!(place, Segment::Key(_)));
        if cannot_move && is_alike(read, census.keys.get(&last_source.document, from)?) {
            return None;
        }
        let old = taken.of(read)?;
        let mut tracker = Tracker::new(source, from.clone());
        let (mut field, mut part, mut change) = (Some(read), Some(old.clone()), None);
        for version in provenance::since(last_source, source) {
            let next = tracker.advance(&census.keys, version);
            let next_part = next.and_then(|field| taken.of(field));
            let is_same = part.as_ref().zip(next_part.as_ref()).is_some_and(|(a, b)| is_alike(a, b));
            // A line that somebody wrote explains more than the hash that came after it.
            if !is_same && (change.is_none() || !provenance::is_finishing(version)) {
                change = Some((version, provenance::written_at(version, field, next)));
            }
            (field, part) = (next, next_part);
        }
        let (new, (by, at)) = (part.filter(|new| !new.is_null() && !is_alike(&old, new))?, change?);
        Some(Drift { old, new, by, at })
    }

    /// Whether the target still holds the old value, and no later step wrote it there on purpose.
    fn is_left_behind(&self, census: &Census<'r>, drift: &Drift) -> Option<bool> {
        let Copied { to, put, span, .. } = self.copied;
        let covers = |later: &Copied| later.put == Portion::Whole || (later.put == *put && *put != Portion::Within);
        let after =
            census.copies_to(self.version, to).into_iter().skip_while(|other| !std::ptr::eq(*other, self.copied));
        if after.filter(|later| later.span != *span).any(covers) {
            return Some(false);
        }
        let written = census.keys.get(&self.version.document, to)?;
        // The same step may have written over the copy with a literal or through an alias, which leave no record.
        let is_overwritten = written.is_scalar() && written.span() != *span && *put != Portion::Within;
        if is_overwritten && !written.text().contains(drift.old.text()) {
            return Some(false);
        }
        let (mut tracker, mut field) = (Tracker::new(self.version, to.clone()), written);
        for version in provenance::since(self.last, self.version).into_iter().skip(1) {
            let next = tracker.advance(&census.keys, version)?;
            let mut later = census.copies_to(version, &tracker.location).into_iter().peekable();
            let gets_suffix = version.by.operation == part::REFERENCES && field.note::<CopiedNames>().is_some();
            let is_rewritten =
                !gets_suffix && (!is_alike(field, next) || (next.is_scalar() && next.span() != field.span()));
            let edits_part = later.peek().is_some() || matches!(version.by.operation, "images" | part::VARS);
            if later.any(covers) || (is_rewritten && (*put == Portion::Whole || !edits_part)) {
                return Some(false);
            }
            field = next;
        }
        let (text, old, new) = (field.text(), drift.old.text(), drift.new.text());
        // A global step that copies a reference writes the name that the reference is about to get.
        let is_bound = census.keys.get(&self.copied.source.document, &self.copied.from)?.note::<Bound>().is_some();
        Some(match put {
            _ if (is_bound || written.note::<CopiedNames>().is_some()) && text.contains(new) => false,
            _ if is_alike(field, written) => true,
            Portion::Piece(delimiter, _) => {
                format!("{delimiter}{text}{delimiter}").contains(&format!("{delimiter}{old}{delimiter}"))
            }
            Portion::Whole | Portion::Within => text.contains(old) && !text.contains(new),
        })
    }

    fn finding(&self, last_source: &Resource, drift: &Drift) -> Fault {
        let Copied { from, to, span, .. } = self.copied;
        let (target, source) = (self.last.id.short(), self.copied.source.id.short());
        let message = format!("`{to}` of {target} keeps an old value of `{from}` of {source}");
        let global = "give the replacement `scope: global` in a composition, as `compose migrate --fix` does";
        let (change, hint) = match drift.by.by.operation {
            part::HASH => ("this name gets a hash at the end of the build".to_owned(), global.to_owned()),
            part::REFERENCES => {
                ("this reference follows a rename at the end of the build".to_owned(), global.to_owned())
            }
            part::VARS => (
                "a var is expanded here at the end of the build".to_owned(),
                "copy from the var's own source, or list the target under `varReference`".to_owned(),
            ),
            _ if Arc::ptr_eq(&drift.by.by, &self.version.by) => (
                "a later replacement changes the source here".to_owned(),
                "list this replacement below the one that changes its source".to_owned(),
            ),
            _ => (
                format!("the step `{}` changes the source afterwards", provenance::step_path(last_source, drift.by)),
                match self.copied.is_global {
                    true => "both are global; give that step `scope: layer`, or put it `before` this one".to_owned(),
                    false => format!("{global}, or repeat it after that step"),
                },
            ),
        };
        Fault::new(Code::StaleCopy, *span, message).related(drift.at, change).hint(hint)
    }
}

/// A copy takes the type of the field that it lands in, so only a scalar's text counts.
fn is_alike(a: &Value, b: &Value) -> bool {
    a.as_scalar().zip(b.as_scalar()).map_or_else(|| a.same_content(b), |(a, b)| a == b)
}
