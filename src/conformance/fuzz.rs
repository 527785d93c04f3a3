//! Random programs in all three runtimes.

use houdini_lang::Registry;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::{Trial, Writer, cases::goals};

/// The sizes of a batch's examples: empty ones, lone elements, very unequal ones, and some large enough for hubs and deep trees.
const SIZES: [&[usize]; 7] = [&[0], &[1], &[0, 0], &[5, 0, 1, 12, 2], &[3, 3], &[30, 1], &[1, 24, 0, 1, 1, 1]];

/// What became of some random programs.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    /// How many gave the same answers in libtorch, ort and tract.
    pub agreed: usize,
    /// How many of those have a loop inside another.
    pub nested: usize,
    /// How many were set aside, because libtorch's own answers differ between `f32` and `f64`.
    pub ill_conditioned: usize,
    /// The rest, each with its seed and the cause.
    pub failures: Vec<String>,
}

/// Runs a random well-typed program, with random weights and ragged data, for each seed.
pub fn try_random_programs(registry: &Registry, seeds: std::ops::Range<u64>) -> Tally {
    let (goals, mut writer, mut tally) = (goals(registry, |_| true), Writer::new(registry), Tally::default());
    let operators: Vec<_> = registry.operators().collect();
    for seed in seeds {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Starting from an operator gives the rare ones their share.
        let operator = operators.choose(&mut random).copied();
        let attempt = |tries| {
            writer.write(
                goals.choose(&mut random)?,
                random.random_range(2..=4),
                operator.filter(|_| tries < 500),
                &mut random,
            )
        };
        let Some(term) = (0..1_000).find_map(attempt) else { continue };
        let sizes = SIZES[random.random_range(0..SIZES.len())];
        let outcome = Trial::with_sizes(&term, sizes, registry, &mut random).and_then(|mut trial| {
            let is_sound = trial.is_well_conditioned()?;
            is_sound.then(|| trial.runtimes().map(|()| trial.has_nested_loops())).transpose()
        });
        match outcome {
            Ok(Some(is_nested)) => {
                (tally.agreed, tally.nested) = (tally.agreed + 1, tally.nested + usize::from(is_nested))
            }
            Ok(None) => tally.ill_conditioned += 1,
            Err(cause) => tally.failures.push(format!("seed {seed}, sizes {sizes:?}, {term} : {}: {cause}", term.ty)),
        }
    }
    tally
}
