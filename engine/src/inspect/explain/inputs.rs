//! Follows an expression to what it uses: through `let`, `each` and `with`, to a default, a data file or a flag.
//!
//! A layer is given only the content of its values, so that importers can share it. Where they came from is worked out
//! here, from the steps that lead to it.

use std::cell::Cell;

use compose_yaml::{Span, Value};
use ecow::EcoString;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use super::{Expression, Giver, Input};
use crate::basics::limits::{self, Meter};
use crate::building::lower::{Layer, Plan, plan};
use crate::building::report::Place;
use crate::decode::Raw;
use crate::decode::shapes::Text;
use crate::expression::params::{Param, Schema, flags};
use crate::expression::uses::{Source, Use, deepest};
use crate::expression::{Filler, OPENING, Template, Variables};
use crate::field::{Location, Segment};
use crate::manifest::Manifest;
use crate::manifest::copies::StepTemplate;
use crate::manifest::load::step_path::advance;
use crate::manifest::load::{Loaded, Step, loaded, parsed_manifest};
use crate::outside::db::Db;

/// Values that each use two others could double a trace at every remove.
const MOST_INPUTS: usize = 200;

/// The imports and includes from the root to a step, and that step.
pub(super) struct Trail<'db> {
    pub db: &'db dyn Db,
    pub hops: Vec<Hop<'db>>,
    shown: Shown,
    work: Meter,
    inputs: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shown {
    /// The field is secret, so whatever it was made of is too.
    Nothing,
    AllButSecrets,
    All,
}

/// A step as its own layer has it, before any override.
pub(super) struct Hop<'db> {
    manifest: &'db Manifest,
    layer: &'db Loaded,
    pub step: &'db Step,
}

/// What gives a value, where, and with which expressions.
type Given = (Giver, Span, Vec<Expression>);

/// Where each step of a layer is, by its name.
#[derive(Default, PartialEq, salsa::SalsaValue)]
struct Positions {
    /// In its plan.
    placed: FxHashMap<EcoString, usize>,
    /// Among the steps that it loads with.
    own: FxHashMap<EcoString, usize>,
}

/// Rerun when the layer is planned again. Each of thousands of steps may have written the field that is explained.
#[salsa::tracked]
fn positions<'db>(db: &'db dyn Db, layer: Layer<'db>) -> Positions {
    let mut positions = Positions::default();
    for (at, (placed, _)) in plan(db, layer).iter().flat_map(Plan::placed).enumerate() {
        positions.placed.entry(placed.name.clone()).or_insert(at);
    }
    for (at, step) in loaded(db, layer.instance(db)).iter().flat_map(|layer| &layer.steps).enumerate() {
        positions.own.entry(step.name.clone()).or_insert(at);
    }
    positions
}

impl<'db> Hop<'db> {
    pub fn template(&self) -> Option<&'db StepTemplate> {
        self.step.declared.filled.as_ref()?;
        self.manifest.templates().find(|template| template.span == self.step.declared.written.span())
    }

    pub fn variables(&self) -> &'db Variables {
        self.step.declared.filled.as_ref().map_or(&self.layer.variables, |filled| &filled.variables)
    }
}

impl<'db> Trail<'db> {
    /// `None` for a part of finishing.
    pub fn to(db: &'db dyn Db, root: Layer<'db>, path: &str, shown: Shown) -> Option<Trail<'db>> {
        let (mut hops, mut next) = (Vec::<Hop>::new(), Some(root));
        for name in path.split('/') {
            let here = next?;
            let (plan, positions) = (plan(db, here).as_ref().ok()?, positions(db, here));
            let at = *positions.placed.get(name)?;
            let (placed, node) = (&plan.order.graph[NodeIndex::new(at)], plan.steps[at]);
            let home = placed.step.home.folder;
            let (layer, step) = if placed.lifted.is_empty() {
                let layer = loaded(db, here.instance(db)).as_ref().ok()?;
                (layer, &layer.steps[*positions.own.get(&placed.step.name)?])
            } else {
                // An importer has put its step in here, and that sees the importer's names.
                let at = hops.iter().rposition(|hop| hop.layer.home.folder == home)?;
                let layer = hops.split_off(at)[0].layer;
                (layer, layer.steps.iter().find(|step| step.name == placed.step.name)?)
            };
            hops.push(Hop { manifest: &parsed_manifest(db, home).as_ref().ok()?.1, layer, step });
            next = node.task(db).layers().first().copied();
        }
        Some(Trail { db, hops, shown, work: Meter::new(limits::EXPRESSION_WORK, Span::NONE), inputs: Cell::new(0) })
    }

    pub fn filler<'a>(&'a self, at: usize, variables: &'a Variables) -> Filler<'a> {
        Filler::new(self.db, self.hops[at].layer.home.folder, variables, &self.work)
    }

    /// The expressions in a template of hop `at`. If it is one expression, only `part` of its result is followed.
    pub fn expressions(&self, at: usize, names: &Variables, template: &Template, part: &[Segment]) -> Vec<Expression> {
        let (part, mut found) = (if template.as_expression().is_some() { part } else { &[] }, Vec::new());
        template.each_expression(&mut |written, expression| {
            let held = format!("{OPENING}{}", expression.text());
            let place = Place::narrowed(self.db, written.span(), Some(&(held.clone(), 0..held.len())));
            let text = match self.shown {
                Shown::Nothing if held.contains(['"', '\'']) => "***".to_owned(),
                _ => self.masked(expression.text().trim()),
            };
            let uses = (self.inputs.get() < MOST_INPUTS).then(|| self.filler(at, names).uses(expression, part));
            let inputs = uses.into_iter().flatten().flat_map(|used| self.inputs(at, names, &used)).collect();
            found.push(Expression { text, place: place.map(without_excerpt), inputs });
        });
        found
    }

    fn masked(&self, text: &str) -> String {
        if self.shown == Shown::All { text.to_owned() } else { self.db.shared().secrets.mask(text) }
    }

    /// There are several if `--set` has changed a part of the value.
    fn inputs(&self, at: usize, names: &Variables, Use { source, part, value }: &Use) -> Vec<Input> {
        self.inputs.set(self.inputs.get() + 1);
        let (mut name, is_secret, given) = match source {
            Source::Name(name) => (
                name.to_string(),
                names.get(name).is_some_and(|it| it.is_secret),
                self.givers(at, names, name, &part.0),
            ),
            Source::File(path) => {
                let span = value.as_ref().map_or(Span::NONE, Value::span);
                (format!("load('{path}')"), false, vec![(Giver::File, span, Vec::new())])
            }
        };
        name.extend(part.0.iter().map(|segment| match segment {
            Segment::Key(key) => format!(".{key}"),
            Segment::Index(index) => format!("[{index}]"),
        }));
        // A map or list may hold the secrets of other steps.
        let scalar = value.as_ref().filter(|value| value.is_scalar());
        let is_masked = scalar.is_some_and(|scalar| match self.shown {
            Shown::Nothing => true,
            Shown::AllButSecrets => is_secret || self.db.shared().secrets.reach(scalar),
            Shown::All => false,
        });
        let input = |(giver, span, expressions)| Input {
            name: self.masked(&name),
            value: scalar.filter(|_| !is_masked).and_then(|scalar| compose_yaml::to_json(scalar).ok()),
            is_masked,
            giver,
            place: Place::new(self.db, span).map(without_excerpt),
            expressions,
            span,
        };
        given.into_iter().map(input).collect()
    }

    fn givers(&self, at: usize, names: &Variables, name: &str, part: &[Segment]) -> Vec<Given> {
        let hop = &self.hops[at];
        let Some(declared) = &hop.manifest.names else { return Vec::new() };
        if let Some(param) = declared.params.get(name) {
            return self.parameter(at, param, part);
        }
        if let Some((_, template)) = declared.lets.iter().find(|(own, _)| own.as_str() == name) {
            return vec![self.follow(Giver::Let, at, &hop.layer.variables, template, part)];
        }
        let item = || {
            let (_, list, _) = hop.template()?.each.iter().find(|(own, ..)| own == name)?;
            let item = names.get(name)?.data.to_value(Span::NONE).ok()?;
            let all = self.filler(at, names).variable(list).ok()?.data.to_value(Span::NONE).ok()?;
            let is_it = |other: &Value| other.span() == item.span() && other.same_content(&item);
            let (first, rest) = match all.as_list() {
                Some(items) => (Segment::Index(items.iter().position(is_it)?), part),
                None => (Segment::Key(item.get("key")?.shared_text()), part.get(1..).unwrap_or_default()),
            };
            Some(self.follow(Giver::Each, at, names, list, &[&[first], rest].concat()))
        };
        Vec::from_iter(item())
    }

    fn follow(&self, giver: Giver, at: usize, names: &Variables, template: &Template, part: &[Segment]) -> Given {
        let (template, rest) = self.filler(at, names).part_of(template, part);
        (giver, deepest(template.written(), rest).0.span(), self.expressions(at, names, template, rest))
    }

    fn parameter(&self, at: usize, Param { name, schema }: &Param, part: &[Segment]) -> Vec<Given> {
        let way = Location([&[Segment::Key(name.shared())], part].concat());
        let nullable = schema_at(schema, part).is_none_or(Schema::takes_null);
        let has_part = |values: &Value| way.get(values).is_some_and(|value| nullable || !value.is_null());
        let default = (Giver::Default, default_span(schema, part).unwrap_or(name.span), Vec::new());
        if at == 0 {
            let in_file = flags::from_files(self.db).ok().filter(has_part).and_then(|all| Some(way.get(&all)?.span()));
            let before = in_file.map_or(default, |span| (Giver::Values, span, Vec::new()));
            return self.after_flags(before, &way);
        }
        let Some((from, keys, _)) = self.last_with(at, name).filter(|(.., with)| has_part(with)) else {
            return vec![default];
        };
        let (hop, giver) = (&self.hops[from], if keys.len() > 1 { Giver::Override } else { Giver::With });
        let way: Vec<Segment> = keys.iter().map(|key| Segment::Key((*key).into())).chain(way.0.clone()).collect();
        let entry = hop.template().and_then(|it| it.entries.iter().find(|(key, _)| key.text() == keys[0]));
        vec![match entry {
            Some((_, template)) => self.follow(giver, from, hop.variables(), template, &way[1..]),
            None => (giver, deepest(&hop.step.declared.written, &way).0.span(), Vec::new()),
        }]
    }

    /// `before` gives the value unless a `--set` covers all of it.
    fn after_flags(&self, before: Given, way: &Location) -> Vec<Given> {
        let is_same = |(key, segment): (&String, &Segment)| match segment {
            Segment::Key(own) => own == key.as_str(),
            Segment::Index(index) => key.parse() == Ok(*index),
        };
        let paths = self.db.shared().options.values.set.iter().map(|(path, _)| flags::keys(path));
        let flag = (Giver::Set, Span::NONE, Vec::new());
        match paths.filter(|keys| keys.iter().zip(&way.0).all(is_same)).map(|keys| keys.len()).min() {
            None => vec![before],
            Some(depth) if depth <= way.0.len() => vec![flag],
            Some(_) => vec![before, flag],
        }
    }

    /// The `with` that has the last word on a parameter of hop `at`: its hop, its keys in that step, and itself.
    fn last_with(&self, at: usize, name: &str) -> Option<(usize, Vec<&'db str>, &'db Value)> {
        let gives =
            |with: &'db Option<Raw>| with.as_ref().map(|Raw(with)| with).filter(|with| with.get(name).is_some());
        let by_override = self.hops[..at - 1].iter().enumerate().find_map(|(from, hop)| {
            let mut overrides = hop.step.declared.controls.overrides.iter().rev();
            overrides.find_map(|(key, change)| {
                let with = gives(&change.with).filter(|_| leads_to(key, &self.hops[from + 1..at]))?;
                Some((from, vec!["overrides", key.as_str(), "with"], with))
            })
        });
        by_override.or_else(|| Some((at - 1, vec!["with"], gives(&self.hops[at - 1].step.declared.controls.with)?)))
    }
}

/// Whether an override's key matches the last of these steps, by way of the others.
fn leads_to(key: &Text, hops: &[Hop]) -> bool {
    let mut keys = vec![key.shared()];
    let mut is_match = false;
    for hop in hops {
        let all = Vec::from_iter(keys.drain(..).filter_map(|rest| advance(&Text::new(rest, key.span), hop.step).ok()));
        is_match = all.iter().any(|progress| progress.is_match);
        keys.extend(all.into_iter().flat_map(|progress| progress.inside));
        keys.sort();
        keys.dedup();
    }
    is_match
}

fn schema_at<'s>(schema: &'s Schema, part: &[Segment]) -> Option<&'s Schema> {
    part.iter().try_fold(schema, |schema, segment| match segment {
        Segment::Key(key) => schema.of_key(key),
        Segment::Index(_) => schema.inner.as_deref(),
    })
}

/// In the outermost default that has the part. The defaults of its own parts are filled in, each with its span.
fn default_span(schema: &Schema, part: &[Segment]) -> Option<Span> {
    let at = |depth| Location(part[depth..].into()).get(schema_at(schema, &part[..depth])?.default.as_ref()?);
    (0..=part.len()).find_map(at).map(Value::span)
}

fn without_excerpt(place: Place) -> Place {
    Place { excerpt: None, ..place }
}
