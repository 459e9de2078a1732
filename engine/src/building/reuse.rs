//! Spares a step that runs again the resources that it has seen before.
//!
//! salsa reruns a whole step when any of its input changes. After an edit to one of a thousand bases, the root's steps
//! are given nearly the same versions as before, and a pure function of a version need not be computed twice.
//!
//! Versions are told apart by their addresses, and the answers are shared with the caller. So a version that stays is not
//! even looked at, which is what takes the time in a pass over many.

use std::borrow::Borrow;
use std::cell::LazyCell;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::resource::Resource;

/// Whether so many resources are quicker to remember than to do again. With debug assertions any number is, so that the
/// small trees of the tests come this way.
pub(crate) fn is_worthwhile(resources: usize) -> bool {
    cfg!(debug_assertions) || resources >= 256
}

/// What is kept from one run to the next, unless there will be none. A run takes it out, so no lock is held meanwhile.
pub(crate) struct Kept<T>(Option<Mutex<Option<T>>>);

/// A function's last answers. Besides the resource, an answer may depend only on `Given` and on what outlives this value.
pub(crate) type Reuse<T, Given = ()> = Kept<Last<T, Given>>;

/// As [`Reuse`], for one answer about all the resources, such as their order.
pub(crate) type Overview<T, Given = ()> = Kept<Seen<T, Given>>;

pub(crate) struct Last<T, Given> {
    given: Given,
    resources: Vec<Resource>,
    /// Copied in the next run if the caller still holds them then.
    answers: Arc<Vec<T>>,
}

pub(crate) struct Seen<T, Given> {
    given: Given,
    resources: Vec<Resource>,
    answer: Arc<T>,
}

/// An answer for each resource, or else the faults, of which there is at least one. Both are in the resources' order.
pub(crate) type Answers<T, E> = Result<Arc<Vec<T>>, Vec<E>>;

impl<T: Clone, Given: PartialEq + Clone> Reuse<T, Given> {
    /// `compute` is given the indices of the resources that have no answer yet.
    pub fn answers<E>(
        &self,
        given: &Given,
        resources: &[impl Borrow<Resource>],
        compute: impl FnOnce(Vec<usize>) -> Vec<Result<T, E>>,
    ) -> Answers<T, E> {
        self.answers_unless(given, resources, |_| |_: &T| false, compute)
    }

    /// As [`Reuse::answers`], for answers that depend on other resources too. `is_stale` is first shown the versions that
    /// have come or gone, and then judges each old answer.
    pub fn answers_unless<E, Judge: Fn(&T) -> bool>(
        &self,
        given: &Given,
        resources: &[impl Borrow<Resource>],
        is_stale: impl FnOnce(Vec<Resource>) -> Judge,
        compute: impl FnOnce(Vec<usize>) -> Vec<Result<T, E>>,
    ) -> Answers<T, E> {
        if self.is_off() || !is_worthwhile(resources.len()) {
            return all_or_faults(compute((0..resources.len()).collect())).map(Arc::new);
        }
        // A resource without an answer would be missing from the next run's changes, so a failed run is forgotten.
        let last = self.take().filter(|last| last.given == *given);
        let (old, answers) = last.map(|last| (last.resources, Arc::unwrap_or_clone(last.answers))).unwrap_or_default();
        let LinedUp { resources, mut answers, changed } = line_up(old, answers, resources);
        let is_stale = is_stale(changed);
        answers.iter_mut().for_each(|answer| _ = answer.take_if(|answer| is_stale(answer)));
        let missing = (0..answers.len()).filter(|index| answers[*index].is_none()).collect();
        let mut computed = all_or_faults(compute(missing))?.into_iter();
        let fill = |answer: Option<T>| answer.or_else(|| computed.next()).expect("each index has an answer");
        let answers = Arc::new(answers.into_iter().map(fill).collect());
        self.keep(Last { given: given.clone(), resources, answers: Arc::clone(&answers) });
        Ok(answers)
    }
}

impl<T, Given: PartialEq + Clone> Overview<T, Given> {
    /// The last answer if each resource is `alike` to the one that was in its place, and else a new one.
    pub fn answer<E>(
        &self,
        given: &Given,
        resources: &[Resource],
        alike: impl Fn(&Resource, &Resource) -> bool,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        if self.is_off() || !is_worthwhile(resources.len()) {
            return compute().map(Arc::new);
        }
        let holds = |last: &mut Seen<T, Given>| {
            let mut changed = last.resources.iter_mut().zip(resources).filter(|(old, new)| !old.is_same_version(new));
            changed.all(|(old, new)| alike(&std::mem::replace(old, new.clone()), new))
        };
        let mut last = self.take().filter(|last| last.given == *given && last.resources.len() == resources.len());
        let last = match last.take_if(holds) {
            Some(last) => last,
            None => Seen { given: given.clone(), resources: resources.to_vec(), answer: Arc::new(compute()?) },
        };
        let answer = last.answer.clone();
        self.keep(last);
        Ok(answer)
    }
}

impl Kept<Arc<Vec<Resource>>> {
    /// The resources as a list, made from the last one if that is as long.
    pub fn list<'r>(&self, count: usize, resources: impl Iterator<Item = &'r Resource>) -> Arc<Vec<Resource>> {
        let list = match self.take().filter(|last| last.len() == count) {
            Some(mut list) => {
                let pairs = Arc::make_mut(&mut list).iter_mut().zip(resources);
                pairs.filter(|(old, new)| !old.is_same_version(new)).for_each(|(old, new)| *old = new.clone());
                list
            }
            None => Arc::new(resources.cloned().collect()),
        };
        self.keep(list.clone());
        list
    }
}

pub(crate) fn first_fault<E>(mut faults: Vec<E>) -> E {
    faults.swap_remove(0)
}

fn all_or_faults<T, E>(results: Vec<Result<T, E>>) -> Result<Vec<T>, Vec<E>> {
    let mut faults = Vec::new();
    let all = results.into_iter().filter_map(|result| result.map_err(|fault| faults.push(fault)).ok()).collect();
    if faults.is_empty() { Ok(all) } else { Err(faults) }
}

/// Today's resources, each with its old answer if it has one.
struct LinedUp<T> {
    resources: Vec<Resource>,
    answers: Vec<Option<T>>,
    /// The versions that only one of the two lists has, if there was an old one.
    changed: Vec<Resource>,
}

fn line_up<T>(old: Vec<Resource>, answers: Vec<T>, resources: &[impl Borrow<Resource>]) -> LinedUp<T> {
    let addresses: Vec<usize> = old.iter().map(Resource::address).collect();
    let positions = LazyCell::new(|| addresses.iter().copied().zip(0..).collect::<FxHashMap<usize, usize>>());
    // After most edits a few versions have taken the place of others, and none need be looked for.
    let differing = addresses.iter().zip(resources).filter(|(old, new)| **old != (*new).borrow().address());
    let may_have_moved = addresses.len() != resources.len() || differing.count() > addresses.len() / 64;
    let mut old: Vec<_> = old.into_iter().zip(answers).map(Some).collect();
    let (mut next, mut changed) = (0, Vec::new());
    let find = |resource: &Resource| {
        let address = resource.address();
        let elsewhere = || may_have_moved.then(|| positions.get(&address).copied())?;
        let found = if addresses.get(next) == Some(&address) { Some(next) } else { elsewhere() };
        next = found.unwrap_or(next) + 1;
        if let Some((same, answer)) = found.and_then(|position| old[position].take()) {
            return (same, Some(answer));
        }
        changed.extend((!addresses.is_empty()).then(|| resource.clone()));
        (resource.clone(), None)
    };
    let (resources, answers) = resources.iter().map(Borrow::borrow).map(find).unzip();
    changed.extend(old.into_iter().flatten().map(|(resource, _)| resource));
    LinedUp { resources, answers, changed }
}

impl<T> Kept<T> {
    /// One that remembers nothing, for a function that will not run again.
    pub fn off() -> Self {
        Kept(None)
    }

    pub fn is_off(&self) -> bool {
        self.0.is_none()
    }

    pub fn take(&self) -> Option<T> {
        self.0.as_ref()?.lock().take()
    }

    pub fn keep(&self, value: T) {
        if let Some(slot) = &self.0 {
            *slot.lock() = Some(value);
        }
    }
}

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Kept(Some(Mutex::new(None)))
    }
}

impl<T> fmt::Debug for Kept<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Kept")
    }
}
