//! Field paths, such as `spec.containers.[name=web].image`, which replacements and vars read and write.
//!
//! kustomize gives one syntax two meanings. A path that is read names at most one field and compares text exactly.
//! A path that is written may name many, and takes the text in `[key=text]` as a regular expression, unless
//! it is [exact](FieldPath::exact). Those two, field specs and the paths of `set` and `ValueAddTransformer` are each a
//! syntax for the one [`walk`].

pub(crate) mod aliased_labels;
pub(crate) mod differences;
pub(crate) mod edit;
pub(crate) mod embedded;
mod key_index;
mod location;
mod lookup;
mod path;
pub(crate) mod pointer;
mod target;
pub(crate) mod walk;
mod write;

use compose_yaml::{Shape, Span, Tag, Value};

pub(crate) use self::embedded::parse as parse_embedded;
pub(crate) use self::key_index::KeyIndex;
pub(crate) use self::location::{Location, Segment};
pub(crate) use self::lookup::locate_var;
pub(crate) use self::path::{FieldPath, Part, Step, is_item, new_item};
pub(crate) use self::write::write;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::text::pattern::Pattern;

/// The `options` of a replacement's source or target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FieldOptions {
    /// Splits the field's text, so that `index` picks a part. Empty for the whole field.
    pub delimiter: String,
    pub index: i64,
    pub create: bool,
    /// Whether a field that is created has the type of its value. Otherwise its text decides.
    pub keeps_type: bool,
    /// Replaces only the matching parts of a target's text.
    pub matching: Option<Pattern>,
}

/// The part of a source's value that its options pick.
pub(crate) fn refine(value: &Value, options: &FieldOptions, span: Span) -> Result<Value> {
    if options.matching.is_some() {
        return Err(Fault::new(Code::InvalidReplacement, span, "`match` is an option of a target, not of a source"));
    }
    if options.delimiter.is_empty() {
        return Ok(value.clone());
    }
    let parts = scalar_text(value, "`delimiter`", span)?.split(&options.delimiter);
    match usize::try_from(options.index).ok().and_then(|index| parts.clone().nth(index)) {
        Some(part) if options.keeps_type => Ok(value.with_text(part, value.span()).with_tag(Tag::Str)),
        Some(part) => Ok(value.with_text(part, value.span())),
        None => {
            let (index, last) = (options.index, parts.count() - 1);
            let message = format!("`index` is {index}, but the source's parts are numbered 0 to {last}");
            Err(Fault::new(Code::InvalidReplacement, span, message).related(value.span(), "the source"))
        }
    }
}

fn scalar_text<'a>(value: &'a Value, option: &str, span: Span) -> Result<&'a str> {
    value.as_scalar().ok_or_else(|| {
        Fault::new(Code::FieldType, span, format!("{option} needs a scalar, but the field is {}", shape_name(value)))
            .related(value.span(), "the field")
    })
}

pub(crate) fn shape_name(value: &Value) -> &'static str {
    match value.shape() {
        Shape::Scalar(_) if value.is_null() => "empty",
        Shape::Scalar(_) => "a scalar",
        Shape::List(_) => "a list",
        Shape::Map(_) => "a map",
    }
}

#[cfg(test)]
mod tests;
