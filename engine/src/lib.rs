//! Builds Kubernetes manifests from layers.

mod code;
mod diagnostic;
mod expansion;
mod field;
mod generated;
mod image;
mod label_selector;
mod patch;
mod pattern;
mod schema;
mod template;

pub use code::CODES;
