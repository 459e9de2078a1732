//! Turns a kustomization's vars into replacements that kustomize can run. No other file changes: `$(NAME)` stays where it
//! is, as the text that the replacement writes over.

use std::path::Path;

use compose_yaml::{Span, Style, Value};

use super::Fixer;
use super::fields::{self, field_mut, listed, refilled};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::building::engine::{evaluate, root_folder};
use crate::building::finish::Finished;
use crate::building::report::Error;
use crate::decode::Mode;
use crate::manifest::load::manifest_file;
use crate::migrate::spelling::conform;
use crate::migrate::values::{entry, items, map, string};
use crate::migrate::var_uses::VarUses;
use crate::outside::db::Database;
use crate::resource::Resource;

pub(super) fn convert(fixer: &mut Fixer) -> Result<(), Error> {
    // Only a build shows which fields a var reaches.
    fixer.before.as_ref().map_err(Error::clone)?;
    let (root, mut kept, mut converted) = (fixer.trial.roots[0].clone(), 0, false);
    // Converted vars leave the list, so the next one to try comes after those that stay.
    while let Some((name, replacement)) = fixer.trial.engine.with_db(|db| replacement(db, &root, kept))? {
        let reason = match replacement {
            None => "this folder's build does not use it",
            Some(replacement) => {
                let text = fixer.edit(|text, notes| exchange(text, kept, replacement, notes))?;
                if fixer.keep(text) {
                    converted = true;
                    continue;
                }
                "a replacement would change the output"
            }
        };
        fixer.fix.warnings.push(format!("the var `{name}` stays: {reason}"));
        kept += 1;
    }
    if converted {
        fixer.fix.fields.push(("vars", "replacements"));
        fixer.fix.warnings.push(
            "a var sees what overlays do, and a replacement does not: compare the output of each overlay of this folder"
                .to_owned(),
        );
    }
    Ok(())
}

/// The name of the var at `index`, if there is one, and its replacement, if it is used.
fn replacement(db: &Database, root: &Path, index: usize) -> Result<Option<(String, Option<Value>)>, Faults> {
    let (_, mut document, _) = manifest_file(db, root_folder(db, root)?)?;
    conform(&mut document, Mode::Kustomization);
    let Some(var) = items(&document, "vars").get(index) else { return Ok(None) };
    let (name, finished) = (var.text_at(&["name"]), evaluate(db, root)?.finished);
    let (uses, mut targets) = (VarUses::new(finished), Vec::new());
    for (resource, at, value) in uses.of(name) {
        for options in places_in(value, name).map_err(|fault| fault.related(var.span(), "the var"))? {
            let paths = Value::list([string(&at.to_string())], Span::NONE);
            let fields = [entry("select", selector(finished, resource)), entry("fieldPaths", paths)];
            targets.push(map(fields.into_iter().chain(options.map(|options| entry("options", options)))));
        }
    }
    let source = uses.source(var).filter(|_| !targets.is_empty());
    let whole = |source| map([entry("source", source), entry("targets", Value::list(targets, Span::NONE))]);
    Ok(Some((name.to_owned(), source.map(whole))))
}

/// The options that pick each use of a var in a value; none if it is the whole. The last comes first, since what is
/// written may hold the delimiter.
fn places_in(value: &Value, name: &str) -> Result<Vec<Option<Value>>> {
    let (text, placeholder) = (value.text(), format!("$({name})"));
    let options = |(start, _): (usize, &str)| {
        let (before, after) = (&text[..start], &text[start + placeholder.len()..]);
        let delimiter = match (before.chars().next_back(), after.chars().next()) {
            (None, None) => return Ok(None),
            (Some(one), Some(other)) if one != other => None,
            (one, other) => one.or(other).filter(|delimiter| !placeholder.contains(*delimiter)),
        };
        let delimiter = delimiter.ok_or_else(|| {
            let message = format!("a replacement cannot write `{placeholder}`, which no one delimiter sets apart here");
            let hint = "`compose migrate --fix` writes a composition, whose replacements can write any part of a value";
            Fault::new(Code::InvalidVar, value.span(), message).hint(hint)
        })?;
        let index = Value::untagged(before.matches(delimiter).count().to_string(), Span::NONE);
        let delimiter = string(&delimiter.to_string()).with_style(Style::DoubleQuoted);
        Ok(Some(map([entry("delimiter", delimiter), entry("index", index)]).with_style(Style::Flow)))
    };
    text.rmatch_indices(&placeholder).map(options).collect()
}

/// By the name that its file has, which outlasts a change of prefix, unless another resource has had that name too.
fn selector(finished: &Finished, resource: &Resource) -> Value {
    let (kind, (_, original, _)) = (resource.id.gvk.kind.as_str(), resource.original());
    let has_had = |other: &&Resource| other.id.gvk.kind == kind && other.ids().any(|(_, name, _)| name == original);
    let (name, namespace) = match finished.resources.iter().chain(&finished.local).filter(has_had).count() {
        ..=1 => (original, ""),
        _ => (resource.id.name.as_str(), resource.id.namespace.as_str()),
    };
    let fields = [("group", resource.id.gvk.group.as_str()), ("kind", kind), ("name", name), ("namespace", namespace)];
    let entries = fields.into_iter().filter(|(_, text)| !text.is_empty()).map(|(key, text)| entry(key, string(text)));
    map(entries).with_style(Style::Flow)
}

/// Takes out the var at `index`, and appends its replacement.
fn exchange(text: &str, index: usize, replacement: Value, notes: &mut Vec<String>) -> Result<String> {
    let mut is_last = false;
    let text = fields::moved(text, notes, |document| {
        let (mut vars, mut all) = (listed(document, "vars").to_vec(), listed(document, "replacements").to_vec());
        // With the var's span, the replacement takes over the comments above it.
        all.push(replacement.with_span(vars.remove(index).span()));
        is_last = vars.is_empty();
        if let Some(old) = field_mut(document, "vars") {
            old.value = refilled(&old.value, vars);
        }
        if let Some(old) = field_mut(document, "replacements") {
            old.value = refilled(&old.value, all);
        } else if let Some(entries) = document.map_mut() {
            let vars = entries.iter().position(|entry| entry.name().eq_ignore_ascii_case("vars"));
            entries.insert(vars.map_or(0, |at| at + 1), entry("replacements", Value::list(all, Span::NONE)));
        }
    })?;
    if is_last { fields::without(&text, "vars") } else { Ok(text) }
}
