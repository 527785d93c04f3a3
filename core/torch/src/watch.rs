//! Watching a module at work inside its program.

use houdini_data::Batch;
use houdini_lang::ir::{Id, Op, Weights};
use houdini_search::{Failure, Tap};
use tch::{Kind, Tensor};

use crate::{
    convert,
    feed::run_on,
    interpreter::{Interpreter, Pass, Values},
    ops::widened,
};

/// A row whose influence is under this share of the mean has none to speak of.
const FAINT: f64 = 0.01;

/// The rows that a tap sees and that bear on the program's answers. Padding, and results that are thrown away, do not.
pub(crate) fn watch(
    mut interpreter: Interpreter<'_>,
    weights: &Weights,
    tap: &Tap<'_>,
    batch: &Batch<'_>,
) -> Result<Vec<Vec<f32>>, Failure> {
    for (id, node) in interpreter.graph().nodes().iter().enumerate() {
        if let Op::Parameter { name, .. } = &node.op {
            interpreter.fix(id, weights.get(name).ok_or_else(|| Failure(format!("there is no weight `{name}`")))?);
        }
    }
    let reader = Interpreter::new(tap.reading, tap.reading.outputs()[0], &[], interpreter.device());
    let (mut rows, mut probes) = (Vec::new(), Vec::new());
    let mut record = |id: Id, values: &mut Values| {
        let Some(output) = values[id].as_ref().map(widened).filter(|_| id == tap.output) else { return };
        let input = |id: Id| match tap.reading[id].op {
            Op::Input { position, .. } => {
                values[tap.inputs[position]].as_ref().map(|value| widened(value).detach()).ok_or(())
            }
            _ => Err(()),
        };
        rows.extend(reader.run(input, Pass::default()).map(|read| Tensor::cat(&[read, output.detach()], 1)));
        probes.push(output.zeros_like().set_requires_grad(true));
        values[id] = probes.last().map(|probe| output + probe);
    };
    let answers = run_on(&interpreter, &[], batch, Pass { computed: Some(&mut record), ..Pass::default() })?;
    if !answers.requires_grad() || rows.len() != probes.len() {
        return Ok(Vec::new());
    }
    // Unequal weights, or a row that moves probability from one class to another would seem to do nothing.
    let uneven = Tensor::arange(answers.numel() as i64, (Kind::Float, answers.device())).sin() + 2.0;
    let gradients = Tensor::f_run_backward(&[answers.flatten(0, -1).dot(&uneven)], &probes, false, false)
        .map_err(|error| Failure(error.to_string()))?;
    let influence =
        |(gradient, probe): (&Tensor, &Tensor)| if gradient.defined() { gradient } else { probe }.abs().amax(1, false);
    let influences = Tensor::cat(&gradients.iter().zip(&probes).map(influence).collect::<Vec<_>>(), 0).detach();
    let kept = influences.gt_tensor(&(influences.mean(None) * FAINT)).nonzero().squeeze_dim(1);
    let rows = Tensor::cat(&rows, 0).index_select(0, &kept);
    Ok(convert::floats(&rows).chunks(rows.size()[1] as usize).map(<[f32]>::to_vec).collect())
}
