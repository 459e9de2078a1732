//! Seeded random trees and texts: writers and reader agree with each other, and with a general YAML parser.

use std::sync::Arc;

use compose_yaml::{
    Beside, Dialect, Entry, FileId, Placeholders, Shape, Source, Span, Style, Tag, Value, print, print_halves,
    print_with, read, read_first, read_range, reads_as_another_type, reprint, through_json, to_yaml,
};
use fastrand::Rng;
use saphyr_parser::{Event, Parser};

use crate::{FILE, printed, resource};

/// `PROPERTY_SEEDS=50000` searches further.
#[expect(clippy::disallowed_methods, reason = "this is a setting of the tests")]
fn rounds() -> u64 {
    std::env::var("PROPERTY_SEEDS").map_or(2000, |count| count.parse().expect("PROPERTY_SEEDS is a number"))
}

const WORDS: &[&str] = &[
    "a",
    "word",
    "a-rather-long-word",
    " ",
    " ",
    " ",
    "\n",
    "\n",
    ": ",
    " #",
    "- ",
    "'",
    "\"",
    "\\",
    "é",
    "😀",
    "1",
    "yes",
    "null",
    "0755",
    "1e3",
    "2001-02-03",
    "a\tb",
    "~",
    "[",
    "}",
    ",",
    "&",
    "*",
    "!",
    "|",
    ">",
    "%",
    "?",
    "---",
    "\r",
];

const TOKENS: &[&str] = &[
    "\n", "\n  ", " ", "\t", "\r\n", "- ", "? ", ": ", "[", "]", "{", "}", ",", "'", "\"", "\\", "&a ", "*a", "!t ",
    "!", " # c", "\n# c\n", "|", ">+", "<<: ", "\n---\n", "\n...", "\n%", "é", "\u{85}", "\u{2028}", "\u{FEFF}",
];

fn string(rng: &mut Rng) -> Value {
    let length = rng.choice([0, 1, 2, 4, 30]).unwrap();
    let text: String = (0..length).map(|_| *rng.choice(WORDS).unwrap()).collect();
    let styles = [Style::Plain, Style::SingleQuoted, Style::DoubleQuoted, Style::Literal];
    Value::string(text, Span::NONE).with_style(rng.choice(styles).unwrap())
}

/// Mostly a string, and otherwise a scalar of another type, spelt as it is printed.
fn scalar(rng: &mut Rng) -> Value {
    let text = match rng.u8(..12) {
        0 => rng.i64(..).to_string(),
        1 => format!("{}.5", rng.i16(..)),
        2 => rng.choice(["true", "false", "null"]).unwrap().to_owned(),
        _ => return string(rng),
    };
    Value::untagged(text, Span::NONE)
}

fn collection(rng: &mut Rng, depth: usize) -> Value {
    let child = |rng: &mut Rng| if depth > 0 && rng.bool() { collection(rng, depth - 1) } else { scalar(rng) };
    let mut entries: Vec<_> = (0..rng.usize(..4)).map(|_| Entry { key: string(rng), value: child(rng) }).collect();
    entries.sort_by(|a, b| a.name().cmp(b.name()));
    entries.dedup_by(|a, b| a.name() == b.name());
    let value = match rng.bool() {
        true => Value::map(entries, Span::NONE),
        false => Value::list(entries.into_iter().map(|entry| entry.value).collect::<Vec<_>>(), Span::NONE),
    };
    value.with_style(if rng.usize(..5) == 0 { Style::Flow } else { Style::Plain })
}

/// Scalars' text and collections' bounds, in document order.
fn flatten(value: &Value, out: &mut Vec<String>) {
    let (open, children): (_, Vec<_>) = match value.shape() {
        Shape::Scalar(text) => return out.push(format!("={text}")),
        Shape::List(items) => ("list", items.iter().collect()),
        Shape::Map(entries) => ("map", entries.iter().flat_map(|entry| [&entry.key, &entry.value]).collect()),
    };
    out.push(open.to_owned());
    children.into_iter().for_each(|child| flatten(child, out));
    out.push("end".to_owned());
}

#[track_caller]
fn agrees_with_saphyr(text: &str) {
    let events = Parser::new_from_str(text).filter_map(|event| match event.expect(text).0 {
        Event::Scalar(text, ..) => Some(format!("={text}")),
        Event::SequenceStart(..) => Some("list".to_owned()),
        Event::MappingStart(..) => Some("map".to_owned()),
        Event::SequenceEnd | Event::MappingEnd => Some("end".to_owned()),
        _ => None,
    });
    let mut ours = Vec::new();
    read(text, FILE, Dialect::Resource).expect(text).iter().for_each(|document| flatten(document, &mut ours));
    assert_eq!(ours, events.collect::<Vec<_>>(), "{text}");
}

#[test]
fn what_is_written_reads_back_the_same_here_and_in_saphyr() {
    for seed in 0..rounds() {
        let tree = collection(&mut Rng::with_seed(seed), 3);
        for text in [printed(&tree), to_yaml(&tree)] {
            for dialect in [Dialect::Resource, Dialect::Manifest] {
                assert!(read_first(&text, FILE, dialect).expect(&text).same_content(&tree), "seed {seed}:\n{text}");
            }
            assert!(resource(&text.replace('\n', "\r\n")).unwrap().same_content(&tree), "seed {seed}:\n{text}");
            agrees_with_saphyr(&text);
        }
    }
}

#[test]
fn forms_that_no_writer_here_uses_read_as_in_saphyr() {
    agrees_with_saphyr("a: >\n  b\n  c\n\n  d\n    e\n  f\n\ng: >+\n  h\n\ni: |1-\n  j\n# k\n");
    agrees_with_saphyr("a:\n    b\n\n    c # d\ne:\n  -   f:   g\n      h: !t &i j\n  -\n    k\n---\nl\n");
    agrees_with_saphyr("? - a\n  - b\n: - c\n[d, e]: {? f : g, \"h\":i}\nj: [k: l, m\n  n, ]\n");
    agrees_with_saphyr("- \"a \\\n  b\\x41\\u00e9\n\n  c\"\n- 'd''\n  e'\n");
}

#[test]
fn damaged_text_gives_a_value_or_an_error_within_the_text() {
    for seed in 0..rounds() * 5 {
        let mut rng = Rng::with_seed(seed);
        let mut text = to_yaml(&collection(&mut rng, 1));
        for _ in 0..rng.usize(1..5) {
            let at = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.ceil_char_boundary(at + rng.choice([0, 0, 2, 1000]).unwrap());
            text.replace_range(at..end, rng.choice(TOKENS).unwrap());
        }
        for dialect in [Dialect::Resource, Dialect::Manifest] {
            let outcome = read_first(&text, FileId(0), dialect).and_then(|root| {
                reprint(&text, &root)?;
                print(&root, &mut String::new()).map(|()| root.span())
            });
            let span = outcome.unwrap_or_else(|error| error.span);
            assert!(text.get(span.start as usize..span.end as usize).is_some(), "seed {seed}: {text:?}");
        }
    }
}

/// Lines that nest at random, as a document of some size. Some are text in a block that looks like more of it.
fn outline(rng: &mut Rng, indent: usize, depth: usize, out: &mut String) {
    for key in 0..rng.usize(1..6) {
        *out += &format!("{:indent$}{}{key}:", "", rng.lowercase());
        match rng.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => *out += &format!(" {}\n", to_yaml(&scalar(rng).with_style(Style::DoubleQuoted)).replace('\n', " ")),
            1 => *out += &format!(" {} # note\n", "some words ".repeat(rng.usize(1..20))),
            2 => *out += [" {a: [b]}\n", "\n", " 1\n"][rng.usize(..3)],
            3 => *out += &format!(" text\n{:indent$} more\n", ""),
            form => {
                *out += if form == 4 { " |\n" } else { "\n" };
                let start = out.len();
                outline(rng, indent + 2, depth - 1, out);
                if form < 7 && form != 4 {
                    out.replace_range(start + indent..start + indent + 1, "-");
                }
            }
        }
    }
}

fn beside(own: &mut dyn FnMut(), offered: &(dyn Fn() + Sync)) {
    std::thread::scope(|scope| {
        scope.spawn(offered);
        own();
    })
}

fn read_source(text: &str, beside: Option<Beside>) -> Result<Value, compose_yaml::Error> {
    Source::new(&Arc::new(compose_yaml::Content::new(text)), FILE).unwrap().read(0..text.len(), beside)
}

#[test]
fn two_threads_read_and_print_what_one_does() {
    let mut printable = 0;
    for seed in 0..rounds() {
        let (mut rng, mut text) = (Rng::with_seed(seed), String::new());
        outline(&mut rng, 0, 5, &mut text);
        for _ in 0..rng.choice([0, 0, 1, 3]).unwrap() {
            let at = text.floor_char_boundary(rng.usize(..=text.len()));
            text.insert_str(at, rng.choice([TOKENS, &["\r", " # {\"a\": 1}"]].concat()).unwrap());
        }
        let alone = read_range(&text, 0..text.len(), FILE, Dialect::Resource).map(|mut all| all.remove(0));
        let halves = read_source(&text, Some(&beside));
        assert_eq!(format!("{halves:?}"), format!("{alone:?}"), "seed {seed}:\n{text}");
        let Ok(document) = alone else { continue };
        let (mut alone, mut halves) = (String::new(), String::new());
        let outcome = print_halves(&document, Placeholders::Ignored, &mut halves, &beside);
        assert_eq!((outcome, &halves), (print(&document, &mut alone), &alone), "seed {seed}:\n{text}");
        printable += u64::from(alone.len() > 2000);
    }
    assert!(printable > rounds() / 5, "only {printable} large documents were printed");
}

/// A tree like a schema: its keys are mostly words, and its scalars mostly harmless.
fn schema(rng: &mut Rng, depth: usize) -> Value {
    const KEYS: &str = "type items properties a a1 a02 a10 A x-k8s.io/key description enum format required name";
    const ODD: &str = "y On null true 1 1000000 0x1F 1.50 1e3 ${A} $ref a:b 1:30 << = 2001-02-03 é 0o+7";
    const GAPS: [&str; 12] = [": ", ":", "\n", "\n\n", "\n  ", "  ", " \n", " #", "#", " - ", " é ", "\t"];
    let pick = |rng: &mut Rng, words: &'static str| rng.choice(Vec::from_iter(words.split(' '))).unwrap();
    let child = |rng: &mut Rng| match rng.u8(..if depth == 0 { 30 } else { 60 }) {
        0 => scalar(rng),
        1 => Value::untagged(pick(rng, ODD), Span::NONE),
        2 => Value::string(pick(rng, ODD), Span::NONE),
        3 => rng.choice([Value::empty_map(Span::NONE), Value::empty_list(Span::NONE)]).unwrap(),
        4..14 => {
            let gap = |rng: &mut Rng| rng.choice([" "; 30].into_iter().chain(GAPS).collect::<Vec<_>>()).unwrap();
            let words = (0..rng.usize(..20)).map(|_| [pick(rng, KEYS), gap(rng)].concat());
            Value::string(words.collect::<String>() + rng.choice(["end", "end", "end\n", ""]).unwrap(), Span::NONE)
        }
        14..30 => Value::string(pick(rng, KEYS), Span::NONE),
        _ => schema(rng, depth - 1),
    };
    let field = |rng: &mut Rng| {
        let keys = if rng.u8(..60) == 0 { ODD } else { KEYS };
        Entry::new(pick(rng, keys), child(rng))
    };
    let mut entries: Vec<Entry> = (0..rng.usize(1..6)).map(|_| field(rng)).filter(|it| it.name() != "<<").collect();
    entries.sort_by(|a, b| a.name().cmp(b.name()));
    entries.dedup_by(|a, b| a.name() == b.name());
    match rng.u8(..5) {
        0 => Value::list(entries.into_iter().map(|entry| entry.value).collect::<Vec<_>>(), Span::NONE),
        _ => Value::map(entries, Span::NONE),
    }
}

/// Changes a line as an author might, or damages it.
fn disturb(rng: &mut Rng, text: &mut String) {
    let at = text.floor_char_boundary(rng.usize(..text.len()));
    let start = text[..at].rfind('\n').map_or(0, |found| found + 1);
    let end = text[at..].find('\n').map_or(text.len(), |found| at + found + 1);
    let line = text[start..end].to_owned();
    let indented = |text: &str| line[..line.len() - line.trim_start().len()].to_owned() + text;
    let new = match rng.u8(..11) {
        // The line is folded a word early, or a word late.
        9 => line.rsplit_once(' ').map_or(line.clone(), |(rest, word)| format!("{rest}\n{}", indented(word))),
        10 => {
            let joined = text[end..].len() - text[end..].trim_start().len();
            return text.replace_range(end - usize::from(line.ends_with('\n'))..end + joined, " ");
        }
        0 => line.repeat(2),
        1 => format!("  {line}"),
        2 => line.replacen("  ", "", 1),
        3 => line.replace('\n', rng.choice([" \n", "\n\n", "\r\n", " # note\n", " ", ""]).unwrap()),
        4 => indented(rng.choice(["# note\n", "# {\"a\": 1}\n", "z:\n", "a: b\n", "- a\n", "\t\n"]).unwrap()) + &line,
        5 => line.replacen(": ", rng.choice([":  ", ": &a ", ": *a ", ": !!str ", ":"]).unwrap(), 1),
        6 => line.replacen("|-", rng.choice(["|", "|+", ">-", "|2-"]).unwrap(), 1),
        _ => return text.insert_str(at, rng.choice(TOKENS).unwrap()),
    };
    text.replace_range(start..end, &new);
}

/// How many bytes are still text. Each such map must keep the promise of [`Value::unread_text`].
fn unread_bytes(value: &Value) -> usize {
    if let Some(text) = value.unread_text() {
        for word in ["a", "a", "never written", "a"] {
            assert_eq!(value.is_unread_without(word), !text.contains(word));
        }
        value.map_scalars(&mut |scalar| {
            let is_bare = (scalar.tag(), scalar.style()) == (Tag::Str, Style::Plain);
            assert!(!(is_bare && reads_as_another_type(scalar.text())), "{text}");
            assert!(!(scalar.is_null() && scalar.text().is_empty()), "{text}");
            None
        });
        return text.len();
    }
    let fields = value.as_map().unwrap_or_default().iter().map(|entry| &entry.value);
    fields.chain(value.as_list().unwrap_or_default()).map(unread_bytes).sum()
}

#[test]
fn maps_that_are_left_as_text_read_and_print_as_any_others() {
    let results = |document: &Value| {
        let moved = Value::list([document.clone()], Span::NONE);
        let in_braces = document.clone().with_style(Style::Flow);
        let printed = [document, &moved, &in_braces].map(|document| {
            [Placeholders::Ignored, Placeholders::KeptQuoted].map(|placeholders| {
                let mut out = String::new();
                (print_with(document, placeholders, &mut out), out)
            })
        });
        format!("{printed:?} {:?} {:?} {document:?}", through_json(document), through_json(&in_braces))
    };
    let (mut all, mut unread) = (0, 0);
    for seed in 0..rounds() {
        let mut rng = Rng::with_seed(seed);
        let mut text = printed(&Value::map([Entry::new("spec", schema(&mut rng, 6))], Span::NONE));
        (0..rng.choice([0, 1, 1, 2, 6]).unwrap()).for_each(|_| disturb(&mut rng, &mut text));
        let whole = read_range(&text, 0..text.len(), FILE, Dialect::Resource).map(|mut all| results(&all.remove(0)));
        for beside in [None, Some(&beside as Beside)] {
            let skimmed = read_source(&text, beside);
            assert_eq!(skimmed.as_ref().map(results), whole.as_ref().cloned(), "seed {seed}:\n{text}");
            (all, unread) = (all + text.len(), unread + skimmed.map_or(0, |it| unread_bytes(&it)));
        }
    }
    assert!(unread > all / 10, "only {unread} of {all} bytes were left as text");
}
