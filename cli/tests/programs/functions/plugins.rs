//! Annotated functions and legacy plugins get what kustomize gives them, and yield what it yields.

use super::*;

const SETTINGS: &str = "configMapGenerator: [{name: settings, literals: [a=b]}]\n";
const GENERATED: &str = "\
kind: Secret
apiVersion: v1
metadata:
  name: login
  annotations: {kustomize.config.k8s.io/needs-hash: \"true\"}
stringData: {password: hunter2}
---
kind: ConfigMap
apiVersion: v1
metadata:
  name: settings
  annotations: {kustomize.config.k8s.io/behavior: merge}
data: {c: d}
";

fn layer(fields: &str, script: &str) -> Tree {
    let tree = Tree::new(&[
        ("kustomization.yaml", &format!("resources: [resources.yaml]\n{fields}")),
        ("resources.yaml", RESOURCES),
        ("generated.yaml", GENERATED),
        ("fn.yaml", &annotated("first", "exec: {path: ./fn.sh, args: [a, b c], envs: [GREETING=hello]}")),
        ("again.yaml", &annotated("second", "exec: {path: ./fn.sh}")),
    ]);
    install(&tree.path("fn.sh"), script);
    tree
}

const RECORD: &str = r#"printf '[%s]' "$PWD" "$GREETING" "$@" >> "$LOG"; tee -a "$LOG""#;

#[test]
fn a_transformer_sees_what_it_would_under_kustomize() {
    let tree = layer("namePrefix: eu-\ntransformers: [fn.yaml, again.yaml]\n", RECORD);
    let (output, log) = agreed(&tree, ENABLED);
    assert!(log.contains("[hello][a][b c]apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n"), "{log}");
    assert!(log.contains("previousNames: web\n") && log.contains("path: deployment_eu-web.yaml\n"), "{log}");
    assert!(output.contains("replicas: 16\n") && !output.contains("config.k"), "{output}");
}

#[test]
fn the_users_variables_win_over_the_layers() {
    let tree = layer("transformers: [fn.yaml, again.yaml]\n", r#"echo "$GREETING" >> "$LOG"; cat"#);
    for (variable, seen) in [("GREETING=hi", "hi\nhi\n"), ("GREETING", "hello\n\n"), ("GREETING=a=b", "hello\n\n")] {
        assert_eq!(agreed(&tree, &format!("{ENABLED} -e {variable}")).1, seen);
    }
}

#[test]
fn a_generator_is_given_its_own_configuration() {
    let (output, log) = agreed(&layer("generators: [fn.yaml]\n", RECORD), ENABLED);
    assert!(log.contains("items:\n- apiVersion: example.com/v1\n") && !output.contains("Tool"), "{log}");
}

#[test]
fn a_generator_can_ask_for_a_hash_and_a_merge() {
    let tree = layer(&format!("{SETTINGS}generators: [fn.yaml]\n"), "cat generated.yaml");
    let (output, _) = agreed(&tree, ENABLED);
    assert!(output.contains("name: login-") && output.contains("  a: b\n  c: d\n"), "{output}");
}

#[test]
fn a_transformers_changes_are_taken_back_as_kustomize_takes_them() {
    let edits = [
        "cat",
        "sed 's/web:1/web:2/'",
        "sed 's/^    name: eu-settings$/    name: renamed/'",
        "sed 's/^    name: eu-web$/    name: renamed/'",
        "sed 's/^  kind: ServiceAccount$/  kind: Role/'",
        "sed /needsHashSuffix/d",
        "sed /previous/d",
        "sed '/^functionConfig/,$d'; echo '- {kind: Role, apiVersion: v1, metadata: {name: new}, size: 1.0}'",
        "cat generated.yaml",
        "true",
    ];
    for edit in edits {
        for extra in ["sortOptions: {order: fifo}", "buildMetadata: [originAnnotations, transformerAnnotations]"] {
            let tree = layer(&format!("{SETTINGS}namePrefix: eu-\ntransformers: [fn.yaml]\n{extra}\n"), edit);
            let (output, _) = agreed(&tree, ENABLED);
            assert_eq!(output.is_empty(), edit == "true", "{edit}");
        }
    }
}

#[test]
fn a_validator_may_look_but_not_change() {
    let tree = layer("namePrefix: eu-\nvalidators: [fn.yaml]\n", "cat");
    assert!(run(&tree, ENABLED).success().contains("name: eu-web\n"));
    install(&tree.path("fn.sh"), "sed 's/web:1/web:2/'");
    assert!(run(&tree, ENABLED).failure().contains("a validator changed"));
}

#[test]
fn what_a_validator_adds_or_leaves_out_is_ignored() {
    for script in ["true", "cat generated.yaml"] {
        let (output, _) = agreed(&layer("validators: [fn.yaml]\n", script), ENABLED);
        assert!(output.contains("name: robot") && !output.contains("login"), "{output}");
    }
}

#[test]
fn only_the_exit_status_of_a_plugin_fails_the_build() {
    let results = "cat; echo 'results: [{severity: error, message: too large}]'";
    let tree = layer("transformers: [fn.yaml]\n", results);
    agreed(&tree, ENABLED);
    assert!(run(&tree, ENABLED).stderr.contains("reports: too large"));
    install(&tree.path("fn.sh"), &format!("{results}; exit 1"));
    assert!(run(&tree, ENABLED).failure().contains("reports: too large"));
}

const LEGACY: &str = r#"
kind: Ksops
apiVersion: example.com/v1
metadata: {name: secrets}
argsOneLiner: a "b c" d\ e 'f\g' --flag=x
argsFromFile: arguments
"#;

fn legacy(field: &str, home: &str, script: &str) -> Tree {
    let tree = layer(&format!("{field}: [legacy.yaml]\n"), "");
    tree.write("legacy.yaml", LEGACY);
    tree.write("arguments", "  two words \n\nlast");
    install(&tree.home().join(home).join("example.com/v1/ksops/Ksops"), script);
    tree
}

#[test]
fn a_legacy_plugin_gets_its_configuration_arguments_and_documents() {
    let record = r#"cat "$1" >> "$LOG"; shift
        printf '[%s]' "$KUSTOMIZE_PLUGIN_CONFIG_STRING" "$KUSTOMIZE_PLUGIN_CONFIG_ROOT" >> "$LOG""#;
    for (field, ending) in [("generators", ""), ("transformers", ""), ("validators", "> /dev/null")] {
        let tree = legacy(field, ".config/kustomize/plugin", &format!("{record}\n{RECORD} {ending}"));
        let (output, log) = agreed(&tree, "build --enable-alpha-plugins");
        assert!(log.contains(r"[a][b c][d e][f\g][--flag=x][two words ][last]"), "{log}");
        assert_eq!(log.contains("kind: Deployment"), field != "generators");
        assert!(output.contains("name: robot"));
    }
}

#[test]
fn the_plugin_home_is_the_first_that_exists() {
    let tree = legacy("generators", "kustomize/plugin", "sed '/---/,$d' generated.yaml");
    assert!(agreed(&tree, "build --enable-alpha-plugins").0.contains("name: login-"));
    assert!(run(&tree, "build").failure().contains("not-enabled"));
    for (variable, below) in [("XDG_CONFIG_HOME", "kustomize/plugin"), ("KUSTOMIZE_PLUGIN_HOME", "")] {
        let folder = tree.home().join(variable);
        let script = format!("echo '{{kind: Role, apiVersion: v1, metadata: {{name: {variable}}}}}'");
        install(&folder.join(below).join("example.com/v1/ksops/Ksops"), &script);
        let output = Run::of(command(&tree, COMPOSE, "build --enable-alpha-plugins").env(variable, &folder)).success();
        assert!(output.contains(variable), "{output}");
    }
}

#[test]
fn a_failing_legacy_plugin_leaves_no_configuration_behind() {
    let tree = legacy("generators", "kustomize/plugin", r#"echo "$1" > "$LOG"; echo no key found >&2; exit 1"#);
    let error = run(&tree, "build --enable-alpha-plugins").failure();
    assert!(error.contains("no key found") && error.contains("legacy.yaml:2"), "{error}");
    assert!(!Path::new(take_log(&tree).trim()).parent().unwrap().exists());
}
