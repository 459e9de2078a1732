//! YAML as kustomize reads and prints it.
//!
//! The reader takes what go-yaml takes, which is laxer than YAML 1.2, and gives the span and style of every value. The
//! printer's output is kustomize's to the byte. `docs/architecture.md` says why no general crate would do.

mod content;
mod error;
mod layout;
mod lines;
mod number;
mod placeholder;
mod read;
pub mod rearrange;
mod resolve;
mod scan;
pub mod splice;
mod tight;
mod timestamp;
mod value;
mod word;
mod write;

pub use content::Content;
pub use error::{Error, ErrorKind};
pub use layout::{reprint, to_yaml};
pub use number::{float_as_string, general as general_float};
pub use placeholder::Quoted;
pub use read::{
    Dialect, LineComment, MAX_DEPTH, SchemaComment, Source, WrittenTag, decode, read, read_embedded, read_first,
    read_range, read_strict, read_verbatim, reads_as_another_type, split_documents,
};
pub use resolve::resolve;
pub use tight::push_tight;
pub use value::{Entry, FileId, Shape, Span, Style, Tag, Value};
pub use write::{
    MAX_PRINTED, Placeholders, decode_as_json, print, print_halves, print_with, reread_as_json, reread_string,
    through_json, to_json, write_json_string,
};

/// Runs the first job, and offers the second to another thread meanwhile. The first does the second's work if need be.
pub type Beside<'a> = &'a (dyn Fn(&mut dyn FnMut(), &(dyn Fn() + Sync)) + Sync);
