//! Which styles a string can be written in, and which one go-yaml picks.

use crate::resolve::{parse_bool, resolve, resolve_v2};
use crate::{Style, Tag, scan};

const COLON: u8 = 1;
const HASH: u8 = 1 << 1;
const LINE_FEED: u8 = 1 << 2;
const TAB: u8 = 1 << 3;
const FLOW_INDICATOR: u8 = 1 << 4;
/// A character that is escaped, or a line break other than a line feed.
const UNUSUAL: u8 = 1 << 5;
/// Part of a character outside ASCII.
const WIDE: u8 = 1 << 6;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b':' => COLON,
            b'#' => HASH,
            b'\n' => LINE_FEED,
            b'\t' => TAB,
            b',' | b'?' | b'[' | b']' | b'{' | b'}' => FLOW_INDICATOR,
            b' '..=b'~' => 0,
            0x80.. => WIDE,
            _ => UNUSUAL,
        };
        byte += 1;
    }
    classes
};

/// The major version of go-yaml whose writer is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Version {
    V2,
    V3,
}

/// Where a scalar stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    Block,
    Flow,
    /// A key without `?`.
    Key,
}

/// A string and the classes of byte in it, so that most questions need no second look at it.
#[derive(Clone, Copy)]
pub(crate) struct Analysis<'a> {
    pub text: &'a str,
    classes: u8,
}

impl<'a> Analysis<'a> {
    #[inline]
    pub fn of(text: &'a str) -> Analysis<'a> {
        let classes = text.bytes().fold(0, |classes, byte| classes | CLASSES[usize::from(byte)]);
        let is_unusual = classes & WIDE != 0 && has_unusual_wide(text);
        Analysis { text, classes: if is_unusual { classes | UNUSUAL } else { classes } }
    }

    /// Whether the text is printable characters, tabs and line feeds.
    pub fn is_usual(self) -> bool {
        self.classes & UNUSUAL == 0
    }

    pub fn has_line_feed(self) -> bool {
        self.classes & LINE_FEED != 0
    }

    /// Whether the text can be a key without a `?`.
    #[inline]
    pub fn is_simple_key(self) -> bool {
        self.text.len() <= crate::word::MAX_KEY && !self.is_multiline()
    }

    fn is_multiline(self) -> bool {
        self.has_line_feed() || !self.is_usual() && self.text.contains(is_break)
    }

    /// The style of a Go string, which has none of its own and must read back as a string.
    #[inline]
    pub fn string_style(self, version: Version, position: Position) -> Style {
        let text = self.text;
        let is_ambiguous = || match version {
            Version::V2 => !matches!(resolve_v2(text), Tag::Str | Tag::Merge),
            Version::V3 => !matches!(resolve(text), Tag::Str | Tag::Merge) || parse_bool(text).is_some(),
        };
        let wanted = if self.has_line_feed() {
            Style::Literal
        } else if is_ambiguous() || self.classes & COLON != 0 && is_sexagesimal(text) {
            Style::DoubleQuoted
        } else if self.classes == 0 && text.as_bytes()[0].is_ascii_alphanumeric() && !text.ends_with(' ') {
            return Style::Plain;
        } else {
            Style::Plain
        };
        self.nearest_style(wanted, version, position)
    }

    /// `wanted` if the text allows it there, else the quotes that go-yaml falls back on.
    pub fn nearest_style(self, wanted: Style, version: Version, position: Position) -> Style {
        let text = self.text;
        let has_tab = self.classes & TAB != 0;
        if wanted == Style::DoubleQuoted
            || has_tab && version == Version::V2
            || !self.is_usual() && !text.chars().all(|c| c == '\t' || is_printable(c))
            || self.any_break(|before, _| before.ends_with(' '))
        {
            return Style::DoubleQuoted;
        }
        match wanted {
            Style::Literal | Style::Folded => {
                let fits = position == Position::Block && !text.is_empty() && !text.ends_with(' ');
                if fits { wanted } else { Style::DoubleQuoted }
            }
            _ if has_tab || self.any_break(|_, after| after.starts_with(' ')) => Style::DoubleQuoted,
            Style::Plain if self.can_be_plain(position) => Style::Plain,
            _ => Style::SingleQuoted,
        }
    }

    /// Whether `test` holds for the text before and after some line break.
    fn any_break(self, test: impl Fn(&str, &str) -> bool) -> bool {
        let text = self.text;
        if self.is_usual() {
            self.has_line_feed()
                && memchr::memchr_iter(b'\n', text.as_bytes()).any(|at| test(&text[..at], &text[at + 1..]))
        } else {
            text.match_indices(is_break).any(|(at, found)| test(&text[..at], &text[at + found.len()..]))
        }
    }

    fn can_be_plain(self, position: Position) -> bool {
        let bytes = self.text.as_bytes();
        let starts_well = match bytes {
            [] => position == Position::Block,
            [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => false,
            [first, ..] => !b" #,[]{}&*!|>'\"%@`".contains(first),
        };
        let starts_value = |at: usize| matches!(bytes.get(at + 1), None | Some(b' '));
        starts_well
            && !bytes.ends_with(b" ")
            && !self.is_multiline()
            && (position != Position::Flow || self.classes & (COLON | FLOW_INDICATOR) == 0)
            && (self.classes & COLON == 0 || !memchr::memchr_iter(b':', bytes).any(starts_value))
            && (self.classes & HASH == 0 || !self.text.contains(" #"))
    }
}

#[cold]
fn has_unusual_wide(text: &str) -> bool {
    let next = |from| scan::find(text.as_bytes(), from, |word| word & scan::HIGH);
    let mut at = next(0);
    while let Some(character) = text[at..].chars().next() {
        if !is_printable(character) || is_break(character) {
            return true;
        }
        at = next(at + character.len_utf8());
    }
    false
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// go-yaml escapes everything else, which includes every character beyond U+FFFF.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{A0}'..='\u{FEFE}' | '\u{FF00}'..='\u{FFFD}')
}

/// A YAML 1.1 number in base 60, such as `1:30`. go-yaml reads it as a string, but quotes it for other parsers.
fn is_sexagesimal(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_sixtieth = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    is_digits(fraction)
        && whole.split_once(':').is_some_and(|(head, tail)| is_digits(head) && tail.split(':').all(is_sixtieth))
}
