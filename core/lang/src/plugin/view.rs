//! Views: all that a combinator can know of a structure.

use serde::{Deserialize, Serialize};

/// The view that every ADT has for free: each structure's elements, as they are stored.
pub const ELEMENTS: &str = "elements";
/// The view that folds read: each structure's elements from first to last, each once.
pub const ORDER: &str = "order";
/// The view that convolutions read: for each element, those that it hears from.
pub const NEIGHBOURS: &str = "neighbours";

/// What a view has one group for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Grouping {
    /// One group a structure, as in `order` and `roots`.
    PerStructure,
    /// One group an element, as in `neighbours`.
    PerElement,
}

/// Ordered groups of one example's elements.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

    /// For each of these members, the one before it and the one after. At an end, the end itself stands in.
    pub(super) fn beside(&self) -> Self {
        let mut groups = vec![[0; 2]; self.members.len()];
        for (rank, &member) in self.members.iter().enumerate() {
            groups[member] = [rank.saturating_sub(1), (rank + 1).min(groups.len() - 1)].map(|rank| self.members[rank]);
        }
        Self::groups(groups)
    }

    /// Why this cannot be the view `name` of an example of `size` elements, if it cannot.
    pub(super) fn check(&self, name: &str, grouping: Grouping, size: usize) -> Result<(), String> {
        let groups = if grouping == Grouping::PerElement { size } else { 1 };
        if self.sizes.len() != groups {
            return Err(format!("it has {} groups where {groups} are needed", self.sizes.len()));
        }
        if let Some(member) = self.members.iter().find(|&&member| member >= size) {
            return Err(format!("it names element {member} of an example that has {size}"));
        }
        let listed = self.sizes.iter().try_fold(0usize, |sum, &size| sum.checked_add(size));
        if listed != Some(self.members.len()) || ![0, self.members.len()].contains(&self.links.len()) {
            return Err("its sizes, members and links do not add up".into());
        }
        let mut seen = vec![false; size];
        let is_first = |&member: &usize| !std::mem::replace(&mut seen[member], true);
        if name == ORDER && (self.members.len() != size || !self.members.iter().all(is_first)) {
            return Err("it does not have each element once".into());
        }
        Ok(())
    }
}

/// How an exported model can work a view out for itself, from an input as plain as the data file's array.
///
/// It is a claim about the view, which `houdini plugins check` and every export put to the test. A view with no
/// such claim comes in as a table of pairs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Plain {
    /// Each structure's elements as they are stored.
    Stored,
    /// For each element, the one stored before it and the one after. An end stands in for what lies beyond it.
    Beside,
    /// For each element, the start of each link into it, in order of their numbers. The input has this name.
    Links(String),
    /// For each structure, one element or none. The input has this name.
    Single(String),
    /// For each structure, the elements whose entry in this [`Pointer`](crate::ArrayRole::Pointer) array is -1.
    Orphans(String),
    /// For each element, those that point to it in this array.
    Children(String),
    /// For each element, the one that it points to in this array, or else itself, and then those that point to it.
    Relatives(String),
    /// For each element, those at these steps down and across, where this array has each structure's rows and columns.
    Stencil(String, Vec<[i64; 2]>),
}
