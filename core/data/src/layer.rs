//! One layer of structure over a whole data set: it shares arrays out to the ADT, and keeps its views.

use std::ops::Range;

use houdini_lang::{Adt, ArrayRole, ArraySpec, Example, Grouping, Type, View};
use serde::{Deserialize, Serialize};

use crate::{Arrays, share::Share};

pub(crate) const OFFSETS: &str = "offsets";
/// What the names of each layer's arrays start with, innermost first.
pub(crate) const PREFIXES: [&str; 2] = ["", "outer_"];
pub(crate) const EDGE_FEATURES: &str = "edge_features";

/// A view of every structure. Members count from the start of their structure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StoredView {
    pub name: String,
    pub grouping: Grouping,
    /// Where each group's members start, and where the last ends.
    pub starts: Vec<usize>,
    pub members: Vec<u32>,
    /// Each member's row of edge features, if the view follows links.
    pub links: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layer {
    adt: String,
    /// Whether the order of its elements means nothing.
    pub unordered: bool,
    pub offsets: Vec<usize>,
    pub views: Vec<StoredView>,
    /// The width and values of the edge features.
    pub edges: Option<(usize, Vec<f32>)>,
    /// The arrays that an exported model may take as they are. Positions count from the start of their structure.
    pub kept: Vec<(ArraySpec, Vec<i64>)>,
}

impl Layer {
    /// Reads the structures that `elements` are cut into, from the arrays whose names start with `prefix`.
    pub fn read(adt: &Adt, arrays: &Arrays, prefix: &str, elements: usize) -> Result<Self, String> {
        let offsets = read_offsets(arrays, &format!("{prefix}{OFFSETS}"), elements)?;
        let empty = |(name, grouping): (&str, Grouping)| StoredView {
            name: name.into(),
            grouping,
            starts: vec![0],
            members: Vec::new(),
            links: Vec::new(),
        };
        let mut layer = Self {
            adt: adt.name.clone(),
            unordered: adt.unordered,
            offsets,
            views: adt.views().map(empty).collect(),
            edges: None,
            kept: Vec::new(),
        };
        let mut shares = Vec::new();
        for spec in &adt.arrays {
            let name = format!("{prefix}{}", spec.name);
            match arrays.get(&name)? {
                Some(array) => shares.push(Share::new(spec, name, array, &layer)?),
                None if spec.required => {
                    return Err(format!("a {} needs `{name}`, but {}", adt.name, arrays.missing(&name)));
                }
                None => {}
            }
        }
        let links = shares.iter().find(|share| share.spec.role == ArrayRole::Links);
        let name = format!("{prefix}{EDGE_FEATURES}");
        if let (Some(links), Some(features)) = (links, arrays.get(&name)?) {
            if features.shape.is_empty() || features.rows() != links.values.len() / 2 || features.width() == 0 {
                return Err(format!(
                    "`{name}` has shape {:?}, but needs a row for each of the {} edges",
                    features.shape,
                    links.values.len() / 2
                ));
            }
            layer.edges = Some((features.width(), features.floats(&name)?));
        }
        let is_kept = |spec: &&ArraySpec| matches!(spec.role, ArrayRole::PerExample(_) | ArrayRole::Pointer);
        layer.kept =
            shares.iter().map(|share| share.spec).filter(is_kept).map(|spec| (spec.clone(), Vec::new())).collect();
        for structure in 0..layer.len() {
            let span = layer.elements(structure);
            let arrays = shares.iter().map(|share| Ok((share.spec.name.clone(), share.of(structure, &span)?)));
            let example = Example { size: span.len(), arrays: arrays.collect::<Result<_, String>>()? };
            let views = adt.look_at(&example).map_err(|cause| format!("example {structure}: {cause}"))?;
            layer.kept.iter_mut().for_each(|(spec, values)| values.extend(example.array(&spec.name)));
            let link_rows = links.map_or(&[][..], |links| &links.rows[structure]);
            layer.views.iter_mut().zip(views).try_for_each(|(stored, view)| stored.append(&view, link_rows))?;
        }
        Ok(layer)
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn elements(&self, structure: usize) -> Range<usize> {
        self.elements_of(structure..structure + 1)
    }

    pub fn elements_of(&self, structures: Range<usize>) -> Range<usize> {
        self.offsets[structures.start]..self.offsets[structures.end]
    }

    pub fn ty(&self, element: Type) -> Type {
        let edge = self.edges.as_ref().map_or(Type::UNIT, |(width, _)| Type::real(*width));
        Type::Adt { name: self.adt.clone(), element: element.into(), edge: edge.into() }
    }
}

impl StoredView {
    fn append(&mut self, view: &View, link_rows: &[usize]) -> Result<(), String> {
        for size in &view.sizes {
            self.starts.push(self.starts[self.starts.len() - 1] + size);
        }
        self.members.extend(view.members.iter().map(|&member| member as u32));
        for &link in &view.links {
            self.links.push(
                *link_rows
                    .get(link)
                    .ok_or_else(|| format!("the `{}` view names a link that does not exist", self.name))?
                    as u32,
            );
        }
        Ok(())
    }
}

fn read_offsets(arrays: &Arrays, name: &str, elements: usize) -> Result<Vec<usize>, String> {
    let offsets = arrays.indices(name)?.ok_or_else(|| arrays.missing(name))?;
    if offsets.first() != Some(&0) || offsets.last() != Some(&(elements as i64)) {
        let found = offsets
            .first()
            .zip(offsets.last())
            .map_or("is empty".into(), |(first, last)| format!("runs from {first} to {last}"));
        return Err(format!(
            "`{name}` {found}, but must run from 0 to {elements}: where each example starts, then where the last ends"
        ));
    }
    if let Some(row) = (1..offsets.len()).find(|&row| offsets[row] < offsets[row - 1]) {
        return Err(format!("`{name}`, row {row}: {} is less than the {} before it", offsets[row], offsets[row - 1]));
    }
    Ok(offsets.into_iter().map(|offset| offset as usize).collect())
}
