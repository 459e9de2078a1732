//! A drawing in Graphviz's language. Users' text appears only in quoted labels and tooltips.

use std::fmt::Write;

use super::drawing::{Drawing, Frame, Node};
use crate::render::escaped;

const OPENING: &str = r##"digraph compose {
  graph [rankdir=LR, nodesep=0.15, ranksep=0.3, fontname=Helvetica, fontsize=10, fontcolor="#57606a", labeljust=l]
  node [shape=box, style="rounded,filled", fillcolor=white, color="#57606a", fontname=Helvetica, fontsize=11, height=0.3]
  edge [color="#6e7781", arrowsize=0.6]
"##;

pub fn write(drawing: &Drawing) -> String {
    let mut out = OPENING.to_owned();
    frame(&mut out, &drawing.root, 1);
    for arrow in &drawing.arrows {
        let style = if arrow.is_written { r##" [style=bold, color="#0969da"]"## } else { "" };
        _ = writeln!(out, "  s{} -> s{}{style}", arrow.from, arrow.to);
    }
    out + "}\n"
}

fn frame(out: &mut String, drawn: &Frame, depth: usize) {
    let indent = "  ".repeat(depth);
    let (fill, border) = match drawn.holds_global_steps {
        true => ("#fff8f0", "#bc4c00"),
        false => (["#eef2f6", "#ffffff"][depth % 2], if drawn.is_sealed { "#24292f" } else { "#afb8c1" }),
    };
    let (title, width) = (quoted(&drawn.title), if drawn.is_sealed { 2 } else { 1 });
    _ = writeln!(out, "{indent}subgraph cluster_{} {{", drawn.id);
    _ = writeln!(
        out,
        r#"{indent}  graph [label="{title}", style="rounded,filled", fillcolor="{fill}", color="{border}", penwidth={width}]"#
    );
    drawn.frames.iter().for_each(|inner| frame(out, inner, depth + 1));
    drawn.nodes.iter().for_each(|drawn| _ = writeln!(out, "{indent}  {}", node(drawn)));
    _ = writeln!(out, "{indent}}}");
}

fn node(Node { index, step, lines }: &Node) -> String {
    let label = lines.iter().map(|line| quoted(line)).collect::<Vec<_>>().join("\\n");
    let tooltip = quoted(&escaped(&format!("{} at {}:{}", step.id, step.file, step.line)));
    let style = match step {
        _ if step.is_skipped => r##", style="rounded,dashed", fontcolor="#6e7781""##,
        _ if step.is_global => r##", fillcolor="#ffd8b5", color="#bc4c00""##,
        _ if step.layer.is_some() => r##", shape=folder, style=filled, fillcolor="#ddf4ff""##,
        _ if step.is_inserted => r##", fillcolor="#dafbe1""##,
        _ => "",
    };
    format!(r#"s{index} [label="{label}", tooltip="{tooltip}"{style}]"#)
}

/// Graphviz reads both backslashes and HTML entities between quotes.
fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
