//! Text to values: a recursive descent over bytes that accepts what go-yaml accepts.
//!
//! Aliases are expanded and `<<` keys merged, so a tree holds only scalars, lists and maps. Depth and expansion are
//! bounded, so any tree read here can be walked recursively.

mod ahead;
mod block;
mod comments;
mod cursor;
mod document;
mod flow;
mod merge;
mod properties;
mod quoted;
mod scalar;
pub(crate) mod skim;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub use self::comments::{LineComment, SchemaComment};
use self::cursor::{Parsed, Reader};
pub use self::properties::WrittenTag;
use self::skim::Skim;
use crate::{Beside, Content, Error, ErrorKind, FileId, Span, Tag, Value};

/// How deeply collections may nest, aliases included.
pub const MAX_DEPTH: usize = 500;

/// How many values the aliases of one document may stand for. Each 64 bytes of text count as one more. A short document
/// is allowed fewer, or a file could hold thousands that each reach this.
const MAX_ALIAS_EXPANSION: usize = 1_000_000;

/// Which of kustomize's two YAML libraries to agree with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Resources and patches, read by go-yaml v3. A repeated key is kept, and is an error only when printed.
    Resource,
    /// Kustomizations and configuration, read by go-yaml v2 into JSON. `yes` and `off` are booleans, a date is a
    /// string, every key is a string, and the last of a repeated key wins.
    Manifest,
    /// As `Manifest`, except that a key is the text that is written: `on` stays `on`, and `1.10` stays `1.10`.
    WrittenKeys,
}

/// Reads every document of a file. An empty document is a null scalar.
pub fn read(text: &str, file: FileId, dialect: Dialect) -> Result<Vec<Value>, Error> {
    read_all(text, Spans::File(file), dialect)
}

/// Reads the first document as go-yaml does, without kustomize's cutting at `---` lines, and ignores the others.
pub fn read_first(text: &str, file: FileId, dialect: Dialect) -> Result<Value, Error> {
    Reader::new(text, 0..text.len(), Spans::File(file), dialect).and_then(Reader::first_document).map_err(|e| *e)
}

/// [`read_first`] in [`Dialect::Manifest`], except that a map may not set a key twice.
pub fn read_strict(text: &str, file: FileId) -> Result<Value, Error> {
    let mut reader = Reader::new(text, 0..text.len(), Spans::File(file), Dialect::Manifest).map_err(|error| *error)?;
    reader.strict = true;
    reader.first_document().map_err(|error| *error)
}

/// Reads the documents in one of the ranges that [`split_documents`] gave. Spans count from the start of `text`.
pub fn read_range(text: &str, range: Range<usize>, file: FileId, dialect: Dialect) -> Result<Vec<Value>, Error> {
    Reader::new(text, range, Spans::File(file), dialect).and_then(Reader::documents).map_err(|error| *error)
}

/// The text of a file of resources, which the values that are read from it may hold on to.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    bytes: &'a Arc<Content>,
    text: &'a str,
    file: FileId,
}

impl<'a> Source<'a> {
    /// `None` unless the bytes are UTF-8.
    pub fn new(bytes: &'a Arc<Content>, file: FileId) -> Option<Source<'a>> {
        Some(Source { bytes, text: bytes.text()?, file })
    }

    pub fn text(self) -> &'a str {
        self.text
    }

    /// What [`read_range`] gives in [`Dialect::Resource`], but sooner: some maps are only read when they are looked at.
    /// With `beside`, two threads share the work.
    pub fn read(self, range: Range<usize>, beside: Option<Beside>) -> Result<Value, Error> {
        let document = match beside {
            Some(beside) => ahead::read_halves(self, range, beside),
            None => self.reader(range).and_then(Reader::first_document),
        };
        document.map_err(|error| *error)
    }

    fn reader(self, range: Range<usize>) -> Parsed<Reader<'a>> {
        let skim = Skim::of(self.bytes, range.len());
        let mut reader = Reader::new(self.text, range, Spans::File(self.file), Dialect::Resource)?;
        reader.skim = skim;
        Ok(reader)
    }
}

/// Reads YAML that is held in the string at `at`. Every value and error gets that span.
pub fn read_embedded(text: &str, at: Span, dialect: Dialect) -> Result<Vec<Value>, Error> {
    read_all(text, Spans::Embedded(at), dialect).map_err(|error| {
        let before = &text.as_bytes()[..text.len().min(error.span.start as usize)];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        Error::new(error.kind, at, format!("{} (line {line} of the embedded YAML)", error.message))
    })
}

/// The first document as it is written: an alias is a scalar, `<<` is a key like any other, and tags are ignored.
pub fn read_verbatim(text: &str) -> Result<Value, Error> {
    let mut reader = Reader::new(text, 0..text.len(), Spans::File(FileId(0)), Dialect::Resource).map_err(|e| *e)?;
    reader.verbatim = true;
    reader.first_document().map_err(|error| *error)
}

/// Cuts a resource file at its `---` lines, as kustomize does before it parses anything.
///
/// [`read_range`] gives exactly one value for each range in [`Dialect::Resource`]. An error's span names no file.
pub fn split_documents(text: &str) -> Result<Vec<Range<usize>>, Error> {
    let bytes = text.as_bytes();
    let separator = memchr::memmem::Finder::new("\n---");
    let mut ranges = Vec::new();
    let mut start = 0;
    // A separator needs a line feed of its own on each side. Any other `---` is left for the parser.
    while let Some(dashes) = separator.find(&bytes[start..]).map(|found| start + found + 1)
        && let Some(end) = memchr::memchr(b'\n', &bytes[dashes..]).map(|found| dashes + found)
    {
        let rest = text[dashes + 3..end].trim();
        if !rest.is_empty() && !rest.starts_with('#') {
            let span = Span { file: FileId(0), start: dashes as u32, end: end as u32 };
            return Err(Error::new(ErrorKind::Syntax, span, "only a comment may follow `---` on its line"));
        }
        ranges.push(start..dashes);
        start = end + 1;
    }
    if !text.is_empty() {
        ranges.push(start..text.len());
    }
    Ok(ranges)
}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark. An error's span names no file.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let invalid = |at: usize, encoding: &str| {
        let span = Span { file: FileId(0), start: at as u32, end: at as u32 };
        Error::new(ErrorKind::Syntax, span, format!("the file is not valid {encoding}"))
    };
    let unit = match bytes[..] {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => return str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| invalid(error.valid_up_to(), "UTF-8")),
    };
    let (pairs, odd) = bytes[2..].as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|_| odd.is_empty()).map(Cow::Owned).ok_or_else(|| invalid(0, "UTF-16"))
}

/// Where values say that they came from. An error always has its offset in the text being read.
#[derive(Clone, Copy)]
enum Spans {
    File(FileId),
    /// The text starts at this offset of its file, and is known to have no error.
    Part(FileId, u32),
    Embedded(Span),
}

impl Spans {
    fn file(self) -> FileId {
        match self {
            Spans::File(file) | Spans::Part(file, _) | Spans::Embedded(Span { file, .. }) => file,
        }
    }
}

fn read_all(text: &str, spans: Spans, dialect: Dialect) -> Result<Vec<Value>, Error> {
    let documents = |range| Reader::new(text, range, spans, dialect).and_then(Reader::documents).map_err(|e| *e);
    if dialect != Dialect::Resource {
        return documents(0..text.len());
    }
    let ranges =
        split_documents(text).map_err(|error| Error { span: Span { file: spans.file(), ..error.span }, ..error })?;
    let mut values = Vec::with_capacity(ranges.len());
    for range in ranges {
        values.append(&mut documents(range)?);
    }
    Ok(values)
}

/// Whether a line of text, taken as a YAML 1.1 document, is valid and is not a string.
pub fn reads_as_another_type(text: &str) -> bool {
    let is_other = |tag| matches!(tag, Tag::Null | Tag::Bool | Tag::Int | Tag::Float);
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"./_-".contains(&byte);
    if text.starts_with(|first: char| first.is_ascii_alphanumeric()) && text.bytes().all(is_word) {
        return crate::resolve::parse_bool(text).is_some() || is_other(crate::resolve(text));
    }
    // Prose stays a string unless it has a key, or a comment that cuts it short.
    let is_prose = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.len() > "false".len()
        && text.ends_with(|last: char| last.is_ascii_graphic() && last != ':')
        && text.is_ascii()
        && ![": ", " #", "\t", "\r"].iter().any(|mark| text.contains(mark));
    let read = || read_first(text, FileId(0), Dialect::Manifest);
    !text.is_empty()
        && !is_prose
        && !text.contains('\n')
        && read().is_ok_and(|value| !value.is_scalar() || is_other(value.resolved_tag()))
}
