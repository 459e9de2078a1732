//! Hands the suffixes of hashed names on to what a build with global steps has bound to them or copied from them.

use compose_yaml::Value;
use rustc_hash::FxHashMap;

use super::{Stage, part};
use crate::basics::diagnostic::Result;
use crate::resource::notes::{Bound, CopiedNames};
use crate::resource::{Identity, Resource};

/// Gives bound references and copied names the suffixes that hashing has added. The two lists correspond.
pub(super) fn add(stage: &Stage, before: &[Resource], hashed: &[Resource]) -> Result<Vec<Resource>> {
    let renamed = before.iter().zip(hashed).filter(|(before, after)| before.id.name != after.id.name);
    let suffixes: FxHashMap<&Identity, &str> = renamed
        .filter_map(|(before, after)| Some((after, after.id.name.strip_prefix(before.id.name.as_str())?)))
        .flat_map(|(resource, suffix)| resource.identities().map(move |identity| (identity, suffix)))
        .collect();
    let with_suffixes = |holder: &Resource, value: &Value| {
        let bound = value.note::<Bound>().map(|bound| (value.text().len(), &bound.to));
        let copied = value.note::<CopiedNames>().into_iter().flat_map(|copied| copied.ends_in(value).iter().rev());
        let mut text: Option<String> = None;
        for (end, pointer) in bound.into_iter().chain(copied.map(|(end, pointer)| (*end, pointer))) {
            if let Some(suffix) = suffixes.get(&pointer.resolve(&holder.identity)) {
                text.get_or_insert_with(|| value.text().to_owned()).insert_str(end, suffix);
            }
        }
        text
    };
    // The names that hold a copy of a generated one, and so change here too.
    let derived: FxHashMap<&Identity, String> = (hashed.iter().filter(|resource| resource.noted))
        .filter_map(|resource| Some((resource, with_suffixes(resource, resource.document.at(&["metadata", "name"])?)?)))
        .flat_map(|(resource, name)| resource.identities().map(move |identity| (identity, name.clone())))
        .collect();
    stage.each(part::REFERENCES, hashed, |resource, author| {
        let mut complete = |value: &Value| {
            let name = value.note::<Bound>().and_then(|bound| derived.get(&bound.to.resolve(&resource.identity)));
            let text = name.cloned().or_else(|| with_suffixes(resource, value))?;
            Some(value.with_text(text, value.span()))
        };
        if let Some(document) = resource.noted.then(|| resource.document.map_noted(&mut complete)).flatten() {
            resource.set_document(author, document);
        }
        Ok(())
    })
}
