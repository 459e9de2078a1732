//! Walking a tree beside its text, to give each node the anchor, tag and comments that go-yaml v3 gives it.
//!
//! The tree says where its scalars are, so only the punctuation between them is read here.

use std::mem::take;

use super::comments::{Before, Gap, Queue, line_end};
use super::{Comments, Node};
use crate::{Entry, Shape, Style, Value};

/// The document's own comments, and its root. `root` has been read verbatim from `text`.
pub(super) fn document(text: &str, root: &Value) -> (Comments, Node) {
    let start = text.len() - text.trim_start_matches('\u{FEFF}').len();
    let mut walker = Walker { text, at: start, last: 0, block_end: 0, indent: 0, queue: Queue::default() };
    walker.pass(start, Before::Start);
    walker.queue.reach(walker.at);
    let mut own = Comments::default();
    if walker.at < root.span().start as usize && walker.rest().starts_with("---") {
        walker.pass(walker.at + 3, Before::Start);
    } else {
        // What stands above the last empty line is about the whole document.
        let head = take(&mut walker.queue.ready.head);
        let split = head.strip_suffix('\n').map(|all| (all, "")).or_else(|| head.rsplit_once("\n\n"));
        let (whole, first) = split.unwrap_or(("", &head));
        (own.head, walker.queue.ready.head) = (whole.to_owned(), first.to_owned());
    }
    let root = walker.node(root, None);
    walker.queue.reach(walker.at);
    let Comments { head, foot, .. } = walker.queue.ready;
    own.foot = if foot.is_empty() { head } else { foot };
    (own, root)
}

struct Walker<'a> {
    text: &'a str,
    /// Where the next token starts.
    at: usize,
    /// Where the last token started.
    last: usize,
    /// How far the comments reach that belong to the block collections ending here.
    block_end: usize,
    indent: usize,
    queue: Queue,
}

impl<'a> Walker<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Moves past the token that ends at `end`, and the gap after it.
    fn pass(&mut self, end: usize, before: Before) {
        let (own, is_comma) = (self.at, self.rest().starts_with(','));
        let line_owner = if is_comma || before == Before::Colon { self.last } else { own };
        let foot_owner = if is_comma { self.last } else { own };
        let gap = Gap { start: end, before, line_owner, foot_owner, indent: self.indent };
        self.at = self.queue.scan(self.text, &gap);
        let is_cut_short = self.rest().is_empty() && !self.text.ends_with('\n');
        (self.last, self.block_end) = (own, if is_cut_short { self.at } else { own });
    }

    /// Moves past `indicator` if it is next.
    fn accept(&mut self, indicator: char, before: Before) -> bool {
        let found = self.rest().starts_with(indicator);
        if found {
            self.pass(self.at + 1, before);
        }
        found
    }

    fn take_comments(&mut self, offset: usize) -> Comments {
        self.queue.reach(offset);
        take(&mut self.queue.ready)
    }

    /// `follower` is the `:` or `,` whose comments are this node's, if it comes next.
    fn node(&mut self, value: &Value, follower: Option<(char, Before)>) -> Node {
        let mut node = Node::bare(value.clone());
        let (start, end) = (value.span().start as usize, value.span().end as usize);
        while self.at < start && self.rest().starts_with(['&', '!']) {
            let word = self.rest()[..start - self.at].split([' ', '\t', '\r', '\n']).next().unwrap_or_default();
            match word {
                "!" => {}
                _ if word.starts_with('&') => node.anchor = word.to_owned(),
                _ => node.tag = word.to_owned(),
            }
            self.pass(self.at + word.len(), Before::Other);
        }
        if start < end {
            self.at = start;
        }
        match value.shape() {
            Shape::Scalar(_) => self.scalar(&mut node, follower),
            _ if value.style() == Style::Flow => self.flow(&mut node, value, follower),
            Shape::List(items) => self.block(|walker| node.children = walker.block_items(items)),
            Shape::Map(entries) => {
                self.block(|walker| node.children = walker.block_entries(entries));
                let Comments { line, foot, .. } = take(&mut self.queue.ready);
                node.comments.line = line;
                if let ([.., key, _], false) = (&mut node.children[..], foot.is_empty()) {
                    key.comments.foot = foot;
                }
            }
        }
        node
    }

    fn scalar(&mut self, node: &mut Node, follower: Option<(char, Before)>) {
        let (start, end) = (node.value.span().start as usize, node.value.span().end as usize);
        let style = node.value.style();
        if matches!(style, Style::Literal | Style::Folded) {
            let header = &self.text[start..line_end(self.text, start)];
            if let Some(hash) = header.find('#') {
                self.queue.line_comment(&header[hash..], start);
            }
            self.pass(end.max(start + header.len()), Before::Unquoted);
        } else if start < end && self.rest().starts_with('*') {
            node.alias = self.text[start..end].to_owned();
            self.pass(end, Before::Other);
        } else if start < end {
            self.pass(end, if style == Style::Plain { Before::Unquoted } else { Before::Other });
        }
        if let Some((indicator, before)) = follower {
            self.accept(indicator, before);
        }
        if start < end {
            node.comments = self.take_comments(start);
        }
    }

    /// Reads the block collection at the cursor with `children`, and readies the comments at its end.
    fn block(&mut self, children: impl FnOnce(&mut Self)) {
        let column = self.at - self.text[..self.at].rfind('\n').map_or(0, |found| found + 1);
        let (outer, is_indented) =
            (self.indent, column > self.indent || !self.rest().starts_with("- ") || self.last == 0);
        self.indent = column;
        children(self);
        if is_indented {
            let fallback = if self.rest().is_empty() && column == 0 { self.at - 1 } else { self.block_end };
            self.block_end = self.queue.first_at_column(column).unwrap_or(fallback);
            self.queue.reach_end(self.block_end);
        }
        self.indent = outer;
    }

    fn block_items(&mut self, items: &[Value]) -> Vec<Node> {
        let mut nodes = Vec::new();
        for item in items {
            self.queue.reach(self.at);
            self.accept('-', Before::Dash);
            // A comment above the dash is about the whole item, not its first entry.
            let is_block = !item.is_scalar() && item.style() != Style::Flow && self.at == item.span().start as usize;
            let head = is_block.then(|| take(&mut self.queue.ready.head));
            let mut node = self.node(item, None);
            node.comments.head = head.unwrap_or(node.comments.head);
            nodes.push(node);
        }
        nodes
    }

    fn block_entries(&mut self, entries: &[Entry]) -> Vec<Node> {
        let mut nodes: Vec<Node> = Vec::new();
        for entry in entries {
            if self.at < entry.key.span().start as usize {
                self.accept('?', Before::Other);
            }
            let mut key = self.node(&entry.key, Some((':', Before::Colon)));
            if let ([.., earlier, _], false) = (&mut nodes[..], key.comments.foot.is_empty()) {
                earlier.comments.foot = take(&mut key.comments.foot);
            }
            let value = self.value_of(&mut key, &entry.value, None);
            nodes.extend([key, value]);
        }
        nodes
    }

    /// A map's value, whose foot moves to its key.
    fn value_of(&mut self, key: &mut Node, value: &Value, follower: Option<(char, Before)>) -> Node {
        let mut node = self.node(value, follower);
        if key.comments.foot.is_empty() {
            key.comments.foot = take(&mut node.comments.foot);
        }
        node
    }

    fn flow(&mut self, node: &mut Node, value: &Value, follower: Option<(char, Before)>) {
        const COMMA: Option<(char, Before)> = Some((',', Before::Other));
        let start = self.at;
        // A lone `key: value` in a list is a map without braces.
        let first_key = value.as_map().and_then(<[Entry]>::first).map(|entry| entry.key.span().start as usize);
        let is_enclosed =
            first_key != Some(start) && (self.accept('[', Before::Other) || self.accept('{', Before::Other));
        node.comments.head = self.take_comments(start).head;
        for item in value.as_list().unwrap_or_default() {
            node.children.push(self.node(item, COMMA));
        }
        for entry in value.as_map().unwrap_or_default() {
            self.accept('?', Before::Other);
            let mut key = self.node(&entry.key, Some((':', Before::Other)));
            let value = self.value_of(&mut key, &entry.value, COMMA);
            node.children.extend([key, value]);
        }
        if is_enclosed {
            let end = value.span().end as usize;
            self.at = end - 1;
            self.pass(end, Before::Other);
            if let Some((indicator, before)) = follower {
                self.accept(indicator, before);
            }
            let Comments { line, foot, .. } = self.take_comments(end - 1);
            (node.comments.line, node.comments.foot) = (line, foot);
        }
    }
}
