//! Tells which copies have nothing to do with any other, and so can go global in any order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::{Copies, Copy};
use crate::field::{Location, Segment};
use crate::resource::Resource;

#[derive(Default)]
pub(super) struct Overlaps<'a> {
    read: Fields<'a>,
    written: Fields<'a>,
}

/// How often each field is used, by the address of its resource's last version.
#[derive(Default)]
struct Fields<'a>(FxHashMap<(usize, &'a [Segment]), Uses>);

#[derive(Clone, Copy, Default)]
struct Uses {
    whole: usize,
    within: usize,
}

impl<'a> Overlaps<'a> {
    pub fn new(copies: &Copies<'a>) -> Overlaps<'a> {
        let (mut overlaps, mut seen) = (Overlaps::default(), FxHashSet::default());
        for Copy { last, copied, source, .. } in copies.all() {
            source.iter().for_each(|source| overlaps.read.add(source, &copied.from));
            // Several roots may end with the very same resource.
            if seen.insert((last.address(), std::ptr::from_ref(*copied))) {
                overlaps.written.add(last, &copied.to);
            }
        }
        overlaps
    }

    /// Whether no other copy reads or writes what this one writes, or writes what it reads.
    pub fn is_alone(&self, copy: &Copy) -> bool {
        self.written.count(copy.last, &copy.copied.to) == 1
            && self.read.count(copy.last, &copy.copied.to) == 0
            && copy.source.is_none_or(|source| self.written.count(source, &copy.copied.from) == 0)
    }
}

impl<'a> Fields<'a> {
    fn add(&mut self, resource: &Resource, Location(field): &'a Location) {
        self.0.entry((resource.address(), field)).or_default().whole += 1;
        for depth in 0..field.len() {
            self.0.entry((resource.address(), &field[..depth])).or_default().within += 1;
        }
    }

    /// The uses of the field, of those in it and of those around it.
    fn count(&self, resource: &Resource, Location(field): &Location) -> usize {
        let uses = |depth: usize| self.0.get(&(resource.address(), &field[..depth])).copied().unwrap_or_default();
        uses(field.len()).within + (0..=field.len()).map(|depth| uses(depth).whole).sum::<usize>()
    }
}
