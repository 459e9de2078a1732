//! The order that go-yaml v2 prints keys in: punctuation, then numbers by value, then letters.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// Whether `a` comes before `b` both in this order and bytewise, which proves a run of keys sorted and distinct.
#[inline]
pub(crate) fn plainly_precedes(a: &str, b: &str) -> bool {
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b) {
        Some((x, y)) => x < y && (x.is_ascii() && y.is_ascii_alphabetic() || precedes(a, b)),
        None => a.len() < b.len(),
    }
}

/// Sorts by key. The order has cycles, such as `2`, `10`, `1a`, on which the standard library's sorts may panic; there
/// kustomize's own result varies from run to run.
pub(super) fn sort<T: Copy>(items: &mut [T], key: impl Fn(&T) -> &str + Copy) {
    if items.len() < 2 {
        return;
    }
    let middle = items.len() / 2;
    sort(&mut items[..middle], key);
    sort(&mut items[middle..], key);
    if precedes(key(&items[middle - 1]), key(&items[middle])) {
        return;
    }
    let (mut from, mut to) = (middle, 0);
    let first_half = items[..middle].to_vec();
    for left in first_half {
        while from < items.len() && precedes(key(&items[from]), key(&left)) {
            items[to] = items[from];
            (from, to) = (from + 1, to + 1);
        }
        items[to] = left;
        to += 1;
    }
}

fn precedes(a: &str, b: &str) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    match (is_letter(x), is_letter(y)) {
        (true, true) => x < y,
        (false, false) => {
            // Zeros that continue a number count; leading zeros do not.
            let continues = (x == '0' || y == '0') && a[..at].chars().rev().take_while(is_digit).any(|c| c != '0');
            (number(&a[at..], continues), x) < (number(&b[at..], continues), y)
        }
        (_, letter_last) => letter_last,
    }
}

/// The value and count of the digits that start `text`. The value wraps, as Go's does.
fn number(text: &str, continues: bool) -> (i64, usize) {
    text.chars().take_while(is_digit).fold((i64::from(continues), 0), |(value, count), digit| {
        (value.wrapping_mul(10).wrapping_add(digit as i64 - '0' as i64), count + 1)
    })
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || !c.is_ascii() && c.general_category_group() == GeneralCategoryGroup::Letter
}

fn is_digit(c: &char) -> bool {
    c.is_ascii_digit() || !c.is_ascii() && c.general_category() == GeneralCategory::DecimalNumber
}
