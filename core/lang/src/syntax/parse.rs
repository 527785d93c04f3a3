//! The grammar of types, signatures and programs.

use std::str::FromStr;

use winnow::{
    LocatingSlice, ModalResult, Parser,
    ascii::{dec_uint, float, multispace0},
    combinator::{alt, cut_err, delimited, eof, fail, opt, peek, preceded, separated, terminated},
    error::{ContextError, ErrMode, StrContext, StrContextValue},
    token::{one_of, take_while},
};

use super::parse_formula::formula;
use crate::{
    Atom, Bound, COMPOSE, Diagnostic, Expr, Head, Literal, Program, Signature, Type,
    limits::{ARROWS, FORMULA_BYTES, NESTING, PROGRAM_BYTES, tensor_size},
    types::{HIDDEN_EDGE, is_variable},
};

/// A token is carried as an `f32`.
const MAX_TOKENS: usize = 1 << 24;

pub(super) type Input<'a> = LocatingSlice<&'a str>;

pub(super) fn expected(what: &'static str) -> StrContext {
    StrContext::Expected(StrContextValue::Description(what))
}

pub(super) fn symbol<'a>(text: &'static str) -> impl Parser<Input<'a>, (), ErrMode<ContextError>> {
    (multispace0, text).void()
}

pub(super) fn required<'a>(
    text: &'static str,
    what: &'static str,
) -> impl Parser<Input<'a>, (), ErrMode<ContextError>> {
    preceded(multispace0, cut_err(text.void()).context(expected(what)))
}

pub(super) fn word<'a>(input: &mut Input<'a>) -> ModalResult<&'a str> {
    let rest = take_while(0.., |c: char| c.is_ascii_alphanumeric() || c == '_');
    preceded(multispace0, (one_of(|c: char| c.is_ascii_alphabetic()), rest).take()).parse_next(input)
}

pub(super) fn number(input: &mut Input<'_>) -> ModalResult<usize> {
    preceded(multispace0, dec_uint).parse_next(input)
}

pub(super) fn decimal(input: &mut Input<'_>) -> ModalResult<f32> {
    preceded((multispace0, peek(one_of(('0'..='9', '-')))), float.verify(|value: &f32| value.is_finite()))
        .parse_next(input)
}

fn shape(input: &mut Input<'_>) -> ModalResult<Vec<usize>> {
    let fits = |shape: &Vec<usize>| tensor_size(shape.iter().copied()).is_some_and(|size| size > 0);
    let sizes = cut_err(separated(1.., number, symbol(",")).verify(fits));
    delimited(
        symbol("["),
        sizes.context(expected("positive sizes, of at most 2^28 numbers in all")),
        required("]", "`]`"),
    )
    .parse_next(input)
}

fn named_type(input: &mut Input<'_>) -> ModalResult<Type> {
    let name = word.parse_next(input)?;
    match name {
        "real" => return Ok(Type::Tensor(Atom::Real, opt(shape).parse_next(input)?.unwrap_or(vec![1]))),
        "bool" => return Ok(Type::Tensor(Atom::Bool, opt(shape).parse_next(input)?.unwrap_or(vec![1]))),
        "class" => {
            let count = cut_err(opt(shape).verify(|shape| shape.as_ref().is_none_or(|shape| shape.len() == 1)));
            let count = count.context(expected("one number of classes")).parse_next(input)?;
            return Ok(Type::Tensor(Atom::Class, count.unwrap_or_default()));
        }
        "token" => {
            let count = cut_err(shape.verify(|shape: &Vec<usize>| matches!(shape[..], [..=MAX_TOKENS])));
            let count = count.context(expected("how many tokens there are, up to 2^24, as in token[5000]"));
            return count.map(|count| Type::Tensor(Atom::Token, count)).parse_next(input);
        }
        _ if name.len() == 1 && !is_variable(name) => return Ok(Type::Variable(name.into())),
        _ => {}
    }
    symbol("<").parse_next(input)?;
    let (element, edge) =
        terminated((any_type, opt(preceded(symbol(","), any_type))), required(">", "`>`")).parse_next(input)?;
    let unstated = if is_variable(name) { Type::Variable(format!("{HIDDEN_EDGE}{name}")) } else { Type::UNIT };
    Ok(Type::Adt { name: name.into(), element: element.into(), edge: edge.unwrap_or(unstated).into() })
}

fn type_list(input: &mut Input<'_>) -> ModalResult<Vec<Type>> {
    delimited(symbol("("), separated(1.., any_type, symbol(",")), required(")", "`,` or `)`")).parse_next(input)
}

fn any_type(input: &mut Input<'_>) -> ModalResult<Type> {
    let missing = cut_err(fail).context(expected("a type, such as real, bool, class[10], real[3] or list<real>"));
    let mut types =
        preceded(multispace0, alt((type_list, named_type.map(|ty| vec![ty]), missing))).parse_next(input)?;
    Ok(match opt(preceded(symbol("->"), any_type)).parse_next(input)? {
        Some(output) => Type::Function(types, output.into()),
        None if types.len() == 1 => types.remove(0),
        None => Type::Tuple(types),
    })
}

fn bound(input: &mut Input<'_>) -> ModalResult<(String, Bound)> {
    let (variable, (), name) = (word, required(":", "`:`"), word).parse_next(input)?;
    let bound = match name {
        view if is_variable(variable) => Bound::View(view.into()),
        "real" => Bound::Real,
        "tensor" => Bound::Tensor,
        "flat" => Bound::Flat,
        "class" => Bound::Class,
        "chance" => Bound::Chance,
        _ => return cut_err(fail).context(expected("real, tensor, flat, class or chance")).parse_next(input),
    };
    Ok((variable.into(), bound))
}

fn signature(input: &mut Input<'_>) -> ModalResult<Signature> {
    let arguments = opt(terminated(type_list, symbol("=>"))).parse_next(input)?.unwrap_or_default();
    let result = any_type.parse_next(input)?;
    let bounds = opt(preceded(symbol("where"), separated(1.., bound, symbol(",")))).parse_next(input)?;
    Ok(Signature { arguments, result, bounds: bounds.unwrap_or_default() })
}

fn call_arguments(input: &mut Input<'_>) -> ModalResult<(Option<Literal>, Vec<Expr>)> {
    let literal = alt((decimal.map(Literal::from), word.verify(|word: &str| word == "size").value(Literal::Size)));
    let programs = || separated(1.., pipeline, symbol(","));
    let with_literal = (literal.map(Some), opt(preceded(symbol(","), programs())).map(Option::unwrap_or_default));
    delimited(symbol("("), alt((with_literal, programs().map(|all| (None, all)))), required(")", "`,`, `|>` or `)`"))
        .parse_next(input)
}

fn stage(input: &mut Input<'_>) -> ModalResult<Expr> {
    let name = || take_while(1.., |c: char| c.is_alphanumeric() || "_-.@".contains(c));
    let module = || cut_err(name()).context(expected("a module's name")).map(String::from);
    let head = alt((
        "?".value(Head::Hole),
        preceded("lib.", module()).map(Head::Library),
        preceded("~lib.", module()).map(Head::Tuned),
        formula.map(Head::from),
        word.map(|name| Head::Operator(name.into(), None)),
        cut_err(fail).context(expected("a program, such as mlp, lib.NAME, map(..), {x -> x + 1} or ?")),
    ));
    let output = opt(delimited(symbol("<"), any_type, required(">", "`>`")));
    let ((mut head, output, call), span) = (head, output, opt(call_arguments)).with_span().parse_next(input)?;
    let (given, arguments) = call.unwrap_or_default();
    match &mut head {
        Head::Operator(_, literal) => *literal = given,
        _ if given.is_none() && arguments.is_empty() => {}
        _ => {
            return cut_err(fail)
                .context(expected("no arguments after a module, a formula or a hole"))
                .parse_next(input);
        }
    }
    Ok(Expr { head, output, arguments, span })
}

fn pipeline(input: &mut Input<'_>) -> ModalResult<Expr> {
    let bracketed = delimited("(", pipeline, required(")", "`|>` or `)`"));
    let first = preceded(multispace0, alt((bracketed, stage))).parse_next(input)?;
    Ok(match opt(preceded(symbol("|>"), pipeline)).parse_next(input)? {
        None => first,
        Some(rest) => Expr {
            head: Head::Operator(COMPOSE.into(), None),
            output: None,
            span: first.span.start..rest.span.end,
            arguments: vec![first, rest],
        },
    })
}

/// The limits keep recursion over a program far from the end of the stack.
fn check_limits(text: &str) -> Result<(), (usize, String)> {
    let (mut depth, mut stages, mut previous) = (0usize, 0, ' ');
    let (mut formula_start, mut is_quoted) = (None, false);
    for (at, character) in text.char_indices() {
        match character {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '{' => formula_start = formula_start.or(Some(at)),
            '}' => formula_start = None,
            '<' | '>' if formula_start.is_some() => {}
            '>' if "|-=".contains(previous) => stages += 1,
            '(' | '<' => depth += 1,
            ')' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let is_long = at >= PROGRAM_BYTES || formula_start.is_some_and(|start| at - start > FORMULA_BYTES);
        if depth > NESTING || stages > ARROWS || is_long {
            let limits = format!(
                "{NESTING} levels of brackets, {ARROWS} arrows, {FORMULA_BYTES} bytes a formula and {PROGRAM_BYTES} in all"
            );
            return Err((at, format!("too large: the limits are {limits}")));
        }
        previous = character;
    }
    Ok(())
}

fn parse_whole<T>(text: &str, parser: fn(&mut Input<'_>) -> ModalResult<T>) -> Result<T, Diagnostic> {
    let end = (multispace0, cut_err(eof).context(expected("nothing more")));
    let parse = |()| {
        terminated(parser, end)
            .parse(LocatingSlice::new(text))
            .map_err(|error| (error.offset(), error.inner().to_string()))
    };
    check_limits(text).and_then(parse).map_err(|(at, message)| {
        let width = text[at..].chars().next().map_or(0, char::len_utf8);
        Diagnostic { message, text: text.into(), span: at..at + width }
    })
}

impl FromStr for Type {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        parse_whole(text, any_type)
    }
}

impl FromStr for Signature {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        parse_whole(text, signature)
    }
}

impl FromStr for Program {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        Ok(Self { root: parse_whole(text, pipeline)?, text: text.into() })
    }
}
