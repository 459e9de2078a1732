//! The graph for a terminal: a line for each step, indented by its depth.

use compose_engine::graph::Graph;

use super::{marks, path_within, unnamed_operation};
use crate::render::escaped;

pub fn write(graph: &Graph) -> String {
    let mut written = vec![Vec::new(); graph.steps.len()];
    for edge in graph.edges.iter().filter(|edge| edge.is_written) {
        let (from, to) = (&graph.steps[edge.from], &graph.steps[edge.to]);
        written[edge.to].extend((from.parent == to.parent).then(|| path_within(graph, from, from.parent)));
    }
    let steps = graph.steps.iter().zip(written).filter(|(step, _)| step.operation != "join");
    let row = |(step, after): (&compose_engine::graph::Step, Vec<&str>)| {
        let depth = std::iter::successors(step.parent, |&outer| graph.steps[outer].parent).count();
        let layer = step.layer.as_ref().map(|layer| format!("{} {layer}", step.operation));
        let mut notes = Vec::from_iter(layer.or_else(|| unnamed_operation(step).map(str::to_owned)));
        notes.extend(marks(step));
        notes.extend((!after.is_empty()).then(|| format!("after {}", after.join(" and "))));
        let name = format!("{}{}", "  ".repeat(depth), path_within(graph, step, step.parent));
        [name, format!("{}:{}", step.file, step.line), notes.join(", ")].map(|cell| escaped(&cell))
    };
    let rows: Vec<[String; 3]> = steps.map(row).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(80);
    let (names, places) = (width(0), width(1));
    let line = |[name, place, notes]: &[String; 3]| format!("{name:names$}  {place:places$}  {notes}");
    rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect()
}
