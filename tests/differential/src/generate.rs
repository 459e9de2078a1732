//! Generates a layer tree from a seed.
//!
//! A seed always gives the same tree. Most trees build, and the rest hold a mistake that a person could make. No
//! tree names a remote base, a chart or a program. One more or one less roll of the dice changes most trees, and so
//! makes a cache of kustomize's results useless.

mod coverage;
mod dice;
mod documents;
mod faults;
mod generators;
mod layer;
mod model;
mod patches;
mod plugins;
mod render;
mod replacements;
mod settings;
mod transforms;
mod values;
mod workloads;

pub use coverage::required_features;

use self::dice::Dice;
use self::layer::{Layer, Plan};
use crate::Tree;

const UNRESTRICTED: &str = "--load-restrictor=LoadRestrictionsNone";

/// The tree of `seed`.
pub fn generate(seed: u64) -> Tree {
    let dice = Dice::new(seed);
    let mut tree = Tree { root: "root".to_owned(), ..Tree::default() };
    let flags = [
        (8, UNRESTRICTED),
        (2, "--load-restrictor=LoadRestrictionsRootOnly"),
        (6, "--reorder=none"),
        (3, "--reorder=legacy"),
        (4, "--enable-managedby-label"),
    ];
    for (percent, flag) in flags {
        let name = flag.split('=').next().unwrap_or(flag);
        if dice.chance(percent) && !tree.flags.iter().any(|given| given.starts_with(name)) {
            tree.flags.push(flag.to_owned());
            tree.features.insert(flag.to_owned());
        }
    }
    let plan = Plan {
        density: dice.pick(&[8, 14, 20, 30]),
        merges_patches: dice.chance(42),
        has_custom_schema: dice.chance(5),
        variables: if dice.chance(18) { vec!["HOST", "PORT"] } else { Vec::new() },
    };
    let mut root = Layer::new(&dice, &plan, &mut tree, "root".to_owned());
    root.fill(dice.pick(&[0, 1, 1, 1, 2, 2, 3]));
    root.add_root_settings();
    root.finish("Kustomization");
    tree
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_tree() {
        assert_eq!(generate(7), generate(7));
        assert_ne!(generate(7), generate(8));
    }

    #[test]
    fn trees_use_every_feature_and_name_nothing_remote() {
        let mut unused: Vec<_> = required_features().collect();
        for seed in 0..600 {
            let tree = generate(seed);
            unused.retain(|feature| !tree.features.contains(feature));
            for (path, bytes) in &tree.files {
                assert!(!path.contains('@') && !path.contains(".."), "seed {seed}: {path}");
                let text = String::from_utf8_lossy(bytes);
                assert!(!text.contains("://") && !text.contains("github.com"), "seed {seed}: {path}");
            }
        }
        assert_eq!(unused, Vec::<String>::new());
    }
}
