//! Strategic merge, with the results of kustomize rather than those of the API server.
//!
//! kustomize visits the whole document, not only what the patch names, so even an empty patch can change it. The visit
//! stops at lists that do not merge, and allocates nothing for a part that comes out the same.

use std::borrow::Cow;

use compose_yaml::{Entry, SchemaComment, Shape, Style, Tag, Value, WrittenTag};
use rustc_hash::FxHashMap;

use super::directive::{self, Directive};
use super::keyed_list::{self, ItemMerge, Old};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::field::aliased_labels;
use crate::kubernetes::schema::{Schema, Type};

/// The patched document, or `None` if the patch deletes it.
pub(crate) fn merge(schema: &Schema, document: &Value, patch: &Value) -> Result<Option<Value>> {
    Position { schema, known: None, name: "" }.combine(Old::Value(document), patch)
}

/// One position in the document.
#[derive(Clone, Copy)]
struct Position<'a> {
    schema: &'a Schema,
    known: Option<Type<'a>>,
    /// The nearest field's name, for messages.
    name: &'a str,
}

impl ItemMerge for Position<'_> {
    fn combine(self, old: Old, patch: &Value) -> Result<Option<Value>> {
        if patch.is_null() {
            return Ok(None);
        }
        let old = match old {
            Old::Value(value) if value.is_null() => Old::Nothing,
            Old::Value(value) if shape_name(value) != shape_name(patch) => return Err(self.mismatch(value, patch)),
            old => old,
        };
        let keys = self.known.and_then(Type::merge_keys);
        if patch.is_scalar() || (patch.as_list().is_some() && keys.is_none()) {
            return Ok(Some(patch.clone()));
        }

        // Where the document has nothing, kustomize reads no directive of a list and lets a map's be misspelt.
        let (directive, patch) = match old {
            Old::Nothing if patch.as_list().is_some() => (Directive::Merge, patch.clone()),
            Old::Nothing => directive::split(patch).unwrap_or_else(|_| (Directive::Merge, patch.clone())),
            _ => directive::split(patch)?,
        };
        let place = match old {
            Old::Value(value) => self.recognize(value).recognize(&patch),
            _ => self.recognize(&patch),
        };
        let old = match (directive, old) {
            (Directive::Delete, _) => return Ok(None),
            (Directive::Merge, Old::Value(value)) => Some(value),
            _ => None,
        };
        match (patch.as_list().and(keys), old) {
            (Some(keys), _) => keyed_list::merge(place.item(), keys, old, Some(&patch)),
            (None, Some(old)) => place.combine_maps(old, &patch),
            (None, None) => place.adopt_map(&patch),
        }
        .map(Some)
    }

    fn tidy(self, value: &Value) -> Result<Cow<'_, Value>> {
        // Text that is as it would be printed can only change in a list that merges, and so only in a known kind.
        if self.known.is_none() && !self.schema.is_custom() && value.is_unread_without("apiVersion: ") {
            return Ok(Cow::Borrowed(value));
        }
        match (value.shape(), self.known.and_then(Type::merge_keys)) {
            (Shape::Map(_), _) => self.recognize(value).rewrite_fields(value, Position::tidy_field),
            (Shape::List(_), Some(keys)) => keyed_list::tidy(self.item(), keys, value),
            _ => Ok(Cow::Borrowed(value)),
        }
    }

    fn name(&self) -> &str {
        self.name
    }
}

impl Position<'_> {
    fn tidy_field<'v>(self, entry: &'v Entry) -> Result<Option<Cow<'v, Value>>> {
        let value = &entry.value;
        Ok(match value.as_scalar() {
            // `key:` is dropped, while `key: null` stays.
            Some("") if value.is_null() => None,
            Some(_) => Some(quote_if_ambiguous(value)),
            None => Some(self.inside([entry], |place| place.tidy(value))?),
        })
    }

    fn combine_maps(self, old: &Value, patch: &Value) -> Result<Value> {
        let mut unused = FxHashMap::default();
        for entry in patch.as_map().unwrap_or_default() {
            unused.entry(entry.name()).or_insert(entry);
        }
        let merged = self.rewrite_fields(old, |place, entry| {
            let Some(change) = unused.remove(entry.name()) else { return place.tidy_field(entry) };
            // The document's style wins, so a number that replaces a quoted string becomes a string.
            let is_empty = matches!(entry.value.shape(), Shape::List([]) | Shape::Map([]));
            let style = if is_empty { change.value.style() } else { entry.value.style() };
            let value =
                place.inside([entry, change], |place| place.combine(Old::Value(&entry.value), &change.value))?;
            let styled = |value: Value| {
                value.with_style(style).without_note::<WrittenTag>().with_note_of::<WrittenTag>(&entry.value)
            };
            Ok(value.map(|value| Cow::Owned(aliased_labels::overwrite(&entry.value, styled(value)))))
        })?;

        let mut merged = merged.into_owned();
        let mut additions: Vec<&Entry> = unused.into_values().collect();
        additions.sort_unstable_by_key(|entry| entry.name());
        for entry in additions {
            check_key(entry)?;
            let value = self.inside([entry], |place| place.combine(Old::Nothing, &entry.value))?;
            if let (Some(value), Some(entries)) = (value, merged.map_mut()) {
                // The key comes without its comment.
                entries.push(Entry { key: entry.key.without_notes(), value: quote_if_ambiguous(&value).into_owned() });
            }
        }
        Ok(merged)
    }

    fn adopt_map(self, patch: &Value) -> Result<Value> {
        let adopted = self.rewrite_fields(patch, |place, entry| {
            if entry.value.is_scalar() && !entry.value.is_null() {
                return Ok(Some(quote_if_ambiguous(&entry.value)));
            }
            let value = place.inside([entry], |place| place.combine(Old::Patch, &entry.value))?;
            Ok(value.map(|value| Cow::Owned(value.with_style(entry.value.style()))))
        });
        adopted.map(Cow::into_owned)
    }

    /// Keeps, changes or drops each field, and copies the map only once one of them differs.
    fn rewrite_fields<'v>(
        self,
        map: &'v Value,
        mut rewrite: impl FnMut(Self, &'v Entry) -> Result<Option<Cow<'v, Value>>>,
    ) -> Result<Cow<'v, Value>> {
        let entries = map.as_map().unwrap_or_default();
        let mut copy: Option<Vec<Entry>> = None;
        for (index, entry) in entries.iter().enumerate() {
            check_key(entry)?;
            let value = rewrite(self, entry)?;
            if copy.is_some() || !matches!(value, Some(Cow::Borrowed(_))) {
                let entry = value.map(|value| Entry { key: entry.key.clone(), value: value.into_owned() });
                copy.get_or_insert_with(|| entries[..index].to_vec()).extend(entry);
            }
        }
        Ok(copy.map_or(Cow::Borrowed(map), |copy| Cow::Owned(Value::map(copy, map.span()).with_style(map.style()))))
    }

    /// Goes into a field, which the document and the patch may both have. A schema in its comment outranks any other.
    fn inside<T, const N: usize>(self, entries: [&Entry; N], go: impl FnOnce(Position) -> T) -> T {
        let (schema, name) = (self.schema, entries[0].name());
        match entries.iter().find_map(|entry| schema.in_comment(&entry.key.note::<SchemaComment>()?.0)) {
            Some(commented) => go(Position { schema, known: Some(commented.root()), name }),
            None => go(Position { schema, known: self.known.and_then(|known| known.field(name)), name }),
        }
    }

    fn item(self) -> Self {
        Position { known: self.known.and_then(Type::item), ..self }
    }

    /// Wherever the schema says nothing, a map with a known `apiVersion` and `kind` merges as that kind does.
    fn recognize(self, value: &Value) -> Self {
        let named = || self.schema.kind(value.get("apiVersion")?.text(), value.get("kind")?.text());
        Position { known: self.known.or_else(named), ..self }
    }

    fn mismatch(self, old: &Value, patch: &Value) -> Fault {
        let (expected, found) = (shape_name(old), shape_name(patch));
        let message = format!("`{}` is {found} in the patch, but {expected} in the resource", self.name);
        Fault::new(Code::InvalidPatch, patch.span(), message).related(old.span(), format!("{expected} here"))
    }
}

pub(super) fn shape_name(value: &Value) -> &'static str {
    match value.shape() {
        Shape::Scalar(_) => "a scalar",
        Shape::List(_) => "a list",
        Shape::Map(_) => "a map",
    }
}

fn check_key(entry: &Entry) -> Result<()> {
    if entry.name().is_empty() {
        return Err(Fault::new(Code::InvalidPatch, entry.key.span(), "a map with an empty key cannot be merged"));
    }
    Ok(())
}

/// Quotes a string, or a scalar with no type, that YAML 1.1 would read as something else. Whatever later replaces it
/// inherits the quotes.
fn quote_if_ambiguous(value: &Value) -> Cow<'_, Value> {
    let ambiguous = matches!((value.tag(), value.style()), (Tag::Str | Tag::Untagged, Style::Plain))
        && compose_yaml::reads_as_another_type(value.text());
    if ambiguous { Cow::Owned(value.clone().with_style(Style::DoubleQuoted)) } else { Cow::Borrowed(value) }
}
