//! What each replacement copied in the builds of a trial, and what later steps made of it.

use compose_yaml::{FileId, Span, Value};
use rustc_hash::FxHashMap;

use super::overlaps::Fields;
use super::{State, holds};
use crate::building::provenance::{self, Census, Tracker, stale};
use crate::field::KeyIndex;
use crate::resource::{Copied, Identity, Portion, Resource};

pub(super) struct Copy<'a> {
    /// The target as the step left it, and as the build does.
    version: &'a Resource,
    pub last: &'a Resource,
    pub copied: &'a Copied,
    /// The source as the build leaves it.
    pub source: Option<&'a Resource>,
    is_stale: bool,
    /// What a global step would copy.
    latest: Option<Value>,
}

pub(super) struct Copies<'a> {
    /// By the file that holds the replacement, and in the order of their places there.
    by_file: FxHashMap<FileId, Vec<Copy<'a>>>,
    pub keys: KeyIndex,
}

/// The fields that some copies of one step write.
#[derive(Default)]
pub(super) struct Written<'a>(Fields<'a, &'a Identity>);

impl<'a> Copies<'a> {
    pub fn new(state: &State<'a>) -> Copies<'a> {
        let mut copies = FxHashMap::<_, Vec<_>>::default();
        for census in state.finished.iter().map(|finished| Census::new(finished)) {
            for (last, version, copied) in census.all().flat_map(stale::copies) {
                let source = census.last_version(provenance::imports(last, version), &copied.source);
                let latest =
                    source.and_then(|source| copied.taken.of(census.keys.get(&source.document, &copied.from)?));
                let is_stale = stale::is_stale(&census, last, version, copied);
                let copy = Copy { version, last, copied, source, is_stale, latest };
                copies.entry(copied.span.file).or_default().push(copy);
            }
        }
        copies.values_mut().for_each(|copies| copies.sort_by_key(|copy| copy.copied.span));
        Copies { by_file: copies, keys: KeyIndex::default() }
    }

    pub fn in_file_of(&self, span: Span) -> &[Copy<'a>] {
        self.by_file.get(&span.file).map_or(&[], Vec::as_slice)
    }

    /// Those that a replacement, or one of its targets, has made.
    pub fn by(&self, written: &Value) -> &[Copy<'a>] {
        let in_file = self.in_file_of(written.span());
        let rest = &in_file[in_file.partition_point(|copy| copy.copied.span.start < written.span().start)..];
        &rest[..rest.iter().take_while(|copy| holds(written, copy.copied.span)).count()]
    }
}

impl<'a> Written<'a> {
    pub fn add(&mut self, copy: &Copy<'a>) {
        self.0.add(&copy.version.identity, &copy.copied.to);
    }
}

impl<'a> Copy<'a> {
    /// Whether this reads or overwrites what `earlier` copies by the same step wrote.
    pub fn follows(&self, Written(earlier): &Written<'a>) -> bool {
        let Copied { source, from, to, .. } = self.copied;
        earlier.overlap(&source.identity, from) || earlier.overlap(&self.version.identity, to)
    }

    /// Whether a later step has changed the field in a way that a global copy would undo. A copy that `follows` one which
    /// goes global has no value to write early, so it is settled only if nothing is left of it.
    pub fn is_settled(&self, keys: &KeyIndex, follows: bool) -> bool {
        let Copied { to, put, .. } = self.copied;
        let mut tracker = Tracker::new(self.version, to.clone());
        let versions = provenance::since(self.last, self.version).into_iter();
        let fields: Vec<_> = versions.map(|version| (version, tracker.advance(keys, version))).collect();
        let (Some(written), Some((_, Some(end)))) = (keys.get(&self.version.document, to), fields.last()) else {
            return true;
        };
        let is_end = |field: &Option<&Value>| field.is_some_and(|field| field.same_content(end));
        let setter = fields.iter().find(|(_, field)| is_end(field)).map_or("", |(version, _)| version.by.operation);
        // An overlay that has worked round the stale copy wants what the global step writes.
        let is_repeated = (setter == "replacements" || setter.starts_with("patches"))
            && put
                .of(end)
                .zip(self.latest.as_ref())
                .is_some_and(|(own, latest)| own.is_scalar() && own.text() == latest.text());
        let is_replaced = *put == Portion::Whole && !end.text().contains(written.text());
        !written.same_content(end) && !self.is_stale && !is_repeated && (!follows || is_replaced)
    }
}
