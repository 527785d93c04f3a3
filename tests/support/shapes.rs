//! Structures described in the plainest way, for tests to compare the real ones with.

use houdini::data::{Arrays, NdArray};
use rand::{RngExt, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Debug)]
pub enum Shape {
    List(usize),
    Grid(usize, usize),
    Graph {
        nodes: usize,
        edges: Vec<(usize, usize)>,
        root: usize,
        undirected: bool,
    },
    /// Each node's parent.
    Tree(Vec<Option<usize>>),
}

impl Shape {
    pub const KINDS: [&str; 5] = ["list", "grid", "graph", "undirected", "tree"];

    /// Graphs come with isolated nodes, self-loops and repeated edges.
    pub fn random(kind: &str, random: &mut ChaCha8Rng) -> Self {
        match kind {
            "list" => Self::List(random.random_range(0..7)),
            "grid" => Self::Grid(random.random_range(1..4), random.random_range(1..5)),
            "tree" => {
                let mut nodes: Vec<usize> = (0..random.random_range(1..10)).collect();
                nodes.shuffle(random);
                let mut parents = vec![None; nodes.len()];
                (1..nodes.len()).for_each(|rank| parents[nodes[rank]] = Some(nodes[random.random_range(0..rank)]));
                Self::Tree(parents)
            }
            _ => {
                let nodes = random.random_range(1..8);
                let edges = (0..random.random_range(0..3 * nodes))
                    .map(|_| (random.random_range(0..nodes), random.random_range(0..nodes)))
                    .collect();
                Self::Graph { nodes, edges, root: random.random_range(0..nodes), undirected: kind == "undirected" }
            }
        }
    }

    pub fn size(&self) -> usize {
        match *self {
            Self::List(size) | Self::Graph { nodes: size, .. } => size,
            Self::Grid(rows, columns) => rows * columns,
            Self::Tree(ref parents) => parents.len(),
        }
    }

    pub fn root(&self) -> usize {
        match self {
            Self::Graph { root, .. } => *root,
            Self::Tree(parents) => parents.iter().position(Option::is_none).unwrap(),
            _ => 0,
        }
    }

    pub fn children(&self, at: usize) -> Vec<usize> {
        let Self::Tree(parents) = self else { return Vec::new() };
        (0..parents.len()).filter(|&other| parents[other] == Some(at)).collect()
    }

    pub fn edge_count(&self) -> usize {
        if let Self::Graph { edges, .. } = self { edges.len() } else { 0 }
    }

    /// Each neighbour of an element, with the edge that leads from it if this is a graph.
    pub fn neighbours(&self, at: usize) -> Vec<(usize, usize)> {
        let others = 0..self.size();
        match self {
            Self::List(size) => vec![(at.max(1) - 1, 0), ((at + 1).min(size - 1), 0)],
            Self::Tree(parents) => [vec![parents[at].unwrap_or(at)], self.children(at)]
                .concat()
                .into_iter()
                .map(|other| (other, 0))
                .collect(),
            Self::Grid(_, columns) => others
                .filter(|other| {
                    (other / columns).abs_diff(at / columns) + (other % columns).abs_diff(at % columns) == 1
                })
                .map(|other| (other, 0))
                .collect(),
            Self::Graph { edges, undirected, .. } => {
                let joins =
                    |other, edge: usize| edges[edge] == (other, at) || *undirected && edges[edge] == (at, other);
                others
                    .flat_map(|other| {
                        (0..edges.len()).filter(move |&edge| joins(other, edge)).map(move |edge| (other, edge))
                    })
                    .collect()
            }
        }
    }
}

/// The arrays of a file with these structures, all of one kind.
pub fn arrays_of(shapes: &[Shape], items: NdArray) -> Arrays {
    let (mut offsets, mut sides, mut links, mut roots) = (vec![0i64], Vec::new(), Vec::new(), Vec::new());
    for shape in shapes {
        let start = offsets[offsets.len() - 1];
        match shape {
            Shape::List(_) => {}
            Shape::Tree(parents) => {
                links.extend(parents.iter().map(|parent| parent.map_or(-1, |parent| start + parent as i64)))
            }
            Shape::Grid(rows, columns) => sides.extend([*rows as i64, *columns as i64]),
            Shape::Graph { edges, root, .. } => {
                links.extend(edges.iter().flat_map(|&(from, to)| [start + from as i64, start + to as i64]));
                roots.push(start + *root as i64);
            }
        }
        offsets.push(start + shape.size() as i64);
    }
    let arrays = Arrays::default().with("items", items).with("offsets", NdArray::vector(offsets));
    match shapes[0] {
        Shape::List(_) => arrays,
        Shape::Tree(_) => arrays.with("parents", NdArray::vector(links)),
        Shape::Grid(..) => arrays.with("shape", NdArray::new(&[shapes.len(), 2], sides)),
        Shape::Graph { undirected, .. } => arrays
            .with("edges", NdArray::new(&[links.len() / 2, 2], links))
            .with("roots", NdArray::vector(roots))
            .with("undirected", NdArray::vector(vec![undirected])),
    }
}
