//! What a winner is measured against: a plain neural network, and itself on other folds.

use std::{
    num::NonZeroUsize,
    panic::resume_unwind,
    sync::{Arc, atomic::Ordering},
    thread,
    time::{Duration, Instant},
};

use houdini_data::{Constraints, Metrics, Task};
use houdini_executor::Executor;
use houdini_lang::{
    Atom, Choices, Language, Registry, Type,
    dense::{is_dense, is_image},
};
use houdini_library::Library;
use houdini_search::{Observer, Options, Strategy};
use houdini_torch::{Settings, Torch};
use serde::{Deserialize, Serialize};

use crate::{Error, Fitted, Houdini, Learned};

/// The share of a time limit that is kept back for the network.
const TIME_SHARE: f64 = 0.2;

/// A plain neural network, trained on a task's data just as a candidate is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    /// The network, as a program.
    pub program: String,
    /// Its metrics on validation data.
    pub validation: Metrics,
    /// Its metrics on test data, if the task has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Metrics>,
    /// Whether it trained to the end, or ran out of time.
    pub finished: bool,
}

/// A search repeated with each fold of the training examples as its test data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CrossValidation {
    /// The mean of the folds' test metrics.
    pub mean: Metrics,
    /// The standard deviation of their RMSE, or share of errors.
    pub spread: f64,
    /// Each fold's report.
    pub folds: Vec<Learned>,
}

/// Whether these metrics are the better ones. Where a class is rare, only F1 may show it.
pub(crate) fn does_better(own: Metrics, other: Metrics) -> bool {
    own.headline() < other.headline() || own.f1 > other.f1
}

/// What people would reach for without a search: a GRU over a sequence, and message passing over a graph.
fn network(input: &Type, output: &Type, registry: &Registry) -> String {
    let hidden = Type::real(16);
    let Type::Adt { name, element, edge } = input else {
        let family = match input {
            Type::Tensor(Atom::Token, _) => "embedding",
            _ if is_dense(input) && !matches!(input, Type::Tensor(_, shape) if is_image(shape)) => "mlp",
            _ => "cnn",
        };
        return format!("{family}<{output}>");
    };
    let each = |output: &Type| format!("map({})", network(element, output, registry));
    match registry.adt(name) {
        _ if output.layers().len() > 1 => each(output.parts()[0]),
        Some(adt) if adt.unordered => {
            let passing = match (adt.offers("neighbours"), **edge == Type::UNIT) {
                (false, _) => "",
                (true, true) => " |> aggregate(add, mlp)",
                (true, false) => " |> aggregate_edges(add, mlp)",
            };
            format!("{}{passing} |> {}", each(&hidden), if output.is_flat() { "mean |> mlp" } else { "map(mlp)" })
        }
        _ if each(&hidden).starts_with("map(mlp") => format!("gru<{output}>"),
        _ => format!("{} |> gru<{output}>", each(&hidden)),
    }
}

impl Houdini {
    /// Like [`fit`](Self::fit), and also trains a plain neural network on the same data, to compare the winner with.
    pub fn fit_beside_baseline(
        &mut self,
        task: &Task,
        options: &Options,
        observer: &Observer<'_>,
    ) -> Result<Fitted, Error> {
        let (start, ty) = (Instant::now(), task.ty());
        let network = network(&ty.inputs()[0], ty.output(), &self.registry);
        let mut plain_task = task.clone().with_choices(Choices::new());
        plain_task.constraints = Constraints::default();
        let plain = Options {
            sketch: Some(network.parse()?),
            language: Language::Full,
            target_error: None,
            strategy: Strategy::default(),
            ignores_guide: true,
            ignores_abstractions: true,
            ..options.clone()
        };
        // A small network can use only one core, and a search leaves one idle much of the time.
        let has_idle_core = self.executor.cluster.is_none() && self.executor.local.settings().jobs.get() > 1;
        let is_aside = options.time.is_none() && has_idle_core && !network.contains("cnn");
        let (mut fitted, rival) = if is_aside {
            self.fit_both((task, options), (&plain_task, plain), observer)?
        } else {
            let time = options.time.map(|time| time.mul_f64(1.0 - TIME_SHARE));
            let fitted = self.fit(task, &Options { time, ..options.clone() }, observer)?;
            let time = options.time.map(|time| time.saturating_sub(start.elapsed()));
            let rival = if fitted.learned.program == network {
                Ok(fitted.learned.clone())
            } else {
                self.fit(&plain_task, &Options { time, ..plain }, observer).map(|rival| rival.learned)
            };
            (fitted, rival)
        };
        let winner = &mut fitted.learned;
        match rival {
            Err(fault @ Error::Cluster(_)) => return Err(fault),
            _ if options.interrupt.load(Ordering::Relaxed) => {}
            Ok(Learned { program, validation, test, top, .. }) => {
                if program != winner.program
                    && !does_better(winner.validation, validation)
                    && validation.headline() > 0.0
                {
                    winner.notes.push("it does no better on validation than the plain network".into());
                }
                winner.baseline = Some(Baseline { program, validation, test, finished: top[0].finished });
            }
            Err(error) => winner.notes.push(format!("the plain network gave no score: {error}")),
        }
        winner.seconds = start.elapsed().as_secs_f64();
        Ok(fitted)
    }

    /// Runs a second search on a thread of its own. It is ended if the first fails or is interrupted.
    fn fit_both(
        &mut self,
        (task, options): (&Task, &Options),
        (other_task, other_options): (&Task, Options),
        observer: &Observer<'_>,
    ) -> Result<(Fitted, Result<Learned, Error>), Error> {
        let torch = Torch::new(Settings { jobs: NonZeroUsize::MIN, ..self.executor.local.settings() })?;
        let mut other = Self {
            registry: self.registry.clone(),
            library: Library::open(self.library.directory())?,
            executor: Executor { journal: self.executor.journal.clone(), ..Executor::new(torch) },
        };
        let other_options = Options { interrupt: Arc::default(), ..other_options };
        thread::scope(|scope| {
            let aside = scope.spawn(|| other.fit(other_task, &other_options, &|_| ()).map(|fitted| fitted.learned));
            let fitted = self.fit(task, options, observer);
            while fitted.is_ok() && !aside.is_finished() && !options.interrupt.load(Ordering::Relaxed) {
                thread::sleep(Duration::from_millis(5));
            }
            other_options.interrupt.store(true, Ordering::Relaxed);
            Ok((fitted?, aside.join().unwrap_or_else(|panic| resume_unwind(panic))))
        })
    }

    /// Searches once for each of `folds` folds of the task's training examples, and leaves the library as it is.
    ///
    /// Folds keep groups whole and classes in proportion. The result judges the search as a whole, and steers no choice.
    pub fn cross_validate(
        &mut self,
        task: &Task,
        folds: usize,
        options: &Options,
        observer: &Observer<'_>,
    ) -> Result<CrossValidation, Error> {
        let tasks = task.folds(folds, options.seed);
        if folds < 2 || tasks.len() < folds || tasks.iter().any(|task| task.checked_split(options.seed).is_err()) {
            return Err(Error::Module(
                task.name().into(),
                format!("its examples or groups cannot be split into {folds} folds"),
            ));
        }
        let folds = tasks
            .iter()
            .map(|fold| Ok(self.fit(fold, options, observer)?.learned))
            .collect::<Result<Vec<_>, Error>>()?;
        let mean = |metric: &dyn Fn(Metrics) -> Option<f64>| {
            Some(folds.iter().map(|fold| metric(fold.test?)).sum::<Option<f64>>()? / folds.len() as f64)
        };
        let means = Metrics {
            rmse: mean(&|it| it.rmse),
            mae: mean(&|it| it.mae),
            error: mean(&|it| it.error),
            f1: mean(&|it| it.f1),
        };
        let spread = mean(&|it| Some((it.headline() - means.headline()).powi(2))).unwrap_or_default().sqrt();
        Ok(CrossValidation { mean: means, spread, folds })
    }
}
