//! The operations. Each doc comment lists the operands first.

use serde::{Deserialize, Serialize};

use super::{Array, Encoder, Form};
use crate::Grouping;

/// The limit of an [`Op::Calibrate`] that is to limit nothing.
pub const NO_LIMIT: f32 = 1e30;

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are the usual ones")]
pub enum Unary {
    Neg,
    Abs,
    Exp,
    Log,
    Sqrt,
    Relu,
    Sigmoid,
    Tanh,
}

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are the usual ones")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

/// An associative, commutative way to combine many numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are the usual ones")]
pub enum Reduction {
    Sum,
    Min,
    Max,
}

impl Reduction {
    /// The result for no numbers. It is finite, so that it cannot turn a gradient into NaN.
    pub fn identity(self) -> f32 {
        match self {
            Self::Sum => 0.0,
            Self::Min => 1e30,
            Self::Max => -1e30,
        }
    }
}

/// How a parameter starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Init {
    /// All zero.
    Zeros,
    /// Uniform within ±1/√`fan_in`.
    Uniform {
        /// How many inputs each output sums over.
        fan_in: usize,
    },
    /// Measured from the training data for an [`Op::Calibrate`], and then left alone.
    Calibrated,
}

/// Which way an [`Op::Calibrate`] converts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Calibration {
    /// From the units of the data to numbers near 1.
    Input,
    /// From numbers near 1 to the units of the target.
    Output,
}

/// How a batch's view is laid out as a tensor. An entry is one member of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Layout {
    /// `[groups]`: how many members each group has.
    Sizes,
    /// `[entries]`: each entry's element.
    Members,
    /// `[entries]`: each entry's group.
    Owners,
    /// `[groups, width]`: each group's elements, then -1. The width is at least 1.
    Padded,
    /// `[groups, width]`: each group's entries, then -1.
    Slots,
    /// `[elements]`: `rank * groups + group`, where an element stands at `rank` in `group`.
    Places,
    /// `[entries, n]`, floats: the features of the edge that each entry came by.
    Features(usize),
    /// `[elements]`: the element that stands this many places later in the same group, or else the nearest end.
    Shifted(i32),
    /// `[elements]`: the element that stands as far from the other end of the same group.
    Mirrored,
    /// `[rounds, width]`: one side of each entry, then -1. Both axes are at least 1. An entry comes in a later round
    /// than all the entries of its member's own group.
    Rounds {
        /// Which side.
        side: Side,
        /// Whether it also comes later than the entries before it in its group.
        in_turn: bool,
    },
}

/// One of the two elements that an entry joins, in a view with a group for each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    /// The element that is in the group.
    Member,
    /// The element whose group it is.
    Owner,
}

/// A table that a batch provides.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Table {
    /// The view's name.
    pub view: String,
    /// What the view has one group for.
    pub grouping: Grouping,
    /// How it is laid out.
    pub layout: Layout,
}

/// An operation. Axis 0 holds rows, which only `Gather`, `Scatter`, `SegmentReduce` and loops may mix.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// An input. Each argument gives its layers of structure, outermost first, then its payloads.
    Input {
        /// Its place among the inputs.
        position: usize,
        /// Its kind and shape.
        form: Form,
    },
    /// `structure`: one of its tables.
    Table(Table),
    /// A weight that training sets.
    Parameter {
        /// Parameters of the same name are the same.
        name: String,
        /// Its shape.
        shape: Vec<usize>,
        /// How it starts.
        init: Init,
    },
    /// A fixed tensor, such as a frozen weight.
    Constant(Array),
    /// `x`: a function of each number.
    Unary(Unary),
    /// `x, y`: a function of each pair, broadcast as in NumPy.
    Binary(Binary),
    /// `x, y`: the mask of `x < y`, broadcast.
    Less,
    /// `indices`: the mask of those that are not padding.
    Present,
    /// `mask, x, y`: `x` where the mask holds and `y` elsewhere, broadcast.
    Select,
    /// `x`: indices or a mask as floats.
    ToFloat,
    /// `x [rows, 1]`: whole numbers as indices `[rows]`.
    ToIndex,
    /// `indices [n]`: the same, where a back end may leave out the padding at the end.
    Trim,
    /// `x [rows, in], weight [out, in], bias [out]`.
    Linear,
    /// `x [rows, in, h, w], weight [out, in, k, k], bias [out]`, with stride 1.
    Conv2d {
        /// Zeros added on each side.
        padding: usize,
    },
    /// `x [rows, c, h, w]`: the maximum of each whole square of this side.
    MaxPool(usize),
    /// `x [rows, n], y [rows, k]`: each pair of rows multiplied as polynomials, giving `[rows, n + k - 1]`.
    Convolve,
    /// `x [rows, n]`: the softmax of each row.
    Softmax,
    /// `x`: while training, drops numbers at this rate in 100 and scales up the rest.
    Dropout(u8),
    /// `x [rows, n]`: reduces each row, giving `[rows, 1]`.
    Reduce(Reduction),
    /// `x`: gives each row this shape.
    Reshape(Vec<usize>),
    /// `x [rows, n]`: a range of columns.
    Slice(std::ops::Range<usize>),
    /// `x, ..`, each `[rows, n]`: their columns side by side.
    Concat,
    /// `x`: swaps the first two axes.
    Transpose,
    /// `x [1, ..], like`: the one row, as many times as `like` has rows.
    Expand,
    /// `x, indices`: rows of `x`. Padding reads some finite row.
    Gather,
    /// `x, indices [n], rows [n, ..]`: `x` with those rows replaced, or else reduced into. Padding changes nothing.
    Scatter(Option<Reduction>),
    /// `x [width, groups, ..], places`: back from a padded layout to one row an element.
    Unpad,
    /// `x [entries, ..], owners, like`: reduces each group's rows. There are as many groups as `like` has rows.
    SegmentReduce(Reduction),
    /// `x, scale, shift` and perhaps `limit`: `x * scale + shift`, kept within ±`limit`. Training measures all but
    /// the first before it starts.
    Calibrate(Calibration),
    /// `items`: what an imported network makes of each. It takes only a program's input, and passes no gradient.
    Encoder(Encoder),
    /// `states.., sequences..`: opens a loop with a step for each row of the sequences.
    Loop {
        /// How many of the operands are initial states.
        states: usize,
        /// Whether a step that changes no state proves that no later step will.
        settles: bool,
    },
    /// `loop`: inside a step, this operand's current state or row.
    Step(usize),
    /// `loop, next states.., emitted..`: closes a loop.
    Scan,
    /// `inputs..`: an argument program, in a combinator's template. It never reaches a back end.
    Call {
        /// Which argument.
        argument: usize,
        /// The forms of the payloads that it returns.
        results: Vec<Form>,
    },
    /// `scan` or `call`: a final state, an emitted value stacked by step, or a call's payload.
    Result(usize),
}
