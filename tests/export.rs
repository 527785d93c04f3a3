//! Exporting with each option, the runtime's Rust API, and imported encoders.

use std::{fs, path::Path};

use houdini::{
    ExportOptions, FixedSizes, Houdini, Options,
    data::{Arrays, Dataset, Examples, Expected, Instance, NdArray, Task},
    lang::{Adt, Grouping, Plain, View, ir::Op},
    onnx::{Export, Preparation},
    run::{Model, Runtime},
};
use tempfile::{TempDir, tempdir};

use crate::support::{
    Project, Shape, arrays_of, assert_close, assert_mentions, counting, labelled, learn, numbers, open, random,
    recognising, registry, short_lengths, sketched, ty, unlabelled, untrained,
};

const POSITIVE: fn(&[f32]) -> bool = |point| point[0] > 0.0;

/// A library with the task `t`, barely trained on random structures of a kind.
fn trained(kind: &str, sketch: &str) -> (TempDir, Houdini, Examples) {
    let (folder, mut random) = (tempdir().unwrap(), random(0));
    let shapes: Vec<Shape> = (0..12).map(|_| Shape::random(kind, &mut random)).collect();
    let positions = shapes.iter().map(Shape::size).sum();
    let arrays = arrays_of(&shapes, NdArray::new(&[positions, 2], numbers(2 * positions, &mut random)));
    let examples = labelled(arrays.with("target", NdArray::vector(numbers(12, &mut random))), "real");
    let mut houdini = open(folder.path());
    learn(&mut houdini, "t", examples.clone(), &Options { steps: Some(20), ..sketched(sketch) });
    (folder, houdini, examples)
}

fn mentions(file: &[u8], text: &str) -> bool {
    file.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn a_model_takes_only_the_plain_inputs_that_its_program_needs() {
    for (kind, program, output, inputs) in [
        ("list", "map(mlp)", "list<real>", "items"),
        ("list", "reverse |> window(1, mlp<real>) |> lstm", "real", "items lengths"),
        ("grid", "conv(mlp<real>) |> mean", "real", "items shape"),
        ("graph", "aggregate(add, mlp)", "graph<real>", "items edges"),
        ("graph", "from_root(9, repeat(size, conv(mlp)))", "graph<real>", "items edges lengths roots"),
        ("tree", "fold_up(mlp)", "tree<real>", "items parents"),
    ] {
        let shape = Shape::random(kind, &mut random(3));
        let examples = unlabelled(arrays_of(std::slice::from_ref(&shape), NdArray::vector(vec![0.5f32; shape.size()])));
        let file =
            Export::new(&untrained(program, &examples, output, &registry()), program, &registry()).write().unwrap();
        let card = houdini::card::Card::read(&file).unwrap();
        assert_eq!(
            card.inputs.iter().map(|input| input.name.as_str()).collect::<Vec<_>>().join(" "),
            inputs,
            "{program}"
        );
        assert!(card.inputs.iter().all(|input| input.holds.contains("]: ")), "{:?}", card.inputs);
    }
}

#[test]
fn edges_may_come_in_any_order_and_bad_lengths_and_edges_fail_by_name() {
    let (_folder, mut houdini, _) = trained("graph", "conv(mlp<real>) |> mean");
    let file = houdini.to_onnx("t", &ExportOptions::default()).unwrap().file;
    for runtime in [Runtime::Ort, Runtime::Tract] {
        let engine = runtime.load("t", &file).unwrap();
        let run = |edges: [i64; 6], length: i64| {
            let items = NdArray::new(&[3, 2], numbers(6, &mut random(0)));
            engine.run(vec![
                ("items", items),
                ("edges", NdArray::new(&[3, 2], edges.to_vec())),
                ("lengths", NdArray::vector(vec![length])),
            ])
        };
        assert_eq!(run([0, 2, 1, 2, 2, 0], 3), run([2, 0, 1, 2, 0, 2], 3));
        assert_mentions(run([1, 2, 1, 3, 2, 1], 3).unwrap_err(), &["second_column_of_edges", "counted_from_0"]);
        assert_mentions(run([0, 2, -1, 2, 2, 0], 3).unwrap_err(), &["first_column_of_edges"]);
        if runtime == Runtime::Ort {
            assert_mentions(run([0; 6], 2).unwrap_err(), &["sizes_must_add_up"]);
        }
    }
}

#[test]
fn a_parent_outside_the_batch_fails_by_name() {
    let (_folder, mut houdini, _) = trained("tree", "fold_up(mlp) |> root |> mlp");
    let file = houdini.to_onnx("t", &ExportOptions::default()).unwrap().file;
    for (runtime, parent) in [(Runtime::Ort, 2i64), (Runtime::Ort, -2), (Runtime::Tract, 2), (Runtime::Tract, -2)] {
        let refusal = runtime.load("t", &file).unwrap().run(vec![
            ("items", NdArray::new(&[2, 2], vec![0.5f32; 4])),
            ("lengths", NdArray::vector(vec![2i64])),
            ("parents", NdArray::vector(vec![-1, parent])),
        ]);
        assert_mentions(refusal.unwrap_err(), &["parents_must_hold_rows"]);
    }
}

#[test]
fn the_runtime_takes_lists_graphs_and_trees_from_several_threads() {
    let nodes = [[0.5, -1.0], [0.25, 0.0], [1.0, 1.0]];
    let graph = Shape::Graph { nodes: 3, edges: vec![(0, 1), (2, 1)], root: 0, undirected: false };
    for (kind, sketch, instance, shape) in [
        ("list", "lstm", Instance::list(nodes), Shape::List(3)),
        ("graph", "aggregate(add, mlp<real>) |> mean", Instance::graph(nodes, [[0, 1], [2, 1]]), graph),
        (
            "tree",
            "fold_up(mlp) |> root |> mlp",
            Instance::tree(nodes, [Some(2), Some(0), None]),
            Shape::Tree(vec![Some(2), Some(0), None]),
        ),
    ] {
        let (_folder, mut houdini, _) = trained(kind, sketch);
        let twice = unlabelled(arrays_of(&[shape.clone(), shape], NdArray::new(&[6, 2], nodes.concat().repeat(2))));
        let expected = houdini.predict(&houdini.program("t").unwrap(), &twice).unwrap().values;
        let file = houdini.to_onnx("t", &ExportOptions::default()).unwrap().file;
        for runtime in [Runtime::Ort, Runtime::Tract] {
            let model = Model::from_bytes("t.onnx", &file, runtime).unwrap();
            let run =
                || assert_close(&model.run(&[instance.clone(), instance.clone()]).unwrap().values, &expected, sketch);
            std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(run))));
            assert_mentions(model.run(&[Instance::item([1.0, 2.0])]).unwrap_err(), &["no `offsets`", kind]);
            assert_mentions(model.run(&[Instance::list([[1.0; 5]])]).unwrap_err(), &["real[5]", "real[2] is needed"]);
            assert_mentions(
                model.run(&[Instance::graph(nodes, [[0, 3]])]).unwrap_err(),
                &["example 0", "no element 3"],
            );
        }
    }
}

#[test]
fn fixed_sizes_leave_no_scan_and_refuse_other_structures() {
    for (kind, sketch) in [
        ("list", "scan(mlp, zeros(1)) |> lstm"),
        ("grid", "repeat(size, conv(mlp)) |> gru"),
        ("tree", "fold_up(mlp) |> root |> mlp"),
    ] {
        let (_folder, mut houdini, examples) = trained(kind, sketch);
        let like = examples.select(&[1, 1, 1]);
        let sizes = match kind {
            "list" => FixedSizes::Lists { examples: 2, length: like.data().items_of(1).len() },
            _ => FixedSizes::Like(2, like.clone()),
        };
        assert!(mentions(&houdini.to_onnx("t", &ExportOptions::default()).unwrap().file, "num_scan_inputs"));
        let exported = houdini.to_onnx("t", &ExportOptions { fixed: Some(sizes), ..Default::default() }).unwrap();
        assert!(!mentions(&exported.file, "num_scan_inputs") && exported.card.inputs.len() == 1, "{sketch}");
        let model = Model::from_bytes("t", &exported.file, Runtime::Tract).unwrap();
        assert_close(
            &model.predict(&like).unwrap().values,
            &houdini.predict(&houdini.program("t").unwrap(), &like).unwrap().values,
            sketch,
        );
        assert_mentions(model.predict(&examples).unwrap_err(), &["exported for one structure"]);
    }
}

#[test]
fn the_elements_add_up_to_the_count_and_int8_is_smaller_and_scored() {
    let project = Project::new();
    counting(short_lengths(200), POSITIVE, 0).write(&project.path("lists.npz")).unwrap();
    project.write("t.toml", "name = 't'\noutput = 'real'\ntrain = 'lists.npz'\nsettings.mlp.hidden = 1000");
    let learned = project.json("learn t.toml --steps 100 --sketch map(mlp<bool>)|>fold(add,zeros(1))");
    let full = project.json("export t --out full.onnx --elements");
    let (model, lists) =
        (Model::open(project.path("full.onnx"), Runtime::Ort).unwrap(), unlabelled(counting([4, 0, 9], POSITIVE, 1)));
    let sums: Vec<f32> = model.elements(&lists).unwrap().each().map(|scores| scores.iter().sum()).collect();
    assert_close(&sums, &model.predict(&lists).unwrap().values, "the sums of the elements");
    assert_eq!(full["card"]["elements"], "list<bool>");

    let small = project.json("export t --out small.onnx --int8");
    let [before, after] = [0, 1].map(|at| small["int8"][at]["rmse"].as_f64().unwrap());
    assert!(small["bytes"].as_f64() < full["bytes"].as_f64().map(|bytes| 0.8 * bytes), "{small}");
    assert!(
        before != after
            && (before - after).abs() < 0.02
            && before <= learned["tasks"][0]["validation"]["rmse"].as_f64().unwrap()
    );
    fs::remove_file(project.path("t.toml")).unwrap();
    project.assert_refuses("export t --out other.onnx --int8", &["--data"]);
    project.assert_refuses("export t.mlp --out other.onnx --elements", &["no part of it"]);
}

#[test]
fn nothing_is_written_if_the_runtimes_disagree() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    let backwards =
        Adt::new("backwards", "").view("order", Grouping::PerStructure, |it| Ok(View::group((0..it.size).rev())));
    houdini.registry_mut().add(backwards.plain("order", Plain::Stored).into()).unwrap();
    let (input, output) = (ty("backwards<real[3]>"), ty("real"));
    let expected = Expected { input: Some(&input), output: Some(&output), labelled: true };
    let lists =
        Dataset::from_arrays("lists", counting(short_lengths(20), POSITIVE, 0), expected, houdini.registry()).unwrap();
    learn(&mut houdini, "t", lists.into(), &Options { steps: Some(20), ..sketched("lstm") });
    let path = folder.path().join("t.onnx");
    assert_mentions(
        houdini.export("t", &path, &ExportOptions::default()).unwrap_err(),
        &["ort does not agree", "nothing was written"],
    );
    assert!(!path.exists());
}

#[test]
fn simplifying_folds_scales_into_layers_and_drops_what_changes_nothing() {
    let lists = unlabelled(counting([2], POSITIVE, 0));
    let graph = untrained("map(mlp<real>) |> fold(add, zeros(1))", &lists, "real", &registry()).graph;
    let count = |graph: &houdini::lang::ir::Graph| {
        graph.nodes().iter().filter(|node| matches!(node.op, Op::Calibrate(_) | Op::Expand | Op::Binary(_))).count()
    };
    assert_eq!((count(&graph), count(&graph.simplified().unwrap())), (4, 0));
}

fn images(count: usize, shape: [usize; 3], seed: u64) -> Arrays {
    let mut arrays = recognising(count, POSITIVE, seed);
    let signs: Vec<f32> = arrays.take("items").unwrap().floats("items").unwrap().into_iter().step_by(3).collect();
    let size: usize = shape.iter().product();
    let pixels = numbers(count * size, &mut random(seed)).into_iter().enumerate();
    let pixels = pixels.map(|(at, noise)| (128.0 + 20.0 * noise + 60.0 * signs[at / size].signum()) as u8);
    arrays.with("items", NdArray::new(&[&[count], &shape[..]].concat(), pixels.collect()))
}

#[test]
fn an_imported_encoder_is_adapted_searched_kept_once_and_inlined() {
    let folder = tempdir().unwrap();
    let network = untrained("cnn", &unlabelled(images(1, [3, 12, 12], 0)), "real[5]", &registry());
    let file = folder.path().join("network.onnx");
    fs::write(&file, Export::new(&network, "", &registry()).write().unwrap()).unwrap();
    let mut houdini = open(&folder.path().join("library"));
    let raw = Preparation { scale: Some(1.0), mean: Some(vec![0.0]), std: Some(vec![1.0]), ..Preparation::default() };
    let (module, _) = houdini.import("eye", &file, &raw).unwrap();
    let colour = unlabelled(images(3, [3, 12, 12], 1));
    assert_close(
        &houdini.predict(&module, &colour).unwrap().values,
        &houdini.predict(&network, &colour).unwrap().values,
        "the encoder",
    );
    assert_mentions(
        houdini.import("eye", Path::new("Cargo.toml"), &raw).unwrap_err(),
        &["Cargo.toml", "not a whole ONNX file"],
    );

    fs::remove_file(&file).unwrap();
    let mut houdini = open(&folder.path().join("library"));
    let grey = labelled(images(60, [1, 24, 30], 2), "bool");
    let task = Task::new("bright", grey.clone(), None, None).unwrap();
    let learned = houdini.learn(&task, &Options { steps: Some(100), ..Options::default() }, &|_| ()).unwrap();
    assert_eq!((learned.reused, learned.validation.error), (vec!["eye".into()], Some(0.0)));
    let copies = folder
        .path()
        .join("library/objects")
        .read_dir()
        .unwrap()
        .filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "onnx");
    assert_eq!(copies.count(), 1);
    let exported = open(&folder.path().join("library"))
        .to_onnx("bright", &ExportOptions { data: Some(grey), ..Default::default() })
        .unwrap();
    assert!(exported.checked > 60);
    learn(
        &mut houdini,
        "count",
        labelled(
            images(8, [1, 24, 30], 3).with("offsets", NdArray::vector(vec![0i64, 1, 1, 2, 3, 4, 5, 6, 8])),
            "real",
        ),
        &sketched("map(lib.bright) |> fold(add, ?)"),
    );
    houdini.to_onnx("count", &ExportOptions::default()).unwrap();
}

#[test]
fn the_guide_shows_each_example_as_it_is_and_in_under_25_lines() {
    let read = |file: &str| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
    for kind in ["list", "graph"] {
        for file in ["export/run/examples/run_#.rs", "examples/deploy/run_#.py", "examples/deploy/run_#.mjs"] {
            let code = read(&file.replace('#', kind));
            assert!(read("docs/deploy.md").contains(&code) && code.lines().count() < 25, "{file} for a {kind}");
        }
    }
}
