//! Reads a composition, whose steps are written out.

use std::sync::Arc;

use compose_yaml::{Entry, Span, Value};
use sha2::{Digest, Sha256};

use super::copies::{self, StepTemplate};
use super::{Controls, Declared, Manifest, Names, Override, Written};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::decode::settings::Settings;
use crate::decode::shapes::{Selector, Text};
use crate::decode::{Mode, Raw, Spanned, decode, decode_field, known_fields, mismatch};
use crate::expression::params::Params;
use crate::expression::{Template, check_name};
use crate::operations::Operation;
use crate::step::{Format, Kind};
use crate::text::hex::hex;

pub(crate) const FILE_NAMES: [&str; 3] = ["composition.yaml", "composition.yml", "Composition"];

const CONTROL_KEYS: &[&str] = &["name", "scope", "after", "before", "only", "except", "sealed", "overrides", "with"];

/// What `supersedes` must hold for a composition to stand in for this kustomization. Comments, layout and key order
/// do not count.
pub(crate) fn digest(kustomization: &Value) -> String {
    format!("sha256:{}", hex(&Sha256::digest(canonical(kustomization))))
}

/// Compact JSON with sorted keys, in which every scalar but null is a string of its text.
fn canonical(value: &Value) -> String {
    use compose_yaml::Shape;
    match value.shape() {
        Shape::Scalar(_) if value.is_null() => "null".to_owned(),
        Shape::Scalar(text) => serde_json::Value::from(text).to_string(),
        Shape::List(items) => format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Shape::Map(entries) => {
            let sorted: std::collections::BTreeMap<_, _> = entries.iter().map(|e| (e.name(), &e.value)).collect();
            let field = |(key, value)| format!("{}:{}", serde_json::Value::from(key), canonical(value));
            format!("{{{}}}", sorted.into_iter().map(field).collect::<Vec<_>>().join(","))
        }
    }
}

pub(crate) fn read(document: &Value) -> Manifest {
    let format = Format::of_composition(document.text_at(&["apiVersion"])).unwrap_or(Format::NEWEST);
    let mode = Mode::Composition(format);
    let keys = [&["apiVersion", "kind", "supersedes", "params", "let", "steps"], Settings::KEYS].concat();
    let mut faults = Faults::default();
    let fields = known_fields(document, &keys, mode, &mut faults);
    for fault in &mut faults.0 {
        let entry = document.as_map().into_iter().flatten().find(|entry| entry.key.span() == fault.span);
        if let Some(key) = entry.and_then(|entry| Operation::keys(format).find(|key| *key == entry.name())) {
            fault.hint = Some(format!("`{key}` is an operation: put it in an entry of `steps`"));
        }
    }
    let kind = document.get("kind");
    if kind.map(Value::text) != Some("Composition") {
        let span = kind.unwrap_or(document).span();
        faults.absorb(Fault::new(Code::InvalidManifest, span, "a composition needs `kind: Composition`"));
    }
    let steps = document.get("steps").filter(|steps| !steps.is_null());
    let steps = steps.and_then(|steps| faults.note(steps.as_list().ok_or_else(|| mismatch(steps, "a list"))));
    let mut names = Some(Names::default());
    if format >= Format::V2 {
        let mut settings = fields.iter().filter(|(key, _)| Settings::KEYS.contains(key));
        if let Some(string) = settings.find_map(|(_, entry)| Template::first_in(&entry.value)) {
            faults.absorb(Fault::new(
                Code::InvalidExpression,
                string.span(),
                "expressions work only in `let` and `steps`",
            ));
        }
        names = faults.note(read_names(&fields));
    }
    // Taken from the keys, so that a declaration that is wrong does not make its name unknown too.
    let declared = ["params", "let"].into_iter().filter_map(|key| document.get(key)?.as_map()).flatten();
    let declared: Vec<&str> = declared.map(Entry::name).collect();
    let step = |step: &Value| match format >= Format::V2 && StepTemplate::is_needed_for(step) {
        true => StepTemplate::read(step, &declared).map(Box::new).map(Written::Template),
        false => read_step(step, format).map(Arc::new).map(Written::Plain),
    };
    let steps = steps.unwrap_or_default().iter().filter_map(|written| faults.note(step(written))).collect();
    let settings = faults.note(Settings::among(&fields, mode)).unwrap_or_default();
    Manifest { kind: Kind::Composition, format, settings: settings.shared(), names, steps, faults }
}

fn read_names(fields: &[(&str, &Entry)]) -> Result<Names> {
    let field = |name: &str| fields.iter().find(|(key, _)| *key == name).map(|(_, entry)| *entry);
    let params = field("params").map(|entry| Params::read(&entry.value)).transpose()?.unwrap_or_default();
    let written = field("let").map(|entry| entry.value.as_map().ok_or_else(|| mismatch(&entry.value, "a map")));
    let mut known: Vec<&str> = params.names().collect();
    let lets = Fault::gather(written.transpose()?.unwrap_or_default().iter().map(|Entry { key, value }| {
        let template = check_name(key, &known).and_then(|()| Template::new(value));
        let template = template.and_then(|template| template.check_names(&known).map(|()| template));
        known.push(key.text());
        Ok((Text::new(key.text(), key.span()), template?))
    }))?;
    Ok(Names { params, params_span: field("params").map_or(Span::NONE, |entry| entry.key.span()), lets })
}

/// The keys that a step may have, but for those that only a template has.
pub(super) fn step_keys(format: Format) -> Vec<&'static str> {
    CONTROL_KEYS.iter().copied().chain(Operation::keys(format)).collect()
}

pub(crate) fn read_step(written: &Value, format: Format) -> Result<Declared> {
    let mode = Mode::Composition(format);
    let (mut controls, mut faults) = (Controls::default(), Faults::default());
    let mut found: Option<(Operation, Span)> = None;
    let mut read = |key: &str, entry: &Entry| {
        let value = &entry.value;
        match key {
            "name" => controls.name = Some(name(decode(value, mode)?)?),
            "scope" => controls.scope = decode(value, mode)?,
            "after" => controls.after = Some(decode(value, mode)?),
            "before" => controls.before = decode(value, mode)?,
            "only" => controls.only = Some(selectors(key, value, mode)?),
            "except" => controls.except = selectors(key, value, mode)?,
            "sealed" => controls.sealed = decode(value, mode)?,
            // A template has taken these off its copies, so they can only have come from an override.
            _ if copies::KEYS.contains(&key) => {
                return Err(Fault::new(Code::InvalidManifest, entry.key.span(), format!("a patch cannot set `{key}`")));
            }
            "with" => controls.with = Some(Raw(value.clone())),
            "overrides" => controls.overrides = overrides(value, mode)?,
            "import" | "include" if value.as_list().is_some() => {
                let list = if key == "import" { "resources" } else { "components" };
                let hint = format!("`{key}` takes one folder; write a step for each, or list them under `{list}`");
                return Err(mismatch(value, "a string").hint(hint));
            }
            _ => {
                if let Some((first, span)) = &found {
                    let message = format!("a step has one operation, but this has `{}` and `{key}`", first.key());
                    return Err(Fault::new(Code::InvalidManifest, entry.key.span(), message)
                        .related(*span, "the first operation")
                        .hint(format!("start a new step with `- {key}:`")));
                }
                found = Operation::read(key, value, mode).transpose()?.map(|operation| (operation, entry.key.span()));
            }
        }
        Ok(())
    };
    let known = [step_keys(format), Vec::from(copies::KEYS)].concat();
    for (key, entry) in known_fields(written, &known, mode, &mut faults) {
        faults.note(read(key, entry));
    }
    for fault in faults.0.iter_mut().filter(|fault| fault.code == Code::UnknownKey) {
        let entry = written.as_map().into_iter().flatten().find(|entry| entry.key.span() == fault.span);
        if let Some(key) = entry.and_then(|entry| Operation::keys(Format::NEWEST).find(|key| *key == entry.name())) {
            fault.hint = Some(Format::NEWEST.hint(key));
        }
    }
    faults.or_value(())?;
    let (operation, span) = found.ok_or_else(|| no_operation(written))?;
    let changes = controls.overrides.iter().filter_map(|(_, change)| change.with.as_ref());
    if let Some(Raw(with)) = changes.chain(&controls.with).find(|Raw(with)| with.as_map().is_none()) {
        return Err(mismatch(with, "a map").hint("write `{NAME: VALUE}`"));
    }
    let misplaced = match operation {
        Operation::Import(_) => None,
        _ if controls.sealed => Some("`sealed` belongs on an `import`"),
        Operation::Include(_) => None,
        _ if controls.with.is_some() => Some("`with` belongs on an `import` or `include`"),
        _ => (!controls.overrides.is_empty()).then_some("`overrides` belongs on an `import` or `include`"),
    };
    match misplaced {
        Some(message) => Err(Fault::new(Code::InvalidManifest, span, message)),
        None => Ok(Declared::new(operation, Arc::new(controls), written.clone(), span)),
    }
}

pub(super) fn no_operation(step: &Value) -> Fault {
    Fault::new(Code::InvalidManifest, step.span(), "this step has no operation")
        .hint("give it one key such as `resources`, `import` or `patches`, with a value")
}

fn name(name: Text) -> Result<Text> {
    if matches!(name.as_str(), "" | ".") || name.contains('/') || name.starts_with('^') {
        let message = "a step's name cannot be empty or `.`, hold `/` or start with `^`";
        return Err(Fault::new(Code::InvalidManifest, name.span, message));
    }
    Ok(name)
}

fn selectors(key: &str, value: &Value, mode: Mode) -> Result<Vec<Spanned<Selector>>> {
    let listed = value.as_list().unwrap_or(std::slice::from_ref(value));
    Fault::gather(listed.iter().map(|selector| decode_field(key, selector, mode)))
}

fn overrides(value: &Value, mode: Mode) -> Result<Vec<(Text, Override)>> {
    let entries = value.as_map().ok_or_else(|| mismatch(value, "a map"))?;
    let read = |entry: &Entry| {
        if entry.value.is_scalar() && !entry.value.is_null() {
            let hint = "write `{skip: true}`, `{scope: global}` or `{patch: ...}`";
            return Err(mismatch(&entry.value, "a map").hint(hint));
        }
        let change: Override = decode(&entry.value, mode)?;
        if change == Override::default() {
            let message = "an override sets `scope`, `skip` or `patch`";
            return Err(Fault::new(Code::InvalidManifest, entry.key.span(), message));
        }
        Ok((Text::new(entry.name(), entry.key.span()), change))
    };
    Fault::gather(entries.iter().map(read))
}
