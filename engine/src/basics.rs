//! What every other tier needs: faults as data, the limits on a build, and threads.

pub(crate) mod chunked;
pub(crate) mod code;
pub(crate) mod compared;
pub(crate) mod diagnostic;
pub(crate) mod go;
pub(crate) mod limits;
pub(crate) mod threads;
pub(crate) mod timings;
