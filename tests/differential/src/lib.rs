//! Seeded random layer trees, and a way to shrink one. The `differential` binary compares two tools on them.

mod generate;
mod shrink;
mod tree;

pub use generate::{generate, required_features};
pub use shrink::shrink;
pub use tree::Tree;
