//! A resource as `kustomize build` prints it.

use std::fmt::Write;

use super::ahead::Ahead;
use super::analysis::{Analysis, Position, Version};
use super::datum::{Datum, Within, check_comment, datum, key_name, sort_distinct, unprintable};
use super::json::write_json_string;
use super::order;
use super::reread::reread_string;
use super::text::{Lines, UNLIMITED};
use crate::resolve::parse_int;
use crate::{Entry, Error, ErrorKind, Shape, Style, Value, number, placeholder, word};

pub(crate) const WIDTH: usize = 80;

/// How many bytes may be printed.
pub const MAX_PRINTED: usize = 256 << 20;

/// How long a scalar may be in a map that is printed by copying its text. At any depth, one of this length takes less than
/// half of [`MAX_PRINTED`].
pub(crate) const MAX_COPIED_SCALAR: usize = 64 << 10;

/// How many characters a key may take in JSON, quotes included, for go-yaml v2 to read it.
const MAX_JSON_KEY: usize = 1024;

/// How a quoted line of text that holds `${NAME}` is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholders {
    /// As any other string, and so mostly without quotes.
    Ignored,
    /// In double quotes, and on one line.
    KeptQuoted,
}

/// Appends the bytes that `kustomize build` prints for one resource, ending in a line feed. An error appends nothing.
pub fn print(value: &Value, out: &mut String) -> Result<(), Error> {
    print_with(value, Placeholders::Ignored, out)
}

/// [`print()`], with a choice that kustomize does not have.
pub fn print_with(value: &Value, placeholders: Placeholders, out: &mut String) -> Result<(), Error> {
    Printer { lines: Lines::new(out), placeholders, ahead: None }.document(value)
}

/// Replaces `out` with the lines of a scalar that follows `before`, and goes on at column `indent`.
pub(crate) fn print_inside(before: &str, scalar: &Value, indent: usize, out: &mut String) -> Result<(), Error> {
    out.clear();
    let mut printer = Printer { lines: Lines::new(out), placeholders: Placeholders::Ignored, ahead: None };
    printer.lines.out.push_str(before);
    printer.node(scalar, indent, Within::Block)?;
    printer.lines.new_line(0);
    Ok(())
}

pub(super) struct Printer<'a, 'h> {
    pub lines: Lines<'a>,
    pub placeholders: Placeholders,
    pub ahead: Option<&'h Ahead<'h>>,
}

impl Printer<'_, '_> {
    pub fn document(mut self, value: &Value) -> Result<(), Error> {
        let length = self.lines.out.len();
        let result = self.node(value, 0, Within::Nothing);
        self.lines.new_line(0);
        result.inspect_err(|_| self.lines.out.truncate(length))
    }

    /// A value that starts at the cursor, and whose further lines start at column `indent`.
    pub fn node(&mut self, value: &Value, indent: usize, within: Within) -> Result<(), Error> {
        // Only indentation makes output much longer than the values. A string may have a line for every other byte.
        if indent > 64 && self.lines.out.len() + value.text().len() * indent / 2 > MAX_PRINTED {
            return Err(Error::new(ErrorKind::Limit, value.span(), format!("more than {MAX_PRINTED} bytes of output")));
        }
        if let Some(unread) = value.unread().filter(|it| it.column == indent && within.enter(value) == Within::Block)
            && let text = unread.text()
            && self.lines.out.len() + text.len() < MAX_PRINTED / 2
        {
            self.lines.paste(text, text.len() - text.rfind('\n').map_or(0, |at| at + 1));
            return Ok(());
        }
        match value.shape() {
            Shape::Scalar(_) => return self.scalar(value, indent.max(2), within),
            _ if self.ahead.is_some_and(|ahead| ahead.add(value, indent, within, &mut self.lines).is_some()) => {}
            Shape::List([]) => self.lines.out.push_str("[]"),
            Shape::Map([]) => self.lines.out.push_str("{}"),
            Shape::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.lines.new_line(indent);
                    }
                    self.lines.out.push_str("- ");
                    self.node(item, indent + 2, within.enter(value))?;
                }
            }
            Shape::Map(entries) if entries.is_sorted_by(|a, b| order::plainly_precedes(a.name(), b.name())) => {
                self.fields(value, entries.iter(), indent, within)?;
            }
            Shape::Map(entries) => {
                let mut fields: Vec<&Entry> = entries.iter().collect();
                sort_distinct(&mut fields)?;
                order::sort(&mut fields, |entry| entry.name());
                self.fields(value, fields.into_iter(), indent, within)?;
            }
        }
        Ok(())
    }

    fn fields<'v>(
        &mut self,
        map: &Value,
        fields: impl Iterator<Item = &'v Entry>,
        indent: usize,
        within: Within,
    ) -> Result<(), Error> {
        let inside = within.enter(map);
        for (index, entry) in fields.enumerate() {
            if index > 0 {
                self.lines.new_line(indent);
            }
            let name = key_name(entry, within)?;
            let key = (!word::prints_bare(name)).then(|| Analysis::of(name));
            if key.is_some_and(|key| !key.is_usual() || !key.is_simple_key()) {
                check_key(&entry.key)?;
            }
            check_comment(entry, inside)?;
            match key {
                None => self.lines.out.push_str(name),
                Some(key) if key.is_simple_key() => {
                    self.lines.scalar(key, key.string_style(Version::V2, Position::Key), indent, UNLIMITED);
                }
                Some(key) => {
                    self.lines.out.push_str("? ");
                    self.lines.scalar(key, key.string_style(Version::V2, Position::Block), indent + 2, WIDTH);
                    self.lines.new_line(indent);
                    self.lines.out.push_str(": ");
                    self.node(&entry.value, indent + 2, inside)?;
                    continue;
                }
            }
            self.lines.out.push(':');
            let inner = if entry.value.as_list().is_some() { indent } else { indent + 2 };
            match entry.value.is_scalar() || entry.value.holds_nothing() {
                true => self.lines.out.push(' '),
                false => self.lines.new_line(inner),
            }
            self.node(&entry.value, inner, inside)?;
        }
        Ok(())
    }

    fn scalar(&mut self, scalar: &Value, indent: usize, within: Within) -> Result<(), Error> {
        let out = &mut *self.lines.out;
        match datum(scalar, within)? {
            Datum::Null => out.push_str("null"),
            Datum::Bool(truth) => out.push_str(if truth { "true" } else { "false" }),
            Datum::Int(int) => _ = write!(out, "{int}"),
            // JSON writes a whole number without a point, so it comes back as an integer if it fits one.
            Datum::Float(float) => match parse_int(&number::json(float)) {
                Some(int) => _ = write!(out, "{int}"),
                None => out.push_str(&number::general(float)),
            },
            Datum::Text(text) if word::prints_bare(&text) => out.push_str(&text),
            Datum::Text(text) => {
                let mut analysis = Analysis::of(&text);
                let reread;
                if !analysis.is_usual()
                    && let Some(changed) = reread_string(scalar, &text)?
                {
                    reread = changed;
                    analysis = Analysis::of(&reread);
                }
                let keeps_quotes = self.placeholders == Placeholders::KeptQuoted
                    && scalar.was_quoted()
                    && placeholder::is_line_with_one(&text);
                match keeps_quotes {
                    true => self.lines.scalar(analysis, Style::DoubleQuoted, indent, UNLIMITED),
                    false => {
                        self.lines.scalar(analysis, analysis.string_style(Version::V2, Position::Block), indent, WIDTH)
                    }
                }
            }
        }
        Ok(())
    }
}

/// Refuses a key that go-yaml v2 cannot read from JSON, where it must be short and on one line.
#[cold]
fn check_key(key: &Value) -> Result<(), Error> {
    let mut json = String::new();
    write_json_string(key.text(), &mut json);
    if json.chars().count() > MAX_JSON_KEY {
        return Err(unprintable(key, format!("kustomize cannot print a key longer than {MAX_JSON_KEY} characters")));
    }
    match reread_string(key, key.text())? {
        Some(_) => Err(unprintable(key, "kustomize cannot print a key that holds U+0085")),
        None => Ok(()),
    }
}
