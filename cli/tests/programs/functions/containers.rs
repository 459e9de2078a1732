//! No container runs here: a stand-in for `docker` records its command line, which must be the one that kustomize gives.

use super::*;

const START: &str = "run --rm -i -a STDIN -a STDOUT -a STDERR";
const VARIABLES: &str = "-e LOG_TO_STDERR=true -e STRUCTURED_RESULTS=true";

fn with_docker(files: &[(&str, &str)]) -> Tree {
    let tree = Tree::new(files);
    tree.write("resources.yaml", RESOURCES);
    install(&tree.bin().join("docker"), r#"printf '%s\n' "$@" >> "$LOG"; sed 's/web:1/web:2/'"#);
    tree
}

/// The command line for an annotated container, with the tree's folder as `.`.
fn line(container: &str, flags: &str) -> String {
    let tree = with_docker(&[
        ("kustomization.yaml", "resources: [resources.yaml]\ntransformers: [fn.yaml]\n"),
        ("fn.yaml", &annotated("tool", &format!("container: {container}"))),
    ]);
    let (output, log) = agreed(&tree, &format!("build --enable-alpha-plugins {flags}"));
    assert!(output.contains("image: web:2"), "{output}");
    log.trim().replace('\n', " ").replace(tree.root().to_str().unwrap(), ".")
}

#[test]
fn a_container_gets_no_network_and_no_mounts() {
    let expected = format!("{START} --network none --user nobody --security-opt=no-new-privileges {VARIABLES} tool:1");
    assert_eq!(line(r#"{image: "tool:1"}"#, ""), expected);
    assert_eq!(line(r#"{image: "tool:1"}"#, "--network"), expected);
}

#[test]
fn it_gets_what_it_and_the_user_ask_for() {
    let container =
        "{image: tool, network: true, envs: [Z=0, Q=1, TERM], mounts: [{type: bind, src: ./data, dst: /d, rw: true}]}";
    let flags = "--network --network-name other -e Z=1=2 --env LANG -e TERM --mount type=bind,src=/bin/../srv,dst=/s \
                 --mount type=bind,source=here,target=/h,rw=true";
    let expected = format!(
        "{START} --network host --user nobody --security-opt=no-new-privileges --mount type=bind,source=./data,target=/d \
         --mount type=bind,source=/bin/../srv,target=/s,readonly --mount type=bind,source=./here,target=/h \
         -e LOG_TO_STDERR=true -e Q=1 -e STRUCTURED_RESULTS=true -e Z=1=2 -e TERM -e LANG tool"
    );
    assert_eq!(line(container, flags), expected);
    assert!(!line("{image: tool}", "--as-current-user").contains("nobody"));
}

#[test]
fn a_step_runs_the_same_command() {
    let steps = composition("- resources: [resources.yaml]\n- function: {image: tool}\n");
    let tree = with_docker(&[("composition.yaml", &steps)]);
    assert!(run(&tree, "build --allow-function image:tool").success().contains("image: web:2"));
    assert_eq!(take_log(&tree).trim().replace('\n', " "), line("{image: tool}", ""));
}

#[test]
fn a_link_cannot_mount_what_is_outside_the_layer() {
    let container = annotated("tool", "container: {image: tool, mounts: [{type: bind, src: data, dst: /d}]}");
    let tree = with_docker(&[("kustomization.yaml", "transformers: [fn.yaml]"), ("fn.yaml", &container)]);
    std::os::unix::fs::symlink(tree.home(), tree.path("data")).unwrap();
    assert!(run(&tree, "build --enable-alpha-plugins").failure().contains("outside-layer"));
    assert_eq!(take_log(&tree), "");
}

#[test]
fn a_layer_cannot_supply_docker() {
    let steps = composition("- resources: [resources.yaml]\n- function: {image: tool}\n");
    let tree = with_docker(&[("composition.yaml", &steps)]);
    install(&tree.path("docker"), "exit 1");
    let path = format!(".:{}:/usr/bin:/bin", tree.bin().display());
    Run::of(command(&tree, COMPOSE, "build --enable-alpha-plugins").env("PATH", path)).success();
}
