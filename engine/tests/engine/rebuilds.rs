//! A root with many layers is rebuilt in another way than it is first built. Both must give the same.

use compose_engine::{Engine, Memory};
use fastrand::Rng;

use crate::properties::seeds;
use crate::{composition, config_maps, memory, options, seen};

const BASES: usize = 11;
const EDITED: [usize; 4] = [1, 4, 5, 10];

/// A file of a base that may have more or fewer resources than before, or a namesake of another base's.
fn resources(number: usize, rng: &mut Rng) -> String {
    let account = if number == EDITED[1] && rng.u8(..6) == 0 { [0, 3][rng.usize(..2)] } else { number };
    let image = ["app", "tool"][rng.usize(..2)];
    format!(
        "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: robot{account}}}}}\n---\n\
         {{apiVersion: v1, kind: Pod, metadata: {{name: pod{number}}},\n \
         spec: {{serviceAccountName: robot{}, containers: [{{name: c, image: {image}}}]}}}}\n{}",
        rng.usize(..BASES),
        config_maps(&format!("spare{number}"), rng.usize(..5) / 4)
    )
}

/// Each sort brings something that the importer has to take in: a finding, a global step, field specs or an include.
fn manifest(number: usize, rng: &mut Rng) -> String {
    let step = match rng.u8(..10) {
        0 => "- {commonLabels: {seen: everywhere}, scope: global}",
        1 => "- include: ../part",
        2 | 6 => {
            "- {images: [{name: app, newName: moved}]}\n- {images: [{name: app, newTag: '2', formerNames: false}]}"
        }
        3 => "- namePrefix: old-\nconfigurations: [fields.yaml]",
        4 => &format!("- configMapGenerator: [{{name: settings{number}, literals: [level={}]}}]", rng.u8(..3)),
        5 if rng.u8(..4) == 0 => "- resources: [missing.yaml]",
        _ => "",
    };
    composition(&format!("- resources: [all.yaml]\n{step}\n"))
}

fn root(rng: &mut Rng) -> String {
    let bases: Vec<String> = (0..BASES).filter(|_| rng.u8(..12) > 0).map(|number| format!("../b{number}")).collect();
    let steps = ["", "namespace: prod\nnamePrefix: eu-\nimages: [{name: app, newTag: '3'}]"][rng.usize(..2)];
    format!("resources: [{}]\n{steps}", bases.join(", "))
}

#[test]
fn many_edits_leave_a_root_of_many_bases_the_same_warm_as_cold() {
    let (mut failures, mut warned, mut built) = (0, 0, 0);
    for seed in seeds(6) {
        let rng = &mut Rng::with_seed(seed);
        let part = composition("- images: [{name: tool, newName: moved}]\n- commonAnnotations: {from: part}");
        let files = memory(&[("root/kustomization.yaml", &root(rng)), ("part/composition.yaml", &part)]);
        for number in 0..BASES {
            files.write(format!("b{number}/all.yaml"), resources(number, rng));
            files.write(format!("b{number}/composition.yaml"), composition("- resources: [all.yaml]"));
            files.write(format!("b{number}/fields.yaml"), "namespace: [{kind: Pod, path: spec/home, create: true}]");
        }
        let mut warm = Engine::new(files.clone(), options(2));
        for round in 0..40 {
            let cold = seen(&Engine::new(files.clone(), options(1)), "root");
            assert_eq!(seen(&warm, "root"), cold, "seed {seed}, round {round}");
            failures += usize::from(cold.is_err());
            built += usize::from(cold.is_ok());
            warned += usize::from(cold.is_ok_and(|(_, warnings)| !warnings.is_empty()));
            let number = EDITED[rng.usize(..4)];
            let (path, text) = match rng.u8(..7) {
                0 => ("root/kustomization.yaml".to_owned(), root(rng)),
                1..4 => (format!("b{number}/composition.yaml"), manifest(number, rng)),
                _ => (format!("b{number}/all.yaml"), resources(number, rng)),
            };
            files.write(&path, text);
            warm.refresh(&[path.into()]);
        }
    }
    assert!(failures > 0 && warned > 5 && built > 120, "{failures} failed, {built} built, {warned} warned");
}

#[test]
fn a_file_that_grows_past_the_limit_on_imported_bytes_is_refused_warm_too() {
    const LEVELS: usize = 10;
    let files = memory(&[("l0/kustomization.yaml", "resources: [all.yaml]"), ("l0/all.yaml", "")]);
    for level in 1..=LEVELS {
        let import = format!("- import: ../l{}\n", level - 1);
        files.write(format!("l{level}/composition.yaml"), composition(&import.repeat(2)));
    }
    let (mut engine, root) = (Engine::new(files.clone(), options(1)), format!("l{LEVELS}"));
    // The third is within the limit, but not if its size is rounded up.
    for (bytes, is_refused) in [(10, false), (20, false), (1 << 20, false), (1 + (1 << 20), true), (30, false)] {
        files.write("l0/all.yaml", "#".repeat(bytes));
        engine.refresh(&["l0/all.yaml".into()]);
        let codes = engine.build(&root).err().map(|error| error.diagnostics[0].code);
        assert_eq!(codes, is_refused.then_some("limit"), "{bytes} bytes");
    }
}

#[test]
fn a_comment_reruns_no_step_in_a_large_tree_however_often_its_file_has_been_edited() {
    let files = Memory::default();
    let manifest = |round: usize| format!("resources:\n- all.yaml\nnamePrefix: r{round}-\n");
    for number in 0..60 {
        files.write(format!("b{number}/kustomization.yaml"), manifest(0));
        files.write(format!("b{number}/all.yaml"), config_maps(&format!("map{number}"), 1));
    }
    files.write("root/composition.yaml", composition("- resources: ['../b*']\n- namespace: prod"));
    let mut engine = Engine::new(files.clone(), options(1));
    engine.build("root").unwrap();
    let mut steps_run = |path: &str, text: String| {
        engine.take_timings();
        files.write(path, text);
        engine.refresh(&[path.into()]);
        engine.build("root").unwrap();
        engine.take_timings().iter().filter(|timing| timing.runs > 0 && timing.step != "(print)").count()
    };
    let maps = |round: usize| config_maps("map59", round + 1);
    for round in 0..6 {
        for (path, text) in [("b59/kustomization.yaml", &manifest as &dyn Fn(usize) -> String), ("b59/all.yaml", &maps)]
        {
            assert_eq!(steps_run(path, format!("{}# a note\n", text(round))), 0, "{path}, round {round}");
            assert_ne!(steps_run(path, text(round + 1)), 0);
        }
    }
}

#[test]
fn a_glob_finds_a_new_folder_that_another_root_came_upon_before_it_was_reported() {
    let files = memory(&[
        ("all/composition.yaml", &composition("- resources: ['../apps/*']")),
        ("second/kustomization.yaml", "resources: [../apps/two]"),
        ("apps/one/kustomization.yaml", "configMapGenerator: [{name: one}]"),
    ]);
    let mut engine = Engine::new(files.clone(), options(1));
    assert_eq!(engine.build("all").unwrap().documents().len(), 1);
    files.write("apps/two/kustomization.yaml", "configMapGenerator: [{name: two}]");
    engine.build("second").unwrap();
    engine.refresh(&["apps/two/kustomization.yaml".into()]);
    assert_eq!(engine.build("all").unwrap().documents().len(), 2);
}
