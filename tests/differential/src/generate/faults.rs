//! Mistakes that people make. kustomize refuses most of them and lets some pass, and compose must do the same.

use serde_json::{Value, json};

use super::layer::Layer;

#[rustfmt::skip]
const RESOURCE_FILES: &[&str] = &[
    "",
    "# only a comment\n",
    "just text\n",
    "- a\n- list\n",
    "apiVersion: v1\nkind: ConfigMap\n",
    "apiVersion: v1\nmetadata: {name: kindless}\n",
    "kind: Thing\nmetadata: {name: versionless}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: 123}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {generateName: job-}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd, labels: [a]}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd, annotations: {a: {b: c}}}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: {a: 1, a: 2}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: {80: http, true: x}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: {? [a]: b}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: *undefined\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: {<<: text}\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: !!int text\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: \"open\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec: a: b\n",
    "apiVersion: v1\nkind: Thing\nmetadata:\n\tname: tabbed\n",
    "apiVersion: v1\nkind: Thing\nmetadata: {name: odd}\nspec:\n  list: [\na,\nb]\n",
    "apiVersion: v1\nkind: List\nitems: []\n",
    "apiVersion: v1\nkind: List\nitems: [text]\n",
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: odd}\nspec: {template: {spec: {containers: text}}}\n",
];

impl Layer<'_> {
    pub(super) fn add_fault(&mut self) {
        let dice = self.dice;
        self.note("deliberate mistake");
        match dice.below(10) {
            0..3 => {
                let path = self.text_file("odd", "yaml", dice.pick(RESOURCE_FILES).to_owned());
                self.push("resources", path);
            }
            3 => self.add_bad_path(),
            4 => dice.sprinkle(&mut self.manifest, 100, bad_fields().swap_remove(dice.below(bad_fields().len()))),
            _ => {
                let kind = self.any_resource().map_or("Service".to_owned(), |resource| resource.kind);
                if let Some((field, entry)) = dice.choose(bad_entries(&kind)) {
                    self.push(field, entry);
                }
            }
        }
    }

    fn add_bad_path(&mut self) {
        let field = self.dice.word("resources resources components transformers configurations crds");
        let path = match self.dice.below(5) {
            0 => json!("missing.yaml"),
            1 => json!("."),
            2 => self.manifest["resources"].get(0).cloned().unwrap_or(json!("missing")),
            3 => {
                self.tree.files.insert(format!("{}/bare/notes.txt", self.folder), b"no manifest here\n".into());
                json!("bare")
            }
            _ => {
                let stray = b"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: stray}\n";
                self.tree.files.insert("outside/stray.yaml".to_owned(), stray.into());
                json!(self.path_from_top("outside/stray.yaml"))
            }
        };
        self.push(field, path);
    }
}

fn bad_fields() -> Vec<Value> {
    vec![
        json!({"resource": ["typo.yaml"]}),
        json!({"NamePrefix": "cased-"}),
        json!({"namespace": ["prod"]}),
        json!({"nameSuffix": 2}),
        json!({"commonLabels": {"number": 1}}),
        json!({"commonAnnotations": {"empty": null}}),
        json!({"patches": null, "images": []}),
        json!({"kind": "Deployment"}),
        json!({"apiVersion": "v1"}),
        json!({"sortOptions": {"order": "random"}}),
        json!({"sortOptions": {"order": "fifo", "legacySortOptions": {}}}),
        json!({"buildMetadata": ["everything"]}),
        json!({"openapi": {"version": "v0.0.1"}}),
    ]
}

fn bad_entries(kind: &str) -> Vec<(&'static str, Value)> {
    let absent = "apiVersion: v1\nkind: Service\nmetadata: {name: absent}\n";
    let operation = |operation: Value| json!({"target": {"kind": kind}, "patch": json!([operation]).to_string()});
    let copy_to = |target: Value| json!({"sourceValue": "x", "targets": [target]});
    let everywhere = json!([{"select": {}, "fieldPaths": ["metadata.labels.copy"], "options": {"create": true}}]);
    vec![
        ("patches", json!({"patch": absent})),
        ("patches", json!({"patch": absent, "target": {"name": "absent"}})),
        ("patches", json!({"patch": absent, "path": "missing.yaml"})),
        ("patches", json!({"target": {"kind": kind}})),
        ("patches", json!({"patch": "[{\"op\": \"remove\", \"path\": \"/spec\"}]"})),
        ("patches", json!({"patch": absent, "target": {"name": "("}})),
        ("patches", json!({"patch": absent, "target": {"labelSelector": "a in"}})),
        ("patches", json!({"patch": format!("{absent}spec: {{$patch: explode}}\n"), "target": {"kind": kind}})),
        ("patches", json!({"patch": format!("{absent}spec: [list]\n"), "target": {"kind": kind}})),
        ("patches", operation(json!({"op": "remove", "path": "/absent"}))),
        ("patches", operation(json!({"op": "replace", "path": "/absent", "value": 1}))),
        ("patches", operation(json!({"op": "add", "path": "/absent/below", "value": 1}))),
        ("patches", operation(json!({"op": "add", "path": "/valueless"}))),
        ("patches", operation(json!({"op": "test", "path": "/kind", "value": "Other"}))),
        ("patches", operation(json!({"op": "remove", "path": "/metadata/name"}))),
        ("patches", operation(json!({"op": "rename", "path": "/kind"}))),
        ("patchesJson6902", operation(json!({"op": "add", "path": "/extra", "value": 1}))),
        ("patchesStrategicMerge", json!(absent)),
        ("replicas", json!({"name": "absent", "count": 1})),
        ("images", json!({"name": "nginx", "newTag": 1.5})),
        ("images", json!({"name": "nginx", "tag": "typo"})),
        ("labels", json!({"pairs": {"a": "b"}, "fields": [{"path": "metadata/name", "create": true}]})),
        ("labels", json!({"pairs": {"a": "b"}, "includeSelectors": true, "fields": [{"path": "metadata/labels"}]})),
        ("configMapGenerator", json!({"name": "absent", "behavior": "merge"})),
        ("configMapGenerator", json!({"name": "odd", "behavior": "append"})),
        ("configMapGenerator", json!({"name": "odd", "literals": ["a=1", "a=2"]})),
        ("configMapGenerator", json!({"name": "odd", "literals": ["no sign"]})),
        ("configMapGenerator", json!({"name": "odd", "literals": ["two words=1"]})),
        ("configMapGenerator", json!({"literals": ["a=1"]})),
        ("secretGenerator", json!({"name": "odd", "files": ["a=b=c"]})),
        ("secretGenerator", json!({"name": "odd", "envs": ["missing.env"]})),
        ("replacements", json!({"source": {"name": "absent"}, "targets": everywhere})),
        ("replacements", json!({"source": {}, "targets": everywhere})),
        ("replacements", json!({"source": {"kind": kind, "fieldPath": "spec.absent"}, "targets": everywhere})),
        (
            "replacements",
            json!({"source": {"kind": kind, "options": {"delimiter": "/", "index": 5}}, "targets": everywhere}),
        ),
        ("replacements", json!({"source": {"kind": kind}, "sourceValue": "x", "targets": everywhere})),
        ("replacements", json!({"source": {"kind": kind}})),
        ("replacements", copy_to(json!({"select": {"kind": kind}, "fieldPaths": ["spec.absent"]}))),
        ("replacements", copy_to(json!({"select": {"kind": kind}}))),
        ("replacements", copy_to(json!({"fieldPaths": ["kind"]}))),
        ("vars", json!({"name": "LOST", "objref": {"apiVersion": "v1", "kind": "Service", "name": "absent"}})),
        ("transformers", json!("apiVersion: builtin\nkind: AbsentTransformer\nmetadata: {name: odd}\n")),
        ("generators", json!("apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: odd}\n")),
    ]
}
