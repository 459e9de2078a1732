//! JSON pointers, as lax as those of kustomize's JSON patch library.
//!
//! Text before the first slash is ignored, a negative index counts from the end, and a missing field reads as null.
//! A failure is a reason in words, which names parts of the pointer but no value.

use std::borrow::Cow;

use compose_yaml::{Entry, Shape, Span, Value};

use super::Location;

type Result<T> = std::result::Result<T, String>;

/// Undoes the escapes in one step of a pointer.
pub(crate) fn unescape(step: &str) -> Cow<'_, str> {
    if step.contains('~') { step.replace("~1", "/").replace("~0", "~").into() } else { step.into() }
}

/// The value that a pointer names, or `None` if only its last field is missing.
pub(crate) fn get<'v>(document: &'v Value, pointer: &str) -> Result<Option<&'v Value>> {
    let (steps, last) = split(pointer)?;
    let mut parent = document;
    for step in steps {
        parent = child(parent, existing(parent, &step)?);
    }
    Ok(position(parent, &last)?.map(|index| child(parent, index)))
}

/// Where the list is, if the pointer names the place after a list's last item.
pub(crate) fn list_ended_by(document: &Value, pointer: &str) -> Option<Location> {
    let (steps, _) = split(pointer).ok().filter(|(_, last)| last == "-")?;
    let (mut parent, mut trail) = (document, Vec::new());
    for step in steps {
        let index = existing(parent, &step).ok()?;
        trail.push(index as u32);
        parent = child(parent, index);
    }
    parent.as_list().map(|_| Location::of(document, &trail))
}

pub(crate) fn add(document: &mut Value, pointer: &str, value: Value, key_span: Span) -> Result<()> {
    let (parent, last) = parent_mut(document, pointer)?;
    let Some(items) = parent.list_mut() else { return set(parent, &last, value, key_span) };
    let index = if last == "-" { items.len() } else { index(&last, items.len() + 1, items.len())? };
    items.insert(index, value);
    Ok(())
}

/// Unlike RFC 6902, this adds a field that is missing.
pub(crate) fn replace(document: &mut Value, pointer: &str, value: Value, key_span: Span) -> Result<()> {
    let (parent, last) = parent_mut(document, pointer)?;
    set(parent, &last, value, key_span)
}

pub(crate) fn remove(document: &mut Value, pointer: &str) -> Result<Value> {
    let (parent, last) = parent_mut(document, pointer)?;
    let index = existing(parent, &last)?;
    Ok(match parent.list_mut() {
        Some(items) => items.remove(index),
        None => parent.map_mut().expect("what has a child and is no list is a map").remove(index).value,
    })
}

fn set(parent: &mut Value, step: &str, value: Value, key_span: Span) -> Result<()> {
    if let Some(index) = position(parent, step)? {
        *child_mut(parent, index) = value;
    } else if let Some(entries) = parent.map_mut() {
        entries.push(Entry { key: Value::string(step, key_span), value });
    }
    Ok(())
}

fn split(pointer: &str) -> Result<(impl Iterator<Item = Cow<'_, str>>, Cow<'_, str>)> {
    let (parents, last) = pointer.rsplit_once('/').ok_or("a path must start with `/`")?;
    Ok((parents.split('/').skip(1).map(unescape), unescape(last)))
}

fn parent_mut<'v, 'p>(document: &'v mut Value, pointer: &'p str) -> Result<(&'v mut Value, Cow<'p, str>)> {
    let (steps, last) = split(pointer)?;
    let mut parent = document;
    for step in steps {
        let index = existing(parent, &step)?;
        parent = child_mut(parent, index);
    }
    Ok((parent, last))
}

fn existing(parent: &Value, step: &str) -> Result<usize> {
    position(parent, step)?.ok_or_else(|| format!("the field `{step}` is missing"))
}

fn position(parent: &Value, step: &str) -> Result<Option<usize>> {
    match parent.shape() {
        Shape::Map(_) => Ok(parent.position(step)),
        Shape::List(items) => index(step, items.len(), items.len()).map(Some),
        Shape::Scalar(_) => Err(format!("what should hold `{step}` is neither a map nor a list")),
    }
}

/// One of so many `places` in a list of this `length`.
fn index(step: &str, places: usize, length: usize) -> Result<usize> {
    let number: isize = step.parse().map_err(|_| format!("`{step}` is not an index into a list"))?;
    let index = if number < 0 { places.checked_add_signed(number) } else { Some(number.unsigned_abs()) };
    index.filter(|&index| index < places).ok_or_else(|| format!("index {number} is outside a list of length {length}"))
}

fn child(parent: &Value, index: usize) -> &Value {
    match parent.as_list() {
        Some(items) => &items[index],
        None => &parent.as_map().expect("what has a child and is no list is a map")[index].value,
    }
}

fn child_mut(parent: &mut Value, index: usize) -> &mut Value {
    if parent.as_list().is_some() {
        &mut parent.list_mut().expect("it is a list").make_mut()[index]
    } else {
        &mut parent.map_mut().expect("what has a child and is no list is a map").make_mut()[index].value
    }
}
