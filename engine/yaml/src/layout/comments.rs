//! Sorting the comments between two tokens into line, foot and head comments, as go-yaml v3 does.
//!
//! A group of comment lines is the foot of what came before if it directly follows it and an empty line comes next, or
//! if the next line is indented less. Otherwise it is the head of what follows.

use std::collections::VecDeque;

use super::Comments;

/// The token before a gap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Before {
    Start,
    Dash,
    Colon,
    /// A scalar that ends at white space, which go-yaml takes along with it.
    Unquoted,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Head,
    Line,
    Foot,
}

struct Group {
    role: Role,
    text: String,
    /// The first token at or after this offset takes the group.
    owner: usize,
}

/// The comments that have been passed and belong to no node yet.
#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Group>,
    /// The comments that the next node takes.
    pub ready: Comments,
    /// The offset and column of each group in the last gap.
    starts: Vec<(usize, usize)>,
}

/// A gap to scan, and what decides the roles of its comments.
pub(super) struct Gap {
    pub start: usize,
    pub before: Before,
    /// Where the token that a line or foot comment belongs to starts.
    pub line_owner: usize,
    pub foot_owner: usize,
    /// The column of the innermost block collection.
    pub indent: usize,
}

impl Queue {
    /// Queues the comments of a gap, and returns where the next token starts.
    pub fn scan(&mut self, text: &str, gap: &Gap) -> usize {
        self.starts.clear();
        let mut at = gap.start;
        let first = skip(text, at, &[' ', '\t']);
        if text[first..].starts_with('#') && !matches!(gap.before, Before::Start | Before::Dash) {
            at = line_end(text, first);
            self.line_comment(&text[first..at], gap.line_owner);
        }
        let first = skip(text, at, &[' ', '\t', '\r', '\n']);
        if !text[first..].starts_with('#') {
            return first;
        }
        let breaks = text[at..first].matches('\n').count();
        // go-yaml gives the first line of a document no foot.
        let on_first_line = (gap.before != Before::Unquoted || at > gap.start) && !text[..at].contains('\n');
        let mut may_be_foot = breaks == 1 && !on_first_line && gap.before != Before::Colon;
        let (mut no_empty_line_yet, mut after_empty_line) = (breaks <= 1, false);
        let (mut group, mut owner) = (String::new(), gap.foot_owner);
        at = first;
        loop {
            let next = text[at..].chars().next();
            let column = at - text[..at].rfind('\n').map_or(0, |found| found + 1);
            let (start, start_column) = self.starts.last().copied().unwrap_or_default();
            let is_empty_line = matches!(next, None | Some('\r' | '\n'));
            let is_foot = match next {
                Some(']' | '}') => true,
                _ if is_empty_line => no_empty_line_yet && (may_be_foot || start_column < gap.indent),
                _ => column < gap.indent && column != start_column,
            };
            if is_foot && !group.is_empty() {
                let is_outdented = start_column < gap.indent && matches!(next, None | Some('\r' | '\n' | ']' | '}'));
                let text = std::mem::take(&mut group);
                self.waiting.push_back(Group {
                    role: Role::Foot,
                    text,
                    owner: if is_outdented { start } else { owner },
                });
                (owner, may_be_foot) = (at, false);
            } else if is_empty_line && next.is_some() && !after_empty_line && !group.is_empty() {
                group.push('\n');
            }
            match next {
                Some('#') => {
                    if group.is_empty() {
                        self.starts.push((at, column));
                    } else {
                        group.push('\n');
                    }
                    let end = line_end(text, at);
                    group.push_str(&text[at..end]);
                    (at, after_empty_line) = (end, false);
                }
                Some('\r' | '\n') => (no_empty_line_yet, after_empty_line) = (false, true),
                _ => {
                    if !group.is_empty() {
                        self.waiting.push_back(Group { role: Role::Head, text: group, owner: start });
                    }
                    return at;
                }
            }
            // Half of a CRLF is left over here, and counts as an empty line, as it does for go-yaml.
            at = skip(text, text.len().min(at + 1), &[' ', '\t']);
        }
    }

    pub fn line_comment(&mut self, text: &str, owner: usize) {
        self.waiting.push_back(Group { role: Role::Line, text: text.to_owned(), owner });
    }

    /// Where the first group of the last gap that is written at `column` starts.
    pub fn first_at_column(&self, column: usize) -> Option<usize> {
        self.starts.iter().find(|start| start.1 == column).map(|start| start.0)
    }

    /// Readies the comments of the token at `offset`.
    pub fn reach(&mut self, offset: usize) {
        self.release(|group| group.owner <= offset);
    }

    /// Readies the comments of a block collection that ends at `offset`, which takes no head.
    pub fn reach_end(&mut self, offset: usize) {
        self.release(|group| group.owner <= offset && group.role != Role::Head);
    }

    fn release(&mut self, is_due: impl Fn(&Group) -> bool) {
        while let Some(group) = self.waiting.pop_front_if(|group| is_due(group)) {
            let ready = match group.role {
                Role::Head => &mut self.ready.head,
                Role::Line => &mut self.ready.line,
                Role::Foot => &mut self.ready.foot,
            };
            ready.extend([if ready.is_empty() { "" } else { "\n" }, &group.text]);
        }
    }
}

fn skip(text: &str, at: usize, characters: &[char]) -> usize {
    text.len() - text[at..].trim_start_matches(characters).len()
}

pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |found| at + found)
}
