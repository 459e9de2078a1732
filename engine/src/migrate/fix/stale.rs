//! Decides what goes global with a replacement that ran too early.
//!
//! A later replacement of the same step goes too if it reads or overwrites what that one writes. A target stays if a later
//! step changes its field, since a global step would undo the change.

use compose_yaml::Value;

use super::global::{Promotions, Split};
use super::{Address, State, holds};
use crate::db::Database;
use crate::diagnostic::{Fault, Result};
use crate::field::Location;
use crate::files;
use crate::migrate::values::{items, string};
use crate::resource::{Copied, Resource};

/// One replacement or patch of the step: an entry, or one of those in the file that an entry names.
pub(super) struct Part {
    entry: usize,
    written: Value,
    is_in_file: bool,
    moves: bool,
    /// Which of its targets stay although it moves.
    staying: Vec<usize>,
}

struct Copy<'a> {
    /// The target as the step left it, and as the build does.
    version: &'a Resource,
    last: &'a Resource,
    copied: &'a Copied,
}

pub(super) fn parts(db: &Database, state: &State, at: Address, finding: &Fault) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (entry, written) in items(at.step_in(&at.manifest.document), at.operation).iter().enumerate() {
        let file = at.manifest.named_file(db, written).filter(|_| at.operation == "replacements");
        let held = file.map(|file| files::first_document(db, file)).transpose()?.unwrap_or_else(|| written.clone());
        for written in held.as_list().unwrap_or(std::slice::from_ref(&held)) {
            let moves = entry == at.entry && holds(written, finding.span);
            parts.push(Part {
                entry,
                written: written.clone(),
                is_in_file: file.is_some(),
                moves,
                staying: Vec::new(),
            });
        }
    }
    let all = copies(state);
    let within = |value: &Value| all.iter().filter(|copy| holds(value, copy.copied.span)).collect::<Vec<_>>();
    let mut moved: Vec<&Copy> = Vec::new();
    for part in &mut parts {
        let follows = |copy: &&Copy| moved.iter().any(|earlier| copy.follows(earlier));
        part.moves |= within(&part.written).iter().any(follows);
        if !part.moves {
            continue;
        }
        let stays = |target: &Value| {
            let copies = within(target);
            !state.findings.iter().any(|finding| holds(target, finding.span))
                && copies.iter().any(|copy| copy.is_changed_later())
                && !copies.iter().any(follows)
        };
        let targets = items(&part.written, "targets");
        part.staying = (0..targets.len()).filter(|index| stays(&targets[*index])).collect();
        if part.staying.len() == targets.len() {
            part.staying.clear();
        }
        let moving = targets.iter().enumerate().filter(|(index, _)| !part.staying.contains(index));
        moved.extend(moving.flat_map(|(_, target)| within(target)));
    }
    Ok(parts)
}

fn copies<'a>(state: &State<'a>) -> Vec<Copy<'a>> {
    let mut copies = Vec::new();
    for last in state.finished.iter().flat_map(|finished| finished.resources.iter().chain(&finished.local)) {
        for version in last.history() {
            copies.extend(version.copies.iter().map(|copied| Copy { version, last, copied }));
        }
    }
    copies
}

impl Copy<'_> {
    /// Whether this reads or overwrites what `earlier`, a copy by the same step, wrote.
    fn follows(&self, earlier: &Copy) -> bool {
        let touches = |resource: &Resource, field: &Location| {
            resource.identity == earlier.version.identity
                && field.0.iter().zip(&earlier.copied.to.0).all(|(a, b)| a == b)
        };
        touches(&self.copied.source, &self.copied.from) || touches(self.version, &self.copied.to)
    }

    fn is_changed_later(&self) -> bool {
        let field = |document| self.copied.to.get(document);
        !field(&self.version.document).zip(field(&self.last.document)).is_some_and(|(a, b)| a.same_content(b))
    }
}

/// A file stays one entry if all of it moves or none does. Otherwise its replacements are written inline.
pub(super) fn make_global(document: &mut Value, at: Address, parts: &[Part], promotions: &mut Promotions) {
    let (mut staying, mut moving) = (Vec::new(), Vec::new());
    for (index, entry) in items(at.step_in(document), at.operation).iter().enumerate() {
        let own: Vec<&Part> = parts.iter().filter(|part| part.entry == index).collect();
        let moves_whole = !own.is_empty() && own.iter().all(|part| part.moves && part.staying.is_empty());
        if moves_whole || !own.iter().any(|part| part.moves) {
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
            let stays = |target| !part.moves || part.staying.contains(&target);
            let halves = [with_targets(written, stays), with_targets(written, |target| !stays(target))];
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

fn with_targets(replacement: &Value, keeps: impl Fn(usize) -> bool) -> Option<Value> {
    let kept = items(replacement, "targets").iter().enumerate().filter(|(index, _)| keeps(*index));
    let kept: Vec<Value> = kept.map(|(_, target)| target.clone()).collect();
    let mut half = replacement.clone();
    *half.get_mut("targets").filter(|_| !kept.is_empty())?.list_mut()? = kept.as_slice().into();
    Some(half)
}
