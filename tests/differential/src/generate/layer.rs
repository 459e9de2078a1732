//! One folder with its kustomization, and the shape of the tree below it: bases, diamonds and components.
//!
//! Fields are made in the order in which kustomize runs them, so each sees the resources that it will meet.

use serde_json::{Value, json};

use super::dice::Dice;
use super::documents::App;
use super::model::Resource;
use super::{UNRESTRICTED, coverage, render};
use crate::Tree;

/// Choices that hold for a whole tree.
pub(super) struct Plan {
    /// The chance that a layer uses a common field, in percent.
    pub(super) density: u32,
    /// A strategic merge makes kustomize load its schema, which costs five plain builds. Some trees have none.
    pub(super) merges_patches: bool,
    pub(super) has_custom_schema: bool,
    pub(super) variables: Vec<&'static str>,
}

pub(super) struct Layer<'a> {
    pub(super) dice: &'a Dice,
    pub(super) plan: &'a Plan,
    pub(super) tree: &'a mut Tree,
    pub(super) folder: String,
    pub(super) manifest: Value,
    pub(super) resources: Vec<Resource>,
    /// Whether the layer is imported more than once.
    pub(super) shared: bool,
}

impl<'a> Layer<'a> {
    pub(super) fn new(dice: &'a Dice, plan: &'a Plan, tree: &'a mut Tree, folder: String) -> Self {
        Self { dice, plan, tree, folder, manifest: json!({}), resources: Vec::new(), shared: false }
    }

    /// Gives the layer imports at most `depth` deep, resources of its own, and transforms.
    pub(super) fn fill(&mut self, depth: usize) {
        let dice = self.dice;
        if depth > 0 {
            let field = if dice.chance(8) { "bases" } else { "resources" };
            if !self.shared && dice.chance(20) {
                self.add_diamond(field, depth - 1);
            } else {
                self.add_base(field, depth - 1);
            }
            if dice.chance(18) {
                self.add_base(field, 0);
            }
        }
        if depth == 0 || dice.chance(25) {
            self.add_app();
        }
        if dice.chance(12) {
            self.add_app();
        }
        self.add_operations(2);
    }

    fn add_operations(&mut self, component_depth: usize) {
        self.add_settings();
        self.add_generators();
        self.add_generator_plugins();
        while component_depth > 0 && self.uses(50) {
            self.add_component(component_depth - 1);
        }
        self.add_early_patches();
        self.add_renames();
        self.add_metadata();
        self.add_late_patches();
        self.add_replicas_and_images();
        self.add_replacements();
        self.add_transformer_plugins();
        self.add_vars();
        if self.dice.chance(3) {
            self.add_fault();
        }
    }

    /// Whether to use a field that is `weight` percent as frequent as a common one.
    pub(super) fn uses(&self, weight: u32) -> bool {
        self.dice.chance((self.plan.density * weight).div_ceil(100))
    }

    /// A new layer beside or inside this one, and the path that leads to it.
    pub(super) fn child(&mut self, stem: &str) -> (Layer<'_>, String) {
        let name = self.dice.unique(stem);
        let (folder, path) = match self.dice.chance(30) {
            true => (format!("{}/{name}", self.folder), format!("{}{name}", self.dice.pick(&["", "./"]))),
            false => (name.clone(), self.path_from_top(&name) + self.dice.pick(&["", "", "/"])),
        };
        (Layer { shared: self.shared, ..Layer::new(self.dice, self.plan, self.tree, folder) }, path)
    }

    pub(super) fn path_from_top(&self, path: &str) -> String {
        "../".repeat(self.folder.split('/').count()) + path
    }

    fn add_base(&mut self, field: &str, depth: usize) {
        let (mut base, path) = self.child("base");
        base.fill(depth);
        let resources = base.finish("Kustomization");
        self.resources.extend(resources);
        self.push(field, path);
    }

    /// Imports one base through several overlays, each of which renames it.
    fn add_diamond(&mut self, field: &str, depth: usize) {
        let dice = self.dice;
        self.note("diamond");
        let folder = dice.unique("shared");
        let mut base = Layer { shared: true, ..Layer::new(dice, self.plan, self.tree, folder.clone()) };
        base.fill(depth.min(1));
        let resources = base.finish("Kustomization");
        let by_namespace = dice.chance(35) && !resources.iter().any(Resource::is_cluster_scoped);
        for _ in 0..dice.pick(&[2, 2, 2, 3]) {
            let (mut side, path) = self.child("side");
            side.resources = resources.clone();
            side.push("resources", side.path_from_top(&folder));
            side.add_generators();
            side.add_early_patches();
            if by_namespace || dice.chance(20) {
                side.set_namespace(&dice.unique("tenant"));
            }
            match (by_namespace, dice.chance(70)) {
                (true, _) => {}
                (false, true) => side.set_prefix(&(dice.unique("p") + "-")),
                (false, false) => side.set_suffix(&dice.unique("-s")),
            }
            side.add_metadata();
            let renamed = side.finish("Kustomization");
            self.resources.extend(renamed);
            self.push(field, path);
        }
    }

    fn add_component(&mut self, depth: usize) {
        let input = std::mem::take(&mut self.resources);
        let (mut component, path) = self.child("component");
        component.resources = input;
        if component.dice.chance(35) {
            component.add_app();
        }
        component.add_operations(depth);
        self.resources = component.finish("Component");
        self.push("components", path);
    }

    fn add_app(&mut self) {
        let dice = self.dice;
        let app = App {
            dice,
            name: dice.unique(dice.word("web api db cache my-app a.b")),
            namespace: dice.chance(25).then(|| dice.word("default apps system")),
            neighbours: &self.resources,
            variables: &self.plan.variables,
        };
        let documents = app.documents(self.shared);
        self.resources.extend(documents.iter().map(Resource::of));
        for group in documents.chunks(dice.pick(&[1, 2, 3, 20])) {
            let path = self.resource_file(group);
            self.push("resources", path);
        }
    }

    fn resource_file(&mut self, documents: &[Value]) -> String {
        let dice = self.dice;
        let kind = if dice.chance(80) { "List" } else { "WidgetList" };
        let list = json!({"apiVersion": "v1", "kind": kind, "items": documents});
        match dice.below(20) {
            0 | 1 => {
                self.note("JSON file");
                self.text_file("res", "json", render::json(dice, if let [only] = documents { only } else { &list }))
            }
            2 => {
                self.note("List");
                self.yaml_file("list", &[list])
            }
            _ => self.yaml_file("res", documents),
        }
    }

    pub(super) fn yaml_file(&mut self, stem: &str, documents: &[Value]) -> String {
        let dice = self.dice;
        let odd = |choices: &[&'static str]| if dice.awkward() { dice.pick(choices) } else { choices[0] };
        let separator = odd(&["---\n", "---\n", "---\n---\n", "--- # next\n", "---\n# nothing\n---\n", "...\n---\n"]);
        let texts: Vec<_> = documents.iter().map(|document| render::yaml(dice, document)).collect();
        let text =
            [odd(&["", "---\n", "# header\n", "\n"]), &texts.join(separator), odd(&["", "", "---\n", "\n"])].concat();
        for (sign, feature) in [(": *a", "alias"), ("<<: ", "merge key")] {
            if text.contains(sign) {
                self.note(feature);
            }
        }
        self.text_file(stem, "yaml", text)
    }

    pub(super) fn text_file(&mut self, stem: &str, extension: &str, text: String) -> String {
        let bytes = self.as_saved(text);
        self.file(stem, extension, bytes)
    }

    /// Adds a file, and returns its path from this layer.
    pub(super) fn file(&mut self, stem: &str, extension: &str, bytes: Vec<u8>) -> String {
        let dice = self.dice;
        let name = format!("{}{}.{extension}", dice.pick(&["", "", "", "files/"]), dice.unique(stem));
        if self.tree.flags.iter().any(|flag| flag == UNRESTRICTED) && dice.chance(30) {
            self.tree.files.insert(format!("outside/{name}"), bytes);
            return self.path_from_top(&format!("outside/{name}"));
        }
        self.tree.files.insert(format!("{}/{name}", self.folder), bytes);
        if dice.chance(8) { format!("./{name}") } else { name }
    }

    /// The text as some editor would save it.
    fn as_saved(&mut self, mut text: String) -> Vec<u8> {
        let happens = || self.dice.awkward() && self.dice.chance(12);
        let (unterminated, crlf, bom) = (happens(), happens(), happens());
        if unterminated && text.ends_with('\n') {
            self.note("no final newline");
            text.pop();
        }
        if crlf {
            self.note("CRLF");
            text = text.replace('\n', "\r\n");
        }
        if bom {
            self.note("BOM");
            text.insert(0, '\u{feff}');
        }
        text.into_bytes()
    }

    /// Appends to a list of the manifest.
    pub(super) fn push(&mut self, field: &str, entry: impl Into<Value>) {
        match &mut self.manifest[field] {
            Value::Array(entries) => entries.push(entry.into()),
            other => *other = json!([entry.into()]),
        }
    }

    pub(super) fn note(&mut self, feature: &str) {
        self.tree.features.insert(feature.to_owned());
    }

    /// Writes the manifest, and returns the resources that the layer yields.
    pub(super) fn finish(mut self, kind: &str) -> Vec<Resource> {
        let dice = self.dice;
        let version = if kind == "Component" { "v1alpha1" } else { "v1beta1" };
        let header = json!({"apiVersion": format!("kustomize.config.k8s.io/{version}"), "kind": kind});
        if self.manifest == json!({}) {
            self.manifest["resources"] = json!([]);
        }
        let header = dice.with_some(json!({}), if kind == "Component" { 100 } else { 60 }, header);
        let manifest = dice.with_some(header, 100, self.manifest.take());
        coverage::record(&mut self.tree.features, "", &manifest);
        let text = if dice.chance(3) { render::json(dice, &manifest) } else { render::strict_yaml(dice, &manifest) };
        let name = if dice.chance(92) { "kustomization.yaml" } else { dice.word("kustomization.yml Kustomization") };
        let bytes = self.as_saved(text);
        self.tree.files.insert(format!("{}/{name}", self.folder), bytes);
        self.resources
    }
}
