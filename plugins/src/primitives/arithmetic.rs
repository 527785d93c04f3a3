//! The arithmetic of formulas, besides `add`, `max` and `min`. Each is defined for every number.

use houdini_lang::{Context, Law, Operator, Tensor, register};

/// The least that a root or a logarithm is taken of, so that it and its gradient are finite.
const LEAST: f32 = 1e-30;
/// The most that an exponential is taken of.
const MOST: f32 = 60.0;

fn of_two(name: &str, meaning: fn(&Context, Tensor, Tensor) -> Tensor) -> Operator {
    let meaning = move |cx: &Context| meaning(cx, cx.input(0).tensor(), cx.input(1).tensor()).into();
    Operator::primitive(name, "(a, a) -> a where a: real", meaning).law(Law::Symbolic)
}

fn of_one(name: &str, meaning: fn(&Context, Tensor) -> Tensor) -> Operator {
    let meaning = move |cx: &Context| meaning(cx, cx.input(0).tensor()).into();
    Operator::primitive(name, "a -> a where a: real", meaning).law(Law::Symbolic)
}

fn divide(cx: &Context, x: Tensor, y: Tensor) -> Tensor {
    let [zero, one] = [0.0, 1.0].map(|value| cx.constant(&[1], value));
    let divides = zero.less(&y.abs());
    divides.select(&(x / divides.select(&y, &one)), &zero)
}

register!(of_two("subtract", |_, x, y| x - y).summary("x - y"));
register!(of_two("multiply", |_, x, y| x * y).summary("x * y"));
register!(of_two("divide", divide).summary("x / y, or 0 where y is 0").rarity(1));
register!(of_one("negate", |_, x| x.negate()).summary("-x").rarity(1));
register!(of_one("abs", |_, x| x.abs()).summary("the size of a value, without its sign"));
register!(of_one("sqrt", |cx, x| x.max(&cx.constant(&[1], LEAST)).sqrt()).summary("the square root, or 0").rarity(1));
register!(
    of_one("log", |cx, x| x.max(&cx.constant(&[1], LEAST)).log()).summary("the natural logarithm, or -69").rarity(2)
);
register!(
    of_one("exp", |cx, x| x.min(&cx.constant(&[1], MOST)).exp()).summary("the exponential, of up to 60").rarity(2)
);
