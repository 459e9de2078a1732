//! The one door to files, programs and servers, and the database that tracks what came through it.

pub(crate) mod db;
pub(crate) mod deployed;
pub(crate) mod files;
pub(crate) mod looks;
pub(crate) mod options;
pub(crate) mod program;
pub(crate) mod refresh;
pub(crate) mod remote;
pub(crate) mod secrets;
pub(crate) mod world;
