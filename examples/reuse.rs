//! Learns to spot a reading that is out of range, reuses that to count them, and runs the exported counter.
//!
//! `cargo run --release --example reuse`

use houdini::{
    Houdini, Options, Settings,
    data::{Arrays, Dataset, Examples, Expected, NdArray, Task},
    lang::Type,
    run::{Model, Runtime},
};

fn is_out_of_range(reading: &f32) -> bool {
    !(30.0..70.0).contains(reading)
}

/// `count` lists of `length` readings from 0.5 to 99.5, each labelled with how many are out of range.
fn lists(count: usize, length: usize) -> Arrays {
    let readings: Vec<f32> = (0..count * length).map(|at| (at * at % 1_009 % 100) as f32 + 0.5).collect();
    let totals =
        readings.chunks(length).map(|list| list.iter().filter(|reading| is_out_of_range(reading)).count() as f32);
    Arrays::default()
        .with("target", NdArray::vector(totals.collect()))
        .with("offsets", NdArray::vector((0..=count).map(|list| (list * length) as i64).collect()))
        .with("items", NdArray::vector(readings))
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut houdini = Houdini::open(folder.path(), Settings::default())?;
    let registry = houdini.registry().clone();
    let examples = |arrays, output: Type| {
        let expected = Expected { output: Some(&output), ..Expected::LABELLED };
        Dataset::from_arrays("readings", arrays, expected, &registry).map(Examples::from)
    };

    // Without `offsets`, each reading is an example of its own.
    let mut singles = lists(2_000, 1);
    singles.take("offsets").map_err(anyhow::Error::msg)?;
    let tasks =
        [("out_of_range", examples(singles, Type::bool())?), ("faults", examples(lists(500, 4), Type::real(1))?)];
    for (name, train) in tasks {
        let learned = houdini.learn(&Task::new(name, train, None, None)?, &Options::default(), &|_| ())?;
        println!("{name} = {}  ({})", learned.program, learned.validation);
    }

    let long = examples(lists(3, 400), Type::real(1))?;
    let model = Model::from_bytes("faults", &houdini.to_onnx("faults", &Default::default())?.file, Runtime::Tract)?;
    println!("in lists of 400, tract counts {:?}", model.predict(&long)?.values);
    println!("and the truth is {:?}", long.batch().targets());
    Ok(())
}
