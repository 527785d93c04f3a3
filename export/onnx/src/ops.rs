//! Each tensor operation of the IR, in ONNX.

use houdini_lang::ir::{Binary, Id, Op, Unary};
use tract_onnx::pb::tensor_proto::DataType;

use crate::{
    emitter::{Emitter, Wire},
    proto,
    reduce::{scatter, scatter_padded},
    writer::Writer,
};

impl Writer<'_> {
    /// Emits the node `id`, whose operands have been emitted.
    pub(crate) fn tensor_op<'e>(&self, out: &'e Emitter<'e>, id: Id) -> Wire<'e> {
        let (graph, node) = (self.graph, &self.graph[id]);
        let row_shape = |id: Id| self.row_shape(id);
        let operands: Vec<Wire<'e>> = node.operands.iter().map(|&operand| self.wire(out, operand)).collect();
        let with =
            |op: &str, attributes| operands[0].op_with(op, &operands[1..].iter().collect::<Vec<_>>(), attributes);
        match (&node.op, &operands[..]) {
            (Op::Constant(array), []) => out.constant(proto::float_tensor(array.shape(), array.values())),
            // The runtimes' own `Sigmoid` is right only to about 1e-7, which a product or quotient can magnify.
            (Op::Unary(Unary::Sigmoid), [x]) if !self.only_gates_tanh(id) => {
                (&x.op("Neg", &[]).op("Exp", &[]) + out.floats(&[1], 1.0)).op("Reciprocal", &[])
            }
            // The IR's names for these are ONNX's.
            (Op::Unary(function), _) => with(&format!("{function:?}"), Vec::new()),
            (Op::Binary(function), _) => with(&format!("{function:?}"), Vec::new()),
            (Op::Less, [x, y]) => x.less(y),
            (Op::Select, [mask, x, y]) => mask.select(x, y),
            (Op::Present, [indices]) => indices.is_present(),
            (Op::ToFloat, [x]) => x.cast(DataType::Float),
            (Op::ToIndex, [x]) => x.cast(DataType::Int32).along("Squeeze", &[1]),
            (Op::Trim, [indices]) => indices.clone(),
            (Op::Linear, _) => with("Gemm", vec![proto::int("transB", 1)]),
            (Op::Conv2d { padding }, _) => with("Conv", vec![proto::ints("pads", &[*padding as i64; 4])]),
            (Op::MaxPool(side), _) => {
                with("MaxPool", ["kernel_shape", "strides"].map(|name| proto::ints(name, &[*side as i64; 2])).into())
            }
            (Op::Convolve, [x, y]) => {
                let [count, terms] = [0, 1].map(|operand| row_shape(node.operands[operand])[0] as i64);
                let width = count + terms - 1;
                // A place beyond either end reads a column of zeros that is put after the last.
                let place =
                    |at: i64| Some(at / terms - at % terms).filter(|it| (0..count).contains(it)).unwrap_or(count);
                let places = out.ints(&(0..width * terms).map(place).collect::<Vec<_>>());
                let padded = x.concat(&[&(&x.slice(1, 0, 1) * &out.floats(&[1], 0.0))], 1);
                let windows = padded.op_with("Gather", &[&places], vec![proto::int("axis", 1)]);
                let products = &windows.along("Reshape", &[0, width, terms]) * &y.along("Unsqueeze", &[1]);
                products.along("ReduceSum", &[2]).along("Squeeze", &[2])
            }
            (Op::Softmax, _) => with("Softmax", vec![proto::int("axis", 1)]),
            (Op::Reduce(reduction), [x]) => x.along(&format!("Reduce{reduction:?}"), &[1]),
            // 0 copies the number of rows, where -1 would be ambiguous when there are none.
            (Op::Reshape(shape), [x]) => x.along("Reshape", &proto::sizes(&[&[0], &shape[..]].concat())),
            (Op::Slice(columns), [x]) => x.slice(1, columns.start as i64, columns.end as i64),
            (Op::Concat, _) => with("Concat", vec![proto::int("axis", 1)]),
            (Op::Transpose, _) => {
                let axes: Vec<i64> = [1, 0].into_iter().chain(2..node.form.dims.len() as i64).collect();
                with("Transpose", vec![proto::ints("perm", &axes)])
            }
            // tract refuses some forms of Expand over a symbolic size.
            (Op::Expand, [x, _]) => &self.filled(out, node.operands[1], &row_shape(id), 0.0) + x,
            (Op::Gather, [x, indices])
                if self.has_spare_row(node.operands[0]) || graph[node.operands[1]].op == Op::ToIndex =>
            {
                x.gather(indices)
            }
            // Padding is -1, which reads this extra row. Neither runtime can gather from an empty tensor.
            (Op::Gather, [x, indices]) => x.then_row(&row_shape(node.operands[0]), 0.0).gather(indices),
            (Op::Unpad, [x, places]) => {
                x.along("Reshape", &[&[-1], &proto::sizes(&row_shape(id))[..]].concat()).gather(places)
            }
            (Op::Scatter(reduction), [x, indices, rows]) if self.has_spare_row(id) => {
                scatter(*reduction, x, indices, rows, &row_shape(id))
            }
            (Op::Scatter(reduction), [x, indices, rows]) => {
                scatter_padded(*reduction, x, indices, rows, &row_shape(id))
            }
            (Op::SegmentReduce(reduction), _) => self.segment_reduce(out, id, *reduction),
            (Op::Calibrate(_), [x, scale, shift]) => &(x * scale) + shift,
            (Op::Calibrate(_), [x, scale, shift, limit]) => {
                (&(x * scale) + shift).op("Min", &[limit]).op("Max", &[&limit.op("Neg", &[])])
            }
            (op, _) => unreachable!("{op:?} is not a tensor operation of a frozen graph"),
        }
    }

    /// Whether a value is only multiplied by a `Tanh`, which cannot magnify its error.
    fn only_gates_tanh(&self, id: Id) -> bool {
        let is_tanh = |&operand: &Id| self.graph[operand].op == Op::Unary(Unary::Tanh);
        self.readers(id).all(|(_, node)| node.op == Op::Binary(Binary::Mul) && node.operands.iter().any(is_tanh))
            && !self.graph.outputs().contains(&id)
    }
}
