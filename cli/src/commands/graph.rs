//! `compose graph`: a build's steps as a listing, a drawing or JSON.

mod dot;
mod drawing;
mod json;
mod listing;
mod mermaid;

use std::path::PathBuf;
use std::process::ExitCode;

use compose_engine::graph::{Graph, Step};

use self::drawing::Drawing;
use crate::failure::Outcome;
use crate::flags::BuildFlags;
use crate::terminal::print_with;

#[derive(clap::Args)]
#[command(after_help = "\
In a drawing, a frame is a layer, and the folder at its end is the import or include that yields its result. A bold blue \
arrow is written with `after` or `before`; a thin one follows from the listed order. Global steps are orange, and are \
drawn where they run: after every layer step of the build, or of a sealed import.")]
pub struct Arguments {
    /// The layer's folder, or @NAME
    #[arg(value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// Prints a drawing for Graphviz: compose graph --dot | dot -Tsvg > graph.svg
    #[arg(long, group = "format")]
    dot: bool,
    /// Prints a Mermaid flowchart, for a pull request
    #[arg(long, group = "format")]
    mermaid: bool,
    /// Prints `steps` and `edges` as JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Folds each import or include more than N deep into one step; 0 shows the root's steps alone
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    #[command(flatten)]
    flags: BuildFlags,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let graph = arguments.flags.engine()?.graph(&arguments.root, arguments.depth)?;
    let drawing = || Drawing::new(&graph, &arguments.root.to_string_lossy());
    print_with(|out| match arguments {
        Arguments { dot: true, .. } => dot::write(out, &drawing()),
        Arguments { mermaid: true, .. } => mermaid::write(out, &drawing()),
        Arguments { json: true, .. } => json::write(out, &graph),
        _ => listing::write(out, &graph),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// A step's path from the import or include at `within`.
fn path_within<'g>(graph: &Graph, step: &'g Step, within: Option<usize>) -> &'g str {
    &step.id[within.map_or(0, |outer| graph.steps[outer].id.len() + 1)..]
}

/// The step's operation, unless its name says it.
fn unnamed_operation(step: &Step) -> Option<&'static str> {
    let name = step.id.rsplit('/').next().unwrap_or_default().trim_start_matches('^');
    let is_numbered = |rest: &str| rest.strip_prefix('-').is_some_and(|number| number.parse::<u32>().is_ok());
    let is_said = name.strip_prefix(step.operation).is_some_and(|rest| rest.is_empty() || is_numbered(rest));
    (!is_said).then_some(step.operation)
}

/// What sets a step apart from the usual.
fn marks(step: &Step) -> Vec<String> {
    let flags = [
        (step.is_global, "global"),
        (step.is_sealed, "sealed"),
        (step.is_inserted, "inserted"),
        (step.is_skipped, "skipped"),
        (step.is_overridden, "overridden"),
    ];
    let mut marks: Vec<String> = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| mark.into()).collect();
    marks.extend(step.each.iter().map(|(name, item)| format!("{name} = {}", shortened(item))));
    match step.folded {
        0 => {}
        1 => marks.push("1 step".to_owned()),
        count => marks.push(format!("{count} steps")),
    }
    marks.extend((step.folded_global > 0).then(|| format!("{} global", step.folded_global)));
    marks
}

fn shortened(item: &str) -> String {
    const LONGEST: usize = 60;
    item.char_indices().nth(LONGEST).map_or_else(|| item.to_owned(), |(end, _)| format!("{}…", &item[..end]))
}
