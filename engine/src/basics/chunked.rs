//! A list that is cheap to copy and then change: a copy shares all of it but the chunks that it writes to.
//!
//! Each step keeps its own version of some lists. Were those plain, a long chain of steps would take their square.

use std::sync::Arc;

use compose_yaml::push_tight;
use ecow::EcoVec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chunked<T, const CHUNK: usize = 8> {
    /// Each has `CHUNK` items.
    full: Option<Arc<Vec<EcoVec<T>>>>,
    /// Empty only if the list is.
    last: EcoVec<T>,
}

impl<T: Clone, const CHUNK: usize> Chunked<T, CHUNK> {
    fn full(&self) -> &[EcoVec<T>] {
        self.full.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn len(&self) -> usize {
        self.full().len() * CHUNK + self.last.len()
    }

    pub fn is_empty(&self) -> bool {
        self.last.is_empty()
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        match self.full().get(index / CHUNK) {
            Some(chunk) => Some(&chunk[index % CHUNK]),
            None => self.last.get(index - self.full().len() * CHUNK),
        }
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        match index.checked_sub(self.full().len() * CHUNK) {
            Some(within) => self.last.make_mut().get_mut(within),
            None => Arc::make_mut(self.full.as_mut()?)[index / CHUNK].make_mut().get_mut(index % CHUNK),
        }
    }

    pub fn last(&self) -> Option<&T> {
        self.last.last()
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        self.last.make_mut().last_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.full().iter().flatten().chain(&self.last)
    }

    /// Moves the items out of the chunks that no other copy shares, and clones the rest.
    pub fn into_items(self) -> impl Iterator<Item = T> {
        self.full.map(Arc::unwrap_or_clone).unwrap_or_default().into_iter().flatten().chain(self.last)
    }

    pub fn push(&mut self, item: T) {
        if self.last.len() == CHUNK {
            Arc::make_mut(self.full.get_or_insert_default()).push(std::mem::take(&mut self.last));
        }
        push_tight(&mut self.last, item);
    }
}

impl<T, const CHUNK: usize> Default for Chunked<T, CHUNK> {
    fn default() -> Self {
        Chunked { full: None, last: EcoVec::new() }
    }
}

impl<T: Clone, const CHUNK: usize> Extend<T> for Chunked<T, CHUNK> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T: Clone, const CHUNK: usize> FromIterator<T> for Chunked<T, CHUNK> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Chunked::default();
        list.extend(items);
        list
    }
}

#[cfg(test)]
mod tests {
    use super::Chunked;

    #[test]
    fn a_change_to_a_copy_leaves_the_original_as_it_was() {
        for length in 1..10 {
            let original: Chunked<usize, 3> = (0..length).collect();
            for index in 0..length {
                let (mut copy, mut expected) = (original.clone(), Vec::from_iter(0..length));
                (*copy.get_mut(index).unwrap(), expected[index]) = (77, 77);
                copy.push(88);
                expected.push(88);
                assert_eq!(Vec::from_iter(copy.iter().copied()), expected);
                assert_eq!((copy.len(), copy.get(index), copy.get(length + 1)), (length + 1, Some(&77), None));
                assert!(original.iter().copied().eq(0..length));
            }
        }
    }
}
