//! Compiles a `Kustomization` or `Component` to one step for each field, in kustomize's fixed order.

use std::sync::{Arc, LazyLock};

use compose_yaml::{Entry, Shape, Value};

use super::{Controls, Declared, Manifest, Names, Written, helm};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::decode::settings::Settings;
use crate::decode::shapes::Text;
use crate::decode::{Mode, decode, known_fields, mismatch};
use crate::operations::Operation;
use crate::step::{Format, Kind};

pub(crate) const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Older fields, each with the field that its entries are appended to.
pub(crate) const OLDER: &[(&str, &str)] = &[("bases", "resources"), ("imageTags", "images")];

static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let others = ["apiVersion", "kind", "bases", "imageTags", "helmChartInflationGenerator"];
    Operation::keys(Format::Kustomization).chain(Settings::KEYS.iter().copied()).chain(others).collect()
});

pub(crate) fn has_key(key: &str) -> bool {
    KEYS.iter().any(|known| known.eq_ignore_ascii_case(key))
}

pub(crate) fn read(document: &Value) -> Manifest {
    const MODE: Mode = Mode::Kustomization;
    let mut faults = Faults::default();
    let fields = known_fields(document, &KEYS, MODE, &mut faults);
    let field = |key: &str| fields.iter().find(|(name, _)| *name == key).map(|(_, entry)| *entry);
    let text = |key: &str| field(key).map_or(Ok(Text::default()), |entry| decode(&entry.value, MODE));
    let kind = text("kind").and_then(|written| kind(&written, &text("apiVersion")?));
    let kind = faults.note(kind).unwrap_or(Kind::Kustomization);
    let older_helm = field("helmChartInflationGenerator").and_then(|older| faults.note(helm::modernize(older)));
    let (older_charts, older_globals) = older_helm.unzip();
    let step = |key: &'static str| -> Result<Option<Declared>> {
        let older = OLDER.iter().find(|(_, newer)| *newer == key).and_then(|(older, _)| field(older));
        let older = older.or(older_charts.as_ref().filter(|_| key == "helmCharts"));
        let Some(Entry { key: written_key, value }) = joined(field(key), older)? else { return Ok(None) };
        let operation = Operation::read(key, &value, MODE).transpose()?.filter(|_| !is_empty(&value));
        let span = written_key.span();
        let written = Value::map([Entry { key: Value::string(key, span), value }], span);
        Ok(operation.map(|operation| Declared::new(operation, Controls::none(), written, span)))
    };
    let steps = Operation::keys(Format::Kustomization)
        .filter_map(|key| faults.note(step(key))?)
        .map(Arc::new)
        .map(Written::Plain)
        .collect();
    let mut settings = faults.note(Settings::among(&fields, MODE)).unwrap_or_default();
    settings.helm_globals = settings.helm_globals.or(older_globals.flatten());
    if faults.0.is_empty() && !fields.iter().any(|(key, entry)| counts_as_content(key, &entry.value)) {
        let fault = Fault::new(Code::InvalidManifest, document.span(), "the kustomization is empty");
        faults.absorb(fault.hint("list something to build, or write `resources: []`"));
    }
    Manifest {
        kind,
        format: Format::Kustomization,
        settings: settings.shared(),
        names: Some(Names::default()),
        steps,
        faults,
    }
}

fn kind(kind: &Text, api_version: &Text) -> Result<Kind> {
    let (found, wanted) = match kind.as_str() {
        "" | "Kustomization" => (Kind::Kustomization, "kustomize.config.k8s.io/v1beta1"),
        "Component" => (Kind::Component, "kustomize.config.k8s.io/v1alpha1"),
        other => {
            let fault = Fault::new(Code::InvalidManifest, kind.span, format!("a kustomization cannot be a `{other}`"));
            return Err(fault.suggest(other, ["Kustomization", "Component"]));
        }
    };
    if api_version.is_empty() || api_version.as_str() == wanted {
        return Ok(found);
    }
    let message = format!("`{api_version}` is not the apiVersion of a {found:?}");
    Err(Fault::new(Code::InvalidManifest, api_version.span, message).hint(format!("write `apiVersion: {wanted}`")))
}

fn joined(newer: Option<&Entry>, older: Option<&Entry>) -> Result<Option<Entry>> {
    let (Some(newer), Some(older)) = (newer, older) else { return Ok(newer.or(older).cloned()) };
    let mut joined = newer.clone();
    let appended = older.value.as_list().ok_or_else(|| mismatch(&older.value, "a list"))?;
    joined.value.list_mut().ok_or_else(|| mismatch(&newer.value, "a list"))?.extend_from_slice(appended);
    Ok(Some(joined))
}

fn is_empty(value: &Value) -> bool {
    match value.shape() {
        Shape::Scalar(text) => text.is_empty(),
        Shape::List(items) => items.is_empty(),
        Shape::Map(entries) => entries.is_empty(),
    }
}

/// kustomize takes `resources: []` for content, but not an empty string or an empty older field.
fn counts_as_content(key: &str, value: &Value) -> bool {
    match key {
        "apiVersion" | "kind" => false,
        "bases" | "imageTags" | "helmChartInflationGenerator" => !is_empty(value),
        _ => value.as_scalar() != Some(""),
    }
}
