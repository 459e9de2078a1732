//! Functions that are real programs, and scripts that run into real limits. The programs are shell scripts.

#![cfg(unix)]

mod allowlist;
mod containers;
mod limits;
mod plugins;
mod steps;

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::common::{Run, Tree, program};
use crate::outside::{self, install};

const ENABLED: &str = "build --enable-alpha-plugins --enable-exec";
const COMPOSE: &str = env!("CARGO_BIN_EXE_compose");

const RESOURCES: &str = "\
kind: Deployment
apiVersion: apps/v1
metadata: {name: web, annotations: {count: 1}}
spec:
  replicas: 0x10
  odd: [1.0, yes, 2001-01-01, 1000000, \"a\\nb\", {}]
  template:
    spec:
      containers:
      - {name: web, image: 'web:1', envFrom: [{configMapRef: {name: settings}}]}
---
kind: ServiceAccount
apiVersion: v1
metadata: {name: robot}
";

fn composition(steps: &str) -> String {
    format!("apiVersion: compose/v1\nkind: Composition\nsteps:\n{steps}")
}

/// A plugin's configuration, with `spec` for its annotation.
fn annotated(name: &str, spec: &str) -> String {
    let annotations = format!("{{config.kubernetes.io/function: '{spec}'}}");
    format!(
        "kind: Tool\napiVersion: example.com/v1\nmetadata: {{name: {name}, annotations: {annotations}}}\nsize: 010\n"
    )
}

/// A tool whose functions can write to the file `$LOG`.
fn command(tree: &Tree, tool: impl AsRef<Path>, line: &str) -> Command {
    let mut command = outside::command(tree, tool, line);
    command.env("LOG", tree.home().join("log"));
    command
}

/// Runs compose, which must leave nothing behind.
#[track_caller]
fn run(tree: &Tree, line: &str) -> Run {
    let run = Run::of(&mut command(tree, COMPOSE, line));
    outside::assert_nothing_left(tree);
    run
}

/// What has been written to `$LOG` since the last call.
fn take_log(tree: &Tree) -> String {
    let log = fs::read_to_string(tree.home().join("log")).unwrap_or_default();
    _ = fs::remove_file(tree.home().join("log"));
    log
}

/// compose's output and log, which must be kustomize's too.
#[track_caller]
fn agreed(tree: &Tree, line: &str) -> (String, String) {
    let ours = (run(tree, line).success(), take_log(tree));
    if let Some(kustomize) = program("kustomize") {
        let theirs = (Run::of(&mut command(tree, kustomize, line)).success(), take_log(tree));
        for (ours, theirs) in [(&ours.0, &theirs.0), (&ours.1, &theirs.1)] {
            assert!(ours == theirs, "{}", similar::TextDiff::from_lines(theirs, ours).unified_diff());
        }
    }
    ours
}
