//! `cargo run -p houdini-run --example run_graph -- MODEL.onnx`

use houdini_run::{Instance, Model, Runtime};

fn main() -> anyhow::Result<()> {
    let model = Model::open(std::env::args().nth(1).unwrap_or_default(), Runtime::default())?;
    let graphs = [
        Instance::graph([[0.1, 0.2], [0.9, 0.9], [-0.3, 0.0]], [[0, 1], [1, 2], [2, 0]]),
        Instance::graph([[0.5, -0.5], [0.0, 1.0]], [[1, 0]]),
    ];
    println!("{:?}", model.run(&graphs)?.values);
    Ok(())
}
