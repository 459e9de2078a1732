//! JSON as kyaml writes it, and what a trip through JSON does to a tree.
//!
//! Values read as a manifest may pass through here too, so `yes` with a boolean's tag is true.

use std::borrow::Cow;
use std::fmt::Write;

use super::analysis::{Analysis, Position, Version};
use super::datum::{Datum, Within, check_comment, key_name, lenient_datum, reread_block, sort_distinct};
use crate::{Entry, Error, Shape, Style, Tag, Value, number, resolve};

/// Compact JSON with sorted keys, as kyaml's `MarshalJSON` gives.
pub fn to_json(value: &Value) -> Result<String, Error> {
    let mut out = String::new();
    write_json(value, Within::Nothing, &mut out)?;
    Ok(out)
}

fn write_json(value: &Value, within: Within, out: &mut String) -> Result<(), Error> {
    match value.shape() {
        Shape::Scalar(_) => match lenient_datum(value, within)? {
            Datum::Null => out.push_str("null"),
            Datum::Bool(truth) => _ = write!(out, "{truth}"),
            Datum::Int(int) => _ = write!(out, "{int}"),
            Datum::Float(float) => out.push_str(&number::json(float)),
            Datum::Text(text) => write_json_string(&text, out),
        },
        Shape::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                write_json(item, within.enter(value), out)?;
            }
            out.push(']');
        }
        Shape::Map(entries) => {
            let mut fields: Vec<&Entry> = entries.iter().collect();
            sort_distinct(&mut fields)?;
            out.push('{');
            for (index, entry) in fields.into_iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                write_json_string(key_name(entry, within)?, out);
                out.push(':');
                write_json(&entry.value, within.enter(value), out)?;
            }
            out.push('}');
        }
    }
    Ok(())
}

/// Appends `text` in quotes, escaped as Go's `encoding/json` does: `<`, `>` and `&` included.
pub fn write_json_string(text: &str, out: &mut String) {
    let needs_escape = |c| matches!(c, ..' ' | '"' | '\\' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}');
    out.push('"');
    let mut written = 0;
    for (at, c) in text.char_indices().filter(|&(_, c)| needs_escape(c)) {
        out.push_str(&text[written..at]);
        written = at + c.len_utf8();
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\x08' => out.push_str("\\b"),
            '\x0C' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ => _ = write!(out, "\\u{:04x}", u32::from(c)),
        }
    }
    out.push_str(&text[written..]);
    out.push('"');
}

/// The tree that kyaml has after `MarshalJSON` and `UnmarshalJSON`, as it does around a JSON patch.
///
/// Scalars get the text, tag and style that go-yaml gives to their data. Every number passes through a float, so a
/// million becomes `1e+06`. Spans and notes other than comments stay, and a subtree that does not change stays shared. Keys keep their
/// order, where kyaml sorts them, because they are sorted again when printed.
pub fn through_json(value: &Value) -> Result<Value, Error> {
    Ok(normalized(value, Within::Nothing)?.unwrap_or_else(|| value.clone()))
}

/// Whether [`through_json`] leaves a scalar of a block as it is.
pub(crate) fn survives_json(scalar: &Value) -> bool {
    matches!(normalized_scalar(scalar, Within::Block), Ok(None))
}

/// The new value, if it differs.
fn normalized(value: &Value, within: Within) -> Result<Option<Value>, Error> {
    if value.is_unread() && within.enter(value) == Within::Block && value.style() == Style::Plain {
        return Ok(None);
    }
    let mut copy = None;
    let is_empty = match value.shape() {
        Shape::Scalar(_) => return normalized_scalar(value, within),
        Shape::List(items) => {
            for (index, item) in items.iter().enumerate() {
                if let Some(item) = normalized(item, within.enter(value))?
                    && let Some(items) = copy.get_or_insert_with(|| value.clone()).list_mut()
                {
                    items.make_mut()[index] = item;
                }
            }
            items.is_empty()
        }
        Shape::Map(entries) => {
            check_distinct(entries)?;
            for (index, entry) in entries.iter().enumerate() {
                // A resource's annotations may be empty here, while kustomize has its own in them.
                if key_name(entry, within)? != "annotations" {
                    check_comment(entry, within.enter(value))?;
                }
                let field = normalized(&entry.value, within.enter(value))?;
                if (field.is_some() || entry.key.tag() != Tag::Str || entry.key.has_comment())
                    && let Some(entries) = copy.get_or_insert_with(|| value.clone()).map_mut()
                {
                    let key = entry.key.with_text(entry.key.shared_text(), entry.key.span()).with_tag(Tag::Str);
                    entries.make_mut()[index] = Entry { key, value: field.unwrap_or_else(|| entry.value.clone()) };
                }
            }
            entries.is_empty()
        }
    };
    let style = if is_empty { Style::Flow } else { Style::Plain };
    Ok(if style == value.style() { copy } else { Some(copy.unwrap_or_else(|| value.clone()).with_style(style)) })
}

pub(super) fn check_distinct(entries: &[Entry]) -> Result<(), Error> {
    const FEW: usize = 16;
    let is_new = |(index, entry): (usize, &Entry)| entries[..index].iter().all(|other| other.name() != entry.name());
    if entries.is_sorted_by(|a, b| a.name() < b.name())
        || entries.len() <= FEW && entries.iter().enumerate().all(is_new)
    {
        return Ok(());
    }
    sort_distinct(&mut entries.iter().collect::<Vec<_>>())
}

fn normalized_scalar(scalar: &Value, within: Within) -> Result<Option<Value>, Error> {
    let plain = |text: Cow<'static, str>| (resolve(&text), Style::Plain, text);
    let (tag, style, text) = match lenient_datum(scalar, within)? {
        Datum::Null => plain("null".into()),
        Datum::Bool(truth) => plain(if truth { "true" } else { "false" }.into()),
        Datum::Int(1..1_000_000)
            if scalar.text().bytes().all(|b| b.is_ascii_digit()) && !scalar.text().starts_with('0') =>
        {
            (Tag::Int, Style::Plain, scalar.text().into())
        }
        Datum::Int(int) => plain(number::general(int as f64).into()),
        Datum::Float(float) => plain(number::general(float).into()),
        Datum::Text(text) => {
            if text.starts_with('\t') {
                reread_block(scalar, &text, Style::Plain)?;
            }
            // go-yaml writes `<<` without quotes, and so does not read a string back.
            let tag = if text == "<<" { Tag::Merge } else { Tag::Str };
            (tag, Analysis::of(&text).string_style(Version::V3, Position::Block), text)
        }
    };
    if scalar.has_comment() {
        return Ok(Some(Value::scalar(&*text, tag, style, scalar.span()).written_in_quotes(scalar.was_quoted())));
    }
    let same_text = std::ptr::eq(&*text, scalar.text()) || text == scalar.text();
    if same_text && (tag, style) == (scalar.tag(), scalar.style()) {
        return Ok(None);
    }
    let scalar = if same_text { scalar.clone() } else { scalar.respelled(&text) };
    Ok(Some(scalar.with_tag(tag).with_style(style)))
}
