//! The mean and spread of the training data's columns.

use houdini_data::Examples;
use houdini_lang::{Atom, ir::NO_LIMIT};

/// A column has outliers if leaving out this share at each end divides its spread by [`INFLATION`].
const TAIL: f64 = 0.01;
const INFLATION: f32 = 3.0;
/// How many numbers of the items are looked at for outliers.
const SAMPLE: usize = 1 << 22;

/// The mean and spread of each of some columns.
pub(crate) struct Scales {
    pub mean: Vec<f32>,
    pub spread: Vec<f32>,
    /// How many spreads from its mean a value may be, for a column with outliers. For others it is [`NO_LIMIT`].
    pub limit: Vec<f32>,
}

impl Scales {
    /// Of real targets. Other targets need no scaling.
    pub fn of_targets(examples: &Examples) -> Self {
        if examples.targets().atom() != Atom::Real {
            return Self { mean: vec![0.0], spread: vec![1.0], limit: vec![NO_LIMIT] };
        }
        Self::of_rows(examples.targets().ty().width(), examples.each_target()).divisible()
    }

    /// Of every item, since a sample could miss a feature that is rare and large.
    pub fn of_items(examples: &Examples, field: usize) -> Self {
        let (pool, items) = (examples.data().pool(), examples.items().collect::<Vec<_>>());
        let every = (items.len() * pool.fields()[field].width()).div_ceil(SAMPLE).max(1);
        let sample: Vec<u32> = items.iter().copied().step_by(every).collect();
        Self::of_rows(pool.fields()[field].width(), items.chunks(1_024).map(|items| pool.gather(field, items).1))
            .divisible()
            .without_outliers(&pool.gather(field, &sample).1)
    }

    /// Where a few extreme values would flatten the rest of a column, measures the rest, and limits the extremes.
    fn without_outliers(mut self, rows: &[f32]) -> Self {
        let width = self.mean.len();
        for column in 0..width {
            let mut values: Vec<f32> = rows.iter().copied().skip(column).step_by(width).collect();
            values.sort_unstable_by(f32::total_cmp);
            let tail = ((TAIL * values.len() as f64).ceil() as usize).min(values.len() / 10);
            let usual = &values[tail..values.len() - tail];
            let rest = Self::of_rows(1, [usual].into_iter());
            let (mean, spread) = (rest.mean[0], rest.spread[0]);
            // A column that is nearly always the same has nothing but its extremes.
            if spread.is_normal() && INFLATION * spread < self.spread[column] {
                let reach = (mean - usual[0]).max(usual[usual.len() - 1] - mean) / spread;
                (self.mean[column], self.spread[column], self.limit[column]) = (mean, spread, 2.0 * reach);
            }
        }
        self
    }

    /// Of rows of `width` numbers, which come a few at a time. It uses Welford's method, which a large mean does not upset.
    pub fn of_rows(width: usize, chunks: impl Iterator<Item = impl AsRef<[f32]>>) -> Self {
        let mut columns = vec![(0.0f64, 0.0f64, 0.0f64); width];
        for chunk in chunks {
            for row in chunk.as_ref().chunks_exact(width) {
                for ((count, mean, squares), &value) in columns.iter_mut().zip(row).filter(|(_, value)| !value.is_nan())
                {
                    let distance = f64::from(value) - *mean;
                    *count += 1.0;
                    *mean += distance / *count;
                    *squares += distance * (f64::from(value) - *mean);
                }
            }
        }
        let finish = |(count, mean, squares): (f64, f64, f64)| (mean as f32, (squares / count.max(1.0)).sqrt() as f32);
        let (mean, spread) = columns.into_iter().map(finish).unzip();
        Self { mean, spread, limit: vec![NO_LIMIT; width] }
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
