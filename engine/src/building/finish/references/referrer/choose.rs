//! Which resource a reference means, by kustomize's rules.

use std::hash::BuildHasher;

use compose_yaml::Value;
use ecow::EcoString;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Reference, Referrer};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::building::finish::references::{Binding, Candidates, former};
use crate::kubernetes::Gvk;
use crate::kubernetes::field_spec::Field;
use crate::resource::notes::MovedSubject;
use crate::resource::{Id, Resource};

impl<'r> Referrer<'_, 'r> {
    /// The resource that an unbound reference means.
    pub(super) fn choose(&self, reference: &Reference, target: &Gvk, field: &Field) -> Result<Option<&'r Resource>> {
        let mut candidates = self.reachable(reference.name.text());
        if candidates.is_empty() {
            return Ok(None);
        }
        let (holder, binding) = (self.holder, self.directory.binding);
        let has_been = |resource: &Resource, gvk: &Gvk| {
            former(resource, binding).any(|(kind, _)| gvk.selects_as(&resource.id.gvk, kind))
        };
        candidates.retain(|resource| has_been(resource, target));
        if let Some(moved) = reference.namespace().filter(|namespace| namespace.note::<MovedSubject>().is_some()) {
            candidates.retain(|resource| resource.ids().any(|(.., namespace)| namespace == moved.text()));
            keep_best(&mut candidates, |resource| resource.id.namespace == moved.text());
        } else if let Some(namespace) = reference.namespace().map(Value::text) {
            // A namespace means where a resource began, unless none within reach began there.
            self.consulted.borrow_mut().everything = true;
            let began_here = self.directory.moves().get(namespace).is_some_and(|present| self.reaches_any(present));
            candidates.retain(|resource| {
                namespace == if began_here { resource.original().2 } else { resource.id.effective_namespace() }
            });
        }
        let role = |key| holder.document.at(&["roleRef", key]).map(Value::text);
        if let (true, Some(group), Some(kind)) = (field.path.ends_with("roleRef/name"), role("apiGroup"), role("kind"))
        {
            candidates.retain(|resource| has_been(resource, &Gvk::new(group, "", kind)));
        }
        for lenient in [true, false] {
            if candidates.len() > 1 {
                let alike = |own: &[EcoString], other: &[EcoString]| ends_alike(own, other, lenient);
                candidates.retain(|other| {
                    alike(&holder.past.prefixes, &other.past.prefixes)
                        && alike(&holder.past.suffixes, &other.past.suffixes)
                });
            }
        }
        self.only_one(reference, &field.path, &candidates)
    }

    /// The first candidate, if it makes no difference which is meant.
    pub(super) fn only_one(
        &self,
        reference: &Reference,
        path: &str,
        candidates: &[&'r Resource],
    ) -> Result<Option<&'r Resource>> {
        let binding = self.directory.binding;
        // Ahead of hashing, equal names may yet come apart.
        let agree = |a: &Resource, b: &Resource| {
            a.id.name == b.id.name
                && (reference.map.is_none() || a.id.namespace == b.id.namespace)
                && (binding == Binding::ByText || will_agree(a, b))
        };
        match candidates {
            [first, others @ ..] if !others.iter().all(|other| agree(first, other)) => {
                let message = format!("`{path}` could refer to {} resources", candidates.len());
                let fault = Fault::new(Code::Ambiguous, reference.name.span(), message);
                let fault = candidates
                    .iter()
                    .take(4)
                    .fold(fault, |fault, other| fault.related(other.span(), format!("now {other}")));
                let names: Vec<String> = candidates.iter().take(4).map(ToString::to_string).collect();
                Err(fault.hint(format!("write the present name of one: {}", names.join("; "))))
            }
            candidates => Ok(candidates.first().copied()),
        }
    }

    /// The resources that have had a name and that the holder may refer to, in order.
    fn reachable(&self, name: &str) -> Candidates<'r> {
        self.consulted.borrow_mut().names.push(FxBuildHasher.hash_one(name));
        let own = self.holder.id.effective_namespace();
        if self.directory.is_cluster_scoped(self.holder) {
            return self.directory.named(name).collect();
        }
        let is_reachable = |resource: &&Resource| {
            let id = &resource.id;
            let is_subject =
                id.gvk.kind == "ServiceAccount" && self.subject_namespaces.contains(&id.namespace.as_str());
            self.directory.is_cluster_scoped(resource) || id.effective_namespace() == own || is_subject
        };
        if !self.directory.is_crowded(name) {
            return self.directory.named(name).filter(is_reachable).collect();
        }
        let in_namespace = |namespace| self.directory.named_in(name, namespace);
        let namespaces: FxHashSet<&str> = self.namespaces().chain([Id::NO_NAMESPACE]).collect();
        let mut found: Candidates = namespaces.into_iter().flat_map(in_namespace).filter(is_reachable).collect();
        found.sort_by_key(|resource| std::ptr::from_ref(*resource));
        found
    }

    fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.subject_namespaces.iter().copied().chain([self.holder.id.effective_namespace()])
    }

    fn reaches_any(&self, namespaces: &FxHashSet<&str>) -> bool {
        self.directory.is_cluster_scoped(self.holder)
            || self.namespaces().chain([Id::NO_NAMESPACE]).any(|namespace| namespaces.contains(namespace))
    }
}

pub(super) fn keep_best<T: Ord>(found: &mut Candidates, score: impl Fn(&Resource) -> T) {
    let best = found.iter().map(|resource| score(resource)).max();
    found.retain(|resource| Some(score(resource)) == best);
}

/// Whether the shorter list of prefixes or suffixes ends the longer. An empty one ends another only if `lenient`.
fn ends_alike(a: &[EcoString], b: &[EcoString], lenient: bool) -> bool {
    if a.is_empty() || b.is_empty() { lenient || a.len() == b.len() } else { a.ends_with(b) || b.ends_with(a) }
}

fn will_agree(a: &Resource, b: &Resource) -> bool {
    let hash = |resource: &Resource| {
        resource.past.needs_hash.then(|| crate::text::generated::name_hash(&resource.document).ok())
    };
    hash(a) == hash(b)
}
