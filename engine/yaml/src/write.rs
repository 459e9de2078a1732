//! Values to text.
//!
//! kustomize prints a resource in five passes: go-yaml v3 writes the tree and reads it back as data, that becomes JSON,
//! and go-yaml v2 reads the JSON and writes it out. `datum` is the net effect of the first two passes on one scalar,
//! `json` is the third, and `print` does all five at once.

mod ahead;
pub(crate) mod analysis;
mod datum;
mod json;
mod order;
mod print;
mod reread;
pub(crate) mod text;

pub use self::ahead::print_halves;
pub(crate) use json::survives_json;
pub use json::{through_json, to_json, write_json_string};
pub(crate) use order::plainly_precedes;
pub(crate) use print::{MAX_COPIED_SCALAR, WIDTH, print_inside};
pub use print::{MAX_PRINTED, Placeholders, print, print_with};
pub use reread::{decode_as_json, reread_as_json, reread_string};
