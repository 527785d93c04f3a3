//! Learns to spot a reading that is out of range, reuses that to count them, and runs the exported counter.
//!
//! `cargo run --release --example reuse`

use houdini::{
    Houdini, Instance,
    run::{Model, Runtime},
};

fn faults(readings: &[f32]) -> f32 {
    readings.iter().filter(|reading| !(30.0..70.0).contains(*reading)).count() as f32
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut houdini = Houdini::open(folder.path(), Default::default())?;
    let readings: Vec<f32> = (0..2_000).map(|at| (at * at % 1_009 % 100) as f32 + 0.5).collect();
    let singles: Vec<Instance> = readings.chunks(1).map(|one| Instance::item(one).labelled([faults(one)])).collect();
    let lists: Vec<Instance> =
        readings.chunks(4).map(|list| Instance::list(list.chunks(1)).labelled([faults(list)])).collect();

    for (name, examples, output) in [("out_of_range", singles, "bool"), ("faults", lists, "real")] {
        let learned = houdini.task(name, &examples).output(output).learn()?;
        println!("{name} = {}  ({})", learned.program, learned.validation);
    }

    let model = Model::from_bytes("faults", &houdini.to_onnx("faults", &Default::default())?.file, Runtime::Tract)?;
    let counted = model.run(&[Instance::list(readings[..400].chunks(1))])?.values[0];
    println!("in a list of 400, tract counts {counted}, and the truth is {}", faults(&readings[..400]));
    Ok(())
}
