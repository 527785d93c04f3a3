//! Each tensor operation of the IR, in ONNX.

use houdini_lang::ir::{Graph, Id, Kind, Op, Reduction};

use crate::{emitter::Emitter, proto};

/// Emits the node `id`, whose operands have these names, and returns the name of its value.
pub(crate) fn emit(out: &mut Emitter<'_>, graph: &Graph, id: Id, operands: &[&str]) -> String {
    let node = &graph[id];
    let row_shape = |id: Id| graph[id].form.fixed_from(1).unwrap_or_default();
    match (&node.op, operands) {
        (Op::Constant(array), []) => out.constant(proto::float_tensor(array.shape(), array.values())),
        // The IR's names for these are ONNX's.
        (Op::Unary(function), _) => out.op(&format!("{function:?}"), operands),
        (Op::Binary(function), _) => out.op(&format!("{function:?}"), operands),
        (Op::Less, _) => out.op("Less", operands),
        (Op::Select, _) => out.op("Where", operands),
        (Op::Present, [indices]) => {
            let padding = out.ints(&[-1]);
            out.op("Greater", &[indices, &padding])
        }
        (Op::ToFloat, _) => out.op_with("Cast", operands, vec![proto::int("to", proto::data_type(Kind::Float).into())]),
        (Op::ToIndex, _) => {
            let indices = out.op_with("Cast", operands, vec![proto::int("to", proto::data_type(Kind::Index).into())]);
            let axes = out.ints(&[1]);
            out.op("Squeeze", &[&indices, &axes])
        }
        (Op::Trim, [indices]) => (*indices).into(),
        (Op::Scatter(reduction), [x, indices, rows]) => {
            // Padding goes to a spare row in front.
            let (spare, one) = (out.floats(&[&[1], &row_shape(id)[..]].concat(), 0.0), out.ints(&[1]));
            let (x, indices) = (out.concat(&[&spare, x], 0), out.op("Add", &[indices, &one]));
            let scattered = scatter(out, *reduction, [&x, &indices, rows]);
            out.slice(&scattered, 0, 1, i64::MAX)
        }
        (Op::Linear, _) => out.op_with("Gemm", operands, vec![proto::int("transB", 1)]),
        (Op::Conv2d { padding }, _) => out.op_with("Conv", operands, vec![proto::ints("pads", &[*padding as i64; 4])]),
        (Op::MaxPool(side), _) => out.op_with(
            "MaxPool",
            operands,
            ["kernel_shape", "strides"].map(|name| proto::ints(name, &[*side as i64; 2])).into(),
        ),
        (Op::Softmax, _) => out.op_with("Softmax", operands, vec![proto::int("axis", 1)]),
        (Op::Reduce(reduction), [x]) => {
            let axes = out.ints(&[1]);
            out.op(&format!("Reduce{reduction:?}"), &[x, &axes])
        }
        (Op::Reshape(shape), [x]) => {
            // 0 copies the number of rows, where -1 would be ambiguous when there are none.
            let shape = out.ints(&proto::sizes(&[&[0], &shape[..]].concat()));
            out.op("Reshape", &[x, &shape])
        }
        (Op::Slice(columns), [x]) => out.slice(x, 1, columns.start as i64, columns.end as i64),
        (Op::Concat, _) => out.concat(operands, 1),
        (Op::Transpose, _) => {
            let axes: Vec<i64> = [1, 0].into_iter().chain(2..node.form.dims.len() as i64).collect();
            out.op_with("Transpose", operands, vec![proto::ints("perm", &axes)])
        }
        (Op::Expand, [x, like]) => {
            // tract refuses some forms of Expand over a symbolic size.
            let zeros = out.filled(like, &row_shape(id), 0.0);
            out.op("Add", &[&zeros, x])
        }
        (Op::Gather, [x, indices]) => {
            // Padding is -1, which reads this extra row. Neither runtime can gather from an empty tensor.
            let spare = out.floats(&[&[1], &row_shape(node.operands[0])[..]].concat(), 0.0);
            let x = out.concat(&[x, &spare], 0);
            out.op("Gather", &[&x, indices])
        }
        (Op::Unpad, [x, places]) => {
            let shape = out.ints(&[&[-1], &proto::sizes(&row_shape(id))[..]].concat());
            let x = out.op("Reshape", &[x, &shape]);
            out.op("Gather", &[&x, places])
        }
        (Op::SegmentReduce(reduction), [x, owners, like]) => {
            let start = out.filled(like, &row_shape(id), reduction.identity());
            scatter(out, Some(*reduction), [&start, owners, x])
        }
        (Op::Calibrate(_), [x, scale, shift]) => {
            let scaled = out.op("Mul", &[x, scale]);
            out.op("Add", &[&scaled, shift])
        }
        (op, _) => unreachable!("{op:?} is not a tensor operation of a frozen graph"),
    }
}

fn scatter(out: &mut Emitter<'_>, reduction: Option<Reduction>, [x, indices, rows]: [&str; 3]) -> String {
    let axes = out.ints(&[1]);
    let indices = out.op("Unsqueeze", &[indices, &axes]);
    let name = match reduction {
        None => "none",
        Some(Reduction::Sum) => "add",
        Some(Reduction::Min) => "min",
        Some(Reduction::Max) => "max",
    };
    out.op_with("ScatterND", &[x, &indices, rows], vec![proto::text("reduction", name)])
}
