//! `configMapGenerator`, `secretGenerator` and `generatorOptions`.

use serde_json::{Value, json};

use super::layer::Layer;
use super::model::Resource;

impl Layer<'_> {
    pub(super) fn add_generators(&mut self) {
        for (field, kind, weight) in [("configMapGenerator", "ConfigMap", 170), ("secretGenerator", "Secret", 90)] {
            for _ in 0..self.dice.pick(&[1, 1, 2]) {
                if self.uses(weight) {
                    let entry = self.generator(kind);
                    self.push(field, entry);
                }
            }
        }
        let generates =
            ["configMapGenerator", "secretGenerator"].iter().any(|field| self.manifest.get(field).is_some());
        if self.dice.chance(if generates { 25 } else { 1 }) {
            self.manifest["generatorOptions"] = self.generator_options();
        }
    }

    /// A generator that overlays a resource of `kind`, or makes one that a workload may already refer to.
    pub(super) fn generator(&mut self, kind: &str) -> Value {
        let dice = self.dice;
        let existing = dice.choose(self.resources.iter().filter(|resource| resource.kind == kind));
        let mut entry = json!({});
        let id = if let Some(existing) = existing.filter(|_| dice.chance(55)).cloned() {
            let behavior = dice.word("merge merge replace");
            entry["behavior"] = json!(behavior);
            let kept = existing.body.get("data").filter(|_| behavior == "merge");
            let body = kept.map_or(json!({}), |data| json!({"data": data}));
            self.copies_of(&existing).for_each(|copy| copy.body = body.clone());
            existing.some_id(dice, &self.resources)
        } else {
            dice.sprinkle(&mut entry, 10, json!({"behavior": "create"}));
            let is_free = |name: &str| !self.resources.iter().any(|r| r.kind == kind && r.original_name() == name);
            let user = dice.choose(self.resources.iter().filter(|resource| is_free(resource.original_name())));
            let metadata = match user.filter(|_| dice.chance(80)) {
                Some(user) => json!({"name": user.original_name(), "namespace": user.id.namespace}),
                None => json!({"name": dice.unique("generated")}),
            };
            let resource = Resource::of(&json!({"apiVersion": "v1", "kind": kind, "metadata": metadata}));
            self.resources.push(resource.clone());
            resource.id
        };
        entry["name"] = json!(id.name);
        if let Some(namespace) = id.namespace {
            entry["namespace"] = json!(namespace);
        }
        self.add_sources(&mut entry);
        dice.sprinkle(&mut entry, 25, json!({"options": self.generator_options()}));
        if kind == "Secret" {
            dice.sprinkle(&mut entry, 35, json!({"type": dice.word("Opaque kubernetes.io/tls example.com/own")}));
        }
        entry
    }

    fn add_sources(&mut self, entry: &mut Value) {
        let dice = self.dice;
        let mut keys =
            ["level", "token", "MODE", "a.b", "a-b", "_x", "k2", "k10", "K3", "yes", "n", "x1", "x01", "zone"];
        if dice.chance(3) {
            keys[0] = dice.word("true 12 1.5 null é");
        }
        dice.shuffle(&mut keys);
        if dice.chance(75) {
            let literal = |key| {
                let quote = if dice.awkward() { dice.pick(&["", "\"", "'"]) } else { "" };
                format!("{key}={quote}{}{quote}", dice.text())
            };
            entry["literals"] = keys[..=dice.below(4)].iter().map(literal).collect();
        }
        if dice.chance(30) {
            entry["files"] = keys[4..=4 + dice.below(2)].iter().map(|key| self.data_file(key)).collect();
        }
        if dice.chance(25) {
            entry["envs"] = json!([self.env_file(&keys[6..=6 + dice.below(5)])]);
        }
        if dice.chance(5) {
            entry["env"] = json!(self.env_file(&keys[12..]));
        }
    }

    fn data_file(&mut self, key: &str) -> String {
        let dice = self.dice;
        let path = if dice.chance(25) {
            self.note("binary file");
            let bytes = dice.several(120, || dice.below(256) as u8);
            self.file("blob", "bin", [&[0xff], bytes.as_slice()].concat())
        } else {
            self.text_file("data", "txt", dice.several(3, || dice.text()).join("\n") + dice.pick(&["\n", ""]))
        };
        if dice.chance(40) { format!("{key}={path}") } else { path }
    }

    fn env_file(&mut self, keys: &[&str]) -> String {
        let dice = self.dice;
        let line = |key: &&str| {
            let value = dice.text().replace(['\n', '\r'], " ");
            match if dice.awkward() { dice.below(8) } else { 7 } {
                0 => format!("# comment\n\n{key}={value}\n"),
                1 => format!("  {key}={value}  \n"),
                2 => format!("{key}=\"{value}\"\n"),
                3 => format!("{key}=\n"),
                4 => format!("{key}\n"),
                5 => format!("{key}=a=b # kept\n"),
                _ => format!("{key}={value}\n"),
            }
        };
        self.text_file("vars", "env", keys.iter().map(line).collect())
    }

    fn generator_options(&self) -> Value {
        let dice = self.dice;
        let options = json!({
            "labels": dice.pairs(),
            "annotations": dice.pairs(),
            "disableNameSuffixHash": dice.chance(70),
            "immutable": dice.chance(70),
        });
        dice.with_some(json!({}), 40, options)
    }
}
