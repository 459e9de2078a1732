//! A signal ends whatever compose has started, and removes its temporary folders.

use std::fs;
use std::process::Stdio;

use crate::common::{Run, Tree, program};
use crate::outside::*;

/// Builds a kustomization in which the stand-in `name` hangs.
fn interrupt(name: &str, manifest: &str) {
    interrupt_command("build", name, manifest, |_| {});
}

fn interrupt_command(words: &str, name: &str, manifest: &str, prepare: impl Fn(&Tree)) {
    for (signal, status) in [("HUP", 129), ("INT", 130), ("TERM", 143)] {
        let tree = Tree::new(&[("kustomization.yaml", manifest), ("charts/c/values.yaml", "{}")]);
        stand_in(&tree, name, &format!("[ \"$1\" = version ] && echo v3.1.0 && exit\n{HANG}"));
        prepare(&tree);
        let mut build = compose(&tree, &format!("{words} --enable-helm --enable-alpha-plugins --enable-exec"));
        let child = build.env("KUSTOMIZE_PLUGIN_HOME", tree.bin()).stdout(Stdio::piped()).spawn().unwrap();
        eventually("the program runs", || fs::read(tree.home().join("pids")).is_ok_and(|pids| !pids.is_empty()));
        Run::of(&mut command(&tree, "sh", &format!("-c 'kill -s {signal} {}'", child.id()))).success();
        let run = Run::from(child.wait_with_output().unwrap());
        assert_eq!((run.status, run.stdout.as_str()), (status, ""), "{signal}");
        assert_nothing_left(&tree);
    }
}

#[test]
fn helm_as_it_renders() {
    interrupt("helm", "helmCharts: [{name: c}]");
}

#[test]
fn helm_as_it_renders_a_checkout_of_a_revision() {
    let Some(git) = program("git") else { return };
    interrupt_command("diff --rev HEAD", "helm", "helmCharts: [{name: c}]", |tree| {
        for line in ["init", "add .", "-c user.name=a -c user.email=a@a.test commit -m a"] {
            Run::of(&mut command(tree, &git, line)).success();
        }
    });
}

#[test]
fn helm_as_it_pulls() {
    interrupt("helm", "helmCharts: [{name: other, repo: 'own://all'}]");
}

#[test]
fn git_as_it_fills_the_cache() {
    interrupt("git", &format!("resources: ['file:///nowhere?ref={}']", "a".repeat(40)));
}

#[test]
fn a_function() {
    let metadata = "{name: a, annotations: {config.kubernetes.io/function: 'exec: {path: tool}'}}";
    interrupt("tool", &format!("generators: [\"{{apiVersion: a.test/v1, kind: Tool, metadata: {metadata}}}\"]"));
}

#[test]
fn a_legacy_plugin() {
    interrupt("a.test/v1/tool/Tool", "generators: ['{apiVersion: a.test/v1, kind: Tool, metadata: {name: a}}']");
}
