//! Reading and printing against output recorded from kustomize 5.8.1, with each input as the last field of a resource.

use compose_yaml::{Error, ErrorKind, print, through_json};

use crate::{printed, resource};

fn build(text: &str) -> Result<String, Error> {
    let mut out = String::new();
    print(&resource(text)?, &mut out).map(|()| out)
}

#[track_caller]
fn prints(text: &str, expected: &str) {
    assert_eq!(build(text).as_deref(), Ok(expected));
}

/// What is printed after a JSON patch that changes nothing.
#[track_caller]
fn prints_after_json(text: &str, expected: &str) {
    assert_eq!(printed(&through_json(&resource(text).unwrap()).unwrap()), expected);
}

/// What is printed when a replacement writes `new` to `s`; `None` if kustomize fails.
#[track_caller]
fn replaced(text: &str, new: &str, expected: Option<&str>) {
    let mut root = resource(text).unwrap();
    let target = root.get_mut("s").unwrap();
    *target = target.with_text(new, target.span());
    let mut out = String::new();
    assert_eq!(print(&root, &mut out).ok().map(|()| out).as_deref(), expected);
}

#[test]
fn numbers_take_their_json_form() {
    prints(
        "s: [0755, 0o17, 0x1F, 0b11, 1_000, +1, 089, 0b-1]\n",
        "s:\n- 493\n- 15\n- 31\n- 3\n- 1000\n- 1\n- 89\n- -1\n",
    );
    prints(
        "s: [1.0, 1e3, -0.0, .5, 1e-7, 0.00001, 1234567.5, 1e20, 1e21]\n",
        "s:\n- 1\n- 1000\n- 0\n- 0.5\n- 1e-07\n- 1e-05\n- 1.2345675e+06\n- 1e+20\n- 1e+21\n",
    );
    prints(
        "s: [18446744073709551615, 18446744073709551616, -9223372036854775809, 1e999]\n",
        "s:\n- 18446744073709551615\n- 1.8446744073709552e+19\n- -9.223372036854776e+18\n- 1e999\n",
    );
}

#[test]
fn timestamps_become_strings() {
    prints("s: 2001-2-3\n", "s: \"2001-02-03T00:00:00Z\"\n");
    prints("s: 2001-02-03t04:05:06.70+00:00\n", "s: \"2001-02-03T04:05:06.7Z\"\n");
    prints("s: 2001-02-03  4:5:6\n", "s: \"2001-02-03T04:05:06Z\"\n");
    prints("s: 2001-02-30\n", "s: 2001-02-30\n");
}

#[test]
fn braces_turn_empty_nulls_and_times_into_strings() {
    prints("s: {a: , b, c: ~}\nt:\n", "s:\n  a: \"\"\n  b: \"\"\n  c: null\nt: null\n");
    prints("s: [2001-02-03, 2001-02-03 4:5:6]\n", "s:\n- \"2001-02-03T00:00:00Z\"\n- \"2001-02-03 4:5:6\"\n");
}

#[test]
fn strings_are_quoted_only_where_needed() {
    prints(
        "s: [yes, \"1\", 1:30, \"\", \"~\", 'a', \"a: b\", \"a:b\", \"a #b\", \"-a\", \"- a\", \" a\", \"---\", <<]\n",
        "s:\n- \"yes\"\n- \"1\"\n- \"1:30\"\n- \"\"\n- \"~\"\n- a\n- 'a: b'\n- a:b\n- 'a #b'\n- -a\n- '- a'\n- ' a'\n- '---'\n- <<\n",
    );
    prints(
        "s: [\"it's\", \"'a\", \"a\\tb\", \"\\e\", é日本, \"\\U0001F600\", \"\\uFEFFa\"]\n",
        "s:\n- it's\n- '''a'\n- \"a\\tb\"\n- \"\\e\"\n- é日本\n- \"\\U0001F600\"\n- \"\\uFEFF\\x61\"\n",
    );
}

#[test]
fn long_lines_fold_at_the_first_space_past_eighty_columns() {
    prints(
        "s: one two three four five six seven eight nine ten eleven twelve thirteen  fourteen fifteen sixteen\n",
        "s: one two three four five six seven eight nine ten eleven twelve thirteen  fourteen\n  fifteen sixteen\n",
    );
    prints(
        "s: \"# one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen\"\n",
        "s: '# one two three four five six seven eight nine ten eleven twelve thirteen fourteen\n  fifteen'\n",
    );
    prints(
        "s: \"\\tone two three four five six seven eight nine ten eleven twelve thirteen fourteen  fifteen\"\n",
        "s: \"\\tone two three four five six seven eight nine ten eleven twelve thirteen fourteen\n  \\ fifteen\"\n",
    );
    prints(
        "sé: éone two three four five six seven eight nine ten eleven twelve thirteen four a b c d\n",
        "sé: éone two three four five six seven eight nine ten eleven twelve thirteen four\n  a b c d\n",
    );
}

#[test]
fn text_with_line_feeds_becomes_a_block_where_it_can() {
    prints(
        "s: [\"a\\nb\", \"a\\n\", \"a\\n\\n\", \"\\n\", \" a\\nb\", \"a \\nb\", \"a\\n\\tb\"]\n",
        "s:\n- |-\n  a\n  b\n- |\n  a\n- |+\n  a\n\n- |2+\n\n- |2-\n   a\n  b\n- \"a \\nb\"\n- \"a\\n\\tb\"\n",
    );
    prints("s: \"a\\Lb\"\nt: \"a \\N b\"\n", "s: 'a\u{2028}  b'\nt: a b\n");
}

#[test]
fn folded_blocks_gain_the_line_feeds_that_go_yaml_adds() {
    prints("s: >\n  a\n  b\n\n  c\n", "s: |\n  a b\n  c\n");
    prints("s: >\n  a\n   b\n  c\n", "s: |\n  a\n\n   b\n  c\n");
    prints("s: >+\n  a\n\n", "s: |+\n  a\n\n\n");
    prints("s: >2\n   a\n  b\n\n  c\n", "s: |2\n   a\n  b c\n");
}

#[test]
fn a_final_comment_adds_a_line_to_a_block_that_keeps_its_own() {
    prints("s: |+\n  a\n\n# c\n", "s: |+\n  a\n\n\n");
    prints("s: |+\n  a\n# c\n", "s: |\n  a\n");
    prints("s: |+\n  a\n\n# c\nt: 1\n", "s: |+\n  a\n\nt: 1\n");
}

#[test]
fn keys_sort_with_numbers_by_value_and_letters_last() {
    prints(
        "s: {a10: 1, a2: 1, a02: 1, aB: 1, a_: 1, a: 1, é: 1, ×: 1, \"1\": 1}\n",
        "s:\n  ×: 1\n  \"1\": 1\n  a: 1\n  a_: 1\n  a2: 1\n  a02: 1\n  a10: 1\n  aB: 1\n  é: 1\n",
    );
}

#[test]
fn awkward_keys_are_quoted_or_written_out() {
    prints(
        "s: {\"\": 1, \"y\": 1, \"a\\nb\": [1, 2]}\n",
        "s:\n  \"\": 1\n  ? |-\n    a\n    b\n  : - 1\n    - 2\n  \"y\": 1\n",
    );
    prints("s: {? : 1}\n", "s:\n  \"\": 1\n");
    prints("s: {\"<<\": {a: 1}}\n", "s: {}\n");
}

#[test]
fn tags_decide_the_type() {
    prints(
        "s: [!!str 1, !!int '1', !!float 1, !vault 1, ! 1, !!binary aGn/]\n",
        "s:\n- \"1\"\n- 1\n- 1\n- \"1\"\n- 1\n- hi\u{FFFD}\n",
    );
}

#[test]
fn own_keys_beat_merged_ones_and_earlier_sources_beat_later() {
    prints(
        "s: [&a {a: 1, b: 1}, &b {b: 2, c: 2}, {a: 3, <<: [*a, *b]}]\n",
        "s:\n- a: 1\n  b: 1\n- b: 2\n  c: 2\n- a: 3\n  b: 1\n  c: 2\n",
    );
}

#[test]
fn go_yaml_is_laxer_than_the_standard() {
    prints("s:\n  a: [\nb,\n]\n", "s:\n  a:\n  - b\n");
    prints("s:\n  a: \"b\nc\"\n", "s:\n  a: b c\n");
    prints("s:\t1\t# c\nt: \"a\"# c\n", "s: 1\nt: a\n");
    prints("s:\n|\n a\n", "s: |\n  a\n");
    prints("s: 1\n# c\n\t# d\n", "s: 1\n");
    prints("s: {a:1, \"b\":2}\n", "s:\n  a:1: \"\"\n  b: 2\n");
    prints("s: 1\n...\nt: [\n", "s: 1\n");
}

#[test]
fn line_ends_make_no_difference() {
    prints("s: |\r\n  a\r\n\r\n  b\r\nt: a\r\n  b\r\n", "s: |\n  a\n\n  b\nt: a b\n");
    prints("s: |\n  a", "s: a\n");
    prints("s: a\rt: b\r", "s: a\nt: b\n");
}

#[test]
fn malformed_text_is_refused() {
    for text in [
        "s: a: b\n",
        "s: - a\n",
        "s:\n\ta: b\n",
        "s:\n-\ta\n",
        "s: a\nb\n",
        "s:\n    a: 1\n  b: 2\n",
        "s: [a\n",
        "s: [a,,]\n",
        "s: [a?b]\n",
        "s: [?]\n",
        "s: {a\n: b}\n",
        "s: \"a\n",
        "s: \"\\/\"\n",
        "s: \"\\uD83D\"\n",
        "s: |a\n",
        "s: *a\n",
        "s: @a\n",
        "s: a\u{1}\n",
        "s: {<<: 1}\n",
        "s: [&a [{}], {<<: *a}]\n",
        "s: {<<: {}, <<: {}}\n",
        "s: 1\n--- a\n",
        "s: 1\n%a\n",
    ] {
        assert_eq!(build(text).map_err(|error| error.kind), Err(ErrorKind::Syntax), "{text:?}");
    }
}

#[test]
fn values_without_a_json_form_are_refused() {
    for text in [
        "s: .inf\n",
        "s: {1: a}\n",
        "s: {~: a}\n",
        "s: {[a]: b}\n",
        "s: {a: 1, a: 1}\n",
        "s: !!int a\n",
        "s: !!binary a\n",
        "s: \"\\x7F\"\n",
        "s: |2\n  \ta\n",
    ] {
        assert_eq!(build(text).map_err(|error| error.kind), Err(ErrorKind::Unprintable), "{text:?}");
    }
}

#[test]
fn a_json_patch_rounds_integers_and_settles_folded_blocks() {
    prints_after_json("s: [9007199254740993, 1000000, 0755]\n", "s:\n- 9007199254740992\n- 1000000\n- 493\n");
    prints_after_json("s: >\n  a\n   b\n", "s: |\n  a\n\n   b\n");
    prints_after_json("s: {a: }\n", "s:\n  a: \"\"\n");
}

#[test]
fn replaced_text_keeps_the_type_of_its_field() {
    replaced("s: a", "123", Some("s: \"123\"\n"));
    replaced("s: 1", "0x10", Some("s: 16\n"));
    replaced("s: 1", "a", None);
    replaced("s: 1", "1.5", None);
    replaced("s: 1.5", "2", Some("s: 2\n"));
    replaced("s: true", "yes", None);
    replaced("s: null", "a", None);
    replaced("s: 2001-02-03", "a", None);
    replaced("s: a", "b\nc", Some("s: |-\n  b\n  c\n"));
}
