//! Copies and grows short lists without room to spare. A build holds millions, and few of them ever grow twice.

use ecow::EcoVec;

/// From this length on a list doubles, so that adding to it takes constant time.
const LONG: usize = 8;

/// The list, which is first copied if it is shared.
#[inline]
pub(crate) fn unshared<T: Clone>(items: &mut EcoVec<T>) -> &mut EcoVec<T> {
    if !items.is_unique() {
        *items = with_room(items, 0);
    }
    items
}

/// As [`EcoVec::push`].
pub fn push_tight<T: Clone>(items: &mut EcoVec<T>, item: T) {
    if items.len() < LONG && !items.is_unique() {
        *items = with_room(items, 1);
    } else if items.len() < LONG && items.len() == items.capacity() {
        let old = std::mem::replace(items, EcoVec::with_capacity(items.len() + 1));
        items.extend(old);
    }
    items.push(item);
}

fn with_room<T: Clone>(items: &[T], room: usize) -> EcoVec<T> {
    let mut copy = EcoVec::with_capacity(items.len() + room);
    copy.extend_from_slice(items);
    copy
}
