//! Edits a collection that is laid out by indentation. A child owns its lines, and the comments above it move with it.

use std::ops::Range;

use super::plan::Child;
use super::{Node, Parent, Splicer, ends};
use crate::Value;
use crate::lines::{column, is_block, line_break, line_end, line_start, next_line, next_token, starts_line};

/// Where a child is written.
struct Lines<'a> {
    /// The whole lines, blank or of comments, since the previous child.
    above: &'a str,
    range: Range<usize>,
    line_break: &'a str,
}

impl<'a> Splicer<'a> {
    pub(super) fn block(&mut self, node: Node) -> String {
        let first = node.written.span().start as usize;
        let (column, lines) = (column(self.text, first), self.lines(node.written));
        let ranges: Vec<_> = lines.iter().map(|lines| lines.range.clone()).collect();
        let parent = if node.new.as_list().is_some() { Parent::List(column) } else { Parent::Map(column) };
        let children = self.children(node, &ranges, parent);

        let mut is_kept = vec![false; lines.len()];
        for child in &children {
            if let Child::Kept(index, _) = child {
                is_kept[*index] = true;
            }
        }
        let mut removed = (0..lines.len()).filter(|&index| !is_kept[index]).peekable();
        let leftovers = |index: usize| {
            let value = node.written.as_map().map(|entries| &entries[index].value);
            self.leftovers(&lines[index], value)
        };
        let (mut out, indent, newline) = (String::new(), " ".repeat(column), self.habits.newline);
        for child in &children {
            match child {
                Child::Kept(index, body) => {
                    out.extend(std::iter::from_fn(|| removed.next_if(|earlier| earlier < index)).map(leftovers));
                    out.extend([lines[*index].above, &indent, body, lines[*index].line_break]);
                }
                Child::Field(entry) => out.extend([indent.as_str(), &self.habits.field(entry, column), newline]),
                Child::Item(item) => out.extend([indent.as_str(), &self.habits.item(item, column), newline]),
            }
        }
        out.extend(removed.map(leftovers));
        let out = out.trim_end_matches(['\r', '\n']);
        if starts_line(self.text, first) { out } else { out.trim_start() }.to_owned()
    }

    fn lines(&self, written: &Value) -> Vec<Lines<'a>> {
        let (text, mut at) = (self.text, self.extent(written).start);
        let mut all = Vec::new();
        for end in ends(written) {
            let (start, end) = (next_token(text, at).min(end), line_end(text, end));
            let above = text.get(at..line_start(text, start)).unwrap_or_default();
            let line_break = line_break(text, end).unwrap_or(self.habits.newline);
            all.push(Lines { above, range: start..end, line_break });
            at = next_line(text, end);
        }
        all
    }

    /// What stays of a removed child: the comments above it, which may be about its neighbours too, and for a field
    /// those above its entries, which may be entries that were commented out.
    fn leftovers(&self, child: &Lines, value: Option<&Value>) -> String {
        let inner = value.filter(|value| is_block(value)).map(|value| self.lines(value)).unwrap_or_default();
        let above = [child.above].into_iter().chain(inner.iter().map(|lines| lines.above));
        above.filter(|above| above.contains('#')).collect()
    }
}
