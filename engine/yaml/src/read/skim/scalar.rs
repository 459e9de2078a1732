//! Whether a scalar is written as it would be printed.
//!
//! Words, prose and `|` blocks in ASCII, which are nearly all of a schema, are held to the printer's rules here. Any other
//! scalar is read and printed by the ordinary code, and must come out as it stands.

use crate::read::cursor::{Context, Indent, Reader};
use crate::read::properties::Properties;
use crate::word::is_string;
use crate::write::{MAX_COPIED_SCALAR, WIDTH, print_inside, survives_json};
use crate::{Quoted, scan};

impl Reader<'_> {
    /// A scalar, `{}` or `[]`, in the collection at `column`.
    pub(super) fn skim_scalar(&mut self, column: Indent) -> Option<()> {
        let (start, line_start, indent) = (self.at, self.line_start, column as usize + 2);
        let end = match self.bytes[start..] {
            [b'{', b'}', b'\n', ..] | [b'[', b']', b'\n', ..] => Some(start + 2),
            [b'|', b'\n', ..] => self.end_of_block(start + 2, indent, 1),
            // Without a line feed in it, the text would not be printed as a block.
            [b'|', b'-', b'\n', ..] => self.end_of_block(start + 3, indent, 2),
            [b'a'..=b'z' | b'A'..=b'Z', ..] => self.end_of_prose(indent),
            _ => None,
        };
        match end {
            Some(end) => {
                (self.token_end, self.at) = (end, end + 1);
                self.skim_indentation()?;
            }
            None => self.reprint_scalar(column, start, line_start)?,
        }
        (self.token_end - start <= MAX_COPIED_SCALAR).then_some(())
    }

    /// Where a block's last line ends, if it has at least `fewest` lines and no space before a line feed.
    fn end_of_block(&self, mut line: usize, indent: usize, fewest: usize) -> Option<usize> {
        let (mut lines, mut end) = (0, 0);
        loop {
            let text = scan::skip_spaces(self.bytes, line);
            if text == line && self.byte(text) == b'\n' && lines > 0 {
                line += 1;
            } else if text - line < indent {
                return (lines >= fewest && line == end + 1).then_some(end);
            } else {
                end = scan::find(self.bytes, text, |word| scan::below(word, b' ') | word & scan::HIGH);
                // A first line that is indented further would need a digit in the header.
                if !self.ends_line(end) || lines == 0 && text - line > indent {
                    return None;
                }
                (lines, line) = (lines + 1, end + 1);
            }
        }
    }

    /// Where the plain scalar at the cursor ends, if each line is folded at its first space past the width.
    fn end_of_prose(&self, indent: usize) -> Option<usize> {
        let marks =
            |word| scan::equal(word, b':') | scan::equal(word, b'#') | scan::below(word, b' ') | word & scan::HIGH;
        let (mut line, mut text) = (self.line_start, self.at);
        loop {
            let mut end = scan::find(self.bytes, text, marks);
            while self.byte(end) == b':' && self.byte(end + 1) > b' ' {
                end = scan::find(self.bytes, end + 1, marks);
            }
            let beyond = self.bytes.get(text.max(line + WIDTH + 1)..end);
            if !self.ends_line(end) || beyond.is_some_and(|beyond| beyond.contains(&b' ')) {
                return None;
            }
            (line, text) = (end + 1, scan::skip_spaces(self.bytes, end + 1));
            if text - line != indent || beyond.is_none() {
                let written = &self.text[self.at..end];
                let is_whole = text - line < indent - 1;
                return (is_whole && (is_string(written) || matches!(written, "true" | "false"))).then_some(end);
            }
        }
    }

    fn ends_line(&self, at: usize) -> bool {
        self.byte(at) == b'\n' && self.bytes[at - 1] != b' '
    }

    fn reprint_scalar(&mut self, column: Indent, start: usize, line_start: usize) -> Option<()> {
        let scalar = match self.peek() {
            b'|' => self.block_scalar(column).ok()?,
            // These can define or use anchors.
            b'[' | b'{' | b'*' | ..=b' ' => return None,
            _ => self.inline_node(column, Properties::NONE, Context::Block).ok()?,
        };
        print_inside(&self.text[line_start..start], &scalar, column as usize + 2, &mut self.skim.printed).ok()?;
        let is_as_printed = self.text.get(line_start..self.line_start) == Some(&self.skim.printed);
        let is_plain_data = scalar.note::<Quoted>().is_none() && survives_json(&scalar);
        (is_as_printed && is_plain_data && self.token_end + 1 == self.line_start && self.is_at_token()).then_some(())
    }
}
