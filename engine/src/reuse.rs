//! Spares a rerun step the resources that it has seen before.
//!
//! salsa reruns a whole step when one resource of its input changes. An overlay's `namespace` then has one new resource
//! to work on, and thousands for which its last answer still holds.

use std::cell::OnceCell;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::diagnostic::Result;
use crate::resource::{Resource, Version};

/// The last answers of a pure function of one resource and of `Given`.
pub(crate) struct Reuse<T, Given>(Mutex<Option<Record<T, Given>>>);

struct Record<T, Given> {
    given: Given,
    /// Holding the inputs keeps their addresses from being used again.
    answers: Vec<(Resource, T)>,
}

impl<T, Given> Default for Reuse<T, Given> {
    fn default() -> Self {
        Reuse(Mutex::new(None))
    }
}

impl<T, Given> std::fmt::Debug for Reuse<T, Given> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Reuse")
    }
}

impl<T: Clone, Given: PartialEq> Reuse<T, Given> {
    /// An answer for each input. `compute` gets the positions of those that are not known, and answers in that order.
    pub fn answers(
        &self,
        given: Given,
        inputs: &[&Resource],
        compute: impl FnOnce(&[usize]) -> Vec<Result<T>>,
    ) -> Vec<Result<T>> {
        let record = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let last = record().take().filter(|last| last.given == given);
        let mut last: Vec<Option<(Resource, T)>> = last.into_iter().flat_map(|last| last.answers).map(Some).collect();
        let moved: OnceCell<FxHashMap<*const Version, usize>> = OnceCell::new();
        let address = |resource: &Resource| std::ptr::from_ref::<Version>(resource);
        // Inputs mostly come in the order of last time, so the place after the last find is tried first.
        let mut next = 0;
        let mut take = |input: &Resource| {
            let is_at = |place: &usize| matches!(last.get(*place), Some(Some((known, _))) if known.is_same_version(input));
            let index = || last.iter().zip(0..).filter_map(|(known, n)| Some((address(&known.as_ref()?.0), n))).collect();
            let place = Some(next).filter(is_at).or_else(|| moved.get_or_init(index).get(&address(input)).copied());
            next = place.unwrap_or(next) + 1;
            last[place?].take()
        };
        let mut known: Vec<Option<(Resource, T)>> = inputs.iter().map(|input| take(input)).collect();
        let unknown: Vec<usize> = (0..inputs.len()).filter(|position| known[*position].is_none()).collect();
        let mut computed = compute(&unknown).into_iter();
        let answer = |(known, input): (&mut Option<(Resource, T)>, &&Resource)| match known {
            Some((_, answer)) => Ok(answer.clone()),
            None => {
                let answer = computed.next().expect("there is an answer for each unknown input")?;
                Ok(known.insert(((*input).clone(), answer)).1.clone())
            }
        };
        let answers = known.iter_mut().zip(inputs).map(answer).collect();
        *record() = Some(Record { given, answers: known.into_iter().flatten().collect() });
        answers
    }
}
