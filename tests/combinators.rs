//! Each combinator, on each ADT, against a plain loop and in all three runtimes.

use std::collections::BinaryHeap;

use houdini::{
    data::{Examples, NdArray},
    lang::{Context, Operator, Registry, Value},
};
use rand::RngExt;

use crate::support::{
    Shape, arrays_of, assert_close, in_every_runtime, lean, numbers, random, registry, unlabelled, untrained,
};

const BATCHES: u64 = 15;

/// One example: its structure, a number on each element, and a number on each edge.
struct Case {
    shape: Shape,
    values: Vec<f32>,
    edges: Vec<f32>,
}

/// Whole numbers from 1 to 9 if `whole`, and otherwise any from -1 to 1.
fn batch(kind: &str, seed: u64, whole: bool) -> Vec<Case> {
    let mut random = random(seed);
    let case = |_| {
        let shape = Shape::random(kind, &mut random);
        let mut draw = |count| {
            if whole {
                (0..count).map(|_| random.random_range(1..10) as f32).collect()
            } else {
                numbers(count, &mut random)
            }
        };
        Case { values: draw(shape.size()), edges: draw(shape.edge_count()), shape }
    };
    (0..1 + seed % 4).map(case).collect()
}

fn examples(cases: &[Case], with_edges: bool) -> Examples {
    let shapes: Vec<Shape> = cases.iter().map(|case| case.shape.clone()).collect();
    let arrays = arrays_of(&shapes, NdArray::vector(cases.iter().flat_map(|case| case.values.clone()).collect()));
    let features = NdArray::vector(cases.iter().flat_map(|case| case.edges.clone()).collect());
    unlabelled(if with_edges { arrays.with("edge_features", features) } else { arrays })
}

fn with_test_primitives() -> Registry {
    let relax = |cx: &Context| {
        let (own, neighbour) = (cx.input(0).tensors(), cx.input(1).tensors());
        let cost = cx.inputs().get(2).map_or(own[1].clone(), Value::tensor);
        Value::Tuple(vec![own[0].min(&(&neighbour[0] + cost)).into(), own[1].clone().into()])
    };
    let weigh = |cx: &Context| Value::from(cx.input(0).tensor() * 0.5 - cx.input(1).tensor() * cx.input(2).tensor());
    let mut registry = registry();
    for operator in [
        Operator::primitive("square", "real -> real", |cx| (cx.input(0).tensor() * cx.input(0).tensor()).into()),
        Operator::primitive("positive", "real -> bool", |cx| (cx.input(0).tensor() * 3.0).sigmoid().into()),
        Operator::primitive("weigh", "(real, real, real) -> real", weigh),
        Operator::primitive("relax", "((real, real), (real, real)) -> (real, real)", relax),
        Operator::primitive("relax_edge", "((real, real), (real, real), real) -> (real, real)", relax),
    ] {
        registry.add(operator.into()).unwrap();
    }
    registry
}

fn equals_definition(program: &str, per_element: bool, kinds: &[&str], definition: impl Fn(&Case) -> Vec<f32>) {
    let registry = with_test_primitives();
    for kind in kinds {
        let batches: Vec<Vec<Case>> = (0..BATCHES)
            .map(|seed| batch(kind, seed, program.contains("relax") || program.contains("propagate")))
            .collect();
        let sets: Vec<Examples> = batches.iter().map(|cases| examples(cases, program.contains("edges"))).collect();
        let module = untrained(program, &sets[0], if per_element { "list<real>" } else { "real" }, &registry);
        for (cases, found) in batches.iter().zip(in_every_runtime(&module, &sets)) {
            assert_close(
                &found,
                &cases.iter().flat_map(&definition).collect::<Vec<_>>(),
                &format!("{program} on a {kind}"),
            );
        }
    }
}

fn convolved(shape: &Shape, values: &[f32], step: impl Fn(f32, f32, usize) -> f32) -> Vec<f32> {
    (0..values.len())
        .map(|at| {
            shape.neighbours(at).into_iter().fold(values[at], |state, (other, edge)| step(state, values[other], edge))
        })
        .collect()
}

fn leaned(case: &Case, times: usize) -> Vec<f32> {
    (0..times)
        .fold(case.values.clone(), |values, _| convolved(&case.shape, &values, |state, value, _| lean(state, value)))
}

#[test]
fn map_applies_its_argument_to_each_element() {
    equals_definition("map(square)", true, &Shape::KINDS, |case| {
        case.values.iter().map(|value| value * value).collect()
    });
}

#[test]
fn fold_goes_from_first_to_last() {
    equals_definition("fold(lean, zeros(1))", false, &Shape::KINDS, |case| {
        vec![case.values.iter().copied().fold(0.0, lean)]
    });
}

#[test]
fn compose_runs_from_left_to_right_and_a_fold_of_add_is_a_sum() {
    let sum_of_squares = |case: &Case| vec![case.values.iter().map(|value| value * value).sum()];
    equals_definition("map(square) |> fold(add, zeros(1))", false, &Shape::KINDS, sum_of_squares);
}

#[test]
fn conv_folds_over_neighbours_from_the_own_value() {
    equals_definition("conv(lean)", true, &Shape::KINDS, |case| leaned(case, 1));
    equals_definition("conv(add)", true, &Shape::KINDS, |case| {
        convolved(&case.shape, &case.values, |sum, value, _| sum + value)
    });
}

#[test]
fn conv_edges_passes_each_edge_its_own_features() {
    let definition =
        |case: &Case| convolved(&case.shape, &case.values, |state, value, edge| lean(state, value * case.edges[edge]));
    equals_definition("conv_edges(weigh)", true, &["graph", "undirected"], definition);
}

#[test]
fn repeat_runs_a_constant_number_of_times() {
    equals_definition("repeat(3, conv(lean))", true, &Shape::KINDS, |case| leaned(case, 3));
}

#[test]
fn repeat_to_size_stops_each_structure_at_its_own_size() {
    equals_definition("repeat(size, conv(lean))", true, &Shape::KINDS, |case| leaned(case, case.shape.size()));
}

#[test]
fn scan_reverse_and_window_follow_the_order() {
    let running = |values: &mut dyn Iterator<Item = &f32>| {
        values
            .scan(0.0, |state, &value| {
                *state = lean(*state, value);
                Some(*state)
            })
            .collect::<Vec<f32>>()
    };
    equals_definition("scan(lean, zeros(1))", true, &["list", "grid"], |case| running(&mut case.values.iter()));
    equals_definition("reverse |> scan(lean, zeros(1)) |> reverse", true, &["list", "tree"], |case| {
        running(&mut case.values.iter().rev()).into_iter().rev().collect()
    });
    equals_definition("window(2, lean)", true, &["list", "grid"], |case| {
        let last = case.values.len() as i32 - 1;
        let around = |at: i32| (at - 2..=at + 2).map(|other| case.values[other.clamp(0, last) as usize]).reduce(lean);
        (0..=last).filter_map(around).collect()
    });
}

#[test]
fn fold_up_goes_from_the_leaves_to_the_root() {
    fn result(case: &Case, node: usize, step: fn(f32, f32) -> f32) -> f32 {
        case.shape.children(node).into_iter().fold(case.values[node], |own, child| step(own, result(case, child, step)))
    }
    for (name, step) in [("lean", lean as fn(f32, f32) -> f32), ("add", |x, y| x + y), ("max", f32::max)] {
        let each = |case: &Case| (0..case.values.len()).map(|node| result(case, node, step)).collect();
        equals_definition(&format!("fold_up({name})"), true, &["tree"], each);
    }
    equals_definition("fold_up(lean) |> root", false, &["tree"], |case| vec![result(case, case.shape.root(), lean)]);
}

#[test]
fn aggregate_reduces_a_message_from_each_neighbour_into_the_own_value() {
    let reduced = |case: &Case, reduce: fn(f32, f32) -> f32, weight: &dyn Fn(usize) -> f32| {
        let at = |own: usize| {
            let messages = case
                .shape
                .neighbours(own)
                .into_iter()
                .map(|(other, edge)| lean(case.values[other], case.values[own] * weight(edge)));
            messages.fold(case.values[own], reduce)
        };
        (0..case.values.len()).map(at).collect()
    };
    equals_definition("aggregate(min, lean)", true, &Shape::KINDS, |case| reduced(case, f32::min, &|_| 1.0));
    equals_definition("aggregate_edges(add, weigh)", true, &["graph", "undirected"], |case| {
        reduced(case, |x, y| x + y, &|edge| case.edges[edge])
    });
}

#[test]
fn attention_and_branches_weigh_by_a_probability() {
    let positive = |value: f32| 1.0 / (1.0 + (-3.0 * value).exp());
    equals_definition("attend(positive)", false, &["list", "graph"], |case| {
        let total = case.values.iter().map(|&value| positive(value)).sum::<f32>().max(1e-9);
        vec![case.values.iter().map(|&value| positive(value) * value / total).sum()]
    });
    equals_definition("map(if(positive, square, square |> square))", true, &["list"], |case| {
        case.values.iter().map(|&x| positive(x) * x.powi(2) + (1.0 - positive(x)) * x.powi(4)).collect()
    });
}

#[test]
fn pairs_are_made_and_taken_apart() {
    equals_definition("both(mean, fold(max, zeros(1))) |> merge(lean)", false, &["list", "graph"], |case| {
        let mean = case.values.iter().sum::<f32>() / case.values.len().max(1) as f32;
        vec![lean(mean, case.values.iter().copied().fold(0.0, f32::max))]
    });
    equals_definition(
        "zip(reverse, map(square)) |> map(both(second, first) |> merge(lean))",
        true,
        &["list"],
        |case| {
            case.values.iter().zip(case.values.iter().rev()).map(|(own, mirrored)| lean(own * own, *mirrored)).collect()
        },
    );
}

#[test]
fn any_structure_may_hold_another() {
    let arrays = arrays_of(&[2, 1, 2].map(Shape::List), NdArray::vector(vec![1.0f32, 2.0, 4.0, 8.0, 16.0]))
        .with("outer_offsets", NdArray::vector(vec![0i64, 3]))
        .with("outer_parents", NdArray::vector(vec![2i64, -1, 1]));
    let tree_of_lists = unlabelled(arrays);
    let module = untrained("map(fold(add, zeros(1))) |> fold_up(add)", &tree_of_lists, "tree<real>", &registry());
    assert_eq!(in_every_runtime(&module, &[tree_of_lists])[0], [3.0, 31.0, 27.0]);
}

fn dijkstra(shape: &Shape, cost: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    let (mut distances, mut frontier) = (vec![1000.0; shape.size()], BinaryHeap::from([(0i64, shape.root())]));
    while let Some((negated, node)) = frontier.pop() {
        if distances[node] == 1000.0 {
            distances[node] = -negated as f32;
            for next in 0..shape.size() {
                let edges = shape.neighbours(next).into_iter().filter(|&(from, _)| from == node);
                frontier.extend(edges.map(|(_, edge)| (negated - cost(next, edge) as i64, next)));
            }
        }
    }
    distances
}

#[test]
fn a_relaxation_under_repeat_and_conv_equals_dijkstra() {
    let on_nodes = |case: &Case| dijkstra(&case.shape, |node, _| case.values[node]);
    equals_definition("from_root(1000, repeat(size, conv(relax)))", true, &["grid", "graph", "undirected"], on_nodes);
    let on_edges = |case: &Case| dijkstra(&case.shape, |_, edge| case.edges[edge]);
    equals_definition(
        "from_root(1000, repeat(size, conv_edges(relax_edge)))",
        true,
        &["graph", "undirected"],
        on_edges,
    );
}

#[test]
fn propagate_with_min_and_add_equals_dijkstra() {
    let capped = |program: &str| format!("{program} |> map({{x -> min(x, 1000)}})");
    let on_nodes = |case: &Case| dijkstra(&case.shape, |node, _| case.values[node]);
    equals_definition(&capped("propagate(min, add, 0)"), true, &["grid", "graph", "undirected"], on_nodes);
    let on_both = |case: &Case| dijkstra(&case.shape, |node, edge| case.values[node] + 2.0 * case.edges[edge]);
    equals_definition(
        &capped("propagate_edges(min, {s, x, e -> s + x + 2 * e}, 0)"),
        true,
        &["graph", "undirected"],
        on_both,
    );
}

#[test]
fn fold_down_starts_from_the_root() {
    fn descend(case: &Case, node: usize, result: f32, results: &mut [f32]) {
        results[node] = result;
        case.shape
            .children(node)
            .into_iter()
            .for_each(|child| descend(case, child, lean(result, case.values[child]), results));
    }
    equals_definition("fold_down(lean)", true, &["tree"], |case| {
        let mut results = case.values.clone();
        if !results.is_empty() {
            descend(case, case.shape.root(), case.values[case.shape.root()], &mut results);
        }
        results
    });
}

#[test]
fn an_element_may_see_those_beside_it_and_the_whole() {
    let program = "zip(zip(previous, next), everywhere(fold(add, 0))) |> map({a, b, c -> a - 2 * b + c})";
    equals_definition(program, true, &["list", "grid"], |case| {
        let (values, total) = (&case.values, case.values.iter().sum::<f32>());
        (0..values.len())
            .map(|at| values[at.saturating_sub(1)] - 2.0 * values[(at + 1).min(values.len() - 1)] + total)
            .collect()
    });
}

#[test]
fn nested_lists_are_folded_inside_and_then_outside() {
    let values = numbers(9, &mut random(0));
    let arrays = arrays_of(&[2, 0, 3, 4].map(Shape::List), NdArray::vector(values.clone()))
        .with("outer_offsets", NdArray::vector(vec![0i64, 3, 3, 4]));
    let nested = unlabelled(arrays);
    let module = untrained("map(fold(lean, zeros(1))) |> fold(lean, zeros(1))", &nested, "real", &registry());
    let fold = |values: &[f32]| values.iter().copied().fold(0.0, lean);
    let expected = [fold(&[fold(&values[..2]), 0.0, fold(&values[2..5])]), 0.0, fold(&[fold(&values[5..])])];
    assert_close(&in_every_runtime(&module, &[nested])[0], &expected, "nested folds");
}
