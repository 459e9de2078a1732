//! Turns each var into a global replacement that writes over `$(NAME)` in the kinds and fields where it is used.

use std::collections::BTreeMap;

use compose_yaml::{Span, Style, Value};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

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
use crate::outside::db::{Database, File};
use crate::outside::files;

/// Some vars that follow one another, and their compositions with replacements in place of those that a build uses.
#[derive(Default)]
struct Attempt {
    /// Each one's layer, what to call it, and whether it is used.
    vars: Vec<(usize, String, bool)>,
    writes: Vec<Write>,
    notes: Vec<String>,
}

/// Where the next var is: its layer, and how many vars stay ahead of it there. Converted ones leave their lists.
#[derive(Clone, Copy, Default)]
struct Cursor {
    layer: usize,
    kept: usize,
}

/// A var as it is written, with the positions of its layer, its step and itself.
struct Listed {
    layer: usize,
    file: File,
    step: usize,
    index: usize,
    var: Value,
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
    let (mut next, mut most) = (Cursor::default(), usize::MAX);
    while let Some(attempt) =
        trial.engine.with_db(|db| Ok(attempt(db, &trial.all_roots(), &take(db, layers, next, most), promotions)?))?
    {
        let earlier = trial.files();
        trial.add(attempt.writes.clone());
        let works = attempt.writes.is_empty() || outputs(trial) == wanted;
        if !works {
            trial.set(earlier);
            if attempt.vars.len() > 1 {
                most = attempt.vars.len() / 2;
                continue;
            }
        }
        for (layer, subject, is_used) in attempt.vars {
            notes.push(match (is_used, works) {
                (true, true) => format!("{subject} is now a global replacement"),
                (true, false) => format!("{subject} stays, because a replacement would change the output"),
                (false, _) => format!("{subject} stays, because none of these builds uses it"),
            });
            let kept = if layer == next.layer { next.kept } else { 0 };
            next = Cursor { layer, kept: kept + usize::from(!(is_used && works)) };
        }
        if works {
            most = most.saturating_mul(2);
            notes.extend(attempt.notes);
            writes.extend(attempt.writes);
        }
    }
    Ok(writes)
}

/// The next var. Each trial takes a build, so where many follow, up to `most` of them.
fn take(db: &Database, layers: &[Layer], next: Cursor, most: usize) -> Vec<Listed> {
    let of_layer = |layer: usize| {
        let (Manifest { file, document, .. }, mut listed) = (Manifest::of(db, &layers[layer])?, Vec::new());
        for (step, written) in items(&document, "steps").iter().enumerate() {
            let vars = items(written, "vars").iter().cloned().enumerate();
            listed.extend(vars.map(|(index, var)| Listed { layer, file, step, index, var }));
        }
        Some(listed)
    };
    let rest = (next.layer..layers.len()).filter_map(of_layer).flatten().skip(next.kept);
    let mut taken = Vec::from_iter(rest.take(most.max(FEW + 1)));
    taken.truncate(if taken.len() > FEW { most } else { 1 });
    taken
}

/// `None` if no var is left.
fn attempt(db: &Database, roots: &[Root], taken: &[Listed], promotions: &mut Promotions) -> Result<Option<Attempt>> {
    if taken.is_empty() {
        return Ok(None);
    }
    let builds = roots.iter().filter_map(|root| Some(VarUses::new(evaluate_root(db, root).ok()?.finished)));
    let (builds, mut attempt) = (Vec::from_iter(builds), Attempt::default());
    for in_layer in taken.chunk_by(|one, other| one.layer == other.layer) {
        let (path, mut by_step) = (in_layer[0].file.path(db), BTreeMap::<_, FxHashMap<_, _>>::new());
        for Listed { layer, step, index, var, .. } in in_layer {
            let subject = format!("{}: the var `{}`", files::display(db, path), var.text_at(&["name"]));
            let replacement = replacement(&builds, var);
            attempt.vars.push((*layer, subject, replacement.is_some()));
            replacement.into_iter().for_each(|it| _ = by_step.entry(*step).or_default().insert(*index, it));
        }
        if !by_step.is_empty() {
            let text = text::edit(db, in_layer[0].file, &mut attempt.notes, |document| {
                for (step, replacements) in by_step.into_iter().rev() {
                    let split = split(&items(document, "steps")[step], replacements);
                    promotions.apply(document, step, split);
                }
            })?;
            attempt.writes.push((path.to_owned(), Some(text)));
        }
    }
    Ok(Some(attempt))
}

/// `replacements` go by the positions of their vars.
fn split(step: &Value, mut replacements: FxHashMap<usize, Value>) -> Split {
    let (mut staying, mut moving) = (Vec::new(), Vec::new());
    for (index, var) in items(step, "vars").iter().enumerate() {
        match replacements.remove(&index) {
            // With the var's span, the replacement takes over the comments above it.
            Some(replacement) => moving.push(replacement.with_span(var.span())),
            None => staying.push(var.clone()),
        }
    }
    Split { operation: "vars", staying, global_operation: "replacements", moving }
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
