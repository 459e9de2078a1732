//! Collections that are laid out by indentation.
//!
//! Every function starts at a token and returns at the next one that it did not use.

use super::cursor::{Context, Indent, Parsed, Reader};
use super::properties::Properties;
use crate::{Entry, Style, Tag, Value, scan};

const MISPLACED_COLON: &str = "a `:` cannot start a value here; check the indentation, or add quotes";

/// What holds a node. A list may stand at the same column as the key that it belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parent {
    Map,
    List,
}

impl Reader<'_> {
    /// A node of any kind inside the collection at column `indent`.
    pub(super) fn block_node(&mut self, indent: Indent, parent: Parent) -> Parsed<Value> {
        // Properties on an earlier line belong to the whole node; those on a key's line belong to the key.
        let mut outer = Properties::NONE;
        let node = loop {
            let (start, column, fresh) = (self.at, self.column(), self.fresh);
            if column < indent || self.at_document_end() {
                break self.empty();
            }
            match self.peek() {
                b'|' | b'>' => break self.block_scalar(indent)?,
                b'-' if self.is_gap(start + 1) && (column > indent || parent == Parent::Map) => {
                    if column > indent && parent == Parent::Map {
                        // The printer never indents a list, so little of this document is at the column where it prints.
                        self.skim.from_depth = usize::MAX;
                    }
                    break self.block_list(column)?;
                }
                _ if column == indent => break self.empty(),
                b'?' if fresh && self.is_gap(start + 1) => break self.block_map(start, column, None)?,
                _ => {}
            }
            let own = self.line_properties()?;
            if own != Properties::NONE && (start < self.line_start || matches!(self.peek(), 0 | b'|' | b'>')) {
                outer = self.combine(outer, own)?;
                continue;
            }
            let node = self.inline_node(indent, own, Context::Block)?;
            if self.at_indicator(b':') {
                if fresh && self.fits_key(start) {
                    let key = self.apply(own, node)?;
                    break self.block_map(start, column, Some(key))?;
                } else if !self.fresh {
                    return Err(self.error(MISPLACED_COLON));
                }
            }
            outer = self.combine(outer, own)?;
            break node;
        };
        self.apply(outer, node)
    }

    /// A node that could be a key: an alias, a flow collection, or a scalar other than a block.
    #[inline(always)]
    pub(super) fn inline_node(&mut self, indent: Indent, own: Properties, context: Context) -> Parsed<Value> {
        match self.peek() {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' => self.plain(indent, context),
            _ => self.punctuated_node(indent, own, context),
        }
    }

    fn punctuated_node(&mut self, indent: Indent, own: Properties, context: Context) -> Parsed<Value> {
        let alone = self.is_gap(self.at + 1);
        let message = match self.peek() {
            b'"' | b'\'' => return self.quoted(context),
            b'[' | b'{' => return self.flow_collection(indent, context),
            b'*' if own == Properties::NONE => return self.alias(context),
            b'*' => "an alias cannot have an anchor or a tag",
            b'-' if alone => "a list item cannot start here",
            b'?' | b':' if !alone && context == Context::Block => return self.plain(indent, context),
            b':' | b',' | b']' | b'}' if own != Properties::NONE => return Ok(self.empty()),
            b':' => "expected a key before this `:`",
            0 | b'\t' | b',' | b']' | b'}' => "expected a value",
            b'?' | b'&' | b'!' | b'|' | b'>' | b'%' | b'@' | b'`' => "a value that starts this way needs quotes",
            _ if self.at_marker() => "expected a value",
            _ => return self.plain(indent, context),
        };
        Err(self.error(message))
    }

    /// The null that stands where nothing is written.
    pub(super) fn empty(&self) -> Value {
        Value::scalar("", Tag::Null, Style::Plain, self.span(self.token_end, self.token_end))
    }

    fn block_list(&mut self, column: Indent) -> Parsed<Value> {
        let (start, base) = (self.at, self.items.len());
        self.descend()?;
        while self.column() == column && self.at_indicator(b'-') {
            self.open_entry("a list item cannot start here")?;
            let item = self.block_node(column, Parent::List)?;
            self.items.push(item);
        }
        if self.column() > column && !self.at_document_end() {
            return Err(self.error("expected `-` to start the next list item; check the indentation"));
        }
        Ok(self.close_list(base, start))
    }

    /// A map whose first key may have been read.
    fn block_map(&mut self, start: usize, column: Indent, mut first: Option<Value>) -> Parsed<Value> {
        let base = self.entries.len();
        self.descend()?;
        loop {
            let entry = match first.take() {
                Some(key) => self.entry_for(key, column)?,
                None if self.at_indicator(b'?') => self.explicit_entry(column)?,
                None if self.at >= self.ahead_from => self.entry_from_ahead()?,
                None => self.next_entry(column)?,
            };
            self.entries.push(entry);
            if self.column() < column || self.at_document_end() {
                return self.close_map(base, start);
            }
            if self.column() > column || !self.fresh {
                return Err(self.error("expected the next key; check the indentation and quotes"));
            }
        }
    }

    /// A field of the map at `column`, from its key on.
    #[inline(always)]
    pub(super) fn next_entry(&mut self, column: Indent) -> Parsed<Entry> {
        let key = self.block_key(column)?;
        self.entry_for(key, column)
    }

    /// The same, from its `:` on.
    #[inline(always)]
    fn entry_for(&mut self, key: Value, column: Indent) -> Parsed<Entry> {
        let colon = self.at;
        self.advance(1, Context::Block);
        let value = self.block_value(column)?;
        let (entry, is_commented) = (Entry { key, value }, self.has_json_comment || self.line_comment > colon);
        Ok(if is_commented { self.commented(entry, colon) } else { entry })
    }

    /// A map's value. The two commonest kinds, a word on the key's line and a map below it, take a short cut.
    #[inline(always)]
    fn block_value(&mut self, indent: Indent) -> Parsed<Value> {
        if !self.peek().is_ascii_alphanumeric() {
            return self.block_node(indent, Parent::Map);
        }
        if !self.fresh {
            let value = self.plain(indent, Context::Block)?;
            return if self.peek() == b':' && !self.fresh { Err(self.error(MISPLACED_COLON)) } else { Ok(value) };
        }
        let end = scan::find(self.bytes, self.at, |word| scan::equal(word, b':') | scan::below(word, b'!'));
        if self.column() > indent && self.byte(end) == b':' && self.is_gap(end + 1) && self.wide_breaks == 0 {
            let may_skim = self.depth >= self.skim.from_depth && self.column() == indent + 2;
            match may_skim.then(|| self.skimmed()).flatten() {
                Some(unread) => Ok(unread),
                None => self.block_map(self.at, self.column(), None),
            }
        } else {
            self.block_node(indent, Parent::Map)
        }
    }

    /// A key, up to its `:`.
    #[inline(always)]
    fn block_key(&mut self, column: Indent) -> Parsed<Value> {
        let start = self.at;
        let own = self.line_properties()?;
        let key = self.inline_node(column, own, Context::Block)?;
        if !(self.at_indicator(b':') && self.fits_key(start)) {
            return Err(self.error_at(start, "expected `:` and a space after this key"));
        }
        self.apply(own, key)
    }

    fn explicit_entry(&mut self, column: Indent) -> Parsed<Entry> {
        self.open_entry("a key cannot start here")?;
        let key = self.block_node(column, Parent::Map)?;
        if self.column() != column || !self.at_indicator(b':') {
            return Ok(Entry { key, value: self.empty() });
        }
        self.open_entry("a value cannot start here")?;
        Ok(Entry { key, value: self.block_node(column, Parent::Map)? })
    }

    /// Moves past a `-`, `?` or `:` after which another block collection may start on the same line.
    fn open_entry(&mut self, misplaced: &str) -> Parsed<()> {
        if !self.fresh {
            return Err(self.error(misplaced));
        }
        self.at += 1;
        self.token_end = self.at;
        self.skip(Context::Block);
        Ok(())
    }
}
