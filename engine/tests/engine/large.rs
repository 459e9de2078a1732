//! In a large build, steps keep their answers for each resource. No edit may leave one of those stale.

use compose_engine::{Engine, Memory};
use fastrand::Rng;

use crate::{options, seen};

const APPS: usize = 75;
const ROOT: &str = "root/kustomization.yaml";

/// An app refers to others' resources, so that an edit to one changes the output of another.
fn app(number: usize, rng: &mut Rng) -> [(String, String); 2] {
    let [other, account] = [(); 2].map(|()| rng.usize(..4));
    let prefix = if rng.u8(..4) == 0 { "namePrefix: old-" } else { "" };
    let generated = if rng.u8(..5) == 0 { format!("spare{number}") } else { format!("settings{number}") };
    let local = if rng.u8(..4) == 0 { ", annotations: {config.kubernetes.io/local-config: x}" } else { "" };
    let manifest = format!(
        "resources: [all.yaml]\n{prefix}\nconfigMapGenerator: [{{name: {generated}, literals: [level={}]}}]",
        rng.u8(..3)
    );
    let resources = format!(
        "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: robot{number}, namespace: team{}}}}}\n---\n\
         {{apiVersion: v1, kind: Pod, metadata: {{name: pod{number}{local}}}, spec: {{serviceAccountName: robot{account},\n \
         volumes: [{{name: v, configMap: {{name: settings{other}}}}}], priority: {}}}}}\n---\n\
         {{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: grant{number}}},\n \
         subjects: [{{kind: ServiceAccount, name: robot{account}, namespace: team{}}}]}}\n",
        rng.u8(..2),
        rng.u8(..3),
        rng.u8(..2),
    );
    [(format!("a{number}/kustomization.yaml"), manifest), (format!("a{number}/all.yaml"), resources)]
}

fn root(rng: &mut Rng) -> String {
    let mut apps: Vec<String> = (0..APPS).filter(|_| rng.u8(..20) > 0).map(|number| format!("../a{number}")).collect();
    apps.rotate_left(rng.usize(..2));
    format!(
        "resources: [{}]\nconfigurations: [fields.yaml]\nnamespace: prod\nnameSuffix: -v{}\n\
         labels: [{{pairs: {{a: b}}}}, {{pairs: {{c: d}}, includeSelectors: true}}]\nbuildMetadata: [{}]",
        apps.join(", "),
        rng.u8(..2),
        ["", "managedByLabel"][rng.usize(..2)]
    )
}

fn fields(rng: &mut Rng) -> &'static str {
    [
        "{}",
        "namespace: [{kind: Pod, path: spec/hostname, create: true}]",
        "nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: [{kind: Pod, path: spec/volumes/name}]}]",
        "commonLabels: [{kind: Pod, path: spec/nodeSelector, create: true}]",
    ][rng.usize(..4)]
}

#[test]
fn a_large_build_is_the_same_warm_as_cold() {
    let (files, rng) = (Memory::default(), &mut Rng::with_seed(1));
    let edit = |rng: &mut Rng| match rng.u8(..12) {
        0 => (ROOT.to_owned(), root(rng)),
        1 => ("root/fields.yaml".to_owned(), fields(rng).to_owned()),
        _ => app(rng.usize(..5), rng)[rng.usize(..2)].clone(),
    };
    (0..APPS).flat_map(|number| app(number, rng)).for_each(|(path, text)| files.write(path, text));
    files.write(ROOT, root(rng));
    files.write("root/fields.yaml", fields(rng));
    let mut warm = Engine::new(files.clone(), options(2));
    for round in 0..24 {
        let cold = seen(&Engine::new(files.clone(), options(1)), "root").unwrap();
        assert!(seen(&warm, "root").unwrap() == cold, "round {round}");
        let (path, text) = edit(rng);
        files.write(&path, text);
        warm.refresh(&[path.into()]);
    }
}

#[test]
fn an_edit_to_one_base_leaves_the_other_documents_unprinted() {
    let (files, rng) = (Memory::default(), &mut Rng::with_seed(1));
    (0..APPS).flat_map(|number| app(number, rng)).for_each(|(path, text)| files.write(path, text));
    files.write("a50/all.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: pod50}}");
    let apps: Vec<String> = (0..APPS).map(|number| format!("../a{number}")).collect();
    files.write(ROOT, format!("{{resources: [{}], namespace: prod, namePrefix: eu-}}", apps.join(", ")));
    let mut engine = Engine::new(files.clone(), options(1));
    let before = engine.build("root").unwrap();
    files.write("a50/kustomization.yaml", "{resources: [all.yaml], configMapGenerator: [{name: new}]}");
    engine.refresh(&["a50/kustomization.yaml".into()]);
    let after = engine.build("root").unwrap();
    let is_shared = |text: &str| before.documents().iter().any(|old| std::ptr::eq(old.yaml(), text));
    let pods = after.documents().iter().filter(|document| document.kind() == "Pod");
    let printed: Vec<&str> = pods.filter(|pod| !is_shared(pod.yaml())).map(|pod| pod.name()).collect();
    assert_eq!(printed, ["eu-pod50"]);
}

/// A layer with `count` targets that each copy a name, and an overlay that changes it.
fn with_copies(count: usize) -> Engine {
    let target = |number| format!("{{select: {{name: a}}, fieldPaths: [data.k{number}], options: {{create: true}}}}");
    let targets: Vec<String> = (0..count).map(target).collect();
    let replacement = |target| format!("{{source: {{name: b}}, targets: [{target}]}}");
    let replacements: Vec<String> = targets.iter().map(replacement).collect();
    let base = format!("configMapGenerator: [{{name: a}}, {{name: b}}]\nreplacements: [{}]", replacements.join(", "));
    let files = [("base/kustomization.yaml", &*base), (ROOT, "{resources: [../base], namePrefix: eu-}")];
    Engine::new(crate::memory(&files), options(1))
}

#[test]
fn a_build_shows_ten_findings_and_says_if_there_are_more() {
    for (count, has_more) in [(10, false), (50, true)] {
        let build = with_copies(count).build("root").unwrap();
        assert_eq!(build.warnings().len(), 10);
        assert_eq!(build.warnings()[9].hint.as_ref().unwrap().contains("more warnings"), has_more);
    }
}
