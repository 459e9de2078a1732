//! Spans, documents, dialects, encodings and limits.

use compose_yaml::{
    Dialect, ErrorKind, MAX_DEPTH, Span, Style, Tag, Value, decode, read, read_embedded, read_first, read_range,
    split_documents, through_json, to_json, to_yaml,
};

use crate::{FILE, printed, resource};

fn source(text: &str, span: Span) -> &str {
    &text[span.start as usize..span.end as usize]
}

fn json_documents(text: &str, dialect: Dialect) -> Vec<String> {
    read(text, FILE, dialect).unwrap().iter().map(|document| to_json(document).unwrap()).collect()
}

#[test]
fn spans_cover_exactly_the_written_value() {
    let text = "\u{FEFF}é : one\n  two # c\nb: &b 'x'\nc: |\n  y\n\nd:\n- [1, 2]\n- e: f\n\ng:\n";
    let root = resource(text).unwrap();
    let fields = root.as_map().unwrap().iter();
    let found: Vec<_> = fields.map(|it| (source(text, it.key.span()), source(text, it.value.span()))).collect();
    assert_eq!(found, [("é", "one\n  two"), ("b", "'x'"), ("c", "|\n  y"), ("d", "- [1, 2]\n- e: f"), ("g", "")]);
}

#[test]
fn scalars_keep_their_text_and_know_their_meaning() {
    let root = resource("[0755, 1_0.5, True, yes, '1']").unwrap();
    let facts = |it: &Value| (it.text().to_owned(), it.as_i64(), it.as_f64(), it.as_bool());
    let expected = [
        ("0755".into(), Some(493), Some(493.0), None),
        ("1_0.5".into(), None, Some(10.5), None),
        ("True".into(), None, None, Some(true)),
        ("yes".into(), None, None, None),
        ("1".into(), None, None, None),
    ];
    assert_eq!(root.as_list().unwrap().iter().map(facts).collect::<Vec<_>>(), expected);
    assert_eq!(root.style(), Style::Flow);
}

#[test]
fn errors_point_at_the_fault_and_quote_no_value() {
    for (text, fault, hint) in [
        ("a: 1\nb:\n\tc: secret\n", "\tc", "tab"),
        ("a: 1\nb: \"secret\n", "\"secret", "never closed"),
        ("a: 1\nb: [secret\n", "[secret", "closing `]`"),
        ("a: 1\nsecret\nb: 2\n", "secret\nb", "expected `:`"),
        ("a: *secret\n", "*secret", "alias"),
        ("a: 1\n--- secret\n", "--- secret", "comment"),
    ] {
        let error = resource(text).unwrap_err();
        assert_eq!((error.span.file, Some(error.span.start as usize)), (FILE, text.find(fault)), "{text:?}");
        assert!(error.message.contains(hint) && !error.message.contains("secret"), "{error}");
    }
}

#[test]
fn ranges_read_one_by_one_give_the_whole_file() {
    let text = "---\na: |+\n  b\n\n--- # c\r\n# only a comment\n---\n\u{FEFF}c: 1\n---\n";
    let ranges = split_documents(text).unwrap().into_iter();
    let pieces: Vec<_> = ranges.flat_map(|range| read_range(text, range, FILE, Dialect::Resource).unwrap()).collect();
    assert_eq!(pieces, read(text, FILE, Dialect::Resource).unwrap());
    assert_eq!(json_documents(text, Dialect::Resource), [r#"{"a":"b\n\n"}"#, "null", r#"{"c":1}"#, "null"]);
}

#[test]
fn kustomize_ignores_what_follows_a_document_without_a_separator_line() {
    for text in ["a: 1\n--- b", "  a: 1\nb: 2\n", "{a: 1}\n{b: 2}\n"] {
        assert_eq!(json_documents(text, Dialect::Resource), [r#"{"a":1}"#]);
    }
}

#[test]
fn manifests_follow_yaml_1_1_and_the_last_key_wins() {
    for (text, json) in [
        ("[yes, Off, 'no', 2001-02-03, {a: }]", r#"[true,false,"no","2001-02-03",{"a":null}]"#),
        ("{a: 1, a: 2}", r#"{"a":2}"#),
        ("{a: 1, <<: [{a: 2, b: 2}, {a: 3}], b: 4}", r#"{"a":2,"b":4}"#),
        ("{y: a, 0x10: b, 1.50: c}", r#"{"1.5":"c","16":"b","true":"a"}"#),
        ("%YAML 1.1\n--- !!binary aGk=", r#""hi""#),
    ] {
        assert_eq!(json_documents(text, Dialect::Manifest), [json]);
    }
    let yes = read_first("yes\n---\n[", FILE, Dialect::Manifest).unwrap();
    assert_eq!((yes.text(), yes.tag()), ("yes", Tag::Bool));
    assert_eq!(json_documents("a\n...\n---\n--- b", Dialect::Manifest), [r#""a""#, "null", r#""b""#]);
}

#[test]
fn embedded_values_and_errors_take_the_span_of_their_string() {
    let at = Span { file: FILE, start: 70, end: 90 };
    let root = read_embedded("a: [b]", at, Dialect::Resource).unwrap().remove(0);
    assert_eq!([root.span(), root.as_map().unwrap()[0].key.span(), root.get("a").unwrap().span()], [at; 3]);
    let error = read_embedded("a: 1\n---\nb: c: d\n", at, Dialect::Resource).unwrap_err();
    assert_eq!(error.span, at);
    assert!(error.message.contains("line 3"), "{error}");
}

#[test]
fn files_are_utf_8_or_marked_utf_16() {
    assert_eq!(decode(b"\xFF\xFEa\0\xE9\0").unwrap(), "aé");
    assert_eq!(decode(b"\xFE\xFF\0a\0\xE9").unwrap(), "aé");
    assert_eq!(decode(b"a: \xE9").unwrap_err().span.start, 3);
    assert_eq!(decode(b"\xFF\xFEa").unwrap_err().kind, ErrorKind::Syntax);
}

#[test]
fn the_deepest_document_can_be_written_and_a_deeper_one_is_refused() {
    let shapes: [fn(usize) -> String; 4] = [
        |depth| "[".repeat(depth) + &"]".repeat(depth),
        |depth| "- ".repeat(depth),
        |depth| (0..depth).map(|level| " ".repeat(level) + "a:\n").collect(),
        |depth| format!("- &a {0}{1}\n- [*a]", "[".repeat(depth - 2), "]".repeat(depth - 2)),
    ];
    for shape in shapes {
        let deepest = through_json(&resource(&shape(MAX_DEPTH)).unwrap()).unwrap();
        assert!(resource(&printed(&deepest)).unwrap().same_content(&resource(&to_yaml(&deepest)).unwrap()));
        assert_eq!(resource(&shape(MAX_DEPTH + 1)).unwrap_err().kind, ErrorKind::Limit);
    }
}

#[test]
fn aliases_are_shared_and_cannot_explode_or_recur() {
    let root = resource("a: &a [1]\nb: *a").unwrap();
    assert!(root.get("a").unwrap().shares_children(root.get("b").unwrap()));

    let level = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n}, ").repeat(10));
    let laughs = "- &a0 ha\n".to_owned() + &(0..9).map(level).collect::<String>();
    assert_eq!(resource(&laughs).unwrap_err().kind, ErrorKind::Limit);
    assert_eq!(resource("a: &a 1\nb: &a [*a]").unwrap_err().kind, ErrorKind::Syntax);
}
