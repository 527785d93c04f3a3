//! Running a sequence, with its baselines and learning curves on request.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Method, Watcher, baselines};
use crate::{
    Error, Fitted, Houdini, Learned, Options,
    data::{DataError, Metrics, Task},
    lang::ir::Weights,
    paper::{Corpus, Curve, Sequence, Sizes, Source, TaskSpec, draw_curves},
};

/// What to run.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The tasks.
    pub sequence: Sequence,
    /// The folder that holds the data sets.
    pub data: PathBuf,
    /// How many examples are drawn.
    pub sizes: Sizes,
    /// The baselines that are run too.
    pub baselines: Vec<Method>,
    /// Smaller shares of each task's data to try too, in percent. Earlier tasks keep all of theirs.
    pub fractions: Vec<usize>,
    /// Whether each winner is distilled too, into `NAME_distilled`, once the sequence has ended.
    pub distils: bool,
}

/// One method's result with one share of a task's data.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    /// How it was learned.
    pub method: Method,
    /// The share of the training and validation examples, in percent.
    pub percent: usize,
    /// The program.
    pub program: String,
    /// Its test metrics.
    pub test: Metrics,
}

/// The results of one task of a sequence.
#[derive(Clone, Debug, Serialize)]
pub struct Reproduced {
    /// The search on all the data.
    #[serde(flatten)]
    pub learned: Learned,
    /// Every method and share that was run.
    pub points: Vec<Point>,
    /// The winner with formulas for its small modules, if that was asked for and any did as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distilled: Option<Learned>,
}

/// Learns a sequence into the library of `houdini`. The seed also chooses the classes and draws the examples.
pub fn reproduce(
    houdini: &mut Houdini,
    plan: &Plan,
    options: &Options,
    watcher: &impl Watcher,
) -> Result<Vec<Reproduced>, Error> {
    houdini.library().check_writable()?;
    let specs = plan.sequence.tasks(options.seed);
    let mut corpora = BTreeMap::new();
    for spec in &specs {
        if let Entry::Vacant(entry) = corpora.entry(spec.source) {
            entry.insert(Corpus::read(spec.source, &plan.data)?);
        }
    }
    // Low-level transfer from digits to signs needs images of one shape.
    let widened = corpora
        .get(&Source::Mnist)
        .filter(|_| plan.baselines.contains(&Method::LowLevelTransfer) && corpora.contains_key(&Source::Gtsrb))
        .map(|digits| digits.widened(32));
    let generate = |houdini: &Houdini, spec: &TaskSpec, corpus| {
        spec.generate(corpus, plan.sizes, options.seed).task(houdini.registry())
    };
    let (mut results, mut networks) = (Vec::new(), Vec::<Weights>::new());
    for spec in &specs {
        let task = generate(houdini, spec, &corpora[&spec.source])?;
        let mut run = Trials { houdini, watcher, points: Vec::new() };
        for &percent in &plan.fractions {
            run.fit(Method::Houdini, &task, percent, options)?;
        }
        let fitted = run.fit(Method::Houdini, &task, 100, options)?;
        if !plan.baselines.is_empty() {
            let wide = widened
                .as_ref()
                .filter(|_| spec.source == Source::Mnist)
                .map(|corpus| generate(run.houdini, spec, corpus))
                .transpose()?;
            // The paper starts its last grid task from the network that read single images.
            let earlier = if plan.sequence == Sequence::Gs2 { networks.first() } else { networks.last() };
            let searched = Some(&fitted).filter(|_| wide.is_none());
            networks.push(run.baselines(wide.as_ref().unwrap_or(&task), plan, options, earlier, searched)?);
        }
        let points = run.points;
        results.push(Reproduced { learned: houdini.keep(fitted)?, points, distilled: None });
    }
    for (spec, result) in specs.iter().zip(&mut results).filter(|_| plan.distils) {
        let task = generate(houdini, spec, &corpora[&spec.source])?.renamed(&format!("{}_distilled", spec.name()))?;
        let fitted = watcher.watch(task.name(), |observer| houdini.distil(&spec.name(), &task, options, observer))?;
        result.distilled = (fitted.learned.candidates > 1).then(|| houdini.keep(fitted)).transpose()?;
    }
    Ok(results)
}

/// The runs on one task. They leave the library alone.
struct Trials<'a, W> {
    houdini: &'a mut Houdini,
    watcher: &'a W,
    points: Vec<Point>,
}

impl<W: Watcher> Trials<'_, W> {
    fn fit(&mut self, method: Method, task: &Task, percent: usize, options: &Options) -> Result<Fitted, Error> {
        let detail = if (method, percent) == (Method::Houdini, 100) {
            String::new()
        } else {
            format!(" ({method}, {percent}% of the data)")
        };
        let task = task.with_share(percent, options.seed);
        let fitted = self
            .watcher
            .watch(&format!("{}{detail}", task.name()), |observer| self.houdini.fit(&task, options, observer))?;
        self.record(method, percent, &fitted.learned);
        Ok(fitted)
    }

    fn record(&mut self, method: Method, percent: usize, learned: &Learned) {
        self.points.push(Point {
            method,
            percent,
            program: learned.program.clone(),
            test: learned.test.unwrap_or_default(),
        });
    }

    /// Runs the baselines at each share, and returns the weights that the next task transfers from.
    fn baselines(
        &mut self,
        task: &Task,
        plan: &Plan,
        options: &Options,
        earlier: Option<&Weights>,
        searched: Option<&Fitted>,
    ) -> Result<Weights, Error> {
        let mut weights = Weights::new();
        for percent in plan.fractions.iter().copied().chain([100]) {
            // A program trains the same in any search, so a winner that is the baseline need not train again.
            if let Some(same) =
                searched.filter(|searched| percent == 100 && searched.learned.program == baselines::network(task))
            {
                self.record(Method::Standalone, percent, &same.learned);
                weights.clone_from(&same.weights);
            } else if earlier.is_none() || plan.baselines.contains(&Method::Standalone) {
                weights =
                    self.fit(Method::Standalone, task, percent, &baselines::options(task, options, None))?.weights;
            }
            if earlier.is_some() && plan.baselines.contains(&Method::LowLevelTransfer) {
                weights = self
                    .fit(Method::LowLevelTransfer, task, percent, &baselines::options(task, options, earlier))?
                    .weights;
            }
        }
        Ok(weights)
    }
}

impl Reproduced {
    /// Draws test error against the share of the data, a curve for each method, as an SVG file.
    pub fn plot(&self, path: &Path) -> Result<(), DataError> {
        let (measure, scale) =
            if self.learned.validation.rmse.is_some() { ("test RMSE", 1.0) } else { ("test error, %", 100.0) };
        let curve = |method: Method| {
            let points = self.points.iter().filter(|point| point.method == method);
            Curve {
                label: method.to_string(),
                points: points.map(|point| (point.percent as f64, scale * point.test.headline())).collect(),
            }
        };
        let mut curves = Vec::from([Method::Houdini, Method::Standalone, Method::LowLevelTransfer].map(curve));
        curves.retain(|curve| !curve.points.is_empty());
        draw_curves(path, &self.learned.name, measure, &curves)
    }
}
