//! Nodes to text, in kyaml's layout: two spaces, lists level with their key, and no folding.

use std::mem::take;

use super::{Comments, Node};
use crate::write::analysis::{Analysis, Position, Version};
use crate::write::text::{Lines, UNLIMITED};
use crate::{Style, Tag, resolve};

pub(super) fn document(comments: &Comments, root: &Node) -> String {
    let mut out = String::new();
    let mut emitter = Emitter { lines: Lines::new(&mut out), foot_indent: None, head: "", key_line: "", line: "" };
    if !comments.head.is_empty() {
        emitter.comment(&comments.head, 0);
        emitter.lines.line_break('\n');
    }
    emitter.head_of(root, 0);
    emitter.item(root, 0, 0);
    emitter.foot_indent = Some(0);
    emitter.comment(&comments.foot, 0);
    emitter.lines.new_line(0);
    out
}

struct Emitter<'a> {
    lines: Lines<'a>,
    /// The column of a foot comment just written. An empty line parts it from a next line at that column.
    foot_indent: Option<usize>,
    /// The head of a map's value, which has no line of its own to stand above and so waits for the next.
    head: &'a str,
    /// A key's line comment, which waits for a value that is a block, or a scalar without a comment of its own.
    key_line: &'a str,
    /// A line comment that waits for the end of a value.
    line: &'a str,
}

impl<'a> Emitter<'a> {
    /// Moves to column `indent`, on a new line unless only indentation and dashes are on this one.
    fn start_line(&mut self, indent: usize) {
        let line = self.lines.current();
        let is_open = line.len() <= indent && line.split(' ').all(|word| matches!(word, "" | "-" | "?" | ":"));
        if !is_open {
            self.lines.line_break('\n');
        }
        if self.foot_indent.take() == Some(indent) {
            self.lines.line_break('\n');
        }
        let padding = indent - self.lines.current().len();
        self.lines.out.extend(std::iter::repeat_n(' ', padding));
    }

    /// Writes `text`, after a space unless one is there or a bracket has just opened.
    fn word(&mut self, text: &str) {
        if !(self.lines.at_line_start() || self.lines.out.ends_with([' ', '[', '{'])) {
            self.lines.out.push(' ');
        }
        self.lines.out.push_str(text);
    }

    fn comment(&mut self, text: &str, indent: usize) {
        for line in text.split_terminator('\n') {
            if !line.is_empty() {
                self.start_line(indent);
                self.lines.out.push_str(line);
            }
            self.lines.line_break('\n');
        }
    }

    fn head_of(&mut self, node: &'a Node, indent: usize) {
        let waiting = take(&mut self.head);
        self.comment(if node.comments.head.is_empty() { waiting } else { &node.comments.head }, indent);
    }

    fn line_comment(&mut self, indent: usize) {
        let text = take(&mut self.line);
        if !text.is_empty() {
            let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
            self.word(first);
            self.lines.line_break('\n');
            self.comment(rest, indent);
        }
    }

    fn foot(&mut self, text: &str, indent: usize) {
        if !text.is_empty() {
            self.comment(text, indent);
            self.foot_indent = Some(indent);
        }
    }

    /// A node and the comments after it, in a block collection at column `outer`.
    fn item(&mut self, node: &'a Node, outer: usize, indent: usize) {
        if !node.comments.line.is_empty() && node.value.is_scalar() {
            self.line = &node.comments.line;
        }
        self.node(node, outer, indent, Position::Block);
        if !node.value.is_scalar() {
            self.line = &node.comments.line;
        }
        self.line_comment(outer);
        self.foot(&node.comments.foot, outer);
    }

    fn node(&mut self, node: &'a Node, outer: usize, indent: usize, position: Position) {
        for property in [&node.alias, &node.anchor, &node.tag].into_iter().filter(|it| !it.is_empty()) {
            self.word(property);
        }
        if node.value.is_scalar() {
            if node.alias.is_empty() {
                self.scalar(node, outer + 2, position);
            }
        } else if !node.is_block() || position != Position::Block {
            self.flow(node, outer);
        } else if node.value.as_list().is_some() {
            for item in &node.children {
                self.head_of(item, indent);
                self.start_line(indent);
                self.lines.out.push('-');
                self.item(item, indent, indent + 2);
            }
        } else {
            for [key, value] in node.children.as_chunks().0 {
                self.block_entry(key, value, indent);
            }
            let waiting = take(&mut self.head);
            self.comment(waiting, indent);
        }
    }

    fn block_entry(&mut self, key: &'a Node, value: &'a Node, indent: usize) {
        self.head_of(key, indent);
        self.start_line(indent);
        let is_simple = key.is_simple_key();
        if is_simple {
            self.node(key, indent, indent, Position::Key);
        } else {
            self.lines.out.push('?');
            self.node(key, indent, indent + 2, Position::Block);
            self.start_line(indent);
        }
        self.lines.out.push(':');
        self.head = &value.comments.head;
        if !key.comments.line.is_empty() {
            self.key_line = &key.comments.line;
        }
        if value.is_block() {
            self.line = take(&mut self.key_line);
            self.line_comment(indent);
        } else if value.value.is_scalar() && value.alias.is_empty() && value.comments.line.is_empty() {
            self.line = take(&mut self.key_line);
        }
        let is_level = is_simple && value.value.as_list().is_some();
        self.item(value, indent, if is_level { indent } else { indent + 2 });
        self.foot(&key.comments.foot, indent);
    }

    fn flow(&mut self, node: &'a Node, outer: usize) {
        let (is_map, indent) = (node.value.as_map().is_some(), outer + 2);
        self.word(if is_map { "{" } else { "[" });
        let mut separated = true;
        for entry in node.children.chunks(if is_map { 2 } else { 1 }) {
            let (first, last) = (&entry[0], &entry[entry.len() - 1]);
            self.lines.out.push_str(if separated { "" } else { "," });
            self.head_of(first, indent);
            if self.lines.at_line_start() {
                self.start_line(indent);
            }
            if is_map {
                let (open, close) = if first.is_simple_key() { ("", ":") } else { ("?", " :") };
                self.word(open);
                self.node(first, indent, indent, Position::Flow);
                self.lines.out.push_str(close);
            }
            self.node(last, indent, indent, Position::Flow);
            self.line = if last.comments.line.is_empty() { &first.comments.line } else { &last.comments.line };
            separated = last.value.is_scalar() && !(self.line.is_empty() && first.comments.foot.is_empty());
            self.lines.out.push_str(if separated { "," } else { "" });
            self.line_comment(indent);
            if is_map && !separated && !first.comments.foot.is_empty() {
                self.lines.out.push(',');
                separated = true;
            }
            self.foot(&first.comments.foot, indent);
        }
        if is_map && !separated && !node.comments.foot.is_empty() {
            self.lines.out.push(',');
        }
        if !is_map && self.lines.at_line_start() {
            self.start_line(outer);
        }
        self.lines.out.push(if is_map { '}' } else { ']' });
    }

    fn scalar(&mut self, node: &Node, indent: usize, position: Position) {
        let (text, tag) = (node.value.text(), node.value.tag());
        let analysis = Analysis::of(text);
        let implied = resolve(text);
        let is_misread = node.tag.is_empty() && (tag != implied || tag == Tag::Merge);
        let wanted = match node.value.style() {
            Style::Plain if analysis.has_line_feed() => Style::Literal,
            Style::Plain if is_misread && tag == Tag::Str && implied != Tag::Merge => Style::DoubleQuoted,
            style => style,
        };
        match tag {
            Tag::Untagged | Tag::Str | Tag::Custom => {}
            _ if is_misread => self.word(&format!("!!{tag:?}").to_lowercase()),
            _ => {}
        }
        let style = analysis.nearest_style(wanted, Version::V3, position);
        if style == Style::Plain && text.is_empty() {
            return;
        }
        self.word("");
        if matches!(style, Style::Literal | Style::Folded) {
            self.lines.block_header(text, style);
            self.line_comment(indent);
            self.lines.block_body(analysis, style, indent);
        } else {
            self.lines.scalar(analysis, style, indent, UNLIMITED);
        }
    }
}

impl Node {
    fn is_block(&self) -> bool {
        !self.children.is_empty() && self.value.style() != Style::Flow
    }

    fn is_simple_key(&self) -> bool {
        self.children.is_empty() && Analysis::of(self.value.text()).is_simple_key()
    }
}
