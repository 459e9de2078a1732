//! The reader's state, and its movement over what lies between tokens: blanks, line breaks and comments.

use std::ops::Range;

use super::ahead::Fields;
use super::properties::Anchors;
use super::skim::Skim;
use super::{Dialect, MAX_DEPTH, Spans};
use crate::{Entry, Error, ErrorKind, Span, Value, scan};

/// The error is boxed so that a result is no larger than a value.
pub(super) type Parsed<T> = Result<T, Box<Error>>;

/// The column of the enclosing block collection, or -1 outside any.
pub(super) type Indent = isize;

/// How far go-yaml looks for the next comment of a run.
const COMMENT_REACH: usize = 512;

/// How many characters a key without `?` may span.
const MAX_KEY_LENGTH: usize = 1024;

pub(super) struct Reader<'a> {
    /// The file up to the end of the range being read.
    pub text: &'a str,
    pub bytes: &'a [u8],
    pub at: usize,
    pub line_start: usize,
    /// Where the last token ended.
    pub token_end: usize,
    /// Whether a block key or list item may start here. Where one may, a tab is not white space.
    pub fresh: bool,
    /// [`scan::HIGH`] if the text has line breaks outside ASCII, so that searches stop at every such byte; else zero.
    pub wide_breaks: u64,
    pub dialect: Dialect,
    /// Whether to leave aliases, tags and `<<` as they are written.
    pub verbatim: bool,
    /// Whether a manifest's map may not set a key twice.
    pub strict: bool,
    /// Whether a comment so far has begun as a JSON object does.
    pub has_json_comment: bool,
    /// Where the last comment after a token began.
    pub line_comment: usize,
    pub depth: usize,
    pub anchors: Anchors<'a>,
    /// The handles and prefixes of `%TAG` directives.
    pub tag_prefixes: Vec<(&'a str, &'a str)>,
    /// The children of the collections that are still open, so that each is allocated once, at its final size.
    pub items: Vec<Value>,
    pub entries: Vec<Entry>,
    /// The text of a scalar that is not one slice of the source.
    pub buffer: String,
    /// Where the fields start that another thread may have read, and how to wait for them.
    pub ahead_from: usize,
    pub ahead: Option<Fields<'a>>,
    pub skim: Skim<'a>,
    spans: Spans,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, range: Range<usize>, spans: Spans, dialect: Dialect) -> Parsed<Reader<'a>> {
        let text = &text[..range.end];
        let at = text.len() - text[range.start..].trim_start_matches('\u{FEFF}').len();
        let mut reader = Reader {
            text,
            bytes: text.as_bytes(),
            at,
            line_start: at,
            token_end: at,
            fresh: true,
            wide_breaks: 0,
            dialect,
            verbatim: false,
            strict: false,
            has_json_comment: false,
            line_comment: 0,
            depth: 0,
            anchors: Anchors::for_text(range.len()),
            tag_prefixes: Vec::new(),
            items: Vec::new(),
            entries: Vec::new(),
            buffer: String::new(),
            ahead_from: usize::MAX,
            ahead: None,
            skim: Skim::off(),
            spans,
        };
        if u32::try_from(text.len()).is_err() {
            return Err(reader.fault(ErrorKind::Limit, 0, "the file is larger than 4 GiB"));
        }
        reader.check_characters()?;
        Ok(reader)
    }

    /// Refuses control characters, which leaves the zero byte free to mean the end of the text.
    fn check_characters(&mut self) -> Parsed<()> {
        const BLOCK: usize = 128;
        let unusual = |byte: u8| (byte.wrapping_sub(b' ') > b'~' - b' ') & (byte != b'\n') & (byte != b'\r');
        for (index, block) in self.bytes[self.at..].chunks(BLOCK).enumerate() {
            // Without an early exit this compiles to vector instructions.
            if block.iter().fold(0, |found, &byte| found | u8::from(unusual(byte))) == 0 {
                continue;
            }
            let start = self.at + index * BLOCK;
            for at in (start..start + block.len()).filter(|&at| unusual(self.bytes[at])) {
                match self.text.get(at..).and_then(|rest| rest.chars().next()) {
                    Some('\u{85}' | '\u{2028}' | '\u{2029}') => self.wide_breaks = scan::HIGH,
                    Some(c) if c != '\t' && c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') => {
                        return Err(self.error_at(at, "control characters are not allowed"));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline(always)]
    pub fn column(&self) -> Indent {
        (self.at - self.line_start) as Indent
    }

    /// The length of the line break at `at`, or zero.
    #[inline(always)]
    pub fn break_len(&self, at: usize) -> usize {
        match self.byte(at) {
            b'\n' => 1,
            b'\r' | 0xC2 | 0xE2 => self.rare_break_len(at),
            _ => 0,
        }
    }

    fn rare_break_len(&self, at: usize) -> usize {
        match self.bytes[at..] {
            // kustomize turns CRLF into LF before go-yaml does so again.
            [b'\r', b'\r', b'\n', ..] if self.dialect == Dialect::Resource => 3,
            [b'\r', b'\n', ..] | [0xC2, 0x85, ..] => 2,
            [b'\r', ..] => 1,
            [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
            _ => 0,
        }
    }

    /// Moves past a line break, if there is one, and returns what it stands for in a scalar.
    #[inline(always)]
    pub fn take_break(&mut self) -> Option<char> {
        let len = self.break_len(self.at);
        if len == 0 {
            return None;
        }
        self.at += len;
        self.line_start = self.at;
        Some(match self.bytes[self.at - 1] {
            0xA8 => '\u{2028}',
            0xA9 => '\u{2029}',
            _ => '\n',
        })
    }

    /// Whether `at` holds a blank, a line break or the end of the text.
    #[inline(always)]
    pub fn is_gap(&self, at: usize) -> bool {
        self.byte(at) <= b' ' || self.wide_breaks != 0 && self.break_len(at) > 0
    }

    /// Whether the next token is `indicator` with a gap after it.
    #[inline(always)]
    pub fn at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && self.is_gap(self.at + 1)
    }

    /// Whether the cursor is at a `---` or `...` that starts a line.
    #[inline(always)]
    pub fn at_marker(&self) -> bool {
        self.at == self.line_start
            && matches!(self.bytes[self.at..], [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..])
            && self.is_gap(self.at + 3)
    }

    #[inline(always)]
    pub fn at_document_end(&self) -> bool {
        self.at == self.bytes.len() || self.at == self.line_start && (self.peek() == b'%' || self.at_marker())
    }

    /// Whether the node that began at `start` is short enough, and on one line, to be the key of a `:` here.
    #[inline(always)]
    pub fn fits_key(&self, start: usize) -> bool {
        start >= self.line_start
            && (self.at - start <= MAX_KEY_LENGTH || self.text[start..self.at].chars().count() <= MAX_KEY_LENGTH)
    }

    #[inline(always)]
    pub fn line_end(&self, mut at: usize) -> usize {
        loop {
            at = scan::find(self.bytes, at, |word| scan::below(word, b' ') | word & self.wide_breaks);
            if at == self.bytes.len() || self.break_len(at) > 0 {
                return at;
            }
            at += 1;
        }
    }

    #[inline(always)]
    pub fn after_blanks(&self, mut at: usize) -> usize {
        while matches!(self.byte(at), b' ' | b'\t') {
            at += 1;
        }
        at
    }

    /// Moves past a token of `len` bytes, and on to the next.
    #[inline(always)]
    pub fn advance(&mut self, len: usize, context: Context) {
        self.at += len;
        self.token_end = self.at;
        self.fresh = false;
        self.skip(context);
    }

    /// Moves to the next token. A tab that is not white space counts as one, for the caller to refuse.
    #[inline(always)]
    pub fn skip(&mut self, context: Context) {
        loop {
            match self.peek() {
                b' ' => self.at += 1,
                b'\t' if context == Context::Flow || !self.fresh => self.at += 1,
                b'#' => self.skip_comments(),
                _ if self.take_break().is_some() => {
                    self.fresh = true;
                    self.at = scan::skip_spaces(self.bytes, self.at);
                }
                _ => return,
            }
        }
    }

    /// go-yaml v3 reads a run of comment lines as one, and so allows tabs before all but the first.
    fn skip_comments(&mut self) {
        let starts_run = self.dialect == Dialect::Resource && (self.fresh || self.token_end <= self.line_start);
        if self.token_end > self.line_start {
            self.line_comment = self.at;
        }
        self.has_json_comment |= self.text[self.at..].trim_start_matches(['#', ' ']).starts_with('{');
        self.at = self.line_end(self.at);
        let mut ahead = self.at;
        while starts_run && ahead - self.at < COMMENT_REACH {
            match (self.byte(ahead), self.break_len(ahead)) {
                (b' ' | b'\t', _) => ahead += 1,
                (b'#', _) => {
                    self.at = self.line_end(ahead);
                    ahead = self.at;
                }
                (_, 0) => break,
                (_, len) => ahead += len,
            }
        }
    }

    #[inline(always)]
    pub fn span(&self, start: usize, end: usize) -> Span {
        match self.spans {
            Spans::File(file) => Span { file, start: start as u32, end: end as u32 },
            Spans::Part(file, offset) => Span { file, start: offset + start as u32, end: offset + end as u32 },
            Spans::Embedded(span) => span,
        }
    }

    /// Opens a collection.
    #[inline(always)]
    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.too_deep()) } else { Ok(()) }
    }

    #[cold]
    pub fn too_deep(&self) -> Box<Error> {
        self.fault(ErrorKind::Limit, self.at, &format!("the document is nested more than {MAX_DEPTH} levels deep"))
    }

    /// An error at the cursor. A tab there is the likelier cause than whatever the caller expected.
    #[cold]
    pub fn error(&self, message: &str) -> Box<Error> {
        self.error_at(self.at, if self.peek() == b'\t' { "a tab cannot be used for indentation" } else { message })
    }

    #[cold]
    pub fn error_at(&self, at: usize, message: &str) -> Box<Error> {
        self.fault(ErrorKind::Syntax, at, message)
    }

    #[cold]
    pub fn fault(&self, kind: ErrorKind, at: usize, message: &str) -> Box<Error> {
        let end = self.text.ceil_char_boundary(at + 1);
        Box::new(Error::new(kind, Span { file: self.spans.file(), start: at as u32, end: end as u32 }, message))
    }

    /// An error at a value that has been read.
    #[cold]
    pub fn error_in(&self, value: &Value, message: &str) -> Box<Error> {
        match self.spans {
            Spans::File(_) | Spans::Part(..) => Box::new(Error::new(ErrorKind::Syntax, value.span(), message)),
            Spans::Embedded(_) => self.error_at(self.token_end, message),
        }
    }
}

/// Whether the cursor is inside brackets or braces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Block,
    Flow,
}
