//! A map that is still text.
//!
//! Most of a large CRD is never looked at, and is already written as it would be printed. Such a map is made into values
//! only when something asks for its fields, and is printed by copying its text. [`skim`](crate::read::skim) says which
//! maps these are.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ecow::EcoVec;

use super::{Entry, Repr, Span, Style, Value};
use crate::{Content, FileId};

pub(crate) struct Unread {
    source: Arc<Content>,
    file: FileId,
    /// Whole lines of `source`.
    lines: Range<usize>,
    /// Where the keys stand.
    pub column: usize,
    entries: OnceLock<EcoVec<Entry>>,
    /// The first word that was sought in it, and whether it is there.
    sought: OnceLock<(&'static str, bool)>,
}

impl Unread {
    fn lines(&self) -> &str {
        &self.source.text().expect("these lines have been read as text")[self.lines.clone()]
    }

    /// From the first key on, without the last line feed.
    pub fn text(&self) -> &str {
        &self.lines()[self.column..self.lines.len() - 1]
    }

    #[inline(never)]
    pub(super) fn entries(&self) -> &EcoVec<Entry> {
        self.entries.get_or_init(|| crate::read::skim::entries(self.lines(), self.file, self.lines.start))
    }
}

impl Value {
    /// The map at `span`, whose first line starts at `line_start`.
    pub(crate) fn unread_map(source: Arc<Content>, line_start: usize, span: Span) -> Value {
        let (lines, column) = (line_start..span.end as usize + 1, span.start as usize - line_start);
        let map = Arc::new(Unread {
            source,
            file: span.file,
            lines,
            column,
            entries: OnceLock::new(),
            sought: OnceLock::new(),
        });
        Value(Repr::Unread { map, style: Style::Plain, span })
    }

    #[inline]
    pub(crate) fn unread(&self) -> Option<&Unread> {
        if let Repr::Unread { map, .. } = &self.0 { Some(map) } else { None }
    }

    /// Whether this is a map that was left as text, and so has no notes at any depth.
    #[inline]
    pub fn is_unread(&self) -> bool {
        self.unread().is_some()
    }

    /// The text of such a map. It is as [`print`](crate::print) writes it, so no key or null in it is empty, and each
    /// string that could be taken for something else has quotes.
    #[inline]
    pub fn unread_text(&self) -> Option<&str> {
        self.unread().map(Unread::text)
    }

    /// Whether this is such a map, and `word` is nowhere in its text. Asking again for the same word is quick.
    pub fn is_unread_without(&self, word: &'static str) -> bool {
        self.unread().is_some_and(|map| {
            let is_there = || map.text().contains(word);
            let (sought, is_found) = *map.sought.get_or_init(|| (word, is_there()));
            !if sought == word { is_found } else { is_there() }
        })
    }
}
