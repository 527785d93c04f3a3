//! Several examples as one flat payload and index tables. All batching and padding is here.

use std::ops::Range;

use houdini_lang::{
    ELEMENTS, Grouping,
    ir::{Layout, Table},
};

use crate::{
    Dataset, NdArray,
    layer::{Layer, StoredView},
};

/// One hub pads every other node to its own degree, so a padded table can be far larger than its graph.
const MAX_CELLS: usize = 1 << 27;

/// Examples that are run together.
pub struct Batch<'a> {
    data: &'a Dataset,
    /// The data set's numbers for the examples, then for their elements at each depth.
    levels: Vec<Vec<u32>>,
}

/// One group of a view: which stored entries it has, and where its structure starts in the batch.
struct Group {
    entries: Range<usize>,
    first_element: usize,
}

impl<'a> Batch<'a> {
    /// The examples of `data` at `rows`.
    pub fn new(data: &'a Dataset, rows: &[u32]) -> Self {
        let mut levels = vec![rows.to_vec()];
        for layer in &data.layers {
            let elements = levels[levels.len() - 1].iter().flat_map(|&structure| layer.elements(structure as usize));
            levels.push(elements.map(|element| element as u32).collect());
        }
        Self { data, levels }
    }

    /// The data set that it comes from.
    pub fn data(&self) -> &'a Dataset {
        self.data
    }

    /// The pool's row for each position.
    pub fn items(&self) -> Vec<u32> {
        self.levels[self.levels.len() - 1].iter().map(|&position| self.data.index[position as usize]).collect()
    }

    /// The targets, flattened. It is empty if the data has none.
    pub fn targets(&self) -> Vec<f32> {
        let Some(targets) = self.data.targets() else { return Vec::new() };
        self.levels[targets.depth()]
            .iter()
            .flat_map(|&row| targets.rows(row as usize..row as usize + 1))
            .copied()
            .collect()
    }

    /// A table of the layer at `depth`, where 0 is the outermost.
    pub fn table(&self, depth: usize, table: &Table) -> Result<NdArray, String> {
        let lacking = |what: &str| {
            format!("{} has no {what} for the `{}` view that the program reads", self.data.input(), table.view)
        };
        let layer = self.data.layers.get(depth).ok_or_else(|| lacking("layer"))?;
        let view = layer.views.iter().find(|view| view.name == table.view && view.grouping == table.grouping);
        if view.is_none() && (table.view != ELEMENTS || table.grouping != Grouping::PerStructure) {
            return Err(lacking("groups"));
        }
        if self.data.absent_views().any(|absent| absent == table.view) {
            return Err(format!("{} has no `{}`, which the program reads", self.data.origin(), table.view));
        }
        let groups = self.groups(depth, layer, view);
        let member = |group: &Group, entry: usize| {
            (group.first_element + view.map_or(entry, |view| view.members[entry] as usize)) as i64
        };
        let entries = || {
            groups
                .iter()
                .enumerate()
                .flat_map(|(at, group)| group.entries.clone().enumerate().map(move |(rank, entry)| (at, rank, entry)))
        };
        Ok(match table.layout {
            Layout::Sizes => NdArray::vector(groups.iter().map(|group| group.entries.len() as i64).collect()),
            Layout::Members => NdArray::vector(entries().map(|(at, _, entry)| member(&groups[at], entry)).collect()),
            Layout::Owners => NdArray::vector(entries().map(|(at, ..)| at as i64).collect()),
            Layout::Padded | Layout::Slots => {
                let width = groups.iter().map(|group| group.entries.len()).fold(1, usize::max);
                if groups.len() * width > MAX_CELLS {
                    return Err(format!(
                        "a fold over {} groups of up to {width} would pad to over {MAX_CELLS} places; fold a reduction such as `add`",
                        groups.len()
                    ));
                }
                let mut cells = vec![-1; groups.len() * width];
                for (slot, (at, rank, entry)) in entries().enumerate() {
                    cells[at * width + rank] =
                        if table.layout == Layout::Slots { slot as i64 } else { member(&groups[at], entry) };
                }
                NdArray::new(&[groups.len(), width], cells)
            }
            Layout::Places => {
                let mut places = vec![0; self.levels[depth + 1].len()];
                entries().for_each(|(at, rank, entry)| {
                    places[member(&groups[at], entry) as usize] = (rank * groups.len() + at) as i64
                });
                NdArray::vector(places)
            }
            Layout::Features(width) => {
                let linked = view.filter(|view| view.links.len() == view.members.len());
                let (Some(view), Some((_, features))) =
                    (linked, layer.edges.as_ref().filter(|(stored, _)| *stored == width))
                else {
                    return Err(lacking("edge features"));
                };
                let rows = entries().flat_map(|(.., entry)| &features[view.links[entry] as usize * width..][..width]);
                NdArray::new(&[entries().count(), width], rows.copied().collect())
            }
        })
    }

    fn groups(&self, depth: usize, layer: &Layer, view: Option<&StoredView>) -> Vec<Group> {
        let (mut groups, mut first_element) = (Vec::new(), 0);
        for structure in self.levels[depth].iter().map(|&structure| structure as usize) {
            let elements = layer.elements(structure);
            match view {
                None => groups.push(Group { entries: 0..elements.len(), first_element }),
                Some(view) => {
                    let stored =
                        if view.grouping == Grouping::PerElement { elements.clone() } else { structure..structure + 1 };
                    groups.extend(
                        stored
                            .map(|group| Group { entries: view.starts[group]..view.starts[group + 1], first_element }),
                    );
                }
            }
            first_element += elements.len();
        }
        groups
    }
}
