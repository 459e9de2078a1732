//! The two ways to copy a value between resources: `replacements` and `vars`.

use serde_json::{Value, json};

use super::layer::Layer;
use super::model::{Resource, Segment, pointer};
use super::render::as_text;

impl Layer<'_> {
    pub(super) fn add_replacements(&mut self) {
        if self.uses(130) {
            for entry in self.dice.several(3, || self.replacement_entry()).into_iter().flatten() {
                self.push("replacements", entry);
            }
        }
    }

    /// A replacement, or the path of a file that holds one or a list.
    pub(super) fn replacement_entry(&mut self) -> Option<Value> {
        let dice = self.dice;
        let (mut replacement, is_scalar) = self.source()?;
        replacement["targets"] = dice.several(2, || self.target(is_scalar)).into_iter().collect::<Option<_>>()?;
        if dice.chance(80) {
            return Some(replacement);
        }
        let content = if dice.chance(50) { json!([replacement]) } else { replacement };
        Some(json!({"path": self.yaml_file("replacement", &[content])}))
    }

    /// A replacement without targets, and whether its value is a scalar.
    fn source(&self) -> Option<(Value, bool)> {
        let dice = self.dice;
        if dice.chance(15) {
            return Some((json!({"sourceValue": dice.text()}), true));
        }
        let resource = self.any_resource()?;
        let mut source = resource.exact_selector(dice, &self.resources);
        let is_filled = |value: &Value| !(value.is_null() || *value == json!({}) || *value == json!([]));
        let fields = resource.fields().into_iter().filter(|(path, value)| is_addressable(path) && is_filled(value));
        let wants_scalar = dice.chance(85);
        let field = dice.choose(fields.filter(|(_, value)| wants_scalar != (value.is_object() || value.is_array())));
        let Some((path, value)) = field.filter(|_| dice.chance(65)) else {
            let has_namespace = resource.id.namespace.is_some() && dice.chance(50);
            let path = if has_namespace { "metadata.namespace" } else { dice.word("metadata.name metadata.name kind") };
            dice.sprinkle(&mut source, 60, json!({"fieldPath": path}));
            dice.sprinkle(&mut source, 15, json!({"options": {"delimiter": "-", "index": 0}}));
            return Some((json!({"source": source}), true));
        };
        source["fieldPath"] = json!(self.field_path(&resource, &path, 0));
        let delimiter = as_text(value).and_then(|text| dice.choose(text.matches([':', '/', '.', '-'])));
        if let Some(delimiter) = delimiter.filter(|_| dice.chance(45)) {
            source["options"] = json!({"delimiter": delimiter, "index": dice.below(2)});
        }
        Some((json!({"source": source}), wants_scalar))
    }

    fn target(&mut self, is_scalar: bool) -> Option<Value> {
        let dice = self.dice;
        let has_settings = |resource: &&Resource| {
            resource.body["data"].get("settings.json").or(resource.body["data"].get("settings.yaml")).is_some()
        };
        if is_scalar
            && dice.chance(35)
            && let Some(resource) = dice.choose(self.resources.iter().filter(has_settings)).cloned()
        {
            return self.structured_target(&resource);
        }
        let resource = self.any_resource()?;
        // A field keeps its type, so a number usually refuses what is copied into it.
        let takes_any = dice.chance(4);
        let accepts =
            |value: &Value| as_text(value).is_some() || (takes_any && !value.is_object() && !value.is_array());
        let fields = resource.fields().into_iter().filter(|(path, value)| is_addressable(path) && accepts(value));
        let Some((path, _)) = dice.choose(fields).filter(|_| is_scalar && dice.chance(65)) else {
            return Some(self.creating_target(&resource, is_scalar));
        };
        let select = resource.exact_selector(dice, &self.resources);
        let mut target = json!({"select": select, "fieldPaths": [self.field_path(&resource, &path, 8)]});
        if dice.chance(35) {
            target["options"] = json!({"delimiter": dice.word(": / . -"), "index": dice.pick(&[-1, 0, 0, 1, 1, 2, 9])});
        }
        self.copies_of(&resource).for_each(|copy| copy.forget(&path));
        Some(target)
    }

    /// A target inside the JSON or YAML that a ConfigMap holds as a string.
    fn structured_target(&mut self, resource: &Resource) -> Option<Value> {
        let dice = self.dice;
        let key = dice.choose(resource.body["data"].as_object()?.keys().filter(|key| key.starts_with("settings.")))?;
        self.note(&format!("replacement into {key}"));
        let inner = dice.word("db.host db.host db.host tags.0 db.port db.added");
        let path = format!("data.{}.{inner}", key.replace('.', "\\."));
        let mut target = json!({"select": resource.exact_selector(dice, &self.resources), "fieldPaths": [path]});
        if inner == "db.added" {
            target["options"] = json!({"create": true});
        }
        dice.sprinkle(&mut target, 8, json!({"options": {"delimiter": "l", "index": 1, "create": true}}));
        Some(target)
    }

    /// A target that creates its fields, and so can select many resources.
    fn creating_target(&self, resource: &Resource, is_scalar: bool) -> Value {
        let dice = self.dice;
        let name = resource.original_name();
        let mut paths = vec![dice.unique("copy"), dice.unique("made") + dice.word(".a.b .list.0 .list.[name=x].value")];
        if is_scalar {
            let metadata = "metadata.annotations.copied metadata.labels.[example.com/copy] metadata.annotations.a\\.b";
            paths.push(dice.word(metadata).to_owned());
        }
        let selectors = json!({
            "kind": resource.kind,
            "name": name,
            "labelSelector": format!("app={name}"),
            "annotationSelector": "note=kept",
        });
        let mut select = dice.with_some(json!({}), 30, selectors.clone());
        if is_scalar && resource.body.pointer("/spec/template/spec/containers/0").is_some() && dice.chance(50) {
            select = resource.exact_selector(dice, &self.resources);
            let container = dice.word("0 * [name=main] [name=extra]");
            paths = vec![format!("spec.template.spec.containers.{container}.env.[name=COPIED].value")];
        }
        dice.shuffle(&mut paths);
        paths.truncate(dice.pick(&[1, 1, 2]));
        let mut target = json!({"select": select, "fieldPaths": paths, "options": {"create": true}});
        if let Some(other) = self.any_resource().filter(|_| dice.chance(30)) {
            let by_id = other.exact_selector(dice, &self.resources);
            target["reject"] = json!([if dice.chance(60) { by_id } else { dice.with_some(json!({}), 35, selectors) }]);
        }
        target
    }

    /// The path in a replacement's notation. A list index becomes `*` with a chance of `wildcard_percent`.
    fn field_path(&self, resource: &Resource, path: &[Segment], wildcard_percent: u32) -> String {
        let dice = self.dice;
        let step = |(position, segment): (usize, &Segment)| match segment {
            Segment::Key(key) if key.contains('.') && dice.chance(50) => format!("[{key}]"),
            Segment::Key(key) => key.replace('.', "\\."),
            Segment::Index(_) if dice.chance(wildcard_percent) => "*".to_owned(),
            Segment::Index(index) => {
                let name = resource.body.pointer(&(pointer(&path[..=position]) + "/name")).and_then(as_text);
                name.filter(|_| dice.chance(65)).map_or_else(|| index.to_string(), |name| format!("[name={name}]"))
            }
        };
        path.iter().enumerate().map(step).collect::<Vec<_>>().join(".")
    }

    pub(super) fn add_vars(&mut self) {
        let dice = self.dice;
        for name in &self.plan.variables {
            let feature = format!("var {name}");
            if self.shared || self.tree.features.contains(&feature) || dice.chance(35) {
                continue;
            }
            let is_single = |r: &&Resource| self.resources.iter().filter(|other| other.is_copy_of(r)).count() == 1;
            let Some(resource) = dice.choose(self.resources.iter().filter(is_single)) else { return };
            let (group, version) = resource.group_and_version();
            let id = resource.some_id(dice, &self.resources);
            let mut objref = match dice.chance(80) {
                true => json!({"apiVersion": resource.api_version, "kind": resource.kind, "name": id.name}),
                false => json!({"group": group, "version": version, "kind": resource.kind, "name": id.name}),
            };
            if let Some(namespace) = id.namespace.filter(|_| dice.chance(50)) {
                objref["namespace"] = json!(namespace);
            }
            let mut var = json!({"name": name, "objref": objref});
            let is_simple = |path: &[Segment]| is_addressable(path) && !pointer(path).contains('.');
            let fields =
                resource.fields().into_iter().filter(|(path, v)| is_simple(path) && (v.is_string() || v.is_number()));
            if let Some((path, _)) = dice.choose(fields).filter(|_| dice.chance(50)) {
                let brackets = dice.chance(70);
                let step = |segment: &Segment| match segment {
                    Segment::Key(key) => format!(".{key}"),
                    Segment::Index(index) if brackets => format!("[{index}]"),
                    Segment::Index(index) => format!(".{index}"),
                };
                var["fieldref"] = json!({"fieldPath": path.iter().map(step).collect::<String>()[1..]});
            }
            self.note(&feature);
            self.push("vars", var);
        }
    }
}

/// Whether a dotted path can spell every key.
fn is_addressable(path: &[Segment]) -> bool {
    path.iter().all(|segment| match segment {
        Segment::Key(key) => key.starts_with(char::is_alphabetic),
        Segment::Index(_) => true,
    })
}
