//! Awkward keys and values. None holds a URL, so no tool can be led to a network.

use serde_json::{Value, json};

use super::dice::Dice;
use super::render::verbatim;

const BOOLEANS: &str = "yes no on off y n Y N Yes NO On OFF true false True FALSE tRUE";
const INTEGERS: &str = "0 -0 +1 -17 007 0755 0o17 089 0x1F -0x1f 0b101 1_000 1__0 2147483648 9007199254740993 \
    9223372036854775807 -9223372036854775808 9223372036854775808 18446744073709551615 18446744073709551616 \
    123456789012345678901234567890 1000000 100000000000000000000 1000000000000000000000";
const FLOATS: &str = "1.0 1.10 0.5 .5 5. -0.0 +1.5 1e3 1E3 1e+3 1.5e-7 1e21 1e20 6.02e23 0.000001 0.0000001 1_0.5 \
    3.141592653589793238 1234567.0 123456789.125 1e400 12e03 4e-324";
const TIMES: &str = "2001-12-14 2001-1-2 2001-12-14T21:59:43Z 2001-12-14t21:59:43.10-05:00 2024-02-30 \
    2024-06-01T00:00:00.000Z 2024-06-01T10:00:00+02:00 12:30:45 190:20:30.15 1:2";
const NEAR_MISSES: &str = "1.2.3 0x 1e e3 +.e1 1,000 100m 1Gi 50% v1 _1 0.0.0.0 nULL inf NaN = a:b a#b -a";
const NULLS: &str = "null ~ Null NULL";
const NOT_FINITE: &str = ".inf -.inf .nan .Inf +.INF .NaN";
const TAGGED: &[&str] =
    &["!!str 12", "!!str yes", "!!int \"7\"", "!!float 3", "!!binary aGVsbG8=", "!!null null", "!!bool true", "!own x"];

#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", " ", " leading", "trailing ", "two  spaces", "a: b", "a #b", "key:", "#hash", "- item", "-", "? q", "---", "...",
    "--- x", "*star", "&amp", "!bang", "%cent", "`tick`", "|", ">", "[a, b]", "{a: b}", "{{ .Values.x }}", "a,b", "<<",
    "it's", "'single'", "\"double\"", "back\\slash", "tab\there", "\ttab", "<a href='x'>&</a>", "$(UNSET)", "$$", "${x}",
    "café", "naïve façade", "日本語のテキスト", "Привет", "🙂", "ok 🚀 go", "e\u{301}", "nb\u{a0}sp", "zero\u{200b}width",
    "line\u{2028}sep", "next\u{85}line", "\u{feff}mark", "\u{fffd}", "bell\u{7}", "esc\u{1b}[0m", "cr\rlf", "dos\r\nlines\r\n",
    "\n", "one\n", "one\ntwo", "one\ntwo\n", "one\n\ntwo\n\n", "\nafter blank", "  indented\nnot\n", "space \nbefore break\n",
    "a\n  b\n\tc\n", "ends\nwith space ", "# comment\n---\nkey: value\n", "é\n🙂\n", "{\"json\": [1, 2.0, null]}", "*/5 * * * *",
];
const KEYS: &[&str] = &[
    "a",
    "B",
    "Z",
    "_u",
    "a1",
    "a2",
    "a10",
    "a01",
    "a-b",
    "a_b",
    "a.b",
    "aB",
    "10",
    "9",
    "1a",
    "007",
    "1.5",
    "true",
    "y",
    "no",
    "null",
    "~",
    "two words",
    "é",
    "日本",
    "a/b",
    "a:b",
    "#k",
    "-k",
    "x~y",
    "",
    "name",
    "2001-12-14",
];
const PROSE: &str =
    "the quick cluster rolls out a new revision while old pods drain, slowly: überall 東京 it's \"fine\" #1";

impl Dice {
    /// Text that a YAML 1.1 reader may take for another type when it has no quotes.
    pub(super) fn lookalike(&self) -> &'static str {
        self.word(self.pick(&[BOOLEANS, INTEGERS, INTEGERS, FLOATS, FLOATS, TIMES, NEAR_MISSES, NULLS]))
    }

    pub(super) fn tame_text(&self) -> &'static str {
        self.word("alpha beta gamma info debug east west blue green a/b/c one.two.three")
    }

    /// Any string.
    pub(super) fn text(&self) -> String {
        if !self.awkward() {
            return self.tame_text().to_owned();
        }
        match self.below(20) {
            0..6 => self.lookalike().to_owned(),
            6..14 => self.pick(TEXTS).to_owned(),
            14 => [self.pick(TEXTS), self.pick(TEXTS)].concat(),
            15 => self.word(NOT_FINITE).to_owned(),
            16 => "x".repeat(70 + self.below(70)),
            17 => self.several(3, || self.sentence()).join("\n"),
            18 => self.sentence() + self.pick(TEXTS) + &self.sentence(),
            _ => self.sentence(),
        }
    }

    /// A line that often passes the column at which emitters fold.
    fn sentence(&self) -> String {
        let words = self.pick(&["some plain words that go on and on without any punctuation", PROSE]);
        (0..10 + self.below(25)).map(|_| self.word(words)).collect::<Vec<_>>().join(" ")
    }

    /// A scalar of any type.
    pub(super) fn scalar(&self) -> Value {
        if !self.awkward() {
            return if self.chance(80) { json!(self.text()) } else { json!(self.below(100)) };
        }
        match self.below(400) {
            0 => verbatim(self.word(NOT_FINITE)),
            1..14 => verbatim(self.pick(TAGGED)),
            14..34 => verbatim(""),
            34..240 => verbatim(self.lookalike()),
            _ => json!(self.text()),
        }
    }

    /// A value for a field that should hold a string, and now and then does not.
    pub(super) fn stringish(&self) -> Value {
        if self.chance(20) && self.awkward() { self.scalar() } else { json!(self.text()) }
    }

    pub(super) fn key(&self) -> String {
        match (self.awkward(), self.chance(3)) {
            (false, _) => self.word("mode size color owner level zone limit").to_owned(),
            (true, false) => self.pick(KEYS).to_owned(),
            (true, true) => "long-".repeat(24 + self.below(4)) + "key",
        }
    }

    /// Any value, nested at most `depth` deep.
    pub(super) fn value(&self, depth: usize) -> Value {
        match self.below(if depth == 0 { 5 } else { 10 }) {
            0 if self.awkward() => [json!({}), json!([]), Value::Null][self.below(3)].clone(),
            0..5 => self.scalar(),
            5..7 => json!(self.several(3, || self.value(depth - 1))),
            _ => self.mapping(depth - 1),
        }
    }

    pub(super) fn mapping(&self, depth: usize) -> Value {
        self.several(5, || (self.key(), self.value(depth))).into_iter().collect()
    }

    pub(super) fn label_key(&self) -> &'static str {
        self.word("tier env team release example.com/part-of app.kubernetes.io/version k8 k10")
    }

    /// Labels or annotations as a manifest gives them: always strings.
    pub(super) fn pairs(&self) -> Value {
        self.several(3, || (self.label_key(), self.text())).into_iter().collect()
    }

    /// Labels or annotations as a resource holds them.
    pub(super) fn loose_pairs(&self) -> Value {
        self.several(3, || (self.label_key(), self.stringish())).into_iter().collect()
    }
}
