//! Changes to a document, as data. Applying one unshares just the collections above it.

use compose_yaml::{Entry, Value};
use smallvec::SmallVec;

use super::aliased_labels;

/// The positions that lead from a document's root to a value.
pub(crate) type Trail = SmallVec<[u32; 10]>;

#[derive(Debug)]
pub(crate) struct Edit {
    pub trail: Trail,
    pub change: Mutation,
}

#[derive(Debug)]
pub(crate) enum Mutation {
    Set(Value),
    /// Sets the value of the map's entry at this index.
    SetField(usize, Value),
    /// Adds an entry to a map.
    Append(Entry),
    /// Adds an item to a list.
    Push(Value),
    /// Takes the value out of its map or list, which moves those after it. Only for [`apply_alone`].
    Remove,
}

/// Makes the changes that one walk gave, and no others: a label's aliases stay as they are.
pub(crate) fn apply_alone(document: &mut Value, edits: Vec<Edit>) {
    // From the last to the first, so that a removal moves nothing that is yet to change.
    for edit in edits.into_iter().rev() {
        edit.change.apply(document, &edit.trail);
    }
}

impl Edit {
    /// Makes this change, and gives the same value to the labels that are aliases of the field.
    pub fn apply(self, document: &mut Value) {
        if let Some((field, old)) = self.change.apply(document, &self.trail)
            && aliased_labels::is_aliased(&old)
        {
            let new = aliased_labels::inherit(&old, field.clone());
            *field = new.clone();
            aliased_labels::follow(document, &old, &new);
        }
    }
}

impl Mutation {
    /// Changes the value at `trail` and no other. Returns the field that it overwrote, and what was there.
    pub(super) fn apply<'v>(self, root: &'v mut Value, trail: &[u32]) -> Option<(&'v mut Value, Value)> {
        let (last, trail) = if let Mutation::Remove = self { trail.split_last()? } else { (&0, trail) };
        let target = trail.iter().fold(root, |value, &index| child_mut(value, index as usize));
        let (field, new) = match self {
            Mutation::Set(new) => (target, new),
            Mutation::SetField(index, new) => (child_mut(target, index), new),
            Mutation::Append(entry) => {
                target.push_field(entry);
                return None;
            }
            Mutation::Remove => {
                match target.list_mut() {
                    Some(items) => _ = items.remove(*last as usize),
                    None => _ = target.map_mut()?.remove(*last as usize),
                }
                return None;
            }
            Mutation::Push(item) => {
                target.list_mut()?.push(item);
                return None;
            }
        };
        let old = std::mem::replace(field, new);
        Some((field, old))
    }
}

fn child_mut(value: &mut Value, index: usize) -> &mut Value {
    let child = match value.as_list() {
        Some(_) => value.list_mut().map(|items| &mut items.make_mut()[index]),
        None => value.map_mut().map(|entries| &mut entries.make_mut()[index].value),
    };
    child.expect("a trail is only followed in the document that it was made in")
}
