//! The paper's individual tasks.

use std::{path::Path, sync::Arc};

use houdini_data::{Arrays, DataError, Dataset, Examples, Expected, Metric, Pool, Task};
use houdini_lang::{Registry, Type};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::{Corpus, Images, Source, generate};

const DIGIT_COSTS: [(usize, f32); 5] = [(1, 1.0), (3, 3.0), (5, 5.0), (7, 7.0), (9, 9.0)];
/// The signs for 30, 50, 70, 80 and 100 km/h.
const SIGN_COSTS: [(usize, f32); 5] = [(1, 9.0), (2, 7.0), (4, 5.0), (5, 3.0), (6, 1.0)];

/// What is to be learned of some images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Whether an image is of this class.
    Recognise(usize),
    /// How many images in a list are of this class. Lists have 2 to 5 images, and 6 to 8 in the test.
    Count(usize),
    /// An image's class.
    Classify,
    /// The sum of a list's digits.
    Sum,
    /// The sum of 15 digits, where each training image is seen once.
    Sum15,
    /// The cost that an image stands for.
    Regress,
    /// The least cost of reaching each cell of a grid. Grids have sides of 3 and 4, and 5 in the test.
    ShortestPath,
}

/// One task of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskSpec {
    /// The images.
    pub source: Source,
    /// What is learned of them.
    pub goal: Goal,
}

/// How many examples are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// For training.
    pub train: usize,
    /// For validation, and as many for the test.
    pub held_out: usize,
}

impl Sizes {
    /// The paper's.
    pub const PAPER: Self = Self { train: 12_000, held_out: 2_100 };
}

/// A task's training, validation and test data.
pub struct Generated {
    name: String,
    output: Type,
    metric: Metric,
    parts: [(Arc<Pool>, Arrays); 3],
}

const PARTS: [&str; 3] = ["train", "validation", "test"];

impl TaskSpec {
    /// The task's name, after the paper's.
    pub fn name(&self) -> String {
        match (self.goal, self.source) {
            (Goal::Recognise(class), Source::Norb) => format!("is_toy_{class}"),
            (Goal::Recognise(class), _) => format!("recognize_digit_{class}"),
            (Goal::Count(class), Source::Norb) => format!("count_toy_{class}"),
            (Goal::Count(class), _) => format!("count_digit_{class}"),
            (Goal::Classify, _) => "classify_digit".into(),
            (Goal::Sum, _) => "sum_digits".into(),
            (Goal::Sum15, _) => "sum15".into(),
            (Goal::Regress, Source::Gtsrb) => "regress_speed".into(),
            (Goal::Regress, _) => "regress_mnist".into(),
            (Goal::ShortestPath, Source::Gtsrb) => "shortest_path_street".into(),
            (Goal::ShortestPath, _) => "shortest_path_mnist".into(),
        }
    }

    /// Draws the task's examples. Tasks with the same `seed` set the same images aside for validation.
    pub fn generate(&self, corpus: &Corpus, sizes: Sizes, seed: u64) -> Generated {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(
            self.name().bytes().fold(0, |stream: u64, byte| stream.wrapping_mul(31).wrapping_add(byte.into())),
        );
        let [train, validation] = corpus.split(seed);
        let parts =
            [(&train, sizes.train, false), (&validation, sizes.held_out, false), (&corpus.test, sizes.held_out, true)];
        let parts =
            parts.map(|(images, count, test)| (images.pool.clone(), self.draw(images, count, test, &mut random)));
        let output = match self.goal {
            Goal::Recognise(_) => Type::bool(),
            Goal::Classify => Type::class(self.source.classes()),
            Goal::ShortestPath => Type::adt("grid", Type::real(1)),
            _ => Type::real(1),
        };
        let metric = if self.goal == Goal::Sum15 { Metric::Error } else { Metric::Rmse };
        Generated { name: self.name(), output, metric, parts }
    }

    fn draw(&self, images: &Images, count: usize, test: bool, random: &mut ChaCha8Rng) -> Arrays {
        let lengths = if test { 6..=8 } else { 2..=5 };
        let costs = if self.source == Source::Gtsrb { &SIGN_COSTS } else { &DIGIT_COSTS };
        match self.goal {
            Goal::Recognise(class) => generate::recognition(images, class, count, random),
            Goal::Count(class) => generate::counting_lists(images, class, count, lengths, random),
            Goal::Classify => generate::every_image(
                images,
                &(0..self.source.classes()).map(|class| (class, class as f32)).collect::<Vec<_>>(),
            ),
            Goal::Sum => generate::summing_lists(images, count, lengths, random),
            Goal::Sum15 if test => generate::summing_lists(images, 10_000, 15..=15, random),
            Goal::Sum15 => generate::summing_each_once(images, 15, random),
            Goal::Regress => generate::every_image(images, costs),
            Goal::ShortestPath if test => generate::grids(images, costs, 10_000, 5..=5, random),
            Goal::ShortestPath => generate::grids(images, costs, count, 3..=4, random),
        }
    }
}

impl Generated {
    /// The task, in memory.
    pub fn task(&self, registry: &Registry) -> Result<Task, DataError> {
        let expected = Expected { input: None, output: Some(&self.output), labelled: true };
        let [train, validation, test] = [0, 1, 2].map(|part| {
            let (pool, arrays) = &self.parts[part];
            Dataset::over_pool(&format!("{} ({})", self.name, PARTS[part]), pool.clone(), arrays, expected, registry)
                .map(Examples::from)
        });
        Task::new(&self.name, train?, Some(validation?), Some(test?))?.judged_by(self.metric)
    }

    /// Writes the task into `folder` as `NAME.toml` and three `.npz` files.
    pub fn save(&self, folder: &Path) -> Result<(), DataError> {
        let mut text = format!("name = \"{}\"\noutput = \"{}\"\n", self.name, self.output);
        text += if self.metric == Metric::Error { "metric = \"error\"\n" } else { "" };
        for (part, (pool, arrays)) in PARTS.into_iter().zip(&self.parts) {
            let file = format!("{}_{part}.npz", self.name);
            arrays.clone().with("items", pool.fields()[0].clone()).write(&folder.join(&file))?;
            text += &format!("{part} = \"{file}\"\n");
        }
        let path = folder.join(format!("{}.toml", self.name));
        std::fs::write(&path, text).map_err(|error| DataError::at(&path, error))
    }
}
