//! Prints the later half of a large resource while another thread prints the earlier.

use std::collections::HashMap;
use std::ops::{Deref, Range};
use std::sync::LazyLock;

use super::datum::Within;
use super::print::{Placeholders, Printer};
use super::text::Lines;
use crate::{Beside, Entry, Error, Shape, Value};

/// A collection that was read from fewer bytes than this is left to the first thread.
const SMALL: usize = 512;

/// However long its text is, a document with so few values is mostly copied, which a second thread would only do again.
const FEW_VALUES: usize = if cfg!(debug_assertions) { 16 } else { 4096 };

/// A collection by its address, with the column at which it starts and what surrounds it.
type Place = (usize, usize, Within);

pub(super) struct Ahead<'a> {
    /// The position of each part that the other thread prints.
    places: HashMap<Place, usize>,
    printed: &'a dyn Deref<Target = Printed>,
}

/// The text, and the range in it of each part with the length of its last line. The parts end before one that fails.
type Printed = (String, Vec<(Range<usize>, usize)>);

/// As [`print_with`](super::print_with), on two threads.
pub fn print_halves(value: &Value, placeholders: Placeholders, out: &mut String, beside: Beside) -> Result<(), Error> {
    if count_down(value, &mut { FEW_VALUES }).is_some() {
        return super::print_with(value, placeholders, out);
    }
    let parts = later_half(value);
    let later = LazyLock::new(|| {
        let (mut text, mut ranges) = (String::with_capacity(size(value) * 3 / 4), Vec::new());
        let mut printer = Printer { lines: Lines::new(&mut text), placeholders, ahead: None };
        for &(part, indent, within) in &parts {
            printer.lines.new_line(indent);
            let start = printer.lines.out.len();
            if printer.node(part, indent, within).is_err() {
                break;
            }
            ranges.push((start..printer.lines.out.len(), printer.lines.current().len()));
        }
        (text, ranges)
    });
    let places = parts.iter().map(|&(part, indent, within)| place(part, indent, within)).zip(0..).collect();
    let (ahead, mut result) = (Ahead { places, printed: &later }, Ok(()));
    let mut first = || result = Printer { lines: Lines::new(out), placeholders, ahead: Some(&ahead) }.document(value);
    beside(&mut first, &|| _ = LazyLock::force(&later));
    result
}

impl Ahead<'_> {
    /// Adds a collection that starts at column `indent`, if the other thread has printed it.
    pub fn add(&self, value: &Value, indent: usize, within: Within, lines: &mut Lines) -> Option<()> {
        let position = (size(value) >= SMALL).then(|| self.places.get(&place(value, indent, within)))??;
        let (text, ranges) = &**self.printed;
        let (range, last_line) = ranges.get(*position)?;
        lines.paste(&text[range.clone()], *last_line);
        Some(())
    }
}

fn place(value: &Value, indent: usize, within: Within) -> Place {
    (std::ptr::from_ref(value).addr(), indent, within)
}

/// Takes the number of values to print from `left`, or fails if there are more.
fn count_down(value: &Value, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(1)?;
    match (!value.is_unread()).then(|| value.shape()) {
        Some(Shape::List(items)) => items.iter().try_for_each(|item| count_down(item, left)),
        Some(Shape::Map(entries)) => entries.iter().try_for_each(|entry| count_down(&entry.value, left)),
        Some(Shape::Scalar(_)) | None => Some(()),
    }
}

/// How many bytes a collection was read from, unless it is empty or is still text.
fn size(value: &Value) -> usize {
    let span = value.span();
    if value.is_scalar() || value.is_unread() || value.holds_nothing() {
        0
    } else {
        span.end.saturating_sub(span.start) as usize
    }
}

/// Collections that make up about half of a document, from the last that is printed backwards.
fn later_half(document: &Value) -> Vec<(&Value, usize, Within)> {
    let (mut parts, mut wanted) = (Vec::new(), size(document) / 2);
    let mut straddling = Some((document, 0, Within::Nothing));
    while let Some((value, indent, within)) = straddling.take() {
        let children: Vec<(&Value, usize)> = match value.shape() {
            Shape::Scalar(_) => Vec::new(),
            Shape::List(items) => items.iter().map(|item| (item, indent + 2)).collect(),
            Shape::Map(entries) => {
                let mut fields: Vec<&Entry> = entries.iter().collect();
                fields.sort_by_key(|entry| entry.name());
                let column = |value: &Value| if value.as_list().is_some() { indent } else { indent + 2 };
                fields.into_iter().map(|entry| (&entry.value, column(&entry.value))).collect()
            }
        };
        for (child, indent) in children.into_iter().rev().filter(|(child, _)| size(child) >= SMALL) {
            let part = (child, indent, within.enter(value));
            let Some(rest) = wanted.checked_sub(size(child)) else {
                straddling = Some(part);
                break;
            };
            wanted = rest;
            parts.push(part);
        }
    }
    parts
}
