//! Writes the differences. A line's sign is in its first column, where tools that colour diffs look for it.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use compose_yaml::{Tag, Value};
use similar::{ChangeTag, TextDiff};

use super::View;
use super::fields::{self, Change, Renames, printed};
use super::pairs::pair;
use super::resources::Resource;
use super::secrets::Mask;
use crate::render::escaped;
use crate::terminal::stdout_has_colour;

const HEADING: Style = Style::new().bold();
const PATH: Style = AnsiColor::Cyan.on_default();

pub struct Report {
    view: View,
    has_colour: bool,
    text: String,
}

impl Report {
    pub fn new(view: View) -> Report {
        Report { view, has_colour: stdout_has_colour(), text: String::new() }
    }

    /// Empty if nothing differs.
    pub fn into_text(self) -> String {
        self.text
    }

    /// Adds what differs between two sides, under a title if there is one.
    pub fn compare(&mut self, title: Option<&str>, old: &[Resource], new: &[Resource]) {
        let start = self.text.len();
        if let Some(title) = title {
            self.text.push_str(if start == 0 { "" } else { "\n" });
            self.line(HEADING, &format!("=== {title}"));
        }
        let pairs = pair(old, new);
        let renames = renames(&pairs, self.view);
        let (mut changed, mut added, mut removed) = (0, 0, 0);
        for sides in &pairs {
            let (mut mask, is_masked) = (Mask::default(), !self.view.show_secrets);
            // What is secret on one side is hidden on both, since the other may be a file with the same value.
            let paths: Vec<_> = sides.iter().flatten().flat_map(|it| &it.secret_fields).map(Vec::as_slice).collect();
            let mut shown =
                |it: &Resource| if is_masked { mask.resource(&it.document, &paths) } else { it.document.clone() };
            match *sides {
                [Some(old), Some(new)] => {
                    let changes = fields::changes(&shown(old), &shown(new), &renames);
                    if changes.is_empty() {
                        continue;
                    }
                    changed += 1;
                    let (kind, old, new) = (new.kind(), old.to_string(), new.to_string());
                    self.line(
                        HEADING,
                        &if old == new { format!("{kind} {new}") } else { format!("{kind} {old} -> {new}") },
                    );
                    changes.iter().for_each(|change| self.change(change));
                }
                [None, Some(new)] => {
                    added += 1;
                    self.line(HEADING, &format!("{} {new} (added)", new.kind()));
                    self.value(ChangeTag::Insert, &shown(new));
                }
                [Some(old), None] => {
                    removed += 1;
                    self.line(HEADING, &format!("{} {old} (removed)", old.kind()));
                    self.value(ChangeTag::Delete, &shown(old));
                }
                [None, None] => continue,
            }
            self.text.push('\n');
        }
        match changed + added + removed {
            0 => self.text.truncate(start),
            _ => self.line(Style::new(), &format!("{changed} changed, {added} added, {removed} removed")),
        }
    }

    fn change(&mut self, Change { path, values }: &Change) {
        self.line(PATH, &format!("  {path}"));
        match values {
            [Some(old), Some(new)] if is_text(old) && is_text(new) && (has_lines(old) || has_lines(new)) => {
                self.line_diff(old.text(), new.text());
            }
            [old, new] => {
                old.iter().for_each(|old| self.value(ChangeTag::Delete, old));
                new.iter().for_each(|new| self.value(ChangeTag::Insert, new));
            }
        }
    }

    fn line_diff(&mut self, old: &str, new: &str) {
        const CONTEXT: usize = 2;
        let ends_differ = old.ends_with('\n') != new.ends_with('\n');
        let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_lines(old, new);
        for hunk in diff.grouped_ops(CONTEXT) {
            if let Some(first) = hunk.first().filter(|first| first.new_range().start > 0) {
                self.line(PATH, &format!("    @@ line {}", first.new_range().start + 1));
            }
            for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
                let line = change.value().strip_suffix('\n');
                self.signed(change.tag(), line.unwrap_or(change.value()));
                if line.is_none() && ends_differ {
                    self.line(Style::new(), "\\   (no line feed at the end)");
                }
            }
        }
    }

    fn value(&mut self, tag: ChangeTag, value: &Value) {
        let mut text = printed(value);
        // A long string is easier to compare by eye if it is not folded.
        if is_text(value) && !has_lines(value) && text.lines().count() > 1 {
            text = serde_json::Value::from(value.text()).to_string();
        }
        text.lines().for_each(|line| self.signed(tag, line));
    }

    fn signed(&mut self, tag: ChangeTag, line: &str) {
        let style = match tag {
            ChangeTag::Delete => AnsiColor::Red.on_default(),
            ChangeTag::Insert => AnsiColor::Green.on_default(),
            ChangeTag::Equal => Style::new(),
        };
        self.line(style, &format!("{tag}{}{line}", if line.is_empty() { "" } else { "   " }));
    }

    fn line(&mut self, style: Style, line: &str) {
        let style = if self.has_colour { style } else { Style::new() };
        _ = writeln!(self.text, "{style}{}{style:#}", escaped(line));
    }
}

fn renames<'r>(pairs: &[[Option<&'r Resource>; 2]], view: View) -> Renames<'r> {
    let mut renames = Renames { are_ignored: view.ignore_renames, ..Renames::default() };
    for (old, new) in pairs.iter().filter_map(|[old, new]| old.zip(*new)) {
        if old.name() != new.name() {
            renames.names.entry(old.name()).or_default().insert(new.name());
        }
        renames.namespaces.insert((old.namespace(), new.namespace()));
    }
    renames
}

fn is_text(value: &Value) -> bool {
    value.is_scalar() && value.resolved_tag() == Tag::Str
}

fn has_lines(value: &Value) -> bool {
    value.text().contains('\n')
}
