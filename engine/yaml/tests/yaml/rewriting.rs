//! YAML held in a string, against what kustomize 5.8.1 writes back after a replacement sets `x` to `new`.

use compose_yaml::{Dialect, FileId, Span, Value, read_first, reprint};

#[track_caller]
fn rewrites(text: &str, expected: &str) {
    let mut root = read_first(text, FileId(0), Dialect::Resource).unwrap();
    let new = root.get("x").map_or(Value::untagged("new", Span::NONE), |old| old.with_text("new", Span::NONE));
    root.set("x", new);
    assert_eq!(reprint(text, &root).unwrap().trim(), expected);
}

#[test]
fn order_and_styles_stay_but_indentation_does_not() {
    rewrites(
        "z:\n    - 'a'\n    - {b: [1,2]}\n\nx: \"old\"\na: |\n      text\n",
        "z:\n- 'a'\n- {b: [1, 2]}\nx: \"new\"\na: |\n  text",
    );
    rewrites("x: 1\nb:\n", "x: !!int new\nb:");
    rewrites("b: 1\n", "b: 1\nx: new");
}

#[test]
fn anchors_aliases_and_tags_stay() {
    rewrites(
        "a: &a\n  b: !t 1\nc:\n  <<: *a\nx: &x old\nd: *x\n",
        "a: &a\n  b: !t 1\nc:\n  !!merge <<: *a\nx: &x new\nd: *x",
    );
}

#[test]
fn comments_stay_where_go_yaml_puts_them() {
    rewrites(
        "# file\n\n# head\nx: old   # line\n# foot\n\nb: 1\n\n# end\n",
        "# file\n\n# head\nx: new # line\n# foot\n\nb: 1\n\n# end",
    );
    rewrites(
        "x: old\na: # key\n  # item\n  - b: | # block\n      c\n    # inner\n# outer\nd: 1\n",
        "x: new\na: # key\n# item\n- b: | # block\n    c\n  # inner\n# outer\nd: 1",
    );
    rewrites("x: old\na: [\n  b, # one\n  c,\n] # all\n", "x: new\na: [b, # one\n  c] # all");
    rewrites("# a\n---\nx: old\n---\nb: 1\n", "# a\nx: new");
    rewrites("x: old\r\n# a\r\n# b\r\nc: 1\r\n", "x: new\n# a\n\n# b\nc: 1");
}
