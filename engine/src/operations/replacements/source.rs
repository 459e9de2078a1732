//! Finds a replacement's source, and reads its field.

use compose_yaml::Span;

use super::apply::{Reading, ShowInternal, is_field};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::field::{self, FieldOptions, FieldPath, Location};
use crate::resource::Portion;
use crate::resource::notes::FormerImages;
use crate::step::copied_names::Names;
use crate::step::resource_set::{Key, Slot};
use crate::step::select::{Area, IdSelector};
use crate::step::{StepContext, about};

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub id: IdSelector,
    pub area: Area,
    pub path: FieldPath,
    pub options: FieldOptions,
    pub internal_annotations: ShowInternal,
    pub span: Span,
}

impl Source {
    /// The one resource, and the ring that it was found in. `only` and `except` limit what a step writes, so they
    /// choose among sources but do not hide them.
    pub(super) fn find(&self, context: &StepContext) -> Result<(usize, Slot)> {
        let key = match (self.id.name.as_str(), self.id.gvk.kind.as_str()) {
            ("", "") => Key::Any,
            ("", kind) => Key::Kind(kind),
            (name, _) => Key::Name(name),
        };
        for ring in self.area.rings(context, 0..context.set.rings()) {
            let mut slots = context.set.members(ring, key);
            slots.retain(|slot| self.id.selects(context.get(*slot)) && self.area.holds(context, context.get(*slot)));
            if slots.len() > 1 && slots.iter().any(|slot| context.may_change(*slot)) {
                slots.retain(|slot| context.may_change(*slot));
            }
            match slots[..] {
                [] => {}
                [slot] => return Ok((ring, slot)),
                _ => return Err(context.ambiguous(self.span, "this source", &slots)),
            }
        }
        let message =
            format!("this source matches no resource: {}", format!("{} {}", self.id.gvk, self.id.name).trim());
        Err(context.no_match(self.span, message, &self.id.gvk.kind, &self.id.name))
    }

    /// Comes before [`Source::read`].
    pub(super) fn before_read(&self, context: &mut StepContext, slot: Slot) {
        context.before_read(slot, self.first_keys());
    }

    pub(super) fn first_keys(&self) -> Option<(&str, &str)> {
        // A path that is read passes over spaces and empty parts.
        let is_exact = |key: &str| !key.is_empty() && key.trim() == key;
        self.path.first_keys().filter(|(field, key)| is_exact(field) && is_exact(key) && !self.path.starts_at_pod())
    }

    /// Reads the field at the source's path, or again where that led `before`.
    pub(super) fn read(
        &self,
        context: &StepContext,
        slot: Slot,
        before: Option<&Location>,
        names: &Names,
    ) -> Result<Reading> {
        let resource = context.as_source(slot, self.first_keys());
        let with_internal = self.internal_annotations.shown(context, resource, &self.path);
        let document = with_internal.as_ref().unwrap_or(&resource.document);
        let found = match before {
            Some(location) => context.keys.get(document, location).map(|field| (location.clone(), field)),
            None => match context.tools.config.paths_in(&resource.id.gvk, document, &self.path).first() {
                Some(path) => path.lookup(&context.keys, document).map_err(|fault| about(resource, fault))?,
                None => None,
            },
        };
        let Some((location, field)) = found.filter(|(_, value)| !value.holds_nothing()) else {
            let fault = Fault::new(
                Code::MissingField,
                self.path.span(),
                format!("the source {resource} has no `{}`", self.path),
            );
            let hint = "if an overlay adds the field, give this step `scope: global` in a composition";
            let fault = fault.related(resource.span(), "the resource");
            return Err(if context.is_global() { fault } else { fault.hint(hint) });
        };
        let (mut value, mut name_of) = (field.clone(), None);
        if let Some(build) = context.set.as_build() {
            name_of = Names::named_by(build, resource, field, is_field(&location, &["metadata", "name"]));
            let marked =
                name_of.map(|named| names.name_of(named, field)).or_else(|| names.mark(Some(build), resource, field));
            value = marked.map_or(value, |marked| marked.with_note_of::<FormerImages>(field));
        }
        let value = field::refine(&value, &self.options, self.span)?;
        Ok(Reading {
            value,
            fields: vec![(resource.clone(), location, Portion::picked_by(&self.options))],
            name_of: name_of.cloned(),
        })
    }
}
