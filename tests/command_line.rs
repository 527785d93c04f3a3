//! The `houdini` command, as a user runs it.

use std::fs;

use houdini::data::NdArray;
use serde_json::Value;

use crate::support::{Project, assert_close, assert_mentions, counting, recognising, short_lengths};

const POSITIVE: fn(&[f32]) -> bool = |point| point[0] > 0.0;

/// A folder with two tasks learned in its default library.
fn with_two_tasks() -> (Project, Value) {
    let project = Project::new();
    let text = "\u{feff}[[task]]\r\nname = 'positive'\r\noutput = 'Bool'\r\ntrain = 'points.npz'\r\n\r\n\
                [[task]]\r\nname = 'count'\r\noutput = 'real'\r\ntrain = 'lists.npz'\r\ntest = 'long.npz'\r\n";
    project.write("tasks/both.toml", text);
    recognising(300, POSITIVE, 0).write(&project.path("tasks/points.npz")).unwrap();
    counting(short_lengths(100), POSITIVE, 1).write(&project.path("tasks/lists.npz")).unwrap();
    counting([0, 1, 30], POSITIVE, 2).write(&project.path("tasks/long.npz")).unwrap();
    let learned = project.json("learn tasks/both.toml --steps 200");
    (project, learned)
}

impl Project {
    #[track_caller]
    fn assert_task_fails(&self, rest: &str, parts: &[&str]) {
        self.write("bad.toml", format!("name = 'bad'\n{rest}"));
        self.assert_refuses("learn tasks/both.toml bad.toml", parts);
    }
}

#[test]
fn a_learned_program_is_scored_listed_exported_and_run() {
    let (project, learned) = with_two_tasks();
    let count = &learned["tasks"][1];
    assert_eq!(
        [&count["name"], &count["program"], &count["reused"][0]],
        ["count", "map(lib.positive) |> fold(add, zeros(1))", "positive"]
    );
    assert!(
        learned["seconds"].is_f64() && count["candidates"].as_u64() > Some(0) && count["validation"]["mae"].is_f64()
    );
    assert_eq!(project.json("eval count tasks/long.npz"), count["test"]);
    assert_mentions(project.text("library list"), &["positive", "list<real[3]> -> real"]);
    assert_mentions(project.text("library show count"), &["reuses", "lib.count"]);
    assert_eq!(project.json("check map(lib.positive)")["type"], "F<real[3]> -> F<bool>");
    assert_mentions(project.text("enumerate real[3]->bool --size 1"), &["lib.positive", "mlp<bool>"]);
    assert_mentions(project.text("plugins"), &["(a -> b) => F<a> -> F<b>", "graph", "cnn"]);
    assert_eq!(project.json("doctor")["ort"]["ok"], true);

    project.text("export count --out count.onnx");
    let expected: Vec<f32> =
        project.text("predict count tasks/long.npz").lines().skip(1).map(|line| line[2..].parse().unwrap()).collect();
    assert_eq!(expected.len(), 3);
    for line in
        ["count.onnx tasks/long.npz", "count.onnx tasks/long.npz --runtime ort", "count tasks/long.npz --runtime tract"]
    {
        project.text(&format!("predict {line} --out answers.npy"));
        let found = NdArray::read(&project.path("answers.npy")).unwrap();
        assert_close(&found.floats("answers").unwrap(), &expected, line);
    }
}

#[test]
fn each_fault_gives_one_clear_error_and_leaves_the_library_untouched() {
    let (project, _) = with_two_tasks();
    let lists = || counting([2, 2], POSITIVE, 0);
    lists().with("target", NdArray::vector(vec![1i64; 3])).write(&project.path("shape.npz")).unwrap();
    lists().with("items", NdArray::vector(vec![0.0, 1.0, f32::NAN, 2.0])).write(&project.path("nan.npz")).unwrap();
    lists().with("items", NdArray::new(&[4, 2], vec![0.0f32; 8])).write(&project.path("narrow.npz")).unwrap();
    project
        .assert_task_fails("output = 'real'\ntrain = 'shape.npz'", &["shape.npz", "`target` has shape [3]", "[2, 1]"]);
    project.assert_task_fails("output = 'real'\ntrain = 'nan.npz'", &["nan.npz", "`items`, row 2", "NaN"]);
    project.assert_task_fails("train = 'absent.npz'", &["absent.npz", "No such file"]);
    project.assert_task_fails("train = 'bad.toml'", &["bad.toml", "houdini reads .csv"]);
    project.assert_task_fails("trian = 'nan.npz'", &["bad.toml", "line 2", "unknown field `trian`"]);
    project.assert_task_fails(
        "output = 'list<bool>'\ntrain = 'tasks/points.npz'",
        &["no program turns real[3] into list<bool>"],
    );
    project.assert_fails(
        &mut project.command("learn tasks/both.toml --sketch cnn"),
        &["no cnn has type real[3] -> bool", "^^^"],
    );
    lists()
        .with("items", NdArray::new(&[4, 5, 5, 5, 5], vec![0u8; 2_500]))
        .write(&project.path("volumes.npz"))
        .unwrap();
    fs::write(project.path("volumes.toml"), "name = 'v'\noutput = 'real'\ntrain = 'volumes.npz'").unwrap();
    project
        .assert_fails(&mut project.command("learn volumes.toml"), &["no program has type list<real[5,5,5,5]> -> real"]);
    project.assert_fails(&mut project.command("export count --out narrow.npz"), &["narrow.npz", ".onnx"]);
    project.assert_fails(
        &mut project.command("predict count narrow.npz"),
        &["narrow.npz", "real[2]", "real[3] is needed"],
    );
    project.assert_fails(&mut project.command("predict count tasks/points.npz"), &["points.npz", "no `offsets`"]);
    project.assert_fails(&mut project.command("eval cuont tasks/long.npz"), &["`cuont`", "positive, count"]);
    project.assert_fails(&mut project.command("reproduce cs1 --data nowhere"), &["nowhere", "houdini download mnist"]);
    let without_ort = &mut project.command("predict count tasks/long.npz --runtime ort");
    project.assert_fails(
        without_ort.env("ORT_DYLIB_PATH", "/no/libonnxruntime.so"),
        &["/no/libonnxruntime.so", "make native"],
    );
}
