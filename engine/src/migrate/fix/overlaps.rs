//! Tells which copies have nothing to do with one another, and so can go global in any order.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::copies::Copy;
use crate::field::{Location, Segment};

/// What the copies so far read and write. A resource is known by the address of its last version.
#[derive(Default)]
pub(super) struct Claims<'a> {
    read: Fields<'a, usize>,
    written: Fields<'a, usize>,
}

/// Some fields of resources, and the fields around them, each with whether it is one of the former.
pub(super) struct Fields<'a, R>(FxHashMap<(R, &'a [Segment]), bool>);

impl<'a> Claims<'a> {
    /// Whether no earlier copy reads or writes what these write, or writes what they read.
    pub fn add(&mut self, copies: &[Copy<'a>]) -> bool {
        let read = || copies.iter().filter_map(|copy| Some((copy.source?.address(), &copy.copied.from)));
        let written = || copies.iter().map(|copy| (copy.last.address(), &copy.copied.to));
        let meets = read().chain(written()).any(|(resource, field)| self.written.overlap(resource, field))
            || written().any(|(resource, field)| self.read.overlap(resource, field));
        read().for_each(|(resource, field)| self.read.add(resource, field));
        written().for_each(|(resource, field)| self.written.add(resource, field));
        !meets
    }
}

impl<R> Default for Fields<'_, R> {
    fn default() -> Self {
        Fields(FxHashMap::default())
    }
}

impl<'a, R: std::marker::Copy + Eq + Hash> Fields<'a, R> {
    pub fn add(&mut self, resource: R, Location(field): &'a Location) {
        for depth in 0..=field.len() {
            *self.0.entry((resource, &field[..depth])).or_default() |= depth == field.len();
        }
    }

    /// Whether one of them is this field, lies in it or holds it.
    pub fn overlap(&self, resource: R, Location(field): &Location) -> bool {
        self.0.contains_key(&(resource, &field[..]))
            || (0..field.len()).any(|depth| self.0.get(&(resource, &field[..depth])) == Some(&true))
    }
}
