//! The ConfigMaps and Secrets that generators make.
//!
//! Each value spans the literal, file entry or env line that it came from. Tags and styles are kustomize's,
//! because whatever later replaces a value inherits them.

mod hash;
mod merge_content;
mod source;

use std::collections::BTreeMap;

use base64::Engine;
use compose_yaml::{Entry, Span, Style, Tag, Value, reads_as_another_type};
use ecow::EcoVec;

pub(crate) use self::hash::name_hash;
pub(crate) use self::merge_content::merge_content;
use self::merge_content::with_file;
use self::source::Pair;
pub(crate) use self::source::{Source, file_source};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    ConfigMap,
    Secret,
}

/// One generator entry, with its files already read. An empty string is not set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub kind: Kind,
    pub name: String,
    pub namespace: String,
    pub secret_type: String,
    /// Where a key repeats, here and in `annotations`, the last one counts.
    pub labels: Vec<(String, String)>,
    pub annotations: Vec<(String, String)>,
    pub immutable: bool,
    pub sources: Vec<Source>,
    pub span: Span,
}

/// The resource that a recipe describes, without a hash in its name.
pub(crate) fn document(recipe: &Recipe) -> Result<Value> {
    let span = recipe.span;
    if recipe.name.is_empty() {
        return Err(Fault::new(Code::InvalidGenerator, span, "a generator needs a `name`"));
    }
    if recipe.labels.iter().any(|(key, _)| key.is_empty()) {
        return Err(Fault::new(Code::InvalidGenerator, span, "the key of one of this generator's labels is empty"));
    }
    let is_secret = recipe.kind == Kind::Secret;
    let mut document = Value::empty_map(span);
    document.set("apiVersion", Value::string("v1", span));
    document.set("kind", Value::string(if is_secret { "Secret" } else { "ConfigMap" }, span));
    document.set("metadata", metadata(recipe));
    if is_secret {
        document.set("type", string(if recipe.secret_type.is_empty() { "Opaque" } else { &recipe.secret_type }, span));
    }

    let (mut data, mut binary_data) = (EcoVec::new(), EcoVec::new());
    for Pair { key, content, span, is_quoted, file } in source::pairs(&recipe.sources)? {
        let entry = |key, value| entry(key, with_file(key, value, file));
        match if is_secret { None } else { str::from_utf8(content).ok() } {
            Some(text) if is_quoted => data.push(entry(key, string(text, span).written_in_quotes(true))),
            Some(text) => data.push(entry(key, string(text, span))),
            None if is_secret => data.push(entry(key, string(&wrapped_base64(content), span))),
            None => binary_data.push(entry(key, string(&wrapped_base64(content), span))),
        }
    }
    if is_secret || !data.is_empty() {
        document.set("data", Value::map(data, span));
    }
    if !binary_data.is_empty() {
        document.set("binaryData", Value::map(binary_data, span));
    }
    if recipe.immutable {
        document.set("immutable", Value::scalar("true", Tag::Bool, Style::Plain, span));
    }
    Ok(document)
}

fn metadata(recipe: &Recipe) -> Value {
    let span = recipe.span;
    let mut metadata = Value::map([Entry::new("name", string(&recipe.name, span))], span);
    if !recipe.namespace.is_empty() {
        metadata.set("namespace", string(&recipe.namespace, span));
    }
    for (field, pairs) in [("labels", &recipe.labels), ("annotations", &recipe.annotations)] {
        let mut sorted = BTreeMap::new();
        for (key, text) in pairs {
            sorted.insert(key, entry(key, Value::scalar(text.as_str(), Tag::Str, Style::SingleQuoted, span)));
        }
        if !sorted.is_empty() {
            metadata.set(field, Value::map(sorted.into_values().collect::<EcoVec<_>>(), span));
        }
    }
    metadata
}

/// Adds to `new` the keys of `data` and `binaryData` that only `old` has, for `behavior: merge`.
///
/// As in kustomize, every value becomes a string, a null or a collection the empty one. A map with no keys is
/// removed, the two maps are merged apart, and `stringData` is not carried over.
pub(crate) fn merge_data(new: &mut Value, old: &Value) {
    for field in ["data", "binaryData"] {
        let own = new.remove(field);
        let maps = [own.as_ref(), old.get(field)];
        // The old map is mostly sorted already, and the sort keeps the first of two equal keys ahead.
        let mut all = Vec::from_iter(maps.into_iter().flatten().filter_map(Value::as_map).flatten());
        all.sort_by_key(|entry| entry.name());
        all.dedup_by_key(|entry| entry.name());
        let as_text = |Entry { key, value }: &Entry| {
            let is_text = value.is_scalar() && !value.is_null();
            let value = if is_text { value.clone().with_tag(Tag::Str) } else { Value::string("", value.span()) };
            Entry { key: Value::untagged(key.shared_text(), key.span()), value: styled(value) }
        };
        let merged = EcoVec::from_iter(all.into_iter().map(as_text));
        if !merged.is_empty() {
            let span = own.as_ref().unwrap_or(new).span();
            new.set(field, Value::map(merged, span));
        }
    }
}

/// kustomize gives the key no type, so a resource with a key such as `123` cannot be printed.
fn entry(key: &str, value: Value) -> Entry {
    Entry { key: Value::untagged(key, value.span()), value }
}

fn string(text: &str, span: Span) -> Value {
    styled(Value::string(text, span))
}

fn styled(string: Value) -> Value {
    let style = match string.text() {
        text if text.contains('\n') => Style::Literal,
        text if reads_as_another_type(text) => Style::DoubleQuoted,
        _ => Style::Plain,
    };
    string.with_style(style)
}

/// Base64 as go-yaml writes it: once it fills a line, every line ends in a line feed.
pub(crate) fn wrapped_base64(bytes: &[u8]) -> String {
    const WIDTH: usize = 70;
    let encoded = base64::engine::general_purpose::STANDARD.encode(bytes);
    if encoded.len() < WIDTH {
        return encoded;
    }
    let lines = (0..encoded.len()).step_by(WIDTH).map(|start| &encoded[start..encoded.len().min(start + WIDTH)]);
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests;
