//! Turns each var into a global replacement that writes over `$(NAME)` in the kinds and fields where it is used.

use compose_yaml::{Span, Style, Value};
use indexmap::{IndexMap, IndexSet};

use super::global::{Promotions, Split};
use super::{FEW, Manifest};
use crate::basics::diagnostic::Result;
use crate::building::engine::evaluate_root;
use crate::building::output::Build;
use crate::building::report::Error;
use crate::building::root::Root;
use crate::field::{Location, Segment};
use crate::migrate::layers::Layer;
use crate::migrate::text;
use crate::migrate::trial::{Trial, Write};
use crate::migrate::values::{entry, items, map, string};
use crate::migrate::var_uses::VarUses;
use crate::outside::db::Database;
use crate::outside::files;

/// Some vars of a step, and their composition with replacements in place of those that a build uses.
struct Attempt {
    /// What to call each, and whether it is used.
    vars: Vec<(String, bool)>,
    /// `None` if none is.
    write: Option<Write>,
    notes: Vec<String>,
}

pub(super) fn convert(
    trial: &mut Trial,
    layers: &[Layer],
    promotions: &mut Promotions,
    notes: &mut Vec<String>,
) -> Result<Vec<Write>, Error> {
    let outputs = |trial: &Trial| -> Vec<Option<String>> {
        trial.builds().iter().map(|build| build.as_ref().ok().map(Build::to_yaml)).collect()
    };
    let (wanted, mut writes) = (outputs(trial), Vec::new());
    for layer in layers {
        // Converted vars leave the list, so the next one to try comes after those that stay.
        let (mut kept, mut most) = (0, usize::MAX);
        while let Some(Attempt { vars, write, notes: said }) =
            trial.engine.with_db(|db| Ok(attempt(db, &trial.all_roots(), layer, (kept, most), promotions)?))?
        {
            let earlier = trial.files();
            trial.add(write.clone());
            let works = write.is_some() && outputs(trial) == wanted;
            if !works {
                trial.set(earlier);
                if write.is_some() && vars.len() > 1 {
                    most = vars.len() / 2;
                    continue;
                }
            }
            for (subject, is_used) in vars {
                notes.push(match (is_used, works) {
                    (true, true) => format!("{subject} is now a global replacement"),
                    (true, false) => format!("{subject} stays, because a replacement would change the output"),
                    (false, _) => format!("{subject} stays, because none of these builds uses it"),
                });
                kept += usize::from(!(is_used && works));
            }
            if works {
                most = most.saturating_mul(2);
                notes.extend(said);
                writes.extend(write);
            }
        }
    }
    Ok(writes)
}

/// Takes the var after those that are `skipped`. Each trial takes a build, so where many follow it takes up to `most`.
fn attempt(
    db: &Database,
    roots: &[Root],
    layer: &Layer,
    (skipped, most): (usize, usize),
    promotions: &mut Promotions,
) -> Result<Option<Attempt>> {
    let Some(manifest) = Manifest::of(db, layer) else { return Ok(None) };
    let steps = items(&manifest.document, "steps");
    let mut all =
        steps.iter().enumerate().flat_map(|(at, step)| (0..items(step, "vars").len()).map(move |var| (at, var)));
    let Some((step, first)) = all.nth(skipped) else { return Ok(None) };
    let rest = &items(&steps[step], "vars")[first..];
    let taken = &rest[..if rest.len() > FEW { most.min(rest.len()) } else { 1 }];
    let builds = roots.iter().filter_map(|root| Some(VarUses::new(evaluate_root(db, root).ok()?.finished)));
    let builds: Vec<VarUses> = builds.collect();
    let replacements: Vec<Option<Value>> = taken.iter().map(|var| replacement(&builds, var)).collect();
    let (path, mut notes) = (manifest.file.path(db).to_owned(), Vec::new());
    let subject = |var: &Value| format!("{}: the var `{}`", files::display(db, &path), var.text_at(&["name"]));
    let vars = taken.iter().map(subject).zip(replacements.iter().map(Option::is_some)).collect();
    if replacements.iter().all(Option::is_none) {
        return Ok(Some(Attempt { vars, write: None, notes }));
    }
    let text = text::edit(db, manifest.file, &mut notes, |document| {
        let (mut staying, mut moving) = (Vec::new(), Vec::new());
        for (index, var) in items(&items(document, "steps")[step], "vars").iter().enumerate() {
            match index.checked_sub(first).and_then(|index| replacements.get(index)?.clone()) {
                // With the var's span, the replacement takes over the comments above it.
                Some(replacement) => moving.push(replacement.with_span(var.span())),
                None => staying.push(var.clone()),
            }
        }
        let split = Split { operation: "vars", staying, global_operation: "replacements", moving };
        promotions.apply(document, step, split);
    })?;
    Ok(Some(Attempt { vars, write: Some((path, Some(text))), notes }))
}

fn replacement(builds: &[VarUses], var: &Value) -> Option<Value> {
    let name = var.text_at(&["name"]);
    let placeholder = format!("$({name})");
    let mut uses: IndexMap<&str, IndexSet<String>> = IndexMap::new();
    for (resource, at, _) in builds.iter().flat_map(|build| build.of(name)) {
        uses.entry(&resource.id.gvk.kind).or_default().insert(every_item(at));
    }
    let source = builds.iter().find_map(|build| build.source(var));
    let pattern = string(&regex::escape(&placeholder).replace(r"\-", "-")).with_style(Style::SingleQuoted);
    let options = map([entry("match", pattern), entry("ifMissing", string("skip"))]).with_style(Style::Flow);
    let target = |(kind, paths): (&&str, &IndexSet<String>)| {
        let select = map([entry("kind", string(kind)), entry("from", string("/"))]).with_style(Style::Flow);
        let paths = Value::list(paths.iter().map(|path| string(path)).collect::<Vec<_>>(), Span::NONE);
        map([entry("select", select), entry("fieldPaths", paths), entry("options", options.clone())])
    };
    let targets = Value::list(uses.iter().map(target).collect::<Vec<_>>(), Span::NONE);
    source.filter(|_| !uses.is_empty()).map(|source| map([entry("source", source), entry("targets", targets)]))
}

/// The path with `*` for each index, so that it holds when an overlay adds to a list.
fn every_item(at: &Location) -> String {
    let place = |place: &Segment| if let Segment::Index(_) = place { Segment::Key("*".into()) } else { place.clone() };
    Location(at.0.iter().map(place).collect()).to_string()
}
