//! The generator's only source of chance. A seed gives the same rolls on every platform.

use std::cell::{Cell, RefCell};

use serde_json::Value;

pub(super) struct Dice {
    rng: RefCell<fastrand::Rng>,
    serial: Cell<u32>,
    /// How often this tree prefers the awkward choice, in percent. Tame trees keep a fault in the handling of
    /// scalars from hiding every other fault.
    spice: u32,
}

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let spice = [0, 8, 25, 50][rng.u32(..4) as usize];
        Self { rng: RefCell::new(rng), serial: Cell::new(0), spice }
    }

    pub(super) fn below(&self, bound: usize) -> usize {
        self.rng.borrow_mut().u32(..bound as u32) as usize
    }

    pub(super) fn chance(&self, percent: u32) -> bool {
        self.rng.borrow_mut().u32(..100) < percent
    }

    pub(super) fn awkward(&self) -> bool {
        self.chance(self.spice)
    }

    pub(super) fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of the space-separated `words`.
    pub(super) fn word(&self, words: &'static str) -> &'static str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    pub(super) fn choose<T>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<T> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    pub(super) fn shuffle<T>(&self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Between one and `most` results of `make`.
    pub(super) fn several<T>(&self, most: usize, mut make: impl FnMut() -> T) -> Vec<T> {
        (0..=self.below(most)).map(|_| make()).collect()
    }

    /// `stem` with a number that no other name in the tree has.
    pub(super) fn unique(&self, stem: &str) -> String {
        self.serial.set(self.serial.get() + 1);
        format!("{stem}{}", self.serial.get())
    }

    /// Copies each entry of the map `optional` into `map` with the given chance.
    pub(super) fn sprinkle(&self, map: &mut Value, percent: u32, optional: Value) {
        let Value::Object(optional) = optional else { return };
        for (key, value) in optional {
            if self.chance(percent) {
                map[key] = value;
            }
        }
    }

    /// The map `required`, with some entries of `optional`.
    pub(super) fn with_some(&self, mut required: Value, percent: u32, optional: Value) -> Value {
        self.sprinkle(&mut required, percent, optional);
        required
    }
}
