//! Finds where a manifest keeps a field: at the top of a kustomization, or in steps of a composition.

use compose_yaml::Value;

use super::manifest::Manifest;
use super::steps::{self, Position};
use super::{values, warn};

/// Older fields of a kustomization, each after the field that its entries are appended to.
const OLDER: [(&str, &str); 2] = [("resources", "bases"), ("images", "imageTags")];

/// One place where a field is written.
#[derive(Clone, Copy)]
pub struct Slot {
    step: Option<usize>,
    key: &'static str,
}

impl Manifest {
    pub fn steps(&self) -> &[Value] {
        values::get(&self.document, "steps").map_or(&[], values::items)
    }

    /// Every place that has the field, in the order in which they run.
    pub fn slots(&self, key: &'static str) -> Vec<Slot> {
        if self.is_composition() {
            return steps::with(self.steps(), key).into_iter().map(|step| Slot { step: Some(step), key }).collect();
        }
        let older = OLDER.iter().filter(|(newer, _)| *newer == key).map(|(_, older)| *older);
        let written = [key].into_iter().chain(older).filter(|key| values::get(&self.document, key).is_some());
        written.map(|key| Slot { step: None, key }).collect()
    }

    pub fn value(&self, slot: Slot) -> &Value {
        let map = slot.step.map_or(&self.document, |step| &self.steps()[step]);
        values::get(map, slot.key).expect("a slot holds a value")
    }

    pub fn value_mut(&mut self, slot: Slot) -> &mut Value {
        let map = match slot.step {
            Some(step) => &mut values::items_mut(values::field(&mut self.document, "steps"))[step],
            None => &mut self.document,
        };
        values::field(map, slot.key)
    }

    /// The entries of a list, from every place that has it.
    pub fn entries(&self, key: &'static str) -> impl Iterator<Item = &Value> {
        self.slots(key).into_iter().flat_map(|slot| values::items(self.value(slot)))
    }

    /// The last place that `holds` what is to be changed and applies to the whole layer. A step that holds it for
    /// only a part is an exception that somebody made on purpose: it stays, and the user is told.
    pub fn holder(&self, key: &'static str, holds: impl Fn(&Value) -> bool) -> Option<Slot> {
        let holders = self.slots(key).into_iter().filter(|slot| holds(self.value(*slot)));
        let (whole, partial): (Vec<_>, Vec<_>) =
            holders.partition(|slot| slot.step.is_none_or(|step| steps::covers_layer(self.steps(), step)));
        for step in partial.iter().filter_map(|slot| slot.step) {
            let place = self.place(&self.steps()[step]);
            warn(format_args!("the `{key}` step at {place} covers only a part of the layer, and is left as it is"));
        }
        whole.last().copied()
    }

    /// The place for a new entry, which starts as `empty` if it has to be made.
    pub fn opening(&mut self, key: &'static str, position: Position, empty: Value) -> Slot {
        let slot = match self.is_composition() {
            true => Slot { step: Some(steps::opening(values::field(&mut self.document, "steps"), key, position)), key },
            false => self.slots(key).pop().unwrap_or(Slot { step: None, key }),
        };
        let value = self.value_mut(slot);
        if value.is_null() {
            *value = empty;
        }
        slot
    }

    pub fn append(&mut self, key: &'static str, position: Position, entry: Value) -> &mut Value {
        let slot = self.opening(key, position, values::list());
        values::push(self.value_mut(slot), entry)
    }

    /// Removes the entries of a list that are `unwanted`, wherever they are, and says whether there were any.
    pub fn remove_entries(&mut self, key: &'static str, unwanted: impl Fn(&Value) -> bool) -> bool {
        self.shrink(key, |list| list.list_mut().into_iter().for_each(|items| items.retain(|item| !unwanted(item))))
    }

    /// Lets `shrink` take from the field in every place, and says whether it did. A place that it empties goes.
    pub fn shrink(&mut self, key: &'static str, shrink: impl Fn(&mut Value)) -> bool {
        let mut slots = self.slots(key);
        slots.sort_by_key(|slot| std::cmp::Reverse(slot.step));
        let mut has_shrunk = false;
        for slot in slots {
            let before = self.value(slot).clone();
            shrink(self.value_mut(slot));
            if !before.same_content(self.value(slot)) {
                has_shrunk = true;
                self.drop_if_empty(slot);
            }
        }
        has_shrunk
    }

    pub fn drop_if_empty(&mut self, slot: Slot) {
        match slot.step {
            _ if !values::is_empty(self.value(slot)) => {}
            None => values::unset(&mut self.document, slot.key),
            Some(step) if steps::lends_its_name(self.steps(), step) => {}
            Some(step) => self.remove_step(step),
        }
    }

    pub fn remove_step(&mut self, step: usize) {
        if let Some(steps) = values::field(&mut self.document, "steps").list_mut() {
            steps.remove(step);
        }
    }
}
