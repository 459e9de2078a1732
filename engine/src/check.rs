//! Finds what is probably a mistake in a build that succeeds.

mod stale;

pub(crate) use self::stale::stale_copies;
