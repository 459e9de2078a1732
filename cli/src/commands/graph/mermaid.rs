//! A drawing as a Mermaid flowchart. Users' text appears only in quoted labels.

use std::fmt::Write;

use super::drawing::{Drawing, Frame, Node};

const CLASSES: &str = "  classDef global fill:#ffd8b5,stroke:#bc4c00,color:#000
  classDef inserted fill:#dafbe1,color:#000
  classDef skipped fill:none,stroke-dasharray:4
";

pub fn write(drawing: &Drawing) -> String {
    let mut out = "flowchart LR\n".to_owned();
    frame(&mut out, &drawing.root, 1);
    for arrow in &drawing.arrows {
        _ = writeln!(out, "  s{} {} s{}", arrow.from, if arrow.is_written { "==>" } else { "-->" }, arrow.to);
    }
    out + CLASSES
}

fn frame(out: &mut String, drawn: &Frame, depth: usize) {
    let indent = "  ".repeat(depth);
    _ = writeln!(out, "{indent}subgraph {}[\"{}\"]", drawn.id, quoted(&drawn.title));
    drawn.frames.iter().for_each(|inner| frame(out, inner, depth + 1));
    drawn.nodes.iter().for_each(|drawn| _ = writeln!(out, "{indent}  {}", node(drawn)));
    _ = writeln!(out, "{indent}end");
}

fn node(Node { index, step, lines }: &Node) -> String {
    let label = lines.iter().map(|line| quoted(line)).collect::<Vec<_>>().join("<br>");
    let (open, close) = if step.layer.is_some() { ("[[", "]]") } else { ("(", ")") };
    let class = match step {
        _ if step.is_skipped => ":::skipped",
        _ if step.is_global => ":::global",
        _ if step.is_inserted => ":::inserted",
        _ => "",
    };
    format!("s{index}{open}\"{label}\"{close}{class}")
}

/// Even between quotes Mermaid reads HTML, Markdown, directives and icons, so nearly all punctuation becomes a code.
fn quoted(text: &str) -> String {
    let is_plain = |at: usize, character: char| match character {
        ' ' | ',' | '/' | '^' => true,
        // These would start a Markdown list.
        '-' | '.' => !text[at + 1..].starts_with(' '),
        _ => !character.is_ascii() || character.is_ascii_alphanumeric(),
    };
    text.char_indices().map(|(at, c)| if is_plain(at, c) { c.to_string() } else { format!("#{};", c as u32) }).collect()
}
