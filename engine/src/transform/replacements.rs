//! `replacements`: finds a value, and writes it to fields of the selected resources.

use compose_yaml::{Span, Value};
use ecow::EcoString;

use super::Canvas;
use super::canvas::about;
use super::copied_names::{Names, carried};
use super::pool::{Key, Slot, Slots};
use super::probe::{Sought, rejects};
use super::select::{Area, Selection};
use crate::code::Code;
use crate::diagnostic::{Fault, Result};
use crate::field::{self, FieldOptions, FieldPath, Location, Place};
use crate::image;
use crate::kubernetes::Gvk;
use crate::limits::{self, Extent};
use crate::options::IfMissing;
use crate::resource::notes::{self, FormerImages};
use crate::resource::{Copied, Portion, Resource, books};
use crate::template::Template;
use crate::twins;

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

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub gvk: Gvk,
    pub name: EcoString,
    pub namespace: EcoString,
    pub area: Area,
    pub path: FieldPath,
    pub options: FieldOptions,
    pub books: Books,
    pub span: Span,
}

/// Which field paths are shown a resource's internal annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Books {
    /// Those that name one of them.
    IfNamed,
    /// Also those that end at `metadata` or `metadata.annotations`, as in a kustomization.
    IfEnclosed,
}

impl Books {
    fn shown(self, canvas: &Canvas, resource: &Resource, path: &FieldPath) -> Option<Value> {
        let encloses =
            || self == Books::IfEnclosed && (path.is(&["metadata"]) || path.is(&["metadata", "annotations"]));
        (!canvas.is_global() && (books::named_in(path.as_str()) || encloses())).then(|| resource.with_books())
    }
}

#[derive(Debug)]
pub(crate) struct Target {
    pub select: Selection,
    pub reject: Vec<Selection>,
    pub paths: Vec<FieldPath>,
    pub options: FieldOptions,
    pub if_missing: IfMissing,
    pub books: Books,
}

/// A value that is ready to be written.
struct Reading {
    value: Value,
    /// Each source as it was read, with the field and how much of it.
    fields: Vec<(Resource, Location, Portion)>,
    /// In a global step, the resource whose name the whole value is.
    name_of: Option<Resource>,
}

impl Replacement {
    pub(super) fn apply(&self, canvas: &mut Canvas) -> Result<()> {
        let names = Names::new();
        if let Some((source, fault)) = canvas.probe().and_then(|_| self.missing_source(canvas, &names)) {
            return canvas.pass_over(fault, || Some(Sought::Source(source.clone())));
        }
        let found = self.sources().map(|source| source.find(canvas)).collect::<Result<Vec<_>>>()?;
        let home = found.iter().map(|(ring, _)| *ring).max().unwrap_or_default();
        let mut reading = self.read(canvas, &found, &names)?;
        for target in &self.targets {
            let slots = target.find(canvas, home)?;
            target.tally(canvas, &slots);
            for slot in slots {
                for path in &target.paths {
                    target.write(canvas, slot, path, &reading, &names)?;
                    // kustomize holds the source's own node, so later targets see what an earlier one did to it.
                    if let Supply::Field(source) = &self.supply
                        && source.options.delimiter.is_empty()
                        && found[0].1 == slot
                        && let [(_, location, _)] = reading.fields.as_slice()
                        && let Ok(again) = source.read(canvas, slot, Some(location), &names)
                    {
                        reading = again;
                    }
                }
            }
        }
        Ok(())
    }

    fn missing_source(&self, canvas: &Canvas, names: &Names) -> Option<(&Source, Fault)> {
        self.sources().find_map(|source| {
            let fault = source.find(canvas).and_then(|(_, slot)| source.read(canvas, slot, None, names)).err()?;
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

    fn read(&self, canvas: &Canvas, found: &[(usize, Slot)], names: &Names) -> Result<Reading> {
        let read = self.sources().zip(found).map(|(source, (_, slot))| source.read(canvas, *slot, None, names));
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

impl Source {
    /// The one resource, and the ring that it was found in. `only` and `except` limit what a step writes, so they
    /// choose among sources but do not hide them.
    fn find(&self, canvas: &Canvas) -> Result<(usize, Slot)> {
        let key = match (self.name.as_str(), self.gvk.kind.as_str()) {
            ("", "") => Key::Any,
            ("", kind) => Key::Kind(kind),
            (name, _) => Key::Name(name),
        };
        for ring in self.area.rings(canvas, 0..canvas.pool.rings()) {
            let mut slots = canvas.pool.members(ring, key);
            slots.retain(|slot| self.selects(canvas.get(*slot)) && self.area.holds(canvas, canvas.get(*slot)));
            if slots.len() > 1 && slots.iter().any(|slot| canvas.may_change(*slot)) {
                slots.retain(|slot| canvas.may_change(*slot));
            }
            match slots[..] {
                [] => {}
                [slot] => return Ok((ring, slot)),
                _ => return Err(canvas.ambiguous(self.span, "this source", &slots)),
            }
        }
        let message = format!("this source matches no resource: {}", format!("{} {}", self.gvk, self.name).trim());
        Err(canvas.no_match(self.span, message, &self.gvk.kind, &self.name))
    }

    /// kustomize does not know here that a kind is cluster-scoped, so such a resource is in `default`.
    pub(super) fn selects(&self, resource: &Resource) -> bool {
        let id = &resource.id;
        let present =
            (id.gvk.kind.as_str(), id.name.as_str(), if id.namespace.is_empty() { "default" } else { &id.namespace });
        std::iter::once(present).chain(resource.ids().skip(1)).any(|(kind, name, namespace)| {
            (self.name.is_empty() || self.name == name)
                && (self.namespace.is_empty() || self.namespace == namespace)
                && self.gvk.selects_as(&id.gvk, kind)
        })
    }

    /// Reads the field at the source's path, or again where that led `before`.
    fn read(&self, canvas: &Canvas, slot: Slot, before: Option<&Location>, names: &Names) -> Result<Reading> {
        let resource = canvas.get(slot);
        let with_books = self.books.shown(canvas, resource, &self.path);
        let document = with_books.as_ref().unwrap_or(&resource.document);
        let found = match before {
            Some(location) => location.get(document).map(|field| (location.clone(), field)),
            None => self.path.lookup(document).map_err(|fault| about(resource, fault))?,
        };
        let is_empty = |value: &Value| {
            value.is_null()
                || value.as_map().is_some_and(<[_]>::is_empty)
                || value.as_list().is_some_and(<[_]>::is_empty)
        };
        let Some((location, field)) = found.filter(|(_, value)| !is_empty(value)) else {
            let fault = Fault::new(
                Code::MissingField,
                self.path.span(),
                format!("the source {resource} has no `{}`", self.path),
            );
            let hint = "if an overlay adds the field, give this step `scope: global` in a composition";
            let fault = fault.related(resource.span(), "the resource");
            return Err(if canvas.is_global() { fault } else { fault.hint(hint) });
        };
        let (mut value, mut name_of) = (field.clone(), None);
        if let Some(build) = canvas.pool.as_build() {
            name_of = Names::named_by(build, resource, field, is_field(&location, &["metadata", "name"]));
            let marked =
                name_of.map(|named| names.name_of(named, field)).or_else(|| names.mark(Some(build), resource, field));
            value = marked.unwrap_or(value);
        }
        let value = field::refine(&value, &self.options, self.span)?;
        Ok(Reading {
            value,
            fields: vec![(resource.clone(), location, Portion::picked_by(&self.options))],
            name_of: name_of.cloned(),
        })
    }
}

impl Target {
    /// Without a name, a target keeps to the nearest layer that holds the sources and has a match.
    fn find(&self, canvas: &Canvas, home: usize) -> Result<Slots> {
        let first = if self.select.has_name() { 0 } else { home };
        let rings = self.select.area.rings(canvas, first..canvas.pool.rings());
        let wanted = |resource: &Resource| {
            if !self.select.matches_metadata(resource)? {
                return Ok(false);
            }
            for reject in &self.reject {
                // kustomize takes a rejection's id and its labels as two reasons, either of which is enough.
                let by_id = reject.has_id() && reject.matches_any_id(resource);
                let by_area = !matches!(reject.area, Area::Unstated) && !reject.has_id() && !reject.has_metadata();
                let is_rejected = by_id || by_area || (reject.has_metadata() && reject.matches_metadata(resource)?);
                if is_rejected && reject.area.contains(canvas, resource) {
                    return Ok(false);
                }
            }
            Ok(self.select.matches_any_id(resource) && self.select.area.holds(canvas, resource))
        };
        Ok(canvas.nearest(rings, self.select.key(), wanted)?.1)
    }

    /// Notes for a check whether the selector, and each rejection, matches anything.
    fn tally(&self, canvas: &mut Canvas, slots: &Slots) {
        if slots.is_empty() {
            let sought = || Some(Sought::Target { select: self.select.clone(), reject: self.reject.clone() });
            return canvas.unmatched(self.select.span, "this replacement's target", sought);
        }
        canvas.matched(self.select.span);
        let reject = if canvas.probe().is_some() { self.reject.as_slice() } else { &[] };
        for reject in reject.iter().filter(|reject| reject.has_id() || reject.has_metadata()) {
            let key = if reject.has_metadata() { Key::Any } else { reject.key() };
            match canvas.pool.members(canvas.outermost(), key).iter().any(|slot| rejects(reject, canvas.get(*slot))) {
                true => canvas.matched(reject.span),
                false => canvas.unmatched(reject.span, "this `reject` entry", || None),
            }
        }
    }

    fn write(&self, canvas: &mut Canvas, slot: Slot, path: &FieldPath, reading: &Reading, names: &Names) -> Result<()> {
        let (old, build, author) = (canvas.get(slot), canvas.pool.as_build(), canvas.author());
        let value = match reading.fields.as_slice() {
            [(source, ..)] if source.noted && !reading.value.is_scalar() => {
                carried(&reading.value, &source.identity, build.map(|_| &old.identity))
            }
            _ if reading.value.is_scalar() => reading.value.without_note(),
            _ => reading.value.clone(),
        };
        let with_books = self.books.shown(canvas, old, path);
        let mut document = with_books.as_ref().unwrap_or(&old.document).clone();
        let mark = |existing: &Value| names.mark(build, old, existing);
        let written = match field::write(&mut document, path, &value, &self.options, &mark) {
            Ok(written) => written,
            Err(fault) if fault.code != Code::MissingField => return Err(about(old, fault)),
            Err(_) if self.if_missing == IfMissing::Skip => {
                return Ok(());
            }
            Err(fault) => {
                let id = old.id.clone();
                let fault = about(old, fault).hint(
                    "to pass over such a resource, set `options: {ifMissing: skip}` in a composition or build with \
                     --missing-targets=skip; to add the field, set `options: {create: true}`",
                );
                return canvas.pass_over(fault, || Some(Sought::Field(id, path.clone())));
            }
        };
        let overwrites_source = |(source, from, _): &(Resource, Location, Portion)| {
            source.identity == old.identity
                && written.split_last().is_some_and(|(_, earlier)| earlier.contains(from))
                && from.get(&old.document).is_some_and(|field| field.text() == value.text())
                && from.get(&document).is_some_and(|field| field.text() != value.text())
        };
        if !self.options.delimiter.is_empty() && reading.fields.iter().any(overwrites_source) {
            let message = format!("`{path}` changes the replacement's own source, and then further fields");
            let fault = Fault::new(Code::Unsupported, path.span(), message);
            return Err(
                about(old, fault).hint("kustomize copies the changed source to those; list the fields one by one")
            );
        }
        let mut bytes = 0;
        for location in &written {
            let Some(new) = location.get_mut(&mut document) else { continue };
            let extent = Extent::of(new);
            limits::NESTING.check(location.0.len() as u64 + extent.height, path.span())?;
            bytes += extent.bytes;
            names.unmark(&old.identity, new, reading.name_of.as_ref(), path.span())?;
            if let Some(former) = reading.value.note::<FormerImages>().filter(|_| new.text() == value.text()) {
                *new = new.clone().with_note(FormerImages(former.0.clone()));
            }
            // An image whose tag alone is edited is still the image that it was.
            if let Some(image) =
                location.get(&old.document).filter(|_| Portion::picked_by(&self.options) != Portion::Whole)
                && let former = notes::former_images(image)
                && !former.is_empty()
                && image::split(image.text()).0 == image::split(new.text()).0
            {
                *new = notes::with_former_images(new.clone(), former);
            }
            if let Some(twin) = location.get(&old.document).filter(|replaced| twins::is_twin(replaced)) {
                // A note that says where a suffix goes matters more than staying a twin.
                let new = if build.is_some() { new.clone() } else { twins::inherit(twin, new.clone()) };
                location.get_mut(&mut document).into_iter().for_each(|field| field.clone_from(&new));
                twins::follow(&mut document, twin, &new);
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
        if with_books.is_some() {
            version.reread_books();
        }
        for to in written {
            let holds_annotations = is_field(&to, &["metadata"]) || is_field(&to, &["metadata", "annotations"]);
            if holds_annotations && build.is_none() && with_books.is_none() {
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
            version.copies.extend(reading.fields.iter().map(copied));
        }
        canvas.put(slot, Some(resource));
        canvas.count_copy(bytes, path.span())
    }
}

fn is_field(location: &Location, keys: &[&str]) -> bool {
    location.0.len() == keys.len()
        && location.0.iter().zip(keys).all(|(place, key)| matches!(place, Place::Key(k) if k == key))
}
