//! Searches that test eight bytes at a time, for runs too short to repay a call into `memchr`.
//!
//! A test maps a word to a mask with the high bit set in each byte that matches. Bytes after the first match may be
//! marked wrongly, so only the lowest bit counts.

const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// Marks every byte; `word & HIGH` marks those that are not ASCII.
pub(crate) const HIGH: u64 = ONES * 0x80;

#[inline(always)]
pub(crate) fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// Marks the bytes less than `limit`, which is ASCII.
#[inline(always)]
pub(crate) fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & HIGH
}

/// The index of the first byte from `at` on that `test` marks, or the length of `bytes`.
#[inline(always)]
pub(crate) fn find(bytes: &[u8], mut at: usize, test: impl Fn(u64) -> u64) -> usize {
    while let Some(chunk) = bytes[at..].first_chunk() {
        let marks = test(u64::from_le_bytes(*chunk));
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    let tail = bytes[at..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.len().min(at + test(tail).trailing_zeros() as usize / 8)
}

/// The index of the first byte from `at` on that is not a space.
#[inline(always)]
pub(crate) fn skip_spaces(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, |word| word ^ (ONES * u64::from(b' ')))
}
