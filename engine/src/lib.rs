//! Builds Kubernetes manifests from layers.

mod code;
mod diagnostic;

pub use code::CODES;
