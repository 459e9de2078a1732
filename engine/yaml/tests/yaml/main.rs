//! Tests of the crate's public functions.

#![allow(clippy::disallowed_methods, reason = "tests read their own settings")]

mod generated;
mod reading;
mod recorded;
mod rewriting;
mod writing;

use compose_yaml::{Dialect, Error, FileId, Value, print, read};

const FILE: FileId = FileId(1);

fn resource(text: &str) -> Result<Value, Error> {
    Ok(read(text, FILE, Dialect::Resource)?.remove(0))
}

fn printed(value: &Value) -> String {
    let mut out = String::new();
    print(value, &mut out).unwrap();
    out
}
