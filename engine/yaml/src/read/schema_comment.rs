//! Comments that kustomize takes for the OpenAPI schema of a field.

use super::Dialect;
use super::cursor::Reader;
use crate::{FileId, Style, Value};

/// A note on the key of a map or list whose comment is a JSON object.
pub struct SchemaComment(pub Value);

impl Reader<'_> {
    /// Notes the comment after the field's first line, or else a single line of comment above it.
    #[cold]
    pub(super) fn with_schema_comment(&self, key: Value, colon: usize, value: &Value) -> Value {
        if value.is_scalar() || self.dialect != Dialect::Resource || self.verbatim {
            return key;
        }
        let end = if value.style() == Style::Flow { self.token_end } else { colon + 1 };
        let beside = comment(&self.text[end..self.line_end(end)]);
        let above = || {
            let mut lines = self.text[..colon].lines().rev();
            let starts_item = lines.next()?.trim_start().starts_with("- ");
            let only = comment(lines.next()?)?;
            (!starts_item && lines.next().and_then(comment).is_none()).then_some(only)
        };
        let json = beside.or_else(above).filter(|text| text.starts_with('{') && text.ends_with('}'));
        match json.and_then(|text| crate::read_first(text, FileId(0), Dialect::Manifest).ok()).filter(is_object) {
            Some(schema) => key.with_note(SchemaComment(schema)),
            None => key,
        }
    }
}

fn comment(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix('#')?.trim_start_matches('#').trim())
}

/// Whether this is a map with fields, and is JSON as far as its quotes tell.
fn is_object(value: &Value) -> bool {
    let is_json = |value: &Value| value.tag() != crate::Tag::Str || value.style() == Style::DoubleQuoted;
    let entries = value.as_map().unwrap_or_default();
    !entries.is_empty() && entries.iter().all(|entry| is_json(&entry.key) && is_json(&entry.value))
}
