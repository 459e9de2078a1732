//! Strategic merge of a list whose items are told apart by key, or by their text if they are scalars.
//!
//! For well-formed lists the patch's items come first, then the rest of the document's. With several keys in use, the
//! document's items keep their order behind the new ones. Items that repeat or lack a key displace one another exactly
//! as they do in kustomize, which depends on the order of the steps below.

use std::borrow::Cow;
use std::slice;

use compose_yaml::{Tag, Value};
use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::directive::{self, Directive, is_blank};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};

/// An item's text for each key, empty where it has none.
type Identity = SmallVec<[EcoString; 2]>;

/// The key that stands for a scalar item's own text.
const ITSELF: &str = "";

/// What the document has where a part of the patch lands.
#[derive(Clone, Copy)]
pub(super) enum Old<'a> {
    Nothing,
    Value(&'a Value),
    /// That same part of the patch, because an enclosing part was taken over whole. Its directives still apply.
    Patch,
}

/// How the items of a list merge.
pub(super) trait ItemMerge: Copy {
    /// The result of one part of the patch, or `None` if it leaves nothing there.
    fn combine(self, old: Old, patch: &Value) -> Result<Option<Value>>;

    /// What becomes of a collection that the patch does not mention.
    fn tidy(self, value: &Value) -> Result<Cow<'_, Value>>;

    /// The nearest field's name, for messages.
    fn name(&self) -> &str;
}

/// What becomes of a list that the patch does not mention. `place` is that of its items.
pub(super) fn tidy<'v>(place: impl ItemMerge, keys: &[EcoString], list: &'v Value) -> Result<Cow<'v, Value>> {
    let items = list.as_list().unwrap_or_default();
    if !is_well_formed(keys, items) {
        let merged = merge(place, keys, Some(list), None)?.with_style(list.style());
        return Ok(if merged == *list { Cow::Borrowed(list) } else { Cow::Owned(merged) });
    }
    let mut tidied = Cow::Borrowed(list);
    for (index, item) in items.iter().enumerate() {
        if let Cow::Owned(item) = place.tidy(item)?
            && let Some(items) = tidied.to_mut().list_mut()
        {
            items.make_mut()[index] = item;
        }
    }
    Ok(tidied)
}

/// Whether every item has a first key of its own, and each other key is in all of the items or in none.
pub(super) fn is_well_formed(keys: &[EcoString], items: &[Value]) -> bool {
    /// Up to this many items, comparing each pair is cheaper than a set.
    const FEW: usize = 16;
    let Some((first, others)) = keys.split_first() else { return false };
    let distinct = if items.len() <= FEW {
        (1..items.len()).all(|i| items[..i].iter().all(|other| key_text(other, first) != key_text(&items[i], first)))
    } else {
        items.iter().map(|item| key_text(item, first)).collect::<FxHashSet<_>>().len() == items.len()
    };
    let has = |item, key| !key_text(item, key).is_empty();
    distinct
        && items.iter().all(|item| has(item, first) && others.iter().all(|key| has(item, key) == has(&items[0], key)))
}

/// Merges two lists, at least one of which is given. `place` is that of their items.
pub(super) fn merge(
    place: impl ItemMerge,
    keys: &[EcoString],
    old: Option<&Value>,
    patch: Option<&Value>,
) -> Result<Value> {
    let model = old.or(patch).expect("one of the lists is given");
    let [old_items, patch_items] = [old, patch].map(|list| list.and_then(Value::as_list).unwrap_or_default());
    let merged = match keys {
        _ if old_items.is_empty() && patch_items.is_empty() => return Ok(model.clone()),
        [key] if is_well_formed(keys, old_items) && is_well_formed(keys, patch_items) => {
            merge_apart(place, key, old.map(|_| old_items), patch_items)?
        }
        _ => merge_together(place, keys, old.map(|_| old_items), patch_items)?,
    };
    Ok(Value::list(merged, model.span()))
}

/// Items that each have a key of their own never displace one another, so a long list need not be searched for each.
fn merge_apart(place: impl ItemMerge, key: &EcoString, old: Option<&[Value]>, patch: &[Value]) -> Result<Vec<Value>> {
    let items = old.unwrap_or_default();
    let mut unnamed: FxHashMap<&str, &Value> = items.iter().map(|item| (key_text(item, key), item)).collect();
    let mut merged = Vec::with_capacity(items.len() + patch.len());
    for change in patch {
        let target = unnamed.remove(key_text(change, key)).map_or(&[][..], slice::from_ref);
        merged.extend(merge_together(place, slice::from_ref(key), old.map(|_| target), slice::from_ref(change))?);
    }
    for item in items.iter().filter(|item| unnamed.contains_key(key_text(item, key))) {
        merged.push(place.tidy(item)?.into_owned());
    }
    Ok(merged)
}

fn merge_together(
    place: impl ItemMerge,
    keys: &[EcoString],
    old: Option<&[Value]>,
    patch_items: &[Value],
) -> Result<Vec<Value>> {
    let items: Vec<Value> = patch_items.iter().chain(old.unwrap_or_default()).cloned().collect();
    let (keys, identities) = identities(keys, &items);
    let from_patch: Vec<usize> = (0..patch_items.len()).collect();
    // A patch list with nothing to merge into stands in for the document's too, and sees what is deleted from it.
    let mut existing = if old.is_some() { (patch_items.len()..items.len()).collect() } else { from_patch.clone() };
    let mut all = Items { place, keys, items };

    let mut result = Vec::new();
    for identity in &identities {
        let target = all.find(&existing, identity);
        let change = if old.is_some() { all.find(&from_patch, identity) } else { target };
        match all.combine(target, change, identity)? {
            Some(item) => all.put(&mut result, identity, Some(item))?,
            None => all.put(&mut existing, identity, None)?,
        }
    }
    // This also undoes `$patch: replace` on an item, by putting the document's back in its place.
    for item in existing {
        all.put_back(&mut result, item)?;
    }
    Ok(result.into_iter().map(|item| all.items[item].clone()).collect())
}

/// The keys that some item has, and each distinct identity under those keys in order of appearance.
fn identities<'k>(keys: &'k [EcoString], items: &[Value]) -> (Vec<&'k str>, Vec<Identity>) {
    let identify = |item: &Value| match keys {
        [] => smallvec![item.shared_text()],
        _ => keys.iter().map(|key| key_text(item, key).into()).collect::<Identity>(),
    };
    let mut seen = FxHashSet::default();
    let mut identities: Vec<Identity> = items.iter().map(identify).filter(|id| seen.insert(id.clone())).collect();
    if keys.len() > 1 {
        complete(&mut identities);
    }

    let mut used: Vec<usize> = (0..keys.len()).filter(|&key| identities.iter().any(|id| !id[key].is_empty())).collect();
    if keys.is_empty() {
        return (vec![ITSELF], identities);
    } else if used.is_empty() {
        used.extend(0..keys.len());
    }
    let narrowed = identities.iter().map(|identity| used.iter().map(|&key| identity[key].clone()).collect()).collect();
    (used.iter().map(|&key| keys[key].as_str()).collect(), narrowed)
}

/// Fills the gaps in each identity from those that agree with it, so a port with no protocol takes another's.
fn complete(identities: &mut [Identity]) {
    for first in 0..identities.len() {
        let original = identities[first].clone();
        for second in 0..identities.len() {
            let pairs = || original.iter().zip(&identities[second]);
            if pairs().any(|(a, b)| a == b) && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty()) {
                let full: Identity = pairs().map(|(a, b)| if a.is_empty() { b } else { a }.clone()).collect();
                identities[first].clone_from(&full);
                identities[second] = full;
            }
        }
    }
}

fn key_text<'v>(item: &'v Value, key: &str) -> &'v str {
    item.text_at(&[key])
}

/// The items of both lists. Lists hold indices into it, so a change to an item shows in every list that has it.
struct Items<'a, P> {
    place: P,
    keys: Vec<&'a str>,
    items: Vec<Value>,
}

impl<P: ItemMerge> Items<'_, P> {
    /// The first item of a list that has this identity. Gaps are ignored, unless there is nothing else.
    fn find(&self, list: &[usize], identity: &[EcoString]) -> Option<usize> {
        let only_gaps = identity.iter().all(EcoString::is_empty);
        list.iter().copied().find(|&index| {
            let item = &self.items[index];
            self.keys.iter().zip(identity).filter(|(_, text)| only_gaps || !text.is_empty()).all(|(&key, text)| {
                let value = if key == ITSELF { Some(item) } else { item.get(key) };
                value.is_some_and(|value| value.text() == text)
            })
        })
    }

    /// Merges the patch's item into the document's, and returns the one that holds the result, if any is left.
    fn combine(&mut self, target: Option<usize>, change: Option<usize>, identity: &Identity) -> Result<Option<usize>> {
        let (holder, value) = match (target, change) {
            (None, None) => return Ok(None),
            (Some(target), None) => (target, Some(self.place.tidy(&self.items[target])?.into_owned())),
            (_, Some(change)) => {
                let old = match target {
                    Some(target) if target == change => Old::Patch,
                    Some(target) => Old::Value(&self.items[target]),
                    None => Old::Nothing,
                };
                let value = self.place.combine(old, &self.items[change])?;
                // A directive acts once, even if a later identity finds this item again.
                let mut in_place = self.items[change].as_map().is_some();
                if let Ok((directive, rest)) = directive::split(&self.items[change]) {
                    in_place &= directive == Directive::Merge;
                    self.items[change] = rest;
                }
                (target.filter(|_| in_place).unwrap_or(change), value)
            }
        };
        let Some(mut value) = value else { return Ok(None) };
        let survives = !is_blank(&value);
        for (&key, text) in self.keys.iter().zip(identity).filter(|(_, text)| survives && !text.is_empty()) {
            if key == ITSELF {
                value = value.with_tag(Tag::Untagged);
            } else if value.get(key).is_none() {
                value.set(key, Value::untagged(text.clone(), value.span()));
            }
        }
        self.items[holder] = value;
        Ok(survives.then_some(holder))
    }

    /// Puts `new` in the place of every item with this identity, or else at the end. `None` deletes them.
    ///
    /// Here a gap matches any text, though the item must have the key. Blank items are dropped on the way.
    fn put(&self, list: &mut Vec<usize>, identity: &[EcoString], new: Option<usize>) -> Result<()> {
        let mut found = false;
        let mut kept = Vec::with_capacity(list.len() + 1);
        for &index in list.iter().filter(|&&index| !is_blank(&self.items[index])) {
            if self.matches(&self.items[index], identity)? {
                found = true;
                kept.extend(new);
            } else if !identity.is_empty() {
                kept.push(index);
            }
        }
        kept.extend(new.filter(|&new| !found && !self.items[new].is_null()));
        *list = kept;
        Ok(())
    }

    fn matches(&self, item: &Value, identity: &[EcoString]) -> Result<bool> {
        let Some(first) = identity.first() else { return Ok(false) };
        if self.keys[0] == ITSELF {
            return item.as_scalar().map(|text| text == first).ok_or_else(|| self.wrong_item(item));
        }
        if item.as_map().is_none() && first.is_empty() {
            return Err(self.wrong_item(item));
        }
        let agrees = |(key, text): (&&str, &EcoString)| {
            item.get(key).is_some_and(|value| text.is_empty() || value.text() == text)
        };
        Ok(self.keys.iter().zip(identity).all(agrees))
    }

    /// Adds one of the document's items to the result. One with none of the keys discards all that came before it.
    fn put_back(&self, result: &mut Vec<usize>, index: usize) -> Result<()> {
        let item = &self.items[index];
        if self.keys[0] == ITSELF {
            return self.put(result, &[item.shared_text()], Some(index));
        }
        if item.as_map().is_none() && !item.is_null() {
            return Err(self.wrong_item(item));
        }
        let identity: Identity = self.keys.iter().filter_map(|key| item.get(key)).map(Value::shared_text).collect();
        result.extend(std::iter::repeat_n(index, self.keys.len() - identity.len()));
        if self.keys.len() > 1 {
            self.put(result, &identity, None)?;
        }
        self.put(result, &identity, Some(index))
    }

    fn wrong_item(&self, item: &Value) -> Fault {
        let expected = match self.keys[0] {
            ITSELF => "a scalar".to_owned(),
            key => format!("a map with `{key}`"),
        };
        let message = format!("`{}` cannot be merged: each of its items must be {expected}", self.place.name());
        Fault::new(Code::InvalidPatch, item.span(), message)
    }
}
