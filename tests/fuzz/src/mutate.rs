//! Edits of whole lines and words. Most edits of single bytes end at a syntax error, and never reach what lies behind.

use fastrand::Rng;

const ODD_VALUES: &[&str] = &[
    "",
    "null",
    "[]",
    "{}",
    "''",
    "0",
    "-1",
    "1e3",
    "99999999999999999999",
    "true",
    "[a]",
    "[null]",
    "[{}]",
    "{a: b}",
    "é",
    "'*'",
    ".",
    "..",
    "/",
    "a/b",
    "a.b",
    "&a x",
    "*a",
    "$(a)",
    "global",
    "delete",
    "replace",
    "\"a\\nb\"",
];

/// An edited input, or `None` to leave this turn to libFuzzer.
pub fn mutate(input: &[u8], seed: u32) -> Option<String> {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(input).ok().filter(|_| rng.u8(..3) > 0)?;
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (here, there) = (rng.choice(0..lines.len())?, rng.choice(0..lines.len())?);
    let words: Vec<&str> = text.split(|c| " \n,:[]{}".contains(c)).filter(|word| !word.is_empty()).collect();
    let edited;
    match rng.u8(..8) {
        0 => _ = lines.remove(here),
        1 => lines.swap(here, there),
        2 => _ = lines.splice(here..here, lines[there..].iter().take(rng.usize(1..6)).copied().collect::<Vec<_>>()),
        3 => {
            edited = format!("{}: {}\n", lines[here].split_once(':')?.0, rng.choice(ODD_VALUES)?);
            lines[here] = &edited;
        }
        choice => {
            let old = rng.choice(&words)?;
            let new = if choice < 6 { rng.choice(&words)? } else { rng.choice(ODD_VALUES)? };
            let start = old.as_ptr().addr() - text.as_ptr().addr();
            return Some([&text[..start], new, &text[start + old.len()..]].concat());
        }
    }
    Some(lines.concat())
}
