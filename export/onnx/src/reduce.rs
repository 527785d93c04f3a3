//! Reducing rows into groups.

use houdini_lang::ir::{Binary, Id, Reduction};

use crate::{
    emitter::{Emitter, Wire},
    proto,
    totals::Totals,
    writer::Writer,
};

impl Writer<'_> {
    /// Emits the `SegmentReduce` at `id`.
    pub(crate) fn segment_reduce<'e>(&self, out: &'e Emitter<'e>, id: Id, reduction: Reduction) -> Wire<'e> {
        if let Some(totals) = Totals::at(self, id) {
            return totals.emit(out);
        }
        let [rows, owners, like] = self.graph[id].operands[..] else { unreachable!("it has three operands") };
        let (shape, scatter) =
            (self.row_shape(id), if self.holes.contains(&owners) { scatter_padded } else { scatter });
        let (start, owners) =
            (self.filled(out, like, &shape, reduction.identity()), self.wire(self.home(out, owners), owners));
        scatter(Some(reduction), &start, &owners, &self.wire(out, rows), &shape)
    }
}

pub(crate) fn pairwise(reduction: Reduction) -> Binary {
    match reduction {
        Reduction::Sum => Binary::Add,
        Reduction::Min => Binary::Min,
        Reduction::Max => Binary::Max,
    }
}

/// Like [`scatter`], where an index of -1 changes nothing.
pub(crate) fn scatter_padded<'e>(
    reduction: Option<Reduction>,
    x: &Wire<'e>,
    indices: &Wire<'_>,
    rows: &Wire<'_>,
    shape: &[usize],
) -> Wire<'e> {
    scatter(reduction, &x.then_row(shape, 0.0), indices, rows, shape).slice(0, 0, -1)
}

/// `x` with each of `rows` put or reduced into the row at its index, where -1 means the last. `shape` is that of a row.
///
/// ONNX Runtime's `ScatterND` loses updates when its threads meet at one row, so a reduction goes number by number.
pub(crate) fn scatter<'e>(
    reduction: Option<Reduction>,
    x: &Wire<'e>,
    indices: &Wire<'_>,
    rows: &Wire<'_>,
    shape: &[usize],
) -> Wire<'e> {
    let Some(reduction) = reduction else { return x.op("ScatterND", &[&indices.column(), rows]) };
    let name = format!("{:?}", pairwise(reduction)).to_lowercase();
    let width = shape.iter().product::<usize>() as i64;
    let places = match width {
        1 => indices.clone(),
        _ => (&(indices * indices.number(width)).column() + indices.out.ints(&(0..width).collect::<Vec<_>>())).flat(),
    };
    let reduced = x.flat().op_with("ScatterElements", &[&places, &rows.flat()], vec![proto::text("reduction", &name)]);
    reduced.along("Reshape", &[&[-1], &proto::sizes(shape)[..]].concat())
}
