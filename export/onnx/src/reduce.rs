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
        let (shape, has_holes) = (self.row_shape(id), self.holes.contains(&owners));
        let (start, rows) = (self.filled(out, like, &shape, reduction.identity()), self.wire(out, rows));
        let owners = self.wire(self.home(out, owners), owners);
        if has_holes {
            scatter(reduction, &start.then_row(&shape, 0.0).on(out), &owners, &rows, &shape).slice(0, 0, -1)
        } else {
            scatter(reduction, &start.on(out), &owners, &rows, &shape)
        }
    }
}

pub(crate) fn pairwise(reduction: Reduction) -> Binary {
    match reduction {
        Reduction::Sum => Binary::Add,
        Reduction::Min => Binary::Min,
        Reduction::Max => Binary::Max,
    }
}

/// `x` with each of `rows` reduced into the row at its index, where -1 means the last. `shape` is that of a row.
///
/// ONNX Runtime's `ScatterND` loses updates when its threads meet at one row, so this goes number by number.
pub(crate) fn scatter<'e>(
    reduction: Reduction,
    x: &Wire<'e>,
    indices: &Wire<'_>,
    rows: &Wire<'_>,
    shape: &[usize],
) -> Wire<'e> {
    let name = format!("{:?}", pairwise(reduction)).to_lowercase();
    let width = shape.iter().product::<usize>() as i64;
    let places = match width {
        1 => indices.clone(),
        _ => (&(indices * indices.number(width)).column() + indices.out.ints(&(0..width).collect::<Vec<_>>())).flat(),
    };
    let reduced = x.flat().op_with("ScatterElements", &[&places, &rows.flat()], vec![proto::text("reduction", &name)]);
    reduced.along("Reshape", &[&[-1], &proto::sizes(shape)[..]].concat())
}
