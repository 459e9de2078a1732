//! Decides what goes global with a replacement that ran too early.
//!
//! A later replacement of the same step goes too if it reads or overwrites what that one writes.

use compose_yaml::{Span, Value};
use rustc_hash::FxHashMap;

use super::copies::{Copies, Written};
use super::global::{Promotions, Split};
use super::share::Share;
use super::{Address, State, holds};
use crate::basics::diagnostic::{Fault, Result};
use crate::decode::Format;
use crate::migrate::upgrade::escape;
use crate::migrate::values::{items, string};
use crate::outside::db::Database;
use crate::outside::files;

/// One replacement or patch of the step: an entry, or one of those in the file that an entry names.
pub(super) struct Part {
    entry: usize,
    written: Value,
    is_in_file: bool,
    /// One for each target, if it moves.
    shares: Option<Vec<Share>>,
}

/// `meant` has the place of a finding for each entry that is to move.
pub(super) fn parts(
    db: &Database,
    (state, copies): (&State, &Copies),
    at: Address,
    meant: &FxHashMap<usize, Span>,
) -> Result<Vec<Part>> {
    let (mut parts, mut moved) = (Vec::new(), Written::default());
    for (entry, listed) in items(at.step_in(&at.manifest.document), at.operation).iter().enumerate() {
        let in_file = in_file(db, at, listed)?;
        let is_in_file = in_file.is_some();
        for written in in_file.unwrap_or_else(|| vec![listed.clone()]) {
            let is_meant =
                meant.get(&entry).is_some_and(|span| holds(&written, *span) || at.operation == "transformers");
            let share = |target: &Value| {
                let own =
                    copies.by(target).iter().map(|copy| (copy, copy.is_settled(&copies.keys, copy.follows(&moved))));
                Share::new(state, target, &own.collect::<Vec<_>>())
            };
            let targets = items(&written, "targets");
            let shares = (is_meant || copies.by(&written).iter().any(|copy| copy.follows(&moved)))
                .then(|| Vec::from_iter(targets.iter().map(share)));
            for (target, share) in targets.iter().zip(shares.iter().flatten()) {
                copies.by(target).iter().filter(|copy| share.moves(target, copy)).for_each(|copy| moved.add(copy));
            }
            parts.push(Part { entry, written, is_in_file, shares });
        }
    }
    Ok(parts)
}

/// The replacements in the file that an entry names, if it holds nothing else.
fn in_file(db: &Database, at: Address, entry: &Value) -> Result<Option<Vec<Value>>> {
    let Some(file) = at.manifest.named_file(db, entry) else { return Ok(None) };
    Ok(match at.operation {
        "replacements" => {
            let mut held = files::first_document(db, file)?;
            // They may be written into the manifest, where a plain file's text must not become an expression.
            let (document, step) = (&at.manifest.document, at.step_in(&at.manifest.document));
            if Format::of_composition(document.text_at(&["apiVersion"])) >= Some(Format::V2)
                && step.get("expand").and_then(Value::as_bool) != Some(true)
            {
                escape(&mut held);
            }
            Some(held.as_list().unwrap_or(std::slice::from_ref(&held)).to_vec())
        }
        "transformers" => {
            let plugins = files::parsed_file(db, file).as_ref().map_err(Fault::clone)?;
            let replaces =
                |plugin: &Value| plugin.get("kind").is_some_and(|kind| kind.text() == "ReplacementTransformer");
            plugins
                .iter()
                .all(replaces)
                .then(|| plugins.iter().flat_map(|it| items(it, "replacements")).cloned().collect())
        }
        _ => None,
    })
}

/// A plugin's configuration is never edited, so it moves whole or not at all.
pub(super) fn can_move(at: Address, parts: &[Part]) -> bool {
    let touched = parts.chunk_by(|a, b| a.entry == b.entry).filter(|own| own.iter().any(|part| part.shares.is_some()));
    at.operation != "transformers" || touched.flatten().all(|part| part.is_in_file && part.moves_whole())
}

impl Part {
    fn moves_whole(&self) -> bool {
        self.shares.as_ref().is_some_and(|shares| shares.iter().all(|share| *share == Share::default()))
    }
}

/// A file stays one entry if all of it moves or none does. Otherwise its replacements are written inline.
pub(super) fn make_global(document: &mut Value, at: Address, parts: &[Part], promotions: &mut Promotions) {
    let (mut staying, mut moving) = (Vec::new(), Vec::new());
    for (index, entry) in items(at.step_in(document), at.operation).iter().enumerate() {
        let own = &parts[parts.partition_point(|it| it.entry < index)..parts.partition_point(|it| it.entry <= index)];
        let moves_whole = !own.is_empty() && own.iter().all(|part| part.moves_whole());
        if moves_whole || !own.iter().any(|part| part.shares.is_some()) {
            promotions.rank(entry, []);
            own.iter().for_each(|part| promotions.rank(&part.written, []));
            let mut entry = entry.clone();
            // A global patch would otherwise reach the resources of the whole build.
            if let Some(target) = entry.get_mut("target").filter(|target| moves_whole && target.get("from").is_none()) {
                target.set("from", string("."));
                promotions.rank(&own[0].written, [&entry]);
            }
            if moves_whole { &mut moving } else { &mut staying }.push(entry);
            continue;
        }
        for part in own {
            let written = if part.is_in_file { &part.written } else { entry };
            let halves = part.shares.as_ref().map_or([Some(written.clone()), None], |shares| halves(written, shares));
            promotions.rank(written, halves.iter().flatten());
            let [stays, moves] = halves;
            staying.extend(stays);
            moving.extend(moves);
        }
    }
    promotions.apply(
        document,
        at.step,
        Split { operation: at.operation, staying, global_operation: at.operation, moving },
    );
}

/// The early replacement and the global one, each if it has a target.
fn halves(replacement: &Value, shares: &[Share]) -> [Option<Value>; 2] {
    let shared = items(replacement, "targets").iter().zip(shares).map(|(target, share)| share.apply(target));
    let (early, global): (Vec<_>, Vec<_>) = shared.unzip();
    [early.concat(), global.into_iter().flatten().collect()].map(|targets| {
        let mut half = replacement.clone();
        *half.get_mut("targets").filter(|_| !targets.is_empty())?.list_mut()? = targets.as_slice().into();
        Some(half)
    })
}
