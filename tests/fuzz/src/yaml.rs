//! The input is a YAML file. What any writer makes of it must read back as the same data.

use compose_yaml::{
    Dialect, Entry, FileId, Shape, Span, Style, Tag, Value, print, read, read_first, reprint, to_json, to_yaml,
};

const FILE: FileId = FileId(0);

pub fn yaml(input: &[u8]) {
    let Ok(text) = compose_yaml::decode(input) else { return };
    _ = compose_yaml::read_strict(&text, FILE);
    for dialect in [Dialect::Resource, Dialect::Manifest] {
        match read(&text, FILE, dialect) {
            Ok(documents) => documents.iter().for_each(|document| check_document(&text, document)),
            Err(error) => check_span(&text, error.span),
        }
    }
    let Ok(root) = read_first(&text, FILE, Dialect::Resource) else { return };
    _ = reprint(&text, &root);
    _ = reprint(&text, &rewritten(&root));
}

fn check_span(text: &str, span: Span) {
    assert!(text.get(span.start as usize..span.end as usize).is_some(), "{span:?} is not a part of the text");
}

fn check_document(text: &str, document: &Value) {
    any_value(document, &|value| {
        check_span(text, value.span());
        false
    });
    _ = compose_yaml::through_json(document);
    let laid_out = to_yaml(document);
    let mut printed = String::new();
    if print(document, &mut printed).is_err() {
        return assert!(printed.is_empty(), "a refusal printed something");
    }
    // kustomize does not read its own output as it was: `<<` loses its quotes.
    if document.as_map().is_none() || any_value(document, &|value| value.text() == "<<") {
        return;
    }
    let data = compose_yaml::reread_as_json(document).expect("what prints has a JSON form");
    let again = read_first(&printed, FILE, Dialect::Manifest).expect(&printed);
    assert_eq!(to_json(&again), to_json(&data), "printed as:\n{printed}");

    let again = read_first(&laid_out, FILE, Dialect::Resource).expect(&laid_out);
    assert!(keeps_strings(document, &again), "laid out as:\n{laid_out}");
}

/// Whether both have one shape, and each string is still that string. Other scalars may be spelt anew.
fn keeps_strings(old: &Value, new: &Value) -> bool {
    match (old.shape(), new.shape()) {
        (Shape::Scalar(_), Shape::Scalar(_)) => old.tag() != Tag::Str || old.same_content(new),
        (Shape::List(old), Shape::List(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| keeps_strings(old, new))
        }
        (Shape::Map(old), Shape::Map(new)) => {
            let keeps =
                |old: &Entry, new: &Entry| keeps_strings(&old.key, &new.key) && keeps_strings(&old.value, &new.value);
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| keeps(old, new))
        }
        _ => false,
    }
}

fn any_value(value: &Value, test: &dyn Fn(&Value) -> bool) -> bool {
    test(value)
        || value.as_list().unwrap_or_default().iter().any(|item| any_value(item, test))
        || value.as_map().unwrap_or_default().iter().any(|it| any_value(&it.key, test) || any_value(&it.value, test))
}

/// The value as replacements might leave it: the first scalar changed, and something added at each level above it.
fn rewritten(value: &Value) -> Value {
    let (mut copy, new) = (value.clone(), Value::string("new", Span::NONE).with_style(Style::SingleQuoted));
    if let Some(items) = copy.list_mut() {
        items.make_mut().iter_mut().take(1).for_each(|item| *item = rewritten(item));
        items.push(new);
    } else if let Some(entries) = copy.map_mut() {
        entries.make_mut().iter_mut().take(1).for_each(|entry| entry.value = rewritten(&entry.value));
        copy.set("added", new);
    } else {
        copy = value.with_text("new", Span::NONE);
    }
    copy
}
