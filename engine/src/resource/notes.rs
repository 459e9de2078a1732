//! Facts that ride on a scalar, and so move with it through patches.

use std::sync::atomic::{AtomicU64, Ordering};

use compose_yaml::{Shape, Value};
use ecow::{EcoString, EcoVec};

use super::Identity;

/// The references that an image had before `images` entries changed it, oldest first.
pub(crate) struct FormerImages(pub EcoVec<EcoString>);

/// Marks the fields that one label or annotation created in a resource.
///
/// kustomize puts one node in all of them, so a later write to one changes them all: a patch to `metadata.labels.app`
/// also changes the selector that `commonLabels` made. A JSON patch parts them. See `tests/cases/labels`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Twin(u64);

/// Marks a value that a strategic merge patch has put in the place of a twin, until [`settle_twins`].
struct Overwritten(Twin);

/// A name reference that has been bound to its resource.
#[derive(Clone)]
pub(crate) struct Bound {
    pub to: Pointer,
    /// What the reference said before. A name's hash covers this, as in kustomize, which hashes first.
    pub written: EcoString,
    /// The resource's namespace when the reference last followed it.
    pub namespace: EcoString,
}

/// Text into which a global step copied names. Each gets its resource's hash suffix, if any, when the build finishes.
#[derive(Clone)]
pub(crate) struct CopiedNames {
    /// The byte offset at which each name ends, in order.
    pub ends: Vec<(usize, Pointer)>,
    /// Whether the text is one name and nothing else.
    pub is_whole: bool,
    /// A scalar has one note, so an image that holds such names keeps its [`FormerImages`] here.
    pub former_images: EcoVec<EcoString>,
}

/// Points from one resource to another, and stays true as imports lengthen the routes of both.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pointer {
    target: Identity,
    /// The length of the holder's route when `target` was its identity.
    anchor: usize,
}

impl Pointer {
    pub fn new(holder: &Identity, target: Identity) -> Pointer {
        Pointer { target, anchor: holder.route.len() }
    }

    pub fn resolve(&self, holder: &Identity) -> Identity {
        let imports = holder.route.get(..holder.route.len().saturating_sub(self.anchor)).unwrap_or_default();
        let route =
            if imports.is_empty() { self.target.route.clone() } else { EcoString::from(imports) + &*self.target.route };
        Identity { route, ordinal: self.target.ordinal }
    }
}

impl Twin {
    pub fn fresh() -> Twin {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Twin(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub(crate) fn is_twin(value: &Value) -> bool {
    value.note::<Twin>().is_some()
}

pub(crate) fn former_images(image: &Value) -> EcoVec<EcoString> {
    let among_names = || image.note::<CopiedNames>().map(|copied| copied.former_images.clone());
    image.note::<FormerImages>().map(|note| note.0.clone()).or_else(among_names).unwrap_or_default()
}

pub(crate) fn with_former_images(image: Value, former_images: EcoVec<EcoString>) -> Value {
    match image.note::<CopiedNames>().cloned() {
        Some(copied) => image.with_note(CopiedNames { former_images, ..copied }),
        None => image.with_note(FormerImages(former_images)),
    }
}

pub(crate) fn without_note(value: &Value) -> Value {
    value.with_text(value.shared_text(), value.span())
}

/// `new`, which has the text of `old`, with what that knows of the names in it.
pub(crate) fn keep_names(old: &Value, new: Value) -> Value {
    match (old.note::<Bound>(), old.note::<CopiedNames>()) {
        (Some(bound), _) => new.with_note(bound.clone()),
        (_, Some(copied)) => new.with_note(copied.clone()),
        (None, None) => new,
    }
}

/// `new`, which holds the text of `old` from the byte `shift` on, with the places of that text's suffixes.
pub(crate) fn keep_copies(old: &Value, new: Value, shift: usize) -> Value {
    let Some(copied) = old.note::<CopiedNames>() else { return new };
    let ends = copied.ends.iter().map(|(end, pointer)| (end + shift, pointer.clone())).collect();
    new.with_note(CopiedNames { ends, is_whole: false, ..copied.clone() })
}

/// Gives every twin of `old` the value that has just replaced it, which the caller has marked through [`inherit`].
pub(crate) fn follow_twin(document: &mut Value, old: &Value, new: &Value) {
    if let Some(twin) = old.note::<Twin>()
        && let Some(changed) = map_scalars(document, &mut |value| (value.note() == Some(twin)).then(|| new.clone()))
    {
        *document = changed;
    }
}

/// `new`, as a twin of the same fields as `old`.
pub(crate) fn inherit(old: &Value, new: Value) -> Value {
    match old.note::<Twin>() {
        Some(twin) => new.with_note(*twin),
        None => new,
    }
}

/// `new`, marked if it replaces a twin.
pub(crate) fn overwrite(old: &Value, new: Value) -> Value {
    match old.note::<Twin>() {
        Some(twin) => new.with_note(Overwritten(*twin)),
        None => new,
    }
}

/// Gives the twins of each overwritten field its new value. Of two such fields, the one under the later key wins.
pub(crate) fn settle_twins(document: &mut Value) {
    fn find<'v>(value: &'v Value, path: &mut Vec<&'v str>, found: &mut Vec<(Vec<&'v str>, Twin, &'v Value)>) {
        found.extend(value.note::<Overwritten>().map(|mark| (path.clone(), mark.0, value)));
        value.as_list().unwrap_or_default().iter().for_each(|item| find(item, path, found));
        for entry in value.as_map().unwrap_or_default() {
            path.push(entry.name());
            find(&entry.value, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    find(document, &mut Vec::new(), &mut found);
    found.sort_by(|a, b| a.0.cmp(&b.0));
    let mut settle = |value: &Value| {
        let twin = value.note::<Twin>().or(value.note::<Overwritten>().map(|mark| &mark.0))?;
        found.iter().rfind(|(_, other, _)| other == twin).map(|(_, _, new)| (*new).clone().with_note(*twin))
    };
    if let Some(settled) = (!found.is_empty()).then(|| map_scalars(document, &mut settle)).flatten() {
        *document = settled;
    }
}

pub(crate) fn part_twins(document: &Value) -> Option<Value> {
    map_scalars(document, &mut |value| is_twin(value).then(|| without_note(value)))
}

/// The tree with each scalar that `change` answers for replaced; `None` if there is none.
pub(crate) fn map_scalars(tree: &Value, change: &mut dyn FnMut(&Value) -> Option<Value>) -> Option<Value> {
    let mut changed: Option<Value> = None;
    match tree.shape() {
        Shape::Scalar(_) => return change(tree),
        Shape::List(items) => {
            for (index, item) in items.iter().enumerate() {
                if let Some(item) = map_scalars(item, change) {
                    changed.get_or_insert_with(|| tree.clone()).list_mut()?.make_mut()[index] = item;
                }
            }
        }
        Shape::Map(entries) => {
            for (index, entry) in entries.iter().enumerate() {
                if let Some(value) = map_scalars(&entry.value, change) {
                    changed.get_or_insert_with(|| tree.clone()).map_mut()?.make_mut()[index].value = value;
                }
            }
        }
    }
    changed
}
