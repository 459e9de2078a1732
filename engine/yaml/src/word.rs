//! Words: text that starts with a letter, and in which no character means anything to YAML. Most keys and values are such.

use crate::Tag;
use crate::resolve::resolve_v2;

const IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/');
        byte += 1;
    }
    table
};

/// A longer key is printed after a `?`.
pub(crate) const MAX_KEY: usize = 128;

/// The length of the word that starts `bytes`, or zero.
#[inline]
pub(crate) fn length(bytes: &[u8]) -> usize {
    match bytes.first().is_some_and(u8::is_ascii_alphabetic) {
        true => bytes.iter().position(|byte| !IS_IN_WORD[usize::from(*byte)]).unwrap_or(bytes.len()),
        false => 0,
    }
}

/// Whether plain text that starts with a letter is a string to go-yaml v2, and so to v3.
#[inline]
pub(crate) fn is_string(text: &str) -> bool {
    text.len() > "false".len()
        || !text.starts_with(['f', 'F', 'n', 'N', 'o', 'O', 't', 'T', 'y', 'Y'])
        || resolve_v2(text) == Tag::Str
}

/// Whether a string is a word that is printed as it is, be it a key or a value.
#[inline]
pub(crate) fn prints_bare(text: &str) -> bool {
    (1..=MAX_KEY).contains(&text.len()) && length(text.as_bytes()) == text.len() && is_string(text)
}
