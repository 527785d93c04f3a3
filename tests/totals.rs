//! Each way in which an exported model reduces wide rows gives what a plain loop does.

use houdini::{
    data::{Examples, NdArray},
    onnx::Export,
    run::Runtime,
};

use crate::support::{
    Shape, arrays_of, assert_close, in_every_runtime, numbers, random, registry, unlabelled, untrained,
};

const WIDTH: usize = 8;
/// Alone, alike in size, too unlike to be padded, and enough for several batches.
const SIZES: [&[usize]; 7] = [&[0], &[1], &[300], &[0, 0], &[4, 0, 5, 3], &[1, 0, 40, 1, 2, 1], &[700; 9]];

type Combine = fn(f32, f32) -> f32;
const REDUCTIONS: [(&str, Combine); 3] = [("add", |x, y| x + y), ("min", f32::min), ("max", f32::max)];

fn rows(count: usize) -> Vec<f32> {
    numbers(count * WIDTH, &mut random(0))
}

fn examples(shapes: &[Shape]) -> Examples {
    let count = shapes.iter().map(Shape::size).sum();
    unlabelled(arrays_of(shapes, NdArray::new(&[count, WIDTH], rows(count))))
}

/// For each structure and column, the fold from 0 over the elements that `read` lists.
fn totals(shapes: &[Shape], combine: Combine, read: impl Fn(&Shape) -> Vec<usize>) -> Vec<f32> {
    let (rows, mut first, mut totals) = (rows(shapes.iter().map(Shape::size).sum()), 0, Vec::new());
    for shape in shapes {
        let column =
            |column: usize| read(shape).iter().map(|at| rows[(first + at) * WIDTH + column]).fold(0.0, combine);
        totals.extend((0..WIDTH).map(column));
        first += shape.size();
    }
    totals
}

fn assert_totals(program: &str, sets: &[Vec<Shape>], combine: Combine, read: impl Fn(&Shape) -> Vec<usize>) {
    let examples: Vec<Examples> = sets.iter().map(|shapes| examples(shapes)).collect();
    let answers = in_every_runtime(&untrained(program, &examples[0], "real[8]", &registry()), &examples);
    for (shapes, answers) in sets.iter().zip(answers) {
        assert_close(&answers, &totals(shapes, combine, &read), program);
    }
}

fn graph(nodes: usize) -> Shape {
    Shape::Graph { nodes, edges: (1..nodes).map(|to| (to * 7 % nodes, to)).collect(), root: 0, undirected: false }
}

/// Each node once, and again for each edge that leaves it.
fn nodes_and_senders(shape: &Shape) -> Vec<usize> {
    let Shape::Graph { nodes, edges, .. } = shape else { unreachable!("only graphs have edges") };
    (0..*nodes).chain(edges.iter().map(|&(sender, _)| sender)).collect()
}

#[test]
fn lists_of_any_lengths_are_reduced() {
    let sets = SIZES.map(|sizes| sizes.iter().copied().map(Shape::List).collect());
    for (name, combine) in REDUCTIONS {
        assert_totals(&format!("fold({name}, zeros(8))"), &sets, combine, |shape| (0..shape.size()).collect());
    }
}

#[test]
fn totals_of_totals_over_edges_are_reduced() {
    let sets = SIZES.map(|sizes| sizes.iter().map(|&size| graph(size.max(1))).collect());
    for (name, combine) in REDUCTIONS {
        assert_totals(&format!("conv({name}) |> fold({name}, zeros(8))"), &sets, combine, nodes_and_senders);
    }
}

#[test]
fn a_program_may_have_several_totals() {
    let sets = SIZES.map(|sizes| sizes.iter().copied().map(Shape::List).collect());
    let program = "everywhere(fold(max, zeros(8))) |> fold(max, zeros(8))";
    assert_totals(program, &sets, f32::max, |shape| (0..shape.size()).collect());
}

#[test]
fn the_edges_of_different_graphs_may_be_mixed() {
    let (shapes, program) = ([graph(3), graph(3)], "conv(add) |> fold(add, zeros(8))");
    let module = untrained(program, &examples(&shapes), "real[8]", &registry());
    let file = Export::new(&module, program, &registry()).write().unwrap();
    for runtime in [Runtime::Ort, Runtime::Tract] {
        let found = runtime.load(program, &file).unwrap().run(vec![
            ("items", NdArray::new(&[6, WIDTH], rows(6))),
            ("edges", NdArray::new(&[4, 2], vec![4i64, 4, 1, 1, 5, 5, 2, 2])),
            ("lengths", NdArray::vector(vec![3i64, 3])),
        ]);
        assert_close(&found.unwrap()[0], &totals(&shapes, |x, y| x + y, nodes_and_senders), program);
    }
}

#[test]
fn one_structures_infinity_does_not_reach_another() {
    let program = "fold(add, zeros(8))";
    let module = untrained(program, &examples(&[Shape::List(1)]), "real[8]", &registry());
    let file = Export::new(&module, program, &registry()).write().unwrap();
    for runtime in [Runtime::Ort, Runtime::Tract] {
        let items = NdArray::new(&[3, WIDTH], [[f32::INFINITY; WIDTH], [1.0; WIDTH], [2.0; WIDTH]].concat());
        let inputs = vec![("items", items), ("lengths", NdArray::vector(vec![1i64, 2]))];
        assert_eq!(runtime.load(program, &file).unwrap().run(inputs).unwrap()[0][WIDTH..], [3.0; WIDTH]);
    }
}
