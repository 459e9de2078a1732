//! Absorbs generated resources by kustomize's create, merge and replace rules, and gives their names a hash.

use compose_yaml::{Entry, Span, Value};
use ecow::{EcoVec, eco_format};

use super::by_key::{ByKey, Manner};
use super::resource_set::Key;
use super::{Effect, StepContext};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::resource::notes::Bound;
use crate::resource::{Audit, Author, Behavior, Resource, annotations, keep_metadata};
use crate::text::generated::{merge_content, merge_data, name_hash};

#[derive(Debug)]
pub(crate) struct Generated {
    pub document: Value,
    pub behavior: Behavior,
    pub needs_hash: bool,
    pub span: Span,
}

/// Adds resources, or merges them into those that are there.
#[derive(Debug)]
pub(crate) struct Generate(pub Vec<Generated>);

impl Effect for Generate {
    fn apply(&self, context: &mut StepContext) -> Result<()> {
        self.0.iter().try_for_each(|generated| generated.absorb(context))
    }
}

impl Generated {
    fn absorb(&self, context: &mut StepContext) -> Result<()> {
        let author = context.author();
        let mut new = context.create(self.document.clone());
        let version = new.draft(author);
        annotations::rewrite(&mut version.document);
        if self.needs_hash {
            version.want_hash();
        }
        version.past.is_generated = true;
        version.past.audit = context.credit.clone().map(Audit::starting_at);
        if self.behavior != Behavior::Unspecified {
            version.past.behavior = self.behavior;
        }
        let behavior =
            if version.past.behavior == Behavior::Unspecified { Behavior::Create } else { version.past.behavior };
        let rings = if behavior == Behavior::Create { 1 } else { context.set.rings() };
        let (_, found) = context.nearest(0..rings, Key::Name(&new.id.name), |old| Ok(old.has_had(&new.id)))?;
        match (found.as_slice(), behavior) {
            ([], Behavior::Create) => {
                new.draft(author).show_audit();
                context.add(new);
            }
            ([], _) => {
                let message = format!("there is no {new} to merge into or replace");
                return Err(context.no_match(self.span, message, &new.id.gvk.kind, &new.id.name));
            }
            (&[slot], Behavior::Create) => {
                return Err(Fault::new(Code::DuplicateResource, self.span, format!("{new} already exists"))
                    .related(context.get(slot).span(), "the existing one")
                    .hint("add `behavior: merge` or `behavior: replace`"));
            }
            (&[slot], _) => {
                let write = ByKey::of_data(context.get(slot), &self.document, Manner::Generate);
                context.before_write(slot, write.filter(|_| behavior == Behavior::Merge));
                if behavior != Behavior::Replace {
                    check_keys(context.get(slot)).map_err(|fault| fault.related(self.span, "the generator"))?;
                }
                let absorbed = absorb(context.get(slot).clone(), &new, behavior, author)?;
                context.put(slot, Some(absorbed));
            }
            (several, _) => return Err(context.ambiguous(self.span, &new, several)),
        }
        Ok(())
    }
}

/// kustomize cannot carry an empty key over.
fn check_keys(old: &Resource) -> Result<()> {
    let mut entries =
        ["data", "binaryData"].into_iter().filter_map(|field| old.document.get(field)?.as_map()).flatten();
    entries.find(|entry| entry.name().is_empty()).map_or(Ok(()), |entry| {
        Err(Fault::new(
            Code::InvalidGenerator,
            entry.key.span(),
            format!("{old} has an empty key, and cannot be merged into"),
        ))
    })
}

/// The old resource with the new one's content. It keeps its name and past, and its labels unless the new one has them.
fn absorb(mut old: Resource, new: &Resource, behavior: Behavior, author: Author) -> Result<Resource> {
    let mut document = new.document.clone();
    for field in ["labels", "annotations"] {
        let own = annotations::strings(&new.document, field);
        let inherited = annotations::strings(&old.document, field).into_iter();
        let inherited = inherited.filter(|entry| own.iter().all(|other| other.name() != entry.name()));
        let entries: EcoVec<Entry> = inherited.chain(own.iter().cloned()).collect();
        annotations::set_strings(&mut document, field, entries);
    }
    if old.past.is_kept() {
        annotations::rewrite(&mut document);
    }
    keep_metadata(&mut document, "name", &old.id.name, &old.document);
    keep_metadata(&mut document, "namespace", &old.id.namespace, &old.document);
    match behavior {
        Behavior::Merge => merge_data(&mut document, &old.document),
        Behavior::MergeContent => merge_content(&mut document, &old.document)?,
        _ => {}
    }
    old.set_document(author, document);
    let past = &mut old.draft(author).past;
    past.needs_hash &= new.past.needs_hash;
    past.is_from_chart |= new.past.is_from_chart;
    if let (Some(audit), Some(newer), Behavior::Replace) = (&mut past.audit, &new.past.audit, behavior) {
        std::sync::Arc::make_mut(audit).origin = newer.origin.clone();
    }
    Ok(old)
}

/// Ends the name with a hash of the content, if the resource wants one.
pub(crate) fn add_hash(resource: &mut Resource, author: Author) -> Result<()> {
    if !resource.past.needs_hash {
        return Ok(());
    }
    let mut as_written =
        |value: &Value| value.note::<Bound>().map(|bound| value.with_text(bound.written.clone(), value.span()));
    let unbound = resource.noted.then(|| resource.document.map_noted(&mut as_written)).flatten();
    let name = eco_format!("{}-{}", resource.id.name, name_hash(unbound.as_ref().unwrap_or(&resource.document))?);
    let old = resource.document.clone();
    resource.remember_id(author);
    resource.edit(author, |document| keep_metadata(document, "name", &name, &old));
    Ok(())
}
