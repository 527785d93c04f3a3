//! Comparisons, which are exact, and logic, which treats its arguments as independent probabilities.

use houdini_lang::{Context, Law, Operator, Tensor, Value, register};

fn test(name: &str, inputs: &str, meaning: fn(&[Tensor]) -> Tensor) -> Operator {
    let meaning = move |cx: &Context| meaning(&cx.inputs().iter().map(Value::tensor).collect::<Vec<_>>()).into();
    Operator::primitive(name, &format!("{inputs} -> bool"), meaning).law(Law::Symbolic)
}

fn not(p: &Tensor) -> Tensor {
    p.negate() + 1.0
}

fn less(x: &Tensor, y: &Tensor) -> Tensor {
    x.less(y).to_float()
}

register!(test("less", "(real, real)", |x| less(&x[0], &x[1])).summary("x < y"));
register!(test("at_most", "(real, real)", |x| not(&less(&x[1], &x[0]))).summary("x <= y").rarity(1));
register!(test("equal", "(real, real)", |x| not(&(less(&x[0], &x[1]) + less(&x[1], &x[0])))).summary("x == y"));
register!(test("and", "(bool, bool)", |p| &p[0] * &p[1]).summary("p and q, which is p * q"));
register!(test("or", "(bool, bool)", |p| &p[0] + &p[1] - &p[0] * &p[1]).summary("p or q, which is p + q - p * q"));
register!(test("not", "bool", |p| not(&p[0])).summary("1 - p"));
register!(test("sigmoid", "real", |x| x[0].sigmoid()).summary("the logistic function: a smooth x > 0").rarity(3));
