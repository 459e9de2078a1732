//! Algorithms on text and values. None reads a file, or knows what a step is.

pub(crate) mod content;
pub(crate) mod dotenv;
pub(crate) mod envsubst;
pub(crate) mod expansion;
pub(crate) mod generated;
pub(crate) mod hex;
pub(crate) mod image;
pub(crate) mod image_index;
pub(crate) mod label_selector;
pub(crate) mod pattern;
pub(crate) mod secret_signs;
pub(crate) mod template;
pub(crate) mod unpack;
