//! Sets local configuration aside and orders the rest. After an edit that renames nothing, the last answer still holds.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::metadata::is_local;
use super::sort::{Key, Order};
use crate::basics::diagnostic::Result;
use crate::basics::threads::Threads;
use crate::building::reuse::Overview;
use crate::resource::{Identity, Resource, check_distinct};

/// Indices into the resources.
pub(super) struct Arrangement {
    printed: Vec<usize>,
    local: Vec<usize>,
    positions: Arc<Positions>,
}

/// For each identity, where its resource is among the printed ones followed by the local ones. It is filled on first use.
pub(crate) type Positions = OnceLock<FxHashMap<Identity, u32>>;

/// The resources to print, and the local ones. `order` must be the same for as long as `last` is.
pub(super) fn arrange(
    threads: &Threads,
    order: &Order,
    resources: Arc<Vec<Resource>>,
    last: &Overview<Arrangement>,
) -> Result<(Vec<Resource>, Vec<Resource>, Arc<Positions>)> {
    let stays = |old: &Resource, new: &Resource| {
        (&old.id, &old.id.namespace, is_local(old)) == (&new.id, &new.id.namespace, is_local(new))
            && old.identities().eq(new.identities())
    };
    let arrangement = last.answer(&(), &resources, stays, || Arrangement::new(threads, order, &resources))?;
    let mut resources: Vec<_> = Arc::unwrap_or_clone(resources).into_iter().map(Some).collect();
    let mut pick = |places: &[usize]| places.iter().filter_map(|at| resources[*at].take()).collect();
    Ok((pick(&arrangement.printed), pick(&arrangement.local), arrangement.positions.clone()))
}

impl Arrangement {
    fn new(threads: &Threads, order: &Order, resources: &[Resource]) -> Result<Arrangement> {
        // Waiting for each resource's memory is most of the work, so that is done once, and on every core.
        let keys = threads.map(resources, |resource| (!is_local(resource)).then(|| Key::of(&resource.id)));
        let local = (0..).zip(&keys).filter(|(_, key)| key.is_none()).map(|(at, _)| at).collect();
        let printed: Vec<(usize, &Key)> = (0..).zip(&keys).filter_map(|(at, key)| Some((at, key.as_ref()?))).collect();
        if printed.iter().map(|(_, key)| key.hash).collect::<FxHashSet<_>>().len() < printed.len() {
            check_distinct(printed.iter().map(|(at, _)| &resources[*at]))?;
        }
        Ok(Arrangement { printed: order.sort(printed), local, positions: Arc::default() })
    }
}
