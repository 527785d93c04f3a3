//! Keeping a winner's answers within the task's bounds.

use std::sync::Arc;

use houdini_data::Constraints;
use houdini_lang::{Program, Scope, Term, Type, check};

use crate::{plan::piped, symbolic::each};

/// `term` with a last stage that clips its answers, or why there can be none. Without bounds it is `term` itself.
///
/// Candidates train without that stage, which would pass no gradient from outside the bounds.
pub(crate) fn bounded(term: &Arc<Term>, constraints: Constraints, scope: Scope<'_>) -> Result<Arc<Term>, String> {
    let (output, Constraints { min, max, .. }) = (term.ty.output(), constraints);
    if min.or(max).is_none() {
        return Ok(term.clone());
    }
    let clipped = |value: String| {
        let value = min.map_or(value.clone(), |min| format!("max({value}, {min})"));
        max.map_or(value.clone(), |max| format!("min({value}, {max})"))
    };
    let body = match output.width() {
        1 => clipped("x".into()),
        width => format!("[{}]", (0..width).map(|at| clipped(format!("x[{at}]"))).collect::<Vec<_>>().join(", ")),
    };
    let formula = format!("{{x -> {body}}}").parse::<Program>().map_err(|error| error.to_string())?;
    let ty = Type::function(output.clone(), output.around(usize::MAX, Type::real(output.width())));
    let stage = check(&each(formula.root, output.layers().len()).into(), Some(&ty), &scope);
    Ok(piped(term, &Arc::new(stage.map_err(|error| error.to_string())?)))
}
