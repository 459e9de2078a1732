//! The fuzz targets of private parsers, which `tests/fuzz` runs. Each panics if a property does not hold.
//!
//! An input's first line is the text to parse, and the rest is what to apply that to.

use compose_yaml::{Dialect, FileId, Span, Value, to_json};

use crate::basics::limits::{COPIED_BYTES, Meter};
use crate::field::{self, FieldOptions, FieldPath};
use crate::kubernetes::patch::{self, JsonPatch, PatchText};
use crate::kubernetes::schema::Schema;
use crate::outside::remote::address;
use crate::text::generated::{self, Kind, Recipe, Source};
use crate::text::image::{self, Matcher, Rewrite};
use crate::text::label_selector::LabelSelector;
use crate::text::pattern::Pattern;
use crate::text::template::Template;

const AT: Span = Span::NONE;

fn halves(input: &[u8]) -> (&str, &str) {
    let text = str::from_utf8(input).unwrap_or_default();
    text.split_once('\n').unwrap_or((text, ""))
}

fn yaml(text: &str) -> Option<Value> {
    compose_yaml::read_first(text, FileId(1), Dialect::Resource).ok()
}

/// A field path, read from and written to a document.
pub fn paths(input: &[u8]) {
    let (text, rest) = halves(input);
    let (path, Some(document)) = (FieldPath::parse(text, AT), yaml(rest)) else { return };
    if let Ok(Some((location, value))) = path.lookup(&field::KeyIndex::default(), &document) {
        assert_eq!(location.get(&document), Some(value));
        assert_eq!(path.locate(&document), Ok(location));
    }
    _ = path.locate(&document);
    _ = field::locate_var(&document, text, AT, &field::KeyIndex::default());
    let (word, plain) = (Value::string("new", AT), FieldOptions::default());
    for (value, options) in [
        (&word, FieldOptions { create: true, ..plain.clone() }),
        (&document, FieldOptions { create: true, ..plain.clone() }),
        (&word, FieldOptions { delimiter: "/".into(), index: 1, ..plain.clone() }),
        (&word, FieldOptions { matching: Pattern::unanchored("a", AT).ok(), ..plain.clone() }),
        (&word, plain.clone()),
    ] {
        let mut result = document.clone();
        let Ok(written) = field::write(&mut result, &path, (value, None), &options, &|_| None) else {
            assert_eq!(result, document, "a fault changed the document");
            continue;
        };
        for location in written.iter().filter(|location| !path.leads_into_text(location)) {
            let field = location.get(&result).expect("a written field exists");
            assert!(!value.is_scalar() || field.text().contains("new"), "{location} was not written");
        }
    }
}

/// A label selector, a regular expression and an image's name.
pub fn selectors(input: &[u8]) {
    let (text, subject) = halves(input);
    if let Ok(selector) = LabelSelector::parse(text, AT) {
        let labels = yaml(subject);
        let padded = LabelSelector::parse(&format!(" {} ", text.replace(',', " , ")), AT).expect("blanks are free");
        assert_eq!(padded.matches(labels.as_ref()), selector.matches(labels.as_ref()));
    }
    // An empty group means nothing, but has the pattern compiled where it would be matched directly.
    if let Ok(pattern) = Pattern::unanchored(text, AT) {
        let matches = pattern.matches(subject);
        assert_eq!(crate::text::pattern::replace(subject, &matches, "x").is_some(), pattern.is_match(subject));
        if let Ok(compiled) = Pattern::unanchored(&format!("(){text}"), AT) {
            assert_eq!(compiled.matches(subject), matches);
        }
    }
    if let Some(literal) = Pattern::anchored(text, AT).ok().filter(|pattern| pattern.literal().is_some()) {
        assert_eq!(literal.is_match(subject), literal.literal() == Some(subject));
    }
    let matcher = Matcher::new(text);
    if matcher.is_match(subject) && matcher.plain_name().is_some() {
        assert!(Matcher::new(&format!("({text})")).is_match(subject));
    }
    let retagged = Rewrite { new_tag: "new".into(), ..Rewrite::default() }.apply(subject);
    assert!(retagged.starts_with(image::split(subject).0) && retagged.ends_with(":new"));
}

/// A template, a string with vars, a remote address, and the sources of a generator. Nothing is fetched.
pub fn texts(input: &[u8]) {
    let (text, rest) = halves(input);
    let escaped = Template::parse(&text.replace('$', "$$"), AT).expect("every dollar is escaped");
    assert_eq!(escaped.render(|_| ""), text);
    if let Ok(template) = Template::parse(text, AT) {
        let names: usize = template.names().map(str::len).sum();
        assert_eq!(template.render(str::to_owned).len(), template.render(|_| "").len() + names);
    }

    let var = yaml(rest);
    let expanded =
        crate::text::expansion::expand(&Value::string(text, AT), &mut |_| var.clone()).expect("it is a string");
    assert!(expanded.is_none() || text.contains('$'));

    if let Some(address) = address::parse(text) {
        assert!(!address.repository.starts_with('-'), "git would take the repository for an option");
        let climb = |depth: usize, part| match part {
            ".." => depth.checked_sub(1),
            _ => Some(depth + usize::from(!matches!(part, "" | "."))),
        };
        assert!(!address.path.starts_with('/') && address.path.split('/').try_fold(0, climb).is_some());
    }
    assert!(crate::outside::program::without_credentials(text).len() <= text.len());

    _ = generated::file_source(text, AT);
    _ = generate(Source::Literal { text: text.to_owned(), span: AT });
    let env = |content: &[u8]| generate(Source::Env { content: content.into(), file: FileId(1), span: AT });
    let clean = env(input);
    if let Some(file) = str::from_utf8(input).ok().filter(|file| !file.contains(['\r', '\u{feff}'])) {
        assert_eq!(env(format!("\u{feff}{}", file.replace('\n', "\r\n")).as_bytes()), clean);
    }
}

fn generate(source: Source) -> Option<String> {
    let (namespace, secret_type, labels, annotations, immutable) = Default::default();
    let (kind, name, sources) = (Kind::ConfigMap, "a".to_owned(), vec![source]);
    let recipe = Recipe { kind, name, namespace, secret_type, labels, annotations, immutable, sources, span: AT };
    to_json(&generated::document(&recipe).ok()?).ok()
}

/// A JSON patch, an override's merge patch, and a strategic merge patch of a Pod's `spec`.
pub fn patches(input: &[u8]) {
    let (text, rest) = halves(input);
    let Some(spec) = yaml(rest) else { return };
    let pod = |spec| {
        let mut pod = yaml("{apiVersion: v1, kind: Pod, metadata: {name: a}}").expect("this is YAML");
        pod.set("spec", spec);
        pod
    };
    let document = pod(spec);
    for text in [text.to_owned(), format!("- {text}")] {
        match JsonPatch::parse(&text, PatchText::File(FileId(2)))
            .map(|patch| patch.apply(&document, &Meter::new(COPIED_BYTES, AT)))
        {
            Ok(Ok(result)) => assert!(result.as_map().is_some()),
            Ok(Err(_)) => {}
            Err(fault) => assert!(text.get(fault.span.start as usize..fault.span.end as usize).is_some()),
        }
    }
    let Some(change) = yaml(text).map(pod) else { return };
    _ = patch::overlay(&document, &change);
    if let Ok(Some(merged)) = patch::merge(Schema::builtin(), &document, &change) {
        assert_eq!(merged.at(&["metadata", "name"]).map(Value::text), Some("a"));
        _ = patch::merge(Schema::builtin(), &merged, &change);
    }
}

#[test]
fn the_properties_hold_for_a_sample_of_each_kind() {
    paths(b"l.[k=a].v.x\nl: [{k: a, v: 'x: a/b'}]");
    selectors(b"a.b\na.b:1");
    texts(b"https://example.test/a/b//$(c)?ref=d\ne=f");
    patches(b"{op: move, from: /spec/a, path: /spec/b}\na: 1");
}
