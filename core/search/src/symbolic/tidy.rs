//! Round numbers, and formulas without idle parts.

use houdini_lang::Part;

/// 0, and then `value` to 1 significant digit, to 2, and so on to all that an `f32` has.
pub(crate) fn roundings(value: f64) -> Vec<f64> {
    let to_digits = |digits: usize| format!("{value:.digits$e}").parse().unwrap_or(value);
    [0.0].into_iter().chain((0..8).map(to_digits)).collect()
}

/// The number with the fewest digits that is at least `low` and under `high`.
pub(super) fn roundest(low: f32, high: f32) -> f32 {
    let above = |power: i32| ((f64::from(low) / 10f64.powi(power) - 1e-6).ceil() * 10f64.powi(power)) as f32;
    (-12..=30).rev().map(above).find(|number| (low..high).contains(number)).unwrap_or(low)
}

/// The part without what its own numbers make idle, such as `1 * x`. Its arguments are tidy already.
pub(crate) fn tidied(part: Part) -> Part {
    let Part::Call(name, arguments) = &part else { return part };
    let numbers: Vec<Option<f32>> = arguments.iter().map(Part::number).collect();
    match (name.as_str(), &arguments[..], &numbers[..]) {
        ("multiply", _, [Some(0.0), _] | [_, Some(0.0)]) => 0.0.into(),
        ("multiply", [_, x], [Some(1.0), _]) | ("add", [_, x], [Some(0.0), _]) => x.clone(),
        ("multiply" | "divide", [x, _], [_, Some(1.0)]) | ("add" | "subtract", [x, _], [_, Some(0.0)]) => x.clone(),
        ("multiply", [_, x], [Some(-1.0), _]) | ("subtract", [_, x], [Some(0.0), _]) => {
            Part::call("negate", [x.clone()])
        }
        ("add", [x, y], _) if x == y => tidied(Part::call("multiply", [2.0.into(), x.clone()])),
        ("multiply", [_, Part::Call(inner, both)], [Some(scale), _]) if inner == "multiply" || inner == "divide" => {
            let scaled = |first: &Part| tidied(Part::call("multiply", [(*scale).into(), first.clone()]));
            let first = both[0].number().map_or_else(|| scaled(&both[0]), |own| (scale * own).into());
            tidied(Part::call(inner, [first, both[1].clone()]))
        }
        ("add" | "subtract", [x, y], _) => match (opposite(x).filter(|_| name == "add"), opposite(y)) {
            (_, Some(y)) => Part::call(if name == "add" { "subtract" } else { "add" }, [x.clone(), y]),
            (Some(x), None) => Part::call("subtract", [y.clone(), x]),
            _ => part,
        },
        ("not", [Part::Call(test, sides)], _) if test == "less" || test == "at_most" => {
            Part::call(if test == "less" { "at_most" } else { "less" }, [sides[1].clone(), sides[0].clone()])
        }
        _ => part,
    }
}

/// The part without its minus sign, if it starts with one.
fn opposite(part: &Part) -> Option<Part> {
    match part {
        Part::Call(name, arguments) if name == "negate" => Some(arguments[0].clone()),
        Part::Call(name, arguments) if name == "multiply" || name == "divide" => {
            Some(Part::call(name, [opposite(&arguments[0])?, arguments[1].clone()]))
        }
        _ => part.number().filter(|number| *number < 0.0).map(|number| Part::from(-number)),
    }
}
