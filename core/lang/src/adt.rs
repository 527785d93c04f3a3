//! Plugins that describe a data structure, as index tables only.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The view that every ADT has for free: each structure's elements, as they are stored.
pub const ELEMENTS: &str = "elements";

/// What a view has one group for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Grouping {
    /// One group a structure, as in `order` and `roots`.
    PerStructure,
    /// One group an element, as in `neighbours`.
    PerElement,
}

/// How an array of whole numbers in a data file is shared out between examples.
///
/// Positions count from the start of the file. The reader checks their range and hands the ADT
/// positions that count from the start of the example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayRole {
    /// Every example sees all of it.
    Shared,
    /// A row of this many numbers for each example.
    PerExample(usize),
    /// One position for each example.
    Position,
    /// Rows of two positions in the same example. `edge_features` has a row for each.
    Links,
}

/// An array that an ADT reads.
#[derive(Clone, Debug)]
pub struct ArraySpec {
    /// Its name in the data file.
    pub name: String,
    /// How it is shared out.
    pub role: ArrayRole,
    /// Whether a file must have it. A file that has all of an ADT's required arrays holds that ADT.
    pub required: bool,
}

/// One example's structure, as an ADT is given it.
#[derive(Debug, Default)]
pub struct Example<'a> {
    /// The number of elements.
    pub size: usize,
    /// This example's share of each array that the file has, flattened.
    pub arrays: Vec<(&'a str, Vec<i64>)>,
}

impl Example<'_> {
    /// This example's share of an array. It is empty if the file lacks the array.
    pub fn array(&self, name: &str) -> &[i64] {
        self.arrays.iter().find(|(other, _)| *other == name).map_or(&[], |(_, values)| values)
    }
}

/// Ordered groups of one example's elements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// The size of each group.
    pub sizes: Vec<usize>,
    /// The groups' elements, one group after another.
    pub members: Vec<usize>,
    /// For each member, the link that it came by. Empty if the view does not follow links.
    pub links: Vec<usize>,
}

impl View {
    /// A view of the given groups.
    pub fn groups<G: IntoIterator<Item = usize>>(groups: impl IntoIterator<Item = G>) -> Self {
        let mut view = Self::default();
        for group in groups {
            let before = view.members.len();
            view.members.extend(group);
            view.sizes.push(view.members.len() - before);
        }
        view
    }

    /// A view of one group.
    pub fn group(members: impl IntoIterator<Item = usize>) -> Self {
        Self::groups([members])
    }

    /// A view of groups of `(element, link)`, whose links can carry edge features.
    pub fn linked(groups: &[Vec<(usize, usize)>]) -> Self {
        let links = groups.iter().flatten().map(|&(_, link)| link).collect();
        Self { links, ..Self::groups(groups.iter().map(|group| group.iter().map(|&(element, _)| element))) }
    }
}

type MakeView = dyn Fn(&Example<'_>) -> Result<View, String> + Send + Sync;

/// A data structure: the arrays that describe it and the views that it offers to combinators.
#[derive(Clone)]
pub struct Adt {
    /// The name in types.
    pub name: String,
    /// One line for `houdini plugins`.
    pub summary: String,
    /// The arrays that it reads.
    pub arrays: Vec<ArraySpec>,
    /// Whether the order of its elements is an accident of numbering, as in a graph.
    pub unordered: bool,
    views: Vec<(String, Grouping, Arc<MakeView>)>,
}

impl Adt {
    /// An ADT with no arrays or views yet.
    pub fn new(name: &str, summary: &str) -> Self {
        Self { name: name.into(), summary: summary.into(), arrays: Vec::new(), unordered: false, views: Vec::new() }
    }

    /// Requires an array.
    pub fn array(mut self, name: &str, role: ArrayRole) -> Self {
        self.arrays.push(ArraySpec { name: name.into(), role, required: true });
        self
    }

    /// Reads an array if the file has it.
    pub fn optional_array(mut self, name: &str, role: ArrayRole) -> Self {
        self.arrays.push(ArraySpec { name: name.into(), role, required: false });
        self
    }

    /// Declares that the order of elements means nothing.
    pub fn unordered(self) -> Self {
        Self { unordered: true, ..self }
    }

    /// Offers a view. `make` returns the reason if the example is malformed.
    pub fn view(
        mut self,
        name: &str,
        grouping: Grouping,
        make: impl Fn(&Example<'_>) -> Result<View, String> + Send + Sync + 'static,
    ) -> Self {
        self.views.push((name.into(), grouping, Arc::new(make)));
        self
    }

    /// The views that it declares.
    pub fn views(&self) -> impl Iterator<Item = (&str, Grouping)> {
        self.views.iter().map(|(name, grouping, _)| (name.as_str(), *grouping))
    }

    /// Whether combinators may ask for this view.
    pub fn offers(&self, view: &str) -> bool {
        view == ELEMENTS || self.views().any(|(name, _)| name == view)
    }

    /// Every declared view of one example, in order, each checked against the example's size.
    pub fn look_at(&self, example: &Example<'_>) -> Result<Vec<View>, String> {
        let checked = |(name, grouping, make): &(String, Grouping, Arc<MakeView>)| {
            let view = make(example)?;
            let groups = if *grouping == Grouping::PerElement { example.size } else { 1 };
            let sound = view.sizes.len() == groups && view.members.iter().all(|&member| member < example.size);
            if sound {
                Ok(view)
            } else {
                Err(format!("the `{}` plugin made a `{name}` view that does not fit the example", self.name))
            }
        };
        self.views.iter().map(checked).collect()
    }
}
