//! What DOT and Mermaid both draw: boxes in nested frames, and arrows.
//!
//! A global step is drawn where it runs, not in its own layer's frame, so that every arrow points the same way.

use std::collections::{HashMap, HashSet};

use compose_engine::graph::{Edge, Graph, Step};

use super::{marks, path_within, unnamed_operation};
use crate::render::escaped;

pub struct Drawing<'g> {
    pub root: Frame<'g>,
    pub arrows: Vec<Edge>,
}

#[derive(Default)]
pub struct Frame<'g> {
    pub id: String,
    pub title: String,
    pub holds_global_steps: bool,
    pub is_sealed: bool,
    pub nodes: Vec<Node<'g>>,
    pub frames: Vec<Frame<'g>>,
}

pub struct Node<'g> {
    pub index: usize,
    pub step: &'g Step,
    /// The name, and then what else there is to say. None holds a line break.
    pub lines: Vec<String>,
}

/// Which frame a step is in: that of an import or include (or of the root), or that of its global steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home {
    Layer(Option<usize>),
    Global(Option<usize>),
}

impl<'g> Drawing<'g> {
    pub fn new(graph: &'g Graph, root: &str) -> Drawing<'g> {
        let mut members: HashMap<Home, Vec<usize>> = HashMap::new();
        for (index, step) in graph.steps.iter().enumerate() {
            let mut around = std::iter::successors(step.parent, |&outer| graph.steps[outer].parent);
            let home = match step.is_global && !step.is_skipped {
                true => Home::Global(around.find(|&outer| graph.steps[outer].is_sealed)),
                false => Home::Layer(step.parent),
            };
            members.entry(home).or_default().push(index);
        }
        // An arrow into an include is left out if it also leads to a step inside, and so gets there anyway.
        let inward = graph.edges.iter().filter_map(|edge| Some((edge.from, graph.steps[edge.to].parent?)));
        let inward: HashSet<(usize, usize)> = inward.filter(|&(from, include)| from < include).collect();
        let arrows = graph.edges.iter().filter(|edge| !inward.contains(&(edge.from, edge.to))).copied().collect();
        Drawing { root: layer(graph, &members, None, root), arrows }
    }
}

fn layer<'g>(graph: &'g Graph, members: &HashMap<Home, Vec<usize>>, owner: Option<usize>, title: &str) -> Frame<'g> {
    let of = |home| members.get(&home).into_iter().flatten().copied();
    let id = owner.map_or("root".to_owned(), |owner| owner.to_string());
    let is_sealed = owner.is_some_and(|owner| graph.steps[owner].is_sealed);
    let mut frame = Frame { id: format!("layer_{id}"), title: escaped(title), is_sealed, ..Frame::default() };
    for index in of(Home::Layer(owner)) {
        let is_open = [Home::Layer, Home::Global].iter().any(|home| members.contains_key(&home(Some(index))));
        match graph.steps[index].layer.as_deref().filter(|_| is_open) {
            Some(folder) => frame.frames.push(layer(graph, members, Some(index), folder)),
            None => frame.nodes.push(node(graph, index, owner)),
        }
    }
    let nodes: Vec<Node> = of(Home::Global(owner)).map(|index| node(graph, index, owner)).collect();
    if !nodes.is_empty() {
        let (id, title) = (format!("global_{id}"), "global steps".to_owned());
        frame.frames.push(Frame { id, title, holds_global_steps: true, nodes, ..Frame::default() });
    }
    frame.nodes.extend(owner.map(|owner| node(graph, owner, graph.steps[owner].parent)));
    frame
}

fn node(graph: &Graph, index: usize, within: Option<usize>) -> Node<'_> {
    let step = &graph.steps[index];
    if step.operation == "join" {
        return Node { index, step, lines: vec!["every layer step has run".to_owned()] };
    }
    let operation = unnamed_operation(step).filter(|operation| *operation != "import");
    let notes: Vec<String> = operation.map(str::to_owned).into_iter().chain(marks(step)).collect();
    let mut lines = vec![escaped(path_within(graph, step, within))];
    lines.extend((!notes.is_empty()).then(|| notes.join(", ")));
    Node { index, step, lines }
}
