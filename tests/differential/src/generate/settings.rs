//! The fields that configure a build: `configurations`, `crds`, `openapi`, `sortOptions` and `buildMetadata`.

use serde_json::{Value, json};

use super::layer::Layer;
use super::{coverage, render};

impl Layer<'_> {
    pub(super) fn add_settings(&mut self) {
        let dice = self.dice;
        let has_widget = self.resources.iter().any(|resource| resource.kind == "Widget");
        if dice.chance(if has_widget { 22 } else { 2 }) {
            let configuration = self.configuration();
            coverage::record(&mut self.tree.features, "configurations", &configuration);
            let path = self.text_file("config", "yaml", render::strict_yaml(dice, &configuration));
            self.push("configurations", path);
        }
        if dice.chance(if has_widget { 8 } else { 1 }) {
            let path = self.schema_file("crd", &crd_definitions());
            self.push("crds", path);
        }
        if self.plan.has_custom_schema && (self.folder == "root" || dice.chance(20)) {
            let schema = openapi_schema(dice.word("merge merge replace"));
            self.manifest["openapi"] = json!({"path": self.schema_file("schema", &schema)});
        } else if self.plan.merges_patches && dice.chance(2) {
            self.manifest["openapi"] = json!({"version": "v1.21.2"});
        }
        if dice.chance(4) {
            let optional = json!({"namespace": "unused", "labels": dice.pairs(), "annotations": dice.pairs()});
            self.manifest["metadata"] = dice.with_some(json!({"name": "layer"}), 30, optional);
        }
        // Only the root's have an effect, which is worth checking too.
        self.add_output_settings(1);
    }

    pub(super) fn add_root_settings(&mut self) {
        self.add_output_settings(12);
    }

    fn add_output_settings(&mut self, percent: u32) {
        let dice = self.dice;
        if dice.chance(percent) {
            let kinds = |words| dice.several(3, || dice.word(words));
            let lists = json!({
                "orderFirst": kinds("Service Widget Deployment Secret"),
                "orderLast": kinds("ConfigMap Namespace ServiceAccount Service"),
            });
            self.manifest["sortOptions"] = match dice.below(4) {
                0 | 1 => json!({"order": "fifo"}),
                2 => json!({"order": "legacy"}),
                _ => json!({"order": "legacy", "legacySortOptions": dice.with_some(json!({}), 80, lists)}),
            };
        }
        if dice.chance(percent) {
            let mut options = ["originAnnotations", "transformerAnnotations", "managedByLabel"];
            dice.shuffle(&mut options);
            self.manifest["buildMetadata"] = json!(options[..=dice.below(3)]);
        }
    }

    fn schema_file(&mut self, stem: &str, schema: &Value) -> String {
        let (extension, text) = match self.dice.chance(65) {
            true => ("json", render::json(self.dice, schema)),
            false => ("yaml", render::yaml_without_anchors(self.dice, schema)),
        };
        self.file(stem, extension, text.into_bytes())
    }

    fn configuration(&self) -> Value {
        let dice = self.dice;
        let widget =
            |path: &str| dice.with_some(json!({"kind": "Widget", "path": path}), 30, json!({"group": "example.com"}));
        let created = |path: &str| json!({"kind": "Widget", "path": path, "create": true});
        let sections = json!({
            "nameReference": [
                {"kind": "ConfigMap", "version": "v1", "fieldSpecs": [widget("spec/configName")]},
                {"kind": "Secret", "fieldSpecs": [widget(dice.word("spec/secretRef/name spec/secretRef"))]},
            ],
            "commonLabels": [widget("spec/selector"), created("spec/allLabels")],
            "templateLabels": [created("spec/podLabels")],
            "commonAnnotations": [created("spec/podAnnotations")],
            "namespace": [created("spec/targetNamespace")],
            "namePrefix": [widget("spec/address")],
            "nameSuffix": [widget("spec/parts/name")],
            "images": [widget("spec/image")],
            "replicas": [created("spec/size")],
            "varReference": [widget("spec/address")],
        });
        dice.with_some(json!({}), 50, sections)
    }
}

fn crd_definitions() -> Value {
    let text = json!({"type": "string"});
    json!({
        "example.com/v1.Widget": {"Schema": {"properties": {
            "apiVersion": text,
            "kind": text,
            "metadata": {"$ref": "k8s.io/apimachinery/pkg/apis/meta/v1.ObjectMeta"},
            "spec": {"$ref": "example.com/v1.WidgetSpec"},
        }}},
        "example.com/v1.WidgetSpec": {"Schema": {"properties": {
            "secretRef": {"x-kubernetes-object-ref-api-version": "v1", "x-kubernetes-object-ref-kind": "Secret"},
            "selector": {"x-kubernetes-label-selector": "", "x-kubernetes-annotation": ""},
            "address": {"x-kubernetes-identity": ""},
        }}},
    })
}

fn openapi_schema(strategy: &str) -> Value {
    let parts = json!({
        "type": "array",
        "items": {"type": "object"},
        "x-kubernetes-patch-merge-key": "name",
        "x-kubernetes-patch-strategy": strategy,
    });
    json!({"definitions": {
        "com.example.v1.Widget": {
            "type": "object",
            "properties": {"spec": {"$ref": "#/definitions/com.example.v1.WidgetSpec"}},
            "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
        },
        "com.example.v1.WidgetSpec": {"type": "object", "properties": {"parts": parts, "containers": parts}},
    }})
}
