//! Pairs the written children of a collection with those that it should have.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Node, Parent, Splicer, items};
use crate::lines::in_force;
use crate::{Entry, Span, Tag, Value};

/// How an item of a list is known again.
#[derive(Clone, Copy)]
pub enum Matching {
    BySpan,
    /// For text that has been edited already, to which the spans no longer refer.
    ByPosition,
}

/// One child of the new collection.
pub enum Child<'v> {
    /// The index of a written child, and its new text.
    Kept(usize, String),
    Field(&'v Entry),
    Item(&'v Value),
}

enum Fate<'v> {
    Edited(Node<'v>),
    /// A `<<`, or a key that a later one overrides.
    Untouched,
    Removed,
}

impl Splicer<'_> {
    /// The new children in order. `ranges` are where the written ones are.
    pub(super) fn children<'v>(&mut self, node: Node<'v>, ranges: &[Range<usize>], parent: Parent) -> Vec<Child<'v>> {
        let (fates, mut children) = if node.new.as_list().is_some() { self.items(node) } else { self.fields(node) };
        let mut texts = Vec::new();
        for (fate, range) in fates.into_iter().zip(ranges) {
            let source = &self.text[range.clone()];
            texts.push(match fate {
                Fate::Edited(node) => self.child(range.clone(), node, parent),
                Fate::Untouched => source.to_owned(),
                Fate::Removed => {
                    self.touch(source);
                    String::new()
                }
            });
        }
        for child in &mut children {
            if let Child::Kept(index, text) = child {
                *text = std::mem::take(&mut texts[*index]);
            }
        }
        children
    }

    fn items<'v>(&mut self, node: Node<'v>) -> (Vec<Fate<'v>>, Vec<Child<'v>>) {
        let (written, old) = (items(node.written), items(node.old));
        let mut fates: Vec<Fate> = written.iter().map(|_| Fate::Removed).collect();
        let (mut children, mut order) = (Vec::new(), Vec::new());
        let count = old.len().min(written.len());
        let mut unmet: BTreeSet<(Span, usize)> = old.iter().map(Value::span).zip(0..count).collect();
        for (position, new) in items(node.new).iter().enumerate() {
            let found = match self.matching {
                Matching::BySpan => unmet.range((new.span(), 0)..=(new.span(), count)).next().map(|(_, index)| *index),
                Matching::ByPosition => (position < count).then_some(position),
            };
            if let Some(index) = found {
                unmet.remove(&(new.span(), index));
                fates[index] = Fate::Edited(Node { written: &written[index], old: &old[index], new });
                order.push(index);
            }
            children.push(found.map_or(Child::Item(new), |index| Child::Kept(index, String::new())));
        }
        // An alias may move above its anchor.
        if !order.is_sorted() {
            self.touch(&self.text[self.extent(node.written)]);
        }
        (fates, children)
    }

    /// Written keys keep their order, and new ones follow. So does an inherited key that changes, since the last wins.
    fn fields<'v>(&mut self, node: Node<'v>) -> (Vec<Fate<'v>>, Vec<Child<'v>>) {
        let [written, old, new] = [node.written, node.old, node.new].map(|map| map.as_map().unwrap_or_default());
        let is_merge = |entry: &&Entry| entry.key.tag() == Tag::Merge;
        let keeps_merges = old.iter().all(|entry| node.new.get(entry.name()).is_some())
            && !written.iter().filter(is_merge).any(|merge| self.detach_aliases(&merge.value));
        let in_force = |entry: &Entry| in_force(node.old, &entry.key);
        let own: Vec<&str> = written.iter().filter_map(in_force).map(Entry::name).collect();
        let is_inherited = |entry: &Entry| node.old.get(entry.name()).is_some_and(|old| old.same_content(&entry.value));
        let added: Vec<&Entry> =
            new.iter().filter(|entry| !(own.contains(&entry.name()) || keeps_merges && is_inherited(entry))).collect();
        let fate = |entry: &'v Entry| match in_force(entry) {
            Some(old) => node
                .new
                .get(old.name())
                .map_or(Fate::Removed, |new| Fate::Edited(Node { written: &entry.value, old: &old.value, new })),
            None if is_merge(&entry) && keeps_merges => Fate::Untouched,
            None if node.new.get(entry.name()).is_none() => Fate::Removed,
            None if added.iter().any(|added| added.name() == entry.name()) => Fate::Removed,
            None => Fate::Untouched,
        };
        let fates: Vec<Fate> = written.iter().map(fate).collect();
        let kept = (0..fates.len()).filter(|index| !matches!(fates[*index], Fate::Removed));
        let children = kept.map(|index| Child::Kept(index, String::new())).chain(added.into_iter().map(Child::Field));
        let children = children.collect();
        (fates, children)
    }
}
