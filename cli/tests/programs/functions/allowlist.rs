//! Only the user can let a program run.

use super::*;

fn layer() -> Tree {
    let tree = Tree::new(&[("composition.yaml", &composition("- function: {exec: tools/fn.sh}\n"))]);
    install(&tree.path("tools/fn.sh"), r#"echo ran > "$LOG"; cat"#);
    tree
}

#[track_caller]
fn has_run(tree: &Tree, run: Run) -> bool {
    let has_run = !take_log(tree).is_empty();
    assert!(if has_run { run.status == 0 } else { run.stderr.contains("not-enabled") }, "{run:#?}");
    has_run
}

fn allow(tree: &Tree, entries: &str) {
    let folder = tree.home().join(".config/compose");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("allowed-functions"), entries).unwrap();
}

#[test]
fn the_flags_must_name_the_program() {
    let tree = layer();
    for (flags, expected) in [
        ("", false),
        ("--enable-exec", false),
        ("--enable-alpha-plugins", false),
        ("--enable-alpha-plugins --enable-exec=false", false),
        ("--enable-alpha-plugins --enable-exec", true),
        ("--allow-function exec:tools/fn.sh", true),
        ("--allow-function exec:./tools/*.sh", true),
        ("--allow-function exec:./**", true),
        ("--allow-function exec:./*", false),
        ("--allow-function exec:./tools", false),
        ("--allow-function exec:fn.sh", false),
        ("--allow-function image:**", false),
    ] {
        assert_eq!(has_run(&tree, run(&tree, &format!("build {flags}"))), expected, "{flags}");
    }
}

#[test]
fn the_users_file_names_programs_by_absolute_paths() {
    let tree = layer();
    allow(&tree, &format!("\u{feff}# Ours.\r\n\r\nimage:other\r\nexec:{}/tools/*", tree.root().display()));
    assert!(has_run(&tree, run(&tree, "build")));
    allow(&tree, "# Ours.\nexec:tools/fn.sh\n");
    let error = run(&tree, "build").failure();
    assert!(error.contains("must be an absolute path") && error.contains("allowed-functions:2"), "{error}");
}

#[test]
fn a_file_in_the_repository_allows_nothing() {
    let tree = layer();
    for folder in ["", "compose/", ".config/compose/"] {
        tree.write(&format!("{folder}allowed-functions"), "exec:/**\n");
    }
    for folder in ["", "."] {
        let mut build = command(&tree, COMPOSE, "build");
        assert!(!has_run(&tree, Run::of(build.env("XDG_CONFIG_HOME", folder).env("HOME", folder))));
    }
}

#[test]
fn a_link_is_judged_by_where_it_leads() {
    let tree = layer();
    fs::rename(tree.path("tools/fn.sh"), tree.home().join("other")).unwrap();
    std::os::unix::fs::symlink(tree.home().join("other"), tree.path("tools/fn.sh")).unwrap();
    assert!(!has_run(&tree, run(&tree, "build --allow-function exec:./tools/*")));
    assert!(has_run(&tree, run(&tree, "build --allow-function exec:../home/other")));
}

#[test]
fn a_layer_cannot_choose_an_allowed_programs_arguments_or_variables() {
    let tree = Tree::new(&[("composition.yaml", &composition("- transformers: [fn.yaml]\n"))]);
    install(&tree.bin().join("tool"), r#"echo ran > "$LOG"; cat"#);
    for (more, expected) in [("", true), ("args: [a]", false), ("envs: [A=b]", false)] {
        tree.write("fn.yaml", annotated("tool", &format!("exec: {{path: tool, {more}}}")));
        assert_eq!(has_run(&tree, run(&tree, "build --allow-function exec:tool")), expected, "{more}");
    }
}
