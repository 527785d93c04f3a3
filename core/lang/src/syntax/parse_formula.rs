//! The grammar of formulas.

use winnow::{
    ModalResult, Parser,
    ascii::multispace0,
    combinator::{alt, cut_err, delimited, fail, opt, peek, preceded, repeat, separated, terminated},
    token::none_of,
};

use super::{
    Column, Formula, Part,
    formula::{COMPARISON, INFIX, NEGATION, NOT},
    parse::{Input, decimal, expected, number, required, symbol, word},
};
use crate::ir::Reduction;

/// A formula in braces, or a lone number.
pub(super) fn formula(input: &mut Input<'_>) -> ModalResult<Formula> {
    if let Some(constant) = opt(constant).parse_next(input)? {
        return Ok(Formula::new(&[], [constant]));
    }
    let names = terminated(separated(1.., word.map(String::from), symbol(",")), symbol("->"));
    let parameters: Vec<String> = preceded(symbol("{"), opt(names)).parse_next(input)?.unwrap_or_default();
    if (1..parameters.len()).any(|at| parameters[..at].contains(&parameters[at])) {
        return cut_err(fail).context(expected("parameters with different names")).parse_next(input);
    }
    let parts = |least: usize| separated(least.., |input: &mut Input<'_>| part(input, &parameters, 0), symbol(","));
    let body = alt((
        delimited(symbol("["), parts(1), required("]", "`,` or `]`")).map(|all| (all, false)),
        delimited(symbol("("), parts(2), required(")", "`,` or `)`")).map(|all| (all, true)),
        (|input: &mut Input<'_>| part(input, &parameters, 0)).map(|only| (vec![only], false)),
    ));
    let (results, is_tuple) = terminated(body, required("}", "an operator or `}`")).parse_next(input)?;
    Ok(Formula { parameters, results, is_tuple })
}

fn keyword<'a>(input: &mut Input<'a>, wanted: &str) -> ModalResult<bool> {
    opt(word.verify(|word: &str| word == wanted)).map(|found| found.is_some()).parse_next(input)
}

fn constant(input: &mut Input<'_>) -> ModalResult<Part> {
    let infinity = (opt(symbol("-")), word.verify(|word: &str| word == "inf"))
        .map(|(minus, _)| if minus.is_some() { Reduction::Max } else { Reduction::Min }.identity());
    let learned = preceded(symbol("~"), cut_err(decimal).context(expected("the number that training starts from")));
    alt((infinity.map(Part::from), decimal.map(Part::from), learned.map(|start| Part::Learned(start.to_bits()))))
        .parse_next(input)
}

/// An expression whose operators all bind at least as tightly as `least`.
fn part(input: &mut Input<'_>, parameters: &[String], least: u8) -> ModalResult<Part> {
    let mut left = if least <= NOT && keyword(input, "not")? {
        Part::call("not", [part(input, parameters, NOT + 1)?])
    } else if let Some(constant) = opt(constant).parse_next(input)? {
        constant
    } else if least <= NEGATION && opt(symbol("-")).parse_next(input)?.is_some() {
        Part::call("negate", [part(input, parameters, NEGATION + 1)?])
    } else {
        atom(input, parameters)?
    };
    let mut has_compared = false;
    while let Some((name, is_turned, binding)) = infix(input, least)? {
        if binding == COMPARISON && std::mem::replace(&mut has_compared, true) {
            return cut_err(fail).context(expected("`and` between two comparisons")).parse_next(input);
        }
        let right = part(input, parameters, binding + 1)?;
        left = Part::call(name, if is_turned { [right, left] } else { [left, right] });
    }
    Ok(left)
}

/// The next operator's primitive, whether it is `>` or `>=`, and how tightly it binds.
fn infix(input: &mut Input<'_>, least: u8) -> ModalResult<Option<(&'static str, bool, u8)>> {
    let turned = [("at_most", ">=", COMPARISON), ("less", ">", COMPARISON)];
    for (name, sign, binding) in INFIX.into_iter().chain(turned).filter(|(.., binding)| *binding >= least) {
        if if name == sign { keyword(input, sign)? } else { opt(symbol(sign)).parse_next(input)?.is_some() } {
            return Ok(Some((name, sign.starts_with('>'), binding)));
        }
    }
    Ok(None)
}

fn atom(input: &mut Input<'_>, parameters: &[String]) -> ModalResult<Part> {
    let inner = |input: &mut Input<'_>| part(input, parameters, 0);
    let arguments = delimited(symbol("("), separated(1.., inner, symbol(",")), required(")", "`,` or `)`"));
    let parameter = word.verify_map(|name: &str| parameters.iter().position(|known| known == name));
    let unknown =
        cut_err(fail).context(expected("a number, a parameter such as x or x.speed, or a call such as max(x, 0)"));
    let choices = alt((
        "?".value(Part::Learned(1f32.to_bits())),
        delimited("(", inner, required(")", "an operator or `)`")),
        (word, peek(symbol("(")), arguments)
            .map(|(name, (), arguments): (_, _, Vec<Part>)| Part::call(name, arguments)),
        (parameter, column).map(|(position, column)| Part::Input(position, column)),
        unknown,
    ));
    preceded(multispace0, choices).parse_next(input)
}

fn column(input: &mut Input<'_>) -> ModalResult<Column> {
    let quoted = delimited('"', repeat(0.., alt((none_of('"'), "\"\"".value('"')))), '"');
    let name = cut_err(alt((word.map(String::from), quoted))).context(expected("a feature's name, perhaps in quotes"));
    let position = cut_err(number).context(expected("a column's number, counting from 0"));
    opt(alt((preceded('.', name).map(Column::Named), delimited('[', position, required("]", "`]`")).map(Column::At))))
        .map(|column| column.unwrap_or(Column::Whole))
        .parse_next(input)
}
