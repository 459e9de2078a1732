//! A migration keeps the output and the comments, whatever the tree and however its files were saved.

use compose_differential::generate;
use compose_engine::{Engine, LoadRestrictor, Memory, MigrateOptions, Migration};

use crate::properties::seeds;
use crate::{composition, memory, options};

fn engine(files: &Memory) -> Engine {
    let mut options = options(1);
    options.load_restrictor = LoadRestrictor::None;
    Engine::new(files.clone(), options)
}

/// Plans the migration of `root`, and carries it out.
fn migrate(files: &Memory, remove: bool, fix: bool) -> Result<Migration, compose_engine::Error> {
    let mut options = MigrateOptions::default();
    (options.remove, options.fix) = (remove, fix);
    let migration = engine(files).migrate(&["root".into()], &options)?;
    for file in &migration.files {
        file.new.as_ref().map_or_else(|| files.remove(&file.path), |text| files.write(&file.path, text.as_str()));
    }
    Ok(migration)
}

fn output(files: &Memory) -> Option<String> {
    engine(files).build("root").ok().map(|build| build.to_yaml())
}

#[test]
fn random_trees_keep_their_output_and_fixes_report_theirs() {
    let mut migrated = 0;
    for seed in seeds(40) {
        let (tree, files) = (generate(seed), Memory::default());
        tree.files.iter().for_each(|(path, content)| files.write(path, content.clone()));
        let Some(before) = output(&files) else { continue };
        let names_manifests = before.contains("configuredIn");
        let plain = migrate(&files, !names_manifests, false).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert!(!plain.files.is_empty() && plain.outputs.is_empty(), "seed {seed}");
        assert_eq!(output(&files).as_ref(), Some(&before), "seed {seed}");

        let fixed = migrate(&files, false, true).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let reported = fixed.outputs.first().map_or(before, |change| change.after.to_yaml());
        assert_eq!(output(&files), Some(reported), "seed {seed}");
        let mut notes = plain.notes.iter().chain(&fixed.notes);
        assert_eq!(notes.find(|note| note.contains("comments could not")), None, "seed {seed}");
        migrated += 1;
    }
    assert!(migrated > 20, "only {migrated} trees built");
}

fn composition_for(kustomization: impl Into<Vec<u8>>) -> String {
    let files = Memory::default();
    files.write("root/kustomization.yaml", kustomization);
    let migration = migrate(&files, true, false).unwrap();
    migration.files.into_iter().find_map(|file| file.new).unwrap()
}

const CLEAN: &str = "namePrefix: eu- # short\nconfigMapGenerator:\n- name: a\n  literals:\n  - |-\n    key=é";

#[test]
fn a_file_as_people_save_it_gives_the_clean_file_s_composition() {
    let clean = composition_for(format!("{CLEAN}\n"));
    assert!(clean.ends_with("    - |-\n      key=é\n- namePrefix: eu- # short\n"), "{clean}");
    assert_eq!(composition_for(format!("\u{feff}{CLEAN}\n")), clean);
    assert_eq!(composition_for(format!("{CLEAN}\n").replace('\n', "\r\n")), clean.replace('\n', "\r\n"));
    assert_eq!(composition_for(format!("{CLEAN}\n").replace('\n', "\r")), clean);
    assert!(composition_for(CLEAN.replacen('\n', "\u{2028}", 1)).ends_with("- namePrefix: eu-\n# short\n"));
    let wide = format!("\u{feff}{CLEAN}\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    assert_eq!(composition_for(wide), clean);
    // A block that ends a file without a line feed has none, wherever it goes.
    assert_eq!(composition_for(CLEAN.replace("|-", "|")), clean);
}

#[test]
fn the_schema_is_written_once_at_the_top_of_the_repository() {
    let files = memory(&[
        (".git/HEAD", ""),
        ("root/kustomization.yaml", "resources: [../apps/web]"),
        ("apps/web/kustomization.yaml", "resources: []"),
    ]);
    let migration = migrate(&files, false, false).unwrap();
    let [schema] = migration.schemas.as_slice() else { panic!("{:?}", migration.schemas) };
    assert_eq!((&*schema.name, &schema.new), (".composition.schema.json", &Some(compose_engine::composition_schema())));
    let first_lines: Vec<_> = migration.files.iter().filter_map(|file| file.new.as_ref()?.lines().next()).collect();
    let line = |way| format!("# yaml-language-server: $schema={way}.composition.schema.json");
    assert_eq!(first_lines, [line("../../"), line("../")]);
}

#[test]
fn many_stale_copies_are_fixed_as_each_would_be_alone() {
    let tree = |bases: &[usize]| {
        let listed: Vec<String> = bases.iter().map(|number| format!("../b{number}")).collect();
        let files =
            memory(&[("root/kustomization.yaml", &format!("{{namePrefix: eu-, resources: [{}]}}", listed.join(", ")))]);
        for number in bases {
            let copy = |from: &str, to: &str, key: &str| {
                let target = format!("{{select: {{name: {to}{number}}}, fieldPaths: [data.{key}]}}");
                format!("- {{source: {{name: {from}{number}}}, targets: [{target}]}}\n")
            };
            let map = |name| {
                format!(
                    "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}{number}}}, data: {{x: o, w: o}}}}\n"
                )
            };
            let second = if number % 2 == 0 { copy("b", "a", "w") } else { String::new() };
            files.write(format!("b{number}/all.yaml"), map("a") + &map("b"));
            let manifest = format!("resources: [all.yaml]\nreplacements:\n{}{second}", copy("a", "b", "x"));
            files.write(format!("b{number}/kustomization.yaml"), manifest);
        }
        migrate(&files, false, true).unwrap()
    };
    let together = tree(&Vec::from_iter(0..24));
    assert_eq!(together.notes.iter().filter(|note| note.contains("is now global")).count(), 36);
    for number in [0, 7, 22] {
        let text = |migration: &Migration| {
            let name = format!("b{number}/composition.yaml");
            migration.files.iter().find(|file| file.name == name).unwrap().new.clone()
        };
        assert_eq!(text(&together), text(&tree(&[number])));
    }
}

/// A root with a prefix over a base that has 40 ConfigMaps, and an entry of a list for each. The root adds `own`.
fn one_long_list(list: &str, entry: impl Fn(usize) -> String, own: &str) -> (Memory, Migration) {
    let map = |number| {
        let metadata = format!("{{name: m{number}, annotations: {{a: $(V{number})}}}}");
        format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{x: o, w: o}}}}\n")
    };
    let entries: String = (0..40).map(|number| format!("# entry {number}\n- {}\n", entry(number))).collect();
    let files = memory(&[
        ("root/kustomization.yaml", &format!("namePrefix: eu-\nresources: [../base]\n{own}")),
        ("base/kustomization.yaml", &format!("resources: [all.yaml]\n{list}:\n{entries}")),
        ("base/all.yaml", &String::from_iter((0..40).map(map))),
    ]);
    let migration = migrate(&files, false, true).unwrap();
    (files, migration)
}

/// The numbers of the entries that are still in the base's first list, and of those in a global step.
fn early_and_global(migration: &Migration) -> [Vec<usize>; 2] {
    let text = migration.files.iter().find(|file| file.name == "base/composition.yaml").unwrap().new.as_ref().unwrap();
    let numbers = |text: &str| text.lines().filter_map(|line| line.split_once("# entry ")?.1.parse().ok()).collect();
    <[&str; 2]>::from(text.split_once("scope: global").unwrap()).map(numbers)
}

#[test]
fn many_stale_copies_of_one_step_go_global_in_their_order_with_those_that_follow_them() {
    let entry = |number| {
        let source = match number {
            5 => "name: m5, fieldPath: data.w".to_owned(),
            30 => "name: m7, fieldPath: data.x".to_owned(),
            _ => format!("name: m{number}"),
        };
        format!("{{source: {{{source}}}, targets: [{{select: {{name: m{number}}}, fieldPaths: [data.x]}}]}}")
    };
    let (files, migration) = one_long_list("replacements", entry, "");
    assert_eq!(early_and_global(&migration), [vec![5], (0..40).filter(|number| *number != 5).collect()]);
    assert_eq!(migration.notes.iter().filter(|note| note.contains("is now global")).count(), 38);
    let output = output(&files).unwrap();
    assert_eq!((output.matches("x: eu-m").count(), output.matches("x: eu-m7\n").count()), (39, 2));
}

#[test]
fn of_many_targets_that_match_nothing_only_those_that_an_overlay_adds_go_global() {
    let entry = |number| {
        format!(
            "{{source: {{name: m0, fieldPath: data.w}}, targets: [{{select: {{name: t{number}}}, fieldPaths: [data.x]}}]}}"
        )
    };
    let added = [3, 4, 29];
    let generators = String::from_iter(added.map(|number| format!("- {{name: t{number}, literals: [x=unset]}}\n")));
    let (files, migration) = one_long_list("replacements", entry, &format!("configMapGenerator:\n{generators}"));
    assert_eq!(
        early_and_global(&migration),
        [(0..40).filter(|number| !added.contains(number)).collect(), added.to_vec()]
    );
    assert!(!output(&files).unwrap().contains("unset"));
}

#[test]
fn of_many_vars_only_those_stay_that_are_unused_or_would_change_the_output() {
    let entry = |number| {
        let name = if number == 9 { "UNUSED".to_owned() } else { format!("V{number}") };
        format!("{{name: {name}, objref: {{apiVersion: v1, kind: ConfigMap, name: m{number}}}}}")
    };
    // A replacement knows nothing of `$$`, which keeps a var from being expanded.
    let escapes =
        "patches: [{target: {name: m21}, patch: '- {op: add, path: /metadata/annotations/a, value: $(V21) $$(V21)}'}]";
    let (_, migration) = one_long_list("vars", entry, escapes);
    assert_eq!(
        early_and_global(&migration),
        [vec![9, 21], (0..40).filter(|number| ![9, 21].contains(number)).collect()]
    );
    let stays =
        Vec::from_iter(migration.notes.iter().filter_map(|note| note.split_once(" stays, because ")).map(|it| it.1));
    assert_eq!(stays, ["none of these builds uses it", "a replacement would change the output"]);
    assert!(migration.outputs.is_empty());
}

/// The composition that fixes make of a base with these steps, under a root that adds a prefix and the ConfigMap `late`.
fn fixed_base(numbers: &[usize], steps: impl Fn(usize) -> String) -> (String, String) {
    let map = |number: &usize| {
        let metadata = format!("{{name: m{number}, annotations: {{a: $(V{number})}}}}");
        format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{x: o, w: o}}}}\n")
    };
    let late = "configMapGenerator: [{name: late, literals: [x=unset]}]";
    let steps: String = numbers.iter().copied().map(steps).collect();
    let files = memory(&[
        ("root/kustomization.yaml", &format!("namePrefix: eu-\nresources: [../base]\n{late}")),
        ("base/composition.yaml", &composition(&format!("- resources: [all.yaml]\n{steps}"))),
        ("base/all.yaml", &String::from_iter(numbers.iter().map(map))),
    ]);
    let migration = migrate(&files, false, true).unwrap();
    let base = migration.files.into_iter().find(|file| file.name == "base/composition.yaml").unwrap().new.unwrap();
    (base.split_once("[all.yaml]\n").unwrap().1.to_owned(), output(&files).unwrap())
}

fn copy(source: &str, from: &str, target: &str, key: &str) -> String {
    let target = format!("{{select: {{name: {target}}}, fieldPaths: [data.{key}]}}");
    format!("  - {{source: {{name: {source}, fieldPath: {from}}}, targets: [{target}]}}\n")
}

#[test]
fn many_steps_are_fixed_as_each_would_be_alone() {
    let steps = |number| {
        let own = format!("m{number}");
        let (stale, follower) = (copy(&own, "metadata.name", &own, "x"), copy(&own, "data.x", &own, "w"));
        let sound = copy(&own, "data.w", &own, "w");
        let var = format!("{{name: V{number}, objref: {{apiVersion: v1, kind: ConfigMap, name: {own}}}}}");
        match number % 5 {
            0 => format!("# step {number}\n- replacements:\n{stale}"),
            1 => format!("- replacements:\n{stale}{follower}"),
            2 => format!("- replacements:\n{sound}{stale}"),
            3 => format!("- replacements:\n{stale}- replacements:\n{follower}"),
            _ => format!("- vars:\n  - {var}\n"),
        }
    };
    let numbers = Vec::from_iter(0..100);
    let (together, output) = fixed_base(&numbers, steps);
    assert_eq!(together, String::from_iter(numbers.iter().map(|number| fixed_base(&[*number], steps).0)));
    assert_eq!(["x: eu-m", "w: eu-m", "a: eu-m"].map(|text| output.matches(text).count()), [80, 40, 20]);
}

#[test]
fn steps_that_go_global_keep_their_order() {
    let (first, second) = (copy("m0", "metadata.name", "m0", "x"), copy("m0", "data.x", "late", "x"));
    let (base, output) = fixed_base(&[0], |_| format!("- replacements:\n{first}- replacements:\n{second}"));
    assert_eq!(base, format!("- scope: global\n  replacements:\n{first}- scope: global\n  replacements:\n{second}"));
    assert_eq!(output.matches("x: eu-m0\n").count(), 2);
}

#[test]
fn of_many_layers_each_keeps_what_cannot_be_fixed() {
    let listed = String::from_iter((0..30).map(|number| format!("- ../b{number}\n")));
    let added = [3, 4, 29];
    let generators = String::from_iter(added.map(|number| format!("- {{name: t{number}, literals: [x=unset]}}\n")));
    let root = format!("resources:\n{listed}configMapGenerator:\n{generators}");
    let files = memory(&[("root/kustomization.yaml", &root)]);
    for number in 0..30 {
        let text = match number {
            7 => "unused".to_owned(),
            20 => "$(V20) $$(V20)".to_owned(),
            _ => format!("$(V{number})"),
        };
        let metadata = format!("{{name: m{number}, annotations: {{a: {text}}}}}");
        files
            .write(format!("b{number}/map.yaml"), format!("{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}}}"));
        let var = format!("{{name: V{number}, objref: {{apiVersion: v1, kind: ConfigMap, name: m{number}}}}}");
        let unmatched = copy(&format!("m{number}"), "metadata.name", &format!("t{number}"), "x");
        let manifest = format!("resources: [map.yaml]\nvars: [{var}]\nreplacements:\n{unmatched}");
        files.write(format!("b{number}/kustomization.yaml"), manifest);
    }
    let notes = migrate(&files, false, true).unwrap().notes;
    let layers = |words: &str| -> Vec<usize> {
        notes.iter().filter(|it| it.contains(words)).filter_map(|it| it[1..].split('/').next()?.parse().ok()).collect()
    };
    assert_eq!((layers("a replacement is now global"), layers(" stays, ")), (added.to_vec(), vec![7, 20]));
    assert_eq!(layers("is now a global replacement").len(), 28);
    assert!(!output(&files).unwrap().contains("unset"));
}
