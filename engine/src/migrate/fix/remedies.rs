//! Chooses the edits to try next.
//!
//! Each trial takes a build. So where findings are many, those that have nothing to do with one another are tried together:
//! like findings in different manifests, and in one manifest if that has many.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{Address, Manifests, holds};
use super::copies::Copies;
use super::global::Promotions;
use super::overlaps::Claims;
use super::{FEW, State, TOO_EARLY, stale};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::manifest::composition;
use crate::migrate::text;
use crate::migrate::values::items_mut;
use crate::outside::db::{Database, File};
use crate::outside::files;

/// An edit to try, of one or more entries of a manifest.
pub(super) struct Remedy {
    pub path: PathBuf,
    pub text: String,
    /// What to tell the user if it works.
    pub notes: Vec<String>,
    findings: Vec<Fault>,
    attempts: Vec<Attempt>,
}

impl Remedy {
    /// The findings that must be gone for it to have worked. Of one entry's, the first is enough. But findings are told
    /// apart only by their messages, so in company its second could pass for another's first, unless they name their fields.
    pub fn cures(&self, is_tried_alone: bool) -> &[Fault] {
        let is_told_apart = self.attempts.len() == 1 && (is_tried_alone || self.findings[0].code == Code::StaleCopy);
        if is_told_apart { &self.findings[..1] } else { &self.findings }
    }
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
        let (copies, mut remedies) = (Copies::new(state), Vec::<Remedy>::new());
        let (mut claims, mut edited) = (Claims::default(), FxHashSet::default());
        let mut candidates = candidates(manifests, state);
        candidates.retain(|candidate| !self.tried.contains(&candidate.attempt));
        let groups = groups(&candidates, &copies);
        let are_many = |code| match code {
            Code::StaleCopy => state.findings.len() > FEW,
            _ => !TOO_EARLY.contains(&code) && candidates.iter().filter(|it| it.code() == code).nth(FEW).is_some(),
        };
        for candidate in &candidates {
            let (file, code) = candidate.group();
            if remedies.first().is_some_and(|first| first.findings[0].code != code)
                || self.tried.contains(&candidate.attempt)
                || !(edited.insert(file) && claims.add(copies.in_file_of(candidate.findings[0].span)))
            {
                continue;
            }
            let group = groups.get(&(file, code)).filter(|group| std::ptr::eq(group[0], candidate));
            let mut chosen =
                group.map_or(std::slice::from_ref(&candidate), |group| &group[..self.most.min(group.len())]);
            let mut remedy = edit(db, (state, &copies), chosen, promotions)?;
            while remedy.is_none() && chosen.len() > 1 {
                chosen = &chosen[..chosen.len() / 2];
                remedy = edit(db, (state, &copies), chosen, promotions)?;
            }
            self.tried.extend(chosen.iter().map(|it| it.attempt.clone()));
            match remedy {
                Some(remedy) if remedies.is_empty() && !are_many(code) => return Ok(vec![remedy]),
                Some(remedy) => remedies.push(remedy),
                None if remedies.is_empty() => (claims, edited) = Default::default(),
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

/// A manifest and a kind of finding.
type Group = (File, Code);

impl Candidate<'_> {
    fn code(&self) -> Code {
        self.findings[0].code
    }

    fn group(&self) -> Group {
        (self.at.manifest.file, self.code())
    }
}

/// The entries that can be edited together, wherever they are many. One that overlaps an earlier one waits for the outcome.
fn groups<'c, 'a>(candidates: &'c [Candidate<'a>], copies: &Copies) -> FxHashMap<Group, Vec<&'c Candidate<'a>>> {
    let mut groups = FxHashMap::<_, Vec<_>>::default();
    for candidate in candidates {
        groups.entry(candidate.group()).or_default().push(candidate);
    }
    groups.retain(|(_, code), group| group.len() > FEW && !TOO_EARLY.contains(code));
    for group in groups.values_mut() {
        let (mut claims, mut seen) = (Claims::default(), FxHashSet::default());
        group.retain(|candidate| {
            let (entry, span) = (candidate.at.entry(), candidate.findings[0].span);
            claims.add(if holds(entry, span) { copies.by(entry) } else { copies.in_file_of(span) })
                && seen.insert(&candidate.attempt)
        });
    }
    groups
}

/// `None` if the entries cannot move.
fn edit(
    db: &Database,
    builds: (&State, &Copies),
    chosen: &[&Candidate],
    promotions: &mut Promotions,
) -> Result<Option<Remedy>> {
    let (file, code) = chosen[0].group();
    let mut by_step = BTreeMap::<_, (_, FxHashMap<_, _>)>::new();
    for Candidate { at, findings, .. } in chosen.iter().filter(|_| code != Code::LostImage) {
        by_step.entry(at.step).or_insert_with(|| (*at, FxHashMap::default())).1.insert(at.entry, findings[0].span);
    }
    let steps = by_step.values().map(|(at, meant)| Ok((*at, stale::parts(db, builds, *at, meant)?)));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    if !steps.iter().all(|(at, parts)| stale::can_move(*at, parts)) {
        return Ok(None);
    }
    let path = file.path(db).to_owned();
    let name = files::display(db, &path);
    let mut notes =
        Vec::from_iter(chosen.iter().map(|it| format!("{name}: {}, because {}", it.done, it.findings[0].message)));
    let text = text::edit(db, file, &mut notes, |document| {
        if code == Code::LostImage {
            for Candidate { at, .. } in chosen {
                items_mut(&mut items_mut(document, "steps")[at.step], "images")[at.entry].remove("formerNames");
            }
        } else {
            steps.iter().rev().for_each(|(at, parts)| stale::make_global(document, *at, parts, promotions));
        }
    })?;
    let findings = chosen.iter().flat_map(|it| it.findings.iter().copied()).cloned().collect();
    Ok(Some(Remedy { path, text, notes, findings, attempts: chosen.iter().map(|it| it.attempt.clone()).collect() }))
}
