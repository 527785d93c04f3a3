//! Prints the median seconds that each runtime takes to answer for all the examples of a file.
//!
//! `cargo run --release -p houdini-run --example timing -- MODEL.onnx DATA.npz`

use std::time::{Duration, Instant};

use clap::ValueEnum;
use houdini_run::{Model, Runtime};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, data] = &arguments[..] else { anyhow::bail!("give a model and a data file") };
    for &runtime in Runtime::value_variants() {
        let model = Model::open(file, runtime)?;
        let examples = model.read(data)?;
        let (begun, mut times) = (Instant::now(), Vec::new());
        while times.len() < 3 || begun.elapsed() < Duration::from_millis(500) {
            let start = Instant::now();
            model.predict(&examples)?;
            times.push(start.elapsed());
        }
        times.sort();
        println!("{runtime} {}", times[times.len() / 2].as_secs_f64());
    }
    Ok(())
}
