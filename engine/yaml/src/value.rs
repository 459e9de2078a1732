//! The tree that a document is read into.
//!
//! Cloning a value never copies its children. Writing to one copies only the collections on the way to the change,
//! so every earlier version of a document stays valid and shares the rest.

mod notes;
mod unread;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ecow::{EcoString, EcoVec};

use self::notes::Noted;
use self::unread::Unread;
use crate::tight::{push_tight, unshared};

/// Names a file. The reader's caller assigns the numbers; zero is no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// The bytes of a file that a value was read from, or of the instruction that wrote it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NONE: Span = Span { file: FileId(0), start: 0, end: 0 };

    /// This span, or `other` if this one points nowhere.
    pub fn or(self, other: Span) -> Span {
        if self.file == FileId(0) { other } else { self }
    }
}

/// The type of a scalar. The reader resolves it as go-yaml v3 does, and it stays when the text is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    /// Written by a transform that states no type: the text and style decide when it is printed.
    Untagged,
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Str,
    Binary,
    Merge,
    /// An application's own tag, such as `!vault`.
    Custom,
}

/// How a value was written. Collections are `Plain` (block) or `Flow`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    Flow,
}

/// A scalar, a list or a map. `==` is exact, spans included; [`Value::same_content`] compares data alone.
#[derive(Clone)]
pub struct Value(Repr);

// Each variant repeats the span so that the discriminant shares its padding and a value fits 32 bytes.
#[derive(Clone)]
enum Repr {
    Scalar { text: EcoString, tag: Tag, style: Style, span: Span },
    Noted { noted: Arc<Noted>, tag: Tag, style: Style, span: Span },
    List { items: EcoVec<Value>, style: Style, span: Span },
    Map { entries: EcoVec<Entry>, style: Style, span: Span },
    Unread { map: Arc<Unread>, style: Style, span: Span },
}

/// One field of a map. Maps keep their written order, and may repeat a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub key: Value,
    pub value: Value,
}

impl Entry {
    /// A field whose key is a string with the value's span.
    pub fn new(key: impl Into<EcoString>, value: Value) -> Entry {
        Entry { key: Value::string(key, value.span()), value }
    }

    #[inline]
    pub fn name(&self) -> &str {
        self.key.text()
    }
}

/// A borrowed look at a value, for matching on its shape.
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    Scalar(&'a str),
    List(&'a [Value]),
    Map(&'a [Entry]),
}

impl Value {
    #[inline]
    pub fn scalar(text: impl Into<EcoString>, tag: Tag, style: Style, span: Span) -> Value {
        Value(Repr::Scalar { text: text.into(), tag, style, span })
    }

    /// A scalar that is a string whatever its text looks like.
    #[inline]
    pub fn string(text: impl Into<EcoString>, span: Span) -> Value {
        Value::scalar(text, Tag::Str, Style::Plain, span)
    }

    /// A scalar whose type follows from its text.
    #[inline]
    pub fn untagged(text: impl Into<EcoString>, span: Span) -> Value {
        Value::scalar(text, Tag::Untagged, Style::Plain, span)
    }

    pub fn null(span: Span) -> Value {
        Value::scalar("null", Tag::Null, Style::Plain, span)
    }

    #[inline]
    pub fn list(items: impl Into<EcoVec<Value>>, span: Span) -> Value {
        Value(Repr::List { items: items.into(), style: Style::Plain, span })
    }

    #[inline]
    pub fn map(entries: impl Into<EcoVec<Entry>>, span: Span) -> Value {
        Value(Repr::Map { entries: entries.into(), style: Style::Plain, span })
    }

    pub fn empty_map(span: Span) -> Value {
        Value::map(EcoVec::new(), span)
    }

    pub fn empty_list(span: Span) -> Value {
        Value::list(EcoVec::new(), span)
    }

    #[inline]
    pub fn shape(&self) -> Shape<'_> {
        match &self.0 {
            Repr::Scalar { text, .. } => Shape::Scalar(text),
            Repr::Noted { noted, .. } => Shape::Scalar(&noted.text),
            Repr::List { items, .. } => Shape::List(items),
            Repr::Map { entries, .. } => Shape::Map(entries),
            Repr::Unread { map, .. } => Shape::Map(map.entries()),
        }
    }

    #[inline]
    pub fn span(&self) -> Span {
        let (Repr::Scalar { span, .. }
        | Repr::Noted { span, .. }
        | Repr::List { span, .. }
        | Repr::Map { span, .. }
        | Repr::Unread { span, .. }) = &self.0;
        *span
    }

    #[inline]
    pub fn with_span(mut self, new: Span) -> Value {
        let (Repr::Scalar { span, .. }
        | Repr::Noted { span, .. }
        | Repr::List { span, .. }
        | Repr::Map { span, .. }
        | Repr::Unread { span, .. }) = &mut self.0;
        *span = new;
        self
    }

    #[inline]
    pub fn style(&self) -> Style {
        let (Repr::Scalar { style, .. }
        | Repr::Noted { style, .. }
        | Repr::List { style, .. }
        | Repr::Map { style, .. }
        | Repr::Unread { style, .. }) = &self.0;
        *style
    }

    #[inline]
    pub fn with_style(mut self, new: Style) -> Value {
        let (Repr::Scalar { style, .. }
        | Repr::Noted { style, .. }
        | Repr::List { style, .. }
        | Repr::Map { style, .. }
        | Repr::Unread { style, .. }) = &mut self.0;
        *style = new;
        self
    }

    /// A scalar's tag; a collection is `Untagged`.
    #[inline]
    pub fn tag(&self) -> Tag {
        match &self.0 {
            Repr::Scalar { tag, .. } | Repr::Noted { tag, .. } => *tag,
            Repr::List { .. } | Repr::Map { .. } | Repr::Unread { .. } => Tag::Untagged,
        }
    }

    pub fn with_tag(mut self, new: Tag) -> Value {
        if let Repr::Scalar { tag, .. } | Repr::Noted { tag, .. } = &mut self.0 {
            *tag = new;
        }
        self
    }

    /// A scalar's text; a collection's is empty.
    #[inline]
    pub fn text(&self) -> &str {
        self.as_scalar().unwrap_or_default()
    }

    /// [`Value::text`], shared rather than borrowed.
    #[inline]
    pub fn shared_text(&self) -> EcoString {
        match &self.0 {
            Repr::Scalar { text, .. } => text.clone(),
            Repr::Noted { noted, .. } => noted.text.clone(),
            Repr::List { .. } | Repr::Map { .. } | Repr::Unread { .. } => EcoString::new(),
        }
    }

    /// A scalar with this one's tag and style, new text and no notes.
    pub fn with_text(&self, text: impl Into<EcoString>, span: Span) -> Value {
        Value::scalar(text, self.tag(), self.style(), span)
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        self.tag() == Tag::Null
    }

    /// Whether this is a null, `[]` or `{}`. An empty string is not.
    #[inline]
    pub fn holds_nothing(&self) -> bool {
        self.is_null() || !self.is_unread() && matches!(self.shape(), Shape::List([]) | Shape::Map([]))
    }

    #[inline]
    pub fn is_scalar(&self) -> bool {
        matches!(self.0, Repr::Scalar { .. } | Repr::Noted { .. })
    }

    #[inline]
    pub fn as_scalar(&self) -> Option<&str> {
        match &self.0 {
            Repr::Scalar { text, .. } => Some(text),
            Repr::Noted { noted, .. } => Some(&noted.text),
            Repr::List { .. } | Repr::Map { .. } | Repr::Unread { .. } => None,
        }
    }

    #[inline]
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Repr::List { items, .. } = &self.0 { Some(items) } else { None }
    }

    #[inline]
    pub fn as_map(&self) -> Option<&[Entry]> {
        match &self.0 {
            Repr::Map { entries, .. } => Some(entries),
            Repr::Unread { map, .. } => Some(map.entries()),
            Repr::Scalar { .. } | Repr::Noted { .. } | Repr::List { .. } => None,
        }
    }

    #[inline]
    pub fn list_mut(&mut self) -> Option<&mut EcoVec<Value>> {
        if let Repr::List { items, .. } = &mut self.0 { Some(unshared(items)) } else { None }
    }

    #[inline]
    pub fn map_mut(&mut self) -> Option<&mut EcoVec<Entry>> {
        if let Repr::Unread { map, style, span } = &self.0 {
            self.0 = Repr::Map { entries: map.entries().clone(), style: *style, span: *span };
        }
        if let Repr::Map { entries, .. } = &mut self.0 { Some(unshared(entries)) } else { None }
    }

    /// Adds a field at the end, if this is a map.
    pub fn push_field(&mut self, entry: Entry) -> Option<()> {
        match &mut self.0 {
            Repr::Map { entries, .. } => push_tight(entries, entry),
            _ => self.map_mut()?.push(entry),
        }
        Some(())
    }

    /// The index of the first field with this key, if this is a map that has one.
    #[inline]
    pub fn position(&self, key: &str) -> Option<usize> {
        self.as_map()?.iter().position(|entry| entry.name() == key)
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.iter().find(|entry| entry.name() == key).map(|entry| &entry.value)
    }

    /// Follows keys through nested maps.
    #[inline]
    pub fn at(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter().try_fold(self, |value, key| value.get(key))
    }

    /// The text of the scalar at these keys; empty for a null, and for anything else or nothing.
    #[inline]
    pub fn text_at(&self, keys: &[&str]) -> &str {
        self.at(keys).filter(|value| !value.is_null()).map_or("", Value::text)
    }

    /// Unshares this map only if it has the key.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let index = self.position(key)?;
        Some(&mut self.map_mut()?.make_mut()[index].value)
    }

    /// Replaces or appends a field. A value that is not a map becomes one first.
    pub fn set(&mut self, key: &str, value: Value) {
        if let Some(slot) = self.get_mut(key) {
            *slot = value;
        } else if self.as_map().is_some() {
            self.push_field(Entry::new(key, value));
        } else {
            *self = Value::map([Entry::new(key, value)], self.span());
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let index = self.position(key)?;
        Some(self.map_mut()?.remove(index).value)
    }

    /// The tree with each scalar that `change` answers for replaced; `None` if there is none.
    pub fn map_scalars(&self, change: &mut dyn FnMut(&Value) -> Option<Value>) -> Option<Value> {
        self.map_within(&|_| true, change)
    }

    /// [`Value::map_scalars`], for a `change` that only answers for scalars with notes.
    pub fn map_noted(&self, change: &mut dyn FnMut(&Value) -> Option<Value>) -> Option<Value> {
        self.map_within(&|value| !matches!(value.0, Repr::Scalar { .. } | Repr::Unread { .. }), change)
    }

    fn map_within(
        &self,
        is_wanted: &impl Fn(&Value) -> bool,
        change: &mut dyn FnMut(&Value) -> Option<Value>,
    ) -> Option<Value> {
        let mut changed: Option<Value> = None;
        match is_wanted(self).then(|| self.shape())? {
            Shape::Scalar(_) => return change(self),
            Shape::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    if let Some(item) = item.map_within(is_wanted, change) {
                        changed.get_or_insert_with(|| self.clone()).list_mut()?.make_mut()[index] = item;
                    }
                }
            }
            Shape::Map(entries) => {
                for (index, entry) in entries.iter().enumerate() {
                    if let Some(value) = entry.value.map_within(is_wanted, change) {
                        changed.get_or_insert_with(|| self.clone()).map_mut()?.make_mut()[index].value = value;
                    }
                }
            }
        }
        changed
    }

    /// Whether both are clones of one collection, which proves them equal without looking inside.
    #[inline]
    pub fn shares_children(&self, other: &Value) -> bool {
        match (&self.0, &other.0) {
            (Repr::List { items: a, .. }, Repr::List { items: b, .. }) => std::ptr::eq(&a[..], &b[..]),
            (Repr::Map { entries: a, .. }, Repr::Map { entries: b, .. }) => std::ptr::eq(&a[..], &b[..]),
            (Repr::Unread { map: a, .. }, Repr::Unread { map: b, .. }) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Whether both hold the same data, whatever their spans, styles, notes and key order.
    pub fn same_content(&self, other: &Value) -> bool {
        self.shares_children(other)
            || match (self.shape(), other.shape()) {
                (Shape::Scalar(a), Shape::Scalar(b)) => {
                    let tag = self.resolved_tag();
                    tag == other.resolved_tag() && (a == b || tag == Tag::Null)
                }
                (Shape::List(a), Shape::List(b)) => {
                    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same_content(b))
                }
                (Shape::Map(a), Shape::Map(b)) => {
                    a.len() == b.len()
                        && a.iter().zip(b).all(|(entry, opposite)| {
                            let aligned = (entry.name() == opposite.name()).then_some(&opposite.value);
                            aligned.or_else(|| other.get(entry.name())).is_some_and(|v| v.same_content(&entry.value))
                        })
                }
                _ => false,
            }
    }

    /// [`Value::tag`], with an untagged scalar's type worked out from its text and style.
    pub fn resolved_tag(&self) -> Tag {
        match (self.tag(), self.as_scalar()) {
            (Tag::Untagged, Some(text)) if self.style() == Style::Plain => crate::resolve(text),
            (Tag::Untagged, Some(_)) => Tag::Str,
            (tag, _) => tag,
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (self.shape(), self.tag(), self.style(), self.span(), self.notes().len()).fmt(formatter)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        (self.span(), self.style(), self.tag()) == (other.span(), other.style(), other.tag())
            && (self.shares_children(other)
                || match (self.shape(), other.shape()) {
                    (Shape::Scalar(a), Shape::Scalar(b)) => a == b,
                    (Shape::List(a), Shape::List(b)) => a == b,
                    (Shape::Map(a), Shape::Map(b)) => a == b,
                    _ => false,
                })
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.span().hash(state);
        self.text().hash(state);
    }
}
