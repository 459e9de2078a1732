//! YAML as kustomize reads and prints it.

mod value;

pub use value::{Entry, FileId, Shape, Span, Style, Tag, Value};

pub fn resolve(_text: &str) -> Tag {
    Tag::Str
}
