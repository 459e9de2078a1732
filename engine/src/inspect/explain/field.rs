//! Traces one field through a resource's versions, and each copy, var and reference on to its source.

use std::sync::Arc;

use compose_yaml::Value;
use rustc_hash::FxHashSet;

use super::inputs::{Shown, Trail};
use super::strings::Written;
use super::{Action, Expression, FieldHistory, ResourceName, Write, Writer};
use crate::building::finish::part;
use crate::building::lower::Layer;
use crate::building::provenance::secrets::Secrets;
use crate::building::provenance::vars::VarSources;
use crate::building::provenance::{self, Census, Origin, Tracker, changes};
use crate::field::{FieldPath, KeyIndex, Location, Segment, parse_embedded};
use crate::outside::db::Db;
use crate::resource::{Copied, Portion, Resource, Version};
use crate::step::var::Var;

pub(super) struct Tracer<'a, 'r> {
    db: &'a dyn Db,
    root: Layer<'a>,
    census: &'a Census<'r>,
    vars: VarSources<'a, 'r>,
    secrets: Option<Secrets>,
    /// The sources whose histories have been given. Without this, copies of copies could double at each remove.
    given: FxHashSet<(String, *const Version, Address)>,
    depth: usize,
}

/// Where a field is in a resource.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub location: Location,
    /// Set if `location` is a string, and the field is in the YAML or JSON that it holds.
    pub in_text: Option<InText>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct InText {
    /// The only form that is shown, since the other has names from the text, which may be a secret.
    pub asked: FieldPath,
    pub followed: FieldPath,
}

/// The field in one version.
struct Sighting<'r> {
    version: &'r Resource,
    location: Location,
    /// What is at `location`.
    whole: Option<&'r Value>,
    /// That, or the field in its text.
    value: Option<Value>,
}

impl<'a, 'r> Tracer<'a, 'r> {
    const DEEPEST: usize = 32;

    pub fn new(
        db: &'a dyn Db,
        root: Layer<'a>,
        census: &'a Census<'r>,
        vars: &'a [Arc<Var>],
        secrets: Option<Secrets>,
    ) -> Self {
        Tracer { db, root, census, vars: VarSources::new(census, vars), secrets, given: FxHashSet::default(), depth: 0 }
    }

    /// The history up to `last`, which lies below `imports`, of the field that its version `known` has at `address`.
    pub fn trace(&mut self, imports: &str, last: &'r Resource, known: &'r Resource, address: Address) -> FieldHistory {
        let (resource, mut path) = (ResourceName::of(&last.id), changes::path(&address.location, &known.document));
        path.extend(address.in_text.iter().flat_map(|in_text| [".", in_text.asked.as_str()]));
        let mut history = FieldHistory { resource, path, writes: Vec::new() };
        if self.depth == Self::DEEPEST
            || !self.given.insert((imports.to_owned(), std::ptr::from_ref(&**last), address.clone()))
        {
            return history;
        }
        let sightings = sightings(last, known, &address);
        let is_secret = |secrets: &Secrets| {
            let present = sightings.iter().filter(|seen| seen.whole.is_some());
            secrets.hold_any(imports, last, present.map(|seen| (seen.version, &seen.location)))
        };
        let is_masked = self.secrets.as_ref().is_some_and(is_secret);
        let mut before = None;
        self.depth += 1;
        for seen in &sightings {
            history.writes.extend(self.write(imports, last, before, seen, address.in_text.as_ref(), is_masked));
            before = Some(seen);
        }
        self.depth -= 1;
        history
    }

    /// `None` if the version's step left the field alone.
    fn write(
        &mut self,
        imports: &str,
        last: &Resource,
        before: Option<&Sighting<'r>>,
        seen: &Sighting<'r>,
        in_text: Option<&InText>,
        is_masked: bool,
    ) -> Option<Write> {
        let (version, value) = (seen.version, seen.value.as_ref());
        let (old, old_whole) = before.map_or((None, None), |before| (before.value.as_ref(), before.whole));
        let imports = format!("{imports}{}", provenance::imports(last, version));
        let copies = copies(&imports, seen, in_text);
        let is_restated = |(old, new): (&Value, &Value)| {
            new.is_scalar() && !provenance::is_finishing(version) && new.span() != old.span()
        };
        let is_written = match (old, value) {
            (Some(old), Some(new)) if old.same_content(new) => match copies.is_empty() {
                true => old_whole.zip(seen.whole).is_some_and(is_restated),
                // A copy to another part of the same text leaves this one alone.
                false => in_text.is_none() || copies.iter().any(|(.., from)| from.in_text.is_some()),
            },
            (old, new) => old.is_some() || new.is_some(),
        };
        if !is_written {
            return None;
        }
        let mut span = provenance::written_at(version, old_whole, seen.whole);
        let (action, origins) = match (version.by.operation, old.zip(value)) {
            _ if value.is_none() => (Action::Remove, Vec::new()),
            (part::HASH, Some(_)) => (Action::Hash, Vec::new()),
            (part::REFERENCES, Some((old, new))) => {
                (Action::Reference, Vec::from_iter(self.referent(version, old, new).map(whole_field)))
            }
            (part::VARS, Some((old, _))) => (Action::Var, self.vars.of(old).into_iter().map(whole_field).collect()),
            _ if copies.is_empty() => (Action::Set, Vec::new()),
            _ => {
                let is_here = |copied: &&Copied| copied.to.0.iter().zip(&seen.location.0).all(|(a, b)| a == b);
                span = version.copies.iter().rfind(is_here).map_or(span, |copied| copied.span);
                (Action::Copy, copies)
            }
        };
        let json = |value: &Value| {
            compose_yaml::to_json(value).unwrap_or_else(|_| serde_json::json!(value.text()).to_string())
        };
        let trace = |(imports, source, from): Source<'r>| self.trace(&imports, source, source, from);
        let sources = origins.into_iter().map(trace).collect();
        let step = format!("{imports}{}", version.by.path);
        let expressions = (action == Action::Set).then(|| self.expressions(&step, old_whole, seen, is_masked));
        Some(Write {
            expressions: expressions.flatten().unwrap_or_default(),
            by: Writer::new(self.db, step, version, span),
            action,
            value: value.filter(|_| !is_masked).map(json),
            is_masked: is_masked && value.is_some(),
            sources,
        })
    }

    /// Those behind the scalars that the step wrote, in or at the field.
    fn expressions(
        &self,
        step: &str,
        old: Option<&Value>,
        seen: &Sighting,
        is_masked: bool,
    ) -> Option<Vec<Expression>> {
        let shown = match self.secrets {
            None => Shown::All,
            Some(_) if is_masked => Shown::Nothing,
            Some(_) => Shown::AllButSecrets,
        };
        let trail = Trail::to(self.db, self.root, step, shown)?;
        let mut written = Vec::new();
        Location::each_scalar(seen.whole?, &mut |inner, scalar| {
            let before = old.and_then(|old| inner.get(old));
            if !before.is_some_and(|before| before.span() == scalar.span() && before.same_content(scalar)) {
                let location = Location([&seen.location.0[..], &inner.0].concat());
                written.extend(Written::at(&seen.version.document, &location));
            }
        });
        Some(trail.behind(&written))
    }

    /// The name that a reference followed, if only one resource within its reach went from the old name to the new.
    fn referent(&self, holder: &Resource, old: &Value, new: &Value) -> Option<Origin<'r>> {
        let (old, new) = (old.as_scalar()?, new.as_scalar()?);
        let is_reachable = |other: &&Resource| {
            holder.id.cluster_scoped
                || other.id.cluster_scoped
                || other.id.effective_namespace() == holder.id.effective_namespace()
        };
        let mut renamed = self.census.all().filter(is_reachable).filter_map(|last| {
            let version = last.history().find(|version| version.id.name == new)?;
            version.history().any(|earlier| earlier.id.name == old).then_some((last, version))
        });
        let (last, version) = renamed.next().filter(|_| renamed.next().is_none())?;
        let name = Location(["metadata", "name"].map(|key| Segment::Key(key.into())).into());
        Some((provenance::imports(last, version).to_owned(), version, name))
    }
}

impl Address {
    /// The field, given what is at its location.
    fn field_of(&self, whole: &Value) -> Option<Value> {
        let Some(in_text) = &self.in_text else { return Some(whole.clone()) };
        let held = parse_embedded(whole.as_scalar()?)?;
        in_text.followed.locate(&held).ok()?.get(&held).cloned()
    }
}

/// As an [`Origin`], but the field may be in a string.
type Source<'r> = (String, &'r Resource, Address);

fn whole_field((imports, version, location): Origin<'_>) -> Source<'_> {
    (imports, version, Address { location, in_text: None })
}

/// The field in every version, oldest first. Those after `known` lack it, or have it under another name.
fn sightings<'r>(last: &'r Resource, known: &'r Resource, address: &Address) -> Vec<Sighting<'r>> {
    let follow = |versions: &mut dyn Iterator<Item = &'r Resource>| {
        let mut tracker = Tracker::new(known, address.location.clone());
        let sighting = |version| {
            let whole = tracker.advance(&KeyIndex::default(), version);
            let value = whole.and_then(|whole| address.field_of(whole));
            Sighting { version, location: tracker.location.clone(), whole, value }
        };
        versions.map(sighting).collect::<Vec<_>>()
    };
    let later: Vec<&Resource> = last.history().take_while(|version| !version.is_same_version(known)).collect();
    follow(&mut known.history()).into_iter().rev().chain(follow(&mut later.into_iter().rev())).collect()
}

/// What the version's step copied to the field, to a part of it, or to something around it.
fn copies<'r>(imports: &str, seen: &Sighting<'r>, in_text: Option<&InText>) -> Vec<Source<'r>> {
    let origins = seen.version.copies.iter().filter(|_| seen.value.is_some()).filter_map(|copied| {
        let mut from = copied.from.clone();
        match seen.location.0.strip_prefix(copied.to.0.as_slice()) {
            Some(rest) if copied.put == Portion::Whole => from.0.extend_from_slice(rest),
            None if !copied.to.0.starts_with(&seen.location.0) => return None,
            _ => {}
        }
        let is_whole = copied.put == Portion::Whole && copied.taken == Portion::Whole;
        let from = Address { location: from, in_text: in_text.filter(|_| is_whole).cloned() };
        Some((imports.to_owned(), &copied.source, from))
    });
    origins.collect()
}
