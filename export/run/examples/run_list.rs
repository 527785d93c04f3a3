//! `cargo run -p houdini-run --example run_list -- MODEL.onnx`

use houdini_run::{Instance, Model, Runtime};

fn main() -> anyhow::Result<()> {
    let model = Model::open(std::env::args().nth(1).unwrap_or_default(), Runtime::default())?;
    let lists = [Instance::list([[0.1, 0.2], [0.9, 0.9], [-0.3, 0.0]]), Instance::list([[0.5, -0.5]])];
    println!("{:?}", model.run(&lists)?.values);
    Ok(())
}
