//! A training job, as plain data.

use std::{ops::Range, sync::Arc};

use houdini_data::{Examples, packed};
use houdini_lang::ir::{Array, Graph, Init, Weights};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// Calibration runs its sample as one batch, so long examples of large items must not swell it.
const SAMPLED_NUMBERS: usize = 1 << 23;

/// How a program is trained: AdamW, with a warm-up and then a linear decay to zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The length of the whole schedule.
    pub steps: usize,
    /// Examples a step.
    pub batch: usize,
    /// The peak learning rate.
    pub learning_rate: f64,
    /// Decoupled weight decay.
    pub weight_decay: f64,
    /// If set, large matrices follow Muon and not Adam, at this peak rate: each step's momentum is made orthogonal.
    pub matrix_rate: Option<f64>,
    /// Whether each image is turned, zoomed and shifted a little, anew each time.
    pub warps: bool,
}

impl Recipe {
    /// The recipe for a program with this many trained weights. `perceives` means that an element is costly.
    pub fn choose(train: &Examples, weights: usize, perceives: bool) -> Self {
        let mean_size = (train.items().count() as f64 / train.len() as f64).max(1.0);
        let batch_of =
            |positions: f64, least: usize| ((positions / mean_size).round() as usize).max(least).min(train.len());
        let (batch, steps) = if perceives {
            let batch = batch_of(64.0, if mean_size > 64.0 { 1 } else { 4 });
            let examples = (10 * train.len()).min((200_000.0 / mean_size) as usize);
            (batch, (examples / batch).max(300))
        } else {
            // A batch should hold a few of each class, however rare.
            let counts = train.class_counts();
            let rarest = counts.iter().copied().filter(|&count| count > 0).min().unwrap_or(usize::MAX);
            let batch = batch_of(128.0, (4 * train.len() / rarest).clamp(16, 128));
            (batch, (3 * train.len() / (2 * batch)).clamp(1_200, 5_000))
        };
        Self {
            steps,
            batch,
            learning_rate: if weights > 10_000 {
                3e-3
            } else if weights > 1_000 {
                1e-2
            } else {
                2e-2
            },
            weight_decay: 0.01,
            matrix_rate: None,
            warps: false,
        }
    }

    /// A recipe for perception with Muon, which needs half the examples. Its steps cost more, so they are larger.
    pub fn orthogonal(self, train: &Examples) -> Self {
        let merged = if self.steps >= 1_200 && 2 * self.batch <= train.len() { 2 } else { 1 };
        Self { steps: (self.steps / merged / 2).max(200), batch: self.batch * merged, matrix_rate: Some(0.025), ..self }
    }

    /// The recipe at this share of its rates.
    pub fn slowed(self, share: f64) -> Self {
        Self { learning_rate: share * self.learning_rate, matrix_rate: self.matrix_rate.map(|it| share * it), ..self }
    }

    /// The learning rate of a step, counting from 0.
    pub fn rate_at(&self, step: usize) -> f64 {
        let warm_up = (self.steps / 50).max(10).min(self.steps / 2).max(1);
        let rising = (step + 1) as f64 / warm_up as f64;
        let falling = self.steps.saturating_sub(step) as f64 / self.steps.saturating_sub(warm_up).max(1) as f64;
        self.learning_rate * rising.min(falling)
    }
}

/// Everything that training needs to go on from where it stopped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The program. It never changes, so it is not serialised: see [`with_graph`](Self::with_graph).
    #[serde(skip)]
    pub graph: Arc<Graph>,
    /// If it gives a distribution over the values of real targets, those values in rising order. It trains by likelihood.
    pub levels: Option<Arc<[f32]>>,
    /// How it is trained.
    pub recipe: Recipe,
    /// The number of steps done.
    pub step: usize,
    /// Every trained weight, end to end in the order of [`trained`](Self::trained).
    #[serde(with = "packed")]
    pub weights: Vec<f32>,
    /// Adam's first moments, and then its second.
    #[serde(with = "packed")]
    pub moments: Vec<f32>,
    /// The mean of recent weights. It is what gets scored, since it varies far less from step to step.
    #[serde(with = "packed")]
    pub average: Vec<f32>,
    /// The scales and shifts that were measured before the first step.
    pub calibrated: Weights,
    seed: u64,
    order_seed: u64,
}

impl Job {
    /// A job with new weights.
    ///
    /// `seed` gives its weights and dropout. `order_seed` gives its batches: jobs that share it see
    /// the same examples, which makes a race fairer and lets early rounds touch few items.
    pub fn new(graph: Arc<Graph>, recipe: Recipe, seed: u64, order_seed: u64) -> Self {
        let mut random = stream(seed, 0);
        let mut weights = Vec::new();
        for (_, shape, init) in graph.parameters() {
            let count = shape.iter().product();
            match init {
                Init::Zeros => weights.extend(std::iter::repeat_n(0.0, count)),
                Init::Uniform { fan_in } => {
                    weights.extend((0..count).map(|_| random.random_range(-1.0..1.0) / (fan_in.max(1) as f32).sqrt()))
                }
                Init::Calibrated => {}
            }
        }
        Self {
            graph,
            levels: None,
            recipe,
            step: 0,
            average: weights.clone(),
            moments: vec![0.0; 2 * weights.len()],
            weights,
            calibrated: Weights::new(),
            seed,
            order_seed,
        }
    }

    /// The new job with each weight that `initial` has, under the same name and shape, taken from there.
    pub fn starting_from(mut self, initial: &Weights) -> Self {
        let given = |(name, shape, span): (&str, &[usize], Range<usize>)| {
            Some((span, initial.get(name).filter(|array| array.shape() == shape)?))
        };
        for (span, array) in self.trained().filter_map(given).collect::<Vec<_>>() {
            self.weights[span].copy_from_slice(array.values());
        }
        Self { average: self.weights.clone(), ..self }
    }

    /// A deserialised job with its program, if its weights are that program's.
    pub fn with_graph(self, graph: Arc<Graph>) -> Option<Self> {
        let count = graph.trained_weights();
        let fits = [self.weights.len(), self.average.len(), self.moments.len()] == [count, count, 2 * count];
        fits.then_some(Self { graph, ..self })
    }

    /// The name and shape of each trained parameter, and where it lies in [`weights`](Self::weights).
    pub fn trained(&self) -> impl Iterator<Item = (&str, &[usize], Range<usize>)> {
        self.graph.parameters().filter(|(.., init)| *init != Init::Calibrated).scan(0, |start, (name, shape, _)| {
            let span = *start..*start + shape.iter().product::<usize>();
            *start = span.end;
            Some((name, shape, span))
        })
    }

    /// The weights to score and to keep.
    pub fn result(&self) -> Weights {
        let trained =
            self.trained().map(|(name, shape, span)| (name.to_owned(), Array::new(shape, &self.average[span])));
        trained.chain(self.calibrated.clone()).collect()
    }

    /// The random stream for a step's dropout.
    pub fn random_at(&self, step: usize) -> ChaCha8Rng {
        stream(self.seed, step + 1)
    }

    /// The examples of each of `steps`.
    pub fn batches(&self, examples: &Examples, steps: Range<usize>) -> Vec<Vec<u32>> {
        let size = self.recipe.batch.clamp(1, examples.len());
        let per_epoch = examples.len() / size;
        let mut order: Option<(usize, Vec<u32>)> = None;
        let batch = |step: usize| {
            let epoch = step / per_epoch;
            order.take_if(|(shuffled_for, _)| *shuffled_for != epoch);
            let (_, rows) = order.get_or_insert_with(|| (epoch, self.shuffled(examples, epoch)));
            rows[step % per_epoch * size..][..size].to_vec()
        };
        steps.map(batch).collect()
    }

    /// The examples that calibration measures: the first that training will see.
    pub fn sample(&self, examples: &Examples) -> Vec<u32> {
        let mut rows = self.shuffled(examples, 0);
        let mut positions = 0;
        let has_room = |row: &&u32| {
            let before = positions;
            positions += examples.data().items_of(**row as usize).len();
            before * examples.data().pool().ty().width() < SAMPLED_NUMBERS
        };
        rows.truncate(rows.iter().take(8 * self.recipe.batch).take_while(has_room).count());
        rows
    }

    fn shuffled(&self, examples: &Examples, epoch: usize) -> Vec<u32> {
        let mut rows = examples.rows().to_vec();
        rows.shuffle(&mut stream(self.order_seed, epoch));
        rows
    }
}

fn stream(seed: u64, number: usize) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(number as u64);
    random
}
