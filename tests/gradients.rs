//! Gradients through each combinator, on each ADT, against finite differences.

use std::sync::Arc;

use houdini::{
    Settings,
    data::{Examples, NdArray},
    lang::{Context, Operator, Tensor, Type, Value},
    search::{Job, Recipe},
    torch::Torch,
};

use crate::support::{Shape, arrays_of, labelled, lowered, numbers, random, registry};

/// A family with no kinks, where finite differences would mislead.
fn smooth(cx: &Context) -> Value {
    let inputs: Vec<Tensor> = cx.inputs().iter().flat_map(Value::tensors).collect();
    let (columns, mut next) = (Tensor::concat(&inputs).linear("only", cx.ty().output().width()).tanh(), 0..);
    Value::build(cx.ty().output(), &mut |_, _| next.next().map(|column| columns.slice(column..column + 1)).unwrap())
}

fn examples(kind: &str, per_element: bool) -> Examples {
    let mut random = random(1);
    let shapes: Vec<Shape> = (0..5).map(|_| Shape::random(kind, &mut random)).collect();
    let (positions, edges) = (shapes.iter().map(Shape::size).sum(), shapes.iter().map(Shape::edge_count).sum());
    let arrays = arrays_of(&shapes, NdArray::vector(numbers(positions, &mut random)))
        .with("edge_features", NdArray::vector(numbers(edges, &mut random)))
        .with("target", NdArray::vector(numbers(if per_element { positions } else { shapes.len() }, &mut random)));
    labelled(
        arrays,
        &if per_element { format!("{}<real>", kind.replace("undirected", "graph")) } else { "real".into() },
    )
}

fn matches_finite_differences(program: &str, per_element: bool, kinds: &[&str]) {
    const STEP: f32 = 4e-3;
    let (mut registry, torch) = (registry(), Torch::new(Settings::default()).unwrap());
    registry.add(Operator::family("smooth", |_, _| true, smooth).into()).unwrap();
    for kind in kinds {
        let examples = examples(kind, per_element);
        let graph =
            lowered(program, &Type::function(examples.data().input(), examples.targets().ty().clone()), &registry)
                .graph;
        let mut job = Job::new(Arc::new(graph), Recipe::choose(&examples, 0, false), 3, 3);
        let (_, gradient) = torch.gradient(&mut job, &examples).unwrap();
        assert!(
            gradient.iter().any(|slope| slope.abs() > 0.02),
            "{program} on a {kind} has almost no gradient to compare"
        );
        for at in (0..gradient.len()).step_by(gradient.len().div_ceil(30)) {
            let loss_at = |offset: f32| {
                let mut moved = job.clone();
                moved.weights[at] += offset;
                torch.gradient(&mut moved, &examples).unwrap().0
            };
            let estimate = (loss_at(STEP) - loss_at(-STEP)) / (2.0 * STEP);
            assert!(
                (estimate - gradient[at]).abs() <= 1e-3 + 0.01 * estimate.abs(),
                "{program} on a {kind}, weight {at}: {}, not {estimate}",
                gradient[at]
            );
        }
    }
}

#[test]
fn gradients_pass_through_map_compose_and_fold() {
    for program in ["map(smooth<real>) |> fold(add, zeros(1))", "map(smooth<real>) |> fold(smooth, zeros(1))"] {
        matches_finite_differences(program, false, &Shape::KINDS);
    }
}

#[test]
fn gradients_pass_through_conv_and_repeat() {
    for rest in ["conv(add)", "conv(smooth)", "repeat(3, conv(smooth))", "repeat(size, conv(smooth))"] {
        matches_finite_differences(&format!("map(smooth<real>) |> {rest}"), true, &Shape::KINDS);
    }
    matches_finite_differences("conv_edges(smooth)", true, &["graph", "undirected"]);
}

#[test]
fn gradients_pass_up_a_tree_and_through_messages() {
    for rest in ["fold_up(smooth)", "fold_up(add)", "aggregate(add, smooth)", "window(1, smooth)"] {
        matches_finite_differences(&format!("map(smooth<real>) |> {rest}"), true, &["tree"]);
    }
}

#[test]
fn gradients_pass_through_from_root() {
    matches_finite_differences(
        "map(smooth<real>) |> from_root(0.5, repeat(size, conv(smooth)))",
        true,
        &["grid", "graph"],
    );
}

#[test]
fn gradients_pass_through_an_lstm() {
    matches_finite_differences("lstm", false, &Shape::KINDS);
    matches_finite_differences("lstm", true, &Shape::KINDS);
}
