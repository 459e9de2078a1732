//! A drawing as a Mermaid flowchart. Users' text appears only in quoted labels.

use std::io::{self, Write};

use super::drawing::{Drawing, Frame, Node};
use crate::terminal::Stdout;

const CLASSES: &str = "  classDef global fill:#ffd8b5,stroke:#bc4c00,color:#000
  classDef inserted fill:#dafbe1,color:#000
  classDef skipped fill:none,stroke-dasharray:4
";

pub fn write(out: &mut Stdout, drawing: &Drawing) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    frame(out, &drawing.root, 1)?;
    for arrow in &drawing.arrows {
        writeln!(out, "  s{} {} s{}", arrow.from, if arrow.is_written { "==>" } else { "-->" }, arrow.to)?;
    }
    out.write_all(CLASSES.as_bytes())
}

fn frame(out: &mut Stdout, drawn: &Frame, depth: usize) -> io::Result<()> {
    let indent = "  ".repeat(depth);
    writeln!(out, "{indent}subgraph {}[\"{}\"]", drawn.id, quoted(&drawn.title))?;
    drawn.frames.iter().try_for_each(|inner| frame(out, inner, depth + 1))?;
    drawn.nodes.iter().try_for_each(|drawn| node(out, &indent, drawn))?;
    writeln!(out, "{indent}end")
}

fn node(out: &mut Stdout, indent: &str, drawn @ Node { index, step, .. }: &Node) -> io::Result<()> {
    let label = drawn.label(|line| quoted(&line), "<br>");
    let (open, close) = if step.layer.is_some() { ("[[", "]]") } else { ("(", ")") };
    let class = match step {
        _ if step.is_skipped => ":::skipped",
        _ if step.is_global => ":::global",
        _ if step.is_inserted => ":::inserted",
        _ => "",
    };
    writeln!(out, "{indent}  s{index}{open}\"{label}\"{close}{class}")
}

/// Even between quotes Mermaid reads HTML, Markdown, directives and icons, so nearly all punctuation becomes a code.
fn quoted(text: &str) -> String {
    let is_plain = |at: usize, character: char| match character {
        ' ' | ',' | '/' | '^' => true,
        // These would start a Markdown list.
        '-' | '.' => !text[at + 1..].starts_with(' '),
        _ => !character.is_ascii() || character.is_ascii_alphanumeric(),
    };
    let mut quoted = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        if is_plain(at, character) { quoted.push(character) } else { quoted += &format!("#{};", character as u32) }
    }
    quoted
}
