//! The calls that Argo CD's repo-server makes to its kustomize binary, made to a link of that name.

use std::path::{Path, PathBuf};

use super::{compose, layouts, tree};
use crate::common::{Run, Tree, program, words};

/// In Argo CD's order. It writes an Application's patches into the kustomization after these, and then adds components.
const EDITS: &[&str] = &[
    "edit set nameprefix -- argo-",
    "edit set namesuffix -- -1",
    "edit set image web=registry.test/web:1.10 busybox@sha256:24a0c4b4",
    "edit set replicas web=4 worker=2",
    "edit add label --force team:red app.kubernetes.io/instance:shop",
    "edit add label --force --without-selector --include-templates revision:0123456",
    "edit add annotation --force owner:argo link:https://example.test/a,b",
    "edit set namespace -- prod",
];

const PATCHES: &str = "patches:
- patch: |-
    - {op: add, path: /spec/paused, value: true}
  target:
    kind: Deployment
";

fn link(tree: &Tree) -> PathBuf {
    let link = tree.bin().join(format!("kustomize{}", std::env::consts::EXE_SUFFIX));
    #[cfg(unix)]
    std::os::unix::fs::symlink(compose(), &link).unwrap();
    #[cfg(not(unix))]
    std::fs::copy(compose(), &link).unwrap();
    link
}

fn call(binary: &Path, tree: &Tree, line: &str) -> Run {
    Run::of(tree.command(binary).args(words(line)))
}

/// `build` gets an absolute path, and runs in another folder.
fn build(binary: &Path, tree: &Tree, options: &str) -> Run {
    Run::of(tree.command(binary).current_dir(tree.home()).arg("build").arg(tree.root()).args(words(options)))
}

/// The user's build options. If those enable Helm, Argo CD adds what it knows of the cluster.
const OPTIONS: &str = "--load-restrictor LoadRestrictionsNone --enable-helm --helm-kube-version 1.31 \
                       --helm-api-versions v1 --helm-api-versions a.test/v1 --helm-api-versions a.test/v1/Thing";

fn sync(binary: &Path, tree: &Tree, patches: Option<&str>) -> String {
    EDITS.iter().for_each(|line| _ = call(binary, tree, line).success());
    if let Some(patches) = patches {
        tree.write("kustomization.yaml", tree.read("kustomization.yaml") + patches);
    }
    call(binary, tree, "edit add component component").success();
    build(binary, tree, OPTIONS).success()
}

#[test]
fn the_first_number_of_the_version_is_that_of_kustomize() {
    let tree = Tree::new(&[]);
    let version = call(&link(&tree), &tree, "version --short").success();
    assert_eq!(version, format!("v5.8.1 (compose {})\n", env!("CARGO_PKG_VERSION")));
    let json: serde_json::Value = serde_json::from_str(&tree.run("version -o json").success()).unwrap();
    assert_eq!(json["version"], "v5.8.1");
    assert!(tree.run("version --output yaml").success().ends_with("\nversion: v5.8.1\n"));
}

#[test]
fn a_sync_gives_the_bytes_of_kustomize() {
    let Some(kustomize) = program("kustomize") else { return };
    let cases = [
        (layouts::BARE[0], layouts::BARE[0], Some(PATCHES)),
        (layouts::BARE[0], layouts::BARE[3], None),
        (layouts::BLOCK, layouts::BLOCK, None),
        (layouts::BLOCK, layouts::COMPOSITION, None),
    ];
    for (theirs, ours, patches) in cases {
        let (expected, ours) = (sync(&kustomize, &tree(theirs), patches), tree(ours));
        assert!(expected.contains("image: registry.test/web:1.10"), "{expected}");
        assert_eq!(sync(&link(&ours), &ours, patches), expected);
        if ours.path("kustomization.yaml").exists() {
            assert_eq!(build(&kustomize, &ours, "").success(), expected);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_sync_tells_charts_about_the_cluster() {
    let Some(kustomize) = program("kustomize") else { return };
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster}, data: {seen: '{{ .Release.Namespace }} \
                    {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has `a.test/v1/Thing` }}'}}";
    for helm in crate::outside::helms() {
        let with_chart = |manifest: &str, entry: &str| {
            let tree = tree(&format!("{manifest}{entry}helmCharts: [{{name: c}}]\n"));
            tree.write("charts/c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
            tree.write("charts/c/values.yaml", "{}");
            tree.write("charts/c/templates/cluster.yaml", template);
            std::os::unix::fs::symlink(&helm, tree.bin().join("helm")).unwrap();
            tree
        };
        let expected = sync(&kustomize, &with_chart(layouts::BARE[0], "\n"), None);
        assert!(expected.contains("seen: prod 31 true"), "{expected}");
        for ours in [with_chart(layouts::BARE[0], "\n"), with_chart(layouts::BARE[3], "  - ")] {
            assert_eq!(sync(&link(&ours), &ours, None), expected);
        }
    }
}

#[test]
fn patches_written_to_a_superseded_kustomization_stop_the_sync() {
    let tree = tree(layouts::BARE[3]);
    let binary = link(&tree);
    tree.write("kustomization.yaml", "resources: [web.yaml]\n");
    let hint = build(&binary, &tree, "").failure();
    let supersedes = hint.split('`').find(|part| part.starts_with("supersedes: ")).unwrap();
    tree.write("composition.yaml", format!("{}{supersedes}\n", layouts::BARE[3]));

    assert!(sync(&binary, &tree, None).contains("namespace: prod"));
    assert_eq!(tree.read("kustomization.yaml"), "resources: [web.yaml]\n");

    tree.write("kustomization.yaml", tree.read("kustomization.yaml") + PATCHES);
    for run in [call(&binary, &tree, "edit add component component"), build(&binary, &tree, "")] {
        assert!(run.failure().contains("kustomization.yaml has changed since composition.yaml superseded it"));
    }
}
