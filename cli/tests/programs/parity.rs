//! Agreement with kustomize on input that a txtar file cannot hold: links, UTF-16 and very long lines.

use crate::common::{Run, Tree, program, words};

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n";

/// Runs compose, and checks that kustomize, if it is installed, prints the same or also fails.
#[track_caller]
fn run_both(tree: &Tree, line: &str) -> Run {
    let run = tree.run(line);
    if let Some(kustomize) = program("kustomize") {
        let reference = Run::of(tree.command(kustomize).args(words(line)));
        assert_eq!((run.status, &run.stdout), (reference.status, &reference.stdout), "{line}");
    }
    run
}

#[cfg(unix)]
#[test]
fn the_load_restriction_judges_where_a_link_leads() {
    let tree = Tree::new(&[("outside/settings.yaml", SETTINGS), ("app/own/settings.yaml", SETTINGS)]);
    let link = |target: &str, path: &str| std::os::unix::fs::symlink(target, tree.path(path)).unwrap();
    link("../outside/settings.yaml", "app/file.yaml");
    link("../outside", "app/folder");
    link("../app/own", "outside/back");
    link("app", "alias");
    for (path, is_inside) in [
        ("file.yaml", false),
        ("folder/settings.yaml", false),
        ("own/../file.yaml", false),
        ("folder/back/settings.yaml", true),
        ("../alias/own/settings.yaml", true),
        ("folder/../own/settings.yaml", true),
    ] {
        tree.write("app/kustomization.yaml", format!("resources: [{path}]"));
        let restricted = run_both(&tree, "build alias");
        if is_inside {
            assert_eq!(restricted.success(), SETTINGS);
        } else {
            assert!(restricted.failure().contains("outside-layer"), "{path}");
            assert_eq!(run_both(&tree, "build --load-restrictor LoadRestrictionsNone app").success(), SETTINGS);
        }
    }
}

#[test]
fn a_utf16_file_gives_its_first_document_and_a_warning() {
    let tree = Tree::new(&[("kustomization.yaml", "resources: [all.yaml]")]);
    let text = format!("\u{feff}---\n{SETTINGS}---\n{}", SETTINGS.replace("settings", "second"));
    tree.write("all.yaml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let run = run_both(&tree, "build");
    assert!(run.stderr.contains("lost-documents"), "{}", run.stderr);
    assert_eq!(run.success(), SETTINGS);
}

#[test]
fn an_env_file_ends_at_a_line_of_64_kib() {
    let tree = Tree::new(&[("kustomization.yaml", "configMapGenerator: [{name: settings, envs: [.env]}]")]);
    for (length, goes_on) in [(65_535, true), (65_536, false)] {
        tree.write(".env", format!("FIRST=1\nLONG={}\nLAST=1\n", "x".repeat(length - "LONG=".len())));
        let output = run_both(&tree, "build").success();
        assert_eq!((output.contains("FIRST"), output.contains("LAST")), (true, goes_on));
    }
}
