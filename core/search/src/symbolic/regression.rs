//! Weighted sums of columns, solved in closed form, with the roundest numbers that fit as well.

use super::roundings;

/// The share of the variance that rounding in `f32` may leave.
pub(super) const NEGLIGIBLE: f64 = 1e-11;
const NEWTON_STEPS: usize = 12;

/// The normal equations of some columns and a last one of ones.
struct Normal {
    gram: Vec<Vec<f64>>,
    moments: Vec<f64>,
}

impl Normal {
    fn new(columns: &[&[f64]], targets: &[f64], weights: &[f64]) -> Self {
        let ones = vec![1.0; targets.len()];
        let columns = [columns, &[&ones]].concat();
        let inner = |a: &[f64], b: &[f64]| a.iter().zip(b).zip(weights).map(|((a, b), weight)| a * b * weight).sum();
        Self {
            gram: columns.iter().map(|a| columns.iter().map(|b| inner(a, b)).collect()).collect(),
            moments: columns.iter().map(|column| inner(column, targets)).collect(),
        }
    }

    /// The best coefficients, given those that are `fixed`. One whose column adds nothing is 0.
    fn solve(&self, fixed: &[Option<f64>]) -> Vec<f64> {
        let size = self.moments.len();
        let equation = |row: usize| -> Vec<f64> {
            match fixed[row] {
                Some(value) => (0..size).map(|column| f64::from(column == row)).chain([value]).collect(),
                None => [&self.gram[row][..], &[self.moments[row]]].concat(),
            }
        };
        let mut rows: Vec<Vec<f64>> = (0..size).map(equation).collect();
        for at in (0..size).rev() {
            let is_idle = fixed[at].is_none() && rows[at][at].abs() <= 1e-12 * self.gram[at][at];
            let pivot: Vec<f64> = match is_idle {
                true => (0..=size).map(|column| f64::from(column == at)).collect(),
                false => rows[at].iter().map(|value| value / rows[at][at]).collect(),
            };
            for row in &mut rows {
                let factor = row[at];
                row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
            }
            rows[at] = pivot;
        }
        rows.iter().map(|row| row[size]).collect()
    }

    /// How much more squared error `coefficients` leave than the `best` ones.
    fn excess(&self, coefficients: &[f64], best: &[f64]) -> f64 {
        let moves: Vec<f64> = coefficients.iter().zip(best).map(|(own, best)| own - best).collect();
        self.gram.iter().zip(&moves).map(|(row, a)| a * row.iter().zip(&moves).map(|(g, b)| g * b).sum::<f64>()).sum()
    }

    /// The roundest coefficients that add at most `allowance` to the squared error, the intercept first.
    fn rounded(&self, allowance: f64) -> Vec<f64> {
        let mut fixed = vec![None; self.moments.len()];
        let best = self.solve(&fixed);
        for at in (0..fixed.len()).rev() {
            for rounding in roundings(self.solve(&fixed)[at]) {
                fixed[at] = Some(rounding);
                if self.excess(&self.solve(&fixed), &best) <= allowance {
                    break;
                }
            }
        }
        self.solve(&fixed)
    }
}

/// The sum at each row. The last coefficient is the intercept.
fn sums(columns: &[&[f64]], coefficients: &[f64], rows: usize) -> Vec<f64> {
    let sum = |row: usize| columns.iter().zip(coefficients).map(|(column, weight)| column[row] * weight).sum::<f64>();
    (0..rows).map(|row| sum(row) + coefficients[columns.len()]).collect()
}

pub(super) fn centred(values: &[f64]) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| value - mean).collect()
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// How far a fit may be rounded, in variances of its noise: about as far as chance would move it.
fn slack(columns: &[&[f64]]) -> f64 {
    (2 * columns.len() + 6) as f64
}

/// The coefficients with the least squared error, and then the intercept.
pub(super) fn least_squares(columns: &[&[f64]], targets: &[f64]) -> Vec<f64> {
    let normal = Normal::new(columns, targets, &vec![1.0; targets.len()]);
    let fitted = sums(columns, &normal.solve(&vec![None; columns.len() + 1]), targets.len());
    let noise = fitted.iter().zip(targets).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / targets.len() as f64;
    normal.rounded(slack(columns) * noise + NEGLIGIBLE * dot(&centred(targets), &centred(targets)))
}

/// The coefficients of a logistic regression, and then the intercept. They stay finite where the truths are separable.
pub(super) fn logistic(columns: &[&[f64]], truths: &[f64], weights: &[f64]) -> Vec<f64> {
    let free = vec![None; columns.len() + 1];
    let step = |coefficients: &[f64]| {
        let respond = |((logit, truth), weight): ((f64, &f64), &f64)| {
            let chance = 1.0 / (1.0 + (-logit).exp());
            let slope = (chance * (1.0 - chance)).max(1e-3);
            (logit + (truth - chance) / slope, weight * slope)
        };
        let logits = sums(columns, coefficients, truths.len());
        let (responses, weights): (Vec<f64>, Vec<f64>) =
            logits.into_iter().zip(truths).zip(weights).map(respond).unzip();
        Normal::new(columns, &responses, &weights)
    };
    let coefficients =
        (0..NEWTON_STEPS).fold(vec![0.0; free.len()], |coefficients, _| step(&coefficients).solve(&free));
    step(&coefficients).rounded(1.0)
}

/// Up to `most` columns, each the one that explains most of what those before it leave, while that is beyond chance.
///
/// Of columns that explain nearly as much, the first is taken. It also returns the share of the variance that they explain.
pub(super) fn select_forward(columns: &[&[f64]], targets: &[f64], most: usize) -> (Vec<usize>, f64) {
    let (mut left, mut chosen) = (centred(targets), Vec::new());
    let mut columns: Vec<(Vec<f64>, f64)> =
        columns.iter().map(|column| centred(column)).map(|it| (it.clone(), dot(&it, &it))).collect();
    let (variance, chance) = (dot(&left, &left), 2.0 * (2.0 + columns.len() as f64).ln() / targets.len() as f64);
    while chosen.len() < most && dot(&left, &left) > NEGLIGIBLE * variance {
        let gain = |(column, whole): &(Vec<f64>, f64)| {
            let square = dot(column, column);
            if square > 1e-9 * whole { dot(column, &left).powi(2) / square } else { 0.0 }
        };
        let (gains, total): (Vec<f64>, _) = (columns.iter().map(gain).collect(), dot(&left, &left));
        let best = gains.iter().copied().fold(0.0, f64::max);
        let is_good = |gain: &f64| total - gain <= (total - best) * (1.0 + chance / 2.0) + NEGLIGIBLE * variance;
        let Some(next) = gains.iter().position(is_good).filter(|_| best > chance * total) else { break };
        let axis = columns[next].0.clone();
        for column in columns.iter_mut().map(|(column, _)| column).chain([&mut left]) {
            let along = dot(column, &axis) / dot(&axis, &axis);
            column.iter_mut().zip(&axis).for_each(|(value, axis)| *value -= along * axis);
        }
        chosen.push(next);
    }
    (chosen, 1.0 - dot(&left, &left) / variance.max(f64::MIN_POSITIVE))
}

/// The share of the targets' variance that up to `most` of the columns explain. NaN is a target that is missing.
pub(crate) fn explained(columns: &[Vec<f64>], targets: &[f64], most: usize) -> f64 {
    let columns: Vec<Vec<f64>> = columns.iter().map(|column| known(column, targets)).collect();
    select_forward(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &known(targets, targets), most).1
}

/// The least-squares coefficient of each column, beside an intercept. NaN is a target that is missing.
pub(crate) fn coefficients(columns: &[Vec<f64>], targets: &[f64]) -> Vec<f64> {
    let (columns, targets): (Vec<_>, _) =
        (columns.iter().map(|it| known(it, targets)).collect(), known(targets, targets));
    let normal =
        Normal::new(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &targets, &vec![1.0; targets.len()]);
    normal.solve(&vec![None; columns.len() + 1])[..columns.len()].to_vec()
}

/// The share of the targets' variance that one column explains, once it is scaled and shifted.
pub(crate) fn agreement(column: &[f64], targets: &[f64]) -> f64 {
    let (column, targets) = (centred(&known(column, targets)), centred(&known(targets, targets)));
    Some(dot(&column, &targets).powi(2) / dot(&column, &column) / dot(&targets, &targets))
        .filter(|share| share.is_finite())
        .unwrap_or(0.0)
}

fn known(column: &[f64], targets: &[f64]) -> Vec<f64> {
    column.iter().zip(targets).filter(|(_, target)| !target.is_nan()).map(|(value, _)| *value).collect()
}
