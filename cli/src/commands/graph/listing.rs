//! The graph for a terminal: a line for each step, indented by its depth.

use std::io::{self, Write};

use compose_engine::graph::{Graph, Step};

use super::{marks, path_within, unnamed_operation};
use crate::render::escaped;
use crate::terminal::Stdout;

const WIDEST_COLUMN: usize = 80;

pub fn write(out: &mut Stdout, graph: &Graph) -> io::Result<()> {
    let mut written = vec![Vec::new(); graph.steps.len()];
    for edge in graph.edges.iter().filter(|edge| edge.is_written) {
        let (from, to) = (&graph.steps[edge.from], &graph.steps[edge.to]);
        written[edge.to].extend((from.parent == to.parent).then(|| path_within(graph, from, from.parent)));
    }
    let mut indents: Vec<usize> = Vec::with_capacity(graph.steps.len());
    for step in &graph.steps {
        indents.push(step.parent.map_or(0, |outer| indents[outer] + 2));
    }
    let shown = || graph.steps.iter().enumerate().filter(|(_, step)| step.operation != "join");
    let cells = |(index, step): (usize, &Step)| {
        let (name, file) = (escaped(path_within(graph, step, step.parent)), escaped(&step.file));
        let digits = step.line.checked_ilog10().unwrap_or(0) as usize + 1;
        let widths = (indents[index] + name.chars().count(), file.chars().count() + 1 + digits);
        (name, file, widths)
    };
    let widths = shown().map(|row| cells(row).2);
    let (names, places) = widths.fold((0, 0), |(names, places), (name, place)| (name.max(names), place.max(places)));
    let gap = |column: usize, cell: usize| column.min(WIDEST_COLUMN).saturating_sub(cell) + 2;
    let (mut line, spaces) = (String::new(), " ".repeat(indents.iter().fold(WIDEST_COLUMN + 2, |a, b| a.max(*b))));
    for (index, step) in shown() {
        let (name, file, (name_width, place_width)) = cells((index, step));
        line.clear();
        line.extend([&spaces[..indents[index]], &name, &spaces[..gap(names, name_width)]]);
        line.extend([&file, ":", &step.line.to_string(), &spaces[..gap(places, place_width)]]);
        line += &escaped(&notes(step, &written[index]));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn notes(step: &Step, after: &[&str]) -> String {
    let layer = step.layer.as_ref().map(|layer| format!("{} {layer}", step.operation));
    let mut notes = Vec::from_iter(layer.or_else(|| unnamed_operation(step).map(str::to_owned)));
    notes.extend(marks(step));
    notes.extend((!after.is_empty()).then(|| format!("after {}", after.join(" and "))));
    notes.join(", ")
}
