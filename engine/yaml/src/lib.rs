//! YAML as kustomize reads and prints it.
//!
//! The reader is our own for three reasons. It must take what go-yaml takes, and real repositories rely on go-yaml
//! being laxer than YAML 1.2, for instance about the indentation of flow collections; `saphyr-parser` refuses those.
//! Diagnostics need the span and style of every value, which `serde_yaml` does not give. And reading is most of a
//! large build's time: the general parsers that we measured, `saphyr-parser` and `libyaml-safer`, manage 60 to 150 MB/s
//! on large CRDs. The tests hold this reader to `saphyr-parser` wherever the two dialects agree.
//!
//! The printer is our own because its output must be kustomize's to the byte.

mod error;
mod layout;
mod number;
mod read;
mod resolve;
mod scan;
mod timestamp;
mod value;
mod write;

pub use error::{Error, ErrorKind};
pub use layout::{reprint, to_yaml};
pub use number::float_as_string;
pub use read::{
    Dialect, LineComment, MAX_ALIAS_EXPANSION, MAX_DEPTH, SchemaComment, decode, read, read_embedded, read_first,
    read_range, read_strict, read_verbatim, split_documents,
};
pub use resolve::resolve;
pub use value::{Entry, FileId, Shape, Span, Style, Tag, Value};
pub use write::{MAX_PRINTED, print, reread_as_json, reread_string, through_json, to_json, write_json_string};
