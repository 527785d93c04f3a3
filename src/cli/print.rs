//! Results as text.

use comfy_table::{Table, presets};
use houdini::{CrossValidation, Learned, data::Metrics};

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    table.trim_fmt() + "\n"
}

/// A task's winner, and the best programs by error and size.
pub fn learned(task: &Learned) -> String {
    let scores = |validation: Metrics, test: Option<Metrics>| {
        format!("validation {validation}{}", test.map(|test| format!("; test {test}")).unwrap_or_default())
    };
    let sums: String = task.sums.iter().map(|sum| format!("  where {sum}\n")).collect();
    let mut text = format!("{} = {}\n{sums}  {}\n", task.name, task.program, scores(task.validation, task.test));
    if let Some(network) = task.baseline.as_ref().filter(|network| network.program != task.program) {
        let cut = if network.finished { "" } else { ", cut short" };
        text +=
            &format!("  the plain network {}{cut}: {}\n", network.program, scores(network.validation, network.test));
    } else if task.baseline.is_some() {
        text += "  this is the plain network: no other program was clearly better\n";
    }
    text += &format!("  a constant: {}\n", scores(task.constant, task.constant_test));
    text +=
        &format!("  {} program(s) scored in {:.1} s; stopped because {}\n", task.candidates, task.seconds, task.stop);
    text.extend(task.notes.iter().map(|note| format!("  note: {note}\n")));
    if task.refitted {
        text += "  after it was chosen, it also trained on the validation examples\n";
    }
    if task.overlap > 0.0 {
        text += &format!(
            "  {:.0}% of the validation items are also trained on, so that score may be too good\n",
            100.0 * task.overlap
        );
    }
    if let Some((program, cause)) = task.failures.first() {
        text += &format!("  {} program(s) failed; the first, {program}, because {cause}\n", task.failures.len());
    }
    let mut best: Vec<_> = task
        .top
        .iter()
        .chain(task.front.iter().filter(|tried| task.top.iter().all(|top| top.program != tried.program)))
        .collect();
    best.sort_by_key(|tried| tried.size);
    let row = |tried: &houdini::search::Tried| {
        let trained = match (tried.steps, tried.finished) {
            (0, _) => "frozen".into(),
            (steps, true) => format!("{steps} steps"),
            (steps, false) => format!("{steps} steps, cut"),
        };
        [
            if tried.program == task.program { "*" } else { "" }.into(),
            tried.size.to_string(),
            tried.validation.to_string(),
            trained,
            tried.program.clone(),
        ]
    };
    text + &table(["", "size", "validation", "trained", "program"], best.into_iter().map(row))
}

pub fn folds(result: &CrossValidation) -> String {
    let row = |(fold, number): (&Learned, usize)| {
        [number.to_string(), fold.test.unwrap_or_default().to_string(), fold.program.clone()]
    };
    let spread = Metrics::figure(result.spread);
    format!(
        "  cross-validation: {}, with a spread of {spread}\n{}",
        result.mean,
        table(["fold", "test", "program"], result.folds.iter().zip(1..).map(row))
    )
}

pub fn all_learned<'a>(tasks: impl IntoIterator<Item = &'a Learned>) -> String {
    tasks.into_iter().map(learned).collect::<Vec<_>>().join("\n")
}
