//! Each tensor operation of the IR, in libtorch.

use houdini_lang::ir::{Binary, Op, Reduction, Unary};
use tch::{Kind, Tensor};

use crate::convert::sizes;

/// Applies an op that needs only its operands.
///
/// A convolution may be given bfloat16 images. They stay so through pooling and reshaping, up to the
/// next dense layer or any other op.
pub(crate) fn apply(op: &Op, operands: &[&Tensor]) -> Tensor {
    let x = operands[0];
    let like_x = |other: &Tensor| other.to_kind(x.kind());
    match op {
        Op::Unary(Unary::Relu) => x.relu(),
        Op::MaxPool(side) => x.max_pool2d([*side as i64; 2], [*side as i64; 2], [0; 2], [1; 2], false),
        Op::Reshape(shape) => x.reshape([&x.size()[..1], &sizes(shape)].concat()),
        Op::Conv2d { padding } => channels_last(x).conv2d(
            &channels_last(&like_x(operands[1])),
            Some(like_x(operands[2])),
            [1; 2],
            [*padding as i64; 2],
            [1; 2],
            1,
        ),
        _ if operands.iter().all(|operand| operand.kind() != Kind::BFloat16) => apply_exactly(op, operands),
        Op::Concat => Tensor::cat(&operands.iter().map(|operand| like_x(operand)).collect::<Vec<_>>(), 1),
        Op::Linear => x.linear(&like_x(operands[1]), Some(like_x(operands[2]))).to_kind(Kind::Float),
        _ => apply_exactly(
            op,
            &operands.iter().map(|operand| widened(operand)).collect::<Vec<_>>().iter().collect::<Vec<_>>(),
        ),
    }
}

/// The tensor as `f32` if it is bfloat16, and otherwise as it is.
pub(crate) fn widened(tensor: &Tensor) -> Tensor {
    if tensor.kind() == Kind::BFloat16 { tensor.to_kind(Kind::Float) } else { tensor.shallow_clone() }
}

fn apply_exactly(op: &Op, operands: &[&Tensor]) -> Tensor {
    match (op, operands) {
        (Op::Unary(function), [x]) => unary(*function, x),
        (Op::Binary(function), [x, y]) => binary(*function, x, y),
        (Op::Less, [x, y]) => x.lt_tensor(y),
        (Op::Present, [indices]) => indices.ge(0),
        (Op::Select, [mask, x, y]) => x.where_self(mask, y),
        (Op::ToFloat, [x]) => x.to_kind(Kind::Float),
        (Op::ToIndex, [x]) => x.to_kind(Kind::Int64).squeeze_dim(1),
        (Op::Trim, [indices]) => indices.masked_select(&indices.ge(0)),
        (Op::Scatter(reduction), [x, indices, rows]) => scatter(*reduction, x, indices, rows),
        (Op::Linear, [x, weight, bias]) => x.linear(weight, Some(*bias)),
        (Op::Convolve, [x, y]) => {
            let terms = y.size()[1];
            x.constant_pad_nd([terms - 1; 2]).unfold(1, terms, 1).matmul(&y.flip(1).unsqueeze(2)).squeeze_dim(2)
        }
        (Op::Softmax, [x]) => x.softmax(1, None),
        (Op::Reduce(Reduction::Sum), [x]) => x.sum_dim_intlist(1, true, None),
        (Op::Reduce(Reduction::Min), [x]) => x.amin(1, true),
        (Op::Reduce(Reduction::Max), [x]) => x.amax(1, true),
        (Op::Slice(columns), [x]) => x.narrow(1, columns.start as i64, columns.len() as i64),
        (Op::Concat, parts) => Tensor::cat(parts, 1),
        (Op::Transpose, [x]) => x.transpose(0, 1).contiguous(),
        (Op::Expand, [x, like]) => x.expand(with_rows(x, &like.size()[..1]), false),
        (Op::Gather, [x, indices]) => gather(x, indices),
        (Op::Unpad, [x, places]) => x.flatten(0, 1).index_select(0, places),
        (Op::SegmentReduce(reduction), [x, owners, like]) => segment_reduce(*reduction, x, owners, like),
        (Op::Calibrate(_), [x, scale, shift]) => shift.addcmul(x, scale),
        (Op::Calibrate(_), [x, scale, shift, limit]) => {
            shift.addcmul(x, scale).clamp_tensor(Some(&limit.neg()), Some(*limit))
        }
        _ => unreachable!("{op:?} was verified, and is not a plain tensor operation"),
    }
}

fn unary(function: Unary, x: &Tensor) -> Tensor {
    match function {
        Unary::Neg => x.neg(),
        Unary::Abs => x.abs(),
        Unary::Exp => x.exp(),
        Unary::Log => x.log(),
        Unary::Sqrt => x.sqrt(),
        Unary::Relu => x.relu(),
        Unary::Sigmoid => x.sigmoid(),
        Unary::Tanh => x.tanh(),
    }
}

fn binary(function: Binary, x: &Tensor, y: &Tensor) -> Tensor {
    match function {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::Div => x / y,
        Binary::Min => x.minimum(y),
        Binary::Max => x.maximum(y),
    }
}

/// The shape of `x` with `rows` for its first axis.
fn with_rows(x: &Tensor, rows: &[i64]) -> Vec<i64> {
    [rows, &x.size()[1..]].concat()
}

/// Going through a flat view gives channels-last strides even to one channel, where `contiguous` would not.
fn channels_last(x: &Tensor) -> Tensor {
    let moved = x.permute([0, 2, 3, 1]);
    moved.flatten(0, -1).view(moved.size().as_slice()).permute([0, 3, 1, 2])
}

fn gather(x: &Tensor, indices: &Tensor) -> Tensor {
    let shape = with_rows(x, &indices.size());
    if x.size()[0] == 0 {
        // Summing no rows gives zeros that gradients can still pass through.
        return x.sum_dim_intlist(0, false, None).expand(shape, false);
    }
    x.index_select(0, &indices.flatten(0, -1).clamp_min(0)).view(shape.as_slice())
}

fn segment_reduce(reduction: Reduction, x: &Tensor, owners: &Tensor, like: &Tensor) -> Tensor {
    let start = x.new_full(with_rows(x, &like.size()[..1]), f64::from(reduction.identity()), (x.kind(), x.device()));
    reduce_into(reduction, &start, owners, x)
}

fn scatter(reduction: Option<Reduction>, x: &Tensor, indices: &Tensor, rows: &Tensor) -> Tensor {
    let used = indices.ge(0).nonzero().squeeze_dim(1);
    let (indices, rows) = if used.size() == indices.size() {
        (indices.shallow_clone(), rows.shallow_clone())
    } else {
        (indices.index_select(0, &used), rows.index_select(0, &used))
    };
    reduction.map_or_else(|| x.index_copy(0, &indices, &rows), |reduction| reduce_into(reduction, x, &indices, &rows))
}

fn reduce_into(reduction: Reduction, x: &Tensor, indices: &Tensor, rows: &Tensor) -> Tensor {
    let spread = || indices.view([indices.size(), vec![1; rows.dim() - 1]].concat().as_slice()).expand_as(rows);
    match reduction {
        Reduction::Sum => x.index_add(0, indices, rows),
        // tch gives this name to `scatter_reduce`, and that name to an older function with no min or max.
        Reduction::Min => x.internal_scatter_reduce(0, &spread(), rows, "amin", true),
        Reduction::Max => x.internal_scatter_reduce(0, &spread(), rows, "amax", true),
    }
}
