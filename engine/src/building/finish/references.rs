//! Name references: a field that holds a former name of a resource is given its present one.

mod directory;
mod referrer;

use std::convert::Infallible;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use self::directory::{Directory, Names};
use super::{Stage, part};
use crate::basics::diagnostic::Result;
use crate::building::reuse::{Kept, Overview, Reuse, first_fault};
use crate::kubernetes::Gvk;
use crate::kubernetes::config::Config;
use crate::kubernetes::field_spec::Field;
use crate::kubernetes::kinds::{CRD, Kinds};
use crate::kubernetes::reference::Reference;
use crate::resource::{Author, Resource};
use crate::step::about;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    /// As kustomize does it, after hashing: by the text alone, which a later field spec may then match again.
    ByText,
    /// Ahead of hashing: a reference is noted with its resource, and from then on follows it.
    ForGood,
    /// At a sealed import's boundary, afterwards: so is one that holds a present name, lest it follow a namesake outside.
    AtSeal,
}

type Candidates<'r> = SmallVec<[&'r Resource; 2]>;

/// The references that resources of one type hold.
struct Rules {
    by_field_spec: Vec<(Gvk, Field)>,
    from_catalogue: Vec<Reference>,
}

/// What the last following of references by text has left for the next.
#[derive(Debug, Default)]
pub(super) struct Followed {
    /// Each resource afterwards, and what that depended on.
    resources: Reuse<(Resource, Consulted), Config>,
    names: Overview<Names, Config>,
    list: Kept<Arc<Vec<Resource>>>,
}

impl Followed {
    pub fn off() -> Followed {
        Followed { resources: Reuse::off(), names: Overview::off(), list: Kept::off() }
    }
}

/// What following one resource's references has asked of the other resources.
#[derive(Clone, Default)]
pub(super) struct Consulted {
    /// The hashes of the names that were looked up.
    names: SmallVec<[u64; 4]>,
    /// Whether it asked something that any resource could change.
    everything: bool,
}

/// Binds references ahead of hashing.
pub(super) fn bind(stage: &Stage, resources: &[Resource]) -> Result<Vec<Resource>> {
    follow_all(stage, resources, Binding::ForGood)
}

/// Settles what [`bind`] has left, as the importer of a sealed layer is to find it.
pub(crate) fn seal(stage: &Stage, resources: &[Resource]) -> Result<Vec<Resource>> {
    follow_all(stage, resources, Binding::AtSeal)
}

/// Follows references by their text, after hashing.
pub(super) fn rename(stage: &Stage, resources: Arc<Vec<Resource>>, last: &Followed) -> Result<Arc<Vec<Resource>>> {
    if last.resources.is_off() {
        return rename_once(stage, Arc::unwrap_or_clone(resources)).map(Arc::new);
    }
    let resources = resources.as_slice();
    let compute = |indices| {
        let index = || Ok::<_, Infallible>(Names::new(&stage.config, resources, Binding::ByText));
        let Ok(names) = last.names.answer(&stage.config, resources, Names::are_same_by_text, index);
        follow(stage, &Directory::new(resources, &names), indices, |_, followed| followed)
    };
    let is_stale = |changed: Vec<Resource>| {
        let names = changed.iter().flat_map(|resource| former(resource, Binding::ByText));
        let names: FxHashSet<u64> = names.map(|(_, name)| FxBuildHasher.hash_one(name)).collect();
        let scopes_may_differ = stage.config.knows_more() && changed.iter().any(|resource| resource.id.gvk.kind == CRD);
        move |(_, asked): &(Resource, Consulted)| {
            scopes_may_differ || asked.everything || asked.names.iter().any(|name| names.contains(name))
        }
    };
    let answers = last.resources.answers_unless(&stage.config, resources, is_stale, compute).map_err(first_fault)?;
    Ok(last.list.list(answers.len(), answers.iter().map(|(resource, _)| resource)))
}

/// Works in batches, so that the versions that one has replaced make room for the next one's.
fn rename_once(stage: &Stage, mut resources: Vec<Resource>) -> Result<Vec<Resource>> {
    const LEAST_BATCH: usize = if cfg!(debug_assertions) { 2 } else { 16 << 10 };
    let (names, count) = (Names::new(&stage.config, &resources, Binding::ByText), resources.len());
    let (batch, mut renamed) = (LEAST_BATCH.max(count / 8), Vec::new());
    for start in (0..count).step_by(batch) {
        let indices = (start..count.min(start + batch)).collect();
        // A resource's own name can be a reference, and the other resources must still find it as it was.
        let followed = follow(stage, &Directory::new(&resources, &names), indices, |old, (new, _)| {
            (!old.is_same_version(&new)).then(|| (old.id.describes(&new.document), new))
        });
        let mut replaced = Vec::new();
        for (index, new) in (start..).zip(followed) {
            match new? {
                None => {}
                Some((true, new)) => replaced.push(Some(std::mem::replace(&mut resources[index], new))),
                Some((false, new)) => renamed.push((index, new)),
            }
        }
        stage.threads.map_mut(&mut replaced, |old| *old = None);
    }
    renamed.into_iter().for_each(|(index, new)| resources[index] = new);
    Ok(resources)
}

fn follow_all(stage: &Stage, resources: &[Resource], binding: Binding) -> Result<Vec<Resource>> {
    let names = Names::new(&stage.config, resources, binding);
    let all = (0..resources.len()).collect();
    follow(stage, &Directory::new(resources, &names), all, |_, (resource, _)| resource).into_iter().collect()
}

/// Follows the references of the resources at `indices`. `keep` is given each as it was, and as it is afterwards.
fn follow<T: Send>(
    stage: &Stage,
    directory: &Directory,
    indices: Vec<usize>,
    keep: fn(&Resource, (Resource, Consulted)) -> T,
) -> Vec<Result<T>> {
    let stamp = stage.stamp(part::REFERENCES);
    let author = Author { stamp: &stamp, schema: stage.schema };
    let (config, resources) = (&stage.config, directory.resources);
    let kinds = Kinds { config, crds: directory.crds() };
    let rules: Vec<OnceLock<Rules>> = (0..directory.types()).map(|_| OnceLock::new()).collect();
    stage.threads.map(&indices, |index| {
        let holder = &resources[*index];
        let rules = rules[directory.type_at(*index)].get_or_init(|| Rules {
            by_field_spec: config.references_from(&holder.id.gvk, holder.original().0),
            from_catalogue: kinds.references(&holder.id.gvk),
        });
        let followed = referrer::follow_all(directory, holder, author, rules);
        followed.map(|followed| keep(holder, followed)).map_err(|fault| about(holder, fault))
    })
}

/// The kinds and names that references may know a resource by.
fn former(resource: &Resource, binding: Binding) -> impl Iterator<Item = (&str, &str)> {
    resource.ids().skip(usize::from(!includes_present_name(resource, binding))).map(|(kind, name, _)| (kind, name))
}

/// A name that is about to be hashed counts as one that the resource has left behind.
fn includes_present_name(resource: &Resource, binding: Binding) -> bool {
    binding == Binding::AtSeal || (binding == Binding::ForGood && resource.past.needs_hash)
}
