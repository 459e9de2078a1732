//! JSON, and what the writers promise besides their bytes.

use compose_yaml::{ErrorKind, Span, Style, Tag, Value, print, through_json, to_json, to_yaml};

use crate::{printed, resource};

#[test]
fn json_is_sorted_and_escaped_as_go_does() {
    let root = resource(r#"{b: [1e21, 1e-7, 1e6], a10: "<&>\b\x01\L\"é", a2: ~}"#).unwrap();
    let expected = r#"{"a10":"\u003c\u0026\u003e\b\u0001\u2028\"é","a2":null,"b":[1e+21,1e-7,1000000]}"#;
    assert_eq!(to_json(&root).unwrap(), expected);
}

#[test]
fn a_trip_through_json_copies_only_what_changes() {
    let mut root = resource("same:\n  a: b\n  c: 1\nmode: 0755\nbig: 1000000\nquoted: 'a'\n").unwrap();
    let mode = root.get("mode").unwrap().clone().with_note(7_u8);
    root.set("mode", mode.clone());
    let after = through_json(&root).unwrap();
    let field = |key| after.get(key).unwrap();
    assert!(field("same").shares_children(root.get("same").unwrap()));
    assert_eq!((field("mode").text(), field("mode").span(), field("mode").note()), ("493", mode.span(), Some(&7_u8)));
    assert_eq!((field("big").text(), field("big").tag()), ("1e+06", Tag::Float));
    assert_eq!(field("quoted").style(), Style::Plain);
    assert!(through_json(&after).unwrap().shares_children(&after));
}

#[test]
fn untagged_text_is_typed_by_its_spelling_and_style() {
    let scalar = |text| Value::untagged(text, Span::NONE);
    let list = Value::list([scalar("0x10"), scalar("1").with_style(Style::SingleQuoted), scalar("")], Span::NONE);
    assert_eq!(printed(&list), "- 16\n- \"1\"\n- null\n");
}

#[test]
fn a_failed_print_appends_nothing() {
    let mut out = "before\n".to_owned();
    let error = print(&resource("a: 1\nb: .nan\n").unwrap(), &mut out).unwrap_err();
    assert_eq!((out.as_str(), error.kind, error.span.start), ("before\n", ErrorKind::Unprintable, 8));
}

#[test]
fn long_keys_need_a_question_mark_and_very_long_ones_fail() {
    let map = |length| resource(&format!("? {}\n: [1]", "k".repeat(length))).unwrap();
    assert!(printed(&map(128)).ends_with("k:\n- 1\n"));
    assert!(printed(&map(1022)).ends_with("k\n: - 1\n"));
    assert_eq!(print(&map(1023), &mut String::new()).unwrap_err().kind, ErrorKind::Unprintable);
}

#[test]
fn keys_whose_order_has_cycles_all_print() {
    let text: String = (0..300).map(|n| format!("k{}{}: 1\n", n * 7 % 300, ["", "a"][n % 2])).collect();
    let root = resource(&text).unwrap();
    assert!(resource(&printed(&root)).unwrap().same_content(&root));
}

#[test]
fn plain_yaml_keeps_order_and_styles() {
    let text = "z: 'a'\nlist:\n- b: [1, {c: d}]\n  e: |\n    f\n- - g\nempty: {}\n";
    assert_eq!(to_yaml(&resource(text).unwrap()), text);
    assert_eq!(to_yaml(&Value::string("yes", Span::NONE)), "\"yes\"\n");
}
