//! Entries sorted into their groups.

use crate::emitter::Wire;

pub(crate) struct Grouped<'a> {
    /// The number of each entry, in order. There is none if they were in order.
    order: Option<Wire<'a>>,
    pub sizes: Wire<'a>,
    /// Where each group starts in that order. Padding comes first.
    pub starts: Wire<'a>,
}

impl<'a> Grouped<'a> {
    /// Entries that are in order, with these `owners`. `groups` has a number for each group.
    pub fn new(owners: &Wire<'a>, groups: &Wire<'a>) -> Self {
        let sizes = groups.all(0).add_at(owners, &owners.all(1));
        let holes = &owners.all(1).total() - sizes.total();
        Self { order: None, starts: &sizes.starts() + holes, sizes }
    }

    /// Groups of these sizes that lie end to end.
    pub fn of_runs(sizes: Wire<'a>) -> Self {
        Self { order: None, starts: sizes.starts(), sizes }
    }

    /// The same groups, whose entries are in the order of `sort_key` if there is one.
    pub fn sorted_by(self, sort_key: Option<&Wire<'a>>) -> Self {
        Self { order: sort_key.map(Wire::sorting), ..self }
    }

    /// The numbers of the entries at these places in the order.
    pub fn entries_at(&self, places: &Wire<'a>) -> Wire<'a> {
        self.order.as_ref().map_or_else(|| places.clone(), |order| order.at(places))
    }

    /// A row for each group with the numbers of its entries. `width` is 0, 1, … along a row.
    pub fn slots(&self, width: &Wire<'a>) -> Wire<'a> {
        let places = width.less(&self.sizes.column()).or_padding(&(&self.starts.column() + width));
        self.order.iter().fold(places, |places, order| order.at_cells(&places))
    }

    /// Each entry's rank in its group.
    pub fn ranks(&self, owners: &Wire<'a>) -> Wire<'a> {
        let places = owners.rows().range();
        &places.all(0).add_at(&self.entries_at(&places), &places) - self.starts.at(owners)
    }

    /// Each group as one or more pieces, whose [slots](Self::slots) are `width` wide. `range` counts up to a number.
    pub fn cut(self, width: &Wire<'a>, range: fn(&Wire<'a>) -> Wire<'a>) -> Pieces<'a> {
        let counts = (&(&self.sizes + width.plus(-1)) / width).at_least(1);
        let numbers = range(&counts.total());
        let owners = counts.runs_over(&numbers.all(0));
        let done = &(&numbers - counts.starts().at(&owners)) * width;
        let (starts, sizes) = (&self.starts.at(&owners) + &done, &self.sizes.at(&owners) - done);
        Pieces { grouped: Self { order: self.order, starts, sizes }, numbers, owners }
    }
}

/// Groups that have been [cut](Grouped::cut).
pub(crate) struct Pieces<'a> {
    pub grouped: Grouped<'a>,
    /// 0, 1, … along the pieces.
    pub numbers: Wire<'a>,
    /// The group that each came from.
    pub owners: Wire<'a>,
}
