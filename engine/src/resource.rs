//! A resource: its document, what it has been called, and every earlier version of it.
//!
//! A step never changes a version that another step made. It starts a new one that points back, so the chain is the
//! resource's provenance. Paths in it are relative to the layer at hand, which lets one result serve every importer.

pub(crate) mod annotations;
pub(crate) mod audit;
mod copied;
pub(crate) mod drafts;
mod history;
mod id;
pub(crate) mod internal_annotations;
pub(crate) mod join;
pub(crate) mod large_list;
pub(crate) mod large_map;
pub(crate) mod notes;
pub(crate) mod repeated;

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::Arc;

use compose_yaml::{Span, Value};
use ecow::{EcoString, EcoVec};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use thin_vec::ThinVec;

pub(crate) use self::copied::{Copied, Portion};
pub(crate) use self::history::History;
pub(crate) use self::id::{Former, Id};
use crate::basics::chunked::Chunked;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::field::Location;
use crate::field::edit::Edit;
use crate::kubernetes::field_spec::{Field, Leaf, Visit};
use crate::kubernetes::kinds::{CRD, is_crd};
use crate::kubernetes::schema::Schema;

/// Roughly the memory of a version, with the maps that a step copies on the way to a change.
pub(crate) const VERSION_BYTES: u64 = 700;

#[derive(Clone, Debug)]
pub(crate) struct Resource(Arc<Version>);

/// A large build holds several for each resource, so the lists that are mostly empty take one word.
#[derive(Clone, Debug)]
pub(crate) struct Version {
    /// Changed through [`Resource::edit`], which keeps `id` in step.
    pub document: Value,
    pub id: Id,
    pub identity: Identity,
    /// Those of the equal copies that it stands for; see [`repeated`].
    pub other_identities: ThinVec<Identity>,
    pub past: Past,
    /// Whether the document may hold aliased labels or names that follow a resource; see [`notes`].
    pub noted: bool,
    /// The step that made this version.
    pub by: Arc<Stamp>,
    /// What that step copied into it.
    pub copies: ThinVec<Copied>,
    /// Whether this version or an earlier one has copies.
    pub has_copies: bool,
    /// What it was between that step's writes, oldest first. `None` if there were too many to keep.
    drafts: Option<ThinVec<drafts::Draft>>,
    /// Whether some of those writes, each to another key of a [`large_map`], have no draft between them.
    pub has_many_writes: bool,
    /// Where the resource was written, once its first version has been dropped.
    first_span: Option<Span>,
    /// The fields whose changes a warning may have to trace; see [`history`].
    watched: EcoVec<Location>,
    /// Rises with each write, so that one shows even if the version stays where it is.
    writes: u32,
    pub previous: Option<Resource>,
}

/// What an update has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Updated {
    Nothing,
    Id,
    Other,
}

/// What tells a resource from all others for good, however it is renamed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    /// The path of the step that added it.
    pub route: EcoString,
    /// Its place among what that step added.
    pub ordinal: u32,
}

/// What kustomize keeps in internal annotations.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Past {
    /// Oldest first. A step that might rename the resource adds one, whether or not it does.
    pub former: Chunked<Former>,
    pub prefixes: EcoVec<EcoString>,
    pub suffixes: EcoVec<EcoString>,
    pub needs_hash: bool,
    pub is_generated: bool,
    /// Helm has had its say on the namespace, so `namespace` passes the resource by.
    pub is_from_chart: bool,
    /// Whether a patch with these options has been applied.
    pub allowed_name_change: bool,
    pub allowed_kind_change: bool,
    /// The behavior that the resource's generator, or its own annotation, asks for.
    pub behavior: Behavior,
    /// The vars that are bound to the resource.
    pub vars: ThinVec<EcoString>,
    pub audit: Option<Arc<Audit>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Behavior {
    /// Acts as `Create`.
    #[default]
    Unspecified,
    Create,
    Merge,
    /// Only a generator's own entry can ask for this.
    MergeContent,
    Replace,
}

/// The texts of the annotations that `buildMetadata` asks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Audit {
    pub origin: EcoString,
    pub transformations: EcoVec<EcoString>,
}

/// One evaluation of a step.
#[derive(Debug)]
pub(crate) struct Stamp {
    /// The step's path. Versions from before an import are relative to that import.
    pub path: EcoString,
    pub operation: &'static str,
    pub span: Span,
    pub keeps: History,
}

/// Who is changing resources.
#[derive(Clone, Copy)]
pub(crate) struct Author<'a> {
    pub stamp: &'a Arc<Stamp>,
    pub schema: &'a Schema,
}

impl Identity {
    /// The same resource as the importer knows it, which reaches it through `imports`.
    pub fn below(&self, imports: &str) -> Identity {
        let route = if imports.is_empty() { self.route.clone() } else { EcoString::from(imports) + &*self.route };
        Identity { route, ordinal: self.ordinal }
    }
}

impl Behavior {
    /// kustomize ignores any other word.
    pub fn named(name: &str) -> Behavior {
        match name {
            "merge" => Behavior::Merge,
            "replace" => Behavior::Replace,
            "create" => Behavior::Create,
            _ => Behavior::Unspecified,
        }
    }
}

impl Past {
    fn remember(&mut self, former: Former) {
        if self.former.last().is_none_or(|last| last.parts() != former.parts()) {
            self.former.push(former);
        } else if let Some(last) = self.former.last_mut() {
            last.repeats += 1;
        }
    }
}

impl Resource {
    pub fn new(author: Author, document: Value, identity: Identity) -> Resource {
        let mut version = Version {
            id: Id::of(&document, author.schema, None),
            document,
            identity,
            other_identities: ThinVec::new(),
            past: Past::default(),
            noted: false,
            by: author.stamp.clone(),
            copies: ThinVec::new(),
            has_copies: false,
            drafts: Some(ThinVec::new()),
            has_many_writes: false,
            first_span: None,
            watched: EcoVec::new(),
            writes: 0,
            previous: None,
        };
        version.adopt_internal();
        Resource(Arc::new(version))
    }

    /// The version that `author` may change.
    pub fn draft(&mut self, author: Author) -> &mut Version {
        if !Arc::ptr_eq(&self.by, author.stamp) {
            let previous = self.kept_by(author.stamp);
            let first_span = previous.is_none().then(|| self.span());
            // If nothing else holds the old version, not even the history, it becomes the new one and nothing is copied.
            let next = Arc::make_mut(&mut self.0);
            (next.by, next.previous, next.first_span) = (author.stamp.clone(), previous, first_span);
            (next.copies, next.drafts, next.has_many_writes) = (ThinVec::new(), Some(ThinVec::new()), false);
        } else if Arc::strong_count(&self.0) > 1 {
            // The step has put this version among its resources, so what follows is another write.
            Arc::make_mut(&mut self.0).keep_draft();
        }
        let version = Arc::make_mut(&mut self.0);
        version.writes = version.writes.wrapping_add(1);
        version
    }

    pub fn edit<T>(&mut self, author: Author, change: impl FnOnce(&mut Value) -> T) -> T {
        let version = self.draft(author);
        let result = change(&mut version.document);
        if !version.id.describes(&version.document) {
            version.id = Id::of(&version.document, author.schema, Some(&version.id));
        }
        result
    }

    pub fn set_document(&mut self, author: Author, document: Value) {
        self.edit(author, |slot| *slot = document);
    }

    /// Makes the changes that `visit` asks for at a field spec's path.
    pub fn visit(&mut self, author: Author, field: &Field, leaf: Leaf, visit: &mut Visit) -> Result<()> {
        let mut edits = Vec::new();
        field.walk(&self.document, leaf, &mut edits, visit)?;
        self.apply(author, edits);
        Ok(())
    }

    pub fn apply(&mut self, author: Author, edits: Vec<Edit>) {
        if edits.is_empty() {
            return;
        }
        self.edit(author, |document| edits.into_iter().for_each(|edit| edit.apply(document)));
    }

    /// Takes the kind's scope from a schema that the build may have met only after it read the resource.
    pub fn learn_scope(&mut self, author: Author) {
        let cluster_scoped = author.schema.is_cluster_scoped(&self.id.gvk.api_version(), &self.id.gvk.kind);
        if cluster_scoped != self.id.cluster_scoped {
            self.draft(author).id.cluster_scoped = cluster_scoped;
        }
    }

    /// Records the present id as a former one, ahead of a step that may change it.
    pub fn remember_id(&mut self, author: Author) {
        let version = self.draft(author);
        version.past.remember(version.id.as_former());
        annotations::ensure(&mut version.document);
    }

    pub fn updated(&self, update: impl FnOnce(&mut Resource) -> Result<()>) -> Result<Resource> {
        let mut resource = self.clone();
        update(&mut resource).map(|()| resource)
    }

    /// Applies `update` to this handle. Unless the version is shared, it is changed in place and not copied.
    pub fn update(&mut self, update: impl FnOnce(&mut Resource) -> Result<()>) -> Result<Updated> {
        let (id, before) = (self.id.clone(), (self.address(), self.writes));
        match update(self) {
            Ok(()) if (self.address(), self.writes) == before => Ok(Updated::Nothing),
            Ok(()) if self.id != id => Ok(Updated::Id),
            Ok(()) => Ok(Updated::Other),
            Err(fault) => Err(self.named_in(fault, &id)),
        }
    }

    /// Says that a fault is in this resource, which had `id` when the fault arose.
    pub fn named_in(&self, fault: Fault, id: &Id) -> Fault {
        fault.context(id).related(self.span(), "the resource")
    }

    pub fn is_same_version(&self, other: &Resource) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Tells this version from every other that exists at the same time.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// This version and all before it, newest first.
    pub fn history(&self) -> impl Iterator<Item = &Resource> {
        std::iter::successors(Some(self), |resource| resource.previous.as_ref())
    }
}

impl Version {
    /// The kind, name and namespace that the resource had first.
    pub fn original(&self) -> (&str, &str, &str) {
        self.past.former.get(0).map_or_else(|| self.id.parts(), Former::parts)
    }

    /// Each kind, name and effective namespace that the resource has had, the present ones first.
    pub fn ids(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        std::iter::once(self.id.parts()).chain(self.past.former.iter().map(Former::parts))
    }

    /// Whether the resource has, or ever had, this id.
    pub fn has_had(&self, id: &Id) -> bool {
        (&self.id.gvk.group, &self.id.gvk.version) == (&id.gvk.group, &id.gvk.version)
            && self.ids().any(|parts| parts == id.parts())
    }

    /// Roughly the memory that making this version took. Its name and past grow with each rename.
    pub fn cost(&self) -> u64 {
        let credits = self.past.audit.as_ref().map_or(0, |audit| audit.transformations.len());
        let affixes = (self.past.prefixes.len() + self.past.suffixes.len()) * size_of::<EcoString>();
        let records = self.past.former.len().min(4) + credits;
        VERSION_BYTES + (self.id.name.len() + affixes + records * 2 * size_of::<Former>()) as u64
    }

    /// Where the resource was written.
    pub fn span(&self) -> Span {
        let first = std::iter::successors(Some(self), |version| version.previous.as_deref()).last().unwrap_or(self);
        let name = || first.document.at(&["metadata", "name"]).unwrap_or(&first.document);
        first.first_span.unwrap_or_else(|| name().span().or(first.by.span))
    }
}

impl Deref for Resource {
    type Target = Version;

    fn deref(&self) -> &Version {
        &self.0
    }
}

/// Unlinks the chain in a loop: it can be as long as a layer has steps.
impl Drop for Version {
    fn drop(&mut self) {
        let mut previous = self.previous.take();
        while let Some(mut version) = previous.and_then(|resource| Arc::into_inner(resource.0)) {
            previous = version.previous.take();
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.id.fmt(formatter)
    }
}

pub(crate) fn crds_among<'r>(resources: impl IntoIterator<Item = &'r Resource>) -> Vec<Value> {
    let crds = resources.into_iter().filter(|resource| resource.id.gvk.kind == CRD && is_crd(&resource.document));
    crds.map(|crd| crd.document.clone()).collect()
}

/// Refuses two resources that a cluster would take for one.
pub(crate) fn check_distinct<'r>(resources: impl Iterator<Item = &'r Resource> + Clone) -> Result<()> {
    // A loop that only hashes waits for several resources' memory at once, which one that fills a table cannot.
    let hashes: Vec<u64> = resources.clone().map(|resource| FxBuildHasher.hash_one(&resource.id)).collect();
    if hashes.iter().collect::<FxHashSet<_>>().len() == hashes.len() {
        return Ok(());
    }
    let mut seen = FxHashMap::default();
    for resource in resources {
        if let Some(first) = seen.insert(&resource.id, resource) {
            let (one, other) = (&first.identity.route, &resource.identity.route);
            let fault = Fault::new(Code::DuplicateResource, resource.span(), format!("there are two of {resource}"));
            let fault = fault.related(first.span(), "the other one");
            return Err(match one == other {
                true => fault.hint("rename one, or remove it; to change a resource, use a patch"),
                false => {
                    fault.hint(format!("one comes from the step `{one}` and one from `{other}`; rename or remove one"))
                }
            });
        }
    }
    Ok(())
}

/// As [`set_metadata`], for a text that starts with the one in the document `old`. Names that were copied into that one
/// still get their suffixes.
pub(crate) fn keep_metadata(document: &mut Value, key: &str, text: &str, old: &Value) {
    let old = old.at(&["metadata", key]);
    set_metadata(document, key, text, old.map_or(Span::NONE, Value::span));
    if let Some(old) = old.filter(|old| old.note::<notes::CopiedNames>().is_some())
        && let Some(new) = document.get_mut("metadata").and_then(|metadata| metadata.get_mut(key))
    {
        *new = if text == old.text() { notes::keep(old, new.clone()) } else { notes::keep_copies(old, new.clone(), 0) };
    }
}

/// Sets the name or namespace as kustomize does: with no type of its own, and in the old value's style. An empty
/// namespace is removed.
fn set_metadata(document: &mut Value, key: &str, text: &str, span: Span) {
    let old = document.at(&["metadata", key]);
    if text.is_empty() && key == "namespace" {
        if old.is_some() {
            document.get_mut("metadata").and_then(|metadata| metadata.remove(key));
        }
        return;
    }
    let value = Value::untagged(text, span).with_style(old.map_or(compose_yaml::Style::Plain, Value::style));
    match document.get_mut("metadata") {
        Some(metadata) => metadata.set(key, value),
        None => document.set("metadata", Value::map([compose_yaml::Entry::new(key, value)], span)),
    }
}
