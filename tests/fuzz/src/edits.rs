//! The input is a manifest, and seeds a few changes to it. Its text must take them, or refuse, and never lose data.

use compose_yaml::{Span, Value, splice};
use fastrand::Rng;

const TEXTS: &[&str] = &["new", "", "yes", "1:2", "a: b", "é #", " x", "a\nb\n", "a\n\n", "\"'\\\t\u{1}", "*a", "[a]"];

pub fn edits(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let Some(mut wanted) = splice::read(text).ok().filter(|root| root.as_map().is_some()) else { return };
    assert_eq!(splice::rewrite(text, &wanted).expect("no change is always possible").text, text);
    let mut rng = Rng::with_seed(input.iter().map(|byte| u64::from(*byte)).sum());
    for _ in 0..3 {
        change(&mut wanted, &mut rng);
        if let Ok(new) = splice::rewrite(text, &wanted) {
            assert!(splice::read(&new.text).expect(&new.text).same_content(&wanted), "became:\n{}", new.text);
        }
    }
}

/// Adds, removes, moves or replaces something in this collection or below it.
fn change(collection: &mut Value, rng: &mut Rng) {
    let children = collection.as_list().map_or_else(|| collection.as_map().map_or(0, <[_]>::len), <[_]>::len);
    let (index, choice) = (rng.usize(..children.max(1)), if children == 0 { 0 } else { rng.u8(..8) });
    let child = match collection.list_mut() {
        Some(items) => match choice {
            0 => return items.push(fresh(rng)),
            1 => return drop(items.remove(index)),
            2 => return items.make_mut().swap(0, index),
            _ => &mut items.make_mut()[index],
        },
        None => match choice {
            0 => return collection.set(TEXTS[rng.usize(..TEXTS.len())], fresh(rng)),
            1 => return drop(collection.map_mut().expect("it has entries").remove(index)),
            _ => &mut collection.map_mut().expect("it has entries").make_mut()[index].value,
        },
    };
    if child.is_scalar() || choice == 3 { *child = fresh(rng) } else { change(child, rng) }
}

fn fresh(rng: &mut Rng) -> Value {
    let mut value = match rng.u8(..4) {
        0 => Value::empty_list(Span::NONE),
        1 => Value::empty_map(Span::NONE),
        _ => return Value::string(TEXTS[rng.usize(..TEXTS.len())], Span::NONE),
    };
    (0..rng.u8(..3)).for_each(|_| change(&mut value, rng));
    value
}
