//! The fields that set one thing on many resources: names, namespaces, labels, annotations, replicas and images.

use serde_json::{Value, json};

use super::layer::Layer;
use super::model::Resource;
use super::workloads::{DIGEST, IMAGES};

impl Layer<'_> {
    pub(super) fn add_renames(&mut self) {
        let dice = self.dice;
        if self.uses(140) && (self.fits_one_namespace() || dice.chance(5)) {
            self.set_namespace(dice.word("prod staging default apps system"));
        }
        if self.uses(130) {
            self.set_prefix(dice.word("dev- prod- a x. web"));
        }
        if self.uses(80) {
            self.set_suffix(dice.word("-v2 -canary 1 -001"));
        }
    }

    pub(super) fn fits_one_namespace(&self) -> bool {
        let clashes =
            |a: &Resource, b: &Resource| a.kind == b.kind && (a.id.name == b.id.name || a.kind == "Namespace");
        self.resources.iter().enumerate().all(|(index, a)| !self.resources[..index].iter().any(|b| clashes(a, b)))
    }

    pub(super) fn set_namespace(&mut self, namespace: &str) {
        self.manifest["namespace"] = json!(namespace);
        self.resources.iter_mut().for_each(|resource| resource.move_to(namespace));
    }

    pub(super) fn set_prefix(&mut self, prefix: &str) {
        self.manifest["namePrefix"] = json!(prefix);
        self.resources.iter_mut().for_each(|resource| resource.add_affixes(prefix, ""));
    }

    pub(super) fn set_suffix(&mut self, suffix: &str) {
        self.manifest["nameSuffix"] = json!(suffix);
        self.resources.iter_mut().for_each(|resource| resource.add_affixes("", suffix));
    }

    pub(super) fn add_metadata(&mut self) {
        let dice = self.dice;
        if self.uses(110) {
            self.manifest["labels"] = json!(dice.several(2, || {
                let options = json!({
                    "includeSelectors": dice.chance(70),
                    "includeTemplates": dice.chance(70),
                    "fields": [self.map_field_spec()],
                });
                dice.with_some(json!({"pairs": dice.pairs()}), 35, options)
            }));
        }
        if self.uses(70) {
            self.manifest["commonLabels"] = dice.with_some(dice.pairs(), 15, json!({"app": "common"}));
        }
        if self.uses(80) {
            self.manifest["commonAnnotations"] = dice.pairs();
        }
    }

    /// A field spec that leads to a map, or to nothing.
    pub(super) fn map_field_spec(&self) -> Value {
        let dice = self.dice;
        let spec = match dice.below(4) {
            0 => json!({"kind": "Widget", "path": "spec/free/labels"}),
            1 => json!({"group": "example.com", "version": "v1", "path": "spec/parts[]/labels"}),
            2 => json!({"kind": "Deployment", "path": "spec/template/spec/nodeSelector"}),
            _ => json!({"path": dice.word("metadata/tags extras/a\\/b/labels")}),
        };
        dice.with_some(spec, 75, json!({"create": true}))
    }

    pub(super) fn add_replicas_and_images(&mut self) {
        if self.uses(90)
            && let Some(entry) = self.replica_count()
        {
            self.push("replicas", entry);
        }
        for (field, weight) in [("images", 140), ("imageTags", 15)] {
            if self.uses(weight) {
                self.manifest[field] = json!(self.dice.several(3, || self.image()));
            }
        }
    }

    pub(super) fn replica_count(&self) -> Option<Value> {
        let scales = |kind: &str| matches!(kind, "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController");
        let resource = self.dice.choose(self.resources.iter().filter(|resource| scales(&resource.kind)))?;
        Some(json!({"name": resource.some_id(self.dice, &self.resources).name, "count": self.dice.below(12)}))
    }

    pub(super) fn image(&self) -> Value {
        let dice = self.dice;
        let name = if dice.chance(90) { dice.word(IMAGES) } else { dice.word("ngin. .*box nginx:1.0 team") };
        let common = json!({"newName": dice.word(IMAGES), "newTag": dice.word("2.0 1.10 stable 123 1e3 v1.2.3")});
        dice.with_some(
            dice.with_some(json!({"name": name}), 55, common),
            15,
            json!({"digest": DIGEST, "tagSuffix": "-debug"}),
        )
    }
}
