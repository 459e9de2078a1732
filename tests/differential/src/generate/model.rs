//! What the generator remembers about a resource, so that later fields can aim at it.
//!
//! The model is a guess that only raises the share of builds that succeed. No verdict depends on it.

use serde_json::{Value, json};

use super::dice::Dice;

#[derive(Clone, PartialEq)]
pub(super) struct Id {
    pub(super) name: String,
    pub(super) namespace: Option<String>,
}

#[derive(Clone)]
pub(super) struct Resource {
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) id: Id,
    /// Earlier ids, oldest first.
    pub(super) former: Vec<Id>,
    /// The fields outside `metadata` that are known to exist still.
    pub(super) body: Value,
}

/// A step of a path into a value.
#[derive(Clone)]
pub(super) enum Segment {
    Key(String),
    Index(usize),
}

impl Resource {
    pub(super) fn of(document: &Value) -> Self {
        let text = |pointer| document.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        let fields = document.as_object().into_iter().flatten();
        let is_body = |key: &str| !matches!(key, "apiVersion" | "kind" | "metadata");
        Self {
            api_version: text("/apiVersion").unwrap_or_default(),
            kind: text("/kind").unwrap_or_default(),
            id: Id { name: text("/metadata/name").unwrap_or_default(), namespace: text("/metadata/namespace") },
            former: Vec::new(),
            body: fields.filter(|(key, _)| is_body(key)).map(|(key, value)| (key, value.clone())).collect(),
        }
    }

    pub(super) fn original_name(&self) -> &str {
        &self.former.first().unwrap_or(&self.id).name
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &Id> {
        self.former.iter().chain([&self.id])
    }

    pub(super) fn group_and_version(&self) -> (&str, &str) {
        self.api_version.split_once('/').unwrap_or(("", &self.api_version))
    }

    /// Whether both came from one document, as the two sides of a diamond do.
    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        self.kind == other.kind && self.original_name() == other.original_name()
    }

    pub(super) fn is_cluster_scoped(&self) -> bool {
        self.keeps_its_name()
            || self.kind == "PersistentVolume"
            || self.kind.starts_with("Cluster")
            || self.kind.ends_with("Class")
            || self.kind.ends_with("WebhookConfiguration")
    }

    fn keeps_its_name(&self) -> bool {
        matches!(self.kind.as_str(), "Namespace" | "CustomResourceDefinition" | "APIService")
    }

    pub(super) fn add_affixes(&mut self, prefix: &str, suffix: &str) {
        if !self.keeps_its_name() {
            self.former.push(self.id.clone());
            self.id.name = format!("{prefix}{}{suffix}", self.id.name);
        }
    }

    pub(super) fn move_to(&mut self, namespace: &str) {
        self.former.push(self.id.clone());
        if self.kind == "Namespace" {
            namespace.clone_into(&mut self.id.name);
        } else if !self.is_cluster_scoped() {
            self.id.namespace = Some(namespace.to_owned());
        }
    }

    /// An id, current or former, that means only this one of `all`. Failing that, the current id.
    pub(super) fn some_id(&self, dice: &Dice, all: &[Self]) -> Id {
        let holders = |id: &Id| {
            let holds = |held: &Id| held.name == id.name && (id.namespace.is_none() || held.namespace == id.namespace);
            all.iter().filter(|other| other.kind == self.kind && other.ids().any(holds)).count()
        };
        dice.choose(self.ids().filter(|id| holders(id) == 1)).unwrap_or(&self.id).clone()
    }

    /// A selector for this resource alone.
    pub(super) fn exact_selector(&self, dice: &Dice, all: &[Self]) -> Value {
        let id = self.some_id(dice, all);
        let (group, version) = self.group_and_version();
        let required = json!({"kind": self.kind, "name": id.name});
        let mut selector = dice.with_some(required, 25, json!({"group": group, "version": version}));
        let has_copies = all.iter().filter(|other| other.is_copy_of(self)).count() > 1;
        if let Some(namespace) = id.namespace.filter(|_| has_copies || (self.former.is_empty() && dice.chance(40))) {
            selector["namespace"] = json!(namespace);
        }
        selector
    }

    /// The path and value of every field of the body, parents first.
    pub(super) fn fields(&self) -> Vec<(Vec<Segment>, &Value)> {
        let mut found = vec![(Vec::new(), &self.body)];
        let mut next = 0;
        while let Some((path, value)) = found.get(next).cloned() {
            let below = |segment| [path.as_slice(), &[segment]].concat();
            match value {
                Value::Object(map) => found.extend(map.iter().map(|(k, v)| (below(Segment::Key(k.clone())), v))),
                Value::Array(items) => {
                    found.extend(items.iter().enumerate().map(|(i, v)| (below(Segment::Index(i)), v)))
                }
                _ => {}
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// Stops relying on a field, and on the list items after it.
    pub(super) fn forget(&mut self, path: &[Segment]) {
        let Some((last, parent)) = path.split_last() else { return };
        match (self.body.pointer_mut(&pointer(parent)), last) {
            (Some(Value::Object(map)), Segment::Key(key)) => drop(map.shift_remove(key)),
            (Some(Value::Array(items)), Segment::Index(index)) => items.truncate(*index),
            _ => {}
        }
    }
}

/// The path as a JSON pointer.
pub(super) fn pointer(path: &[Segment]) -> String {
    let step = |segment: &Segment| match segment {
        Segment::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
        Segment::Index(index) => format!("/{index}"),
    };
    path.iter().map(step).collect()
}
