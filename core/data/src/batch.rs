//! Several examples as one flat payload and index tables.

use houdini_lang::{
    ELEMENTS, Grouping,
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
        let entries = self.entries(depth, layer, view);
        let Layout::Features(width) = table.layout else {
            let elements = self.levels[depth + 1].len();
            return entries
                .lay_out(table.layout, elements)
                .map_err(|cause| format!("the `{}` view {cause}", table.view));
        };
        match &layer.edges {
            Some((stored, features)) if *stored == width && entries.links.len() == entries.members.len() => {
                let rows = entries.links.iter().flat_map(|&link| &features[link as usize * width..][..width]);
                Ok(NdArray::new(&[entries.links.len(), width], rows.copied().collect()))
            }
            _ => Err(lacking("edge features")),
        }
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
