//! A step with expressions, `when`, `each` or `expand`, and the plain steps that it stands for once it has values.

use std::sync::Arc;

use compose_cel::Data;
use compose_yaml::{Entry, Span, Value};
use ecow::{EcoString, EcoVec};

use super::Declared;
use super::composition::{no_operation, read_step, step_keys};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::basics::limits::{self, Meter};
use crate::decode::{Format, Mode, decode, fields, mismatch};
use crate::expression::{Filler, Position, Template, Variable, Variables, check_name};
use crate::operations::Operation;
use crate::outside::db::{Db, File};
use crate::step::listed::Listed;
use crate::text::secret_signs::has_sign;

/// The keys that only a template has.
pub(super) const KEYS: [&str; 3] = ["when", "each", "expand"];
/// The keys that a skipped step keeps, which are those of its name and place.
const PLACING_KEYS: [&str; 4] = ["name", "scope", "after", "before"];
const MODE: Mode = Mode::Composition(Format::V2);

#[derive(Debug, PartialEq)]
pub(crate) struct StepTemplate {
    /// Each name, with its list and where that is written.
    pub each: Vec<(EcoString, Template, Span)>,
    pub when: Option<(Template, Span)>,
    expands: bool,
    /// The other entries. Their keys hold no expression, so no value can choose what a step does.
    pub entries: Vec<(Value, Template)>,
    /// The operation's key.
    pub operation: Value,
    pub span: Span,
    /// Whether the step looks as if it holds no secret.
    shows_values: bool,
}

/// How a step came from its template.
#[derive(Clone, Debug)]
pub(crate) struct Filled {
    /// Which of its `each` copies it is, from 0.
    pub copy: Option<usize>,
    /// Whether its written name uses no `each` item, and so stands for all the copies.
    pub shares_name: bool,
    /// Whether `when` is false, or `each` has no items. Then the step has only its name and place.
    pub is_skipped: bool,
    pub expands: bool,
    /// Unless the step expands files, a change to these alone does not make it a different step. So only those of a
    /// layer that was just asked for are sure to be current.
    pub variables: Variables,
    /// The strings that were filled with something secret.
    pub secret_spans: Vec<Span>,
}

impl StepTemplate {
    pub(super) fn is_needed_for(step: &Value) -> bool {
        KEYS.iter().any(|key| step.get(key).is_some()) || Template::is_needed_for(step)
    }

    /// `declared` has the names of the layer's parameters and `let` values.
    pub(crate) fn read(step: &Value, declared: &[&str]) -> Result<StepTemplate> {
        let keys = step.as_map().into_iter().flatten().map(|entry| &entry.key).chain(step.is_scalar().then_some(step));
        if let Some(key) = keys.filter_map(Template::first_in).next() {
            return Err(Fault::new(
                Code::InvalidExpression,
                key.span(),
                "an expression cannot give a step, or its keys",
            )
            .hint("write the step out, and use `when` or `each`"));
        }
        let fields = fields(step, &[step_keys(Format::V2), KEYS.into()].concat(), MODE)?;
        let field = |name: &str| fields.iter().find(|(key, _)| *key == name).map(|(_, entry)| &entry.value);
        if let Some(when) = step.get("when").filter(|when| when.is_null()) {
            return Err(mismatch(when, "true or false"));
        }
        let mut known = declared.to_vec();
        let lists = field("each").map(|each| {
            each.as_map()
                .filter(|lists| !lists.is_empty())
                .ok_or_else(|| mismatch(each, "a map").hint("write `each: {NAME: LIST}`"))
        });
        let each = Fault::gather(lists.transpose()?.unwrap_or_default().iter().map(|Entry { key, value }| {
            let list = check_name(key, &known).and_then(|()| checked(Template::new(value), &known));
            known.push(key.text());
            Ok((key.shared_text(), list?, value.span()))
        }))?;
        let mut faults = Faults::default();
        let when =
            field("when").and_then(|when| Some((faults.note(checked(Template::new(when), &known))?, when.span())));
        let expands = field("expand").and_then(|flag| faults.note(decode(flag, MODE))).unwrap_or(false);
        let others = fields.iter().filter(|(key, _)| !KEYS.contains(key)).filter_map(|(name, Entry { key, value })| {
            let template = Template::with_positions(value, &|keys| position(&[&[*name], keys].concat()));
            Some((key.clone(), faults.note(checked(template, &known))?))
        });
        let entries = others.collect();
        let (operation, blank) = fields
            .iter()
            .find_map(|(key, entry)| Some((entry.key.clone(), Operation::blank(key)?)))
            .ok_or_else(|| no_operation(step))?;
        if expands && !blank.expands_files() {
            let message = format!("`{}` reads no file that `expand` could fill", blank.key());
            faults.absorb(Fault::new(Code::InvalidManifest, operation.span(), message));
        }
        // A misspelt key is found now, whether or not the step ever runs.
        let plain = fields.iter().filter(|(key, _)| !KEYS.contains(key)).map(|(_, entry)| (*entry).clone());
        if let Err(found) = read_step(&Value::map(EcoVec::from_iter(plain), step.span()), Format::V2) {
            let mut found = Faults::from(found);
            found.0.retain(|fault| fault.code == Code::UnknownKey && !fault.message.contains("${{"));
            faults.absorb(found);
        }
        let shows_values = !has_sign(&compose_yaml::to_yaml(step));
        faults.or_value(StepTemplate { each, when, expands, entries, operation, span: step.span(), shows_values })
    }

    /// What is under the operation's key, with its expressions.
    pub fn operation_as_written(&self) -> &Value {
        let own = self.entries.iter().find(|(key, _)| *key == self.operation);
        own.map_or(&self.operation, |(_, template)| template.written())
    }

    /// Whether its operation lists layers or files of resources.
    pub fn lists_paths(&self) -> bool {
        Operation::blank(self.operation.text()).is_some_and(|blank| !matches!(blank.listed(), Listed::Nothing))
    }

    /// A step for each copy. If `each` has no items, one skipped step keeps the name and place.
    pub fn copies(&self, db: &dyn Db, folder: File, layer: &Variables, work: &Meter) -> Result<Vec<Arc<Declared>>> {
        let all = self.combinations(db, folder, layer, work)?;
        let filler = |variables| Filler::new(db, folder, variables, work).showing_values(self.shows_values);
        if all.is_empty() {
            return Ok(vec![Arc::new(self.placeholder(&filler(layer), layer)?)]);
        }
        let copy = |(index, variables)| {
            let filler = filler(variables);
            let mut declared = if self.is_wanted(&filler)? { self.filled(&filler)? } else { self.skipped(&filler)? };
            let is_skipped = declared.is_skipped();
            declared.filled = Some(Box::new(Filled {
                copy: (!self.each.is_empty()).then_some(index),
                expands: self.expands && !is_skipped,
                secret_spans: filler.secret_spans.take(),
                ..self.facts(variables, is_skipped)
            }));
            Ok(Arc::new(declared))
        };
        // One mistake would be made in every copy, so only the first is told.
        all.iter().enumerate().map(copy).collect()
    }

    /// The names for each copy, the last list changing fastest. A list may depend on those before it.
    fn combinations(&self, db: &dyn Db, folder: File, layer: &Variables, work: &Meter) -> Result<Vec<Variables>> {
        let mut all = vec![layer.clone()];
        for (name, list, span) in &self.each {
            let mut longer = Vec::new();
            for outer in &all {
                let filler = Filler::new(db, folder, outer, work).showing_values(self.shows_values);
                let Variable { data, is_secret } = filler.variable(list)?;
                let items = items(&data, *span).map_err(|fault| filler.in_copy(fault))?;
                limits::COPIES.check((longer.len() + items.len()) as u64, *span)?;
                filler.spend(items.len() * limits::WORK_OF_A_COPY, *span)?;
                longer.extend(items.into_iter().map(|data| {
                    let mut variables = outer.clone();
                    variables.each.push((name.clone(), Variable { data, is_secret }));
                    variables
                }));
            }
            all = longer;
        }
        Ok(all)
    }

    fn is_wanted(&self, filler: &Filler) -> Result<bool> {
        let Some((when, span)) = &self.when else { return Ok(true) };
        let data = filler.variable(when)?.data;
        data.as_bool().ok_or_else(|| {
            let message = format!("`when` must be true or false, but is {}", data.described());
            let is_bare = matches!(when, Template::Constant(_));
            let hint = if is_bare { "an expression goes within `${{ }}`" } else { "compare it, as in `name != ''`" };
            filler.in_copy(Fault::new(Code::InvalidExpression, *span, message).hint(hint))
        })
    }

    fn filled(&self, filler: &Filler) -> Result<Declared> {
        let entry = |(key, template): &(Value, Template)| Ok(Entry { key: key.clone(), value: filler.fill(template)? });
        let written = Value::map(Fault::gather(self.entries.iter().map(entry))?, self.span);
        if let Some(nothing) = written.get(self.operation.text()).filter(|value| value.is_null()) {
            let message = format!("`{}` is null", self.operation.text());
            let fault = Fault::new(Code::InvalidExpression, nothing.span(), message);
            return Err(filler.in_copy(fault.hint("to leave the step out, use `when`")));
        }
        read_step(&written, Format::V2)
            .map_err(|fault| fault.map_all(|fault| filler.in_copy(self.with_fitting_hint(fault))))
    }

    /// Quotes do not change the type that an expression gives.
    fn with_fitting_hint(&self, fault: Fault) -> Fault {
        let mut is_at_expression = false;
        for (_, template) in &self.entries {
            template.each_expression(&mut |written, _| is_at_expression |= written.span() == fault.span);
        }
        let wants_string = is_at_expression && fault.hint.as_deref() == Some("put the value in quotes");
        if wants_string { fault.hint("convert it, as in `${{ string(x) }}`") } else { fault }
    }

    /// Only what gives the step its name and place is evaluated.
    fn skipped(&self, filler: &Filler) -> Result<Declared> {
        self.with_entries(filler, |template| filler.fill(template).map(Some))
    }

    /// With no item to name it after, whatever needs one is left out.
    fn placeholder(&self, filler: &Filler, layer: &Variables) -> Result<Declared> {
        let mut declared = self.with_entries(filler, |template| Ok(filler.fill(template).ok()))?;
        declared.filled = Some(Box::new(self.facts(layer, true)));
        Ok(declared)
    }

    fn with_entries(&self, filler: &Filler, fill: impl Fn(&Template) -> Result<Option<Value>>) -> Result<Declared> {
        let (key, span) = (self.operation.text(), self.operation.span());
        let mut written = Value::empty_map(self.span);
        for (key, template) in self.entries.iter().filter(|(key, _)| PLACING_KEYS.contains(&key.text())) {
            fill(template)?.into_iter().for_each(|value| written.set(key.text(), value));
        }
        // Any operation will do for reading the keys beside it.
        let mut beside = written.clone();
        beside.set("resources", Value::empty_list(span));
        let controls = read_step(&beside, Format::V2).map_err(|fault| filler.in_copy(fault))?.controls;
        let blank = Operation::blank(key).expect("the template has an operation");
        // A layer's path gives the default name. It is not followed.
        let path = self.entries.iter().find(|(own, _)| *own == self.operation).map(|(_, template)| template);
        let path = path.filter(|_| matches!(blank.listed(), Listed::Import(_) | Listed::Include(_)));
        let named = path.and_then(|path| Operation::read(key, &filler.fill(path).ok()?, MODE)?.ok());
        let filled = Some(Box::new(self.facts(&Variables::default(), true)));
        Ok(Declared { filled, ..Declared::new(named.unwrap_or(blank), controls, written, span) })
    }

    fn facts(&self, variables: &Variables, is_skipped: bool) -> Filled {
        let is_shared = |(key, name): &(Value, Template)| {
            let mut varies = false;
            name.each_expression(&mut |_, expression| {
                varies |= expression.names().iter().any(|used| self.each.iter().any(|(own, ..)| *own == used.name));
            });
            key.text() == "name" && !varies
        };
        let shares_name = !self.each.is_empty() && self.entries.iter().any(is_shared);
        Filled {
            copy: None,
            shares_name,
            is_skipped,
            expands: false,
            variables: variables.clone(),
            secret_spans: Vec::new(),
        }
    }
}

impl PartialEq for Filled {
    fn eq(&self, other: &Filled) -> bool {
        (self.copy, self.shares_name, self.is_skipped, self.expands, &self.secret_spans)
            == (other.copy, other.shares_name, other.is_skipped, other.expands, &other.secret_spans)
            && (!self.expands || self.variables.is_same(&other.variables))
    }
}

fn checked(template: Result<Template>, known: &[&str]) -> Result<Template> {
    template.and_then(|template| template.check_names(known).map(|()| template))
}

/// `keys` start with one of a step's own.
fn position(keys: &[&str]) -> Position {
    match keys {
        ["overrides", _, "patch", inner @ ..] => position(inner),
        _ => Operation::position(keys),
    }
}

/// A list's items, or a map's as `{key, value}` in key order.
fn items(data: &Data, span: Span) -> Result<Vec<Data>> {
    if let Some(items) = data.as_list() {
        return Ok(items.to_vec());
    }
    let map = data.to_value(span).ok();
    let entries = map.as_ref().and_then(Value::as_map).ok_or_else(|| {
        Fault::new(
            Code::InvalidExpression,
            span,
            format!("`each` needs a list or a map, but this is {}", data.described()),
        )
    })?;
    let mut keys: Vec<&str> = entries.iter().map(Entry::name).collect();
    keys.sort_unstable();
    let item =
        |key: &str| Some(Data::map([("key".into(), Data::string(key)), ("value".into(), data.get(key)?.clone())]));
    Ok(keys.into_iter().filter_map(item).collect())
}
