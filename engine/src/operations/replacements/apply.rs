//! Finds a value, and writes it to fields of the selected resources.

use compose_yaml::{Span, Value};
use ecow::EcoString;

use super::source::Source;
use super::target::Target;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits;
use crate::field::{FieldPath, Location, Segment};
use crate::resource::{Portion, Resource, internal_annotations};
use crate::step::by_key::ByKey;
use crate::step::copied_names::Names;
use crate::step::match_log::Sought;
use crate::step::resource_set::Slot;
use crate::step::select::check_pairs;
use crate::step::{Effect, StepContext, about};
use crate::text::template::Template;

#[derive(Debug)]
pub(crate) struct Replacement {
    pub supply: Supply,
    pub targets: Vec<Target>,
}

/// Where the value comes from.
#[derive(Debug)]
pub(crate) enum Supply {
    Literal(Value),
    Field(Box<Source>),
    Template { template: Template, sources: Vec<(EcoString, Source)>, span: Span },
}

/// Which field paths are shown a resource's internal annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShowInternal {
    /// Those that name one of them.
    IfNamed,
    /// Also those that end at `metadata` or `metadata.annotations`, as in a kustomization.
    IfEnclosed,
}

impl ShowInternal {
    pub(super) fn shown(self, context: &StepContext, resource: &Resource, path: &FieldPath) -> Option<Value> {
        let encloses =
            || self == ShowInternal::IfEnclosed && (path.is(&["metadata"]) || path.is(&["metadata", "annotations"]));
        (!context.is_global() && (internal_annotations::named_in(path.as_str()) || encloses()))
            .then(|| resource.with_internal())
    }
}

/// A value that is ready to be written.
pub(super) struct Reading {
    pub value: Value,
    /// Each source as it was read, with the field and how much of it.
    pub fields: Vec<(Resource, Location, Portion)>,
    /// In a global step, the resource whose name the whole value is.
    pub name_of: Option<Resource>,
}

/// The replacements of one step, in order.
#[derive(Debug)]
pub(crate) struct CopyValues(pub Vec<Replacement>);

impl Effect for CopyValues {
    fn apply(&self, context: &mut StepContext) -> Result<()> {
        // kustomize reads every resource's labels for each target.
        let has_targets = self.0.iter().any(|replacement| !replacement.targets.is_empty());
        if !context.is_global() && has_targets && !context.set.has_readable_labels() {
            for resource in context.all().iter().map(|slot| context.get(*slot)) {
                check_pairs(&resource.document, "labels").map_err(|fault| about(resource, fault))?;
            }
        }
        self.0.iter().try_for_each(|replacement| replacement.apply(context))
    }
}

impl Replacement {
    fn apply(&self, context: &mut StepContext) -> Result<()> {
        let names = Names::new();
        if context.is_checking() {
            for source in self.sources() {
                source.find(context).into_iter().for_each(|(_, slot)| source.before_read(context, slot));
            }
        }
        if let Some((source, fault)) = context.is_checking().then(|| self.missing_source(context, &names)).flatten() {
            return context.pass_over(fault, || Some(Sought::Source(source.id.clone(), source.path.clone())));
        }
        let found = self.sources().map(|source| source.find(context)).collect::<Result<Vec<_>>>()?;
        self.sources().zip(&found).for_each(|(source, (_, slot))| source.before_read(context, *slot));
        let home = found.iter().map(|(ring, _)| *ring).max().unwrap_or_default();
        let mut reading = self.read(context, &found, &names)?;
        for (((read, field, _), (_, slot)), source) in reading.fields.iter_mut().zip(&found).zip(self.sources()) {
            if let Some(watched) = context.get(*slot).watched_by(context.author().stamp, field) {
                context.set.put(*slot, Some(watched));
                *read = context.as_source(*slot, source.first_keys()).cut_down_to(std::slice::from_ref(field));
            }
        }
        for target in &self.targets {
            let slots = target.find(context, home)?;
            target.tally(context, &slots);
            if target.paths.iter().any(FieldPath::starts_at_pod) {
                context.end_writes();
            }
            target.check_pod_specs(context, &slots)?;
            for slot in slots {
                for path in &target.paths {
                    let keys = path.first_keys().filter(|_| !path.starts_at_pod());
                    context.before_write(slot, keys.map(|(field, key)| ByKey::one(field, key)));
                    let resource = context.get(slot);
                    for path in context.tools.config.paths_in(&resource.id.gvk, &resource.document, path) {
                        target.write(context, slot, &path, &reading, &names)?;
                    }
                    // kustomize holds the source's own node, so later targets see what an earlier one did to it.
                    if let Supply::Field(source) = &self.supply
                        && source.options.delimiter.is_empty()
                        && found[0].1 == slot
                        && let [(_, location, _)] = reading.fields.as_slice()
                    {
                        source.before_read(context, slot);
                        reading = source.read(context, slot, Some(location), &names).unwrap_or(reading);
                    }
                }
            }
        }
        Ok(())
    }

    fn missing_source(&self, context: &StepContext, names: &Names) -> Option<(&Source, Fault)> {
        self.sources().find_map(|source| {
            let fault = source.find(context).and_then(|(_, slot)| source.read(context, slot, None, names)).err()?;
            matches!(fault.code, Code::NoMatch | Code::MissingField).then_some((source, fault))
        })
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        let (one, named) = match &self.supply {
            Supply::Literal(_) => (None, [].as_slice()),
            Supply::Field(source) => (Some(&**source), [].as_slice()),
            Supply::Template { sources, .. } => (None, sources.as_slice()),
        };
        one.into_iter().chain(named.iter().map(|(_, source)| source))
    }

    fn read(&self, context: &StepContext, found: &[(usize, Slot)], names: &Names) -> Result<Reading> {
        let read = self.sources().zip(found).map(|(source, (_, slot))| source.read(context, *slot, None, names));
        let mut readings = read.collect::<Result<Vec<_>>>()?;
        let value = match &self.supply {
            Supply::Field(_) => return Ok(readings.swap_remove(0)),
            Supply::Literal(value) => value.clone(),
            Supply::Template { template, sources, span } => {
                if let Some(((name, source), _)) =
                    sources.iter().zip(&readings).find(|(_, read)| !read.value.is_scalar())
                {
                    let message = format!("the source `{name}` is a map or list, which cannot stand in a template");
                    return Err(Fault::new(Code::FieldType, source.span, message));
                }
                let text_of = |name: &str| {
                    let index = sources.iter().position(|(known, _)| known == name);
                    index.map_or("", |index| readings[index].value.text())
                };
                limits::COPIED_BYTES.check(template.names().map(|name| text_of(name).len() as u64).sum(), *span)?;
                Value::string(template.render(text_of), *span)
            }
        };
        Ok(Reading { value, fields: readings.into_iter().flat_map(|reading| reading.fields).collect(), name_of: None })
    }
}

pub(super) fn is_field(location: &Location, keys: &[&str]) -> bool {
    location.0.len() == keys.len()
        && location.0.iter().zip(keys).all(|(place, key)| matches!(place, Segment::Key(k) if k == key))
}
