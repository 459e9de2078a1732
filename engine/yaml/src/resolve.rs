//! The type and meaning of a scalar's text, by go-yaml's mix of YAML 1.1, YAML 1.2 and Go's number syntax.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use crate::timestamp::Timestamp;
use crate::{Tag, Value};

/// The type that go-yaml v3 gives to `text` when it is written without quotes or a tag.
#[inline(always)]
pub fn resolve(text: &str) -> Tag {
    match text.as_bytes().first() {
        None => Tag::Null,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => resolve_numeric(text),
        Some(_) if text.len() > 5 => Tag::Str,
        Some(_) => resolve_short(text),
    }
}

fn resolve_short(text: &str) -> Tag {
    match text {
        "~" | "null" | "Null" | "NULL" => Tag::Null,
        "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Tag::Bool,
        "<<" => Tag::Merge,
        _ => Tag::Str,
    }
}

#[inline(never)]
fn resolve_numeric(text: &str) -> Tag {
    if Timestamp::parse(text).is_some() {
        Tag::Timestamp
    } else if parse_int(text).is_some() {
        Tag::Int
    } else if parse_float(text).is_some() {
        Tag::Float
    } else {
        Tag::Str
    }
}

/// [`resolve`] for go-yaml v2, which has more booleans and no sign after `0o`.
#[inline]
pub(crate) fn resolve_v2(text: &str) -> Tag {
    match resolve(text) {
        Tag::Str if text.len() <= 3 && parse_bool(text).is_some() => Tag::Bool,
        Tag::Int if text.starts_with('0') && matches!(without_underscores(text).get(..3), Some("0o+" | "0o-")) => {
            Tag::Str
        }
        tag => tag,
    }
}

/// A boolean in any of YAML 1.1's spellings.
pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// An integer that fits an `i64` or, written without a sign, a `u64`.
pub(crate) fn parse_int(text: &str) -> Option<i128> {
    if text.starts_with('_') {
        return None;
    }
    let text = without_underscores(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        // go-yaml strips these two prefixes itself, and so accepts a sign after them.
        let stripped = text.starts_with("0b") || text.starts_with("0o");
        return i64::from_str_radix(digits, radix).ok().filter(|_| stripped).map(i128::from);
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let number = if text.starts_with('-') { -magnitude } else { magnitude };
    (unsigned.len() == text.len() || i64::try_from(number).is_ok()).then_some(number)
}

/// A decimal number within the range of an `f64`, or YAML's infinity or not-a-number.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => return Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => return Some(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => return Some(f64::NAN),
        _ => {}
    }
    // After a leading point Go's own rule applies: an underscore stands between two digits.
    let between_digits = |(at, _): (usize, &str)| {
        text[..at].ends_with(|c: char| c.is_ascii_digit()) && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    if text.starts_with('_') || text.starts_with('.') && !text.match_indices('_').all(between_digits) {
        return None;
    }
    without_underscores(text).parse().ok().filter(|number: &f64| number.is_finite())
}

/// The text that a `!!binary` scalar stands for once it is JSON: each byte that is not UTF-8 becomes U+FFFD.
pub(crate) fn parse_binary(text: &str) -> Option<String> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(text.replace(['\r', '\n'], "")).ok()?;
    let mut decoded = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        decoded.push_str(chunk.valid());
        decoded.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    Some(decoded)
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte == b'_') { text.replace('_', "").into() } else { text.into() }
}

impl Value {
    /// The truth of a boolean scalar, however it is spelt.
    pub fn as_bool(&self) -> Option<bool> {
        (self.resolved_tag() == Tag::Bool).then(|| parse_bool(self.text()))?
    }

    /// The number in an integer scalar, such as `0x1F`, `0755` or `1_000`, if it fits.
    pub fn as_i64(&self) -> Option<i64> {
        (self.resolved_tag() == Tag::Int).then(|| parse_int(self.text()))??.try_into().ok()
    }

    /// The number in an integer or floating-point scalar.
    pub fn as_f64(&self) -> Option<f64> {
        let int = || parse_int(self.text()).map(|number| number as f64);
        match self.resolved_tag() {
            Tag::Int => int(),
            Tag::Float => int().or_else(|| parse_float(self.text())),
            _ => None,
        }
    }
}
