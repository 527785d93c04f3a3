//! A winner's dense layers, written out with the names of the features.

use houdini_lang::{
    FeatureNames, Lowered, Term,
    ir::{Affine, Weights},
};

/// A longer sum is no easier to read than the weights themselves.
const LONGEST: usize = 64;

/// A line such as `linear = sigmoid(0.5 * speed - 1.2)` for each fresh module that is one layer, giving one number.
pub(crate) fn sums(term: &Term, lowered: &Lowered, weights: &Weights, names: &FeatureNames) -> Vec<String> {
    // After another module or a formula, a vector's numbers are no longer the features.
    let computes =
        |node: &&Term| node.fresh || node.head.module().is_some() || node.size() > 1 && node.arguments.is_empty();
    let first = term.nodes().into_iter().find(computes).map(|node| (&node.head, &node.ty));
    let modules = term.nodes().into_iter().filter(|node| node.fresh).zip(&lowered.fresh);
    let line = |(node, fresh): (&Term, &houdini_lang::FreshModule)| {
        let sum = fresh.freeze("", weights).ok()?.first()?.graph.affine().filter(|it| it.weights.len() <= LONGEST)?;
        let is_named =
            first.is_some_and(|(_, ty)| ty.inputs() == node.ty.inputs()) && names.items.len() == sum.weights.len();
        Some(format!("{} = {}", fresh.label, text(&sum, if is_named { &names.items } else { &[] })))
    };
    modules.filter_map(line).collect()
}

fn text(sum: &Affine, names: &[String]) -> String {
    let input = |at: usize| match names.get(at) {
        Some(name) => format!(" * {name}"),
        None if sum.weights.len() == 1 => " * x".into(),
        None => format!(" * x[{at}]"),
    };
    let rounded = |number: f32| format!("{:.2e}", number.abs()).parse::<f32>().unwrap_or(number);
    let terms =
        sum.weights.iter().enumerate().map(|(at, &weight)| (weight, input(at))).chain([(sum.bias, String::new())]);
    let terms: String = terms
        .map(|(weight, input)| format!(" {} {}{input}", if weight < 0.0 { '-' } else { '+' }, rounded(weight)))
        .collect();
    let body = terms.strip_prefix(" + ").map_or_else(|| terms.replacen(" - ", "-", 1), String::from);
    let body = if sum.is_logit { format!("sigmoid({body})") } else { body };
    if sum.clips { body + ", with outliers clipped first" } else { body }
}
