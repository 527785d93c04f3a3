//! Runs random well-typed programs in libtorch, ort and tract, and counts how many agree.
//!
//! `cargo run --release --example agreement -- FIRST_SEED COUNT`

use houdini::{conformance::try_random_programs, lang::Registry};

fn main() -> anyhow::Result<()> {
    let numbers = std::env::args().skip(1).map(|number| number.parse()).collect::<Result<Vec<u64>, _>>()?;
    let [first, count] = numbers[..] else { anyhow::bail!("give the first seed and the number of programs") };
    let tally = try_random_programs(&Registry::linked()?, first..first + count);
    println!("{}", serde_json::to_string_pretty(&tally)?);
    anyhow::ensure!(tally.failures.is_empty(), "{} program(s) failed", tally.failures.len());
    Ok(())
}
