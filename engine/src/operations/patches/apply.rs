//! Finds a patch's targets, applies it, and updates the resource's past as kustomize does its internal annotations.

use compose_yaml::{Span, Style, Value};

use super::PatchOptions;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits::{self, Meter};
use crate::field::aliased_labels;
use crate::kubernetes::kinds::{Kinds, is_custom};
use crate::kubernetes::patch::place::SchemaPosition;
use crate::kubernetes::patch::{JsonPatch, MergeRules, merge, merge_as_intended};
use crate::resource::{Author, Id, Resource, annotations, internal_annotations, keep_metadata};
use crate::step::by_key::{ByKey, Manner};
use crate::step::match_log::{Change, Merge, Patched, Record};
use crate::step::resource_set::Slots;
use crate::step::select::Selection;
use crate::step::{Effect, StepContext, about};

#[derive(Debug)]
pub(crate) struct ApplyPatch {
    pub body: Body,
    /// Without one, a strategic merge patch names its own target.
    pub target: Option<Selection>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Body {
    Merge {
        patch: Value,
        options: PatchOptions,
        /// kustomize applies a patch with a `target`, or from `patchesStrategicMerge`, by way of a copy. In that its
        /// labels and annotations are strings, so a null sets the text `null` and deletes nothing.
        as_copy: bool,
        /// With none of them, the merge is kustomize's.
        rules: MergeRules,
    },
    Json {
        patch: JsonPatch,
        /// `patches` records the target's id as a former one; `patchesJson6902` does not.
        remembers_id: bool,
        /// Whether the patch is shown the internal annotations.
        sees_internal: bool,
    },
}

impl Effect for ApplyPatch {
    fn writes_by_key(&self) -> bool {
        true
    }

    fn apply(&self, context: &mut StepContext) -> Result<()> {
        let (author, is_checking) = (context.author(), context.is_checking());
        let slots = self.targets(context)?;
        if let Some(target) = &self.target {
            context.tally(target, &slots, "this patch's target");
        }
        let in_patch = |fault: Fault| fault.or_at(self.span).related(self.span, "the patch");
        match &self.body {
            Body::Json { patch, remembers_id, sees_internal } => {
                for slot in &slots {
                    let list = patch.one_list(&context.get(*slot).document).map(ByKey::appending);
                    let write = list.or_else(|| patch.one_key().map(|(field, key)| ByKey::one(&field, &key)));
                    context.before_write(*slot, write.filter(|_| !sees_internal));
                }
                let copied = Meter::new(limits::COPIED_BYTES, self.span);
                let apply = |resource: &mut Resource| {
                    if *remembers_id {
                        resource.remember_id(author);
                    }
                    apply_json(resource, author, patch, *sees_internal, &copied)
                };
                for slot in slots.iter().filter(|_| is_checking) {
                    let record = self.record(context.get(*slot), author, patch.as_value(), Change::Other);
                    context.log.add(record);
                }
                let outcome = context.update(&slots, &apply);
                context.count_copy(copied.used(), self.span)?;
                outcome.map_err(in_patch)
            }
            Body::Merge { patch, options, as_copy, rules } => {
                if replaces_all(patch) && !rules.obeys_directives {
                    context.log.add(Record::IdlePatch(self.span));
                }
                let copy = as_copy.then(|| if rules.obeys_directives { patch.clone() } else { copy_of(patch) });
                let is_for_custom = || slots.iter().any(|slot| is_custom(&context.get(*slot).id.gvk));
                let mut crds = Vec::new();
                if rules.merges_custom_lists && is_for_custom() {
                    context.end_writes();
                    crds = context.crds();
                }
                let is_by_key = !(options.allow_name_change || options.allow_kind_change || author.schema.is_custom());
                let kinds = Kinds { config: context.tools.config, crds: &crds };
                for slot in slots {
                    let target = context.get(slot);
                    let write = ByKey::of_data(target, patch, Manner::Merge(*rules)).or_else(|| {
                        (is_busy(target) && !is_logged(target)).then(|| ByKey::of_items(target, patch, *rules))?
                    });
                    context.before_write(slot, write.filter(|_| is_by_key));
                    let old = context.get(slot);
                    let patch = copy.as_ref().map_or_else(|| patch.clone(), |copy| with_api_version(copy, old));
                    let new = apply_merge(old, author, &patch, options, (*rules, kinds))
                        .map_err(|fault| in_patch(about(old, fault)))?;
                    let patched = is_checking.then(|| {
                        let change = match &new {
                            None => Change::Deleted,
                            Some(new) if new.has_drafts() => Change::Merged(old.document.clone(), new.document.clone()),
                            Some(_) => Change::Other,
                        };
                        self.record(old, author, patch.clone(), change)
                    });
                    if let Some(new) = new.as_ref().filter(|_| is_logged(old)) {
                        let (id, old, new) = (old.id.clone(), old.document.clone(), new.document.clone());
                        context.log.add(Record::Merge(Box::new(Merge {
                            id,
                            old,
                            patch,
                            new,
                            listed_at: self.span,
                            merges_lists: rules.merges_custom_lists,
                        })));
                    }
                    patched.into_iter().for_each(|record| context.log.add(record));
                    context.put(slot, new);
                }
                if *as_copy { context.check_distinct().map_err(in_patch) } else { Ok(()) }
            }
        }
    }
}

impl ApplyPatch {
    fn record(&self, target: &Resource, author: Author, patch: Value, change: Change) -> Record {
        let is_own = std::sync::Arc::ptr_eq(&target.by, author.stamp);
        let input = target.previous.as_ref().filter(|_| is_own).unwrap_or(target).clone();
        let rules = if let Body::Merge { rules, .. } = self.body { Some(rules) } else { None };
        Record::Patched(Box::new(Patched {
            input,
            by: author.stamp.clone(),
            change,
            patch,
            listed_at: self.span,
            rules,
        }))
    }

    fn targets(&self, context: &StepContext) -> Result<Slots> {
        let patch = match (&self.target, &self.body) {
            (Some(target), _) => return target.find(context),
            (None, Body::Merge { patch, .. }) => patch,
            (None, Body::Json { .. }) => return Ok(Slots::new()),
        };
        let id = Id::of(patch, context.author().schema, None);
        let slots = context.named(&id.name, |resource| resource.has_had(&id))?;
        let span = patch.at(&["metadata", "name"]).unwrap_or(patch).span();
        let fault = match slots.len() {
            1 => return Ok(slots),
            0 => {
                context.no_match(span, format!("this patch is for {id}, which does not exist"), &id.gvk.kind, &id.name)
            }
            _ => context.ambiguous(span, format!("the patch for {id}"), &slots),
        };
        Err(fault.related(self.span, "the patch is listed here"))
    }
}

/// Whether a step has written it often. Only then is it worth finding out which list a patch is for.
fn is_busy(resource: &Resource) -> bool {
    !resource.has_drafts()
}

/// Whether `check` is shown the documents before and after each merge. The group of a custom resource has a dot.
fn is_logged(resource: &Resource) -> bool {
    resource.id.gvk.group.contains('.')
}

fn apply_json(
    resource: &mut Resource,
    author: Author,
    patch: &JsonPatch,
    sees_internal: bool,
    copied: &Meter,
) -> Result<()> {
    let mut before = if sees_internal {
        resource.with_internal()
    } else {
        resource.draft(author).show_audit();
        resource.document.clone()
    };
    if let Some(parted) = resource.noted.then(|| aliased_labels::part(&before)).flatten() {
        before = parted;
    }
    let mut document = patch.apply(&before, copied)?;
    annotations::rewrite(&mut document);
    // kustomize puts back every annotation with this prefix, whatever the patch did to it.
    let old = before.at(&["metadata", "annotations"]).and_then(Value::as_map).unwrap_or_default();
    let internal = old.iter().filter(|entry| entry.name().starts_with(annotations::INTERNAL));
    annotations::add(&mut document, &Vec::from_iter(internal.cloned()));
    if !resource.past.is_kept() {
        annotations::drop_if_empty(&mut document);
    }
    resource.set_document(author, document);
    let version = resource.draft(author);
    version.reread_audit();
    if sees_internal {
        version.reread_internal()
    } else {
        version.adopt_internal()
    }
    Ok(())
}

fn copy_of(patch: &Value) -> Value {
    let mut copy = patch.clone();
    for field in ["labels", "annotations"] {
        annotations::set_strings(&mut copy, field, annotations::strings(patch, field));
    }
    copy
}

fn with_api_version(patch: &Value, target: &Resource) -> Value {
    let mut patch = patch.clone();
    let span = target.document.get("apiVersion").map_or(Span::NONE, Value::span);
    patch.set("apiVersion", Value::untagged(target.id.gvk.api_version(), span));
    patch
}

/// `None` if the patch deletes the resource.
fn apply_merge(
    old: &Resource,
    author: Author,
    patch: &Value,
    options: &PatchOptions,
    (rules, kinds): (MergeRules, Kinds),
) -> Result<Option<Resource>> {
    let mut resource = old.clone();
    if options.allow_name_change || options.allow_kind_change {
        resource.remember_id(author);
    }
    let written = patch.at(&["metadata", "annotations"]).and_then(Value::as_map).unwrap_or_default();
    let with_internal =
        written.iter().any(|entry| internal_annotations::named_in(entry.name())).then(|| resource.with_internal());
    let before = with_internal.as_ref().unwrap_or(&resource.document);
    let merged = match rules == MergeRules::default() {
        true => merge(author.schema, before, patch)?,
        false => merge_as_intended(SchemaPosition::root(author.schema, kinds, &old.id.gvk, rules), before, patch)?,
    };
    if replaces_all(patch) && !rules.obeys_directives {
        return Ok(Some(resource));
    }
    let Some(mut document) = merged.filter(|document| document.as_map().is_some_and(|entries| !entries.is_empty()))
    else {
        return Ok(None);
    };
    if resource.noted {
        aliased_labels::settle(&mut document);
    }
    let span_of = |path: &[&str]| old.document.at(path).map_or(Span::NONE, Value::span);
    if !options.allow_kind_change {
        let style = document.get("kind").map_or(Style::Plain, Value::style);
        document.set("kind", Value::untagged(old.id.gvk.kind.clone(), span_of(&["kind"])).with_style(style));
    }
    if !options.allow_name_change {
        keep_metadata(&mut document, "name", &old.id.name, &old.document);
    }
    keep_metadata(&mut document, "namespace", &old.id.namespace, &old.document);
    if discards_annotations(patch) && !rules.obeys_directives {
        resource.draft(author).past.forget();
    } else if resource.past.is_kept() && document.at(&["metadata", "annotations"]).is_none() {
        annotations::rewrite(&mut document);
    }
    resource.set_document(author, document);
    if with_internal.is_some() {
        resource.draft(author).reread_internal();
    }
    let past = &mut resource.draft(author).past;
    past.allowed_name_change |= options.allow_name_change;
    past.allowed_kind_change |= options.allow_kind_change;
    Ok(Some(resource))
}

/// kustomize works out the result of such a patch and then drops it, so the resource stays as it was.
fn replaces_all(patch: &Value) -> bool {
    patch.get("$patch").is_some_and(|directive| directive.text() == "replace")
}

/// Whether the patch removes all annotations, and in kustomize the resource's past with them.
fn discards_annotations(patch: &Value) -> bool {
    let discards = |value: &Value| {
        value.is_null() || value.get("$patch").is_some_and(|directive| matches!(directive.text(), "replace" | "delete"))
    };
    patch
        .get("metadata")
        .is_some_and(|metadata| discards(metadata) || metadata.get("annotations").is_some_and(discards))
}
