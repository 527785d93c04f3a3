//! Strategies, abstractions, the guide, fine-tuning and constraints.

use houdini::{
    Houdini, Learned, Options, Rules, Strategy,
    data::{Arrays, Constraints, Examples, NdArray, Task},
    lang::{Program, Registry},
    search::{Lab, Stop, abstractions, expanded},
};
use tempfile::tempdir;

use crate::support::{
    Project, assert_close, assert_mentions, in_every_runtime, labelled, learn, lowered, neural, numbers, open, random,
    sketched, ty, unlabelled,
};

type Rule = fn(&[[f32; 2]]) -> Vec<f32>;

/// Lists of 2 to 5 pairs of numbers, with the targets that `rule` gives each.
fn lists(count: usize, seed: u64, rule: Rule) -> Arrays {
    let (mut random, mut items, mut offsets, mut targets) = (random(seed), Vec::new(), vec![0i64], Vec::new());
    for length in (0..count).map(|at| 2 + at % 4) {
        let list = numbers(2 * length, &mut random);
        targets.extend(rule(list.as_chunks().0));
        items.extend(list);
        offsets.push(items.len() as i64 / 2);
    }
    Arrays::default()
        .with("items", NdArray::new(&[items.len() / 2, 2], items))
        .with("offsets", NdArray::vector(offsets))
        .with("target", NdArray::vector(targets))
}

fn points(count: usize, seed: u64, rule: impl Fn(&[f32]) -> f32) -> Examples {
    let values = numbers(2 * count, &mut random(seed));
    let targets = NdArray::vector(values.chunks(2).map(rule).collect());
    labelled(Arrays::default().with("items", NdArray::new(&[count, 2], values)).with("target", targets), "real")
}

fn highest_balance(values: impl Iterator<Item = f32>) -> Vec<f32> {
    vec![values.fold((0.0, 0.0), |(sum, most), value| (sum + value, f32::max(most, sum + value))).1]
}

fn fit(houdini: &mut Houdini, examples: Examples, constraints: Constraints, options: &Options) -> houdini::Fitted {
    let mut task = Task::new("task", examples, None, None).unwrap();
    task.constraints = constraints;
    houdini.fit(&task, options, &|_| ()).unwrap()
}

#[test]
fn every_strategy_learns_repeats_itself_and_exports() {
    let examples = labelled(lists(240, 0, |list| vec![list.iter().map(|[a, b]| a + b).sum()]), "real");
    for strategy in Strategy::all() {
        let options = Options { strategy, steps: Some(40), candidates: Some(110), target_error: Some(0.3), ..neural() };
        let run = || fit(&mut open("no such library".as_ref()), examples.clone(), Constraints::default(), &options);
        let (first, second) = (run(), run());
        assert_eq!((&first.learned.program, &first.weights), (&second.learned.program, &second.weights), "{strategy}");
        let Learned { validation, constant, .. } = &first.learned;
        assert!(validation.headline() < 0.5 * constant.headline(), "{strategy}: {:?}", first.learned);
        in_every_runtime(&first.program, std::slice::from_ref(&examples));
    }
}

#[test]
fn every_strategy_keeps_to_a_sketch() {
    let examples = labelled(lists(200, 0, |list| highest_balance(list.iter().map(|[a, _]| *a))), "real");
    for strategy in Strategy::all() {
        let options = Options { strategy, steps: Some(30), candidates: Some(30), ..sketched("map(?) |> fold(max, ?)") };
        let learned =
            fit(&mut open("no such library".as_ref()), examples.clone(), Constraints::default(), &options).learned;
        assert!(
            learned.program.starts_with("map(") && learned.program.contains(") |> fold(max, "),
            "{strategy}: {learned:?}"
        );
    }
}

#[test]
fn evolution_puts_library_modules_together_beyond_the_reach_of_listing() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    for (name, formula, rule) in [
        ("product", "{x -> x[0] * x[1]}", (|x| x[0] * x[1]) as fn(&[f32]) -> f32),
        ("gap", "{x -> x[0] - x[1]}", |x| x[0] - x[1]),
        ("larger", "{x -> max(x[0], x[1])}", |x| x[0].max(x[1])),
    ] {
        learn(&mut houdini, name, points(50, 0, rule), &sketched(formula));
    }
    let rule: Rule = |list| {
        let mean_gap = list.iter().map(|[a, b]| a - b).sum::<f32>() / list.len() as f32;
        vec![mean_gap.max(list.iter().map(|[a, b]| a * b).sum())]
    };
    let options = Options { target_error: Some(1e-4), ..neural() };
    let learned = learn(&mut houdini, "both", labelled(lists(400, 0, rule), "real"), &options);
    assert!(learned.stop == Stop::TargetReached && learned.trained == 0 && learned.top[0].size > 12, "{learned:?}");
    let metrics = houdini.eval(&houdini.program("both").unwrap(), &labelled(lists(50, 1, rule), "real")).unwrap();
    assert!(metrics.headline() < 1e-4, "{learned:?}");
}

#[test]
fn a_strategy_of_ones_own_decides_what_is_tried() {
    fn only_the_third(lab: &mut Lab<'_>) {
        let plans = lab.simplest().skip(2).take(1).collect();
        lab.enter(plans);
    }
    let strategy = Strategy { name: "third", summary: "", explore: only_the_third };
    let examples = labelled(lists(100, 0, |list| vec![list[0][0]]), "real");
    let options = Options { strategy, ..neural() };
    assert_eq!(
        fit(&mut open("no such library".as_ref()), examples, Constraints::default(), &options).learned.candidates,
        1
    );
    assert_mentions("best".parse::<Strategy>().unwrap_err(), &["auto, dpads, enumerate, evolve, near"]);
}

#[test]
fn what_programs_share_becomes_a_named_pattern_with_holes() {
    let parsed = |text: &str| text.parse::<Program>().unwrap().root;
    let programs = [
        "map(lib.a) |> scan(add, zeros(1)) |> fold(max, zeros(1))",
        "map({x -> x * x}) |> scan(add, zeros(1)) |> fold(max, zeros(1)) |> lib.b",
        "reverse |> map(lib.c) |> scan(add, zeros(1)) |> fold(max, zeros(1))",
        "map(lib.d) |> mean",
    ];
    let learned = abstractions(&programs.map(parsed));
    let described: Vec<_> = learned.iter().map(|it| (it.name.as_str(), it.body.to_string(), it.uses)).collect();
    assert_eq!(
        described,
        [("map_scan_add_fold_max", "map(?) |> scan(add, zeros(1)) |> fold(max, zeros(1))".into(), 3)]
    );
    assert_eq!(
        expanded(&parsed("map_scan_add_fold_max(mlp) |> lib.b"), &learned).unwrap().to_string(),
        "map(mlp) |> scan(add, zeros(1)) |> fold(max, zeros(1)) |> lib.b"
    );
    assert_mentions(expanded(&parsed("map_scan_add_fold_max"), &learned).unwrap_err(), &["takes 1", "not 0"]);
}

#[test]
fn abstractions_and_the_guide_each_bring_a_known_outline_forward() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    let known: [(&str, Rule); 3] = [
        ("scan(add, zeros(1)) |> fold(max, zeros(1))", |list| highest_balance(list.iter().map(|[a, _]| *a))),
        ("scan(add, zeros(1)) |> mean", |list| {
            vec![(1..).zip(list.iter().rev()).map(|(n, [a, _])| n as f32 * a).sum::<f32>() / list.len() as f32]
        }),
        ("fold(add, zeros(1))", |list| vec![list.iter().map(|[a, _]| a).sum()]),
    ];
    for (seed, (rest, rule)) in (0..).zip(known.iter().cycle().take(6)) {
        let options = sketched(&format!("map({{x -> x[0] + {seed} * 0}}) |> {rest}"));
        learn(&mut houdini, &format!("early{seed}"), labelled(lists(600, seed, *rule), "real"), &options);
    }
    let patterns = houdini.abstractions().unwrap();
    let pattern = patterns.iter().find(|it| it.body == "map(?) |> scan(add, zeros(1)) |> fold(max, zeros(1))").unwrap();
    assert_mentions(&pattern.ty, &["=>", "-> real"]);

    let examples =
        labelled(lists(600, 9, |list| highest_balance(list.iter().map(|[a, b]| (2.0 * b).tanh() - a))), "real");
    let usual =
        Options { target_error: Some(0.08), candidates: Some(60), strategy: "enumerate".parse().unwrap(), ..neural() };
    let mut trained = |options| fit(&mut houdini, examples.clone(), Constraints::default(), &options).learned;
    let (both, unguided, plain) = (
        trained(usual.clone()),
        trained(Options { ignores_guide: true, ..usual.clone() }),
        trained(Options { ignores_abstractions: true, ignores_guide: true, ..usual }),
    );
    assert_eq!(both.program, "map(mlp<real>) |> scan(add, zeros(1)) |> fold(max, zeros(1))");
    assert!(
        both.trained < unguided.trained && unguided.trained < plain.trained,
        "{:?}",
        [both.trained, unguided.trained, plain.trained]
    );
    assert_eq!(trained(sketched("map_scan_add_fold_max(mlp<real>)")).program, both.program);
}

#[test]
fn a_copy_is_fine_tuned_where_the_domain_has_shifted_and_the_original_stays() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    let wave = |shift: f32| move |x: &[f32]| (4.0 * x[0] + shift).sin() * (3.0 * x[1]).cos();
    learn(&mut houdini, "wave", points(3_000, 0, wave(0.0)), &Options { steps: Some(2_000), ..sketched("mlp") });
    let (original, test) = (houdini.program("wave").unwrap(), points(500, 2, wave(0.4)));
    let before = houdini.predict(&original, &test).unwrap().values;

    let learned = learn(&mut houdini, "shifted", points(150, 1, wave(0.4)), &neural());
    assert_eq!((learned.program.as_str(), &learned.reused[..]), ("~lib.wave", &["wave".to_owned()][..]), "{learned:?}");
    let tuned = houdini.program("shifted").unwrap();
    assert!(houdini.eval(&tuned, &test).unwrap().headline() < 0.6 * houdini.eval(&original, &test).unwrap().headline());
    assert_eq!(houdini.predict(&houdini.program("wave").unwrap(), &test).unwrap().values, before);
    let weights = |name| houdini.library().find(name).unwrap().1.weights;
    assert!(weights("shifted") <= weights("wave"));
    in_every_runtime(&tuned, &[test]);
}

#[test]
fn the_ir_shows_which_programs_ignore_order_and_which_are_causal() {
    let registry = Registry::linked().unwrap();
    let holds = |constraints: Constraints, program: &str, goal: &str| {
        constraints.broken_by(&lowered(program, &ty(goal), &registry).graph, &ty(goal), &registry).is_none()
    };
    let (order_free, causal) = (
        Constraints { order_free: true, ..Constraints::default() },
        Constraints { causal: true, ..Constraints::default() },
    );
    for (program, goal, expected) in [
        ("map(mlp<real>) |> fold(max, zeros(1))", "list<real> -> real", true),
        ("attend(mlp) |> mlp", "list<real> -> real", true),
        ("repeat(size, everywhere(mean))", "list<real> -> list<real>", true),
        ("aggregate(add, mlp<real>) |> mean", "graph<real> -> real", true),
        ("conv(add) |> mean", "list<real> -> real", false),
        ("fold(mlp, zeros(1))", "graph<real> -> real", false),
        ("lstm", "list<real> -> real", false),
        ("map(lstm<real>) |> mean", "graph<list<real>> -> real", false),
    ] {
        assert_eq!(holds(order_free, program, goal), expected, "{program}");
    }
    for (program, expected) in [
        ("map(mlp)", true),
        ("gru", true),
        ("repeat(2, scan(add, zeros(1))) |> previous", true),
        ("next", false),
        ("conv(add)", false),
        ("window(1, mlp)", false),
        ("reverse |> scan(add, zeros(1)) |> reverse", false),
        ("everywhere(lstm)", false),
        ("repeat(size, previous)", false),
    ] {
        assert_eq!(holds(causal, program, "list<real> -> list<real>"), expected, "{program}");
    }
}

#[test]
fn constraints_hold_even_where_the_data_breaks_them() {
    let mut houdini = open("no such library".as_ref());
    let list = |values: [f32; 6]| {
        let arrays = Arrays::default().with("offsets", NdArray::vector(vec![0i64, 3]));
        unlabelled(arrays.with("items", NdArray::new(&[3, 2], values.to_vec())))
    };
    let options = Options { steps: Some(60), candidates: Some(12), rules: Rules::Compete, ..Options::default() };
    let mut answers = |rule: Rule, output, constraints, inputs: [[f32; 6]; 2]| {
        let program = fit(&mut houdini, labelled(lists(150, 0, rule), output), constraints, &options).program;
        inputs.map(|input| houdini.predict(&program, &list(input)).unwrap().values)
    };

    let order_free = Constraints { order_free: true, ..Constraints::default() };
    let shuffled = [[0.9, 0.1, -0.5, 0.3, 0.2, 0.7], [0.2, 0.7, 0.9, 0.1, -0.5, 0.3]];
    let [one, other] = answers(|list| vec![list[0][0]], "real", order_free, shuffled);
    assert_close(&one, &other, "shuffled");

    let with_next: Rule =
        |list| (0..list.len()).map(|at| list[at][1] + list[(at + 1).min(list.len() - 1)][0]).collect();
    let causal = Constraints { causal: true, ..Constraints::default() };
    let [one, other] =
        answers(with_next, "list<real>", causal, [[0.9, 0.1, -0.5, 0.3, 0.2, 0.7], [0.9, 0.1, -0.5, 0.3, -1.0, -1.0]]);
    assert!(one[..2] == other[..2] && one[2] != other[2], "{one:?} and {other:?}");

    let bounded = Constraints { min: Some(-1.0), max: Some(2.5), ..Constraints::default() };
    let total: Rule = |list| vec![list.iter().map(|[a, _]| a).sum()];
    assert_eq!(answers(total, "real", bounded, [[100.0; 6], [-100.0; 6]]), [[2.5], [-1.0]]);
}

#[test]
fn constraints_that_make_no_sense_are_refused_with_the_file() {
    let project = Project::new();
    project.write("rows.csv", "id,x,y\na,1,0.5\na,2,0.5\nb,3,1.5\nc,4,2.5\n");
    for (constraints, cause) in [
        ("causal = true", "needs an answer at each element"),
        ("min = 2\nmax = 1", "no more than"),
        ("mx = 1", "unknown field"),
    ] {
        project.write(
            "task.toml",
            format!("name = \"t\"\ntrain = \"rows.csv\"\ncolumns.target = \"y\"\n[constraints]\n{constraints}"),
        );
        project.assert_refuses("learn task.toml", &["task.toml", cause]);
    }
}

#[test]
fn a_dense_layer_is_printed_with_the_names_and_units_of_the_features() {
    let (project, values) = (Project::new(), numbers(600, &mut random(0)));
    let row = |pair: &[f32]| format!("{},{},{}\n", 100.0 * pair[0], pair[1], 7.0 - 25.0 * pair[0] + 3.0 * pair[1]);
    project.write("rows.csv", format!("height,speed,y\n{}", values.chunks(2).map(row).collect::<String>()));
    project.write("task.toml", "name = \"t\"\ntrain = \"rows.csv\"\ncolumns.target = \"y\"");
    let printed = project.text("learn task.toml --sketch linear --no-baseline");
    assert_mentions(printed, &["where linear = -0.25 * height + 3 * speed + 7\n"]);
}
