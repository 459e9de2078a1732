//! Names the features that a tree uses, and those that a full run must have built successfully.

use std::collections::BTreeSet;

use serde_json::Value;

/// Each feature is a prefix joined to one of its `|`-separated endings.
const REQUIRED: &[(&str, &str)] = &[
    ("", "apiVersion|kind|metadata|resources|bases|components|crds|namespace|namePrefix|nameSuffix"),
    ("", "commonLabels|commonAnnotations|patchesStrategicMerge|imageTags|replicas"),
    ("buildMetadata=", "originAnnotations|transformerAnnotations|managedByLabel"),
    (
        "configMapGenerator.",
        "namespace|literals|files|envs|env|options|behavior=create|behavior=merge|behavior=replace",
    ),
    ("secretGenerator.", "namespace|literals|files|envs|env|options|type|behavior=merge|behavior=replace"),
    ("generatorOptions.", "labels|annotations|disableNameSuffixHash|immutable"),
    ("configurations.", "nameReference|commonLabels|templateLabels|commonAnnotations|namespace|namePrefix|nameSuffix"),
    ("configurations.", "images|replicas|varReference"),
    ("images.", "newName|newTag|digest|tagSuffix"),
    ("labels.", "pairs|includeSelectors|includeTemplates|fields"),
    ("openapi.", "path|version"),
    ("patches.", "path|patch|options.allowNameChange|options.allowKindChange"),
    ("patches.target.", "group|version|kind|name|namespace|labelSelector|annotationSelector"),
    ("patchesJson6902.", "path|patch|target"),
    ("op: ", "add|remove|replace|move|copy|test"),
    ("$patch: ", "delete|replace|merge|delete of a resource"),
    ("replacements.", "path|sourceValue|source.fieldPath|source.options.delimiter|targets.reject"),
    ("replacements.targets.options.", "create|delimiter|index"),
    ("replacement into settings.", "json|yaml"),
    ("sortOptions.", "order=fifo|order=legacy|legacySortOptions.orderFirst|legacySortOptions.orderLast"),
    ("vars.", "objref|fieldref"),
    ("generators: ", "inline|file|folder"),
    ("transformers: ", "inline|file|folder"),
    ("validators: ", "inline|file|folder"),
    ("", "ConfigMapGenerator|SecretGenerator|IAMPolicyGenerator|AnnotationsTransformer|LabelTransformer"),
    ("", "PrefixTransformer|SuffixTransformer|PrefixSuffixTransformer|NamespaceTransformer|ImageTagTransformer"),
    ("", "PatchTransformer|PatchJson6902Transformer|PatchStrategicMergeTransformer|ReplacementTransformer"),
    ("", "ReplicaCountTransformer|ValueAddTransformer|HashTransformer"),
    ("--", "load-restrictor=LoadRestrictionsNone|reorder=none|reorder=legacy|enable-managedby-label"),
    ("", "diamond|List|JSON file|binary file|alias|merge key|CRLF|BOM|no final newline"),
];

/// Every kustomization field that needs no outside program, with its options, the flags and the kinds of input.
pub fn required_features() -> impl Iterator<Item = String> {
    REQUIRED.iter().flat_map(|(prefix, endings)| endings.split('|').map(move |ending| format!("{prefix}{ending}")))
}

/// Records the dotted path of each field of a manifest, and the values of the fields that choose a mode.
pub(super) fn record(features: &mut BTreeSet<String>, path: &str, value: &Value) {
    let field = path.rsplit('.').next().unwrap_or(path);
    let holds_user_keys =
        path != "labels" && matches!(field, "pairs" | "labels" | "annotations" | "commonLabels" | "commonAnnotations");
    match value {
        Value::Object(map) if !holds_user_keys => {
            for (key, value) in map {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                record(features, &path, value);
                features.insert(path);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| record(features, path, item)),
        Value::String(mode) if matches!(field, "behavior" | "order" | "buildMetadata") => {
            features.insert(format!("{path}={mode}"));
        }
        _ => {}
    }
}

/// Records the `$patch` directives of a merge patch.
pub(super) fn record_directives(features: &mut BTreeSet<String>, patch: &Value) {
    if let Some(directive) = patch["$patch"].as_str() {
        features.insert(format!("$patch: {directive}"));
    }
    let children =
        patch.as_object().into_iter().flat_map(|map| map.values()).chain(patch.as_array().into_iter().flatten());
    children.for_each(|child| record_directives(features, child));
}
