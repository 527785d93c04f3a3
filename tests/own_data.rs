//! From people's files to a result that they can read: splits, scaling, rare classes, baselines and the report.

use std::{
    collections::BTreeSet,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use houdini::{
    Instance, Options,
    data::{Examples, NdArray, Task},
    search::Stop,
};
use rand::RngExt;

use crate::support::{
    Project, assert_mentions, counting, labelled, numbers, open, random, recognising, short_lengths, sketched,
};

const POSITIVE: fn(&[f32]) -> bool = |point| point[0] > 0.0;

/// Clips of four animals. A clip is `<b>fast</b>` if any of its frames is, and otherwise `=calm`.
fn clips() -> Project {
    let (project, mut random) = (Project::new(), random(0));
    let (mut frames, mut labels) = ("Clip;Frame;<i>speed;Pose\n".to_owned(), "clip,animal,label\n".to_owned());
    for clip in 0..120 {
        let speeds: Vec<f32> =
            (0..3).map(|_| if random.random_bool(0.2) { 9.5 } else { random.random_range(0.0..4.0) }).collect();
        for (frame, speed) in speeds.iter().enumerate() {
            frames +=
                &format!("@{clip:03};{frame};{};{}\n", speed.to_string().replace('.', ","), ["sit", "walk"][frame % 2]);
        }
        labels +=
            &format!("@{clip:03},m{},{}\n", clip % 4, if speeds.contains(&9.5) { "<b>fast</b>" } else { "=calm" });
    }
    project.write("data/frames.csv", frames);
    project.write("data/clips.csv", labels);
    project
}

#[test]
fn tables_go_from_a_drafted_task_to_named_predictions_a_report_and_a_model() {
    let project = clips();
    assert_mentions(
        project.text("init data"),
        &["example = \"Clip\"", "order = \"Frame\"", "group = \"animal\"", "target = \"label\""],
    );
    project.assert_refuses("init data", &["data.toml", "exists"]);
    let summary = &project.json("inspect data.toml")["tasks"][0];
    assert_eq!((&summary["type"], &summary["splits"][2]["groups"]), (&"list<real[3]> -> class[2]".into(), &1.into()));
    assert!(
        summary["splits"].as_array().unwrap()[1..].iter().all(|split| split["overlap"]["groups"] == 0),
        "{summary}"
    );

    project.assert_refuses("learn data.toml --report nowhere/page.html", &["nowhere/page.html"]);
    let learned = &project
        .json("learn data.toml --sketch map(mlp<bool>)|>fold(add,?)|>mlp --steps 200 --report page.html")["tasks"][0];
    assert_eq!((&learned["test"]["error"], &learned["baseline"]["program"]), (&0.0.into(), &"gru<class[2]>".into()));
    let page = std::fs::read_to_string(project.path("page.html")).unwrap();
    assert_mentions(
        &page,
        &["&lt;b&gt;fast", "&lt;i&gt;speed", "Plain network", "Learning curves", "Error by input size"],
    );
    assert!(
        !page.contains("<b>fast") && !page.contains("<i>speed") && !page.contains("http:") && !page.contains("https:")
    );

    project.write(
        "new.csv",
        "pose,<I>SPEED,frame,clip\nsit,9.5,1,=1+1\nrun,1,0,=1+1\nsit,1,2,=1+1\nsit,2,0,007\nwalk,1,1,007\nsit,1,2,007",
    );
    project.text("export data --out model.onnx --elements");
    for program in ["data", "model.onnx"] {
        let table = project.text(&format!("predict {program} new.csv"));
        assert!(
            table.starts_with("example,prediction,probability_<b>fast</b>,probability_=calm\n007,'=calm,"),
            "{table}"
        );
        assert_mentions(table, &["\n'=1+1,<b>fast</b>,"]);
        assert_mentions(
            project.text(&format!("predict {program} new.csv --elements")),
            &["example,element,prediction,probability\n007,0,", "\n'=1+1,1,"],
        );
    }
    assert!(project.json("eval data data/frames.csv --targets data/clips.csv")["error"].as_f64() < Some(0.02));
    project.assert_refuses("predict data new.csv --out ./new.csv", &["this is the data"]);
    assert_mentions(project.text("completions bash"), &["inspect", "--report"]);
}

#[test]
fn groups_stay_whole_and_classes_in_proportion_in_every_split_and_fold() {
    let classes =
        NdArray::vector((0..200).map(|at| i64::from(at % 20 == 0) + 2 * i64::from(at == 7)).collect::<Vec<i64>>());
    let plain = labelled(recognising(200, POSITIVE, 0).with("target", classes), "class");
    for seed in 0..5 {
        let (train, validation) = plain.split(None, seed);
        assert!(
            train.class_counts()[2] == 1 && (1..=3).contains(&validation.class_counts()[1]),
            "{:?}",
            validation.class_counts()
        );
        assert!(plain.folds(5, seed).iter().all(|(rest, fold)| (rest.len(), fold.class_counts()[1]) == (160, 2)));
    }
    let grouped = labelled(
        recognising(200, POSITIVE, 0).with("groups", NdArray::vector((0..200).map(|at| at % 3).collect::<Vec<i64>>())),
        "bool",
    );
    let groups = |examples: &Examples| examples.rows().iter().map(|row| row % 3).collect::<BTreeSet<_>>();
    for (rest, aside) in grouped.folds(3, 0).into_iter().chain([grouped.split(None, 0), grouped.hold_out(0.1, 0)]) {
        assert!(groups(&rest).is_disjoint(&groups(&aside)) && rest.len() + aside.len() == 200 && !aside.is_empty());
    }
    let task = Task::new("t", grouped, None, None).unwrap();
    let mut houdini = open("no such library".as_ref());
    let result = houdini.cross_validate(&task, 3, &sketched("linear"), &|_| ()).unwrap();
    assert!(result.folds.len() == 3 && result.mean.headline() < 0.05, "{result:?}");
    assert_mentions(houdini.cross_validate(&task, 4, &sketched("linear"), &|_| ()).unwrap_err(), &["4 folds"]);
}

#[test]
fn one_graph_with_some_labelled_nodes_is_split_by_node() {
    let values = numbers(300, &mut random(0));
    let targets = (0..300).map(|node| [if node % 4 == 0 { f32::NAN } else { values[node] + values[(node + 1) % 300] }]);
    let ring =
        [Instance::graph(values.chunks(1), (0..300).map(|node| [(node + 1) % 300, node])).labelled_each(targets)];
    let folder = tempfile::tempdir().unwrap();
    let learned = open(folder.path())
        .task("t", &ring)
        .options(Options { steps: Some(30), ..Options::default() })
        .learn()
        .unwrap();
    assert_eq!((learned.program.as_str(), learned.validation.rmse), ("conv(add)", Some(0.0)));
    assert!(
        learned.constant.headline() > 0.5
            && learned.baseline.is_some_and(|network| network.program.contains("aggregate"))
    );
}

#[test]
fn a_few_wild_values_do_not_hide_a_feature_and_a_rare_class_is_still_answered() {
    let values = numbers(4_000, &mut random(0));
    let point = |(at, point): (usize, &[f32])| {
        Instance::item([if at % 400 == 9 { 1e6 } else { point[0] }, point[1]])
            .labelled([f32::from(point[0] + point[1] > 1.6)])
    };
    let points: Vec<Instance> = values.chunks(2).enumerate().map(point).collect();
    let folder = tempfile::tempdir().unwrap();
    let learned = open(folder.path())
        .task("t", &points[..1_200])
        .test(&points[1_200..])
        .output("bool")
        .options(Options { steps: None, ..sketched("mlp") })
        .learn()
        .unwrap();
    assert!(learned.test.unwrap().f1 > Some(0.7) && learned.constant_test.unwrap().f1 == Some(0.0), "{learned:?}");
}

#[test]
fn a_winner_that_is_no_better_than_a_constant_or_the_network_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let task = Task::new("t", labelled(counting(short_lengths(200), POSITIVE, 0), "real"), None, None).unwrap();
    let learned = open(folder.path()).learn(&task, &sketched("fold(max, ?) |> linear"), &|_| ()).unwrap();
    assert_eq!(learned.notes, ["it does no better on validation than the plain network"]);
    let arrays = counting(short_lengths(200), POSITIVE, 0).with("items", NdArray::vector(vec![-5.0f32; 700]));
    let hopeless = Task::new("t", labelled(arrays, "real"), None, None).unwrap();
    let fitted = open(folder.path()).fit(&hopeless, &sketched("mean"), &|_| ()).unwrap();
    assert_eq!(fitted.learned.notes, ["it does no better than the constant"]);
}

#[test]
fn an_interrupt_keeps_the_best_program_so_far() {
    let project = clips();
    project.text("init data");
    let mut learning = Command::new(env!("CARGO_BIN_EXE_houdini"));
    learning
        .args(["learn", "data.toml", "data.toml", "--time", "10m", "--steps", "2000", "-v", "--json"])
        .current_dir(project.path(""));
    let mut learning = learning.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(learning.stderr.take().unwrap()).lines().map(Result::unwrap);
    progress.find(|line| line.contains("steps")).unwrap();
    // SAFETY: it signals our own child.
    unsafe { libc::kill(learning.id() as i32, libc::SIGINT) };
    assert_mentions(progress.collect::<String>(), &["interrupted; 1 of 2 task(s) are in the library"]);
    let output = learning.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(!output.status.success() && report["tasks"][0]["stop"] == serde_json::json!(Stop::Interrupted));
    assert_eq!(project.json("library show data")["program"], report["tasks"][0]["program"]);
}
