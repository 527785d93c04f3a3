//! One self-contained HTML page on what was learned.

mod chart;
mod worked;

use std::collections::BTreeMap;

use chart::{Chart, Series};
use houdini_data::{Examples, Metrics, Score, Task};
use houdini_lang::{Expr, Head, Module, OperatorKind, Program, Scope};
use houdini_search::Tried;
use minijinja::{Environment, context, value::Serde};
use serde::Serialize;
use worked::Worked;

use crate::{Error, Houdini, Learned};

/// How many programs' learning curves are drawn.
const CURVES: usize = 6;
/// How many ranges of input size are scored apart.
const SIZE_BINS: usize = 10;

#[derive(Serialize)]
struct Section<'a> {
    learned: &'a Learned,
    stop: String,
    /// The winner, the network and the constant: each with its name, its text, and its validation and test scores.
    rivals: Vec<[String; 4]>,
    diagram: Vec<Block>,
    /// Each reused module, with the task that it came from and that task's program.
    reused: Vec<[String; 3]>,
    charts: Vec<Chart>,
    /// Each program on the front, with its size and score.
    front: Vec<[String; 3]>,
    examples_from: &'static str,
    examples: Vec<Worked>,
}

/// One stage of a pipeline, with a pipeline inside it for each argument.
#[derive(Serialize)]
struct Block {
    label: String,
    kind: &'static str,
    summary: String,
    arguments: Vec<Vec<Block>>,
}

impl Houdini {
    /// The page for tasks that have just been learned with this seed.
    pub fn report(&mut self, tasks: &[(&Task, &Learned)], seed: u64) -> Result<String, Error> {
        let sections =
            tasks.iter().map(|(task, learned)| self.section(task, learned, seed)).collect::<Result<Vec<_>, _>>()?;
        // The name's extension turns escaping on.
        let page = Environment::new().render_named_str(
            "page.html",
            include_str!("page.html"),
            context!(sections => Serde(&sections)),
        );
        page.map_err(|error| Error::Module("the report".into(), error.to_string()))
    }

    fn section<'a>(&mut self, task: &Task, learned: &'a Learned, seed: u64) -> Result<Section<'a>, Error> {
        let splits = task.split(seed);
        let (examples_from, examples) = splits.test.map_or(("validation", splits.validation), |test| ("test", test));
        let (program, is_share) = (self.program(task.name())?, learned.validation.rmse.is_none());
        let answers = self.predict(&program, &examples)?;
        let each: Vec<&[f32]> = answers.each().collect();
        let score = |chosen: &[usize]| {
            let values: Vec<f32> = chosen.iter().flat_map(|&at| each[at]).copied().collect();
            Score::new(&values, &examples.select(&chosen.iter().map(|&at| examples.rows()[at]).collect::<Vec<_>>()))
        };
        let charts = [
            Chart::new("Validation error against program size", "program size", by_program_size(learned), is_share),
            Chart::new("Learning curves", "training steps", learning_curves(learned), is_share),
            Chart::new(
                "Error by input size",
                "elements in an example",
                by_input_size(&examples, examples_from, &score),
                is_share,
            ),
        ];
        let origin = |module: &String| {
            self.library.find(module).map(|(task, _)| [module.clone(), task.name.clone(), task.program.clone()])
        };
        let losses: Vec<f64> = (0..examples.len()).map(|at| score(&[at]).loss()).collect();
        Ok(Section {
            learned,
            stop: learned.stop.to_string(),
            rivals: rivals(learned),
            diagram: blocks(&learned.program.parse::<Program>()?.root, Scope::new(&self.registry, &[])),
            reused: learned.reused.iter().map(origin).collect::<Result<_, _>>()?,
            charts: charts.into_iter().flatten().collect(),
            front: learned
                .front
                .iter()
                .map(|tried| [tried.size.to_string(), tried.validation.to_string(), tried.program.clone()])
                .collect(),
            examples_from,
            examples: self.worked_examples(task, &program, &examples, &losses)?,
        })
    }

    /// Three examples from across the data, and the two that it gets most wrong.
    fn worked_examples(
        &mut self,
        task: &Task,
        program: &Module,
        examples: &Examples,
        losses: &[f64],
    ) -> Result<Vec<Worked>, Error> {
        let mut worst: Vec<usize> = (0..losses.len()).collect();
        worst.sort_by(|&a, &b| losses[b].total_cmp(&losses[a]));
        let mut chosen: BTreeMap<usize, &str> =
            (0..3).map(|third| ((2 * third + 1) * losses.len() / 6, "an ordinary one")).collect();
        chosen.extend(worst.into_iter().take(2).filter(|_| losses.len() > 3).map(|at| (at, "one of the worst")));
        let (schema, part) = (task.schema.clone().unwrap_or_default(), self.elements(task.name()).ok());
        let work = |(at, why): (usize, &'static str)| {
            let one = examples.select(&[examples.rows()[at]]);
            let answers = self.predict(program, &one)?.named(&schema);
            let scores = part.as_ref().map(|part| self.predict(part, &one)).transpose()?;
            let own = Some(&answers)
                .filter(|answers| !answers.ty.is_flat() && answers.ty.layers().len() == one.data().depth());
            Ok(Worked::of(why, &one, &answers, own.or(scores.as_ref()), &schema))
        };
        let mut worked = chosen.into_iter().map(work).collect::<Result<Vec<_>, Error>>()?;
        worked.sort_by_key(|example| example.why);
        Ok(worked)
    }
}

fn rivals(learned: &Learned) -> Vec<[String; 4]> {
    let row = |name: &str, program: &str, validation: Metrics, test: Option<Metrics>| {
        [name.into(), program.into(), validation.to_string(), test.map(|test| test.to_string()).unwrap_or_default()]
    };
    let network = learned.baseline.iter().map(|it| row("Plain network", &it.program, it.validation, it.test));
    let winner = row("This program", &learned.program, learned.validation, learned.test);
    std::iter::once(winner)
        .chain(network)
        .chain([row("Constant", "the mean target", learned.constant, learned.constant_test)])
        .collect()
}

fn blocks(expr: &Expr, scope: Scope<'_>) -> Vec<Block> {
    if expr.head.is_pipe() {
        return expr.arguments.iter().flat_map(|stage| blocks(stage, scope)).collect();
    }
    let operator = scope.operator(&expr.head);
    let kind = match (&expr.head, operator.map(|operator| operator.kind)) {
        (Head::Library(_), _) => "reused",
        (Head::Tuned(_), _) | (_, Some(OperatorKind::Family)) => "trained",
        _ => "fixed",
    };
    vec![Block {
        label: Expr { arguments: Vec::new(), ..expr.clone() }.to_string(),
        kind,
        summary: operator.map(|operator| operator.summary.clone()).unwrap_or_default(),
        arguments: expr.arguments.iter().map(|argument| blocks(argument, scope)).collect(),
    }]
}

fn by_program_size(learned: &Learned) -> Vec<Series> {
    // A program far worse than a constant would flatten the rest.
    let series = |label: &str, style, is_line, tried: &[Tried]| {
        let shown = tried
            .iter()
            .filter(|tried| tried.validation.headline() <= 1.5 * learned.constant.headline() || style == "winner");
        let points = shown.map(|tried| {
            (tried.size as f64, tried.validation.headline(), format!("{}: {}", tried.program, tried.validation))
        });
        Series { label: label.into(), style, is_line, points: points.collect() }
    };
    vec![
        series("tried", "other", false, &learned.ranking),
        series("best of its size", "front", true, &learned.front),
        series("chosen", "winner", false, &learned.ranking[..1]),
    ]
}

fn learning_curves(learned: &Learned) -> Vec<Series> {
    let trained =
        learned.ranking.iter().enumerate().filter(|(_, tried)| tried.steps > 0).take(CURVES).collect::<Vec<_>>();
    let series = |&(rank, tried): &(usize, &Tried)| Series {
        label: if rank == 0 { "chosen" } else { "the next best" }.into(),
        style: if rank == 0 { "winner" } else { "other" },
        is_line: true,
        points: tried.curve.iter().map(|&(steps, error)| (steps as f64, error, tried.program.clone())).collect(),
    };
    trained.iter().rev().map(series).collect()
}

fn by_input_size(examples: &Examples, name: &str, score: &dyn Fn(&[usize]) -> Score) -> Vec<Series> {
    let size = |at: usize| examples.data().items_of(examples.rows()[at] as usize).len();
    let mut order: Vec<usize> = (0..examples.len()).filter(|_| examples.data().depth() > 0).collect();
    order.sort_by_key(|&at| size(at));
    let mut bins: Vec<Vec<usize>> = Vec::new();
    for same in order.chunk_by(|&a, &b| size(a) == size(b)) {
        match bins.last_mut().filter(|last| last.len() < examples.len() / SIZE_BINS) {
            Some(last) => last.extend(same),
            None => bins.push(same.into()),
        }
    }
    let point = |bin: &Vec<usize>| {
        let (metrics, mean) =
            (score(bin).metrics, bin.iter().map(|&at| size(at)).sum::<usize>() as f64 / bin.len() as f64);
        (mean, metrics.headline(), format!("{} examples: {metrics}", bin.len()))
    };
    vec![Series {
        label: format!("{name} examples"),
        style: "winner",
        is_line: true,
        points: bins.iter().map(point).collect(),
    }]
}
