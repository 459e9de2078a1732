//! Which resource a reference from the catalogue means. A wrong rename is worse than none, so the kind, group and
//! namespace beside the name must all fit, and a resource that still has the name counts as much as one that had it.

use std::hash::BuildHasher;

use ecow::EcoString;
use rustc_hash::FxBuildHasher;

use super::choose::keep_best;
use super::{Reference, Referrer};
use crate::basics::diagnostic::Result;
use crate::building::finish::references::{Candidates, Directory};
use crate::field::edit::Trail;
use crate::kubernetes::kinds::Kinds;
use crate::kubernetes::reference::Meaning;
use crate::kubernetes::{Gvk, reference};
use crate::resource::notes::Bound;
use crate::resource::{Author, Id, Resource};

/// A name that a field spec may lead to as well. Renaming it twice could turn `app-cfg` into `app-app-cfg`.
pub(super) struct Claim {
    trail: Trail,
    /// If it has not been followed: the kind written beside it, for which a field spec may still try.
    open_to: Option<EcoString>,
}

impl Claim {
    pub fn bars(&self, reference: &Reference, target: &Gvk) -> bool {
        self.open_to.as_ref() != Some(&target.kind) && self.trail == reference.trail_of_name()
    }
}

impl Referrer<'_, '_> {
    /// A field of an unexpected shape is passed over: another version of the kind may have it so.
    pub(super) fn follow_custom(
        &self,
        resource: &mut Resource,
        author: Author,
        rule: &reference::Reference,
        claims: &mut Vec<Claim>,
    ) -> Result<()> {
        let mut edits = Vec::new();
        for (map, trail) in rule.holders(&resource.document) {
            let Some((at, value)) = map.position(&rule.key).zip(map.get(&rule.key)) else { continue };
            let (meaning, items) = (rule.meaning(map), value.as_list());
            let names = items.unwrap_or(std::slice::from_ref(value)).iter().enumerate();
            for (index, name) in names.filter(|(_, name)| name.is_scalar() && !name.is_null()) {
                let below = [at as u32].into_iter().chain(items.map(|_| index as u32));
                let reference = match meaning.namespace.filter(|_| items.is_none()) {
                    Some(_) => Reference { name, map: Some(map), trail: trail.clone() },
                    None => Reference { name, map: None, trail: trail.iter().copied().chain(below).collect() },
                };
                let trail = reference.trail_of_name();
                if claims.iter().any(|claim| claim.trail == trail && claim.open_to.is_none()) {
                    continue;
                }
                let found = candidates(self.directory, self.holder, name.text(), &meaning);
                let mut consulted = self.consulted.borrow_mut();
                consulted.names.push(FxBuildHasher.hash_one(name.text()));
                consulted.everything |= !found.is_empty();
                drop(consulted);
                self.rewrite(&reference, &|| self.only_one(&reference, &rule.path, &found), &mut edits)?;
                if !found.is_empty() || name.note::<Bound>().is_some() {
                    claims.push(Claim { trail, open_to: None });
                } else if let Some(kind) = map.get("kind").filter(|_| rule.key == "name") {
                    claims.push(Claim { trail, open_to: Some(kind.shared_text()) });
                }
            }
        }
        self.write(resource, author, Vec::new(), edits);
        Ok(())
    }
}

/// The resources that fit best. There are none unless one that fits has been renamed or moved.
fn candidates<'r>(directory: &Directory<'r>, holder: &Resource, name: &str, meaning: &Meaning) -> Candidates<'r> {
    let own = match directory.namespace_of(holder) {
        Id::NO_NAMESPACE => Kinds::controller_namespace(&holder.id.gvk).unwrap_or(Id::NO_NAMESPACE),
        own => own,
    };
    let namespace = meaning.namespace.unwrap_or(own);
    let places = [namespace, Id::NO_NAMESPACE];
    let is_there = |resource: &Resource| places.contains(&directory.namespace_of(resource));
    let was_there = |resource: &Resource| meaning.namespace.is_some() && resource.ids().any(|id| id.2 == namespace);
    let mut found: Candidates = match directory.is_crowded(name) && meaning.namespace.is_none() {
        true => places.into_iter().flat_map(|place| directory.named_in(name, place)).collect(),
        false => directory.named(name).filter(|resource| is_there(resource) || was_there(resource)).collect(),
    };
    found.retain(|resource| meaning.fits(&resource.id.gvk));
    if found.is_empty() {
        return found;
    }
    let present = places.into_iter().flat_map(|place| directory.now_named(name, place));
    found.extend(present.filter(|it| meaning.fits(&it.id.gvk)));
    // A layer that is imported twice means its own copy.
    keep_best(&mut found, |resource| {
        let steps = resource.identity.route.split('/').zip(holder.identity.route.split('/'));
        steps.take_while(|(a, b)| a == b).count()
    });
    keep_best(&mut found, |resource| is_there(resource));
    keep_best(&mut found, |resource| {
        (&resource.past.prefixes, &resource.past.suffixes) == (&holder.past.prefixes, &holder.past.suffixes)
    });
    keep_best(&mut found, |resource| resource.id.name == name);
    found
}
