//! The few comments that change what kustomize does. Each becomes a note on a key or a scalar.

use ecow::EcoString;

use super::Dialect;
use super::cursor::Reader;
use crate::{Entry, FileId, Style, Tag, Value};

/// A note on the key of a map or list whose comment is a JSON object, which kustomize takes for its OpenAPI schema.
pub struct SchemaComment(pub Value);

/// A note with the comment that ends a line, `#` included. It is on a field's scalar, or on the key of a block.
pub struct LineComment(pub EcoString);

impl Reader<'_> {
    /// A field that has just been read, with its comment noted.
    #[cold]
    pub(super) fn commented(&self, Entry { key, value }: Entry, colon: usize) -> Entry {
        if self.dialect != Dialect::Resource || self.verbatim || matches!(value.style(), Style::Literal | Style::Folded)
        {
            return Entry { key, value };
        }
        let is_block = !value.is_scalar() && value.style() != Style::Flow;
        let end = if is_block { colon + 1 } else { self.token_end };
        let beside = comment(&self.text[end..self.line_end(end)]);
        let above = || {
            let mut lines = self.text[..colon].lines().rev();
            let starts_item = lines.next()?.trim_start().starts_with("- ");
            let only = comment(lines.next()?)?;
            (!starts_item && lines.next().and_then(comment).is_none()).then_some(only)
        };
        let schema = (!value.is_scalar()).then(|| schema(beside.or_else(above)?)).flatten();
        match (schema, beside.map(|text| LineComment(text.into()))) {
            (Some(schema), _) => Entry { key: key.with_note(SchemaComment(schema)), value },
            (None, Some(note)) if is_block => Entry { key: key.with_note(note), value },
            (None, Some(note)) if !value.text().is_empty() => Entry { key, value: value.with_note(note) },
            (None, _) => Entry { key, value },
        }
    }
}

impl Value {
    pub(crate) fn has_comment(&self) -> bool {
        self.note::<LineComment>().is_some() || self.note::<SchemaComment>().is_some()
    }
}

fn comment(line: &str) -> Option<&str> {
    Some(line.trim_start()).filter(|text| text.starts_with('#'))
}

/// The comment's map, if it has fields and is JSON as far as its quotes tell.
fn schema(comment: &str) -> Option<Value> {
    let text =
        Some(comment.trim_start_matches('#').trim()).filter(|text| text.starts_with('{') && text.ends_with('}'))?;
    let schema = crate::read_first(text, FileId(0), Dialect::Manifest).ok()?;
    let is_json = |value: &Value| value.tag() != Tag::Str || value.style() == Style::DoubleQuoted;
    let entries = schema.as_map().filter(|entries| !entries.is_empty())?;
    entries.iter().all(|entry| is_json(&entry.key) && is_json(&entry.value)).then(|| schema.clone())
}
