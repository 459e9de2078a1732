//! Passes over maps that are written exactly as they would be printed, and leaves them as text.
//!
//! Skimming follows the printer's layout, and stops at anything else: a comment, an empty line, keys out of order, an
//! anchor. It never reports an error. The maps that it finished before it stopped are kept, and the ordinary reader takes
//! what is around them, so no line is skimmed twice.

mod scalar;

use std::cmp::Ordering;
use std::sync::Arc;

use ecow::EcoVec;

use super::cursor::{Context, Indent, Reader};
use super::{Dialect, MAX_DEPTH, Spans};
use crate::word::{self, MAX_KEY, is_string};
use crate::write::plainly_precedes;
use crate::{Content, Entry, FileId, Value, scan};

/// Steps look at most of a short document, and at the top of a long one. With debug assertions every map is skimmed, so
/// that the documents of the tests are.
const FEWEST_BYTES: usize = if cfg!(debug_assertions) { 0 } else { 4 << 10 };
const LEAST_DEPTH: usize = if cfg!(debug_assertions) { 1 } else { 4 };

pub(super) struct Skim<'a> {
    /// The bytes of the reader's text.
    source: Option<&'a Arc<Content>>,
    /// How deep a map must be to be tried.
    pub from_depth: usize,
    /// Where the last try ended.
    reached: usize,
    /// The start and end of each outermost map that it finished, in order.
    finished: Vec<(usize, usize)>,
    printed: String,
}

impl<'a> Skim<'a> {
    pub const fn off() -> Skim<'a> {
        Skim { source: None, from_depth: usize::MAX, reached: 0, finished: Vec::new(), printed: String::new() }
    }

    pub fn of(source: &'a Arc<Content>, document_bytes: usize) -> Skim<'a> {
        match document_bytes > FEWEST_BYTES {
            true => Skim { source: Some(source), from_depth: LEAST_DEPTH, ..Skim::off() },
            false => Skim::off(),
        }
    }
}

/// The fields of a map that was skimmed. `lines` start at `offset` in their file.
pub(crate) fn entries(lines: &str, file: FileId, offset: usize) -> EcoVec<Entry> {
    let reader = Reader::new(lines, 0..lines.len(), Spans::Part(file, offset as u32), Dialect::Resource);
    let mut map = reader.and_then(Reader::first_document).expect("what was skimmed can be read");
    std::mem::take(map.map_mut().expect("only maps are skimmed"))
}

impl<'a> Reader<'a> {
    /// The map whose first key starts this line, if it can stay as text.
    pub(super) fn skimmed(&mut self) -> Option<Value> {
        let source = self.skim.source.filter(|_| !self.has_json_comment)?;
        let Reader { at: start, line_start, token_end, line_comment, depth, .. } = *self;
        if start >= self.skim.reached {
            self.skim.finished.clear();
            self.skim_field_map();
            self.skim.reached = self.at;
            (self.at, self.line_start, self.token_end) = (start, line_start, token_end);
            (self.fresh, self.has_json_comment, self.line_comment, self.depth) = (true, false, line_comment, depth);
        }
        let (_, end) = self.skim.finished[self.skim.finished.binary_search_by_key(&start, |map| map.0).ok()?];
        self.at = end;
        self.advance(0, Context::Block);
        Some(Value::unread_map(source.clone(), line_start, self.span(start, end)))
    }

    /// A map that is the value of a field.
    fn skim_field_map(&mut self) -> Option<()> {
        let (start, inner) = (self.at, self.skim.finished.len());
        self.skim_map()?;
        self.skim.finished.truncate(inner);
        self.skim.finished.push((start, self.token_end));
        Some(())
    }

    fn skim_map(&mut self) -> Option<()> {
        let (column, mut last) = (self.column(), "");
        // Each map may hold a list.
        self.depth = Some(self.depth + 2).filter(|depth| *depth <= MAX_DEPTH)?;
        loop {
            let key = self.word().filter(|key| key.len() <= MAX_KEY && is_string(key))?;
            if !plainly_precedes(std::mem::replace(&mut last, key), key) {
                return None;
            }
            self.at += key.len() + 2;
            match self.bytes.get(self.at - 2..self.at)? {
                b": " => self.skim_scalar(column)?,
                b":\n" => match self.skim_indentation()? - column {
                    0 if self.peek() == b'-' => self.skim_list()?,
                    2 => self.skim_field_map()?,
                    _ => return None,
                },
                _ => return None,
            }
            match self.column().cmp(&column) {
                Ordering::Less => break,
                Ordering::Equal => {}
                Ordering::Greater => return None,
            }
        }
        self.depth -= 2;
        Some(())
    }

    fn skim_list(&mut self) -> Option<()> {
        let column = self.column();
        while self.column() == column && self.peek() == b'-' {
            self.at = Some(self.at + 2).filter(|_| self.byte(self.at + 1) == b' ')?;
            let after_word = self.at + self.word().map_or(0, str::len);
            match self.byte(after_word) == b':' && self.is_gap(after_word + 1) {
                true => self.skim_map()?,
                false => self.skim_scalar(column)?,
            }
        }
        Some(())
    }

    /// Moves from the start of a line to its first token, and gives that one's column.
    #[inline]
    fn skim_indentation(&mut self) -> Option<Indent> {
        self.line_start = self.at;
        self.at = scan::skip_spaces(self.bytes, self.at);
        self.is_at_token().then(|| self.column())
    }

    /// The end of the text counts as one. The half that another thread reads does not.
    #[inline]
    fn is_at_token(&self) -> bool {
        !matches!(self.peek(), b'#' | b'\n' | b'\r' | b'\t') && self.at < self.ahead_from
    }

    #[inline]
    fn word(&self) -> Option<&'a str> {
        self.text.get(self.at..self.at + word::length(self.bytes.get(self.at..)?)).filter(|word| !word.is_empty())
    }
}
