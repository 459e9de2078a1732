//! Finds the resources that a replacement's target selects, and writes a value to their fields.

use compose_yaml::Value;

use super::apply::{Reading, ShowInternal, is_field};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits::{self, Extent};
use crate::field::{self, FieldOptions, FieldPath, Location, aliased_labels};
use crate::outside::options::IfMissing;
use crate::resource::notes::FormerImages;
use crate::resource::{Copied, Portion, Resource};
use crate::step::copied_names::{Names, carried};
use crate::step::match_log::{Record, Sought};
use crate::step::resource_set::{Slot, Slots};
use crate::step::select::{Area, Selection};
use crate::step::{StepContext, about};
use crate::text::image;

#[derive(Debug)]
pub(crate) struct Target {
    pub select: Selection,
    pub reject: Vec<Selection>,
    pub paths: Vec<FieldPath>,
    pub options: FieldOptions,
    pub if_missing: IfMissing,
    pub internal_annotations: ShowInternal,
}

impl Target {
    /// Without a name, a target keeps to the nearest layer that holds the sources and has a match.
    pub(super) fn find(&self, context: &StepContext, home: usize) -> Result<Slots> {
        let first = if self.select.has_name() { 0 } else { home };
        let rings = self.select.area.rings(context, first..context.set.rings());
        let wanted = |resource: &Resource| {
            if !self.select.matches_metadata(resource)? {
                return Ok(false);
            }
            for reject in &self.reject {
                // kustomize takes a rejection's id and its labels as two reasons, either of which is enough.
                let by_id = reject.has_id() && reject.matches_any_id(resource);
                let by_area = !matches!(reject.area, Area::Unstated) && !reject.has_id() && !reject.has_metadata();
                let is_rejected = by_id || by_area || (reject.has_metadata() && reject.matches_metadata(resource)?);
                if is_rejected && reject.area.contains(context, resource) {
                    return Ok(false);
                }
            }
            Ok(self.select.matches_any_id(resource) && self.select.area.holds(context, resource))
        };
        Ok(context.nearest(rings, self.select.key(), wanted)?.1)
    }

    /// Notes for a check whether the selector matches anything, and which rejections were in play.
    pub(super) fn tally(&self, context: &mut StepContext, slots: &Slots) {
        if slots.is_empty() {
            let sought = || Some(Sought::Target { select: self.select.clone(), reject: self.reject.clone() });
            return context.unmatched(self.select.span, "this replacement's target", sought);
        }
        context.matched(self.select.span);
        for reject in self.reject.iter().filter(|reject| reject.has_id() || reject.has_metadata()) {
            context.log.add(Record::Rejection(Box::new(reject.clone())));
        }
    }

    /// A path from `$pod` passes over what has no pod spec, so it is a missing field only if that is all there is.
    pub(super) fn check_pod_specs(&self, context: &mut StepContext, slots: &Slots) -> Result<()> {
        let Some(path) = self.paths.iter().find(|path| path.starts_at_pod()) else { return Ok(()) };
        let mut resources = slots.iter().map(|slot| context.get(*slot));
        let has_one = resources.any(|it| !context.tools.config.paths_in(&it.id.gvk, &it.document, path).is_empty());
        if has_one || slots.is_empty() || self.if_missing == IfMissing::Skip {
            return Ok(());
        }
        let fault = Fault::new(Code::MissingField, path.span(), "none of this target's resources has a pod spec");
        context.pass_over(fault.hint("select a workload; `podSpecs` says where a custom kind has one"), || None)
    }

    pub(super) fn write(
        &self,
        context: &mut StepContext,
        slot: Slot,
        path: &FieldPath,
        reading: &Reading,
        names: &Names,
    ) -> Result<()> {
        let (old, build, author) = (context.get(slot), context.set.as_build(), context.author());
        let value = match reading.fields.as_slice() {
            [(source, ..)] if source.noted && !reading.value.is_scalar() => {
                carried(&reading.value, &source.identity, build.map(|_| &old.identity))
            }
            _ if reading.value.is_scalar() => reading.value.without_notes(),
            _ => reading.value.clone(),
        };
        let with_internal = self.internal_annotations.shown(context, old, path);
        let mut document = with_internal.as_ref().unwrap_or(&old.document).clone();
        let mark = |existing: &Value| names.mark(build, old, existing);
        // kustomize holds the source's own node, so an edit to it reaches the path's later fields.
        let source = match reading.fields.as_slice() {
            [(source, from, Portion::Whole)] if source.identity == old.identity && self.options.matching.is_none() => {
                Some(from).filter(|from| from.get(&old.document).is_some_and(|field| field.text() == value.text()))
            }
            _ => None,
        };
        let written = match field::write(&mut document, path, (&value, source), &self.options, &mark) {
            Ok(written) => written,
            Err(fault) if fault.code != Code::MissingField => return Err(about(old, fault)),
            Err(_) if self.if_missing == IfMissing::Skip => {
                return Ok(());
            }
            Err(fault) => {
                let id = old.id.clone();
                let skip = "to pass over such a resource, set `options: {ifMissing: skip}` in a composition or build \
                            with --missing-targets=skip";
                let fault = about(old, fault).hint(match self.options.matching {
                    Some(_) => skip.to_owned(),
                    None => format!("{skip}; to add the field, set `options: {{create: true}}`"),
                });
                return context.pass_over(fault, || Some(Sought::Field(id, path.clone())));
            }
        };
        let mut bytes = 0;
        for location in &written {
            let Some(new) = location.get_mut(&mut document) else { continue };
            let extent = Extent::of(new);
            limits::NESTING.check(location.0.len() as u64 + extent.height, path.span())?;
            bytes += extent.bytes;
            // An image that is copied whole, or whose tag alone is edited, is still the image that it was.
            if new.text() == reading.value.text() {
                *new = new.clone().with_note_of::<FormerImages>(&reading.value);
            }
            names.unmark(&old.identity, new, reading.name_of.as_ref(), path.span())?;
            let replaced = location.get(&old.document);
            if let Some(image) = replaced.filter(|replaced| self.has_only_retagged(replaced, new)) {
                *new = new.clone().with_note_of::<FormerImages>(image);
            }
            if let Some(aliased) = replaced.filter(|replaced| aliased_labels::is_aliased(replaced)) {
                *new = aliased_labels::inherit(aliased, new.clone());
                let new = new.clone();
                aliased_labels::follow(&mut document, aliased, &new);
            }
        }
        let mut resource = old.clone();
        let differs = |key| {
            document.at(&["metadata", key]).map(Value::text) != old.document.at(&["metadata", key]).map(Value::text)
        };
        // kustomize's replacements leave references behind, but a global step's renames are all followed.
        if build.is_some() && (differs("name") || differs("namespace")) {
            resource.remember_id(author);
        }
        resource.set_document(author, document);
        let version = resource.draft(author);
        version.noted |= build.is_some();
        version.has_copies |= !reading.fields.is_empty();
        if with_internal.is_some() {
            version.reread_internal();
        }
        for to in written {
            let holds_annotations = is_field(&to, &["metadata"]) || is_field(&to, &["metadata", "annotations"]);
            if holds_annotations && build.is_none() && with_internal.is_none() {
                let source = reading.fields.first().filter(|(_, from, _)| *from == to);
                version.past.take_from(source.map(|(source, ..)| &source.past));
            }
            let put = match Portion::picked_by(&self.options) {
                _ if path.leads_into_text(&to) => Portion::Within,
                Portion::Whole if reading.fields.len() > 1 => Portion::Within,
                put => put,
            };
            let copied = |(source, from, taken): &(Resource, Location, Portion)| Copied {
                to: to.clone(),
                put: put.clone(),
                taken: taken.clone(),
                is_global: build.is_some(),
                source: source.clone(),
                from: from.clone(),
                span: path.span(),
            };
            if version.copies.is_empty() {
                version.copies.reserve_exact(reading.fields.len());
            }
            version.copies.extend(reading.fields.iter().map(copied));
            if !reading.fields.is_empty() {
                version.watch_written(&to);
            }
        }
        context.put(slot, Some(resource));
        context.count_copy(bytes, path.span())
    }

    /// Whether `old` is an image with former references, and this target has left its name as it was.
    fn has_only_retagged(&self, old: &Value, new: &Value) -> bool {
        old.note::<FormerImages>().is_some_and(|former| !former.0.is_empty())
            && Portion::picked_by(&self.options) != Portion::Whole
            && image::split(old.text()).0 == image::split(new.text()).0
    }
}
