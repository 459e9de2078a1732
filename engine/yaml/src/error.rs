//! What can go wrong when reading or printing. A message never quotes a scalar's value, which may be a secret.

use std::fmt;

use crate::Span;

/// A fault and the bytes that caused it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    pub span: Span,
    pub message: String,
    pub kind: ErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The text is not YAML that kustomize reads.
    Syntax,
    /// The text is too large or too deep, or its aliases expand too far.
    Limit,
    /// The value has no JSON form, so kustomize cannot print it.
    Unprintable,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, span: Span, message: impl Into<String>) -> Error {
        Error { span, message: message.into(), kind }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
