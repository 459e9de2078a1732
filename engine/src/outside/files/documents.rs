//! A YAML file's documents, which stay as they are when only its comments change.
//!
//! Every value holds its byte offsets, so a new comment would change them all and rerun every step. Instead, a file whose
//! new text reads as its old one did keeps the old one, and [`shift`] moves a span to today's text when it is reported. A
//! first build pays nothing for that. The text that is kept depends on the history of edits, but no result does.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use compose_yaml::{Beside, Dialect, FileId, Source, Span, Value};

use super::content::{content, decoded, uncached};
use super::shift::Shift;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits::Extent;
use crate::basics::threads::{LARGE_DOCUMENT, MANY_BYTES};
use crate::outside::db::{Bytes, Db, File, Reading};
use crate::text::unpack::unpack;

/// The text of a manifest, a configuration or a JSON patch, and the id for the spans that count in it.
pub(crate) fn manifest_text(db: &dyn Db, file: File) -> Result<(Cow<'_, str>, FileId)> {
    let bytes = manifest_bytes(db, file).as_ref().map_err(Fault::clone)?;
    Ok((decoded(bytes, file.id(db))?, file.id_for(db, Reading::Manifest)))
}

/// Rerun when the file's bytes change; its readers rerun only if its documents do.
#[salsa::tracked]
pub(crate) fn manifest_bytes(db: &dyn Db, file: File) -> Result<Bytes> {
    kept(db, file, Reading::Manifest, |shift, old, new| {
        // The earlier of a repeated key is in neither reading, but may be an error.
        let size = |text| compose_yaml::read_verbatim(text).ok().map(|written| Extent::of(&written).bytes);
        size(old) == size(new)
            && [Dialect::Manifest, Dialect::WrittenKeys].into_iter().all(|dialect| {
                let read = |text| compose_yaml::read(text, file.id(db), dialect);
                matches!((read(old), read(new)), (Ok(old), Ok(new)) if shift.explains(&old, &new))
            })
    })
}

/// The first document of a manifest or configuration, which is all that kustomize reads of one.
pub(crate) fn first_document(db: &dyn Db, file: File) -> Result<Value> {
    let (text, id) = manifest_text(db, file)?;
    Ok(compose_yaml::read_first(&text, id, Dialect::Manifest)?)
}

/// The first document that [`first_document`] leaves out, and that is not empty.
pub(crate) fn later_document(db: &dyn Db, file: File) -> Option<Value> {
    let (text, id) = manifest_text(db, file).ok()?;
    memchr::memmem::find(text.as_bytes(), b"\n---")?;
    let documents = compose_yaml::read(&text, id, Dialect::Manifest).ok()?;
    documents.into_iter().skip(1).find(|document| !document.is_null())
}

#[derive(Debug)]
struct Parsed {
    /// `None` if the file cannot be read.
    bytes: Option<Bytes>,
    documents: Result<Vec<Value>>,
}

impl PartialEq for Parsed {
    /// The documents follow from the bytes, which are quicker to compare.
    fn eq(&self, other: &Parsed) -> bool {
        self.bytes.is_some() && self.bytes == other.bytes
    }
}

/// The documents of a file of resources or patches.
pub(crate) fn parsed_file(db: &dyn Db, file: File) -> &Result<Vec<Value>> {
    &parsed(db, file).documents
}

/// [`parsed_file`] and [`lost_documents`], for the first to ask in an engine that will never be refreshed. Nothing is kept,
/// so the file is read again if another step needs it, or a message quotes it.
pub(crate) fn parsed_once(db: &dyn Db, file: File) -> Option<Result<(Vec<Value>, Option<Fault>)>> {
    let parse = |bytes| Ok((read_resources(db, file, &bytes)?, lost_among(&bytes, file.id(db))));
    (!file.is_parsed(db).swap(true, Ordering::Relaxed)).then(|| uncached(db, file).and_then(parse))
}

/// Rerun when the file's bytes change; its readers rerun only if its documents do.
#[salsa::tracked]
fn parsed(db: &dyn Db, file: File) -> Parsed {
    let read = |bytes: &Bytes| read_resources(db, file, bytes);
    let reread = |text: &str| read(&Arc::new(compose_yaml::Content::new(text)));
    let bytes = kept(db, file, Reading::Resources, |shift, old, new| match (reread(old), reread(new)) {
        (Ok(old), Ok(new)) => shift.explains(&old, &new),
        // A JSON patch is first tried as a resource, and fails.
        (Err(mut old), Err(new)) => {
            old.span = shift.span(old.span);
            old == new
        }
        _ => false,
    });
    match bytes {
        Ok(bytes) => Parsed { documents: read(&bytes), bytes: Some(bytes) },
        Err(fault) => Parsed { documents: Err(fault), bytes: None },
    }
}

fn read_resources(db: &dyn Db, file: File, bytes: &Bytes) -> Result<Vec<Value>> {
    let id = file.id_for(db, Reading::Resources);
    let Some(source) = Source::new(bytes, id) else {
        // This is UTF-16, or no text.
        return unpack(vec![compose_yaml::read_first(&decoded(bytes, file.id(db))?, id, Dialect::Resource)?]);
    };
    let text = source.text();
    let ranges = compose_yaml::split_documents(text)
        .map_err(|error| compose_yaml::Error { span: Span { file: id, ..error.span }, ..error })?;
    let threads = &db.shared().threads;
    let beside: Beside = &|own, offered| threads.beside(own, offered);
    let read = |range: &Range<usize>| {
        let is_halved = range.len() > LARGE_DOCUMENT && threads.outlasts_the_rest(range.len(), text.len());
        source.read(range.clone(), is_halved.then_some(beside))
    };
    let documents = threads.map_if(text.len() > MANY_BYTES, &ranges, read);
    unpack(documents.into_iter().collect::<Result<_, _>>()?)
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// A warning if [`parsed_file`] leaves documents out. kustomize does not see the `---` lines of a UTF-16 file, or of one
/// whose lines end in a carriage return alone. Rerun when the file's bytes change; its readers rerun only if the warning does.
#[salsa::tracked(returns(clone))]
pub(crate) fn lost_documents(db: &dyn Db, file: File) -> Option<Fault> {
    lost_among(content(db, file).as_ref().ok()?, file.id(db))
}

fn lost_among(bytes: &[u8], id: FileId) -> Option<Fault> {
    let (what, remedy) = match memchr::memchr2(b'\n', b'\r', bytes) {
        _ if is_utf16(bytes) => ("a UTF-16 file", "as UTF-8"),
        Some(end) if memchr::memchr(b'\n', &bytes[end..]).is_none() => ("a file with CR line ends", "with LF or CRLF"),
        _ => return None,
    };
    let documents = compose_yaml::read(&decoded(bytes, id).ok()?, id, Dialect::Manifest).ok()?;
    let second = documents.iter().filter(|document| !document.is_null()).nth(1)?;
    let message = format!("only the first document of {what} is read, as in kustomize");
    let start = Span { end: second.span().start, ..second.span() };
    Some(Fault::new(Code::LostDocuments, start, message).hint(format!("save the file {remedy}")))
}

/// The bytes that this reading took last time if `reads_alike` says that today's only move things, and else today's.
fn kept(
    db: &dyn Db,
    file: File,
    reading: Reading,
    reads_alike: impl FnOnce(&Shift, &str, &str) -> bool,
) -> Result<Bytes> {
    let new = content(db, file).as_ref().map_err(Fault::clone)?;
    let last = || file.last_read(db).lock();
    let old = last()[reading as usize].clone();
    let is_alike = |old: &Bytes| compared(old, new).is_some_and(|(shift, old, new)| reads_alike(&shift, old, new));
    let old = old.filter(|old| !Arc::ptr_eq(old, new)).filter(is_alike);
    Ok(last()[reading as usize].insert(old.unwrap_or_else(|| new.clone())).clone())
}

fn compared<'t>(old: &'t [u8], new: &'t [u8]) -> Option<(Shift, &'t str, &'t str)> {
    let (old, new) = (str::from_utf8(old).ok()?, str::from_utf8(new).ok()?);
    Some((Shift::between(old, new)?, old, new))
}

/// Whether only comments and empty lines seem to have come or gone since a file was last read as YAML.
pub(crate) fn has_only_moved(db: &dyn Db, file: File) -> bool {
    let old = file.last_read(db).lock().iter().flatten().next().cloned();
    old.is_some_and(|old| uncached(db, file).is_ok_and(|new| compared(&old, &new).is_some()))
}

/// What moves the spans that have this id to where they are in [`text`](super::text).
pub(crate) fn shift(db: &dyn Db, id: FileId) -> Shift {
    let find = || {
        let file = db.shared().file_with_id(id)?;
        let old = match Reading::of(id)? {
            Reading::Manifest => manifest_bytes(db, file).as_ref().ok()?,
            Reading::Resources => parsed(db, file).bytes.as_ref()?,
        };
        let new = content(db, file).as_ref().ok().filter(|new| *new != old)?;
        Some(compared(old, new)?.0)
    };
    find().unwrap_or_default()
}
