//! `expected` and `likeliest`: a distribution over classes as one number. Class `k` stands for the value `k`.

use houdini_lang::{Context, Law, Operator, Value, ir::Reduction, register};

fn expected(cx: &Context) -> Value {
    cx.input(0).tensor().times_matrix(1, |_, class| class as f32).into()
}

/// The first of the likeliest classes, counted as the classes before it.
fn likeliest(cx: &Context) -> Value {
    let chances = cx.input(0).tensor();
    let (classes, trails) = (chances.width(), chances.less(&chances.reduce(Reduction::Max)).to_float());
    let leaders_so_far = (trails.negate() + 1.0).times_matrix(classes, |upto, class| f32::from(class <= upto));
    leaders_so_far.less(&cx.constant(&[1], 0.5)).to_float().reduce(Reduction::Sum).into()
}

fn reading(name: &str, meaning: fn(&Context) -> Value) -> Operator {
    Operator::primitive(name, "a -> real where a: class", meaning).law(Law::Symbolic)
}

register!(reading("expected", expected).summary("the mean of the class numbers, weighted by their probabilities"));
register!(reading("likeliest", likeliest).summary("the number of the likeliest class"));
