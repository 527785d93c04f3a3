//! Inputs that are too large to use. `checks/limits.py` has more, and times them.

use std::fs::File;

use houdini::{
    data::NdArray,
    lang::{
        Program,
        ir::{Graph, Init, Op},
    },
};

use crate::support::{Project, assert_mentions};

#[test]
fn an_array_header_is_checked_before_anything_is_read() {
    let refusal = |header: &str| {
        let file = [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes()].concat();
        NdArray::read_npy(&file[..], file.len() as u64).unwrap_err()
    };
    let shaped = |shape: &str| format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n");
    assert_mentions(refusal(&shaped("(100000, 100000)")), &["over the limit"]);
    assert_mentions(refusal(&shaped("(4294967296, 4294967296)")), &["over the limit"]);
    assert_mentions(refusal(&shaped("(1000, 1000)")), &["cut short"]);
    assert_mentions(refusal(&" ".repeat(20_000)), &["header is over the limit"]);
    assert_mentions(refusal(&"[(".repeat(500)), &["not numeric"]);
}

#[test]
fn programs_and_their_tensors_are_bounded() {
    assert_mentions(
        format!("both({}mlp)", "mlp, ".repeat(20_000)).parse::<Program>().unwrap_err().message,
        &["too large"],
    );
    for shape in [vec![1 << 15, 1 << 14], vec![usize::MAX, 2], vec![0, usize::MAX]] {
        let refusal = Graph::default().add(Op::Parameter { name: "w".into(), shape, init: Init::Zeros }, &[]);
        assert_mentions(refusal.unwrap_err(), &["2^28"]);
    }
}

#[test]
fn files_that_are_huge_endless_or_mostly_gaps_are_refused_by_name() {
    let project = Project::new();
    File::create(project.path("huge.csv")).unwrap().set_len(17 << 30).unwrap();
    std::os::unix::fs::symlink("/dev/zero", project.path("endless.csv")).unwrap();
    project.write("gaps.jsonl", (0..5_000).map(|row| format!("{{\"key{row}\": 1}}\n")).collect::<String>());
    for (file, cause) in [("huge.csv", "over the limit"), ("endless.csv", "not a regular file"), ("gaps.jsonl", "keys")]
    {
        project.write("task.toml", format!("name = 'task'\ntrain = '{file}'"));
        project.assert_refuses("learn task.toml", &[file, cause]);
    }
}

#[test]
fn cluster_options_are_never_ignored() {
    let project = Project::new();
    project.assert_refuses("learn task.toml --partition gpu", &["need --executor slurm"]);
    project.assert_fails(
        project.command("learn task.toml --executor slurm").env("PATH", "none"),
        &["sbatch cannot be run"],
    );
}
