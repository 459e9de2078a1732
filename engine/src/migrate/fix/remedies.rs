//! Chooses the edits to try next.
//!
//! Each trial takes a build. So where findings are many, those that have nothing to do with one another are tried together:
//! stale copies in different manifests, and like findings in one step.

use std::cell::LazyCell;
use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{Address, Manifests, holds};
use super::copies::{Claims, Copies};
use super::global::Promotions;
use super::overlaps::Overlaps;
use super::{FEW, State, TOO_EARLY, stale};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::manifest::composition;
use crate::migrate::text;
use crate::migrate::values::items_mut;
use crate::outside::db::{Database, File};
use crate::outside::files;

/// An edit to try, of one or more entries of a step.
pub(super) struct Remedy {
    pub path: PathBuf,
    pub text: String,
    /// What to tell the user if it works.
    pub notes: Vec<String>,
    /// Those that it is to cure.
    pub findings: Vec<Fault>,
    attempts: Vec<Attempt>,
}

/// A manifest, a kind of finding, and the digest of the entry that has it. Spans do not survive an edit.
type Attempt = (File, Code, String);

pub(super) struct Remedies {
    tried: FxHashSet<Attempt>,
    /// How many entries one edit may take.
    most: usize,
}

/// An entry that may be edited, with its findings of one kind.
struct Candidate<'a> {
    at: Address<'a>,
    findings: Vec<&'a Fault>,
    attempt: Attempt,
    /// What the edit does.
    done: &'static str,
}

impl Remedies {
    pub fn new() -> Remedies {
        Remedies { tried: FxHashSet::default(), most: usize::MAX }
    }

    /// After an edit that worked, more entries are tried at once.
    pub fn widen(&mut self) {
        self.most = self.most.saturating_mul(2);
    }

    /// An edit of several entries may have failed for one of them, so they are tried again, fewer at once.
    pub fn split(&mut self, failed: &Remedy) {
        if failed.attempts.len() > 1 {
            self.most = self.most.min(failed.attempts.len() / 2);
            failed.attempts.iter().for_each(|attempt| _ = self.tried.remove(attempt));
        }
    }

    /// The edit for the first finding that has one and has not been tried, and perhaps more that can be tried with it.
    pub fn next(
        &mut self,
        db: &Database,
        (manifests, state): (&Manifests, &State),
        promotions: &mut Promotions,
    ) -> Result<Vec<Remedy>> {
        let (copies, mut claims, mut remedies) = (Copies::new(state), Claims::default(), Vec::<Remedy>::new());
        let mut candidates = candidates(manifests, state);
        candidates.retain(|candidate| !self.tried.contains(&candidate.attempt));
        let groups = groups(&candidates, &copies);
        for candidate in &candidates {
            let (at, finding) = (candidate.at, candidate.findings[0]);
            if let Some(first) = remedies.first() {
                if state.findings.len() <= FEW || first.findings[0].code != Code::StaleCopy {
                    break;
                } else if finding.code != Code::StaleCopy {
                    continue;
                }
            }
            if self.tried.contains(&candidate.attempt) || !claims.add(at.manifest.file, copies.in_file_of(finding.span))
            {
                continue;
            }
            let group = groups.get(&candidate.group()).filter(|group| std::ptr::eq(group[0], candidate));
            let mut chosen =
                group.map_or_else(|| vec![candidate], |group| group.iter().copied().take(self.most).collect());
            chosen.retain(|it| self.tried.insert(it.attempt.clone()));
            match edit(db, (state, &copies), &chosen, promotions)? {
                Some(remedy) => remedies.push(remedy),
                None if remedies.is_empty() => claims = Claims::default(),
                None => {}
            }
        }
        Ok(remedies)
    }
}

/// In the order of their first findings.
fn candidates<'a>(manifests: &'a Manifests, state: &'a State) -> Vec<Candidate<'a>> {
    let mut found = IndexMap::new();
    for finding in &state.findings {
        let Some(at) = manifests.entry_at(finding.span) else { continue };
        let is_early = at.step_in(&at.manifest.document).get("scope").is_none_or(|scope| scope.text() != "global");
        let done = match (finding.code, at.operation) {
            (Code::LostImage, "images") => "an image entry now matches former names",
            (
                Code::StaleCopy | Code::MissedTarget | Code::Unmatched | Code::MissingField | Code::NoMatch,
                "replacements" | "transformers",
            ) if is_early => "a replacement is now global",
            // A component runs before the labels, namespace and prefix of the layer that lists it.
            (Code::Unmatched, "patches") if is_early && at.manifest.is_included => "a patch is now global",
            _ => continue,
        };
        let new = || {
            let attempt = (at.manifest.file, finding.code, composition::digest(at.entry()));
            Candidate { at, findings: Vec::new(), attempt, done }
        };
        found.entry((at.manifest.file, at.step, at.entry, finding.code)).or_insert_with(new).findings.push(finding);
    }
    found.into_values().collect()
}

/// A manifest, a step of it and a kind of finding.
type Group = (File, usize, Code);

impl Candidate<'_> {
    fn group(&self) -> Group {
        (self.at.manifest.file, self.at.step, self.findings[0].code)
    }
}

/// The entries that can be edited together, wherever they are many.
fn groups<'c, 'a>(candidates: &'c [Candidate<'a>], copies: &Copies) -> FxHashMap<Group, Vec<&'c Candidate<'a>>> {
    let mut groups = FxHashMap::<_, Vec<_>>::default();
    for candidate in candidates.iter().filter(|it| it.at.operation != "transformers") {
        groups.entry(candidate.group()).or_default().push(candidate);
    }
    let overlaps = LazyCell::new(|| Overlaps::new(copies));
    let is_alone = |candidate: &&Candidate| {
        let (entry, span) = (candidate.at.entry(), candidate.findings[0].span);
        let own = if holds(entry, span) { copies.by(entry) } else { copies.in_file_of(span) };
        own.iter().all(|copy| overlaps.is_alone(copy))
    };
    groups.retain(|(.., code), group| group.len() > FEW && !TOO_EARLY.contains(code));
    groups.values_mut().for_each(|group| group.retain(is_alone));
    groups.retain(|_, group| !group.is_empty());
    groups
}

/// `None` if the entries cannot move.
fn edit(
    db: &Database,
    builds: (&State, &Copies),
    chosen: &[&Candidate],
    promotions: &mut Promotions,
) -> Result<Option<Remedy>> {
    let (at, code) = (chosen[0].at, chosen[0].findings[0].code);
    let meant: FxHashMap<_, _> = chosen.iter().map(|it| (it.at.entry, it.findings[0].span)).collect();
    let parts = if code == Code::LostImage { None } else { Some(stale::parts(db, builds, at, &meant)?) };
    if parts.as_ref().is_some_and(|parts| !stale::can_move(at, parts)) {
        return Ok(None);
    }
    let path = at.manifest.file.path(db).to_owned();
    let name = files::display(db, &path);
    let mut notes =
        Vec::from_iter(chosen.iter().map(|it| format!("{name}: {}, because {}", it.done, it.findings[0].message)));
    let text = text::edit(db, at.manifest.file, &mut notes, |document| match parts {
        Some(parts) => stale::make_global(document, at, &parts, promotions),
        None => {
            let entries = items_mut(&mut items_mut(document, "steps")[at.step], "images");
            chosen.iter().for_each(|it| drop(entries[it.at.entry].remove("formerNames")));
        }
    })?;
    // Findings are told apart only by their messages, so one entry's second could pass for another's first.
    let of_each = if chosen.len() == 1 { 1 } else { usize::MAX };
    let findings = chosen.iter().flat_map(|it| it.findings.iter().take(of_each)).map(|it| (*it).clone()).collect();
    Ok(Some(Remedy { path, text, notes, findings, attempts: chosen.iter().map(|it| it.attempt.clone()).collect() }))
}
