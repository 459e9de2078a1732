//! Keeps an edit from losing an expression unnoticed, and from making one of an argument.

use std::collections::HashSet;

use compose_yaml::{Shape, Span, Value};

use super::manifest::Manifest;
use super::{refuse, values, warn};
use crate::failure::Outcome;

const OPENING: &str = "${{";

pub fn is_in(value: &Value) -> bool {
    value.text().contains(OPENING)
}

/// `before` is the manifest as it was read. An edit that `only_adds` must keep every expression.
pub fn guard(manifest: &mut Manifest, before: &Value, only_adds: bool) -> Outcome<()> {
    if !manifest.has_expressions() {
        return Ok(());
    }
    let old = strings(before);
    let known: HashSet<&str> = old.iter().map(|string| string.text()).collect();
    let mut escape = |scalar: &Value| {
        let is_new = is_in(scalar) && scalar.span() == Span::NONE && !known.contains(scalar.text());
        is_new.then(|| values::string(&scalar.text().replace(OPENING, "$${{")))
    };
    if let Some(escaped) = manifest.document.map_scalars(&mut escape) {
        manifest.document = escaped;
    }
    let kept: HashSet<Span> = strings(&manifest.document).into_iter().map(Value::span).collect();
    let is_expression = |string: &&Value| string.text().replace("$${{", "").contains(OPENING);
    for lost in old.into_iter().filter(is_expression).filter(|string| !kept.contains(&string.span())) {
        let place = manifest.place(lost);
        if only_adds {
            return refuse(format!("this edit would replace the expression at {place}; make it by hand"));
        }
        warn(format_args!("the edit removes the expression at {place}"));
    }
    Ok(())
}

/// Whether the manifest itself has put `${{` anywhere in this value, and not an argument.
pub fn is_written_in(value: &Value) -> bool {
    strings(value).iter().any(|string| string.span() != Span::NONE)
}

/// The keys and strings that hold `${{`.
fn strings(value: &Value) -> Vec<&Value> {
    match value.shape() {
        Shape::Scalar(_) => Vec::from_iter(is_in(value).then_some(value)),
        Shape::List(items) => items.iter().flat_map(strings).collect(),
        Shape::Map(entries) => entries.iter().flat_map(|it| [&it.key, &it.value]).flat_map(strings).collect(),
    }
}
