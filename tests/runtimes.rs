//! Neural programs give the same answers in libtorch, ort and tract.

use houdini::{
    card::{Card, FORMAT},
    conformance::try_random_programs,
    data::{Examples, NdArray},
    lang::{Context, Operator, Registry, Value},
    onnx::Export,
    run::{Model, Runtime},
};

use crate::support::{
    Shape, arrays_of, assert_close, assert_mentions, in_every_runtime, numbers, open, random, registry, unlabelled,
    untrained,
};

fn structures(shapes: &[Shape], item: &[usize]) -> Examples {
    let shape = [&[shapes.iter().map(Shape::size).sum()], item].concat();
    unlabelled(arrays_of(shapes, NdArray::new(&shape, numbers(shape.iter().product(), &mut random(0)))))
}

fn agree_on_lists(programs: &[(&str, &str)], item: &[usize]) {
    let lengths: [&[usize]; 5] = [&[0], &[1], &[1000], &[0, 0], &[3, 0, 1, 40]];
    let sets = lengths.map(|lengths| structures(&lengths.iter().copied().map(Shape::List).collect::<Vec<_>>(), item));
    for (program, output) in programs {
        let answers = in_every_runtime(&untrained(program, &sets[0], output, &registry()), &sets);
        assert!(answers[4].iter().any(|value| *value != answers[4][0]), "{program} ignores its input");
    }
}

#[test]
fn programs_on_images_agree_at_lengths_0_1_and_1000() {
    agree_on_lists(
        &[("map(cnn<bool>) |> fold(add, zeros(1))", "real"), ("map(cnn<bool>) |> fold(mlp, zeros(1))", "real")],
        &[16, 16],
    );
    agree_on_lists(&[("map(cnn)", "list<class[3]>")], &[3, 7, 9]);
}

#[test]
fn programs_on_features_agree_at_lengths_0_1_and_1000() {
    let programs = [
        ("fold(add, zeros(3)) |> mlp", "class[4]"),
        ("map(mlp<real[2]>) |> fold(mlp, zeros(5)) |> mlp", "bool[2]"),
        ("lstm", "real[2]"),
        ("lstm", "list<bool>"),
        ("conv(mlp)", "list<real>"),
        ("repeat(2, conv(mlp)) |> map(mlp)", "list<real[2,2]>"),
    ];
    agree_on_lists(&programs, &[3]);
}

#[test]
fn a_learned_step_in_nested_loops_agrees_on_lone_nodes_loops_and_hubs() {
    let graph = |nodes, edges: Vec<(usize, usize)>| Shape::Graph { nodes, edges, root: 0, undirected: false };
    let (lone, looped, hub) =
        (graph(1, vec![]), graph(3, vec![(1, 1)]), graph(12, (1..12).map(|leaf| (leaf, 0)).collect()));
    let sets = [&[lone.clone()][..], std::slice::from_ref(&looped), &[hub, lone, looped.clone()]].map(|shapes| {
        unlabelled(arrays_of(shapes, NdArray::vector(vec![0.5f32; shapes.iter().map(Shape::size).sum()])))
    });
    let answers = in_every_runtime(
        &untrained("from_root(2, repeat(size, conv(mlp)))", &sets[0], "graph<real>", &registry()),
        &sets,
    );
    assert_close(&answers[2][12..], &answers[..2].concat(), "graphs in a batch and alone");
}

#[test]
fn a_graph_without_the_root_or_with_too_large_a_hub_is_refused() {
    let star =
        |nodes| [Shape::Graph { nodes, edges: (1..nodes).map(|leaf| (leaf, 0)).collect(), root: 0, undirected: false }];
    let program = untrained("from_root(9, conv(mlp))", &structures(&star(3), &[1]), "graph<real>", &registry());
    let refusal = |examples| open("no such library".as_ref()).predict(&program, &examples).unwrap_err();
    let mut rootless = arrays_of(&star(3), NdArray::vector(vec![1.0f32; 3]));
    rootless.take("roots").unwrap();
    assert_mentions(refusal(unlabelled(rootless)), &["no `roots`"]);
    assert_mentions(refusal(structures(&star(20_000), &[1])), &["up to 19999", "reduction"]);
}

#[test]
fn a_cnn_runs_on_large_and_oblong_images() {
    let images = unlabelled(
        houdini::data::Arrays::default().with("items", NdArray::new(&[2, 3, 100, 60], numbers(36_000, &mut random(0)))),
    );
    let module = untrained("cnn", &images, "bool", &registry());
    assert_eq!(in_every_runtime(&module, &[images])[0].len(), 2);
}

#[test]
fn a_model_that_is_cut_short_foreign_or_newer_is_refused() {
    let lists = structures(&[Shape::List(2)], &[1]);
    let file = Export::new(&untrained("fold(add, zeros(1))", &lists, "real", &registry()), "the text", &registry())
        .write()
        .unwrap();
    assert_eq!(Card::read(&file).unwrap().program, "the text");
    let refusal = |file: &[u8]| Model::from_bytes("m.onnx", file, Runtime::Tract).err().unwrap();
    assert_mentions(refusal(&file[..file.len() / 2]), &["m.onnx", "not a whole ONNX file"]);
    let mut foreign = file.clone();
    foreign[file.windows(7).rposition(|window| window == b"houdini").unwrap()] = b'x';
    assert_mentions(refusal(&foreign), &["m.onnx", "not exported by houdini"]);
    let mut newer = file.clone();
    let version = format!("\"format\":{FORMAT}");
    newer[file.windows(version.len()).position(|window| window == version.as_bytes()).unwrap() + version.len() - 1] =
        b'9';
    assert_mentions(refusal(&newer), &["format 9", "upgrade"]);
}

#[test]
fn random_programs_agree_in_all_three_runtimes() {
    let tally = try_random_programs(&Registry::linked().unwrap(), 0..150);
    assert!(tally.failures.is_empty() && tally.agreed > 140 && tally.nested > 0, "{tally:#?}");
}

#[test]
fn a_repeated_program_that_ignores_its_input_agrees() {
    let grids = [structures(&[Shape::Grid(1, 3)], &[1])];
    let program = untrained("repeat(2, from_root(1, reverse))", &grids[0], "grid<real>", &registry());
    assert_eq!(in_every_runtime(&program, &grids)[0], [1.0, 1.0, 0.0]);
}

#[test]
fn sums_over_many_rows_and_very_deep_trees_agree() {
    // It is large enough for ort to share the run out among its threads, which then meet at two rows.
    let edges = (2..100_000).map(|leaf| (leaf, leaf % 2)).collect();
    let hubs = Shape::Graph { nodes: 100_000, edges, root: 0, undirected: false };
    let ones = unlabelled(arrays_of(&[hubs], NdArray::new(&[100_000, 16], vec![1.0f32; 1_600_000])));
    let sums = in_every_runtime(&untrained("conv(add)", &ones, "graph<real[16]>", &registry()), &[ones]);
    assert_eq!(sums[0][..32], [50_000.0; 32]);
    let chain = Shape::Tree((0..2_000usize).map(|node| node.checked_sub(1)).collect());
    let ones = unlabelled(arrays_of(&[chain], NdArray::vector(vec![1.0f32; 2_000])));
    assert_eq!(in_every_runtime(&untrained("fold_up(add) |> root", &ones, "real", &registry()), &[ones])[0], [2_000.0]);
}

#[test]
fn a_total_inside_a_loop_agrees() {
    let lists = [unlabelled(arrays_of(&[Shape::List(2), Shape::List(1)], NdArray::new(&[3, 3], vec![1.0f32; 9])))];
    let program = untrained("repeat(2, everywhere(fold(add, zeros(3))))", &lists[0], "list<real[3]>", &registry());
    assert_eq!(in_every_runtime(&program, &lists)[0], [4.0, 4.0, 4.0, 4.0, 4.0, 4.0, 1.0, 1.0, 1.0]);
}

#[test]
fn attention_agrees_where_no_element_is_relevant() {
    // On one side of 0 or the other, these go from relevant to far below what a plain sigmoid can tell from 0.
    let pairs = (-60..60)
        .flat_map(|step| [1.0, 1.05].map(|factor| factor * 1.1f32.powi(i32::abs(step)) * step.signum() as f32));
    let lists = [unlabelled(arrays_of(&vec![Shape::List(2); 120], NdArray::vector(pairs.collect())))];
    let means = in_every_runtime(&untrained("attend(linear<bool>)", &lists[0], "real", &registry()), &lists);
    assert!(means[0].is_sorted(), "{means:?}");
}

#[test]
fn a_shut_gate_lets_nothing_of_a_large_value_through() {
    let shut = |cx: &Context| Value::from(cx.input(0).tensor().negate().sigmoid() * cx.input(0).tensor());
    let mut registry = registry();
    registry.add(Operator::primitive("shut", "real -> real", shut).into()).unwrap();
    let lists = [unlabelled(arrays_of(&[Shape::List(2)], NdArray::vector(vec![1e6f32, 1e30])))];
    assert_eq!(in_every_runtime(&untrained("map(shut)", &lists[0], "list<real>", &registry), &lists)[0], [0.0; 2]);
}
