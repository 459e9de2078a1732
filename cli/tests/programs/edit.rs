//! `edit` and `create` beside kustomize's: each tool edits a copy, and the copies must build to the same bytes.

mod argo_cd;
mod layouts;

use std::path::Path;

use self::layouts::FILES;
use crate::common::{Run, Tree, files_in, program, words};

const EDITS: &[&str] = &[
    "set namespace staging",
    "set namespace ''",
    "set nameprefix -- 1.10",
    "set namesuffix -- -v2",
    "set image web:1.10",
    "set image web=registry.test:5000/web:2@sha256:abc busybox@sha256:def",
    "set image 'web=*:yes' 'busybox=tools:*'",
    "set image web=other",
    "set image mirror/web:9",
    "set image web=busybox:3 busybox:4",
    "set replicas web=5 worker=0",
    "set label team:0755 'tier:\"a\"' bare",
    "set annotation 'owner:a: b #c' example.com/list:x,y",
    "set buildmetadata managedByLabel",
    "set configmap settings --from-literal=mode=slow",
    "set configmap settings --namespace default --new-namespace other",
    "set secret login --from-literal user=root",
    "add annotation note:null when:2024-01-01",
    "add annotation owner:me",
    "add annotation --force owner:me",
    "add label size:1e3",
    "add label team:red --force=false",
    "add label -f team:red",
    "add label size:big --without-selector",
    "add label size:big --without-selector --include-templates",
    "add label env:test --without-selector",
    "add label env:test --without-selector --force",
    "add base layer",
    "add buildmetadata managedByLabel",
    "add component component",
    "add configmap extra --from-literal=a=b,c --from-file=key=plain.txt,app.env",
    "add configmap extra --from-env-file app.env --namespace other --disableNameSuffixHash",
    "add configmap extra --from-file 'more/*' --behavior create",
    "add configmap settings --from-literal size=1 --disableNameSuffixHash",
    "add configmap settings --from-literal mode=again",
    "add secret extra --from-literal a=b --type example.com/own",
    "add secret login --from-file plain.txt",
    "add generator generator.yaml missing.yaml",
    "add transformer transformer.yaml",
    "add patch --path patch.yaml",
    "add patch --kind Deployment --name web --patch '- op: add\n  path: /spec/paused\n  value: true\n'",
    "add patch --path patch.yaml --group apps --version v1 --label-selector app=web",
    "add resource 'more/*.yaml' web.yaml layer",
    "add resource --no-verify more/a.yaml",
    "remove annotation owner",
    "remove annotation -i owner,missing",
    "remove label team",
    "remove buildmetadata managedByLabel",
    "remove configmap settings,missing",
    "remove secret login --namespace default",
    "remove patch --path patch.yaml --kind Deployment",
    "remove patch --path patch.yaml",
    "remove resource 'acc*' missing.yaml",
    "remove transformer transformer.yaml",
];

const MISTAKES: &[&str] = &[
    "set namespace",
    "set nameprefix a b",
    "set namesuffix -v2",
    "set image web",
    "set image registry.test:5000/web",
    "set replicas web=many",
    "set replicas web",
    "set label :a",
    "set annotation 'a b:c'",
    "set buildmetadata everything",
    "set configmap settings",
    "set configmap settings --from-literal missing=1",
    "set secret missing --new-namespace a",
    "add base web.yaml",
    "add base missing",
    "add buildmetadata managedByLabel,managedByLabel",
    "add component missing",
    "add configmap extra",
    "add configmap extra --from-literal bare",
    "add configmap extra --from-literal a=b --behavior mix",
    "add configmap extra --from-literal a=b --from-env-file app.env",
    "add configmap extra --from-file 'key=more/*'",
    "add secret extra --from-file more",
    "add secret extra --from-env-file missing.env",
    "add label a:b --include-templates",
    "add patch --kind Deployment",
    "add patch --path a --patch b",
    "add resource more/a.yaml missing.yaml",
    "remove label team tier",
    "remove annotation missing",
    "remove configmap settings --namespace other",
    "remove resource '['",
];

fn file_name(manifest: &str) -> &'static str {
    if manifest.contains("compose/v1") { "composition.yaml" } else { "kustomization.yaml" }
}

fn tree(manifest: &str) -> Tree {
    let tree = Tree::new(FILES);
    tree.write(file_name(manifest), manifest);
    tree
}

/// Runs `line` in a folder. A tool that refuses it must change nothing.
fn accepts(tool: &Path, tree: &Tree, folder: &str, line: &str) -> bool {
    let folder = tree.path(folder);
    let before = files_in(&folder);
    let has_accepted = Run::of(tree.command(tool).current_dir(&folder).args(words(line))).status == 0;
    assert!(has_accepted || files_in(&folder) == before, "{line}");
    has_accepted
}

/// What the tree builds to after `line`, or `None` if the tool refuses the line.
fn outcome(tool: &Path, tree: &Tree, line: &str) -> Option<String> {
    if !accepts(tool, tree, ".", line) {
        return None;
    }
    let build = Run::of(tree.command(tool).arg("build"));
    assert_eq!(build.status, 0, "after `{line}` by {}: {}", tool.display(), build.stderr);
    Some(build.stdout)
}

fn compose() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_compose"))
}

/// The manifests all say the same. For each edit, kustomize gets a copy of the first and compose one of each. All the
/// copies are then built in one call, which is several times quicker than a call for each.
fn compare(manifests: &[&str]) {
    let Some(kustomize) = program("kustomize") else { return };
    let (tree, mut accepted) = (Tree::new(&[]), Vec::new());
    let editors =
        [(kustomize.as_path(), &manifests[0])].into_iter().chain(manifests.iter().map(|text| (compose(), text)));
    for (number, edit) in EDITS.iter().enumerate() {
        let edit_copy = |(copy, (tool, manifest)): (usize, (&Path, &&str))| {
            let folder = format!("{number}-{copy}");
            let files = FILES.iter().copied().chain([(file_name(manifest), *manifest)]);
            files.for_each(|(path, text)| tree.write(&format!("{folder}/{path}"), text));
            accepts(tool, &tree, &folder, &format!("edit {edit}"))
        };
        let verdicts: Vec<bool> = editors.clone().enumerate().map(edit_copy).collect();
        assert!(verdicts.iter().all(|verdict| *verdict == verdicts[0]), "`{edit}`: {verdicts:?}");
        accepted.extend(verdicts[0].then_some(number));
    }
    assert!(accepted.len() > EDITS.len() * 3 / 4, "kustomize accepted only {} edits", accepted.len());
    let folders = accepted.iter().map(|number| format!("{number}-*"));
    Run::of(tree.compose().args(["build", "--quiet", "--out-dir", "out"]).args(folders)).success();
    for number in accepted {
        let built = |copy| tree.read(&format!("out/{number}-{copy}.yaml"));
        for (copy, manifest) in (1..).zip(manifests) {
            assert_eq!(built(copy), built(0), "`{}` on\n{manifest}", EDITS[number]);
        }
    }
}

#[test]
fn edits_of_a_full_kustomization_in_any_layout() {
    let from_windows = format!("\u{feff}{}", layouts::BLOCK.trim_end().replace('\n', "\r\n"));
    compare(&[layouts::BLOCK, &from_windows, layouts::FLOW, layouts::COMPOSITION]);
}

#[test]
fn edits_that_start_a_field() {
    compare(&layouts::BARE);
}

#[test]
fn edits_among_anchors_and_older_fields() {
    compare(&[layouts::TANGLED]);
}

#[test]
fn both_tools_refuse_the_same_mistakes() {
    let kustomize = program("kustomize");
    let (kustomization, composition) = (tree(layouts::BLOCK), tree(layouts::COMPOSITION));
    for line in MISTAKES.iter().map(|mistake| format!("edit {mistake}")) {
        assert_eq!(kustomize.as_ref().and_then(|tool| outcome(tool, &kustomization, &line)), None, "{line}");
        assert_eq!(outcome(compose(), &kustomization, &line), None, "{line}");
        assert_eq!(outcome(compose(), &composition, &line), None, "{line}");
    }
}

#[test]
fn create_writes_what_kustomize_would_build() {
    let Some(kustomize) = program("kustomize") else { return };
    let unlisted = ["patch.yaml", "component/kustomization.yaml"];
    let files: Vec<_> = FILES.iter().copied().filter(|(path, _)| !unlisted.contains(path)).collect();
    for (line, is_valid) in [
        ("create --resources web.yaml,layer,more/*.yaml --namespace a --nameprefix b- --namesuffix -c", true),
        ("create --resources web.yaml --labels a:1,b:yes --annotations 'c:d: e'", true),
        ("init --autodetect", true),
        ("create --autodetect --recursive --resources web.yaml", true),
        ("create --resources missing.yaml", false),
    ] {
        let expected = outcome(&kustomize, &Tree::new(&files), line);
        assert_eq!(expected.is_some(), is_valid, "{line}");
        for line in [line.to_owned(), format!("{line} --composition")] {
            assert_eq!(outcome(compose(), &Tree::new(&files), &line), expected, "{line}");
        }
    }
    assert_eq!(outcome(&kustomize, &tree(layouts::BLOCK), "create"), None);
    assert_eq!(outcome(compose(), &tree(layouts::BLOCK), "create"), None);
    assert_eq!(outcome(compose(), &tree(layouts::COMPOSITION), "create"), None);
}

#[test]
fn an_edit_keeps_the_encoding_and_the_line_ends() {
    let (before, after) = ("\u{feff}# é\r\nresources:\r\n- a\r\n", "\u{feff}# é\r\nresources:\r\n- a\r\n- b\r\n");
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let tree = Tree::new(&[]);
        tree.write("kustomization.yaml", encode(before));
        tree.run("edit add resource --no-verify b").success();
        assert_eq!(std::fs::read(tree.path("kustomization.yaml")).unwrap(), encode(after));
    }
}

#[test]
fn new_lines_leave_a_block_scalar_at_the_end_of_the_file_as_it_was() {
    let tree = tree("patches:\n- patch: |\n    kind: A");
    tree.run("edit set namespace a").success();
    assert_eq!(tree.read("kustomization.yaml"), "patches:\n- patch: |-\n    kind: A\nnamespace: a\n");
}

#[test]
fn a_new_patch_does_not_take_in_the_comment_below_it() {
    let tree = tree("patches:\n- path: a\n      # More to come.\n");
    tree.run("edit add patch --patch 'a\nb'").success();
    assert_eq!(tree.read("kustomization.yaml"), "patches:\n- path: a\n- patch: \"a\\nb\"\n      # More to come.\n");
}

/// Windows has no command line this long.
#[cfg(unix)]
#[test]
fn a_glob_too_large_to_compile_is_refused() {
    let tree = Tree::new(&[("kustomization.yaml", "resources: []")]);
    let run = tree.run(&format!("edit remove resource '{}'", "?*".repeat(60_000)));
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("is not a glob"));
}

#[test]
fn a_manifest_with_unusual_line_ends_is_left_alone() {
    let text = "images:\u{85}- name: a\u{85}- name: b\u{85}---\u{85}";
    let tree = Tree::new(&[("kustomization.yaml", text)]);
    assert!(tree.run("edit add annotation k:v").failure().contains("U+0085 for a line end"));
    assert_eq!(tree.read("kustomization.yaml"), text);
}
