//! Finding exact rules, distilling modules into them, and training by likelihood.

use houdini::{
    Houdini, Instance, Learned, Options, Rules,
    data::{Examples, Expected, Metric, Task},
    lang::Language,
    onnx::{Export, import},
};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tempfile::tempdir;

use crate::support::{
    Project, assert_mentions, learn, numbers, open, quick, random, recognising, registry, short_lengths, sketched, ty,
    unlabelled, untrained,
};

type Maker<'a> = &'a dyn Fn(usize, &mut ChaCha8Rng) -> Instance;

fn examples(make: Maker<'_>, sizes: impl Iterator<Item = usize>, output: &str, seed: u64) -> Examples {
    let mut random = random(seed);
    let instances: Vec<Instance> = sizes.map(|size| make(size, &mut random)).collect();
    Examples::of(&instances, Expected { output: Some(&ty(output)), ..Expected::LABELLED }, &registry()).unwrap()
}

/// What is learned from sizes 2 to 5, and its RMSE or share of errors at size 250.
fn learn_small(houdini: &mut Houdini, make: Maker<'_>, output: &str, options: &Options) -> (Learned, f64) {
    let learned = learn(houdini, "rule", examples(make, short_lengths(900), output, 0), options);
    let program = houdini.program("rule").unwrap();
    (learned, houdini.eval(&program, &examples(make, std::iter::repeat_n(250, 12), output, 1)).unwrap().headline())
}

#[track_caller]
fn assert_exact(make: Maker<'_>, output: &str, program: &str) {
    let (learned, error) = learn_small(&mut open(tempdir().unwrap().path()), make, output, &quick());
    assert_eq!(learned.program, program);
    assert!(error < 1e-3, "{program}: {error}");
}

fn list(values: &[f32], width: usize, target: f32) -> Instance {
    Instance::list(values.chunks(width)).labelled([target])
}

#[test]
fn a_threshold_inside_a_recurrence_is_found_to_the_digit() {
    let longest_run = |size, random: &mut ChaCha8Rng| {
        let values = numbers(size, random);
        list(&values, 1, values.split(|value| *value <= -0.23).map(<[f32]>::len).max().unwrap() as f32)
    };
    let (learned, error) = learn_small(&mut open(tempdir().unwrap().path()), &longest_run, "real", &quick());
    assert_mentions(&learned.program, &["x > -0.23", "scan("]);
    assert_eq!(error, 0.0);
}

#[test]
fn a_sparse_affine_map_is_solved_inside_a_sum() {
    let bill = |size, random: &mut ChaCha8Rng| {
        let values = numbers(6 * size, random);
        list(&values, 6, values.chunks(6).map(|x| 2.5 * x[1] - x[4] + 3.0).sum())
    };
    assert_exact(&bill, "real", "map({x -> 2.5 * x[1] - x[4] + 3}) |> fold(add, zeros(1))");
}

#[test]
fn a_formula_of_fifteen_parts_is_reached_as_a_ratio_of_two() {
    let make = |_, random: &mut ChaCha8Rng| {
        let x: Vec<f32> = numbers(4, random).iter().map(|value| value + 2.0).collect();
        Instance::item(&x).labelled([1.7 * (x[0] * x[1] + x[2]) / (x[3] * x[3] + x[0] * x[2])])
    };
    let (learned, error) = learn_small(&mut open(tempdir().unwrap().path()), &make, "real", &quick());
    assert!(error < 1e-5 && learned.top[0].size >= 15, "{}: {error}", learned.program);
}

#[test]
fn a_module_that_is_too_wide_to_list_is_trained_and_then_distilled() {
    let best_offer = |size, random: &mut ChaCha8Rng| {
        let values = numbers(6 * size, random);
        list(&values, 6, values.chunks(6).map(|x| 2.0 * x[0] - 3.0 * x[2] + 0.5 * x[4] + x[5]).fold(f32::MIN, f32::max))
    };
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    let (learned, error) = learn_small(&mut houdini, &best_offer, "real", &Options::default());
    assert_eq!(learned.program, "map({x -> 2 * x[0] - 3 * x[2] + 0.5 * x[4] + x[5]}) |> fold(max, -inf)");
    assert!(error < 1e-5 && learned.ranking.iter().any(|tried| tried.program.contains("mlp")), "{error}");
    assert_eq!(houdini.program("rule.formula").unwrap().ty, ty("real[6] -> real"));
}

#[test]
fn a_module_stays_where_the_truth_is_no_short_formula() {
    let ripple = |_, random: &mut ChaCha8Rng| {
        let x = numbers(3, random);
        Instance::item(&x[..2]).labelled([(3.0 * x[0] + x[1]).sin() * (2.0 * x[1] - 0.4).cos() + 0.1 * x[2]])
    };
    let [with, without] = [Rules::Compete, Rules::Never].map(|rules| {
        learn_small(&mut open(tempdir().unwrap().path()), &ripple, "real", &Options { rules, ..Options::default() }).0
    });
    assert!(with.program.contains("mlp") && !with.program.contains('{'), "{}", with.program);
    assert!(with.validation.headline() <= 1.02 * without.validation.headline(), "{with:?} {without:?}");
}

/// A path with a cost on each node, numbered backwards, and some short cuts.
fn road(size: usize, random: &mut ChaCha8Rng) -> Instance {
    let costs: Vec<f32> = (0..size).map(|_| random.random_range(1..10) as f32).collect();
    let mut edges: Vec<[usize; 2]> = (1..size).map(|node| [node, node - 1]).collect();
    edges.extend((2..size).filter(|_| random.random_bool(0.5)).map(|node| [node, node - 2]));
    let mut distances = vec![0.0f32; size];
    for node in (0..size - 1).rev() {
        let sources = edges.iter().filter(|[_, to]| *to == node);
        distances[node] = costs[node] + sources.map(|[from, _]| distances[*from]).fold(f32::MAX, f32::min);
    }
    Instance::graph(costs.chunks(1), edges).with_root(size - 1).labelled_each(distances.chunks(1))
}

#[test]
fn shortest_paths_come_out_as_bellman_ford() {
    assert_exact(&road, "graph<real>", "propagate(min, add, zeros(1))");
}

#[test]
fn the_holes_of_propagate_are_filled_and_a_gradient_passes_through_it() {
    let (learned, error) = learn_small(
        &mut open(tempdir().unwrap().path()),
        &road,
        "graph<real>",
        &sketched("map({x -> ~0.6 * x}) |> propagate(?, add, ?)"),
    );
    assert_eq!((learned.program.as_str(), error), ("map({x -> x}) |> propagate(min, add, zeros(1))", 0.0));
}

#[test]
fn a_learned_counter_is_distilled_into_addition() {
    let total = |size, random: &mut ChaCha8Rng| {
        let values: Vec<f32> = numbers(size, random).iter().map(|value| value.abs()).collect();
        list(&values, 1, values.iter().sum())
    };
    let (folder, paper) =
        (tempdir().unwrap(), Options { language: Language::Paper, ..sketched("fold(mlp, zeros(1))") });
    let mut houdini = open(folder.path());
    let (_, drift) = learn_small(&mut houdini, &total, "real", &paper);
    let task = Task::new("exact", examples(&total, short_lengths(900), "real", 0), None, None).unwrap();
    let distilled = houdini.distil("rule", &task, &Options::default(), &|_| ()).unwrap();
    assert_eq!(distilled.learned.program, "fold({s, x -> s + x}, zeros(1))");
    assert!(drift > 0.01 && distilled.learned.validation.headline() < 1e-6, "{drift}");
}

/// Each item is one of four patterns under noise, and stands for 0 to 3. Only their sum is given.
fn patterns(size: usize, random: &mut ChaCha8Rng) -> Instance {
    let values: Vec<usize> = (0..2 * size).map(|_| random.random_range(0..4)).collect();
    let item = |value: &usize| -> Vec<f32> {
        let pattern = numbers(70, &mut crate::support::random(*value as u64));
        pattern.iter().zip(numbers(70, random)).map(|(own, noise)| own + 1.5 * noise).collect()
    };
    Instance::list(values.iter().map(item).collect::<Vec<_>>()).labelled([values.iter().sum::<usize>() as f32])
}

#[test]
fn classes_are_learned_from_their_sums_by_likelihood() {
    let mut houdini = open(tempdir().unwrap().path());
    let long = examples(&patterns, std::iter::repeat_n(25, 40), "real", 1);
    let task = Task::new("sums", examples(&patterns, short_lengths(900), "real", 0), None, Some(long)).unwrap();
    let learned = houdini.fit(&task.judged_by(Metric::Error).unwrap(), &quick(), &|_| ()).unwrap().learned;
    assert_eq!(learned.program, "map(mlp<class[4]> |> likeliest) |> fold(add, zeros(1))");
    assert!(learned.test.unwrap().error.unwrap() <= 0.1, "{:?}", learned.test);
}

#[test]
fn formulas_use_the_names_of_columns_and_any_onnx_model_can_teach_one() {
    let (project, mut random) = (Project::new(), random(0));
    let rows: Vec<Vec<f32>> = (0..400).map(|_| numbers(3, &mut random)).collect();
    let table = |header: &str, line: &dyn Fn(&[f32]) -> String| {
        rows.iter().fold(header.to_owned(), |text, x| text + &line(x) + "\n")
    };
    project.write("bare.csv", table("mass,top speed,age\n", &|x| format!("{},{},{}", x[0], x[1], x[2])));
    project.write(
        "cars.csv",
        table("mass,top speed,age,y\n", &|x| format!("{},{},{},{}", x[0], x[1], x[2], 3.0 * x[0] * x[1])),
    );
    project.write("cars.toml", "name = \"cars\"\ntrain = \"cars.csv\"\ncolumns.target = \"y\"");
    let (program, momentum) =
        (|line: &str| project.json(line)["tasks"][0]["program"].clone(), r#"{x -> 3 * x.mass * x."top speed"}"#);
    assert_eq!(program("learn cars.toml --no-baseline"), momentum);
    assert_eq!(program("learn cars.toml --no-baseline --sketch mlp"), "mlp<real>");
    assert_eq!(program("distil cars"), momentum);
    assert_mentions(project.text("distil cars_distilled cars.csv --name again"), &["nothing was stored"]);
    project.text("export cars_distilled --out exported.onnx");
    assert_eq!(program("distil exported.onnx bare.csv"), momentum);

    // Importing a file leaves the bare network, with none of what houdini says of its own models.
    let rows = unlabelled(recognising(1, |_| true, 0));
    let theirs = untrained("{x -> [4 * x[1], 2 * x[2] - 1.5 * x[0]]}", &rows, "real[2]", &registry());
    project.write("theirs.onnx", Export::new(&theirs, "", &registry()).write().unwrap());
    project.write("theirs.onnx", import(&project.path("theirs.onnx"), &Default::default()).unwrap().model);
    assert_eq!(program("distil theirs.onnx bare.csv"), r#"{x -> [4 * x."top speed", 2 * x.age - 1.5 * x.mass]}"#);
    project.assert_refuses("distil theirs.onnx", &["name some data"]);
    project.assert_refuses("distil theirs.onnx cars.csv", &["cars.csv"]);
    project.assert_refuses("distil cars --name cars", &["another name"]);
}
