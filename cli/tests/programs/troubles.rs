//! What is not a file where one should be, and output that cannot be written.

use std::fs;
use std::process::Stdio;

use crate::common::{Run, Tree, files_in};

const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n";

const PRINTING: [&str; 9] = [
    "build app",
    "graph app",
    "graph app --dot",
    "explain app ServiceAccount/web",
    "check app --format json",
    "migrate app --dry-run",
    "schema",
    "completion bash",
    "version",
];

fn app() -> Tree {
    Tree::new(&[("app/kustomization.yaml", "resources: [web.yaml]\n"), ("app/web.yaml", ACCOUNT)])
}

type Make = fn(&Tree, &str);

/// Each way to make something else at a path, with what a message must call it.
fn impostors() -> [(Make, &'static str); 4] {
    [
        (|tree, path| std::os::unix::fs::symlink(tree.path(path), tree.path(path)).unwrap(), "loop of symbolic links"),
        (
            |tree, path| assert!(std::process::Command::new("mkfifo").arg(tree.path(path)).status().unwrap().success()),
            "a pipe",
        ),
        (|tree, path| std::os::unix::fs::symlink("/dev/zero", tree.path(path)).unwrap(), "device"),
        (|tree, path| fs::create_dir(tree.path(path)).unwrap(), "folder"),
    ]
}

#[test]
fn a_loop_a_pipe_a_device_or_a_folder_is_never_read_as_a_file() {
    for (make, name) in impostors() {
        let tree = app();
        make(&tree, "app/odd");
        for field in [
            "resources: [odd]",
            "patches: [{path: odd}]",
            "configMapGenerator: [{name: a, files: [odd]}]",
            "secretGenerator: [{name: a, envs: [odd]}]",
            "replacements: [{path: odd}]",
            "configurations: [odd]",
            "crds: [odd]",
            "transformers: [odd]",
        ] {
            tree.write("app/kustomization.yaml", field);
            let message = tree.run("build app").failure();
            assert!(message.contains(name) || message.contains("has no kustomization.yaml"), "{field}: {message}");
        }
    }
}

#[test]
fn nor_is_one_read_as_a_manifest() {
    for (make, _) in impostors() {
        let tree = Tree::new(&[]);
        make(&tree, "kustomization.yaml");
        for line in ["build", "graph", "migrate .", "edit set namespace a"] {
            assert!(tree.run(line).failure().contains("is not a regular file"), "{line}");
        }
    }
}

#[test]
fn a_full_disk_is_reported() {
    let tree = app();
    for line in PRINTING.into_iter().chain(["build app -o /dev/full"]) {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let message = Run::of(tree.compose().args(line.split(' ')).stdout(full)).failure();
        assert!(message.contains("No space left"), "{line}: {message}");
    }
}

#[test]
fn a_write_that_fails_leaves_every_file_as_it_was() {
    let tree = app();
    tree.write("old.yaml", "old");
    tree.write("out/app.yaml", "old");
    let before = files_in(&tree.root());
    for line in
        ["build . -o ../old.yaml", "build . -o ../out", "build --out-dir ../out .", "migrate .", "edit set namespace a"]
    {
        // With the signal ignored, a limit on the size of files fails a write as a full disk does.
        let script = format!("cd app; trap '' XFSZ; ulimit -f 0; exec \"$0\" {line}");
        let run = Run::of(tree.command("/bin/sh").args(["-c", &script, env!("CARGO_BIN_EXE_compose")]));
        assert!(run.status == 1 && run.stderr.contains("cannot write"), "{line}: {run:?}");
        assert_eq!(files_in(&tree.root()), before, "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let tree = app();
    for line in PRINTING {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(tree.compose().args(line.split(' ')).stdout(Stdio::from(writer)));
        assert!(run.status == 0 && !run.stderr.contains("error"), "{line}: {run:?}");
    }
}
