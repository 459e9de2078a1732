//! What a file holds: its bytes and its text. It is read once, however many steps ask.

use std::borrow::Cow;
use std::sync::Arc;

use compose_yaml::{Content, FileId, Span};

use super::display;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits;
use crate::outside::db::{Bytes, Db, File};

/// A file of this size is worth a thread of its own.
pub(crate) const LARGE_FILE: u64 = 32 << 10;

/// A file's bytes. Rerun when its revision rises; its readers rerun only if the bytes differ.
#[salsa::tracked]
pub(super) fn content(db: &dyn Db, file: File) -> Result<Bytes> {
    file.revision(db);
    uncached(db, file)
}

pub(super) fn uncached(db: &dyn Db, file: File) -> Result<Bytes> {
    let name = || format!("`{}`", display(db, file.path(db)));
    limits::FILE_BYTES.check(file.size(db), Span::NONE).map_err(|fault| fault.context(name()))?;
    let bytes = db.shared().world.read(file.path(db));
    bytes
        .map(|bytes| Arc::new(Content::new(bytes)))
        .map_err(|error| Fault::new(Code::Unreadable, Span::NONE, format!("{} cannot be read: {error}", name())))
}

pub(crate) fn bytes(db: &dyn Db, file: File) -> Result<&[u8]> {
    content(db, file).as_ref().map(|bytes| &bytes[..]).map_err(Fault::clone)
}

/// A file's text as it is today. Spans with the file's own id count in it, and any edit reruns the caller.
pub(crate) fn text(db: &dyn Db, file: File) -> Result<Cow<'_, str>> {
    decoded(bytes(db, file)?, file.id(db))
}

pub(super) fn decoded(bytes: &[u8], file: FileId) -> Result<Cow<'_, str>> {
    compose_yaml::decode(bytes).map_err(|mut error| {
        error.span.file = file;
        Fault::from(error).hint("save the file as UTF-8")
    })
}
