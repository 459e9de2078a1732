//! Runs the snippets of `docs/ci-and-gitops.md` as they are written.

use std::fs;
use std::os::unix::fs::symlink;

use compose_yaml::{Dialect, FileId, Value};

use crate::common::{Run, Tree, program};
use crate::outside::*;

const PAGE: &str = "ci-and-gitops.md";
const COMPOSITION: &str =
    "apiVersion: compose/v1\nkind: Composition\nsteps:\n- import: ../../base\n- namespace: prod\n";

/// Two clusters on one base, with compose on `PATH`.
fn project() -> Tree {
    let tree = Tree::new(&[
        ("base/kustomization.yaml", "configMapGenerator: [{name: settings, literals: [mode=fast]}]"),
        ("clusters/prod/composition.yaml", COMPOSITION),
        ("clusters/test/kustomization.yaml", "resources: [../../base]"),
    ]);
    symlink(env!("CARGO_BIN_EXE_compose"), tree.bin().join("compose")).unwrap();
    tree
}

/// The same in git, as a CI job would check it out.
fn checkout() -> Option<Tree> {
    program("git")?;
    let tree = project();
    commit(&tree, ".");
    git(&tree, ".", "remote add origin .");
    git(&tree, ".", "fetch -q origin");
    Some(tree)
}

fn snippet(language: &str, with: &str) -> String {
    snippets(PAGE, language).into_iter().find(|text| text.contains(with)).unwrap()
}

fn yaml(with: &str) -> Value {
    compose_yaml::read_first(&snippet("yaml", with), FileId(0), Dialect::Resource).unwrap()
}

fn shell(tree: &Tree, script: &str) -> Run {
    Run::of(command(tree, "sh", "-ec").arg(script))
}

#[test]
fn a_ci_job_builds_checks_and_compares() {
    let Some(tree) = checkout() else { return };
    let script = snippet("sh", "--out-dir");
    shell(&tree, &script).success();
    assert_eq!(tree.read("rendered/clusters/prod.yaml"), tree.run("build clusters/prod").success());

    tree.write("base/kustomization.yaml", tree.read("base/kustomization.yaml").replace("fast", "slow"));
    let run = shell(&tree, &script);
    assert_eq!(run.status, 1, "{run:#?}");
    assert_says(&run.stdout, &["clusters/prod", "clusters/test", "fast", "slow"]);
}

#[test]
fn the_link_is_where_argo_cd_is_told_to_look() {
    let tree = project();
    let moved = |text: &str| text.replace("/opt/compose", tree.bin().to_str().unwrap());
    let dockerfile = snippet("dockerfile", "RUN");
    shell(&tree, &moved(dockerfile.split_once("RUN ").unwrap().1)).success();

    let version = yaml("version:").at(&["spec", "source", "kustomize", "version"]).unwrap().text().to_owned();
    let settings = yaml("kustomize.path");
    let setting = |key| moved(settings.at(&["data", &format!("kustomize.{key}.{version}")]).unwrap().text());
    let mut build = command(&tree, setting("path"), &format!("build clusters/prod {}", setting("buildOptions")));
    assert_says(&Run::of(&mut build).success(), &["namespace: prod"]);
}

#[test]
fn the_plugin_finds_compositions_and_builds_them() {
    let (tree, plugin) = (project(), yaml("ConfigManagementPlugin"));
    let call = |path: &[&str], folder: &str| {
        let words: Vec<_> = plugin.at(path).and_then(Value::as_list).unwrap().iter().map(Value::text).collect();
        Run::of(command(&tree, words[0], "").args(&words[1..]).current_dir(tree.path(folder))).success()
    };
    tree.write("quoted/Composition", "\u{feff}{\"apiVersion\": \"compose/v1\", \"kind\": \"Composition\"}\r\n");
    tree.write("crossplane/composition.yaml", "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\n");
    for (folder, is_found) in
        [("clusters/prod", true), ("quoted", true), ("clusters/test", false), ("crossplane", false)]
    {
        // Argo CD takes any output for a match.
        assert_eq!(!call(&["spec", "discover", "find", "command"], folder).is_empty(), is_found, "{folder}");
    }
    assert_eq!(call(&["spec", "generate", "command"], "clusters/prod"), tree.run("build clusters/prod").success());
}

#[test]
fn what_is_pushed_for_flux_builds_to_the_same_bytes() {
    let (Some(tree), Some(kustomize)) = (checkout(), program("kustomize")) else { return };
    stand_in(&tree, "flux", r#"echo "$@" > "$HOME/log"; [ $4 = --path ] && cp -R "$5" "$HOME/artifact""#);
    shell(&tree, &snippet("sh", "flux push")).success();
    let revision = format!("--revision main@sha1:{}", git(&tree, ".", "rev-parse HEAD"));
    assert_says(&fs::read_to_string(tree.home().join("log")).unwrap(), &["push artifact oci://", &revision]);

    // Flux writes a kustomization that lists every file of resources, and builds that.
    let apply = |line| Run::of(command(&tree, &kustomize, line).current_dir(tree.home().join("artifact"))).success();
    apply("create --autodetect --recursive");
    assert_eq!(apply("build"), tree.run("build clusters/prod").success());
}
