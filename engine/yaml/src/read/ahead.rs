//! Reads the second half of a large document while another thread reads the first.
//!
//! From the middle of a text, nothing says what a line is part of. So each line that looks like a field is read as one.
//! The reader that comes from the start takes such a field only where it would have read one itself, from the same byte
//! and in the same state. A wrong guess is thus never used, and every error is that reader's own.

use std::ops::{Deref, Range};
use std::sync::LazyLock;

use super::cursor::{Parsed, Reader};
use super::skim::Skim;
use super::{MAX_DEPTH, Source};
use crate::{Beside, Entry, Value, scan};

/// A field is read ahead as if it were this deep, and is of use wherever it is no deeper.
const DEPTH: usize = MAX_DEPTH / 2;

/// In the order of the text. Asking for them waits for the other thread.
pub(super) type Fields<'a> = &'a dyn Deref<Target = Vec<Field>>;

pub(super) struct Field {
    start: usize,
    entry: Entry,
    /// Where the reader then was.
    at: usize,
    line_start: usize,
    token_end: usize,
    line_comment: usize,
    fresh: bool,
    has_json_comment: bool,
}

pub(super) fn read_halves(source: Source, range: Range<usize>, beside: Beside) -> Parsed<Value> {
    let middle = source.text.ceil_char_boundary(range.start + range.len() / 2);
    let mut first = source.reader(range.clone())?;
    let wide_breaks = first.wide_breaks;
    let ahead = LazyLock::new(|| {
        // Other line breaks than line feeds would put columns in doubt.
        let second = source.reader(range.end..range.end).ok().filter(|_| wide_breaks == 0);
        second.map_or(Vec::new(), |mut second| {
            second.skim = Skim::of(source.bytes, range.len());
            second.fields_from(middle)
        })
    });
    first.ahead_from = middle;
    first.ahead = Some(&ahead);
    let (mut first, mut document) = (Some(first), None);
    beside(&mut || document = first.take().map(Reader::first_document), &|| _ = LazyLock::force(&ahead));
    document.expect("the first job is always run")
}

impl Reader<'_> {
    fn fields_from(mut self, middle: usize) -> Vec<Field> {
        /// A guess that has read this much before it failed would be made again for each of its lines.
        const MOST_WASTED: usize = 4 << 10;
        let mut fields = Vec::new();
        let mut line = self.next_line(middle);
        while line < self.bytes.len() {
            let mut start = scan::skip_spaces(self.bytes, line);
            while self.bytes[start..].starts_with(b"- ") {
                start = scan::skip_spaces(self.bytes, start + 1);
            }
            (self.at, self.line_start, self.token_end, self.line_comment) = (start, line, line, 0);
            (self.fresh, self.has_json_comment, self.depth) = (true, false, DEPTH);
            match self.peek().is_ascii_alphanumeric().then(|| self.next_entry(self.column())) {
                _ if self.anchors.are_used() => break,
                Some(Ok(entry)) => {
                    let Reader { at, line_start, token_end, line_comment, fresh, has_json_comment, .. } = self;
                    fields.push(Field {
                        start,
                        entry,
                        at,
                        line_start,
                        token_end,
                        line_comment,
                        fresh,
                        has_json_comment,
                    });
                    line = if line_start > start { line_start } else { self.next_line(at) };
                }
                _ if self.at > start + MOST_WASTED => break,
                _ => line = self.next_line(start),
            }
        }
        fields
    }

    fn next_line(&self, at: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes[at..]).map_or(self.bytes.len(), |found| at + found + 1)
    }

    /// The field at the cursor, from the other thread if that has read it.
    #[cold]
    pub(super) fn entry_from_ahead(&mut self) -> Parsed<Entry> {
        let is_usual = self.fresh && !self.has_json_comment && self.depth <= DEPTH && self.tag_prefixes.is_empty();
        // The other thread counts columns from a line feed, and a carriage return alone starts a line too.
        let is_usual = is_usual && self.line_start > 0 && self.byte(self.line_start - 1) == b'\n';
        let fields = self.ahead.filter(|_| is_usual).map_or(&[][..], |fields| fields.as_slice());
        let Ok(found) = fields.binary_search_by_key(&self.at, |field| field.start) else {
            return self.next_entry(self.column());
        };
        let field = &fields[found];
        (self.at, self.line_start, self.token_end) = (field.at, field.line_start, field.token_end);
        (self.fresh, self.has_json_comment) = (field.fresh, field.has_json_comment);
        self.line_comment = self.line_comment.max(field.line_comment);
        Ok(field.entry.clone())
    }
}
