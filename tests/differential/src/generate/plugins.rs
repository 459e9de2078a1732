//! `generators`, `transformers` and `validators`, with each built-in plugin inline, in a file or in a folder.

use serde_json::{Value, json};

use super::layer::Layer;

impl Layer<'_> {
    pub(super) fn add_generator_plugins(&mut self) {
        let dice = self.dice;
        if !self.uses(35) {
            return;
        }
        let kind = dice.word("ConfigMap ConfigMap Secret Secret IAMPolicy");
        let mut config = if kind == "IAMPolicy" {
            let account = dice.with_some(json!({"name": dice.unique("robot")}), 50, json!({"namespace": "apps"}));
            json!({"cloud": "gke", "kubernetesService": account, "serviceAccount": {"name": "robot", "projectId": "demo"}})
        } else {
            self.generator(kind)
        };
        if let Value::Object(fields) = &mut config
            && kind != "IAMPolicy"
        {
            let metadata = ["name", "namespace"].into_iter().filter_map(|key| fields.shift_remove_entry(key)).collect();
            fields.insert("metadata".to_owned(), metadata);
        }
        let plugin = self.plugin(&format!("{kind}Generator"), config);
        self.add_plugins("generators", &[plugin]);
    }

    pub(super) fn add_transformer_plugins(&mut self) {
        let dice = self.dice;
        if self.uses(90) {
            let plugins: Vec<_> = dice.several(3, || self.transformer()).into_iter().flatten().collect();
            for group in plugins.chunks(dice.pick(&[1, 3])) {
                self.add_plugins("transformers", group);
            }
        }
        if self.uses(12) {
            // A validator that changes a resource fails the build.
            let kind = if dice.chance(90) { "Absent" } else { "Service" };
            let spec = json!({"kind": kind, "path": "metadata/labels", "create": true});
            let plugin = self.plugin("LabelTransformer", json!({"labels": dice.pairs(), "fieldSpecs": [spec]}));
            self.add_plugins("validators", &[plugin]);
        }
    }

    fn add_plugins(&mut self, field: &str, plugins: &[Value]) {
        let place = self.dice.word("inline file file folder");
        let entry = match place {
            "inline" => self.inline(plugins),
            "file" => self.yaml_file("plugin", plugins),
            _ => {
                let (mut folder, path) = self.child("plugins");
                let file = folder.yaml_file("plugin", plugins);
                folder.push("resources", file);
                folder.finish("Kustomization");
                path
            }
        };
        self.note(&format!("{field}: {place}"));
        self.push(field, entry);
    }

    fn plugin(&mut self, kind: &str, config: Value) -> Value {
        self.note(kind);
        let header = json!({"apiVersion": "builtin", "kind": kind, "metadata": {"name": self.dice.unique("plugin")}});
        self.dice.with_some(header, 100, config)
    }

    fn transformer(&mut self) -> Option<Value> {
        let dice = self.dice;
        let kind = dice.word(
            "Annotations Label Prefix Suffix PrefixSuffix Namespace Namespace ImageTag ReplicaCount Patch PatchJson6902 \
             PatchStrategicMerge Replacement ValueAdd Hash",
        );
        let map_specs = |path| json!([{"path": path, "create": true}, self.map_field_spec()]);
        let config = match kind {
            "Annotations" => json!({"annotations": dice.pairs(), "fieldSpecs": map_specs("metadata/annotations")}),
            "Label" => json!({"labels": dice.pairs(), "fieldSpecs": map_specs("metadata/labels")}),
            "Prefix" | "Suffix" | "PrefixSuffix" => self.affix_config(kind),
            "Namespace" => self.namespace_config()?,
            "ImageTag" => {
                let specs = json!({"fieldSpecs": [{"kind": "Widget", "path": "spec/image"}]});
                dice.with_some(json!({"imageTag": self.image()}), 60, specs)
            }
            "ReplicaCount" => {
                let spec = json!({"kind": self.scaled_kind()?, "path": "spec/replicas", "create": true});
                let resource = self.resources.iter().find(|resource| resource.kind == spec["kind"])?;
                json!({"replica": {"name": resource.id.name, "count": dice.below(9)}, "fieldSpecs": [spec]})
            }
            "Patch" => self.patch_entry()?,
            "PatchJson6902" => self.json_patch_entry("jsonOp")?,
            "PatchStrategicMerge" if self.plan.merges_patches => {
                let patch = [self.named_merge_patch()?];
                match dice.chance(50) {
                    true => json!({"paths": [self.yaml_file("patch", &patch)]}),
                    false => json!({"patches": self.inline(&patch)}),
                }
            }
            "Replacement" => json!({"replacements": [self.replacement_entry()?]}),
            "ValueAdd" => {
                let selector = self.any_resource()?.exact_selector(dice, &self.resources);
                let target =
                    json!({"selector": selector, "fieldPath": dice.word("metadata/annotations/dir added/path")});
                let target = dice.with_some(target, 50, json!({"filePathPosition": dice.below(4)}));
                dice.with_some(json!({"targets": [target]}), 75, json!({"value": dice.tame_text()}))
            }
            "Hash" => json!({}),
            _ => return None,
        };
        Some(self.plugin(&format!("{kind}Transformer"), config))
    }

    fn scaled_kind(&self) -> Option<&str> {
        let kinds = self.resources.iter().map(|resource| resource.kind.as_str());
        self.dice.choose(kinds.filter(|kind| matches!(*kind, "Deployment" | "StatefulSet" | "Widget")))
    }

    fn affix_config(&mut self, kind: &str) -> Value {
        let prefix = if kind.starts_with("Prefix") { "pre-" } else { "" };
        let suffix = if kind.ends_with("Suffix") { "-post" } else { "" };
        let only = self.any_resource().filter(|_| self.dice.chance(35)).map(|resource| resource.kind);
        let mut config = json!({"fieldSpecs": [{"path": "metadata/name"}]});
        if let Some(kind) = &only {
            config["fieldSpecs"][0]["kind"] = json!(kind);
        }
        for (key, affix) in [("prefix", prefix), ("suffix", suffix)].into_iter().filter(|(_, affix)| !affix.is_empty())
        {
            config[key] = json!(affix);
        }
        let selected =
            self.resources.iter_mut().filter(|resource| only.as_ref().is_none_or(|kind| resource.kind == *kind));
        selected.for_each(|resource| resource.add_affixes(prefix, suffix));
        config
    }

    fn namespace_config(&mut self) -> Option<Value> {
        let dice = self.dice;
        if !self.fits_one_namespace() {
            return None;
        }
        let (namespace, unset_only) = (dice.word("prod plugged"), dice.chance(35));
        let options = json!({
            "setRoleBindingSubjects": dice.word("defaultOnly allServiceAccounts none"),
            "fieldSpecs": [{"path": "metadata/namespace", "create": true}, {"kind": "Widget", "path": "spec/home", "create": true}],
        });
        let moves = |resource: &&mut super::model::Resource| {
            resource.kind != "Namespace" && !(unset_only && resource.id.namespace.is_some())
        };
        self.resources.iter_mut().filter(moves).for_each(|resource| resource.move_to(namespace));
        let config =
            json!({"metadata": {"name": dice.unique("plugin"), "namespace": namespace}, "unsetOnly": unset_only});
        Some(dice.with_some(config, 60, options))
    }
}
