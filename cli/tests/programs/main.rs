//! Tests that need real programs, servers or timing. One module for each subject.

mod common;
mod drawing;
mod edit;
mod generated;
mod parity;
mod process;
mod revision;
