//! The fuzz targets that need only public functions. Each panics if a property does not hold.

mod builds;
mod edits;
mod mutate;
mod yaml;

pub use builds::builds;
pub use edits::edits;
pub use mutate::mutate;
pub use yaml::yaml;
