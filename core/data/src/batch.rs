//! Several examples as one flat payload and index tables.

use houdini_lang::{
    ArrayRole, ELEMENTS, Grouping,
    ir::{Layout, Table},
};

use crate::{
    Dataset, NdArray,
    layer::{Layer, StoredView},
    tables::Entries,
};

/// Examples that are run together.
pub struct Batch<'a> {
    data: &'a Dataset,
    /// The data set's numbers for the examples, then for their elements at each depth.
    levels: Vec<Vec<u32>>,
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

    /// The examples at `rows` as few batches, each with about `entries` elements and neighbours at most, or with one example.
    pub fn in_parts(data: &'a Dataset, rows: &[u32], entries: usize) -> Vec<Self> {
        let size = |row: &u32| {
            let Some(layer) = data.layers.first() else { return 1 };
            let elements = layer.elements(*row as usize);
            let local = layer.views.iter().filter(|view| view.grouping == Grouping::PerElement);
            let neighbours = local.map(|view| view.starts[elements.end] - view.starts[elements.start]).max();
            neighbours.unwrap_or(0).max(data.items_of(*row as usize).len())
        };
        let parts = rows.iter().map(size).sum::<usize>().div_ceil(entries);
        rows.chunks(rows.len().div_ceil(parts.max(1)).max(1)).map(|rows| Self::new(data, rows)).collect()
    }

    /// The data set that it comes from.
    pub fn data(&self) -> &'a Dataset {
        self.data
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        self.levels[0].len()
    }

    /// The number of things `depth` layers down, where the examples are at 0.
    pub fn rows_at(&self, depth: usize) -> usize {
        self.levels[depth].len()
    }

    /// Whether it has no examples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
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
        let entries = self.view(depth, &table.view, table.grouping)?;
        let Layout::Features(width) = table.layout else {
            let elements = self.levels[depth + 1].len();
            return entries
                .lay_out(table.layout, elements)
                .map_err(|cause| format!("the `{}` view {cause}", table.view));
        };
        match &self.data.layers[depth].edges {
            Some((stored, features)) if *stored == width && entries.links.len() == entries.members.len() => {
                let rows = entries.links.iter().flat_map(|&link| &features[link as usize * width..][..width]);
                Ok(NdArray::new(&[entries.links.len(), width], rows.copied().collect()))
            }
            _ => Err(self.lacks(&format!("edge features for `{}`", table.view))),
        }
    }

    /// A view as `[entries, 2]`: each entry's element, and then its group.
    pub fn pairs(&self, depth: usize, view: &str, grouping: Grouping) -> Result<NdArray, String> {
        Ok(self.view(depth, view, grouping)?.pairs())
    }

    /// The first element of each structure's group in a view, or -1.
    pub fn firsts(&self, depth: usize, view: &str) -> Result<NdArray, String> {
        Ok(self.view(depth, view, Grouping::PerStructure)?.firsts())
    }

    /// This batch's rows of one of the data file's arrays, with positions counted from the start of the batch.
    pub fn array(&self, depth: usize, name: &str) -> Result<NdArray, String> {
        let kept = self
            .data
            .layers
            .get(depth)
            .and_then(|layer| Some((layer, layer.kept.iter().find(|(spec, _)| spec.name == name)?)));
        let (layer, (spec, values)) = kept.ok_or_else(|| self.lacks(&format!("`{name}`")))?;
        let mut rows = Vec::new();
        for structure in self.levels[depth].iter().map(|&structure| structure as usize) {
            let first = rows.len() as i64;
            match spec.role {
                ArrayRole::PerExample(width) => rows.extend(&values[structure * width..][..width]),
                _ => rows
                    .extend(values[layer.elements(structure)].iter().map(|&to| if to < 0 { to } else { first + to })),
            }
        }
        Ok(if let ArrayRole::PerExample(width) = spec.role {
            NdArray::new(&[rows.len() / width, width], rows)
        } else {
            NdArray::vector(rows)
        })
    }

    fn lacks(&self, what: &str) -> String {
        format!("{} has no {what}, which the program reads", self.data.origin())
    }

    fn view(&self, depth: usize, name: &str, grouping: Grouping) -> Result<Entries, String> {
        let layer = self.data.layers.get(depth).ok_or_else(|| self.lacks("structure"))?;
        let view = layer.views.iter().find(|view| view.name == name && view.grouping == grouping);
        if view.is_none() && (name, grouping) != (ELEMENTS, Grouping::PerStructure)
            || self.data.absent_views().any(|absent| absent == name)
        {
            return Err(self.lacks(&format!("`{name}`")));
        }
        Ok(self.entries(depth, layer, view))
    }

    /// A view of this batch, or else its structures' elements.
    fn entries(&self, depth: usize, layer: &Layer, view: Option<&StoredView>) -> Entries {
        let (mut entries, mut first) = (Entries { starts: vec![0], ..Entries::default() }, 0);
        for structure in self.levels[depth].iter().map(|&structure| structure as usize) {
            let elements = layer.elements(structure);
            if let Some(view) = view {
                let groups =
                    if view.grouping == Grouping::PerElement { elements.clone() } else { structure..structure + 1 };
                let stored = view.starts[groups.start]..view.starts[groups.end];
                let before = entries.members.len();
                entries.starts.extend(groups.map(|group| before + view.starts[group + 1] - stored.start));
                entries.members.extend(view.members[stored.clone()].iter().map(|&member| first + member as usize));
                entries.links.extend(view.links.get(stored).unwrap_or_default());
            } else {
                entries.members.extend(first..first + elements.len());
                entries.starts.push(entries.members.len());
            }
            first += elements.len();
        }
        entries
    }
}
