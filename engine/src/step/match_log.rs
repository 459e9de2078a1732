//! What a step's entries found, or looked for in vain. It is cached with the step's result, so `check` needs no run of
//! its own. A step only notes here what it has at hand; whatever takes a search or a comparison is left to `check`.

use std::borrow::Cow;
use std::sync::Arc;

use compose_yaml::{Span, Value};
use ecow::EcoString;

use super::select::{IdSelector, Selection};
use crate::basics::code::Code;
use crate::basics::diagnostic::Fault;
use crate::field::{FieldPath, KeyIndex};
use crate::kubernetes::patch::MergeRules;
use crate::resource::{Id, Identity, Resource, Stamp};
use crate::text::image::Matcher;

#[derive(Debug, Default)]
pub(crate) struct MatchLog(Vec<Record>);

/// Each span is that of an entry.
#[derive(Debug)]
pub(crate) enum Record {
    Matched(Span),
    /// With what a message calls the entry.
    Unmatched(Span, Cow<'static, str>),
    /// What the entry looked for, which may turn up after its step.
    Missed(Span, Box<Miss>),
    /// A `reject` entry, which may or may not cover any resource.
    Rejection(Box<Selection>),
    /// A patch that does nothing, since it has `$patch: replace` at its top.
    IdlePatch(Span),
    Merge(Box<Merge>),
    /// Only for [`Purpose::Check`](super::Purpose::Check), like the next.
    Patched(Box<Patched>),
    /// A chart's resource that has no namespace, and the namespace that was not given to it.
    PassedOver(Resource, Span),
}

/// One patch of either sort, applied to one resource.
#[derive(Debug)]
pub(crate) struct Patched {
    /// The version that the patch's step was given.
    pub input: Resource,
    pub by: Arc<Stamp>,
    pub change: Change,
    /// For a JSON patch, the list of operations.
    pub patch: Value,
    pub listed_at: Span,
    /// `None` for a JSON patch.
    pub rules: Option<MergeRules>,
}

#[derive(Debug)]
pub(crate) enum Change {
    Deleted,
    /// The document before and after a strategic merge.
    Merged(Value, Value),
    /// By a JSON patch, or by one of so many in the step that their documents would take the square of their number.
    Other,
}

/// Names the version that one run of a step made of one resource. Unlike its address, this outlasts a join of branches.
pub(crate) type VersionKey<'r> = (usize, &'r Identity);

pub(crate) fn version_key(version: &Resource) -> VersionKey<'_> {
    (Arc::as_ptr(&version.by).addr(), &version.identity)
}

impl Patched {
    /// That of the version which the patch went into.
    pub fn version_key(&self) -> VersionKey<'_> {
        (Arc::as_ptr(&self.by).addr(), &self.input.identity)
    }

    pub fn puts_own_items_first(&self) -> bool {
        self.rules.is_some_and(|rules| !rules.keeps_order)
    }
}

/// A strategic merge patch that was applied to what may be a custom resource.
#[derive(Debug)]
pub(crate) struct Merge {
    pub id: Id,
    pub old: Value,
    pub patch: Value,
    pub new: Value,
    pub listed_at: Span,
    /// Whether a custom resource's lists merge where they can.
    pub merges_lists: bool,
}

#[derive(Debug)]
pub(crate) struct Miss {
    pub sought: Sought,
    pub step: Span,
}

/// What an entry looked for in vain.
#[derive(Debug)]
pub(crate) enum Sought {
    Selected(Selection),
    Target { select: Selection, reject: Vec<Selection> },
    Source(IdSelector, FieldPath),
    Field(Id, FieldPath),
    Image(Matcher),
    Workload(EcoString),
}

impl MatchLog {
    pub fn add(&mut self, record: Record) {
        self.0.push(record);
    }

    pub fn append(&mut self, mut more: MatchLog) {
        self.0.append(&mut more.0);
    }

    pub fn records(&self) -> &[Record] {
        &self.0
    }
}

pub(crate) fn unmatched(entry: Span, what: &str) -> Fault {
    Fault::new(Code::Unmatched, entry, format!("{what} matches nothing")).hint("correct it, or remove it")
}

impl Sought {
    /// What would have satisfied the entry in this resource: a field, or the whole document.
    pub fn find<'r>(&self, resource: &'r Resource) -> Option<&'r Value> {
        let document = &resource.document;
        let has_metadata = |selection: &Selection| selection.matches_metadata(resource).unwrap_or(false);
        let field = |path: &FieldPath| Some(path.lookup(&KeyIndex::default(), document).ok()??.1);
        match self {
            Sought::Selected(select) => {
                (select.matches_patch_target(resource, false) && has_metadata(select)).then_some(document)
            }
            Sought::Target { select, reject } => {
                let is_rejected = reject.iter().any(|reject| rejects(reject, resource));
                (select.matches_any_id(resource) && has_metadata(select) && !is_rejected).then_some(document)
            }
            Sought::Source(id, path) => id.selects(resource).then(|| field(path))?,
            Sought::Field(id, path) => resource.has_had(id).then(|| field(path))?,
            Sought::Image(matcher) => container_image(document, matcher),
            Sought::Workload(name) => {
                let is_named = resource.ids().any(|(_, known, _)| name == known);
                (is_named && document.at(&["spec", "template"]).is_some()).then_some(document)
            }
        }
    }

    /// Whether the entry means one resource, and not any that happens to fit.
    pub fn is_named(&self) -> bool {
        match self {
            Sought::Selected(select) | Sought::Target { select, .. } => select.has_name(),
            Sought::Image(_) => false,
            Sought::Source(..) | Sought::Field(..) | Sought::Workload(_) => true,
        }
    }
}

/// Whether a `reject` entry covers a resource by its id or by its labels and annotations.
pub(crate) fn rejects(reject: &Selection, resource: &Resource) -> bool {
    (reject.has_id() && reject.matches_any_id(resource))
        || (reject.has_metadata() && reject.matches_metadata(resource).unwrap_or(false))
}

fn container_image<'v>(value: &'v Value, matcher: &Matcher) -> Option<&'v Value> {
    let lists = ["containers", "initContainers"].into_iter().filter_map(|key| value.get(key)?.as_list());
    let mut images = lists.flatten().filter_map(|container| container.get("image"));
    let fields = value.as_map().unwrap_or_default().iter().map(|entry| &entry.value);
    let mut children = fields.chain(value.as_list().unwrap_or_default());
    images
        .find(|image| matcher.is_match(image.text()))
        .or_else(|| children.find_map(|child| container_image(child, matcher)))
}
