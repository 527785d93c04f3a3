//! Working a view's entries out from plain inputs, as its ADT says that they can be.

use houdini_card::Source;
use houdini_lang::{
    Grouping, Plain, Registry,
    ir::{Dim, Kind, Table},
};

use crate::{emitter::Wire, inputs::Inputs};

/// A view as two vectors with a number for each entry.
pub(crate) struct Entries<'a> {
    pub members: Wire<'a>,
    pub owners: Wire<'a>,
    /// What puts the entries in order, unless they are. Within a group, ties keep their order.
    pub sort_key: Option<Wire<'a>>,
    /// Whether some entries are padding, on both sides.
    pub has_holes: bool,
}

/// One layer of structure.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    pub inputs: &'a Inputs<'a>,
    pub registry: &'a Registry,
    /// Every table that the model reads, with its layer.
    pub tables: &'a [(usize, Table)],
    pub depth: usize,
}

impl<'a> Layer<'a> {
    pub fn plain(self, view: &str) -> Option<Plain> {
        match self.registry.adt(self.inputs.ty.layers()[self.depth]) {
            Some(adt) => adt.plain_form(view),
            None => (view == houdini_lang::ELEMENTS).then_some(Plain::Stored),
        }
    }

    /// The array of rows and columns, if the model takes one. The lengths then follow from it.
    fn sides(self) -> Option<[Wire<'a>; 2]> {
        let views = self
            .tables
            .iter()
            .filter(|(depth, _)| *depth == self.depth)
            .filter_map(|(_, table)| self.plain(&table.view));
        let name =
            views.into_iter().find_map(|plain| if let Plain::Stencil(name, _) = plain { Some(name) } else { None })?;
        let dims = [self.inputs.axis(self.depth), Dim::Fixed(2)];
        Some(halves(&self.array(&name, &dims, "the rows and columns of each, whose cells come row by row")))
    }

    /// Something with a row for each structure.
    pub fn each_structure(self) -> Wire<'a> {
        self.sides().map_or_else(|| self.inputs.lengths(self.depth), |[rows, columns]| &rows * columns)
    }

    /// Something with a row for each element.
    pub fn each_element(self) -> Wire<'a> {
        if self.depth + 1 == self.inputs.layers() {
            self.inputs.raw_items(0)
        } else {
            Self { depth: self.depth + 1, ..self }.each_structure()
        }
    }

    fn for_each_element(self, value: i64) -> Wire<'a> {
        self.each_element().rows().copies_of(value)
    }

    pub fn positions(self) -> Wire<'a> {
        self.each_element().rows().range()
    }

    pub fn groups(self, grouping: Grouping) -> Wire<'a> {
        if grouping == Grouping::PerElement { self.positions() } else { self.each_structure().rows().range() }
    }

    /// Each structure's size. Sizes that do not add up would give wrong answers, so they fail at a node that says why.
    pub fn lengths(self) -> Wire<'a> {
        let (lengths, out) = (self.each_structure(), self.inputs.out);
        let excess = (&lengths.op("ReduceSum", &[]) - self.for_each_element(1).op("ReduceSum", &[])).op("Abs", &[]);
        let check = self.inputs.prefixed(self.depth, "sizes_must_add_up_to_the_number_of_elements");
        &lengths + out.check(&check, "Gather", &[&out.ints(&[0]).name, &excess.name])
    }

    /// The structure that each element is in.
    pub fn owners(self) -> Wire<'a> {
        self.lengths().runs_over(&self.for_each_element(0))
    }

    /// For each element, the first and the last of its structure.
    pub fn ends(self) -> [Wire<'a>; 2] {
        [self.lengths().starts(), self.lengths().running_total().plus(-1)].map(|end| end.at(&self.owners()))
    }

    /// For each element, the one stored `offset` later, or else the nearest end.
    pub fn shifted(self, offset: i64) -> Wire<'a> {
        let [first, last] = self.ends();
        if offset < 0 {
            self.positions().plus(offset).op("Max", &[&first])
        } else {
            self.positions().plus(offset).op("Min", &[&last])
        }
    }

    fn array(self, name: &str, dims: &[Dim], holds: &str) -> Wire<'a> {
        let source = Source::Array { layer: self.depth, name: name.into() };
        self.inputs.declare(&self.inputs.prefixed(self.depth, name), source, Kind::Index, dims, holds)
    }

    pub fn pointers(self, name: &str) -> Wire<'a> {
        let holds = "the row of each element's parent, counted across the batch, or -1 at a root";
        self.elements_or_none(&self.array(name, &[self.inputs.axis(self.depth + 1)], holds))
    }

    /// An input whose numbers must each be an element's row, or -1.
    fn elements_or_none(self, input: &Wire<'a>) -> Wire<'a> {
        among(&input.number(-1).concat(&[&self.positions()], 0), &input.plus(1), &input.name)
    }

    /// The axis with a row for each entry of a view that comes in as pairs.
    pub fn entries_axis(self, view: &str) -> Dim {
        let name = if let Some(Plain::Links(name)) = self.plain(view) { name } else { format!("{view}_pairs") };
        Dim::Symbol(self.inputs.prefixed(self.depth, &name).into())
    }

    fn pairs(self, view: &str, grouping: Grouping, holds: &str) -> [Wire<'a>; 2] {
        let (source, axis) =
            (Source::Pairs { layer: self.depth, view: view.into(), grouping }, self.entries_axis(view));
        let pairs = self.inputs.declare(&axis.to_string(), source, Kind::Index, &[axis, Dim::Fixed(2)], holds);
        let [members, owners] = halves(&pairs);
        [
            among(&self.positions(), &members, &format!("first_column_of_{}", pairs.name)),
            among(&self.groups(grouping), &owners, &format!("second_column_of_{}", pairs.name)),
        ]
    }

    pub fn entries(self, view: &str, grouping: Grouping) -> Entries<'a> {
        let positions = self.positions();
        let in_order = |members, owners, has_holes| Entries { members, owners, sort_key: None, has_holes };
        let by_owner = |members, owners: Wire<'a>, has_holes| Entries {
            members,
            sort_key: Some(owners.clone()),
            owners,
            has_holes,
        };
        match self.plain(view) {
            Some(Plain::Stored) => in_order(positions, self.owners(), false),
            Some(Plain::Beside) => in_order(
                interleaved(&[self.shifted(-1), self.shifted(1)]),
                interleaved(&[positions.clone(), positions]),
                false,
            ),
            Some(Plain::Links(_)) => {
                let holds =
                    "[from, to] for each edge, as rows counted across the batch. List an undirected edge both ways";
                let [members, owners] = self.pairs(view, grouping, holds);
                let sort_key = Some(&(&owners * members.largest(0).plus(1)) + &members);
                Entries { members, owners, sort_key, has_holes: false }
            }
            Some(Plain::Single(name)) => {
                let (source, name) =
                    (Source::Firsts { layer: self.depth, view: view.into() }, self.inputs.prefixed(self.depth, &name));
                let holds = format!(
                    "the row of each structure's one element in `{view}`, counted across the batch, or -1 if it is empty"
                );
                let members = self.inputs.declare(&name, source, Kind::Index, &[self.inputs.axis(self.depth)], &holds);
                let members = self.elements_or_none(&members);
                by_owner(members.clone(), members.is_present().or_padding(&members.rows().range()), true)
            }
            Some(Plain::Orphans(name)) => {
                let orphans = self.pointers(&name).less(&positions.number(0)).places_of_true();
                in_order(orphans.clone(), self.owners().at(&orphans), false)
            }
            Some(Plain::Children(name)) => {
                by_owner(self.pointers(&name).is_present().or_padding(&positions), self.pointers(&name), true)
            }
            Some(Plain::Relatives(name)) => {
                let (parents, has_parent) = (self.pointers(&name), self.pointers(&name).is_present());
                let members = has_parent.select(&parents, &positions).concat(&[&has_parent.or_padding(&positions)], 0);
                by_owner(members, positions.concat(&[&parents], 0), true)
            }
            Some(Plain::Stencil(_, steps)) => {
                let members: Vec<Wire<'a>> = steps.iter().map(|&step| self.step_away(step)).collect();
                let owners: Vec<Wire<'a>> =
                    members.iter().map(|member| member.is_present().or_padding(&positions)).collect();
                by_owner(interleaved(&members), interleaved(&owners), true)
            }
            None => {
                let group = if grouping == Grouping::PerElement { "element" } else { "structure" };
                let holds = format!(
                    "[member, {group}] for each member of each {group}'s group in `{view}`, in order, as rows counted across the batch"
                );
                let [members, owners] = self.pairs(view, grouping, &holds);
                by_owner(members, owners, false)
            }
        }
    }

    /// For each cell, the one at this step down and across, or padding if that is off its grid.
    fn step_away(self, [down, across]: [i64; 2]) -> Wire<'a> {
        let [rows, columns] = self.sides().expect("a stencil has sides").map(|side| side.at(&self.owners()));
        let cell = &self.positions() - &self.ends()[0];
        let (row, column) = ((&cell / &columns).plus(down), (&cell - &(&cell / &columns) * &columns).plus(across));
        let is_inside = [row.less(&rows), column.is_present(), column.less(&columns)]
            .iter()
            .fold(row.is_present(), |all, test| all.op("And", &[test]));
        is_inside.or_padding(&(&self.positions().plus(across) + &columns * columns.number(down)))
    }
}

/// The `allowed` number at each index. Any other index would read padding or another example, so it fails by name.
fn among<'a>(allowed: &Wire<'a>, indices: &Wire<'a>, what: &str) -> Wire<'a> {
    // A negative index would count from the end.
    let indices = indices.is_present().select(indices, &indices.number(i32::MAX.into()));
    let name = format!("{what}_must_hold_rows_of_the_batch_counted_from_0");
    allowed.out.check(&name, "GatherElements", &[&allowed.name, &indices.name])
}

fn halves<'a>(pairs: &Wire<'a>) -> [Wire<'a>; 2] {
    [0, 1].map(|side| pairs.slice(1, side, side + 1).along("Squeeze", &[1]))
}

/// The first number of each vector, then the second of each, and so on.
fn interleaved<'a>(vectors: &[Wire<'a>]) -> Wire<'a> {
    let columns: Vec<Wire<'a>> = vectors.iter().map(Wire::column).collect();
    columns[0].concat(&columns[1..].iter().collect::<Vec<_>>(), 1).flat()
}
