//! Graphs: building, copying and freezing them.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde::{Deserialize, Serialize};

use super::{Array, Binary, Blob, Form, Init, Kind, Op, verify};
use crate::limits::NODES;

/// A node's position in its graph. Operands always come earlier.
pub type Id = usize;

/// An operation that does not verify.
#[derive(Clone, Debug, thiserror::Error)]
#[error("invalid IR: {0}")]
pub struct IrError(pub String);

/// An operation applied to operands.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// The operation.
    pub op: Op,
    /// What it is applied to.
    pub operands: Vec<Id>,
    /// The kind and shape of the result.
    pub form: Form,
    /// Equal for nodes that compute the same thing, in any graph of this process.
    pub fingerprint: u64,
    /// The loops whose steps it depends on, outermost first.
    loops: Vec<Id>,
}

impl Node {
    /// The innermost loop that must compute this node at each step.
    pub fn scope(&self) -> Option<Id> {
        self.loops.last().copied()
    }
}

/// A verified function from inputs to outputs. Equal nodes are stored once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Listing", try_from = "Listing")]
pub struct Graph {
    nodes: Vec<Node>,
    outputs: Vec<Id>,
    known: HashMap<u64, Id>,
}

/// Gives the nodes that replace an op, given its operands, or `None` to copy it.
type Replace<'a> = dyn FnMut(&mut Graph, &Op, &[Id]) -> Result<Option<Vec<Id>>, IrError> + 'a;

impl Graph {
    /// Verifies and appends a node.
    pub fn add(&mut self, op: Op, operands: &[Id]) -> Result<Id, IrError> {
        if self.nodes.len() >= NODES || operands.iter().any(|&operand| operand >= self.nodes.len()) {
            return Err(IrError(format!("an operand is undefined, or there are over {NODES} nodes")));
        }
        let form = verify::form_of(self, &op, operands)?;
        let mut hasher = DefaultHasher::new();
        op.hash(&mut hasher);
        operands.iter().for_each(|&operand| self[operand].fingerprint.hash(&mut hasher));
        if let Op::Loop { .. } = op {
            // Two loops over the same operands still have steps of their own.
            self.nodes.iter().filter(|node| matches!(node.op, Op::Loop { .. })).count().hash(&mut hasher);
        }
        let fingerprint = hasher.finish();
        if let Some(&id) = self.known.get(&fingerprint) {
            return Ok(id);
        }
        let mut loops: Vec<Id> = operands.iter().flat_map(|&operand| self[operand].loops.clone()).collect();
        match op {
            Op::Step(_) => loops.push(operands[0]),
            Op::Scan if loops.iter().any(|&open| open > operands[0]) => {
                return Err(IrError("a loop closes before one inside it".into()));
            }
            Op::Scan => loops.retain(|&open| open != operands[0]),
            _ => {}
        }
        loops.sort_unstable();
        loops.dedup();
        self.known.insert(fingerprint, self.nodes.len());
        self.nodes.push(Node { op, operands: operands.to_vec(), form, fingerprint, loops });
        Ok(self.nodes.len() - 1)
    }

    /// Every node, operands first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The nodes that the graph returns.
    pub fn outputs(&self) -> &[Id] {
        &self.outputs
    }

    /// Equal for graphs that compute their outputs in the same way.
    pub fn fingerprint(&self) -> Vec<u64> {
        self.outputs.iter().map(|&output| self[output].fingerprint).collect()
    }

    /// The node that has this fingerprint, if there is one.
    pub fn find(&self, fingerprint: u64) -> Option<Id> {
        self.known.get(&fingerprint).copied()
    }

    /// The name, shape and initialiser of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &[usize], Init)> {
        self.nodes.iter().filter_map(|node| match &node.op {
            Op::Parameter { name, shape, init } => Some((name.as_str(), shape.as_slice(), *init)),
            _ => None,
        })
    }

    /// The file of each pretrained encoder.
    pub fn encoders(&self) -> impl Iterator<Item = &Blob> {
        self.nodes.iter().filter_map(|node| if let Op::Encoder(it) = &node.op { Some(&it.model) } else { None })
    }

    /// The graph with the contents of each encoder's file, which a stored graph lacks, filled in by its hash.
    pub fn with_encoders<E>(mut self, file: impl Fn(&str) -> Result<Blob, E>) -> Result<Self, E> {
        for node in &mut self.nodes {
            if let Op::Encoder(encoder) = &mut node.op {
                encoder.model.bytes = file(&encoder.model.hash)?.bytes;
            }
        }
        Ok(self)
    }

    /// How many numbers training moves.
    pub fn trained_weights(&self) -> usize {
        self.parameters()
            .filter(|(.., init)| *init != Init::Calibrated)
            .map(|(_, shape, _)| shape.iter().product::<usize>())
            .sum()
    }

    /// Which nodes `outputs` depend on, without looking behind those that are `given`.
    pub fn needed(&self, outputs: &[Id], given: impl Fn(Id) -> bool) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        outputs.iter().for_each(|&output| needed[output] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if needed[id] && !given(id) {
                node.operands.iter().for_each(|&operand| needed[operand] = true);
            }
        }
        needed
    }

    /// A graph that returns `outputs` and has only the nodes that they need.
    pub fn with_outputs(&self, outputs: &[Id]) -> Result<Self, IrError> {
        let returnable =
            |&id: &Id| self.nodes.get(id).is_some_and(|node| node.form.kind == Kind::Float && node.scope().is_none());
        if !outputs.iter().all(returnable) {
            return Err(IrError("an output must be a float tensor outside every loop".into()));
        }
        let mut graph = Self::default();
        graph.outputs = self.copy(outputs, &mut graph, &mut |_, _, _| Ok(None))?;
        Ok(graph)
    }

    /// A graph that returns this one's outputs and then `other`'s. What both compute is computed once.
    pub fn beside(&self, other: &Self) -> Result<Self, IrError> {
        let mut graph = self.clone();
        let known: Option<Vec<Id>> = other.fingerprint().iter().map(|&output| self.find(output)).collect();
        let more = known.map_or_else(|| other.rewrite(&mut graph, &mut |_, _, _| Ok(None)), Ok)?;
        graph.outputs.extend(more);
        Ok(graph)
    }

    /// The graph as it runs after training: parameters become constants, and dropout goes.
    pub fn freeze(&self, weights: &dyn Fn(&str) -> Option<Array>) -> Result<Self, IrError> {
        let frozen = self.transform(&mut |graph, op, operands| match op {
            Op::Dropout(_) => Ok(Some(operands.to_vec())),
            // A fine-tuned weight is stored as one tensor.
            Op::Binary(Binary::Add) => graph.folded(op, operands).transpose().map(|sum| sum.map(|id| vec![id])),
            Op::Parameter { name, shape, .. } => match weights(name) {
                Some(array) if array.shape() == shape => Ok(Some(vec![graph.add(Op::Constant(array), &[])?])),
                _ => Err(IrError(format!("there is no weight `{name}` of shape {shape:?}"))),
            },
            _ => Ok(None),
        })?;
        frozen.with_outputs(&frozen.outputs)
    }

    /// A copy in which `replace` may substitute other nodes for any op.
    pub fn transform(&self, replace: &mut Replace<'_>) -> Result<Self, IrError> {
        let mut graph = Self::default();
        graph.outputs = self.rewrite(&mut graph, replace)?;
        Ok(graph)
    }

    /// Copies this graph into another through `replace`, and returns where its outputs went.
    pub(crate) fn rewrite(&self, into: &mut Graph, replace: &mut Replace<'_>) -> Result<Vec<Id>, IrError> {
        self.copy(&self.outputs, into, replace)
    }

    fn copy(&self, outputs: &[Id], into: &mut Graph, replace: &mut Replace<'_>) -> Result<Vec<Id>, IrError> {
        let needed = self.needed(outputs, |_| false);
        let mut copies: Vec<Vec<Id>> = vec![Vec::new(); self.nodes.len()];
        let mut inlined = vec![false; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().filter(|(id, _)| needed[*id]) {
            if let Op::Result(position) = node.op
                && inlined[node.operands[0]]
            {
                let result = copies[node.operands[0]].get(position);
                copies[id] = vec![*result.ok_or_else(|| IrError("a call returns too few values".into()))?];
                continue;
            }
            let operands: Vec<Id> = node.operands.iter().map(|&operand| copies[operand][0]).collect();
            let replacement = replace(into, &node.op, &operands)?;
            inlined[id] = replacement.is_some();
            copies[id] = replacement.map_or_else(|| into.add(node.op.clone(), &operands).map(|copy| vec![copy]), Ok)?;
        }
        Ok(outputs.iter().map(|&output| copies[output][0]).collect())
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

/// A graph as it is stored. Shapes are left out, and verified anew on reading.
#[derive(Serialize, Deserialize)]
struct Listing {
    version: u32,
    nodes: Vec<(Op, Vec<Id>)>,
    outputs: Vec<Id>,
}

impl From<Graph> for Listing {
    fn from(graph: Graph) -> Self {
        let nodes = graph.nodes.into_iter().map(|node| (node.op, node.operands)).collect();
        Self { version: super::VERSION, nodes, outputs: graph.outputs }
    }
}

impl TryFrom<Listing> for Graph {
    type Error = IrError;

    fn try_from(listing: Listing) -> Result<Self, IrError> {
        if listing.version > super::VERSION {
            return Err(IrError(format!(
                "it has version {}, and this houdini reads up to {}",
                listing.version,
                super::VERSION
            )));
        }
        let mut graph = Self::default();
        for (position, (op, operands)) in listing.nodes.into_iter().enumerate() {
            if graph.add(op, &operands)? != position {
                return Err(IrError(format!("node {position} repeats an earlier one")));
            }
        }
        graph.with_outputs(&listing.outputs)
    }
}
