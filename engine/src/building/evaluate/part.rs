//! Cuts a long list of nodes into parts. A query about each lets salsa pass over those that an edit has not reached.

use crate::building::lower::Node;
use crate::outside::db::Db;

/// With debug assertions it is small, so that the trees of the tests have parts.
const LENGTH: usize = if cfg!(debug_assertions) { 3 } else { 64 };

#[salsa::interned]
pub(super) struct Part<'db> {
    pub nodes: Vec<Node<'db>>,
}

/// The parts in order, and the few nodes that are left over.
pub(super) fn parts<'a, 'db>(
    db: &'db dyn Db,
    nodes: &'a [Node<'db>],
) -> (impl Iterator<Item = Part<'db>>, &'a [Node<'db>]) {
    let (parts, rest) = nodes.as_chunks::<LENGTH>();
    (parts.iter().map(move |nodes| Part::new(db, nodes.to_vec())), rest)
}
