//! Reducing wide rows to one for each structure, in the quickest way that the inputs allow.
//!
//! A [scatter](crate::reduce::scatter) goes number by number, which takes longer than the layer that made the rows.
//! So the model branches: a lone structure's rows are reduced as they lie, and those of several are gathered into
//! a table first.

use houdini_lang::ir::{Id, Op, Reduction};

use crate::{
    emitter::{Emitter, Wire},
    grouped::Grouped,
    proto,
    reduce::{pairwise, scatter},
    writer::Writer,
};

/// Rows of fewer numbers are scattered as quickly as they are gathered.
const WIDE: usize = 8;
/// Structures of very unequal sizes are cut into pieces of this many rows, and only the pieces' totals are scattered.
const PIECE: i64 = 16;

/// Rows that go into the totals.
struct Part {
    rows: Id,
    /// The tables of owners that lead from these rows to the elements, the last first. Elements' own rows need none.
    route: Vec<Id>,
}

/// How the rows of a [`Part`] fall among the structures.
struct Runs<'a> {
    sizes: Wire<'a>,
    /// The structure that each row is in, unless they are known to be in order.
    owners: Option<Wire<'a>>,
}

impl<'a> Runs<'a> {
    /// Whether the rows are in order, and padding them to the longest run adds less than a piece to the mean.
    fn can_pad(&self) -> Wire<'a> {
        let is_even = (&self.sizes.largest(1).plus(-PIECE) * self.sizes.all(1).total()).less(&self.sizes.total());
        self.owners.iter().fold(is_even, |is_even, owners| is_even.op("And", &[&owners.is_sorted()]))
    }
}

/// One [`Op::SegmentReduce`] over the elements of each structure.
pub(crate) struct Totals<'a> {
    writer: &'a Writer<'a>,
    reduction: Reduction,
    shape: Vec<usize>,
    lengths: Wire<'a>,
    owners: Id,
    parts: Vec<Part>,
}

impl<'a> Totals<'a> {
    /// The node `id`, if it is the one that branches.
    ///
    /// tract can load only one `If` in a graph, and plans a branch each time that it takes it. So that is the last
    /// that qualifies, outside any loop.
    pub fn at(writer: &'a Writer<'a>, id: Id) -> Option<Self> {
        let graph = writer.graph;
        let qualifies = |&id: &Id| {
            matches!(graph[id].op, Op::SegmentReduce(_))
                && graph[id].scope().is_none()
                && writer.row_shape(id).iter().product::<usize>() >= WIDE
                && writer.layer_stored_by(graph[id].operands[1]).is_some()
        };
        let has_branch = writer.outside().graph.borrow().node.iter().any(|node| node.op_type == "If");
        if writer.is_fixed() || has_branch || (0..graph.nodes().len()).rfind(qualifies) != Some(id) {
            return None;
        }
        let (&Op::SegmentReduce(reduction), &[rows, owners, _]) = (&graph[id].op, &graph[id].operands[..]) else {
            return None;
        };
        let lengths = writer.layer_stored_by(owners)?.lengths();
        let mut totals = Self { writer, reduction, shape: writer.row_shape(id), lengths, owners, parts: Vec::new() };
        totals.add_parts(rows, Vec::new());
        Some(totals)
    }

    /// A total of totals is taken in one step, from the innermost rows.
    fn add_parts(&mut self, rows: Id, route: Vec<Id>) {
        let (writer, graph, reduction) = (self.writer, self.writer.graph, self.reduction);
        let is_read_once = |id: Id| writer.readers(id).count() == 1 && !graph.outputs().contains(&id);
        let is_total = |id: Id| {
            graph[id].op == Op::SegmentReduce(reduction)
                && !writer.holes.contains(&graph[id].operands[1])
                && is_read_once(id)
        };
        match graph[rows].operands[..] {
            [inner, owners, _] if is_total(rows) => self.add_parts(inner, [route, vec![owners]].concat()),
            [x, y]
                if graph[rows].op == Op::Binary(pairwise(reduction))
                    && graph[x].form == graph[y].form
                    && (is_total(x) || is_total(y))
                    && is_read_once(rows) =>
            {
                self.add_parts(x, route.clone());
                self.add_parts(y, route);
            }
            _ => self.parts.push(Part { rows, route }),
        }
    }

    pub fn emit<'e>(&self, out: &'e Emitter<'e>) -> Wire<'e> {
        let is_alone = self.lengths.on(out).rows().less(&out.ints(&[2]));
        is_alone.choose(|out| self.of_one(out).name, |out| self.of_several(out).name)
    }

    fn of_one<'e>(&self, out: &'e Emitter<'e>) -> Wire<'e> {
        let total = self.combined(self.parts.iter().map(|part| self.reduced(&self.with_identity(out, part))));
        // tract wants both branches to have a row for each structure.
        total.gather(&self.zeros(out))
    }

    fn of_several<'e>(&self, out: &'e Emitter<'e>) -> Wire<'e> {
        let runs: Vec<Runs<'e>> = self.parts.iter().map(|part| self.runs(out, part)).collect();
        let can_pad = runs.iter().map(Runs::can_pad).reduce(|all, next| all.op("And", &[&next]));
        can_pad
            .expect("there is a part")
            .choose(|out| self.padded(out, &runs).name, |out| self.in_pieces(out, &runs).name)
    }

    fn padded<'e>(&self, out: &'e Emitter<'e>, runs: &[Runs<'_>]) -> Wire<'e> {
        self.combined(self.parts.iter().zip(runs).map(|(part, runs)| {
            let width = runs.sizes.largest(1).on(out).range();
            self.reduced_slots(part, &Grouped::of_runs(runs.sizes.on(out)).slots(&width))
        }))
    }

    fn in_pieces<'e>(&self, out: &'e Emitter<'e>, runs: &[Runs<'_>]) -> Wire<'e> {
        let start = self.lengths.on(out).rows().filled_rows(&self.shape, self.reduction.identity());
        self.parts.iter().zip(runs).fold(start, |totals, (part, runs)| {
            let owners = runs.owners.as_ref().map(|owners| owners.on(out));
            let grouped = Grouped::of_runs(runs.sizes.on(out)).sorted_by(owners.as_ref());
            let pieces = grouped.cut(&out.ints(&[PIECE]), Wire::range);
            let rows = self.reduced_slots(part, &pieces.grouped.slots(&out.ints(&Vec::from_iter(0..PIECE))));
            scatter(Some(self.reduction), &totals, &pieces.owners, &rows, &self.shape)
        })
    }

    fn runs<'e>(&self, out: &'e Emitter<'e>, part: &Part) -> Runs<'e> {
        if part.route.is_empty() {
            return Runs { sizes: self.lengths.on(out), owners: None };
        }
        // The model's own table would be worked out for a lone structure too.
        let zeros = self.writer.rows_of(out, self.owners).copies_of(0);
        let of_elements = self.lengths.on(out).runs_over(&zeros);
        let owners = part.route.iter().fold(of_elements, |owners, &table| owners.at(&self.writer.wire(out, table)));
        Runs { sizes: self.zeros(out).add_at(&owners, &owners.all(1)), owners: Some(owners) }
    }

    fn zeros<'e>(&self, out: &'e Emitter<'e>) -> Wire<'e> {
        self.lengths.on(out).rows().copies_of(0)
    }

    fn with_identity<'e>(&self, out: &'e Emitter<'e>, part: &Part) -> Wire<'e> {
        self.writer.wire(out, part.rows).then_row(&self.shape, self.reduction.identity())
    }

    fn reduced<'e>(&self, rows: &Wire<'e>) -> Wire<'e> {
        rows.along(&format!("Reduce{:?}", self.reduction), &[0])
    }

    /// For each row of `slots`, the total of the part's rows that it names. Runtimes reduce the first axis fastest.
    fn reduced_slots<'e>(&self, part: &Part, slots: &Wire<'e>) -> Wire<'e> {
        let by_rank = slots.op_with("Transpose", &[], vec![proto::ints("perm", &[1, 0])]);
        self.reduced(&self.with_identity(slots.out, part).gather(&by_rank)).along("Squeeze", &[0])
    }

    fn combined<'e>(&self, totals: impl Iterator<Item = Wire<'e>>) -> Wire<'e> {
        let function = format!("{:?}", pairwise(self.reduction));
        totals.reduce(|all, next| all.op(&function, &[&next])).expect("there is a part")
    }
}
