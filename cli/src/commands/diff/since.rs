//! `--rev`: compares each root in a revision with the same root in the work tree.
//!
//! Every root is built in the work tree, so that a broken one is reported. It is built in the revision too only if it
//! looks at a path that has changed.

mod pairs;

use std::io::ErrorKind;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::thread;

use compose_engine::diff::{Review, View};
use compose_engine::{Absence, Build, Engine, Error, Found, Root, World};

use self::pairs::{Hiding, Pair};
use super::comparison::{Comparison, Presence, RootDiff, Trouble};
use super::options;
use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::revision::Revision;
use crate::roots;
use crate::terminal::tell;

type Built = Result<Build, Error>;
type Compared = Result<RootDiff, Trouble>;

pub fn compare(rev: &str, patterns: &[PathBuf], flags: &BuildFlags, view: View) -> Outcome<Comparison> {
    let mut tracking = options(flags);
    tracking.tracks_inputs = true;
    // Freeing a cache a value at a time takes longer than the system takes to reclaim it all.
    let (disk, now) = (flags.world()?, ManuallyDrop::new(Engine::new(flags.world()?, tracking)));
    let (revision, new) = side_by_side(|| Revision::open(flags.world()?, rev, patterns), || now.find_roots(patterns));
    let revision = revision?;
    let then = ManuallyDrop::new(Engine::new(revision.clone(), options(flags)));
    let build_all = || {
        let built = Vec::from_iter(new.roots.iter().map(|_| OnceLock::new()));
        now.build_roots(&new.roots, |index, build| _ = built[index].set(build));
        (
            Vec::from_iter(built.into_iter().filter_map(OnceLock::into_inner)),
            now.affected(&new.roots, &revision.changed()),
        )
    };
    let (old, (built, affected)) = side_by_side(|| then.find_roots(patterns), build_all);
    let check_values = |engine: &Engine, found: &Found| engine.check_values(&roots::folders(&found.roots));
    check_values(&now, &new).or_else(|error| check_values(&then, &old).map_err(|_| error))?;
    tell(&revision.overlooked(&now, patterns, &new.roots)?);

    let pairs = pairs::of(&old.roots, &new.roots);
    let results = Vec::from_iter(pairs.iter().map(|_| OnceLock::<Compared>::new()));
    let review = Review::new(&then, &now, view);
    let finish = |index: usize, old| _ = results[index].set(compared(&review, &pairs[index], old, &built));
    let mut waiting = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        match (pair.old, pair.new.map(|(at, new)| (new, &built[at], affected[at]))) {
            (_, Some((new, Err(error), _))) if !is_absent(&disk, new, error) => {
                _ = results[index].set(Err(Trouble::new(&pair.label, false, error.clone().into())));
            }
            (Some(old), Some((new, Ok(_), false))) if old == new => {
                _ = results[index].set(Ok(RootDiff::new(&pair.label, Presence::Both, Vec::new())));
            }
            (Some(old), _) => waiting.push((index, old.clone())),
            (None, _) => finish(index, None),
        }
    }
    let (indices, roots): (Vec<usize>, Vec<Root>) = waiting.into_iter().unzip();
    then.build_roots(&roots, |at, old| match old {
        Err(error) if !is_absent(&revision, &roots[at], &error) => {
            _ = results[indices[at]].set(Err(Trouble::new(roots[at].label(), true, error.into())));
        }
        old => finish(indices[at], old.ok()),
    });

    let mut comparison =
        Comparison { rev: Some(rev.to_owned()), troubles: unmatched(&old, &new), ..Comparison::default() };
    let results = Vec::from_iter(results.into_iter().filter_map(OnceLock::into_inner));
    let failed = results.iter().filter_map(|result| result.as_ref().err());
    let hiding = Hiding::new(comparison.troubles.iter().chain(failed), revision.changed());
    let lacking = pairs.iter().filter(|pair| pair.new.is_none());
    let former = Vec::from_iter(lacking.map(|pair| (pair.label.as_path(), &pair.lacking[..])));
    let (mut absences, faults) = (now.absences(&new, &former).into_iter(), roots::new_faults(&old, &new));
    comparison.unknown.clone_from(&new.unknown);
    let mut is_any_hidden = false;
    for (pair, result) in pairs.iter().zip(results) {
        let lacking = pair.old.filter(|_| pair.new.is_none()).and_then(|old| Some((old, absences.next()?)));
        let is_hidden = !faults.is_empty() && !pair.lacking.is_empty();
        match (result, lacking) {
            (Ok(root), Some((_, Absence::Unknown(reason)))) => {
                comparison.unknown.extend((!new.unknown.contains(&reason)).then_some(reason));
                comparison.left_out.push(root.label);
            }
            (Ok(root), Some((old, _))) if is_hidden || hiding.may_hide(&then, old) => {
                is_any_hidden |= is_hidden;
                comparison.missing.push(root.label);
            }
            (Ok(_), Some((_, Absence::Broken(error)))) => {
                comparison.troubles.push(Trouble::new(&pair.label, false, error.into()));
            }
            (Ok(root), _) => comparison.roots.push(root),
            (Err(trouble), _) => comparison.troubles.push(trouble),
        }
    }
    if is_any_hidden {
        faults.into_iter().for_each(|(label, error)| comparison.add_fault(label, error));
    }
    Ok(comparison)
}

/// Much of the revision's work is to wait for git.
fn side_by_side<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    const STACK_BYTES: usize = 16 << 20;
    thread::scope(|scope| {
        let aside = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, aside).expect("a thread starts");
        let here = here();
        (aside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), here)
    })
}

/// A side has no build only if it lacks the root.
fn compared(review: &Review, pair: &Pair, old: Option<Build>, built: &[Built]) -> Compared {
    let new = pair.new.map(|(at, _)| &built[at]);
    let trouble = |failure| Trouble::new(&pair.label, false, failure);
    let presence = match (&old, new) {
        (None, Some(Err(error))) => return Err(trouble(error.clone().into())),
        (None, _) => Presence::New,
        (Some(_), Some(Ok(_))) => Presence::Both,
        (Some(_), _) => Presence::Deleted,
    };
    let resources = review
        .compare(pair.old.zip(old.as_ref()), pair.new.map(|(_, root)| root).zip(new.and_then(|new| new.as_ref().ok())));
    let resources = resources.map_err(Failure::cannot("read the build's output")).map_err(trouble)?;
    Ok(RootDiff::new(&pair.label, presence, resources))
}

/// A pattern may stand for nothing on one side, unless a fault in some file is the reason.
fn unmatched(old: &Found, new: &Found) -> Vec<Trouble> {
    let lacks = |found: &Found, pattern: &PathBuf| found.unmatched.iter().any(|(own, _)| own == pattern);
    let has_place = |error: &Error| error.diagnostics.iter().any(|fault| fault.place.is_some());
    let now = new.unmatched.iter().filter(|(pattern, error)| has_place(error) || lacks(old, pattern));
    let then = old.unmatched.iter().filter(|(pattern, error)| has_place(error) && !lacks(new, pattern));
    let trouble = |is_old, (pattern, error): &(PathBuf, Error)| Trouble::new(pattern, is_old, error.clone().into());
    now.map(|it| trouble(false, it)).chain(then.map(|it| trouble(true, it))).collect()
}

/// Whether a build failed only because there is no layer at `root`. A fault further in has a place.
pub fn is_absent(world: &impl World, root: &Root, error: &Error) -> bool {
    let folder = world.current_dir().join(root.folder());
    let is_missing = || world.probe(&folder).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    matches!(error.diagnostics.as_slice(), [only] if only.place.is_none()
        && (only.code == "no-manifest" || (only.code == "unreadable" && is_missing())))
}
