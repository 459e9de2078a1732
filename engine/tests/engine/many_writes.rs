//! A step that writes very many entries of one map or list sets that aside. Steps that each write a few never do.

use compose_engine::explain::Question;
use compose_engine::{Engine, Root};
use fastrand::Rng;

use crate::properties::seeds;
use crate::{composition, memory, options};

/// A manifest's format, and the `scope` of the steps that write.
type Setting = (&'static str, &'static str);

const V1: Setting = ("v1", "layer");

fn engine((format, scope): Setting, operation: &str, entries: &[String], per_step: usize, later: &str) -> Engine {
    let keys: String =
        (0..150).map(|key| format!("  k{key}: {}\n", [&format!("'{key}'"), "old", "on", "no"][key % 4])).collect();
    let map = |name| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n{keys}");
    let env: String =
        (0..150).map(|key| format!("{{name: k{key}, value: {}}}, ", ["old", "on", ""][key % 3])).collect();
    let pod = pod(&format!("{{name: one, env: [{env}]}}, {{name: two, env: [{env}]}}"));
    let step = |(number, entries): (usize, &[String])| {
        let only = if operation == "set" { "  only: {kind: ConfigMap}\n" } else { "" };
        format!("- name: s{number}\n  scope: {scope}\n{only}  {operation}:\n{}", entries.concat())
    };
    let steps: String = entries.chunks(per_step).enumerate().map(step).collect();
    let manifest = composition(&format!("- resources: [all.yaml]\n{steps}{later}")).replacen("v1", format, 1);
    Engine::new(
        memory(&[
            ("root/all.yaml", &format!("{pod}\n{}{}", map("big"), map("other"))),
            ("root/composition.yaml", &manifest),
        ]),
        options(1),
    )
}

fn pod(containers: &str) -> String {
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: web}}, spec: {{containers: [{containers}]}}}}")
}

fn replacement(from: &str, source_key: usize, to: &str, key: usize) -> String {
    let target = format!("{{select: {{name: {to}}}, fieldPaths: [data.k{key}], options: {{create: true}}}}");
    format!("  - {{source: {{name: {from}, fieldPath: data.k{source_key}}}, targets: [{target}]}}\n")
}

fn patch(name: &str, operation: &str) -> String {
    format!("  - {{target: {{name: {name}}}, patch: '[{operation}]'}}\n")
}

fn merge(name: &str, data: &str) -> String {
    format!("  - patch: '{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}'\n")
}

/// For each seed, gives `entry` each of 400 keys in a random order, with a number below 200 to choose by.
fn one_long_step_equals_many_short_ones(
    settings: &[Setting],
    operation: &str,
    entry: fn(&mut Rng, u8, usize) -> String,
) {
    // A number takes the quotes of the value that it replaces, which shows those that printing hides.
    let numbers = merge("big", &String::from_iter((0..400).map(|key| format!("k{key}: 5, "))));
    for seed in seeds(3) {
        let rng = &mut Rng::with_seed(seed);
        let mut keys: Vec<usize> = (0..400).collect();
        rng.shuffle(&mut keys);
        let choices: Vec<u8> = keys.iter().map(|_| rng.u8(..200)).collect();
        let entries: Vec<String> = choices.into_iter().zip(keys).map(|(choice, key)| entry(rng, choice, key)).collect();
        for &setting @ (_, scope) in settings {
            for later in [String::new(), format!("- name: numbers\n  scope: {scope}\n  patches:\n{numbers}")] {
                let expected = engine(setting, operation, &entries, 20, &later).build("root").unwrap().to_yaml();
                let long = engine(setting, operation, &entries, 400, &later);
                assert!(long.build("root").unwrap().to_yaml() == expected, "seed {seed}, {setting:?}");
                assert!(long.build_once(&Root::at("root")).unwrap().to_yaml() == expected, "seed {seed}, {setting:?}");
            }
        }
    }
}

#[test]
fn replacements_read_what_earlier_ones_wrote() {
    one_long_step_equals_many_short_ones(&[V1, ("v1", "global")], "replacements", |rng, choice, key| match choice {
        0 => replacement("big", rng.usize(..150), "other", key),
        1 => replacement("big", key % 150, "big", key),
        2 => replacement("other", 1, "big", rng.usize(..400)),
        3..20 => replacement("big", rng.usize(..150), "big", key),
        20..60 => replacement("big", rng.usize(..150), "other", 1000 + key),
        _ => replacement("other", rng.usize(..150), "big", key),
    });
}

#[test]
fn json_patches_keep_every_key() {
    one_long_step_equals_many_short_ones(&[V1], "patches", |_, choice, key| match choice {
        0 => patch("big", &format!(r#"{{"op": "copy", "from": "/data/k1", "path": "/data/k{key}"}}"#)),
        1 => patch("big", r#"{"op": "add", "path": "/data/k1", "value": "again"}"#),
        2 => merge("big", &format!("k{key}: yes")),
        3..60 => patch("big|other", &format!(r#"{{"op": "add", "path": "/data/k{key}", "value": "both"}}"#)),
        _ => patch("big", &format!(r#"{{"op": "add", "path": "/data/k{key}", "value": "v{choice}"}}"#)),
    });
}

#[test]
fn merge_patches_keep_every_key_and_its_quotes() {
    one_long_step_equals_many_short_ones(&[V1, ("v2", "layer"), ("v1", "global")], "patches", |rng, choice, key| {
        let value = ["new", "yes", "12", r#""12""#, r#""""#][rng.usize(..5)];
        match choice {
            0 => merge("big", &format!("k{}: null", rng.usize(..400))),
            1 => patch("big", &format!(r#"{{"op": "add", "path": "/data/k{key}", "value": "on"}}"#)),
            2..20 => merge("other", &format!("k{key}: {value}")),
            20..60 => merge("big", &format!("k{key}: {value}, j{key}: {value}")),
            _ => merge("big", &format!("k{key}: {value}")),
        }
    });
}

#[test]
fn generators_keep_every_key() {
    one_long_step_equals_many_short_ones(&[V1], "configMapGenerator", |rng, choice, key| {
        let literal = format!("k{key}={}", ["new", "yes", "12", ""][rng.usize(..4)]);
        match choice {
            0 => format!("  - {{name: big, behavior: replace, literals: [{literal}]}}\n"),
            1 => format!("  - {{name: big, behavior: merge, literals: [{literal}], options: {{labels: {{a: b}}}}}}\n"),
            2..20 => format!("  - {{name: other, behavior: merge, literals: [{literal}]}}\n"),
            _ => format!("  - {{name: big, behavior: merge, literals: [{literal}, j{key}=more]}}\n"),
        }
    });
}

#[test]
fn writes_may_return_to_a_key_and_read_it() {
    one_long_step_equals_many_short_ones(&[V1, ("v1", "global")], "replacements", |rng, choice, key| match choice {
        0..60 => replacement("big", rng.usize(..8), "big", key),
        60..120 => replacement("big", rng.usize(..150), "big", rng.usize(..8)),
        _ => replacement("other", rng.usize(..150), "big", rng.usize(..8)),
    });
    one_long_step_equals_many_short_ones(&[V1, ("v2", "layer")], "patches", |rng, _, key| {
        merge("big", &format!("j{key}: new, k{}: {}", rng.usize(..8), ["new", "yes", "12", r#""12""#][rng.usize(..4)]))
    });
}

#[test]
fn set_keeps_every_key() {
    one_long_step_equals_many_short_ones(&[("v2", "layer"), ("v2", "global")], "set", |_, choice, key| match choice {
        0 if key < 150 => format!("    data.k{key}: null\n"),
        1 => format!("    metadata.labels.k{key}: new\n"),
        _ => format!("    data.k{key}: {}\n", ["new", "'yes'", "12"][key % 3]),
    });
}

#[test]
fn merge_patches_keep_every_item_and_its_place() {
    let entry: fn(&mut Rng, u8, usize) -> String = |rng, choice, key| {
        let value = ["value: new", "value: yes", "value: 12", "value: null", "valueFrom: {a: }"][rng.usize(..5)];
        let (container, items) = match choice {
            0 => ("one", format!("{{name: k{key}, $patch: delete}}")),
            1 => ("two", format!("{{name: k{key}, {value}}}")),
            2..40 => ("one", format!("{{name: k{}, {value}}}", rng.usize(..3))),
            40..80 => ("one", format!("{{name: j{key}}}, {{name: k{key}, {value}}}")),
            _ => ("one", format!("{{name: k{key}, {value}}}")),
        };
        format!("  - patch: '{}'\n", pod(&format!("{{name: {container}, env: [{items}]}}")))
    };
    one_long_step_equals_many_short_ones(&[V1, ("v2", "layer"), ("v1", "global")], "patches", entry);
}

#[test]
fn containers_that_take_turns_keep_their_own_items() {
    let entry = |key: usize| pod(&format!("{{name: {}, env: [{{name: j{key}}}]}}", ["two", "one"][key % 2]));
    let entries = Vec::from_iter((0..200).map(|key| format!("  - patch: '{}'\n", entry(key))));
    let output = |per_step| engine(V1, "patches", &entries, per_step, "").build("root").unwrap().to_yaml();
    assert!(output(200) == output(20));
}

#[test]
fn json_patches_append_in_order() {
    one_long_step_equals_many_short_ones(&[V1], "patches", |_, choice, key| {
        let place = ["0/env/3", "1/env/-"].get(usize::from(choice)).unwrap_or(&"0/env/-");
        patch("web", &format!(r#"{{"op": "add", "path": "/spec/containers/{place}", "value": {{"name": "j{key}"}}}}"#))
    });
}

#[test]
fn a_copy_of_a_copy_within_the_map_is_found_stale() {
    let entries: Vec<String> = (0..149).map(|key| replacement("big", key, "big", key + 1)).collect();
    let engine = engine(V1, "replacements", &entries, 150, &format!("- patches:\n{}", merge("big", "k100: later")));
    let stale = ["`data.k101` of ConfigMap/big keeps an old value of `data.k100` of ConfigMap/big"];
    for build in [engine.build("root").unwrap(), engine.build_once(&Root::at("root")).unwrap()] {
        assert_eq!(Vec::from_iter(build.warnings().iter().map(|warning| &*warning.message)), stale);
    }
}

#[test]
fn a_copy_within_the_map_is_traced_and_found_stale() {
    let entries: Vec<String> = (0..150).map(|key| replacement("big", key, "big", 200 + key)).collect();
    let engine = engine(V1, "replacements", &entries, 150, &format!("- patches:\n{}", merge("big", "k100: later")));
    let mut question = Question::default();
    (question.kind, question.name, question.field) = ("ConfigMap".into(), "big".into(), Some("data.k300".into()));
    let writes = engine.explain("root", &question).unwrap().field.unwrap().writes;
    let source = &writes[0].sources[0];
    assert_eq!(
        (&*source.path, source.writes.len(), source.writes[0].value.as_deref()),
        ("data.k100", 1, Some("\"100\""))
    );
    let build = engine.build_once(&Root::at("root")).unwrap();
    let messages = Vec::from_iter(build.warnings().iter().map(|warning| &*warning.message));
    assert_eq!(messages, ["`data.k300` of ConfigMap/big keeps an old value of `data.k100` of ConfigMap/big"]);
}

#[test]
fn explain_lists_writes_in_their_order() {
    let keys = Vec::from_iter((0..150).rev().map(|key| format!("data.k{key}")));
    let entries = Vec::from_iter(keys.iter().map(|key| format!("    {key}: new\n")));
    let mut question = Question::default();
    (question.kind, question.name) = ("ConfigMap".into(), "big".into());
    let changes = engine(("v2", "layer"), "set", &entries, 150, "").explain("root", &question).unwrap().changes;
    assert_eq!(Vec::from_iter(changes.iter().map(|change| change.fields.join(" "))), keys);
}

#[test]
fn explain_names_each_write() {
    let entries: Vec<String> = (0..150).map(|key| replacement("other", 149 - key, "big", key)).collect();
    let (engine, mut question) = (engine(V1, "replacements", &entries, 150, ""), Question::default());
    (question.kind, question.name) = ("ConfigMap".into(), "big".into());
    let changes = engine.explain("root", &question).unwrap().changes;
    let lines = changes.iter().map(|change| (change.by.place.as_ref().unwrap().line, change.fields.join(" ")));
    assert_eq!(Vec::from_iter(lines), Vec::from_iter((0..150).map(|key| (8 + key, format!("data.k{key}")))));
    question.field = Some("data.k100".into());
    let writes = engine.explain("root", &question).unwrap().field.unwrap().writes;
    assert_eq!((writes.len(), writes[1].by.place.as_ref().unwrap().line), (2, 108));
    assert_eq!(writes[1].sources[0].path, "data.k49");
}
