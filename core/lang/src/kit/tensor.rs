//! Symbolic tensors.

use std::{cell::RefCell, ops, rc::Rc};

use crate::ir::{Array, Binary, Calibration, Form, Graph, Id, Init, IrError, Op, Reduction, Unary};

/// The graph being recorded. The first shape error is kept, so that plugin code needs no `?`.
#[derive(Default)]
pub(super) struct Tape {
    pub graph: Graph,
    pub error: Option<IrError>,
}

/// A tensor whose first axis holds rows. Each method adds a node to the plugin's IR.
#[derive(Clone)]
pub struct Tensor {
    pub(super) tape: Rc<RefCell<Tape>>,
    pub(super) id: Id,
}

impl Tensor {
    pub(super) fn record(tape: &Rc<RefCell<Tape>>, op: Op, operands: &[&Tensor]) -> Self {
        let operands: Vec<Id> = operands.iter().map(|operand| operand.id).collect();
        let mut open = tape.borrow_mut();
        let id = open.graph.add(op, &operands).unwrap_or_else(|error| {
            open.error.get_or_insert(error);
            operands.first().copied().unwrap_or(0)
        });
        Self { tape: tape.clone(), id }
    }

    /// Applies `op` to this tensor and then `others`.
    pub fn apply(&self, op: Op, others: &[&Tensor]) -> Self {
        Self::record(&self.tape, op, &[&[self], others].concat())
    }

    /// The kind and shape.
    pub fn form(&self) -> Form {
        self.tape.borrow().graph[self.id].form.clone()
    }

    /// The shape of one row.
    pub fn row_shape(&self) -> Vec<usize> {
        self.form().fixed_from(1).unwrap_or_default()
    }

    /// How many numbers one row holds.
    pub fn width(&self) -> usize {
        self.row_shape().iter().product()
    }

    /// A tensor with as many rows as this one, each of `shape` and filled with `value`.
    pub fn filled(&self, shape: &[usize], value: f32) -> Self {
        let row = Array::new(&[&[1], shape].concat(), vec![value; shape.iter().product()]);
        Self::record(&self.tape, Op::Constant(row), &[]).expand_like(self)
    }

    /// This tensor's one row, as many times as `like` has rows.
    pub fn expand_like(&self, like: &Tensor) -> Self {
        self.apply(Op::Expand, &[like])
    }

    /// The smaller of each pair.
    pub fn min(&self, other: &Tensor) -> Self {
        self.apply(Op::Binary(Binary::Min), &[other])
    }

    /// The larger of each pair.
    pub fn max(&self, other: &Tensor) -> Self {
        self.apply(Op::Binary(Binary::Max), &[other])
    }

    /// The mask of where this is less than `other`.
    pub fn less(&self, other: &Tensor) -> Self {
        self.apply(Op::Less, &[other])
    }

    /// `yes` where this mask holds, and `no` elsewhere. A mask of one axis chooses whole rows.
    pub fn select(&self, yes: &Tensor, no: &Tensor) -> Self {
        let mask =
            if self.form().dims.len() == 1 { self.reshape(&vec![1; yes.row_shape().len()]) } else { self.clone() };
        mask.apply(Op::Select, &[yes, no])
    }

    /// A mask or indices as floats.
    pub fn to_float(&self) -> Self {
        self.apply(Op::ToFloat, &[])
    }

    /// Each row in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Self {
        if self.row_shape() == shape { self.clone() } else { self.apply(Op::Reshape(shape.to_vec()), &[]) }
    }

    /// Each row as a vector.
    pub fn flatten(&self) -> Self {
        self.reshape(&[self.width()])
    }

    /// A range of each row's columns.
    pub fn slice(&self, columns: ops::Range<usize>) -> Self {
        if columns == (0..self.width()) { self.clone() } else { self.apply(Op::Slice(columns), &[]) }
    }

    /// The rows of one or more tensors, flattened and joined.
    pub fn concat(parts: &[Tensor]) -> Self {
        let parts: Vec<Tensor> = parts.iter().map(Self::flatten).collect();
        if let [only] = &parts[..] {
            only.clone()
        } else {
            parts[0].apply(Op::Concat, &parts[1..].iter().collect::<Vec<_>>())
        }
    }

    /// Each row reduced to one number.
    pub fn reduce(&self, reduction: Reduction) -> Self {
        self.flatten().apply(Op::Reduce(reduction), &[])
    }

    /// Each row's mean.
    pub fn mean(&self) -> Self {
        self.reduce(Reduction::Sum) / self.width() as f32
    }

    /// Each row times a fixed matrix, which has `entry(output, input)` for each of `outputs` and of its numbers.
    pub fn times_matrix(&self, outputs: usize, entry: impl Fn(usize, usize) -> f32) -> Self {
        let width = self.width();
        let entries: Vec<f32> = (0..outputs * width).map(|at| entry(at / width, at % width)).collect();
        let [matrix, bias] = [Array::new(&[outputs, width], entries), Array::zeros(&[outputs])]
            .map(|array| Self::record(&self.tape, Op::Constant(array), &[]));
        self.flatten().apply(Op::Linear, &[&matrix, &bias])
    }

    /// For rows that are distributions over 0, 1, 2 and so on, the distribution of each pair's sum.
    pub fn convolve(&self, other: &Tensor) -> Self {
        self.apply(Op::Convolve, &[other])
    }

    /// Each row as a distribution.
    pub fn softmax(&self) -> Self {
        self.apply(Op::Softmax, &[])
    }

    /// The rows at `indices`.
    pub fn gather(&self, indices: &Tensor) -> Self {
        self.apply(Op::Gather, &[indices])
    }

    /// A learned row of `width` numbers for each of `count` tokens, looked up for this column of them.
    pub fn embed(&self, name: &str, count: usize, width: usize, init: Init) -> Self {
        self.parameter(name, &[count, width], init).gather(&self.apply(Op::ToIndex, &[]))
    }

    /// Dropout at `percent` in 100, while training.
    pub fn dropout(&self, percent: u8) -> Self {
        self.apply(Op::Dropout(percent), &[])
    }

    /// The maximum of each square of an image.
    pub fn max_pool(&self, side: usize) -> Self {
        self.apply(Op::MaxPool(side), &[])
    }

    /// A weight of the module being defined. Asking twice for a name gives the same weight.
    pub fn parameter(&self, name: &str, shape: &[usize], init: Init) -> Self {
        Self::record(&self.tape, Op::Parameter { name: name.into(), shape: shape.to_vec(), init }, &[])
    }

    /// A dense layer with weights called `name`.
    pub fn linear(&self, name: &str, outputs: usize) -> Self {
        self.linear_from(name, outputs, Init::Uniform { fan_in: self.width() })
    }

    /// A dense layer whose weights start as `init`.
    pub fn linear_from(&self, name: &str, outputs: usize, init: Init) -> Self {
        self.flatten().layer(Op::Linear, name, &[outputs, self.width()], init)
    }

    /// A convolutional layer with weights called `name`.
    pub fn conv2d(&self, name: &str, outputs: usize, kernel: usize, padding: usize) -> Self {
        let channels = self.row_shape().first().copied().unwrap_or(0);
        let init = Init::Uniform { fan_in: channels * kernel * kernel };
        self.layer(Op::Conv2d { padding }, name, &[outputs, channels, kernel, kernel], init)
    }

    fn layer(&self, op: Op, name: &str, shape: &[usize], init: Init) -> Self {
        let weight = self.parameter(&format!("{name}.weight"), shape, init);
        self.apply(op, &[&weight, &self.parameter(&format!("{name}.bias"), &shape[..1], init)])
    }

    /// Brings reals near 1, by a scale and shift that are measured on the training data and then stored.
    ///
    /// Each column of a vector has its own, and is clipped if it had outliers. An image has one for all its pixels.
    pub fn standardise(&self, name: &str) -> Self {
        self.calibrate(name, Calibration::Input)
    }

    /// Takes numbers near 1 to the units of the task's target.
    pub fn in_target_units(&self, name: &str) -> Self {
        self.calibrate(name, Calibration::Output)
    }

    fn calibrate(&self, name: &str, direction: Calibration) -> Self {
        let columns = if self.row_shape().len() == 1 { self.width() } else { 1 };
        let parts = &["scale", "shift", "limit"]
            [..2 + usize::from(direction == Calibration::Input && self.row_shape().len() == 1)];
        let parts: Vec<Self> =
            parts.iter().map(|part| self.parameter(&format!("{name}.{part}"), &[columns], Init::Calibrated)).collect();
        self.apply(Op::Calibrate(direction), &parts.iter().collect::<Vec<_>>())
    }
}

macro_rules! unary_methods {
    ($($method:ident $op:ident $doc:literal,)*) => {
        impl Tensor {
            $(#[doc = $doc]
            pub fn $method(&self) -> Self {
                self.apply(Op::Unary(Unary::$op), &[])
            })*
        }
    };
}

unary_methods! {
    negate Neg "`-x` of each number.",
    abs Abs "`|x|` of each number.",
    exp Exp "The exponential of each number.",
    log Log "The natural logarithm of each number.",
    sqrt Sqrt "The square root of each number.",
    relu Relu "`max(x, 0)` of each number.",
    sigmoid Sigmoid "The logistic function of each number.",
    tanh Tanh "The hyperbolic tangent of each number.",
}

macro_rules! arithmetic {
    ($($op:ident $method:ident),*) => {$(
        arithmetic!(@on Tensor, $op $method);
        arithmetic!(@on &Tensor, $op $method);
    )*};
    (@on $left:ty, $op:ident $method:ident) => {
        impl<T: std::borrow::Borrow<Tensor>> ops::$op<T> for $left {
            type Output = Tensor;

            fn $method(self, other: T) -> Tensor {
                self.apply(Op::Binary(Binary::$op), &[other.borrow()])
            }
        }

        impl ops::$op<f32> for $left {
            type Output = Tensor;

            fn $method(self, other: f32) -> Tensor {
                let other = Tensor::record(&self.tape, Op::Constant(Array::new(&[1], [other])), &[]);
                self.apply(Op::Binary(Binary::$op), &[&other])
            }
        }
    };
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
