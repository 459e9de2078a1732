use compose_yaml::{Dialect, FileId, Style, Tag};

use super::*;

const AT: Span = Span { file: FileId(9), start: 1, end: 2 };

fn yaml(text: &str) -> Value {
    compose_yaml::read(text, FileId(1), Dialect::Resource).unwrap().remove(0)
}

fn json(value: &Value) -> String {
    compose_yaml::to_json(value).unwrap()
}

fn create() -> FieldOptions {
    FieldOptions { create: true, ..FieldOptions::default() }
}

fn part(index: i64) -> FieldOptions {
    FieldOptions { delimiter: "/".into(), index, ..FieldOptions::default() }
}

fn matching(pattern: &str) -> FieldOptions {
    FieldOptions { matching: Some(Pattern::unanchored(pattern, AT).unwrap()), ..FieldOptions::default() }
}

fn written(document: &str, path: &str, value: &str, options: &FieldOptions) -> Result<Value, Code> {
    let mut result = yaml(document);
    match write(&mut result, &FieldPath::parse(path, AT), (&yaml(value), None), options, &|_| None) {
        Ok(_) => Ok(result),
        Err(fault) => {
            assert_eq!(result, yaml(document), "a fault must change nothing");
            Err(fault.code)
        }
    }
}

/// Each case is a document, a path, a value and the result.
#[track_caller]
fn assert_writes(options: FieldOptions, cases: &[[&str; 4]]) {
    for [document, path, value, expected] in cases {
        let result = written(document, path, value, &options).map(|result| json(&result));
        assert_eq!(result, Ok(json(&yaml(expected))), "{path} in {document}");
    }
}

#[track_caller]
fn assert_refuses(options: FieldOptions, code: Code, cases: &[[&str; 2]]) {
    for [document, path] in cases {
        assert_eq!(written(document, path, "v", &options), Err(code), "{path} in {document}");
    }
}

#[test]
fn brackets_and_backslashes_protect_dots() {
    assert_eq!(path::split(r".a\.b.[c.d/e].[f=g.h].[i].[j.k"), ["a.b", "c.d/e", "[f=g.h]", "[i]", "j.k"]);
}

#[test]
fn a_source_is_the_first_exact_match() {
    let document = yaml("{l: [{k: ab, v: 1}, {k: a, v: 2}, {k: a, v: 3}], s: [p, q], a.b: c, none: ~, m: {}, e: []}");
    let found = |path| {
        let found = FieldPath::parse(path, AT).lookup(&KeyIndex::default(), &document).map_err(|fault| fault.code)?;
        Ok(found.map(|(location, value)| {
            assert_eq!(location.get(&document), Some(value));
            format!("{location}={}", value.text())
        }))
    };
    for (path, expected) in
        [("l.[k=a].v", "l.1.v=2"), ("l.-. v.", "l.2.v=3"), ("s.[=q]", "s.1=q"), ("[a.b]", "[a.b]=c")]
    {
        assert_eq!(found(path), Ok(Some(expected.to_owned())));
    }
    for path in ["l.[k=^a].v", "l.3", "none", "none.a", "m", "e", "e.-", "absent.*"] {
        assert_eq!(found(path), Ok(None), "{path}");
    }
    for path in ["l.*", "l.-1", "l.[k]"] {
        assert_eq!(found(path), Err(Code::InvalidFieldPath), "{path}");
    }
    for path in ["l.k", "m.0", "s.0.a"] {
        assert_eq!(found(path), Err(Code::FieldType), "{path}");
    }
}

#[test]
fn a_var_path_may_end_a_part_with_an_index() {
    let document = yaml("{ports: [{port: 80}], grid: [[a]], hex: 0x10}");
    let found = |path| {
        locate_var(&document, path, AT, &KeyIndex::default()).map(|(_, field)| field.text()).map_err(|fault| fault.code)
    };
    assert_eq!(found("ports[0].port"), Ok("80"));
    assert_eq!(found("grid[0].[0]"), Ok("a"));
    assert_eq!(found("grid[0][0]"), Err(Code::MissingField));
    assert_eq!(found("hex"), Err(Code::InvalidVar));
}

#[test]
fn a_source_delimiter_picks_a_part_that_exists() {
    let refined = |value, index| refine(&yaml(value), &part(index), AT).map(|v| json(&v)).map_err(|fault| fault.code);
    assert_eq!(refined("a/1", 1), Ok(r#""1""#.to_owned()));
    assert_eq!(refined("a/1", 2), Err(Code::InvalidReplacement));
    assert_eq!(refined("a/1", -1), Err(Code::InvalidReplacement));
    assert_eq!(refined("[a]", 0), Err(Code::FieldType));
}

#[test]
fn a_scalar_target_keeps_its_type_and_a_collection_is_replaced() {
    let cases = [
        ["x: a", "x", "5", "x: '5'"],
        ["x: 1", "x", "'5'", "x: 5"],
        ["x: a", "x", "{k: v}", "x: ''"],
        ["x: {a: b}", "x", "[1]", "x: [1]"],
        ["x: [a]", "x", "'5'", "x: '5'"],
    ];
    assert_writes(FieldOptions::default(), &cases);
}

#[test]
fn a_target_pattern_is_unanchored_and_sees_quotes() {
    let cases = [
        ["x: [{k: ab, v: p}, {k: c, v: p}, {k: a}]", "x.[k=a].v", "q", "x: [{k: ab, v: q}, {k: c, v: p}, {k: a}]"],
        ["x: [ab, 'ab', abc]", "x.[=^ab$]", "q", "x: [q, ab, abc]"],
        ["x: [ab]", "x.[=a].ignored", "q", "x: [q]"],
        ["x: [{v: p}, {}, {v: r}]", "x.*.v", "q", "x: [{v: q}, {}, {v: q}]"],
    ];
    assert_writes(FieldOptions::default(), &cases);
}

#[test]
fn created_fields_have_no_type() {
    let cases = [
        ["{}", "a.0.b", "'5'", "a: [{b: 5}]"],
        ["z: 1", "a", "''", "{z: 1, a: null}"],
        ["{}", "a", "{b: '1'}", "a: {b: '1'}"],
        ["x: [{k: a}]", "x.[k=1].v", "q", "x: [{k: a}, {k: 1, v: q}]"],
        ["x: [a]", "x.[=b]", "q", "x: [a, q]"],
        ["x: null", "x.a", "q", "x: null"],
    ];
    assert_writes(create(), &cases);
    assert_refuses(create(), Code::InvalidFieldPath, &[["x: []", "x.[k=^a$].v"]]);
    assert_refuses(create(), Code::FieldType, &[["{}", "x.*"], ["x:", "x.a"]]);
    assert_refuses(create(), Code::MissingField, &[["{}", "x.1"]]);
}

#[test]
fn only_an_absence_counts_as_missing() {
    let refuses = |code, cases| assert_refuses(FieldOptions::default(), code, cases);
    refuses(
        Code::MissingField,
        &[["{}", "x"], ["x:", "x.*.a"], ["x: ~", "x.a"], ["x: []", "x.0"], ["x: []", "x.[k=(]"]],
    );
    refuses(
        Code::FieldType,
        &[["x: s", "x.a"], ["x: [a]", "x.-"], ["x: {'0': a}", "x.0"], ["x: [{a: b}, c]", "x.*.a"]],
    );
    refuses(Code::InvalidFieldPath, &[["x: {a: b}", "x.[a]"], ["x: {a: b}", "x..a"], ["x: [a]", "x.[=(]"]]);
    refuses(Code::InvalidReplacement, &[["x: [[a], []]", "x.*.0"]]);
    refuses(Code::Limit, &[["{}", &"a.".repeat(1000)]]);
}

#[test]
fn a_target_index_past_either_end_adds_a_part() {
    assert_writes(part(1), &[["x: a/b/c", "x", "v", "x: a/v/c"], ["x: a", "x", "v", "x: a/v"]]);
    assert_writes(part(-3), &[["x: a/b", "x", "v", "x: v/a/b"]]);
    assert_refuses(part(0), Code::FieldType, &[["x: [a]", "x"]]);
}

#[test]
fn match_replaces_every_matching_part_literally() {
    let cases = [["x: [a1b22, c]", "x.*", "$0", "x: [a$0b$0, c]"], ["x: 'k: a1'", "x.k", "b", "x: 'k: ab'"]];
    assert_writes(matching(r"\d+"), &cases);
    assert_refuses(matching("z"), Code::MissingField, &[["x: a", "x"], ["x: 'k: a'", "x.k"]]);
    assert_refuses(FieldOptions { create: true, ..matching("z") }, Code::MissingField, &[["{}", "x.a"]]);
}

#[test]
fn a_path_continues_into_json_or_yaml_in_a_string() {
    let cases = [
        [r#"x: '{"b": "<", "a": 1}'"#, "x.a", "'7'", r#"x: '{"a":7,"b":"\u003c"}'"#],
        [r#"x: "b: 1 # note\na: 'p'\n""#, "x.a", "q", r#"x: "b: 1 # note\na: 'q'""#],
        [r##"x: "# top\n---\na: b\n---\n[""##, "x.a", "q", r##"x: "# top\na: q""##],
        ["x: ['a: b']", "x.-.a", "q", "x: ['a: q']"],
        ["x: 'a: 1'", "x.a", "q", "x: 'a: !!int q'"],
    ];
    assert_writes(FieldOptions::default(), &cases);
    assert_writes(create(), &[["x: 'a: b'", "x.c", "q", r#"x: "a: b\nc: q""#]]);

    let result = written("x: |\n  {\"a\": [1, {}],\n    \"b\": \"\"}", "x.b", r#"'{",\'"#, &FieldOptions::default());
    let expected = "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": \"{\\\",\\\\\"\n}";
    assert_eq!(result.unwrap().get("x").unwrap().text(), expected);
}

#[test]
fn some_writes_into_a_string_are_ignored_as_in_kustomize() {
    for [document, path] in [
        [r#"x: '{"a": 1}'"#, "x.a"],
        ["x: '{1: a, a: b}'", "x.a"],
        ["x: [{v: 'a: b'}]", "x.*.v.a"],
        ["x: \"a: 'b: c'\"", "x.a.b"],
    ] {
        assert_writes(FieldOptions::default(), &[[document, path, "word", document]]);
    }
    assert_writes(part(1), &[["x: 'a: b/c'", "x.a", "v", "x: 'a: v'"]]);
}

#[test]
fn a_write_reports_its_fields_and_shares_the_rest() {
    let before = yaml("{other: {a: b}, x: [{v: 'a/b'}, {}, {v: c}]}");
    let mut after = before.clone();
    let prepare = |field: &Value| (field.text() == "c").then(|| field.with_text("d", AT));
    let fields = write(&mut after, &FieldPath::parse("x.*.v", AT), (&yaml("q"), None), &part(1), &prepare).unwrap();
    assert_eq!(fields.iter().map(Location::to_string).collect::<Vec<_>>(), ["x.0.v", "x.2.v"]);
    assert_eq!(fields[0].get(&after), Some(&Value::scalar("a/q", Tag::Str, Style::SingleQuoted, AT)));
    assert_eq!(fields[1].get_mut(&mut after), Some(&mut Value::string("d/q", AT)));
    assert!(after.get("other").unwrap().shares_children(before.get("other").unwrap()));
}
