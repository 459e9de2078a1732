//! A drawing in Graphviz's language. Users' text appears only in quoted labels and tooltips.

use std::io::{self, Write};

use super::drawing::{Drawing, Frame, Node};
use crate::render::escaped;
use crate::terminal::Stdout;

const OPENING: &str = r##"digraph compose {
  graph [rankdir=LR, nodesep=0.15, ranksep=0.3, fontname=Helvetica, fontsize=10, fontcolor="#57606a", labeljust=l]
  node [shape=box, style="rounded,filled", fillcolor=white, color="#57606a", fontname=Helvetica, fontsize=11, height=0.3]
  edge [color="#6e7781", arrowsize=0.6]
"##;

pub fn write(out: &mut Stdout, drawing: &Drawing) -> io::Result<()> {
    out.write_all(OPENING.as_bytes())?;
    frame(out, &drawing.root, 1)?;
    for arrow in &drawing.arrows {
        let style = if arrow.is_written { r##" [style=bold, color="#0969da"]"## } else { "" };
        writeln!(out, "  s{} -> s{}{style}", arrow.from, arrow.to)?;
    }
    writeln!(out, "}}")
}

fn frame(out: &mut Stdout, drawn: &Frame, depth: usize) -> io::Result<()> {
    let indent = "  ".repeat(depth);
    let (fill, border) = match drawn.holds_global_steps {
        true => ("#fff8f0", "#bc4c00"),
        false => (["#eef2f6", "#ffffff"][depth % 2], if drawn.is_sealed { "#24292f" } else { "#afb8c1" }),
    };
    let (title, width) = (quoted(drawn.title.clone()), if drawn.is_sealed { 2 } else { 1 });
    writeln!(out, "{indent}subgraph cluster_{} {{", drawn.id)?;
    writeln!(
        out,
        r#"{indent}  graph [label="{title}", style="rounded,filled", fillcolor="{fill}", color="{border}", penwidth={width}]"#
    )?;
    drawn.frames.iter().try_for_each(|inner| frame(out, inner, depth + 1))?;
    drawn.nodes.iter().try_for_each(|drawn| node(out, &indent, drawn))?;
    writeln!(out, "{indent}}}")
}

fn node(out: &mut Stdout, indent: &str, drawn @ Node { index, step, .. }: &Node) -> io::Result<()> {
    let label = drawn.label(quoted, "\\n");
    let ([id, file], line) = ([&step.id, &step.file].map(|text| quoted(escaped(text))), step.line);
    let style = match step {
        _ if step.is_skipped => r##", style="rounded,dashed", fontcolor="#6e7781""##,
        _ if step.is_global => r##", fillcolor="#ffd8b5", color="#bc4c00""##,
        _ if step.layer.is_some() => r##", shape=folder, style=filled, fillcolor="#ddf4ff""##,
        _ if step.is_inserted => r##", fillcolor="#dafbe1""##,
        _ => "",
    };
    writeln!(out, r#"{indent}  s{index} [label="{label}", tooltip="{id} at {file}:{line}"{style}]"#)
}

/// Graphviz reads both backslashes and HTML entities between quotes.
fn quoted(text: String) -> String {
    if !text.bytes().any(|byte| matches!(byte, b'\\' | b'"' | b'&')) {
        return text;
    }
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
