//! Strategic merge patches and JSON patches that fit the resources they aim at, in all three patch fields.

use serde_json::{Map, Value, json};

use super::dice::Dice;
use super::layer::Layer;
use super::model::{Resource, Segment, pointer};
use super::{coverage, render};

/// Fields that identify a list item in some built-in type.
const MERGE_KEYS: [&str; 8] =
    ["name", "mountPath", "containerPort", "port", "protocol", "topologyKey", "whenUnsatisfiable", "ip"];

impl Layer<'_> {
    pub(super) fn add_early_patches(&mut self) {
        let dice = self.dice;
        if self.plan.merges_patches && self.uses(130) {
            let patches: Vec<_> = dice.several(2, || self.named_merge_patch()).into_iter().flatten().collect();
            for group in patches.chunks(dice.pick(&[1, 2])) {
                let entry = if dice.chance(70) { self.yaml_file("patch", group) } else { self.inline(group) };
                self.push("patchesStrategicMerge", entry);
            }
        }
        if self.uses(if self.plan.merges_patches { 300 } else { 130 }) {
            for entry in dice.several(3, || self.patch_entry()).into_iter().flatten() {
                self.push("patches", entry);
            }
        }
    }

    pub(super) fn add_late_patches(&mut self) {
        if self.uses(50)
            && let Some(entry) = self.json_patch_entry("patch")
        {
            self.push("patchesJson6902", entry);
        }
    }

    pub(super) fn any_resource(&self) -> Option<Resource> {
        // Workloads have the most lists and references, so they are drawn more often.
        let weight = |resource: &Resource| if resource.body.pointer("/spec/template").is_some() { 3 } else { 1 };
        self.dice.choose(self.resources.iter().flat_map(|r| std::iter::repeat_n(r, weight(r)))).cloned()
    }

    pub(super) fn copies_of<'s>(&'s mut self, resource: &'s Resource) -> impl Iterator<Item = &'s mut Resource> {
        self.resources.iter_mut().filter(|other| other.is_copy_of(resource))
    }

    pub(super) fn inline(&self, documents: &[Value]) -> String {
        documents.iter().map(|document| render::yaml(self.dice, document)).collect::<Vec<_>>().join("---\n")
    }

    /// An entry of `patches`.
    pub(super) fn patch_entry(&mut self) -> Option<Value> {
        let dice = self.dice;
        if !self.plan.merges_patches || dice.chance(20) {
            return self.json_patch_entry("patch").map(|mut entry| {
                if let Some(resource) = self.any_resource().filter(|_| dice.chance(20)) {
                    let operation = json!([{"op": "add", "path": "/extra", "value": dice.value(1)}]);
                    entry = json!({"target": self.broad_selector(&resource), "patch": render::json(dice, &operation)});
                }
                entry
            });
        }
        let mut entry = json!({});
        let mut patches = Vec::new();
        if dice.chance(55) {
            patches.extend(dice.several(2, || self.named_merge_patch()).into_iter().flatten());
        } else {
            patches.push(self.targeted_merge_patch(&mut entry)?);
        }
        match dice.chance(50) {
            _ if patches.is_empty() => return None,
            true => entry["path"] = json!(self.yaml_file("patch", &patches)),
            false => entry["patch"] = json!(self.inline(&patches)),
        }
        Some(entry)
    }

    /// A merge patch whose own name does not matter. Sets the `target` and `options` of its entry.
    fn targeted_merge_patch(&mut self, entry: &mut Value) -> Option<Value> {
        let dice = self.dice;
        let resource = self.any_resource()?;
        let name = dice.unique("renamed");
        let mut patch = json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": name}});
        dice.sprinkle(&mut patch["metadata"], 10, json!({"namespace": "ignored"}));
        if dice.chance(35) {
            entry["target"] = self.broad_selector(&resource);
            patch["metadata"][dice.word("labels annotations")] = dice.loose_pairs();
            return Some(patch);
        }
        entry["target"] = resource.exact_selector(dice, &self.resources);
        self.fill_merge_patch(&resource, &mut patch);
        if dice.chance(25) {
            let (renames, changes_kind) = (dice.chance(70), dice.chance(30));
            entry["options"] = json!({"allowNameChange": renames, "allowKindChange": changes_kind});
            if changes_kind {
                patch["kind"] = json!("Changed");
                self.resources.retain(|other| !other.is_copy_of(&resource));
            } else if renames && let Some(copy) = self.copies_of(&resource).find(|copy| copy.id == resource.id) {
                copy.former.push(copy.id.clone());
                copy.id.name = name;
            }
        }
        Some(patch)
    }

    /// A merge patch that finds its resource by its own kind and name.
    pub(super) fn named_merge_patch(&mut self) -> Option<Value> {
        let resource = self.any_resource()?;
        let id = resource.some_id(self.dice, &self.resources);
        let mut patch =
            json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": id.name}});
        if let Some(namespace) = id.namespace {
            patch["metadata"]["namespace"] = json!(namespace);
        }
        self.fill_merge_patch(&resource, &mut patch);
        Some(patch)
    }

    fn fill_merge_patch(&mut self, resource: &Resource, patch: &mut Value) {
        let dice = self.dice;
        if dice.chance(5) {
            self.note("$patch: delete of a resource");
            patch["$patch"] = json!("delete");
            return self.resources.retain(|other| !other.is_copy_of(resource));
        }
        let mut body = resource.body.clone();
        let merger =
            Merger { dice, knows_lists: !self.plan.has_custom_schema && !resource.api_version.contains("example") };
        if let Value::Object(fields) = &mut body {
            dice.sprinkle(patch, 100, merger.map(fields, 0));
        }
        self.copies_of(resource).for_each(|copy| copy.body = body.clone());
        let metadata = json!({
            "labels": dice.loose_pairs(),
            "annotations": dice.with_some(dice.loose_pairs(), 40, json!({"note": null})),
        });
        dice.sprinkle(&mut patch["metadata"], 20, metadata);
        dice.sprinkle(&mut patch["metadata"], 3, json!({"finalizers": ["b", "c"], "annotations": null}));
        coverage::record_directives(&mut self.tree.features, patch);
    }

    /// A selector that may match many resources, among them `resource`.
    fn broad_selector(&self, resource: &Resource) -> Value {
        let dice = self.dice;
        let (name, (group, version)) = (resource.original_name(), resource.group_and_version());
        let labels =
            dice.pick(&["app", "app=_", "app==_,!absent", "app in (_, other)", "app!=_", "tier notin (x)", "!app"]);
        let options = json!({
            "kind": dice.pick(&["_", "_", "_|Service", ".*Set|_"]).replace('_', &resource.kind),
            "name": dice.pick(&[".*_.*", "_|other", "[a-d].*", "^_$", ".*"]).replace('_', name),
            "namespace": resource.id.namespace.as_deref().unwrap_or(dice.word("default .*")),
            "group": group,
            "version": version,
            "labelSelector": labels.replace('_', name),
            "annotationSelector": dice.word("note=kept note !note"),
        });
        dice.with_some(json!({}), 25, options)
    }

    /// A JSON patch with its target, in a file or under `inline_key`.
    pub(super) fn json_patch_entry(&mut self, inline_key: &str) -> Option<Value> {
        let dice = self.dice;
        let mut resource = self.any_resource()?;
        let mut entry = json!({"target": resource.exact_selector(dice, &self.resources)});
        let mut operations = dice.several(3, || json_operations(dice, &mut resource)).concat();
        self.copies_of(&resource).for_each(|copy| copy.body = resource.body.clone());
        if dice.chance(5) {
            operations.push(json!({"op": "replace", "path": "/metadata/name", "value": dice.unique("moved")}));
            self.resources.retain(|other| !other.is_copy_of(&resource));
        }
        for operation in operations.iter().filter_map(|operation| operation["op"].as_str()) {
            self.note(&format!("op: {operation}"));
        }
        let (extension, text) = match dice.chance(35) {
            true => ("json", render::json(dice, &json!(operations))),
            false => ("yaml", render::yaml(dice, &json!(operations))),
        };
        match dice.chance(40) {
            true => entry["path"] = json!(self.text_file("ops", extension, text)),
            false => entry[inline_key] = json!(text),
        }
        Some(entry)
    }
}

fn json_operations(dice: &Dice, resource: &mut Resource) -> Vec<Value> {
    let field = dice.choose(resource.fields()).map(|(path, value)| (path, value.clone()));
    let Some((path, old)) = field.filter(|_| dice.chance(85)) else {
        let (path, value) = match dice.below(4) {
            0 => ("/metadata/labels", dice.loose_pairs()),
            1 => ("/metadata/annotations", dice.loose_pairs()),
            2 => ("/metadata/annotations/example.com~1added", dice.stringish()),
            _ => ("/extra", dice.value(2)),
        };
        return vec![json!({"op": "add", "path": path, "value": value})];
    };
    let at = pointer(&path);
    let like = |old: &Value| match old {
        Value::Object(_) | Value::Array(_) => old.clone(),
        _ => dice.scalar(),
    };
    let operation = match (dice.below(10), &old) {
        (0, _) => json!({"op": "remove", "path": at}),
        (1, _) => json!({"op": "move", "from": at, "path": "/moved"}),
        (2, _) => return vec![json!({"op": "copy", "from": at, "path": "/copied"})],
        (3, Value::String(_) | Value::Number(_)) => {
            let value = dice.tame_text();
            resource.forget(&path);
            return ["replace", "test"].map(|op| json!({"op": op, "path": at, "value": value})).into();
        }
        (_, Value::Object(_)) => {
            let key = pointer(&[Segment::Key(dice.unique(&dice.key()))]);
            return vec![json!({"op": "add", "path": at + &key, "value": dice.value(1)})];
        }
        (_, Value::Array(items)) => {
            let item = items.first().map_or_else(|| json!({"name": "added"}), like);
            json!({"op": "add", "path": format!("{at}/{}", dice.word("- - 0")), "value": item})
        }
        _ => json!({"op": dice.word("replace replace add"), "path": at, "value": like(&old)}),
    };
    resource.forget(&path);
    vec![operation]
}

/// Builds a merge patch by walking a resource's body, and removes from the body what the patch may destroy.
struct Merger<'a> {
    dice: &'a Dice,
    knows_lists: bool,
}

impl Merger<'_> {
    fn map(&self, fields: &mut Map<String, Value>, depth: usize) -> Value {
        let dice = self.dice;
        let mut patch = json!({});
        for _ in 0..dice.pick(&[1, 2, 2, 3]) {
            let weight =
                |key: &str| if matches!(key, "spec" | "template" | "containers" | "env" | "ports") { 4 } else { 1 };
            let keys = fields.keys().filter(|key| !MERGE_KEYS.contains(&key.as_str()) && patch.get(key).is_none());
            let Some(key) = dice.choose(keys.flat_map(|key| std::iter::repeat_n(key, weight(key)))).cloned() else {
                break;
            };
            let (change, survives) = self.field(&key, &mut fields[&key], depth);
            if !survives {
                fields.shift_remove(&key);
            }
            patch[key] = change;
        }
        if dice.chance(15) || patch == json!({}) {
            patch[dice.unique("added")] = dice.value(1);
        }
        if depth > 0 && dice.chance(3) {
            let (directive, value) = match dice.below(4) {
                0 => ("$retainKeys", fields.keys().take(1).cloned().collect()),
                1 => ("$setElementOrder/containers", json!([{"name": "sidecar"}, {"name": "main"}])),
                2 => ("$deleteFromPrimitiveList/args", json!(["--verbose"])),
                _ => ("$patch", json!("merge")),
            };
            patch[directive] = value;
        }
        patch
    }

    /// The patch for one field, and whether the field is known to keep its shape.
    fn field(&self, key: &str, old: &mut Value, depth: usize) -> (Value, bool) {
        let dice = self.dice;
        match (if depth == 0 { 3 + dice.below(60) } else { dice.below(30) }, old) {
            (0, Value::Object(_)) => (json!({"$patch": "delete"}), false),
            (1, Value::Object(_)) => (json!({}), true),
            (1, Value::Array(_)) => (json!([]), false),
            (0..3, _) => (Value::Null, false),
            (3, Value::Object(fields)) => {
                (dice.with_some(self.map(fields, depth + 1), 100, json!({"$patch": "replace"})), false)
            }
            (_, Value::Object(fields)) => (self.map(fields, depth + 1), true),
            (_, Value::Array(items)) => (self.list(items, depth + 1), self.knows_lists && key == "containers"),
            _ => (dice.scalar(), false),
        }
    }

    fn list(&self, items: &mut Vec<Value>, depth: usize) -> Value {
        let dice = self.dice;
        let index = dice.below(items.len().max(1));
        let Some(Value::Object(item)) = items.get_mut(index) else {
            return json!(dice.several(3, || dice.scalar()));
        };
        let is_key = |key: &str| MERGE_KEYS.contains(&key) && (key != "protocol" || dice.chance(80));
        let identity: Value = item.iter().filter(|(key, _)| is_key(key)).map(|(k, v)| (k, v.clone())).collect();
        let mut fresh = Value::Object(item.clone());
        for (key, value) in
            fresh.as_object_mut().into_iter().flatten().filter(|(key, _)| MERGE_KEYS.contains(&key.as_str()))
        {
            *value = match key.as_str() {
                "protocol" => json!(dice.word("TCP UDP")),
                _ if value.is_number() => json!(dice.pick(&[53, 80, 9000])),
                _ => json!(dice.unique("new")),
            };
        }
        let changed = dice.with_some(identity.clone(), 100, self.map(item, depth));
        let directed = |item, directive| dice.with_some(item, 100, json!({"$patch": directive}));
        let patch = match dice.below(16) {
            0..7 => return json!([changed]),
            7 | 8 => json!([fresh]),
            9 => json!([changed, fresh]),
            10 => json!([fresh, changed]),
            11 => json!([directed(identity, "delete")]),
            12 => json!([fresh, directed(identity, "delete")]),
            13 => json!([directed(changed, "replace")]),
            _ => json!([fresh, {"$patch": dice.word("replace replace merge delete")}]),
        };
        items.clear();
        patch
    }
}
