//! What DOT and Mermaid both draw: boxes in nested frames, and arrows.
//!
//! A global step is drawn where it runs, not in its own layer's frame, so that every arrow points the same way.

use std::collections::HashSet;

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
    /// Its path from the frame that it is drawn in.
    name: &'g str,
}

/// The steps in the frame of an import or include, or of the root, and those in the frame of its global steps.
#[derive(Clone, Default)]
struct Members {
    layer: Vec<usize>,
    global: Vec<usize>,
}

/// Where an import's or include's members are kept. The root's are first.
fn slot(owner: Option<usize>) -> usize {
    owner.map_or(0, |owner| owner + 1)
}

impl<'g> Drawing<'g> {
    pub fn new(graph: &'g Graph, root: &str) -> Drawing<'g> {
        let mut members = vec![Members::default(); graph.steps.len() + 1];
        for (index, step) in graph.steps.iter().enumerate() {
            let mut around = std::iter::successors(step.parent, |&outer| graph.steps[outer].parent);
            match step.is_global && !step.is_skipped {
                true => members[slot(around.find(|&outer| graph.steps[outer].is_sealed))].global.push(index),
                false => members[slot(step.parent)].layer.push(index),
            }
        }
        // An arrow into an include is left out if it also leads to a step inside, and so gets there anyway.
        let inward = graph.edges.iter().filter_map(|edge| Some((edge.from, graph.steps[edge.to].parent?)));
        let inward: HashSet<(usize, usize)> = inward.filter(|&(from, include)| from < include).collect();
        let arrows = graph.edges.iter().filter(|edge| !inward.contains(&(edge.from, edge.to))).copied().collect();
        Drawing { root: layer(graph, &members, None, root), arrows }
    }
}

fn layer<'g>(graph: &'g Graph, members: &[Members], owner: Option<usize>, title: &str) -> Frame<'g> {
    let own = &members[slot(owner)];
    let id = owner.map_or("root".to_owned(), |owner| owner.to_string());
    let is_sealed = owner.is_some_and(|owner| graph.steps[owner].is_sealed);
    let mut frame = Frame { id: format!("layer_{id}"), title: escaped(title), is_sealed, ..Frame::default() };
    for &index in &own.layer {
        let inner = &members[slot(Some(index))];
        let is_open = !inner.layer.is_empty() || !inner.global.is_empty();
        match graph.steps[index].layer.as_deref().filter(|_| is_open) {
            Some(folder) => frame.frames.push(layer(graph, members, Some(index), folder)),
            None => frame.nodes.push(node(graph, index, owner)),
        }
    }
    let nodes: Vec<Node> = own.global.iter().map(|&index| node(graph, index, owner)).collect();
    if !nodes.is_empty() {
        let (id, title) = (format!("global_{id}"), "global steps".to_owned());
        frame.frames.push(Frame { id, title, holds_global_steps: true, nodes, ..Frame::default() });
    }
    frame.nodes.extend(owner.map(|owner| node(graph, owner, graph.steps[owner].parent)));
    frame
}

fn node(graph: &Graph, index: usize, within: Option<usize>) -> Node<'_> {
    let step = &graph.steps[index];
    Node { index, step, name: path_within(graph, step, within) }
}

impl Node<'_> {
    /// The name, and on a second line what else there is to say. `quoted` is given no line break.
    pub fn label(&self, quoted: impl Fn(String) -> String, line_break: &str) -> String {
        if self.step.operation == "join" {
            return quoted("every layer step has run".to_owned());
        }
        let operation = unnamed_operation(self.step).filter(|operation| *operation != "import");
        let notes: Vec<String> = operation.map(str::to_owned).into_iter().chain(marks(self.step)).collect();
        let name = quoted(escaped(self.name));
        if notes.is_empty() { name } else { name + line_break + &quoted(notes.join(", ")) }
    }
}
