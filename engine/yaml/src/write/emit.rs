//! A tree as go-yaml v3 writes it for kyaml: keys in their order, scalars and collections in their style, no folding.

use super::analysis::{Analysis, Position, Version};
use super::text::{Lines, UNLIMITED};
use crate::{Entry, Shape, Style, Tag, Value};

/// One document that keeps the order and styles of `value`, and reads back as the same data in either dialect.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    let mut emitter = Emitter { lines: Lines::new(&mut out) };
    emitter.node(value, 0, Position::Block);
    emitter.lines.new_line(0);
    out
}

struct Emitter<'a> {
    lines: Lines<'a>,
}

impl Emitter<'_> {
    fn node(&mut self, value: &Value, indent: usize, position: Position) {
        match value.shape() {
            Shape::Scalar(_) => self.scalar(value, indent.max(2), position),
            Shape::List(items) if is_block(value, position) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.lines.new_line(indent);
                    }
                    self.lines.out.push_str("- ");
                    self.node(item, indent + 2, Position::Block);
                }
            }
            Shape::Map(entries) if is_block(value, position) => {
                for (index, entry) in entries.iter().enumerate() {
                    if index > 0 {
                        self.lines.new_line(indent);
                    }
                    self.block_entry(entry, indent);
                }
            }
            Shape::List(items) => {
                self.lines.out.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.lines.out.push_str(if index > 0 { ", " } else { "" });
                    self.node(item, indent + 2, Position::Flow);
                }
                self.lines.out.push(']');
            }
            Shape::Map(entries) => {
                self.lines.out.push('{');
                for (index, entry) in entries.iter().enumerate() {
                    let (open, close) = if is_simple_key(&entry.key) { ("", ": ") } else { ("? ", " : ") };
                    self.lines.out.extend([if index > 0 { ", " } else { "" }, open]);
                    self.node(&entry.key, indent + 2, Position::Flow);
                    self.lines.out.push_str(close);
                    self.node(&entry.value, indent + 2, Position::Flow);
                }
                self.lines.out.push('}');
            }
        }
    }

    fn block_entry(&mut self, Entry { key, value }: &Entry, indent: usize) {
        if !is_simple_key(key) {
            self.lines.out.push_str("? ");
            self.node(key, indent + 2, Position::Block);
            self.lines.new_line(indent);
            self.lines.out.push_str(": ");
            return self.node(value, indent + 2, Position::Block);
        }
        self.node(key, indent, Position::Key);
        self.lines.out.push(':');
        if !is_block(value, Position::Block) {
            self.lines.out.push(' ');
            return self.node(value, indent + 2, Position::Block);
        }
        let inner = if value.as_list().is_some() { indent } else { indent + 2 };
        self.lines.new_line(inner);
        self.node(value, inner, Position::Block);
    }

    fn scalar(&mut self, scalar: &Value, indent: usize, position: Position) {
        let (text, tag) = (scalar.text(), scalar.resolved_tag());
        let analysis = Analysis::of(text);
        let style = match (tag, scalar.style()) {
            (Tag::Null, _) if text.is_empty() => return self.lines.out.push_str("null"),
            (Tag::Str, Style::Plain) if text == "<<" => Style::DoubleQuoted,
            (Tag::Str, _) if text.starts_with('\t') => Style::DoubleQuoted,
            (Tag::Str, Style::Plain) => analysis.string_style(Version::V3, position),
            (_, Style::Folded) if text.contains('\n') => analysis.nearest_style(Style::Literal, Version::V3, position),
            (_, style) => analysis.nearest_style(style, Version::V3, position),
        };
        self.lines.scalar(analysis, style, indent, UNLIMITED);
    }
}

fn is_block(value: &Value, position: Position) -> bool {
    position == Position::Block
        && value.style() != Style::Flow
        && matches!(value.shape(), Shape::List([_, ..]) | Shape::Map([_, ..]))
}

fn is_simple_key(key: &Value) -> bool {
    match key.shape() {
        Shape::Scalar(text) => Analysis::of(text).is_simple_key(),
        shape => matches!(shape, Shape::List([]) | Shape::Map([])),
    }
}
