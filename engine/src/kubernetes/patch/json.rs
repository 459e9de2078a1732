//! JSON patches (RFC 6902), as kustomize applies them.
//!
//! The resource passes through JSON, which resets its styles and rounds its numbers. As in kustomize, a malformed
//! operation is a fault only once the patch is applied to something. Unlike kustomize, `test` compares data and not
//! JSON text, so `1.0` equals `1`.

use std::borrow::Cow;

use compose_yaml::{Shape, Tag, Value, through_json};

use super::PatchedList;
use super::json_text::{self, PatchText};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits::{self, Extent, Meter};
use crate::field::pointer;

const OPERATIONS: [&str; 6] = ["add", "remove", "replace", "move", "copy", "test"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct JsonPatch {
    /// Maps and nulls that have been through JSON.
    operations: Vec<Value>,
    has_too_large: bool,
}

impl JsonPatch {
    pub fn parse(text: &str, origin: PatchText) -> Result<JsonPatch> {
        JsonPatch::new(&JsonPatch::read(text, origin)?)
    }

    /// The text as a tree, for [`JsonPatch::new`].
    pub fn read(text: &str, origin: PatchText) -> Result<Value> {
        if text.is_empty() {
            return Err(Fault::new(Code::InvalidPatch, origin.span(0, 0), "the patch is empty"));
        }
        json_text::read(text, origin)
    }

    pub fn new(patch: &Value) -> Result<JsonPatch> {
        let operations = match patch.as_list() {
            Some(operations) => operations,
            None if patch.is_null() => &[],
            None => return Err(Fault::new(Code::InvalidPatch, patch.span(), "a JSON patch must be a list")),
        };
        let operations = operations.iter().map(|operation| match operation.shape() {
            Shape::Map(_) => Ok(through_json(operation)?),
            _ if operation.is_null() => Ok(operation.clone()),
            _ => Err(Fault::new(Code::InvalidPatch, operation.span(), "an operation of a JSON patch must be a map")),
        });
        Ok(JsonPatch {
            operations: operations.collect::<Result<_>>()?,
            has_too_large: json_text::too_large(patch).is_some(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    pub fn as_value(&self) -> Value {
        Value::list(self.operations.clone(), compose_yaml::Span::NONE)
    }

    /// Every pointer that the operations hold.
    pub fn pointers(&self) -> impl Iterator<Item = &str> {
        let pointers = self.operations.iter().flat_map(|operation| [operation.get("path"), operation.get("from")]);
        pointers.flatten().map(Value::text)
    }

    /// The first two steps of the pointer, if all that the patch does is to add or replace one value below those.
    pub fn one_key(&self) -> Option<(Cow<'_, str>, Cow<'_, str>)> {
        let [operation] = &self.operations[..] else { return None };
        let mut steps = operation.text_at(&["path"]).strip_prefix('/')?.split('/').map(pointer::unescape);
        let is_write = matches!(operation.text_at(&["op"]), "add" | "replace") && !self.has_too_large;
        steps.next().zip(steps.next()).filter(|_| is_write)
    }

    /// The list, if all that the patch does to the document is to add an item at the end of one.
    pub fn one_list(&self, document: &Value) -> Option<PatchedList> {
        let [operation] = &self.operations[..] else { return None };
        if operation.text_at(&["op"]) != "add" || self.has_too_large {
            return None;
        }
        let at = pointer::list_ended_by(document, operation.text_at(&["path"]))?;
        Some(PatchedList { at, key: None, is_reordered: false })
    }

    /// Whether an operation copies, moves or tests all the annotations.
    pub fn reads_annotations(&self) -> bool {
        self.operations.iter().any(|operation| {
            let text = |key| operation.get(key).map(Value::text);
            let read = if text("op") == Some("test") { text("path") } else { text("from") };
            matches!(read, Some("" | "/metadata" | "/metadata/annotations"))
        })
    }

    /// Each `copy` can double a resource, and counts towards `copied`.
    pub fn apply(&self, document: &Value, copied: &Meter) -> Result<Value> {
        let mut edit = Edit { document: through_json(document)?, copied };
        for operation in &self.operations {
            edit.apply(operation)?;
        }
        if edit.document.as_map().is_none() {
            return Err(Fault::new(Code::InvalidPatch, edit.document.span(), "a resource must be replaced with a map"));
        }
        match self.has_too_large.then(|| json_text::too_large(&edit.document)).flatten() {
            Some(span) => Err(Fault::new(Code::InvalidPatch, span, "this number is too large")),
            None => Ok(edit.document),
        }
    }
}

struct Edit<'a> {
    document: Value,
    copied: &'a Meter,
}

impl Edit<'_> {
    fn apply(&mut self, operation: &Value) -> Result<()> {
        let span = operation.span();
        let name = string(operation, "op")?;
        if !OPERATIONS.contains(&name) {
            let fault = Fault::new(Code::InvalidPatch, span, format!("a JSON patch has no operation `{name}`"));
            return Err(fault.suggest(name, OPERATIONS));
        }
        let path = string(operation, "path")?;
        let failed = |at: &str, reason: String| {
            Fault::new(Code::InvalidPatch, span, format!("cannot apply `{name}` at `{at}`: {reason}"))
        };
        let value = match name {
            "move" | "copy" => {
                let from = string(operation, "from")?;
                let value = match name {
                    "move" => pointer::remove(&mut self.document, from).map(Some),
                    _ => pointer::get(&self.document, from).map(Option::<&Value>::cloned),
                };
                value.map_err(|reason| failed(from, reason))?
            }
            _ => operation.get("value").cloned(),
        };
        let value = value.unwrap_or(Value::null(span));
        let outcome = match name {
            "remove" => pointer::remove(&mut self.document, path).map(drop),
            "test" => self.test(path, &value),
            _ => {
                let extent = Extent::of(&value);
                limits::NESTING.check(path.matches('/').count() as u64 + extent.height, span)?;
                if name == "copy" {
                    self.copied.add(extent.bytes)?;
                }
                match (name, path) {
                    ("replace", "") if value.is_scalar() => Err("a resource must be replaced with a map".into()),
                    ("replace", "") => {
                        self.document = value;
                        Ok(())
                    }
                    ("replace", _) => pointer::replace(&mut self.document, path, value, span),
                    _ => pointer::add(&mut self.document, path, value, span),
                }
            }
        };
        outcome.map_err(|reason| failed(path, reason))
    }

    fn test(&self, path: &str, expected: &Value) -> Result<(), String> {
        let found = if path.is_empty() { Some(&self.document) } else { pointer::get(&self.document, path)? };
        match found {
            Some(found) if found.same_content(expected) => Ok(()),
            None if expected.is_null() => Ok(()),
            Some(_) => Err("the resource has another value".into()),
            None => Err("the field is missing".into()),
        }
    }
}

fn string<'v>(operation: &'v Value, key: &str) -> Result<&'v str> {
    let value = operation.get(key).filter(|value| value.resolved_tag() == Tag::Str);
    value.map(Value::text).ok_or_else(|| {
        Fault::new(Code::InvalidPatch, operation.span(), format!("this operation needs `{key}`, as a string"))
    })
}
