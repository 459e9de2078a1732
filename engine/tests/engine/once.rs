//! `build_once` keeps little of a resource's history. Its output, warnings and errors must be those of any build.

use compose_differential::generate;
use compose_engine::{Diagnostic, Engine, Error, LoadRestrictor, Memory, Root};
use fastrand::Rng;

use crate::properties::seeds;
use crate::{options, seen};

fn same_both_ways(files: &Memory, seed: u64) -> Result<(String, Vec<Diagnostic>), Error> {
    let mut options = options(2);
    options.load_restrictor = LoadRestrictor::None;
    let once = Engine::new(files.clone(), options.clone()).build_once(&Root::at("root"));
    let once = once.map(|build| (build.to_yaml(), build.warnings().to_vec()));
    assert_eq!(once, seen(&Engine::new(files.clone(), options), "root"), "seed {seed}");
    once
}

#[test]
fn random_kustomizations_build_the_same() {
    let builds = |seed: &u64| {
        let files = Memory::default();
        generate(*seed).files.into_iter().for_each(|(path, content)| files.write(path, content));
        same_both_ways(&files, *seed).is_ok()
    };
    assert!(seeds(60).filter(builds).count() > 30);
}

const RESOURCES: &str = "\
{apiVersion: v1, kind: Service, metadata: {name: db, labels: {tier: a}}, spec: {ports: [{name: p, port: 1}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {a: x, b: y, c: z}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web},
 spec: {containers: [{name: c, image: 'app:1', env: [{name: A, value: 'x:1'}, {name: B, value: y}]}]}}
";

/// A step that copies one of a few fields to another, or changes one, or leaves them all alone.
fn step(rng: &mut Rng) -> String {
    let fields = [
        ("Service", "metadata.labels.tier"),
        ("Service", "spec.ports.0.name"),
        ("ConfigMap", "data.a"),
        ("ConfigMap", "data.b"),
        ("Pod", "'spec.containers.0.env.[name=A].value'"),
        ("Pod", "spec.containers.0.image"),
        ("Service", "metadata.name"),
    ];
    let ((kind, path), (to_kind, to_path)) = (fields[rng.usize(..7)], fields[rng.usize(..6)]);
    let (word, options) = (rng.lowercase(), ["{}", "{delimiter: ':'}"][rng.usize(..2)]);
    let targets = format!("targets: [{{select: {{kind: {to_kind}}}, fieldPaths: [{to_path}], options: {options}}}]");
    let env =
        format!("{{containers: [{{name: c, env: [{{name: {}, value: {word}x}}]}}]}}", ["A", "B", "C"][rng.usize(..3)]);
    match rng.u8(..12) {
        0..4 => format!("replacements: [{{source: {{kind: {kind}, fieldPath: {path}}}, {targets}}}]"),
        4 => format!("replacements: [{{sourceValue: {word}x, {targets}}}]"),
        5 => format!("namePrefix: {word}-"),
        6 => format!("labels: [{{pairs: {{{}: {word}x}}}}]", ["tier", "other"][rng.usize(..2)]),
        7 => format!("images: [{{name: app, newTag: {word}x}}]"),
        8 => format!(
            "patches: [{{target: {{kind: Pod}}, patch: '{{kind: Pod, metadata: {{name: web}}, spec: {env}}}'}}]"
        ),
        9 => format!("commonAnnotations: {{note: {word}x}}"),
        10 => format!("namespace: {word}x"),
        _ => format!("configMapGenerator: [{{name: notes, behavior: merge, literals: [a={word}x]}}]"),
    }
}

#[test]
fn the_same_copies_are_found_stale_and_put_down_to_the_same_steps() {
    let warns = |seed: &u64| {
        let (files, rng) = (Memory::default(), &mut Rng::with_seed(*seed));
        files.write("base/all.yaml", RESOURCES);
        for (layer, first) in
            [("base", "resources: [all.yaml]"), ("middle", "import: ../base"), ("root", "import: ../middle")]
        {
            let mut steps = format!("- {first}\n");
            for number in 0..rng.usize(..8) {
                let scope = if rng.u8(..16) == 0 { "global" } else { "layer" };
                steps += &format!("- {{name: s{number}, scope: {scope}, {}}}\n", step(rng));
            }
            files.write(format!("{layer}/composition.yaml"), crate::composition(&steps));
        }
        same_both_ways(&files, *seed).is_ok_and(|(_, warnings)| !warnings.is_empty())
    };
    let count = seeds(200).filter(warns).count();
    assert!(count > 40, "only {count} trees have warnings");
}

#[test]
fn a_resource_whose_name_follows_a_reference_is_still_found_under_the_name_that_it_had() {
    let resources = [("Account", "a", ""), ("Badge", "a", ""), ("Filler", "x", ""), ("Door", "d", ", badge: a")];
    let document = |(kind, name, more)| format!("{{apiVersion: x/v1, kind: {kind}, metadata: {{name: {name}}}{more}}}");
    let fields = "nameReference:\n\
        - {kind: Account, fieldSpecs: [{kind: Badge, path: metadata/name}]}\n\
        - {kind: Badge, fieldSpecs: [{kind: Door, path: badge}]}";
    let rename = "{target: {kind: Account}, patch: '- {op: replace, path: /metadata/name, value: new}'}";
    let files = crate::memory(&[
        ("root/all.yaml", &resources.map(document).join("\n---\n")),
        ("root/fields.yaml", fields),
        (
            "root/kustomization.yaml",
            &format!("{{resources: [all.yaml], configurations: [fields.yaml], namespace: n1, patches: [{rename}]}}"),
        ),
    ]);
    let (output, _) = same_both_ways(&files, 0).unwrap();
    assert!(output.contains("kind: Badge\nmetadata:\n  name: new\n") && output.contains("badge: a\n"), "{output}");
}
