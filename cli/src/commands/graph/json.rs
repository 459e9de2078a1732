//! The graph as JSON. Scripts read these keys, so none may go or change its meaning.

use compose_engine::graph::{Edge, Graph, Step};
use serde_json::{Value, json};

pub fn write(graph: &Graph) -> String {
    let id = |index: usize| &graph.steps[index].id;
    let step = |step: &Step| {
        json!({
            "id": step.id,
            "operation": step.operation,
            "scope": if step.is_global { "global" } else { "layer" },
            "file": step.file,
            "line": step.line,
            "parent": step.parent.map(id),
            "layer": step.layer,
            "skipped": step.is_skipped,
            "sealed": step.is_sealed,
            "inserted": step.is_inserted,
            "folded": step.folded,
        })
    };
    let edge = |edge: &Edge| json!({"from": id(edge.from), "to": id(edge.to), "kind": if edge.is_written { "written" } else { "implied" }});
    let (steps, edges) = (graph.steps.iter().map(step).collect(), graph.edges.iter().map(edge).collect());
    format!("{{\n  \"steps\": {},\n  \"edges\": {}\n}}\n", rows(steps), rows(edges))
}

/// A list with an item on each line, which suits grep as well as jq.
fn rows(items: Vec<Value>) -> String {
    let lines: Vec<String> = items.iter().map(|item| format!("\n    {item}")).collect();
    format!("[{}\n  ]", lines.join(","))
}
