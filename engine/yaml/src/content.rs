//! The bytes of a file, which are checked for UTF-8 once however often parts of them are used as text.

use std::ops::Deref;

#[derive(Debug, PartialEq, Eq)]
pub struct Content(Result<String, Vec<u8>>);

impl Content {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Content {
        Content(String::from_utf8(bytes.into()).map_err(|error| error.into_bytes()))
    }

    /// `None` unless the bytes are UTF-8.
    pub fn text(&self) -> Option<&str> {
        self.0.as_deref().ok()
    }
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.as_ref().map_or_else(Vec::as_slice, String::as_bytes)
    }
}
