//! Exact folds of independent, uncertain values. Class `k` stands for the value `k`, and true for 1.

use houdini_lang::{Context, Groups, Operator, Tensor, Value, ir::Reduction, register};

/// The least probability that a logarithm is taken of.
const FAINTEST: f32 = 1e-30;

/// Each structure's elements, and each element's distribution.
fn distributions(cx: &Context) -> (Groups, Tensor) {
    let (structure, elements) = cx.input(0).peel();
    let chances = elements.tensor();
    let is_truth = chances.width() == 1;
    (structure.elements(), if is_truth { Tensor::concat(&[chances.negate() + 1.0, chances]) } else { chances })
}

/// The last class takes every sum that is at least its number.
fn sum(cx: &Context) -> Value {
    let ((all, chances), last) = (distributions(cx), cx.ty().output().width() - 1);
    let nothing = cx.constant(&[1, 1], 1.0).times_matrix(last + 1, |total, _| f32::from(total == 0));
    all.fold(&all.broadcast(&nothing.into()), &chances.into(), |totals, next| {
        let totals = totals.tensor().convolve(&next.tensor());
        Tensor::concat(&[totals.slice(0..last), totals.slice(last..totals.width()).reduce(Reduction::Sum)]).into()
    })
}

/// The maximum is at most `k` when every element is, so those probabilities multiply.
fn maximum(cx: &Context) -> Value {
    let ((all, chances), answers) = (distributions(cx), cx.ty().output().width());
    let classes = chances.width();
    let at_most = chances.times_matrix(classes, |bound, class| f32::from(class <= bound));
    let all_at_most = all.reduce(&at_most.max(&cx.constant(&[1], FAINTEST)).log(), Reduction::Sum).exp();
    let exactly = all_at_most.times_matrix(classes, |own, bound| f32::from(bound == own) - f32::from(bound + 1 == own));
    exactly.relu().slice(classes - answers..classes).into()
}

/// The expected value of -1 to the power of a sum is the product of each element's.
fn parity(cx: &Context) -> Value {
    let (all, chances) = distributions(cx);
    let signs = chances.times_matrix(1, |_, class| if class % 2 == 0 { 1.0 } else { -1.0 });
    let start = all.broadcast(&cx.constant(&[1, 1], 1.0).into());
    let sign = all.fold(&start, &signs.into(), |sign, next| (sign.tensor() * next.tensor()).into());
    (sign.tensor() * -0.5 + 0.5).into()
}

fn fold(name: &str, rule: &str, meaning: fn(&Context) -> Value) -> Operator {
    Operator::primitive(name, rule, meaning).rarity(3)
}

register!(fold("sum_of", "F<a> -> b where a: class, b: class", sum).summary("the distribution of the elements' sum"));
register!(
    fold("count_of", "F<bool> -> b where b: class", sum).summary("the distribution of how many elements are true")
);
register!(
    fold("max_of", "F<a> -> a where a: chance", maximum)
        .summary("the distribution of the largest element; of bools, the probability that any is true")
);
register!(
    fold("parity_of", "F<a> -> bool where a: chance", parity).summary("the probability that the elements' sum is odd")
);
