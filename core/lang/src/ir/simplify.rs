//! Doing ahead of time what a frozen graph would do on every run.

use super::{Array, Binary, Graph, Id, IrError, NO_LIMIT, Op, Reduction, Unary};

/// A feature whose mean is more spreads from 0 than this would lose digits inside a layer's sums.
const LARGEST_FOLDED_SHIFT: f32 = 8.0;

impl Graph {
    /// A graph with the same answers, up to rounding: constants are folded, steps that change nothing are
    /// dropped, and a scale or shift beside a dense layer moves into its weights.
    pub fn simplified(&self) -> Result<Self, IrError> {
        let live = self.with_outputs(self.outputs())?;
        let mut uses = vec![0; live.nodes().len()];
        live.nodes().iter().flat_map(|node| &node.operands).chain(live.outputs()).for_each(|&id| uses[id] += 1);
        // Folding into a layer that something else reads would compute that layer twice.
        let mut is_sole_reader =
            live.nodes().iter().map(|node| node.operands.first().is_some_and(|&first| uses[first] == 1));
        let simple = live.transform(&mut |graph, op, operands| {
            let is_sole_reader = is_sole_reader.next().unwrap_or(false);
            Ok(simplify(graph, op, operands, is_sole_reader)?.map(|id| vec![id]))
        })?;
        simple.with_outputs(simple.outputs())
    }

    /// Adds the result of an op as a constant, if it can be worked out now.
    pub(super) fn folded(&mut self, op: &Op, operands: &[Id]) -> Option<Result<Id, IrError>> {
        let constants: Vec<&Array> = operands.iter().filter_map(|&id| self.constant(id)).collect();
        let array = evaluate(op, &constants, operands.len())?;
        Some(self.add(Op::Constant(array), &[]))
    }

    pub(super) fn constant(&self, id: Id) -> Option<&Array> {
        if let Op::Constant(array) = &self[id].op { Some(array) } else { None }
    }

    /// The value of a node that is the same everywhere.
    fn uniform(&self, id: Id) -> Option<f32> {
        let values = self.constant(if self[id].op == Op::Expand { self[id].operands[0] } else { id })?.values();
        values.first().copied().filter(|first| values.iter().all(|value| value == first))
    }
}

fn simplify(graph: &mut Graph, op: &Op, operands: &[Id], is_sole_reader: bool) -> Result<Option<Id>, IrError> {
    if let Some(constant) = graph.folded(op, operands) {
        return constant.map(Some);
    }
    let (x, scale, shift) = match (op, operands) {
        (Op::Binary(function), &[x, y]) => {
            let whole = graph.add(op.clone(), operands)?;
            let is_idle = |kept: Id, other: Id| {
                graph[kept].form == graph[whole].form && graph.uniform(other) == Some(neutral(*function))
            };
            match function {
                _ if is_idle(x, y) => return Ok(Some(x)),
                Binary::Add | Binary::Mul | Binary::Min | Binary::Max if is_idle(y, x) => return Ok(Some(y)),
                Binary::Mul => (x, Some(y), None),
                Binary::Add => (x, None, Some(y)),
                Binary::Sub if graph.constant(y).is_some() => {
                    (x, None, graph.folded(&Op::Unary(Unary::Neg), &[y]).transpose()?)
                }
                _ => return Ok(None),
            }
        }
        (Op::Calibrate(_), &[x, scale, shift, limit]) if graph.uniform(limit) == Some(NO_LIMIT) => {
            let unlimited = simplify(graph, op, &[x, scale, shift], is_sole_reader)?;
            return unlimited.map_or_else(|| graph.add(op.clone(), &[x, scale, shift]), Ok).map(Some);
        }
        (Op::Linear, &[x, weight, bias]) => return before_layer(graph, x, weight, bias).transpose(),
        (Op::Calibrate(_), &[x, scale, shift])
            if graph.uniform(scale) == Some(1.0) && graph.uniform(shift) == Some(0.0) =>
        {
            return Ok(Some(x));
        }
        (Op::Calibrate(_), &[x, scale, shift]) => (x, Some(scale), Some(shift)),
        _ => return Ok(None),
    };
    let Some(layer) = into_layer(graph, x, scale, shift).filter(|_| is_sole_reader) else { return Ok(None) };
    let [weight, bias] = layer.map(|array| graph.add(Op::Constant(array), &[]));
    graph.add(Op::Linear, &[graph[x].operands[0], weight?, bias?]).map(Some)
}

/// A dense layer on `x`, with the scales and shifts of `x`'s parts moved into its weights, if there are any.
fn before_layer(graph: &mut Graph, x: Id, weight: Id, bias: Id) -> Option<Result<Id, IrError>> {
    let (weight, bias) = (graph.constant(weight)?.clone(), graph.constant(bias)?.clone());
    let parts = if graph[x].op == Op::Concat { graph[x].operands.clone() } else { vec![x] };
    let (mut raw, mut affine) = (Vec::new(), Vec::<(f32, f32)>::new());
    for &part in &parts {
        let width = graph[part].form.fixed_from(1)?[0];
        let values = |id: Id| graph.constant(id).map(Array::values).filter(|values| values.len() == width);
        let scaled = match (&graph[part].op, &graph[part].operands[..]) {
            (Op::Calibrate(_), &[inner, scale, shift]) => values(scale).zip(values(shift)).map(|both| (inner, both)),
            _ => None,
        };
        let scaled = scaled.filter(|(_, (_, shift))| shift.iter().all(|shift| shift.abs() <= LARGEST_FOLDED_SHIFT));
        raw.push(scaled.map_or(part, |(inner, _)| inner));
        affine.extend(
            (0..width).map(|column| scaled.map_or((1.0, 0.0), |(_, (scale, shift))| (scale[column], shift[column]))),
        );
    }
    let rows = || weight.values().chunks(affine.len().max(1)).map(|row| row.iter().zip(&affine));
    let weights: Vec<f32> = rows().flatten().map(|(weight, (scale, _))| weight * scale).collect();
    let biases: Vec<f32> = rows()
        .zip(bias.values())
        .map(|(row, bias)| bias + row.map(|(weight, (_, shift))| weight * shift).sum::<f32>())
        .collect();
    (raw != parts).then(|| {
        let x = if let [only] = raw[..] { only } else { graph.add(Op::Concat, &raw)? };
        let [weight, bias] = [Array::new(weight.shape(), weights), Array::new(bias.shape(), biases)]
            .map(|array| graph.add(Op::Constant(array), &[]));
        graph.add(Op::Linear, &[x, weight?, bias?])
    })
}

/// The right operand with which a function changes nothing.
fn neutral(function: Binary) -> f32 {
    match function {
        Binary::Add | Binary::Sub => 0.0,
        Binary::Mul | Binary::Div => 1.0,
        Binary::Min => Reduction::Min.identity(),
        Binary::Max => Reduction::Max.identity(),
    }
}

/// The weight and bias of the dense layer `x`, once its columns are scaled and shifted by these constants.
fn into_layer(graph: &Graph, x: Id, scale: Option<Id>, shift: Option<Id>) -> Option<[Array; 2]> {
    let (Op::Linear, &[_, weight, bias]) = (&graph[x].op, &graph[x].operands[..]) else { return None };
    let (weight, bias) = (graph.constant(weight)?, graph.constant(bias)?);
    let columns = |id: Option<Id>, otherwise: f32| match id.map(|id| graph.constant(id)) {
        None => Some(vec![otherwise; bias.values().len()]),
        Some(array) if array?.shape() == [1] => Some(array?.values().repeat(bias.values().len())),
        Some(array) => (array?.shape() == bias.shape()).then(|| array.map(Array::values).unwrap_or_default().to_vec()),
    };
    let (scale, shift) = (columns(scale, 1.0)?, columns(shift, 0.0)?);
    let rows = weight.values().chunks(weight.shape()[1].max(1)).zip(&scale);
    let weights: Vec<f32> = rows.flat_map(|(row, scale)| row.iter().map(move |weight| weight * scale)).collect();
    let biases: Vec<f32> =
        (0..scale.len()).map(|column| bias.values()[column] * scale[column] + shift[column]).collect();
    Some([Array::new(weight.shape(), weights), Array::new(bias.shape(), biases)])
}

/// The result of an op that works number by number, if all its operands are constants.
fn evaluate(op: &Op, constants: &[&Array], operands: usize) -> Option<Array> {
    let (shape, values): (Vec<usize>, Vec<f32>) = match (op, constants) {
        _ if constants.len() != operands => return None,
        (Op::Unary(function), [x]) => (x.shape().into(), x.values().iter().map(|&x| unary(*function, x)).collect()),
        (Op::Binary(function), [x, y]) if y.shape() == x.shape() || y.shape() == [1] => (
            x.shape().into(),
            x.values().iter().zip(y.values().iter().cycle()).map(|(&x, &y)| binary(*function, x, y)).collect(),
        ),
        (Op::Reshape(shape), [x]) => ([&x.shape()[..1], shape].concat(), x.values().into()),
        _ => return None,
    };
    Some(Array::new(&shape, values))
}

fn unary(function: Unary, x: f32) -> f32 {
    match function {
        Unary::Neg => -x,
        Unary::Abs => x.abs(),
        Unary::Exp => x.exp(),
        Unary::Log => x.ln(),
        Unary::Sqrt => x.sqrt(),
        Unary::Relu => x.max(0.0),
        Unary::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Unary::Tanh => x.tanh(),
    }
}

fn binary(function: Binary, x: f32, y: f32) -> f32 {
    match function {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::Div => x / y,
        Binary::Min => x.min(y),
        Binary::Max => x.max(y),
    }
}
