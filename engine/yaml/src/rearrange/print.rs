//! Prints an edited value from the slots of the text that it was read from. Each part starts at column zero, and whatever
//! holds it moves it to its place.

use std::collections::{HashMap, HashSet};

use super::Source;
use super::dropped::{Dropped, commented, comments, scalars};
use super::outline::{self, Slot};
use crate::lines::{Member, line_start, list_indent, members, next_token, range, shifted, shifted_lines};
use crate::{Entry, Shape, Span, Style, Value, to_yaml};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aliases {
    Keep,
    /// For an edit that drops an anchor, or changes its value but not an alias's.
    Expand,
}

struct Printer<'a> {
    text: &'a str,
    aliases: Aliases,
    /// An entry by its key's span, and an item by its own.
    slots: HashMap<(bool, Span), &'a Slot>,
    dropped: &'a [Dropped],
    /// Entries that are commented out, by the start of the entry that they now stand above.
    orphans: HashMap<usize, String>,
    /// How far the author indents a list under its key.
    list_indent: usize,
}

pub(super) fn document(source: &Source, edited: &Value, dropped: &[Dropped], aliases: Aliases) -> Option<String> {
    let text = source.text.as_str();
    let root = &source.written;
    let mut top = outline::slots(text, 0, root, Some(&source.document));
    let (header, footer) = frame(text, root, &mut top)?;
    let mut all = Vec::new();
    top.iter().for_each(|slot| slot.walk(&mut all));
    let mut printer = Printer {
        text,
        aliases,
        dropped,
        slots: all.iter().map(|slot| (identity((slot.key.as_ref(), &slot.written)), *slot)).collect(),
        orphans: HashMap::default(),
        list_indent: list_indent(text, root),
    };
    let kept = scalars(edited).into_iter().map(Value::span).collect();
    let orphans = printer.adopt(&top, &kept, true);
    Some([header, printer.block(edited, &top), orphans, footer].concat())
}

/// The text above and below all entries. Comments right above the first are its own, unless it names the format.
fn frame(text: &str, root: &Value, top: &mut [Slot]) -> Option<(String, String)> {
    if root.style() == Style::Flow {
        return Some((comments(&text[..range(root).start]), comments(&text[top.last()?.end()..])));
    }
    let last = top.last_mut()?;
    last.stop = outline::parting(text, last, text.len());
    let footer = text[last.stop..].to_owned();
    let first = top.first_mut()?;
    first.lead.start = match first.key.as_ref()?.text() {
        "apiVersion" | "kind" => first.lead.end,
        _ => text[first.lead.clone()].rfind("\n\n").map_or(first.lead.start, |at| first.lead.start + at + 2),
    };
    Some((text[..first.lead.start].to_owned(), footer))
}

impl<'a> Printer<'a> {
    /// Puts each dropped entry above the one that overrides it, or else above the next that is `kept`, and returns those
    /// left over. Any entry at the top that goes is commented out too if it has comments, so that they keep their subject.
    fn adopt(&mut self, slots: &[Slot], kept: &HashSet<Span>, is_top: bool) -> String {
        let is_kept = |slot: &Slot| slot.key.as_ref().is_some_and(|key| kept.contains(&key.span()));
        let name = |slot: &Slot| slot.key.as_ref().map(|key| key.text().to_ascii_lowercase());
        let mut waiting = String::new();
        for slot in slots {
            let is_dropped = self.is_dropped(slot);
            if is_kept(slot) {
                self.orphans.entry(slot.start).or_default().push_str(&std::mem::take(&mut waiting));
            } else if is_dropped || (is_top && self.text[slot.lead.start..slot.stop].contains('#')) {
                let text = self.lead(slot) + &commented(&shifted(&self.text[slot.start..slot.stop], slot.column, 0));
                match slots.iter().find(|other| is_dropped && is_kept(other) && name(other) == name(slot)) {
                    Some(winner) => self.orphans.entry(winner.start).or_default().push_str(&text),
                    None => waiting += &text,
                }
                continue;
            }
            self.adopt(&slot.children, kept, false);
        }
        waiting
    }

    fn is_dropped(&self, slot: &Slot) -> bool {
        slot.key.as_ref().is_some_and(|key| self.dropped.iter().any(|dropped| dropped.start == range(key).start))
    }

    /// Each member of `value` with the slot that it came from: one of `own` if it has stayed, or any other.
    fn members<'v>(&self, value: &'v Value, own: &'a [Slot]) -> Vec<(Member<'v>, Option<&'a Slot>)> {
        let mut unused = HashMap::<_, Vec<&Slot>>::new();
        for (slot, old) in own.iter().rev().filter_map(|slot| Some((slot, slot.value.as_ref()?))) {
            unused.entry(identity((slot.key.as_ref(), old))).or_default().push(slot);
        }
        let find = |member: Member<'v>| {
            let stayed = unused.get_mut(&identity(member)).and_then(Vec::pop);
            (member, stayed.or_else(|| self.slots.get(&identity(member)).copied()))
        };
        members(value).into_iter().map(find).collect()
    }

    fn block(&self, value: &Value, own: &'a [Slot]) -> String {
        let mut out = String::new();
        for (member, slot) in self.members(value, own) {
            let text = match slot {
                Some(slot) => self.lead(slot) + &self.kept(member, slot).unwrap_or_else(|| self.fresh(member)),
                None => self.fresh(member),
            };
            out += if out.ends_with("\n\n") { text.trim_start_matches('\n') } else { &text };
        }
        out
    }

    fn lead(&self, slot: &Slot) -> String {
        let lead = &self.text[slot.lead.clone()];
        let own = if slot.in_flow { comments(lead) } else { shifted_lines(lead, slot.column, 0) };
        let orphans = self.orphans.get(&slot.start).filter(|_| slot.key.is_some());
        orphans.cloned().unwrap_or_default() + &own
    }

    /// A member's lines, from its slot's. `None` if its value has changed too much for that.
    fn kept(&self, member: Member, slot: &'a Slot) -> Option<String> {
        if slot.in_flow {
            let dash = if member.0.is_none() { "- " } else { "" };
            return Some(format!("{dash}{}\n", shifted(&self.in_place(member, slot)?, slot.column, dash.len())));
        }
        let moved = |text: &str| shifted(text, slot.column, 0);
        let ends = slot.children.first().zip(slot.children.last());
        let Some((first, last)) = ends.filter(|(first, _)| !first.in_flow && !self.is_unchanged(member.1, slot)) else {
            return Some(moved(&(self.in_place(member, slot)? + &self.text[slot.end()..slot.stop])));
        };
        if members(member.1).first().is_none_or(|(key, _)| key.is_some() != first.key.is_some()) {
            return None;
        }
        let body = self.block(member.1, &slot.children);
        let foot = shifted_lines(&self.text[last.stop.min(slot.stop)..slot.stop], slot.column, 0);
        if line_start(self.text, first.start) <= slot.start {
            return Some(after_dash(&body, first.column - slot.column) + &foot);
        }
        let head = moved(&self.opening(member, slot, first.lead.start));
        Some(head + &shifted_lines(&body, 0, first.column - slot.column) + &foot)
    }

    /// A slot's text up to the end of its value, with changes made where they stand.
    fn in_place(&self, member: Member, slot: &'a Slot) -> Option<String> {
        let (value, old) = (member.1, &slot.written);
        if self.is_unchanged(value, slot) {
            return Some(self.opening(member, slot, slot.end()));
        }
        let new = match (value.shape(), old.shape()) {
            (Shape::Scalar(_), Shape::Scalar(_)) if !range(old).is_empty() => inline(value),
            (Shape::List(_), Shape::List(_)) | (Shape::Map(_), Shape::Map(_)) => self.flow(value, slot)?,
            _ => return None,
        };
        Some(self.opening(member, slot, range(old).start) + &new)
    }

    /// A slot's text up to `end`, with the member's key.
    fn opening(&self, (key, _): Member, slot: &Slot, end: usize) -> String {
        match key.zip(slot.key.as_ref()).filter(|(new, old)| is_renamed(old, new)) {
            Some((new, old)) => {
                [&self.text[slot.start..range(old).start], new.text(), &self.text[range(old).end..end]].concat()
            }
            None => self.text[slot.start..end].to_owned(),
        }
    }

    fn flow(&self, value: &Value, slot: &'a Slot) -> Option<String> {
        let (whole, own) = (range(&slot.written), &slot.children);
        let (first, last) = own.first().zip(own.last())?;
        let mut out = self.text[whole.start..first.start].to_owned();
        let margin = &self.text[line_start(self.text, last.start)..last.start];
        let comma = if margin.trim().is_empty() { format!(",\n{margin}") } else { ", ".to_owned() };
        for (index, (member, from)) in self.members(value, own).into_iter().enumerate() {
            let from = from.filter(|from| from.in_flow);
            let lead = from.filter(|from| from.start > first.start && from.start <= last.start);
            if index > 0 {
                out += lead.map_or(comma.as_str(), |from| &self.text[from.lead.clone()]);
            }
            out += &from.and_then(|from| self.in_place(member, from)).unwrap_or_else(|| match member {
                (Some(key), value) => format!("{}: {}", inline(key), inline(value)),
                (None, value) => inline(value),
            });
        }
        Some(out + &self.text[last.end()..whole.end])
    }

    fn fresh(&self, (key, value): Member) -> String {
        if value.style() == Style::Flow || members(value).is_empty() {
            return to_yaml(&match key {
                Some(key) => Value::map([Entry { key: key.clone(), value: value.clone() }], Span::NONE),
                None => Value::list([value.clone()], Span::NONE),
            });
        }
        let body = self.block(value, &[]);
        let Some(key) = key else { return after_dash(&body, 2) };
        let indent = if value.as_list().is_some() { self.list_indent } else { 2 };
        let gap = if body.starts_with('\n') { "\n" } else { "" };
        format!("{gap}{}:\n{}", inline(key), shifted_lines(body.trim_start_matches('\n'), 0, indent))
    }

    fn is_unchanged(&self, value: &Value, slot: &Slot) -> bool {
        let has_alias = || {
            let mut all = Vec::new();
            slot.walk(&mut all);
            all.iter().any(|slot| slot.is_alias(self.text))
        };
        let has_dropped = self.dropped.iter().any(|dropped| (slot.inside..slot.end()).contains(&dropped.start));
        slot.value.as_ref() == Some(value) && !has_dropped && !(self.aliases == Aliases::Expand && has_alias())
    }
}

/// A key such as `yes` is read as `true`, which is no reason to write it so.
fn is_renamed(old: &Value, new: &Value) -> bool {
    old.text() != new.text() && new.text().starts_with(char::is_alphabetic) && !matches!(new.text(), "true" | "false")
}

fn identity((key, value): Member) -> (bool, Span) {
    (key.is_some(), key.unwrap_or(value).span())
}

/// Makes an item of `body`. The comments that it starts with go above the dash.
fn after_dash(body: &str, width: usize) -> String {
    let start = line_start(body, next_token(body, 0));
    [&body[..start], "-", &" ".repeat(width.saturating_sub(1)), &shifted(&body[start..], 0, width)].concat()
}

/// A value on one line, as it may stand in brackets.
fn inline(value: &Value) -> String {
    let text = to_yaml(&Value::list([value.clone()], Span::NONE).with_style(Style::Flow));
    text[1..text.trim_end().len() - 1].to_owned()
}
