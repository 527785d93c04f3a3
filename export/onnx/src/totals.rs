//! Reducing wide rows to one for each structure, in the quickest way that the inputs allow.
//!
//! A [scatter](crate::reduce::scatter) goes number by number, which takes longer than the layer that made the rows.
//! So the model branches: a lone structure's rows are reduced as they lie, and those of several are padded to a table.

use houdini_lang::ir::{Id, Op, Reduction};

use crate::{
    emitter::{Emitter, Wire},
    proto,
    reduce::{pairwise, scatter},
    writer::Writer,
};

/// Rows of fewer numbers are scattered as quickly as they are gathered.
const WIDE: usize = 8;
/// Structures are padded to the largest only if that makes fewer than this many rows of each.
const MOST_PADDING: i64 = 4;

/// Rows that go into the totals.
struct Part {
    rows: Id,
    /// The tables of owners that lead from these rows to the elements, the last first. Elements' own rows need none.
    route: Vec<Id>,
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
        let (mut sizes, mut conditions) = (Vec::new(), Vec::new());
        for part in &self.parts {
            let mut counts = self.lengths.on(out);
            if !part.route.is_empty() {
                let owners = self.owners(out, part);
                counts = self.zeros(out).add_at(&owners, &owners.all(1));
                conditions.push(owners.is_sorted());
            }
            let cells = &counts.largest(1) * counts.all(1).total();
            conditions.push(cells.less(&(&counts.total() * counts.number(MOST_PADDING))));
            sizes.push(counts);
        }
        let can_pad = conditions[1..].iter().fold(conditions[0].clone(), |all, next| all.op("And", &[next]));
        can_pad.choose(|out| self.padded(out, &sizes).name, |out| self.scattered(out).name)
    }

    /// The rows of each part are in runs of these sizes.
    fn padded<'e>(&self, out: &'e Emitter<'e>, sizes: &[Wire<'_>]) -> Wire<'e> {
        let totals = self.parts.iter().zip(sizes).map(|(part, sizes)| {
            let (ranks, sizes) = (sizes.largest(1).on(out).range().column(), sizes.on(out));
            let table = ranks.less(&sizes).or_padding(&(&ranks + sizes.starts()));
            self.reduced(&self.with_identity(out, part).gather(&table))
        });
        self.combined(totals).along("Squeeze", &[0])
    }

    fn scattered<'e>(&self, out: &'e Emitter<'e>) -> Wire<'e> {
        let start = self.lengths.on(out).rows().filled_rows(&self.shape, self.reduction.identity());
        self.parts.iter().fold(start, |totals, part| {
            scatter(self.reduction, &totals, &self.owners(out, part), &self.writer.wire(out, part.rows), &self.shape)
        })
    }

    /// The structure that each row is in. Only the branches that need this work it out.
    fn owners<'e>(&self, out: &'e Emitter<'e>, part: &Part) -> Wire<'e> {
        let zeros = self.writer.rows_of(out, self.owners).fill(proto::int_tensor(&[1], &[0]));
        let of_elements = self.lengths.on(out).runs_over(&zeros);
        part.route.iter().fold(of_elements, |owners, &table| owners.at(&self.writer.wire(out, table)))
    }

    fn zeros<'e>(&self, out: &'e Emitter<'e>) -> Wire<'e> {
        self.lengths.on(out).rows().fill(proto::int_tensor(&[1], &[0]))
    }

    fn with_identity<'e>(&self, out: &'e Emitter<'e>, part: &Part) -> Wire<'e> {
        self.writer.wire(out, part.rows).then_row(&self.shape, self.reduction.identity())
    }

    fn reduced<'e>(&self, rows: &Wire<'e>) -> Wire<'e> {
        rows.along(&format!("Reduce{:?}", self.reduction), &[0])
    }

    fn combined<'e>(&self, totals: impl Iterator<Item = Wire<'e>>) -> Wire<'e> {
        let function = format!("{:?}", pairwise(self.reduction));
        totals.reduce(|all, next| all.op(&function, &[&next])).expect("there is a part")
    }
}
