//! Spares a step that runs again the resources that it has seen before.
//!
//! salsa reruns a whole step when any of its input changes. After an edit to one of a thousand bases, the root's steps
//! are given nearly the same versions as before, and a pure function of a version need not be computed twice.

use std::cell::LazyCell;
use std::fmt;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::resource::Resource;

/// Whether so many resources are quicker to remember than to do again. With debug assertions any number is, so that the
/// small trees of the tests come this way.
pub(crate) fn is_worthwhile(resources: usize) -> bool {
    cfg!(debug_assertions) || resources >= 256
}

/// A function's last answers. Besides the resource, an answer may depend only on `Given` and on what outlives this value.
pub(crate) struct Reuse<T, Given = ()>(Option<Mutex<Option<Last<T, Given>>>>);

struct Last<T, Given> {
    given: Given,
    answers: Vec<(Resource, T)>,
}

impl<T: Clone, Given: PartialEq + Clone> Reuse<T, Given> {
    /// An answer for each resource, in order. `compute` is given the indices of those that have none yet.
    pub fn answers<'r, E>(
        &self,
        given: &Given,
        resources: impl ExactSizeIterator<Item = &'r Resource> + Clone,
        compute: impl FnOnce(Vec<usize>) -> Vec<Result<T, E>>,
    ) -> Vec<Result<T, E>> {
        self.answers_unless(given, resources, |_| |_: &T| false, compute)
    }

    /// As [`Reuse::answers`], for answers that depend on other resources too. `is_stale` is first shown the versions that
    /// have come or gone, and then judges each old answer.
    pub fn answers_unless<'r, E, Judge: Fn(&T) -> bool>(
        &self,
        given: &Given,
        resources: impl ExactSizeIterator<Item = &'r Resource> + Clone,
        is_stale: impl FnOnce(Vec<Resource>) -> Judge,
        compute: impl FnOnce(Vec<usize>) -> Vec<Result<T, E>>,
    ) -> Vec<Result<T, E>> {
        let Some(slot) = self.0.as_ref().filter(|_| is_worthwhile(resources.len())) else {
            return compute((0..resources.len()).collect());
        };
        let slot = || slot.lock();
        let last = slot().take().filter(|last| last.given == *given);
        let Some(Last { answers: old, .. }) = last else {
            let answers = compute((0..resources.len()).collect());
            let pairs = resources
                .zip(&answers)
                .map(|(resource, answer)| Some((resource.clone(), answer.as_ref().ok()?.clone())));
            *slot() = pairs.collect::<Option<_>>().map(|answers| Last { given: given.clone(), answers });
            return answers;
        };
        let (mut known, changed) = line_up(old, resources.clone());
        let is_stale = is_stale(changed);
        known.iter_mut().for_each(|pair| _ = pair.take_if(|(_, answer)| is_stale(answer)));
        let mut computed = compute((0..known.len()).filter(|index| known[*index].is_none()).collect()).into_iter();
        let answer = |(pair, resource): (&mut Option<(Resource, T)>, &Resource)| match pair {
            Some((_, answer)) => Ok(answer.clone()),
            None => {
                let answer = computed.next().expect("each index has an answer")?;
                *pair = Some((resource.clone(), answer.clone()));
                Ok(answer)
            }
        };
        let answers = known.iter_mut().zip(resources).map(answer).collect();
        // A resource without an answer would be missing from the next run's changes, so a failed run is forgotten.
        *slot() = known.into_iter().collect::<Option<_>>().map(|answers| Last { given: given.clone(), answers });
        answers
    }
}

/// Each resource's old answer, and the versions that only one of the two lists has.
fn line_up<'r, T>(
    old: Vec<(Resource, T)>,
    resources: impl Iterator<Item = &'r Resource>,
) -> (Vec<Option<(Resource, T)>>, Vec<Resource>) {
    let addresses: Vec<usize> = old.iter().map(|(resource, _)| resource.address()).collect();
    let positions = LazyCell::new(|| addresses.iter().copied().zip(0..).collect::<FxHashMap<usize, usize>>());
    let mut old: Vec<_> = old.into_iter().map(Some).collect();
    let (mut next, mut changed) = (0, Vec::new());
    let find = |resource: &Resource| {
        let address = resource.address();
        let found = if addresses.get(next) == Some(&address) { Some(next) } else { positions.get(&address).copied() };
        next = found.unwrap_or(next) + 1;
        let pair = found.and_then(|position| old[position].take());
        changed.extend(pair.is_none().then(|| resource.clone()));
        pair
    };
    let known = resources.map(find).collect();
    changed.extend(old.into_iter().flatten().map(|(resource, _)| resource));
    (known, changed)
}

impl<T, Given> Reuse<T, Given> {
    /// One that remembers nothing, for a function that will not run again.
    pub fn off() -> Self {
        Reuse(None)
    }

    pub fn is_off(&self) -> bool {
        self.0.is_none()
    }
}

impl<T, Given> Default for Reuse<T, Given> {
    fn default() -> Self {
        Reuse(Some(Mutex::new(None)))
    }
}

impl<T, Given> fmt::Debug for Reuse<T, Given> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Reuse")
    }
}
