//! Noting which columns come close to the targets, alone or in pairs, up to a scale and a shift.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Sample, factors::Factors};

/// How many of the best columns of each cost are fitted.
const SHORTLIST: usize = 12;
/// So many of the first columns, up to this cost, are offered to sums of several.
const CHEAP: (usize, usize) = (400, 3);
/// A column that leaves this share of the variance may be exact, in `f32`.
const ROUNDING: f32 = 1e-5;
const MOST_BEARINGS: usize = 1 << 20;
/// Bearings this close are the same.
const SAME_BEARING: f32 = 2e-5;
/// What stands for an infinity, so that sums of squares stay finite.
const LARGEST: f32 = 1e9;

/// Which way a column points once the targets and the mean are taken out of it.
///
/// The targets are a weighted sum of two columns exactly when those two share a bearing, so sorting finds such pairs.
struct Bearing {
    id: u32,
    cost: u8,
    direction: [f32; 4],
    /// How much of the targets there is in it.
    slope: f32,
}

pub(super) struct Scout {
    known: Vec<usize>,
    truths: Option<Vec<bool>>,
    /// The targets, and then random directions. All are orthogonal, with mean 0 and length 1.
    axes: [Vec<f32>; 5],
    centred: Vec<f32>,
    bearings: Vec<Bearing>,
    pub factors: Factors,
    /// For each cost, the best columns and the share of the variance that they leave.
    pub best: Vec<Vec<(f32, u32)>>,
    /// The first columns, with their costs.
    pub cheap: Vec<(usize, u32)>,
    /// Whether a column has matched the targets.
    pub has_match: bool,
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest), mut lanes) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    a.iter().zip(b).for_each(|(a, b)| (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]));
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

fn centre(values: &mut [f32]) {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
}

impl Scout {
    pub fn new(sample: &Sample) -> Self {
        let (known, mut random) = (sample.known(), ChaCha8Rng::seed_from_u64(0));
        let mut axes: [Vec<f32>; 5] = std::array::from_fn(|axis| {
            known.iter().map(|&row| if axis == 0 { sample.targets[row] } else { random.random() }).collect()
        });
        for axis in 0..axes.len() {
            let (earlier, [own, ..]) = axes.split_at_mut(axis) else { break };
            centre(own);
            for other in earlier {
                let along = dot(own, other);
                own.iter_mut().zip(other).for_each(|(value, other)| *value -= along * *other);
            }
            let length = dot(own, own).sqrt().max(f32::MIN_POSITIVE);
            own.iter_mut().for_each(|value| *value /= length);
        }
        let truths = sample.truths.map(|_| known.iter().map(|&row| sample.targets[row] > 0.5).collect());
        let (centred, bearings, best, cheap) = Default::default();
        let factors = if sample.truths.is_some() { Factors::default() } else { Factors::new(&sample.targets) };
        Self { known, truths, factors, axes, centred, bearings, best, cheap, has_match: false }
    }

    /// Notes a column, and says whether it matches the targets.
    pub fn see(&mut self, id: u32, cost: usize, column: &[f32]) -> bool {
        self.centred.clear();
        self.centred.extend(self.known.iter().map(|&row| column[row].clamp(-LARGEST, LARGEST)));
        let separates = self.separates();
        if self.centred.iter().all(|value| (value - self.centred[0]).abs() <= ROUNDING * value.abs()) {
            return false;
        }
        centre(&mut self.centred);
        let (square, along) = (dot(&self.centred, &self.centred), dot(&self.centred, &self.axes[0]));
        let unfitted = (1.0 - along * along / square).clamp(0.0, 1.0);
        let left = if separates { unfitted * ROUNDING } else { unfitted };
        if left.is_nan() {
            return false;
        }
        if self.cheap.len() < CHEAP.0 && cost <= CHEAP.1 {
            self.cheap.push((cost, id));
        }
        self.list(id, cost, left);
        self.factors.see(id, cost, column);
        if self.truths.is_none() && left > ROUNDING && self.bearings.len() < MOST_BEARINGS {
            let direction = [1, 2, 3, 4].map(|axis| dot(&self.centred, &self.axes[axis]));
            let length = dot(&direction, &direction).sqrt().copysign(direction[3]);
            let direction = direction.map(|it| it / length);
            self.bearings.push(Bearing { id, cost: cost as u8, direction, slope: along / length });
        }
        self.has_match |= left <= ROUNDING;
        left <= ROUNDING
    }

    /// Whether some threshold on the column gives the truths.
    fn separates(&self) -> bool {
        let Some(truths) = &self.truths else { return false };
        let mut ranges = [(f32::INFINITY, f32::NEG_INFINITY); 2];
        self.centred.iter().zip(truths).all(|(&value, &truth)| {
            let (least, most) = &mut ranges[usize::from(truth)];
            (*least, *most) = (least.min(value), most.max(value));
            ranges[0].1 < ranges[1].0 || ranges[1].1 < ranges[0].0
        })
    }

    fn list(&mut self, id: u32, cost: usize, left: f32) {
        self.best.resize(self.best.len().max(cost + 1), Vec::new());
        let place = self.best[cost].partition_point(|(other, _)| *other <= left);
        // A column that only scales or shifts one that is listed leaves just the same.
        let is_alike = |(other, _): &(f32, u32)| left > ROUNDING && (other - left).abs() < 1e-6;
        if place < SHORTLIST && !self.best[..=cost].iter().flatten().any(is_alike) {
            self.best[cost].insert(place, (left, id));
            self.best[cost].truncate(SHORTLIST);
        }
    }

    /// The pairs of columns that the targets seem to be a weighted sum of, cheapest first.
    pub fn pairs(&mut self) -> Vec<[u32; 2]> {
        self.bearings.sort_by(|a, b| a.direction[0].total_cmp(&b.direction[0]));
        let mut pairs = Vec::new();
        for (rank, a) in self.bearings.iter().enumerate() {
            let is_near = |b: &Bearing, axis: usize| (a.direction[axis] - b.direction[axis]).abs() < SAME_BEARING;
            let beside = self.bearings[rank + 1..].iter().take(64).take_while(|b| is_near(b, 0));
            let differs = |b: &Bearing| (a.slope - b.slope).abs() > 0.02 * (1.0 + a.slope.abs().min(b.slope.abs()));
            let partners = beside.filter(|b| (1..4).all(|axis| is_near(b, axis)) && differs(b));
            pairs.extend(partners.map(|b| (a.cost + b.cost, [a.id.min(b.id), a.id.max(b.id)])));
        }
        pairs.sort_unstable();
        pairs.into_iter().map(|(_, pair)| pair).collect()
    }
}
