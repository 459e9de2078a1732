//! Decides which fields hold secrets: a Secret's data, and every field that copies or vars join to it, in either
//! direction and at any remove. That goes by where values flowed, never by their text, which would give them away. A field
//! that a secret parameter has reached counts as a Secret's data does.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use compose_yaml::{Span, Value};
use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::vars::VarSources;
use super::{Census, changes, item_key};
use crate::building::finish::{Finished, part};
use crate::building::provenance;
use crate::field::{Location, Segment};
use crate::outside::secrets::SecretValues;
use crate::resource::{Identity, Resource, Version};
use crate::step::var::Var;
use crate::text::secret_signs::{is_metadata_key, is_secret_kind, may_be_data};

/// A scalar of the output that holds a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SecretField {
    /// Its resource's index in [`Build::documents`](crate::Build::documents).
    pub document: usize,
    /// The keys that lead to it. An item of a list goes by its `name`, or is the empty string.
    pub path: Vec<String>,
}

/// The secret fields outside Secrets.
pub(crate) struct Secrets(FxHashMap<Identity, BTreeMap<Address, ()>>);

/// A location that outlasts reordering: an item of a list goes by its name, and those without one are all alike.
type Address = Vec<EcoString>;

#[derive(Clone)]
struct Spot {
    resource: Identity,
    address: Address,
    is_secret_data: bool,
}

/// What the spots of one resource have in common, which takes its whole history to tell.
struct Holder {
    identity: Identity,
    was_secret: bool,
}

impl Secrets {
    pub fn new(census: &Census, vars: &[Arc<Var>], parameters: &SecretValues) -> Secrets {
        let flows = flows(census, vars);
        let mut links: FxHashMap<&Identity, BTreeMap<Address, Vec<&Spot>>> = FxHashMap::default();
        for (one, other) in flows.iter().flat_map(|(to, from)| [(to, from), (from, to)]) {
            links.entry(&one.resource).or_default().entry(one.address.clone()).or_default().push(other);
        }
        let mut secrets = Secrets(FxHashMap::default());
        for spot in reached(census, parameters) {
            secrets.0.entry(spot.resource).or_default().insert(spot.address, ());
        }
        let sources = flows
            .iter()
            .filter(|(to, from)| !from.is_secret_data && secrets.has(from) && !to.is_secret_data)
            .map(|(to, _)| to);
        let mut pending: Vec<&Spot> =
            flows.iter().flat_map(|(to, from)| [to, from]).filter(|spot| spot.is_secret_data).chain(sources).collect();
        while let Some(spot) = pending.pop() {
            if !spot.is_public()
                && secrets.0.entry(spot.resource.clone()).or_default().insert(spot.address.clone(), ()).is_none()
            {
                pending.extend(overlapping(&links[&spot.resource], &spot.address).flatten());
            }
        }
        secrets
    }

    /// Whether a field of an earlier `version` of `last`, which lies below `imports`, is or contains a secret.
    pub fn hold(&self, imports: &str, last: &Resource, version: &Resource, location: &Location) -> bool {
        self.hold_any(imports, last, [(version, location)])
    }

    /// The same, for any of several fields or versions.
    pub fn hold_any<'a>(
        &self,
        imports: &str,
        last: &Resource,
        fields: impl IntoIterator<Item = (&'a Resource, &'a Location)>,
    ) -> bool {
        let holder = Holder::new(imports, last);
        fields.into_iter().any(|(version, location)| self.has(&holder.spot(version, location)))
    }

    fn has(&self, spot: &Spot) -> bool {
        spot.is_secret_data
            || self.0.get(&spot.resource).is_some_and(|known| overlapping(known, &spot.address).next().is_some())
    }
}

/// See [`Build::secret_fields`](crate::Build::secret_fields).
pub(crate) fn secret_fields(finished: &Finished, parameters: &SecretValues) -> Vec<SecretField> {
    let secrets = Secrets::new(&Census::new(finished), &finished.vars, parameters);
    let mut found = Vec::new();
    for (index, last) in
        finished.resources.iter().enumerate().filter(|(_, last)| secrets.0.contains_key(&last.identity))
    {
        Location::each_scalar(&last.document, &mut |location, _| {
            let name = |item: &Value| item.get("name").and_then(Value::as_scalar).unwrap_or_default().to_owned();
            let part = |(depth, place): (usize, &Segment)| match place {
                Segment::Key(key) => key.to_string(),
                Segment::Index(_) => {
                    Location(location.0[..=depth].into()).get(&last.document).map(name).unwrap_or_default()
                }
            };
            if secrets.hold("", last, last, location) {
                found.push(SecretField { document: index, path: location.0.iter().enumerate().map(part).collect() });
            }
        });
    }
    found
}

/// The keys of the output that a secret parameter has reached.
pub(crate) fn secret_keys(finished: &Finished, parameters: &SecretValues) -> FxHashSet<EcoString> {
    let mut keys = FxHashSet::default();
    for last in finished.resources.iter().filter(|_| !parameters.is_empty()) {
        Location::each_scalar(&last.document, &mut |location, _| {
            keys.extend(location.0.iter().filter_map(|place| secret_key(place, parameters)).cloned());
        });
    }
    keys
}

fn secret_key<'k>(place: &'k Segment, parameters: &SecretValues) -> Option<&'k EcoString> {
    let Segment::Key(key) = place else { return None };
    (parameters.mask(key) != key.as_str()).then_some(key)
}

/// The fields that a secret parameter has reached, in any version. A name among them is hidden in messages from now on.
fn reached(census: &Census, parameters: &SecretValues) -> Vec<Spot> {
    let mut spots = Vec::new();
    for last in census.all().filter(|_| !parameters.is_empty()) {
        let holder = Holder::new("", last);
        for version in last.history() {
            Location::each_scalar(&version.document, &mut |location, scalar| {
                if parameters.reach(scalar) || location.0.iter().any(|it| secret_key(it, parameters).is_some()) {
                    let spot = holder.spot(version, location);
                    if spot.is_public() {
                        parameters.add_around(&Value::string(scalar.shared_text(), Span::NONE));
                    }
                    spots.push(spot);
                }
            });
        }
    }
    spots
}

/// Each target with its source. A source that was deleted later is searched too, since values passed through it.
fn flows(census: &Census, vars: &[Arc<Var>]) -> Vec<(Spot, Spot)> {
    let mut pending: Vec<(String, &Resource)> = census.all().map(|last| (String::new(), last)).collect();
    let mut seen: FxHashSet<(String, *const Version)> = FxHashSet::default();
    let (mut flows, vars) = (Vec::new(), VarSources::new(census, vars));
    while let Some((above, last)) = pending.pop() {
        let holder = LazyCell::new(|| Holder::new(&above, last));
        for version in last.history() {
            let target = |location: &Location| holder.spot(version, location);
            for copied in &version.copies {
                let (imports, source) = (format!("{above}{}", provenance::imports(last, version)), &copied.source);
                flows.push((target(&copied.to), Holder::new(&imports, source).spot(source, &copied.from)));
                if census.last_version(&imports, source).is_none()
                    && seen.insert((imports.clone(), std::ptr::from_ref(&**source)))
                {
                    pending.push((imports, source));
                }
            }
            let Some(previous) = version.previous.as_ref().filter(|_| version.by.operation == part::VARS) else {
                continue;
            };
            for change in changes::between(&previous.document, &version.document) {
                // Expansion moves nothing, so the old text is at the same place even if its item's name has changed.
                let location = change.location();
                let old = census.keys.get(&previous.document, &location);
                for (imports, source, from) in old.into_iter().flat_map(|old| vars.of(old)) {
                    flows.push((target(&location), Holder::new(&imports, source).spot(source, &from)));
                }
            }
        }
    }
    flows
}

impl Holder {
    fn new(imports: &str, last: &Resource) -> Holder {
        let was_secret = last.history().any(|version| is_secret_kind(&version.id.gvk.kind));
        Holder { identity: last.identity.below(imports), was_secret }
    }

    fn spot(&self, version: &Resource, location: &Location) -> Spot {
        const DATA: [&[&str]; 3] = [
            &["data"],
            &["stringData"],
            &["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
        ];
        let has_items = location.0.iter().any(|part| matches!(part, Segment::Index(_)));
        let mut value = has_items.then_some(&version.document);
        let part = |place: &Segment| {
            value = value.and_then(|parent| Location(vec![place.clone()]).get(parent));
            match place {
                Segment::Key(key) => key.clone(),
                Segment::Index(_) => value.and_then(item_key).map_or("", |(_, name)| name).into(),
            }
        };
        let address: Address = location.0.iter().map(part).collect();
        let is_data =
            |keys: &&[&str]| version.document.at(keys).is_some() && keys.iter().zip(&address).all(|(a, b)| b == a);
        let is_secret_data =
            self.was_secret && (DATA.iter().any(is_data) || has_stray_data(&version.document, &address));
        Spot { resource: self.identity.clone(), address, is_secret_data }
    }
}

impl Spot {
    /// Names and namespaces are in every message, so one that is copied into a Secret is no secret.
    fn is_public(&self) -> bool {
        matches!(&self.address[..], [metadata, key] if metadata == "metadata" && (key == "name" || key == "namespace"))
    }
}

/// Whether a field of a Secret is, or holds, what may be its data under a misspelt key or at the wrong level.
fn has_stray_data(document: &Value, address: &Address) -> bool {
    let keys = |map: Option<&Value>, is_stray: fn(&str) -> bool| {
        map.and_then(Value::as_map).unwrap_or_default().iter().any(|entry| is_stray(entry.name()))
    };
    let in_metadata = || keys(document.get("metadata"), |key| !is_metadata_key(key));
    match &address[..] {
        [] => keys(Some(document), may_be_data) || in_metadata(),
        [first] if first == "metadata" => in_metadata(),
        [first, key, ..] if first == "metadata" => !is_metadata_key(key),
        [first, ..] => may_be_data(first),
    }
}

/// What is known of a field, of those around it and of those in it.
fn overlapping<'k, T>(known: &'k BTreeMap<Address, T>, field: &Address) -> impl Iterator<Item = &'k T> {
    let around = (0..field.len()).filter_map(|depth| known.get(&field[..depth]));
    let within = known.range(field.clone()..).take_while(|(address, _)| address.starts_with(field));
    around.chain(within.map(|(_, value)| value))
}
