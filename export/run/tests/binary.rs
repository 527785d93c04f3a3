//! The `houdini-run` command.

use assert_cmd::cargo::cargo_bin_cmd;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/format1");

#[test]
fn it_runs_a_model_in_both_runtimes_with_an_empty_environment() {
    for runtime in ["ort", "tract"] {
        let mut command = cargo_bin_cmd!("houdini-run");
        let run = command
            .env_clear()
            .current_dir(FIXTURES)
            .args(["total.onnx", "total.npz", "--runtime", runtime])
            .assert()
            .success();
        let table = String::from_utf8(run.get_output().stdout.clone()).unwrap();
        let last: f32 = table.lines().last().and_then(|line| line.strip_prefix("59,")).unwrap().parse().unwrap();
        // The last list is [1, 2, 0], and the model was trained to add.
        assert!(table.starts_with("example,prediction\n") && (last - 3.0).abs() < 0.3, "{table}");
    }
}

#[test]
fn data_of_the_wrong_type_is_refused_by_name() {
    let run = cargo_bin_cmd!("houdini-run").current_dir(FIXTURES).args(["distance.onnx", "total.npz"]).assert().code(1);
    assert!(String::from_utf8_lossy(&run.get_output().stderr).starts_with("error: total.npz: a graph needs `edges`"));
}
