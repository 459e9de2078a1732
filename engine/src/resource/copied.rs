//! The record that a replacement leaves of each value that it copies.

use compose_yaml::{Span, Value};
use ecow::EcoString;

use super::Resource;
use crate::field::{FieldOptions, Location};

#[derive(Clone, Debug)]
pub(crate) struct Copied {
    pub to: Location,
    /// How much of the target the value became.
    pub put: Portion,
    /// The source as it was then.
    pub source: Resource,
    pub from: Location,
    /// How much of the source was read.
    pub taken: Portion,
    /// The target's field path in the replacement.
    pub span: Span,
    /// Whether a global step made the copy.
    pub is_global: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Portion {
    Whole,
    /// What a delimiter and an index pick.
    Piece(EcoString, i64),
    /// Somewhere in the text: what a pattern matched, a part of a template, or a field of YAML held in a string.
    Within,
}

impl Portion {
    pub fn picked_by(options: &FieldOptions) -> Portion {
        match options.delimiter.as_str() {
            _ if options.matching.is_some() => Portion::Within,
            "" => Portion::Whole,
            delimiter => Portion::Piece(delimiter.into(), options.index),
        }
    }

    /// This portion of a source's field, if the field has it.
    pub fn of(&self, field: &Value) -> Option<Value> {
        let Portion::Piece(delimiter, index) = self else { return Some(field.clone()) };
        let piece = field.as_scalar()?.split(delimiter.as_str()).nth(usize::try_from(*index).ok()?)?;
        Some(field.with_text(piece, field.span()))
    }
}
