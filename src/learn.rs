//! Learning a task: search, test once, and store.

use std::{sync::Arc, time::Instant};

use houdini_data::{Feature, Metrics, Score, Splits, Task};
use houdini_executor::Cluster;
use houdini_lang::{
    Expr, FeatureNames, Head, Module, Scope, Term, Type,
    ir::{Graph, Weights},
    lower,
};
use houdini_library::{Contents, TaskRecord};
use houdini_search::{Observer, Options, Outcome, Problem, Profile, Rules, SearchError, Stop, Tried, Winner, search};
use serde::{Deserialize, Serialize};

use crate::{Baseline, CrossValidation, Error, Houdini, baseline::does_better, readable::sums};

/// How many of the best programs a report lists.
const TOP: usize = 3;

/// The report on a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learned {
    /// The task's name.
    pub name: String,
    /// The winner's type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// The winner.
    pub program: String,
    /// Each of its new modules that is a weighted sum, written out to three digits.
    pub sums: Vec<String>,
    /// The library modules that it uses.
    pub reused: Vec<String>,
    /// How many programs were scored.
    pub candidates: usize,
    /// How many were trained, however briefly.
    pub trained: usize,
    /// The winner's metrics on validation data.
    pub validation: Metrics,
    /// Its metrics on test data, if the task has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Metrics>,
    /// The validation metrics of always predicting the mean.
    pub constant: Metrics,
    /// Its test metrics, if the task has test data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant_test: Option<Metrics>,
    /// A plain neural network on the same data, if one was trained.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// How the search did on folds of the training data, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_validation: Option<CrossValidation>,
    /// What the user should know: how the data was read, and whether the winner is worth having.
    pub notes: Vec<String>,
    /// The share of validation positions whose item is also trained on.
    pub overlap: f64,
    /// Whether, once chosen and scored, the winner went on to train on the validation examples too.
    pub refitted: bool,
    /// Why the search stopped.
    pub stop: Stop,
    /// How long the search and the test took.
    pub seconds: f64,
    /// The winner, and the best of the rest by validation loss.
    pub top: Vec<Tried>,
    /// The programs that no smaller one does as well as.
    pub front: Vec<Tried>,
    /// The programs that failed, each with the cause.
    pub failures: Vec<(String, String)>,
    /// Every program that was scored, the winner first.
    #[serde(skip)]
    pub ranking: Vec<Tried>,
}

/// A winner that is not in the library yet.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The report.
    pub learned: Learned,
    /// The whole program, frozen.
    pub program: Module,
    /// The trained weights of its fresh modules.
    pub weights: Weights,
    contents: Contents,
    record: TaskRecord,
}

impl Houdini {
    /// Adds a winner to the library.
    pub fn keep(&mut self, fitted: Fitted) -> Result<Learned, Error> {
        self.library.add(fitted.record, &fitted.contents)?;
        Ok(fitted.learned)
    }

    /// Searches for a program, and leaves the library as it is.
    pub fn fit(&mut self, task: &Task, options: &Options, observer: &Observer<'_>) -> Result<Fitted, Error> {
        let start = Instant::now();
        // An earlier version of this task has seen the validation data, and would win unfairly.
        let modules = self.modules_for(options.sketch.as_ref(), task.name(), Some(&task.ty()))?;
        let modules = if options.rules == Rules::Only { Vec::new() } else { modules };
        let winners = self.winners(task.name())?;
        let splits = task.checked_split(options.seed)?;
        let (registry, names) = (self.registry.configured(task.choices())?, names_of(task));
        let scope = Scope { registry: &registry, modules: &modules, names: &names };
        let (Splits { train, validation, .. }, constraints) = (&splits, task.constraints);
        let problem = Problem { scope, winners: &winners, constraints, train, validation };
        let outcome = search(problem, options, &mut self.executor, observer);
        let outcome = self.checked(task.name(), outcome)?;
        self.fitted(task, outcome, splits, scope, options.seed, start)
    }

    /// A search's outcome, unless the search failed or its cluster did.
    pub(crate) fn checked(&self, name: &str, outcome: Result<Outcome, SearchError>) -> Result<Outcome, Error> {
        self.executor.cluster.iter().try_for_each(Cluster::check)?;
        outcome.map_err(|error| Error::Search(name.into(), error.into()))
    }

    /// What the tasks that owe nothing to the task `learning` leave for its search.
    pub(crate) fn winners(&self, learning: &str) -> Result<Vec<Winner>, Error> {
        let winner = |task: &TaskRecord| {
            let (gauges, fits) = task.profile.clone().unwrap_or_default();
            Ok(Winner { program: task.frozen.parse()?, profile: Profile { gauges, fits } })
        };
        self.library.tasks_apart_from(learning).map(winner).collect()
    }

    /// Tests a search's winner, and gets it ready to store.
    pub(crate) fn fitted(
        &mut self,
        task: &Task,
        outcome: Outcome,
        Splits { train, validation, test }: Splits,
        scope: Scope<'_>,
        seed: u64,
        start: Instant,
    ) -> Result<Fitted, Error> {
        let freeze = |graph: &Graph, ty: &Type| {
            let graph = graph.freeze(&|name| outcome.weights.get(name).cloned());
            graph.map(|graph| Module { name: task.name().into(), ty: ty.clone(), graph: Arc::new(graph) })
        };
        let program = freeze(&outcome.lowered.graph, &outcome.term.ty)?;
        let elements = outcome.lowered.per_element.as_ref().map(|(graph, ty)| freeze(graph, ty)).transpose()?;
        let constant_test = test.as_ref().map(|test| Score::of_constant(&train, test).metrics);
        let test = test.map(|test| self.eval(&program, &test)).transpose()?;
        let (frozen, mut parts) = freeze_modules(task.name(), &outcome)?;
        parts.extend(formulas(task.name(), &outcome.term, scope)?);
        let is_no_better = !does_better(outcome.ranking[0].validation, outcome.constant);
        let learned = Learned {
            name: task.name().into(),
            ty: program.ty.clone(),
            program: outcome.term.to_string(),
            sums: sums(&outcome.term, &outcome.lowered, &outcome.weights, scope.names),
            reused: outcome.term.reused(),
            candidates: outcome.ranking.len(),
            trained: outcome.trained,
            validation: outcome.ranking[0].validation,
            test,
            constant: outcome.constant,
            constant_test,
            baseline: None,
            cross_validation: None,
            notes: task
                .notes
                .iter()
                .cloned()
                .chain(is_no_better.then(|| "it does no better than the constant".into()))
                .collect(),
            overlap: validation.overlap(&train),
            refitted: outcome.refitted,
            stop: outcome.stop,
            seconds: start.elapsed().as_secs_f64(),
            top: outcome.ranking.iter().take(TOP).cloned().collect(),
            ranking: outcome.ranking,
            front: outcome.front,
            failures: outcome.failures,
        };
        let record = TaskRecord {
            program: learned.program.clone(),
            frozen: frozen.to_string(),
            reused: learned.reused.clone(),
            seed,
            source: task.source.as_ref().map(|path| path.display().to_string()),
            validation: learned.validation.by_name(),
            test: test.as_ref().map(Metrics::by_name).unwrap_or_default(),
            profile: Some((outcome.profile.gauges, outcome.profile.fits)).filter(|(_, fits)| !fits.is_empty()),
            ..TaskRecord::default()
        };
        let schema = task.schema.as_ref().map(|schema| serde_json::to_value(schema).expect("a schema is plain data"));
        let contents = Contents { whole: program.clone(), parts, elements, schema };
        Ok(Fitted { learned, program, weights: outcome.weights, contents, record })
    }
}

/// The winner's text in terms of library names, and the modules that it adds besides itself.
fn freeze_modules(task: &str, outcome: &Outcome) -> Result<(Expr, Vec<Module>), Error> {
    fn rename(term: &Term, names: &mut dyn Iterator<Item = String>) -> Expr {
        let head = if term.fresh { names.next().map(Head::Library) } else { None };
        let arguments: Vec<Expr> = term.arguments.iter().map(|argument| rename(argument, names)).collect();
        head.map_or_else(|| Expr { arguments, ..term.to_expr() }, Expr::from)
    }
    let (mut names, mut modules) = (Vec::new(), Vec::new());
    for fresh in &outcome.lowered.fresh {
        let name = if outcome.term.fresh { task.into() } else { format!("{task}.{}", fresh.label) };
        modules.extend(fresh.freeze(&name, &outcome.weights)?);
        names.push(name);
    }
    modules.retain(|module| module.name != task);
    Ok((rename(&outcome.term, &mut names.into_iter()), modules))
}

/// The formulas inside a winner that do some work, as the modules `TASK.formula`, `TASK.formula2` and so on.
fn formulas(task: &str, winner: &Term, scope: Scope<'_>) -> Result<Vec<Module>, Error> {
    let does_work =
        |node: &&Term| matches!(node.head, Head::Formula(_)) && !node.ty.inputs().is_empty() && node.size() > 1;
    let module = |(formula, count): (&Term, usize)| {
        let name = format!("{task}.formula{}", if count == 1 { String::new() } else { count.to_string() });
        let graph = lower(formula, &scope).map_err(|error| Error::Module(name.clone(), error.to_string()))?.graph;
        Ok(Module { name, ty: formula.ty.clone(), graph: graph.into() })
    };
    winner.nodes().into_iter().skip(1).filter(does_work).zip(1..).map(module).collect()
}

/// What formulas may call a task's features.
pub(crate) fn names_of(task: &Task) -> FeatureNames {
    let names = |features: &[Feature]| features.iter().flat_map(Feature::vector_names).collect();
    let named = |schema: &houdini_data::Schema| FeatureNames {
        items: names(&schema.features),
        edges: names(&schema.edge_features),
    };
    task.schema.as_ref().map(named).unwrap_or_default()
}
