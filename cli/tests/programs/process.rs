//! How the binary behaves as a process.

use std::process::Stdio;

use crate::common::{Run, Tree};

#[test]
fn a_closed_pipe_is_quiet() {
    // The output is larger than any pipe's buffer, so the write fails whenever the reader leaves.
    let big =
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: {}}}}}", "x".repeat(1 << 21));
    let tree = Tree::new(&[("kustomization.yaml", "resources: [big.yaml]"), ("big.yaml", &big)]);
    let mut child = tree.compose().arg("build").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}
