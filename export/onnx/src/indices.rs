//! Arithmetic on vectors of `int64`.
//!
//! tract turns a shape, and anything cast to `int64`, into symbolic numbers that are slow to compute with. So sizes
//! that meet data are counted, and truth values are selected on.

use std::{borrow::Borrow, ops};

use houdini_lang::ir::{Dim, Kind};
use tract_onnx::pb::GraphProto;

use crate::{emitter::Wire, proto};

macro_rules! arithmetic {
    ($($op:ident $method:ident),*) => {$(
        impl<'a, T: Borrow<Wire<'a>>> ops::$op<T> for &Wire<'a> {
            type Output = Wire<'a>;

            fn $method(self, other: T) -> Wire<'a> {
                self.op(stringify!($op), &[other.borrow()])
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<'a> Wire<'a> {
    pub fn number(&self, value: i64) -> Self {
        self.out.ints(&[value])
    }

    pub fn plus(&self, value: i64) -> Self {
        self + self.number(value)
    }

    pub fn at_least(&self, value: i64) -> Self {
        self.op("Max", &[&self.number(value)])
    }

    pub fn less(&self, other: &Self) -> Self {
        self.op("Less", &[other])
    }

    /// The mask of the indices that are not padding.
    pub fn is_present(&self) -> Self {
        self.number(-1).less(self)
    }

    /// `value` where this mask holds, and `otherwise` elsewhere.
    pub fn select(&self, value: &Self, otherwise: &Self) -> Self {
        self.op("Where", &[value, otherwise])
    }

    /// `value` where this mask holds, and padding elsewhere.
    pub fn or_padding(&self, value: &Self) -> Self {
        self.select(value, &self.number(-1))
    }

    /// The vector with one more number at its end. No reduction or gather then meets an empty tensor, and -1 reads it.
    pub fn then(&self, value: i64) -> Self {
        self.concat(&[&self.number(value)], 0)
    }

    pub fn total(&self) -> Self {
        self.then(0).op("ReduceSum", &[])
    }

    /// The largest number, or `least` if that is larger.
    pub fn largest(&self, least: i64) -> Self {
        self.then(least).op("ReduceMax", &[])
    }

    /// Whether no number is less than the one before it. None is negative.
    pub fn is_sorted(&self) -> Self {
        let before = self.number(0).concat(&[self], 0);
        (&before - self.then(i64::MAX)).largest(0).less(&self.number(1))
    }

    /// For each number, the sum of those before it.
    pub fn starts(&self) -> Self {
        &self.running_total() - self
    }

    pub fn running_total(&self) -> Self {
        self.op("CumSum", &[&self.out.int(0)])
    }

    /// A vector of this shape of one axis, filled with `value`.
    pub fn copies_of(&self, value: i64) -> Self {
        self.fill(proto::int_tensor(&[1], &[value]))
    }

    /// 0, 1, and so on, up to this shape of one axis.
    pub fn range(&self) -> Self {
        self.out.int(0).op("Range", &[&self.along("Squeeze", &[0]), &self.out.int(1)])
    }

    /// Like [`range`](Self::range), up to a number that only the data shows. See [`name_open_axes`] for the detour.
    pub fn open_range(&self) -> Self {
        self.range().plus(1).places_of_true()
    }

    /// The indices at which this vector is true, or is not 0.
    pub fn places_of_true(&self) -> Self {
        self.op("NonZero", &[]).along("Squeeze", &[0])
    }

    /// The value at each of a vector of indices, and padding for padding.
    pub fn at(&self, indices: &Self) -> Self {
        self.then(-1).pick(indices)
    }

    /// Like [`at`](Self::at), for a table of indices.
    pub fn at_cells(&self, table: &Self) -> Self {
        self.then(-1).gather(table)
    }

    /// The value at each of a vector of indices. ONNX Runtime does this ten times as fast as a `Gather`.
    pub fn pick(&self, indices: &Self) -> Self {
        self.op("GatherElements", &[indices])
    }

    pub fn column(&self) -> Self {
        self.along("Unsqueeze", &[1])
    }

    /// The vector of this table's cells, row by row.
    pub fn flat(&self) -> Self {
        self.along("Reshape", &[-1])
    }

    /// This vector with each of `values` added at the index beside it. Padding adds nothing.
    pub fn add_at(&self, indices: &Self, values: &Self) -> Self {
        let spare = self.number(0).concat(&[self], 0);
        spare.op_with("ScatterElements", &[&indices.plus(1), values], vec![proto::text("reduction", "add")]).slice(
            0,
            1,
            i64::MAX,
        )
    }

    /// As many of `value` as this vector has numbers.
    pub fn all(&self, value: i64) -> Self {
        // tract would rewrite a product with 0 to run before the size is known.
        self.at_least(value).op("Min", &[&self.number(value)])
    }

    /// For each place of `zeros`, the run that it is in, where runs of these sizes lie end to end.
    pub fn runs_over(&self, zeros: &Self) -> Self {
        let marks = zeros.then(0).op_with(
            "ScatterElements",
            &[&self.running_total(), &self.all(1)],
            vec![proto::text("reduction", "add")],
        );
        marks.running_total().slice(0, 0, -1)
    }

    /// The indices that would sort this vector, and then its length. Equal numbers keep their order.
    pub fn sorting(&self) -> Self {
        let keys = self.then(i64::MAX);
        let order =
            self.out.second_of("TopK", &[&keys.name, &keys.all(1).total().name], vec![proto::int("largest", 0)]);
        // tract cannot tell how long that is, but can once it has been copied over the keys.
        keys.op("ScatterND", &[&keys.rows().range().column(), &order])
    }
}

/// Declares the axis of each `NonZero`, under the name that tract will give it: `x`, `x_0`, `x_1` and so on.
///
/// tract loops only over axes that it has a name for before it infers shapes, and names no other open axis so early.
pub(crate) fn name_open_axes(graph: &mut GraphProto) {
    for (count, node) in graph.node.iter().filter(|node| node.op_type == "NonZero").enumerate() {
        let name = count.checked_sub(1).map_or("x".into(), |number| format!("x_{number}"));
        // A name with a slash is an encoder's own.
        if !node.output[0].contains('/') {
            graph.value_info.push(proto::declare(
                &node.output[0],
                Kind::Index,
                Some(&[Dim::Fixed(1), Dim::Symbol(name.into())]),
            ));
        }
    }
}
