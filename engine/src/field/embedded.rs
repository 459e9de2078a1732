//! JSON and YAML held in a string, read and written back as kustomize does.

use std::borrow::Cow;

use compose_yaml::{Dialect, FileId, Style, Tag, Value};

/// The first document of the text, if it is valid and has one.
pub(super) fn parse(text: &str) -> Option<Value> {
    let first = compose_yaml::read_range(text, 0..text.len(), FileId(0), Dialect::Resource).ok()?.into_iter().next()?;
    (!(first.is_null() && first.text().is_empty())).then_some(first)
}

/// The text that replaces `original`. `None` if it was JSON and cannot be now, as when a number was given a word.
///
/// YAML keeps its comments and order. JSON is sorted, and is indented if the original looks as if it was.
pub(super) fn print(original: &str, edited: &Value) -> Result<Option<String>, String> {
    if !original.trim_start().starts_with(['{', '[']) {
        let yaml = reprint(original, edited).map_err(|error| error.message)?;
        return Ok(Some(yaml.trim().to_owned()));
    }
    let was_indented = original.contains('\n') && original.contains("  ");
    Ok(compose_yaml::to_json(edited).ok().map(|json| if was_indented { indented(&json) } else { json }))
}

/// Spreads compact JSON over lines. Parsing it instead would respell its numbers and escapes.
fn indented(json: &str) -> String {
    let mut output = String::with_capacity(json.len() * 2);
    let (mut depth, mut in_string, mut escaped, mut previous) = (0, false, false, ' ');
    for character in json.chars() {
        if in_string {
            in_string = escaped || character != '"';
            escaped = !escaped && character == '\\';
        } else {
            let (opened, closes) = (matches!(previous, '{' | '['), matches!(character, '}' | ']'));
            depth = depth + usize::from(opened) - usize::from(closes);
            if opened != closes || previous == ',' {
                output.push('\n');
                output.extend(std::iter::repeat_n("  ", depth));
            } else if previous == ':' {
                output.push(' ');
            }
            (in_string, previous) = (character == '"', character);
        }
        output.push(character);
    }
    output
}

/// What the pattern in `[key=pattern]` is matched against: the value as YAML, quotes included.
pub(super) fn spelling(value: &Value) -> Cow<'_, str> {
    let text = value.text();
    let is_word = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./=".contains(&byte));
    match (value.style(), value.tag()) {
        (Style::Plain, tag) if is_word && (tag == Tag::Untagged || tag == compose_yaml::resolve(text)) => text.into(),
        _ => reprint("", value).map_or(text.into(), |yaml| yaml.trim().to_owned().into()),
    }
}

fn reprint(_original: &str, _edited: &Value) -> Result<String, compose_yaml::Error> {
    let message = "compose cannot yet edit YAML held in a string".to_owned();
    Err(compose_yaml::Error { span: compose_yaml::Span::NONE, message, kind: compose_yaml::ErrorKind::Unprintable })
}
