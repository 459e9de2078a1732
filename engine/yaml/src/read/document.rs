//! Documents, their markers and their directives.

use super::Dialect;
use super::block::Parent;
use super::cursor::{Context, Parsed, Reader};
use crate::Value;

impl Reader<'_> {
    /// The documents of the range. Like kustomize, this ignores whatever follows the first document of a resource
    /// range, and whatever follows any document without a marker.
    pub(super) fn documents(mut self) -> Parsed<Vec<Value>> {
        if self.dialect == Dialect::Resource {
            return Ok(vec![self.first_document()?]);
        }
        let mut documents = Vec::with_capacity(1);
        self.skip(Context::Block);
        while self.at < self.bytes.len() && (documents.is_empty() || self.at_document_end()) {
            documents.push(self.document()?);
            while self.at_marker() && self.peek() == b'.' {
                self.advance(3, Context::Block);
            }
        }
        Ok(documents)
    }

    pub(super) fn first_document(mut self) -> Parsed<Value> {
        self.skip(Context::Block);
        let root = self.document()?;
        // go-yaml looks a little past the end, so a stray `%` or `...` is mostly an error and not a silent cut.
        if self.peek() == b'%' {
            self.directive()?;
        } else if self.at_marker() {
            self.advance(3, Context::Block);
            if !self.fresh || self.peek() == b'\t' {
                self.block_node(-1, Parent::List)?;
            }
        }
        Ok(root)
    }

    fn document(&mut self) -> Parsed<Value> {
        self.tag_prefixes.clear();
        let start = self.at;
        while self.peek() == b'%' && self.column() == 0 {
            self.directive()?;
        }
        if self.at_marker() && self.peek() == b'-' {
            self.advance(3, Context::Block);
        } else if self.at > start {
            return Err(self.error_at(start, "a directive needs a `---` after it, in the same document"));
        } else if self.at_marker() {
            return Err(self.error("`...` ends a document that has not begun"));
        }
        let root = self.block_node(-1, Parent::List)?;
        if matches!(self.peek(), b'\t' | b'@' | b'`') || !self.fresh && self.at_indicator(b'-') {
            return Err(self.error("expected the end of the document"));
        }
        Ok(root)
    }

    fn directive(&mut self) -> Parsed<()> {
        let line = &self.text[self.at..self.line_end(self.at)];
        let words: Vec<&str> = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#')).collect();
        match words[..] {
            ["%YAML", "1.1"] => {}
            ["%YAML", ..] => return Err(self.error("`%YAML 1.1` is the only version directive allowed")),
            ["%TAG", handle, prefix] if handle.starts_with('!') && handle.ends_with('!') => {
                self.tag_prefixes.push((handle, prefix));
            }
            _ => return Err(self.error("unknown directive; quote a value that starts with `%`")),
        }
        self.advance(line.len(), Context::Block);
        Ok(())
    }
}
