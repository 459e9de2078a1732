//! Work is shared between importers, and an edit reruns only what it reaches.

use compose_engine::{Engine, Memory};

use crate::{composition, memory, options};

fn two_tenants() -> Memory {
    memory(&[
        ("base/kustomization.yaml", "{resources: [account.yaml], namePrefix: app-}"),
        ("base/account.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}"),
        ("a/kustomization.yaml", "{resources: [../base], namespace: a}"),
        ("b/composition.yaml", &composition("- import: ../base\n- namespace: b\n- commonLabels: {tier: one}")),
        ("all/kustomization.yaml", "resources: [../a, ../b]"),
    ])
}

/// One entry for each run of a step since the last call, leaving out the root's finishing.
fn ran(engine: &Engine) -> Vec<String> {
    let steps = engine.take_timings().into_iter().filter(|timing| !timing.step.starts_with('('));
    let name = |file: &str, step: &str| format!("{}:{step}", file.split('/').next().unwrap());
    steps.flat_map(|timing| vec![name(&timing.file, &timing.step); timing.runs as usize]).collect()
}

/// What runs when `path` is given new content after a first build.
fn ran_after_edit(path: &str, content: &str) -> Vec<String> {
    let files = two_tenants();
    let mut engine = Engine::new(files.clone(), options(1));
    engine.build("all").unwrap();
    engine.take_timings();
    files.write(path, content);
    engine.refresh(&[path.into()]);
    assert_eq!(engine.build("all").unwrap().to_yaml(), Engine::new(files, options(1)).build("all").unwrap().to_yaml());
    ran(&engine)
}

#[test]
fn a_base_imported_twice_is_evaluated_once() {
    for jobs in [1, 16] {
        let engine = Engine::new(two_tenants(), options(jobs));
        assert_eq!(engine.build("all").unwrap().to_yaml().matches("name: app-web").count(), 2);
        let of_base: Vec<String> = ran(&engine).into_iter().filter(|step| step.starts_with("base:")).collect();
        assert_eq!(of_base, ["base:resources", "base:namePrefix"]);
    }
}

#[test]
fn a_second_root_reuses_the_base_of_the_first() {
    let engine = Engine::new(two_tenants(), options(1));
    engine.build("a").unwrap();
    engine.take_timings();
    engine.build("b").unwrap();
    assert_eq!(ran(&engine), ["b:base", "b:namespace", "b:commonLabels"]);
}

#[test]
fn editing_an_overlay_reruns_nothing_in_its_base_or_its_sibling() {
    let ran = ran_after_edit("a/kustomization.yaml", "{resources: [../base], namespace: c}");
    assert_eq!(ran, ["a:namespace", "all:a"]);
}

#[test]
fn editing_a_step_spares_the_steps_above_it() {
    let edited = composition("- import: ../base\n- namespace: b\n- commonLabels: {tier: two}");
    assert_eq!(ran_after_edit("b/composition.yaml", &edited), ["all:b", "b:commonLabels"]);
}

#[test]
fn saving_a_file_unchanged_reruns_nothing() {
    let ran = ran_after_edit("base/account.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}");
    assert_eq!(ran, [""; 0]);
}

#[test]
fn creating_a_missing_patch_reruns_its_reader() {
    let files = two_tenants();
    files.write("a/kustomization.yaml", "{resources: [../base], patches: [{path: fixes/token.yaml}]}");
    let mut engine = Engine::new(files.clone(), options(1));
    assert_eq!(engine.build("a").unwrap_err().diagnostics[0].code, "unreadable");
    engine.take_timings();

    let patch = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, automountServiceAccountToken: false}";
    files.write("a/fixes/token.yaml", patch);
    engine.refresh(&["a/fixes/token.yaml".into()]);
    assert!(engine.build("a").unwrap().to_yaml().contains("automountServiceAccountToken: false"));
    assert_eq!(ran(&engine), ["a:patches"]);

    files.remove("a/fixes/token.yaml");
    engine.refresh(&["a/fixes/token.yaml".into()]);
    assert_eq!(engine.build("a").unwrap_err().diagnostics[0].code, "unreadable");
}
