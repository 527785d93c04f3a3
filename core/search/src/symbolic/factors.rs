//! Finding two columns whose product or ratio is the targets, up to a scale, without trying each pair.

/// How many rows a column is known by.
const ROWS: usize = 9;
const MOST: usize = 1 << 20;
/// Logarithms this close are the same.
const SAME: f32 = 1e-4;

/// Three contrasts of the logarithms of a column's sizes. Those of a product are the sum of its factors'.
type Contrasts = [f32; 3];

/// Two columns, whether the first is divided by the second, and their cost together.
pub(super) type Factoring = (usize, [u32; 2], bool);

#[derive(Default)]
pub(super) struct Factors {
    /// Rows whose target is not 0.
    rows: Vec<usize>,
    wanted: Contrasts,
    columns: Vec<(Contrasts, u32, u8)>,
}

impl Factors {
    pub fn new(targets: &[f32]) -> Self {
        let usable: Vec<usize> = (0..targets.len()).filter(|&row| targets[row].abs() > 0.0).collect();
        let rows = usable.iter().step_by((usable.len() / ROWS).max(1)).take(ROWS).copied().collect();
        let this = Self { rows, ..Self::default() };
        this.contrasts(targets).map_or_else(Self::default, |wanted| Self { wanted, ..this })
    }

    fn contrasts(&self, column: &[f32]) -> Option<Contrasts> {
        let rows: &[usize; ROWS] = self.rows.as_slice().try_into().ok()?;
        let logs = rows.map(|row| column[row].abs().ln());
        let contrasts = [0, 3, 6].map(|at| logs[at] + 0.618 * logs[at + 1] - 1.618 * logs[(at + 5) % ROWS]);
        contrasts.iter().all(|contrast| contrast.is_finite()).then_some(contrasts)
    }

    pub fn see(&mut self, id: u32, cost: usize, column: &[f32]) {
        if self.columns.len() < MOST {
            self.columns.extend(self.contrasts(column).map(|contrasts| (contrasts, id, cost as u8)));
        }
    }

    /// The pairs that seem to give the targets, cheapest first.
    pub fn find(&mut self) -> Vec<Factoring> {
        self.columns.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        let mut found = Vec::new();
        for divides in [false, true] {
            for (contrasts, second, second_cost) in &self.columns {
                let needed = [0, 1, 2].map(|at| self.wanted[at] + if divides { contrasts[at] } else { -contrasts[at] });
                let near = &self.columns[self.columns.partition_point(|(own, ..)| own[0] < needed[0] - SAME)..];
                let near = near.iter().take(32).take_while(|(own, ..)| own[0] < needed[0] + SAME);
                let firsts = near.filter(|(own, ..)| (1..3).all(|at| (own[at] - needed[at]).abs() < SAME));
                found.extend(
                    firsts.map(|(_, first, cost)| (usize::from(cost + second_cost), [*first, *second], divides)),
                );
            }
        }
        found.sort_unstable();
        found
    }
}
