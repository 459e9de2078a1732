//! Expands `$(VAR)` in a field that may refer to `vars`.
//!
//! An unknown name stays as it is written, `$$` becomes `$`, and a value is never expanded itself.

use compose_yaml::{Shape, Span, Style, Tag, Value};

use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::go;
use crate::text::generated::wrapped_base64;

type Lookup<'a> = dyn FnMut(&str) -> Option<Value> + 'a;

/// Expands a string, or the strings directly inside a map or list. `None` if nothing changes.
pub(crate) fn expand(value: &Value, lookup: &mut Lookup) -> Result<Option<Value>> {
    let refuse = |culprit: &Value, message| Fault::new(Code::InvalidVar, culprit.span().or(value.span()), message);
    let mut result: Option<Value> = None;
    match value.shape() {
        Shape::Scalar(_) => return Ok(expand_scalar(value, lookup)),
        Shape::List(items) => {
            for (index, item) in items.iter().enumerate() {
                if !is_string(item) {
                    return Err(refuse(item, "a list in which vars are expanded must hold only strings"));
                }
                if let Some(expanded) = expand_scalar(item, lookup)
                    && let Some(items) = result.get_or_insert_with(|| value.clone()).list_mut()
                {
                    items.make_mut()[index] = expanded;
                }
            }
        }
        Shape::Map(entries) => {
            for (index, entry) in entries.iter().enumerate() {
                if !is_string(&entry.key) {
                    return Err(refuse(&entry.key, "a map in which vars are expanded must have strings as keys"));
                }
                if let Some(expanded) = expand_scalar(&entry.value, lookup)
                    && let Some(entries) = result.get_or_insert_with(|| value.clone()).map_mut()
                {
                    entries.make_mut()[index].value = expanded;
                }
            }
        }
    }
    Ok(result)
}

/// The `NAME` of each `$(NAME)` in a text, escaped or not. Of several `$(` before one `)`, the first and the last count.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(')')
        .filter_map(|piece| piece.strip_suffix(')')?.split_once("$("))
        .flat_map(|(_, name)| std::iter::once(name).chain(name.rsplit_once("$(").map(|(_, inner)| inner)))
}

fn is_string(value: &Value) -> bool {
    value.is_scalar() && matches!(value.tag(), Tag::Str | Tag::Untagged)
}

fn expand_scalar(value: &Value, lookup: &mut Lookup) -> Option<Value> {
    if !is_string(value) {
        return None;
    }
    let text = value.text();
    let whole = text.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')')).filter(|name| !name.contains(')'));
    if let Some(name) = whole {
        return Some(Primitive::of(&lookup(name)?)?.into_value(value.span()));
    }
    if text.contains('$') {
        let expanded = expand_text(text, lookup);
        return (expanded != text).then(|| Value::string(expanded, value.span()));
    }
    // kustomize makes a string of every untagged scalar that it visits, even one without a var.
    (value.resolved_tag() != Tag::Str).then(|| value.clone().with_tag(Tag::Str))
}

fn expand_text(text: &str, lookup: &mut Lookup) -> String {
    let mut output = Vec::with_capacity(text.len());
    let mut rest = text;
    // Searching afresh for each `$(` that is never closed would be quadratic.
    let unclosed = text.rsplit(')').next().unwrap_or(text).len();
    while let Some((before, after)) = rest.split_once('$') {
        output.extend(before.bytes());
        if let Some((name, following)) =
            after.strip_prefix('(').filter(|_| after.len() > unclosed).and_then(|opened| opened.split_once(')'))
        {
            let value = lookup(name);
            let known = value.as_ref().and_then(Primitive::of);
            output.extend(known.map_or_else(|| format!("$({name})"), Primitive::into_text).as_bytes());
            rest = following;
            continue;
        }
        output.push(b'$');
        rest = after.strip_prefix('$').unwrap_or(after);
        // kustomize takes the byte after a lone `$` for a whole character. When that breaks the text's UTF-8,
        // it prints the whole string in base64.
        if let Some(wide) = after.chars().next().filter(|next| !next.is_ascii()) {
            output.extend(char::from(after.as_bytes()[0]).encode_utf8(&mut [0; 2]).bytes());
            output.extend(&after.as_bytes()[1..wide.len_utf8()]);
            rest = &after[wide.len_utf8()..];
        }
    }
    output.extend(rest.bytes());
    String::from_utf8(output).unwrap_or_else(|broken| wrapped_base64(broken.as_bytes()))
}

/// A var's value, which kustomize reads by Go's rules rather than YAML's: `010` is ten, and `0x10` is unreadable.
pub(crate) enum Primitive<'a> {
    Text(&'a str),
    Bool(bool),
    Int(i64),
    Float(f64),
}

impl<'a> Primitive<'a> {
    /// `None` for a collection or an unreadable scalar.
    pub fn of(value: &'a Value) -> Option<Primitive<'a>> {
        let text = value.as_scalar()?;
        match value.tag() {
            Tag::Bool => go::parse_bool(text).map(Primitive::Bool),
            Tag::Int => text.parse().ok().map(Primitive::Int),
            Tag::Float => {
                let is_digit = |c: char| c.is_ascii_digit();
                let separates_digits =
                    |(at, _): (usize, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
                let number: f64 = text.replace('_', "").parse().ok()?;
                (number.is_finite() && text.match_indices('_').all(separates_digits))
                    .then_some(Primitive::Float(number))
            }
            _ => Some(Primitive::Text(text)),
        }
    }

    /// The value of a field that is one var and nothing else.
    fn into_value(self, span: Span) -> Value {
        let (text, tag) = match self {
            Primitive::Text(text) => return Value::string(text, span),
            Primitive::Bool(truth) => (truth.to_string(), Tag::Bool),
            Primitive::Int(number) => (number.to_string(), Tag::Int),
            Primitive::Float(number) => (number.to_string(), Tag::Float),
        };
        Value::scalar(text, tag, Style::Plain, span)
    }

    /// The spelling inside a longer string, which is that of Go's `%v`.
    fn into_text(self) -> String {
        match self {
            Primitive::Float(number) => compose_yaml::general_float(number),
            other => other.into_value(Span::NONE).text().to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use compose_yaml::Entry;

    use super::*;

    fn string(text: &str) -> Value {
        Value::string(text, Span::NONE)
    }

    fn typed(text: &str, tag: Tag) -> Value {
        string(text).with_tag(tag)
    }

    fn expanded(field: &Value, var: &Value) -> Result<Option<Value>> {
        expand(field, &mut |name| (name == "V").then(|| var.clone()))
    }

    #[test]
    fn known_names_and_double_dollars_are_replaced_once() {
        let result = expanded(&string("$(V) $(W) $$(V) $x $(V$"), &string("$$"));
        assert_eq!(result, Ok(Some(string("$$ $(W) $(V) $x $(V$"))));
        for text in ["plain", "$(W)", "a$(W)$"] {
            assert_eq!(expanded(&string(text), &string("v")), Ok(None));
        }
        assert_eq!(expanded(&string("$(V)"), &Value::empty_map(Span::NONE)), Ok(None));
    }

    #[test]
    fn a_var_alone_keeps_its_type_and_inside_text_is_spelt_as_in_go() {
        for (text, tag, alone, inside) in [
            ("010", Tag::Int, "10", "=10"),
            ("True", Tag::Bool, "true", "=true"),
            ("1_0.50", Tag::Float, "10.5", "=10.5"),
            ("123456789.0", Tag::Float, "123456789", "=1.23456789e+08"),
            ("0.00001", Tag::Float, "0.00001", "=1e-05"),
        ] {
            assert_eq!(expanded(&string("$(V)"), &typed(text, tag)), Ok(Some(typed(alone, tag))));
            assert_eq!(expanded(&string("=$(V)"), &typed(text, tag)), Ok(Some(string(inside))));
        }
        assert_eq!(expanded(&string("$(V)"), &Value::null(Span::NONE)), Ok(Some(string("null"))));
    }

    #[test]
    fn a_map_may_hold_other_types_but_a_list_may_not() {
        let map = |text| Value::map([Entry::new("a", typed("1", Tag::Int)), Entry::new("b", string(text))], Span::NONE);
        assert_eq!(expanded(&map("$(V)"), &string("v")), Ok(Some(map("v"))));
        let list = Value::list([string("$(V)"), typed("1", Tag::Int)], Span::NONE);
        assert_eq!(expanded(&list, &string("v")).unwrap_err().code, Code::InvalidVar);
    }

    #[test]
    fn an_untagged_number_becomes_a_string() {
        assert_eq!(expanded(&typed("5", Tag::Untagged), &string("v")), Ok(Some(string("5"))));
    }

    #[test]
    fn a_dollar_before_a_wide_character_turns_the_string_into_base64() {
        assert_eq!(expanded(&string("$é$$(V)$(V$"), &string("v")), Ok(Some(string("JMODqSQoVikkKFYk"))));
    }
}
