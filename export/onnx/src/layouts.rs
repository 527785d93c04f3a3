//! Laying a view's entries out as the tables that the IR reads.

use houdini_card::Source;
use houdini_lang::{
    Plain,
    ir::{Dim, Form, Kind, Layout, Side, Table},
};

use crate::{emitter::Wire, grouped::Grouped, proto, views::Layer};

/// A table, and what a loop or a scatter needs to know of it.
pub(crate) struct Laid<'a> {
    pub table: Wire<'a>,
    /// The axis of the IR whose size only the data shows, and 0, 1, … along it.
    pub ticks: Option<(Dim, Wire<'a>)>,
    pub has_holes: bool,
}

impl<'a> Layer<'a> {
    pub fn lay_out(self, table: &Table, form: &Form) -> Laid<'a> {
        let (entries, plain) = (self.entries(&table.view, table.grouping), self.plain(&table.view));
        let (groups, is_stored) = (self.groups(table.grouping), plain == Some(Plain::Stored));
        let grouped = if is_stored {
            Grouped::of_runs(self.lengths())
        } else {
            Grouped::new(&entries.owners, &groups).sorted_by(entries.sort_key.as_ref())
        };
        let (ranks, last) = (grouped.ranks(&entries.owners), grouped.sizes.at(&entries.owners).plus(-1));
        let ranks = if is_stored { &self.positions() - &self.ends()[0] } else { ranks };
        let by_element = |values: Wire<'a>| {
            if is_stored { values } else { self.positions().all(0).add_at(&entries.members, &values) }
        };
        let at_rank =
            |rank: Wire<'a>| entries.members.at(&grouped.entries_at(&(&grouped.starts.at(&entries.owners) + rank)));
        let (mut ticks, has_holes) =
            (None, entries.has_holes && matches!(table.layout, Layout::Members | Layout::Owners));
        let table = match (table.layout, &plain) {
            (Layout::Sizes, _) => grouped.sizes,
            (Layout::Members, _) => entries.members,
            (Layout::Owners, _) => entries.owners,
            (Layout::Padded | Layout::Slots, _) => {
                let width = grouped.sizes.largest(1).open_range();
                let slots = grouped.slots(&width);
                ticks = Some((form.dims[1].clone(), width));
                if table.layout == Layout::Slots || is_stored { slots } else { entries.members.at_cells(&slots) }
            }
            (Layout::Places, _) => by_element(&(&ranks * groups.largest(-1).plus(1)) + &entries.owners),
            (Layout::Shifted(offset), Some(Plain::Stored)) => self.shifted(offset.into()),
            (Layout::Shifted(offset), _) => {
                by_element(at_rank(ranks.plus(offset.into()).at_least(0).op("Min", &[&last])))
            }
            (Layout::Mirrored, _) => by_element(at_rank(&last - ranks)),
            (Layout::Rounds { side, in_turn }, Some(Plain::Children(name))) => {
                let (slots, rounds) = self.rounds(&self.pointers(name), in_turn.then(|| &last - ranks));
                ticks = Some((form.dims[0].clone(), rounds));
                if side == Side::Member { slots } else { entries.owners.at_cells(&slots) }
            }
            (Layout::Rounds { side, .. }, _) => {
                let holds = format!(
                    "the {side:?} of each entry of `{}`, then -1, with a row for each round; an entry comes after those of its member's group",
                    table.view
                );
                self.as_it_is(table, &format!("{}_{}s", form.dims[0], format!("{side:?}").to_lowercase()), form, &holds)
            }
            (Layout::Features(width), _) => {
                let form = Form { kind: Kind::Float, dims: vec![self.entries_axis(&table.view), Dim::Fixed(width)] };
                self.edge_features(table, &form, &format!("for each row of `{}`", form.dims[0]))
            }
        };
        Laid { table, ticks, has_holes }
    }

    fn as_it_is(self, table: &Table, name: &str, form: &Form, holds: &str) -> Wire<'a> {
        self.inputs.declare(
            name,
            Source::Table { layer: self.depth, table: table.clone() },
            form.kind,
            &form.dims,
            holds,
        )
    }

    pub fn edge_features(self, table: &Table, form: &Form, rows: &str) -> Wire<'a> {
        let features = self.inputs.schema.iter().flat_map(|schema| &schema.edge_features);
        let names: Vec<String> = features.flat_map(|feature| feature.vector_names()).collect();
        let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
        let name = if table.view == houdini_lang::NEIGHBOURS {
            "edge_features".into()
        } else {
            format!("{}_features", table.view)
        };
        self.as_it_is(table, &self.inputs.prefixed(self.depth, &name), form, &format!("the raw features{names} {rows}"))
    }

    /// The nodes that have a parent, each in the last round that its parent and its `later_siblings` leave it, and
    /// 0, 1, … down the rows. No other order takes fewer rounds.
    ///
    /// A round that is wider than the mean is cut into several rows, so that at most half the table is padding.
    fn rounds(self, parents: &Wire<'a>, later_siblings: Option<Wire<'a>>) -> (Wire<'a>, Wire<'a>) {
        let waits = later_siblings.map_or_else(|| parents.number(1), |count| count.plus(1));
        let rounds_left = self.sums_to_root(parents, &parents.is_present().select(&waits, &parents.number(0)));
        let count = rounds_left.largest(1);
        let owners = parents.is_present().or_padding(&(&count - &rounds_left));
        let rounds = Grouped::new(&owners, &count.open_range()).sorted_by(Some(&owners));
        let width = (&(&rounds.sizes.total() + count.plus(-1)) / &count).at_least(1);
        let rows = rounds.cut(&width, Wire::open_range);
        (rows.grouped.slots(&width.open_range()), rows.numbers)
    }

    /// The sum of `values` from each node up to its root, by pointer jumping: each step doubles how far it has looked.
    fn sums_to_root(self, parents: &Wire<'a>, values: &Wire<'a>) -> Wire<'a> {
        let out = self.inputs.out;
        let powers = out.ints(&(0..40).map(|power| 1 << power).collect::<Vec<_>>());
        let steps = powers
            .less(&self.positions().largest(0))
            .select(&powers.number(1), &powers.number(0))
            .total()
            .at_least(1)
            .open_range();
        let body = out.body();
        let [above, sum, step] = ["above", "sum", "step"].map(|name| body.wire(&body.name(name)));
        // Reading the step, which is below every index, keeps tract from dropping the loop's only sequence.
        let next = [above.pick(&above).op("Max", &[&step]), &sum + sum.pick(&above)];
        for wire in [&above, &sum, &step] {
            body.graph.borrow_mut().input.push(proto::declare(&wire.name, Kind::Index, None));
        }
        body.graph.borrow_mut().output.extend(next.map(|wire| proto::declare(&wire.name, Kind::Index, None)));
        let attributes = vec![proto::graph("body", body.graph.take()), proto::int("num_scan_inputs", 1)];
        // Above each root is one more node, at -1, which adds nothing.
        let operands = [parents.then(-1), values.then(0), steps.all(-1).column()];
        out.second_of("Scan", &operands.each_ref().map(|wire| wire.name.as_str()), attributes).slice(0, 0, -1)
    }
}
