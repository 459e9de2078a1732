//! The composition that does what a kustomization does, in every build that can reach it.

use compose_yaml::rearrange::{Rearranged, Source};
use compose_yaml::{Entry, Span, Value};

use super::former_names;
use super::spelling::conform;
use super::text::STRAY_COMMENTS;
use super::values::{entry, items, items_mut, map, string};
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::decode::settings::Settings;
use crate::decode::{Format, Mode, Spanned, decode};
use crate::manifest::{composition, kustomization};
use crate::operations::replacements::Replacement;
use crate::outside::db::{Database, File};
use crate::outside::files;
use crate::step::Kind;

pub(super) struct Conversion<'a> {
    pub db: &'a Database,
    pub folder: File,
    pub kustomization: File,
    /// Whether its steps run on resources that an importer hands it.
    pub is_included: bool,
    /// Whether the kustomization stays.
    pub supersedes: bool,
    /// The path from `folder` to the JSON Schema.
    pub schema: String,
}

pub(super) const SCHEMA_LINE: &str = "# yaml-language-server:";

impl Conversion<'_> {
    /// The composition's text. What it has to say differently is added to `notes`.
    pub fn run(&self, notes: &mut Vec<String>) -> Result<Rearranged, Faults> {
        let text = files::text(self.db, self.kustomization)?;
        let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
        let (numbers, text): (Vec<usize>, String) =
            (1..).zip(lines).filter(|(_, line)| !line.starts_with(SCHEMA_LINE)).unzip();
        let source = Source::new(&text).map_err(Fault::from)?;
        let old = &source.document;
        let manifest = kustomization::read(old).checked()?;
        let (mut said, mut inlined) = (Vec::new(), Vec::new());

        let mut steps: Vec<Value> = manifest.plain_steps().map(|step| Value::clone(&step.written)).collect();
        for step in &mut steps {
            conform(step, Mode::Kustomization);
            settle_behaviors(step, &mut said);
            inlined.extend(self.inline_lax_files(step, &mut said)?);
            if let Some(images) = step.get_mut("images") {
                let is_included = self.is_included || manifest.kind == Kind::Component;
                former_names::turn_off(self.db, self.folder, images, is_included);
            }
        }
        let mut settings = old.clone();
        conform(&mut settings, Mode::Kustomization);
        let is_setting = |entry: &&Entry| Settings::KEYS.contains(&entry.name()) && !entry.value.is_null();

        let replaced = |key: &str, text: &str| {
            let entries = old.as_map().unwrap_or_default().iter().filter(|it| it.name().eq_ignore_ascii_case(key));
            let written = entries.max_by_key(|it| it.name());
            Entry {
                key: written.map_or_else(|| string(key), |it| it.key.with_text(key, it.key.span())),
                value: string(text),
            }
        };
        let mut entries = vec![replaced("apiVersion", Format::V1.api_version()), replaced("kind", "Composition")];
        entries.extend(self.supersedes.then(|| entry("supersedes", string(&composition::digest(old)))));
        entries.extend(settings.as_map().unwrap_or_default().iter().filter(is_setting).cloned());
        // `helmChartInflationGenerator` has these settings in its entries.
        if let Some(globals) =
            manifest.settings.helm_globals.clone().filter(|_| entries.iter().all(|it| it.name() != "helmGlobals"))
        {
            let homes = [("chartHome", &globals.chart_home), ("configHome", &globals.config_home)];
            let given = homes
                .into_iter()
                .filter(|(_, path)| !path.is_empty())
                .map(|(key, path)| entry(key, string(path).with_span(path.span)));
            entries.push(entry("helmGlobals", map(given)));
        }
        let steps: Vec<Value> = steps.iter().flat_map(|step| as_written(step, old)).collect();
        entries.push(entry("steps", Value::list(steps, Span::NONE)));

        let heading = format!("{SCHEMA_LINE} $schema={}\n", self.schema);
        let mut new = source.rewrite(&heading, &map(entries), |entry| inlined.contains(&entry.value.span()));
        for dropped in &mut new.dropped {
            dropped.line = numbers.get(dropped.line - 1).copied().unwrap_or(dropped.line);
        }
        said.extend(new.has_stray_comments.then(|| STRAY_COMMENTS.to_owned()));
        let name = files::display(self.db, self.kustomization.path(self.db));
        notes.extend(said.iter().map(|note| format!("{name}: {note}")));
        Ok(new)
    }

    /// A kustomization ignores unknown keys in a file of replacements, and takes a number for a string. Other layers may
    /// read the same file, so it stays as it is, and what it means is written into the step. Returns where
    /// the paths of such files stood.
    fn inline_lax_files(&self, step: &mut Value, notes: &mut Vec<String>) -> Result<Vec<Span>> {
        let mut paths = Vec::new();
        let Some(listed) = step.get_mut("replacements").and_then(Value::list_mut) else { return Ok(paths) };
        for item in std::mem::take(listed) {
            let Some(path) = item.get("path").map(Value::text).filter(|path| !path.is_empty()) else {
                listed.push(item);
                continue;
            };
            let document = files::first_document(self.db, files::open(self.db, self.folder, path, Span::NONE)?)?;
            let held = Value::list(document.as_list().unwrap_or(std::slice::from_ref(&document)), Span::NONE);
            let read = |mode| decode::<Vec<Spanned<Replacement>>>(&held, mode).ok();
            if read(Mode::Composition(Format::V1)) == read(Mode::Plugin) {
                listed.push(item);
                continue;
            }
            let mut inlined = map([entry("replacements", held)]);
            conform(&mut inlined, Mode::Plugin);
            for replacement in items_mut(&mut inlined, "replacements") {
                replacement.remove("path");
            }
            listed.extend_from_slice(items(&inlined, "replacements"));
            notes.push(format!("`{path}` has keys or values that a composition refuses, so it is written inline"));
            paths.extend(item.get("path").map(Value::span));
        }
        Ok(paths)
    }
}

/// kustomize takes a `behavior` that it does not know for `create`.
fn settle_behaviors(step: &mut Value, notes: &mut Vec<String>) {
    for key in ["configMapGenerator", "secretGenerator"] {
        for behavior in items_mut(step, key).iter_mut().filter_map(|generator| generator.get_mut("behavior")) {
            if !behavior.is_null() && !matches!(behavior.text(), "" | "create" | "merge" | "replace") {
                notes.push(format!("`behavior: {}` means `create` to kustomize, and is written so", behavior.text()));
                *behavior = string("create");
            }
        }
    }
}

/// `bases` and `imageTags` are read as more entries of a newer field. Each gets a step of its own, to keep its comments.
fn as_written(step: &Value, kustomization: &Value) -> Vec<Value> {
    let Some([field]) = step.as_map() else { return vec![step.clone()] };
    let is_older = |entry: &&Entry| {
        let names = |(older, newer): &(&str, &str)| *newer == field.name() && older.eq_ignore_ascii_case(entry.name());
        kustomization::OLDER.iter().any(names) && entry.key.span() != field.key.span()
    };
    let older = kustomization.as_map().unwrap_or_default().iter().find(is_older);
    let all = field.value.as_list().unwrap_or_default();
    let split = older.and_then(|older| Some((older, all.len().checked_sub(older.value.as_list()?.len())?)));
    let Some((older, at)) = split else {
        return vec![map([field.clone()])];
    };
    let part = |(like, items): (&Entry, &[Value])| {
        let value = Value::list(items, like.value.span()).with_style(like.value.style());
        map([Entry { key: Value::string(field.name(), like.key.span()), value }])
    };
    [(field, &all[..at]), (older, &all[at..])].into_iter().filter(|(_, items)| !items.is_empty()).map(part).collect()
}
