//! The mean and spread of the training data's columns.

use houdini_data::Examples;
use houdini_lang::Atom;

/// The mean and spread of each of some columns.
pub(crate) struct Scales {
    pub mean: Vec<f32>,
    pub spread: Vec<f32>,
}

impl Scales {
    /// Of real targets. Other targets need no scaling.
    pub fn of_targets(examples: &Examples) -> Self {
        if examples.targets().atom() != Atom::Real {
            return Self { mean: vec![0.0], spread: vec![1.0] };
        }
        Self::of_rows(examples.targets().ty().width(), examples.each_target()).divisible()
    }

    /// Of every item, since a sample could miss a feature that is rare and large.
    pub fn of_items(examples: &Examples, field: usize) -> Self {
        let (pool, items) = (examples.data().pool(), examples.items().collect::<Vec<_>>());
        Self::of_rows(pool.fields()[field].width(), items.chunks(1_024).map(|items| pool.gather(field, items).1))
            .divisible()
    }

    /// Of rows of `width` numbers, which come a few at a time. It uses Welford's method, which a large mean does not upset.
    pub fn of_rows(width: usize, chunks: impl Iterator<Item = impl AsRef<[f32]>>) -> Self {
        let (mut columns, mut count) = (vec![(0.0f64, 0.0f64); width], 0.0);
        for chunk in chunks {
            for row in chunk.as_ref().chunks_exact(width) {
                count += 1.0;
                for ((mean, squares), &value) in columns.iter_mut().zip(row) {
                    let distance = f64::from(value) - *mean;
                    *mean += distance / count;
                    *squares += distance * (f64::from(value) - *mean);
                }
            }
        }
        let finish = |(mean, squares): (f64, f64)| (mean as f32, (squares / f64::max(count, 1.0)).sqrt() as f32);
        let (mean, spread) = columns.into_iter().map(finish).unzip();
        Self { mean, spread }
    }

    /// With one spread for all the columns.
    pub fn pooled(self) -> Self {
        let variance =
            self.spread.iter().map(|&spread| f64::from(spread).powi(2)).sum::<f64>() / self.spread.len() as f64;
        Self { spread: vec![variance.sqrt() as f32; self.spread.len()], ..self }
    }

    /// With no spread of zero: a constant column has only its size to go by.
    pub fn divisible(self) -> Self {
        let usable = |(spread, mean): (&f32, &f32)| {
            [*spread, mean.abs()].into_iter().find(|unit| unit.is_normal()).unwrap_or(1.0)
        };
        Self { spread: self.spread.iter().zip(&self.mean).map(usable).collect(), ..self }
    }

    /// The typical size of a value. That of the targets is the unit of every real between trained modules.
    pub fn unit(&self) -> f32 {
        self.mean.iter().zip(&self.spread).map(|(mean, spread)| mean.hypot(*spread)).sum::<f32>()
            / self.mean.len() as f32
    }
}
