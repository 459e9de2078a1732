//! Counts verdicts, and prints the report that ends a run.

use std::collections::BTreeMap;

use compose_differential::{Tree, required_features};

use crate::compare::{Difference, Verdict};

#[derive(Default)]
pub(crate) struct Summary {
    trees: usize,
    successes: usize,
    differences: BTreeMap<Difference, usize>,
    /// Seeds on which kustomize disagrees with itself, and whether compose gave one of its results.
    unstable: BTreeMap<u64, bool>,
    /// Seeds that could not be judged.
    errors: usize,
    usage: BTreeMap<String, usize>,
}

impl Summary {
    pub(crate) fn add(&mut self, seed: u64, tree: &Tree, verdict: &Verdict) {
        self.trees += 1;
        if verdict.kustomize_builds {
            self.successes += 1;
            for feature in &tree.features {
                *self.usage.entry(feature.clone()).or_default() += 1;
            }
        }
        if verdict.unstable {
            self.unstable.insert(seed, verdict.difference.is_none());
        }
        if let Some(difference) = verdict.difference {
            *self.differences.entry(difference).or_default() += 1;
        }
    }

    pub(crate) fn add_error(&mut self) {
        self.trees += 1;
        self.errors += 1;
    }

    /// Prints the report, and returns whether the run passed.
    pub(crate) fn report(&self, compared: bool, require_coverage: bool) -> bool {
        println!("Successful builds that use each feature:");
        let mut unused = Vec::new();
        for feature in required_features() {
            match self.usage.get(&feature) {
                Some(count) => println!("{count:>7}  {feature}"),
                None => unused.push(feature),
            }
        }
        if !unused.is_empty() {
            println!("Unused: {}", unused.join(", "));
        }
        let percent = 100.0 * self.successes as f64 / self.trees.max(1) as f64;
        println!("{} trees, of which kustomize builds {} ({percent:.1}%)", self.trees, self.successes);
        for (seed, matched) in &self.unstable {
            let which = if *matched { "one" } else { "none" };
            println!("seed {seed}: kustomize disagrees with itself, and compose gives {which} of its results");
        }
        for (difference, count) in &self.differences {
            println!("{count:>7}  {difference}");
        }
        let undocumented = self.differences.iter().filter(|(difference, _)| **difference != Difference::Documented);
        let differences: usize = undocumented.map(|(_, count)| count).sum();
        let failed = differences + self.errors + if require_coverage { unused.len() } else { 0 };
        let passed = self.trees - differences - self.errors;
        if compared {
            println!(
                "{differences} undocumented differences; kustomize disagrees with itself on {} trees",
                self.unstable.len()
            );
            println!("{passed} passed, {failed} failed");
        } else {
            println!("{passed} recorded, {failed} failed");
        }
        failed == 0
    }
}
